"""Timing ours and a peer side by side."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

Row = dict[str, str]


def timed(
    function: Callable[[Any], Any], inputs: Sequence[Any], repeats: int = 1
) -> tuple[float, list[Any]]:
    """Mean wall seconds an input (the median of `repeats`), after one call to warm up, and the results."""
    function(inputs[0])
    times = []
    results = []
    for _ in range(repeats):
        start = time.perf_counter()
        results = [function(each) for each in inputs]
        times.append((time.perf_counter() - start) / len(inputs))
    return float(np.median(times)), results


def row(job: str, ours: float, peer: str = "", theirs: float | None = None, check: str = "") -> Row:
    """One line of the table."""
    line = {"job": job, "ours, s": f"{ours:.3g}"}
    if theirs:
        line |= {"peer": peer, "peer, s": f"{theirs:.3g}", "times as fast": f"{theirs / ours:.1f}"}
    return line | {"result": check}
