"""Where `tf.random` gets its seeds.

Each draw and each piece of control flow takes the next number in the scope that it is in. The path
of such numbers, with the turn of each loop on the way, is folded into the key given to `port`. So
no key is threaded through loops, and a program draws the same eagerly and under jit.

A draw with a `seed=` of its own takes only the turns from its path. So two draws with one seed
are alike, as two ops in a TensorFlow graph are.
"""

import contextlib
import contextvars
import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any

import jax
import numpy as np

from tfops._tf.unstable import current_trace


@dataclasses.dataclass(frozen=True)
class _Scope:
    key: jax.Array
    path: tuple[Any, ...]
    turns: tuple[Any, ...]
    trace: Any  # Draws are allowed only in this JAX trace. With None they are all refused.
    numbers: Iterator[int] = dataclasses.field(default_factory=itertools.count)


_SEEDED = 2**32 - 1  # No path starts with this number.

_current: contextvars.ContextVar[_Scope | None] = contextvars.ContextVar("keys", default=None)


@contextlib.contextmanager
def _entered(scope: _Scope | None) -> Iterator[None]:
    token = _current.set(scope)
    try:
        yield
    finally:
        _current.reset(token)


def drawing_from(key: jax.Array | None) -> AbstractContextManager[None]:
    """The outermost scope, which `port` opens. With None, every draw is refused."""
    return _entered(None if key is None else _Scope(key, (), (), current_trace()))


def has_key() -> bool:
    return _current.get() is not None


def fork() -> Callable[..., AbstractContextManager[None]]:
    """Takes the next number for a piece of control flow, and gives a function to open scopes.

    That function takes the turn of a loop, which may be traced, and which `part` of the turn it is.
    Each different call of it gives different draws.
    """
    if (parent := _current.get()) is None:
        return lambda *_, **__: contextlib.nullcontext()
    path = (*parent.path, next(parent.numbers))
    is_usable = parent.trace == current_trace()

    def open_scope(*turn: Any, part: int | None = None) -> AbstractContextManager[None]:
        own = path + turn + (() if part is None else (part,))
        trace = current_trace() if is_usable else None
        return _entered(_Scope(parent.key, own, parent.turns + turn, trace))

    return open_scope


def next_seed(own_seed: int | None = None) -> jax.Array:
    """A seed for a stateless op, which is new unless the op has its `own_seed`."""
    if (scope := _current.get()) is None:
        raise ValueError(
            "there is no key to draw from, since JAX has no global seed. Call the function as "
            "tfops.port(function, random=True)(jax.random.key(0), *args)."
        )
    if scope.trace != current_trace():
        raise ValueError(
            "this draw is inside a JAX transformation that is inside tfops.port, where it could "
            "repeat itself. Use tf's own control flow, or give the inner function a key of its "
            "own with tfops.port(function, random=True)."
        )
    path = (*scope.path, next(scope.numbers))
    steps = path if own_seed is None else (_SEEDED, *divmod(own_seed % 2**64, 2**32), *scope.turns)
    key = functools.reduce(jax.random.fold_in, steps, scope.key)
    return jax.random.bits(key, (2,), np.uint32)
