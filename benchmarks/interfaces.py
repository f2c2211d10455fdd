"""Commands from a cold start, on small and large inputs, and the explorers' answers."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from timing import Row, row, timed

import saw_nb as saw
from saw_nb.core.filters import resize

# A child's peak memory starts from its parent's, so a small process stands in between.
MEASURE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def command(job: str, *words: object, **variables: str) -> Row:
    """One run of `saw` in a new process."""
    start, program = time.perf_counter(), Path(sys.executable).with_name("saw")
    line = [sys.executable, "-c", MEASURE, program, *map(str, words)]
    peak = subprocess.check_output(line, env=os.environ | variables)
    return row(job, time.perf_counter() - start, check=f"{int(peak) * 1024 / 1e9:.2f} GB")


def repeated(nyu: Path, guesses: Path, folder: Path, photos: int = 6677) -> int:
    """Link SAW-NYU and its predictions over and over, to SAW's size. Returns the test split's."""
    frames = pd.read_csv(nyu / "frames.csv", dtype=str)
    frames = frames.iloc[np.arange(photos) % len(frames)].reset_index(drop=True)
    for source, suffix in (nyu / "photos", ".jpg"), (nyu / "labels", ".png"), (guesses, "-s.png"):
        (folder / source.name).mkdir(parents=True)
        for new, old in frames.id.items():
            if (original := source.resolve() / f"{old}{suffix}").exists():
                (folder / source.name / f"{new}{suffix}").symlink_to(original)
    frames.assign(id=frames.index).to_csv(folder / "frames.csv", index=False)
    (folder / "annotations.jsonl").write_text("\n")
    return int((frames.split == "test").sum())


def command_rows(data: Path) -> Iterator[Row]:
    """The 24-megapixel photo is an enlarged IIW photo with added grain."""
    small, nyu = data / "photos/26616.png", saw.open_dataset(data / "saw-nyu")
    yield command("saw --help", "--help")
    with tempfile.TemporaryDirectory() as name:
        out, large = Path(name) / "out", Path(name) / "large.jpg"
        saw.write_image(
            large,
            resize(saw.read_image(small), (4000, 6000))
            + np.random.default_rng(0).random((4000, 6000, 1), np.float32) / 50,
        )
        first = "decompose", small, "-o", out / "first"
        yield command("saw decompose, converting the network", *first, XDG_CACHE_HOME=name)
        saw.predict(saw.read_image(small))
        for size, photo, k in ("512 x 340", small, 1), ("24 megapixels", large, 11):
            box = "--box", 100 * k, 50 * k, 400 * k, 300 * k
            for verb, *options in (
                ["decompose"],
                ["predict"],
                ["segment"],
                ["cutout", *box],
                ["recolor", *box, "--color", "teal"],
            ):
                yield command(f"saw {verb}, {size}", verb, photo, *options, "-o", out)
        yield command(
            "saw decompose --method retinex, 512 x 340",
            "decompose",
            small,
            "--method",
            "retinex",
            "-o",
            out,
        )
        for count in 8, 80:
            yield command(
                f"saw decompose, {count} photos",
                "decompose",
                *map(nyu.photo_path, nyu.ids()[:count]),
                "-o",
                out / str(count),
            )
        (out / "guess").mkdir()
        for photo in nyu.ids():
            saw.write_image(out / "guess" / f"{photo}-s.png", nyu.photo(photo)[..., 1])
        yield command(
            f"saw score, {len(nyu.ids())} photos", "score", out / "guess", "--data", nyu.root
        )
        count = repeated(nyu.root, out / "guess", big := out / "big")
        yield command(f"saw score, {count} of 6677 photos", "score", big / "guess", "--data", big)


def widget_rows(data: Path) -> Iterator[Row]:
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
