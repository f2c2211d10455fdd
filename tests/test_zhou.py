"""Zhou's network: the whole-photo shortcut against patch by patch, and the method on top of it."""

import numpy as np
import pytest
from skimage import data

import saw_nb as saw
from saw_nb.core.arrays import as_image
from saw_nb.core.color import to_srgb
from saw_nb.core.filters import resize
from saw_nb.intrinsic.baselines.zhou import expected_costs, judged_shading
from saw_nb.intrinsic.baselines.zhou_network import (
    STRIDE,
    caffe_message,
    compare_with,
    read_caffe,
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


def patch_by_patch(weights, image, first, second):
    """The whole network on two (y, x) places, with its weights in Caffe's order."""

    def convolve(x, *steps):
        for number, stride, padding in steps:
            kernel, bias = weights[f"Convolution{number}"]
            padded = np.pad(x, [(padding, padding), (padding, padding), (0, 0)])
            windows = np.lib.stride_tricks.sliding_window_view(padded, kernel.shape[2:], (0, 1))
            x = np.einsum("yxcij,kcij->yxk", windows[::stride, ::stride], kernel) + bias
            x = np.maximum(x, 0)
        return x.ravel()

    mean = 104, 117, 123
    padded = np.pad(image[..., ::-1] * 255 - mean, [(31, 31), (31, 31), (0, 0)], mode="symmetric")
    patches = [
        convolve(padded[y : y + 63, x : x + 63], (1, 2, 0), (2, 2, 0), (3, 2, 0), (4, 1, 0))
        for y, x in (first, second)
    ]
    small = resize(image[..., ::-1].copy(), (150, 150)) - mean
    scene = convolve(small, (9, 4, 2), (10, 4, 2), (11, 4, 2), (12, 1, 0))
    places = [(x / image.shape[1], y / image.shape[0]) for y, x in (first, second)]
    x = np.concatenate([*patches, scene, *places])
    for name in "InnerProduct1", "InnerProduct2":
        x = np.maximum(weights[name][0] @ x + weights[name][1], 0)
    odds = np.exp(weights["pred"][0] @ x + weights["pred"][1])
    return odds / odds.sum()


def shortcut(image, first, second):
    grid = image[::STRIDE, ::STRIDE].shape[:2]
    one, other = (np.ravel_multi_index(np.array(at) // STRIDE, grid) for at in (first, second))
    return compare_with(image, np.array([other]))[one, 0]


def test_equals_the_network_applied_patch_by_patch(random_weights):
    image = np.random.default_rng(1).random((40, 48, 3), np.float32)
    pair = (4, 8), (36, 20)
    expected = patch_by_patch(random_weights, image, *pair)
    assert np.allclose(shortcut(image, *pair), expected, atol=1e-4)
    for photo in image, image[:1], image * 0:
        assert np.allclose(saw.decompose(photo, "zhou2015").photo(), photo, atol=1e-4)


def test_expected_costs_are_the_sum_over_all_pairs():
    rng = np.random.default_rng(0)
    factor = rng.normal(size=(2, 6, 3))
    beliefs = rng.dirichlet(np.ones(4), 6)
    levels = rng.normal(size=4)
    upper, lower = factor
    same, brighter, darker = upper @ upper.T, upper @ lower.T, lower @ upper.T
    expected = np.zeros((6, 4))
    for p, q, mine, theirs in np.ndindex(6, 6, 4, 4):
        d = levels[mine] - levels[theirs]
        cost = same[p, q] * abs(d)
        cost += darker[p, q] * max(d + 0.4, 0) + brighter[p, q] * max(0.4 - d, 0)
        expected[p, mine] += cost * beliefs[q, theirs]
    assert np.allclose(expected_costs(factor, beliefs, levels), expected)


def test_true_judgements_tell_a_grey_poster_from_a_grey_shadow():
    paint = np.full((96, 128), 0.7, np.float32)
    paint[12:40, 16:112] = 0.2
    light = np.ones_like(paint)
    light[56:84, 16:112] = 0.2 / 0.7

    def oracle(_image, anchors):
        own = paint[::STRIDE, ::STRIDE].reshape(-1, 1)
        theirs = own[anchors].T
        return np.dstack([own == theirs, own < theirs, own > theirs]).astype(np.float32)

    shading = judged_shading(as_image(to_srgb(paint * light)), oracle)
    assert np.std(shading - np.log(light)) < 0.02


real_weights = pytest.mark.skipif(
    not weights_file().exists(), reason="the authors' weights have not been fetched"
)


@real_weights
def test_dropping_dead_units_changes_no_answer():
    weights = {
        name: (np.moveaxis(kernel, (-1, -2), (0, 1)), bias)
        for name, (kernel, bias) in read_caffe(weights_file()).items()
    }
    image = as_image(data.astronaut()[::4, ::4])
    for pair in ((4, 8), (36, 20)), ((100, 40), (20, 120)), ((64, 64), (72, 60)):
        assert np.allclose(shortcut(image, *pair), patch_by_patch(weights, image, *pair), atol=2e-3)


@real_weights
def test_the_real_weights_order_grey_paints():
    paints = np.repeat(np.float32([0.15, 0.85]), 128)[:, None] * np.ones((128, 1, 3), np.float32)
    places = 16 * 64 + np.array([8, 56])
    assert compare_with(paints, places)[places].argmax(axis=2).tolist() == [[0, 1], [2, 0]]


@real_weights
def test_the_real_weights_take_two_grey_paints_out_of_the_shading():
    paint = np.repeat(np.float32([0.03, 0.7]), 128) * np.ones((128, 1), np.float32)
    light = np.linspace(0.8, 1, 128, dtype=np.float32)[:, None]
    shading = saw.decompose(to_srgb(paint * light), "zhou2015").shading[..., 0]
    assert np.std(np.log(shading / light)) < 0.1 * np.std(np.log(paint))
