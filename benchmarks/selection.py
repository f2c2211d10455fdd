"""One click on a wall: how much of that wall is selected, and the weights that decide it.

    python benchmarks/selection.py DATA          # the table, on photos that were not fitted to
    python benchmarks/selection.py DATA --fit    # the WEIGHTS of nbs/intrinsic/surfaces.ipynb

DATA holds saw-nyu/. A true wall is a connected piece, of 3% of the photo or more, of one plane of
NYUv2's wall class; or of one upright, flat object of the synthetic sample set.
"""

import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

import saw_nb as saw
from saw_nb.core.arrays import Array, Labels, Mask, Plane
from saw_nb.core.color import length
from saw_nb.core.filters import blur, erode, resize, resize_labels
from saw_nb.data.datasets import Dataset
from saw_nb.graph.clusters import group_sums, pieces
from saw_nb.intrinsic.surfaces import (
    TOLERANCE,
    WEIGHTS,
    Cues,
    cues_from_votes,
    first_patches,
    merging,
    signs,
    surface,
)
from saw_nb.models.amendments import all_votes

WALL, FLOOR, CEILING, OTHER = 0, 1, 21, 39  # NYU-40 classes, less one
UNSURE = -1  # a wall pixel on no fitted plane, or NYUv2's white border
FOCAL = 0.81  # the Kinect's, in widths of the photo


class Room(NamedTuple):
    """A photo's cues; its true surfaces; which of them are walls; and which are large and flat."""

    cues: Cues
    surfaces: Labels
    walls: Mask
    flats: Mask


def planes(depth: Plane, wall: Mask) -> Labels:
    """Up to five upright planes among the `wall` pixels by RANSAC, numbered from 1; 0 on none."""
    y, x = np.indices(depth.shape) - np.array(depth.shape)[:, None, None] / 2
    rays = np.dstack([x, y, np.full_like(x, FOCAL * depth.shape[1])]) / depth.shape[1]
    nearness = 1 / blur(depth, 1.5)  # on a plane, this is linear in the ray
    rng = np.random.default_rng(0)
    left = erode(wall, 3)
    errors = [np.full(depth.shape, 0.05)]
    while left.sum() >= 1500 and len(errors) <= 5:
        some = rng.choice(np.flatnonzero(left), 1500)
        points, values = rays.reshape(-1, 3)[some], nearness.take(some)
        triples = rng.integers(0, len(some), (200, 3))
        tries = (np.linalg.pinv(points[triples]) @ values[triples][..., None])[..., 0]
        upright = np.abs(tries[:, 1:2]) < 0.6 * length(tries)[:, None]
        fits = upright & (np.abs(tries @ points.T / values - 1) < 0.02)
        best = fits[fits.sum(axis=1).argmax()]
        if best.sum() < 100:
            break
        error = np.abs(rays @ np.linalg.lstsq(points[best], values[best])[0] / nearness - 1)
        errors.append(blur(np.minimum(error, 0.2), 3))
        left &= error > 0.04
    return np.argmin(errors, axis=0) * wall


def room(data: Dataset, photo: str, cues: Cues | None = None) -> Room:
    """A photo of SAW-NYU or of the sample set, with its truth."""
    if cues is None:
        image = data.photo(photo)
        cues = cues_from_votes(image, all_votes(image, recheck=False))
    shape = cues.shape_edge.shape
    depth, normals, _ = data.geometry(photo)[:3]
    if (objects := data.extra("objects", photo)) is not None:
        count = int(objects.max()) + 1
        sizes = np.bincount(objects.ravel())
        facing = group_sums(normals.reshape(-1, 3), objects.ravel(), count) / sizes.clip(1)[:, None]
        flat = (sizes > 0.04 * objects.size) & (length(facing) > 0.97)
        upright = np.abs(facing[:, 1]) < 0.5
        return Room(cues, objects.astype(int), (flat & upright)[objects], flat[objects])
    classes = resize_labels(data.extra("classes", photo), shape).astype(int)
    plane = planes(resize(depth, shape), classes == WALL)
    surfaces = np.where(plane > 0, OTHER + plane, np.where(classes == WALL, UNSURE, classes))
    surfaces[~erode(np.ones(shape, bool), 8)] = UNSURE
    return Room(cues, surfaces, surfaces > OTHER, (plane > 0) | np.isin(classes, (FLOOR, CEILING)))


