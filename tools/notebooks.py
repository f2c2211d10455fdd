"""Chores on the notebooks. Run from the top of the checkout; see docs/development.md."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat
import typer
from nbclient import NotebookClient

app = typer.Typer(add_completion=False)
SMALL_PICTURES = [
    "--InlineBackend.figure_formats=jpeg",
    "--InlineBackend.rc=figure.dpi=80",
    "--log-level=ERROR",
]


def tool(name: str, *words: str | Path, cwd: Path | None = None) -> None:
    """Run a program of this environment."""
    subprocess.run([Path(sys.executable).with_name(name), *words], check=True, cwd=cwd)


def modules(root: Path) -> dict[Path, str]:
    """The text of each module of the package under `root`."""
    return {p.relative_to(root): p.read_text("utf-8") for p in root.glob("saw_nb/**/*.py")}


def differences() -> dict[Path, str | None]:
    """What each stale or missing module should hold; None for one that has lost its notebook."""
    with tempfile.TemporaryDirectory() as name:
        shutil.copytree("nbs", Path(name) / "nbs")
        shutil.copy("pyproject.toml", name)
        tool("nbdev-export", cwd=Path(name))
        fresh = modules(Path(name))
    ours = modules(Path())
    return {path: fresh.get(path) for path in fresh | ours if fresh.get(path) != ours.get(path)}


@app.command()
def export() -> None:
    """Format and clean the notebooks, and regenerate the modules that changed.

    The others keep their dates, so that numba does not compile them again.
    """
    tool("ruff", "format", "--quiet", "nbs")
    tool("nbdev-clean")
    for path, source in differences().items():
        if source is None:
            path.unlink()
        else:
            path.parent.mkdir(exist_ok=True, parents=True)
            path.write_text(source, "utf-8")


@app.command()
def check() -> None:
    """Fail if a generated module is stale, missing, or has lost its notebook."""
    if wrong := sorted(map(str, differences())):
        sys.exit(f"stale or orphaned (run `make export`): {' '.join(wrong)}")


@app.command()
def text(notebook: Path, script: Path) -> None:
    """Write a notebook as a script, to edit as text."""
    options = "--to", "py:percent", "--opt", "notebook_metadata_filter=-all"
    tool("jupytext", *options, "-o", script, notebook)


@app.command()
def update(notebook: Path, script: Path) -> None:
    """Bring an edited script back into its notebook, keeping the outputs, and export."""
    how = ["--update"] if notebook.exists() else ["--set-kernel", "python3"]
    tool("jupytext", "--from", "py:percent", "--to", "ipynb", *how, "-o", notebook, script)
    export()


PAPER = Path("nbs/paper")
PAPER_OUT = Path("out/chapters")  # through which the paper's notebooks hand on its network


def every_notebook() -> list[Path]:
    """All of them, and the paper's last, in the order in which they build on each other."""
    from saw_nb.app.reproduce import STEPS

    found = [p for p in Path("nbs").rglob("[!.]*.ipynb") if ".ipynb_checkpoints" not in p.parts]
    chapters = sorted(path for path in found if path.parent != PAPER)
    return chapters + [PAPER / f"{name}.ipynb" for name in STEPS]


def worth_storing(output: nbformat.NotebookNode) -> bool:
    """Progress bars and live widgets are not."""
    widget = "application/vnd.jupyter.widget-view+json" in output.get("data", {})
    return output.get("name") != "stderr" and not widget


@app.command()
def run(notebooks: list[Path] = typer.Argument(None)) -> None:  # noqa: B008
    """Run notebooks and store their outputs."""
    for path in notebooks or every_notebook():
        notebook = nbformat.read(path, 4)
        setting = nbformat.v4.new_code_cell(f"out = {str(PAPER_OUT.resolve())!r}")
        if path.parent == PAPER:
            tags = [cell.metadata.get("tags", []) for cell in notebook.cells]
            notebook.cells.insert(tags.index(["parameters"]) + 1, setting)
        client = NotebookClient(
            notebook, extra_arguments=SMALL_PICTURES, store_widget_state=False, record_timing=False
        )
        client.execute(cwd=str(path.parent))
        notebook.cells = [cell for cell in notebook.cells if cell.id != setting.id]
        for cell in notebook.cells:
            if cell.cell_type == "code":
                cell.outputs = list(filter(worth_storing, cell.outputs))
        nbformat.write(notebook, path)
    tool("nbdev-clean")


if __name__ == "__main__":
    app()
