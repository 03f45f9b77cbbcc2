"""Arguments that must be known at compile time: shapes, multiples, sizes and axes.

These checks run outside any jit, whose cache would take `2.0` for `2`.
"""

import itertools
import operator
from collections.abc import Iterable, Sequence
from typing import Any, Protocol, TypeAlias, TypeVar, cast

import jax
import numpy as np
from jax.core import Tracer
from jax.export import is_symbolic_dim

from tfops._core.dtypes import is_key, is_kind
from tfops._core.messages import brief
from tfops._core.public import public, public_values
from tfops._core.shapes import Axes, Dim, Shape, common_shape
from tfops._jax.tracers import concrete_value
from tfops._static.constants import comes_from_symbolic_dims, constant_behind

T_co = TypeVar("T_co", covariant=True)
T = TypeVar("T")


class Nested(Protocol[T_co]):
    """Lists, tuples or ranges, to any depth. Unlike a `Sequence`, it is never a string."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> "T_co | Nested[T_co]": ...
    def __contains__(self, item: object, /) -> bool: ...
    @property
    def count(self) -> object: ...  # This rules out arrays and dictionaries.


class SupportsJaxArray(Protocol):
    def __jax_array__(self) -> jax.Array: ...


IntLike: TypeAlias = Dim | np.integer | np.ndarray | jax.Array
IntsLike: TypeAlias = IntLike | SupportsJaxArray | Nested[IntLike | SupportsJaxArray]
public_values(__name__, "IntLike IntsLike", at="typing")


_MOST_ENTRIES = 2**24
_PASS_INTEGERS = (
    "If it depends on data, use a fixed size and mask with where. If not, it was traced on passing "
    "through an argument of jit or the state of a loop: work it out where it is used, or pass a "
    "tuple of Python integers and list it in jax.jit's static_argnames."
)
_PASS_SIZE = "size=, the length to pad or cut it to"
_KEEP_SYMBOLIC = (
    "It comes from a symbolic dimension, by a step that only the running program can take, such as "
    "a float or a comparison. Keep to + - * // % and minimum and maximum: for ceil(n / 2), write "
    "(n + 1) // 2."
)


def known_now(value: Tracer) -> jax.Array | None:
    """The constant that a tracer must be, or None."""
    constant = constant_behind(value)
    # An eager `shard_map` traces even constants. A float stays traced: it may have a derivative.
    if constant is None and not is_kind(value.dtype, np.inexact):
        return concrete_value(value)
    return constant


def concrete(value: T, argument: str, way_out: str = _PASS_INTEGERS) -> T | jax.Array:
    """`value` as it is, or if it is traced, the constant that it must be."""
    if not isinstance(value, Tracer):
        return value
    if (constant := known_now(value)) is None:
        raise TypeError(
            f"{argument} is traced ({jax.typeof(value).str_short()}), but it decides what is "
            "compiled, so it must be static: JAX needs it at compile time.\n"
            + (_KEEP_SYMBOLIC if comes_from_symbolic_dims(value) else way_out)
        )
    return constant


def static_choice(value: Any, choices: Sequence[str], argument: str) -> str:
    """Reads one of a few words, in any letter case."""
    for choice in choices:
        if isinstance(value, str) and value.lower() == choice.lower():
            return choice
    raise ValueError(f"{argument}={brief(value)} must be one of {', '.join(map(repr, choices))}.")


def static_flag(value: Any, argument: str) -> bool:
    """Reads True or False. As in TensorFlow, 1, 0 and None will do."""
    value = concrete(value, argument, "Pass True or False.")
    flag = _item(value) if is_scalar(value) else value
    if flag is not None and not isinstance(flag, int):
        raise TypeError(f"{argument} must be True or False, but is {brief(value)}.")
    return bool(flag)


def is_scalar(value: Any) -> bool:
    """Whether `value` is one thing, and not a list, another iterable or an array with axes."""
    if type(value) in (int, list, tuple):
        return type(value) is int
    if isinstance(rank := getattr(value, "ndim", None), int):  # A class has only a descriptor.
        return rank == 0
    return isinstance(value, str | bytes) or not isinstance(value, Iterable)


def _item(scalar: Any) -> Any:
    return scalar.item() if hasattr(type(scalar), "item") and not is_key(scalar) else scalar


def static_int(value: Any, argument: str) -> Dim:
    """Reads one integer or symbolic dimension. Booleans and floats are refused."""
    if type(value) is int or is_symbolic_dim(value):
        return cast(Dim, value)
    if isinstance(value, np.integer):
        return operator.index(value)
    value = concrete(value, argument)
    if not is_scalar(value):
        raise ValueError(f"{argument} must be one integer, but is {brief(value)}.")
    if is_symbolic_dim(number := _item(value)):
        return cast(Dim, number)
    if isinstance(number, bool | jax.Array) or not hasattr(type(number), "__index__"):
        raise TypeError(
            f"{argument} must be an integer, but is {brief(number)} ({type(number).__name__})."
        )
    return operator.index(number)


def static_ints(values: Any, argument: str) -> Shape:
    """Reads a vector of integers; a lone integer counts as a vector of one."""
    if type(values) in (list, tuple) and {*map(type, values)} <= {int}:
        return tuple(values)
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "iu":
        return tuple(values.tolist())
    values = concrete(values, argument)
    if is_scalar(values):
        return (static_int(values, argument),)
    if isinstance(values, set | frozenset | dict):
        raise TypeError(f"{argument}={brief(values)} has no order. Pass a list or a tuple.")
    entries = enumerate(listed(values, argument))
    return tuple(static_int(value, f"{argument}[{i}]") for i, value in entries)


def listed(values: Any, argument: str) -> Sequence[Any]:
    """The entries of any iterable. An endless one is refused."""
    if isinstance(values, list | tuple):
        return values
    if is_key(values):
        raise TypeError(f"{argument} must hold integers, but holds random keys.")
    if isinstance(values, jax.Array | np.ndarray) and not isinstance(values, Tracer):
        return np.asarray(values).tolist()
    entries = list(itertools.islice(values, _MOST_ENTRIES + 1))
    if len(entries) > _MOST_ENTRIES:
        raise ValueError(
            f"{argument}={brief(values)} has over {_MOST_ENTRIES:,} entries. If that is meant, "
            "pass a list."
        )
    return entries


def static_size(value: IntsLike, argument: str, least: int = 0) -> Dim:
    size = static_int(value, argument)
    if size < least:
        fault = "negative" if size < 0 else "too small"
        raise ValueError(f"{argument}={size} is {fault}. It must be {least} or more.")
    return size


def static_count(value: IntsLike, argument: str, least: int = 0) -> Dim:
    """Reads the length of an axis whose positions are counted in int32."""
    count = static_size(value, argument, least)
    if type(count) is int and count >= 2**31:
        raise ValueError(f"{argument}={brief(count)} is too large: it must be below 2**31.")
    return count


def fixed(lengths: Any, argument: str, way_out: str = _PASS_SIZE) -> Any:
    """Lengths of a result that were worked out from the values of `argument`, as static ones."""
    if isinstance(lengths, Tracer) and (lengths := known_now(lengths)) is None:
        raise TypeError(
            f"the result's length depends on the traced values of {argument}, but JAX "
            f"needs every shape at compile time. Pass {way_out}."
        )
    return lengths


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
    if type(values) is int:
        return (static_axis(values, rank, argument),)
    given = static_ints(values, argument)
    axes = tuple(static_axis(axis, rank, argument) for axis in given)
    if len(set(axes)) < len(axes):
        raise ValueError(f"{argument}={list(given)} names an axis twice.")
    return axes


@public()
def broadcast_static_shape(shape_x: IntsLike, shape_y: IntsLike) -> Shape:
    """The shape that `shape_x` and `shape_y` broadcast to, as a tuple.

    `broadcast_dynamic_shape` gives the same lengths as an array.

    Args:
        shape_x: A list of non-negative lengths. Under `jax.jit` they must be static.
        shape_y: Another such list, which may be shorter or longer.

    Raises:
        ValueError: Counting from the last axis, two lengths differ and neither is 1.

    Examples:
        >>> tfops.broadcast_static_shape([2, 1], [3])
        (2, 3)
    """
    return common_shape(static_shape(shape_x, "shape_x"), static_shape(shape_y, "shape_y"))
