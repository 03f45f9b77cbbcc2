"""Walks nested lists, which may be ragged, share their rows, or hold themselves."""

import itertools
import math
from typing import Any

from tfops._core.messages import brief
from tfops._core.shapes import Shape

NESTING = (list, tuple, range)
_SCALARS = {bool, int, float, complex, str, bytes}
MAX_DEPTH = 64  # NumPy's limit.
MAX_ELEMENTS = 2**31  # Only lists that share their rows come near it.


def outline(value: Any) -> tuple[Shape, Shape]:
    """The lengths of the lists that lead to the first element, and the shape of that element."""
    lengths: list[int] = []
    while isinstance(value, NESTING) and len(lengths) <= MAX_DEPTH:
        # A range can be too long for `len`.
        lengths.append(len(value[: MAX_ELEMENTS + 1] if isinstance(value, range) else value))
        value = value[0] if value else None
    shape = getattr(value, "shape", ())
    return tuple(lengths), shape if isinstance(shape, tuple) else ()


def elements(value: Any, argument: str) -> tuple[list[Any], set[type]]:
    """The innermost values of nested lists, and the set of their types.

    Each list must have the length that the `outline` gives it, which bounds the work.
    """
    lengths, shape = outline(value)
    if len(lengths) > MAX_DEPTH:
        raise ValueError(f"{argument} holds itself, or has lists over {MAX_DEPTH} deep.")
    if math.prod(filter(None, lengths)) > MAX_ELEMENTS:
        raise ValueError(
            f"{argument}={brief(value)} is past the limit of {MAX_ELEMENTS:,} Python values. "
            "Make the array with an op, such as tfops.range or tfops.tile."
        )
    found: list[Any] = []
    types, lists, full_shape = set(), [value], (*lengths, *shape)
    for depth, length in enumerate(full_shape, 1):
        if set(map(len, lists)) - {length}:
            raise ragged(value, argument)
        level = lists[0] if len(lists) == 1 else list(itertools.chain.from_iterable(lists))
        kinds = set(map(type, level))
        others = {kind for kind in kinds if not issubclass(kind, NESTING)}
        if depth < len(full_shape) and others & _SCALARS:
            break
        types |= others
        if others == kinds:
            return found + list(level), types
        lists = [x for x in level if isinstance(x, NESTING)] if others else level
        found += [x for x in level if not isinstance(x, NESTING)] if others else []
    raise ragged(value, argument)


def ragged(value: Any, argument: str) -> ValueError:
    return ValueError(f"{argument}={brief(value)} is ragged: its rows differ in length.")
