"""The rule for a function with a `custom_jvp`, which must keep its own derivative.

The function and its derivative are each rewritten, and then tied together again.
"""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_derivatives import SymbolicZero

from tfops._core.dtypes import is_kind
from tfops._core.unstable import bind, zeros_of
from tfops._untile import jaxprs
from tfops._untile.forms import Form, NoRule, conform
from tfops._untile.jaxprs import Equation, Jaxpr, Program
from tfops._untile.values import Value

if TYPE_CHECKING:
    from tfops._untile.interpreter import Interpreter


def call(interpreter: "Interpreter", eqn: Equation, *xs: Form) -> list[Form]:
    body, types = eqn.params["call_jaxpr"], jax.tree.map(jax.typeof, xs)
    name = jaxprs.defined_at(body)
    smooth_operands, smooth_results = _differentiable(eqn)
    inner = interpreter.fork(open_derivatives=interpreter.open_derivatives | {name})

    def run(jaxpr: Jaxpr, forms: Any, runner: "Interpreter") -> list[Form]:
        return [y.best for y in runner.run(jaxpr, [Value.of(x) for x in forms])]

    primal = jaxprs.trace(lambda *xs: run(body, xs, interpreter.fork()), *types)

    @functools.cache
    def derivative(varied: tuple[int, ...]) -> Program:
        jvp = _trace_derivative(eqn, varied)
        if jvp is None or _reads_tracers(jvp):
            raise NoRule
        like = [*primal.results, *(primal.results[i] for i in smooth_results)]
        arguments = [*types, *(types[i] for i in varied)]
        return jaxprs.trace(lambda *xs: [*map(conform, run(jvp, xs, inner), like)], *arguments)

    # Trace the derivative now, to raise `NoRule` if the copies cannot pass through it. It usually
    # calls the function again, so a call from inside it skips this, or there would be no end.
    if name not in interpreter.open_derivatives:
        derivative(tuple(smooth_operands))

    function = jax.custom_jvp(lambda *xs: primal(*xs))

    def jvp(xs: Any, tangents: Any) -> tuple[list[Form], list[Form]]:
        # A function that asks for symbolic zeros has a derivative for each choice of operands.
        varied = tuple(
            i for i in smooth_operands if not all(map(_is_zero, jax.tree.leaves(tangents[i])))
        )
        found = derivative(varied)(*xs, *(jax.tree.map(_as_array, tangents[i]) for i in varied))
        results = found[: len(eqn.outvars)]
        changes = dict(zip(smooth_results, found[len(results) :], strict=True))
        return results, [changes.get(i) or _no_tangent(y) for i, y in enumerate(results)]

    function.defjvp(jvp, symbolic_zeros=eqn.params["symbolic_zeros"])
    return function(*xs)


def _is_zero(tangent: Any) -> bool:
    return isinstance(tangent, SymbolicZero)


def _as_array(tangent: Any) -> Any:
    return zeros_of(tangent.aval) if _is_zero(tangent) else tangent


def _no_tangent(y: Form) -> Form:
    return jax.tree.map(lambda core: np.zeros(core.shape, jax.dtypes.float0), y)


def outlive_the_trace(jaxpr: Jaxpr) -> bool:
    """Whether a custom derivative closes over a traced value.

    JAX calls it once the trace has ended, when that value is gone.
    """
    customs = {
        jaxprs.defined_at(eqn.params["call_jaxpr"]): eqn
        for eqn in jaxprs.live(jaxpr)
        if eqn.primitive.name in ("custom_jvp_call", "custom_vjp_call")
    }
    traced = (_trace_derivative(eqn, _differentiable(eqn)[0]) for eqn in customs.values())
    return any(derivative is not None and _reads_tracers(derivative) for derivative in traced)


def _reads_tracers(jaxpr: Jaxpr) -> bool:
    return any(isinstance(constant, jax.core.Tracer) for constant in jaxpr.consts)


def _differentiable(eqn: Equation) -> tuple[list[int], list[int]]:
    """The positions of the operands and of the results that have tangents."""
    operands, results = (
        [i for i, x in enumerate(atoms) if is_kind(getattr(x.aval, "dtype", bool), jnp.inexact)]
        for atoms in (eqn.invars, eqn.outvars)
    )
    return [i for i in operands if i >= eqn.params["num_consts"]], results


def _trace_derivative(eqn: Equation, varied: Sequence[int]) -> Jaxpr | None:
    """A `custom_jvp`'s derivative, from operands and some tangents to results and theirs."""
    _, smooth_results = _differentiable(eqn)

    def derivative(xs: list[Any], tangents: list[Any]) -> Any:
        def function(*changed: Any) -> tuple[list[Any], list[Any]]:
            chosen = dict(zip(varied, changed, strict=True))
            results = bind(eqn, *(chosen.get(i, x) for i, x in enumerate(xs)))
            return [results[i] for i in smooth_results], results

        primals = [xs[i] for i in varied]
        if eqn.primitive.name == "custom_vjp_call":
            moved, pull, _ = jax.vjp(function, *primals, has_aux=True)
            return pull(moved)
        _, changes, results = jax.jvp(function, primals, tangents, has_aux=True)
        return results, changes

    types = [x.aval for x in eqn.invars]
    try:
        return jaxprs.trace(derivative, types, [types[i] for i in varied]).jaxpr
    except Exception:  # A derivative rule may raise, which is harmless if it is never needed.
        return None
