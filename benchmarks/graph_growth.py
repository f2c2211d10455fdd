"""What ten times the pixels cost, for normalized cuts, the dense CRF and the matte."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from timing import Row, row

import saw_nb as saw
from saw_nb.core.arrays import Image
from saw_nb.core.color import grey
from saw_nb.core.filters import blur, shrink
from saw_nb.graph.affinity import pixel_affinity, point_affinity
from saw_nb.graph.lattice import Lattice
from saw_nb.graph.matte import foreground, matte
from saw_nb.graph.ncut import kway_ncut, modes, recursive_ncut, split
from saw_nb.graph.spectral import eigenvector_clusters, minimum_cut
from saw_nb.graph.textons import texton_histograms, textons

Call = Callable[[], Any]
PHOTOS = "hall.jpg", "storefront.jpg"


def bright(image: Image) -> Any:
    """A mask with long, smooth outlines."""
    level = blur(grey(image), max(image.shape) / 100)
    return level > np.median(level)


def features(image: Image) -> Any:
    """The dense CRF's five."""
    return np.vstack([np.indices(image.shape[:2]).reshape(2, -1) / 80, image.reshape(-1, 3).T * 20])


def on_graph(function: Callable[..., Any], *options: Any) -> Callable[[Image], Call]:
    """Building the graph is left out of the time."""
    return lambda image: partial(function, pixel_affinity(image), *options)


def whole_ncut(method: str) -> Callable[[Image], Call]:
    """At the photo's own size."""
    return lambda image: partial(saw.ncut, image, method=method, side=max(image.shape))


# Each job's usual side, and how to prepare its call for a photo.
JOBS: dict[str, tuple[int, Callable[[Image], Call]]] = {
    "ncut": (481, whole_ncut("default")),
    "ncut, recursive": (80, whole_ncut("recursive")),
    "ncut, kway": (80, whole_ncut("kway")),
    "pixel_affinity": (80, lambda image: partial(pixel_affinity, image)),
    "point_affinity (ten times the entries)": (
        600,
        lambda image: partial(point_affinity, image[0], 0.1),
    ),
    "textons": (240, lambda image: partial(textons, grey(image))),
    "texton_histograms": (80, lambda image: partial(texton_histograms, textons(grey(image)))),
    "eigenvector_clusters, 4": (80, on_graph(eigenvector_clusters, 4)),
    "minimum_cut": (80, on_graph(minimum_cut)),
    "modes, 6": (80, on_graph(modes, 6)),
    "split": (80, lambda image: partial(split, pixel_affinity(image), grey(image))),
    "recursive_ncut, 8 parts": (80, on_graph(partial(recursive_ncut, stop=2, most=8))),
    "kway_ncut, 8 parts": (80, on_graph(kway_ncut, 8)),
    "Lattice": (481, lambda image: partial(Lattice, features(image))),
    "dense_crf, 3 labels": (481, lambda image: partial(saw.dense_crf, image, image)),
    "matte": (
        600,
        lambda image: partial(matte, image, bright(shrink(image, max(image.shape) // 4))),
    ),
    "foreground": (600, lambda image: partial(foreground, image, blur(bright(image) * 1.0, 2))),
}


def seconds(call: Call, repeats: int) -> float:
    """The least processor time, over all threads."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def rows(data: Path) -> Iterator[Row]:
    """The mean over two large photos, shrunk to each size."""
    photos = [saw.read_image(data / "large-photos" / name) for name in PHOTOS]
    for name, (side, prepare) in JOBS.items():
        larger = round(side * 10**0.5)
        usual = np.mean([seconds(prepare(shrink(photo, side)), 2) for photo in photos])
        large = np.mean([seconds(prepare(shrink(photo, larger)), 1) for photo in photos])
        growth = f"{large:.3g} s at {larger} px: {large / usual:.1f} times"
        yield row(f"{name}, {side} px", usual, check=growth)
