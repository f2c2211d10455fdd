"""Things that hold for any input. The examples are seeded."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import saw_nb as saw
from saw_nb.core.color import to_linear
from saw_nb.core.solver import inflow, laplacian
from saw_nb.intrinsic.retinex import log_brightness, retinex, retinex_problem, same_paint

quick = settings(max_examples=25, deadline=None, derandomize=True, database=None)
photos = arrays(np.uint8, st.tuples(st.integers(1, 24), st.integers(1, 24), st.just(3)))
seeds = st.integers(0, 2**32 - 1)


@quick
@given(photos, st.sampled_from(sorted(saw.METHODS.keys() - {"zhou2015"})))
def test_layers_multiply_to_the_photo_and_repeat(photo, method):
    first, again = (saw.decompose(photo, method) for _ in range(2))
    assert np.allclose(first.photo(), photo / 255, atol=1e-4) and np.array_equal(
        first.shading, again.shading
    )


@quick
@given(photos)
def test_retinex_is_the_least_squares_answer(photo):
    linear = to_linear(photo / np.float32(255))
    weights, targets = retinex_problem(log_brightness(linear), same_paint(linear))
    b = inflow([np.float64(w) * t for w, t in zip(weights, targets, strict=True)])
    exact = np.linalg.lstsq(laplacian(weights).toarray(), b.ravel(), rcond=1e-10)[0]
    assert np.allclose(retinex(linear).ravel(), exact, atol=1e-3)


@quick
@given(seeds, st.floats(1e-3, 1e3))
def test_blind_ignores_scale_and_the_order_of_photos(seed, scale):
    rng = np.random.default_rng(seed)
    shadings, labels = rng.uniform(0.1, 1, (3, 20, 20)), rng.choice([0, 1, 2, 100], (3, 20, 20))
    assert np.isclose(
        saw.score(shadings, labels).ap, saw.score(scale * shadings[::-1], labels[::-1]).ap
    )


@quick
@given(photos, seeds, st.integers(1, 6))
def test_the_crf_gives_probabilities_whatever_the_order_of_labels(photo, seed, count):
    p = np.random.default_rng(seed).random((*photo.shape[:2], count))
    q = saw.dense_crf(photo, p, steps=2)
    assert np.allclose(q.sum(axis=2), 1, atol=1e-5) and np.allclose(
        saw.dense_crf(photo, p[..., ::-1], steps=2)[..., ::-1], q, atol=1e-3
    )


@quick
@given(photos, seeds, st.sampled_from(["default", "plain"]))
def test_grabcut_obeys_strokes_and_its_energy_never_rises(photo, seed, method):
    photo = np.tile(photo, (2, 2, 1))
    strokes = np.random.default_rng(seed).integers(30, size=photo.shape[:2])
    strokes.flat[[0, -1]] = 0, 1
    tool = saw.GrabCut(photo, foreground=strokes == 0, background=strokes == 1, method=method)
    assert tool.mask[strokes == 0].all() and not tool.mask[strokes == 1].any()
    assert (np.diff(tool.energies) < 1e-4).all()


@quick
@given(photos, st.integers(1, 5), st.sampled_from(["default", "recursive", "kway"]))
def test_ncut_numbers_its_regions_without_gaps(photo, count, method):
    regions = saw.ncut(photo, regions=count, method=method)
    assert (
        regions.shape == photo.shape[:2] and len(np.unique(regions)) == regions.max() + 1 <= count
    )
