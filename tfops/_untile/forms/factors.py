"""Describes where the copies lie along an axis.

An axis is a product of factors, outermost first. Along a *copied* factor the elements repeat, and
along any other they are data. So `tile([a, b, c], [2])` is 2 copied by 3, and
`repeat([a, b, c], 2)` is 3 by 2 copied. Sizes may be symbolic, so they are only tested for
equality.
"""

import itertools
import math
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from tfops._core.shapes import Dim, Shape


class Factor(NamedTuple):
    size: Dim
    copied: bool = False


Axis: TypeAlias = tuple[Factor, ...]


def axis_of(factors: Iterable[Factor]) -> Axis:
    """The normal form of an axis: no factor of 1, and neighbours of one kind merged."""
    runs = itertools.groupby((f for f in factors if f.size != 1), lambda factor: factor.copied)
    return tuple(Factor(length(run), copied) for copied, run in runs)


def data(size: Dim) -> Axis:
    """An axis with no copies."""
    return axis_of([Factor(size)])


def copies(count: Dim) -> Axis:
    """An axis that is all copies of one element."""
    return axis_of([Factor(count, copied=True)])


def length(axis: Iterable[Factor]) -> Dim:
    return math.prod(factor.size for factor in axis)


def core_length(axis: Iterable[Factor]) -> Dim:
    """The length without the copies."""
    return length(factor for factor in axis if not factor.copied)


def copy_count(axis: Iterable[Factor]) -> Dim:
    return length(factor for factor in axis if factor.copied)


def align(first: Axis, second: Axis) -> list[tuple[Dim, bool, bool]] | None:
    """Cuts two axes of one length into the same factors, or gives None if they have no such cut.

    Each factor is its size, whether `first` has it copied, and whether `second` has.
    """
    left, right, aligned = list(first), list(second), []
    while left and right:
        a, b = left[0].size, right[0].size
        if a % b != 0 and b % a != 0:
            return None
        size = b if a % b == 0 else a
        aligned.append((size, left[0].copied, right[0].copied))
        for rest in (left, right):
            whole = rest.pop(0)
            if whole.size != size:
                rest.insert(0, Factor(whole.size // size, whole.copied))
    return None if left or right else aligned


def shared(first: Axis, second: Axis) -> Axis:
    """The copies that two axes of one length have in common."""
    if (aligned := align(first, second)) is None:
        return data(length(first))
    return axis_of(Factor(size, a and b) for size, a, b in aligned)


def regroup(axes: Iterable[Axis], shape: Shape) -> tuple[Axis, ...] | None:
    """The axes after a reshape, or None if `shape` cuts through a copy."""
    flat = axis_of(itertools.chain(*axes))
    if (aligned := align(flat, tuple(Factor(size) for size in shape if size != 1))) is None:
        return None
    factors = (Factor(size, copied) for size, copied, _ in aligned)
    regrouped = []
    for size in shape:
        taken: list[Factor] = []
        while length(taken) != size:
            taken.append(next(factors))
        regrouped.append(axis_of(taken))
    return tuple(regrouped)
