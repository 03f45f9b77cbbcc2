"""Turns what users pass into arrays, by TensorFlow's dtype rules.

Host data stays a NumPy array here. So its values can be checked under jit too, and it goes
straight to the device that needs it.
"""

import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, cast, overload

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.core import Tracer

from tfops._arrays.moving import move
from tfops._arrays.nested import NESTING, elements, ragged
from tfops._arrays.string_encoding import holds_strings
from tfops._arrays.strings import StringArray, from_lists
from tfops._arrays.tensors import ArrayLike, Numbers, Tensor, TensorLike
from tfops._core.dtypes import (
    FLOAT,
    INDEX,
    INT32,
    NUMERIC,
    SIGNED,
    DType,
    as_dtype,
    is_kind,
    narrowed,
    needs_x64,
    string,
    widen_indices,
)
from tfops._core.layout import alike
from tfops._core.messages import brief
from tfops._core.snapshots import snapshot
from tfops._jax.tracers import untraced
from tfops._static.shape_values import is_symbolic

_PYTHON_DEFAULTS = {
    bool: np.dtype(bool),
    int: np.dtype(np.int32),
    float: np.dtype(np.float32),
    complex: np.dtype(np.complex128),
}
# A value may become a dtype of its own kind or of a later one. `_KIND` has each dtype's position.
_KINDS = (np.bool_, np.integer, np.floating, np.complexfloating)
_KIND: dict[DType, int] = {
    dtype: [is_kind(dtype, kind) for kind in _KINDS].index(True) for dtype in NUMERIC
}
_INTEGER = _KINDS.index(np.integer)
# Up to this magnitude, a Python number of that type fits that dtype with no further check.
_PLAINLY_FITS: dict[tuple[type, DType], float] = {
    **{(int, dtype): np.iinfo(dtype).max for dtype in SIGNED},
    **{
        (number, dtype): min(float(jnp.finfo(dtype).max), 2**53)
        for number in (int, float)
        for dtype in FLOAT
    },
}
_MOST_FETCHED = 4096  # For fewer values, a copy to the host is quicker than a reduction.
_NEVER_NARROWED = frozenset(dtype for dtype in NUMERIC if not needs_x64(dtype))
# Of values that are converted together, the one that stands last here decides the dtype.
_EMPTY_LIST, _PYTHON_VALUE, _NUMPY_SCALAR, _ARRAY = range(4)


class NeedsX64(ValueError):
    """A value would fit its dtype if `jax_enable_x64` were on."""


@overload
def convert(value: TensorLike, argument: str, dtype: np.dtype) -> Numbers: ...
@overload
def convert(value: ArrayLike, argument: str) -> Numbers: ...
@overload
def convert(value: TensorLike, argument: str, dtype: DType | None = None) -> Tensor: ...
def convert(value: Any, argument: str, dtype: DType | None = None) -> Tensor:
    """Converts `value`, to `dtype` if that is given. A JAX array must have that dtype already."""
    array: Tensor
    if isinstance(value, jax.Array):
        array = _from_weak(value, argument, dtype) if _is_weak(value) else value
    elif type(value) in (int, float):
        target = narrowed(dtype or _PYTHON_DEFAULTS[type(value)])
        if abs(value) <= _PLAINLY_FITS.get((type(value), target), -1):
            return np.array(value).astype(cast(np.dtype, target))  # The common case, quickly.
        array = _from_python(value, {type(value)}, argument, dtype)
    elif (
        isinstance(value, np.ndarray | np.generic)
        and value.dtype in _NEVER_NARROWED
        and (dtype is None or dtype == value.dtype)
    ):
        return snapshot(np.asarray(value))
    elif isinstance(value, StringArray):
        array = value
    elif holds_strings(value) or (dtype is string and getattr(value, "size", 1) == 0):
        array = StringArray(value)
    elif isinstance(value, np.ndarray | np.generic):
        array = _cast(np.asarray(value), argument, dtype or as_dtype(value.dtype, argument))
    elif type(value) in _PYTHON_DEFAULTS:
        array = _from_python(value, {type(value)}, argument, dtype)
    elif isinstance(value, NESTING):
        array = _from_sequence(value, argument, dtype)
    elif is_symbolic(value):
        array = convert(value.__jax_array__().astype(_symbolic_dtype(value, dtype)), argument)
    elif hasattr(value, "__jax_array__") and not isinstance(value, type):
        array = convert(value.__jax_array__(), argument, dtype)
    elif hasattr(type(value), "__array__") or isinstance(value, int | float):
        array = convert(np.asarray(value), argument, dtype)
    else:
        raise TypeError(
            f"{argument} must be an array, a number or a string, but is {brief(value)}."
        )
    return array if dtype is None else _matching(array, argument, dtype)


