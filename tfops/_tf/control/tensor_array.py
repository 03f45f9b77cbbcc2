"""A list of tensors that can be the state of a loop."""

import copy
import itertools
import types
from collections.abc import Callable
from typing import Any

from tfops._core.dtypes import DTypeLike
from tfops._core.public import public
from tfops._core.shapes import Dim
from tfops._jax import programs
from tfops._static.arguments import static_ints, static_size
from tfops._tf.functions import ops
from tfops._tf.functions.lifting import unwrap
from tfops._tf.functions.spec import conforming
from tfops._tf.state import scope
from tfops._tf.state.runtime_checks import Checker
from tfops._tf.values.dtype_objects import DType, as_dtype
from tfops._tf.values.tensor import Tensor, static_value
from tfops._tf.values.tensor_shape import TensorShape

_READING, _WRITING = Checker("TensorArray.read"), Checker("TensorArray.write")


def _current_trace() -> Any:
    return None if programs.is_eager() else programs.current_trace()


@public("tf")
class TensorArray:
    """A list of tensors of one dtype, which a `tf.while_loop` can fill at traced indices.

    A change is made in place and returns the array, as in eager TensorFlow. But in `tf.function`,
    and in a traced branch or loop that closes over the array, it returns a new one and leaves the
    old one as it was. So always keep the result of `write`.

    An element may be read or written any number of times. One that was never written reads as
    zeros, once the shape of the elements is known.

    Args:
        dtype: The dtype of every element.
        size: The number of elements. It must be given, and be static under `jax.jit`.
        dynamic_size: Whether a write past the end grows the array. Every write must then be at a
            static index.
        clear_after_read: Has no effect.
        tensor_array_name: Has no effect.
        handle: Must be None, since there is no graph.
        flow: Must be None, since there is no graph.
        infer_shape: Whether the first write fixes the shape of every element. If False, elements
            that are written at static indices may differ in shape.
        element_shape: The shape of each element, which may be partly unknown. None means unknown.
        colocate_with_first_write_call: Has no effect.
        name: Has no effect.

    Examples:
        >>> squares = tf.TensorArray(tf.int32, 4)
        >>> body = lambda i, squares: (i + 1, squares.write(i, i * i))
        >>> tf.while_loop(lambda i, _: i < 4, body, (0, squares))[1].stack().numpy()
        array([0, 1, 4, 9], dtype=int32)
    """

    _trace: Any = None  # The JAX trace in which it was made, or None for no transformation.

    def __init__(
        self,
        dtype: DTypeLike,
        size: Any = None,
        dynamic_size: bool | None = None,
        clear_after_read: bool | None = None,
        tensor_array_name: str | None = None,
        handle: None = None,
        flow: None = None,
        infer_shape: bool = True,
        element_shape: Any = None,
        colocate_with_first_write_call: bool = True,
        name: str | None = None,
    ) -> None:
        if size is None or handle is not None or flow is not None:
            raise ValueError("TensorArray: give a size. There is no graph for a handle or a flow.")
        self.dtype: DType = as_dtype(dtype)
        self.dynamic_size = bool(dynamic_size)
        self._size = static_size(unwrap(size), "TensorArray: size")
        # All versions share it, so a write in a loop tells the shape of the buffer made before it.
        self._element = types.SimpleNamespace(
            shape=TensorShape(element_shape), is_inferred=infer_shape
        )
        self._buffer: Tensor | None = None
        # A write at a static index would copy the whole buffer, so it waits here instead, as
        # `index: (number of the write, value)`. Later versions of the array add to the same
        # dictionary, so only the first `_count` entries belong to this one.
        self._rows: dict[int, tuple[int, Tensor]] = {}
        self._count, self._trace = 0, _current_trace()

    @property
    def element_shape(self) -> TensorShape:
        """The shape of each element, as far as it is known."""
        return self._element.shape

    def size(self, name: str | None = None) -> Tensor:
        """Returns the number of elements, as a scalar tensor."""
        return ops.convert_to_tensor(self._size)

    def identity(self) -> "TensorArray":
        """Returns this array itself."""
        return self

    def close(self, name: str | None = None) -> None:
        """Does nothing, since JAX frees an array that is no longer used."""

    def read(self, index: Any, name: str | None = None) -> Tensor:
        """Returns the element at `index`."""
        if (place := self._place(index, self._size)) is None:
            return _READING.run(ops.gather, self.stack(), index, name=name)
        number, row = self._rows.get(place, (self._count, None))
        if row is not None and number < self._count:
            return row
        if self._buffer is None or place >= len(self._buffer):  # The array may have outgrown it.
            return self._zeros()
        return self._buffer[place]

    def write(self, index: Any, value: Any, name: str | None = None) -> "TensorArray":
        """Returns an array that has `value` at `index`."""
        row = conforming(value, self.dtype, "TensorArray: value")
        if (place := self._place(index, None if self.dynamic_size else self._size)) is None:
            return self.scatter([index], row[None], name)
        self._note_shape(row.shape)
        new = copy.copy(self)
        if len(self._rows) > self._count or place in self._rows:  # Then it cannot be shared.
            rows = (item for item in self._own_rows().items() if item[0] != place)
            new._rows = {at: (number, row) for number, (at, row) in enumerate(rows)}
        new._rows[place] = (len(new._rows), row)
        new._count = len(new._rows)
        new._size = max(self._size, place + 1) if self.dynamic_size else self._size
        return self._changed_to(new)

    def stack(self, name: str | None = None) -> Tensor:
        """Returns all the elements, along a new first axis."""
        rows = self._own_rows()
        if rows and len(rows) == self._size:
            return ops.stack([rows[place] for place in sorted(rows)], name=name)
        if not self._size and not self.element_shape.is_fully_defined():
            return ops.zeros([0], self.dtype)
        buffer = self._zeros(self._size) if self._buffer is None else self._buffer
        if self.dynamic_size and len(buffer) < self._size:
            buffer = ops.concat([buffer, self._zeros(self._size - len(buffer))], 0)
        if not rows:
            return buffer
        return ops.tensor_scatter_nd_update(buffer, [[at] for at in rows], [*rows.values()], name)

    def unstack(self, value: Any, name: str | None = None) -> "TensorArray":
        """Returns an array that has the rows of `value` as its first elements."""
        rows = self._checked_rows(value)
        if rows.shape[0] == self._size or (self.dynamic_size and len(rows) > self._size):
            return self._changed_to(self._with_buffer(rows))
        return self.scatter(ops.range(rows.shape[0]), rows, name)

    def gather(self, indices: Any, name: str | None = None) -> Tensor:
        """Returns the elements at `indices`, along a new first axis."""
        return _READING.run(ops.gather, self.stack(), indices, name=name)

    def scatter(self, indices: Any, value: Any, name: str | None = None) -> "TensorArray":
        """Returns an array that has the rows of `value` at `indices`."""
        rows, places = self._checked_rows(value), ops.reshape(indices, [-1, 1])
        grown = copy.copy(self)
        if self.dynamic_size:
            if (known := static_value(places)) is None:
                raise TypeError(
                    "TensorArray: it cannot grow at a traced index, since JAX needs every shape at "
                    "compile time. Give it the largest size that it needs, and no dynamic_size."
                )
            grown._size = max(self._size, int(known.max(initial=-1)) + 1)
        buffer = _WRITING.run(ops.tensor_scatter_nd_update, grown.stack(), places, rows, name)
        return self._changed_to(self._with_buffer(buffer))

    def concat(self, name: str | None = None) -> Tensor:
        """Returns all the elements, joined along their first axis."""
        if self._count == self._size > 0:  # Then their lengths may differ.
            return ops.concat([*map(self.read, range(self._size))], 0, name)
        stacked = self.stack()
        return ops.reshape(stacked, [stacked.shape[:2].num_elements(), *stacked.shape[2:]], name)

    def split(self, value: Any, lengths: Any, name: str | None = None) -> "TensorArray":
        """Returns an array whose elements are `value` cut along its first axis into `lengths`."""
        array = self
        for place, row in enumerate(ops.split(value, static_ints(unwrap(lengths), "lengths"))):
            array = array.write(place, row, name)
        return array

    def _changed_to(self, new: "TensorArray") -> "TensorArray":
        """Returns the version `new`, which this array becomes where that is done in place."""
        new._trace = _current_trace()
        if scope.current().is_graph or self._trace != new._trace:
            return new
        vars(self).update(vars(new))
        return self

    def _with_buffer(self, buffer: Tensor | None) -> "TensorArray":
        """A version whose elements are the rows of `buffer`, or with None, are all unwritten."""
        new = copy.copy(self)
        new._buffer, new._rows, new._count, new._trace = buffer, {}, 0, _current_trace()
        new._size = self._size if buffer is None else buffer.shape[0]
        return new

    def _mapped(self, function: Callable[[Tensor], Tensor]) -> "TensorArray":
        """A version with an elementwise function applied. Its rows may differ in shape."""
        new = copy.copy(self)
        new._buffer = None if self._buffer is None else function(self._buffer)
        rows = enumerate(self._own_rows().items())
        new._rows = {at: (number, function(row)) for number, (at, row) in rows}
        return new

    def _own_rows(self) -> dict[int, Tensor]:
        return {at: row for at, (_, row) in itertools.islice(self._rows.items(), self._count)}

    def _place(self, index: Any, size: Dim | None) -> int | None:
        """The index, checked, or None if it is traced."""
        tensor = ops.convert_to_tensor(index)
        if tensor.ndim or not tensor.dtype.is_integer:
            raise TypeError(f"TensorArray: index must be one integer, but is {tensor}.")
        if (known := static_value(tensor)) is None or type(self._size) is not int:
            return None
        if known < 0 or (size is not None and known >= size):
            raise IndexError(f"TensorArray: index={known} is not in [0, {self._size}).")
        return int(known)

    def _checked_rows(self, value: Any) -> Tensor:
        rows = conforming(value, self.dtype, "TensorArray: value")
        self._note_shape(rows.shape.with_rank_at_least(1)[1:], for_buffer=True)
        return rows

    def _note_shape(self, shape: TensorShape, for_buffer: bool = False) -> None:
        if not self.element_shape.is_compatible_with(shape):
            raise ValueError(
                f"TensorArray: its elements have shape {self.element_shape}, but this has {shape}."
            )
        if self._element.is_inferred or for_buffer:
            self._element.shape = shape

    def _zeros(self, *leading: Dim) -> Tensor:
        if not self.element_shape.is_fully_defined():
            raise ValueError(
                "TensorArray: an element is read before its shape is known. Pass element_shape."
            )
        return ops.zeros([*leading, *self.element_shape], self.dtype)
