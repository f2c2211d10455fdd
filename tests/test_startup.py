"""What a command loads when it starts, and that it starts anywhere."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import saw_nb
from saw_nb.core import jit

ROOM = saw_nb.open_dataset().photo_path("200000")
SLOW_IMPORTS = (
    "tensorflow keras pandas matplotlib sklearn skimage scipy.linalg scipy.sparse".split()
)
LISTING = "import sys, saw_nb.app.cli as cli\ntry: cli.main()\nfinally: print(*sys.modules)"


def python(script, *words, **options):
    line = [sys.executable, "-c", script, *map(str, words)]
    return subprocess.run(line, capture_output=True, text=True, check=True, **options)


def test_help_loads_no_numerics():
    assert "numpy" not in python(LISTING, "--help").stdout.split()


@pytest.mark.parametrize("command", ["decompose", "predict"])
def test_the_default_is_quiet_and_loads_only_what_it_needs(tmp_path, command):
    python(LISTING, command, ROOM, "-o", tmp_path / "first")  # numba may have to compile
    done = python(LISTING, command, ROOM, "-o", tmp_path / "second")
    assert done.stderr == ""
    assert not set(done.stdout.split()) & set(SLOW_IMPORTS)


def test_a_heatmap_needs_no_compiler(tmp_path):
    assert "numba" not in python(LISTING, "predict", ROOM, "-o", tmp_path).stdout.split()


WATCH_COMPILER = """
import saw_nb
from numba.core.event import install_recorder
photo = saw_nb.open_dataset().photo("200000")[::8, ::8]
with install_recorder("numba:compile") as compiled:
    saw_nb.decompose(photo), saw_nb.decompose(photo, "zhao2012")
print(*{event.data["dispatcher"].py_func.__module__ for _, event in compiled.buffer})
"""


def test_the_first_use_compiles_no_error_messages(tmp_path):
    modules = python(WATCH_COMPILER, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}).stdout
    assert "saw_nb.graph.lattice" in modules and "numba.cpython.unicode" not in modules


@pytest.mark.parametrize("words", [["segment"], ["cutout", "--box", 20, 20, 300, 250]])
def test_graph_commands_are_quiet_and_do_without_tensorflow(tmp_path, words):
    done = python(LISTING, *words, ROOM, "-o", tmp_path)
    assert done.stderr == ""
    assert "tensorflow" not in done.stdout.split()


@pytest.fixture
def small_package(tmp_path):
    """A package with our decorators and one kernel, and no home to write to."""
    (package := tmp_path / "saw_nb").mkdir()
    (package / "__init__.py").touch()
    shutil.copy(jit.__file__, package)
    source = "import numpy as np\nfrom .jit import kernel\n@kernel\ndef ones(n): return np.ones(n)"
    (package / "loop.py").write_text(source)
    variables = {k: v for k, v in os.environ.items() if "CACHE" not in k} | {"HOME": os.devnull}
    script = "from saw_nb.loop import ones; print(ones(3).sum(), len(ones.stats.cache_hits))"
    return package, lambda: python(script, cwd=tmp_path, env=variables)


def test_a_kernel_is_loaded_from_its_cache(small_package):
    _, run = small_package
    assert [run().stdout, run().stdout] == ["3.0 0\n", "3.0 1\n"]


def test_a_kernel_runs_with_nowhere_to_cache_it(small_package):
    package, run = small_package
    Path(package, "__pycache__").touch()  # a file in the folder's place stops even root
    done = run()
    assert done.stdout == "3.0 0\n"
    assert "NUMBA_CACHE_DIR" in done.stderr
