"""The solver against SciPy's, every method's time, and Garces against the original's output."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy.sparse.linalg import spsolve
from timing import Row, row, timed

import saw_nb as saw
from saw_nb.app.experiment import available_methods
from saw_nb.core.arrays import Plane
from saw_nb.core.color import to_linear
from saw_nb.core.filters import resize
from saw_nb.core.images import read_pixels
from saw_nb.core.solver import Edges, inflow, laplacian, solve_grid
from saw_nb.intrinsic.retinex import log_brightness, retinex_problem, same_paint
from saw_nb.scoring.reflectance import local_error

ORIGINALS = {"garces2012": 4.0, "bell2014": 74.0}  # CPU seconds, quoted


def problem(image: Plane) -> tuple[Edges, Edges]:
    """Plain Retinex's weights and targets."""
    linear = to_linear(image)
    return retinex_problem(log_brightness(linear), same_paint(linear))


def directly(wishes: tuple[Edges, Edges]) -> Plane:
    """The same problem, by spsolve."""
    (x, y), (across, down) = wishes
    matrix, b = laplacian((x, y)), inflow((x.astype(float) * across, y.astype(float) * down))
    matrix[0, 0] += 1
    solution = spsolve(matrix, b.ravel()).reshape(b.shape)
    return solution - solution.mean()


def rows(data: Path) -> Iterator[Row]:
    """On four test photos of SAW-NYU."""
    nyu = saw.open_dataset(data / "saw-nyu")
    images = [nyu.photo(photo) for photo in nyu.ids()[::116]]
    problems = list(map(problem, images))
    (ours, found), (theirs, exact) = (
        timed(lambda p: solve_grid(*p), problems, 5),
        timed(directly, problems),
    )
    yield row(
        "Retinex solve, 512 x 384",
        ours,
        "spsolve",
        theirs,
        f"largest difference {np.abs(np.subtract(found, exact)).max():.0e}",
    )
    tiled = [problem(np.tile(image, (3, 3, 1))) for image in images[:2]]
    yield row("Retinex solve, 9 times the pixels", timed(lambda p: solve_grid(*p), tiled)[0])
    default = timed(saw.decompose, images, 3)[0]
    yield row("default", default, "Retinex by spsolve", theirs + timed(problem, images)[0])
    yield row(
        "default, 128 x 96",
        timed(saw.decompose, [resize(image, (96, 128)) for image in images], 3)[0],
    )
    yield row("heatmap", timed(saw.predict, images, 3)[0])
    yield row(
        "color-retinex, L2",
        timed(partial(saw.decompose, method="color-retinex", norm="l2"), images)[0],
        "original, quoted",
        2.1,
    )
    for name in available_methods()[1:]:
        yield row(
            name,
            timed(partial(saw.decompose, method=name), images[:2])[0],
            "original, quoted",
            ORIGINALS.get(name),
            fidelity(data) if name == "garces2012" else "",
        )


def fidelity(data: Path) -> str:
    """How far our Garces shading is from the original program's."""
    nyu, errors = saw.open_dataset(data / "saw-nyu"), []
    for path in data.glob("garces-reference/*.png"):
        original, image = (read_pixels(path) / 65535) ** 2.2, nyu.photo(path.stem)
        errors.append(
            [
                local_error(original, saw.decompose(image, name).shading, original >= 0)
                for name in ("garces2012", "constant-r")
            ]
        )
    return "LMSE to the original's shading {:.3f}; constant-r's is {:.3f}".format(
        *np.mean(errors, axis=0)
    )
