"""Races whole gradient steps with and without `untile`. Both run the same code, on `jax.numpy`."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import tfops
from benchmarks import models
from benchmarks.race import Table, mean, noise, race
from benchmarks.untile import blocks, networks, tuning
from benchmarks.untile.layers import Model, loss_of


def check_same(name: str, gradient: Any, expected: Any) -> None:
    """Compares norms, since another order of sums moves a few values across a relu's corner."""
    x, y = (np.concatenate([*map(np.ravel, jax.tree.leaves(g))]) for g in (gradient, expected))
    if not np.linalg.norm(x - y) <= 1e-2 * np.linalg.norm(y):
        raise AssertionError(f"{name} is {np.linalg.norm(x - y) / np.linalg.norm(y):.1e} off")


def contest(
    loss: Callable[..., Any], args: Any, rounds: int, by_hand: Callable[..., Any] | None = None
) -> dict[str, float]:
    steps = {"plain": jax.grad(loss), "untile": jax.grad(tfops.untile(loss))}
    if by_hand:
        steps["by hand"] = jax.grad(by_hand)
    compiled = {name: jax.jit(step).lower(*args).compile() for name, step in steps.items()}
    calls = {name: partial(step, *args) for name, step in compiled.items()}
    for name, call in calls.items():
        check_same(name, call(), calls["plain"]())
    times = race(calls, rounds)
    row = {f"{name} ms": seconds * 1e3 for name, seconds in times.items()}
    for name in ("plain", "untile"):
        row[f"{name} MB"] = compiled[name].memory_analysis().temp_size_in_bytes / 1e6
    row["speed"] = times["plain"] / times["untile"]
    return row | ({"vs hand": times["by hand"] / times["untile"]} if by_hand else {})


def race_models(title: str, chosen: list[Model], rounds: int) -> Table:
    table = Table(title)
    for model in chosen:
        by_hand = model.by_hand and loss_of(model.by_hand)
        table.add(model.name, contest(loss_of(model.forward), model.arrays(), rounds, by_hand))
    summary = {"speed": mean(table.column("speed")), "worst speed": min(table.column("speed"))}
    if chosen[0].by_hand:
        against = table.column("vs hand")
        summary |= {"speed against by hand": mean(against), "worst against by hand": min(against)}
    return table.conclude(summary)


def held_out(_: Any, rounds: int) -> Iterator[Table]:
    yield race_models("untile: blocks", blocks.BLOCKS, rounds)
    yield race_models("untile: whole networks", networks.NETWORKS, rounds)


def tuned_on(_: Any, rounds: int) -> Iterator[Table]:
    yield race_models("untile: the blocks that it was tuned on", tuning.BLOCKS, rounds)


def cost(_: Any, rounds: int) -> Iterator[Table]:
    table = Table("untile: the gradient's own models, most of which have nothing to gain")
    for model in models.MODELS:
        parameters = {name: jnp.array(noise(shape) / 4) for name, shape in model.parameters.items()}
        args = parameters, jnp.array(noise(model.batch))
        loss = partial(model.loss, jnp.tile)
        changed = len({_program(f, args) for f in (loss, tfops.untile(loss))}) - 1
        table.add(model.name, contest(loss, args, rounds) | {"changed": changed})
    speeds = table.column("speed")
    yield table.conclude({"speed": mean(speeds), "worst speed": min(speeds)})

    table = Table("untile: tracing and compiling the gradient of 48 transformer layers, in seconds")
    for name, shared_heads in {"grouped queries": 2, "no copies to remove": 8}.items():
        model = Model(name, partial(networks.transformer, layers=48, shared_heads=shared_heads))
        args, row = model.arrays(), {}
        for way, wrap in {"plain": lambda f: f, "untile": tfops.untile}.items():
            jax.clear_caches()
            start = time.perf_counter()
            lowered = jax.jit(jax.grad(wrap(loss_of(model.forward)))).lower(*args)
            row[f"{way} trace"] = time.perf_counter() - start
            lowered.compile()
            row[f"{way} all"] = time.perf_counter() - start
        table.add(name, row | {"ratio": row["untile all"] / row["plain all"]})
    yield table.conclude({"worst ratio": max(table.column("ratio"))})


def _program(loss: Callable[..., Any], args: Any) -> str:
    return jax.jit(lambda *args: jax.grad(loss)(*args)).lower(*args).as_text()
