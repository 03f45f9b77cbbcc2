"""Runs a function once, and rewrites each of its ops as it is bound.

The function gets the rewritten arrays, and we keep their forms on the side. So nothing has to be
put right afterwards: its results, its side effects and its errors are its own.
"""

import dataclasses
from collections.abc import Callable
from typing import Any

from jax.core import Tracer

from tfops._core.trees import flatten
from tfops._untile import intercept
from tfops._untile.interpreter import Interpreter
from tfops._untile.values import Built, Journal, Value


def run(call: Callable[[], Any]) -> tuple[Any, Journal]:
    """The result of `call()`, and what became of its tiles."""
    journal = Journal()
    rewriter = _Rewriter(Interpreter(journal, outcome=journal))
    try:
        with intercept.intercepted(rewriter):
            result = call()
        journal.note_built(map(rewriter.value, flatten(result)[0]), Built(None))
    finally:
        rewriter.values.clear()  # This drops what was traced in case it was needed, and was not.
    return result, journal


@dataclasses.dataclass
class _Rewriter:
    """Hands each op to the interpreter. `values` has what is known of arrays, by their identity."""

    interpreter: Interpreter
    values: dict[int, Value] = dataclasses.field(default_factory=dict)

    def primitive(self, primitive: Any, args: list[Any], params: Any) -> Any:
        operands = [*map(self.value, args)]
        if not self.interpreter.may_gain(primitive.name, operands):
            return primitive.bind(*args, **params)
        eqn = intercept.equation(primitive, args, params)
        arrays = [*map(self._remember, self.interpreter.step(eqn, operands))]
        return arrays if primitive.multiple_results else arrays[0]

    def call(self, call: intercept.Call, args: list[Any]) -> list[Any]:
        name, operands = call.primitive.name, [*map(self.value, args)]
        if name == "custom_vjp_call":  # Its backward function need not be linear.
            op = f"the custom_vjp {call.functions[0].debug_info.func_name}"
            self.interpreter.journal.note_built(operands, Built(intercept.here(), op))
        elif self.interpreter.may_gain(name, operands):
            return [*map(self._remember, self.interpreter.run(call.stage(*args), operands))]
        return call.bind(*args)

    def value(self, x: Any) -> Value:
        return self.values.get(id(x)) or Value(x)

    def _remember(self, value: Value) -> Any:
        if isinstance(value.array, Tracer) and not value.is_plain:
            self.values[id(value.array)] = value
        return value.array
