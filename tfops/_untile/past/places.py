"""Follows some elements of an array back through the ops that only move them."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from tfops._core.shapes import Shape, is_static
from tfops._jax.equations import Equation
from tfops._untile.values import Origin

# Along one axis: all the positions of a range at once, or one position for each of many questions.
Place: TypeAlias = range | np.ndarray
Places: TypeAlias = Sequence[Place]

_ENDLESS = 2**62


def everywhere(shape: Shape) -> list[Place]:
    return [range(size if is_static([size]) else _ENDLESS) for size in shape]


def shifted(place: Place, offset: int, stride: int = 1) -> Place:
    if isinstance(place, range):
        first, last = sorted(offset + stride * end for end in (place.start, place.stop - 1))
        return range(first, last + 1)
    return offset + stride * place


def in_broadcast(at: Places, shape: Shape) -> list[Place]:
    """The places in an operand of this `shape` that an elementwise op reads."""
    return [range(1) if size == 1 else place for place, size in zip(at, shape, strict=False)]


def before_move(origin: Origin, at: Places) -> list[Place] | None:
    """The places of the same elements in the op's first operand. None unless it is a move."""
    eqn: Any = origin.eqn
    if (follow := _MOVES.get(eqn.primitive.name)) is None:
        return None
    old, new = eqn.invars[0].aval.shape, eqn.outvars[origin.index].aval.shape
    return follow(eqn, at, old, origin.index) if is_static([*old, *new]) else everywhere(old)


def _broadcast(eqn: Equation, at: Places, old: Shape, _: int) -> list[Place]:
    return in_broadcast([at[axis] for axis in eqn.params["broadcast_dimensions"]], old)


def _transpose(eqn: Equation, at: Places, old: Shape, _: int) -> list[Place]:
    return [at[eqn.params["permutation"].index(axis)] for axis in range(len(old))]


def _slice(eqn: Equation, at: Places, old: Shape, _: int) -> list[Place]:
    return [*map(shifted, at, eqn.params["start_indices"], eqn.params["strides"] or [1] * len(old))]


def _split(eqn: Equation, at: Places, _: Shape, index: int) -> list[Place]:
    offset = int(sum(eqn.params["sizes"][:index]))
    return [shifted(place, offset * (axis == eqn.params["axis"])) for axis, place in enumerate(at)]


def _reverse(eqn: Equation, at: Places, old: Shape, _: int) -> list[Place]:
    axes = eqn.params["dimensions"]
    return [shifted(x, old[axis] - 1, -1) if axis in axes else x for axis, x in enumerate(at)]


def _tile(eqn: Equation, at: Places, old: Shape, _: int) -> list[Place]:
    def folded(place: Place, size: int) -> Place:
        return range(size) if isinstance(place, range) else place % size

    sizes = zip(at, old, eqn.outvars[0].aval.shape, strict=True)
    return [place if size == tiled else folded(place, size) for place, size, tiled in sizes]


def _reshape(eqn: Equation, at: Places, old: Shape, _: int) -> list[Place]:
    """Takes each group of axes that is reshaped among itself."""
    new, found = eqn.outvars[0].aval.shape, everywhere(old)
    if (eqn.primitive.name == "reshape" and eqn.params["dimensions"]) or not math.prod(old):
        return found
    sources: list[int] = []
    targets: list[int] = []
    waiting = [axis for axis, size in enumerate(new) if size != 1]
    for axis in (axis for axis, size in enumerate(old) if size != 1):
        sources.append(axis)
        while math.prod(new[i] for i in targets) < math.prod(old[i] for i in sources):
            targets.append(waiting.pop(0))
        if math.prod(new[i] for i in targets) == math.prod(old[i] for i in sources):
            places: Any = [at[i] for i in targets]
            if len(sources) == len(targets) == 1:
                found[axis] = places[0]
            elif not any(isinstance(place, range) for place in places):
                flat = np.ravel_multi_index(places, [new[i] for i in targets])
                unravelled = np.unravel_index(flat, [old[i] for i in sources])
                for i, place in zip(sources, unravelled, strict=True):
                    found[i] = place
            sources, targets = [], []
    return found


_MOVES: dict[str, Callable[[Equation, Places, Shape, int], list[Place]]] = {
    "broadcast_in_dim": _broadcast,
    "reshape": _reshape,
    "rev": _reverse,
    "slice": _slice,
    "split": _split,
    "squeeze": _reshape,
    "tfops_tile": _tile,
    "tile": _tile,
    "transpose": _transpose,
    # These read places that are not known.
    "dynamic_slice": lambda _, __, old, ___: everywhere(old),
}
