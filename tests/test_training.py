"""Training survives a kill, splits across devices, and leaves a model that the commands use."""

import os
import shutil
import subprocess
import sys
import time

import numpy as np

import saw_nb
from saw_nb.models.prediction import model_folder
from saw_nb.rooms.furniture import Role
from saw_nb.rooms.render import Rendering

SCRIPT = """
import functools, sys
import tensorflow as tf
out, devices = sys.argv[1], int(sys.argv[2])
tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * devices
)
from saw_nb.models import training
training.fit = functools.partial(training.fit, save_every=0)
strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]) if devices > 1 else None
training.train(None, out, model=sys.argv[3], pretrained=False, width=8, steps=16, photos=2, learning_rate=0.01, strategy=strategy)
"""


def start(folder, devices=1, model="resnet18"):
    return subprocess.Popen([sys.executable, "-c", SCRIPT, folder, str(devices), model])


def losses(folder):
    return np.loadtxt(folder / "loss.csv", delimiter=",", skiprows=1)[:, 1]


def test_killed_and_distributed_runs_match_a_plain_one(saw, tmp_path):
    assert start(tmp_path / "plain").wait(200) == 0
    killed = start(tmp_path / "killed")
    while not (tmp_path / "killed/checkpoint.safetensors").exists() and killed.poll() is None:
        time.sleep(0.02)
    killed.kill()
    assert killed.wait() != 0 and not (tmp_path / "killed/model.json").exists()
    assert start(tmp_path / "killed").wait(200) == 0
    assert np.allclose(losses(tmp_path / "killed"), losses(tmp_path / "plain"), atol=1e-4)
    # A strategy draws other initial weights, so both of these go on from the same model.
    runs = [
        start(tmp_path / name, count, tmp_path / "plain")
        for name, count in (("one", 1), ("two", 2))
    ]
    assert [run.wait(200) for run in runs] == [0, 0]
    assert np.allclose(losses(tmp_path / "two"), losses(tmp_path / "one"), atol=0.02)
    assert np.ptp(losses(tmp_path / "plain")) > 0.02

    command = (
        "decompose",
        saw_nb.open_dataset().photo_path("200000"),
        "-o",
        tmp_path / "out",
        "--model",
        tmp_path / "two",
    )
    assert (
        "only heatmaps" in saw(*command)[2] and saw(*command, "--method", "retinex-prior")[0] == 0
    )


def test_tuning_the_shipped_model_on_labels_keeps_its_decomposition(saw, tmp_path):
    assert saw("train", "-o", tmp_path, "--steps", 3)[0] == 0
    before = shutil.copytree(model_folder(), tmp_path / "before")  # so that both run on TensorFlow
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


def test_offline_the_message_says_what_to_fetch(tmp_path):
    command = [
        sys.executable,
        "-c",
        "from saw_nb.app.cli import main; main()",
        "train",
        "--model",
        "vgg16",
        "-o",
        tmp_path / "model",
    ]
    done = subprocess.run(
        command,
        env=os.environ
        | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and done.stderr.count("\n") == 1
    assert "timm/vgg16.tv_in1k/resolve/main/model.safetensors and save it as" in done.stderr
