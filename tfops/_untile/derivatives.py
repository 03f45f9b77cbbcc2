"""The rule for a function with a `custom_jvp`, which must keep its own derivative.

The function and its derivative are each rewritten, and then tied together again.
"""

import functools
from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp
import numpy as np

from tfops._core.dtypes import is_kind
from tfops._untile import jaxprs
from tfops._untile.forms import Form, NoRule, conform
from tfops._untile.jaxprs import Equation, Jaxpr, Program
from tfops._untile.values import Value

if TYPE_CHECKING:
    from tfops._untile.interpreter import Interpreter


def call(interpreter: "Interpreter", eqn: Equation, *xs: Form) -> list[Form]:
    if eqn.params["symbolic_zeros"]:  # It has another derivative for each choice of operands.
        raise NoRule
    body, types = eqn.params["call_jaxpr"], jax.tree.map(jax.typeof, xs)
    name, first = jaxprs.defined_at(body), eqn.params["num_consts"]
    varied = [i for i, x in enumerate(eqn.invars) if i >= first and _is_inexact(x)]
    moving = [i for i, y in enumerate(eqn.outvars) if _is_inexact(y)]
    inner = interpreter.fork(open_derivatives=interpreter.open_derivatives | {name})

    def run(jaxpr: Jaxpr, forms: Any, runner: "Interpreter") -> list[Form]:
        return [y.best for y in runner.run(jaxpr, [Value.of(x) for x in forms])]

    primal = jaxprs.trace(lambda *xs: run(body, xs, interpreter.fork()), *types)

    @functools.cache
    def derivative() -> Program:
        jvp = _trace_jvp(eqn, varied, moving)
        like = [*primal.results, *(primal.results[i] for i in moving)]
        arguments = [*types, *(types[i] for i in varied)]
        return jaxprs.trace(lambda *xs: [*map(conform, run(jvp, xs, inner), like)], *arguments)

    # The copies must pass through the derivative too. It usually calls the function, and so on
    # without end, so each function is tried once, and its own calls wait until they are needed.
    if name not in interpreter.open_derivatives:
        derivative()

    function = jax.custom_jvp(lambda *xs: primal(*xs))

    @function.defjvp
    def jvp(xs: Any, tangents: Any) -> tuple[list[Form], list[Form]]:
        found = derivative()(*xs, *(tangents[i] for i in varied))
        results = found[: len(eqn.outvars)]
        changes = dict(zip(moving, found[len(results) :], strict=True))
        return results, [changes.get(i) or _no_tangent(y) for i, y in enumerate(results)]

    return function(*xs)


def _is_inexact(atom: Any) -> bool:
    return is_kind(atom.aval.dtype, jnp.inexact)


def _no_tangent(y: Form) -> Form:
    return jax.tree.map(lambda core: np.zeros(core.shape, jax.dtypes.float0), y)


def _trace_jvp(eqn: Equation, varied: list[int], moving: list[int]) -> Jaxpr:
    """From the operands and the tangents of `varied`, to the results and those of `moving`."""

    def jvp(xs: list[Any], tangents: list[Any]) -> list[Any]:
        def function(*changed: Any) -> list[Any]:
            chosen = dict(zip(varied, changed, strict=True))
            return jaxprs.bind(eqn, *(chosen.get(i, x) for i, x in enumerate(xs)))

        results, changes = jax.jvp(function, [xs[i] for i in varied], tangents)
        return [*results, *(changes[i] for i in moving)]

    types = [x.aval for x in eqn.invars]
    try:
        program = jaxprs.trace(jvp, types, [types[i] for i in varied])
    except Exception as error:  # A derivative may refuse to exist, and a program never need it.
        raise NoRule from error
    if any(isinstance(constant, jax.core.Tracer) for constant in program.jaxpr.consts):
        raise NoRule
    return program.jaxpr
