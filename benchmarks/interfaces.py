"""Commands from a cold start, on small and large inputs, and the cost of files."""

import operator
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from timing import Row, row, timed

import saw_nb as saw
from saw_nb.app.jobs import decompose_file
from saw_nb.core.arrays import Image
from saw_nb.core.filters import resize
from saw_nb.data.datasets import Dataset

# A child's peak memory starts from its parent's, so a small process stands in between.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def run(*words: object) -> tuple[float, float]:
    """The seconds and the peak gigabytes of one run of `saw` in a new process."""
    program = Path(sys.executable).with_name("saw")
    printed = subprocess.check_output([sys.executable, "-c", MEASURE, program, *map(str, words)])
    seconds, kibibytes = map(float, printed.split())
    return seconds, kibibytes * 1024 / 1e9


def command(job: str, *words: object) -> Row:
    """One run as a row."""
    seconds, gigabytes = run(*words)
    return row(job, seconds, check=f"{gigabytes:.2f} GB")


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


def start_rows(data: Path) -> Iterator[Row]:
    """`saw decompose` in a new process, against the same work in a warm one. Medians of five."""
    photo = data / "photos/26616.png"
    with tempfile.TemporaryDirectory() as name:
        out = Path(name)
        work, _ = timed(lambda stem: decompose_file(photo, stem), [out / "warm"], repeats=5)
        whole = np.median([run("decompose", photo, "-o", out / str(i))[0] for i in range(5)])
    yield row("saw decompose, 512 x 340", whole, check=f"{work:.2f} s of it is the work")


def photo_rows(small: Path, out: Path) -> Iterator[Row]:
    """The 24-megapixel photo is an enlarged IIW photo with added grain."""
    grain = np.random.default_rng(0).random((4000, 6000, 1), np.float32) / 50
    enlarged = resize(saw.read_image(small), grain.shape)
    large = out / "large.jpg"
    saw.write_image(large, np.minimum(enlarged + grain, 1))
    for size, photo, zoom in ("512 x 340", small, 1), ("24 megapixels", large, 11):
        box = "--box", *(zoom * corner for corner in (100, 50, 400, 300))
        options = {
            "decompose": [],
            "predict": [],
            "segment": [],
            "cutout": box,
            "recolor": [*box, "--color", "teal"],
        }
        for verb, words in options.items():
            yield command(f"saw {verb}, {size}", verb, photo, *words, "-o", out)
    retinex = "decompose", small, "--method", "retinex", "-o", out
    yield command("saw decompose --method retinex, 512 x 340", *retinex)


def dataset_rows(nyu: Dataset, out: Path) -> Iterator[Row]:
    """Batches and scores. What is scored is each photo's green channel."""
    photos = nyu.ids()
    for count in 8, 80:
        words = "decompose", *map(nyu.photo_path, photos[:count]), "-o", out / str(count)
        yield command(f"saw decompose, {count} photos", *words)
    for photo in photos:
        saw.write_image(out / "guess" / f"{photo}-s.png", nyu.photo(photo)[..., 1])
    yield command(f"saw score, {len(photos)} photos", "score", out / "guess", "--data", nyu.root)
    big = out / "big"
    count = repeated(nyu.root, out / "guess", big)
    yield command(f"saw score, {count} of 6677 photos", "score", big / "guess", "--data", big)


def command_rows(data: Path) -> Iterator[Row]:
    """Every command."""
    yield command("saw --help", "--help")
    with tempfile.TemporaryDirectory() as name:
        yield from photo_rows(data / "photos/26616.png", Path(name))
        yield from dataset_rows(saw.open_dataset(data / "saw-nyu"), Path(name))


def file_seconds(image: Image, out: Path) -> dict[str, float]:
    """How long each reader and writer takes for one picture."""
    layers = saw.decompose(image, "constant-r")
    jobs: dict[str, Callable[[], object]] = {}
    for kind in "jpg", "png", "exr":
        path = out / f"picture.{kind}"
        jobs[f"write_image, {kind}"] = partial(saw.write_image, path, image, linear=kind == "exr")
        jobs[f"read_image, {kind}"] = partial(saw.read_image, path)
    for format in "png", "npz", "exr", "multiply":
        jobs[f"write_layers, {format}"] = partial(saw.write_layers, out / format, layers, format)
        jobs[f"read_layers, {format}"] = partial(saw.read_layers, out / format)
    return {name: timed(operator.call, [job], repeats=3)[0] for name, job in jobs.items()}


def file_rows(data: Path) -> Iterator[Row]:
    """Readers and writers at 512 x 384, and at ten times the pixels."""
    photo = saw.read_image(data / "large-photos/kitchen.jpg")
    with tempfile.TemporaryDirectory() as name:
        usual = file_seconds(resize(photo, (384, 512)), Path(name))
        tenfold = file_seconds(resize(photo, (1214, 1619)), Path(name))
    for job, seconds in usual.items():
        growth = tenfold[job] / seconds
        yield row(job, seconds, check=f"{growth:.1f} times as long for 10 times the pixels")
