"""Try other settings for GrabCut's default on the validation boxes.

Usage: python benchmarks/tune_grabcut.py DATA NAME=VALUE...   Each is tried alone, beside `Tuning`'s own.
"""

import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from boxes import boxes
from public_sets import box_error

from saw_nb.core.checks import Box
from saw_nb.graph.descent import Sides
from saw_nb.graph.grabcut import ROUNDS, TUNING, Cutter


def main(data: Path, changes: list[str]) -> None:
    """Print the percentage of the box that is wrong, for each source."""
    tunings = {"as shipped": TUNING}
    for change in changes:
        name, value = change.split("=")
        tunings[change] = replace(TUNING, **{name: type(getattr(TUNING, name))(value)})
    errors = defaultdict(list)
    for thing, box in boxes(data):
        if thing.validation:
            beyond = ~Box(*box).mask(thing.mask.shape)
            pins = Sides(np.zeros_like(beyond), beyond)
            for change, tuning in tunings.items():
                found = Cutter(thing.image, beyond, tuning=tuning).cut(pins, ROUNDS["default"]).mask
                errors[change, thing.source].append(box_error(found, box, 255 * thing.mask))
    print(pd.Series({key: 100 * np.mean(each) for key, each in errors.items()}).unstack().round(2))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
