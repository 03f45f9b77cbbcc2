"""The tile gradient on random steps: each strategy for the fit, and the rules that choose one."""

import itertools
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import tfops
from benchmarks import earlier, peers
from benchmarks.draws import HARD, STORED, Step, random_steps
from benchmarks.models import Tile
from benchmarks.race import Table, check_close, mean, noise, race, seconds
from benchmarks.shapes import Case
from tfops._kernels import cpu, portable
from tfops._kernels.tiling import Tiling

_TIMED = 0.004  # A call is repeated until it fills about so many seconds.
_FAR_BEHIND = 4  # A slow contender that takes so many times the best's time is timed only twice.
_FIGURES = {"mean": mean, "5th percentile": partial(np.percentile, q=5), "worst": min}


def _forced(strategy: cpu.Strategy) -> Tile:
    def tile(x: jax.Array, multiples: list[int]) -> jax.Array:
        tiling = Tiling(x.shape, tuple(multiples))

        @jax.custom_gradient
        def copy(x: jax.Array) -> Any:
            return portable.copy_tiles(x, tiling=tiling), lambda g: cpu.sum_by(strategy, g, tiling)

        return copy(x)

    return tile


def _measure(step: Step, tiles: dict[str, Tile], rounds: int) -> tuple[dict[str, float], ...]:
    """The speed of each tile against the better peer, and its compile time against `jnp.tile`'s."""
    host = noise(step.view, step.dtype)
    arrays = jnp.array(noise(step.case.shape, step.dtype)), jnp.array(host)
    calls: dict[str, Callable[[], Any]] = {}
    compiling = {}
    for name, tile in {"jax.numpy": jnp.tile, **tiles}.items():
        start = time.perf_counter()
        calls[name] = partial(jax.jit(step.gradient(tile)).lower(*arrays).compile(), *arrays)
        compiling[name] = time.perf_counter() - start
    if step.dtype == "float32":  # In 16 bits, jax.numpy is no judge.
        for name in tiles:  # A gradient can cancel to 0, so the 1 sets the least scale.
            found = (np.hstack([1, *map(np.ravel, calls[n]())]) for n in (name, "jax.numpy"))
            check_close(*found, 1e-3)
    if step.use == STORED and peers.ON_CPU:
        calls["PyTorch"] = peers.torch_gradient(step.case, host.reshape(step.case.tiled_shape))
    times = {name: min(seconds(call), seconds(call)) for name, call in calls.items()}
    best = min(times.values())
    limit = _FAR_BEHIND * max(best, _TIMED)
    close = {name: call for name, call in calls.items() if times[name] < limit}
    times |= race(close, rounds, repeats=max(1, int(_TIMED / best)))
    jax.clear_caches()
    peer = min(times["jax.numpy"], times.get("PyTorch", np.inf))
    return (
        {name: peer / times[name] for name in tiles},
        {name: compiling[name] / compiling["jax.numpy"] for name in tiles},
    )


def _race(title: str, tiles: dict[str, Tile], steps: Iterable[Step], rounds: int) -> Table:
    table, compiling = Table(f"{title}: speed against the faster of jax.numpy and PyTorch"), []
    for step in steps:
        speeds, ratios = _measure(step, tiles, rounds)
        table.add(step.name, speeds | {"compile": ratios["tfops"]})
        compiling += [ratios["tfops"]] * (step.dtype == "float32" and step.use == STORED)
    summary = {
        f"{name}, {key}": f(table.column(name)) for name in tiles for key, f in _FIGURES.items()
    }
    if compiling:
        summary["compile time of the float32 gradient alone"] = mean(compiling)
    return table.conclude(summary)


def each(_: list[Case], rounds: int) -> Iterator[Table]:
    """The draw on which to fit `cpu.choose`."""
    tiles = {"tfops": tfops.tile} | {each.name: _forced(each) for each in cpu.Strategy}
    yield _race("Each strategy", tiles, itertools.islice(random_steps(0), 300), rounds)


def chosen(_: list[Case], rounds: int) -> Iterator[Table]:
    """The control is `jnp.tile` again. Where PyTorch does not race, its spread is all noise."""
    tiles = {"tfops": tfops.tile, "control": jnp.tile}
    yield _race("Hard steps", tiles, HARD, rounds)
    yield _race("A fresh draw", tiles, itertools.islice(random_steps(3), 200), rounds)


def against(commit: str, rounds: int) -> Iterator[Table]:
    table = Table(f"The tile gradient's speed against that of {commit}")
    with tempfile.TemporaryDirectory() as folder:
        tiles = {"tfops": tfops.tile, "earlier": earlier.load(commit, Path(folder)).tile}
        for step in [*HARD, *itertools.islice(random_steps(2), 60)]:
            speeds, _ = _measure(step, tiles, rounds)
            table.add(step.name, {"speed": speeds["tfops"] / speeds["earlier"]})
    yield table.conclude({key: f(table.column("speed")) for key, f in _FIGURES.items()})
