"""`saw cutout` and `saw recolor`, on files as people make them."""

import numpy as np
import pytest
from skimage.data import coffee

import saw_nb
from saw_nb.core.color import to_linear
from saw_nb.core.images import read_photo, read_pixels, write_image

BOX = "--box", 30, 15, 130, 105
DISC = np.hypot(*(np.indices((120, 160)) - np.array([60, 80])[:, None, None])) < 35
PICTURE = np.where(DISC[..., None], (0.8, 0.2, 0.2), (0.6, 0.6, 0.7))


@pytest.fixture
def photo(tmp_path):
    write_image(tmp_path / "disc.png", PICTURE)
    return tmp_path / "disc.png"


def greenness(path):
    image = saw_nb.read_image(path)
    return image[..., 1] - image[..., [0, 2]].max(axis=2)


def test_only_our_own_output_is_replaced(saw, photo, tmp_path):
    before = photo.read_bytes()
    status, _, error = saw("cutout", photo, *BOX, "-o", tmp_path / "new/../disc.png")
    assert status == 1 and "input" in error and photo.read_bytes() == before

    theirs = tmp_path / "theirs.png"
    theirs.write_bytes(before)
    for words in ["cutout", photo, *BOX], ["recolor", photo, "--soften", 0.5]:
        assert saw(*words, "-o", theirs)[0] == 1 and theirs.read_bytes() == before
    assert saw("cutout", photo, *BOX, "-o", theirs, "--force")[0] == 0
    assert saw("cutout", photo, *BOX, "-o", theirs)[0] == 0
    assert ((read_photo(theirs).alpha > 0.5) == DISC).all()


def test_strokes_on_a_copy_of_the_photo(saw, tmp_path):
    cup = coffee()[::2, ::2]
    write_image(tmp_path / "cup.png", cup)
    cuts = []
    for name, canvas in {"black": np.zeros_like(cup), "copy": cup.copy()}.items():
        canvas[70:74, 130:160] = 0, 0, 255
        strokes = tmp_path / f"{name}.png"
        write_image(strokes, canvas)
        words = "--box", 110, 50, 180, 100, "--foreground", strokes, "-o", tmp_path / "cut.png"
        assert saw("cutout", tmp_path / "cup.png", *words)[0] == 0
        cuts.append(read_photo(tmp_path / "cut.png").alpha)
    assert (cuts[0] == cuts[1]).all() and 0.01 < cuts[0].mean() < 0.07


@pytest.mark.parametrize("edit", [["cutout", *BOX], ["recolor", *BOX, "--color", "green"]])
def test_edits_keep_depth_and_alpha_and_hide_what_was_hidden(saw, tmp_path, edit):
    import pyvips

    opacity = np.ones(DISC.shape)
    opacity[50:70, 70:90] = 0
    opacity[40:50, 70:90] = 0.5
    results = []
    for secret in 0.1, 0.9:
        pixels = np.dstack([np.where(opacity[..., None] > 0, PICTURE, secret), opacity])
        deep = pyvips.Image.new_from_array(np.uint16(pixels * 65535), interpretation="rgb16")
        deep.write_to_file(tmp_path / "deep.png")
        assert saw(edit[0], tmp_path / "deep.png", *edit[1:], "-o", tmp_path / "out.png")[0] == 0
        results.append(read_pixels(tmp_path / "out.png"))
    assert results[0].dtype == np.uint16 and (results[0] == results[1]).all()
    assert results[0][[60, 45, 80], 80, 3].tolist() == [0, 32767, 65535]


def test_several_clicks(saw, photo, tmp_path):
    out = tmp_path / "green.png"
    paint = "--color", "green", "-o", out
    assert saw("recolor", photo, "--at", 80, 60, "--at", 5, 5, *paint)[0] == 0
    assert (greenness(out) > 0.05).mean() > 0.99
    assert (
        saw("recolor", photo, "--at", 5, 5, "--not-at", 80, 60, "--tolerance", 100, *paint)[0] == 0
    )
    assert ((greenness(out) > 0.05) == ~DISC).mean() > 0.99


@pytest.mark.parametrize(
    "words, cause",
    [
        ("--at 5 5 --color tael", "not a colour"),
        ("--at 500 5 --color red", "outside"),
        ("--at 5 5 --not-at 5 5 --color red", "too close"),
        ("--at 5 5 --tolerance -1 --color red", "tolerance"),
        ("--at 5 5 --pattern 2 --color red", "pattern"),
        ("--at 5 5 --repeats 2 --color red", "no effect"),
        ("--soften nan", "soften"),
        ("--color red", "--at"),
    ],
)
def test_bad_options_name_their_cause(saw, photo, tmp_path, words, cause):
    status, _, error = saw("recolor", photo, *words.split(), "-o", tmp_path / "out.png")
    assert status == 1 and cause in error and not (tmp_path / "out.png").exists()


@pytest.mark.parametrize("seed", range(4))
def test_a_repaint_leaves_no_rim_of_the_old_paint(seed):
    """A red wall behind a grey disc, drawn with soft edges, from a mask a quarter of the size."""
    rng = np.random.default_rng(seed)
    y, x = np.indices((320, 400)) - rng.uniform(140, 180, (2, 1, 1))
    disc = (rng.uniform(60, 100) - np.hypot(y, x)).clip(-1, 1)[..., None] / 2 + 0.5
    grey = rng.uniform(0.2, 0.9)
    image, expected = (
        disc * grey + (1 - disc) * wall for wall in ([0.8, 0.1, 0.1], [0.1, 0.2, 0.8])
    )
    linear = to_linear(np.float32(image))
    layers = saw_nb.Layers(linear, np.ones_like(linear))
    result = saw_nb.recolor(
        image, disc[2::4, 2::4, 0] < 0.5, (0.1, 0.2, 0.8), pattern=0, layers=layers
    )
    assert np.abs(result - expected).max() < 0.25  # a stair of the mask is off by 0.7
    assert (result[..., 0] - result[..., 2]).max() < 0.08