def _matching(array: Tensor, argument: str, dtype: DType) -> Tensor:
    if array.dtype != narrowed(dtype):
        are_numeric = array.dtype in _KIND and dtype in _KIND
        fix = " Convert one side with tfops.cast." if are_numeric else ""
        raise TypeError(
            f"{argument} is {array.dtype} where {dtype} is needed, and dtypes are never "
            f"promoted.{fix}"
        )
    return array


def are_converted(values: Iterable[Any], allowed: Collection[DType]) -> bool:
    """Whether the values are JAX arrays of one allowed dtype, with nothing to do to them."""
    dtype = None
    for x in values:
        if not isinstance(x, jax.Array) or _is_weak(x) or (dtype is not None and x.dtype != dtype):
            return False
        dtype = x.dtype
    return dtype in allowed


def convert_together(values: Mapping[str, Any], dtype: DType | None = None) -> list[Any]:
    """Converts named values to `dtype`, or that of the arrays among them, or that of the first."""
    if dtype is not None:
        return [convert(value, argument, dtype) for argument, value in values.items()]
    if are_converted(values.values(), _KIND):
        return list(values.values())
    firmest = _firmest(values)
    leader = convert(values[firmest], firmest)
    dtype, converted = leader.dtype, []
    for argument, value in values.items():
        if argument == firmest:
            converted.append(leader)
        elif isinstance(value, np.ndarray):
            # The dtype was only inferred, so a NumPy array must match it, as a JAX array must.
            converted.append(_matching(convert(value, argument), argument, dtype))
        else:
            converted.append(convert(value, argument, dtype))
    return converted


def convert_each(values: Sequence[Any], argument: str, dtype: DType | None = None) -> list[Any]:
    """As `convert_together`, for the entries of a list that may be empty."""
    if dtype is None and are_converted(values, _KIND):
        return list(values)
    return convert_together({f"{argument}[{i}]": value for i, value in enumerate(values)}, dtype)


def convert_list(values: Any, argument: str) -> list[Any]:
    """Converts a list of one or more arrays to one dtype."""
    if not isinstance(values, list | tuple) or not values:
        raise (ValueError if isinstance(values, list | tuple) else TypeError)(
            f"{argument} must be a list of one or more arrays, but is {brief(values)}."
        )
    return convert_each(values, argument)


def convert_scalar(value: Any, argument: str, dtype: DType) -> Any:
    if (scalar := convert(value, argument, dtype)).ndim:
        raise ValueError(f"{argument} must be a scalar, but has shape {scalar.shape}.")
    return scalar


def convert_indices(value: Any, argument: str) -> Numbers:
    """Converts integers, to 32 bits or more."""
    if are_converted([value], INDEX):
        return value
    empty = isinstance(value, list | tuple) and not elements(value, argument)[0]
    indices = convert(value, argument, INT32) if empty else convert(value, argument)
    if not is_kind(indices.dtype, np.integer):
        raise TypeError(f"{argument} must hold integers, but is {indices.dtype}.")
    return widen_indices(indices)


