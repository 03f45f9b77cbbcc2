"""Decides whether to keep what a rule on forms gives.

Such a rule takes an equation and the forms of its operands. It returns those of the results, or
raises `NoRule`. `copying`, `moving` and `computing` each make one into a row of the table.
"""

import dataclasses
import functools
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeAlias

import jax
from jax.core import ShapedArray

from tfops._core.dtypes import NUMERIC
from tfops._jax.equations import Equation, bind, elements, programs_in
from tfops._jax.programs import is_never_empty, pruned
from tfops._untile import work
from tfops._untile.forms.form import Form
from tfops._untile.interpreter import Interpreter, Row, Rule, attempt
from tfops._untile.values import Tile, Value, tiles_of
from tfops._untile.widening import apply_widened

FormRule: TypeAlias = Callable[..., Any]

_NUMERIC = frozenset(NUMERIC)


class Rewrite(NamedTuple):
    """A rule on forms, with how it is to be applied.

    Attributes:
        key: Equal for two rewrites that do the same, so that a model's layers share one trace.
        makes_copies: Whether the op is where a form starts.
    """

    rule: FormRule
    key: Hashable = None
    makes_copies: bool = False

    @staticmethod
    def moving(rule: FormRule, key: Hashable = None, makes_copies: bool = False) -> "Rewrite":
        return Rewrite(functools.partial(apply_widened, rule, False), key, makes_copies)

    @staticmethod
    def computing(rule: FormRule, key: Hashable = None) -> "Rewrite":
        return Rewrite(functools.partial(apply_widened, rule, True), key)


def copying(rule: FormRule) -> Row:
    """For an op that makes copies, if its result is larger than its operand."""

    def row(interpreter: Interpreter, eqn: Equation, operands: list[Value]) -> list[Value] | None:
        grows = eqn.outvars[0].aval.size != eqn.invars[0].aval.size
        return if_it_pays(Rewrite.moving(rule, rule, grows), interpreter, eqn, operands)

    return Row(row, starts=True)


def moving(rule: FormRule) -> Row:
    return Row(functools.partial(if_it_pays, Rewrite.moving(rule, rule)))


def computing(rule: FormRule) -> Row:
    return Row(functools.partial(if_it_pays, Rewrite.computing(rule, rule)))


def looking_back(rule: Rule) -> Row:
    """For a rule that gets values, and asks how they were made."""
    return Row(rule, starts=True, looks_back=True)


class _Trial(NamedTuple):
    """A traced rewrite, with its work if its results stay as forms, and that of building them."""

    run: Callable[..., list[Value]]
    results: list[Value]
    work: float
    building: float


def if_it_pays(
    rewrite: Rewrite,
    interpreter: Interpreter,
    eqn: Equation,
    operands: list[Value],
    inputs: list[Value] | None = None,
) -> list[Value] | None:
    """Applies a rule, and keeps its result if that saves enough work, or may yet do so.

    A rule that looks back is given the forms of its own `inputs`, in place of the operands'.
    """
    is_promising = rewrite.makes_copies or inputs is not None or any(x.form for x in operands)
    if not is_promising or eqn.effects or not _is_ordinary(eqn):
        return None
    inputs, costs = inputs or operands, interpreter.costs
    arguments = [x.form or x.array for x in inputs]
    if (trial := _tried(rewrite, interpreter, eqn, arguments)) is None:
        return None
    interpreter.built(eqn, [x for x in operands if x.pending])

    before, is_product = costs.work([eqn]), eqn.primitive.name in work.PRODUCTS
    saved, sizes = before - trial.work, [elements(y.array.shape) for y in trial.results]
    # Small savings add up along a chain of ops, for as long as each saves or keeps many copies.
    saves = saved > costs.least_share * before
    keeps = sum(y.held for y in trial.results) < (1 - costs.least_share) * sum(sizes)
    if keeps or (saves and not is_product):
        saved += max(x.saved for x in inputs)
    if is_product:
        saved += costs.merging * sum(x.form.merging_size for x in inputs if x.form)
    tiles = tiles_of(inputs)
    if rewrite.makes_copies:
        tiles |= {tile := Tile(eqn, interpreter.site(eqn))}
        interpreter.journal.tiles[tile] = None
    elif costs.pays(saved, before, min(2 * trial.building, costs.building * sum(sizes))):
        interpreter.journal.rewrites += 1
        interpreter.outcome.note_reach(tiles, max(sizes))
        results = [dataclasses.replace(y, saved=saved) for y in trial.run(*arguments)]
        if work.flops([eqn]):
            return results
        # An op that only moves copies hands its tiles on, since the next may have to build them.
        return [dataclasses.replace(y, tiles=tiles) if y.form else y for y in results]

    # The form may yet pay further on. If the array is needed as well, the op runs twice.
    if not (any(y.form for y in trial.results) and costs.may_run_twice(eqn, before, trial.work)):
        return interpreter.as_written(eqn, operands, unprofitable=is_product or saved > 0)
    pairs = zip(bind(eqn, *(x.array for x in operands)), trial.run(*arguments), strict=True)
    return [Value(array, y.form, saved=saved, tiles=tiles) for array, y in pairs]


def _tried(
    rewrite: Rewrite, interpreter: Interpreter, eqn: Equation, arguments: list[Any]
) -> _Trial | None:
    def rewritten(*xs: Any) -> list[Value]:
        forms = rewrite.rule(eqn, *(x if isinstance(x, Form) else Value(x).best for x in xs))
        return [*map(Value.of, forms, (y.aval for y in eqn.outvars))]

    def trial() -> _Trial | None:
        if (program := attempt(eqn, rewritten, *jax.tree.unflatten(tree, types))) is None:
            return None
        needed = program.needed_for(lambda results: [y.form or y.array for y in results])
        after, built = map(interpreter.costs.work, (needed, pruned(program.jaxpr).eqns))
        return _Trial(program.inlined(), program.results, after, built - after)

    leaves, tree = jax.tree.flatten(arguments)
    types = tuple(map(jax.typeof, leaves))
    if rewrite.key is None:
        return trial()
    # The parameters of an op that holds a function differ at each call, so there the key decides.
    params = () if programs_in(eqn) else tuple(eqn.params.items())
    key = rewrite.key, eqn.primitive, params, tree, types, *(x.aval for x in eqn.invars)
    if key not in interpreter.trials:
        interpreter.trials[key] = trial()
    return interpreter.trials[key]


def _is_ordinary(eqn: Equation) -> bool:
    """Whether every operand and result is an array of numbers, and cannot be empty."""
    return all(
        type(x.aval) is ShapedArray and x.aval.dtype in _NUMERIC and is_never_empty(x.aval.shape)
        for x in (*eqn.invars, *eqn.outvars)
    )
