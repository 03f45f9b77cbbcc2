"""Reductions of two arrays together, which nd4j calls reduce3. TensorFlow has no names for them.

The arrays broadcast, and an `axis` of None means all axes.
"""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from tfops._core.convert import Tensor, convert
from tfops._core.dtypes import BOOL, FLOAT, REAL, is_kind, widen
from tfops._core.op import op
from tfops._core.registry import Function
from tfops._core.static import Axes, IntsLike, static_axes


def _distance(
    dtypes: Any = FLOAT, low: float = -3, **options: Any
) -> Callable[[Function], Function]:
    return op(
        "reduce3",
        dtypes,
        lambda array: [(array(2, 3, low=low), array(3, low=low), -1)],
        operands="x y",
        namespace="math",
        **options,
    )


def _measure(
    function: Callable[[Array, Array, Axes], Array], x: Tensor, y: Tensor, axis: Any, keepdims: bool
) -> Array:
    left, right = jnp.broadcast_arrays(widen(x), widen(y))
    axes = static_axes(axis, left.ndim)
    result = function(left, right, axes)
    if is_kind(x.dtype, jnp.floating) and is_kind(result.dtype, jnp.floating):
        result = result.astype(x.dtype)
    return lax.expand_dims(result, axes) if keepdims else result


def _length(x: Array, axes: Axes) -> Array:
    """The Euclidean norm, with a gradient of 0 at zero in place of NaN."""
    squares = jnp.sum(x * x, axes)
    return jnp.where(squares == 0, 0, jnp.sqrt(jnp.where(squares == 0, 1, squares)))


def _cosine(x: Array, y: Array, axes: Axes) -> Array:
    return jnp.sum(x * y, axes) / (_length(x, axes) * _length(y, axes))


def _jaccard(x: Array, y: Array, axes: Axes) -> Array:
    union = jnp.sum(jnp.maximum(x, y), axes)
    return jnp.sum(jnp.abs(x - y), axes) / jnp.where(union == 0, 1, union)


def _hamming(x: Array, y: Array, axes: Axes) -> Array:
    return jnp.mean(x != y, axes, x.dtype if is_kind(x.dtype, jnp.floating) else jnp.float32)


@_distance()
def manhattan_distance(
    x: Tensor,
    y: Tensor,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array:
    """`sum(abs(x - y))`."""
    return _measure(lambda x, y, axes: jnp.sum(jnp.abs(x - y), axes), x, y, axis, keepdims)


@_distance()
def euclidean_distance(
    x: Tensor,
    y: Tensor,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array:
    """`sqrt(sum((x - y) ** 2))`."""
    return _measure(lambda x, y, axes: _length(x - y, axes), x, y, axis, keepdims)


@_distance()
def cosine_similarity(
    x: Tensor,
    y: Tensor,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array:
    """The cosine of the angle between `x` and `y`, or NaN if either is zero."""
    return _measure(_cosine, x, y, axis, keepdims)


@_distance()
def cosine_distance(
    x: Tensor,
    y: Tensor,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array:
    """`1 - cosine_similarity(x, y)`."""
    return _measure(lambda x, y, axes: 1 - _cosine(x, y, axes), x, y, axis, keepdims)


@_distance(low=0.5)
def jaccard_distance(
    x: Tensor,
    y: Tensor,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array:
    """`1 - sum(min(x, y)) / sum(max(x, y))` for values of 0 or more, or 0 if all are zero."""
    return _measure(_jaccard, x, y, axis, keepdims)


@_distance(BOOL + REAL, differentiable=False)
def hamming_distance(
    x: Tensor,
    y: Tensor,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array:
    """The share of places where `x` and `y` differ; float32 for integers and booleans."""
    return _measure(_hamming, x, y, axis, keepdims)


@_distance(differentiable=False)
def equals_with_eps(
    x: Tensor,
    y: Tensor,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
    *,
    eps: float = 1e-5,
) -> Array:
    """Whether `x` and `y` are everywhere within `eps` of each other."""

    def close(x: Array, y: Array, axes: Axes) -> Array:
        return jnp.all((x == y) | (jnp.abs(x - y) <= convert(eps, "eps", x.dtype)), axes)

    return _measure(close, x, y, axis, keepdims)
