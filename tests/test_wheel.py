"""The wheel, built from the source archive, carries what it needs to work outside a checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_stands_alone(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path, ROOT],
        check=True,
        capture_output=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        sizes = {entry.filename: entry.file_size for entry in wheel.infolist()}
    assert sum(size for name, size in sizes.items() if "/weights/" in name) < 40e6
    assert any("dist-info" in name and name.endswith("LICENSE-APACHE") for name in sizes)
    assert sum(size for name, size in sizes.items() if "/data/sample/" in name) < 15e6
    assert {"saw_nb/bundled/nbs/paper/table1.ipynb", "saw_nb/weights/borders.safetensors"} <= set(
        sizes
    )
    script = "import saw_nb as saw; d = saw.open_dataset(); saw.predict(d.photo('200000')); print(d.root)"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site"), "HF_HUB_OFFLINE": "1"}
    environment["XDG_CACHE_HOME"] = str(
        tmp_path / "site/saw_nb/__init__.py"
    )  # cannot be written to
    printed = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, text=True
    )
    assert printed.startswith(str(tmp_path / "site"))
