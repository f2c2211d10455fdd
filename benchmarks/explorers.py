"""How long the explorers take to answer, and how the editing functions grow with the photo."""

import operator
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from timing import Row, row, timed

import saw_nb as saw
from saw_nb.core.arrays import Image
from saw_nb.core.filters import shrink


def rows(data: Path) -> Iterator[Row]:
    """From an event's arrival in Python to the new picture's bytes, at 512 x 384."""
    nyu = saw.open_dataset(data / "saw-nyu")
    image = nyu.photo(nyu.ids()[50])
    strokes = [np.array([[0.4, 0.4], [0.5, 0.45]]) + k / 20 for k in range(4)]
    boxes = [[[0.1 + k / 50, 0.2], [0.8, 0.9]] for k in range(4)]

    cutout = saw.CutoutExplorer(image)
    yield row("GrabCut box", timed(cutout.view.gesture, boxes)[0])
    cutout.tool.value = "brush"
    cutout.mode.value = "subtract"
    layers = saw.DecompositionExplorer(image)
    recolor = saw.RecolorExplorer(image)
    drawn_on = {"GrabCut stroke": cutout, "decomposition stroke": layers, "recolour click": recolor}
    for job, explorer in drawn_on.items():
        yield row(f"{job}", timed(explorer.view.gesture, strokes)[0])

    sliders = {
        "labels": saw.LabelExplorer().settings["normal_threshold"],
        "heatmap threshold": saw.HeatmapExplorer(photos=2).threshold,
        "Retinex threshold": layers.threshold,
        "affinity scale": saw.AffinityExplorer(image).color,
        "soften shadows": recolor.soften,
    }
    for job, slider in sliders.items():
        values = np.linspace(slider.min, slider.max, 8)[1:-1].tolist()

        def move(_: int, slider: object = slider, values: list[float] = values) -> None:
            slider.value = values.pop()

        yield row(f"{job} slider", timed(move, range(5))[0])


def jobs(image: Image) -> dict[str, Callable[[], object]]:
    """Each function that uses the network or edits a photo, ready to call on this one."""
    height, width = image.shape[:2]
    spot = width // 8, height * 7 // 8
    corners = np.array([[0.2, 0.2], [0.8, 0.2], [0.8, 0.8], [0.2, 0.8]]) * (width, height)
    mask = saw.select_surface(image, spot)
    layers = saw.decompose(image)
    return {
        "predict": partial(saw.predict, image),
        "predict_normals": partial(saw.predict_normals, image),
        "decompose": partial(saw.decompose, image),
        "magic_wand": partial(saw.magic_wand, image, spot),
        "Scissors, four corners": lambda: saw.Scissors(image).select(corners),
        "select_surface": partial(saw.select_surface, image, spot),
        "recolor, given layers": partial(saw.recolor, image, mask, "teal", layers=layers),
        "soften_shadows, given layers": partial(saw.soften_shadows, image, layers=layers),
    }


def growth_rows(data: Path) -> Iterator[Row]:
    """Each function on a tenth of a 12-megapixel photo's pixels, and on all of them."""
    large = saw.read_image(data / "large-photos/kitchen.jpg")
    small = shrink(large, round(max(large.shape) / 10**0.5))
    on_large = jobs(large)
    for name, job in jobs(small).items():
        usual, _ = timed(operator.call, [job])
        tenfold, _ = timed(operator.call, [on_large[name]])
        yield row(name, usual, check=f"{tenfold / usual:.1f} times")
