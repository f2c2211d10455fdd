"""Training learns, survives a kill, uses every device, and leaves a model that the commands use."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import stand_in_resnet
from skimage.data import coffee

import saw_nb
from saw_nb.core.files import InputError, bundled

RELEASED = Path(__file__).parent / "release-0.1.0" / "hypercolumn"
TINY = {"model": "resnet18", "pretrained": False, "width": 8, "learning_rate": 0.01}


def python(script, *words, **environment):
    """Start a new Python, for what cannot be undone in this one."""
    command = [sys.executable, "-c", script, *map(str, words)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env=os.environ | environment, **pipes)


def output(process):
    printed, errors = process.communicate(timeout=900)
    assert process.returncode == 0, errors
    return printed


def losses(folder):
    return np.loadtxt(folder / "loss.csv", delimiter=",", skiprows=1)[:, 1]


def rooms_of(folder, **counts):
    """A copy of the sample set with only the first few rooms of some splits."""
    shutil.copytree(bundled("data/sample"), folder)
    header, *lines = (folder / "frames.csv").read_text().splitlines()
    kept = [[line for line in lines if f",{split}" in line][:n] for split, n in counts.items()]
    (folder / "frames.csv").write_text("\n".join(sum(kept, [header])))
    return saw_nb.open_dataset(folder)


@pytest.fixture(scope="module")
def two_rooms(tmp_path_factory):
    return rooms_of(tmp_path_factory.mktemp("data") / "two", train=2).root


@pytest.fixture
def pretrained(tmp_path, monkeypatch):
    stand_in_resnet.write(tmp_path / "hub")
    monkeypatch.setattr("huggingface_hub.constants.HF_HOME", str(tmp_path / "hub"))


def test_it_overfits_a_few_rooms_and_does_well_on_others(saw, tmp_path):
    data = rooms_of(tmp_path / "data", train=6, val=4)
    folder = saw_nb.train(data, tmp_path / "model", **TINY | {"width": 64, "steps": 300})

    def ap(split):
        heatmaps = [saw_nb.predict(data.photo(i), model=folder)[..., 2] for i in data.ids(split)]
        return saw_nb.score(heatmaps, map(data.labels, data.ids(split)), heatmaps=True).ap

    # A network that ignores the photo gets a loss of 1.04 and an AP of 0.5.
    assert losses(folder)[-20:].mean() < 0.1
    assert ap("train") > 0.99 and ap("val") > 0.85
    log = (folder / "training.log").read_text()
    assert "Training on" in log and "training: 300 of 300" in log
    assert abs(float(log.partition("pixels: AP ")[2][:5]) - ap("val")) < 0.03

    command = "decompose", data.photo_path(data.ids("val")[0]), "-o", tmp_path / "out"
    assert "only heatmaps" in saw(*command, "--model", folder)[2]
    assert saw(*command, "--model", folder, "--method", "retinex-prior")[0] == 0


KILLED = f"""
import functools, sys
from saw_nb.models.training import train
from saw_nb.network import course
course.fit = functools.partial(course.fit, save_every=0)
train(sys.argv[1], sys.argv[2], steps=60, **{TINY})
"""


def test_a_killed_run_resumes_and_matches_a_plain_one(two_rooms, tmp_path):
    folder = tmp_path / "killed"
    killed = python(KILLED, two_rooms, folder)
    while not (folder / "checkpoint.safetensors").exists() and killed.poll() is None:
        time.sleep(0.01)
    killed.kill()
    killed.communicate()
    assert (folder / "checkpoint.safetensors").exists() and not (folder / "model.json").exists()
    saw_nb.train(two_rooms, folder, steps=60, **TINY)
    plain = saw_nb.train(two_rooms, tmp_path / "plain", steps=60, **TINY)
    assert np.allclose(losses(folder), losses(plain), atol=1e-4) and np.ptp(losses(plain)) > 0.2


DEVICES = f"""
import sys
from pathlib import Path
import numpy as np
from saw_nb.models.training import train
from saw_nb.network.loop import fit
from saw_nb.network.runtime import keras, ops, tf

data, out = map(Path, sys.argv[1:3])
count, memory = map(int, sys.argv[3:])
cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * count)
strategy = tf.distribute.MirroredStrategy(tf.config.list_logical_devices("CPU"))
with strategy.scope():
    line = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1, use_bias=False)])
    line.set_weights([np.zeros((1, 1))])
    objective = lambda batch: ops.mean((line(batch["x"]) - 3 * batch["x"]) ** 2)
    make = lambda rng: dict(x=rng.random((5, 1), np.float32))
    fit(line, objective, make, keras.optimizers.SGD(0.5), out / "line", steps=3, seed=0)
