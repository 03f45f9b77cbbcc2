"""The simplest form, into which every other can merge."""

import dataclasses
import math
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import cast

import jax
from jax import Array, lax

from tfops._core.shapes import Dim, Shape
from tfops._jax.equations import elements
from tfops._kernels.tile_primitives import tile
from tfops._untile.forms import factors
from tfops._untile.forms.factors import Axis, Factor
from tfops._untile.forms.form import Form, NoRule, replaced


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Copies(Form):
    """An array with its copies left out of `core`, which has the same rank. There may be none."""

    core: Array
    axes: tuple[Axis, ...] = dataclasses.field(metadata={"static": True})

    @property
    def shape(self) -> Shape:
        return tuple(map(factors.length, self.axes))

    @property
    def has_copies(self) -> bool:
        return any(factor.copied for axis in self.axes for factor in axis)

    def merged(self) -> "Copies":
        return self

    @property
    def merging_size(self) -> int:
        return 0

    def with_axis(self, index: int, axis: Axis, core: Array) -> "Copies":
        return Copies(core, replaced(self.axes, index, axis))

    def tile(self, multiples: Shape) -> "Copies":
        pairs = zip(multiples, self.axes, strict=True)
        return Copies(self.core, tuple(factors.axis_of([Factor(n, True), *a]) for n, a in pairs))

    def reshape(self, shape: Shape) -> "Copies":
        if (axes := factors.regroup(self.axes, shape)) is None:
            raise NoRule
        return Copies(lax.reshape(self.core, [*map(factors.core_length, axes)]), axes)

    def transpose(self, order: Sequence[int]) -> "Copies":
        return Copies(lax.transpose(self.core, order), tuple(self.axes[axis] for axis in order))

    def reverse(self, axes: Sequence[int]) -> "Copies":
        return Copies(lax.rev(self.core, axes), self.axes)

    def narrow(self, axis: int, start: Dim, stop: Dim, stride: int) -> Form:
        size, core = -(-(stop - start) // stride), self.core
        if factors.core_length(self.axes[axis]) == 1:
            return self.with_axis(axis, factors.copies(size), core)
        outer, *inner = self.axes[axis]
        block, core_block = factors.length(inner), factors.core_length(inner)
        first, last = start // block, -(-stop // block)
        if stride == 1 and (size == (last - first) * block or last - first == 1):
            if not outer.copied:
                core = lax.slice_in_dim(core, first * core_block, last * core_block, axis=axis)
            blocks = factors.axis_of([Factor(last - first, outer.copied), *inner])
            skipped = first * block
            return self.with_axis(axis, blocks, core).window(axis, start - skipped, stop - skipped)
        core = lax.slice_in_dim(expand_along(self, [axis]).core, start, stop, stride, axis)
        return self.with_axis(axis, factors.data(size), core)

    def cut(self, axis: int, sizes: Sequence[Dim]) -> list[Form]:
        if not self.is_whole_along([axis]):
            return super().cut(axis, sizes)
        pieces = zip(sizes, lax.split(self.core, sizes, axis), strict=True)
        return [self.with_axis(axis, factors.data(size), core) for size, core in pieces]

    def place(self, divided: Collection[int], put: Callable[[Array], Array]) -> "Copies":
        return expand_along(self, divided).map(put)

    def joining_key(self, axis: int) -> Hashable:
        return replaced(self.axes, axis, None) if self.is_whole_along([axis]) else object()

    def is_whole_along(self, axes: Collection[int]) -> bool:
        return all(factors.copy_count(self.axes[axis]) == 1 for axis in axes)

    def reduce(self, axes: Sequence[int], reduce: Callable[[Array, Dim], Array]) -> "Copies":
        count = math.prod(factors.copy_count(self.axes[axis]) for axis in axes)
        kept = tuple(axis for i, axis in enumerate(self.axes) if i not in axes)
        return Copies(reduce(self.core, count), kept)

    def impose(self, x: Form) -> "Copies":
        return expand(merge(x), self.axes)

    def common(self, other: Form) -> Form | None:
        if type(other) is not Copies:
            return None
        larger = self if elements(self.core.shape) > 1 else other
        return Copies(larger.core, tuple(map(factors.shared, self.axes, other.axes)))


def plain(array: Array) -> Copies:
    """The form of an array that has no copies."""
    return Copies(array, tuple(map(factors.data, jax.typeof(array).shape)))


def merge(x: Form) -> Copies:
    return cast(Copies, x.merged())


def build(x: Form) -> Array:
    """The full array."""
    return expand_along(merge(x), range(len(x.shape))).core


def expand(x: Copies, axes: Sequence[Axis]) -> Copies:
    """Builds those copies of `x` that `axes` has as data, with tile's accurate gradient."""
    if tuple(axes) == x.axes:
        return x
    shape, multiples = [], []
    for own, wanted in zip(x.axes, axes, strict=True):
        aligned = factors.align(own, wanted)
        if aligned is None or any(stays and not copied for _, copied, stays in aligned):
            raise NoRule
        # One axis of a tile holds some copies and then some data, so an axis may need several.
        shape.append(1)
        multiples.append(1)
        for size, copied in factors.axis_of(Factor(n, c) for n, c, stays in aligned if not stays):
            if copied and shape[-1] != 1:
                shape.append(1)
                multiples.append(1)
            (multiples if copied else shape)[-1] = size
    tiled = tile(lax.reshape(x.core, shape), tuple(multiples))
    return Copies(lax.reshape(tiled, [factors.core_length(axis) for axis in axes]), tuple(axes))


def expand_along(x: Copies, chosen: Collection[int]) -> Copies:
    """Builds the copies along the `chosen` axes."""
    axes = [factors.data(x.shape[i]) if i in chosen else axis for i, axis in enumerate(x.axes)]
    return expand(x, axes)
