"""The paper notebooks, through papermill."""

import shutil

import pandas as pd

from saw_nb.core.files import bundled


def test_the_official_layout_gets_measured_rows_beside_quoted_ones(saw, official, tmp_path):
    only = [word for name in ("annotations", "table1") for word in ("--only", name)]
    status, _, errors = saw(
        "reproduce",
        "--data",
        official,
        "-o",
        tmp_path,
        "--no-train",
        *only,
        "-p",
        'methods=["constant-r"]',
    )
    assert status == 0, errors
    table = pd.read_csv(tmp_path / "saw/table1.csv", index_col="method")
    rows = table.loc[["constant-r", "constant-r, released"]]
    assert (rows["quoted from the paper, on SAW"] == ".827 / .822 / .787").all()
    assert abs(rows["precision_at_50%"].diff().iloc[1]) < 0.02
    assert {"dataset", "protocol", "seed", "version"} <= set(table.columns)
    assert (tmp_path / "saw/photos/figure1.jpg").exists() and not (
        tmp_path / "saw/figure1.jpg"
    ).exists()


def test_the_other_notebooks_run_on_a_few_rooms(saw, tmp_path):
    shutil.copytree(bundled("data/sample"), data := tmp_path / "few")
    lines = (data / "frames.csv").read_text().splitlines()
    (data / "frames.csv").write_text("\n".join(lines[:2] + lines[17:18] + lines[-3:]))
    only = [
        word
        for name in ("pipeline", "heatmaps", "prior", "default", "noise", "joint_error", "light")
        for word in ("--only", name)
    ]
    status, _, errors = saw(
        "reproduce",
        "--data",
        data,
        "-o",
        tmp_path / "out",
        *only,
        "-p",
        'methods=["default", "retinex"]',
    )
    assert status == 0, errors
    made = {path.stem for path in (tmp_path / "out/few").iterdir()}
    assert made >= {
        "figure5",
        "figure6",
        "figure8",
        "failures",
        "noise",
        "joint-error",
        "light",
        "dense",
    }
    prior = pd.read_csv(tmp_path / "out/few/prior.csv", index_col="method")
    assert (
        prior.textured_ap["retinex-prior"] > prior.textured_ap["retinex"]
        and "synthetic" in prior.dataset.iloc[0]
    )
