"""The rule for matrix products.

Copies along a free axis stay copies. Along a batch axis that only one operand has copied, they
become a free axis of the other. Along a contracted axis they are summed out first, and there a
concatenation becomes a sum of products.
"""

import dataclasses
import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._core.dtypes import is_kind
from tfops._core.shapes import Dim
from tfops._jax.equations import Equation, bind
from tfops._kernels.fences import fenced
from tfops._untile.forms import factors
from tfops._untile.forms.copies import Copies, expand_along, merge
from tfops._untile.forms.form import Form, NoRule
from tfops._untile.forms.layouts import packed
from tfops._untile.forms.sums import Sum, accumulator, sum_as, times, total
from tfops._untile.hints import delayed
from tfops._untile.interpreter import Interpreter, attempt
from tfops._untile.past.origins import made_by, realised
from tfops._untile.rules.choice import Rewrite, if_it_pays
from tfops._untile.rules.contractions import Subscripts, contract
from tfops._untile.values import Value

Labels: TypeAlias = list[int]


def partial_dtype(eqn: Equation) -> np.dtype:
    """The dtype for the terms of a product that is split."""
    dtype = accumulator(eqn.outvars[0].aval.dtype)
    names_algorithm = isinstance(eqn.params["precision"], lax.DotAlgorithm | lax.DotAlgorithmPreset)
    narrows = any(x.aval.dtype.itemsize > dtype.itemsize for x in eqn.invars)
    if names_algorithm or narrows or not is_kind(dtype, jnp.number):
        raise NoRule
    return dtype


def dot(eqn: Equation, a: Form, b: Form) -> Form | Sum:
    (a_summed, b_summed), (batch, _) = eqn.params["dimension_numbers"]
    if not batch:
        a, b = (
            packed(x, [axis for axis in range(len(x.shape)) if axis not in summed])
            for x, summed in ((a, a_summed), (b, b_summed))
        )
    if a.is_whole_along(a_summed) and b.is_whole_along(b_summed):
        return total(_terms(eqn, eqn.params["preferred_element_type"], a, b))
    parts = a.parts_along(a_summed)
    small = [core for part in parts if part.has_copies for core in part.cores]
    if not batch and not all(part.has_copies for part in parts):
        # XLA would multiply the large part as soon as it could, and hold that until the rest came.
        b = b.map(functools.partial(delayed, earlier=small))
    return sum_as(_terms(eqn, partial_dtype(eqn), a, b), eqn.outvars[0].aval.dtype)


def product(eqn: Equation, a: Form, b: Form) -> Form:
    """`dot`, with its terms added up."""
    return total(y.terms) if isinstance(y := dot(eqn, a, b), Sum) else y


def _terms(eqn: Equation, dtype: np.dtype, a: Form, b: Form) -> list[Form]:
    """Products that add up to `a @ b`."""
    numbers, terms = eqn.params["dimension_numbers"], functools.partial(_terms, eqn, dtype)
    in_turn = sorted([(a, 0, b), (b, 1, a)], key=lambda each: -each[0].precedence)
    answers = filter(None, (x.dot(numbers, side, other, terms) for x, side, other in in_turn))
    return next(answers, None) or [_dot_of_copies(eqn, merge(a), merge(b), dtype)]


def _dot_of_copies(eqn: Equation, a: Copies, b: Copies, dtype: np.dtype) -> Copies:
    summed, batch = (list(zip(*axes, strict=True)) for axes in eqn.params["dimension_numbers"])
    paired = dict(summed + batch)
    clashes = {i: j for i, j in paired.items() if factors.align(a.axes[i], b.axes[j]) is None}
    a, b = expand_along(a, clashes.keys()), expand_along(b, clashes.values())
    a_free = [i for i in range(len(a.axes)) if i not in paired]
    b_free = [j for j in range(len(b.axes)) if j not in paired.values()]
    axes = (
        *(factors.shared(a.axes[i], b.axes[j]) for i, j in batch),
        *(a.axes[i] for i in a_free),
        *(b.axes[j] for j in b_free),
    )
    if all(a.axes[i] == b.axes[j] for i, j in paired.items()):
        core = fenced(lambda *xs: bind(eqn, *xs, preferred_element_type=dtype)[0])(a.core, b.core)
    else:
        indices = [
            *(_Index(size, i, j, False) for pair in summed for size, i, j in _held(a, b, *pair)),
            *(_Index(size, i, j, True) for pair in batch for size, i, j in _held(a, b, *pair)),
            *(_Index(a.core.shape[i], i, None, True) for i in a_free),
            *(_Index(b.core.shape[j], None, j, True) for j in b_free),
        ]
        core = _contract(a.core, b.core, indices, eqn.params["precision"], dtype)
        core = lax.reshape(core, [factors.core_length(axis) for axis in axes])
    count = math.prod(factors.copy_count(factors.shared(a.axes[i], b.axes[j])) for i, j in summed)
    return Copies(times(core, count), axes)


