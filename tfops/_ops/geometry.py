"""Flipping, turning, cropping and padding images."""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.core import Tracer, max_dim

from tfops._arrays.convert import convert_indices
from tfops._arrays.explicit import laid_out, parts_of
from tfops._arrays.missing import missing_unless
from tfops._arrays.moving import move
from tfops._arrays.tensors import Tensor, check_images
from tfops._core.dtypes import ALL, as_jax, saturated
from tfops._core.layout import Parts
from tfops._core.messages import brief
from tfops._core.shapes import Dim, check_size
from tfops._define.op import op
from tfops._jax.primitives import INLINE
from tfops._kernels.indices import check_window
from tfops._kernels.pieces import window
from tfops._static.arguments import IntLike, known_now, static_count, static_int

_ONE = np.array(1, np.int32)


def _integer(value: Any, argument: str) -> Any:
    """Reads one integer, which stays traced if it must."""
    if isinstance(value, Tracer) and not value.ndim and known_now(value) is None:
        return convert_indices(value, argument)
    return static_int(value, argument)


def _parts_beside_pixels(image: Tensor, *_: Any) -> Parts:
    """Keeps the sharding of the batch and the channels, but not of the height and the width."""
    *batch, _, _, channels = parts_of(image)
    return [*batch, (), (), channels]


@jax.jit(static_argnums=1, inline=INLINE)
@laid_out(parts_of)
def _flipped(image: Tensor, axis: int) -> Tensor:
    check_images(image, "image")
    return move(lambda x: jnp.flip(x, axis), image)


@op("array", ALL, lambda array: [(array(2, 3, 2),), (array(2, 1, 2, 1),)], at="image")
def flip_left_right(image: Tensor) -> Tensor:
    """Mirrors `image` by reversing the order of its columns.

    Unlike `jnp.fliplr`, it finds the width by counting from the last axis, so it works on a batch.

    Args:
        image: Of shape (height, width, channels), with or without a batch axis in front.

    Examples:
        >>> tfops.image.flip_left_right([[[1], [2]], [[3], [4]]])[..., 0]
        Array([[2, 1],
               [4, 3]], dtype=int32)
    """
    return _flipped(image, -2)


@op("array", ALL, lambda array: [(array(2, 3, 2),), (array(2, 2, 1, 1),)], at="image")
def flip_up_down(image: Tensor) -> Tensor:
    """Mirrors `image` by reversing the order of its rows.

    Unlike `jnp.flipud`, it finds the height by counting from the last axis, so it works on a batch.

    Args:
        image: Of shape (height, width, channels), with or without a batch axis in front.

    Examples:
        >>> tfops.image.flip_up_down([[[1], [2]], [[3], [4]]])[..., 0]
        Array([[3, 4],
               [1, 2]], dtype=int32)
    """
    return _flipped(image, -3)


@laid_out(_parts_beside_pixels)
def _turned(image: Tensor, turns: Any) -> Tensor:
    def choose(condition: Any, changed: Array, x: Array) -> Array:
        if isinstance(condition, bool):
            return changed if condition else x
        return jnp.where(condition, changed, x)

    def turn(x: Array) -> Array:
        x = choose(turns % 2 == 1, jnp.swapaxes(x, -3, -2), as_jax(x))
        x = choose((turns == 1) | (turns == 2), jnp.flip(x, -3), x)
        return choose(turns >= 2, jnp.flip(x, -2), x)

    return move(turn, image)


_turned_by_static = jax.jit(_turned, static_argnums=1, inline=INLINE)


@op(
    "array",
    ALL,
    lambda array: [
        (array(2, 3, 2),),
        (array(2, 3, 1), 2),
        (array(2, 3, 3, 1), np.array(-1, np.int32)),
    ],
    at="image",
)
def rot90(image: Tensor, k: IntLike = 1, name: str | None = None) -> Tensor:
    """Turns `image` anticlockwise by `k` quarter turns.

    Unlike `jnp.rot90`, it always turns the height and the width, so it works on a batch.

    Args:
        image: Of shape (height, width, channels), with or without a batch axis in front.
        k: The number of turns. A negative one turns clockwise. It may be traced only if the image
            is square, since an odd number swaps the height and the width.
        name: Opens a `jax.named_scope`.

    Raises:
        TypeError: `k` is traced, and the image is not square.

    Examples:
        >>> tfops.image.rot90([[[1], [2]], [[3], [4]]])[..., 0]
        Array([[2, 4],
               [1, 3]], dtype=int32)
    """
    check_images(image, "image")
    turns = _integer(k, "k") % 4
    if isinstance(turns, int):
        return _turned_by_static(image, turns)
    if image.shape[-3] != image.shape[-2]:
        raise TypeError(
            f"k is traced, but for an image of shape {image.shape} it decides the result's shape. "
            "Pass a Python integer, or pad the image to a square."
        )
    return _turned(image, turns)


def _corner(
    offsets: tuple[IntLike, IntLike], inner: tuple[Dim, ...], outer: tuple[Dim, ...]
) -> list[Any]:
    """Reads where a box of size `inner` starts in one of size `outer`."""
    corner = [_integer(offsets[0], "offset_height"), _integer(offsets[1], "offset_width")]
    for name, start, length, limit in zip(("height", "width"), corner, inner, outer, strict=True):
        first = 0 if isinstance(start, Tracer) else start
        if first < 0 or first + length > limit:
            raise ValueError(
                f"a {name} of {length} from offset_{name}={brief(start)} does not fit "
                f"in a {name} of {limit}."
            )
        check_window(start, length, limit, f"offset_{name}")
    return corner


def _target(height: IntLike, width: IntLike) -> tuple[Dim, Dim]:
    return static_count(height, "target_height", 1), static_count(width, "target_width", 1)


