"""Takes Keras's variables through the ledgers, by way of a `keras.StatelessScope`.

While a scope of Keras's own is open, as in `stateless_call`, that one is in charge of them.
"""

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

import keras

from tfops._jax.tracers import untraced
from tfops._tf.keras import probe
from tfops._tf.state import ledgers

_value = keras.Variable.value.fget


class _Bridge(keras.StatelessScope):
    def get_current_value(self, variable: Any) -> Any:
        return ledgers.read(variable)

    def add_update(self, update: tuple[Any, Any]) -> None:
        ledgers.write(*update)


class _Scopes(threading.local):
    def __init__(self) -> None:
        # There is one bridge, since it holds the losses that layers have added.
        self.bridge = _Bridge(collect_losses=True, initialize_variables=False)
        self.idle = keras.StatelessScope(initialize_variables=False)
        self.initializing = keras.StatelessScope()


_scopes = _Scopes()


def _innermost() -> Any:
    with _scopes.idle as idle:
        return idle.original_scope


def _initialize() -> None:
    """A variable that is made in a scope gets its value when Keras leaves the outermost one."""
    with untraced(), _scopes.initializing:
        pass


@contextlib.contextmanager
def bridged() -> Iterator[None]:
    if _innermost() is not None:
        yield
        return
    try:
        with _scopes.bridge:
            yield
    finally:
        _initialize()


@contextlib.contextmanager
def lifted() -> Iterator[None]:
    """A block outside all scopes, ours or Keras's."""
    with contextlib.ExitStack() as returns:
        with untraced():
            while (scope := _innermost()) is not None:
                scope.__exit__(None, None, None)
                returns.callback(scope.__enter__)
        _initialize()
        try:
            yield
        finally:
            _initialize()


def value(variable: Any) -> Any:
    """What the running code sees in a variable."""
    with bridged():
        return _value(variable)


def assign(variable: Any, array: Any) -> None:
    with bridged():
        keras.Variable.assign(variable, array)


def stored(variable: Any) -> Any:
    """What is in a variable's own storage."""
    if _innermost() is not None:
        with untraced(), lifted():
            return stored(variable)
    array = _value(variable)
    may_be_cast = array.dtype.itemsize == 2
    return probe.without_autocast(lambda: _value(variable)) if may_be_cast else array


def store(variable: Any, array: Any) -> None:
    with contextlib.nullcontext() if _innermost() is None else lifted():
        keras.Variable.assign(variable, array)
