"""Copies of elements of any dtype: tiles and fills on a chosen device, and reads by index."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from tfops._arrays.moving import move
from tfops._arrays.strings import StringArray, storage, stored_like
from tfops._arrays.tensors import Tensor
from tfops._core.devices import DeviceLike, placement
from tfops._core.dtypes import DType, is_narrow_float, string, widen
from tfops._core.layout import check_divides
from tfops._core.shapes import Shape
from tfops._kernels import tile_primitives as kernels
from tfops._kernels.tiling import Tiling
from tfops._static.constants import eagerly


def tiled(value: Tensor, multiples: Shape, device: DeviceLike | None = None) -> Any:
    if (target := placement(device)) is not None:
        check_divides(target, Tiling(value.shape, multiples).tiled_shape)
    return stored_like(value, kernels.tile(storage(value), multiples, target))


def full(shape: Shape, value: Tensor, device: DeviceLike | None = None) -> Any:
    if (target := placement(device)) is not None:
        check_divides(target, shape)
    return stored_like(value, kernels.fill(storage(value), shape, target))


def scalar(number: int, dtype: DType, width: int = 0) -> Tensor:
    """Zero or one. For strings, zero is the empty string, and for random keys, a key of zeros."""
    if isinstance(dtype, np.dtype):
        return np.array(number, dtype)
    return StringArray(b"", width) if dtype is string else eagerly(jnp.zeros, (), dtype)


def copied(read: Callable[..., Array], value: Tensor, *indices: Array) -> Any:
    """Moves elements by `read(value, *indices)`, which may take one of them many times.

    The gradient of a narrow float is then summed in float32, and rounded once.
    """
    if isinstance(value.dtype, np.dtype) and is_narrow_float(value.dtype):
        read = _with_wide_gradient(read)
    return move(lambda x: read(x, *indices), value)


def _with_wide_gradient(read: Callable[..., Array]) -> Callable[..., Array]:
    function = jax.custom_jvp(read)

    @function.defjvp
    def jvp(operands: Any, tangents: Any) -> tuple[Array, Array]:
        x, *indices = operands
        return function(*operands), read(widen(tangents[0]), *indices).astype(x.dtype)

    return function
