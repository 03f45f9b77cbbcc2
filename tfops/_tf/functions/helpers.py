"""TensorFlow's small helpers. Many of them shape a graph, and have little to do here."""

import builtins
import contextlib
import sys
from contextlib import AbstractContextManager
from typing import Any

import jax
import numpy as np

from tfops._core.public import public, public_values
from tfops._define import wrappers
from tfops._jax.programs import is_eager
from tfops._tf.functions import ops
from tfops._tf.state import ledgers, x64
from tfops._tf.values import conversion, nest
from tfops._tf.values.tensor import Tensor, as_array, static_value

__version__ = "2.22.0"  # The TensorFlow that `tfops.tf` follows, for code that checks the version.
VERSION = __version__
public_values(__name__, "__version__", at="tf")
public_values(__name__, "VERSION", at="tf.version")


def optional_scope(name: str | None) -> AbstractContextManager[Any]:
    """The scope for an argument `name`, which may be None."""
    return contextlib.nullcontext() if name is None else wrappers.name_scope(name)


@public("tf")
def control_dependencies(control_inputs: Any) -> AbstractContextManager[None]:
    """Does nothing: ops are pure, and an assertion takes effect where it is written."""
    return contextlib.nullcontext()


@public("tf")
def init_scope() -> AbstractContextManager[None]:
    """Runs a `with` block eagerly, even inside `tf.function`, and unseen by any tape."""
    return ledgers.outside()


@public("tf")
def no_op(name: str | None = None) -> None:
    """Does nothing, and returns None."""


@public("tf")
def group(*inputs: Any, **kwargs: Any) -> None:
    """Does nothing, since there is no graph in which to gather ops."""


@public("tf")
def tuple(tensors: Any, control_inputs: Any = None, name: str | None = None) -> list[Any]:
    """Converts each of `tensors` that is not None to a tensor, and returns them as a list."""
    return [x if x is None else ops.convert_to_tensor(x) for x in tensors]


@public("tf")
def executing_eagerly() -> bool:
    """Whether the caller is outside `jax.jit` and every other transformation."""
    return is_eager()


@public("tf")
def inside_function() -> bool:
    """Whether the caller is inside `jax.jit` or another transformation."""
    return not is_eager()


@public("tf")
def is_tensor(x: Any) -> bool:
    """Whether `x` is a `tf.Tensor`, a variable, a JAX array or a symbolic tensor of Keras."""
    return isinstance(x, Tensor | jax.Array) or conversion.stands_for_a_tensor(x)


@public("tf")
def is_symbolic_tensor(tensor: Any) -> bool:
    """Whether `tensor` is a `tf.Tensor` that is traced, or holds a symbolic dimension."""
    return isinstance(tensor, Tensor) and not tensor._is_concrete()


@public("tf")
def get_static_value(tensor: Any, partial: bool = False) -> Any:
    """Returns the NumPy value of `tensor`, or None if that is not static.

    What is not a tensor or a JAX array comes back as it is. `partial` has no effect.
    """
    if not is_tensor(tensor):
        return tensor
    tensor = ops.convert_to_tensor(tensor)
    value = static_value(tensor)
    return None if value is None else np.array(value, tensor.dtype.dtype)[()]


@public("tf")
def ensure_shape(x: Any, shape: Any, name: str | None = None) -> Tensor:
    """Returns `x`, or raises `ValueError` unless it fits `shape`, in which None is any length."""
    tensor = ops.convert_to_tensor(x, name=name)
    if not tensor.shape.is_compatible_with(shape):
        raise ValueError(f"ensure_shape: x has shape {tensor.shape}, but must have {shape}.")
    return tensor


@public("tf")
def print(
    *inputs: Any,
    output_stream: Any = None,
    summarize: int | None = 3,
    sep: str = " ",
    end: str = "\n",
    name: str | None = None,
) -> None:
    """Prints `inputs` when the program runs, under `jax.jit` too, by default to standard error.

    A long axis shows `summarize` elements at each end, or all of them for -1.
    """
    leaves = [*map(conversion.as_tensor, nest.flatten(inputs))]
    tensors = {at: x for at, x in enumerate(leaves) if isinstance(x, Tensor)}
    # The callback would narrow 64 bits, so they travel as words.
    wide = {at: x.dtype.dtype for at, x in tensors.items() if x64.is_wide(x._value)}
    tensors |= {at: ops.bitcast(ops.stop_gradient(tensors[at]), ops.uint32) for at in wide}
    arrays = {at: as_array(x._value) for at, x in tensors.items()}
    edges = sys.maxsize // 2 if summarize is None or summarize < 0 else summarize

    def show(arrays: dict[int, Any]) -> None:
        arrays |= {at: np.array(arrays[at]).view(dtype)[..., 0] for at, dtype in wide.items()}
        with np.printoptions(threshold=0, edgeitems=edges):
            values = [np.asarray(arrays[at]) if at in arrays else x for at, x in enumerate(leaves)]
            parts = nest.pack_sequence_as(inputs, values)
            builtins.print(*parts, sep=sep, end=end, file=output_stream or sys.stderr)

    jax.debug.callback(show, arrays)


def _triangle(m: Any, k: Any, lower: bool) -> Tensor:
    x = ops.convert_to_tensor(m)
    rows, columns = x.shape.with_rank_at_least(2)[-2:]
    above = ops.range(columns) - ops.range(rows)[:, None]
    return ops.where(above <= k if lower else above >= k, x, ops.zeros([], x.dtype))


@public("tf.experimental.numpy")
def tril(m: Any, k: Any = 0) -> Tensor:
    """Zeroes what is above diagonal `k` of each matrix in `m`. The main diagonal is 0."""
    return _triangle(m, k, lower=True)


@public("tf.experimental.numpy")
def triu(m: Any, k: Any = 0) -> Tensor:
    """Zeroes what is below diagonal `k` of each matrix in `m`. The main diagonal is 0."""
    return _triangle(m, k, lower=False)
