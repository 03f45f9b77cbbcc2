"""Traces a call, rewrites it, and runs the better of the two programs."""

from collections.abc import Callable
from typing import Any

import jax
from jax.core import Tracer

from tfops._untile import derivatives, jaxprs
from tfops._untile.interpreter import Interpreter
from tfops._untile.jaxprs import Program
from tfops._untile.values import Built, Journal


def run(call: Callable[[], Any]) -> tuple[Any, Journal | None]:
    """The result of `call()`, and what became of its tiles, or None if it cannot be traced.

    The call is a closure, so whatever is static in it stays static, with no list of such arguments.
    """
    results: list[Any] = []

    def traced_leaves() -> list[Tracer]:
        results.extend(jax.tree.flatten(call()))
        return [x for x in results[0] if isinstance(x, Tracer)]

    try:
        program = jaxprs.trace(traced_leaves)
    except (TypeError, jax.errors.JAXIndexError):
        # It needs its values, as Python's `if` does. Any fault of its own will come up again.
        program = None
    if program is None or derivatives.outlive_the_trace(program.jaxpr):
        return call(), None

    rewritten, journal = _rewrite(Interpreter(), program)
    # Where the differences are stored for some other op, to make them again in blocks is a loss.
    if any(journal.tiles.get(tile) for tile in journal.paired):
        rewritten, journal = _rewrite(Interpreter(pairs_in_blocks=False), program)
    arrays = iter((rewritten if journal.rewrites else program)())
    leaves, tree = results
    result = jax.tree.unflatten(
        tree, [next(arrays) if isinstance(x, Tracer) else x for x in leaves]
    )
    return result, journal


def _rewrite(interpreter: Interpreter, program: Program) -> tuple[Program, Journal]:
    def arrays() -> list[Any]:
        values = interpreter.run(program.jaxpr, [])
        interpreter.journal.note_built(values, Built(None))
        return [value.array for value in values]

    return jaxprs.trace(arrays), interpreter.journal
