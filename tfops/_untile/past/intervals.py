"""Arithmetic on bounds."""

import functools
import itertools
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np

from tfops._core.dtypes import is_kind

_EXACT_INTEGERS = 2**53  # Bounds are float64.
_SLACK = 2**-20  # XLA's quotients and functions can differ from NumPy's in the last bits.


class Bounds(NamedTuple):
    """The least and the greatest value that is not NaN. Each is a number, or an array of them."""

    low: Any
    high: Any
    may_be_nan: bool = False

    def equals(self, value: Any) -> bool:
        """Whether it is `value` wherever it is not NaN."""
        return bool(np.all((self.low == value) & (self.high == value)))


def unknown(dtype: Any) -> Bounds:
    if dtype == np.bool_:
        return Bounds(0.0, 1.0)
    if is_kind(dtype, np.integer):
        return Bounds(float(jnp.iinfo(dtype).min), float(jnp.iinfo(dtype).max))
    return Bounds(-np.inf, np.inf, may_be_nan=True)


def is_real(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and any(
        is_kind(dtype, kind) for kind in (np.bool_, jnp.integer, jnp.floating)
    )


def rounded(x: Bounds, dtype: np.dtype) -> Bounds:
    """The bounds of a result of this dtype, whose exact value lies within `x`."""
    if is_kind(dtype, jnp.floating):
        low, high = (np.asarray(end).astype(dtype).astype(float) for end in x[:2])
        overflows = np.any(np.isnan([low, high]) & ~np.isnan([x.low, x.high]))  # As 8 bits can.
        return unknown(dtype) if overflows else Bounds(low, high, x.may_be_nan)
    least, most = np.clip(unknown(dtype)[:2], -_EXACT_INTEGERS, _EXACT_INTEGERS)
    low, high = np.trunc(x.low), np.trunc(x.high)
    fits = not x.may_be_nan and np.all((least <= low) & (high <= most))
    return Bounds(low, high) if fits else unknown(dtype)


def union(cases: Iterable[tuple[Any, Bounds]]) -> Bounds:
    """Each case is where it may apply, and its bounds."""
    lows, highs, may_be_nan = [], [], False
    for applies, x in cases:
        lows.append(np.where(applies, x.low, np.nan))
        highs.append(np.where(applies, x.high, np.nan))
        may_be_nan |= x.may_be_nan
    return Bounds(functools.reduce(np.fmin, lows), functools.reduce(np.fmax, highs), may_be_nan)


def _at_corners(function: Callable[..., Any]) -> Callable[..., Bounds]:
    """For a function that is monotonic in each operand."""

    def bounds(*xs: Bounds) -> Bounds:
        corners = [function(*ends) for ends in itertools.product(*(x[:2] for x in xs))]
        may_be_nan = any(x.may_be_nan for x in xs) or any(np.isnan(y).any() for y in corners)
        return union((True, Bounds(y, y, may_be_nan)) for y in corners)

    return bounds


def _rough(function: Callable[..., Any], least: float = -np.inf) -> Callable[..., Bounds]:
    """As `_at_corners`, for an inexact function whose last operand must be at least `least`."""

    def bounds(*xs: Bounds) -> Bounds:
        if not np.all(xs[-1].low >= least):
            return unknown(np.float64)
        y = _at_corners(function)(*xs)
        return _product(y, Bounds(1 - _SLACK, 1 + _SLACK))

    return bounds


def _product(x: Bounds, y: Bounds) -> Bounds:
    # An infinite bound mostly stands for any finite number, which 0 makes 0.
    z = _at_corners(lambda a, b: np.where((a == 0) | (b == 0), 0, a * b))(x, y)
    is_unbounded = any(np.isinf(end).any() for end in (*x[:2], *y[:2]))
    return z._replace(may_be_nan=z.may_be_nan or is_unbounded)


def _truth(certain: Any, possible: Any, *xs: Bounds) -> Bounds:
    certain = certain & (not any(x.may_be_nan for x in xs))
    return Bounds(np.asarray(certain, float), np.asarray(possible, float))


def _less(x: Bounds, y: Bounds) -> Bounds:
    return _truth(x.high < y.low, x.low < y.high, x, y)


def _at_most(x: Bounds, y: Bounds) -> Bounds:
    return _truth(x.high <= y.low, x.low <= y.high, x, y)


def _equal(x: Bounds, y: Bounds) -> Bounds:
    return _at_corners(np.minimum)(_at_most(x, y), _at_most(y, x))


def _not(x: Bounds) -> Bounds:
    return Bounds(1 - x.high, 1 - x.low)


def _unequal(x: Bounds, y: Bounds) -> Bounds:
    return _not(_equal(x, y))


def _are_counts(x: Bounds, y: Bounds) -> bool:
    return bool(np.all(x.low >= 0) and np.all(y.low > 0))


def _whole_quotient(x: Bounds, y: Bounds) -> Bounds:
    return Bounds(x.low // y.high, x.high // y.low) if _are_counts(x, y) else unknown(np.float64)


def _remainder(x: Bounds, y: Bounds) -> Bounds:
    return Bounds(0.0, np.minimum(x.high, y.high - 1)) if _are_counts(x, y) else unknown(np.float64)


_KEEPING = "convert_element_type reshard sharding_constraint stop_gradient".split()
_ANY_KIND: dict[str, Callable[..., Bounds]] = {
    **{name: lambda x: x for name in _KEEPING},
    "add": _at_corners(np.add),
    "sub": _at_corners(np.subtract),
    "mul": _product,
    "neg": _at_corners(np.negative),
    "max": _at_corners(np.maximum),
    "min": _at_corners(np.minimum),
    "clamp": _at_corners(lambda low, x, high: np.minimum(np.maximum(x, low), high)),
}
# Each by the kind of its result.
OPERATIONS: dict[type, dict[str, Callable[..., Bounds]]] = {
    np.bool_: {
        "convert_element_type": lambda x: _unequal(x, Bounds(0.0, 0.0)),
        "not": _not,
        "and": _at_corners(np.minimum),
        "or": _at_corners(np.maximum),
        "lt": _less,
        "gt": lambda x, y: _less(y, x),
        "le": _at_most,
        "ge": lambda x, y: _at_most(y, x),
        "eq": _equal,
        **dict.fromkeys(["ne", "xor"], _unequal),
    },
    jnp.integer: {
        **_ANY_KIND,
        **dict.fromkeys(["div", "floor_divide"], _whole_quotient),
        **dict.fromkeys(["rem", "remainder"], _remainder),
    },
    jnp.floating: {
        **_ANY_KIND,
        "floor": _at_corners(np.floor),
        "div": _rough(np.divide, float(np.finfo(np.float32).tiny)),
        "log": _rough(np.log, 0),
        "rsqrt": _rough(lambda x: 1 / np.sqrt(x), 0),
        "sqrt": _rough(np.sqrt, 0),
        "tanh": _rough(np.tanh),
    },
}