def known(value: Tensor, condense: Callable[[Any], Any] | None = None) -> np.ndarray | None:
    """The values of a converted array for checking, or None where they are out of reach.

    A large array stays on its device if `condense` can make a few values that pass the same check.
    """
    if isinstance(value, Tracer) or (isinstance(value, jax.Array) and not _is_at_hand(value)):
        return None
    if condense is not None and value.size > _MOST_FETCHED and isinstance(value, jax.Array):
        with untraced():
            value = _condensed(condense, value)
    return np.asarray(value)


def _is_at_hand(x: jax.Array) -> bool:
    """Whether this process can read all of `x`."""
    return not x.committed or x.is_fully_addressable  # The second test is slow.


@jax.jit(static_argnums=0)
def _condensed(condense: Callable[[Any], Any], x: jax.Array) -> jax.Array:
    return condense(x)


def span(x: jax.Array, axes: tuple[int, ...] | None = None) -> jax.Array:
    """Condenses an array to its least and greatest values, or to NaN if it holds one."""
    ends = jnp.stack([x.min(axes), x.max(axes)])
    return jnp.where(jnp.isnan(x).any(), np.nan, ends) if is_kind(x.dtype, np.floating) else ends


def extremes(values: np.ndarray) -> tuple[Any, Any]:
    """The least and the greatest, as Python numbers. For a few, it is quicker than `min`."""
    return values.item(values.argmin()), values.item(values.argmax())


def can_hold(dtype: DType, source: DType) -> bool:
    """Whether `dtype` is of the kind of `source`, or of a more general one."""
    return _KIND.get(dtype, -1) >= _KIND.get(source, len(_KINDS))


def _is_weak(value: Any) -> bool:
    return bool(getattr(value, "weak_type", False))


def _firmest(values: Mapping[str, Any]) -> str:
    """The name of the value that decides the dtype. Among equals it is the first."""
    first = next(iter(values))
    if len(values) == 1 or _firmness(values[first], first) == _ARRAY:
        return first
    firmest = max(values, key=lambda argument: _firmness(values[argument], argument))
    if type(values[firmest]) is int:  # As in `3 * x`, where jit has made `x` from Python's 2.0.
        return next((name for name, x in values.items() if _is_weak(x)), firmest)
    return firmest


def _firmness(value: Any, argument: str) -> int:
    """How strong a claim a value has on the dtype of the values beside it."""
    if isinstance(value, jax.Array):
        return _PYTHON_VALUE if not value.ndim and _is_weak(value) else _ARRAY
    if isinstance(value, list | tuple):
        found, types = elements(value, argument)
        if found and types <= {*_PYTHON_DEFAULTS, str, bytes}:
            return _PYTHON_VALUE
        return max((_firmness(x, argument) for x in found), default=_EMPTY_LIST)
    if isinstance(value, np.generic) or (is_symbolic(value) and not hasattr(value, "ndim")):
        return _NUMPY_SCALAR
    if _is_weak(value) and not value.ndim:  # One of JAX's own NumPy scalars.
        return _PYTHON_VALUE
    return _ARRAY if hasattr(value, "dtype") else _PYTHON_VALUE


def _symbolic_dtype(value: Any, dtype: DType | None) -> DType:
    if hasattr(value, "ndim"):
        return value.dtype
    return narrowed(dtype) if dtype is not None and can_hold(dtype, INT32) else INT32


def _from_weak(value: jax.Array, argument: str, dtype: DType | None) -> Tensor:
    """A weakly typed scalar is a Python scalar that passed through JAX, and converts as one."""
    if not isinstance(dtype, np.dtype) or value.ndim or not can_hold(dtype, value.dtype):
        return lax.convert_element_type(value, value.dtype)
    if isinstance(value, Tracer):
        return lax.convert_element_type(value, narrowed(dtype))
    return convert(value.item(), argument, dtype)


