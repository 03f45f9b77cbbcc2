"""Arrays that hold one value throughout."""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.core import Tracer
from jax.sharding import Sharding

from tfops._arrays.convert import can_hold, convert
from tfops._arrays.strings import StringArray, storage, stored_like
from tfops._arrays.tensors import ArrayLike, Tensor, TensorLike
from tfops._core import dtypes, layout
from tfops._core.devices import DeviceLike, placement
from tfops._core.dtypes import FLOAT32, DType, DTypeLike, as_dtype, result_dtype
from tfops._define.op import op
from tfops._define.samples import Call
from tfops._kernels.copying import full, scalar
from tfops._static.arguments import IntsLike, static_shape
from tfops._static.constants import eagerly

_NO_ONE = "No string stands for one; tfops.fill makes an array of any string."


@op(
    "array",
    dtypes.ALL,
    lambda array: [([2, 3], array()), ([], array()), Call([2], 3, dtype=FLOAT32)],
    operands="",
    data="value",
)
def fill(
    dims: IntsLike,
    value: TensorLike,
    name: str | None = None,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
) -> Tensor:
    """Makes an array that holds one value throughout, as `tf.fill` does.

    Unlike `jnp.full`, it takes only a scalar, never gives a weak type, and refuses a value that
    does not fit. The gradient with respect to `value` is summed as `tile_grad` sums.

    Args:
        dims: The shape. Static under `jax.jit`.
        value: A scalar, which may be traced or a string. Python numbers become int32 (int64 if
            need be), float32 or complex128.
        name: Opens a `jax.named_scope`.
        dtype: The dtype, if not that of `value`. It may round `value`, but not truncate or wrap it.
        device: Where to make the result. By default, where `value` is.

    Raises:
        ValueError: `value` is not a scalar or does not fit, or `dims` is negative or too large.
        TypeError: `dims` is traced or does not hold integers.

    Examples:
        >>> tfops.fill([2, 2], 9)
        Array([[9, 9],
               [9, 9]], dtype=int32)
    """
    shape = static_shape(dims, "dims")
    value = convert(value, "value") if dtype is None else _convert_to(value, as_dtype(dtype))
    dtypes.require(value.dtype, dtypes.ALL, "value")
    if value.shape == (1,):  # TensorFlow takes this for a scalar too.
        value = value[0]
    elif value.ndim:
        raise ValueError(
            f"value must be a scalar, but has shape {value.shape}. "
            "To repeat an array, use tfops.tile or tfops.broadcast_to."
        )
    return full(shape, value, device)


def _convert_to(value: TensorLike, dtype: DType) -> Tensor:
    """As `convert`, but it also casts a JAX array, where that cannot truncate or wrap it."""
    if isinstance(value, Array) and isinstance(dtype, np.dtype) and can_hold(dtype, value.dtype):
        target = dtypes.narrowed(dtype)
        if not isinstance(value, Tracer):
            convert(np.asarray(value), "value", dtype)  # Refuses a value that does not fit.
            return value.astype(target)
        if dtypes.is_kind(dtype, np.inexact) or np.can_cast(value.dtype, target):
            return value.astype(target)
    return convert(value, "value", dtype)


@op("array", dtypes.ALL, lambda array: [([2, 3], array.dtype)], operands="", differentiable=False)
def zeros(
    shape: IntsLike,
    dtype: DTypeLike = FLOAT32,
    name: str | None = None,
    *,
    device: DeviceLike | None = None,
) -> Tensor:
    """Makes an array of zeros, or of empty strings, as `tf.zeros` does.

    Args:
        shape: The length of each axis. Static under `jax.jit`.
        dtype: Any dtype. The default is float32, even when `jax_enable_x64` is on.
        name: Opens a `jax.named_scope`.
        device: Where to make the result: a device, a sharding, or a name such as "cpu:0".

    Examples:
        >>> tfops.zeros([3], tfops.int32)
        Array([0, 0, 0], dtype=int32)
    """
    return full(static_shape(shape, "shape"), scalar(0, result_dtype(dtype, dtypes.ALL)), device)


