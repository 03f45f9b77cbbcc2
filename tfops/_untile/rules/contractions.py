"""Products in which an axis that one operand alone has is summed first.

`x * (v + w)` is not always `x * v + x * w`: the sum can overflow, and it hides `inf - inf`. The
result shows when either may have happened, and only then is it worked out with care. It is a
primitive so that its derivatives, which are such products too, get the same care.
"""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._core.dtypes import is_kind
from tfops._jax.primitives import Primitive, declare_bilinear, define
from tfops._jax.programs import trace
from tfops._kernels.fences import fenced
from tfops._untile.forms.form import NoRule

_HEADROOM = 2.0**32  # Numbers that are divided by this can be added by the billion.


class Subscripts(NamedTuple):
    """The labels of an einsum's axes."""

    a: tuple[int, ...]
    b: tuple[int, ...]
    result: tuple[int, ...]

    def lone_axes(self) -> list[list[int]]:
        """For each operand, the axes that neither the other nor the result has."""
        lone = set(self.a).symmetric_difference(self.b).difference(self.result)
        return [[i for i, n in enumerate(labels) if n in lone] for labels in self[:2]]

    def after_sums(self) -> "Subscripts":
        pairs = zip(self[:2], self.lone_axes(), strict=True)
        a, b = (tuple(n for i, n in enumerate(own) if i not in axes) for own, axes in pairs)
        return Subscripts(a, b, self.result)


def contract(a: Array, b: Array, subscripts: Subscripts, precision: Any, dtype: np.dtype) -> Array:
    if not any(subscripts.lone_axes()):
        return _einsum(a, b, subscripts, precision, dtype)
    if is_kind(dtype, jnp.complexfloating):
        raise NoRule
    a, b = a.astype(dtype), b.astype(dtype)
    usual = functools.partial(_sum_first, subscripts=subscripts, precision=precision)
    if is_kind(dtype, jnp.integer):
        return usual(a, b)
    program = trace(usual, a, b).jaxpr
    return _contract_p.bind(a, b, subscripts=subscripts, precision=precision, usual=program)


def _einsum(a: Array, b: Array, subscripts: Subscripts, precision: Any, dtype: Any) -> Array:
    def multiply(a: Array, b: Array) -> Array:
        labelled: Any = a, subscripts.a, b, subscripts.b, subscripts.result
        return jnp.einsum(*labelled, precision=precision, preferred_element_type=dtype)

    return fenced(multiply)(a, b)


def _sum_first(a: Array, b: Array, subscripts: Subscripts, precision: Any) -> Array:
    a, b = map(lax.reduce_sum, (a, b), subscripts.lone_axes())
    return _einsum(a, b, subscripts.after_sums(), precision, a.dtype)


def _run(a: Array, b: Array, *, subscripts: Subscripts, precision: Any, usual: Any) -> Array:
    result = _sum_first(a, b, subscripts, precision)

    def with_care() -> Array:
        units = [_HEADROOM if axes else 1.0 for axes in subscripts.lone_axes()]
        rescued = _sum_first(a / units[0], b / units[1], subscripts, precision)
        rescued = jnp.where(_clashes(a, b, subscripts), jnp.nan, rescued * units[0] * units[1])
        return jnp.where(jnp.isfinite(result), result, rescued)

    return lax.cond(jnp.isfinite(result).all(), lambda: result, with_care)


def _clashes(a: Array, b: Array, subscripts: Subscripts) -> Array:
    """Where an infinity meets terms of both signs, or a zero, which makes NaN."""

    def infinite(x: Array, axes: list[int]) -> Array:
        return jnp.isinf(x).any(axes).astype(jnp.float32)

    def mixed(x: Array, axes: list[int]) -> Array:
        return (~(x > 0).all(axes) & ~(x < 0).all(axes)).astype(jnp.float32)

    a_axes, b_axes = subscripts.lone_axes()
    pairs = (infinite(a, a_axes), mixed(b, b_axes)), (mixed(a, a_axes), infinite(b, b_axes))
    return sum(_einsum(*pair, subscripts.after_sums(), None, None) for pair in pairs) > 0  # type: ignore[return-value]


def _transpose(
    g: Array,
    other: Array,
    side: int,
    kind: Any,
    *,
    subscripts: Subscripts,
    precision: Any,
    **_: Any,
) -> Array:
    transposed = Subscripts(subscripts.result, subscripts[1 - side], subscripts.after_sums()[side])
    add_up = functools.partial(lax.reduce_sum, axes=subscripts.lone_axes()[side])
    return jax.linear_transpose(add_up, kind)(contract(g, other, transposed, precision, g.dtype))[0]


def _batch(
    operands: Any, axes: Any, *, subscripts: Subscripts, precision: Any, **_: Any
) -> tuple[Array, int]:
    label = max(sum(subscripts, ())) + 1
    a, b, result = (
        labels if axis is None else (*labels[:axis], label, *labels[axis:])
        for labels, axis in zip(subscripts, (*axes, 0), strict=True)
    )
    return contract(*operands, Subscripts(a, b, result), precision, operands[0].dtype), 0  # type: ignore[call-arg]


# Its parameter `usual` is the program that almost always runs, whose work is what counts.
_contract_p = Primitive("tfops_contract")
define(_contract_p, _run, abstract_eval=lambda a, b, usual, **_: usual.out_avals[0], batch=_batch)
declare_bilinear(_contract_p, _transpose)
