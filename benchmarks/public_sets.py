"""BSDS500's validation photos, of which every other one is held out, and the GrabCut photos."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image as Picture
from scipy.io import loadmat

from saw_nb.core.arrays import Array, Image, Labels, Mask
from saw_nb.core.images import read_image, read_pixels

HALVES = {"tuning": slice(0, None, 2), "held out": slice(1, None, 2)}


def drawn_regions(data: Path, name: str) -> list[Labels]:
    """The regions that each of several people drew on a photo of BSDS500."""
    people = loadmat(data / f"bsds500/groundTruth/val/{name}.mat")["groundTruth"][0]
    return [person["Segmentation"][0, 0] for person in people]


def bsds(data: Path, half: str) -> Iterator[tuple[Image, list[Labels]]]:
    """Each photo, with the regions that several people drew on it."""
    for path in sorted(data.glob("bsds500/images/val/*.jpg"))[HALVES[half]]:
        yield read_image(path), drawn_regions(data, path.stem)


class Cutout(NamedTuple):
    """One of the GrabCut photos."""

    image: Image
    box: list[int]
    mask: Array  # 255 object, 128 not scored
    strokes: dict[str, Mask]  # foreground and background


def cutouts(data: Path) -> Iterator[Cutout]:
    """All of them, by name."""
    with (data / "grabcut/boxes.csv").open() as file:
        rows = sorted(csv.reader(file.readlines()[1:]))
    for name, *box in rows:
        image = read_image(next(data.glob(f"grabcut/images/{name}.*")))
        mask = np.atleast_3d(read_pixels(data / f"grabcut/masks/{name}.png"))[..., 0]
        with Picture.open(data / f"grabcut/scribbles/{name}.png") as scribbles:
            index = np.asarray(scribbles)  # into its palette
        strokes = {"foreground": index == 1, "background": index == 2}
        yield Cutout(image, list(map(int, box)), mask, strokes)


def box_error(found: Array, box: list[int], mask: Array) -> float:
    """The share of the box's scored pixels that are wrong."""
    inside = np.s_[box[1] : box[3], box[0] : box[2]]
    return float((found != (mask == 255))[inside][mask[inside] != 128].mean())
