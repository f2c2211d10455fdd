"""How labels and campaigns grow with their input, and how rebuilt shape edges match SAW-NYU's.

python benchmarks/labelling.py [SAW-NYU]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from skimage.data import stereo_motorcycle

import saw_nb as saw
from saw_nb.core.classes import SHAPE_EDGE
from saw_nb.core.filters import dilate, resize, resize_labels
from saw_nb.crowd.campaign import Campaign
from saw_nb.crowd.known import known_questions
from saw_nb.crowd.questions import REGION_CHECKS
from saw_nb.data.datasets import open_dataset

SQUARE = [[0.1, 0.1], [0.4, 0.1], [0.4, 0.5], [0.1, 0.5]]


def seconds(action):
    """The CPU time of one call."""
    start = time.process_time()
    action()
    return time.process_time() - start


def labels(scale):
    """Labels from depth and ten regions, for a photo of `scale` times 512 x 345 pixels."""
    photo, _, disparity = stereo_motorcycle()
    shape = round(345 * scale**0.5), round(512 * scale**0.5)
    photo = resize(photo, shape)
    depth = resize_labels(192 / (disparity + 31), shape)
    regions = [np.multiply(SQUARE, shape[::-1])] * 10
    saw.make_labels(photo, regions=regions)  # loads the compiled kernels
    return seconds(lambda: saw.make_labels(photo, regions=regions, depth=depth))


def campaign(scale):
    """An answer and the next question, among `scale` times 1,000 answers by three workers."""
    known_questions()
    with tempfile.TemporaryDirectory() as name:
        group = Campaign(name, votes=3)
        photo, _ = group.album.add(np.full((300, 400), 0.5), "wall")
        Path(name, "answers").mkdir()
        group.ledger.answer("a", "work", "region", photo, SQUARE)
        drawing = next(Path(name).glob("answers/*")).read_text()
        for number in range(100 * scale):
            Path(name, f"answers/{number}-r.json").write_text(drawing)
            for worker in "abc":
                for task, value in REGION_CHECKS.items():
                    Path(name, f"answers/{number}-{worker}{task}.json").write_text(
                        f'{{"worker": "{worker}", "kind": "work", "task": "{task}", '
                        f'"item": "{number}-r", "value": {str(value).lower()}, "right": null}}'
                    )
        asked = group.next_question("a")
        return seconds(lambda: (group.answer("a", True, asked), group.next_question("a")))


def agreement(folder):
    """Shape edges rebuilt from 8-bit depth, against the stored ones, on every ninth validation photo."""
    data = open_dataset(folder)
    counts = np.zeros(4)
    for photo in data.ids("val")[::9]:
        stored = data.labels(photo) == SHAPE_EDGE
        rebuilt = data.fresh_labels(photo) == SHAPE_EDGE
        masks = rebuilt, stored, rebuilt & dilate(stored, 3), stored & dilate(rebuilt, 3)
        counts += [mask.sum() for mask in masks]
    ours, theirs, right, found = counts
    print(f"rebuilt {ours:,.0f} pixels, stored {theirs:,.0f}")
    print(
        f"within 3 px of the other: {right / ours:.0%} of rebuilt, {found / theirs:.0%} of stored"
    )


if __name__ == "__main__":
    for measure in labels, campaign:
        usual = measure(1)
        large = measure(10)
        print(f"{measure.__name__}: {usual:.3f} and {large:.3f} CPU s, {large / usual:.1f} times")
    if len(sys.argv) > 1:
        agreement(sys.argv[1])
