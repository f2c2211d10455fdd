"""Max-flow, the MRFs and GrabCut, against SciPy, brute force and pictures whose answer is known."""

import copy
from itertools import product

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import maximum_flow

import saw_nb as saw
from saw_nb.graph.barrier import barrier
from saw_nb.graph.clusters import pixel_pairs
from saw_nb.graph.energy import energy
from saw_nb.graph.maxflow import OFFSETS, GridCut, grid_max_flow, max_flow
from saw_nb.graph.mrf import alpha_expansion, binary_mrf, boykov_jolly, contrast_weights
from saw_nb.graph.restoration import belief_propagation, restore_patches, restore_pixels

BIG = 10**6  # as good as infinite beside capacities under 30, and SciPy can take it
METHODS = pytest.mark.parametrize("method", ["default", "plain"])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def grid_weights(rng, shape, count=4, most=15):
    return [
        rng.integers(0, most, (shape[0] - dy, shape[1] - abs(dx))) for dy, dx in OFFSETS[:count]
    ]


def as_matrix(source, sink, weights):
    """The grid as a general graph, whose last two nodes are the source and the sink."""
    count = source.size
    index = np.arange(count).reshape(source.shape)
    edges = [(source, np.full(count, count), index), (sink, index, np.full(count, count + 1))]
    for offset, w in zip(OFFSETS, weights, strict=False):
        p, q = pixel_pairs(index, *offset)
        edges += [(w, p, q), (w, q, p)]
    values, tails, heads = (np.concatenate(each, axis=None) for each in zip(*edges, strict=True))
    return sparse.csr_array((values, (tails, heads)), (count + 2, count + 2))


def test_any_graph_agrees_with_scipy(rng):
    for _ in range(200):
        count = rng.integers(2, 40)
        matrix = rng.integers(1, 20, (count, count))
        matrix *= rng.random((count, count)) < rng.random() ** 2
        source, sink = rng.permutation(count)[:2]
        flow, side = max_flow(matrix, source, sink)
        assert flow == maximum_flow(sparse.csr_array(matrix), source, sink).flow_value
        assert side[source] and not side[sink]


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (7, 12), (180, 170), (31_000, 1)])
def test_grids_agree_with_scipy(rng, shape, count):
    source, sink = rng.integers(0, 30, (2, *shape)) * (rng.random((2, *shape)) < 0.5)
    weights = grid_weights(rng, shape, count)
    matrix = as_matrix(source, sink, weights)
    expected = maximum_flow(matrix, source.size, source.size + 1).flow_value
    assert grid_max_flow(source, sink, weights)[0] == expected
    assert max_flow(matrix, source.size, source.size + 1)[0] == expected


@pytest.mark.parametrize("hard", [1e18, 1e300, np.inf])
def test_hard_seeds_and_edges(rng, hard):
    refusals = 0
    for _ in range(60):
        arrays = [*rng.integers(0, 30, (2, 6, 7)), *grid_weights(rng, (6, 7))]
        arrays = [np.where(rng.random(a.shape) < 0.07, BIG, a) for a in arrays]
        expected = maximum_flow(as_matrix(*arrays[:2], arrays[2:]), 42, 43).flow_value
        source, sink, *weights = (np.where(a == BIG, hard, a) for a in arrays)
        matrix = as_matrix(source, sink, weights)
        if expected < BIG:
            assert grid_max_flow(source, sink, weights)[0] == expected
            assert max_flow(matrix, 42, 43)[0] == expected
        elif hard == np.inf:
            refusals += 1
            with pytest.raises(saw.InputError, match="contradict"):
                grid_max_flow(source, sink, weights)
            with pytest.raises(saw.InputError, match="contradict"):
                max_flow(matrix, 42, 43)
    assert hard < np.inf or 0 < refusals < 60


@pytest.mark.parametrize("hard", [0, 1e18, np.inf])
def test_a_grid_cut_again_is_like_a_new_one(rng, hard):
    weights = [w * rng.random(w.shape) / 5 for w in grid_weights(rng, (20, 30))]
    reused = GridCut(weights)
    for preference in rng.normal(size=(6, 20, 30)):
        seeds = rng.random(preference.shape) < 0.2
        preference[seeds] += np.copysign(hard, preference[seeds])
        assert (reused.cut(preference) == GridCut(weights).cut(preference)).all()


def test_repeated_entries_of_bytes_do_not_wrap():
    twice = sparse.coo_array((np.full(2, 200, np.uint8), ([0, 0], [1, 1])), (2, 2))
    assert max_flow(twice, 0, 1)[0] == 400


def test_indices_outside_a_matrix_never_reach_a_kernel():
    broken = sparse.csr_array(np.ones((3, 3)))
    broken.indices[1] = 10**6
    for matrix in broken, sparse.csc_array((broken.data, broken.indices, broken.indptr), (3, 3)):
        with pytest.raises(ValueError, match="index|indices"):
            max_flow(matrix, 0, 2)


