"""The rule for matrix products.

Copies along a free axis stay copies. Along a batch axis that only one operand has copied, they
become a free axis of the other. Along a contracted axis they are summed out first, and there a
concatenation becomes a sum of products.
"""

import dataclasses
import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from tfops._core.dtypes import DType, is_kind
from tfops._core.static import Dim
from tfops._untile import factors
from tfops._untile.arithmetic import accumulator, cast, times, total
from tfops._untile.forms import Copies, Form, Joined, NoRule, cut, expand_along, join
from tfops._untile.jaxprs import Equation, amend, bind

Labels = list[int]


def partial_dtype(eqn: Equation) -> DType:
    """The dtype for the terms of a product that is split."""
    dtype = accumulator(eqn.outvars[0].aval.dtype)
    names_algorithm = isinstance(eqn.params["precision"], lax.DotAlgorithm | lax.DotAlgorithmPreset)
    narrows = any(x.aval.dtype.itemsize > dtype.itemsize for x in eqn.invars)
    if names_algorithm or narrows or not is_kind(dtype, jnp.number):
        raise NoRule
    return dtype


def dot(eqn: Equation, a: Form, b: Form) -> Form:
    (a_summed, b_summed), _ = eqn.params["dimension_numbers"]
    if _is_whole(a, a_summed) and _is_whole(b, b_summed):
        return _dot(eqn, a, b, eqn.params["preferred_element_type"])
    return cast(_dot(eqn, a, b, partial_dtype(eqn)), eqn.outvars[0].aval.dtype)


def _is_whole(x: Form, axes: Sequence[int]) -> bool:
    if isinstance(x, Joined):
        return x.axis not in axes and all(_is_whole(part, axes) for part in x.parts)
    return all(factors.copy_count(x.axes[axis]) == 1 for axis in axes)


def _dot(eqn: Equation, a: Form, b: Form, dtype: DType) -> Form:
    if isinstance(a, Copies) and isinstance(b, Copies):
        return _dot_of_copies(eqn, a, b, dtype)
    side, x, other = (0, a, b) if isinstance(a, Joined) else (1, b, a)
    assert isinstance(x, Joined)
    summed, batch = eqn.params["dimension_numbers"]
    paired = [(*summed[i], *batch[i]) for i in (0, 1)]
    others = [other] * len(x.parts)
    if x.axis in paired[side]:
        others = cut(other, paired[1 - side][paired[side].index(x.axis)], x.sizes)
    pairs = zip(others, x.parts, strict=True) if side else zip(x.parts, others, strict=True)
    terms = [_dot(eqn, *pair, dtype) for pair in pairs]
    if x.axis in summed[side]:
        return total(terms)
    free = [(i, n) for i in (0, 1) for n in range(len((a, b)[i].shape)) if n not in paired[i]]
    return join(terms, [*((side, n) for n in batch[side]), *free].index((side, x.axis)))


@dataclasses.dataclass
class _Operand:
    """A core with an axis for each factor that it holds. A label names the same factor in both."""

    core: Array
    labels: Labels

    def places(self, labels: Labels) -> list[int]:
        return [self.labels.index(label) for label in labels if label in self.labels]


