"""Python's basic indexing, for arrays of any dtype and on any mesh."""

from collections.abc import Sequence
from typing import Any

from jax import Array, lax

from tfops._core.dtypes import as_jax
from tfops._core.explicit import laid_out, parts_of
from tfops._core.layout import Parts
from tfops._core.moving import move
from tfops._core.static import Dim, Shape, brief


class Window:
    """A slice whose start is traced."""

    def __init__(self, length: Dim, step: int) -> None:
        self.length, self.step = length, step


class Index:
    """The static part of an index. It is not a pytree, so `laid_out` hands it over as it is."""

    def __init__(self, parts: Any) -> None:
        self.parts = tuple(parts)
        self.of_axes = [part for part in self.parts if part is not None]


def one_per_axis(parts: Sequence[Any], shape: Shape, too_many: type[Exception]) -> list[Any]:
    """The parts of an index, with slices for the axes left out. `too_many` is an error class."""
    ellipses = [at for at, part in enumerate(parts) if part is Ellipsis]
    missing = len(shape) - sum(part is not None and part is not Ellipsis for part in parts)
    if len(ellipses) > 1:
        raise ValueError(f"the index {brief(parts)} has more than one ellipsis.")
    if missing < 0:
        raise too_many(f"the index {brief(parts)} has more axes than the shape {shape}.")
    at = ellipses[0] if ellipses else len(parts)
    return [*parts[:at], *[slice(None)] * missing, *parts[at + 1 :]]


def _kept_parts(x: Any, index: Index, starts: Any) -> Parts:
    own = iter(parts_of(x))
    pairs = [(part, () if part is None else next(own)) for part in index.parts]
    return [kept for part, kept in pairs if part is None or isinstance(part, slice | Window)]


@laid_out(_kept_parts)
def sliced(value: Any, index: Index, starts: dict[int, Any]) -> Any:
    """`value[index]`. `starts` has, by axis, a traced position or the start of a `Window`."""

    def take(x: Array) -> Array:
        x = as_jax(x)
        for axis, start in starts.items():
            x = lax.dynamic_slice_in_dim(x, start, getattr(index.of_axes[axis], "length", 1), axis)
        return x[tuple(slice(None, None, p.step) if type(p) is Window else p for p in index.parts)]

    return move(take, value)
