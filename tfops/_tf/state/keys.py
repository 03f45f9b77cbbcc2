"""Where `tf.random` gets its seeds.

Each draw and each piece of control flow takes the next number in the scope that it is in. The path
of such numbers, with the iteration of each loop on the way, is folded into the key given to `port`.
So no key is threaded through loops, and a program draws the same eagerly and under jit.

A draw with a `seed=` of its own takes only the iterations from its path. So two draws with one seed
are alike, as two ops in a TensorFlow graph are.

Eager code outside `port` has no key. Its draws, and its calls of a `tf.function`, each take the
next number from the global seed, on the host.
"""

import collections
import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any

import jax
import numpy as np

from tfops._jax.programs import current_trace, is_eager
from tfops._tf.state import scope
from tfops._tf.state.scope import Scope

_SEEDED = 2**32 - 1  # No path starts with this number.


class _GlobalSeed:
    def __init__(self, seed: int | None = None) -> None:
        self._seed, self._entropy = seed, np.random.SeedSequence(seed).entropy
        self._counts: dict[int | None, Iterator[int]] = collections.defaultdict(itertools.count)

    def next_words(self, own_seed: int | None = None) -> np.ndarray:
        """Two new words. With a seed of either kind, each run of a program gets the same ones."""
        if own_seed is None:
            source: list[Any] = [0, self._entropy]
        else:
            source = [1, own_seed % 2**64, self._seed or 0]
        place = [next(self._counts[own_seed])]
        return np.random.SeedSequence(source, spawn_key=place).generate_state(2)


_global = _GlobalSeed()


def set_global_seed(seed: int | None) -> None:
    global _global
    _global = _GlobalSeed(None if seed is None else seed % 2**64)


def key_of(words: Any) -> jax.Array:
    return jax.random.wrap_key_data(words, impl="threefry2x32")


def drawing_from(key: jax.Array | None, **changes: Any) -> AbstractContextManager[None]:
    """A scope whose draws start afresh from `key`."""
    return scope.entered(
        key=key, path=(), iterations=(), trace=current_trace(), count=[0], **changes
    )


def _uses_global_seed(now: Scope) -> bool:
    return now.key is None and not now.is_pure and is_eager()


def with_a_key() -> AbstractContextManager[None]:
    """A scope for eager code that is about to trace a body, which may draw."""
    if _uses_global_seed(scope.current()):
        return drawing_from(key_of(_global.next_words()))
    return contextlib.nullcontext()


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


def next_seed(own_seed: int | None = None) -> Any:
    """A seed for a stateless op, which is new unless the op has its `own_seed`."""
    if _uses_global_seed(now := scope.current()):
        return _global.next_words(own_seed)
    if now.key is None:
        raise ValueError(
            "there is no key to draw from, since a pure function cannot use the global seed. Call "
            "the function as tfops.port(function, random=True)(jax.random.key(0), *args), or "
            "likewise with tfops.purify."
        )
    if now.trace != current_trace():
        raise ValueError(
            "this draw is inside a JAX transformation that the key came from outside of, where it "
            "could repeat itself. Use tf's own control flow, or give the inner function a key of "
            "its own with tfops.port(function, random=True)."
        )
    path = _next_place(now)
    if own_seed is not None:
        path = (_SEEDED, *divmod(own_seed % 2**64, 2**32), *now.iterations)
    key = functools.reduce(jax.random.fold_in, path, now.key)
    return jax.random.bits(key, (2,), np.uint32)
