"""The folders import in one direction, and the tour leads to every notebook."""

import ast
import importlib.util
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
ORDER = "core rooms data crowd graph scoring network joint models intrinsic explore app".split()


def imported_folders(path):
    package = ".".join(path.relative_to(ROOT).parts[:-1])
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            name = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            if name.startswith("saw_nb."):
                yield name.split(".")[1]


def test_a_folder_imports_only_from_those_before_it():
    backwards = [
        f"{path.relative_to(ROOT)} imports {other}"
        for place, folder in enumerate(ORDER)
        for path in (ROOT / "saw_nb" / folder).rglob("*.py")
        for other in imported_folders(path)
        if ORDER.index(other) > place
    ]
    assert not backwards


def test_the_tour_links_to_every_notebook():
    nbs = ROOT / "nbs"
    linked = set(re.findall(r"\]\(([\w/]+\.ipynb)\)", (nbs / "index.ipynb").read_text("utf-8")))
    found = {path.relative_to(nbs).as_posix() for path in nbs.rglob("*.ipynb")}
    assert linked == {name for name in found if "/." not in f"/{name}"} - {"index.ipynb"}


def test_editors_see_the_public_names():
    import jedi

    import saw_nb

    script = jedi.Script("import saw_nb as saw\nsaw.", project=jedi.Project(ROOT))
    assert set(saw_nb.__all__) <= {completion.name for completion in script.complete()}


def test_the_default_method_loads_no_tensorflow():
    script = (
        "import sys, numpy, saw_nb; saw_nb.decompose(numpy.zeros((8, 8)));"
        "sys.exit('tensorflow' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
