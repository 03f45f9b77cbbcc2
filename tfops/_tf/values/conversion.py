"""What stands for a tensor: variables, Keras's symbolic tensors, and users' own classes."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

from tfops._core.public import public
from tfops._tf.state import ledgers
from tfops._tf.values import nest
from tfops._tf.values.tensor import Origin, wrap

_registered: dict[type | tuple[type, ...], Callable[..., Any]] = {}
# The functions that can be a step of a functional Keras model, by the names that its file holds.
DEFERRED: dict[str, Callable[..., Any]] = {}


class IsSymbolic(TypeError):
    """An argument is a symbolic tensor of Keras's functional API, and has no value."""

    def __init__(self) -> None:
        super().__init__(
            "this function cannot take the symbolic tensors of a functional Keras model. Call it "
            "inside a layer, or in tf.keras.layers.Lambda."
        )

    def deferred(self, path: str | None, args: Any, kwargs: Any) -> Any:
        """The symbolic result of the function at `path`, which becomes a layer of the model."""
        if path is None:
            raise self
        importlib.import_module("tfops.tf.keras")
        return importlib.import_module("tfops._tf.keras.op_steps").apply(path, args, kwargs)


def _is_of_keras(x: Any, name: str) -> bool:
    return (keras := ledgers.keras_on_jax()) is not None and isinstance(x, getattr(keras, name))


def is_symbolic(x: Any) -> bool:
    return hasattr(type(x), "__tf_tensor__") and _is_of_keras(x, "KerasTensor")


def is_variable(x: Any) -> bool:
    """Whether `x` is a variable of ours or of Keras's."""
    return isinstance(x, ledgers.Stored) or (hasattr(x, "assign") and _is_of_keras(x, "Variable"))


def stands_for_a_tensor(x: Any) -> bool:
    return is_variable(x) or is_symbolic(x)


def as_tensor(x: Any) -> Any:
    """The tensor that `x` stands for, or else `x` itself."""
    if hasattr(type(x), "__tf_tensor__"):
        if is_symbolic(x):
            raise IsSymbolic
        return x.__tf_tensor__(dtype=None, name=None)
    if is_variable(x):
        return wrap(ledgers.keras_bridge().value(x), Origin.JAX)
    for kinds, convert in _registered.items():
        if isinstance(x, kinds):
            return convert(x, dtype=None, name=None, as_ref=False)
    return x


def deferring(function: Callable[..., Any], path: str) -> Callable[..., Any]:
    """Makes a function of many ops, or one that draws, a single layer on symbolic tensors."""

    @functools.wraps(function)
    def run(*args: Any, **kwargs: Any) -> Any:
        if any(map(is_symbolic, nest.flatten((args, kwargs)))):
            return IsSymbolic().deferred(path, args, kwargs)
        return function(*args, **kwargs)

    DEFERRED[path] = function
    return run


@public("tf")
def register_tensor_conversion_function(
    base_type: type | tuple[type, ...], conversion_func: Callable[..., Any], priority: int = 100
) -> None:
    """Lets the ops take instances of `base_type`, which `conversion_func` makes into tensors.

    It is called with the instance, and the keywords `dtype`, `name` and `as_ref`. `priority` has no
    effect: the type that was registered first is tried first.
    """
    _registered[base_type] = conversion_func