def overlaps(room: Room) -> Iterator[dict[str, float]]:
    """For a random click well inside each wall, each method's intersection over union."""
    cells, patches = first_patches(room.cues)
    parts = pieces(np.where(room.walls, room.surfaces, UNSURE))
    rng = np.random.default_rng(0)
    for part in np.unique(parts[room.walls]):
        wall = parts == part
        if wall.mean() < 0.03 or not erode(wall, 6).any():
            continue
        y, x = rng.choice(np.argwhere(erode(wall, 6)))
        click = np.zeros_like(wall)
        click[y, x] = True
        masks = {
            "wand on the photo": saw.magic_wand(room.cues.image, (x, y)),
            "wand on the reflectance": saw.magic_wand(room.cues.paint, (x, y)),
            "select_surface": surface(room.cues, cells, patches, click, click & False, TOLERANCE),
        }
        # Other pieces of the same wall count neither way.
        judged = wall | ((room.surfaces != UNSURE) & (room.surfaces != room.surfaces[y, x]))
        yield {name: (m & wall).sum() / ((m | wall) & judged).sum() for name, m in masks.items()}


def examples(room: Room, weights: Mapping[str, float]) -> Iterator[Array]:
    """Rows of signs, whether the border is real, and its importance, for borders met in merging."""
    cells, first = first_patches(room.cues)
    names, truth = np.unique(room.surfaces, return_inverse=True)
    shares = np.zeros((len(first.owners), len(names)), np.float32)
    np.add.at(shares, (cells, truth), 1 / cells.size)
    flat = np.bincount(truth.ravel(), room.flats.ravel()) > 0
    for patches in list(merging(first, 0.75, weights=weights))[::3]:
        a, b = patches.a, patches.b
        held = group_sums(shares, patches.owners, int(patches.owners.max()) + 1)
        main, sizes = held.argmax(axis=1), held.sum(axis=1)
        sure = (held.max(axis=1) > 0.7 * sizes) & ~np.isin(names[main], (UNSURE, OTHER))
        useful = sure[a] & sure[b] & (flat[main[a]] | flat[main[b]])
        importance = 100 * np.minimum(sizes[a], sizes[b]) ** 0.7
        yield np.column_stack([*signs(patches).values(), main[a] != main[b], importance])[useful]


def fit(rooms: Sequence[Room], weights: Mapping[str, float] = WEIGHTS) -> dict[str, float]:
    """New weights, from the borders that merging meets under the present ones."""
    table = np.vstack([rows for room in rooms for rows in examples(room, weights)])
    model = LogisticRegression(fit_intercept=False, solver="newton-cholesky")
    model.fit(table[:, :-2], table[:, -2], table[:, -1])
    return dict(zip(weights, model.coef_[0].round(2).tolist(), strict=True))


def table(sets: Mapping[str, Sequence[Room]]) -> str:
    """Mean overlap, and the share of clicks with an overlap above 0.8, as Markdown."""
    lines = ["| photos | walls | method | mean IoU | IoU above 0.8 |", "|---|---|---|---|---|"]
    for name, rooms in sets.items():
        clicks = [click for room in rooms for click in overlaps(room)]
        for method in clicks[0]:
            scores = np.array([click[method] for click in clicks])
            figures = f"{scores.mean():.2f} | {(scores > 0.8).mean():.0%}"
            lines.append(f"| {len(rooms)} {name} | {len(clicks)} | {method} | {figures} |")
    return "\n".join(lines)


if __name__ == "__main__":
    nyu = saw.open_dataset(Path(sys.argv[1]) / "saw-nyu")
    sample = saw.open_dataset()
    if "--fit" in sys.argv:
        training = [room(nyu, photo) for photo in nyu.ids("train")[5::13]]
        print(fit(training + [room(sample, photo) for photo in sample.ids("train")]))
    else:
        held_out = {
            "SAW-NYU val": [room(nyu, photo) for photo in nyu.ids("val")[::4]],
            "sample test (synthetic)": [room(sample, photo) for photo in sample.ids("test")],
        }
        print(table(held_out))
