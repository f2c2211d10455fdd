"""The commands as a user meets them: results, bad input, and nothing lost."""

import json
import shutil

import numpy as np
import OpenEXR
import pytest
from distributed import LocalCluster

from saw_nb import open_dataset, read_image, read_layers, write_image
from saw_nb.core.color import to_srgb
from saw_nb.core.images import read_pixels

SAMPLE = open_dataset()
ROOM = SAMPLE.photo_path("200000")


def files(folder):
    return (
        sorted(path.name for path in folder.iterdir() if path.name[0] != ".")
        if folder.exists()
        else []
    )


@pytest.fixture
def photos(tmp_path):
    for number, name in enumerate(["x/a.jpg", "x/a.png", "x/b c.PNG", "y/a.jpg"]):
        write_image(tmp_path / name, SAMPLE.photo(SAMPLE.ids()[number])[::4, ::4])
    (tmp_path / "x/notes.txt").write_text("not a photo")
    return tmp_path


@pytest.mark.parametrize(("method", "format"), [("default", "png"), ("retinex-prior", "npz")])
def test_saved_layers_multiply_to_the_photo(saw, tmp_path, method, format):
    write_image(
        photo := tmp_path / "big.png", np.kron(read_image(ROOM), np.ones((3, 3, 1), np.float32))
    )
    assert (
        saw("decompose", photo, "-o", tmp_path / "out", "--method", method, "--format", format)[0]
        == 0
    )
    assert files(tmp_path / "out") == ["big-preview.jpg", f"big-r.{format}", f"big-s.{format}"]
    assert np.abs(read_layers(tmp_path / "out/big").photo() - read_image(photo)).max() < 0.5 / 255


def test_equal_names_never_collide_even_between_runs(saw, photos):
    for folder in "x", "y":
        assert (
            saw("decompose", photos / folder, "-o", photos / "out", "--method", "retinex")[0] == 0
        )
    for stem, name in {
        "a.jpg": "x/a.jpg",
        "a.png": "x/a.png",
        "b c": "x/b c.PNG",
        "a": "y/a.jpg",
    }.items():
        assert np.allclose(
            read_layers(photos / "out" / stem).photo(), read_image(photos / name), atol=2e-3
        )
    saw("decompose", photos / "y", photos / "x", "-o", photos / "out", "--method", "retinex")
    assert len(files(photos / "out")) == 12


def test_a_batch_outlives_bad_photos_and_resumes(saw, photos):
    (photos / "x/empty.jpg").touch()
    (photos / "x/text.png").write_text("hello")
    command = "decompose", photos / "x", photos / "absent.jpg", "-o", photos / "out", "--method"
    status, _, errors = saw(*command, "retinex")
    assert status == 1 and len(files(photos / "out")) == 9
    for line, cause in zip(
        errors.splitlines(),
        ("empty.jpg: the file is empty", "text.png: damaged", "absent.jpg: no such file"),
        strict=True,
    ):
        assert cause in line

    def written():
        return {name: (photos / "out" / name).stat().st_mtime_ns for name in files(photos / "out")}

    before = written()
    shutil.copy(photos / "y/a.jpg", photos / "x/a.jpg")
    saw(*command, "retinex")
    assert {name[:5] for name, _ in written().items() - before.items()} == {"a.jpg"}
    before = written()
    saw(*command, "constant-r")
    assert not written().items() & before.items()


def test_a_dask_cluster_gives_the_same_files(saw, photos):
    command = "decompose", photos / "x", "--method", "retinex", "-o"
    saw(*command, photos / "here")
    with LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        assert saw(*command, photos / "there", "--scheduler", cluster.scheduler_address)[0] == 0
    assert len(files(photos / "there")) == 9
    assert all(
        (photos / "here" / name).read_bytes() == (photos / "there" / name).read_bytes()
        for name in files(photos / "here")
    )


