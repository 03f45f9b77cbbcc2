"""The form of an array whose rows are all drawn from one table."""

import abc
import dataclasses
import math
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Any

import jax
from jax import Array

from tfops._core.shapes import Dim, Shape
from tfops._untile.forms import factors, operations
from tfops._untile.forms.copies import Copies, merge
from tfops._untile.forms.form import Form, NoRule, place_in_product
from tfops._untile.forms.sums import total


class Layout(abc.ABC):
    """Which row of a table stands at each place. Each kind is a frozen dataclass, and a pytree."""

    @property
    @abc.abstractmethod
    def shape(self) -> Shape:
        """That of the places."""

    @property
    @abc.abstractmethod
    def key(self) -> Hashable:
        """Equal only for layouts that are known to be the same."""

    @abc.abstractmethod
    def spread(self, table: Copies) -> Form:
        """Puts the rows in their places, whose axes replace the first of `table`."""

    def seams(self, axis: int) -> set[Dim]:
        """Those of what `spread` gives."""
        return set()

    def collect(self, x: Form) -> Copies:
        """Undoes `spread`, or raises `NoRule` if `x` may differ between the places of one row."""
        raise NoRule


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Rows(Form):
    """Whatever works row by row runs once on the table.

    Attributes:
        table: It has the array's rank. Its rows lie along axis `start`.
        lengths: Those of the array's axes from `start` that hold the layout's places. Along all of
            them but the first, `table` has length 1.
    """

    table: Copies
    layout: Layout
    start: int = dataclasses.field(metadata={"static": True})
    lengths: Shape = dataclasses.field(metadata={"static": True})

    has_copies = True
    precedence = 1

    @staticmethod
    def of(table: Copies, layout: Layout, start: int) -> Form:
        """For a `table` whose rows lie along one axis, which is the first."""
        rest, count = table.shape[1:], len(layout.shape)
        padded = table.reshape((table.shape[0], *[1] * (count - 1), *rest))
        order = _back(range(start, start + count), len(padded.shape))
        rows = Rows(padded, layout, 0, layout.shape).transpose(order)
        return rows.reshape(rows.shape)  # This takes axes of length 1 off both ends of the span.

    @property
    def span(self) -> range:
        return range(self.start, self.start + len(self.lengths))

    @property
    def shape(self) -> Shape:
        return self._around(self.table.shape, self.lengths)

    @property
    def cores(self) -> list[Array]:
        return self.table.cores

    def map(self, function: Callable[[Array], Array]) -> "Rows":
        return self._with(self.table.map(function))

    def merged(self) -> Form:
        return self.loosened().merged()

    def loosened(self) -> Form:
        rank = len(self.shape)
        rest = self._around(self.table.shape, ())
        table = self.table.transpose(_front(self.span, rank))
        spread = self.layout.spread(table.reshape((table.shape[0], *rest)))
        return spread.reshape((*self.lengths, *rest)).transpose(_back(self.span, rank))

    def tile(self, multiples: Shape) -> Form:
        if any(multiples[axis] != 1 for axis in self.span):
            return super().tile(multiples)
        return self._with(self.table.tile(multiples))

    def reshape(self, shape: Shape) -> Form:
        before, places = math.prod(self.shape[: self.start]), math.prod(self.lengths)
        ends = {math.prod(shape[:end]): end for end in range(len(shape), -1, -1)}
        if before not in ends or before * places not in ends:
            return super().reshape(shape)
        stop = ends[before * places]
        start = next(axis for axis in range(ends[before], stop) if shape[axis] != 1)
        rows = (self.table.shape[self.start], *[1] * (stop - start - 1))
        table = self.table.reshape((*shape[:start], *rows, *shape[stop:]))
        return Rows(table, self.layout, start, tuple(shape[start:stop]))

    def transpose(self, order: Sequence[int]) -> Form:
        start = order.index(self.start)
        if [*order[start : start + len(self.span)]] != [*self.span]:
            return super().transpose(order)
        return self._with(self.table.transpose(order), start)

    def reverse(self, axes: Sequence[int]) -> Form:
        return super().reverse(axes) if self._meets(axes) else self._with(self.table.reverse(axes))

    def narrow(self, axis: int, start: Dim, stop: Dim, stride: int) -> Form:
        if axis in self.span:
            return super().narrow(axis, start, stop, stride)
        return self._with(self.table.narrow(axis, start, stop, stride))

    def cut(self, axis: int, sizes: Sequence[Dim]) -> list[Form]:
        if axis in self.span:
            return self.loosened().cut(axis, sizes)
        return [*map(self._with, self.table.cut(axis, sizes))]

    def parts_along(self, axes: Collection[int]) -> Sequence[Form]:
        return self.loosened().parts_along(axes) if any(map(self.seams, axes)) else [self]

    def seams(self, axis: int) -> set[Dim]:
        return self.layout.seams(axis - self.start) if self.lengths == self.layout.shape else set()

    def joining_key(self, axis: int) -> Hashable:
        return object() if axis in self.span else self._key

    def apply(
        self, function: Callable[..., Sequence[Array]], xs: Sequence[Form], along: Collection[int]
    ) -> list[Form]:
        if not self._meets(along):
            try:
                tables = [*map(self._table_of, xs)]
            except NoRule:
                pass
            else:
                return [*map(self._with, operations.apply(function, tables, along))]
        return operations.apply(function, [x.loosened() if x is self else x for x in xs], along)

    def dot(
        self, numbers: Any, side: int, other: Form, terms: Callable[..., list[Form]]
    ) -> list[Form]:
        order = -1 if side else 1
        if any(self._meets(axes[side]) for axes in numbers):
            return terms(*(self.loosened(), other)[::order])
        start = place_in_product(numbers, (self, other)[::order], side, self.start)
        return [self._with(total(terms(*(self.table, other)[::order])), start)]

    def is_whole_along(self, axes: Collection[int]) -> bool:
        return not self._meets(axes) and self.table.is_whole_along(axes)

    def reduce(self, axes: Sequence[int], reduce: Callable[[Array, Dim], Array]) -> Form:
        if self._meets(axes):
            return super().reduce(axes, reduce)
        start = self.start - sum(axis < self.start for axis in axes)
        return self._with(self.table.reduce(axes, reduce), start)

    def impose(self, x: Form) -> Form:
        if isinstance(x, Rows) and x._key == self._key:
            return x._with(self.table.impose(x.table))
        return self._with(self.table.impose(self._collected(x)))

    @property
    def _key(self) -> Hashable:
        return self.layout.key, self.start, self.lengths

    def _meets(self, axes: Collection[int]) -> bool:
        return any(axis in self.span for axis in axes)

    def _around(self, entries: Sequence[Any], middle: Sequence[Any]) -> tuple[Any, ...]:
        return (*entries[: self.start], *middle, *entries[self.span.stop :])

    def _with(self, table: Form, start: int | None = None) -> "Rows":
        return Rows(merge(table), self.layout, self.start if start is None else start, self.lengths)

    def _table_of(self, x: Form) -> Form:
        """What stands for an operand that broadcasts against this array, beside its table."""
        if isinstance(x, Rows) and x._key == self._key:
            return x.table
        if all(size == 1 for size in x.shape[self.start : self.span.stop]):
            return x
        if isinstance(x, Copies) and all(x.core.shape[axis] == 1 for axis in self.span):
            rows = (factors.copies(self.table.shape[axis]) for axis in self.span)
            return Copies(x.core, self._around(x.axes, [*rows]))
        return self._collected(x)

    def _collected(self, x: Form) -> Form:
        rank, rest = len(x.shape), self._around(x.shape, ())
        multiples = [n if x.shape[axis] == 1 else 1 for axis, n in enumerate(self.shape)]
        x = x.tile(self._around([1] * rank, multiples[self.start : self.span.stop]))
        x = x.transpose(_front(self.span, rank)).reshape((*self.layout.shape, *rest))
        table = self.layout.collect(x)
        table = table.reshape((table.shape[0], *[1] * (len(self.span) - 1), *rest))
        return table.transpose(_back(self.span, rank))


def _front(span: range, rank: int) -> list[int]:
    """The transposition that brings `span` to the front."""
    return [*span, *(axis for axis in range(rank) if axis not in span)]


def _back(span: range, rank: int) -> list[int]:
    return [*map(_front(span, rank).index, range(rank))]