def test_unsorted_and_repeated_entries_add_up_and_are_left_alone():
    heads = np.int32([2, 1, 1, 2])
    matrix = sparse.csr_array(([1.0, 2.0, 3.0, 9.0], heads.copy(), [0, 3, 4, 4]), (3, 3))
    assert max_flow(matrix, 0, 2)[0] == 6
    assert (matrix.indices == heads).all()


def every_energy(costs, weights, distance=None):
    every = product(range(costs.shape[2]), repeat=costs[..., 0].size)
    return [energy(np.reshape(x, costs.shape[:2]), costs, weights, distance) for x in every]


@pytest.mark.parametrize("kind", [np.uint8, np.int8, np.uint64, np.float16, bool, float])
def test_mrfs_take_costs_of_any_type(rng, kind):
    costs = (rng.integers(0, 100, (2, 3, 2)) * (rng.random((2, 3, 2)) < 0.7)).astype(kind)
    weights = [w.astype(kind) for w in grid_weights(rng, (2, 3))]
    least = min(every_energy(costs.astype(float), weights))
    assert energy(binary_mrf(costs, weights), costs, weights) == least
    assert energy(alpha_expansion(costs, weights), costs, weights) == least


@pytest.mark.parametrize("forbidden", [0, 1e18, np.inf])
def test_no_expansion_move_improves_the_result(rng, forbidden):
    ladder = np.minimum(abs(np.subtract.outer(range(3), range(3))), 1.5)
    for _ in range(3):
        costs = 20 * rng.random((2, 3, 3))
        costs[0, 0, :2] += forbidden
        costs[1, 2, 1:] += forbidden
        weights = grid_weights(rng, (2, 3), most=8)
        labels = alpha_expansion(costs, weights, ladder)
        moves = product(product((0, 1), repeat=6), range(3))
        moved = (np.where(np.reshape(move, (2, 3)), alpha, labels) for move, alpha in moves)
        best = min(energy(each, costs, weights, ladder) for each in moved)
        assert np.isclose(energy(labels, costs, weights, ladder), best)
        assert not forbidden or (labels[0, 0], labels[1, 2]) == (2, 0)


def test_restoration_reads_bytes_as_grey_levels(rng):
    seen = rng.integers(0, 256, (12, 14), np.uint8)
    assert np.array_equal(restore_pixels(seen, levels=4), restore_pixels(seen / 255, levels=4))
    assert np.allclose(
        restore_patches(seen, seen, candidates=1)[:9, :9], seen[:9, :9] / 255, atol=1e-6
    )
    assert restore_patches(seen[:1, :1], seen[:5, :5]).shape == (1, 1)


def test_missing_pixels_may_be_marked_with_numbers():
    seen = np.pad(np.ones((2, 2)), 4)
    assert not restore_pixels(seen, missing=seen.astype(int)).any()


DISC = np.hypot(*np.ogrid[-45:45, -60:60]) < 25
PICTURE = np.where(DISC, 0.8, 0.3) + np.random.default_rng(0).normal(0, 0.02, DISC.shape)
DOT, CORNER = np.zeros((2, *DISC.shape), bool)
DOT[44:46, 60:62] = True
CORNER[:2, :2] = True
BOX = 30, 15, 90, 75


@METHODS
@pytest.mark.parametrize("box", [BOX, (90, 75, 30, 15), (-50, 10, 500, 80), (0, 0, 120, 90)])
def test_awkward_boxes(box, method):
    assert (saw.grabcut(PICTURE, box, method=method) != DISC).mean() < 0.003


@METHODS
@pytest.mark.parametrize("box", [None, (0, 0, 120, 90)])
def test_seeds_of_four_pixels(box, method):
    found = saw.grabcut(PICTURE, box, foreground=DOT, background=CORNER, method=method)
    assert (found != DISC).mean() < 0.003


@pytest.mark.parametrize(
    "written",
    [lambda m: 0.01 + 0.98 * m, lambda m: 255 * m.astype(np.uint8), lambda m: np.dstack([m] * 3)],
)
def test_strokes_however_they_are_written(written):
    expected = boykov_jolly(PICTURE, DISC, ~DISC)
    assert (boykov_jolly(PICTURE, written(DISC), written(~DISC)) == expected).all()
    found = saw.grabcut(PICTURE, foreground=written(DOT), background=written(CORNER))
    assert (found != DISC).mean() < 0.003


@METHODS
@pytest.mark.parametrize("shape", [(1, 1), (1, 2), (2, 2), (90, 1), (3, 700), (40, 40)])
def test_tiny_thin_and_flat_photos(shape, method):
    flat = np.full(shape, 0.5)
    assert saw.grabcut(flat, (0, 0, *shape[::-1]), method=method).shape == shape
    assert not saw.grabcut(flat, (0, 0, 1, 1), method=method).ravel()[1:].any()


