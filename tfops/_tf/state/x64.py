"""Runs an op on 64-bit arrays while `jax_enable_x64` is off.

It is not enough to turn that on around the op. JAX differentiates, maps and lowers it later, and
would then narrow its steps. So the op becomes one primitive, whose rules each turn it on again.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import jax
import numpy as np
from jax import Array, lax
from jax.core import Tracer

from tfops._core.dtypes import is_kind, needs_x64
from tfops._core.trees import pick
from tfops._jax import programs
from tfops._jax.equations import Jaxpr
from tfops._jax.primitives import Primitive, Zero, define, instantiate_zeros, is_transposed
from tfops._static.constants import eagerly_if_concrete
from tfops._static.shape_values import SymbolicShapeValue, is_symbolic

T = TypeVar("T")


def is_wide(x: Any) -> bool:
    return needs_x64(getattr(x, "dtype", None))  # type: ignore[arg-type]


def call(function: Callable[[], T], is_needed: bool = True) -> T:
    """`function()`, with 64-bit types on if that `is_needed`."""
    if not is_needed or jax.enable_x64.value:
        return function()
    with jax.enable_x64(True):
        return function() if programs.is_eager() else _staged(function)


def converted(x: Any, dtype: np.dtype) -> Any:
    """An array in its other width. JAX's rules for this one step need no scope."""
    with jax.enable_x64(True):
        if isinstance(x, np.ndarray | np.generic):
            return x.astype(dtype)
        if is_symbolic(x):
            return SymbolicShapeValue(np.array(getattr(x, "dims", x), object), dtype)
        if programs.is_eager():  # Where a tape may be watching.
            return lax.convert_element_type(x, dtype)
        return eagerly_if_concrete(lambda x: lax.convert_element_type(x, dtype), x)


def _staged(function: Callable[[], T]) -> T:
    rebuilds = []

    def traced_results() -> list[Tracer]:
        tracers, rebuild = pick(function(), lambda x: isinstance(x, Tracer), is_symbolic)
        rebuilds.append(rebuild)
        return tracers

    program, closure = programs.closed_over(traced_results)
    is_empty = not (program.out_avals or program.effects)
    return rebuilds[0]([] if is_empty else _call_p.bind(*closure, jaxpr=program))


def _with_x64(rule: Callable[..., T]) -> Callable[..., T]:
    @functools.wraps(rule)
    def run(*args: Any, **params: Any) -> T:
        with jax.enable_x64(True):
            return rule(*args, **params)

    return run


def _run(*operands: Any, jaxpr: Jaxpr) -> list[Array]:
    return programs.run(jaxpr.jaxpr, (), operands)


def _of_some(jaxpr: Jaxpr, operands: Sequence[Any], places: Sequence[int]) -> Callable[..., Any]:
    """The program as a function of the operands at `places`."""

    def run(*changed: Array) -> list[Array]:
        given = dict(enumerate(operands)) | dict(zip(places, changed, strict=True))
        return _run(*given.values(), jaxpr=jaxpr)

    return run


def _jvp(operands: Any, tangents: Any, *, jaxpr: Jaxpr) -> tuple[list[Array], list[Any]]:
    moving = [at for at, x in enumerate(tangents) if type(x) is not Zero]
    smooth = [at for at, y in enumerate(jaxpr.out_avals) if is_kind(y.dtype, np.inexact)]

    def slopes() -> dict[int, Array]:
        primals, changes = ([xs[at] for at in moving] for xs in (operands, tangents))
        found = jax.jvp(_of_some(jaxpr, operands, moving), primals, changes)[1]
        return {at: found[at] for at in smooth}

    results, found = _call_p.bind(*operands, jaxpr=jaxpr), _staged(slopes) if smooth else {}
    zeros = (Zero(y.to_tangent_aval()) for y in jaxpr.out_avals)
    return results, [found.get(at, zero) for at, zero in enumerate(zeros)]


def _transpose(cotangents: Any, *operands: Any, jaxpr: Jaxpr) -> list[Array | None]:
    linear = [at for at, x in enumerate(operands) if is_transposed(x)]
    pull = functools.partial(jax.linear_transpose, _of_some(jaxpr, operands, linear))
    types = [operands[at].aval for at in linear]
    found = _staged(lambda: pull(*types)([*map(instantiate_zeros, cotangents)]))
    return [*map(dict(zip(linear, found, strict=True)).get, range(len(operands)))]


def _batch(operands: Any, axes: Any, *, jaxpr: Jaxpr) -> tuple[list[Array], list[int]]:
    mapped = jax.vmap(functools.partial(_run, jaxpr=jaxpr), tuple(axes))
    return _staged(lambda: mapped(*operands)), [0] * len(jaxpr.out_avals)


_call_p = Primitive("tfops_x64")
_call_p.multiple_results = True
_call_p.def_effectful_abstract_eval(lambda *_, jaxpr: (jaxpr.out_avals, jaxpr.effects))
define(_call_p, _run, jvp=_jvp, transpose=_transpose, batch=_batch, around=_with_x64)
