"""Every chapter runs, and its examples hold."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

NBS = Path(__file__).parents[1] / "nbs"
CHAPTERS = sorted(
    p for p in NBS.rglob("*.ipynb") if p.parent.name not in ("paper", ".ipynb_checkpoints")
)
CAN_RENDER = "DRJIT_LIBLLVM_PATH" in os.environ


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: str(path.relative_to(NBS)))
def test_chapter(path):
    command = [Path(sys.executable).with_name("nbdev-test"), path, "--n-workers", "0"]
    done = subprocess.run(
        command + ["--flags", "render"] * CAN_RENDER, capture_output=True, text=True, timeout=600
    )
    assert "Success." in done.stdout, done.stdout + done.stderr
    if not CAN_RENDER and "#| render" in path.read_text("utf-8"):
        pytest.skip("its rendering cells need LLVM 19 in DRJIT_LIBLLVM_PATH; the others passed")
