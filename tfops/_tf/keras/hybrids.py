"""Shapes, dtypes and names that are right both for Keras 3's code and for TensorFlow's."""

from typing import Any

from tfops._tf.values.dtype_objects import DType
from tfops._tf.values.tensor_shape import TensorShape


class Shape(tuple, TensorShape):
    """A tuple that is a `TensorShape` too."""

    def __init__(self, dims: Any) -> None:
        self._dims = tuple(self)

    def __getitem__(self, key: Any) -> Any:
        found = tuple.__getitem__(self, key)
        return Shape(found) if isinstance(key, slice) else found

    def __add__(self, other: Any) -> "Shape":
        return Shape((*self, *other))

    def __radd__(self, other: Any) -> "Shape":
        return Shape((*other, *self))

    def __ne__(self, other: Any) -> bool:
        return not self == other

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (self._dims,)

    __eq__, __hash__ = TensorShape.__eq__, tuple.__hash__


class DTypeName(DType, str):
    """A dtype's name that is a `DType` too."""

    def __ne__(self, other: Any) -> bool:
        return not self == other

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (self.name,)

    __hash__, __str__ = str.__hash__, str.__str__


class NameWithSlashes(str):
    """Keras 3 refuses a slash in a name, but checkpoints from Keras 2 find weights by them."""

    def __contains__(self, part: Any) -> bool:
        return part != "/" and super().__contains__(part)

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def as_name(name: Any) -> Any:
    return NameWithSlashes(name) if isinstance(name, str) and "/" in name else name
