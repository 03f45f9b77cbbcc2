"""Runs a jaxpr on values that may have forms, by a table of rules."""

import dataclasses
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from tfops._jax import interception, programs
from tfops._jax.equations import Equation, Jaxpr, Source, bind, defined_at, same_type, type_of
from tfops._jax.parameters import is_understood
from tfops._jax.programs import Program
from tfops._untile.values import Built, Journal, Value, made, note_read
from tfops._untile.work import Costs

# Gives an equation's results, or None to leave it to the next rule.
Rule: TypeAlias = Callable[["Interpreter", Equation, list[Value]], list[Value] | None]

# Whatever a rule raises, the op can still run as it is written. Besides `NoRule`, it may be JAX
# that refuses a reshape on an explicit mesh, or a user's derivative that is never needed.
REFUSALS: Any = Exception


class Row(NamedTuple):
    """A rule.

    Attributes:
        starts: Whether it can gain even if no operand has a form.
        looks_back: Whether it then gains by how the operands were made, and not by the op alone.
    """

    rule: Rule
    starts: bool = False
    looks_back: bool = False


@dataclasses.dataclass
class Interpreter:
    """Gives each equation to the rules for its primitive, and if none takes it, runs it as written.

    Attributes:
        outcome: The journal of the whole function, which is complete once that has returned.
        trusts_masks: The user's `trust_masks`.
        caller: The call of a function of JAX's or ours that is being run, for its source line.
        open_derivatives: The calls of a `custom_jvp` whose derivatives are being run.
        unimproved: The jitted functions known to gain nothing unless an operand has copies.
        trials: The rewrites that have been traced, for the next op that is like theirs.
    """

    table: Mapping[str, Sequence[Row]]
    costs: Costs
    journal: Journal
    outcome: Journal
    trusts_masks: bool = False
    caller: Source | None = None
    open_derivatives: frozenset[Hashable] = frozenset()
    unimproved: set[Jaxpr] = dataclasses.field(default_factory=set)
    trials: dict[Hashable, Any] = dataclasses.field(default_factory=dict)

    def fork(self, **changes: Any) -> "Interpreter":
        """An interpreter with a journal of its own, for an attempt that may be thrown away."""
        return dataclasses.replace(self, journal=Journal(), **changes)

    def run(self, jaxpr: Jaxpr, operands: Sequence[Value]) -> list[Value]:
        results = interception.walk(jaxpr, operands, self.step, Value)
        note_read(results)
        return results

    def call(self, function: Callable[..., Any], *operands: Value) -> Value:
        """Runs a function of arrays that has one result, as if the user had written it."""
        program = programs.trace(function, *(type_of(x.array) for x in operands))
        return self.run(program.jaxpr, [dataclasses.replace(x, origin=None) for x in operands])[0]

    def rules(self, name: str, operands: Sequence[Value]) -> list[Rule]:
        """Those that could do anything with this primitive on these operands."""
        is_plain = all(x.is_plain for x in operands)
        return [row.rule for row in self.table.get(name, ()) if row.starts or not is_plain]

    def looks_back(self, jaxpr: Jaxpr) -> bool:
        """Whether a rule for one of its ops does."""
        return any(
            row.looks_back for eqn in jaxpr.eqns for row in self.table.get(eqn.primitive.name, ())
        )

    def step(self, eqn: Equation, operands: list[Value]) -> list[Value]:
        note_read(operands)
        for rule in self.rules(eqn.primitive.name, operands):
            if is_understood(eqn) and (results := rule(self, eqn, operands)) is not None:
                return made(eqn, operands, results)
        return made(eqn, operands, self.as_written(eqn, operands))

    def as_written(
        self, eqn: Equation, operands: list[Value], unprofitable: bool = False
    ) -> list[Value]:
        return [*map(Value, bind(eqn, *self.built(eqn, operands, unprofitable)))]

    def built(
        self, eqn: Equation, values: Sequence[Value], unprofitable: bool = False
    ) -> list[Any]:
        """The arrays of `values`, with a note that `eqn` is what needs them."""
        self.journal.note_built(values, Built(self.site(eqn), called(eqn), unprofitable))
        return [value.array for value in values]

    def hope(self, pays: Callable[[], bool]) -> Callable[[], bool | None]:
        """Notes a rewrite, and gives `pays`, which has no answer until every op has been seen."""
        self.journal.hopes.append(pays)
        outcome = self.outcome
        return lambda: pays() if outcome.is_complete else None

    def site(self, eqn: Equation) -> Source:
        return self.caller or eqn.source_info


def attempt(eqn: Equation, rewritten: Callable[..., list[Value]], *args: Any) -> Program | None:
    """Traces what might stand for `eqn`. Its results must have the same types and shardings."""
    try:
        program = programs.trace(rewritten, *args)
    except REFUSALS:
        return None
    pairs = zip(program.results, eqn.outvars, strict=True)
    return program if all(same_type(x.array, y.aval) for x, y in pairs) else None


def called(eqn: Equation) -> str:
    """What `explain` calls the op."""
    if "call_jaxpr" not in eqn.params:
        return eqn.primitive.name
    function = defined_at(eqn.params["call_jaxpr"]).partition(" at ")[0]
    return f"the {eqn.primitive.name.removesuffix('_call')} {function}"
