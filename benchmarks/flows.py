"""Max-flow against PyMaxflow (GPL; a peer only) and SciPy, and how the graph cuts grow."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import maxflow
import numpy as np
from public_sets import bsds
from scipy import sparse
from scipy.sparse.csgraph import maximum_flow
from timing import Row, row, timed

import saw_nb as saw
from saw_nb.core.arrays import Array, Image
from saw_nb.core.color import grey
from saw_nb.core.filters import resize
from saw_nb.graph.clusters import pixel_pairs
from saw_nb.graph.grabcut import sized
from saw_nb.graph.maxflow import OFFSETS, grid_max_flow, max_flow
from saw_nb.graph.mrf import alpha_expansion, binary_mrf, boykov_jolly, contrast_weights
from saw_nb.graph.restoration import restore_patches, restore_pixels


class Problem(NamedTuple):
    """The arguments of `grid_max_flow`."""

    source: Array
    sink: Array
    weights: list[Array]


def flow_problem(image: Image, neighbours: int, smoothness: float) -> Problem:
    """Bright against dark, with contrast-sensitive edges."""
    level = grey(image).astype(float)
    weights = [smoothness * w.astype(float) for w in contrast_weights(image)[: neighbours // 2]]
    return Problem(4 * level, 4 * (2 * np.median(level) - level).clip(0), weights)


def their_grid(problem: Problem) -> float:
    """Build and solve with PyMaxflow's functions for grids."""
    source, sink, weights = problem
    graph = maxflow.Graph[float](source.size, len(weights) * source.size)
    nodes = graph.add_grid_nodes(source.shape)
    for (dy, dx), w in zip(OFFSETS, weights, strict=False):
        structure = np.zeros((3, 3))
        structure[1 + dy, 1 + dx] = 1
        padded = np.pad(w, ((0, dy), (int(dx < 0), int(dx > 0))))
        graph.add_grid_edges(nodes, padded, structure, symmetric=True)
    graph.add_grid_tedges(nodes, source, sink)
    flow = graph.maxflow()
    graph.get_grid_segments(nodes)
    return flow


class General(NamedTuple):
    """A grid as a general graph in whole numbers, which SciPy needs, in each library's own form."""

    matrix: sparse.csr_array  # the last two nodes are the source and the sink
    edges: tuple[Array, Array, Array]  # each pair once: its two nodes and its capacity
    terminals: tuple[Array, Array]


def general(problem: Problem) -> General:
    """With capacities rounded to hundredths."""
    count = problem.source.size
    index = np.arange(count).reshape(problem.source.shape)
    pairs = [pixel_pairs(index, *offset) for offset in OFFSETS[: len(problem.weights)]]
    p, q = (np.concatenate(ends, axis=None) for ends in zip(*pairs, strict=True))
    w, source, sink = (
        np.rint(100 * np.concatenate(arrays, axis=None))
        for arrays in (problem.weights, [problem.source], [problem.sink])
    )
    tails = np.r_[p, q, np.full(count, count), :count]
    heads = np.r_[q, p, :count, np.full(count, count + 1)]
    capacities = np.r_[w, w, source, sink].astype(np.int32)
    matrix = sparse.csr_array((capacities, (tails, heads)), (count + 2, count + 2))
    return General(matrix, (p, q, w), (source, sink))


def their_general(case: General) -> float:
    """Build and solve with PyMaxflow, from arrays of edges."""
    p, q, w = case.edges
    graph = maxflow.Graph[float](len(case.terminals[0]), len(w))
    nodes = graph.add_nodes(len(case.terminals[0]))
    graph.add_edges(p, q, w, w)
    graph.add_grid_tedges(nodes, *case.terminals)
    flow = graph.maxflow()
    graph.get_grid_segments(nodes)
    return flow


def ends(case: General) -> tuple[sparse.csr_array, int, int]:
    """The matrix, the source and the sink."""
    return case.matrix, case.matrix.shape[0] - 2, case.matrix.shape[0] - 1


