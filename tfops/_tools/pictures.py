"""Grids that show where an op takes each element from, worked out from indices alone."""

import bisect
import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import jax
import numpy as np

from tfops._arrays.strings import storage, stored_like
from tfops._core.shapes import Shape

Index: TypeAlias = tuple[int, ...]

_HEAD, _TAIL = 9, 3  # The cells shown from each end of a long axis.
_MOST_PIECES = 5
_LONGEST_TEXT = 12


class Cell(NamedTuple):
    text: str
    colour: int | None  # None for a cell that takes no part.
    starts_copy: tuple[bool, bool] = (False, False)  # Down and across.


class Grid(NamedTuple):
    title: str
    rows: list[list[Cell | None]]  # None stands for the cells that are left out.


def _shown(length: int, focus: int = 0) -> list[int | None]:
    """The positions to draw along an axis: both ends, and those from `focus` on."""
    if length <= _HEAD + _TAIL + 1:
        return list(range(length))
    head = range(_HEAD) if focus < _HEAD - 2 else [0, *range(focus - 1, focus + _HEAD - 2)]
    positions: list[int | None] = []
    last = -1
    for position in sorted({*head, *range(length - _TAIL, length)}):
        if position < length:
            positions += [None, position] if position > last + 1 else [position]
            last = position
    return positions


def _drawn_axes(interesting: Sequence[bool]) -> list[int]:
    """At most two axes: those that the op acts on, and then the last ones."""
    return sorted(sorted(range(len(interesting)), key=lambda axis: interesting[axis])[-2:])


def _grid(
    title: str, shape: Shape, axes: list[int], cell: Callable[[Index], Cell], focus: Index = ()
) -> Grid:
    if 0 in shape:
        return Grid(f"{title}: empty", [])
    focus = tuple(min(at, n - 1) for at, n in zip(focus or [0] * len(shape), shape, strict=True))
    if len(shape) > 2:
        title += f", at [{', '.join(':' if i in axes else str(at) for i, at in enumerate(focus))}]"

    def at(*positions: Any) -> Cell | None:
        if None in positions:
            return None
        chosen = dict(zip(axes[::-1], positions[::-1], strict=False))
        return cell(tuple(chosen.get(axis, fixed) for axis, fixed in enumerate(focus)))

    down, across = ([[0], [0]] + [_shown(shape[axis], focus[axis]) for axis in axes])[-2:]
    return Grid(title, [[at(row, column) for column in across] for row in down])


def _label(x: Any, index: Index) -> str:
    """One element as short text. An array that has only a shape shows its indices."""
    if isinstance(storage(x), jax.ShapeDtypeStruct | jax.core.Tracer):
        text = ",".join(map(str, index)) or "x"
    else:
        value = np.asarray(stored_like(x, np.asarray(storage(x))[index])).item()
        text = f"{value:.3g}" if isinstance(value, float | complex) else repr(value)
    return text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 1] + "…"


def _colour(index: Index, shape: Shape) -> int:
    """Each element has its own colour, which is its position in the flattened array."""
    flat = 0
    for at, length in zip(index, shape, strict=True):
        flat = flat * length + at
    return flat


def tile(x: Any, multiples: Shape, differentiable: bool, what: str = "input") -> list[Grid]:
    """The grids for a tile, or for a fill as the tile of a scalar."""
    shape = (1,) * (len(multiples) - len(x.shape)) + x.shape
    tiled = tuple(n * count for n, count in zip(shape, multiples, strict=True))
    axes = _drawn_axes([count != 1 for count in multiples])
    labels: dict[Index, str] = {}

    def copy(index: Index) -> Cell:
        source = tuple(at % n for at, n in zip(index, shape, strict=True))
        if source not in labels:
            labels[source] = _label(x, source[len(shape) - len(x.shape) :])
        starts = [shape[axis] > 1 and index[axis] > 0 and source[axis] == 0 for axis in axes]
        down, across = [False, False, *starts][-2:]
        return Cell(labels[source], _colour(source, shape), (down, across))

    def term(index: Index) -> Cell:
        cell = copy(index)
        return cell._replace(text="+") if cell.colour == 0 else Cell("·", None, cell.starts_copy)

    grids = [_grid(what, shape, axes, copy), _grid("result", tiled, axes, copy)]
    if differentiable and 0 not in tiled:
        first = f"{what}[{', '.join('0' * len(x.shape))}]" if x.shape else what
        grids.append(_grid(f"cells summed for the gradient of {first}", tiled, axes, term))
    return grids


def split(x: Any, pieces: Sequence[Shape], axis: int) -> list[Grid]:
    ends = list(itertools.accumulate(piece[axis] for piece in pieces))
    axes = _drawn_axes([each == axis for each in range(len(x.shape))])

    def cell(index: Index, offset: int = 0) -> Cell:
        index = (*index[:axis], index[axis] + offset, *index[axis + 1 :])
        return Cell(_label(x, index), bisect.bisect_right(ends, index[axis]))

    def piece(number: int) -> Grid:
        offset = ends[number] - pieces[number][axis]
        return _grid(f"piece {number}", pieces[number], axes, lambda index: cell(index, offset))

    drawn = sorted({*range(min(len(pieces), _MOST_PIECES - 1)), len(pieces) - 1})
    return [_grid("value", x.shape, axes, cell), *map(piece, drawn)]


def window(x: Any, begin: Index, size: Shape) -> list[Grid]:
    axes = _drawn_axes([n != whole for n, whole in zip(size, x.shape, strict=True)])

    def source(index: Index) -> Cell:
        inner = tuple(at - start for at, start in zip(index, begin, strict=True))
        taken = all(0 <= at < n for at, n in zip(inner, size, strict=True))
        return Cell(_label(x, index), _colour(inner, size) if taken else None)

    def result(index: Index) -> Cell:
        return source(tuple(at + start for at, start in zip(index, begin, strict=True)))

    return [_grid("input", x.shape, axes, source, begin), _grid("result", size, axes, result)]