def test_predict_then_score(saw, tmp_path):
    assert saw("predict", *map(SAMPLE.photo_path, SAMPLE.ids("val")), "-o", tmp_path)[0] == 0
    result = json.loads(saw("score", tmp_path, "--split", "val", "--json")[1])
    assert (
        result["protocol"] == "blind"
        and result["textured_ap"] > 0.9
        and len(result["precision"]) == len(result["recall"])
    )


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: np.save(path, np.ones((5, 5))), "has size"),
        (lambda path: np.save(path, np.load(path) * np.nan), "NaN"),
        (lambda path: np.save(path, np.array([{}])), "damaged"),  # a pickle is never loaded
        (lambda path: path.write_bytes(b""), "empty"),
        (lambda path: path.unlink(), "no such file"),
    ],
)
def test_a_bad_prediction_is_one_line_and_no_report(saw, tmp_path, spoil, cause):
    for photo in SAMPLE.ids("val"):
        np.save(path := tmp_path / f"{photo}-s.npy", SAMPLE.truth(photo).shading)
    spoil(path)
    status, output, errors = saw("score", tmp_path, "--split", "val", "-o", tmp_path / "report")
    assert (
        (status, output, errors.count("\n")) == (1, "", 1)
        and path.name in errors
        and cause in errors
    )
    assert not (tmp_path / "report").exists()


def test_a_split_without_labels(saw, official, tmp_path):
    shutil.copytree(
        official / "saw", data := tmp_path / "saw", ignore=shutil.ignore_patterns("*nyu*")
    )
    for split in "train", "test":
        np.save(data / f"saw_splits/{split}_ids.npy", [1004])
    for command in ("score", data / "saw_decomps/truth-1"), ("train", "-o", tmp_path / "model"):
        status, _, errors = saw(*command, "--data", data)
        assert (
            status == 1 and errors.count("\n") == 1 and str(data) in errors and "labels" in errors
        )
    status, _, errors = saw(
        "labels", official / "saw", "-o", official / "saw" / open_dataset(data).label_folder
    )
    assert status == 1 and "own labels" in errors


@pytest.mark.parametrize("layout", ["iiw", "albedo", "mit"])
def test_reflectance_datasets(saw, tmp_path, layout):
    truth, data = SAMPLE.truth("200000"), tmp_path / "data"
    paint, light = np.maximum(truth.reflectance, 0.01), (truth.shading / 4).clip(0.02, 1)
    if layout == "iiw":
        write_image(data / "7.png", SAMPLE.photo("200000"))
        (data / "7.json").write_text(
            (SAMPLE.root / "annotations.jsonl").read_text().splitlines()[0]
        )
    stored = {
        "albedo": {"photo": to_srgb(paint * light), "albedo": to_srgb(paint)},
        "mit": {"diffuse": paint * light, "reflectance": paint, "shading": light},
    }
    for name, values in stored.get(layout, {}).items():
        write_image(data / f"7/{name}.png", np.uint16(values * 65535))
    (tmp_path / "ours").mkdir()
    OpenEXR.File({}, {"RGB": paint}).write(str(tmp_path / "ours/7-r.exr"))
    rows = json.loads(
        saw(
            "score",
            tmp_path / "ours",
            "--data",
            data,
            "--controls",
            "--json",
            "-o",
            tmp_path / "report",
        )[1]
    )["methods"]
    measure = "whdr" if layout == "iiw" else "pair_error"
    assert rows[0][measure] < 0.02 and rows[0]["ap"] is None
    assert rows[2]["method"] == "constant reflectance" and rows[2][measure] == pytest.approx(
        0.5, abs=0.03
    )


def test_segment(saw, tmp_path):
    disc = np.hypot(*np.ogrid[-60:60, -80:80]) < 35
    photo = tmp_path / "disc.png"
    write_image(photo, np.where(disc[..., None], (0.8, 0.2, 0.2), (0.5, 0.5, 0.6)))
    assert saw("segment", photo, "-o", tmp_path)[0] == 0
    assert ((read_pixels(tmp_path / "disc-regions.png") == 1) == disc).mean() > 0.99
