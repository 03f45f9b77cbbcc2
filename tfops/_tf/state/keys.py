"""Where `tf.random` gets its seeds.

Each draw and each piece of control flow takes the next number in the scope that it is in. The path
of such numbers, with the iteration of each loop on the way, is folded into the key given to `port`.
So no key is threaded through loops, and a program draws the same eagerly and under jit.

A draw with a `seed=` of its own takes only the iterations from its path. So two draws with one seed
are alike, as two ops in a TensorFlow graph are.
"""

import contextlib
import functools
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import jax
import numpy as np

from tfops._jax.programs import current_trace
from tfops._tf.state import scope
from tfops._tf.state.scope import Scope

_SEEDED = 2**32 - 1  # No path starts with this number.


def has_key() -> bool:
    return scope.current().key is not None


def _next_place(now: Scope) -> tuple[Any, ...]:
    now.count[0] += 1
    return *now.path, now.count[0] - 1


def fork() -> Callable[..., AbstractContextManager[None]]:
    """Takes the next number for a piece of control flow, and gives a function to open scopes.

    That function takes the iteration of a loop, which may be traced, and which `part` of the
    iteration it is. Each different call of it gives different draws.
    """
    if (outer := scope.current()).key is None:
        return lambda *_, **__: contextlib.nullcontext()
    path, is_usable = _next_place(outer), outer.trace == current_trace()

    def open_scope(*iteration: Any, part: int | None = None) -> AbstractContextManager[None]:
        return scope.entered(
            key=outer.key,
            path=path + iteration + (() if part is None else (part,)),
            iterations=outer.iterations + iteration,
            trace=current_trace() if is_usable else None,
            count=[0],
        )

    return open_scope


def next_seed(own_seed: int | None = None) -> jax.Array:
    """A seed for a stateless op, which is new unless the op has its `own_seed`."""
    if (now := scope.current()).key is None:
        raise ValueError(
            "there is no key to draw from, since JAX has no global seed. Call the function as "
            "tfops.port(function, random=True)(jax.random.key(0), *args)."
        )
    if now.trace != current_trace():
        raise ValueError(
            "this draw is inside a JAX transformation that is inside tfops.port, where it could "
            "repeat itself. Use tf's own control flow, or give the inner function a key of its "
            "own with tfops.port(function, random=True)."
        )
    path = _next_place(now)
    if own_seed is not None:
        path = (_SEEDED, *divmod(own_seed % 2**64, 2**32), *now.iterations)
    key = functools.reduce(jax.random.fold_in, path, now.key)
    return jax.random.bits(key, (2,), np.uint32)
