"""The rule for a function with a `custom_jvp`, which must keep its own derivative.

The function and its derivative are each rewritten, and then tied together again.
"""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_derivatives import SymbolicZero

from tfops._core.dtypes import is_kind
from tfops._jax.equations import Equation, Jaxpr, bind, defined_at
from tfops._jax.primitives import zeros_of
from tfops._jax.programs import Program, trace
from tfops._untile.forms.form import Form, NoRule
from tfops._untile.interpreter import Interpreter
from tfops._untile.past.origins import name_of
from tfops._untile.rules.choice import Rewrite, if_it_pays
from tfops._untile.values import Value

_MOST_OPERANDS = 4  # Each doubles the derivatives that must be traced.


def call(interpreter: Interpreter, eqn: Equation, operands: list[Value]) -> list[Value] | None:
    """Nothing is widened here, since that is done op by op as the body is run."""
    rule, name = functools.partial(_on_forms, interpreter), name_of(eqn)
    key = name if name in ("div", "logaddexp", "relu", "relu6") else None  # Each is one function.
    return if_it_pays(Rewrite(rule, key), interpreter, eqn, operands)


def _on_forms(interpreter: Interpreter, eqn: Equation, *xs: Form) -> list[Form]:
    body, types = eqn.params["call_jaxpr"], jax.tree.map(jax.typeof, xs)
    use = defined_at(body), tuple(jax.tree.leaves(types)), jax.tree.structure(types)
    smooth_operands, smooth_results = _differentiable(eqn)
    inner = interpreter.fork(open_derivatives=interpreter.open_derivatives | {use})

    def run(jaxpr: Jaxpr, forms: Any, runner: Interpreter) -> list[Form]:
        operands = map(Value.of, forms, jaxpr.in_avals)
        return [y.best for y in runner.run(jaxpr, [*operands])]

    primal = trace(lambda *xs: run(body, xs, interpreter.fork()), *types)

    @functools.cache
    def derivative(varied: tuple[int, ...]) -> Program:
        jvp = _trace_derivative(eqn, varied)
        if _reads_tracers(jvp):
            raise NoRule
        like = [*primal.results, *(primal.results[i] for i in smooth_results)]
        arguments = [*types, *(types[i] for i in varied)]

        def conforming(*xs: Form) -> list[Form]:
            return [form.impose(y) for form, y in zip(like, run(jvp, xs, inner), strict=True)]

        return trace(conforming, *arguments)

    # Trace the derivatives now, to raise `NoRule` if the copies cannot pass through one. Most call
    # the function again, so the same call from inside skips this, or there would be no end.
    if use not in interpreter.open_derivatives:
        for varied in _choices(smooth_operands, eqn.params["symbolic_zeros"]):
            derivative(varied)

    function = jax.custom_jvp(lambda *xs: primal(*xs))

    def jvp(xs: Any, tangents: Any) -> tuple[list[Form], list[Form]]:
        varied = tuple(
            i for i in smooth_operands if not all(map(_is_zero, jax.tree.leaves(tangents[i])))
        )
        changed = (jax.tree.map(_as_form_leaf, xs[i], tangents[i]) for i in varied)
        found = derivative(varied)(*xs, *changed)
        results = found[: len(eqn.outvars)]
        changes = dict(zip(smooth_results, found[len(results) :], strict=True))
        return results, [
            jax.tree.map(_as_tangent, changes.get(i, y)) for i, y in enumerate(results)
        ]

    function.defjvp(jvp, symbolic_zeros=eqn.params["symbolic_zeros"])
    return function(*xs)


def _choices(operands: Sequence[int], has_symbolic_zeros: bool) -> list[tuple[int, ...]]:
    """The sets of varied operands for which a function has a derivative of its own."""
    if not has_symbolic_zeros:
        return [tuple(operands)]
    if len(operands) > _MOST_OPERANDS:
        raise NoRule
    counts = range(1, len(operands) + 1)
    return [each for count in counts for each in itertools.combinations(operands, count)]


def _is_zero(tangent: Any) -> bool:
    return isinstance(tangent, SymbolicZero)


def _as_form_leaf(primal: Any, tangent: Any) -> Any:
    """The form of a tangent has the same indices as that of its array."""
    if not is_kind(primal.dtype, jnp.inexact):
        return primal
    return zeros_of(tangent.aval) if _is_zero(tangent) else tangent


def _as_tangent(leaf: Any) -> Any:
    return leaf if is_kind(leaf.dtype, jnp.inexact) else np.zeros(leaf.shape, jax.dtypes.float0)


def _reads_tracers(jaxpr: Jaxpr) -> bool:
    return any(isinstance(constant, jax.core.Tracer) for constant in jaxpr.consts)


def _differentiable(eqn: Equation) -> tuple[list[int], list[int]]:
    """The positions of the operands and of the results that have tangents."""
    operands, results = (
        [i for i, x in enumerate(atoms) if is_kind(getattr(x.aval, "dtype", bool), jnp.inexact)]
        for atoms in (eqn.invars, eqn.outvars)
    )
    return [i for i in operands if i >= eqn.params["num_consts"]], results


def _trace_derivative(eqn: Equation, varied: Sequence[int]) -> Jaxpr:
    """A `custom_jvp`'s derivative, from operands and some tangents to results and theirs."""
    _, smooth_results = _differentiable(eqn)

    def derivative(xs: list[Any], tangents: list[Any]) -> Any:
        def function(*changed: Any) -> tuple[list[Any], list[Any]]:
            chosen = dict(zip(varied, changed, strict=True))
            results = bind(eqn, *(chosen.get(i, x) for i, x in enumerate(xs)))
            return [results[i] for i in smooth_results], results

        primals = [xs[i] for i in varied]
        _, changes, results = jax.jvp(function, primals, tangents, has_aux=True)
        return results, changes

    types = [x.aval for x in eqn.invars]
    return trace(derivative, types, [types[i] for i in varied]).jaxpr
