"""Rules for elementwise ops, for those that work along some axes, and for reductions."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._core.dtypes import FLOAT32, is_kind, is_narrow_float
from tfops._core.static import Dim, is_static
from tfops._core.unstable import bind
from tfops._untile import factors
from tfops._untile.forms import Copies, Form, Joined, NoRule, apply, elementwise, join, merge
from tfops._untile.jaxprs import Equation, elements

# The elementwise primitives, by how much work `work.py` counts for them.
CHEAP = frozenset(
    """abs add add_any and ceil clamp clz complex conj convert_element_type copy eq eq_to floor fma
    fmuladd ge gt imag integer_pow is_finite le le_to lt lt_to max min mul name ne neg not
    one_minus_square or population_count pvary real reduce_precision round select_n shift_left
    shift_right_arithmetic shift_right_logical sign square stop_gradient sub tfops_scale
    xor""".split()
)
COSTLY = frozenset(
    """acos acosh acospi asin asinh asinpi atan atan2 atan2pi atanh atanpi bessel_i0e bessel_i1e
    cbrt cos cosh cospi digamma div erf erf_inv erfc exp exp2 exp2m1 expm1 igamma igammac lgamma log
    log1p log2 log2p1 logistic polygamma polynomial pow regularized_incomplete_beta rem rsqrt sin
    sinh sinpi sqrt tan tanh tanpi tfops_costly zeta""".split()
)


def accumulator(dtype: np.dtype) -> np.dtype:
    """The dtype in which to add partial results, so that the whole is rounded once."""
    return FLOAT32 if is_narrow_float(dtype) else dtype


def cast(x: Form, dtype: np.dtype) -> Form:
    def convert(core: Array) -> Array:
        return core if jax.typeof(core).dtype == dtype else lax.convert_element_type(core, dtype)

    return jax.tree.map(convert, x)


def total(terms: Iterable[Form]) -> Form:
    """Adds the smallest terms first, so that their sum keeps its copies for as long as it can."""

    def size(term: Form) -> int:
        return sum(elements(jax.typeof(core).shape) for core in jax.tree.leaves(term))

    return functools.reduce(functools.partial(elementwise, lax.add), sorted(terms, key=size))


class Sum(NamedTuple):
    """The result of a product that was split. A bias that follows can join its smallest term."""

    terms: tuple[Form, ...]


def sum_as(terms: Sequence[Form], dtype: np.dtype) -> Form | Sum:
    """The sum of `terms` in `dtype`. If they need no rounding, they are kept apart as a `Sum`."""
    if len(terms) > 1 and jax.tree.leaves(terms)[0].dtype == dtype:
        return Sum(tuple(terms))
    return cast(total(terms), dtype)


def times(x: Array, count: Dim) -> Array:
    """The sum of `count` copies of `x`. Integers wrap as that sum would."""
    if count == 1:
        return x
    if is_kind(x.dtype, jnp.complexfloating):  # A complex product would make NaN of infinity.
        return lax.complex(times(x.real, count), times(x.imag, count))
    return x * (np if is_static([count]) else jnp).asarray(count).astype(x.dtype)


def _reduce(x: Form, axes: Sequence[int], reduce: Callable[[Array, Dim], Array]) -> Form:
    """`reduce` gets a core, and how many copies of each of its elements the reduction covers."""
    if isinstance(x, Joined) and x.axis not in axes:
        parts = (_reduce(part, axes, reduce) for part in x.parts)
        return join(parts, x.axis - sum(axis < x.axis for axis in axes))
    x = merge(x)
    count = math.prod(factors.copy_count(x.axes[axis]) for axis in axes)
    return Copies(reduce(x.core, count), tuple(a for i, a in enumerate(x.axes) if i not in axes))


def _sum(eqn: Equation, x: Form) -> Form:
    axes, dtype = eqn.params["axes"], eqn.outvars[0].aval.dtype

    def add_up(x: Form) -> Form:
        if isinstance(x, Joined) and x.axis in axes:
            return total(map(add_up, x.parts))
        return _reduce(x, axes, lambda core, count: times(bind(eqn, core)[0], count))

    return cast(add_up(cast(x, accumulator(dtype))), dtype)


def _product(eqn: Equation, x: Form) -> Form:
    def multiply(core: Array, count: Dim) -> Array:
        if not is_static([count]):
            raise NoRule
        return lax.integer_pow(bind(eqn, core)[0], count)

    dtype = eqn.outvars[0].aval.dtype
    return cast(_reduce(cast(x, accumulator(dtype)), eqn.params["axes"], multiply), dtype)


def _extreme(eqn: Equation, x: Form) -> Form:
    """A maximum ignores copies. All elements have equally many, so ties share gradients alike."""
    return _reduce(x, eqn.params["axes"], lambda core, _: bind(eqn, core)[0])


def _position(eqn: Equation, x: Form) -> Form:
    """For argmax and argmin. A position counts copies too, so those along the axis are built."""
    (axis,) = eqn.params["axes"]
    (kept,) = apply(lambda core: [lax.expand_dims(bind(eqn, core)[0], [axis])], [x], [axis])
    return _reduce(kept, [axis], lambda core, _: lax.squeeze(core, [axis]))


def _along(mixed_axes: Callable[..., Iterable[int]]) -> Callable[..., list[Form]]:
    """The rule for an op that keeps the rank. `mixed_axes` gets its operands and parameters."""

    def rule(eqn: Equation, *xs: Form) -> list[Form]:
        return apply(functools.partial(bind, eqn), xs, set(mixed_axes(*xs, **eqn.params)))

    return rule


def _pooled(x: Form, *, padding: Any, **params: Any) -> Iterable[int]:
    steps = zip(
        *map(params.get, ("window_dimensions", "window_strides", "base_dilation")), strict=True
    )
    return (i for i, step in enumerate(steps) if step != (1, 1, 1) or any(padding[i]))


def _padded(*_: Form, padding_config: Any) -> Iterable[int]:
    return (i for i, amounts in enumerate(padding_config) if any(n != 0 for n in amounts))


def _partly_updated(x: Form, update: Form, *_: Form) -> Iterable[int]:
    return (i for i, size in enumerate(x.shape) if update.shape[i] != size)


RULES: dict[str, Any] = {
    **dict.fromkeys(CHEAP | COSTLY, _along(lambda *_, **__: ())),
    **dict.fromkeys(
        ["cumsum", "cumprod", "cummax", "cummin", "cumlogsumexp", "tfops_running", "top_k"],
        _along(lambda _, axis, **__: [axis]),
    ),
    **dict.fromkeys(
        ["reduce_window_sum", "reduce_window_max", "reduce_window_min"], _along(_pooled)
    ),
    **dict.fromkeys(["reduce_max", "reduce_min", "reduce_and", "reduce_or"], _extreme),
    **dict.fromkeys(["argmax", "argmin"], _position),
    **dict.fromkeys(["tfops_borrow", "tfops_veil"], _along(lambda *_: ())),
    "sort": _along(lambda *_, dimension, **__: [dimension]),
    "pad": _along(_padded),
    "dynamic_update_slice": _along(_partly_updated),
    "reduce_sum": _sum,
    "reduce_prod": _product,
}
