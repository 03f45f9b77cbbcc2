"""The border between Keras's code, which works on arrays, and users', which works on tensors.

A call across it gives tensors, unless it comes from Keras or is given JAX arrays alone.
"""

import collections
import contextlib
import functools
import inspect
import weakref
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, NamedTuple

import jax
import keras

from tfops._tf.functions.border import to_array, to_tensor
from tfops._tf.keras import bridge
from tfops._tf.keras.symbolic import as_symbolic
from tfops._tf.keras.weights import as_weight
from tfops._tf.state import ledgers, scope, x64
from tfops._tf.state.scope import in_keras
from tfops._tf.values import conversion
from tfops._tf.values.dtype_objects import DType
from tfops._tf.values.tensor import Tensor, static_value
from tfops._tf.values.tensor_shape import Dimension, TensorShape

Function = Callable[..., Any]

# For each of Keras's classes and functions, ours of the same name.
MIRRORS: dict[Any, Any] = {}


def mapped(function: Callable[[Any], Any], x: Any) -> Any:
    """Maps the leaves of a nest. A container in which nothing changes is not copied."""
    if isinstance(x, TensorShape) or not isinstance(x, Mapping | list | tuple):
        return function(x)
    old = [*x.values()] if isinstance(x, Mapping) else x
    new = [mapped(function, each) for each in old]
    if all(a is b for a, b in zip(old, new, strict=True)):
        return x
    if isinstance(x, Mapping):
        kind = collections.OrderedDict if isinstance(x, collections.OrderedDict) else dict
        return kind(zip(x, new, strict=True))
    return new if isinstance(x, list) else getattr(x, "_make", tuple)(new)


def leaves(x: Any) -> list[Any]:
    found: list[Any] = []
    mapped(lambda leaf: found.append(leaf) or leaf, x)  # type: ignore[func-returns-value]
    return found


def as_operand(x: Any) -> Any:
    """A leaf as Keras's code takes it. That cannot compute in 64 bits unless JAX does."""
    if isinstance(x, TensorShape):
        return None if x.rank is None else tuple(x)
    if inspect.isfunction(x) and MIRRORS.get(inner := vars(x).get("__wrapped__")) is x:
        return inner
    if isinstance(x, DType | Dimension):
        return x.name if isinstance(x, DType) else x.value
    if isinstance(x, ledgers.Stored) and not isinstance(x, keras.Variable):
        x = conversion.as_tensor(x)
    if not isinstance(x, Tensor):
        return x
    if x.dtype == "string":
        return x.numpy()
    array = to_array(x)
    narrow = jax.dtypes.canonicalize_dtype(array.dtype)
    return array if narrow == array.dtype else x64.converted(array, narrow)


def as_setting(x: Any) -> Any:
    """As `as_operand`, where Keras wants Python's numbers, as for a size or a rate."""
    is_small = isinstance(x, Tensor) and x.ndim <= x.dtype.is_integer
    known = static_value(x) if is_small else None
    return as_operand(x) if known is None else known.tolist()


def _for_users(x: Any) -> Any:
    return to_tensor(x) if isinstance(x, jax.Array) else as_symbolic(x)


def for_keras(x: Any) -> Any:
    return mapped(as_operand, x)


def for_users(x: Any) -> Any:
    return mapped(_for_users, x)


def mirrored(x: Any) -> Any:
    """Ours for one of Keras's functions. An instance of one of its classes is changed in place."""
    if inspect.isfunction(x):
        return MIRRORS.get(x, x)
    if type(x) in MIRRORS:
        x.__class__ = MIRRORS[type(x)]
        for each in getattr(x, "layers", ()):
            mirrored(each)
        for each in getattr(x, "variables", ()):
            as_weight(each)
    return x


def wants_arrays(arguments: Any) -> bool:
    found = leaves(arguments)
    has_arrays = any(isinstance(x, jax.Array) for x in found)
    return in_keras.get() or (has_arrays and Tensor not in map(type, found))


@contextlib.contextmanager
def _running(is_keras: bool) -> Iterator[None]:
    token = in_keras.set(is_keras)
    try:
        yield
    finally:
        in_keras.reset(token)


def running_users() -> contextlib.AbstractContextManager[None]:
    return _running(False)


@contextlib.contextmanager
def running_keras(traces: bool = True) -> Iterator[None]:
    """A block of Keras's code. If it opens `traces`, as a recurrent layer does, each is new."""
    allowance = {"is_traced_afresh": ledgers.current().allows_reads()} if traces else {}
    with scope.entered(**allowance), bridge.bridged(), _running(True):
        yield


def of_keras(function: Function, convert: Callable[[Any], Any] = as_operand) -> Function:
    """Lets users' code call a function of Keras's."""

    @functools.wraps(function)
    def run(*args: Any, **kwargs: Any) -> Any:
        gives_arrays = wants_arrays((args, kwargs))
        args, kwargs = mapped(convert, (args, kwargs))
        with running_keras():
            result = function(*args, **kwargs)
        return for_keras(result) if gives_arrays else for_users(result)

    return run


def of_users(function: Function) -> Function:
    """Lets Keras call a function of a user's."""

    @functools.wraps(function)
    def run(*args: Any, **kwargs: Any) -> Any:
        gives_arrays = wants_arrays((args, kwargs))
        with running_users():
            result = function(*for_users(args), **for_users(kwargs))
        return for_keras(result) if gives_arrays else result

    return run


def making_variables(function: Function) -> Function:
    """Runs a function of Keras's eagerly, as it must be to give variables their first values."""

    @functools.wraps(function)
    def run(*args: Any, **kwargs: Any) -> Any:
        args, kwargs = mapped(as_setting, (args, kwargs))
        with ledgers.outside(), _running(True):
            return function(*args, **kwargs)

    vars(run)["__signature__"] = inspect.signature(function)  # Keras's `get_config` needs this.
    return run


class Border(NamedTuple):
    """How to wrap a method, if it is Keras's, and if it is a user's."""

    keras: Callable[[Function], Function] | None = of_keras
    users: Callable[[Function], Function] | None = of_users


_wrapped: weakref.WeakKeyDictionary[Function, bool] = weakref.WeakKeyDictionary()


def is_users(method: Any) -> bool:
    return _wrapped.get(method, True)


def as_keras_code(method: Function, convert: Callable[[Any], Any] = as_operand) -> Function:
    """Marks a method of ours that works on arrays."""
    _wrapped[wrapper := of_keras(method, convert)] = False
    return wrapper


class Bordered:
    """Wraps the methods in `_BORDERS` wherever a subclass defines or first inherits them."""

    _BORDERS: ClassVar[dict[str, Border]] = {}

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        for name, border in cls._BORDERS.items():
            owner = next((each for each in cls.__mro__ if name in vars(each)), object)
            if owner is object or (method := getattr(cls, name)) in _wrapped:
                continue
            is_own = not str(getattr(method, "__module__", None)).startswith("keras.")
            if wrap := border.users if is_own else border.keras:
                setattr(cls, name, wrapper := wrap(method))
                _wrapped[wrapper] = is_own
