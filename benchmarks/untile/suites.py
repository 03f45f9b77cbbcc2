"""Races whole gradient steps with and without `untile`. Both run the same code, on `jax.numpy`."""

import importlib.util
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
from benchmarks.untile import blocks, distances, networks, today, today_tuning, tuning
from benchmarks.untile.layers import Model, loss_of
from tfops._jax.programs import pruned
from tfops._untile import work

Steps = dict[str, Callable[..., Any]]


def check_same(name: str, gradient: Any, expected: Any) -> None:
    """Compares norms, since another order of sums moves a few values across a relu's corner."""
    x, y = (np.concatenate([*map(np.ravel, jax.tree.leaves(g))]) for g in (gradient, expected))
    if not np.linalg.norm(x - y) <= 1e-2 * np.linalg.norm(y):
        raise AssertionError(f"{name} is {np.linalg.norm(x - y) / np.linalg.norm(y):.1e} off")


def contest(loss: Callable[..., Any], args: Any, rounds: int, rivals: Steps) -> dict[str, float]:
    """`rivals` are other forms of the gradient step, which race too."""
    steps = {"plain": jax.grad(loss), "untile": jax.grad(tfops.untile(loss)), **rivals}
    traced = {name: jax.jit(step).trace(*args) for name, step in steps.items()}
    compiled = {name: step.lower().compile() for name, step in traced.items()}
    calls = {name: partial(step, *args) for name, step in compiled.items()}
    expected = calls["plain"]()
    for name in ("untile", *rivals):
        check_same(name, calls[name](), expected)
    times = race(calls, rounds, slow_rounds=rounds)
    flops = {name: work.flops(pruned(traced[name].jaxpr).eqns) for name in ("plain", "untile")}
    return {
        "plain ms": times["plain"] * 1e3,
        **{f"{n} MB": _megabytes(compiled[n]) for n in flops},
        "FLOP ratio": flops["plain"] / flops["untile"],
        "speed": times["plain"] / times["untile"],
        **{f"vs {name}": times[name] / times["untile"] for name in rivals},
    }


def by_hand(model: Model) -> Steps:
    return {"hand": jax.grad(loss_of(model.by_hand))} if model.by_hand else {}


def race_models(
    title: str, chosen: list[Model], rounds: int, rivals: Callable[[Model], Steps] = by_hand
) -> Table:
    table = Table(title)
    for model in chosen:
        row = contest(loss_of(model.forward), model.arrays(), rounds, rivals(model))
        table.add(model.name, row)
    return conclude(table)


def conclude(table: Table) -> Table:
    names = [name for name in table.rows[0] if name.startswith(("FLOP", "speed", "vs"))]
    means = {name: mean(table.column(name)) for name in names}
    worst = {f"worst {name}": min(table.column(name)) for name in names if "FLOP" not in name}
    memory = max(row["untile MB"] / row["plain MB"] for row in table.rows if row["plain MB"])
    return table.conclude(means | worst | {"worst share of temporaries": memory})


def held_out(_: Any, rounds: int) -> Iterator[Table]:
    yield race_models("untile: blocks", blocks.BLOCKS, rounds)
    yield race_models("untile: whole networks", networks.NETWORKS, rounds)
    yield race_models("untile: pairwise distances", distances.BLOCKS, rounds)


def of_today(_: Any, rounds: int) -> Iterator[Table]:
    yield race_models("untile: today's networks", today.NETWORKS, rounds)


def forward(_: Any, rounds: int) -> Iterator[Table]:
    table = Table("untile: the forward pass alone")
    for model in [*networks.NETWORKS, *today.NETWORKS]:
        args, ways = model.arrays(), {"plain": model.run, "untile": tfops.untile(model.run)}
        compiled = {name: jax.jit(f).lower(*args).compile() for name, f in ways.items()}
        calls = {name: partial(f, *args) for name, f in compiled.items()}
        check_same("untile", calls["untile"](), calls["plain"]())
        times = race(calls, rounds, slow_rounds=rounds)
        sizes = {f"{name} MB": _megabytes(f) for name, f in compiled.items()}
        table.add(model.name, sizes | {"speed": times["plain"] / times["untile"]})
    yield conclude(table)


