"""How long the explorers take to answer, and how the editing functions grow with the photo."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from timing import Row, row, timed

import saw_nb as saw
from saw_nb.core.filters import shrink
from saw_nb.intrinsic.surfaces import select_surface


def rows(data: Path) -> Iterator[Row]:
    """From an event's arrival in Python to the new picture's bytes, at 512 x 384."""
    nyu = saw.open_dataset(data / "saw-nyu")
    image = nyu.photo(nyu.ids()[50])
    strokes = [np.array([[0.4, 0.4], [0.5, 0.45]]) + k / 20 for k in range(4)]
    boxes = [[[0.1 + k / 50, 0.2], [0.8, 0.9]] for k in range(4)]

    cutout = saw.CutoutExplorer(image)
    yield row("explorer: GrabCut box", timed(cutout.view.gesture, boxes)[0])
    cutout.tool.value = "brush"
    cutout.mode.value = "subtract"
    layers = saw.DecompositionExplorer(image)
    recolor = saw.RecolorExplorer(image)
    drawn_on = {"GrabCut stroke": cutout, "decomposition stroke": layers, "recolour click": recolor}
    for job, explorer in drawn_on.items():
        yield row(f"explorer: {job}", timed(explorer.view.gesture, strokes)[0])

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

        yield row(f"explorer: {job} slider", timed(move, range(5))[0])


def growth_rows(data: Path) -> Iterator[Row]:
    """Each function at about 1.2 megapixels, and at ten times that."""
    large = saw.read_image(data / "large-photos/kitchen.jpg")
    for image in shrink(large, round(max(large.shape) / 10**0.5)), large:
        height, width = image.shape[:2]
        spot = width // 8, height * 7 // 8
        corners = np.array([[0.2, 0.2], [0.8, 0.2], [0.8, 0.8], [0.2, 0.8]]) * (width, height)
        mask = select_surface(image, spot)
        layers = saw.decompose(image)
        jobs = {
            "magic_wand": lambda image, spot=spot: saw.magic_wand(image, spot),
            "Scissors": lambda image, corners=corners: saw.Scissors(image).select(corners),
            "select_surface": lambda image, spot=spot: select_surface(image, spot),
            "recolor": lambda image, mask=mask, layers=layers: saw.recolor(
                image, mask, "teal", layers=layers
            ),
        }
        for name, job in jobs.items():
            yield row(f"{name}, {height * width / 1e6:.1f} MP", timed(job, [image])[0])
