"""Objects with known masks, and boxes round them, on which GrabCut's default is fitted and tuned.

None comes from the GrabCut photos, which are kept for reporting.
"""

import csv
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from public_sets import drawn_regions
from scipy.ndimage import binary_fill_holes

from saw_nb.core.arrays import Image, Labels, Mask, Rng
from saw_nb.core.filters import blur, resize, resize_labels, shrink
from saw_nb.core.images import read_image, read_pixels
from saw_nb.graph.clusters import pieces

ROOMS = Path(__file__).parents[1] / "data/sample"
# NYU-40 classes, less one: bed, chair, sofa, pillow, clothes, television, towel, box, person,
# night stand, toilet, lamp, bag
NYU_THINGS = [3, 4, 5, 17, 20, 24, 26, 28, 30, 31, 32, 34, 36]
# The figures of `bsds_things` that are whole objects, picked from a contact sheet by a model
WHOLE = {
    *(0, 1, 2, 4, 5, 6, 7, 11, 12, 13, 15, 19, 20, 21, 26, 28, 29, 30, 32, 33, 38, 43, 48, 49, 50),
    *(51, 54, 56, 58, 59, 60, 61, 62, 63, 65, 71, 72, 75, 77, 78, 86, 88, 89, 90, 91, 92, 98, 100),
    *(103, 104, 105, 108, 109, 111, 112, 114, 117, 118, 122, 123, 124, 125, 128, 129, 130, 132),
    *(134, 136, 138),
}
VALIDATION_EVERY = 4  # every fourth photo of a source is for choosing, and is never fitted on


class Thing(NamedTuple):
    """An object in an sRGB photo."""

    source: str
    validation: bool
    image: Image
    mask: Mask


def border_share(mask: Mask) -> float:
    """How much of the photo's border a mask covers."""
    return float(np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]]).mean())


def plausible(mask: Mask) -> bool:
    """Whether someone might draw a box round this: neither a speck, a sliver, nor a backdrop."""
    _, _, width, height = cv2.boundingRect(mask.view(np.uint8))
    if not 0.02 < mask.mean() < 0.55 or max(width, height) > 4 * min(width, height):
        return False
    rim = np.concatenate([mask[0], mask[:, 0], mask[:, -1]])  # things may stand on the bottom edge
    return mask.sum() > 0.15 * width * height and rim.mean() < 0.06 and border_share(mask) < 0.2


def distinct(masks: list[Mask]) -> list[Mask]:
    """The plausible masks, less those that are mostly a part of a larger one."""
    kept: list[Mask] = []
    for mask in sorted(filter(plausible, masks), key=lambda mask: -mask.sum()):
        if all((mask & other).sum() < 0.5 * mask.sum() for other in kept):
            kept.append(mask)
    return kept


def large_pieces(labels: Labels) -> list[Mask]:
    """The connected pieces of the labels above 0."""
    parts = pieces(labels.astype(int))
    sizes = np.bincount(parts[labels > 0], minlength=1)
    return [parts == part for part in np.flatnonzero(sizes > 0.02 * labels.size)]


def figures(regions: Labels) -> list[Mask]:
    """One person's regions, and what is left of the photo without those that touch its border."""
    rim = np.concatenate([regions[0], regions[:, 0], regions[:, -1]])
    backdrop = np.bincount(rim, minlength=regions.max() + 1) > 0.03 * len(rim)
    standing = np.bincount(regions[-1], minlength=len(backdrop)) > 0
    floating = [binary_fill_holes(each) for each in large_pieces(~(backdrop | standing)[regions])]
    return floating or large_pieces(regions)


def bsds_things(data: Path) -> Iterator[Thing]:
    """BSDS500's validation photos, less the seven that are GrabCut photos too."""
    reported = {path.stem for path in data.glob("grabcut/images/*")}
    paths = [p for p in sorted(data.glob("bsds500/images/val/*.jpg")) if p.stem not in reported]
    numbers = count()
    for number, path in enumerate(paths):
        image = read_image(path)
        masks = [mask for person in drawn_regions(data, path.stem) for mask in figures(person)]
        for mask in distinct(masks):
            source = "BSDS500 objects" if next(numbers) in WHOLE else "BSDS500 regions"
            yield Thing(source, number % VALIDATION_EVERY == 0, image, mask)


def matting_things(data: Path) -> Iterator[Thing]:
    """The matting photos, with alpha cut at a half."""
    for number, path in enumerate(sorted(data.glob("matting/photos/*.png"))):
        alpha = shrink(read_image(data / "matting/alpha" / path.name), 600)[..., 0]
        image = shrink(read_image(path), 600)
        yield Thing("matting", number % VALIDATION_EVERY == 0, image, alpha > 0.5)


