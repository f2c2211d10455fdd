"""Fit the model that tells GrabCut's default which parts of a box are the object.

Usage: python benchmarks/fit_objectness.py DATA. About five CPU minutes and 4 GB.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf
from boxes import boxes
from safetensors.numpy import save_file

from saw_nb.core.arrays import Array, Rng
from saw_nb.core.checks import Box
from saw_nb.graph.grabcut import Cutter
from saw_nb.graph.objectness import MOST_PARTS, ROUNDS, Parts, evidence, log_odds, part_means

WEIGHTS = Path(__file__).parents[1] / "saw_nb/weights/objectness.safetensors"
HIDDEN = 32  # the length of a part's vector
MESSAGE = 8  # and of each message
BATCH = 8
EPOCHS = 16
WITH_STROKES = 0.3  # the share of boxes that are also shown corrections
ROUGH = {"NYUv2", "rooms", "BSDS500 regions"}  # less like what people cut out: they count half


class Example(NamedTuple):
    """One box, or a batch of them, padded to `MOST_PARTS`."""

    known: Array
    kinds: Array
    truth: Array  # the share of each part's pixels in the box that are the object
    stake: Array  # each part's share of the box


def example(source: str, parts: Parts, known: Array, kinds: list[Array], shares: Array) -> Example:
    """`shares` has each part's share on the object, and in the box."""
    spare = MOST_PARTS - len(known)
    counted = shares[:, 1] + 0.05 * (1 - shares[:, 1])  # a little is learned outside the box too
    stake = counted * parts.sizes / (shares[:, 1] @ parts.sizes)
    if source in ROUGH:
        stake /= 2
    return Example(
        np.pad(known, ((0, spare), (0, 0))),
        np.pad(kinds, ((0, 0), (0, spare), (0, spare))),
        np.pad((shares[:, 0] / counted).clip(0, 1), (0, spare)).astype(np.float32),
        np.pad(stake, (0, spare)).astype(np.float32),
    )


def examples(data: Path) -> Iterator[tuple[bool, Example]]:
    """Each box as GrabCut sees it, and whether it is for validation."""
    for thing, box in boxes(data):
        beyond = ~Box(*box).mask(thing.mask.shape)
        cutter = Cutter(thing.image, beyond)
        judge = cutter.judge
        shares = part_means(judge.parts, [thing.mask[cutter.window], ~beyond[cutter.window]])
        yield thing.validation, example(thing.source, judge.parts, judge.known, judge.kinds, shares)


def batches(chosen: list[Example], rng: Rng) -> list[Example]:
    """Shuffled, with the links as one tensor of each kind. Empties `chosen`, to save memory."""
    chosen[:] = [chosen[i] for i in rng.permutation(len(chosen))]
    found = []
    while len(chosen) >= BATCH:
        batch = Example(*map(np.stack, zip(*(chosen.pop() for _ in range(BATCH)), strict=True)))
        found.append(batch._replace(kinds=tf.unstack(batch.kinds, axis=1)))
    return found


def first_weights(clues: int, kinds: int, rng: Rng) -> dict[str, tf.Variable]:
    """Random, and small enough that each round at first changes little."""
    shapes = {"in": (clues + 2 + 3 * kinds, HIDDEN), "in_bias": (HIDDEN,)}
    shapes |= {"out": (HIDDEN, 1), "out_bias": (1,)}
    for step in range(ROUNDS):
        shapes |= {f"own{step}": (HIDDEN, HIDDEN), f"bias{step}": (HIDDEN,)}
        shapes[f"update{step}"] = HIDDEN, HIDDEN
        for k in range(kinds):
            shapes[f"send{step}_{k}"] = HIDDEN, MESSAGE
            shapes[f"receive{step}_{k}"] = MESSAGE, HIDDEN
    return {
        name: tf.Variable(rng.normal(0, 0.13 if len(shape) == 2 else 0, shape), dtype=tf.float32)
        for name, shape in shapes.items()
    }


def corrections(batch: Example, wrong: Array, rng: Rng) -> Array:
    """Marks on a few parts of some boxes: mostly on what was `wrong` last time, as a person's are."""
    marks = np.zeros((BATCH, MOST_PARTS, 2), np.float32)
    for box in np.flatnonzero(rng.random(BATCH) < WITH_STROKES):
        chances = np.sqrt(batch.stake[box].astype(float)) * (wrong[box] ** 2 + 0.02)
        marked = rng.choice(MOST_PARTS, rng.integers(1, 8), p=chances / chances.sum())
        marks[box, marked, (batch.truth[box, marked] < 0.5).astype(int)] = 1
    return marks


def fit(training: list[Example], validation: list[Example], rng: Rng) -> None:
    """Fit on batches, and write the weights into the package after each epoch."""
    weights = first_weights(training[0].known.shape[2], len(training[0].kinds), rng)
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, EPOCHS * len(training), warmup_target=4e-3, warmup_steps=50
    )
    optimizer = keras.optimizers.AdamW(rate, weight_decay=0.1, global_clipnorm=1)

    @tf.function
    def odds_for(batch: Example, marks: Array) -> tf.Tensor:
        inputs = evidence(batch.known, batch.kinds, marks, keras.ops)
        return log_odds(weights, inputs, batch.kinds, keras.ops)

    @tf.function
    def step(batch: Example, marks: Array) -> tf.Tensor:
        with tf.GradientTape() as tape:
            odds = odds_for.python_function(batch, marks)
            losses = tf.nn.sigmoid_cross_entropy_with_logits(batch.truth, odds)
            loss = tf.reduce_sum(batch.stake * losses) / BATCH
        optimizer.apply(tape.gradient(loss, list(weights.values())), list(weights.values()))
        return abs(tf.sigmoid(odds) - batch.truth)

    def error(batch: Example) -> float:
        found = odds_for(batch, np.zeros((BATCH, MOST_PARTS, 2), np.float32)).numpy() > 0
        return np.average(abs(found - batch.truth), weights=batch.stake)

    wrong = np.zeros((len(training), BATCH, MOST_PARTS))
    for epoch in range(EPOCHS):
        for n in rng.permutation(len(training)):
            wrong[n] = step(training[n], corrections(training[n], wrong[n], rng))
        save_file({name: each.numpy() for name, each in weights.items()}, WEIGHTS)
        errors = [np.mean(list(map(error, some))) for some in (training[:10], validation)]
        print(f"epoch {epoch + 1}: {errors[0]:.2%} wrong; validation {errors[1]:.2%}", flush=True)


def main(data: Path) -> None:
    """Gather the boxes, and fit."""
    rng = np.random.default_rng(0)
    training, validation = [], []
    for held, each in examples(data):
        (validation if held else training).append(each)
    fit(batches(training, rng), batches(validation, rng), rng)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
