"""What a gradient tape writes down, and how it is read backwards.

A recorder sees each primitive that is bound, in Keras's layers and in `jax.numpy` too. It follows
arrays by their identity, so no two values that it must tell apart may be one object.
"""

import contextlib
import functools
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
from jax import Array, lax

from tfops._jax import programs
from tfops._jax.equations import Jaxpr, equations_within, programs_among
from tfops._jax.interception import Call, is_staging, observed, sees_compiled_calls, this_trace
from tfops._jax.tracers import untraced
from tfops._tf.state import ledgers, pullbacks, x64
from tfops._tf.state.aliases import alias
from tfops._tf.state.ledgers import Key
from tfops._tf.state.pullbacks import Pull, Run, is_smooth

# XLA would not merge a second run of these with the first, so their gradients keep what they need.
_RUN_ONCE = frozenset({"cond", "scan", "while", "debug_callback", "debug_print"})

_alive: weakref.WeakSet["Recorder"] = weakref.WeakSet()


def is_on() -> bool:
    return ledgers.current().is_taped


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
    run: Run | None  # None if `pull` is a rule of the user's.
    operands: Sequence[Any]
    results: Sequence[Array]
    had_x64: bool
    places: Sequence[int] = ()
    pull: Pull | None = None  # For the operands at `places`, if the step was linearized as it ran.


def _must_run_once(inner: list[Jaxpr]) -> bool:
    equations = equations_within(eqn for each in inner for eqn in each.eqns) or ()
    return any(eqn.primitive.name in _RUN_ONCE for eqn in equations)


class Recorder:
    """Writes down the steps that depend on what is tracked.

    Attributes:
        sources: For each tensor or variable that is watched, the arrays that have stood for it.
    """

    def __init__(self, watches_variables: bool) -> None:
        self.is_paused, self._watches_variables = False, watches_variables
        self._is_open = False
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
        if programs.is_eager() and not sees_compiled_calls():
            raise RuntimeError(
                f"GradientTape: jax {jax.__version__} hides eager calls from a tape. Open the tape "
                "inside a tf.function."
            )
        with _Watching(self).opened(), observed(self):
            self._is_open = True
            try:
                yield
            finally:
                self._is_open = False

    def _note(self, run: Any, operands: Sequence[Any], results: Sequence[Any], *pull: Any) -> None:
        if smooth := {id(y): y for y in results if is_smooth(y)}:
            self._steps.append(_Step(run, operands, results, jax.enable_x64.value, *pull))
            self._tracked.update(smooth)

    def _take(self, run: Run, operands: Sequence[Any], runs_once: bool) -> list[Any]:
        """Runs a step that reads something tracked, and writes it down."""
        if self.is_paused:
            return distinct([*run(*operands)], operands)
        pull: tuple[Any, ...] = ()
        places = [at for at, x in enumerate(operands) if self.tracks(x)]
        if runs_once and (jax.enable_x64.value or not any(map(_is_wide_float, operands))):
            # What has no derivative fails again if its gradient is asked for.
            with contextlib.suppress(NotImplementedError, TypeError, ValueError):
                results, vjp = pullbacks.linearized(run, places, operands)
                pull = places, vjp
        results = distinct([*(results if pull else run(*operands))], operands)
        self._note(run, operands, results, *pull)
        return results

    def operand(self, x: Any) -> Any:
        return x

    def primitive(self, primitive: Any, args: list[Any], params: Any) -> Any:
        if any(map(self.tracks, getattr(params.get("jaxpr"), "consts", ()))):
            raise TypeError(
                "a function under jax.jit closes over a tensor that a GradientTape follows, where "
                "the tape cannot see it. Pass the tensor as an argument."
            )
        if not any(map(self.tracks, args)):
            return primitive.bind(*args, **params)
        if primitive is lax.stop_gradient_p:
            return alias(*args)
        runs_once = primitive.name in _RUN_ONCE or _must_run_once(programs_among(params))
        run: Any = _Binding(primitive, tuple(params.items()))
        results = self._take(run, args, runs_once and is_staging())
        return results if primitive.multiple_results else results[0]

    def call(self, call: Call, args: list[Any]) -> list[Any]:
        program = call.stage(*args)
        count, operands = len(program.consts), [*program.consts, *args]

        def run(*xs: Any) -> list[Array]:
            return programs.run(program.jaxpr, xs[:count], xs[count:])

        if not any(map(self.tracks, operands)):
            return run(*operands)
        return self._take(run, operands, is_staging() and _must_run_once([program]))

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
                for at, cotangent in self._through(step, places, given):
                    add(step.operands[at], cotangent)
        return [_total([found.get(id(x)) for x in group]) for group in groups]

    def _through(
        self, step: _Step, places: tuple[int, ...], given: list[Array | None]
    ) -> Iterable[tuple[int, Array | None]]:
        """The cotangents of a step's operands, by their places."""
        if step.run is None and step.pull is not None:
            return zip(step.places, step.pull(given), strict=True)
        is_recorded = self._is_open and not self.is_paused  # It did not see what `pull` has kept.
        if step.pull is not None and not is_recorded:
            # jax 0.10 cannot transpose a scan whose stacked results have no cotangent.
            with contextlib.suppress(ValueError):
                return zip(step.places, step.pull(given), strict=True)
        is_cached = isinstance(step.run, _Binding)
        pull: Any = pullbacks.pulled_once_traced if is_cached else pullbacks.pulled
        is_wide = step.had_x64 or any(map(x64.is_wide, [*step.operands, *step.results]))
        found = x64.call(lambda: pull(step.run, places, step.operands, given), is_wide)
        return zip(places, found, strict=True)


class _Watching(ledgers.Relay):
    """Gives each value of a variable an array of its own, which the recorder may track."""

    def __init__(self, recorder: Recorder) -> None:
        super().__init__()
        self.is_taped, self._recorder, self._unrecorded = True, recorder, this_trace()
        self._aliases: dict[Key, tuple[Any, Any]] = {}

    def read(self, variable: Any) -> Any:
        array, key, recorder = super().read(variable), Key(variable), self._recorder
        if not is_smooth(array):
            return array
        old, own = self._aliases.get(key, (None, array))
        if old is not array:
            with self._unrecorded():
                own = alias(array)
            self._aliases[key] = array, own
        is_watched = key in recorder.sources or (recorder._watches_variables and variable.trainable)
        if is_watched and not recorder.is_paused and not recorder.tracks(own):
            recorder.add_source(variable, own)
        return own


def with_own_gradient(operands: list[Any], results: list[Array], pull: Pull) -> list[Array]:
    """In eager code, aliases of `results` whose gradient the open tapes get from `pull`."""
    with untraced():
        own = [*map(alias, results)]
    ledger: Any = ledgers.current()
    while ledger is not ledgers.STORAGE:
        recorder = ledger._recorder if isinstance(ledger, _Watching) else None
        if recorder and not recorder.is_paused and any(map(recorder.tracks, operands)):
            recorder._note(None, operands, own, range(len(operands)), pull)
        ledger = ledger.parent
    return own


def _total(arrays: Sequence[Array | None]) -> Any:
    terms = [x for x in arrays if x is not None]
    if len(terms) < 2:
        return terms[0] if terms else None
    return x64.call(lambda: functools.reduce(lax.add, terms), x64.is_wide(terms[0]))


def _is_wide_float(x: Any) -> bool:
    return is_smooth(x) and x64.is_wide(x)
