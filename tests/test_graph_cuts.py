"""Normalized cuts, the dense CRF and the matte on awkward input: a right answer or a named cause."""

import os
import subprocess
import sys
from itertools import product

import numpy as np
import pytest
from scipy import linalg, sparse
from skimage.data import astronaut, chelsea

import saw_nb as saw
from saw_nb.core.files import InputError
from saw_nb.core.filters import shrink
from saw_nb.graph import crf
from saw_nb.graph.affinity import pixel_affinity, point_affinity
from saw_nb.graph.lattice import Lattice
from saw_nb.graph.matte import foreground, matte
from saw_nb.graph.ncut import kway_ncut, modes, ncut_value, recursive_ncut, split
from saw_nb.graph.spectral import eigenvector_clusters, minimum_cut
from saw_nb.graph.textons import filter_bank, texton_histograms, textons

PHOTO = shrink(chelsea(), 36)
ODDS = np.random.default_rng(0).random((*PHOTO.shape[:2], 3))
POINTS = np.random.default_rng(1).random((2, 30))
TRIANGLES = np.kron(np.eye(2), 10 - 10 * np.eye(3))
TRIANGLES[2, 3] = TRIANGLES[3, 2] = 1


def random_graph(seed, nodes=8):
    rng = np.random.default_rng(seed)
    half = np.triu(rng.random((nodes, nodes)) ** 3 * (rng.random((nodes, nodes)) < 0.6))
    return half + half.T


@pytest.mark.parametrize("form", [np.uint8, np.float16, np.ndarray.tolist, sparse.coo_matrix])
@pytest.mark.parametrize("values", [(1, 0), (True, False), (1, -1), (255, 0), (1, 2), (0.99, 0.01)])
def test_ncut_value_reads_any_way_of_writing_a_side(form, values):
    assert np.isclose(ncut_value(form(TRIANGLES), np.repeat(values, 3)), 2 / 61)


@pytest.mark.parametrize("seed", range(12))
def test_cuts_of_small_graphs_agree_with_brute_force(seed):
    w = random_graph(seed)
    sides = [np.array(side) for side in product((False, True), repeat=8)][1:-1]
    weight, side = minimum_cut(w)
    assert np.isclose(weight, min(w[each][:, ~each].sum() for each in sides))
    assert np.isclose(weight, w[side][:, ~side].sum())
    assert not side.all()
    vector = np.random.default_rng(seed).permutation([0, 0, 1, 2, 2, 3, 4, 4])
    least = min(ncut_value(w, vector > level) for level in range(4))
    assert np.isclose(ncut_value(w, split(w, vector)), least)


@pytest.mark.parametrize("seed", range(4))
def test_modes_of_a_graph_in_pieces_agree_with_a_dense_solver(seed):
    w = linalg.block_diag(*[random_graph(seed, nodes) + np.eye(nodes) for nodes in (9, 1, 9, 5)])
    degrees = np.diag(w.sum(axis=1))
    values, vectors = modes(w, 7)
    assert np.allclose(values, linalg.eigvalsh(degrees - w, degrees)[1:8])
    assert np.allclose((degrees - w) @ vectors, degrees @ vectors * values)


@pytest.mark.parametrize("bridge", [0, 1e-3])
@pytest.mark.parametrize("loop", [0, 1])
@pytest.mark.parametrize("count", [3, 4, 5])
@pytest.mark.parametrize("sizes", [(10, 10, 10), (200, 150, 250)])
def test_loners_do_not_put_rings_together(bridge, loop, count, sizes):
    rings = [np.roll(np.eye(n), 1, axis=0) for n in sizes]
    half = linalg.block_diag(*rings, loop * np.eye(2))
    half[0, sizes[0]] = half[1, -3] = bridge
    truth = np.repeat(range(3), sizes)
    w = half + half.T
    for labels in kway_ncut(w, count), recursive_ncut(w, most=count, stop=0.002):
        assert len(set(zip(truth, labels[:-2], strict=True))) == len(set(labels[:-2])) == 3
        assert len(set(labels)) == count


