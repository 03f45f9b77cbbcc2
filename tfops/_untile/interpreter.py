"""Runs a jaxpr on values that may have copies, and decides which rewrites to keep."""

import dataclasses
import functools
import os
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import jax
from jax.core import ShapedArray

from tfops._core.dtypes import NUMERIC
from tfops._core.unstable import bind
from tfops._untile import (
    arithmetic,
    convolutions,
    derivatives,
    distances,
    jaxprs,
    moves,
    nested,
    products,
    widening,
    work,
)
from tfops._untile.arithmetic import Sum
from tfops._untile.forms import Form, Joined
from tfops._untile.jaxprs import Equation, Jaxpr, Program, Source
from tfops._untile.values import Built, Journal, Tile, Value

RULES: dict[str, Callable[..., Form | Sum | list[Form]]] = {
    **moves.RULES,
    **arithmetic.RULES,
    "dot_general": products.dot,
    "conv_general_dilated": convolutions.convolve,
}

# Whatever a rule raises, the op can still run as it is written. Besides `NoRule`, it may be JAX
# that refuses a reshape on an explicit mesh, or a user's derivative that is never needed.
REFUSALS: Any = Exception

_NUMERIC = frozenset(NUMERIC)

# The folders of JAX and of tfops. Source lines in them are not the user's.
LIBRARIES = tuple(
    os.path.dirname(path) + os.sep for path in (jax.__file__, os.path.dirname(__file__))
)


