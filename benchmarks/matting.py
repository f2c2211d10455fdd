"""`saw.matte` against pymatting's closed form, on photos with measured alpha."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pymatting import estimate_alpha_cf
from timing import Row, row, timed

from saw_nb.core.arrays import Image, Mask, Plane
from saw_nb.core.filters import resize
from saw_nb.core.images import read_image
from saw_nb.graph.matte import matte, outline_distance

Case = tuple[Image, Mask]
THEIR_BAND = 10  # pixels to each side of the outline


def enlarged(case: Case) -> Mask:
    """The mask at the photo's size, still hard."""
    image, mask = case
    return resize(mask.astype(np.float32), image.shape) > 0.5


def their_matte(case: Case) -> Plane:
    """The closed form, in a band along the mask's outline."""
    hard = enlarged(case)
    trimap = np.where(outline_distance(hard) <= THEIR_BAND, 0.5, hard)
    return estimate_alpha_cf(case[0].astype(float), trimap)


def errors(found: list[Plane], truths: list[Plane]) -> str:
    """The sum of absolute errors, in thousands of pixels. Every other photo was used for tuning."""
    sums = np.array([np.abs(a - b).sum() / 1000 for a, b in zip(found, truths, strict=True)])
    return f"{sums.mean():.2f} ({sums[1::2].mean():.2f} held out)"


def rows(data: Path) -> Iterator[Row]:
    """The mask is the true alpha at a quarter of the size, made hard."""
    paths = sorted((data / "matting/photos").glob("*.png"))
    truths = [read_image(data / "matting/alpha" / path.name)[..., 0] for path in paths]
    cases = [
        (read_image(path), resize(truth, (truth.shape[0] // 4, truth.shape[1] // 4)) > 0.5)
        for path, truth in zip(paths, truths, strict=True)
    ]
    ours, found = timed(lambda case: matte(*case), cases)
    theirs, expected = timed(their_matte, cases)
    hard = [enlarged(case) for case in cases]
    result = (
        f"error {errors(found, truths)}; pymatting {errors(expected, truths)}; "
        f"the hard mask {errors(hard, truths)}"
    )
    yield row("matte", ours, "pymatting", theirs, result)
