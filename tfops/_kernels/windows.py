"""Windows that slide over arrays, as convolutions, pools, patches and frames describe them."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.core import max_dim

from tfops._core.messages import brief
from tfops._core.shapes import Dim, Shape, is_static
from tfops._static.arguments import (
    IntsLike,
    is_scalar,
    listed,
    static_choice,
    static_count,
    static_ints,
)

# By the number of spatial axes: with the channels last, and with them first.
FORMATS = {1: ("NWC", "NCW"), 2: ("NHWC", "NCHW"), 3: ("NDHWC", "NCDHW")}

Padding = str | IntsLike
Pads = tuple[tuple[Dim, Dim], ...]


class Layout(NamedTuple):
    """The order of an array's axes: a batch, `rank` spatial axes, and the channels."""

    rank: int
    channels_first: bool

    @staticmethod
    def of(data_format: str | None, rank: int, also_ranks: Sequence[int] = ()) -> "Layout":
        """Reads `data_format`, in which None puts the channels last.

        A format with a rank in `also_ranks` is accepted too, and says only where the channels are.
        """
        given = data_format.upper() if isinstance(data_format, str) else None
        for other in also_ranks:
            if given in FORMATS[other]:
                return Layout(rank, given == FORMATS[other][1])
        if data_format is None:
            return Layout(rank, False)
        return Layout(rank, static_choice(data_format, FORMATS[rank], "data_format")[1] == "C")

    @property
    def name(self) -> str:
        return FORMATS[self.rank][self.channels_first]

    def spatial(self, entries: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(entries[-self.rank :] if self.channels_first else entries[-self.rank - 1 : -1])

    def channels(self, entries: Sequence[Any]) -> Any:
        return entries[-self.rank - 1 if self.channels_first else -1]

    def joined(self, batch: Any, spatial: Sequence[Any], channels: Any) -> tuple[Any, ...]:
        """An entry for each axis, in this layout's order."""
        return (batch, channels, *spatial) if self.channels_first else (batch, *spatial, channels)

    def check(self, shape: Shape, argument: str) -> None:
        if len(shape) != self.rank + 2:
            raise ValueError(f"{argument} has shape {shape}, but needs the axes {self.name}.")

    def steps(self, value: IntsLike | None, argument: str) -> Shape:
        """Reads sizes or strides: one for all spatial axes, one for each, or one for every axis."""
        entries = (1,) if value is None else static_ints(value, argument)
        if len(entries) == self.rank + 2 and entries[0] == self.channels(entries) == 1:
            entries = self.spatial(entries)
        if len(entries) not in (1, self.rank):
            raise ValueError(
                f"{argument}={brief(value)} must be one number, or one for each spatial axis of "
                f"{self.name}. If the batch and the channels have entries too, those must be 1."
            )
        return tuple(static_count(n, argument, 1) for n in entries) * (self.rank // len(entries))

    def pads(self, padding: Any) -> Pads:
        """Reads a `[before, after]` pair for every axis, and gives those of the spatial axes."""
        pairs = [static_ints(pair, "padding") for pair in listed(padding, "padding")]
        is_full = len(pairs) == self.rank + 2 and all(len(pair) == 2 for pair in pairs)
        if not is_full or not pairs[0] == self.channels(pairs) == (0, 0):
            raise ValueError(
                f"padding={brief(padding)} must have a pair for each axis of {self.name}, and "
                "[0, 0] for the batch and the channels."
            )
        return tuple(
            (static_count(before, "padding"), static_count(after, "padding"))
            for before, after in self.spatial(pairs)
        )


class Window(NamedTuple):
    """A sliding window. All fields but `layout` have an entry for each spatial axis."""

    layout: Layout
    sizes: Shape
    strides: Shape
    dilations: Shape
    pads: Pads

    @property
    def extents(self) -> Shape:
        """The lengths that it spans, counting the gaps that dilation leaves."""
        return tuple((n - 1) * rate + 1 for n, rate in zip(self.sizes, self.dilations, strict=True))

    def _spare(self, shape: Shape) -> list[Dim]:
        """How much longer than the window each padded axis is."""
        axes = zip(self.layout.spatial(shape), self.pads, self.extents, strict=True)
        return [length + sum(pad) - extent for length, pad, extent in axes]

    def counts(self, shape: Shape) -> Shape:
        """The number of its positions along each spatial axis of an array of this shape."""
        pairs = zip(self._spare(shape), self.strides, strict=True)
        return tuple(max_dim(spare // stride + 1, 0) for spare, stride in pairs)


def window(
    layout: Layout,
    shape: Shape,
    sizes: Shape,
    strides: Shape,
    padding: Padding,
    dilations: Shape | None = None,
    may_be_explicit: bool = True,
) -> Window:
    """Reads `padding`, and gives the window for an array of this shape.

    With `may_be_explicit`, it may be pairs of lengths as well as "SAME" or "VALID".
    """
    bare = Window(layout, sizes, strides, dilations or (1,) * layout.rank, ((0, 0),) * layout.rank)
    for extent in bare.extents:
        static_count(extent, "the window's extent")
    if may_be_explicit and not is_scalar(padding):
        found = bare._replace(pads=layout.pads(padding))
    else:
        word = static_choice(padding, ("SAME", "VALID"), "padding")
        pads = lax.padtype_to_pads(layout.spatial(shape), bare.extents, strides, word)
        found = bare._replace(pads=tuple(pads))
    # As in TensorFlow, a window that only just misses gives an empty result.
    if any(
        type(n) is int and n <= -2 * step
        for n, step in zip(found._spare(shape), strides, strict=True)
    ):
        raise ValueError(f"a window that spans {found.extents} does not fit in shape {shape}.")
    return found


def shifted_views(x: Array, at: Window, padding: float) -> Iterator[Array]:
    """For each place in the window, the elements that it meets as the window slides."""
    join, counts = at.layout.joined, at.counts(x.shape)
    x = lax.pad(
        x, np.array(padding, x.dtype), join((0, 0, 0), [(*pad, 0) for pad in at.pads], (0, 0, 0))
    )
    for place in itertools.product(*map(range, at.sizes)):
        starts = [index * rate for index, rate in zip(place, at.dilations, strict=True)]
        ends = [
            i + (n - 1) * step + 1 for i, n, step in zip(starts, counts, at.strides, strict=True)
        ]
        limits = join(x.shape[0], ends, at.layout.channels(x.shape))
        yield lax.slice(x, join(0, starts, 0), limits, join(1, at.strides, 1))


def by_views_on_cpu(
    at: Window,
    most_places: int,
    by_views: Callable[..., Array],
    default: Callable[..., Array],
    *arrays: Array,
) -> Array:
    """Calls `by_views` on a CPU if the window has up to `most_places` places, and else `default`.

    XLA's CPU backend fuses the `shifted_views` of a small window into one vectorised loop. Its own
    loops for pools and depthwise convolutions, and for their gradients, are far slower.
    """
    if not is_static(at.sizes) or math.prod(at.sizes) > most_places:
        return default(*arrays)
    return lax.platform_dependent(*arrays, cpu=by_views, default=default)


def frames(x: Array, axis: int, count: Dim, size: Dim, step: Dim, dilation: Dim = 1) -> Array:
    """Replaces `axis` by one for `count` windows and one for the `size` elements of each."""
    shape = (*x.shape[:axis], count, size, *x.shape[axis + 1 :])
    if 0 in shape:
        return jnp.zeros(shape, x.dtype)
    if size == step and dilation == 1:
        return lax.slice_in_dim(x, 0, count * size, axis=axis).reshape(shape)
    starts, offsets = (lax.broadcasted_iota(np.int32, (count, size), at) for at in (0, 1))
    return jnp.take(x, starts * step + offsets * dilation, axis, mode="clip")