class _Index(NamedTuple):
    """An index of an einsum, with the axis of each core that it lies in, if it lies in one."""

    size: Dim
    in_a: int | None
    in_b: int | None
    kept: bool


def _held(a: Copies, b: Copies, i: int, j: int) -> Iterator[tuple[Dim, int | None, int | None]]:
    """The factors of a pair of axes that are data in either operand."""
    for size, a_copied, b_copied in factors.align(a.axes[i], b.axes[j]) or ():
        if not (a_copied and b_copied):
            yield size, None if a_copied else i, None if b_copied else j


def _subscripts(indices: Sequence[_Index]) -> tuple[list[Labels], dict[int, Dim]]:
    """The labels of both operands and of the result, and the size of each label.

    Indices that are neighbours throughout become one, since XLA would transpose to get there.
    """
    labels = {n: index for n, index in enumerate(indices) if index.size != 1}
    in_a = sorted((index.in_a, n) for n, index in labels.items() if index.in_a is not None)
    in_b = sorted((index.in_b, n) for n, index in labels.items() if index.in_b is not None)
    terms = [[n for _, n in in_a], [n for _, n in in_b], [n for n in labels if labels[n].kept]]
    sizes = {n: index.size for n, index in labels.items()}
    for first, second in reversed([*itertools.pairwise(terms[0]), *itertools.pairwise(terms[1])]):
        holders = [term for term in terms if first in term or second in term]
        if holders and all((first, second) in itertools.pairwise(term) for term in holders):
            sizes[first] *= sizes.pop(second)
            for term in holders:
                term.remove(second)
    return terms, sizes


def _contract(
    a: Array, b: Array, indices: Sequence[_Index], precision: Any, dtype: np.dtype
) -> Array:
    """The einsum of two cores that `indices` describes."""
    (a_labels, b_labels, kept), sizes = _subscripts(indices)
    a, b = (lax.reshape(x, [sizes[n] for n in own]) for x, own in ((a, a_labels), (b, b_labels)))
    return contract(a, b, Subscripts(*map(tuple, (a_labels, b_labels, kept))), precision, dtype)


def distribute(
    interpreter: Interpreter, eqn: Equation, operands: list[Value]
) -> list[Value] | None:
    """For `(tile(a) + tile(b)) @ weights`, which is two small products.

    A difference is left alone, since that of two close points would be lost in their products.
    """
    for side in (0, 1):
        addends = _addends(operands[side])
        if len(addends) > 1 and 2 * sum(x.held for x in addends) <= operands[side].held:
            break
    else:
        return None

    def rule(wide: Equation, other: Form, *xs: Form) -> Form | Sum:
        shape, dtype, terms = eqn.invars[side].aval.shape, partial_dtype(wide), []
        for x in (x.reshape(x.shape or (1,) * len(shape)) for x in xs):
            tiled = x.tile(
                tuple(n if own == 1 else 1 for n, own in zip(shape, x.shape, strict=True))
            )
            terms += _terms(wide, dtype, *(tiled, other)[:: -1 if side else 1])
        return sum_as(terms, wide.outvars[0].aval.dtype)

    inputs = [realised(interpreter, x) for x in (operands[1 - side], *addends)]
    rewrites = interpreter.journal.rewrites
    results = if_it_pays(Rewrite.computing(rule), interpreter, eqn, operands, inputs)
    if interpreter.journal.rewrites > rewrites:
        interpreter.outcome.note_unbuilt(addends, "add")
    return results


def _addends(x: Value, depth: int = 3) -> list[Value]:
    origin = made_by(x, "add") if depth else None
    return [y for each in origin.operands for y in _addends(each, depth - 1)] if origin else [x]


def add_bias(interpreter: Interpreter, eqn: Equation, operands: list[Value]) -> list[Value] | None:
    """Adds a bias to the smallest term of a split product, and not to their full-size sum."""
    bias, product = sorted(operands, key=lambda x: len(x.terms))
    kind = eqn.outvars[0].aval
    if not product.terms or product.best.shape != kind.shape or bias.best.shape == kind.shape:
        return None
    interpreter.built(eqn, [bias] if bias.pending else [])
    program = attempt(eqn, lambda: [Value.of(Sum((*product.terms, bias.best)), kind)])
    return [dataclasses.replace(y, saved=product.saved) for y in program()] if program else None


def fence(_: Interpreter, eqn: Equation, operands: list[Value]) -> list[Value]:
    """Only the array needs the fence, since the rules fence their own products."""
    return [dataclasses.replace(x, array=bind(eqn, x.array)[0]) for x in operands]
