"""Takes a layer's arguments through `keras.Layer.__call__`, and on to a user's `call`.

Keras builds the layer, casts the arrays and finds their masks. But it also copies containers, and
refuses much that Keras 2 takes. So it is shown only the arrays, and `call` gets the arguments
themselves, but for those that Keras has changed.
"""

import contextlib
import contextvars
import dataclasses
import functools
import inspect
from collections.abc import Iterator
from inspect import Parameter
from typing import Any

import jax
import keras
import numpy as np

from tfops._tf.functions import ops
from tfops._tf.functions.border import to_array
from tfops._tf.keras import crossing, probe
from tfops._tf.keras.crossing import Function
from tfops._tf.state import recording
from tfops._tf.values import conversion
from tfops._tf.values.tensor import Tensor, as_array


@dataclasses.dataclass
class _Call:
    """A call that is on its way through Keras. Its arguments are by position or by name."""

    layer: Any
    given: dict[Any, Any]
    shown: dict[Any, Any]
    result: Any = None


_pending: contextvars.ContextVar[_Call | None] = contextvars.ContextVar("call", default=None)


class _Parameters:
    def __init__(self, call: Function) -> None:
        self.by_name = dict([*inspect.signature(call).parameters.items()][1:])
        kinds = {name: each.kind for name, each in self.by_name.items()}
        self.takes_any_name = Parameter.VAR_KEYWORD in kinds.values()
        self.ordered = [name for name in kinds if kinds[name] is Parameter.POSITIONAL_OR_KEYWORD]
        if {Parameter.VAR_POSITIONAL, Parameter.POSITIONAL_ONLY} & {*kinds.values()}:
            self.ordered = []

    def take(self, name: str) -> bool:
        return name in self.by_name or self.takes_any_name

    def arranged(self, args: Any, kwargs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        """The first argument by position, and the others by name."""
        if (
            not self.ordered
            or len(args) > len(self.ordered)
            or kwargs.keys() & self.ordered[: len(args)]
        ):
            return args, kwargs
        named = dict(zip(self.ordered, args, strict=False)) | kwargs
        first = self.ordered[0] if self.ordered[0] in named or self.take("inputs") else "inputs"
        return ((named.pop(first),) if first in named else ()), named


_parameters = functools.lru_cache(maxsize=1024)(_Parameters)


def _as_input(x: Any) -> Any:
    return ops.convert_to_tensor(x) if isinstance(x, np.ndarray | int | float) else x


def _shown(x: Any) -> Any:
    """The arrays in a nest that holds nothing else, or None."""
    arrays = crossing.mapped(lambda y: to_array(conversion.as_tensor(y)), x)
    found = [y for y in crossing.leaves(arrays) if y is not None]
    return arrays if found and all(isinstance(y, jax.Array) for y in found) else None


@contextlib.contextmanager
def _training(parameters: _Parameters, kwargs: dict[str, Any]) -> Iterator[None]:
    """As in Keras 2, it is what is given, or what the outer layer has, or else the default."""
    outer, value = probe.training(), kwargs.pop("training", None)
    default = getattr(parameters.by_name.get("training"), "default", None)
    if value is None:
        value = default if outer is None and default is not Parameter.empty else outer
    if value is not None or default is Parameter.empty:
        kwargs["training"] = value
    try:
        yield
    finally:
        if value is not outer:  # Keras 3 would pass it on to the next layer too.
            probe.set_training(outer)


def run(layer: Any, keras_call: Function, args: Any, kwargs: dict[str, Any]) -> Any:
    parameters = _parameters(call := type(layer).call)
    args, kwargs = parameters.arranged(args, kwargs)
    if any(map(conversion.is_symbolic, crossing.leaves((args, kwargs)))):
        return crossing.of_keras(keras_call)(*args, **kwargs)
    with _training(parameters, kwargs):
        if not crossing.is_users(call):
            return crossing.of_keras(keras_call)(*args, **kwargs)
        gives_arrays = crossing.wants_arrays((args, kwargs))
        args = (*crossing.mapped(_as_input, args[:1]), *args[1:])
        given = dict(enumerate(args)) | kwargs
        shown = {key: _shown(x) for key, x in given.items()}
        wants_mask = parameters.take("mask") and given.get("mask") is None
        if wants_mask and (mask := probe.mask_of(shown.get(0))) is not None:
            given["mask"] = shown["mask"] = mask
        if "mask" in given and not layer.supports_masking:
            shown["mask"] = None  # Keras would warn that it goes no further.
        if "training" in given:
            shown["training"] = crossing.as_operand(given["training"])
        if not parameters.take("training"):
            given.pop("training", None)
        token = _pending.set(pending := _Call(layer, given, shown))
        try:
            with crossing.running_keras(traces=False):
                arrays = _apply(keras_call, shown)
        finally:
            _pending.reset(token)
    return arrays if gives_arrays else pending.result


def _apply(function: Function, arguments: dict[Any, Any]) -> Any:
    args = [x for key, x in arguments.items() if type(key) is int]
    return function(*args, **{key: x for key, x in arguments.items() if type(key) is str})


def _is_same(a: Any, b: Any) -> bool:
    return [*map(id, keras.tree.flatten(a))] == [*map(id, keras.tree.flatten(b))]


def of_users(method: Function) -> Function:
    directly = crossing.of_users(method)

    @functools.wraps(method)
    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        if (pending := _pending.get()) is None or pending.layer is not self:
            return directly(self, *args, **kwargs)
        _pending.set(None)
        changed = {
            key: x
            for key, x in (dict(enumerate(args)) | kwargs).items()
            if probe.unless_empty(x) is not None and not _is_same(x, pending.shown.get(key))
        }
        if pending.given.get("mask") is not None:
            changed.pop("mask", None)
        with crossing.running_users():
            arguments = crossing.for_users(pending.given | changed)
            pending.result = _apply(functools.partial(method, self), arguments)
        return crossing.mapped(_as_result, pending.result)

    return call


def _as_result(x: Any) -> Any:
    return to_array(conversion.as_tensor(x))


def _mask(tensor: Tensor) -> Any:
    if not isinstance(tensor._value, jax.Array) or (mask := probe.mask_of(tensor._value)) is None:
        raise AttributeError("_keras_mask")
    return mask


def _set_mask(tensor: Tensor, mask: Any = None) -> None:
    tensor._value = recording.alias(as_array(tensor._value))  # Keras keeps a mask by identity.
    if mask is not None:
        probe.set_mask(tensor._value, crossing.for_keras(mask))


Tensor._keras_mask = property(_mask, _set_mask, _set_mask)  # type: ignore[attr-defined]


def outline(arguments: Any) -> Any:
    """A call in a form that Keras can save, with symbolic tensors, or else None."""

    def symbolic(x: Any) -> Any:
        if isinstance(x := conversion.as_tensor(x), Tensor | jax.Array | np.ndarray):
            return keras.KerasTensor(tuple(x.shape), x.dtype.name)
        return x

    if any(map(conversion.is_symbolic, crossing.leaves(arguments))):
        return None  # Loading its functional model calls the layer.
    found = crossing.mapped(symbolic, arguments)
    kinds = keras.KerasTensor | bool | int | float | str | None
    return found if all(isinstance(x, kinds) for x in crossing.leaves(found)) else None
