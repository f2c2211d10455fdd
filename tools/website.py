"""Builds the site into _site/, and checks its links. Run from the top of the checkout."""

import inspect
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
from typer.testing import CliRunner

import saw_nb as saw
from saw_nb.app.cli import app

STAGE = Path("_proc")  # a copy of what goes on the site, in the checkout's layout, so links hold
SITE = Path("_site")
TOUR = Path("nbs/index.ipynb")
LINK = re.compile(r"\[([^\]]+)\]\(([^)#]+)\)")


def renamed(text: str) -> str:
    """Quarto renders no README, so each becomes its folder's index."""
    return text.replace("README.md", "index.md")


def stage_notebook(path: Path) -> None:
    """Copy a notebook without its hidden cells and directives. Exported code stays in view."""
    notebook = read_nb(path)
    NBProcessor(nb=notebook, procs=[hide_, strip_ansi]).process()
    notebook.cells = [cell for cell in notebook.cells if cell.source.strip()]
    for cell in notebook.cells:
        cell.source = renamed(cell.source)
    (STAGE / path).parent.mkdir(parents=True, exist_ok=True)
    write_nb(notebook, STAGE / path)


def stage_file(path: Path) -> None:
    """Copy any other file."""
    target = STAGE / renamed(path.as_posix())
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(path, target)
    if path.suffix == ".md":
        target.write_text(renamed(path.read_text("utf-8")), "utf-8")


def entries(markdown: str, folder: Path) -> list[dict[str, str]]:
    """The pages that some Markdown in `folder` links to, as entries of the sidebar."""
    return [
        {"text": text[0].upper() + text[1:], "href": os.path.normpath(folder / target)}
        for text, target in LINK.findall(markdown)
    ]


def sidebar() -> list[Any]:
    """The tour's reading order, the README's manual, and the reference."""
    parts: list[Any] = [{"text": "About", "href": "index.md"}, {"text": "Tour", "href": str(TOUR)}]
    for cell in read_nb(TOUR).cells:
        if cell.cell_type == "markdown" and cell.source.startswith("### "):
            title = cell.source.splitlines()[0].removeprefix("### ")
            parts.append({"section": title, "contents": entries(cell.source, TOUR.parent)})
    manual = Path("README.md").read_text("utf-8").split("## Manual")[1].split("\n## ")[0]
    parts.append({"section": "Manual", "contents": entries(renamed(manual), Path())})
    return [*parts, {"text": "API reference", "href": "reference.md"}]


def described(name: str, thing: Any) -> str:
    """One public name: its signature, its docstring, and the chapter that defines it."""
    if not callable(thing):
        return (
            f"### `{name}`\n\nA table with the keys " + ", ".join(f"`{key}`" for key in thing) + "."
        )
    chapter = "nbs/" + thing.__module__.removeprefix("saw_nb.").replace(".", "/") + ".ipynb"
    parts = [f"### `{name}`"]
    if not (isinstance(thing, type) and issubclass(thing, Exception)):
        signature = inspect.signature(thing)
        bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
        signature = signature.replace(parameters=bare, return_annotation=signature.empty)
        parts.append(f"```python\nsaw.{name}{signature}\n```")
    return "\n\n".join([*parts, inspect.getdoc(thing) or "", f"[Its chapter]({chapter})"])


def reference() -> str:
    """The API reference, as Markdown."""
    parts = ["# API reference", "## In Python", "All of these follow `import saw_nb as saw`."]
    parts += [described(name, getattr(saw, name)) for name in sorted(saw.__all__, key=str.lower)]
    parts.append("## Commands")
    for command in app.registered_commands:
        name = command.callback.__name__.replace("_", "-")
        usage = CliRunner().invoke(app, [name, "--help"], prog_name="saw").output
        parts.append(f"### `saw {name}`\n\n```default\n{usage}```")
    return "\n\n".join(parts)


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
    shutil.copy("tools/website.css", STAGE)
    (STAGE / "reference.md").write_text(reference(), "utf-8")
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
