"""`tensor[...]`, with TensorFlow's rules: no lists of indices, and none out of range."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.core import Tracer
from jax.export import is_symbolic_dim

from tfops._arrays.slicing import Index, Window, one_per_axis, sliced
from tfops._core.dtypes import INDEX, named, saturated
from tfops._core.messages import brief
from tfops._core.shapes import Dim
from tfops._static.arguments import concrete, static_int
from tfops._static.constants import eagerly
from tfops._static.host import MAX_SIZE
from tfops._static.shape_values import is_shape_value, is_symbolic, shape_value
from tfops._tf.functions import ops
from tfops._tf.state import runtime_checks, x64
from tfops._tf.values import conversion, offsets
from tfops._tf.values.tensor import (
    Tensor,
    as_array,
    dtype_of,
    in_dtype,
    shape_of,
    static_value,
    wrap,
)
from tfops._tf.values.tensor_shape import Dimension

_INDEX_DTYPES = (*named("int16"), *INDEX)
_MASK_INSTEAD = (
    "Keep the shape, and mask with tf.where(mask, tensor, 0), or give tf.boolean_mask a size."
)


def getitem(tensor: Tensor, index: Any) -> Tensor:
    if isinstance(index, bool) or getattr(index, "dtype", None) == np.bool_:
        return _masked(tensor, ops.convert_to_tensor(index))
    value, shape = tensor._value, shape_of(tensor._value)
    parts = one_per_axis(index if isinstance(index, list | tuple) else [index], shape, IndexError)
    # Each part is split into what is static and, for its axis, a traced start.
    lengths, static, starts = enumerate(shape), [], {}
    for part in parts:
        if part is not None:
            axis, length = next(lengths)
            read = _read_slice if isinstance(part, slice) else _read_position
            part, start = read(part, axis, length)
            if start is not None:
                starts[axis] = start
        static.append(part)

    is_wide, origin = x64.is_wide(value), tensor._origin
    if not starts and not isinstance(value, Tracer) and _may_be_shape(value):
        found = x64.call(lambda: _on_host(value, tuple(static)), is_wide)
        return wrap(in_dtype(found, dtype_of(value)), origin)
    array = as_array(value)
    result = wrap(x64.call(lambda: sliced(array, Index(static), starts), is_wide), origin)
    if not starts and offsets.is_traced_integer(result._value):
        # Each read of one element is the same term, so `x[i[0] : i[0] + 2]` has a static length.
        result._terms = {(tensor.ref(), *static): 1}
    return result


def _may_be_shape(value: Any) -> bool:
    return is_shape_value(value) or (value.dtype in INDEX and value.size <= MAX_SIZE)


def _on_host(value: Any, index: tuple[Any, ...]) -> Any:
    """Indexes so that the result is concrete under jit too."""
    if isinstance(value, Array):
        return eagerly(sliced, value, Index(index), {})
    if is_symbolic_dim(value) or not value.ndim:
        return shape_value(np.array(value, object)[index], getattr(value, "dtype", INDEX[0]))
    return value[index]


def _integer(x: Any) -> Any:
    """A part of an index as a static integer, or else as a tensor."""
    if type(x) is int or is_symbolic_dim(x):
        return x
    if isinstance(x, int | np.integer | Dimension):
        return int(x)
    x = conversion.as_tensor(x)
    if getattr(x, "dtype", None) not in _INDEX_DTYPES or x.shape != ():
        raise TypeError(
            "an index must be an integer, an integer scalar, a slice, `...` or tf.newaxis, but "
            f"this is {brief(x)}. To take several positions, use tf.gather."
        )
    tensor = x if isinstance(x, Tensor) else ops.convert_to_tensor(x)
    if is_symbolic(tensor._value):
        return static_int(tensor._value, "an index")
    return tensor if (value := static_value(tensor)) is None else int(value)


def _read_position(part: Any, axis: int, length: Dim) -> tuple[Any, Any]:
    """An integer index as its static part, and its traced position or None."""
    position = _integer(part)
    is_checkable = type(position) is type(length) is int
    if length == 0 or (is_checkable and not -length <= position < length):
        raise IndexError(f"the index {part} is out of range for axis {axis}, of length {length}.")
    if not (is_symbolic_dim(position) or isinstance(position, Tensor)):
        return position, None
    given = _as_int32(position)
    start = _from_front(given, length)
    message = f"the index {{}} is out of range for axis {axis}, of length {length}."
    _check((start >= 0) & (start < length), message, given)
    return 0, start


def _as_int32(x: Any) -> Array:
    """A traced or symbolic integer. One that is too large for int32 stays out of any range."""
    array = as_array(x._value) if isinstance(x, Tensor) else jnp.asarray(x)
    return x64.call(lambda: saturated(array, (), least=-(2**31)), x64.is_wide(array))


def _from_front(position: Array, length: Dim) -> Array:
    return jnp.where(position < 0, position + length, position)


def _check(holds: Any, message: str, *shown: Any) -> None:
    runtime_checks.check(holds, f"indexing: {message}", lambda *values: values, *shown)


def _read_slice(part: slice, axis: int, length: Dim) -> tuple[Any, Any]:
    """A slice as its static part, and its traced start or None."""
    start, stop, step = (
        x if x is None else _integer(x) for x in (part.start, part.stop, part.step)
    )
    if not any(isinstance(x, Tensor) for x in (start, stop, step)):
        if step == 0:
            raise ValueError(f"the slice along axis {axis} has a step of 0.")
        return slice(start, stop, step), None
    forwards = step is None or (type(step) is int and step > 0)
    has_both_bounds = start is not None and stop is not None
    if not (forwards and has_both_bounds) or (n := offsets.distance(start, stop)) is None:
        raise TypeError(
            f"the slice along axis {axis} has a traced bound, so its length depends on data, and "
            "JAX needs every shape at compile time. x[i : i + n] works for a static n. Otherwise "
            "keep the whole axis, and mask it with tf.where and tf.range(length) < stop."
        )
    size = jax.core.max_dim(jax.core.min_dim(n, length), 0)
    bounds, step = [*map(_as_int32, (start, stop))], step or 1
    first, end = (jnp.clip(_from_front(x, length), 0, length) for x in bounds)
    count, wanted = (-(-x // step) for x in (jnp.maximum(end - first, 0), size))
    message = (
        f"the slice {{}}:{{}} has {{}} of the {length} entries of axis {axis}, but with traced "
        f"bounds its length is fixed at {wanted}. Pad the tensor, or keep the slice inside it."
    )
    _check(count == wanted, message, *bounds, count)
    # Without the check, a slice that is not cut by the far end must not read as whole either.
    return Window(size, step), jnp.where((count == wanted) | (end == length), first, length)


def _masked(tensor: Tensor, mask: Tensor) -> Tensor:
    if not mask.ndim or tensor.shape[: mask.ndim] != mask.shape:
        raise ValueError(f"a mask of shape {mask.shape} must match the front of {tensor.shape}.")
    return ops.gather_nd(tensor, ops.where(concrete(mask._value, "the mask", _MASK_INSTEAD)))
