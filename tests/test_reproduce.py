"""The paper notebooks, through papermill."""

import json
import shutil

import pandas as pd
import pytest

from saw_nb.app.reproduce import _patterns
from saw_nb.core.files import bundled


def only(*names):
    return [word for name in names for word in ("--only", name)]


@pytest.fixture
def few(tmp_path):
    """Two training rooms, one for validation and three for testing."""
    data = shutil.copytree(bundled("data/sample"), tmp_path / "few")
    lines = (data / "frames.csv").read_text().splitlines()
    (data / "frames.csv").write_text("\n".join(lines[:3] + lines[17:18] + lines[-3:]))
    return data


def assert_all_declared(folder):
    """Otherwise a notebook could replace a user's file unasked."""
    declared = {path for pattern in _patterns() for path in folder.glob(pattern)}
    assert {path for path in folder.glob("[!.]*.*")} <= declared


def test_the_official_layout_gets_measured_rows_beside_quoted_ones(saw, official, tmp_path):
    command = "reproduce", "--data", official, "-o", tmp_path, "-p", 'methods=["constant-r"]'
    status, _, errors = saw(*command, "--no-train", *only("annotations", "table1"))
    assert status == 0, errors
    table = pd.read_csv(tmp_path / "saw/table1.csv", index_col="method")
    rows = table.loc[["constant-r", "constant-r, released"]]
    assert (rows.filter(like="quoted") == "0.827 / 0.822 / 0.787").all(axis=None)
    assert abs(rows["precision_at_50%"].diff().iloc[1]) < 0.02
    assert {"dataset", "protocol", "seed", "version"} <= set(table.columns)
    assert (pd.read_csv(tmp_path / "saw/labels-rebuilt.csv").overlap > 0.99).all()
    assert (tmp_path / "saw/photos/figure1.jpg").exists()
    assert not (tmp_path / "saw/figure1.jpg").exists()
    assert_all_declared(tmp_path / "saw")


def test_offline_the_papers_pipeline_finishes_and_says_what_it_used(
    saw, few, tmp_path, monkeypatch
):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    settings = "train=true", "steps=60", "width=32", "all_steps=1", 'methods=["constant-r"]'
    status, _, errors = saw(
        *("reproduce", "--data", few, "-o", tmp_path / "out"),
        *only("prior", "table1", "heatmaps", "training", "claims"),
        *(word for setting in settings for word in ("-p", setting)),
    )
    assert status == 0, errors
    folder = tmp_path / "out/few"
    name = "CNN, resnet18 with random convolutions"
    assert pd.read_csv(folder / "scores.csv", index_col="method").ap[name] > 0.7
    assert name in (folder / "prior.csv").read_text()
    assert "did not train" not in (folder / "index.md").read_text()
    tuning = pd.read_csv(folder / "tuning.csv", index_col="tune")
    assert tuning.steps.to_dict() == {"last": 60, "head": 60, "all": 1}
    for told in errors, (folder / "work/progress.log").read_text():
        assert "Going on with random convolutions" in told and "table1 (3 of 5)" in told
    assert_all_declared(folder)


def test_the_other_notebooks_run_on_a_few_rooms(saw, few, tmp_path):
    command = (
        "reproduce",
        "--data",
        few,
        "-o",
        tmp_path / "out",
        "-p",
        'methods=["default", "retinex"]',
    )
    status, _, errors = saw(*command, *only("default", "noise", "joint_error", "light"))
    assert status == 0, errors
    made = {path.stem for path in (tmp_path / "out/few").iterdir()}
    assert made >= {"failures", "noise", "joint-error", "light"}
    assert_all_declared(tmp_path / "out/few")


def test_it_uses_its_own_python_and_replaces_only_its_own_files(saw, tmp_path, monkeypatch):
    kernel = tmp_path / "jupyter/kernels/python3"
    kernel.mkdir(parents=True)
    broken = {"argv": [str(tmp_path / "no-python")], "display_name": "other", "language": "python"}
    (kernel / "kernel.json").write_text(json.dumps(broken))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    figure = tmp_path / "sample/figure5.jpg"
    figure.parent.mkdir()
    figure.write_text("mine")
    (tmp_path / "sample/notes.md").write_text("mine too")

    command = "reproduce", "-o", tmp_path, *only("pipeline")
    status, _, errors = saw(*command)
    assert status == 1 and "--force" in errors and figure.read_text() == "mine"
    assert saw(*command, "--force")[0] == 0 and figure.stat().st_size > 10_000
    assert saw(*command)[0] == 0
    assert "figure5.jpg" in (tmp_path / "sample/index.md").read_text()


@pytest.mark.parametrize("setting", ["seed=-1", "train=perhaps", "out=here", "seed", "sead=1"])
def test_a_bad_parameter_gets_one_line(saw, tmp_path, setting):
    status, _, errors = saw("reproduce", "-o", tmp_path, "-p", setting)
    assert status == 1 and errors.count("\n") == 1 and setting.partition("=")[0] in errors
