"""Turns the arrays in a pytree into tensors, and back."""

from typing import Any

import jax
import numpy as np

from tfops._arrays.string_encoding import holds_strings
from tfops._arrays.strings import StringArray
from tfops._core.dtypes import INT32, NUMERIC
from tfops._core.trees import map_in_order
from tfops._tf.functions import ops
from tfops._tf.state import x64
from tfops._tf.values.tensor import Origin, Tensor, as_array, wrap


def _is_leaf(x: Any) -> bool:
    return isinstance(x, Tensor | StringArray)


def to_tensor(x: Any) -> Any:
    """An array as a tensor. Anything else stays as it is."""
    if isinstance(x, np.ndarray) and (x.dtype in NUMERIC or holds_strings(x)):
        return wrap(ops.identity(x)._value, Origin.NUMPY if x64.is_wide(x) else Origin.JAX)
    is_array = isinstance(x, StringArray) or (isinstance(x, jax.Array) and x.dtype in NUMERIC)
    return wrap(x, Origin.JAX) if is_array else x


def to_array(x: Any) -> Any:
    """A tensor as an array. Anything else stays as it is."""
    if not isinstance(x, Tensor):
        return x
    array = as_array(x._value)
    return x64.converted(array, INT32) if x._origin is Origin.POSITIONS else array


def to_tensors(tree: Any) -> Any:
    return map_in_order(to_tensor, tree, _is_leaf)


def to_arrays(tree: Any) -> Any:
    return map_in_order(to_array, tree, _is_leaf)
