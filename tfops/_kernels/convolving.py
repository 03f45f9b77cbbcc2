"""Transposed and 3-d convolutions, which a CPU runs as ordinary 2-d ones.

XLA's own 3-d kernel is several times as slow as its 2-d one. Its transposed one first writes out
the product of each pixel with each tap, which is slow once that outgrows the caches.
"""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._core.shapes import is_static
from tfops._jax.twins import Twin

_MOST_PRODUCTS = 2**22  # Up to here, XLA's own transposed convolution is as quick.
_MOST_PHASES = 64  # Each is a convolution to compile.
_BLOCK = 2**20  # Images are taken in blocks of about so many elements, to keep temporaries small.


class Walk(NamedTuple):
    """How a window moves along one axis. The image is first spread out by `spread`."""

    stride: int
    padding: tuple[int, int]
    spread: int
    dilation: int

    def places(self, length: int, taps: int) -> int:
        spare = (length - 1) * self.spread + sum(self.padding) - (taps - 1) * self.dilation
        return spare // self.stride + 1

    @property
    def has_phases(self) -> bool:
        return self.spread > 1 and self.stride == self.dilation == 1


Walks = tuple[Walk, ...]


def _on_cpu(x: Array, kernel: Array, *, devices: int, **params: Any) -> Array:
    result = jax.eval_shape(functools.partial(lax.conv_general_dilated_p.bind, **params), x, kernel)
    numbers, keys = params["dimension_numbers"], "window_strides padding lhs_dilation rhs_dilation"
    walks = tuple(map(Walk, *(params[key] for key in keys.split())))
    phases = math.prod(walk.spread for walk in walks if walk.has_phases)
    lengths = (*x.shape, *kernel.shape, *result.shape)
    groups = params["feature_group_count"] * params["batch_group_count"]
    can_split = devices == 1 and is_static(lengths) and 0 not in lengths and groups == 1
    if not (can_split and _gains(x, kernel, x.shape[numbers.lhs_spec[1]], phases)):
        x, walks = _cropped(x, walks, numbers.lhs_spec[2:])
        changes = dict(zip(keys.split(), zip(*walks, strict=True), strict=True))
        return lax.conv_general_dilated_p.bind(x, kernel, **params | changes)

    def last(spec: tuple[int, ...]) -> tuple[int, ...]:
        return (spec[0], *spec[2:], spec[1])

    options = {key: params[key] for key in ("precision", "preferred_element_type")}
    taps = kernel.transpose(*numbers.rhs_spec[2:], *numbers.rhs_spec[1::-1])
    x = x.transpose(last(numbers.lhs_spec))
    places = math.prod(result.shape[axis] for axis in numbers.out_spec[2:])
    is_dense = all(walk.stride == walk.dilation == 1 for walk in walks)
    if phases > 1 and is_dense and math.prod(taps.shape[:-2]) > places:
        y = _swapped(x, taps, walks, **options)
    else:
        # Each block prepares the kernel anew, so a large one gains nothing from them.
        blocks = max(x.size, result.size) // max(_BLOCK, 4 * kernel.size)
        y = _in_blocks(lambda x: _convolve(x, taps, walks, **options), x, blocks)
    return y.transpose(np.argsort(last(numbers.out_spec)).tolist())


def _gains(x: Array, kernel: Array, channels: int, phases: int) -> bool:
    products = x.size * kernel.size // channels**2
    return phases <= _MOST_PHASES and (x.ndim == 5 or (phases > 1 and products >= _MOST_PRODUCTS))


def _in_blocks(function: Callable[[Array], Array], x: Array, most: int) -> Array:
    count = max(n for n in range(1, max(most, 1) + 1) if len(x) % n == 0)
    if count == 1:
        return function(x)
    return lax.collapse(lax.map(function, x.reshape(count, -1, *x.shape[1:])), 0, 2)


