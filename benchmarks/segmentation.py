"""Normalized cuts against scikit-image's and scikit-learn's."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from public_sets import HALVES, bsds
from skimage import graph, segmentation
from sklearn.cluster import spectral_clustering
from sklearn.feature_extraction.image import img_to_graph
from timing import Row, row, timed

import saw_nb as saw
from saw_nb.core.arrays import Image, Labels, as_bytes
from saw_nb.core.color import grey
from saw_nb.scoring.regions import region_scores


def scikit_image(image: Image) -> Labels:
    """As in its gallery: 400 superpixels, then cut_normalized."""
    cells = segmentation.slic(image, compactness=30, n_segments=400, start_label=1)
    return graph.cut_normalized(
        cells, graph.rag_mean_color(as_bytes(image), cells, mode="similarity"), rng=0
    )


def scikit_learn(image: Image) -> Labels:
    """As in its gallery: spectral clustering of the pixel graph."""
    edges = img_to_graph(grey(image).astype(float))
    edges.data = np.exp(-edges.data / edges.data.std()) + 1e-6
    return spectral_clustering(
        edges, n_clusters=8, assign_labels="cluster_qr", random_state=0
    ).reshape(image.shape[:2])


def cues(image: Image) -> dict:
    """Reflectance and shape edges."""
    return {"reflectance": saw.decompose(image).reflectance, "edges": saw.predict(image)[..., 0]}


def region_quality(found: list[Labels], cases: list[tuple]) -> str:
    """Mean covering, PRI and VI."""
    scores = [region_scores(ours, people) for ours, (_, people) in zip(found, cases, strict=False)]
    return ", ".join(f"{name} {np.mean([each[name] for each in scores]):.3f}" for name in scores[0])


def rows(data: Path) -> Iterator[Row]:
    """Both halves of BSDS500. The slow peers run on the first few photos of each half."""
    for half in HALVES:
        cases = list(bsds(data, half))
        images = [image for image, _ in cases]
        ours, found = timed(saw.ncut, images)
        theirs, expected = timed(scikit_image, images[:6])
        few = [region_quality(each[:6], cases).split(",")[0] for each in (found, expected)]
        result = f"{region_quality(found, cases)}; on the peer's 6 photos {few[0]}, peer {few[1]}"
        yield row(
            f"ncut, {len(cases)} photos, {half}", ours, "skimage cut_normalized", theirs, result
        )
    yield row(
        "ncut, one photo",
        timed(saw.ncut, images[:1])[0],
        "sklearn spectral_clustering",
        timed(scikit_learn, images[:1])[0],
    )


def lecture_rows(data: Path, count: int = 10) -> Iterator[Row]:
    """The lecture's two methods beside the default, on the first held-out photos."""
    cases = list(islice(bsds(data, "held out"), count))
    images = [image for image, _ in cases]
    found = {}
    for method, side in ("default", 481), ("kway", 80), ("recursive", 80), ("recursive", 253):
        ours, found[side] = timed(partial(saw.ncut, method=method, side=side), images)
        result = region_quality(found[side], cases)
        if side == 253:
            pairs = list(zip(found[80], found[253], strict=True))
            equal = sum(small.max() == large.max() for small, large in pairs)
            agree = np.mean([(small == large).mean() for small, large in pairs])
            result += f"; as many regions as at 80 in {equal} photos, {agree:.1%} of pixels agree"
        yield row(f"ncut, {method}, side {side}, {count} photos", ours, check=result)


def cue_rows(data: Path) -> Iterator[Row]:
    """The held-out half with each cue. The time leaves out the network's."""
    photos = list(bsds(data, "held out"))
    cases = [(image, cues(image)) for image, _ in photos]
    for cue in "reflectance", "edges":
        ours, found = timed(lambda case, cue=cue: saw.ncut(case[0], **{cue: case[1][cue]}), cases)
        yield row(f"ncut with {cue}, held out", ours, check=region_quality(found, photos))