@op(
    "array",
    dtypes.NUMERIC,
    lambda array: [([2, 3], array.dtype)],
    operands="",
    differentiable=False,
)
def ones(
    shape: IntsLike,
    dtype: DTypeLike = FLOAT32,
    name: str | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """Makes an array of ones, as `tf.ones` does.

    Args:
        shape: The length of each axis. Static under `jax.jit`.
        dtype: A dtype of numbers, or bool. The default is float32, even when `jax_enable_x64` is
            on.
        name: Opens a `jax.named_scope`.
        device: Where to make the result: a device, a sharding, or a name such as "cpu:0".

    Examples:
        >>> tfops.ones([3])
        Array([1., 1., 1.], dtype=float32)
    """
    one = scalar(1, result_dtype(dtype, dtypes.NUMERIC, why=_NO_ONE))
    return full(static_shape(shape, "shape"), one, device)


@op(
    "array",
    dtypes.ALL,
    lambda array: [(array(2, 3),), (array(2), dtypes.INT32)],
    differentiable=False,
)
def zeros_like(
    input: Tensor,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    device: DeviceLike | None = None,
) -> Tensor:
    """Makes zeros, or empty strings, in the shape of `input`, as `tf.zeros_like` does.

    Unlike `jnp.zeros_like`, it keeps the device and sharding of `input` under `jax.jit` too.
    Strings keep their width, so the result can be the first state of a `lax.scan`.

    Args:
        input: An array of any dtype. Its values do not matter.
        dtype: The result's dtype. None means that of `input`.
        name: Opens a `jax.named_scope`.
        device: Where to make the result. By default, where `input` is.

    Examples:
        >>> tfops.zeros_like(["a", "bc"])
        StringArray([b'', b''], width=2)
    """
    dtype = input.dtype if dtype is None else result_dtype(dtype, dtypes.ALL)
    return _full_like(input, 0, dtype, device)


@op(
    ["array", "transform_same"],
    dtypes.NUMERIC,
    lambda array: [(array(2, 3),), ([1.5], dtypes.INT32)],
    operands="",
    differentiable=False,
    data="input",
)
def ones_like(
    input: ArrayLike,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """Makes ones in the shape of `input`, as `tf.ones_like` does.

    Unlike `jnp.ones_like`, it keeps the device and sharding of `input` under `jax.jit` too.

    Args:
        input: An array, whose values do not matter. If it holds strings, `dtype` is needed.
        dtype: A dtype of numbers, or bool. None means that of `input`.
        name: Opens a `jax.named_scope`.
        device: Where to make the result. By default, where `input` is.

    Examples:
        >>> tfops.ones_like([[5, 6]], tfops.bool)
        Array([[ True,  True]], dtype=bool)
    """
    input = convert(input, "input")
    dtype = result_dtype(input.dtype if dtype is None else dtype, dtypes.NUMERIC, why=_NO_ONE)
    return _full_like(input, 1, dtype, device)


def _full_like(like: Tensor, number: int, dtype: DType, device: DeviceLike | None) -> Any:
    width = like.width if isinstance(like, StringArray) else 0
    if placement(device) is not None or isinstance(like, np.ndarray):
        return full(like.shape, scalar(number, dtype, width), device)
    return _beside(like, (number, dtype, width), layout.own_sharding(storage(like)))


@jax.jit(static_argnums=(1, 2), inline=True)
def _beside(like: Tensor, filler: tuple[int, DType, int], sharding: Sharding | None) -> Tensor:
    """Fills the shape of `like` with `scalar(*filler)`, placed as `like` is.

    `jax.jit` forgets the placement of an argument that goes unused. So `like` feeds the branch of a
    `where` that is never taken: it counts as used until XLA has placed the result, but is not read.
    """
    value, anchor, rank = scalar(*filler), lax.stop_gradient(storage(like)), like.ndim
    cell = np.asarray(eagerly(storage, value))  # On the host, it cannot clash with `like`'s device.
    unread = jnp.all(anchor != np.zeros((), anchor.dtype), axis=range(rank, anchor.ndim))
    unread = lax.expand_dims(unread, range(rank, rank + cell.ndim)).astype(cell.dtype)
    result = jnp.where(False, unread, lax.expand_dims(cell, range(rank)))
    sharding = layout.fitted(layout.layout_of(anchor, sharding), result.shape)
    return stored_like(value, layout.constrain(result, sharding))