@pytest.mark.parametrize("method", ["recursive", "kway"])
def test_a_larger_side_gives_the_same_regions(method):
    small, large = (saw.ncut(astronaut(), method=method, side=side) for side in (80, 253))
    assert small.max() == large.max() > 2
    assert 0.95 < (small == large).mean() < 1


def test_kway_obeys_stop():
    halves = np.tile(np.repeat([0.2, 0.8], 20), (30, 1))
    assert saw.ncut(halves, method="kway").max() == 7
    assert saw.ncut(halves, method="kway", stop=0.004).max() == 1


@pytest.mark.parametrize("bands", [2, 4, 6])
def test_the_crf_sees_an_edge_that_is_only_in_the_last_band(bands):
    right = np.indices((30, 40))[1] >= 20
    image = np.zeros((30, 40, bands))
    image[..., -1] = right
    guess = np.where(np.indices((30, 40))[1] >= 23, 0.6, 0.4)
    assert (saw.dense_crf(image, np.dstack([1 - guess, guess])).argmax(axis=2) == right).all()


def test_the_crf_ignores_what_carries_no_information():
    expected = saw.dense_crf(PHOTO, ODDS)
    opaque = np.dstack([PHOTO, np.full(PHOTO.shape[:2], 255, np.uint8)])
    assert np.array_equal(saw.dense_crf(opaque, ODDS), expected)
    assert np.allclose(saw.dense_crf(PHOTO, 1e-200 * ODDS), expected, atol=1e-3)
    near, far = (saw.dense_crf(PHOTO, ODDS, features=ODDS + offset) for offset in (0, 1e10))
    assert np.allclose(near, far, atol=1e-2)
    terms = [(Lattice(POINTS), 2)]
    plain, raised = (crf.mean_field(POINTS.T + offset, terms) for offset in (0, 1e10))
    assert np.allclose(plain, raised, atol=1e-4)


def test_an_infinite_cost_forbids_a_label_and_whole_costs_do_not_wrap():
    terms = [(Lattice(POINTS), 2)]
    assert crf.mean_field(np.tile([np.inf, 1e35], (30, 1)), terms)[:, 1].min() > 0.999
    assert crf.mean_field(np.tile(np.uint8([9, 0]), (30, 1)), terms)[:, 1].min() > 0.999


def test_the_crf_shrinks_a_large_photo_with_many_labels(monkeypatch):
    monkeypatch.setattr(crf, "MOST_PIXELS", 300)
    odds = np.dstack([ODDS, ODDS])
    q = saw.dense_crf(PHOTO, odds, steps=0)
    assert np.allclose(q, odds / odds.sum(axis=2, keepdims=True), atol=1e-5)


@pytest.mark.parametrize("dimensions", [1, 5, 64])
def test_the_lattice_keeps_far_points_apart_up_to_its_limit(dimensions):
    points = np.random.default_rng(0).permuted(
        np.tile(np.linspace(0, 1e5, 50), (dimensions, 1)), axis=1
    )
    assert np.allclose(Lattice(points)(np.eye(50)), np.eye(50), atol=1e-3)


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (2, 2), (9, 1), (17, 30)])
@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_a_matte_of_any_shape_is_an_alpha(shape, share):
    rng = np.random.default_rng(0)
    mask = rng.random(shape) < share
    for zoom in 1, 9:
        photo = rng.random((zoom * shape[0], zoom * shape[1], 3))
        alpha = matte(photo, mask)
        assert alpha.shape == photo.shape[:2]
        assert mask.all() <= alpha.min() <= alpha.max() <= mask.any()
        assert np.allclose(foreground(photo, alpha)[alpha == 1], photo[alpha == 1])


LATTICE_DIGEST = """
import hashlib, numpy as np
from saw_nb.graph.lattice import Lattice
points = np.random.default_rng(0).normal(0, 5, (5, 2000))
print(hashlib.sha256(Lattice(points)(points.T).tobytes()).hexdigest())
"""


