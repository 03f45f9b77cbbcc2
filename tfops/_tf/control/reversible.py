"""A loop of XLA's that has a reverse gradient, though its count depends on data.

There is no room to keep a state for each iteration. So the way back keeps at most 32, each halfway
from the last to the one that is needed next. For n iterations, that runs the body about
n * log2(n) / 2 more times.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.custom_derivatives import SymbolicZero

from tfops._core.dtypes import is_kind
from tfops._jax.primitives import zeros_of
from tfops._tf.control.linear import linear_call
from tfops._tf.state import rows

Arrays: TypeAlias = list[Array]

_MOST_KEPT = 32  # Enough to halve any count of int32.


class Loop(NamedTuple):
    """`test` and `step` take a closure and a state, and must close over no traced value.

    `is_guarded` says whether `step` needs the care of `state/rows.py`.
    """

    test: Callable[[Any, Any], Array]
    step: Callable[[Any, Any], Any]
    is_guarded: bool = True

    def forwards(self, closure: Any, state: Any) -> Any:
        """The last state, with no reverse gradient."""

        def step(state: Any) -> Any:
            if self.is_guarded:
                return self.step(*rows.borrowed((closure, state), self.test(closure, state)))
            return self.step(closure, state)

        return lax.while_loop(functools.partial(self.test, closure), step, state)

    def __call__(self, closure: Any, state: Any) -> Any:
        """The last state, with derivatives of any order."""
        (constants, of_closure), (start, of_state) = map(jax.tree.flatten, (closure, state))

        def on_leaves(function: Callable[..., Any]) -> Callable[..., Any]:
            return lambda xs, ys: function(
                jax.tree.unflatten(of_closure, xs), jax.tree.unflatten(of_state, ys)
            )

        step = on_leaves(lambda *args: jax.tree.leaves(self.step(*args)))
        flat = Loop(on_leaves(self.test), step, self.is_guarded)
        return jax.tree.unflatten(of_state, _counted(flat, constants, start)[1])


@functools.partial(jax.custom_jvp, nondiff_argnums=(0,))
def _counted(loop: Loop, closure: Arrays, state: Arrays) -> tuple[Array, Arrays]:
    counting = Loop(
        lambda closure, now: loop.test(closure, now[1]),
        lambda closure, now: (now[0] + 1, loop.step(closure, now[1])),
        loop.is_guarded,
    )
    return counting.forwards(closure, (_zero_like(loop.test(closure, state)), state))


def _zero_like(x: Array) -> Array:
    """An int32 that in `shard_map` varies as `x` does."""
    return jnp.zeros_like(x, np.int32)


def _derivative(loop: Loop, primals: Any, tangents: Any) -> Any:
    closure, start = primals
    count, end = _counted(loop, closure, start)
    moving = [at for at, x in enumerate(tangents[0]) if not isinstance(x, SymbolicZero)]
    smooth = [at for at, x in enumerate(start) if is_kind(x.dtype, np.inexact)]
    sweeps = _Sweeps(loop, moving, smooth)
    changes = [
        zeros_of(x.aval) if isinstance(x, SymbolicZero) else x for x in _at(tangents[1], smooth)
    ]
    slopes = linear_call(
        sweeps.push,
        sweeps.pull,
        (closure, start, count),
        (_at(tangents[0], moving), changes),
        changes,
    )
    none = [np.zeros(x.shape, jax.dtypes.float0) for x in (count, *end)]
    return (count, end), (none[0], _with(none[1:], smooth, slopes))


_counted.defjvp(_derivative, symbolic_zeros=True)


def _at(xs: Sequence[Any], places: Sequence[int]) -> list[Any]:
    return [xs[at] for at in places]


def _with(xs: Sequence[Any], places: Sequence[int], new: Sequence[Any]) -> list[Any]:
    return [*(dict(enumerate(xs)) | dict(zip(places, new, strict=True))).values()]


class _Sweeps(NamedTuple):
    """A loop's derivative in the places `moving` of its closure and `smooth` of its state."""

    loop: Loop
    moving: list[int]
    smooth: list[int]

    def _step_about(self, closure: Arrays, state: Arrays) -> tuple[Callable[..., Any], Any]:
        """One iteration as a function of what varies, and the values of that."""

        def step(some_closure: Arrays, some_state: Arrays) -> tuple[Arrays, Arrays]:
            given = _with(closure, self.moving, some_closure), _with(state, self.smooth, some_state)
            return _at(new := self.loop.step(*given), self.smooth), new

        return step, (_at(closure, self.moving), _at(state, self.smooth))

    def push(self, given: Any, changes: tuple[Arrays, Arrays]) -> Arrays:
        def step(constants: Any, now: tuple[Arrays, Arrays]) -> tuple[Arrays, Arrays]:
            function, primals = self._step_about(constants[0], now[0])
            _, slopes, new = jax.jvp(function, primals, (constants[1], now[1]), has_aux=True)
            return new, slopes

        closure, start, _ = given
        loop = Loop(lambda constants, now: self.loop.test(constants[0], now[0]), step)
        return loop((closure, changes[0]), (start, changes[1]))[1]

    def pull(self, given: Any, cotangents: Arrays) -> tuple[Arrays, Arrays]:
        def undo(closure: Arrays, now: Any) -> Any:
            left, kept, (of_closure, of_state) = now
            kept = Loop(_is_short, self._keep_another, False)((closure, left - 1), kept)
            function, primals = self._step_about(closure, kept.top[1])
            more, of_state = jax.vjp(function, *primals, has_aux=True)[1](of_state)
            popped = kept._replace(depth=kept.depth - 1)
            return left - 1, popped, ([*map(lax.add, of_closure, more)], of_state)

        closure, start, count = given
        stacks = jax.tree.map(lambda x: lax.broadcast(x, [_MOST_KEPT]), (_zero_like(count), start))
        gradients = [*map(jnp.zeros_like, _at(closure, self.moving))], cotangents
        loop = Loop(lambda _, now: now[0] > 0, undo, self.loop.is_guarded)
        return loop(closure, (count, _Kept(_zero_like(count), stacks), gradients))[2]

    def _keep_another(self, constants: tuple[Arrays, Array], kept: "_Kept") -> "_Kept":
        closure, wanted = constants
        loop = Loop(
            lambda constants, now: now[0] < constants[1],
            lambda constants, now: (now[0] + 1, self.loop.step(constants[0], now[1])),
            is_guarded=False,
        )
        return kept.pushed(loop((closure, wanted - (wanted - kept.top[0]) // 2), kept.top))


class _Kept(NamedTuple):
    """A stack of pairs of an iteration's number and the state before it."""

    depth: Array
    stacks: Any

    @property
    def top(self) -> Any:
        return jax.tree.map(lambda x: rows.row_of(x, self.depth, 0), self.stacks)

    def pushed(self, pair: Any) -> "_Kept":
        put = functools.partial(lax.dynamic_update_index_in_dim, index=self.depth + 1, axis=0)
        return _Kept(self.depth + 1, jax.tree.map(put, self.stacks, pair))


def _is_short(constants: tuple[Arrays, Array], kept: _Kept) -> Array:
    return kept.top[0] < constants[1]
