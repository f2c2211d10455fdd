import zipfile
from pathlib import Path

import pytest

from saw_nb.app.cli import main


@pytest.fixture(scope="session")
def official(tmp_path_factory):
    """Seven generated photos in the official layout, with the published code's results."""
    folder = tmp_path_factory.mktemp("official")
    with zipfile.ZipFile(Path(__file__).parent / "saw-layout-fixture.zip") as archive:
        archive.extractall(folder)
    return folder


@pytest.fixture
def saw(capsys):
    """Run the command. Returns its exit status, its output and its errors."""

    def run(*words):
        with pytest.raises(SystemExit) as stop:
            main([str(word) for word in words])
        return stop.value.code or 0, *capsys.readouterr()

    return run
