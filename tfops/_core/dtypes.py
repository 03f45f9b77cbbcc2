"""The dtypes that TensorFlow and JAX share, and `string`."""

from collections.abc import Callable, Collection
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np

from tfops._core.names import unknown_name


class StringDType:
    """The type of `tfops.string`: byte strings of any length."""

    __module__ = "tfops"  # Pickles name it where it will always be found.
    name = "string"

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> str:
        return self.name  # Copies and pickles are the one instance.


string = StringDType()

DType: TypeAlias = Any  # np.dtype | StringDType
DTypeLike: TypeAlias = Any  # Whatever `as_dtype` takes.


def named(names: str) -> tuple[DType, ...]:
    return tuple(np.dtype(getattr(jnp, name)) for name in names.split())


BOOL = named("bool")
SIGNED = named("int8 int16 int32 int64")
UNSIGNED = named("uint8 uint16 uint32 uint64")
FLOAT = named("float16 bfloat16 float32 float64")
COMPLEX = named("complex64 complex128")
# TensorFlow stores and moves these, but does next to no arithmetic on them.
EXPERIMENTAL = named(
    "int2 int4 uint2 uint4 float4_e2m1fn float8_e4m3fn float8_e4m3fnuz float8_e4m3b11fnuz "
    "float8_e5m2 float8_e5m2fnuz"
)
INT32, INT64 = INDEX = named("int32 int64")
FLOAT32, FLOAT64 = WIDE_FLOAT = named("float32 float64")
INTEGER = SIGNED + UNSIGNED
REAL = INTEGER + FLOAT
INEXACT = FLOAT + COMPLEX
NUMBER = REAL + COMPLEX
NUMERIC = BOOL + NUMBER + EXPERIMENTAL
ALL = (*NUMERIC, string)

_PACKED = frozenset(named("int2 int4 uint2 uint4 float4_e2m1fn"))
_NUMERIC = frozenset(NUMERIC)
BY_NAME = {dtype.name: dtype for dtype in ALL}
# TensorFlow's meanings, where NumPy has another or none.
_ALIASES = {"half": "float16", "double": "float64", "float": "float32", "int": "int32"}
_PYTHON_TYPES = {float: "float32", int: "int32", str: "string", bytes: "string", object: "string"}


def as_dtype(value: DTypeLike, argument: str = "dtype") -> DType:
    """The dtype that a dtype, a scalar type or a name stands for, whether or not x64 is on."""
    if isinstance(value, np.dtype) and value in _NUMERIC:
        return value
    if isinstance(value, type):
        value = _PYTHON_TYPES.get(value) or np.dtype(value)
    name = getattr(value, "name", value)
    if not isinstance(name, str):
        raise TypeError(f"{argument}={value!r} is not a dtype. Pass one such as tfops.float32.")
    name = _ALIASES.get(name.lower(), name.lower())
    if name not in BY_NAME:
        raise TypeError(unknown_name(argument, name, BY_NAME))
    return BY_NAME[name]


def narrowed(dtype: DType) -> DType:
    """The dtype that JAX uses for `dtype`: its 32-bit form while x64 is off."""
    return dtype if dtype is string else jax.dtypes.canonicalize_dtype(dtype)


def result_dtype(
    value: DTypeLike, allowed: Collection[DType], argument: str = "dtype", why: str = ""
) -> DType:
    """Reads an argument that names the result's dtype."""
    dtype = as_dtype(value, argument)
    require(dtype, allowed, argument, why)
    return narrowed(dtype)


def require(dtype: DType, allowed: Collection[DType], argument: str, why: str = "") -> None:
    if dtype not in allowed:
        names = ", ".join(option.name for option in ALL if option in allowed)
        raise TypeError(f"{argument} is {dtype}, but must be one of {names}.\n{why}".rstrip())


def is_kind(dtype: DType, kind: type) -> bool:
    return dtype is not string and jnp.issubdtype(dtype, kind)


def needs_x64(dtype: DType) -> bool:
    return dtype.name in ("int64", "uint64", "float64", "complex128")


def unpacked(function: Callable[..., Any], *arrays: Any) -> Any:
    """Applies a function that only moves elements, giving each element at least a byte.

    XLA for JAX 0.10 aborts on joining arrays whose elements share bytes.
    """
    dtype = arrays[0].dtype
    if dtype not in _PACKED:
        return function(*arrays)
    results = function(*map(widen, arrays))
    return jax.tree.map(lambda x: x.astype(dtype), results)


def widen(x: Any) -> jax.Array:
    """Lifts floats of under 32 bits to float32, and integers of under 8 to 8, for arithmetic."""
    if is_kind(x.dtype, jnp.floating) and x.dtype.itemsize < 4:
        return jnp.astype(x, np.float32)
    return jnp.astype(x, np.int8 if x.dtype in EXPERIMENTAL else x.dtype)
