"""GrabCut against OpenCV's, on the 25 GrabCut photos. Some settings were chosen on 13 of them."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from public_sets import Cutout, box_error, cutouts
from timing import Row, row, timed

import saw_nb as saw
from saw_nb.core.arrays import Mask, as_bytes


def opencv(case: Cutout) -> Mask:
    """cv2.grabCut from the box, 5 iterations."""
    x0, y0, x1, y1 = case.box
    mask = np.zeros(case.image.shape[:2], np.uint8)
    cv2.setRNGSeed(0)
    rectangle = x0, y0, x1 - x0, y1 - y0
    cv2.grabCut(as_bytes(case.image), mask, rectangle, None, None, 5, cv2.GC_INIT_WITH_RECT)
    return mask % 2 == 1


def wrong(masks: list[Mask], cases: list[Cutout]) -> str:
    """The mean share of box pixels that are wrong."""
    errors = [box_error(mask, case.box, case.mask) for mask, case in zip(masks, cases, strict=True)]
    return f"{np.mean(errors):.1%}"


def rows(data: Path) -> Iterator[Row]:
    """From the box, from the set's own strokes, and from both."""
    cases = list(cutouts(data))
    ours, masks = timed(lambda case: saw.grabcut(case.image, case.box), cases)
    theirs, expected = timed(opencv, cases)
    result = f"{wrong(masks, cases)} of the box wrong; peer {wrong(expected, cases)}"
    yield row("GrabCut from a box", ours, "cv2.grabCut", theirs, result)
    others = {
        "from strokes": lambda case: saw.grabcut(case.image, **case.strokes),
        "from a box and strokes": lambda case: saw.grabcut(case.image, case.box, **case.strokes),
        "from a box, plain": lambda case: saw.grabcut(case.image, case.box, method="plain"),
    }
    for job, function in others.items():
        ours, masks = timed(function, cases)
        yield row(f"GrabCut {job}", ours, check=f"{wrong(masks, cases)} of the box wrong")


def cue_rows(data: Path) -> Iterator[Row]:
    """With each of the shipped network's cues. The time leaves out the network's."""
    cases = list(cutouts(data))
    cues = {
        "reflectance": lambda image: saw.decompose(image).reflectance,
        "edges": lambda image: saw.predict(image)[..., 0],
    }
    for name, cue in cues.items():
        calls = [{"image": case.image, "box": case.box, name: cue(case.image)} for case in cases]
        ours, masks = timed(lambda arguments: saw.grabcut(**arguments), calls)
        yield row(f"GrabCut with {name}", ours, check=f"{wrong(masks, cases)} of the box wrong")
