"""Making arrays from Python data, and changing their dtype."""

import math

import jax.numpy as jnp
import numpy as np

from tfops._core import dtypes
from tfops._core.convert import Tensor, convert
from tfops._core.devices import DeviceLike, placement
from tfops._core.dtypes import DTypeLike, as_dtype, string
from tfops._core.op import op
from tfops._core.shape_values import as_dims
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


def _shaped_dims(
    value: Tensor, dtype: DTypeLike = None, shape: IntsLike = None, *_: object, **__: object
) -> np.ndarray:
    dims = as_dims(value)
    return dims if shape is None else np.resize(dims, static_shape(shape, "shape"))


@op(
    "array",
    dtypes.ALL,
    lambda array: [(array(2, 3),), (array(6), None, [3, 2]), (array(), None, [2])],
    operands="",
    on_dims=_shaped_dims,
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

    A few Python integers become a shape value, which stays static under jit. Strings become a
    `StringArray`.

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
    if placement(device) is None:
        return _as_jax(value)
    return tiled(value, (1,) * value.ndim, device)
