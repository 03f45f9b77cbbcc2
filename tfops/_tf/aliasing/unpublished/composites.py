"""The classes of `tensorflow.python.framework` that libraries build their own values on."""

import abc
from collections.abc import Callable
from typing import Any

import numpy as np

from tfops._core.dtypes import DTypeLike
from tfops._tf.functions.spec import TensorSpec, TypeSpec
from tfops._tf.values.dtype_objects import as_dtype
from tfops._tf.values.tensor import Tensor
from tfops._tf.values.tensor_shape import TensorShape

__all__ = """BatchableTypeSpec BoundedTensorSpec CompositeTensor EagerTensor RegisterStatistics
    as_shape lookup make_composite_tensor register unknown_shape
    register_symbolic_tensor_type _NAME_TO_TYPE_SPEC _TYPE_SPEC_TO_NAME""".split()

BatchableTypeSpec, EagerTensor = TypeSpec, Tensor
# TensorFlow Probability edits these two directly.
_NAME_TO_TYPE_SPEC: dict[str, type] = {}
_TYPE_SPEC_TO_NAME: dict[type, str] = {}


class CompositeTensor(metaclass=abc.ABCMeta):  # noqa: B024  Subclasses' metaclasses derive from it.
    """Only a mark: `tf.nest`, `tf.function` and the loops see an instance as a Python object."""


class BoundedTensorSpec(TensorSpec):
    """A `TensorSpec` with a `minimum` and a `maximum`, which broadcast against its shape."""

    def __init__(
        self, shape: Any, dtype: DTypeLike, minimum: Any, maximum: Any, name: str | None = None
    ) -> None:
        super().__init__(shape, dtype, name)
        if minimum is None or maximum is None:
            raise ValueError("BoundedTensorSpec: give both minimum and maximum.")
        bounds = [np.array(bound, self.dtype.as_numpy_dtype) for bound in (minimum, maximum)]
        for bound in bounds:
            bound.flags.writeable = False
            sizes = zip(bound.shape[::-1], self.shape[::-1] if self.shape else (), strict=False)
            if any(a != 1 and b not in (None, 1, a) for a, b in sizes):
                raise ValueError(
                    f"BoundedTensorSpec: a bound of shape {bound.shape} is not compatible with "
                    f"the shape {self.shape}."
                )
        self.minimum, self.maximum = bounds

    @classmethod
    def from_spec(cls, spec: Any, name: str | None = None) -> "BoundedTensorSpec":
        """A spec without bounds gets those of its dtype."""
        dtype = as_dtype(spec.dtype)
        low = spec.minimum if hasattr(spec, "minimum") else dtype.min
        high = spec.maximum if hasattr(spec, "maximum") else dtype.max
        return cls(spec.shape, dtype, low, high, name or spec.name)

    def _serialize(self) -> tuple[Any, ...]:
        return self.shape, self.dtype, self.minimum, self.maximum, self.name

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, minimum={self.minimum!r}, maximum={self.maximum!r})"


def register(name: str) -> Callable[[type], type]:
    """A decorator that gives a subclass of `TypeSpec` a name, for `lookup`."""

    def note(spec: type) -> type:
        if _NAME_TO_TYPE_SPEC.setdefault(name, spec) is not spec:
            raise ValueError(f"register: {name!r} already names {_NAME_TO_TYPE_SPEC[name]}.")
        _TYPE_SPEC_TO_NAME[spec] = name
        return spec

    return note


def RegisterStatistics(op_type: str, statistic_type: str) -> Callable[[Any], Any]:
    """A decorator for functions that only TensorFlow's profiler calls."""
    return lambda function: function


def make_composite_tensor(cls: type, module_name: str | None = None) -> type:
    return CompositeTensor.register(cls)


def register_symbolic_tensor_type(cls: type) -> None:
    """Lets a library be imported. A functional Keras model still takes only tensors."""


def lookup(name: str) -> type:
    if name not in _NAME_TO_TYPE_SPEC:
        raise ValueError(f"lookup: no TypeSpec is registered as {name!r}.")
    return _NAME_TO_TYPE_SPEC[name]


def as_shape(shape: Any) -> TensorShape:
    return TensorShape(shape)


def unknown_shape(rank: int | None = None) -> TensorShape:
    return TensorShape(None if rank is None else [None] * rank)
