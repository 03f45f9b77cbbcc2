"""How variables are read and assigned.

Eager code uses each variable's own storage. Code that tfops traces uses a ledger, which collects
its assignments, so that the program can give them as results. A ledger asks its parent for the
values that it lacks. Under any other JAX trace a variable is refused, since JAX could keep the
program, and with it the value that the variable had then.
"""

import contextlib
import importlib
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any, Self

import numpy as np
from jax.core import Tracer

from tfops._core.dtypes import is_kind
from tfops._jax import programs
from tfops._jax.interception import staging_frame
from tfops._jax.tracers import untraced
from tfops._static.arguments import known_now
from tfops._tf.state import scope
from tfops._tf.state.aliases import stand_in

_BRIDGE = "tfops._tf.keras.bridge"
_PURIFY = (
    "Use tfops.purify(model), which makes the variables arguments and results, or tf.function."
)


class TracedStart(TypeError):
    """A variable is made from a value that is not known yet, where no program can compute it."""


class Stored:
    """A variable that holds its own array. Any other is Keras's."""

    _array: Any


class Key:
    """Stands for a variable in a dictionary, since `==` on variables compares their elements."""

    __slots__ = ("variable",)

    def __init__(self, variable: Any) -> None:
        self.variable = variable

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Key) and self.variable is other.variable

    def __hash__(self) -> int:
        return id(self.variable)


def keras_on_jax() -> Any:
    """Keras, if the program has imported it, and on its JAX backend. Otherwise None."""
    backend = getattr(keras := sys.modules.get("keras"), "backend", None)
    return keras if backend is not None and backend.backend() == "jax" else None


def keras_bridge() -> Any:
    return keras_on_jax() and (sys.modules.get(_BRIDGE) or importlib.import_module(_BRIDGE))


class Ledger:
    """The variables' own storage. Its subclasses stand between that and the code.

    Attributes:
        frame: The staging of a program in which variables may be read, or None for eager code.
        trace: The only trace in which they may be assigned.
        is_taped: Whether a gradient tape is recording.
    """

    frame: Any = None
    trace: Any = programs.EAGER
    is_taped = False

    def read(self, variable: Any) -> Any:
        array = getattr(variable, "_array", None)
        return keras_bridge().stored(variable) if array is None else array

    def write(self, variable: Any, array: Any) -> None:
        if getattr(variable, "_array", None) is None:
            keras_bridge().store(variable, array)
        else:
            variable._array = array

    def note_new(self, variable: Any, array: Any) -> None:
        """Gives a new variable its first value."""
        if isinstance(array, Tracer) and (array := known_now(array)) is None:
            raise TracedStart(
                "a variable cannot start from a traced value here. Give it a function that makes "
                "the value, or call the model once outside the transformation, branch or loop."
            )
        variable._array = array

    def allows_reads(self) -> bool:
        return scope.current().is_traced_afresh or staging_frame() is self.frame

    @contextlib.contextmanager
    def opened(self) -> Iterator[Self]:
        with scope.entered(ledger=self), bridged():
            yield self


STORAGE = Ledger()


def current() -> Ledger:
    return scope.current().ledger or STORAGE


class Relay(Ledger):
    """Passes everything on to the ledger that was open when it was made."""

    def __init__(self) -> None:
        self.parent = parent = current()
        self.frame, self.trace, self.is_taped = parent.frame, parent.trace, parent.is_taped

    def read(self, variable: Any) -> Any:
        return self.parent.read(variable)

    def write(self, variable: Any, array: Any) -> None:
        self.parent.write(variable, array)

    def note_new(self, variable: Any, array: Any) -> None:
        self.parent.note_new(variable, array)


class Reads(Relay):
    """Notes the variables that are read, each with the value that it had the first time."""

    def __init__(self) -> None:
        super().__init__()
        self.first_values: dict[Key, Any] = {}

    def read(self, variable: Any) -> Any:
        self.first_values.setdefault(Key(variable), array := super().read(variable))
        return array


class Draft(Relay):
    """Keeps the assignments of a traced body. Make it outside the trace, and open it inside.

    Attributes:
        stands_alone: Whether its values are operands of the program, so that none can go stale.
    """

    stands_alone = False

    def __init__(self, values: dict[Key, Any] | None = None) -> None:
        super().__init__()
        self.values = values or {}
        self._is_usable = self.stands_alone or self.parent.allows_reads()
        self.assigned: dict[Key, Any] = {}

    def read(self, variable: Any) -> Any:
        if (key := Key(variable)) in self.values:
            return self.values[key]
        return self.first_read(key)

    def first_read(self, key: Key) -> Any:
        return self.parent.read(key.variable)

    def write(self, variable: Any, array: Any) -> None:
        self.values[Key(variable)] = self.assigned[Key(variable)] = array

    def note_new(self, variable: Any, array: Any) -> None:
        STORAGE.note_new(variable, array)

    @contextlib.contextmanager
    def opened(self) -> Iterator[Self]:
        if self._is_usable:
            self.frame, self.trace = staging_frame(), programs.current_trace()
        with super().opened():
            yield self


def _name(variable: Any) -> str:
    return repr(getattr(variable, "path", None) or variable.name)


def read(variable: Any) -> Any:
    if not (ledger := current()).allows_reads():
        raise TypeError(
            f"the variable {_name(variable)} is used under jax.jit, or in other code that JAX "
            f"traces once, where it would keep its present value for ever. {_PURIFY}"
        )
    return ledger.read(variable)


def write(variable: Any, array: Any) -> None:
    ledger = current()
    if programs.current_trace() != ledger.trace:
        raise TypeError(
            f"the variable {_name(variable)} is assigned under a JAX transformation or "
            f"tf.vectorized_map, which cannot give the new value back. {_PURIFY}"
        )
    if not programs.is_eager() and is_kind(array.dtype, np.inexact):
        array = stand_in(ledger.read(variable), array)
    ledger.write(variable, array)


def bridged() -> AbstractContextManager[Any]:
    """A block in which Keras's variables go through the ledgers too."""
    return bridge.bridged() if (bridge := keras_bridge()) else contextlib.nullcontext()


@contextlib.contextmanager
def outside() -> Iterator[None]:
    """A block that runs eagerly on the variables' own storage, whatever is around it."""
    bridge = keras_bridge()
    with untraced(), scope.outermost(), bridge.lifted() if bridge else contextlib.nullcontext():
        yield
