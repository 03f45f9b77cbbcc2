"""The description of a tiling that both primitives carry."""

from typing import NamedTuple

from jax.sharding import NamedSharding

from tfops._core import layout
from tfops._core.shapes import Shape


class Tiling(NamedTuple):
    """`multiples` copies of an array of shape `shape`.

    `spread` says how the large array is sharded along the axes that are tiled, if it is. The small
    array is then whole along those axes on every device.
    """

    shape: Shape
    multiples: Shape
    spread: NamedSharding | None = None

    @property
    def tiled_shape(self) -> Shape:
        return tuple(size * count for size, count in zip(self.shape, self.multiples, strict=True))

    def with_axis(self, axis: int, size: int) -> "Tiling":
        """The same tiling with one more axis, which is not tiled."""
        spread = self.spread
        if spread is not None:
            parts = layout.partitions(spread, len(self.shape))
            spread = layout.with_partitions(spread, [*parts[:axis], (), *parts[axis:]])
        return Tiling(
            (*self.shape[:axis], size, *self.shape[axis:]),
            (*self.multiples[:axis], 1, *self.multiples[axis:]),
            spread,
        )