def _from_sequence(values: Sequence[Any], argument: str, dtype: DType | None) -> Tensor:
    found, types = elements(values, argument)
    if types <= {str, bytes} and (types or dtype is string):
        return StringArray(values)
    if types <= _PYTHON_DEFAULTS.keys():
        return _from_python(values, types, argument, dtype)
    if (strings := from_lists(values, argument)) is not None:
        return strings
    dtype = _of_mixed_scalars(found, types) if dtype is None else dtype
    rows = convert_each(values, argument, dtype)
    if len({row.shape for row in rows}) > 1:
        raise ragged(values, argument)
    on_host = all(isinstance(row, np.ndarray) for row in rows)
    return np.stack(rows) if on_host else move(lambda *xs: jnp.stack(alike(*xs)), *rows)


def _of_mixed_scalars(found: list[Any], types: set[type]) -> np.dtype | None:
    """The dtype for host data that mixes NumPy's scalars with Python's, or None if arrays decide.

    It is of the most general kind among them. Within that kind, a NumPy scalar's dtype wins.
    """
    own = [x.dtype for x in found if isinstance(x, np.generic) and x.dtype in _KIND]
    own += [dtype for kind, dtype in _PYTHON_DEFAULTS.items() if kind in types]
    if len(types) == 1 or not own:
        return None
    dtype = max(own, key=_KIND.__getitem__)
    for x in found:
        is_array = hasattr(x, "dtype") and not isinstance(x, np.generic)
        if is_array and (not isinstance(x, np.ndarray) or can_hold(x.dtype, dtype)):
            return None
    return INT32 if _KIND[dtype] == _INTEGER and dtype.itemsize < 4 else dtype


def _from_python(value: Any, types: set[type], argument: str, dtype: DType | None) -> np.ndarray:
    kinds = types or {float}
    source = next(_PYTHON_DEFAULTS[t] for t in (complex, float, int, bool) if t in kinds)
    try:
        # As objects, integers keep their values however large they are.
        array = np.array(value, object if source.kind == "i" else np.result_type(*kinds))
    except OverflowError:
        raise _too_large(value, argument, dtype or source) from None
    if dtype is None and source.kind == "i" and not _in_range(array, source):
        dtype = np.dtype(np.int64 if array.max() < 2**63 else np.uint64)
    return _cast(array, argument, dtype or source)


def _in_range(array: np.ndarray, dtype: np.dtype) -> bool:
    low, high = (0, 1) if dtype == np.bool_ else (jnp.iinfo(dtype).min, jnp.iinfo(dtype).max)
    return not array.size or (low <= int(array.min()) and int(array.max()) <= high)


def _cast(array: np.ndarray, argument: str, dtype: DType) -> np.ndarray:
    """Casts host data, refusing any change of value beyond rounding."""
    target = narrowed(dtype)
    if array.dtype == target:
        return snapshot(array)
    source = _INTEGER if array.dtype == object else _KIND[as_dtype(array.dtype, argument)]
    if not isinstance(target, np.dtype) or (array.size and source > max(_KIND[dtype], _INTEGER)):
        fix = " If that is meant, use tfops.cast." if dtype in _KIND else ""
        raise TypeError(f"{argument}={brief(array.tolist())} cannot become {dtype}.{fix}")
    if _KIND[dtype] <= _INTEGER:
        if _in_range(array, target):
            return array.astype(target)
    elif array.dtype != object or max(map(abs, array.flat), default=0) <= sys.float_info.max:
        array = array.astype(np.float64) if array.dtype == object else array
        with np.errstate(over="ignore", invalid="ignore"):
            result = array.astype(target)
        if np.isfinite(result).all() or (np.isfinite(result) == np.isfinite(array)).all():
            return result
    raise _too_large(array.tolist(), argument, dtype)


def _too_large(value: Any, argument: str, dtype: DType) -> ValueError:
    fault = f"{argument}={brief(value)} does not fit in {narrowed(dtype)}."
    if narrowed(dtype) == dtype:
        return ValueError(f"{fault} Use a wider dtype.")
    fix = f'For {dtype}, turn on 64-bit types: jax.config.update("jax_enable_x64", True).'
    return NeedsX64(f"{fault} {fix}")
