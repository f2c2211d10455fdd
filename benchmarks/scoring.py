"""Scoring against the published scripts' way, and how its cost grows with the number of photos."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from sklearn.metrics import confusion_matrix
from timing import Row, row, timed

import saw_nb as saw
from saw_nb.core.arrays import Array
from saw_nb.core.classes import SHAPE_EDGE, SMOOTH, UNLABELLED
from saw_nb.scoring.protocols import FILTER_SIZE, PROTOCOLS, Protocol, bell_encoded
from saw_nb.scoring.tally import texture_weights


class Case(NamedTuple):
    """One photo to score."""

    shading: Array
    labels: Array
    photo: Array


def by_loop(protocol: Protocol, case: Case) -> Array:
    """The counts, with one confusion matrix for each threshold."""
    field = protocol.field(case.shading)
    slope = np.hypot(*(ndimage.sobel(field, axis, mode="nearest") for axis in (0, 1)))
    roughness = ndimage.maximum_filter(slope, FILTER_SIZE)
    if protocol.peeks:
        roughness = np.where(case.labels == SMOOTH, slope, roughness)
    known = case.labels != UNLABELLED
    weights = texture_weights(case.photo, case.labels)[known] if protocol.weighted else None
    matrix = partial(confusion_matrix, case.labels[known], labels=range(3), sample_weight=weights)
    roughness = roughness[known]
    return np.array([matrix(roughness < t)[:, :2] for t in protocol.thresholds], int)


def by_tally(protocol: Protocol, case: Case) -> Array:
    """The counts, from `saw.score`."""
    photo = case.photo if protocol.weighted else None
    return saw.score(case.shading, case.labels, photo, protocol=protocol).counts


def growth(job: str, work: Callable[[int], object], count: int) -> Row:
    """The CPU time of `work` on `count` photos, and on ten times as many."""
    work(count)
    seconds = []
    for photos in count, 10 * count:
        start = time.process_time()
        work(photos)
        seconds.append(time.process_time() - start)
    ratio = f"{seconds[1] / seconds[0]:.1f} times as long on {10 * count}"
    return row(f"{job}, {count} photos (CPU)", seconds[0], check=ratio)


def rows(data: Path) -> Iterator[Row]:
    """On eight test photos of SAW-NYU."""
    nyu = saw.open_dataset(data / "saw-nyu")
    cases = []
    for photo in nyu.ids()[::58]:
        image = nyu.photo(photo)
        labels = nyu.labels(photo)
        if np.isin([SHAPE_EDGE, SMOOTH], labels).all():
            cases.append(Case(bell_encoded(saw.decompose(image, "retinex").shading), labels, image))

    for name in "saw2017", "cgi-challenge":
        ours, counts = timed(partial(by_tally, PROTOCOLS[name]), cases, 5)
        theirs, expected = timed(partial(by_loop, PROTOCOLS[name]), cases)
        check = "the same counts" if np.array_equal(counts, expected) else "DIFFERENT counts"
        yield row(f"score {name}, a photo", ours, "a matrix for each threshold", theirs, check)

    def score(count: int) -> None:
        chosen = [cases[number % len(cases)] for number in range(count)]
        saw.score(*zip(*chosen, strict=True))

    yield growth("score blind", score, 20)
    yield growth("compare", lambda count: saw.compare(["white-noise"], nyu, photos=count), 15)
