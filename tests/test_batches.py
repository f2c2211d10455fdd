"""A batch never loses a file, and never passes off an old result as new."""

import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from distributed import LocalCluster
from PIL import Image

from saw_nb import decompose, open_dataset, read_image, read_layers, write_image
from saw_nb.app.batch import run_batch
from saw_nb.core import parallel
from saw_nb.core.color import to_linear
from saw_nb.core.images import read_pixels

OLD_BATCH = Path(__file__).parent / "release-0.1.0/batch"
QUICK = "--method", "constant-r"


def photo(path, seed=0):
    write_image(path, np.random.default_rng(seed).integers(30, 255, (24, 32, 3), np.uint8))
    return path


def results(folder):
    return {file.name: file.read_bytes() for file in folder.glob("[!.]*")}


def shows(stem, path):
    return np.allclose(read_layers(stem).photo(), read_image(path), atol=2e-3)


@pytest.fixture
def project(saw, tmp_path):
    """One photo, decomposed once."""
    photo(tmp_path / "project/photos/a.png")
    assert (
        saw("decompose", tmp_path / "project/photos", "-o", tmp_path / "project/out", *QUICK)[0]
        == 0
    )
    return tmp_path / "project"


def rerun(saw, project, *options):
    return saw("decompose", project / "photos", "-o", project / "out", *options)


def test_two_runs_at_once_lose_nothing(tmp_path):
    for camera in "xy":
        for number in range(12):
            (tmp_path / camera).mkdir(exist_ok=True)
            (tmp_path / camera / f"{number}.jpg").write_text(f"{camera}{number}")

    def copy(path, stem):
        shutil.copy(path, f"{stem}-copy")

    def run(camera):
        return run_batch(
            copy, [tmp_path / camera], tmp_path / "out", suffixes=["-copy"], settings=0
        )

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, "xyx")) == [[], [], []]
    assert len(results(tmp_path / "out")) == len(set(results(tmp_path / "out").values())) == 24


def test_a_killed_run_is_finished_and_its_drafts_are_swept(saw, project):
    script = (
        "import os, saw_nb.core.layers as layers, saw_nb.app.cli as cli\n"
        "write, calls = os.replace, []\n"
        "def dying(draft, path):\n"
        "    if str(path).endswith('-r.png'): os.kill(os.getpid(), 9)\n"
        "    write(draft, path)\n"
        "os.replace = dying\n"
        "cli.main()"
    )
    photo(project / "photos/a.png", seed=1)
    words = "decompose", project / "photos", "-o", project / "out", *QUICK
    assert subprocess.run([sys.executable, "-c", script, *words]).returncode == -signal.SIGKILL
    assert list((project / "out").glob(".draft-*"))
    assert saw(*words)[0] == 0
    assert shows(project / "out/a", project / "photos/a.png")
    assert not list((project / "out").glob(".draft-*"))


@pytest.mark.parametrize("spoil", [lambda file: file.write_bytes(b""), Path.unlink])
def test_a_missing_or_empty_layer_is_made_again(saw, project, spoil):
    before = results(project / "out")
    spoil(project / "out/a-s.png")
    assert rerun(saw, project, *QUICK)[0] == 0
    assert results(project / "out") == before


@pytest.mark.parametrize("method", ["constant-r", "retinex"])
def test_a_retouched_layer_is_kept_unless_forced(saw, project, method):
    photo(project / "out/a-r.png", seed=5)
    before = results(project / "out")
    status, _, errors = rerun(saw, project, "--method", method)
    assert status == 1
    assert "a-r.png: this was changed" in errors
    assert results(project / "out") == before
    assert rerun(saw, project, "--method", method, "--force")[0] == 0
    assert shows(project / "out/a", project / "photos/a.png")


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree, os.symlink])
def test_results_follow_a_renamed_project(saw, project, move):
    before = results(project / "out")
    move(project, renamed := project.with_name("renamed"))
    assert rerun(saw, renamed, "--method", "retinex")[0] == 0
    after = results(renamed / "out")
    assert after.keys() == before.keys()
    assert after["a-s.png"] != before["a-s.png"]


def test_another_photo_does_not_inherit_a_deleted_ones_name(saw, project):
    before = results(project / "out")
    shutil.rmtree(project / "photos")
    assert saw("decompose", photo(project / "card/a.png", 1), "-o", project / "out", *QUICK)[0] == 0
    assert before.items() < results(project / "out").items()


@pytest.mark.parametrize("text", ["", '{"photo": ', "[]", '{"photo": 1, "made": 2}', "{}"])
def test_a_damaged_receipt_only_costs_the_work(saw, project, text):
    before = results(project / "out")
    (project / "out/.saw/a.json").write_text(text)
    assert rerun(saw, project, *QUICK) == (0, "", "")
    assert results(project / "out") == before


