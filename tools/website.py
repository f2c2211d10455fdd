"""Builds the site into _site/, and checks its links. Run from the top of the checkout."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml
from fastcore.nbio import read_nb, write_nb
from links import broken_links
from nbdev.process import NBProcessor
from nbdev.processors import hide_, strip_ansi
from reference import reference

STAGE = Path("_proc")  # a copy of what goes on the site, in the checkout's layout, so links hold
SITE = Path("_site")
TOUR = Path("nbs/index.ipynb")
LINK = re.compile(r"\[([^\]]+)\]\(([^)#]+)\)")
INTERVAL_GAP = re.compile(r"(?<=\d), (?=-?\d)")  # as in (0.93, 0.98), where no line should break


def renamed(text: str) -> str:
    """Quarto renders no README, so each becomes its folder's index."""
    return text.replace("README.md", "index.md")


def titled(markdown: str, otherwise: str) -> str:
    """Markdown with its first heading as the page's title, for the browser's tab and the search."""
    title = otherwise
    if markdown.startswith("# "):
        title, _, markdown = markdown.removeprefix("# ").partition("\n")
    return f"---\n{yaml.safe_dump({'title': title})}---\n\n{markdown}"


def only_imports(code: str) -> bool:
    """Whether a cell holds nothing to read."""
    return all(isinstance(each, ast.Import | ast.ImportFrom) for each in ast.parse(code).body)


def as_raw_html(output: dict[str, Any]) -> None:
    """For an HTML output, Quarto would load scripts from another host. Our tables need none."""
    if html := output.get("data", {}).get("text/html"):
        html = INTERVAL_GAP.sub(",&nbsp;", "".join(html))
        output["data"] = {"text/markdown": ["```{=html}\n", html, "\n```"]}


def stage_notebook(path: Path) -> None:
    """Copy a notebook without its hidden cells and directives. Exported code stays in view."""
    notebook = read_nb(path)
    NBProcessor(nb=notebook, procs=[hide_, strip_ansi]).process()
    notebook.cells = [cell for cell in notebook.cells if cell.source.strip()]
    for cell in notebook.cells:
        cell.source = renamed(cell.source)
        if cell.cell_type == "code" and only_imports(cell.source):
            cell.source = f"#| code-fold: true\n#| code-summary: Imports\n{cell.source}"
        for output in cell.get("outputs", []):
            as_raw_html(output)
    (STAGE / path).parent.mkdir(parents=True, exist_ok=True)
    write_nb(notebook, STAGE / path)


def stage_file(path: Path) -> None:
    """Copy any other file."""
    target = STAGE / renamed(path.as_posix())
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(path, target)
    if path.suffix == ".md":
        markdown = renamed(path.read_text("utf-8"))
        target.write_text(titled(markdown, f"{path.parent.name}: {path.stem}"), "utf-8")


def entries(markdown: str, folder: Path) -> list[dict[str, str]]:
    """The pages that some Markdown in `folder` links to, as entries of the sidebar."""
    return [
        {"text": text[0].upper() + text[1:], "href": os.path.normpath(folder / target)}
        for text, target in LINK.findall(markdown)
    ]


def tour_sections() -> list[list[dict[str, Any]]]:
    """The sections under each main heading of the tour: the book, and what is behind it."""
    halves: list[list[dict[str, Any]]] = []
    for cell in read_nb(TOUR).cells:
        if cell.cell_type != "markdown":
            continue
        if cell.source.startswith("## "):
            halves.append([])
        if cell.source.startswith("### "):
            title = cell.source.splitlines()[0].removeprefix("### ")
            halves[-1].append({"section": title, "contents": entries(cell.source, TOUR.parent)})
    return halves


def sidebar() -> list[Any]:
    """The tour's reading order, the README's manual, the results, and the supporting modules."""
    book, behind = tour_sections()
    manual = Path("README.md").read_text("utf-8").split("## Manual")[1].split("\n## ")[0]
    results = [page.relative_to(STAGE).as_posix() for page in STAGE.glob("figures/*/index.md")]
    return [
        {"text": "About", "href": "index.md"},
        {"text": "Tour", "href": str(TOUR)},
        "---",
        *book,
        "---",
        {"section": "Manual", "contents": entries(renamed(manual), Path())},
        {"section": "Tables and figures, by dataset", "contents": sorted(results)},
        {"text": "API reference", "href": "reference.md"},
        {"section": "Behind the book", "contents": behind},
    ]


def stage() -> None:
    """Gather every page, picture and table."""
    shutil.rmtree(STAGE, ignore_errors=True)
    places = [
        "nbs/*.ipynb",
        "docs",
        "figures",
        "saw_nb/weights/README.md",
        "CHANGELOG.md",
        "*LICENSE*",
    ]
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", *places]
    for path in map(Path, subprocess.check_output(listing, text=True).splitlines()):
        if path.suffix == ".ipynb":
            stage_notebook(path)
        elif path.exists():
            stage_file(path)
    stage_file(Path("README.md"))
    shutil.copy("tools/website.scss", STAGE)
    (STAGE / "reference.md").write_text(titled(reference(), ""), "utf-8")
    settings = yaml.safe_load(Path("tools/website.yml").read_text("utf-8"))
    settings["website"]["sidebar"]["contents"] = sidebar()
    (STAGE / "_quarto.yml").write_text(yaml.safe_dump(settings), "utf-8")


def main() -> None:
    """Build the site. Fail if a link is broken."""
    if shutil.which("quarto") is None:
        sys.exit("the site needs Quarto on PATH; see docs/development.md")
    stage()
    subprocess.run(["quarto", "render", STAGE, "--no-execute", "--quiet"], check=True)
    shutil.rmtree(SITE, ignore_errors=True)
    shutil.move(STAGE / SITE, SITE)
    if broken := broken_links(SITE):
        sys.exit("\n".join(["broken links:", *broken]))
    print(f"{len(list(SITE.rglob('*.html')))} pages; open {SITE / 'index.html'}")


if __name__ == "__main__":
    main()
