"""Descriptions of tensors and other values, for signatures."""

import abc
from collections.abc import Hashable, Mapping
from typing import Any, Self, TypeAlias

import numpy as np

from tfops._core.dtypes import DTypeLike
from tfops._core.public import public, public_values
from tfops._tf.functions import ops
from tfops._tf.values import conversion
from tfops._tf.values.dtype_objects import DType, as_dtype
from tfops._tf.values.tensor import Origin, Tensor
from tfops._tf.values.tensor_shape import TensorShape

TensorLike: TypeAlias = (
    Tensor | int | float | bool | str | bytes | complex | tuple | list | np.ndarray | np.generic
)
public_values(__name__, "TensorLike", at="tf.types.experimental")


def _frozen(x: Any) -> Hashable:
    """A part of a spec, in a form that can be compared and hashed."""
    if isinstance(x, TensorShape):
        return TensorShape, None if x.rank is None else tuple(x.as_list())
    if isinstance(x, np.ndarray):
        return np.ndarray, x.shape, tuple(x.flat)
    if isinstance(x, Mapping):
        return Mapping, frozenset((key, _frozen(x[key])) for key in x)
    return tuple(map(_frozen, x)) if isinstance(x, list | tuple) else x


def _are_compatible(a: Any, b: Any) -> bool:
    if isinstance(a, TensorShape | TypeSpec):
        return isinstance(b, TensorShape | TypeSpec) and a.is_compatible_with(b)
    if isinstance(a, Mapping) and isinstance(b, Mapping):
        return {*a} == {*b} and all(_are_compatible(a[key], b[key]) for key in a)
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(_are_compatible, a, b))
    return _frozen(a) == _frozen(b)


@public("tf")
class TypeSpec(abc.ABC):
    """The base class of descriptions of values.

    A subclass defines `_serialize`, from which come its equality, hash and compatibility. Of all
    specs, `tf.function` and the loops take only `TensorSpec`.
    """

    @abc.abstractmethod
    def _serialize(self) -> tuple[Any, ...]:
        """The arguments that would make this spec again."""

    @classmethod
    def _deserialize(cls, serialization: Any) -> Self:
        return cls(*serialization)

    def _key(self) -> Hashable:
        return _frozen(self._serialize())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TypeSpec) and (type(self), self._key()) == (
            type(other),
            other._key(),
        )

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        return f"{type(self).__name__}{self._serialize()!r}"

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        """Whether a spec, or a value's `_type_spec`, is equal to this but for unknown lengths."""
        other = getattr(spec_or_value, "_type_spec", spec_or_value)
        return type(self) is type(other) and _are_compatible(self._serialize(), other._serialize())


@public("tf")
class TensorSpec(TypeSpec):
    """Describes a tensor by its dtype and a shape that may be partly unknown.

    Args:
        shape: Anything that `TensorShape` takes.
        dtype: The tensor's dtype.
        name: A label, which `==` compares and `is_compatible_with` does not.

    Examples:
        >>> tf.TensorSpec([None, 3])
        TensorSpec(shape=(None, 3), dtype=tf.float32, name=None)
    """

    value_type = Tensor

    def __init__(self, shape: Any, dtype: DTypeLike = ops.float32, name: str | None = None) -> None:
        self._shape, self._dtype, self._name = TensorShape(shape), as_dtype(dtype), name

    @property
    def shape(self) -> TensorShape:
        """The shape, in which None is any length."""
        return self._shape

    @property
    def dtype(self) -> DType:
        """The dtype."""
        return self._dtype

    @property
    def name(self) -> str | None:
        """The label."""
        return self._name

    def __setstate__(self, state: dict[str, Any]) -> None:
        old = {"shape": "_shape", "dtype": "_dtype", "name": "_name"}  # As release 0.2 stored them.
        vars(self).update({old.get(key, key): value for key, value in state.items()})

    def _serialize(self) -> tuple[Any, ...]:
        return self._shape, self._dtype, self._name

    def __repr__(self) -> str:
        fields = f"shape={self.shape}, dtype={self.dtype!r}, name={self.name!r}"
        return f"{type(self).__name__}({fields})"

    @classmethod
    def from_tensor(cls, tensor: Tensor, name: str | None = None) -> "TensorSpec":
        """Returns the spec that has the shape and dtype of `tensor`."""
        return TensorSpec(tensor.shape, tensor.dtype, name)

    @classmethod
    def from_spec(cls, spec: Any, name: str | None = None) -> "TensorSpec":
        """Returns a spec with the shape and dtype of `spec`, and its name if there is no other."""
        return cls(spec.shape, spec.dtype, name or spec.name)

    def is_compatible_with(self, spec_or_tensor: Any) -> bool:
        """Whether a spec or a tensor has this dtype and a compatible shape."""
        same_dtype = self.dtype == spec_or_tensor.dtype
        return same_dtype and self.shape.is_compatible_with(spec_or_tensor.shape)


@public("tf")
def type_spec_from_value(value: Any) -> TypeSpec:
    """Returns the `_type_spec` of `value`, or else the spec of the tensor that it converts to."""
    return getattr(value, "_type_spec", None) or TensorSpec.from_tensor(
        ops.convert_to_tensor(value)
    )


def conforming(value: Any, spec: Any, what: str) -> Tensor:
    """`value` as a tensor, checked against a `TensorSpec` or a dtype."""
    spec = spec if isinstance(spec, TensorSpec) else TensorSpec(None, spec)
    value = conversion.as_tensor(value)
    has_own_dtype = isinstance(value, Tensor) and value._origin in (Origin.OP, Origin.POSITIONS)
    if has_own_dtype and value.dtype != spec.dtype:
        raise TypeError(f"{what} is {value.dtype.name}, but must be {spec.dtype.name}.")
    tensor = value if has_own_dtype else ops.convert_to_tensor(value, spec.dtype)
    if not spec.shape.is_compatible_with(tensor.shape):
        raise ValueError(f"{what} has shape {tensor.shape}, but must have {spec.shape}.")
    return tensor
