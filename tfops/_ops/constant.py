"""Making arrays from Python data, and changing their dtype."""

import contextlib
import math

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._core import dtypes
from tfops._core.convert import Tensor, convert
from tfops._core.devices import DeviceLike, placement
from tfops._core.dtypes import DTypeLike, as_dtype, is_kind, result_dtype, string
from tfops._core.op import op
from tfops._core.shape_values import MAX_SIZE, same_order, shape_value
from tfops._core.static import IntsLike, static_shape
from tfops._core.strings import StringArray, holds_strings, move, with_width
from tfops._core.unstable import untraced
from tfops._ops.fill import full
from tfops._ops.tile import tiled


def _as_jax(value: Tensor) -> Tensor:
    """Host data as an array that stays concrete under jit."""
    if not isinstance(value, np.ndarray):
        return value
    with untraced():
        return jnp.array(value)


@op(
    "array",
    dtypes.ALL,
    lambda array: [(array(2, 3),), (array(6), None, [3, 2]), (array(), None, [2])],
    operands="",
    on_dims=same_order,
)
def constant(
    value: Tensor,
    dtype: DTypeLike = None,
    shape: IntsLike | None = None,
    name: str | None = None,
    *,
    width: int | None = None,
    device: DeviceLike = None,
) -> Tensor:
    """Makes an array from Python data, as `tf.constant` does.

    A few integers from the host become a shape value, which stays static under jit. Strings
    become a `StringArray`.

    Args:
        value: A number, a string, nested lists of them, or an array.
        dtype: The dtype, which `value` must fit. By default int32, float32, complex128 or string.
        shape: Reshapes `value`, or repeats it if it has one element.
        name: Opens a `jax.named_scope`.
        width: For strings, the bytes to set aside for each. `cond` and `scan` need equal widths.
        device: Where to make the result.

    Examples:
        >>> tfops.constant("ab", shape=[2], width=8)
        StringArray([b'ab', b'ab'], width=8)
    """
    dtype = None if dtype is None else as_dtype(dtype)
    value = convert(StringArray(value, width) if holds_strings(value) else value, "value", dtype)
    if width is not None:
        if value.dtype is not string:
            raise TypeError(f"width={width} is for strings, but value is {value.dtype}.")
        value = with_width(value, width)
    if shape is not None and (shape := static_shape(shape, "shape")) != value.shape:
        if value.size == 1:
            return full(shape, move(lambda x: x.reshape(()), value), device)
        if value.size != math.prod(shape):
            raise ValueError(f"value has {value.size} elements, which do not make shape={shape}.")
        value = move(lambda x: x.reshape(shape), value)
    if placement(device) is not None:
        return tiled(value, (1,) * value.ndim, device)
    if isinstance(value, np.ndarray) and value.dtype in dtypes.INDEX and value.size <= MAX_SIZE:
        return shape_value(value, value.dtype)
    return _as_jax(value)


@op(
    "array", dtypes.ALL, lambda array: [(array(2, 3), array.dtype)], operands="", on_dims=same_order
)
def convert_to_tensor(
    value: Tensor, dtype: DTypeLike = None, dtype_hint: DTypeLike = None, name: str | None = None
) -> Tensor:
    """Converts `value` as every op converts its operands. `dtype_hint` applies only if it can."""
    if dtype is None and dtype_hint is not None:
        hint = as_dtype(dtype_hint, "dtype_hint")
        with contextlib.suppress(TypeError, ValueError):
            return _as_jax(convert(value, "value", hint))
    return _as_jax(convert(value, "value", None if dtype is None else as_dtype(dtype)))


@op(["array", "transform_same"], dtypes.ALL, lambda array: [(array(2, 3),)], on_dims=same_order)
def identity(input: Tensor, name: str | None = None) -> Tensor:
    """The same values, as an array."""
    return _as_jax(input)


@op("array", dtypes.ALL, lambda array: [(array(2, 3),)], differentiable=False, on_dims=same_order)
def stop_gradient(input: Tensor, name: str | None = None) -> Tensor:
    """The same values, which differentiation takes for constants."""
    return lax.stop_gradient(_as_jax(input))


@op(
    "array",
    dtypes.NUMERIC,
    lambda array: [(array(2, 3), np.dtype(np.float64)), (array(3, low=0), np.dtype(np.uint8))],
    operands="",
    on_dims=same_order,
)
def cast(x: Tensor, dtype: DTypeLike, name: str | None = None) -> Tensor:
    """Converts to another dtype.

    Floats become integers by truncation, and saturate when out of range. Integers wrap. Complex
    numbers become real by losing their imaginary part.
    """
    x, dtype = convert(x, "x"), result_dtype(dtype, dtypes.ALL)
    if x.dtype == dtype:
        return _as_jax(x)
    if string in (x.dtype, dtype):
        raise TypeError(
            f"x is {x.dtype} and dtype is {dtype}, but strings and numbers do not cast."
        )
    if is_kind(x.dtype, np.complexfloating) and not is_kind(dtype, np.complexfloating):
        x = jnp.real(x)
    return jnp.asarray(x).astype(dtype)


@op(
    "array",
    dtypes.NUMBER,
    lambda array: [(array(2, 3), np.dtype(np.uint8))],
    operands="",
    differentiable=False,
)
def bitcast(input: Tensor, type: DTypeLike, name: str | None = None) -> Array:
    """The same bytes as another dtype. A narrower one adds a last axis; a wider one takes it."""
    x, dtype = convert(input, "input"), as_dtype(type, "type")
    dtypes.require(x.dtype, dtypes.NUMBER, "input")
    dtypes.require(dtype, dtypes.NUMBER, "type")
    for wide in (dtype, as_dtype(getattr(input, "dtype", x.dtype))):
        if dtypes.narrowed(wide) != wide:
            raise TypeError(f"the bytes of {wide} exist only with jax_enable_x64 on.")
    if dtype.itemsize <= x.dtype.itemsize:
        parts = jnp.asarray(x)[..., None].view(dtype)
        return parts[..., 0] if dtype.itemsize == x.dtype.itemsize else parts
    if x.shape[-1:] != (ratio := dtype.itemsize // x.dtype.itemsize,):
        raise ValueError(
            f"one {dtype} takes a last axis of {ratio} {x.dtype}, but input has shape {x.shape}."
        )
    return jnp.asarray(x).view(dtype)[..., 0]