def test_a_photo_one_pixel_wide():
    assert (saw.grabcut(PICTURE[:, 60:61], (0, 10, 1, 80)) == DISC[:, 60:61]).all()


@METHODS
def test_a_copy_is_an_undo_and_the_order_of_strokes_does_not_matter(method):
    tool = saw.GrabCut(PICTURE, BOX, method=method)
    before = copy.copy(tool)
    first = tool.mask.copy()
    tool.edit(background=DOT)
    tool.edit(foreground=CORNER)
    at_once = saw.grabcut(PICTURE, BOX, foreground=CORNER, background=DOT, method=method)
    assert (tool.mask == at_once).all() and at_once[CORNER].all() and not at_once[DOT].any()
    assert (before.edit() == first).all()


ONES = np.ones((3, 3))
PAIRS = [np.ones((3, 2)), np.ones((2, 3))]
COSTS = np.ones((3, 3, 2))
BAD = {
    "square": lambda: max_flow(np.ones((2, 3)), 0, 1),
    "NaN": lambda: max_flow(ONES * np.nan, 0, 1),
    "at least 0": lambda: max_flow(-ONES, 0, 1),
    "sink must be a whole": lambda: max_flow(ONES, 0, 3),
    "source must be a whole": lambda: max_flow(ONES, 0.5, 1),
    "different nodes": lambda: max_flow(ONES, 1, 1),
    "2 arrays": lambda: GridCut(PAIRS[:1]),
    "rows and columns": lambda: GridCut([1, 1]),
    r"weights\[0\] must have shape": lambda: GridCut([ONES, ONES]),
    "as many arrays": lambda: GridCut(contrast_weights(ONES), PAIRS),
    "preference has size": lambda: GridCut(PAIRS).cut(np.ones((4, 3))),
    "sink has size": lambda: grid_max_flow(ONES, ONES[:1], PAIRS),
    "use alpha_expansion": lambda: binary_mrf(np.ones((3, 3, 3)), PAIRS),
    "finite cost": lambda: binary_mrf(COSTS * np.inf, PAIRS),
    "contradict": lambda: GridCut([w * np.inf for w in PAIRS]).cut(np.diag([np.inf, 0, -np.inf])),
    "labels may hold only": lambda: energy(-ONES, COSTS, PAIRS),
    "distance must have shape": lambda: alpha_expansion(COSTS, PAIRS, ONES),
    "weights holds infinity": lambda: alpha_expansion(COSTS, [w * np.inf for w in PAIRS]),
    "smoothness": lambda: boykov_jolly(PICTURE, DOT, CORNER, smoothness=-1),
    "both": lambda: boykov_jolly(PICTURE, DOT, DOT),
    "seeds has size": lambda: barrier(ONES, DOT),
    "noise": lambda: restore_pixels(ONES, noise=0),
    "levels": lambda: restore_pixels(ONES, levels=1),
    "seen must hold": lambda: restore_pixels(255 * ONES),
    "side": lambda: restore_patches(ONES, ONES),
    "overlap": lambda: restore_patches(ONES, ONES, side=2),
    "across must have": lambda: belief_propagation(COSTS, *PAIRS),
    "rounds": lambda: saw.grabcut(PICTURE, BOX, rounds=0),
    "method": lambda: saw.grabcut(PICTURE, BOX, method="best"),
    "four numbers": lambda: saw.grabcut(PICTURE, (1, 2, 3)),
    "map of labels": lambda: saw.grabcut(PICTURE, BOX, foreground=DOT + 2 * CORNER),
    "foreground has size": lambda: saw.grabcut(PICTURE, BOX, foreground=DOT.T),
    "no background": lambda: saw.grabcut(PICTURE, foreground=DOT),
    "whole box": lambda: saw.grabcut(PICTURE, BOX, background=DISC | ~DISC),
}


@pytest.mark.parametrize("cause", BAD)
def test_bad_input_is_refused_with_its_cause(cause):
    with pytest.raises(saw.InputError, match=cause):
        BAD[cause]()


@pytest.mark.parametrize("seed", range(8))
def test_a_flat_shape_is_cut_from_a_perfectly_even_backdrop(seed):
    import saw_nb

    rng = np.random.default_rng(seed)
    rows, columns = np.indices((120, 160))
    shape = np.hypot(rows - 60, columns - 80) < rng.uniform(15, 40)
    backdrop = np.ones(3) if seed % 2 else rng.random(3)
    picture = np.where(shape[..., None], rng.random(3) * 0.8, backdrop)
    assert (saw_nb.grabcut(picture, (30, 15, 130, 105)) != shape).mean() < 0.002
