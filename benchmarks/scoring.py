"""Scoring against the published scripts' way: one confusion matrix for each threshold."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage
from sklearn.metrics import confusion_matrix
from timing import Row, row, timed

import saw_nb as saw
from saw_nb.core.arrays import Array
from saw_nb.scoring.protocols import PROTOCOLS, Protocol, bell_encoded
from saw_nb.scoring.tally import texture_weights

Case = tuple[Array, Array, Array]  # shading, labels, photo


def by_loop(protocol: Protocol, case: Case) -> Array:
    """The counts, threshold by threshold."""
    shading, labels, photo = case
    field, known = protocol.field(shading), labels < 100
    slope = np.hypot(*(ndimage.sobel(field, axis, mode="nearest") for axis in (0, 1)))
    widest, weights = (
        ndimage.maximum_filter(slope, 10),
        texture_weights(photo, labels)[known] if protocol.weighted else None,
    )
    roughness = (np.where(labels == 2, slope, widest) if protocol.peeks else widest)[known]
    return np.array(
        [
            confusion_matrix(labels[known], roughness < t, labels=range(3), sample_weight=weights)[
                :, :2
            ]
            for t in protocol.thresholds
        ],
        int,
    )


def by_tally(protocol: Protocol, case: Case) -> Array:
    """The counts, from `saw.score`."""
    shading, labels, photo = case
    return saw.score(
        [shading], [labels], [photo] if protocol.weighted else None, protocol=protocol.name
    ).counts


def rows(data: Path) -> Iterator[Row]:
    """On eight test photos of SAW-NYU."""
    nyu = saw.open_dataset(data / "saw-nyu")
    photos = [(nyu.photo(photo), nyu.labels(photo)) for photo in nyu.ids()[::58]]
    cases = [
        (bell_encoded(saw.decompose(image, "retinex").shading), labels, image)
        for image, labels in photos
        if {0, 2} <= set(np.unique(labels))
    ]
    for name in "saw2017", "cgi-challenge":
        ours, counts = timed(partial(by_tally, PROTOCOLS[name]), cases, 5)
        theirs, expected = timed(partial(by_loop, PROTOCOLS[name]), cases)
        yield row(
            f"score {name}, a photo",
            ours,
            "a matrix for each threshold",
            theirs,
            "the same counts" if np.array_equal(counts, expected) else "DIFFERENT counts",
        )