print(line.get_weights()[0].item())
train(data, out / "model", steps=6, photos=1, memory=memory, strategy=strategy, **{TINY})
"""


@pytest.mark.parametrize(("count", "memory"), [(3, 0), (4, 1)])
def test_devices_average_their_gradients(two_rooms, tmp_path, count, memory):
    found, hardware, *_ = output(python(DEVICES, two_rooms, tmp_path, count, memory)).splitlines()
    draws = [np.random.default_rng([0, n]).random(5, np.float32) for n in range(3 * count)]
    slope = 0
    for x in np.reshape(draws, (3, -1)):
        slope -= 0.5 * np.mean(2 * (slope - 3) * x**2)
    assert np.isclose(float(found), slope, atol=1e-4)
    assert losses(tmp_path / "model")[-1] < losses(tmp_path / "model")[0]
    assert hardware.startswith("Training on CPU:0, CPU:1, CPU:2") and hardware.count("CPU") == count


def test_half_precision_learns_as_full_precision_does(two_rooms, tmp_path, monkeypatch):
    found = []
    for policy in "float32", "mixed_float16":
        monkeypatch.setattr("saw_nb.models.training.fastest_precision", lambda p=policy: p)
        found.append(losses(saw_nb.train(two_rooms, tmp_path / policy, steps=12, **TINY)))
        assert f"in {policy}." in (tmp_path / policy / "training.log").read_text()
    assert np.allclose(*found, atol=0.1) and found[1][-1] < 1.05


def test_another_projects_keras_settings_do_no_harm(tmp_path):
    theirs = {"backend": "jax", "image_data_format": "channels_first", "floatx": "float64"}
    (tmp_path / "keras.json").write_text(json.dumps(theirs))
    script = """
import os
from saw_nb.network import runtime
print(runtime.keras.backend.backend(), runtime.layers.Conv2D(1, 1).data_format, runtime.layers.Dense(1).dtype)
print(os.environ["KERAS_BACKEND"])
runtime.keras.config.set_floatx("float16")
try:
    runtime._start_keras()
except ValueError as error:
    print(error)
"""
    lines = output(python(script, KERAS_HOME=str(tmp_path), KERAS_BACKEND="torch")).splitlines()
    assert lines[:2] == ["tensorflow channels_last float32", "torch"]
    assert "already running with tensorflow, channels_last, float16" in lines[2]


def test_only_our_own_files_are_replaced(saw, two_rooms, tmp_path):
    command = "train", "--data", two_rooms, "-o", tmp_path, "--model", "resnet18", "--no-pretrained"
    command += "--width", 8, "--steps", 2
    (tmp_path / "loss.csv").write_text("my own losses")
    status, _, errors = saw(*command)
    assert status == 1 and "--force" in errors
    assert (tmp_path / "loss.csv").read_text() == "my own losses"
    assert saw(*command, "--force")[0] == 0
    assert "differs in seed" in saw(*command, "--seed", 1)[2]


def test_keep_mixes_the_starting_weights_back_in(two_rooms, tmp_path):
    from saw_nb.models.store import load_model

    last = []
    for keep in 0, 0.75:
        saw_nb.train(two_rooms, tmp_path, steps=5, keep=keep, **TINY)
        last.append(load_model(tmp_path)[0].last.get_weights()[0])
    assert last[0].any() and np.allclose(last[1], last[0] / 4, atol=1e-4)  # it starts at zero


def test_a_hypercolumn_from_release_0_1_0_gives_its_answers(pretrained, two_rooms, tmp_path):
    folder = shutil.copytree(RELEASED, tmp_path / "old")
    expected = np.load(RELEASED / "coffee.npy")
    assert np.ptp(expected[..., 2]) > 0.05
    assert np.allclose(saw_nb.predict(coffee(), model=folder)[::20, ::20], expected, atol=1e-4)
    with pytest.raises(InputError, match="holds a run that differs"):
        saw_nb.train(two_rooms, folder, model="resnet18")


def test_a_tuned_backbone_is_saved_and_stays_saved(pretrained, two_rooms, tmp_path):
    from saw_nb.models.store import load_model

    brief = {"steps": 2, "photos": 1, "learning_rate": 0.1}
    tuned = saw_nb.train(two_rooms, tmp_path / "all", model=RELEASED, tune="all", **brief)
    frozen = saw_nb.train(two_rooms, tmp_path / "head", model=tuned, tune="head", **brief)
    kernels = [load_model(f)[0].backbone.get_weights()[0] for f in (RELEASED, tuned, frozen)]
    assert not np.allclose(kernels[0], kernels[1], atol=1e-3)
    assert np.allclose(kernels[1], kernels[2], atol=1e-3)


def test_offline_the_message_says_what_to_fetch(saw, two_rooms, tmp_path, monkeypatch):
    for name, value in {
        "HF_HUB_OFFLINE": True,
        "HF_HOME": tmp_path,
        "HF_HUB_CACHE": tmp_path,
    }.items():
        monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)
    status, _, errors = saw(
        "train", "--data", two_rooms, "--model", "resnet18", "-o", tmp_path / "m"
    )
    assert status == 1 and errors.count("\n") == 1
    assert "resnet18.a1_in1k/resolve/491b427b" in errors and "and save it as" in errors
