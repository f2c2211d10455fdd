"""The shipped model can be tuned on a user's own folders, and older models still answer."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from skimage import data

import saw_nb
from saw_nb.core.color import grey, to_linear, to_srgb
from saw_nb.core.filters import blur
from saw_nb.joint.lesson import joint_batch, joint_loss, sources_of
from saw_nb.models.prediction import model_folder
from saw_nb.models.store import load_model
from saw_nb.rooms.textures import Textures
from saw_nb.scoring.relit import relit_errors

ROOT = Path(__file__).parents[1]
RELEASE = "d340960"


def blind(seed):
    """Paint, and stripes of red light that the shipped model takes partly for paint."""
    rng = np.random.default_rng(seed)
    paint = to_linear(np.float32(data.gravel()[seed * 50 :][:128, :192] / 255))
    paint = np.dstack([paint] * 3) * 0.3 + 0.35
    stripes = (np.arange(192) + rng.integers(48)) % 48 < 20
    light = np.where(stripes[:, None], np.float32([0.5, 0.3, 0.25]), np.float32(1))
    return paint, blur(light * np.ones_like(paint), 3)


def write_albedos(folder):
    for seed in range(3):
        paint, light = blind(seed)
        saw_nb.write_image(folder / str(seed) / "photo.png", to_srgb(paint * light))
        saw_nb.write_image(folder / str(seed) / "albedo.png", to_srgb(paint))


def write_scenes(folder):
    for seed in range(3):
        paint, light = blind(seed)
        saw_nb.write_image(folder / str(seed) / "blind.png", to_srgb(paint * light))
        saw_nb.write_image(folder / str(seed) / "open.png", to_srgb(paint))


def light_left(model):
    paint, light = blind(6)  # not trained on
    photos = [to_srgb(paint * light), to_srgb(paint)]
    found = [saw_nb.decompose(photo, model=model).reflectance for photo in photos]
    return relit_errors(photos, found, count=20_000)["light_left"]


def loss_on(folder, model):
    """On the same few batches of the user's data, since a run's own batches differ too much."""
    sources = sources_of([saw_nb.open_dataset(folder)], [], Textures(each=1))
    del sources["ground"]
    network, _ = load_model(model_folder(model))
    batches = [joint_batch(sources, np.random.default_rng(seed)) for seed in range(3)]
    return np.mean([joint_loss(network, batch) for batch in batches])


@pytest.mark.parametrize("write", [write_albedos, write_scenes])
def test_the_loss_falls_and_the_measure_improves(write, tmp_path, monkeypatch):
    monkeypatch.setattr("saw_nb.joint.lesson.CROPS", [(96, 128)])
    monkeypatch.setattr("saw_nb.models.material.TEXTURES_OF_A_KIND", 1)
    write(tmp_path / "data")
    model = saw_nb.train(tmp_path / "data", tmp_path / "model", steps=40, learning_rate=1e-3)
    assert loss_on(tmp_path / "data", model) < 0.85 * loss_on(tmp_path / "data", "default")
    assert light_left(model) < 0.7 * light_left("default")


def test_several_folders_at_once(saw, tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr("saw_nb.models.material.TEXTURES_OF_A_KIND", 1)

    def note_sources(network, sources, folder, **settings):
        seen.append((set(sources), settings["tune"]))
        return np.ones(1)

    monkeypatch.setattr("saw_nb.models.training.fit_joint", note_sources)
    write_albedos(tmp_path / "albedos")
    write_scenes(tmp_path / "scenes")
    folders = tmp_path / "albedos", tmp_path / "scenes", saw_nb.open_dataset().root
    words = [word for folder in folders for word in ("--data", folder)]
    assert saw("train", *words, "-o", tmp_path / "model", "--steps", 1)[0] == 0
    assert seen == [({"layered", "relit", "ground", "labelled"}, "head")]

    status, _, error = saw("train", *words, "-o", tmp_path / "other", "--model", "resnet18")
    assert status == 1 and "one dataset" in error


def test_the_joint_model_of_the_first_release_gives_its_answers(tmp_path):
    for name in "model.json", "weights.safetensors":  # too large to keep as a fixture
        command = ["git", "show", f"{RELEASE}:saw_nb/weights/{name}"]
        shown = subprocess.run(command, capture_output=True, cwd=ROOT)
        if shown.returncode:
            pytest.skip("needs the project's history")
        (tmp_path / name).write_bytes(shown.stdout)
    stored = np.load(ROOT / "tests/release-0.1.0/joint-answers.npz")
    photo = data.coffee()[::4, ::4]
    assert np.allclose(
        saw_nb.predict(photo, model=tmp_path)[::2, ::2], stored["heatmap"], atol=0.002
    )

    layers = saw_nb.decompose(photo, model=tmp_path)
    ratio = layers.shading[::2, ::2] / (stored["shading"] + 1e-6)
    assert np.median(np.abs(ratio - 1)) < 0.005
    assert np.percentile(np.abs(grey(ratio) - 1), 75) < 0.02  # not where the reflectance passed 1