def nyu_things(data: Path) -> Iterator[Thing]:
    """Furniture and belongings in SAW-NYU's training and validation photos."""
    with (data / "saw-nyu/frames.csv").open() as file:
        frames = [frame for frame in csv.DictReader(file) if frame["split"] != "test"]
    for frame in frames:
        classes = np.atleast_3d(read_pixels(data / f"saw-nyu/classes/{frame['id']}.png"))[..., 0]
        masks = distinct(large_pieces(np.where(np.isin(classes, NYU_THINGS), classes, 0)))
        if masks:
            image = resize(read_image(data / f"saw-nyu/photos/{frame['id']}.jpg"), classes.shape)
            yield Thing("NYUv2", frame["split"] == "val", image, masks[0])


def room_things() -> Iterator[Thing]:
    """The furniture of the rendered sample rooms."""
    for number, path in enumerate(sorted(ROOMS.glob("objects/*.png"))):
        image = read_image(ROOMS / f"photos/{path.stem}.jpg")
        for mask in distinct(large_pieces(np.atleast_3d(read_pixels(path))[..., 0])):
            yield Thing("rooms", number % VALIDATION_EVERY == 0, image, mask)


def pasted(thing: Thing, backdrop: Image, rng: Rng) -> Thing:
    """The object in front of another photo, at a random place."""
    x, y, width, height = cv2.boundingRect(thing.mask.view(np.uint8))
    scale = rng.uniform(0.45, 0.85) * min(len(backdrop) / height, backdrop.shape[1] / width)
    shape = round(height * scale), round(width * scale)
    top, left = rng.integers(np.subtract(backdrop.shape[:2], shape))
    source = np.s_[y : y + height, x : x + width]
    place = np.s_[top : top + shape[0], left : left + shape[1]]
    mask = np.zeros(backdrop.shape[:2], bool)
    mask[place] = resize_labels(thing.mask[source], shape)
    front = backdrop.copy()
    front[place] = resize(thing.image[source], shape)
    alpha = blur(mask.astype(np.float32), 0.8)[..., None]
    return Thing("pasted", thing.validation, backdrop + alpha * (front - backdrop), mask)


def box_round(mask: Mask, rng: Rng) -> list[int]:
    """A box as a person might draw it: mostly a few percent too large, and sometimes far more."""
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    slack = 0.055 * np.sqrt(width * height) * np.exp(rng.normal(0, 0.6) + rng.normal(0, 0.3, 4))
    box = np.array([x, y, x + width, y + height]) + slack * [-1, -1, 1, 1]
    return box.round().clip(0, mask.shape[::-1] * 2).astype(int).tolist()


# Boxes for each object. The sources that are most like what people cut out get the most
REPEATS = {"BSDS500 objects": 6, "BSDS500 regions": 2, "matting": 8, "NYUv2": 1, "rooms": 1}
PASTED = 700


def varied(thing: Thing, rng: Rng) -> Thing:
    """The same object, perhaps mirrored, in other colours."""
    mirror = np.s_[:, :: rng.choice([-1, 1])]
    channels = rng.permutation(3) if rng.random() < 0.4 else [0, 1, 2]
    image = thing.image[mirror][..., channels] ** np.float32(np.exp(rng.normal(0, 0.2)))
    return thing._replace(image=np.ascontiguousarray(image), mask=thing.mask[mirror].copy())


def boxes(data: Path) -> Iterator[tuple[Thing, list[int]]]:
    """About 2,000 objects, each with a box. Validation objects are pasted only on validation photos."""
    rng = np.random.default_rng(0)
    things = [*bsds_things(data), *matting_things(data), *nyu_things(data), *room_things()]
    for thing in things:
        repeats = REPEATS[thing.source]
        for _ in range(min(repeats, 3) if thing.validation else repeats):
            shown = thing if thing.validation else varied(thing, rng)
            yield shown, box_round(shown.mask, rng)
    fronts = [thing for thing in things if thing.source in ("BSDS500 objects", "matting")]
    for _ in range(PASTED):
        front = fronts[rng.integers(len(fronts))]
        sources = ("NYUv2",) if rng.random() < 0.35 else ("BSDS500 objects", "BSDS500 regions")
        backs = [t for t in things if t.source in sources and t.validation == front.validation]
        back = varied(backs[rng.integers(len(backs))], rng)
        shown = pasted(varied(front, rng), back.image, rng)
        if not shown.validation or rng.random() < 0.3:
            yield shown, box_round(shown.mask, rng)
