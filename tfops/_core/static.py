"""Arguments that must be known at compile time: shapes, multiples, sizes and axes.

These checks run outside any jit, whose cache would take `2.0` for `2`.
"""

import math
import operator
import reprlib
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import jax
import numpy as np
from jax.core import Tracer
from jax.export import is_symbolic_dim

from tfops._core.dtypes import DType

Dim: TypeAlias = Any  # An int, or a symbolic dimension from `jax.export`.
Shape: TypeAlias = tuple[Dim, ...]
Axes: TypeAlias = tuple[int, ...]
IntLike: TypeAlias = Any  # Anything with `__index__`, or a symbolic dimension.
IntsLike: TypeAlias = Any  # A list, tuple or concrete array of those.

_brief = reprlib.Repr()
_brief.maxlist = _brief.maxtuple = 12
_brief.maxother = 80
brief = _brief.repr  # Quotes a value in a message, however long the value is.


_PASS_INTEGERS = (
    "Pass Python integers (those from x.shape or tfops.shape work), or pass a tuple and list it in "
    "jax.jit's static_argnames."
)


def require_concrete(value: Any, argument: str, way_out: str = _PASS_INTEGERS) -> None:
    if isinstance(value, Tracer):
        raise TypeError(
            f"{argument} is traced ({jax.typeof(value).str_short()}), but it fixes the output "
            f"shape, so it must be static: JAX needs it at compile time.\n{way_out}"
        )


def static_choice(value: Any, choices: Sequence[str], argument: str) -> str:
    """Reads one of a few words, in any letter case."""
    for choice in choices:
        if isinstance(value, str) and value.lower() == choice.lower():
            return choice
    raise ValueError(f"{argument}={value!r} must be one of {', '.join(map(repr, choices))}.")


def is_scalar(value: Any) -> bool:
    if type(value) in (int, list, tuple):
        return type(value) is int
    if hasattr(value, "ndim"):
        return bool(value.ndim == 0)
    return isinstance(value, str | bytes) or not isinstance(value, Iterable)


def static_int(value: IntLike, argument: str) -> Dim:
    if type(value) is int or is_symbolic_dim(value):
        return value
    require_concrete(value, argument)
    if not is_scalar(value):
        raise ValueError(f"{argument} must be one integer, but is {brief(value)}.")
    number = value.item() if hasattr(value, "item") else value
    if isinstance(number, bool) or not hasattr(number, "__index__"):
        raise TypeError(
            f"{argument} must be an integer, but is {brief(number)} ({type(number).__name__})."
        )
    return operator.index(number)


def static_ints(values: IntsLike, argument: str) -> Shape:
    """Reads a vector of integers; a lone integer counts as a vector of one."""
    if type(values) in (list, tuple) and all(type(value) is int for value in values):
        return tuple(values)
    require_concrete(values, argument)
    if is_scalar(values):
        return (static_int(values, argument),)
    if isinstance(values, set | frozenset | dict):
        raise TypeError(f"{argument}={brief(values)} has no order. Pass a list or a tuple.")
    entries = np.asarray(values).tolist() if isinstance(values, jax.Array) else values
    return tuple(static_int(value, f"{argument}[{i}]") for i, value in enumerate(entries))


def static_size(value: IntLike, argument: str) -> Dim:
    size = static_int(value, argument)
    if size < 0:
        raise ValueError(f"{argument}={size} is negative. It must be 0 or more.")
    return size


def static_shape(values: IntsLike, argument: str) -> Shape:
    sizes = static_ints(values, argument)
    for size in sizes:
        if size < 0:
            raise ValueError(
                f"{argument}={brief(list(sizes))} has a negative entry. Each must be 0 or more."
            )
    return sizes


def static_axis(value: IntLike, rank: int, argument: str = "axis") -> int:
    """Reads one of `rank` axes, where a negative number counts from the end."""
    axis: int = static_int(value, argument)
    if not -rank <= axis < rank:
        choice = f"Choose from {-rank} to {rank - 1}." if rank else "A scalar has no axes."
        raise ValueError(f"{argument}={axis} is out of range for rank {rank}. {choice}")
    return axis % rank


def static_axes(values: IntsLike | None, rank: int, argument: str = "axis") -> Axes:
    """Reads distinct axes, where None means all of them."""
    if values is None:
        return tuple(range(rank))
    given = static_ints(values, argument)
    axes = tuple(static_axis(axis, rank, argument) for axis in given)
    if len(set(axes)) < len(axes):
        raise ValueError(f"{argument}={list(given)} names an axis twice.")
    return axes


def is_static(shape: Sequence[Dim]) -> bool:
    return not any(map(is_symbolic_dim, shape))


def check_size(shape: Sequence[Dim], dtype: DType) -> None:
    """Refuses a result whose size overflows in XLA, which would abort or wrap it to zero."""
    known = math.prod(size for size in shape if not is_symbolic_dim(size) and size)
    if known * getattr(dtype, "itemsize", 1) >= 2**63:
        raise ValueError(
            f"a {dtype} result of shape {tuple(shape)} is too large: its size in bytes, not "
            "counting empty axes, must be below 2**63."
        )
