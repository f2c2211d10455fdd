"""The dense CRF against pydensecrf2."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from public_sets import bsds
from pydensecrf import densecrf
from timing import Row, row, timed

import saw_nb as saw
from saw_nb.core.arrays import Array, Image, Labels, Rng, as_bytes


def their_crf(case: tuple[Image, Array]) -> Array:
    """The same model in pydensecrf2."""
    image, p = case
    crf = densecrf.DenseCRF2D(p.shape[1], p.shape[0], p.shape[2])
    crf.setUnaryEnergy(np.ascontiguousarray(-np.log(p).reshape(-1, p.shape[2]).T))
    crf.addPairwiseGaussian(sxy=3, compat=3)
    crf.addPairwiseBilateral(sxy=80, srgb=13, rgbim=as_bytes(image), compat=10)
    return np.array(crf.inference(5)).T.reshape(p.shape)


def noisy_guess(regions: Labels, labels: int, rng: Rng) -> Array:
    """Probabilities that favour one label in each region, through noise."""
    odds = np.eye(labels)[regions % labels] + rng.uniform(0.05, 1.5, (*regions.shape, labels))
    return (odds / odds.sum(axis=2, keepdims=True)).astype(np.float32)


def rows(data: Path) -> Iterator[Row]:
    """On six held-out photos of BSDS500, 321 x 481."""
    photos = list(islice(bsds(data, "held out"), 6))
    rng = np.random.default_rng(0)
    for labels in 2, 21:
        cases = [(image, noisy_guess(people[0], labels, rng)) for image, people in photos]
        ours, found = timed(lambda case: saw.dense_crf(*case), cases, 3)
        theirs, expected = timed(their_crf, cases)
        pairs = zip(found, expected, strict=True)
        same = np.mean([(a.argmax(axis=2) == b.argmax(axis=2)).mean() for a, b in pairs])
        job = f"dense CRF, {labels} labels, 5 steps"
        yield row(job, ours, "pydensecrf2", theirs, f"{same:.2%} of labels agree")
