"""Traces TensorFlow code into a pure program, whose operands are all that the code reads."""

import dataclasses
import functools
import re
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax.core import ShapedArray, Tracer

from tfops._arrays.strings import storage
from tfops._core.dtypes import string
from tfops._jax import programs
from tfops._jax.equations import Jaxpr
from tfops._jax.interception import with_inputs_on_demand
from tfops._jax.tracers import untraced
from tfops._tf.control import tuning
from tfops._tf.state import flagging, keys, ledgers, scope, x64
from tfops._tf.state.errors import InvalidArgumentError
from tfops._tf.state.ledgers import Key
from tfops._tf.values.tensor_shape import TensorShape

_SEED = ShapedArray((2,), np.uint32)
_FAILED_CHECK = re.compile(r".*InvalidArgumentError: (.*)", re.S)

# Gives one operand of a program, from the arguments of a call and the ledger that is open.
Source = Callable[[Sequence[Any], ledgers.Ledger], Any]


class _Inputs(ledgers.Draft):
    """Makes each variable that is read an input of the program."""

    stands_alone = True

    def __init__(self, new_input: Callable[[Any, Source], Any]) -> None:
        super().__init__()
        self._new_input, self.is_taped = new_input, False
        self.new: dict[Key, Any] = {}  # The variables that were made, with their first values.

    def first_read(self, key: Key) -> Any:
        variable = key.variable
        with untraced():
            now = self.parent.read(variable)
        if now.dtype is string or not TensorShape(variable.shape).is_fully_defined():
            raise TypeError(f"the variable {variable.name!r} has no fixed size.")
        self.values[key] = self._new_input(jax.typeof(now), lambda _, now: now.read(variable))
        return self.values[key]

    def write(self, variable: Any, array: Any) -> None:
        self.read(variable)
        super().write(variable, array)

    def note_new(self, variable: Any, array: Any) -> None:
        self.new[Key(variable)] = array
        if isinstance(storage(array), Tracer):
            self.values[Key(variable)] = array
            with untraced():  # Until the first value has been computed.
                array = x64.call(
                    lambda: jax.numpy.zeros(array.shape, array.dtype), x64.is_wide(array)
                )
        super().note_new(variable, array)


def _run_well(program: Jaxpr, operands: Sequence[Any]) -> list[jax.Array]:
    if jax.default_backend() == "cpu":
        return tuning.tuned(program, operands)
    return programs.run(program.jaxpr, program.consts, operands)


@dataclasses.dataclass
class Staged:
    """A program. Its results are the function's arrays, and then the `assigned` variables.

    If the function made variables, its results are instead their first values, since whatever else
    it did on that occasion is not what it will do from now on.
    """

    jaxpr: Jaxpr
    sources: list[Source]
    assigned: list[Any]
    made_variables: bool
    failure: Exception | None

    @functools.cached_property
    def _compiled(self) -> Callable[..., list[jax.Array]]:
        program = self.jaxpr
        return jax.jit(lambda *operands: _run_well(program, operands))

    @functools.cached_property
    def _flagged(self) -> Callable[..., tuple[list[jax.Array], jax.Array]] | None:
        program = self.jaxpr
        if not (program.effects and flagging.can_flag(program)):
            return None

        def run(*operands: Any) -> tuple[list[jax.Array], jax.Array]:
            flagged = programs.trace(lambda *xs: flagging.flagged(program, xs), *operands).jaxpr
            *results, all_hold = _run_well(flagged, operands)
            return results, all_hold

        return jax.jit(run)

    def _run(self, operands: list[Any]) -> list[jax.Array]:
        if self._flagged is not None:
            results, all_hold = self._flagged(*operands)
            if all_hold:  # Or else the program with the checks in it says which has failed.
                return results
        try:
            results = self._compiled(*operands)
            if self.jaxpr.effects:
                jax.effects_barrier()
        except (jax.errors.JaxRuntimeError, ValueError) as error:
            if failed := _FAILED_CHECK.match(str(error)):
                raise InvalidArgumentError(None, None, failed[1].strip()) from None
            raise
        return results

    def __call__(self, arguments: Sequence[Any]) -> list[jax.Array]:
        """Runs the program. If a check fails, it raises TensorFlow's error and assigns nothing."""
        ledger = ledgers.current()
        results = self._run([source(arguments, ledger) for source in self.sources])
        count = len(results) - len(self.assigned)
        for variable, array in zip(self.assigned, results[count:], strict=True):
            ledger.write(variable, array)
        return results[:count]


def stage(function: Callable[..., list[Any]], types: Sequence[Any]) -> Staged:
    """Traces a function from arrays of these `types` to a list of arrays."""
    sources: dict[int, Source] = {}
    inputs: list[Any] = []  # Held, so that their ids stay their own.
    outcome: dict[str, Any] = {"failure": None}

    def traced(make: Callable[[Any], Any]) -> list[Any]:
        def new_input(kind: Any, source: Source) -> Any:
            inputs.append(make(kind))
            sources[id(inputs[-1])] = source
            return inputs[-1]

        arguments = [
            new_input(kind, lambda xs, _, at=at: xs[at])  # type: ignore[misc]
            for at, kind in enumerate(types)
        ]
        key = keys.key_of(new_input(_SEED, lambda *_: keys.next_seed()))
        ledger = _Inputs(new_input)
        results = []
        try:
            with ledger.opened(), keys.drawing_from(key, is_graph=True, is_traced_afresh=False):
                results = function(*arguments)
        except Exception as error:  # The variables that it has made still need their values.
            outcome["failure"] = error
        changed = ledger.assigned
        if ledger.new or outcome["failure"]:
            results, changed = [], {k: x for k, x in ledger.new.items() if isinstance(x, Tracer)}
        outcome.update(
            assigned=[each.variable for each in changed], made_variables=bool(ledger.new)
        )
        return [*results, *changed.values()]

    with scope.entered(is_conditional=False):
        jaxpr, closure = with_inputs_on_demand(traced)
    if outcome["made_variables"]:  # Its checks and prints belong to the call that follows.
        eqns = [eqn for eqn in jaxpr.jaxpr.eqns if eqn.outvars]
        jaxpr = jaxpr.replace(jaxpr=programs.pruned(jaxpr.jaxpr.replace(eqns=eqns)))
    return Staged(jaxpr, [sources.get(id(x)) or _constant(x) for x in closure], **outcome)


def _constant(array: Any) -> Source:
    return lambda *_: array
