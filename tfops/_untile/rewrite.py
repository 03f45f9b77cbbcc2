"""Runs a function once, and rewrites each of its ops as it is bound.

The function gets the rewritten arrays, and we keep their forms on the side. So nothing has to be
put right afterwards: its results, its side effects and its errors are its own.
"""

import dataclasses
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.core import Tracer

from tfops._core.snapshots import snapshot
from tfops._core.trees import flatten
from tfops._jax import interception
from tfops._jax.equations import Equation
from tfops._jax.programs import pruned
from tfops._jax.tracers import untraced
from tfops._untile import table, work
from tfops._untile.amendments import either
from tfops._untile.interpreter import Interpreter
from tfops._untile.past.origins import is_known
from tfops._untile.values import Built, Journal, Value, note_read, tiles_of


def run(
    call: Callable[[], Any],
    costs: work.Costs = work.CPU,
    trusts_masks: bool = False,
    interpreter: Callable[..., Interpreter] = Interpreter,
) -> tuple[Any, Journal | None]:
    """The result of `call()`, and what became of its tiles, or None if no program is staged."""
    if not interception.is_staging():
        return call(), None
    journal = Journal()
    rewriter = _Rewriter(interpreter(table.TABLE, costs, journal, journal, trusts_masks))
    try:
        with interception.intercepted(rewriter):
            result = call()
        note_read(results := [*map(rewriter.value, flatten(result)[0])])
        journal.note_built(results, Built(None))
    finally:
        journal.is_complete = True
        rewriter.values.clear()  # This drops what was traced in case it was needed, and was not.
    return result, journal


def set_up() -> None:
    """Rewrites a small function, so that a change in JAX raises here and not inside a user's."""

    def sample(x: jax.Array) -> Any:
        y = run(lambda: jax.nn.relu(jnp.tile(x, (2, 1))))[0]
        return either(y, -y, lambda: True)

    interception.hide_from_sources(__file__)
    with untraced():
        pruned(jax.make_jaxpr(sample)(jax.ShapeDtypeStruct((1, 2), np.float32)))


@dataclasses.dataclass
class _Rewriter:
    """Hands each op to the interpreter. `values` has what is known of arrays, by their identity."""

    interpreter: Interpreter
    values: dict[int, Value] = dataclasses.field(default_factory=dict)

    def operand(self, x: Any) -> Any:
        return snapshot(x) if isinstance(x, np.ndarray) else x

    def primitive(self, primitive: Any, args: list[Any], params: Any) -> Any:
        operands = [*map(self.value, args)]
        if primitive.name not in self.interpreter.table and all(x.is_plain for x in operands):
            note_read(operands)
            return primitive.bind(*args, **params)
        eqn = interception.equation(primitive, args, params)
        arrays = [*map(self._remember, self.interpreter.step(eqn, operands))]
        return arrays if primitive.multiple_results else arrays[0]

    def call(self, call: interception.Call, args: list[Any]) -> list[Any]:
        name, operands, site = call.primitive.name, [*map(self.value, args)], interception.here()

        def step(eqn: Equation, operands: list[Value]) -> list[Value]:
            return self.interpreter.step(eqn.replace(source_info=site), operands)

        if self.interpreter.rules(name, operands) or is_known(name, call.name):
            results = interception.walk(call.stage(*args), operands, step, Value)
            return [*map(self._remember, results)]
        note_read(operands)
        if tiles_of(operands):
            op = f"the {name.removesuffix('_call')} {call.name}"
            self.interpreter.journal.note_built(operands, Built(site, op))
        return call.bind(*args)

    def value(self, x: Any) -> Value:
        return self.values.get(id(x)) or Value(x)

    def _remember(self, value: Value) -> Any:
        # An op that changes nothing may give its operand back, which must not lose its form.
        if isinstance(value.array, Tracer) and (
            not value.is_plain or self.value(value.array).is_plain
        ):
            self.values[id(value.array)] = value
        return value.array
