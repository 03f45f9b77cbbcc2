"""The two forms in which an array can wait to be built, and what every rule does with them."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, TypeAlias

import jax
from jax import Array, lax

from tfops._core.static import Dim, Shape
from tfops._kernels.tile import tile
from tfops._untile import factors
from tfops._untile.factors import Axis, Factor

# Each part is an op of its own in whatever follows, so more would swell the program.
_MOST_PARTS = 16


class NoRule(Exception):
    """The copies cannot pass through this op."""


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Copies:
    """An array with its copies left out of `core`, which has the same rank. There may be none."""

    core: Array
    axes: tuple[Axis, ...] = dataclasses.field(metadata={"static": True})

    @property
    def shape(self) -> Shape:
        return tuple(map(factors.length, self.axes))

    @property
    def has_copies(self) -> bool:
        return any(factor.copied for axis in self.axes for factor in axis)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Joined:
    """A concatenation that has not happened."""

    parts: tuple["Form", ...]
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


Form: TypeAlias = Copies | Joined


def replaced(entries: Sequence[Any], index: int, entry: Any) -> tuple[Any, ...]:
    return (*entries[:index], entry, *entries[index + 1 :])


def plain(array: Array) -> Copies:
    """The form of an array that has no copies."""
    return Copies(array, tuple(map(factors.data, jax.typeof(array).shape)))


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


def merge(x: Form) -> Copies:
    """Does any concatenation, and still leaves out the copies that all its parts have."""
    if isinstance(x, Copies):
        return x
    concatenate = functools.partial(lax.concatenate, dimension=x.axis)
    return _on_cores(lambda *cores: [concatenate(cores)], x.parts, [x.axis])[0]


def build(x: Form) -> Array:
    """The full array."""
    return expand_along(merge(x), range(len(x.shape))).core


def conform(x: Form, like: Form) -> Form:
    """`x` with the structure of `like`, which must not have more copies."""
    if isinstance(like, Copies):
        return expand(merge(x), like.axes)
    pieces = cut(x, like.axis, like.sizes)
    return Joined(tuple(map(conform, pieces, like.parts)), like.axis)


def join(parts: Iterable[Form], axis: int) -> Form:
    """Concatenates neighbours that have the same copies, and leaves the rest waiting."""

    def kind(part: Form) -> Any:
        is_simple = isinstance(part, Copies) and factors.copy_count(part.axes[axis]) == 1
        return replaced(part.axes, axis, None) if is_simple else object()  # type: ignore[union-attr]

    pieces = itertools.chain.from_iterable(
        part.parts if isinstance(part, Joined) and part.axis == axis else [part] for part in parts
    )
    runs = [tuple(run) for _, run in itertools.groupby(pieces, kind)]
    joined = Joined(tuple(merge(Joined(run, axis)) if run[1:] else run[0] for run in runs), axis)
    if len(runs) == 1:
        return joined.parts[0]
    return joined if len(jax.tree.leaves(joined)) <= _MOST_PARTS else merge(joined)


def cut(x: Form, axis: int, sizes: Sequence[Dim]) -> list[Form]:
    """Splits `x` along `axis` into pieces of these sizes."""
    if isinstance(x, Joined) and x.axis != axis:
        pieces = [cut(part, axis, sizes) for part in x.parts]
        return [join(parts, x.axis) for parts in zip(*pieces, strict=True)]
    if isinstance(x, Joined) and x.sizes == list(sizes):
        return list(x.parts)
    if isinstance(x, Copies) and factors.copy_count(x.axes[axis]) == 1:
        return [
            Copies(core, replaced(x.axes, axis, factors.data(size)))
            for core, size in zip(lax.split(x.core, sizes, axis), sizes, strict=True)
        ]
    bounds = itertools.pairwise(itertools.accumulate(sizes, initial=0))
    return [window(x, axis, start, stop) for start, stop in bounds]


def window(x: Form, axis: int, start: Dim, stop: Dim, stride: int = 1) -> Form:
    """`x[start:stop:stride]` along `axis`, which must not be empty."""
    if (start, stop, stride) == (0, x.shape[axis], 1):
        return x
    if isinstance(x, Copies):
        return _window_of_copies(x, axis, start, stop, stride)
    if x.axis != axis:
        return join((window(part, axis, start, stop, stride) for part in x.parts), x.axis)
    pieces = []
    for part, size in zip(x.parts, x.sizes, strict=True):
        first, last = start if start >= 0 else start % stride, min(stop, size)
        if first < last:
            pieces.append(window(part, axis, first, last, stride))
        start, stop = start - size, stop - size
    return join(pieces, axis)


def _window_of_copies(x: Copies, axis: int, start: Dim, stop: Dim, stride: int) -> Form:
    size = -(-(stop - start) // stride)
    if factors.core_length(x.axes[axis]) == 1:
        return Copies(x.core, replaced(x.axes, axis, factors.copies(size)))
    outer, *inner = x.axes[axis]
    block, core_block = factors.length(inner), factors.core_length(inner)
    first, last = start // block, -(-stop // block)
    if stride == 1 and (size == (last - first) * block or last - first == 1):
        core = x.core
        if not outer.copied:
            core = lax.slice_in_dim(core, first * core_block, last * core_block, axis=axis)
        blocks = factors.axis_of([Factor(last - first, outer.copied), *inner])
        skipped = first * block
        x = Copies(core, replaced(x.axes, axis, blocks))
        return window(x, axis, start - skipped, stop - skipped)
    core = lax.slice_in_dim(expand_along(x, [axis]).core, start, stop, stride, axis)
    return Copies(core, replaced(x.axes, axis, factors.data(size)))


def apply(
    function: Callable[..., Sequence[Array]], xs: Sequence[Form], along: Collection[int] = ()
) -> list[Form]:
    """Calls a function that keeps the rank, and that mixes elements only `along` some axes.

    On the other axes the operands broadcast, as those of `lax.add` do.
    """
    joined = next((x for x in xs if isinstance(x, Joined) and x.axis not in along), None)
    # Beside an operand that is all data no part would keep its copies, so there is no use in parts.
    if joined is None or any(not x.has_copies and x.shape == joined.shape for x in xs):
        return [*_on_cores(function, xs, along)]
    axis, sizes = joined.axis, joined.sizes
    pieces = [cut(x, axis, sizes) if _spans(x, axis) else [x] * len(sizes) for x in xs]
    results = [apply(function, operands, along) for operands in zip(*pieces, strict=True)]
    return [join(parts, axis) for parts in zip(*results, strict=True)]


def elementwise(function: Callable[..., Array], *xs: Form) -> Form:
    return apply(lambda *cores: [function(*cores)], xs)[0]


def _spans(x: Form, axis: int) -> bool:
    return bool(x.shape) and x.shape[axis] != 1


def _on_cores(
    function: Callable[..., Sequence[Array]], forms: Sequence[Form], along: Collection[int]
) -> list[Copies]:
    """Calls `function` on the cores, once they have only the copies that all operands share."""
    xs = [merge(x) for x in forms]
    common: dict[int, Axis] = {}
    for x in xs:
        for i, axis in enumerate(x.axes):
            if axis and i not in along:
                common[i] = factors.shared(common.get(i, axis), axis)

    def axes_for(shape: Shape) -> tuple[Axis, ...]:
        return tuple(common.get(i, factors.data(n)) if n != 1 else () for i, n in enumerate(shape))

    results = function(*(expand(x, axes_for(x.shape)).core for x in xs))
    return [
        Copies(core, tuple(common.get(i, axis) for i, axis in enumerate(plain(core).axes)))
        for core in results
    ]
