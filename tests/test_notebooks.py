"""Every chapter runs, its examples hold, and the folded answers pass their checks."""

import os
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

NBS = Path(__file__).parents[1] / "nbs"
CHAPTERS = sorted(
    p for p in NBS.rglob("*.ipynb") if p.parent.name not in ("paper", ".ipynb_checkpoints")
)
CAN_RENDER = "DRJIT_LIBLLVM_PATH" in os.environ
ANSWER = re.compile(r"<details>(.*?)</details>", re.DOTALL)
CODE = re.compile(r"```python\n(.*?)```", re.DOTALL)


def with_answers(notebook):
    """The notebook, with the code of each folded answer as a cell."""
    cells = []
    for cell in notebook.cells:
        cells.append(cell)
        if cell.cell_type == "markdown":
            for answer in ANSWER.findall(cell.source):
                cells += map(nbformat.v4.new_code_cell, CODE.findall(answer))
    notebook.cells = cells
    return notebook


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: str(path.relative_to(NBS)))
def test_chapter(path, tmp_path):
    answered = tmp_path / path.name
    nbformat.write(with_answers(nbformat.read(path, 4)), answered)
    command = [Path(sys.executable).with_name("nbdev-test"), answered, "--n-workers", "0"]
    if CAN_RENDER:
        command += ["--flags", "render"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, cwd=NBS.parent)
    assert "Success." in done.stdout, done.stdout + done.stderr
    if not CAN_RENDER and "#| render" in path.read_text("utf-8"):
        pytest.skip("its rendering cells need LLVM 19 in DRJIT_LIBLLVM_PATH; the others passed")
