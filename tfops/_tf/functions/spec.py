"""The description of a tensor, for signatures."""

import dataclasses
from typing import Any

from tfops._core.dtypes import DTypeLike
from tfops._core.public import public
from tfops._tf.functions import ops
from tfops._tf.values import conversion
from tfops._tf.values.dtype_objects import DType, as_dtype
from tfops._tf.values.tensor import Origin, Tensor
from tfops._tf.values.tensor_shape import TensorShape


@public("tf")
@dataclasses.dataclass(init=False, unsafe_hash=True)
class TensorSpec:
    """Describes a tensor by its dtype and a shape that may be partly unknown.

    Args:
        shape: Anything that `TensorShape` takes.
        dtype: The tensor's dtype.
        name: A label, which comparisons ignore.
    """

    shape: TensorShape
    dtype: DType
    name: str | None = dataclasses.field(compare=False)

    def __init__(self, shape: Any, dtype: DTypeLike = ops.float32, name: str | None = None) -> None:
        self.shape, self.dtype, self.name = TensorShape(shape), as_dtype(dtype), name

    @classmethod
    def from_tensor(cls, tensor: Tensor, name: str | None = None) -> "TensorSpec":
        """Returns the spec that has the shape and dtype of `tensor`."""
        return cls(tensor.shape, tensor.dtype, name)

    def is_compatible_with(self, spec_or_tensor: Any) -> bool:
        """Whether a spec or a tensor has this dtype and a compatible shape."""
        same_dtype = self.dtype == spec_or_tensor.dtype
        return same_dtype and self.shape.is_compatible_with(spec_or_tensor.shape)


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
