"""The two ways in which `Rows` are drawn from their table: by indices, and part by part."""

import dataclasses
import itertools
import math
from collections.abc import Collection, Hashable

import jax
from jax import Array, lax

from tfops._core.shapes import Dim, Shape, is_static
from tfops._jax.equations import auto_devices
from tfops._untile.forms import factors
from tfops._untile.forms.copies import Copies, expand, merge, plain
from tfops._untile.forms.drawn import Layout, Rows
from tfops._untile.forms.factors import Axis
from tfops._untile.forms.form import Form, replaced
from tfops._untile.forms.joined import Joined
from tfops._untile.forms.sums import accumulator


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Gathered(Layout):
    """`indices` are in range. Along their first `paired` axes, each has a table of its own."""

    indices: Array
    paired: int = dataclasses.field(metadata={"static": True})
    token: object = dataclasses.field(default_factory=object, metadata={"static": True})

    @property
    def shape(self) -> Shape:
        return self.indices.shape

    @property
    def key(self) -> Hashable:
        return self.token

    def spread(self, table: Copies) -> Form:
        def take(rows: Array, indices: Array) -> Array:
            return rows.at[indices].get(mode="promise_in_bounds", wrap_negative_indices=False)

        for _ in range(self.paired):
            take = jax.vmap(take)
        rows = table.core.reshape(*self.shape[: self.paired], -1, *table.core.shape[1:])
        # The gradient adds up each row's copies, for which 16 bits are too few.
        core = take(rows.astype(accumulator(rows.dtype)), self.indices).astype(rows.dtype)
        return Copies(core, (*map(factors.data, self.shape), *table.axes[1:]))


@jax.tree_util.register_static
@dataclasses.dataclass(frozen=True)
class Packed(Layout):
    """A concatenation along `axis`. The table holds the cores of all its parts, end to end.

    So a layer stays one op, however many prompts and answers it reads.
    """

    parts: tuple[tuple[Axis, ...], ...]
    axis: int

    @property
    def shape(self) -> Shape:
        return replaced([*map(factors.length, self.parts[0])], self.axis, sum(self._sizes))

    @property
    def key(self) -> Hashable:
        return self

    def spread(self, table: Copies) -> Form:
        rest = table.core.shape[1:]
        counts = [math.prod(shape) // self.groups for shape in self._core_shapes]
        pieces = lax.split(lax.reshape(table.core, (self.groups, sum(counts), *rest)), counts, 1)
        parts = (
            Copies(lax.reshape(piece, (*shape, *rest)), (*axes, *table.axes[1:]))
            for piece, shape, axes in zip(pieces, self._core_shapes, self.parts, strict=True)
        )
        return Joined(tuple(parts), self.axis)

    def seams(self, axis: int) -> set[Dim]:
        return {*itertools.accumulate(self._sizes[:-1])} if axis == self.axis else set()

    def collect(self, x: Form) -> Copies:
        rest = x.shape[len(self.shape) :]
        pairs = zip(x.cut(self.axis, self._sizes), self.parts, strict=True)
        cores = [
            expand(merge(part), (*axes, *map(factors.data, rest))).core for part, axes in pairs
        ]
        table = lax.concatenate([core.reshape(self.groups, -1, *rest) for core in cores], 1)
        return plain(table.reshape(-1, *rest))

    @property
    def _sizes(self) -> list[int]:
        return [factors.length(axes[self.axis]) for axes in self.parts]

    @property
    def _core_shapes(self) -> list[Shape]:
        return [tuple(map(factors.core_length, axes)) for axes in self.parts]

    @property
    def groups(self) -> int:
        """The table has one stretch for each prompt, so that a divided batch stays where it is."""
        return math.gcd(*(shape[0] for shape in self._core_shapes)) if self.axis else 1


def packed(x: Form, free: Collection[int]) -> Form:
    """`x` as `Rows`, if its parts and all their copies lie along neighbouring `free` axes."""
    seams = [axis for axis in free if x.seams(axis)]
    if len(seams) != 1 or isinstance(x, Rows) or not is_static(x.shape):
        return x
    (axis,) = seams
    parts = [*map(merge, x.parts_along(seams))]
    copied = [i for part in parts for i in range(len(x.shape)) if not part.is_whole_along([i])]
    span = range(min([axis, *copied]), max([axis, *copied]) + 1)
    if len(parts) == 1 or not copied or not all(i in free for i in span):
        return x
    layout = Packed(tuple(part.axes[span.start : span.stop] for part in parts), axis - span.start)
    if layout.groups % max(map(auto_devices, x.cores)):  # Rows would have to change devices.
        return x
    order = [*span, *(i for i in range(len(x.shape)) if i not in span)]
    return Rows.of(layout.collect(x.transpose(order)), layout, span.start)
