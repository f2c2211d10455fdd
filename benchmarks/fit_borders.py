"""Fit the border model of `saw.ncut` on the tuning half of BSDS500's validation photos.

Usage: python benchmarks/fit_borders.py DATA. Each round learns from the merges that the last made.
"""

import sys
from pathlib import Path

import numpy as np
from public_sets import bsds
from safetensors.numpy import save_file
from sklearn.neural_network import MLPClassifier

from saw_nb.core.arrays import Array
from saw_nb.graph.regions import RegionGraph, border_features, region_graph
from saw_nb.graph.segmentation import Judge, merging
from saw_nb.scoring.regions import overlap_table, table_scores


def pooled(graph: RegionGraph, table: Array) -> Array:
    """A table with a row for each superpixel, summed into a row for each region."""
    return np.column_stack([np.bincount(graph.owners, column) for column in table.T])


def share_apart(graph: RegionGraph, tables: list[Array]) -> Array:
    """For each border, the share of people who put its two sides mostly in different regions."""
    majorities = [pooled(graph, table).argmax(axis=1) for table in tables]
    return np.mean([majority[graph.a] != majority[graph.b] for majority in majorities], axis=0)


def refit(photos: list[tuple[RegionGraph, list[Array]]], judge: Judge, seen: list[Array]) -> Judge:
    """Add what `judge` meets to `seen`, and fit a new one to all of that."""
    rng = np.random.default_rng(len(seen))
    for start, tables in photos:
        for graph, features, _ in merging(start, judge, fewest=3):
            some = rng.permutation(len(features))[:40]
            seen.append(np.column_stack([features, share_apart(graph, tables)])[some])
    rows = np.vstack(seen)
    x, y = rows[:, :-1], rng.random(len(rows)) < rows[:, -1]
    mean, deviation = x.mean(axis=0), x.std(axis=0)
    net = MLPClassifier(
        (24,),
        alpha=0.3,
        batch_size=512,
        learning_rate_init=3e-3,
        tol=1e-3,
        n_iter_no_change=5,
        random_state=0,
    )
    net.fit((x - mean) / deviation, y)
    first = net.coefs_[0] / deviation[:, None]
    return {
        "first": first,
        "first_bias": net.intercepts_[0] - mean @ first,
        "second": net.coefs_[1][:, 0].copy(),
        "second_bias": net.intercepts_[1],
    }


def coverings(photos: list[tuple[RegionGraph, list[Array]]], judge: Judge, stops: Array) -> Array:
    """Mean covering if merging ends once every border is more likely than each of `stops`."""
    scores = []
    for start, tables in photos:
        steps = [(graph, likely.min(initial=1)) for graph, _, likely in merging(start, judge)]
        ends = [next(graph for graph, least in steps if least > stop) for stop in stops]
        scores.append([np.mean([table_scores(pooled(g, t))[0] for t in tables]) for g in ends])
    return np.mean(scores, axis=0)


def main(data: Path) -> None:
    """Write the model into the package, and print the covering at several values of STOP."""
    photos = []
    for image, drawings in bsds(data, "tuning"):
        cells, graph = region_graph(image)
        photos.append((graph, [overlap_table(cells, drawing) for drawing in drawings]))
    by_gradient = np.zeros((border_features(photos[0][0]).shape[1] + 2, 1))
    by_gradient[:6] = 0.2
    judge = {
        "first": by_gradient,
        "first_bias": np.full(1, 9.0),
        "second": np.ones(1),
        "second_bias": np.full(1, -9.0),
    }
    seen: list[Array] = []
    for _ in range(3):
        judge = refit(photos, judge, seen)
    save_file(judge, Path(__file__).parents[1] / "saw_nb/weights/borders.safetensors")
    stops = np.arange(0.4, 0.9, 0.05).round(2)
    print(*zip(stops.tolist(), coverings(photos, judge, stops).round(3).tolist(), strict=True))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
