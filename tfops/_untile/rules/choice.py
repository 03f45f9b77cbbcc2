"""Decides whether to keep what a rule on forms gives.

Such a rule takes an equation and the forms of its operands. It returns those of the results, or
raises `NoRule`. The first three functions each make one into a row of the table.
"""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, TypeAlias

from jax.core import ShapedArray

from tfops._core.dtypes import NUMERIC
from tfops._jax.equations import Equation, bind, elements
from tfops._jax.programs import is_never_empty, pruned
from tfops._untile import work
from tfops._untile.interpreter import Interpreter, Row, Rule, attempt
from tfops._untile.values import Tile, Value, tiles_of
from tfops._untile.widening import apply_widened

FormRule: TypeAlias = Callable[..., Any]

_NUMERIC = frozenset(NUMERIC)


def copying(rule: FormRule) -> Row:
    """For an op that makes copies, which is where a form starts."""
    widened = functools.partial(apply_widened, rule, False)
    return Row(functools.partial(if_it_pays, widened, may_copy=True), starts=True)


def moving(rule: FormRule) -> Row:
    return Row(functools.partial(if_it_pays, functools.partial(apply_widened, rule, False)))


def computing(rule: FormRule) -> Row:
    return Row(functools.partial(if_it_pays, functools.partial(apply_widened, rule, True)))


def looking_back(rule: Rule) -> Row:
    """For a rule that gets values, and asks how they were made."""
    return Row(rule, starts=True, looks_back=True)


def if_it_pays(
    rule: FormRule,
    interpreter: Interpreter,
    eqn: Equation,
    operands: list[Value],
    may_copy: bool = False,
    inputs: list[Value] | None = None,
    is_promising: bool = False,
) -> list[Value] | None:
    """Applies `rule`, and keeps its result if that saves enough work, or may yet do so.

    A rule that looks back is given the forms of its own `inputs`, in place of the operands'.
    """
    inputs = inputs or operands

    def rewritten() -> list[Value]:
        forms = rule(eqn, *(x.best for x in inputs))
        return [*map(Value.of, forms, (y.aval for y in eqn.outvars))]

    forms, costs = [x.form for x in inputs if x.form], interpreter.costs
    makes_copies = may_copy and eqn.outvars[0].aval.size != eqn.invars[0].aval.size
    if not (forms or makes_copies or is_promising) or eqn.effects or not _is_ordinary(eqn):
        return None
    if (program := attempt(eqn, rewritten)) is None:
        return None
    interpreter.built(eqn, [x for x in operands if x.pending])

    # `after` is the work if the results stay as forms, and `with_building` if they are built.
    before, with_building = costs.work([eqn]), costs.work(pruned(program.jaxpr).eqns)
    after = costs.work(program.needed_for(lambda results: [x.form or x.array for x in results]))
    saved, is_product = before - after, eqn.primitive.name in work.PRODUCTS
    keeps_form = any(x.form for x in program.results)
    # Small savings add up along a chain of ops, for as long as each saves or keeps many copies.
    saves = saved > costs.least_share * before
    keeps_many = any(
        x.held < (1 - costs.least_share) * elements(x.array.shape) for x in program.results
    )
    adds_up = saves and keeps_many if is_product else saves or keeps_many
    if is_product:
        saved += costs.merging * sum(form.merging_size for form in forms)
    if adds_up:
        saved += max(x.saved for x in inputs)
    tiles = tiles_of(inputs)
    if makes_copies:
        tiles |= {tile := Tile(eqn, interpreter.site(eqn))}
        interpreter.journal.tiles[tile] = None
    elif costs.pays(saved, before, with_building - after):
        interpreter.journal.rewrites += 1
        return [dataclasses.replace(x, saved=saved) for x in program()]

    # The form may yet pay further on. If the array is needed as well, the op runs twice.
    if not (keeps_form and costs.may_run_twice(eqn, before, after)):
        return interpreter.as_written(eqn, operands, unprofitable=is_product or saved > 0)
    pairs = zip(bind(eqn, *(x.array for x in operands)), program(), strict=True)
    return [Value(array, x.form, saved=saved, tiles=tiles) for array, x in pairs]


def _is_ordinary(eqn: Equation) -> bool:
    """Whether every operand and result is an array of numbers, and cannot be empty."""
    return all(
        type(x.aval) is ShapedArray and x.aval.dtype in _NUMERIC and is_never_empty(x.aval.shape)
        for x in (*eqn.invars, *eqn.outvars)
    )
