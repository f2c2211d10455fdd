"""How soon the explorers answer."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from timing import Row, row, timed

import saw_nb as saw


def rows(data: Path) -> Iterator[Row]:
    """From an event's arrival in Python to the new picture's bytes, at 512 x 384."""
    nyu = saw.open_dataset(data / "saw-nyu")
    image, stroke = nyu.photo(nyu.ids()[50]), np.array([[0.4, 0.4], [0.5, 0.45]])
    layers, cutout, recolor = (
        saw.DecompositionExplorer(image),
        saw.CutoutExplorer(image),
        saw.RecolorExplorer(image),
    )
    boxes = [np.array([[0.1 + k / 50, 0.2], [0.8, 0.9]]) for k in range(4)]
    yield row("explorer: GrabCut box", timed(cutout._gesture, boxes)[0])
    cutout.tool.value = "background"
    for job, gesture in {
        "GrabCut stroke": cutout._gesture,
        "decomposition stroke": layers._paint,
        "recolour click": recolor._gesture,
    }.items():
        yield row(f"explorer: {job}", timed(gesture, [stroke + k / 20 for k in range(4)])[0])
    sliders = {
        "labels": saw.LabelExplorer().settings["normal_threshold"],
        "heatmap threshold": saw.HeatmapExplorer(photos=2).threshold,
        "Retinex threshold": layers.threshold,
        "affinity scale": saw.AffinityExplorer(image).color,
        "soften shadows": recolor.soften,
    }
    for job, slider in sliders.items():
        values = np.linspace(slider.min, slider.max, 9)[1:-1].tolist()
        yield row(
            f"explorer: {job} slider",
            timed(
                lambda _, slider=slider, values=values: setattr(slider, "value", values.pop()),
                range(6),
            )[0],
        )