def _convolve(x: Array, kernel: Array, walks: Walks, **options: Any) -> Array:
    """With the channels last, and a kernel that ends in its input and its output channels."""
    for axis, walk in enumerate(walks):
        if walk.has_phases:
            return _by_phases(x, kernel, walks, axis, **options)
    if len(walks) == 3:
        return _by_planes(x, kernel, walks, **options)
    spatial = range(1, x.ndim - 1)
    image, taps = (0, x.ndim - 1, *spatial), (x.ndim - 1, x.ndim - 2, *range(len(walks)))
    numbers = lax.ConvDimensionNumbers(image, taps, image)
    x, walks = _cropped(x, walks, spatial)
    strides, padding, spreads, dilations = zip(*walks, strict=True)
    return lax.conv_general_dilated(
        x, kernel, strides, padding, spreads, dilations, numbers, **options
    )


def _padded(x: Array, walks: Mapping[int, Walk]) -> Array:
    """`x` with the zeros that the walks along these axes meet."""
    gaps = {axis: (*walk.padding, walk.spread - 1) for axis, walk in walks.items()}
    return lax.pad(x, np.zeros((), x.dtype), [gaps.get(i, (0, 0, 0)) for i in range(x.ndim)])


def _cropped(x: Array, walks: Walks, axes: Sequence[int]) -> tuple[Array, Walks]:
    """Applies any negative padding, with which XLA's CPU kernel can read beyond the image."""
    if not any(is_static([pad]) and pad < 0 for walk in walks for pad in walk.padding):
        return x, walks
    done = tuple(walk._replace(padding=(0, 0), spread=1) for walk in walks)
    return _padded(x, dict(zip(axes, walks, strict=True))), done


def _swapped(x: Array, kernel: Array, walks: Walks, **options: Any) -> Array:
    """In a filter's gradient the kernel is an image too, and it is quicker to spread a kernel."""

    def backwards(walk: Walk, length: int, size: int) -> Walk:
        count = walk.places(length, size)
        before = count - 1 - walk.padding[0]
        return Walk(1, (before, count + (length - 1) * walk.spread - size - before), 1, walk.spread)

    walks = tuple(map(backwards, walks, x.shape[1:], kernel.shape))
    y = _convolve(jnp.moveaxis(kernel, -1, 0), jnp.moveaxis(x, 0, -1), walks, **options)
    return lax.rev(y, range(1, y.ndim - 1)).swapaxes(0, -1)


def _by_phases(x: Array, kernel: Array, walks: Walks, axis: int, **options: Any) -> Array:
    """Along a spread axis, each result meets only every so many taps, and zeros under the rest."""
    walk, length, size = walks[axis], x.shape[axis + 1], kernel.shape[axis]
    count = walk.places(length, size)
    each = -(-count // walk.spread)

    def phase(index: int) -> Array | None:
        before, first = divmod(walk.padding[0] - index, walk.spread)
        if first >= size:
            return None
        taps = lax.slice_in_dim(kernel, first, size, walk.spread, axis)
        plain = Walk(1, (before, each + taps.shape[axis] - 1 - length - before), 1, 1)
        return _convolve(x, taps, (*walks[:axis], plain, *walks[axis + 1 :]), **options)

    found = [*map(phase, range(walk.spread))]
    zeros = jnp.zeros_like(next(y for y in found if y is not None))
    woven = jnp.stack([zeros if y is None else y for y in found], axis + 2)
    return lax.slice_in_dim(lax.collapse(woven, axis + 1, axis + 3), 0, count, axis=axis + 1)


def _by_planes(x: Array, kernel: Array, walks: Walks, **options: Any) -> Array:
    """Takes the planes under a window for more channels, so that their sum is rounded once."""
    walk, size = walks[0], len(kernel)
    count = walk.places(x.shape[1], size)
    padded = _padded(x, {1: walk})
    starts = range(0, size * walk.dilation, walk.dilation)
    span = (count - 1) * walk.stride + 1
    planes = [lax.slice_in_dim(padded, at, at + span, walk.stride, 1) for at in starts]
    images = lax.collapse(jnp.concatenate(planes, -1), 0, 2)
    y = _convolve(images, lax.collapse(jnp.moveaxis(kernel, 0, 2), 2, 4), walks[1:], **options)
    return y.reshape(len(x), count, *y.shape[1:])


convolution_twin = Twin("tfops_conv", lax.conv_general_dilated_p, _on_cpu)