def _dot_of_copies(eqn: Equation, a: Copies, b: Copies, dtype: DType) -> Copies:
    summed, batch = (list(zip(*axes, strict=True)) for axes in eqn.params["dimension_numbers"])
    clashes = [(i, j) for i, j in summed + batch if factors.align(a.axes[i], b.axes[j]) is None]
    a, b = expand_along(a, [i for i, _ in clashes]), expand_along(b, [j for _, j in clashes])
    a_free = [i for i in range(len(a.axes)) if i not in dict(summed + batch)]
    b_free = [j for j in range(len(b.axes)) if j not in dict(summed + batch).values()]
    axes = (
        *(factors.shared(a.axes[i], b.axes[j]) for i, j in batch),
        *(a.axes[i] for i in a_free),
        *(b.axes[j] for j in b_free),
    )
    count = math.prod(factors.copy_count(factors.shared(a.axes[i], b.axes[j])) for i, j in summed)
    if all(a.axes[i] == b.axes[j] for i, j in summed + batch):
        (core,) = bind(eqn, a.core, b.core, preferred_element_type=dtype)
        return Copies(times(core, count), axes)

    sizes: list[Dim] = []
    held: tuple[dict[int, Labels], dict[int, Labels]] = ({}, {})

    def label(i: int | None, j: int | None, aligned: Any) -> Labels:
        """Names the factors that either operand holds, along axis `i` of `a` and `j` of `b`."""
        first = len(sizes)
        for size, *copied in aligned:
            if not all(copied):
                for side in (side for side in (0, 1) if not copied[side]):
                    held[side].setdefault((i, j)[side], []).append(len(sizes))  # type: ignore[arg-type]
                sizes.append(size)
        return list(range(first, len(sizes)))

    for i, j in summed:
        label(i, j, factors.align(a.axes[i], b.axes[j]))
    kept = [
        *(label(i, j, factors.align(a.axes[i], b.axes[j])) for i, j in batch),
        *(label(i, None, [(n, c, True) for n, c in a.axes[i]]) for i in a_free),
        *(label(None, j, [(n, True, c) for n, c in b.axes[j]]) for j in b_free),
    ]
    operands = []
    for x, by_axis in zip((a, b), held, strict=True):
        labels = [label for axis in sorted(by_axis) for label in by_axis[axis]]
        operands.append(_Operand(lax.reshape(x.core, [sizes[label] for label in labels]), labels))
    core = _contract(*operands, [*itertools.chain(*kept)], eqn.params["precision"], dtype)
    core = lax.reshape(core, [factors.core_length(axis) for axis in axes])
    return Copies(times(core, count), axes)


def _contract(a: _Operand, b: _Operand, kept: Labels, precision: Any, dtype: DType) -> Array:
    """An einsum, in which a label that one operand alone has, and that is not kept, is summed."""
    lone = [[n for n in x.labels if n not in kept + y.labels] for x, y in ((a, b), (b, a))]
    a_axes, b_axes = a.places(lone[0]), b.places(lone[1])
    a_rest, b_rest = ([n for n in x.labels if n not in lone[0] + lone[1]] for x in (a, b))
    einsum = functools.partial(_einsum, a_rest, b_rest, kept)
    if not a_axes and not b_axes:
        return einsum(a.core, b.core, precision=precision, preferred_element_type=dtype)
    if is_kind(dtype, jnp.complexfloating):
        raise NoRule
    a_sum = lax.reduce_sum(lax.convert_element_type(a.core, dtype), a_axes)
    b_sum = lax.reduce_sum(lax.convert_element_type(b.core, dtype), b_axes)
    result = einsum(a_sum, b_sum, precision=precision, preferred_element_type=dtype)
    if is_kind(dtype, jnp.integer):
        return result
    return amend(functools.partial(_restore_nans, einsum, a_axes, b_axes), result, a.core, b.core)


def _einsum(
    a_labels: Labels, b_labels: Labels, kept: Labels, a: Array, b: Array, **options: Any
) -> Array:
    return jnp.einsum(a, a_labels, b, b_labels, kept, **options)


def _restore_nans(
    einsum: Callable[..., Array], a_axes: Labels, b_axes: Labels, result: Array, a: Array, b: Array
) -> Array:
    """`inf * (1 - 2)` is infinite, but `inf * 1 - inf * 2`, which the program asked for, is NaN."""

    def infinite(x: Array, axes: Labels) -> Array:
        return jnp.isinf(x).any(axes).astype(jnp.float32)

    def mixed(x: Array, axes: Labels) -> Array:
        return (~(x > 0).all(axes) & ~(x < 0).all(axes)).astype(jnp.float32)

    def restored() -> Array:
        clashes = einsum(infinite(a, a_axes), mixed(b, b_axes))
        clashes += einsum(mixed(a, a_axes), infinite(b, b_axes))
        return jnp.where(clashes > 0, jnp.nan, result)

    return lax.cond(jnp.isinf(result).any(), restored, lambda: result)
