"""The two ops of `tensorflow.compiler.tf2xla.python.xla` that decoders use for their caches."""

from typing import Any

import numpy as np
from jax import lax

from tfops._tf.functions import ops
from tfops._tf.functions.lifting import lift
from tfops._tf.values.tensor import Tensor, static_value

__all__ = ["dynamic_slice", "dynamic_update_slice"]


def _starts(op: str, starts: Any, x: Tensor) -> Tensor:
    starts = ops.convert_to_tensor(starts)
    if not starts.dtype.is_integer:
        raise TypeError(f"{op}: the start indices are {starts.dtype.name}, but must be integers.")
    if starts.shape != [x.ndim]:
        raise ValueError(
            f"{op}: the start indices have shape {starts.shape}, but the input has shape "
            f"{x.shape}. Give one index per axis."
        )
    # XLA clamps a negative start to 0, where JAX would count it from the end.
    return ops.cast(ops.clip_by_value(starts, 0, max(x.shape, default=0)), ops.int32)


def _slice(x: Any, starts: Any, sizes: list[int]) -> Any:
    return lax.dynamic_slice(x, list(starts), sizes)


def _update(x: Any, update: Any, starts: Any) -> Any:
    return lax.dynamic_update_slice(x, update, list(starts))


def dynamic_slice(input: Any, start_indices: Any, size_indices: Any, name: Any = None) -> Tensor:
    """Takes a block of static size. A start is clamped so that the block lies inside `input`."""
    x, sizes = ops.convert_to_tensor(input), static_value(ops.convert_to_tensor(size_indices))
    if sizes is None:
        raise TypeError("dynamic_slice: size_indices is traced, but it fixes the output shape.")
    starts = _starts("dynamic_slice", start_indices, x)
    return lift(_slice, ["x"])(x, starts, np.asarray(sizes).tolist())


def dynamic_update_slice(input: Any, update: Any, indices: Any, name: Any = None) -> Tensor:
    """Overwrites a block with `update`. A start is clamped so that it lies inside `input`."""
    x = ops.convert_to_tensor(input)
    starts = _starts("dynamic_update_slice", indices, x)
    return lift(_update, ["x", "update"])(x, ops.convert_to_tensor(update, x.dtype), starts)
