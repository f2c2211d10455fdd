"""BSDS500's validation photos and the GrabCut photos. Every other photo is held out from tuning."""

import csv
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from saw_nb.core.arrays import Array, Image, Labels
from saw_nb.core.images import read_image, read_pixels

HALVES = {"tuning": slice(0, None, 2), "held out": slice(1, None, 2)}


def bsds(data: Path, half: str) -> Iterator[tuple[Image, list[Labels]]]:
    """Each photo, with the regions that several people drew on it."""
    for path in sorted(data.glob("bsds500/images/val/*.jpg"))[HALVES[half]]:
        people = loadmat(data / f"bsds500/groundTruth/val/{path.stem}.mat")["groundTruth"][0]
        yield read_image(path), [person["Segmentation"][0, 0] for person in people]


def cutouts(data: Path, half: str) -> Iterator[tuple[Image, list[int], Array]]:
    """Each photo, its box, and its mask: 255 object, 128 not scored."""
    with (data / "grabcut/boxes.csv").open() as file:
        rows = sorted(csv.reader(file.readlines()[1:]))
    for name, *box in rows[HALVES[half]]:
        mask = np.atleast_3d(read_pixels(data / f"grabcut/masks/{name}.png"))[..., 0]
        yield read_image(next(data.glob(f"grabcut/images/{name}.*"))), list(map(int, box)), mask


def box_error(found: Array, box: list[int], mask: Array) -> float:
    """The share of the box's scored pixels that are wrong."""
    inside = np.s_[box[1] : box[3], box[0] : box[2]]
    return float((found != (mask == 255))[inside][mask[inside] != 128].mean())