def agreement(flows: list[float], expected: list[float]) -> str:
    """Whether the peer found what we did."""
    same = np.allclose(flows[: len(expected)], expected, rtol=1e-9)
    return "the same flow" if same else "DIFFERENT flow"


def rows(data: Path) -> Iterator[Row]:
    """On six held-out photos of BSDS500, 321 x 481. SciPy is slow, and gets only the first."""
    photos = [image for image, _ in islice(bsds(data, "held out"), 6)]
    for neighbours, smoothness in (4, 2), (4, 20), (8, 10):
        problems = [flow_problem(image, neighbours, smoothness) for image in photos]
        ours, flows = timed(lambda problem: grid_max_flow(*problem)[0], problems, 3)
        theirs, expected = timed(their_grid, problems)
        job = f"grid_max_flow, {neighbours} neighbours, smoothness {smoothness}"
        yield row(job, ours, "PyMaxflow", theirs, agreement(flows, expected))
    for pixels in 10_000, 100_000:
        small = [resize(image, sized(image.shape, pixels)) for image in photos]
        cases = [general(flow_problem(image, 4, 2)) for image in small]
        job = f"max_flow, {pixels:,} nodes"
        ours, flows = timed(lambda case: max_flow(*ends(case))[0], cases, 3)
        theirs, expected = timed(their_general, cases, 3)
        yield row(job, ours, "PyMaxflow", theirs, agreement(flows, expected))
        ours = timed(lambda case: max_flow(*ends(case)), cases[:1], 3)[0]
        theirs, expected = timed(lambda case: maximum_flow(*ends(case)).flow_value, cases[:1])
        yield row(f"{job}, one photo", ours, "SciPy", theirs, agreement(flows, expected))


def jobs(image: Image) -> dict:
    """Each documented function, ready to call on this photo."""
    rows, columns = image.shape[:2]
    level = grey(image)
    problem = flow_problem(image, 4, 2)
    graph = ends(general(problem))
    box = columns // 5, rows // 5, columns * 4 // 5, rows * 4 // 5
    on, off = np.zeros((2, rows, columns), bool)
    on[rows // 2, columns // 3 : columns * 2 // 3] = True
    off[[0, -1]] = True
    costs = 8 * abs(level[..., None] - np.linspace(0, 1, 4))
    small = resize(level, (rows // 4, columns // 4))
    tool = saw.GrabCut(image, box)
    return {
        "max_flow": lambda: max_flow(*graph),
        "grid_max_flow": lambda: grid_max_flow(*problem),
        "binary_mrf": lambda: binary_mrf(costs[..., 1:3], problem.weights),
        "boykov_jolly": lambda: boykov_jolly(image, on, off),
        "alpha_expansion, 4 labels": lambda: alpha_expansion(costs, problem.weights),
        "restore_pixels, a 16th of the pixels": lambda: restore_pixels(small, levels=16),
        "restore_patches, a 16th of the pixels": lambda: restore_patches(small, level[:96, :96]),
        "grabcut": lambda: saw.grabcut(image, box),
        "GrabCut.edit": lambda: tool.edit(foreground=on),
        "grabcut, plain": lambda: saw.grabcut(image, box, method="plain", rounds=2),
    }


def growth_rows(data: Path) -> Iterator[Row]:
    """A large photo, shrunk to 100,000 and to a million pixels."""
    photo = saw.read_image(min(data.glob("large-photos/*.jpg")))
    small, large = (jobs(resize(photo, sized(photo.shape, n))) for n in (10**5, 10**6))
    for name in small:
        usual = timed(lambda job: job(), [small[name]], 3)[0]
        tenfold = timed(lambda job: job(), [large[name]])[0]
        yield row(
            name, usual, check=f"{tenfold:.3g} s at ten times the size: {tenfold / usual:.1f} times"
        )
