"""The solver against SciPy's, every method's time and growth, and closeness to original programs."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import PIL.Image
from scipy.sparse.linalg import spsolve
from timing import Row, row, timed

import saw_nb as saw
from saw_nb.app.experiment import available_methods
from saw_nb.core.arrays import Image, Plane, as_image
from saw_nb.core.color import to_linear
from saw_nb.core.images import read_pixels
from saw_nb.core.solver import Edges, laplacian, solve_grid, weighted_inflow
from saw_nb.intrinsic.retinex import log_brightness, retinex_problem, same_paint
from saw_nb.scoring.reflectance import local_error

Problem = tuple[Edges, Edges]

# The original program's CPU seconds, quoted; our options that match its run; how the work differs.
ORIGINALS = {
    "color-retinex": (2.1, {"norm": "l2"}, "one least-squares solve in both"),
    "garces2012": (4.0, {"clusters": 8}, "ours merges in rounds, and clusters 5,000 pixels"),
    "bell2014": (74.0, {}, "less work: 24 of our 25 rounds see 1 pixel in 16"),
}


def problem(image: Image) -> Problem:
    """Plain Retinex's weights and targets."""
    linear = to_linear(image)
    return retinex_problem(log_brightness(linear), same_paint(linear))


def directly(wishes: Problem) -> Plane:
    """The same problem, by spsolve."""
    weights, (across, down) = wishes
    b = weighted_inflow(weights, (across.astype(float), down.astype(float)))
    matrix = laplacian(weights)
    matrix[0, 0] += 1
    solution = spsolve(matrix, b.ravel()).reshape(b.shape)
    return solution - solution.mean()


def mosaic(images: list[Image]) -> Image:
    """Nine photos as one."""
    return np.vstack([np.hstack(images[first : first + 3]) for first in (0, 3, 6)])


def solver_rows(images: list[Image]) -> Iterator[Row]:
    """The solver alone, and Retinex's whole call."""
    problems = list(map(problem, images))
    ours, found = timed(lambda wishes: solve_grid(*wishes), problems, 3)
    theirs, exact = timed(directly, problems[::3])
    gap = np.abs(np.subtract(found[::3], exact)).max()
    yield row("Retinex solve", ours, "spsolve", theirs, f"largest difference {gap:.0e}")

    large, _ = timed(lambda wishes: solve_grid(*wishes), [problem(mosaic(images))], 3)
    yield row("Retinex solve, 9 times the pixels", large, check=f"{large / ours:.1f} times as long")

    theirs += timed(problem, images[::3])[0]
    for name in "retinex", "default":
        whole, _ = timed(partial(saw.decompose, method=name), images[::3], 3)
        yield row(f"{name}, the whole call", whole, "Retinex by spsolve", theirs)
    once, _ = timed(partial(saw.decompose, recheck=False), images[::3], 3)
    yield row("default, recheck=False", once, "Retinex by spsolve", theirs)


def growth_row(name: str, images: list[Image]) -> Row:
    """A method's time, and how that grows when it must solve nine times the pixels."""
    small, _ = timed(partial(saw.decompose, method=name), images[::3])
    large = mosaic(images)
    start = time.perf_counter()
    saw.decompose(large, name, side=max(large.shape))
    ratio = (time.perf_counter() - start) / small
    return row(name, small, check=f"9 times the pixels: {ratio:.1f} times as long")


def original_rows(images: list[Image]) -> Iterator[Row]:
    """Our reimplementations against the quoted times of the original programs."""
    for name, (seconds, options, difference) in ORIGINALS.items():
        ours, _ = timed(partial(saw.decompose, method=name, **options), images[::3])
        job = ", ".join([name, *(f"{key}={value}" for key, value in options.items())])
        yield row(job, ours, "the original, quoted", seconds, difference)


def closeness(folder: Path, photo: Callable[[str], Image], name: str, **options: int) -> Row:
    """How far our shading is from the original program's in `folder`, beside constant-r's."""
    errors = []
    for path in sorted(folder.glob("*.png")):
        original = (read_pixels(path) / 65535) ** 2.2
        image = photo(path.stem)
        layers = saw.decompose(image, name, **options), saw.decompose(image, "constant-r")
        errors.append([local_error(original, each.shading, original >= 0) for each in layers])
    ours, control = np.mean(errors, axis=0)
    return {
        "job": f"{name} against the original's shading, {len(errors)} photos",
        "result": f"LMSE {ours:.3f}; constant-r's is {control:.3f}",
    }


def closeness_rows(data: Path) -> Iterator[Row]:
    """Bell's reference is at half size, where a stride of 2 samples as many pixels as our usual 4."""
    nyu = saw.open_dataset(data / "saw-nyu")

    def half_size(photo: str) -> Image:
        with PIL.Image.open(nyu.photo_path(photo)) as file:
            return as_image(file.resize((256, 192), PIL.Image.Resampling.LANCZOS))

    yield closeness(data / "garces-reference", nyu.photo, "garces2012", clusters=8)
    yield closeness(data / "bell-reference", half_size, "bell2014", stride=2)


def rows(data: Path) -> Iterator[Row]:
    """On nine test photos of SAW-NYU at 512 x 384, or every third of them."""
    nyu = saw.open_dataset(data / "saw-nyu")
    images = [nyu.photo(photo) for photo in nyu.ids()[::52]]
    yield from solver_rows(images)
    yield row("heatmap", timed(saw.predict, images[::3], 3)[0])
    for name in available_methods():
        yield growth_row(name, images)
    yield from original_rows(images)
    yield from closeness_rows(data)
