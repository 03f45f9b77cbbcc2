"""The rule for matrix products.

Copies along a free axis stay copies. Along a batch axis that only one operand has copied, they
become a free axis of the other. Along a contracted axis they are summed out first, and there a
concatenation becomes a sum of products.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._core.dtypes import is_kind
from tfops._core.static import Dim
from tfops._core.unstable import bind
from tfops._kernels.products import fenced
from tfops._untile import factors
from tfops._untile.arithmetic import Sum, accumulator, sum_as, times, total
from tfops._untile.contractions import Subscripts, contract
from tfops._untile.forms import Copies, Form, Joined, NoRule, cut, expand_along, join
from tfops._untile.jaxprs import Equation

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
    (a_summed, b_summed), _ = eqn.params["dimension_numbers"]
    if _is_whole(a, a_summed) and _is_whole(b, b_summed):
        return total(_terms(eqn, a, b, eqn.params["preferred_element_type"]))
    return sum_as(_terms(eqn, a, b, partial_dtype(eqn)), eqn.outvars[0].aval.dtype)


def _is_whole(x: Form, axes: Sequence[int]) -> bool:
    """Whether `x` is neither joined nor copied along any of `axes`."""
    if isinstance(x, Joined):
        return x.axis not in axes and all(_is_whole(part, axes) for part in x.parts)
    return all(factors.copy_count(x.axes[axis]) == 1 for axis in axes)


def _terms(eqn: Equation, a: Form, b: Form, dtype: np.dtype) -> list[Form]:
    """Products that add up to `a @ b`: one for each part that is joined along a summed axis."""
    if isinstance(a, Copies) and isinstance(b, Copies):
        return [_dot_of_copies(eqn, a, b, dtype)]
    side, x, other = (0, a, b) if isinstance(a, Joined) else (1, b, a)
    assert isinstance(x, Joined)
    summed, batch = eqn.params["dimension_numbers"]
    paired = [(*summed[i], *batch[i]) for i in (0, 1)]
    others = [other] * len(x.parts)
    if x.axis in paired[side]:
        others = cut(other, paired[1 - side][paired[side].index(x.axis)], x.sizes)
    pairs = zip(others, x.parts, strict=True) if side else zip(x.parts, others, strict=True)
    parts = [_terms(eqn, *pair, dtype) for pair in pairs]
    if x.axis in summed[side]:
        return [*itertools.chain(*parts)]
    free = [(i, n) for i in (0, 1) for n in range(len((a, b)[i].shape)) if n not in paired[i]]
    places = [*((side, n) for n in batch[side]), *free]
    return [join(map(total, parts), places.index((side, x.axis)))]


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
