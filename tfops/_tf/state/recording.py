"""What a gradient tape writes down, and how it is read backwards.

A recorder sees each primitive that is bound, in Keras's layers and in `jax.numpy` too. It follows
arrays by their identity, so no two values that it must tell apart may be one object.
"""

import contextlib
import functools
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array, lax
from jax.custom_derivatives import SymbolicZero

from tfops._core.dtypes import is_kind
from tfops._jax import programs
from tfops._jax.interception import Call, observed, this_trace
from tfops._jax.primitives import INLINE
from tfops._tf.state import ledgers, x64
from tfops._tf.state.ledgers import Key

_alive: weakref.WeakSet["Recorder"] = weakref.WeakSet()


def is_on() -> bool:
    return ledgers.current().is_taped


def is_smooth(x: Any) -> bool:
    return isinstance(x, Array) and is_kind(x.dtype, np.inexact)


def alias(x: Array) -> Array:
    return ledgers.stand_in(x, x)


def distinct(results: Any, operands: Iterable[Any]) -> Any:
    """An array or a list of them, with an alias for each that is an operand or is there twice."""
    seen = {*map(id, operands)}

    def own(y: Any) -> Any:
        y = alias(y) if id(y) in seen and is_smooth(y) else y
        seen.add(id(y))
        return y

    return [*map(own, results)] if type(results) is list else own(results)


class _Binding(NamedTuple):
    primitive: Any
    params: tuple[tuple[str, Any], ...]

    def __call__(self, *operands: Any) -> list[Array]:
        results = self.primitive.bind(*operands, **dict(self.params))
        return [*results] if self.primitive.multiple_results else [results]


class _Step(NamedTuple):
    run: Callable[..., Sequence[Array]]
    operands: Sequence[Any]
    results: Sequence[Array]
    had_x64: bool


class Recorder:
    """Writes down the steps that depend on what is tracked.

    Attributes:
        sources: For each tensor or variable that is watched, the arrays that have stood for it.
    """

    def __init__(self, watches_variables: bool) -> None:
        self.is_paused, self._watches_variables = False, watches_variables
        self.reset()
        _alive.add(self)

    def reset(self) -> None:
        self.sources: dict[Key, list[Array]] = {}
        self._steps: list[_Step] = []
        self._tracked: dict[int, Array] = {}  # Holding the arrays keeps their ids from reuse.

    def tracks(self, x: Any) -> bool:
        return id(x) in self._tracked

    def add_source(self, owner: Any, array: Array) -> None:
        self.sources.setdefault(Key(owner), []).append(array)
        self._tracked[id(array)] = array

    def watch(self, owner: Any, array: Array) -> Array:
        """Tracks an alias of `array` for `owner`, since other tensors may hold the same array."""
        own = alias(array)
        for other in [*_alive]:  # They know `owner` by its old array.
            if other.tracks(array):
                other.sources.setdefault(Key(owner), [array])
                if not other.tracks(own):
                    other._note(lambda x: [x], [array], [own])
        if not self.tracks(own):
            self.add_source(owner, own)
        return own

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        with _Watching(self).opened(), observed(self):
            yield

    def _note(self, run: Any, operands: Sequence[Any], results: Sequence[Any]) -> None:
        if smooth := {id(y): y for y in results if is_smooth(y)}:
            self._steps.append(_Step(run, operands, results, jax.enable_x64.value))
            self._tracked.update(smooth)

    def operand(self, x: Any) -> Any:
        return x

    def primitive(self, primitive: Any, args: list[Any], params: Any) -> Any:
        results = primitive.bind(*args, **params)
        if any(map(self.tracks, getattr(params.get("jaxpr"), "consts", ()))):
            raise TypeError(
                "a function under jax.jit closes over a tensor that a GradientTape follows, where "
                "the tape cannot see it. Pass the tensor as an argument."
            )
        if not any(map(self.tracks, args)):
            return results
        listed = distinct([*results] if primitive.multiple_results else [results], args)
        if not self.is_paused and primitive is not lax.stop_gradient_p:
            self._note(_Binding(primitive, tuple(params.items())), args, listed)
        return listed if primitive.multiple_results else listed[0]

    def call(self, call: Call, args: list[Any]) -> list[Any]:
        program = call.stage(*args)
        count, operands = len(program.consts), [*program.consts, *args]

        def run(*xs: Any) -> list[Array]:
            return programs.run(program.jaxpr, xs[:count], xs[count:])

        results = distinct([*run(*operands)], operands)
        if not self.is_paused and any(map(self.tracks, operands)):
            self._note(run, operands, results)
        return results

    def backwards(self, seeds: list[tuple[Array, Array]], groups: list[list[Array]]) -> list[Any]:
        """From pairs of an array and its cotangent, the sum of the cotangents in each group.

        It is None for a group that none of the seeds depends on.
        """
        wanted = {id(x) for group in groups for x in group if self.tracks(x)}
        moving, path = set(wanted), []
        for step in [*self._steps]:
            if places := tuple(at for at, x in enumerate(step.operands) if id(x) in moving):
                moving.update(id(y) for y in step.results if is_smooth(y))
                path.append((step, places))

        found: dict[int, Array] = {}

        def add(x: Array, cotangent: Array | None) -> None:
            if cotangent is not None and id(x) in moving:
                found[id(x)] = _total([found.get(id(x)), cotangent])

        for seed in seeds:
            add(*seed)
        for step, places in reversed(path):
            take = [found.get if id(y) in wanted else found.pop for y in step.results]
            given = [get(id(y), None) for get, y in zip(take, step.results, strict=True)]
            if any(each is not None for each in given):
                for at, cotangent in zip(places, _through(step, places, given), strict=True):
                    add(step.operands[at], cotangent)
        return [_total([found.get(id(x)) for x in group]) for group in groups]


