"""Saved layers, as another program reads them. Nothing of ours decodes them here."""

import json

import cv2
import numpy as np
import OpenEXR
import pytest
from PIL import Image, ImageChops
from skimage.data import coffee

from saw_nb import InputError, Layers, decompose, read_layers, write_image, write_layers
from saw_nb.core.color import to_linear, to_srgb

PIXELS = coffee()[::3, ::3].copy()
LIGHT = to_linear(PIXELS / np.float32(255))


@pytest.fixture(scope="module", params=["default", "retinex"])
def layers(request):
    return decompose(PIXELS, request.param)


def by_the_manual(path):
    """The formula of docs/layers.md."""
    with Image.open(path) as file:
        scale = json.loads(file.text["saw_nb"])["scale"]
    return to_linear(cv2.imread(str(path), cv2.IMREAD_UNCHANGED)[..., ::-1] / 65535) * scale


def test_the_manuals_formula_holds(tmp_path, layers):
    write_layers(tmp_path / "a", layers)
    product = by_the_manual(tmp_path / "a-r.png") * by_the_manual(tmp_path / "a-s.png")
    assert np.abs(to_srgb(product) * 255 - PIXELS).max() < 0.5


def test_saved_reflectance_looks_as_on_screen_whatever_its_hottest_pixel(tmp_path):
    layers = decompose(PIXELS, "retinex")
    shown = layers.pictures()["reflectance"] * 255
    layers.reflectance[0, 0] = 500
    write_layers(tmp_path / "a", layers)
    assert np.abs(np.array(Image.open(tmp_path / "a-r.png")) - shown)[1:].max() < 1.5


def test_layers_on_a_scale_of_their_own_come_back_unchanged(tmp_path):
    write_layers(tmp_path / "a", Layers(40 * LIGHT, LIGHT[..., 0]))
    again = read_layers(tmp_path / "a")
    assert np.allclose(again.reflectance, 40 * LIGHT, atol=2e-3)
    assert np.allclose(again.shading, LIGHT[..., :1], atol=1e-4)


def test_exr_is_linear_and_unscaled(tmp_path, layers):
    write_layers(tmp_path / "a", layers, "exr")
    for letter, layer in ("r", layers.reflectance), ("s", layers.shading):
        stored = OpenEXR.File(str(tmp_path / f"a-{letter}.exr")).channels()["RGB"].pixels
        assert np.array_equal(stored, layer)


def test_an_editors_multiply_gives_the_photo(tmp_path, layers):
    write_layers(tmp_path / "a", layers, "multiply")
    product = ImageChops.multiply(*(Image.open(tmp_path / f"a-{letter}.png") for letter in "rs"))
    assert np.abs(np.array(product, int) - PIXELS).max() <= 1


@pytest.mark.parametrize(("format", "kept"), [("exr", 5000), ("npz", 5000), ("png", 32)])
def test_a_lamp_goes_to_the_shading(saw, tmp_path, format, kept):
    light = LIGHT.copy()
    light[0, 0] = 5000
    write_image(tmp_path / "a.exr", light, linear=True)
    words = "--method", "retinex", "--format", format
    status, _, errors = saw("decompose", tmp_path / "a.exr", "-o", tmp_path, *words)
    assert (status, "clipped" in errors) == (0, format == "png")
    layers = read_layers(tmp_path / "a")
    assert (layers.reflectance * layers.shading)[0, 0] == pytest.approx(kept, rel=1e-3)
    assert np.abs(layers.photo() * 255 - PIXELS)[1:].max() < 0.5


@pytest.mark.parametrize("bad", [LIGHT * np.nan, -LIGHT, LIGHT[1:], LIGHT[..., :2]])
def test_what_is_not_a_layer_is_refused(tmp_path, bad):
    with pytest.raises(InputError):
        write_layers(tmp_path / "a", Layers(LIGHT, bad))
    assert not list(tmp_path.iterdir())