@op(
    "array",
    ALL,
    lambda array: [(array(3, 4, 2), 1, 2, 2, 1), (array(2, 3, 3, 1), _ONE, _ONE, 1, 2)],
    at="image",
)
def crop_to_bounding_box(
    image: Tensor,
    offset_height: IntLike,
    offset_width: IntLike,
    target_height: IntLike,
    target_width: IntLike,
) -> Tensor:
    """Cuts a rectangle of `target_height` by `target_width` pixels out of `image`.

    The offsets may be traced. Any part of the rectangle that they put outside the image is then
    missing: NaN for floats.

    Args:
        image: Of shape (height, width, channels), with or without a batch axis in front.
        offset_height: The row at which the rectangle starts.
        offset_width: The column at which it starts.
        target_height: The height of the result, a positive, static integer.
        target_width: The width of the result, a positive, static integer.

    Raises:
        ValueError: The rectangle does not lie inside the image.

    Examples:
        >>> image = np.arange(9, dtype=np.int32).reshape(3, 3, 1)
        >>> tfops.image.crop_to_bounding_box(image, 1, 0, 2, 2)[..., 0]
        Array([[3, 4],
               [6, 7]], dtype=int32)
    """
    check_images(image, "image")
    batch, target = image.shape[:-3], _target(target_height, target_width)
    corner = _corner((offset_height, offset_width), target, image.shape[-3:-1])
    return window(image, (*[0] * len(batch), *corner), batch + target)


@laid_out(_parts_beside_pixels, always=True)
def _padded(image: Tensor, corner: list[Any], shape: tuple[Dim, ...]) -> Tensor:
    def pad(x: Array) -> Array:
        starts = [*[0] * (x.ndim - 3), *corner, 0]
        if not any(isinstance(start, Array) for start in corner):
            pads = [
                (start, m - n - start, 0)
                for start, n, m in zip(starts, x.shape, shape, strict=True)
            ]
            return lax.pad(x, np.zeros((), x.dtype), pads)
        starts = [saturated(jnp.asarray(start), ()) for start in starts]
        zeros = jnp.zeros(shape, x.dtype)
        padded = lax.dynamic_update_slice(zeros, x, starts, allow_negative_indices=False)
        fits = [(at >= 0) & (at <= m - n) for at, n, m in zip(starts, x.shape, shape, strict=True)]
        return missing_unless(fits[-3] & fits[-2], padded, image.dtype)

    return move(pad, image)


@op(
    "array",
    ALL,
    lambda array: [(array(2, 3, 2), 1, 0, 4, 4), (array(2, 1, 2, 1), _ONE, _ONE, 3, 3)],
    at="image",
)
def pad_to_bounding_box(
    image: Tensor,
    offset_height: IntLike,
    offset_width: IntLike,
    target_height: IntLike,
    target_width: IntLike,
) -> Tensor:
    """Surrounds `image` with zeros, to a size of `target_height` by `target_width` pixels.

    The offsets may be traced. If the image does not fit at those, the whole result is missing: NaN
    for floats. Strings are padded with empty strings.

    Args:
        image: Of shape (height, width, channels), with or without a batch axis in front.
        offset_height: How many rows of zeros go above the image.
        offset_width: How many columns of zeros go to its left.
        target_height: The height of the result, a positive, static integer.
        target_width: The width of the result, a positive, static integer.

    Raises:
        ValueError: At those offsets, the image does not lie inside the result.

    Examples:
        >>> tfops.image.pad_to_bounding_box([[[7], [8]]], 1, 1, 2, 4)[..., 0]
        Array([[0, 0, 0, 0],
               [0, 7, 8, 0]], dtype=int32)
    """
    check_images(image, "image")
    target = _target(target_height, target_width)
    shape = (*image.shape[:-3], *target, image.shape[-1])
    check_size(shape, image.dtype)
    return _padded(image, _corner((offset_height, offset_width), image.shape[-3:-1], target), shape)


@jax.jit(static_argnums=1, inline=INLINE)
@laid_out(_parts_beside_pixels, always=True)
def _centred(image: Tensor, shape: tuple[Dim, ...]) -> Tensor:
    # A negative pad cuts. Either way, an odd row or column is at the far end.
    pairs = [*zip(image.shape, shape, strict=True)]
    starts = [max_dim(new - old, 0) // 2 - max_dim(old - new, 0) // 2 for old, new in pairs]
    pads = [(at, new - old - at, 0) for at, (old, new) in zip(starts, pairs, strict=True)]
    return move(lambda x: lax.pad(x, np.zeros((), x.dtype), pads), image)


@op("array", ALL, lambda array: [(array(4, 2, 2), 1, 5), (array(2, 1, 4, 1), 3, 2)], at="image")
def resize_with_crop_or_pad(image: Tensor, target_height: IntLike, target_width: IntLike) -> Tensor:
    """Brings `image` to a size of `target_height` by `target_width`, without scaling it.

    A side that is too long is cut at both ends, and one that is too short is padded with zeros at
    both. If the difference is odd, the bottom or the right loses or gains one more. Strings are
    padded with empty strings.

    Args:
        image: Of shape (height, width, channels), with or without a batch axis in front.
        target_height: The height of the result, a positive, static integer.
        target_width: The width of the result, a positive, static integer.

    Examples:
        >>> tfops.image.resize_with_crop_or_pad([[[1], [2], [3], [4]]], 2, 2)[..., 0]
        Array([[2, 3],
               [0, 0]], dtype=int32)
    """
    check_images(image, "image")
    shape = (*image.shape[:-3], *_target(target_height, target_width), image.shape[-1])
    check_size(shape, image.dtype)
    return _centred(image, shape)
