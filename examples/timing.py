"""Times calls side by side."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import jax


def milliseconds(functions: dict[str, Callable[..., Any]], *args: Any) -> dict[str, float]:
    """Each function's median time. They take turns, and the first turn, which compiles, is free."""
    times: dict[str, list[float]] = {name: [] for name in functions}
    for _ in range(10):
        for name, function in functions.items():
            start = time.perf_counter()
            jax.block_until_ready(function(*args))
            times[name].append(time.perf_counter() - start)
    return {name: 1e3 * statistics.median(values[1:]) for name, values in times.items()}


def report_gain(plain: Callable[..., Any], untiled: Callable[..., Any], *args: Any) -> None:
    before, after = milliseconds({"plain": plain, "untiled": untiled}, *args).values()
    print(f"As written {before:.0f} ms, untiled {after:.0f} ms: {before / after:.2f} times as fast")
