"""Convolves an image whose pixels are each repeated, without repeating them.

Along such an axis the outputs fall into phases. Within one, the same taps always read the same
pixel, so they can be added up first, and the shorter kernel run on the small image. One transposed
convolution would do for all phases, but XLA's is slow on a CPU.
"""

import functools
import itertools
import math
from collections.abc import Mapping
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._core.dtypes import is_kind
from tfops._core.shapes import is_static
from tfops._jax.equations import Equation, bind
from tfops._untile.forms.factors import Axis
from tfops._untile.forms.form import NoRule, replaced

_MOST_CONVOLUTIONS = 128
_HEADROOM = 2.0**16  # For the sum of as many taps.


class Phase(NamedTuple):
    """How many neighbouring taps read each pixel, and how the small image is walked."""

    taps: tuple[int, ...]
    stride: int
    padding: tuple[int, int]


def phases(eqn: Equation, index: int, axis: Axis) -> list[Phase] | None:
    """Those of one axis of the image, or None if no two taps or outputs would share any work."""
    if len(axis) < 2 or not axis[-1].copied:
        return None
    factor = axis[-1].size
    params, numbers = eqn.params, eqn.params["dimension_numbers"]
    image, kernel, result = (x.aval.shape for x in (*eqn.invars, *eqn.outvars))
    length, taps = image[numbers.lhs_spec[2 + index]], kernel[numbers.rhs_spec[2 + index]]
    outputs, (low, _) = result[numbers.out_spec[2 + index]], params["padding"][index]
    stride, dilation = params["window_strides"][index], params["rhs_dilation"][index]
    if not is_static([length, taps, outputs, low, factor]) or params["lhs_dilation"][index] != 1:
        return None
    if dilation >= factor:
        return None
    period, step = (n // math.gcd(stride, factor) for n in (factor, stride))
    found = []
    for output in range(period):
        pixels = (output * stride - low + dilation * np.arange(taps)) // factor
        end = pixels[-1] + 1 + (-(-outputs // period) - 1) * step
        padding = int(-pixels[0]), int(end - length // factor)
        found.append(Phase(tuple(np.bincount(pixels - pixels[0]).tolist()), step, padding))
    return found


def convolve(eqn: Equation, image: Array, kernel: Array, axes: Mapping[int, list[Phase]]) -> Array:
    """The result of `eqn`, given an `image` that is still small along these of its axes."""
    if math.prod(len({*each}) for each in axes.values()) > _MOST_CONVOLUTIONS:
        raise NoRule
    numbers, unit = eqn.params["dimension_numbers"], _unit(kernel)
    kernel = kernel / unit if unit is not None else kernel

    @functools.cache
    def of_phases(*chosen: Phase) -> Array:
        taps = kernel
        params = {key: eqn.params[key] for key in ("window_strides", "padding", "rhs_dilation")}
        for index, phase in zip(axes, chosen, strict=True):
            pieces = lax.split(taps, phase.taps, axis := numbers.rhs_spec[2 + index])
            taps = jnp.concatenate([_added(piece, axis) for piece in pieces], axis)
            changes = zip(params.items(), (phase.stride, phase.padding, 1), strict=True)
            params = {key: replaced(each, index, new) for (key, each), new in changes}
        return bind(eqn, image, taps, preferred_element_type=image.dtype, **params)[0]

    phased = jnp.stack([*itertools.starmap(of_phases, itertools.product(*axes.values()))])
    result = _woven(phased, {numbers.out_spec[2 + index]: len(axes[index]) for index in axes})
    result = result[tuple(map(slice, eqn.outvars[0].aval.shape))]
    return result * unit if unit is not None else result


def _woven(stacked: Array, periods: Mapping[int, int]) -> Array:
    """Interleaves the results of all phases, which have so many along each of these axes."""
    shape, places = stacked.shape[1:], {axis: i for i, axis in enumerate(periods)}
    order = [i for axis in range(len(shape)) for i in (len(periods) + axis, places.get(axis))]
    apart = stacked.reshape(*periods.values(), *shape)
    beside = apart.transpose([i for i in order if i is not None])
    return beside.reshape([size * periods.get(axis, 1) for axis, size in enumerate(shape)])


def _added(taps: Array, axis: int) -> Array:
    return functools.reduce(lax.add, lax.split(taps, [1] * taps.shape[axis], axis))


def _unit(kernel: Array) -> Array | None:
    """A power of 2, in which the taps can be added without overflow. It is almost always 1."""
    if not is_kind(kernel.dtype, jnp.inexact):
        return None
    is_large = jnp.any(abs(lax.stop_gradient(kernel)) > jnp.finfo(kernel.dtype).max / _HEADROOM)
    return jnp.where(is_large, _HEADROOM, 1).astype(kernel.dtype)
