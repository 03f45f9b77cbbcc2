"""Turns the host's strings into cells of bytes, and back.

A string's cell is its length and then its bytes, padded with zeros. So a cell of zeros is the empty
string, and more padding changes nothing.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfops._arrays.nested import NESTING, elements
from tfops._core.messages import brief
from tfops._core.shapes import Shape
from tfops._static.arguments import IntLike, static_size

MAX_RANK = 8
MAX_PADDING = 2**30  # bytes

_LENGTH = np.dtype("<u4")
HEADER = _LENGTH.itemsize  # The bytes in a cell before its text.


def holds_strings(value: Any) -> bool:
    """Whether `value` is a string or a NumPy array of them."""
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "OSUT"
    return isinstance(value, str | bytes)


def check_rank(rank: int) -> None:
    if rank > MAX_RANK:
        raise ValueError(f"a string array has at most {MAX_RANK} axes, and this one has {rank}.")


def check_padding(count: int, width: int, used: int) -> None:
    if count * width - used > MAX_PADDING or width > MAX_PADDING:
        raise ValueError(
            f"padding {count:,} strings to a width of {width:,} bytes would pass the limit of "
            f"{MAX_PADDING:,} bytes of padding.\nKeep the long strings in an array of their own, "
            "or move indices into a Python list in place of the strings."
        )


def _as_bytes(item: Any) -> bytes:
    if getattr(item, "ndim", None) == 0 and not isinstance(item, np.generic):
        item = np.asarray(item).item()
    if isinstance(item, bytes):
        return item if type(item) is bytes else bytes(memoryview(item))
    if isinstance(item, str):
        try:
            return item.encode()
        except UnicodeEncodeError:
            raise ValueError(f"{brief(item)} is not valid Unicode. Pass it as bytes.") from None
    if isinstance(item, list | tuple | np.ndarray):
        raise ValueError(f"the lists are ragged: {brief(item)} stands where a string should.")
    raise TypeError(f"strings must be str or bytes, but one element is {brief(item)}.")


def _flatten(value: Any) -> tuple[Sequence[Any], Shape]:
    if isinstance(value, list) and value and isinstance(value[0], str | bytes):
        return value, (len(value),)
    if isinstance(value, NESTING):
        elements(value, "value")  # Refuses a list that holds itself, on which NumPy would hang.
    array = value if isinstance(value, np.ndarray) else np.asarray(value, dtype=object)
    return array.ravel().tolist(), array.shape


def _bytewise(items: Sequence[Any]) -> Sequence[Any]:
    """The strings at one byte to a character: as `bytes`, or as they are if all are ASCII."""
    try:
        if _as_bytes("".join(items)).isascii():
            return items
    except TypeError:
        return items if set(map(type, items)) == {bytes} else list(map(_as_bytes, items))
    return list(map(str.encode, items))


def _lengths(items: Sequence[Any]) -> np.ndarray:
    try:
        return np.frombuffer(bytes(map(len, items)), np.uint8)  # The quick way, for short strings.
    except ValueError:
        return np.fromiter(map(len, items), np.int64, len(items))


def encode(value: Any, width: IntLike | None) -> np.ndarray:
    """The cells, along a new last axis. By default they are as wide as the longest string."""
    items, shape = _flatten(value)
    check_rank(len(shape))
    items = _bytewise(items)
    lengths = _lengths(items)
    longest = int(lengths.max(initial=0))
    width = longest if width is None else static_size(width, "width")
    if width < longest:
        raise ValueError(f"width={width} is less than the longest string, of {longest} bytes.")
    check_padding(len(items), width, int(lengths.sum()))
    cells = np.empty(len(items), _cell_dtype(width))
    cells["length"], cells["text"] = lengths, np.fromiter(items, f"S{width or 1}", len(items))
    return cells.view(np.uint8).reshape(*shape, cells.itemsize)


def decode(stored: np.ndarray, width: int) -> np.ndarray:
    """The strings, as a flat object array."""
    cells = stored.ravel().view(_cell_dtype(width))
    if cells["length"].max(initial=0) > width:
        raise ValueError("the storage of a string array was changed, and holds no strings now.")
    strings = cells["text"].astype(object)
    # NumPy drops trailing NULs, so they are put back.
    for i in np.flatnonzero(np.strings.str_len(cells["text"]) != cells["length"]):
        strings[i] = strings[i].ljust(cells["length"][i], b"\0")
    return strings


def _cell_dtype(width: int) -> np.dtype:
    return np.dtype([("length", _LENGTH), ("text", f"S{width}")])
