"""Traces a call, rewrites it, and runs the better of the two programs."""

from collections.abc import Callable
from typing import Any

import jax
from jax.core import Tracer

from tfops._core.trees import pick
from tfops._untile import derivatives, jaxprs
from tfops._untile.interpreter import Interpreter
from tfops._untile.jaxprs import Program
from tfops._untile.values import Built, Journal


def run(call: Callable[[], Any]) -> tuple[Any, Journal | None]:
    """The result of `call()`, and what became of its tiles, or None if it cannot be traced.

    The call is a closure, so whatever is static in it stays static, with no list of such arguments.
    """
    rebuilds = []

    def traced_leaves() -> list[Tracer]:
        tracers, rebuild = pick(call(), lambda x: isinstance(x, Tracer))
        rebuilds.append(rebuild)
        return tracers

    try:
        program = jaxprs.trace(traced_leaves)
    except (TypeError, jax.errors.JAXIndexError):
        # The call needs concrete values, as an `if` does. Any other error is raised again below.
        program = None
    if program is None or derivatives.outlive_the_trace(program.jaxpr):
        return call(), None

    rewritten, journal = _rewrite(Interpreter(), program)
    # If some other op needs the pairwise differences stored, recomputing them in blocks is a loss.
    if any(journal.tiles.get(tile) for tile in journal.paired):
        rewritten, journal = _rewrite(Interpreter(pairs_in_blocks=False), program)
    chosen = rewritten if journal.rewrites else program
    return rebuilds[0](chosen()), journal


def _rewrite(interpreter: Interpreter, program: Program) -> tuple[Program, Journal]:
    def arrays() -> list[Any]:
        values = interpreter.run(program.jaxpr, [])
        interpreter.journal.note_built(values, Built(None))
        return [value.array for value in values]

    return jaxprs.trace(arrays), interpreter.journal
