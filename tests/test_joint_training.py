"""The joint network learns from rooms, and tuning it on labels spoils nothing."""

import shutil

import numpy as np

import saw_nb
from saw_nb.models.prediction import model_folder
from saw_nb.rooms.furniture import Role
from saw_nb.rooms.render import Rendering


def losses(folder):
    return np.loadtxt(folder / "loss.csv", delimiter=",", skiprows=1)[:, 1]


def test_tuning_the_shipped_model_on_labels_keeps_its_decomposition(saw, tmp_path):
    assert saw("train", "-o", tmp_path, "--steps", 3)[0] == 0
    before = shutil.copytree(model_folder(), tmp_path / "before")
    (before / "vote.tflite").unlink()  # so that both run on TensorFlow
    image = saw_nb.open_dataset().photo("200000")
    assert np.allclose(
        saw_nb.decompose(image, model=tmp_path).shading,
        saw_nb.decompose(image, model=before).shading,
    )
    assert not np.allclose(
        saw_nb.predict(image, model=tmp_path), saw_nb.predict(image, model=before)
    )


def test_the_joint_network_learns_from_rooms(tmp_path):
    light = np.where(np.arange(320) % 80 < 40, 0.2, 1.0)[:, None] * np.ones((240, 1, 3))
    wall = Rendering(
        light,
        np.ones((240, 320)),
        np.full((240, 320, 3), (0, 0, 1.0)),
        np.ones((240, 320), np.uint8),
        np.ones((480, 640), np.uint8),
        np.indices((480, 640), np.int16).transpose(1, 2, 0) * 2,
        np.array([Role.VOID, Role.TRIM]),
        np.full((2, 3), 0.7),
    )
    np.savez(tmp_path / "0.npz", **wall._asdict())
    common = {
        "model": "joint",
        "pretrained": False,
        "rooms": tmp_path,
        "steps": 12,
        "real_photos": False,
    }
    learning, idle = (
        losses(saw_nb.train(None, tmp_path / str(rate), learning_rate=rate, **common))
        for rate in (1e-3, 0)
    )
    assert learning[0] == idle[0] and (learning[-4:] < idle[-4:]).all()
