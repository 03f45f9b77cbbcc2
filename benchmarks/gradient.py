"""The tile gradient: alone, and inside whole model steps."""

import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import tfops
from benchmarks import peers
from benchmarks.models import MODELS, PRIME_COPIES, Model
from benchmarks.race import Table, bandwidth, check_close, copying, mean, noise, race
from benchmarks.shapes import Case
from tfops._kernels import cpu
from tfops._kernels.tiling import Tiling

ROUNDINGS = {"float32": 4, "bfloat16": 1}  # What tfops promises, where the sum is its own.
PEERS = ("jax.numpy", "TensorFlow", "PyTorch", "NumPy")


def compile_gradient(tile: Callable[..., Any], case: Case, dtype: str) -> tuple[Any, float]:
    """The compiled gradient, and the seconds that tracing, lowering and compiling it took."""
    x, g = (jax.ShapeDtypeStruct(shape, dtype) for shape in (case.shape, case.tiled_shape))
    start = time.perf_counter()
    transposed = jax.linear_transpose(lambda x: tile(x, case.multiples), x)
    compiled = jax.jit(lambda g: transposed(g)[0]).lower(g).compile()
    return compiled, time.perf_counter() - start


def errors(case: Case, g: np.ndarray, calls: peers.Calls) -> dict[str, float]:
    """Each contender's worst error, in roundings of the sum of the terms' magnitudes."""
    exact, magnitude = case.sum_copies(g, np.float64), case.sum_copies(np.abs(g), np.float64)
    rounding = float(jnp.finfo(g.dtype).eps) / 2 * magnitude
    found = {
        name: float(np.max(np.abs(peers.to_numpy(call()) - exact) / rounding))
        for name, call in calls.items()
    }
    # Peers promise nothing, nor does XLA's float32 sum. Any true sum meets their bound.
    is_own = peers.ON_CPU and cpu.choose(Tiling(*case[1:]), g.dtype) is not cpu.Strategy.XLA
    copies, promised = g.size // exact.size, is_own or g.dtype != np.float32
    for name, error in found.items():
        if not error <= (ROUNDINGS[g.dtype.name] if name == "tfops" and promised else copies):
            raise AssertionError(f"{name} is {error} roundings off on {case}")
    return found


def alone(cases: list[Case], rounds: int) -> Iterator[Table]:
    for dtype in ROUNDINGS:
        table = Table(f"Gradient in {dtype}: time in reads of the cotangent")
        worst: dict[str, float] = {}
        for case in cases:
            host = noise(case.tiled_shape, dtype)
            g = jnp.array(host)
            ours, our_seconds = compile_gradient(tfops.tile, case, dtype)
            theirs, their_seconds = compile_gradient(jnp.tile, case, dtype)
            calls = {"tfops": partial(ours, g), "jax.numpy": partial(theirs, g)}
            calls |= peers.gradients(case, host)
            for name, error in errors(case, host, calls).items():
                worst[name] = max(error, worst.get(name, 0))
            read = partial(jax.jit(jnp.sum).lower(g).compile(), g)
            times = race(
                {"read": read, "copy": copying(g), "again": calls["tfops"], **calls}, rounds
            )
            table.add(
                case.name,
                {
                    "MB": host.nbytes / 1e6,
                    "read ms": times["read"] * 1e3,
                    **{name: times[name] / times["read"] for name in calls},
                    "bandwidth": bandwidth(1 + 1 / math.prod(case.multiples), times),
                    "vs best": min(times.get(name, np.inf) for name in PEERS) / times["tfops"],
                    "noise": max(times["again"] / times["tfops"], times["tfops"] / times["again"]),
                    "compile": our_seconds / their_seconds,
                    "memory": ours.memory_analysis().temp_size_in_bytes / host.nbytes,
                },
            )
        yield table.conclude(
            {
                **{f"{name}, in reads": mean(table.column(name)) for name in worst},
                "speed against the best peer": mean(table.column("vs best")),
                "worst shape against its best peer": min(table.column("vs best")),
                "share of a copy's bandwidth": mean(table.column("bandwidth")),
                "noise (tfops against itself)": mean(table.column("noise")),
                "noise, worst shape": max(table.column("noise")),
                "compile time against jax.numpy": mean(table.column("compile")),
                "compile time, worst shape": max(table.column("compile")),
                "most temporary memory, in cotangents": max(table.column("memory")),
                **{f"{name}, worst error in roundings": error for name, error in worst.items()},
            }
        )


def steps(_: list[Case], rounds: int) -> Iterator[Table]:
    yield race_steps("Whole gradient steps", MODELS, rounds)
    yield race_steps("Whole gradient steps, with a prime number of copies", PRIME_COPIES, rounds)


def race_steps(title: str, models: list[Model], rounds: int) -> Table:
    table = Table(title)
    for model in models:
        parameters = {name: jnp.array(noise(shape) / 4) for name, shape in model.parameters.items()}
        batch = jnp.array(noise(model.batch))
        ours, theirs = (
            partial(jax.jit(jax.grad(partial(model.loss, tile))), parameters, batch)
            for tile in (tfops.tile, jnp.tile)
        )
        check_close(ours(), theirs(), 1e-3)
        times = race({"tfops": ours, "again": ours, "jnp.tile": theirs}, rounds)
        speed = times["jnp.tile"] / times["tfops"]
        table.add(
            model.name, {f"{name} ms": t * 1e3 for name, t in times.items()} | {"speed": speed}
        )
    speeds = table.column("speed")
    return table.conclude({"speed against jnp.tile": mean(speeds), "worst model": min(speeds)})
