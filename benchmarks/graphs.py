"""Max-flow and the dense CRF against PyMaxflow (GPL; a peer only) and pydensecrf2."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import maxflow
import numpy as np
from public_sets import bsds
from pydensecrf import densecrf
from timing import Row, row, timed

import saw_nb as saw
from saw_nb.core.arrays import Array, Image, as_bytes
from saw_nb.core.color import grey
from saw_nb.graph.maxflow import OFFSETS, grid_max_flow
from saw_nb.graph.mrf import contrast_weights

Problem = tuple[Array, Array, list[Array]]


def flow_problem(image: Image, neighbours: int, smoothness: float) -> Problem:
    """Bright against dark, with contrast-sensitive edges."""
    level = grey(image).astype(float)
    return (
        4 * level,
        4 * (2 * np.median(level) - level).clip(0),
        [smoothness * w.astype(float) for w in contrast_weights(image)[: neighbours // 2]],
    )


def their_flow(problem: Problem) -> float:
    """Build and solve with PyMaxflow."""
    source, sink, weights = problem
    graph = maxflow.Graph[float](source.size, len(weights) * source.size)
    nodes = graph.add_grid_nodes(source.shape)
    for (dy, dx), w in zip(OFFSETS, weights, strict=False):
        structure = np.zeros((3, 3))
        structure[1 + dy, 1 + dx] = 1
        graph.add_grid_edges(
            nodes, np.pad(w, ((0, dy), (dx < 0, int(dx > 0)))), structure, symmetric=True
        )
    graph.add_grid_tedges(nodes, source, sink)
    flow = graph.maxflow()
    graph.get_grid_segments(nodes)
    return flow


def their_crf(case: tuple[Image, Array]) -> Array:
    """The same model in pydensecrf2."""
    image, p = case
    crf = densecrf.DenseCRF2D(p.shape[1], p.shape[0], p.shape[2])
    crf.setUnaryEnergy(np.ascontiguousarray(-np.log(p).reshape(-1, p.shape[2]).T))
    crf.addPairwiseGaussian(sxy=3, compat=3)
    crf.addPairwiseBilateral(sxy=80, srgb=13, rgbim=as_bytes(image), compat=10)
    return np.array(crf.inference(5)).T.reshape(p.shape)


def rows(data: Path) -> Iterator[Row]:
    """On six held-out photos of BSDS500, 321 x 481."""
    photos, rng = list(islice(bsds(data, "held out"), 6)), np.random.default_rng(0)
    for neighbours, smoothness in (4, 2), (4, 20), (8, 10):
        problems = [flow_problem(image, neighbours, smoothness) for image, _ in photos]
        (ours, flows), (theirs, expected) = (
            timed(lambda p: grid_max_flow(*p)[0], problems, 3),
            timed(their_flow, problems, 3),
        )
        yield row(
            f"max-flow, {neighbours} neighbours, smoothness {smoothness}",
            ours,
            "PyMaxflow",
            theirs,
            "the same flow" if np.allclose(flows, expected, rtol=1e-9) else "DIFFERENT flow",
        )
    for labels in 2, 21:
        odds = [
            np.eye(labels)[people[0] % labels] + rng.uniform(0.05, 1.5, (*image.shape[:2], labels))
            for image, people in photos
        ]
        cases = [
            (image, np.float32(x / x.sum(axis=2, keepdims=True)))
            for (image, _), x in zip(photos, odds, strict=True)
        ]
        (ours, found), (theirs, expected) = (
            timed(lambda case: saw.dense_crf(*case), cases, 3),
            timed(their_crf, cases),
        )
        same = np.mean(
            [
                (a.argmax(axis=2) == b.argmax(axis=2)).mean()
                for a, b in zip(found, expected, strict=True)
            ]
        )
        yield row(
            f"dense CRF, {labels} labels, 5 steps",
            ours,
            "pydensecrf2",
            theirs,
            f"{same:.2%} of labels agree",
        )
