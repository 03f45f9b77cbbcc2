"""Rules for `jit` and `shard_map`."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax import Array

from tfops._jax.equations import (
    Equation,
    bind,
    defined_at,
    has_options,
    is_inlined,
    is_plain_call,
    shardings_of,
)
from tfops._jax.programs import trace
from tfops._untile.forms.form import NoRule
from tfops._untile.interpreter import Interpreter, attempt
from tfops._untile.past.origins import is_in_library
from tfops._untile.values import Value, as_argument


def inline(interpreter: Interpreter, eqn: Equation, operands: list[Value]) -> list[Value] | None:
    """Runs the body of a `jit` in place, unless it says more than what to compute."""
    if not is_plain_call(eqn):
        return None
    body, has_copies = eqn.params["jaxpr"], not all(x.is_plain for x in operands)
    if body in interpreter.unimproved and not has_copies:
        return interpreter.as_written(eqn, operands)
    is_library = is_in_library(defined_at(body))
    inner = interpreter.fork(caller=interpreter.site(eqn) if is_library else interpreter.caller)
    arguments = [*map(as_argument, operands)]
    if is_inlined(eqn):  # JAX would do the same, so the program stays as it was.
        results = inner.run(body, arguments)
    else:
        may_run_twice = is_library and not eqn.effects
        found = _call(inner, eqn, arguments, may_run_twice)
        results = interpreter.as_written(eqn, operands) if found is None else found
    interpreter.journal.add(inner.journal)
    # The libraries' small functions, such as `jnp.matmul`, may yet gain on other operands.
    looks_back = is_library and interpreter.looks_back(body)
    if not (has_copies or looks_back or inner.journal.gains or any(x.form for x in results)):
        interpreter.unimproved.add(body)
    return results


def _call(
    inner: Interpreter, eqn: Equation, operands: list[Value], may_run_twice: bool
) -> list[Value] | None:
    """For a `jit` that stays a call. A small one may run again, for its results' forms."""
    with jax.named_scope(f"jit({eqn.params['name']})"):
        if (traced := _traced(inner, eqn, operands)) is None:
            return None
        run, results = traced
        has_forms = not all(y.is_plain for y in results)
        if inner.journal.gains or (has_forms and not may_run_twice):
            return run(*map(_contents, operands))
        results = run(*map(_contents, operands)) if has_forms else results
    arrays = bind(eqn, *(x.array for x in operands))
    return [dataclasses.replace(y, array=x) for x, y in zip(arrays, results, strict=True)]


def _contents(x: Value) -> dict[str, Any]:
    return {"array": x.array, "form": x.form, "terms": x.terms, "pending": x.pending}


def _traced(
    inner: Interpreter, eqn: Equation, operands: list[Value]
) -> tuple[Callable[..., list[Value]], list[Value]] | None:
    """The rewritten body, and its results' types. A model's layers share it where they can."""

    def body(*contents: Any) -> list[Value]:
        pairs = zip(contents, operands, strict=True)
        return inner.run(eqn.params["jaxpr"], [dataclasses.replace(x, **own) for own, x in pairs])

    types = jax.tree.map(jax.typeof, [*map(_contents, operands)])
    leaves, tree = jax.tree.flatten(types)
    key = eqn.params["jaxpr"], tree, *leaves, *((x.saved > 0, x.tiles) for x in operands)
    if key in inner.trials:
        traced, journal = inner.trials[key]
        inner.journal.add(journal)
        return traced
    if (program := attempt(eqn, body, *types)) is None:
        return None
    # What was learnt by looking back past an operand holds for this call alone. So does the claim
    # that two forms have the same indices.
    looked_back = any(x.origin and x.origin.opened for x in operands)
    has_indices = any(y.form.cores != jax.tree.leaves(y.form) for y in program.results if y.form)
    if looked_back or has_indices or program.closure or eqn.effects:
        return program, program.results
    inner.trials[key] = (program.inlined(), program.results), inner.journal
    return inner.trials[key][0]


def _on_arrays(interpreter: Interpreter, eqn: Equation) -> Callable[..., tuple[Array, ...]]:
    """The body of a call that places its operands and results, which are therefore built."""

    def run(*arrays: Array) -> list[Array]:
        return interpreter.built(eqn, interpreter.run(eqn.params["jaxpr"], [*map(Value, arrays)]))

    return lambda *arrays: tuple(trace(functools.partial(run, *arrays))())


def placed_jit(interpreter: Interpreter, eqn: Equation, operands: Sequence[Value]) -> list[Value]:
    if has_options(eqn):
        raise NoRule
    body = _on_arrays(interpreter, eqn)
    body.__name__ = eqn.params["name"]
    call = jax.jit(
        body, in_shardings=shardings_of(eqn, "in"), out_shardings=shardings_of(eqn, "out")
    )
    return [*map(Value, call(*interpreter.built(eqn, operands)))]


def shard_map(interpreter: Interpreter, eqn: Equation, operands: Sequence[Value]) -> list[Value]:
    options = {key: eqn.params[key] for key in ("mesh", "in_specs", "out_specs", "check_vma")}
    names = set(eqn.params["newly_manual_axes"])
    call = jax.shard_map(_on_arrays(interpreter, eqn), axis_names=names, **options)
    return [*map(Value, call(*interpreter.built(eqn, operands)))]
