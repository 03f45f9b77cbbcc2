"""TensorFlow's dtype objects."""

from typing import Any

import jax.numpy as jnp
import numpy as np

from tfops._core import dtypes
from tfops._core.dtypes import DTypeLike, is_kind
from tfops._core.public import public

# With x64 off, JAX narrows each 64-bit dtype to one of these.
WIDENED: dict[dtypes.DType, np.dtype] = dict(
    zip(
        dtypes.named("int32 uint32 float32 complex64"),
        dtypes.named("int64 uint64 float64 complex128"),
        strict=True,
    )
)


@public("tf tf.dtypes")
class DType:
    """A dtype with TensorFlow's attributes. It equals its name and its NumPy dtype.

    Examples:
        >>> tf.int8.max, tf.bfloat16.is_floating, tf.float32 == "float32"
        (127, True, True)
    """

    is_numpy_compatible = True
    is_quantized = False

    def __init__(self, type_enum: DTypeLike) -> None:
        self._plain = dtypes.as_dtype(type_enum)

    @property
    def name(self) -> str:
        """TensorFlow's name for the dtype, such as `"float32"`."""
        return self._plain.name

    @property
    def dtype(self) -> np.dtype:
        """The NumPy dtype, by which NumPy and JAX accept a `DType`. For strings it is `object`."""
        return self._plain if isinstance(self._plain, np.dtype) else np.dtype(object)

    @property
    def as_numpy_dtype(self) -> Any:
        """The NumPy scalar type, such as `np.float32`. For strings it is `object`."""
        return object if self.dtype == object else self.dtype.type

    @property
    def base_dtype(self) -> "DType":
        """This dtype itself, since there are no reference dtypes."""
        return self

    @property
    def real_dtype(self) -> "DType":
        """The dtype of a complex number's real part. Any other dtype gives itself."""
        return as_dtype(np.finfo(self.dtype).dtype) if self.is_complex else self

    @property
    def size(self) -> int:
        """The bytes that an element takes. For a string it is 0."""
        return getattr(self._plain, "itemsize", 0)

    @property
    def is_bool(self) -> bool:
        """Whether it is `tf.bool`."""
        return is_kind(self._plain, np.bool_)

    @property
    def is_integer(self) -> bool:
        """Whether it holds integers, signed or unsigned."""
        return is_kind(self._plain, np.integer)

    @property
    def is_unsigned(self) -> bool:
        """Whether it holds unsigned integers."""
        return is_kind(self._plain, np.unsignedinteger)

    @property
    def is_floating(self) -> bool:
        """Whether it holds real floating-point numbers."""
        return is_kind(self._plain, np.floating)

    @property
    def is_complex(self) -> bool:
        """Whether it holds complex numbers."""
        return is_kind(self._plain, np.complexfloating)

    @property
    def is_numeric(self) -> bool:
        """Whether it holds integers, floats or complex numbers."""
        return self.is_integer or self.is_floating or self.is_complex

    @property
    def min(self) -> Any:
        """The lowest finite value of an integer or float dtype."""
        return self._range().min

    @property
    def max(self) -> Any:
        """The highest finite value of an integer or float dtype."""
        return self._range().max

    @property
    def limits(self) -> tuple[int, int]:
        """The range of an image's intensities, from 0 to `max` for integers and otherwise to 1."""
        if not (self.is_bool or self.is_integer or self.is_floating):
            raise ValueError(f"{self} has no limits.")
        return 0, self.max if self.is_integer else 1

    def _range(self) -> Any:
        if not (self.is_integer or self.is_floating):
            raise TypeError(f"{self} has no least or greatest value.")
        return jnp.iinfo(self.dtype) if self.is_integer else jnp.finfo(self.dtype)

    def is_compatible_with(self, other: DTypeLike) -> bool:
        """Whether `other` stands for the same dtype."""
        return self == as_dtype(other)

    def __eq__(self, other: Any) -> bool:
        if isinstance(other, DType):
            return self.name == other.name
        try:
            return self.name == dtypes.as_dtype(other).name
        except TypeError:
            return False

    def __hash__(self) -> int:
        return hash(self._plain)

    def __repr__(self) -> str:
        return f"tf.{self.name}"

    def __str__(self) -> str:
        return f"<dtype: {self.name!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)


DTYPES = {dtype: DType(dtype) for dtype in dtypes.ALL}


@public("tf tf.dtypes")
def as_dtype(type_value: DTypeLike) -> DType:
    """Returns the `DType` that a name, a Python type, or a NumPy or JAX dtype stands for."""
    return DTYPES[dtypes.as_dtype(type_value, "type_value")]
