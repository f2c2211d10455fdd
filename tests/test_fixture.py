"""Labels and scores against those that the authors' own code made."""

import json
import shutil

import numpy as np
import pytest

from saw_nb.core.color import to_linear
from saw_nb.core.images import read_pixels
from saw_nb.data.datasets import Saw, open_dataset
from saw_nb.scoring.precision import score


@pytest.mark.parametrize("dilate", [False, True])
def test_labels_equal_the_authors(official, saw, tmp_path, dilate):
    expected = official / ("expected/labels-dilated" if dilate else f"saw/{Saw.label_folder}")
    assert saw("labels", official, "-o", tmp_path, *["--dilate"] * dilate)[0] == 0
    assert len(list(expected.iterdir())) == 7
    for path in expected.iterdir():
        ours = np.load(tmp_path / path.name)
        assert ours.dtype == np.int64 and np.array_equal(ours, np.load(path)), path.name


@pytest.mark.parametrize("method", ["truth-1", "baseline_reflectance-759"])
@pytest.mark.parametrize("protocol", ["saw2017", "cgi", "cgi-challenge"])
def test_scores_equal_the_published_code(official, saw, method, protocol):
    data, folder = open_dataset(official), official / "saw/saw_decomps" / method
    expected = np.load(official / f"expected/{method}.{protocol}.npz")
    layers = [read_pixels(folder / f"{photo}-s.png") for photo in data.ids()]
    result = score(
        layers, map(data.labels, data.ids()), map(data.photo, data.ids()), protocol=protocol
    )
    assert np.array_equal(result.counts, expected["conf"])

    printed = json.loads(
        saw("score", folder, "--data", official, "--protocol", protocol, "--json")[1]
    )
    for key in ("precision", "recall", "ap")[: 2 + ("cgi" in protocol)]:  # SAW computes no AP
        assert np.allclose(printed[key], expected[key], rtol=0, atol=1e-9), key
    assert ("white noise" in [row["method"] for row in printed["methods"]]) == ("cgi" in protocol)


def test_float_shading_scores_like_its_png(official, saw, tmp_path):
    folder = official / "saw/saw_decomps/truth-1"
    for path in folder.iterdir():
        np.save(tmp_path / path.stem, np.log(to_linear(read_pixels(path) / 255) + 1e-12))
    command = "score", folder, tmp_path, "--data", official, "--json"
    png, log = json.loads(saw(*command, "--encoding", "srgb", "--encoding", "log")[1])["methods"]
    assert log["textured_ap"] == pytest.approx(png["textured_ap"], abs=1e-4)


def test_splits_and_labels_are_enough_to_score(official, saw, tmp_path):
    for part in "saw_splits", "saw_pixel_labels":
        shutil.copytree(official / "saw" / part, tmp_path / part)
    folder = official / "saw/saw_decomps/truth-1"
    small, full = (
        json.loads(saw("score", folder, "--data", d, "--json")[1]) for d in (tmp_path, official)
    )
    assert small["ap"] == full["ap"] and small["textured_ap"] is None