@dataclasses.dataclass
class Interpreter:
    """Runs each equation as it is written and, if its operands have copies, its rule beside it.

    Attributes:
        outcome: The journal of the whole function, which is complete once that has returned.
        caller: The call of a function of JAX's or ours that is being run, for its source line.
        open_derivatives: The calls of a `custom_jvp` whose derivatives are being run.
        unimproved: The jitted functions known to gain nothing unless an operand has copies.
    """

    journal: Journal
    outcome: Journal
    caller: Source | None = None
    open_derivatives: frozenset[Hashable] = frozenset()
    unimproved: set[Jaxpr] = dataclasses.field(default_factory=set)

    def fork(self, **changes: Any) -> "Interpreter":
        """An interpreter with a journal of its own, for an attempt that may be thrown away."""
        return dataclasses.replace(self, journal=Journal(), **changes)

    def run(self, jaxpr: Jaxpr, operands: Sequence[Value]) -> list[Value]:
        return jaxprs.walk(jaxpr, operands, self.step, Value)

    def built(
        self, eqn: Equation, values: Sequence[Value], unprofitable: bool = False
    ) -> list[Any]:
        """The arrays of `values`, with a note that `eqn` is what needs them."""
        self.journal.note_built(values, Built(self._site(eqn), _name(eqn), unprofitable))
        return [value.array for value in values]

    def _site(self, eqn: Equation) -> Source:
        return self.caller or eqn.source_info

    def _as_written(
        self, eqn: Equation, operands: list[Value], unprofitable: bool = False
    ) -> list[Value]:
        return [*map(Value, bind(eqn, *self.built(eqn, operands, unprofitable)))]

    @staticmethod
    def may_gain(name: str, operands: Sequence[Value]) -> bool:
        """Whether `step` could do anything with this primitive but run it as it is written."""
        return (
            name in moves.SOURCES or name in nested.RULES or not all(x.is_plain for x in operands)
        )

    def step(self, eqn: Equation, operands: list[Value]) -> list[Value]:
        name = eqn.primitive.name
        if name == "tfops_fence":  # The forms need none, since the rules fence their own products.
            return [dataclasses.replace(x, array=bind(eqn, x.array)[0]) for x in operands]
        if name == "jit" and not nested.places_arrays(eqn):
            return self._inline(eqn, operands)
        if name in nested.RULES:
            return self._nest(eqn, operands)
        if paired := self._pair(eqn, operands):
            return paired
        if name == "custom_jvp_call" and any(x.form for x in operands):
            return self._rewrite(eqn, operands, functools.partial(derivatives.call, self))
        if name == "add" and (biased := self._add_bias(eqn, operands)):
            return biased
        if name in RULES and (any(x.form for x in operands) or _makes_copies(eqn)):
            return self._rewrite(eqn, operands, RULES[name])
        return self._as_written(eqn, operands)

    def _inline(self, eqn: Equation, operands: list[Value]) -> list[Value]:
        """Runs the body of a `jit` in place, unless nothing in it gains."""
        body, has_copies = eqn.params["jaxpr"], not all(x.is_plain for x in operands)
        if body in self.unimproved and not has_copies:
            return self._as_written(eqn, operands)
        is_library = any(folder in jaxprs.defined_at(body) for folder in LIBRARIES)
        inner = self.fork(caller=self.caller or (eqn.source_info if is_library else None))
        if jaxprs.is_inlined(eqn):  # JAX would do the same, so the program stays as it was.
            results = inner.run(body, operands)
        else:
            results = self._call(eqn, operands, inner, may_run_twice=is_library and not eqn.effects)
        self.journal.add(inner.journal)
        if not (has_copies or inner.journal.rewrites or any(x.form for x in results)):
            self.unimproved.add(body)
        return results

    def _call(
        self, eqn: Equation, operands: list[Value], inner: "Interpreter", may_run_twice: bool
    ) -> list[Value]:
        """For a `jit` that stays a call. A small one may run again, for its results' forms."""
        with jax.named_scope(f"jit({eqn.params['name']})"):
            program = _attempt(eqn, lambda: inner.run(eqn.params["jaxpr"], operands))
            if program is None:
                return self._as_written(eqn, operands)
            has_forms = not all(y.is_plain for y in program.results)
            if inner.journal.rewrites or (has_forms and not may_run_twice):
                return program()
            results = program() if has_forms else program.results
        arrays = bind(eqn, *(x.array for x in operands))
        return [dataclasses.replace(y, array=x) for x, y in zip(arrays, results, strict=True)]

    def _nest(self, eqn: Equation, operands: list[Value]) -> list[Value]:
        """Rewrites an op that holds programs, if anything inside them gains from it."""
        inner = self.fork()
        program = _attempt(eqn, lambda: nested.RULES[eqn.primitive.name](inner, eqn, operands))
        if program is None:
            return self._as_written(eqn, operands)
        self.journal.add(inner.journal)
        if inner.journal.rewrites or any(x.form for x in program.results):
            return program()
        return self._as_written(eqn, operands)

    def _add_bias(self, eqn: Equation, operands: list[Value]) -> list[Value] | None:
        """Adds a bias to the smallest term of a split product, and not to their full-size sum."""
        bias, product = sorted(operands, key=lambda x: len(x.terms))
        kind = eqn.outvars[0].aval
        if not product.terms or product.best.shape != kind.shape or bias.best.shape == kind.shape:
            return None
        program = _attempt(eqn, lambda: [Value.of(Sum((*product.terms, bias.best)), kind)])
        return [dataclasses.replace(y, saved=product.saved) for y in program()] if program else None

    def _pair(self, eqn: Equation, operands: list[Value]) -> list[Value] | None:
        """Follows pairwise differences from their subtraction to their sum."""
        name, pending = eqn.primitive.name, [x for x in operands if x.differences]
        if pending:
            differences = distances.follow(eqn, [x.differences for x in operands])
        elif name == "sub" and any(x.tiles for x in operands):
            differences = distances.start(eqn, *(x.best for x in operands))
        else:
            return None
        tiles = frozenset().union(*(x.tiles for x in operands))
        if differences:
            (array,) = bind(eqn, *(x.array for x in operands))
            return [Value(array, differences=differences, tiles=tiles)]
        if name == "reduce_sum" and (summed := operands[0].differences):
            (sums,) = bind(eqn, operands[0].array)
            pays = functools.partial(self.outcome.has_removed, tiles)
            in_blocks = functools.partial(distances.add_up, eqn, summed, sums, pays)
            if program := _attempt(eqn, lambda: [Value(in_blocks())]):
                self.journal.add(Journal(rewrites=1, paired=set(tiles)))
                return program()
        self.built(eqn, pending)
        return None

    def _rewrite(self, eqn: Equation, operands: list[Value], rule: Any) -> list[Value]:
        """Applies `rule`, and keeps its result if that saves enough work, or may yet do so."""

        def rewritten() -> list[Value]:
            forms = _apply(rule, eqn, [x.best for x in operands])
            return [*map(Value.of, forms, (y.aval for y in eqn.outvars))]

        if eqn.effects or not _is_ordinary(eqn) or (program := _attempt(eqn, rewritten)) is None:
            return self._as_written(eqn, operands)

        # `after` is the work if the results stay as forms, and `with_building` if they are built.
        before, with_building = work.work([eqn]), work.work(jaxprs.live(program.jaxpr))
        after = work.work(program.needed_for(lambda results: [x.form or x.array for x in results]))
        saved, is_product = before - after, eqn.primitive.name in work.PRODUCTS
        if is_product:
            saved += sum(work.joining(x.form.shape) for x in operands if isinstance(x.form, Joined))
        elif saved >= 0:  # Small savings add up along a chain of ops.
            saved += max(x.saved for x in operands)
        tiles = frozenset().union(*(x.tiles for x in operands))
        if _makes_copies(eqn):
            tiles |= {tile := Tile(eqn, self._site(eqn))}
            self.journal.tiles[tile] = None
        elif work.pays(saved, before, with_building - after):
            self.journal.rewrites += 1
            return [dataclasses.replace(x, saved=saved) for x in program()]

        # The form may yet pay further on. If the array is needed as well, the op runs twice.
        if not (any(x.form for x in program.results) and work.may_run_twice(eqn, before, after)):
            return self._as_written(eqn, operands, unprofitable=is_product or saved > 0)
        arrays = bind(eqn, *(x.array for x in operands))
        pairs = zip(arrays, program(), strict=True)
        return [Value(array, x.form, saved=saved, tiles=tiles) for array, x in pairs]


