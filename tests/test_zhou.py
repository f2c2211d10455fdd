"""Zhou's network: the whole-photo shortcut against patch by patch, and the method on top of it."""

import numpy as np
import pytest

import saw_nb as saw
from saw_nb.core.filters import resize
from saw_nb.intrinsic.baselines.zhou_network import (
    STRIDE,
    caffe_message,
    compare_with,
    weights_file,
)

SHAPES = {
    "Convolution1": (16, 3, 3, 3),
    "Convolution2": (32, 16, 3, 3),
    "Convolution3": (64, 32, 3, 3),
    "Convolution4": (64, 64, 7, 7),
    "Convolution9": (32, 3, 5, 5),
    "Convolution10": (32, 32, 5, 5),
    "Convolution11": (32, 32, 5, 5),
    "Convolution12": (64, 32, 3, 3),
    "InnerProduct1": (128, 196),
    "InnerProduct2": (128, 128),
    "pred": (3, 128),
}


@pytest.fixture
def random_weights(tmp_path, monkeypatch):
    rng, net, weights = np.random.default_rng(0), caffe_message()(), {}
    for name, shape in SHAPES.items():
        weights[name] = (
            rng.normal(0, 0.7 / np.prod(shape[1:]) ** 0.5, shape),
            rng.normal(0, 0.1, shape[0]),
        )
        layer = net.layer.add(name=[name])
        for array in weights[name]:
            layer.blobs.add(data=array.ravel()).shape.add(dim=array.shape)
    (tmp_path / "random.caffemodel").write_bytes(net.SerializeToString())
    monkeypatch.setenv("SAW_ZHOU_WEIGHTS", str(tmp_path / "random.caffemodel"))
    return weights


def test_equals_the_network_applied_patch_by_patch(random_weights):
    def convolve(x, *steps):
        for number, stride, padding in steps:
            kernel, bias = random_weights[f"Convolution{number}"]
            windows = np.lib.stride_tricks.sliding_window_view(
                np.pad(x, [(padding, padding)] * 2 + [(0, 0)]), kernel.shape[2:], (0, 1)
            )
            x = np.maximum(
                np.einsum("yxcij,kcij->yxk", windows[::stride, ::stride], kernel) + bias, 0
            )
        return x.ravel()

    image, mean = np.random.default_rng(1).random((40, 48, 3), np.float32), (104, 117, 123)
    padded = np.pad(image[..., ::-1] * 255 - mean, [(31, 31), (31, 31), (0, 0)], mode="symmetric")
    patches = [
        convolve(padded[y : y + 63, x : x + 63], (1, 2, 0), (2, 2, 0), (3, 2, 0), (4, 1, 0))
        for y, x in ((4, 8), (36, 20))
    ]
    scene = convolve(
        resize(image[..., ::-1].copy(), (150, 150)) - mean,
        (9, 4, 2),
        (10, 4, 2),
        (11, 4, 2),
        (12, 1, 0),
    )
    x = np.concatenate([*patches, scene, [8 / 48, 4 / 40, 20 / 48, 36 / 40]])
    for name in "InnerProduct1", "InnerProduct2", "pred":
        x = (
            random_weights[name][0] @ (x if name[-1] == "1" else np.maximum(x, 0))
            + random_weights[name][1]
        )
    first, second = (y // STRIDE * 12 + column // STRIDE for y, column in ((4, 8), (36, 20)))
    assert np.allclose(
        compare_with(image, [second])[first, 0], np.exp(x) / np.exp(x).sum(), atol=1e-4
    )
    for photo in image, image[:1], image * 0:
        assert np.allclose(saw.decompose(photo, "zhou2015").photo(), photo, atol=1e-4)


@pytest.mark.skipif(
    not weights_file().exists(), reason="the authors' weights have not been fetched"
)
def test_the_real_weights_order_grey_paints():
    paints = np.repeat(np.float32([0.15, 0.85]), 128)[:, None] * np.ones((128, 1, 3), np.float32)
    places = 16 * 64 + np.array([8, 56])
    assert compare_with(paints, places)[places].argmax(axis=2).tolist() == [[0, 1], [2, 0]]