class _Watching(ledgers.Relay):
    """Gives each value of a variable an array of its own, which the recorder may track."""

    def __init__(self, recorder: Recorder) -> None:
        super().__init__()
        self.is_taped, self._recorder, self._unrecorded = True, recorder, this_trace()
        self._aliases: dict[Key, tuple[Array, Array]] = {}

    def read(self, variable: Any) -> Any:
        array, key, recorder = super().read(variable), Key(variable), self._recorder
        if not is_smooth(array):
            return array
        old, own = self._aliases.get(key, (None, None))
        if old is not array:
            with self._unrecorded():
                own = alias(array)
            self._aliases[key] = array, own
        is_watched = key in recorder.sources or (recorder._watches_variables and variable.trainable)
        if is_watched and not recorder.is_paused and not recorder.tracks(own):
            recorder.add_source(variable, own)
        return own


def _total(arrays: Sequence[Array | None]) -> Any:
    terms = [x for x in arrays if x is not None]
    if len(terms) < 2:
        return terms[0] if terms else None
    return x64.call(lambda: functools.reduce(lax.add, terms), x64.is_wide(terms[0]))


def _through(step: _Step, places: tuple[int, ...], given: list[Array | None]) -> list[Array | None]:
    pull = _pull_once_traced if isinstance(step.run, _Binding) else _pull
    is_wide = step.had_x64 or any(map(x64.is_wide, [*step.operands, *step.results]))
    return x64.call(lambda: pull(step.run, places, step.operands, given), is_wide)


def _pull(
    run: Callable[..., Sequence[Array]],
    places: tuple[int, ...],
    operands: Sequence[Any],
    given: list[Array | None],
) -> list[Array | None]:
    """The cotangents of a step's operands at `places`, with None for each that has no effect."""
    is_connected = [False] * len(places)

    def note_connections(_: None, cotangents: list[Any]) -> tuple[list[Any]]:
        is_connected[:] = [not isinstance(x, SymbolicZero) for x in cotangents]
        return ([x if kept else None for x, kept in zip(cotangents, is_connected, strict=True)],)

    probe = jax.custom_vjp(lambda xs: xs)
    probe.defvjp(lambda xs: ([x.value for x in xs], None), note_connections, symbolic_zeros=True)

    def of_moving(xs: list[Array]) -> list[Array | None]:
        results = run(
            *(dict(enumerate(operands)) | dict(zip(places, probe(xs), strict=True))).values()
        )
        return [None if g is None else y for y, g in zip(results, given, strict=True)]

    (found,) = jax.vjp(of_moving, [operands[at] for at in places])[1](given)
    return [x if kept else None for x, kept in zip(found, is_connected, strict=True)]


_pull_once_traced = jax.jit(_pull, static_argnums=(0, 1), inline=INLINE)
