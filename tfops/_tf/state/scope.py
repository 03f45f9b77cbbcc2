"""The one scope of ported code: all that it reads or changes besides its tensors.

Control flow may trace a body several times to find a form that JAX accepts. It does so inside an
`attempt`, and rolls back each trace that it throws away, so a body takes effect once.
"""

import contextlib
import contextvars
import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

import jax


@dataclasses.dataclass(frozen=True)
class Scope:
    """What holds for the code that is running.

    Attributes:
        key: What `tf.random` draws from. With None, only eager draws outside `port` are allowed.
        path: The place in the program, which `keys.py` folds into the key.
        iterations: That part of `path` which counts the iterations of loops.
        trace: The only JAX trace in which draws are allowed.
        count: How many draws and pieces of control flow have taken a number at this `path`, as a
            list of one, which the scopes at that path share.
        is_conditional: Whether this is a traced branch or loop, which may never run.
        is_graph: Whether this is in a `tf.function`.
        is_pure: Whether this is in `port`, where no draw may come from the global seed.
        ledger: What variables are read from and assigned to, or None for their own storage.
        is_traced_afresh: Whether each JAX trace that is opened from here is used only once, as in
            Keras's own layers. It cannot then keep an old value of a variable.
    """

    key: jax.Array | None = None
    path: tuple[Any, ...] = ()
    iterations: tuple[Any, ...] = ()
    trace: Any = None
    count: list[int] = dataclasses.field(default_factory=lambda: [0])
    is_conditional: bool = False
    is_graph: bool = False
    is_pure: bool = False
    ledger: Any = None
    is_traced_afresh: bool = False

    @property
    def checks(self) -> bool:
        """Whether traced values are checked when the program runs."""
        return _checks.value

    @property
    def defers_checks(self) -> bool:
        """Whether even a check that is known to fail must wait until the program runs."""
        return self.is_conditional and self.checks


_current = contextvars.ContextVar("scope", default=Scope())  # noqa: B039  It is the outermost.
# Part of jit's cache key, so a function is traced anew when it is called with the checks off.
_checks = jax.make_user_context(default_value=True)

current = _current.get

# Whether the running code is Keras's, which wants arrays, and not a user's, which wants tensors.
in_keras = contextvars.ContextVar("in_keras", default=False)


@contextlib.contextmanager
def entered(checks: bool = True, **changes: Any) -> Iterator[None]:
    """Runs a block in a scope with these `changes`. Checks that are off stay off."""
    token = _current.set(dataclasses.replace(current(), **changes))
    try:
        with contextlib.nullcontext() if checks else _checks(False):
            yield
    finally:
        _current.reset(token)


def outermost() -> contextlib.AbstractContextManager[None]:
    """Runs a block as if no other scope were open."""
    return entered(**vars(Scope()))


@contextlib.contextmanager
def attempt() -> Iterator[Callable[[], None]]:
    """Gives a function that undoes what the block has changed in the scope. So does an error."""
    scope = current()
    count = [*scope.count]

    def roll_back() -> None:
        scope.count[:] = count

    try:
        yield roll_back
    except Exception:
        roll_back()
        raise
