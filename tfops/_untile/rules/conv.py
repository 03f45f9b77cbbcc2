"""The rule for convolutions.

Joined channels become a sum of convolutions. Along an axis of the image that is all copies, the
real convolution runs on an image that is just long enough to have both borders and an inside, so
the borders are exact, and the inside is then copied. For pixels that are each repeated, see
`upsampling.py`.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
from jax import Array

from tfops._core.shapes import Dim, is_static
from tfops._jax.equations import Equation, bind
from tfops._untile.forms import factors
from tfops._untile.forms.copies import Copies, build, expand_along, merge
from tfops._untile.forms.form import Form, NoRule, replaced
from tfops._untile.forms.joined import join
from tfops._untile.forms.operations import apply
from tfops._untile.forms.sums import Sum, cast, sum_as
from tfops._untile.rules import upsampling
from tfops._untile.rules.dot import partial_dtype


class _Short(NamedTuple):
    """An axis of the image, shortened to `length`.

    Of its outputs, the `period` that follow the first `head` stand `repeats` times in the full one.
    """

    length: int
    head: int
    period: int
    repeats: Dim


def convolve(eqn: Equation, image: Form, kernel: Form) -> Form | Sum:
    if eqn.params["batch_group_count"] != 1:
        raise NoRule
    channels = eqn.params["dimension_numbers"].lhs_spec[1]
    parts = image.parts_along([channels])
    if len(parts) == 1 or eqn.params["feature_group_count"] != 1:
        return _convolve(eqn, image, build(kernel), eqn.params["preferred_element_type"])
    # JAX cannot differentiate a convolution that widens, so the operands are widened instead.
    dtype = partial_dtype(eqn)
    sizes = [part.shape[channels] for part in parts]
    kernels = cast(kernel, dtype).cut(eqn.params["dimension_numbers"].rhs_spec[1], sizes)
    pairs = zip(parts, kernels, strict=True)
    terms = [_convolve(eqn, cast(part, dtype), build(piece), dtype) for part, piece in pairs]
    return sum_as(terms, eqn.outvars[0].aval.dtype)


def _convolve(eqn: Equation, image: Form, kernel: Array, dtype: np.dtype) -> Form:
    numbers = eqn.params["dimension_numbers"]
    (batch, channels, *spatial), _, (out_batch, _, *out_spatial) = numbers
    if len(parts := image.parts_along([batch])) > 1:
        return join((_convolve(eqn, part, kernel, dtype) for part in parts), out_batch)
    is_dense = all(_is_pointwise(eqn, index) for index in range(len(spatial)))
    if is_dense and numbers.lhs_spec == numbers.out_spec:
        convolve = functools.partial(bind, eqn, preferred_element_type=dtype)
        return apply(lambda core: convolve(core, kernel), [image], [channels])[0]
    x = merge(image)
    passing, shortened, mixed = {out_batch: x.axes[batch]}, {}, [channels]
    upsampled = {}
    for index, (axis, out_axis) in enumerate(zip(spatial, out_spatial, strict=True)):
        if _is_pointwise(eqn, index):
            passing[out_axis] = x.axes[axis]
            continue
        mixed.append(axis)
        if factors.core_length(x.axes[axis]) == 1 and (short := _shorten(eqn, index)):
            shortened[out_axis] = short
            x = x.with_axis(axis, factors.copies(short.length), x.core)
        elif phases := upsampling.phases(eqn, index, x.axes[axis]):
            upsampled[index] = phases
            x = x.with_axis(axis, x.axes[axis][:-1], x.core)
    core = expand_along(x, mixed).core
    if upsampled:  # The taps are added up, and so must be as wide as any other partial sum.
        small, taps = (each.astype(partial_dtype(eqn)) for each in (core, kernel))
        core = upsampling.convolve(eqn, small, taps, upsampled).astype(dtype or core.dtype)
    else:
        (core,) = bind(eqn, core, kernel, preferred_element_type=dtype)
    result: Form = Copies(
        core, tuple(passing.get(i, factors.data(n)) for i, n in enumerate(core.shape))
    )
    # Inner axes are put together while the array is small, and only the outermost waits.
    for axis, short in sorted(shortened.items(), reverse=True):
        result = _lengthen(merge(result), axis, short)
    return result


def _window(eqn: Equation, index: int) -> tuple[int, int, int, tuple[Dim, Dim]]:
    """Along one axis of the image: the kernel's reach, the stride, the dilation and the padding."""
    params = eqn.params
    taps = eqn.invars[1].aval.shape[params["dimension_numbers"].rhs_spec[2 + index]]
    reach = (taps - 1) * params["rhs_dilation"][index] + 1
    stride, dilation = params["window_strides"][index], params["lhs_dilation"][index]
    return reach, stride, dilation, tuple(params["padding"][index])


def _is_pointwise(eqn: Equation, index: int) -> bool:
    return _window(eqn, index) == (1, 1, 1, (0, 0))


def _shorten(eqn: Equation, index: int) -> _Short | None:
    """How far an axis that is all copies can be shortened, or None if it cannot."""
    reach, stride, dilation, (low, _) = _window(eqn, index)
    numbers = eqn.params["dimension_numbers"]
    length = eqn.invars[0].aval.shape[numbers.lhs_spec[2 + index]]
    outputs = eqn.outvars[0].aval.shape[numbers.out_spec[2 + index]]
    if not is_static([length, outputs, reach, low]):
        return None
    # The inside is the outputs whose windows touch no padding. A dilated image gives it a period.
    head = -(-max(low, 0) // stride)
    end = min(outputs, ((length - 1) * dilation + low - reach + 1) // stride + 1)
    span = math.lcm(stride, dilation)
    repeats = (end - head) // (span // stride)
    short = length - (repeats - 1) * (span // dilation)
    return _Short(short, head, span // stride, repeats) if repeats > 1 and short > 0 else None


def _lengthen(x: Copies, axis: int, short: _Short) -> Form:
    """Undoes `_shorten` on the result, by copying the inside between the borders."""
    sizes = [short.head, short.period, x.shape[axis] - short.head - short.period]
    parts = x.cut(axis, [size for size in sizes if size])
    inside = min(short.head, 1)
    parts[inside] = parts[inside].tile(replaced([1] * len(x.shape), axis, short.repeats))
    return join(parts, axis)
