"""Convolutions that a CPU runs in another form: as ordinary 2-d ones, or as shifted products.

XLA's own 3-d kernel is several times as slow as its 2-d one. Its transposed one first writes out
the product of each pixel with each tap, which is slow once that outgrows the caches. Its
depthwise one takes the channels one at a time.
"""

import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._core.dtypes import is_kind, widen
from tfops._core.fusion import store
from tfops._core.shapes import Shape, is_static
from tfops._jax.twins import Twin

_MOST_PRODUCTS = 2**22  # Up to here, XLA's own transposed convolution is as quick.
_MOST_PHASES = 64  # Each is a convolution to compile.
_MOST_VIEWS = 49  # Each is a term of one loop, or a sum, to compile.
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
    lengths = (*x.shape, *kernel.shape, *result.shape)
    if devices == 1 and is_static(lengths) and 0 not in lengths:
        image, places = ((spec[0], *spec[2:], spec[1]) for spec in numbers[::2])
        taps = kernel.transpose(*numbers.rhs_spec[2:], *numbers.rhs_spec[1::-1])
        if (y := _quicker(x.transpose(image), taps, walks, params)) is not None:
            return y.astype(result.dtype).transpose(np.argsort(places).tolist())
    x, walks = _cropped(x, walks, numbers.lhs_spec[2:])
    changes = dict(zip(keys.split(), zip(*walks, strict=True), strict=True))
    return lax.conv_general_dilated_p.bind(x, kernel, **params | changes)


def _quicker(x: Array, kernel: Array, walks: Walks, params: Mapping[str, Any]) -> Array | None:
    """The result, or None if XLA's own kernel is as quick.

    From here on the channels are last, and a kernel ends in its input and its output channels.
    """
    places = tuple(map(Walk.places, walks, x.shape[1:], kernel.shape))
    *sizes, inputs, outputs = kernel.shape
    groups = params["feature_group_count"], params["batch_group_count"]
    if groups != (1, 1):
        keeps_dtype = params["preferred_element_type"] in (None, x.dtype)
        if not (keeps_dtype and is_kind(x.dtype, np.floating)):
            return None
        if groups == (outputs, 1) and inputs == 1 and math.prod(sizes) <= _MOST_VIEWS:
            return _depthwise(widen(x), widen(kernel), walks, places)
        if groups == (1, outputs) and len(x) == outputs and math.prod(places) <= _MOST_VIEWS:
            return _depthwise_gradient(widen(x), widen(kernel), walks, places)
        return None
    phases = math.prod(walk.spread for walk in walks if walk.has_phases)
    products = x.size // inputs * math.prod(sizes) * outputs
    gains = len(walks) == 3 or (phases > 1 and products >= _MOST_PRODUCTS)
    if not gains or phases > _MOST_PHASES:
        return None
    options = {key: params[key] for key in ("precision", "preferred_element_type")}
    is_dense = all(walk.stride == walk.dilation == 1 for walk in walks)
    if phases > 1 and is_dense and math.prod(sizes) > math.prod(places):
        return _swapped(x, kernel, walks, **options)
    # Each block prepares the kernel anew, so a large one gains nothing from them.
    blocks = max(x.size, len(x) * math.prod(places) * outputs) // max(_BLOCK, 4 * kernel.size)
    return _in_blocks(lambda x: _convolve(x, kernel, walks, **options), x, blocks)


def _views(x: Array, walks: Walks, taps: Shape, places: Shape) -> Iterator[Array]:
    """For each tap, the pixels that it meets. They are padded once, since each is read so often."""
    padded = store(_padded(x, dict(enumerate(walks, 1))))
    for tap in np.ndindex(taps):
        cuts = (
            slice(at * walk.dilation, at * walk.dilation + (n - 1) * walk.stride + 1, walk.stride)
            for at, n, walk in zip(tap, places, walks, strict=True)
        )
        yield padded[:, *cuts]


def _depthwise(x: Array, kernel: Array, walks: Walks, places: Shape) -> Array:
    weights = jnp.unstack(kernel.reshape(-1, *[1] * (x.ndim - 1), x.shape[-1]))
    products = map(lax.mul, _views(x, walks, kernel.shape[:-2], places), weights)
    return store(functools.reduce(lax.add, products))


def _depthwise_gradient(x: Array, kernel: Array, walks: Walks, places: Shape) -> Array:
    """That of the filters, in which the batch and the channels have changed places."""
    turned = tuple(walk._replace(stride=walk.dilation, dilation=walk.stride) for walk in walks)
    views = _views(x.swapaxes(0, -1), turned, places, kernel.shape[:-2])
    g = jnp.moveaxis(kernel, -2, 0)
    sums = [(view * g).reshape(-1, len(x)).sum(0) for view in views]
    return jnp.stack(sums).reshape(1, *places, len(x))


def _in_blocks(function: Callable[[Array], Array], x: Array, most: int) -> Array:
    count = max(n for n in range(1, max(most, 1) + 1) if len(x) % n == 0)
    if count == 1:
        return function(x)
    return lax.collapse(lax.map(function, x.reshape(count, -1, *x.shape[1:])), 0, 2)


def _convolve(x: Array, kernel: Array, walks: Walks, **options: Any) -> Array:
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
