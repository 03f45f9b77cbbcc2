"""Reductions and running sums. An `axis` of None means all axes, unless the op says otherwise."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._core.convert import Tensor, convert
from tfops._core.dtypes import BOOL, FLOAT, INEXACT, NUMBER, REAL, DType, is_kind, widen
from tfops._core.op import op
from tfops._core.registry import Function
from tfops._core.shape_values import as_dims
from tfops._core.static import Axes, IntLike, IntsLike, static_axes, static_axis
from tfops._ops.binary import larger


def _reduction(
    family: str, dtypes: Sequence[DType], on_dims: Any = None, **options: Any
) -> Callable[[Function], Function]:
    """`on_dims` combines two dimensions."""

    def reduce_dims(input_tensor: Any, axis: Any, *_: Any) -> Any:
        dims, combine = as_dims(input_tensor), np.frompyfunc(on_dims, 2, 1)
        for each in static_axes(axis, dims.ndim):
            dims = combine.reduce(dims, each, keepdims=True)
        return dims

    return op(
        family,
        dtypes,
        lambda array: [(array(2, 3),), (array(2, 3, 2), [0, -1], True)],
        on_dims=on_dims and reduce_dims,
        **options,
    )


def reduce(
    function: Callable[[Array, Axes], Array], x: Tensor, axis: IntsLike | None, keepdims: bool
) -> Array:
    """Applies `function` over checked axes. Narrow floats go in as float32 and are rounded once."""
    axes, wide = static_axes(axis, x.ndim), widen(x)
    result = function(wide, axes)
    if result.dtype == wide.dtype:
        result = result.astype(x.dtype)
    return lax.expand_dims(result, axes) if keepdims else result


def _mean(x: Array, axes: Axes) -> Array:
    if not is_kind(x.dtype, np.integer):
        return jnp.mean(x, axes)
    count = jax.core.max_dim(math.prod(x.shape[axis] for axis in axes), 1)
    with jax.enable_x64(True):  # As in TensorFlow, the sum does not overflow where the mean fits.
        total = jnp.sum(x, axes)
        return lax.div(total, jnp.asarray(count, total.dtype)).astype(x.dtype)


def _euclidean_norm(x: Array, axes: Axes) -> Array:
    return jnp.sqrt(lax.reduce_sum(x * jnp.conj(x), axes)).astype(x.dtype)


@_reduction("reduce_same", NUMBER, operator.add)
def reduce_sum(
    input_tensor: Tensor,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array:
    """The sum. Unlike in `jnp.sum`, small integers keep their dtype, and wrap."""
    return reduce(lax.reduce_sum, input_tensor, axis, keepdims)


@_reduction("reduce_same", NUMBER, operator.mul)
def reduce_prod(
    input_tensor: Tensor,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array:
    """The product."""
    return reduce(lax.reduce_prod, input_tensor, axis, keepdims)


@_reduction("reduce_same", REAL, jax.core.max_dim)
def reduce_max(
    input_tensor: Tensor,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array:
    """The largest element, or for none the dtype's lowest value."""
    return reduce(lax.reduce_max, input_tensor, axis, keepdims)


@_reduction("reduce_same", REAL, jax.core.min_dim)
def reduce_min(
    input_tensor: Tensor,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array:
    """The smallest element, or for none the dtype's highest value."""
    return reduce(lax.reduce_min, input_tensor, axis, keepdims)


@_reduction("reduce_bool", BOOL, differentiable=False)
def reduce_any(
    input_tensor: Tensor,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array:
    """Whether any element is true."""
    return reduce(lax.reduce_or, input_tensor, axis, keepdims)


@_reduction("reduce_bool", BOOL, differentiable=False)
def reduce_all(
    input_tensor: Tensor,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array:
    """Whether all elements are true."""
    return reduce(lax.reduce_and, input_tensor, axis, keepdims)


@_reduction("reduce_float", NUMBER)
def reduce_mean(
    input_tensor: Tensor,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array:
    """The mean. Unlike in `jnp.mean`, integers stay integers, rounded towards zero."""
    return reduce(_mean, input_tensor, axis, keepdims)


@_reduction("reduce_float", NUMBER, namespace="math")
def reduce_euclidean_norm(
    input_tensor: Tensor,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array:
    """The root of the sum of squares, in the dtype of the input."""
    return reduce(_euclidean_norm, input_tensor, axis, keepdims)


@_reduction("reduce_float", FLOAT)
def reduce_logsumexp(
    input_tensor: Tensor,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array:
    """`log(sum(exp(x)))`, without overflow."""
    return reduce(jax.nn.logsumexp, input_tensor, axis, keepdims)


@_reduction("summary_stats", INEXACT, namespace="math")
def reduce_variance(
    input_tensor: Tensor,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array:
    """The variance, dividing by the number of elements."""
    return reduce(jnp.var, input_tensor, axis, keepdims)


@_reduction("summary_stats", INEXACT, namespace="math")
def reduce_std(
    input_tensor: Tensor,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array:
    """The standard deviation, dividing by the number of elements."""
    return reduce(jnp.std, input_tensor, axis, keepdims)


@op(
    "summary_stats",
    REAL,
    lambda array: [(array(2, 3), [0]), (array(2, 3), [1], None, True)],
    namespace="nn",
)
def moments(
    x: Tensor, axes: IntsLike, shift: Tensor = None, keepdims: bool = False, name: str | None = None
) -> tuple[Array, Array]:
    """The mean and the variance. As in TensorFlow, `shift` has no effect."""
    axes, wide = static_axes(axes, x.ndim, "axes"), widen(x)
    mean = reduce(_mean, wide, axes, keepdims=True)
    variance = reduce(_mean, jnp.square(wide - lax.stop_gradient(mean)), axes, keepdims)
    return mean.reshape(variance.shape).astype(x.dtype), variance.astype(x.dtype)


@op("transform_float", INEXACT, lambda array: [(array(2, 3),), (array(2, 3), 1)], namespace="math")
def l2_normalize(
    x: Tensor,
    axis: IntsLike | None = None,
    epsilon: float = 1e-12,
    name: str | None = None,
    dim: IntsLike | None = None,
) -> Array:
    """`x / sqrt(max(sum(abs(x) ** 2), epsilon))`. `dim` is an older name for `axis`."""
    if axis is not None and dim is not None:
        raise ValueError(f"axis={axis} and dim={dim} are the same argument. Give only axis.")
    wide = widen(x)
    squares = reduce(lax.reduce_sum, (wide * wide.conj()).real, axis if dim is None else dim, True)
    scale = lax.rsqrt(larger(squares, convert(epsilon, "epsilon", squares.dtype)))
    return (wide * scale.astype(wide.dtype)).astype(x.dtype)


@op("transform_same", NUMBER, lambda array: [(array(2, 3),), (array(2, 3), -1, True, True)])
def cumsum(
    x: Tensor,
    axis: IntLike = 0,
    exclusive: bool = False,
    reverse: bool = False,
    name: str | None = None,
) -> Array:
    """Running sums along `axis`. By default that is the first, where `jnp.cumsum` flattens."""
    axis = static_axis(axis, x.ndim)
    sums = lax.cumsum(widen(x), axis, reverse=bool(reverse)).astype(x.dtype)
    if not exclusive:
        return sums
    shift = [(0, 0, 0)] * x.ndim
    shift[axis] = (-1, 1, 0) if reverse else (1, -1, 0)
    return lax.pad(sums, np.zeros((), x.dtype), shift)
