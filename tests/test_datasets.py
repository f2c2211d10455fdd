"""Dataset folders as people make them."""

import json

import numpy as np
import pytest

from saw_nb import InputError, open_dataset, write_image

GREY = np.full((6, 8, 3), 0.5)


def pictures(root, *names):
    for name in names:
        write_image(root / name, GREY)
    return root


def test_iiw_is_split_as_in_the_papers(tmp_path):
    (folder := tmp_path / "downloads/iiw/data").mkdir(parents=True)
    for number in range(5230):
        (folder / f"{23 * number}.json").touch()
    (folder / "0-r.png").touch()
    data = open_dataset(tmp_path / "downloads")
    assert data.ids() == sorted(str(23 * number) for number in range(5230))[::5]
    assert len(data.ids()) == 1046 and len(data.ids("all")) == 5230
    assert repr(data) == "iiw"


def test_albedo_folders_with_splits_and_equal_names(tmp_path):
    names = "train/1/photo.jpg", "train/1/Albedo.PNG", "Test/1/photo.png", "Test/1/albedo.png"
    data = open_dataset(pictures(tmp_path, *names))
    assert data.ids(data.training_split) == ["train-1"] and data.ids() == ["Test-1"]
    assert np.allclose(data.truth("train-1").shading, 1, atol=0.02)
    before = data.fingerprint("train")
    write_image(tmp_path / names[1], GREY / 2)
    assert data.fingerprint("train") != before
    write_image(tmp_path / names[1], GREY[:4])
    with pytest.raises(InputError, match="8 x 4, but photo.jpg is 8 x 6"):
        data.truth("train-1")


@pytest.mark.parametrize(
    "names, cause",
    [
        (["a/1.png", "a/2.png", "b/1.png"], "two or more"),
        (["a/1.png", "a/1.jpg"], "share the id"),
        (["train/a/1.png", "train/a/2.png", "b/1.png"], "move this folder"),
        (["images/1.png", "images/2.png", "masks/1.png", "masks/2.png"], "not a dataset"),
    ],
)
def test_folders_that_are_not_scenes(tmp_path, names, cause):
    with pytest.raises(InputError, match=cause):
        open_dataset(pictures(tmp_path, *names))


@pytest.mark.parametrize(
    "line, cause",
    [
        ('{"photo": 21, "shadow_bound', "not one whole JSON record"),
        ('{"photo": 3, "shadow_boundary_points": []}', "photo 3 already"),
        ('{"shadow_boundary_points": []}', "the entry 'photo'"),
        ('{"photo": 21, "shadow_boundary_points": [{"x": NaN, "y": 0}]}', "coordinates"),
        ('{"photo": 21, "shadow_boundary_points": [{"x": 300, "y": 20}]}', "coordinates"),
    ],
)
def test_a_fault_in_the_annotations_names_its_line(tmp_path, line, cause):
    (tmp_path / "frames.csv").write_text("id;split\n3;test\n")
    good = [{"photo": n, "shadow_boundary_points": [], "note": "a\u2028b"} for n in range(20)]
    lines = [json.dumps(record, ensure_ascii=False) for record in good]
    (tmp_path / "annotations.jsonl").write_text("\n".join([*lines, line]), "utf-8")
    with pytest.raises(InputError, match=f"line 21: {cause}"):
        open_dataset(tmp_path).annotations("3")


@pytest.mark.parametrize("option", [("--count", 0), ("--first", -1), ("--furniture", "absent")])
def test_render_refuses_options_out_of_range(saw, tmp_path, option):
    status, _, errors = saw("render", "-o", tmp_path, *option)
    assert status == 1 and str(option[1]) in errors and not any(tmp_path.iterdir())
