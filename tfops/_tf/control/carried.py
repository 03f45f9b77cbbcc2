"""Takes the variables that a traced loop assigns through its state."""

from collections.abc import Callable
from typing import Any

from tfops._tf.control import carry
from tfops._tf.state import ledgers, scope
from tfops._tf.values.tensor import Tensor, wrap


class Carried:
    """Makes the state of a loop a pair: its own, and the values of the variables it assigns."""

    def __init__(self) -> None:
        self._variables: list[ledgers.Key] = []

    def _ledger(self, values: list[Tensor]) -> ledgers.Draft:
        return ledgers.Draft({k: x._value for k, x in zip(self._variables, values, strict=True)})

    def loop_body(
        self, step: Callable[..., Any], start: Any, what: str, *inputs: Any
    ) -> tuple[carry.Traced, list[Any], Any]:
        """As `carry.loop_body`. The body is traced again if it assigns a variable."""
        missed: dict[ledgers.Key, None] = {}

        def paired(now: Any, *rest: Any) -> Any:
            with self._ledger(now[1]).opened() as ledger:
                new, outputs = step(now[0], *rest)
            missed.update({each: None for each in ledger.assigned if each not in self._variables})
            return (new, [wrap(ledger.values[each]) for each in self._variables]), outputs

        with scope.attempt() as roll_back:
            for _ in range(3):
                values = [wrap(ledgers.read(each.variable)) for each in self._variables]
                traced = carry.loop_body(paired, (start, values), what, *inputs)
                if not missed:
                    return traced
                self._variables += missed
                missed.clear()
                roll_back()
        raise TypeError(f"{what}: a traced loop cannot make a new variable in each iteration.")

    def reading(self, test: Callable[[Any], Any], now: Any) -> Any:
        """`test` of the loop's own state."""
        with self._ledger(now[1]).opened() as ledger:
            result = test(now[0])
        if ledger.assigned:
            raise TypeError("the condition of a traced loop cannot assign to a variable.")
        return result

    def finish(self, end: Any) -> Any:
        """Assigns the variables their last values, and gives the loop's own state."""
        for each, x in zip(self._variables, end[1], strict=True):
            ledgers.write(each.variable, x._value)
        return end[0]
