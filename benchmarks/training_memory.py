"""Peak memory of training the paper's network on as many photos as SAW has.

    python benchmarks/training_memory.py SAW_NYU [DISTINCT]

The set is DISTINCT photos of SAW_NYU, repeated by symbolic links. Each copy's hypercolumns are held
separately, so the memory is that of different photos. The time is not: a copy's are read from disk.
"""

import resource
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

import saw_nb as saw

SPLITS = ["train"] * 4142 + ["val"] * 836 + ["test"] * 1699  # section 4.3


def repeated(source: Path, distinct: int, folder: Path) -> None:
    photos = cycle(saw.open_dataset(source).ids("train")[:distinct])
    for kind in "photos", "labels":
        (folder / kind).mkdir(parents=True)
    for number, photo in zip(range(len(SPLITS)), photos, strict=False):
        (folder / f"photos/{number}.jpg").symlink_to(source / f"photos/{photo}.jpg")
        (folder / f"labels/{number}.png").symlink_to(source / f"labels/{photo}.png")
    rows = "".join(f"{number},{split}\n" for number, split in enumerate(SPLITS))
    (folder / "frames.csv").write_text("id,split\n" + rows)


def main(source: str, distinct: str = "660") -> None:
    with tempfile.TemporaryDirectory() as name:
        repeated(Path(source).resolve(), int(distinct), Path(name) / "data")
        saw.train(Path(name) / "data", Path(name) / "model", model="vgg16", steps=50)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9  # Linux counts KiB
    print(f"{len(SPLITS)} photos: peak {peak:.1f} GB, {time.process_time():.0f} CPU s")


if __name__ == "__main__":
    main(*sys.argv[1:])
