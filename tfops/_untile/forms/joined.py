"""The form of a concatenation that has not happened."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import Any

import jax
from jax import Array, lax

from tfops._core.shapes import Dim, Shape
from tfops._untile.forms import operations
from tfops._untile.forms.form import Form, place_in_product, replaced
from tfops._untile.forms.sums import total

# Each part is an op of its own in whatever follows, so more would swell the program.
_MOST_PARTS = 16


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Joined(Form):
    parts: tuple[Form, ...]
    axis: int = dataclasses.field(metadata={"static": True})

    @property
    def sizes(self) -> list[Dim]:
        return [part.shape[self.axis] for part in self.parts]

    @property
    def shape(self) -> Shape:
        return replaced(self.parts[0].shape, self.axis, sum(self.sizes))

    @property
    def has_copies(self) -> bool:
        return any(part.has_copies for part in self.parts)

    def merged(self) -> Form:
        """Concatenates the parts, and still leaves out the copies that all of them have."""
        return operations.on_cores(_concatenation(self.axis), self.parts, [self.axis])[0]

    @property
    def merging_size(self) -> int:
        return super().merging_size + sum(part.merging_size for part in self.parts)

    @property
    def cores(self) -> list[Array]:
        return [core for part in self.parts for core in part.cores]

    def map(self, function: Callable[[Array], Array]) -> "Joined":
        return Joined(tuple(part.map(function) for part in self.parts), self.axis)

    def tile(self, multiples: Shape) -> Form:
        if multiples[self.axis] != 1:
            return super().tile(multiples)
        return Joined(tuple(part.tile(multiples) for part in self.parts), self.axis)

    def reshape(self, shape: Shape) -> Form:
        # The parts stay apart if some axis begins where theirs did, and cuts through none of them.
        for axis, size in enumerate(shape):
            if size != 1 and math.prod(shape[:axis]) == math.prod(self.shape[: self.axis]):
                step = math.prod(replaced(shape, axis, 1))
                sizes = [divmod(math.prod(part.shape), step) for part in self.parts]
                if all(rest == 0 for _, rest in sizes):
                    pairs = zip(self.parts, sizes, strict=True)
                    parts = (part.reshape(replaced(shape, axis, n)) for part, (n, _) in pairs)
                    return Joined(tuple(parts), axis)
        return super().reshape(shape)

    def transpose(self, order: Sequence[int]) -> Form:
        return Joined(tuple(part.transpose(order) for part in self.parts), order.index(self.axis))

    def reverse(self, axes: Sequence[int]) -> Form:
        parts = self.parts[::-1] if self.axis in axes else self.parts
        return Joined(tuple(part.reverse(axes) for part in parts), self.axis)

    def narrow(self, axis: int, start: Dim, stop: Dim, stride: int) -> Form:
        if axis != self.axis:
            return join((part.window(axis, start, stop, stride) for part in self.parts), self.axis)
        pieces = []
        for part, size in zip(self.parts, self.sizes, strict=True):
            first, last = start if start >= 0 else start % stride, min(stop, size)
            if first < last:
                pieces.append(part.window(axis, first, last, stride))
            start, stop = start - size, stop - size
        return join(pieces, axis)

    def cut(self, axis: int, sizes: Sequence[Dim]) -> list[Form]:
        if axis != self.axis:
            pieces = [part.cut(axis, sizes) for part in self.parts]
            return [join(parts, self.axis) for parts in zip(*pieces, strict=True)]
        return [*self.parts] if self.sizes == [*sizes] else super().cut(axis, sizes)

    def place(self, divided: Collection[int], put: Callable[[Array], Array]) -> Form:
        if self.axis in divided:
            return super().place(divided, put)
        return Joined(tuple(part.place(divided, put) for part in self.parts), self.axis)

    def parts_along(self, axes: Collection[int]) -> Sequence[Form]:
        return self.parts if self.axis in axes else [self]

    def seams(self, axis: int) -> set[Dim]:
        if axis != self.axis:
            return set().union(*(part.seams(axis) for part in self.parts))
        return {*itertools.accumulate(self.sizes[:-1])}

    def joining_key(self, axis: int) -> Hashable:
        return self.axis, *self.sizes, *(part.joining_key(axis) for part in self.parts)

    def apply(
        self, function: Callable[..., Sequence[Array]], xs: Sequence[Form], along: Collection[int]
    ) -> list[Form] | None:
        # Beside an operand that is all data no part would keep its copies.
        if self.axis in along or any(not x.has_copies and x.shape == self.shape for x in xs):
            return None

        def pieces(x: Form) -> list[Form]:
            spans = x.shape and x.shape[self.axis] != 1
            return x.cut(self.axis, self.sizes) if spans else [x] * len(self.parts)

        operands = zip(*map(pieces, xs), strict=True)
        results = [operations.apply(function, each, along) for each in operands]
        return [join(parts, self.axis) for parts in zip(*results, strict=True)]

    def dot(
        self, numbers: Any, side: int, other: Form, terms: Callable[..., list[Form]]
    ) -> list[Form]:
        """Along a summed axis, each part gives terms. Along any other, the parts stay apart."""
        summed, batch = numbers
        paired = [(*summed[i], *batch[i]) for i in (0, 1)]
        others = [other] * len(self.parts)
        if self.axis in paired[side]:
            others = other.cut(paired[1 - side][paired[side].index(self.axis)], self.sizes)
        order = -1 if side else 1
        parts = [terms(*pair[::order]) for pair in zip(self.parts, others, strict=True)]
        if self.axis in summed[side]:
            return [*itertools.chain(*parts)]
        place = place_in_product(numbers, (self, other)[::order], side, self.axis)
        return [join(map(total, parts), place)]

    def is_whole_along(self, axes: Collection[int]) -> bool:
        return self.axis not in axes and all(part.is_whole_along(axes) for part in self.parts)

    def reduce(self, axes: Sequence[int], reduce: Callable[[Array, Dim], Array]) -> Form:
        if self.axis in axes:
            return super().reduce(axes, reduce)
        parts = (part.reduce(axes, reduce) for part in self.parts)
        return join(parts, self.axis - sum(axis < self.axis for axis in axes))

    def impose(self, x: Form) -> Form:
        pairs = zip(self.parts, x.cut(self.axis, self.sizes), strict=True)
        return Joined(tuple(like.impose(piece) for like, piece in pairs), self.axis)


def join(parts: Iterable[Form], axis: int) -> Form:
    """Concatenates neighbours that have the same copies, and leaves the rest waiting."""
    pieces = (piece for part in parts for piece in part.parts_along([axis]))
    runs = [tuple(run) for _, run in itertools.groupby(pieces, lambda x: x.joining_key(axis))]
    whole = (
        operations.apply(_concatenation(axis), run, [axis]) if run[1:] else run for run in runs
    )
    joined = Joined(tuple(itertools.chain(*whole)), axis)
    if len(runs) == 1:
        return joined.parts[0]
    return joined if len(joined.cores) <= _MOST_PARTS else joined.merged()


def _concatenation(axis: int) -> Callable[..., list[Array]]:
    return lambda *cores: [lax.concatenate(cores, axis)]
