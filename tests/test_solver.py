"""The grid solver against SciPy's direct one, and what it refuses."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import spsolve
from skimage import data

from saw_nb.core.color import to_linear
from saw_nb.core.files import InputError
from saw_nb.core.filters import differences
from saw_nb.core.solver import GridSystem, laplacian, solve_grid, weighted_inflow
from saw_nb.intrinsic.retinex import log_brightness, retinex_problem, same_paint

SHAPES = [(1, 1), (1, 2), (2, 1), (2, 2), (3, 3), (1, 50), (37, 1), (2, 65), (33, 64), (90, 71)]


def random_problem(shape, seed=0):
    rng = np.random.default_rng(seed)
    shapes = [step.shape for step in differences(np.zeros(shape))]
    weights = tuple(rng.choice([1.0, 101.0], s) for s in shapes)
    return weights, tuple(rng.normal(0, 0.1, s) for s in shapes)


def directly(weights, targets, pull=None, anchor=0):
    b = weighted_inflow(weights, tuple(t.astype(float) for t in targets))
    if pull is None:
        first = np.eye(1, b.size).reshape(b.shape)
        x = directly(weights, targets, first)
        return x - x.mean()
    matrix = laplacian(weights) + sparse.diags(pull.ravel())
    return spsolve(matrix.tocsc(), (b + pull * anchor).ravel()).reshape(b.shape)


@pytest.mark.parametrize("shape", SHAPES)
def test_every_awkward_shape(shape):
    problem = random_problem(shape)
    pull, anchor = np.random.default_rng(1).random((2, *shape))
    assert np.allclose(solve_grid(*problem, tolerance=1e-5), directly(*problem), atol=2e-4)
    for guess in None, anchor:
        found = solve_grid(*problem, pull=pull, anchor=anchor, guess=guess, tolerance=1e-5)
        assert np.allclose(found, directly(*problem, pull, anchor), atol=2e-4)


def test_a_real_photo_with_flat_stiff_areas():
    linear = to_linear(data.rocket()[100:356, 200:520] / np.float32(255))
    problem = retinex_problem(log_brightness(linear), same_paint(linear))
    assert np.abs(solve_grid(*problem) - directly(*problem)).max() < 1e-3


@pytest.mark.parametrize("scale", [1e-30, 1e-8, 1e8, 1e30])
def test_the_scale_of_the_weights_does_not_matter(scale):
    weights, targets = random_problem((20, 30))
    scaled = tuple(w * scale for w in weights)
    assert np.allclose(solve_grid(scaled, targets), directly(weights, targets), atol=1e-3)


@pytest.mark.parametrize("strength", [1e3, 1e6, 1e9])
def test_pixels_pinned_hard(strength):
    problem = random_problem((40, 50))
    pull = strength * (np.random.default_rng(2).random((40, 50)) < 0.01)
    anchor = np.random.default_rng(3).normal(size=pull.shape)
    found = solve_grid(*problem, pull=pull, anchor=anchor)
    assert np.allclose(found, directly(*problem, pull, anchor), atol=2e-3)


def test_parts_that_nothing_joins_each_meet_their_wishes():
    picture = np.random.default_rng(0).normal(size=(20, 30))
    across, down = (np.ones_like(step) for step in differences(picture))
    across[:, 12] = 0
    missed = solve_grid((across, down), differences(picture), tolerance=1e-5) - picture
    assert np.ptp(missed[:, :13]) < 1e-3 and np.ptp(missed[:, 13:]) < 1e-3


def test_steps_past_the_answer_do_no_harm():
    problem = random_problem((30, 40))
    found = solve_grid(*problem, tolerance=0, most_steps=600)
    assert np.allclose(found, directly(*problem), atol=1e-3)


def test_a_system_serves_several_right_hand_sides():
    weights, _ = random_problem((21, 34))
    system = GridSystem(weights, 0.5)
    pictures = np.random.default_rng(0).normal(size=(3, 21, 34))
    answers = [system.solve(system.times(x), tolerance=1e-5) for x in pictures]
    assert np.allclose(answers, pictures, atol=1e-3)


WEIGHTS, TARGETS = random_problem((5, 6))


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"tolerance": -1}, "tolerance"),
        ({"tolerance": np.nan}, "tolerance"),
        ({"most_steps": 0}, "most_steps"),
        ({"pull": -1}, "pull"),
        ({"pull": np.inf}, "pull holds infinity"),
        ({"pull": np.ones(6)}, r"pull must have shape \(5, 6\)"),
        ({"anchor": np.nan}, "anchor holds NaN"),
        ({"guess": np.ones((6, 5))}, "guess must have shape"),
        ({"weights": WEIGHTS[::-1]}, "must have shape"),
        ({"weights": np.ones((5, 6))}, "pairs of arrays"),
        ({"weights": (-WEIGHTS[0], WEIGHTS[1])}, "at least 0"),
        ({"targets": (TARGETS[0], TARGETS[1] * np.nan)}, "targets down holds NaN"),
    ],
)
def test_refusals(change, cause):
    with pytest.raises(InputError, match=cause):
        solve_grid(**{"weights": WEIGHTS, "targets": TARGETS} | change)
