"""The dtypes that TensorFlow and JAX share, and `string`."""

import functools
import reprlib
from collections.abc import Collection, Iterable
from typing import Any, Protocol, TypeAlias, TypeVar, cast

import jax
import jax.numpy as jnp
import numpy as np

from tfops._core.messages import unknown_name
from tfops._core.public import public, public_values


@public("typing")
class StringDType:
    """The class of `tfops.string`, the dtype of byte strings of any length.

    `tfops.string` is its one instance. It is not a NumPy dtype, and only a `StringArray` has it.

    Examples:
        >>> tfops.constant("word").dtype is tfops.string
        True
    """

    name = "string"

    def __init__(self) -> None:
        self.__module__ = "tfops"  # Where a pickle finds the instance.

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> str:
        return self.name  # Copies and pickles are the one instance.


string = StringDType()


class _ForeignDType(Protocol):
    """TensorFlow's dtypes, which are read by name."""

    @property
    def name(self) -> str: ...
    @property
    def as_numpy_dtype(self) -> Any: ...


DType: TypeAlias = np.dtype | StringDType
DTypeLike: TypeAlias = DType | str | type | _ForeignDType
public_values(__name__, "DType DTypeLike", at="typing")

D = TypeVar("D", bound=DType)


def named(names: str) -> tuple[np.dtype, ...]:
    """The dtypes of these names, which are separated by spaces."""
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
ALL: tuple[DType, ...] = (*NUMERIC, string)

# Several elements of these share a byte.
PACKED = frozenset(named("int2 int4 uint2 uint4 float4_e2m1fn"))
_NUMERIC = frozenset(NUMERIC)
_WIDE = frozenset(named("int64 uint64 float64 complex128"))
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
        raise TypeError(
            f"{argument}={reprlib.repr(value)} is not a dtype. Pass one such as tfops.float32."
        )
    name = _ALIASES.get(name.lower(), name.lower())
    if name not in BY_NAME:
        raise TypeError(unknown_name(argument, name, BY_NAME))
    return BY_NAME[name]


def narrowed(dtype: D) -> D:
    """The dtype that JAX uses for `dtype`: its 32-bit form while x64 is off."""
    return cast(D, jax.dtypes.canonicalize_dtype(dtype)) if dtype in _WIDE else dtype


def dtype_among(
    value: DTypeLike, allowed: Collection[D], argument: str = "dtype", why: str = ""
) -> D:
    """Reads an argument that names one of the `allowed` dtypes."""
    dtype = as_dtype(value, argument)
    require(dtype, allowed, argument, why)
    return cast(D, dtype)


def result_dtype(
    value: DTypeLike, allowed: Collection[D], argument: str = "dtype", why: str = ""
) -> D:
    """As `dtype_among`, for the dtype that the result will really have."""
    return narrowed(dtype_among(value, allowed, argument, why))


def require(dtype: DType, allowed: Collection[DType], argument: str, why: str = "") -> None:
    """Refuses a dtype that is not `allowed`. `why` is added to the message."""
    # An op that takes strings only moves its data, and so takes random keys too.
    if dtype not in allowed and not (string in allowed and is_kind(dtype, jax.dtypes.prng_key)):
        names = ", ".join(option.name for option in ALL if option in allowed)
        raise TypeError(f"{argument} is {dtype}, but must be one of {names}.\n{why}".rstrip())


@functools.cache
def is_kind(dtype: DType, kind: type) -> bool:
    return not isinstance(dtype, StringDType) and jnp.issubdtype(dtype, kind)


def is_narrow_float(dtype: np.dtype) -> bool:
    return is_kind(dtype, jnp.floating) and dtype.itemsize < 4


def is_key(value: Any) -> bool:
    """Whether this is an array from `jax.random.key`."""
    return isinstance(value, jax.Array) and is_kind(value.dtype, jax.dtypes.prng_key)


def needs_x64(dtype: DType) -> bool:
    return dtype in _WIDE


def as_jax(x: jax.Array | np.ndarray, dtype: np.dtype | None = None) -> jax.Array:
    """`jnp.asarray`, which is slow to find that it has nothing to do."""
    if isinstance(x, jax.Array) and (dtype is None or x.dtype == dtype):
        return x
    return jnp.asarray(x) if dtype is None else jnp.astype(x, dtype)


def widen(x: jax.Array | np.ndarray) -> jax.Array:
    """Lifts floats of under 32 bits to float32, and integers of under 8 to 8, for arithmetic."""
    dtype = x.dtype
    if is_narrow_float(dtype):
        return as_jax(x, FLOAT32)
    return as_jax(x, np.dtype(np.int8) if dtype in PACKED else None)


def widen_indices(x: jax.Array | np.ndarray) -> jax.Array | np.ndarray:
    """Lifts narrow integers to int32, so that the positions they are compared with cannot wrap."""
    return x.astype(INT32) if x.dtype.itemsize < 4 else x


def saturated(indices: jax.Array, shape: Iterable[Any], least: int = -1) -> jax.Array:
    """Narrows indices to int32, so that one that is out of range stays so and does not wrap.

    They are left as they are if an axis of `shape` is too long for int32.
    """
    most = np.iinfo(INT32).max
    if indices.dtype == INT32 or any(type(length) is int and length > most for length in shape):
        return indices
    least = 0 if is_kind(indices.dtype, np.unsignedinteger) else least
    return jnp.clip(indices, least, most).astype(INT32)