def tuned_on(_: Any, rounds: int) -> Iterator[Table]:
    yield race_models("untile: the blocks that it was tuned on", tuning.BLOCKS, rounds)
    yield race_models("untile: the networks that it was tuned on", today_tuning.NETWORKS, rounds)


def enzyme(_: Any, rounds: int) -> Iterator[Table]:
    """Enzyme-JAX runs its full pipeline of StableHLO rewrites over the whole plain step."""
    if not importlib.util.find_spec("enzyme_ad"):
        print("\nEnzyme-JAX is not installed. It needs Python 3.11 and the group `enzyme`.")
        return
    from enzyme_ad.jax import enzyme_jax_ir

    def rivals(model: Model) -> Steps:
        return {"Enzyme": enzyme_jax_ir()(jax.grad(loss_of(model.forward)))}

    for kind, chosen in {"blocks": blocks.BLOCKS, "whole networks": networks.NETWORKS}.items():
        yield race_models(f"untile against Enzyme-JAX: {kind}", chosen, rounds, rivals)


def cost(_: Any, rounds: int) -> Iterator[Table]:
    table = Table("untile: the gradient's own models, most of which have nothing to gain")
    for model in models.MODELS:
        parameters = {name: jnp.array(noise(shape) / 4) for name, shape in model.parameters.items()}
        args = parameters, jnp.array(noise(model.batch))
        loss = partial(model.loss, jnp.tile)
        changed = len({_program(f, args) for f in (loss, tfops.untile(loss))}) - 1
        table.add(model.name, contest(loss, args, rounds, {}) | {"changed": changed})
    yield conclude(table)

    yield race_models("untile: near misses", today_tuning.NEAR_MISSES, rounds)


def compile_time(*_: Any) -> Iterator[Table]:
    chosen = [
        Model("a shared prompt", partial(today_tuning.grpo, by_hand=False, layers=48)),
        Model("grouped queries", partial(networks.transformer, layers=48, shared_heads=2)),
        Model("no copies to remove", partial(networks.transformer, layers=48, shared_heads=8)),
    ]
    table = Table("untile: tracing and compiling the gradient of 48 transformer layers, in seconds")
    for model in chosen:
        table.add(model.name, _time_to_compile(loss_of(model.forward), model.arrays()))
    yield table.conclude({"worst ratio": max(table.column("ratio"))})


def of_others(_: Any, rounds: int) -> Iterator[Table]:
    if not importlib.util.find_spec("jraph"):
        print("\nThe public models are not installed. They need the group `public`.")
        return
    from benchmarks.untile import public

    table = Table("untile: public models")
    for name, make in public.CASES.items():
        loss, twin, args = make()
        plain, untiled, hand = (
            work.flops(pruned(jax.make_jaxpr(jax.grad(f))(*args)).eqns)
            for f in (loss, tfops.untile(loss), twin)
        )
        row = contest(loss, args, rounds, {"hand": jax.grad(twin)})
        table.add(name, row | {"share of twin's saving": (plain - untiled) / (plain - hand)})
    yield conclude(table)

    table = Table("untile: tracing and compiling the gradient of 48 layers, in seconds")
    loss, _, args = public.gpt2(layers=48)
    table.add("transformers' GPT-2", _time_to_compile(loss, args))
    yield table


def _time_to_compile(loss: Callable[..., Any], args: Any) -> dict[str, float]:
    row = {}
    for way, function in {"plain": loss, "untile": tfops.untile(loss)}.items():
        jax.clear_caches()
        start = time.perf_counter()
        lowered = jax.jit(jax.grad(function)).lower(*args)
        row[f"{way} trace"] = time.perf_counter() - start
        lowered.compile()
        row[f"{way} all"] = time.perf_counter() - start
    return row | {"ratio": row["untile all"] / row["plain all"]}


def _megabytes(compiled: Any) -> float:
    return compiled.memory_analysis().temp_size_in_bytes / 1e6


def _program(loss: Callable[..., Any], args: Any) -> str:
    return jax.jit(lambda *args: jax.grad(loss)(*args)).lower(*args).as_text()