def _apply(rule: Any, eqn: Equation, operands: list[Form]) -> list[Form | Sum]:
    """The forms of the results. A `custom_jvp` is widened op by op, as its body is run."""
    wide = eqn if "call_jaxpr" in eqn.params else widening.widened_equation(eqn)
    forms = rule(wide, *operands)
    forms = forms if isinstance(forms, list) else [forms]
    if wide is eqn or eqn.primitive.name in moves.RULES:
        return forms
    totals = (arithmetic.total(x.terms) if isinstance(x, Sum) else x for x in forms)
    return [*map(widening.rounded, totals, (y.aval.dtype for y in eqn.outvars))]


def _name(eqn: Equation) -> str:
    """What `explain` calls the op."""
    if "call_jaxpr" not in eqn.params:
        return eqn.primitive.name
    function = jaxprs.defined_at(eqn.params["call_jaxpr"]).partition(" at ")[0]
    return f"the {eqn.primitive.name.removesuffix('_call')} {function}"


def _makes_copies(eqn: Equation) -> bool:
    return (
        eqn.primitive.name in moves.SOURCES and eqn.outvars[0].aval.size != eqn.invars[0].aval.size
    )


def _is_ordinary(eqn: Equation) -> bool:
    """Whether every operand and result is an array of numbers, and cannot be empty."""
    return all(
        type(x.aval) is ShapedArray
        and x.aval.dtype in _NUMERIC
        and jaxprs.is_never_empty(x.aval.shape)
        for x in (*eqn.invars, *eqn.outvars)
    )


def _attempt(eqn: Equation, rewritten: Callable[[], list[Value]]) -> Program | None:
    """Traces what might stand for `eqn`. Its results must have the same types and shardings."""
    try:
        program = jaxprs.trace(rewritten)
    except REFUSALS:
        return None
    pairs = zip(program.results, eqn.outvars, strict=True)
    return program if all(jaxprs.same_type(x.array, y.aval) for x, y in pairs) else None