def test_a_lattice_is_the_same_whether_compiled_or_cached(tmp_path):
    line = [sys.executable, "-c", LATTICE_DIGEST]
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    compiled = subprocess.check_output(line, env=variables)
    assert subprocess.check_output(line, env=variables) == compiled


BAD = {
    "steps": lambda: saw.dense_crf(PHOTO, ODDS, steps=-1),
    "reach must": lambda: saw.dense_crf(PHOTO, ODDS, reach=np.nan),
    "speck must be at least": lambda: saw.dense_crf(PHOTO, ODDS, speck=1e-12),
    "color": lambda: saw.dense_crf(PHOTO, ODDS, color=1e-30),
    "appearance": lambda: saw.dense_crf(PHOTO, ODDS, appearance=np.inf),
    "smoothness": lambda: saw.dense_crf(PHOTO, ODDS, smoothness=-1),
    "larger width": lambda: saw.dense_crf(PHOTO, ODDS, features=1e10 * ODDS),
    "compatibility": lambda: saw.dense_crf(PHOTO, ODDS, compatibility=np.eye(2)),
    "channels first": lambda: saw.dense_crf(PHOTO, ODDS.transpose(2, 0, 1)),
    "NaN": lambda: Lattice(POINTS * np.nan),
    "features must have shape": lambda: Lattice(np.zeros((0, 5))),
    "values must have shape": lambda: Lattice(POINTS)(np.ones((29, 4))),
    "30 rows": lambda: Lattice(POINTS).splat(
        np.ones((3, 4), np.float32), Lattice(POINTS).empty(4), slice(None)
    ),
    "multiple of 4": lambda: Lattice(POINTS).blur(Lattice(POINTS).empty(3)),
    "30 points": lambda: crf.mean_field(np.ones((99, 2)), [(Lattice(POINTS), 1)]),
    "2 x 2": lambda: crf.mean_field(POINTS.T, [(Lattice(POINTS), np.eye(9))]),
    "allow each pixel": lambda: crf.mean_field(np.full((3, 2), np.inf), []),
    "side": lambda: saw.ncut(PHOTO, side=-5),
    "regions": lambda: saw.ncut(PHOTO, regions=2.5),
    "stop must": lambda: saw.ncut(PHOTO, stop=np.nan),
    "stop must be a finite number of": lambda: saw.ncut(PHOTO, method="kway", stop=-1),
    "takes `at`": lambda: saw.ncut(PHOTO, method="kway", at="median"),
    "at must": lambda: saw.ncut(PHOTO, method="recursive", at="middle"),
    "take `color`": lambda: saw.ncut(PHOTO, color=3),
    "radius": lambda: pixel_affinity(PHOTO, radius=0),
    "distance": lambda: pixel_affinity(PHOTO, distance=0),
    "sigma": lambda: point_affinity(POINTS, -1),
    "two values": lambda: ncut_value(TRIANGLES, [0, 0, 1, 1, 2, 2]),
    "6 nodes": lambda: split(TRIANGLES, [1, 2]),
    "symmetric": lambda: kway_ncut(np.triu(TRIANGLES), 2),
    "square": lambda: modes(POINTS, 1),
    "count": lambda: kway_ncut(TRIANGLES, 0),
    "most": lambda: recursive_ncut(TRIANGLES, most=0),
    "threshold": lambda: eigenvector_clusters(TRIANGLES, 2, 5),
    "two nodes": lambda: minimum_cut([[1]]),
    "orientations": lambda: filter_bank(0),
    "one value for each pixel": lambda: textons(PHOTO),
    "textons must": lambda: texton_histograms([[-1, 0]]),
    "same proportions": lambda: matte(PHOTO, np.ones((9, 6), bool)),
}


@pytest.mark.parametrize("cause", BAD)
def test_bad_input_is_refused_with_its_cause(cause):
    with pytest.raises(InputError, match=cause):
        BAD[cause]()