def test_awkward_names(saw, tmp_path):
    names = [os.fsdecode(b"caf\xe9"), "a [1] *", "x" * 250]
    for seed, name in enumerate(names):
        photo(tmp_path / f"photos/{name}.png", seed)
    for _ in range(2):
        status, _, errors = rerun(saw, tmp_path, *QUICK)
        assert (status, errors.count("\n")) == (1, 1)
        assert "too long" in errors
    assert len(results(tmp_path / "out")) == 6
    assert all(shows(tmp_path / "out" / n, tmp_path / f"photos/{n}.png") for n in names[:2])


def test_a_scheduler_without_workers_says_so(saw, project, monkeypatch):
    monkeypatch.setattr(parallel, "PATIENCE", 1)
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        status, _, errors = rerun(saw, project, *QUICK, "--scheduler", cluster.scheduler_address)
    assert status == 1
    assert "has no workers" in errors


@pytest.mark.parametrize("name", ["cat", "cup"])
def test_layers_of_release_0_1_0_open_whole(name):
    assert shows(OLD_BATCH / "out" / name, OLD_BATCH / f"photos/{name}.png")


def test_a_batch_of_release_0_1_0_is_carried_on(saw, tmp_path):
    shutil.copytree(OLD_BATCH, project := tmp_path / "old", copy_function=shutil.copy)
    before = results(project / "out")
    assert rerun(saw, project, *QUICK) == (0, "", "")
    after = results(project / "out")
    assert after.keys() - before.keys() == {"cup-r.png", "cup-s.png"}
    assert after["cat-s.png"] != before["cat-s.png"]


def test_a_retouched_layer_of_release_0_1_0_is_kept(saw, tmp_path):
    shutil.copytree(OLD_BATCH, project := tmp_path / "old", copy_function=shutil.copy)
    Image.new("RGB", (36, 24), "teal").save(layer := project / "out/cat-r.png")
    before = layer.read_bytes()
    assert rerun(saw, project, *QUICK)[0] == 1
    assert layer.read_bytes() == before


def test_a_dataset_goes_straight_to_its_score(saw, tmp_path):
    data = "--data", open_dataset().root, "--split", "val"
    assert saw("decompose", *data, "-o", tmp_path, *QUICK)[0] == 0
    assert json.loads(saw("score", tmp_path, *data, "--json")[1])["ap"] > 0.6


def test_linear_mit_files_are_read_as_linear(saw, tmp_path):
    for name in "diffuse", "reflectance", "shading", "mask":
        photo(tmp_path / f"mit/cup/{name}.png")
    light = read_pixels(diffuse := tmp_path / "mit/cup/diffuse.png") / 255
    for words, stem in (["--data", tmp_path / "mit"], "cup"), ([diffuse], "diffuse"):
        assert saw("decompose", *words, "-o", tmp_path / stem, *QUICK)[0] == 0
        assert np.allclose(to_linear(read_layers(tmp_path / stem / stem).photo()), light, atol=1e-3)


def test_a_relit_dataset_keeps_its_ids(saw, tmp_path):
    for seed, name in enumerate(["desk/1", "desk/2", "wall/1", "wall/2"]):
        photo(tmp_path / f"relit/{name}.jpg", seed)
    assert saw("decompose", "--data", tmp_path / "relit", "-o", tmp_path / "out", *QUICK)[0] == 0
    assert shows(tmp_path / "out/wall-1", tmp_path / "relit/wall/1.jpg")

    shutil.copytree(tmp_path / "relit", tmp_path / "other")
    status, _, errors = saw("decompose", "--data", tmp_path / "other", "-o", tmp_path / "out")
    assert status == 1
    assert "--force" in errors


@pytest.mark.parametrize(
    "options",
    [("--side", -5), ("--jobs", 0), ("--fit", 0), ("--format", "psd"), ("--split", "val")],
)
def test_a_bad_option_writes_nothing(saw, tmp_path, options):
    status, _, errors = saw(
        "decompose", photo(tmp_path / "a.png"), "-o", tmp_path / "out", *options
    )
    assert status != 0
    assert options[0][2:] in errors
    assert not (tmp_path / "out").exists()


def test_a_batch_without_the_recheck_is_redone_with_it(saw, tmp_path):
    source = photo(tmp_path / "a.png")
    shadings = []
    for flag, recheck in ("--no-recheck", False), ("--recheck", True):
        assert saw("decompose", source, "-o", tmp_path / "out", "--format", "npz", flag)[0] == 0
        shadings.append(read_layers(tmp_path / "out/a").shading)
        expected = decompose(read_image(source), recheck=recheck).shading
        assert np.allclose(shadings[-1], expected, rtol=1e-4)
    assert not np.allclose(*shadings, rtol=1e-2)
