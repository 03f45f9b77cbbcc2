"""Reductions of two arrays together, which nd4j calls reduce3. TensorFlow has no names for them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import Array

from tfops._arrays.convert import convert
from tfops._arrays.tensors import ArrayLike, Numbers
from tfops._core.dtypes import BOOL, FLOAT, FLOAT32, REAL, is_kind
from tfops._core.shapes import Axes
from tfops._define.op import op
from tfops._define.registry import Function
from tfops._define.samples import Call
from tfops._kernels.arithmetic import magnitude, quotient, root
from tfops._kernels.reducing import euclidean_norm, mean, reduce, to_be_squared
from tfops._static.arguments import IntsLike


def _distance(
    dtypes: Any = FLOAT, low: float = -3, keywords: dict[str, Any] | None = None, **options: Any
) -> Callable[[Function], Function]:
    return op(
        "reduce3",
        dtypes,
        lambda array: [Call(array(2, 3, low=low), array(3, low=low), -1, True, **(keywords or {}))],
        operands="x y",
        at="math",
        **options,
    )


def _manhattan(x: Array, y: Array, axes: Axes) -> Array:
    return jnp.sum(magnitude(x - y), axes)


def _euclidean(x: Array, y: Array, axes: Axes) -> Array:
    return euclidean_norm(x - y, axes)


def _cosine(x: Array, y: Array, axes: Axes) -> Array:
    (x, _), (y, _) = to_be_squared(x, axes), to_be_squared(y, axes)
    return quotient(jnp.sum(x * y, axes), root(jnp.sum(x * x, axes)) * root(jnp.sum(y * y, axes)))


def _cosine_distance(x: Array, y: Array, axes: Axes) -> Array:
    return 1 - _cosine(x, y, axes)


def _jaccard(x: Array, y: Array, axes: Axes) -> Array:
    union = jnp.sum(jnp.maximum(x, y), axes)
    return quotient(_manhattan(x, y, axes), jnp.where(union == 0, 1, union))


def _hamming(x: Array, y: Array, axes: Axes) -> Array:
    return mean((x != y).astype(x.dtype if is_kind(x.dtype, jnp.floating) else FLOAT32), axes)


def _all_within(x: Array, y: Array, eps: Array, axes: Axes) -> Array:
    return jnp.all((x == y) | (jnp.abs(x - y) <= eps), axes)


@_distance()
def manhattan_distance(
    x: Numbers,
    y: Numbers,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array:
    """The sum of the absolute differences between `x` and `y`.

    TensorFlow has no such op.

    Args:
        x: An array of floats. 16-bit ones are summed in float32.
        y: An array of the same dtype, which broadcasts with `x`.
        axis: The axis or axes to reduce, or None for all. It must be static under `jax.jit`.
        keepdims: Whether the reduced axes stay, with length 1.
        name: Opens a `jax.named_scope`.

    Examples:
        >>> tfops.math.manhattan_distance([[1.0, 1.0], [4.0, -3.0]], [1.0, 1.0], axis=1)
        Array([0., 7.], dtype=float32)
    """
    return reduce(_manhattan, x, y, axis=axis, keepdims=keepdims)


@_distance()
def euclidean_distance(
    x: Numbers,
    y: Numbers,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array:
    """The straight-line distance between `x` and `y`: `sqrt(sum((x - y) ** 2))`.

    Where the distance is 0 its gradient is 0, not NaN. TensorFlow has no such op.

    Args:
        x: An array of floats. 16-bit ones are summed in float32.
        y: An array of the same dtype, which broadcasts with `x`.
        axis: The axis or axes to reduce, or None for all. It must be static under `jax.jit`.
        keepdims: Whether the reduced axes stay, with length 1.
        name: Opens a `jax.named_scope`.

    Examples:
        >>> print(jnp.round(tfops.math.euclidean_distance([4.0, 5.0], [1.0, 1.0]), 2))
        5.0
    """
    return reduce(_euclidean, x, y, axis=axis, keepdims=keepdims)


@_distance()
def cosine_similarity(
    x: Numbers,
    y: Numbers,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array:
    """The cosine of the angle between `x` and `y`, from -1 for opposite to 1 for parallel.

    It is NaN if either vector is all zeros. TensorFlow has no such op. Keras's loss of this name
    has the opposite sign.

    Args:
        x: An array of floats. 16-bit ones are summed in float32.
        y: An array of the same dtype, which broadcasts with `x`.
        axis: The axis or axes to reduce, or None for all. It must be static under `jax.jit`.
        keepdims: Whether the reduced axes stay, with length 1.
        name: Opens a `jax.named_scope`.

    Examples:
        >>> rows = [[5.0, 0.0], [0.0, 3.0], [-1.0, 0.0]]
        >>> print(jnp.round(tfops.math.cosine_similarity(rows, [2.0, 0.0], axis=1), 2))
        [ 1.  0. -1.]
    """
    return reduce(_cosine, x, y, axis=axis, keepdims=keepdims)


@_distance()
def cosine_distance(
    x: Numbers,
    y: Numbers,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array:
    """One minus the cosine of the angle between `x` and `y`, from 0 for parallel to 2 for opposite.

    It is NaN if either vector is all zeros. TensorFlow 2 has no such op.

    Args:
        x: An array of floats. 16-bit ones are summed in float32.
        y: An array of the same dtype, which broadcasts with `x`.
        axis: The axis or axes to reduce, or None for all. It must be static under `jax.jit`.
        keepdims: Whether the reduced axes stay, with length 1.
        name: Opens a `jax.named_scope`.

    Examples:
        >>> rows = [[0.0, 3.0], [-1.0, 0.0]]
        >>> print(jnp.round(tfops.math.cosine_distance(rows, [2.0, 0.0], axis=1), 2))
        [1. 2.]
    """
    return reduce(_cosine_distance, x, y, axis=axis, keepdims=keepdims)


@_distance(low=0.5)
def jaccard_distance(
    x: Numbers,
    y: Numbers,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array:
    """How little `x` and `y` overlap: `1 - sum(minimum(x, y)) / sum(maximum(x, y))`.

    It is meant for values of 0 or more, which is not checked. For zeros and ones it is one minus
    the intersection over the union. Two vectors of zeros have the distance 0. TensorFlow has no
    such op.

    Args:
        x: An array of floats. 16-bit ones are summed in float32.
        y: An array of the same dtype, which broadcasts with `x`.
        axis: The axis or axes to reduce, or None for all. It must be static under `jax.jit`.
        keepdims: Whether the reduced axes stay, with length 1.
        name: Opens a `jax.named_scope`.

    Examples:
        >>> tfops.math.jaccard_distance([1.0, 1.0, 1.0, 0.0], [1.0, 1.0, 1.0, 1.0])
        Array(0.25, dtype=float32)
    """
    return reduce(_jaccard, x, y, axis=axis, keepdims=keepdims)


@_distance(BOOL + REAL, differentiable=False)
def hamming_distance(
    x: Numbers,
    y: Numbers,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array:
    """The fraction of places, from 0 to 1, at which `x` and `y` differ.

    TensorFlow has no such op.

    Args:
        x: An array of booleans or real numbers.
        y: An array of the same dtype, which broadcasts with `x`.
        axis: The axis or axes to reduce, or None for all. It must be static under `jax.jit`.
        keepdims: Whether the reduced axes stay, with length 1.
        name: Opens a `jax.named_scope`.

    Returns:
        An array of the dtype of `x` if that is a float, and otherwise of float32.

    Examples:
        >>> tfops.math.hamming_distance([1, 2, 3, 4], [1, 2, 3, 9])
        Array(0.25, dtype=float32)
    """
    return reduce(_hamming, x, y, axis=axis, keepdims=keepdims)


@_distance(keywords={"eps": 6.0}, differentiable=False)
def equals_with_eps(
    x: Numbers,
    y: Numbers,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
    *,
    eps: ArrayLike = 1e-5,
) -> Array:
    """Whether every element of `x` is within `eps` of its counterpart in `y`.

    Unlike in `jnp.allclose`, the tolerance has no relative part. Equal infinities match, and NaN
    matches nothing. TensorFlow has no such op.

    Args:
        x: An array of floats.
        y: An array of the same dtype, which broadcasts with `x`.
        axis: The axis or axes to reduce, or None for all. It must be static under `jax.jit`.
        keepdims: Whether the reduced axes stay, with length 1.
        name: Opens a `jax.named_scope`.
        eps: The largest absolute difference that still counts as equal.

    Examples:
        >>> tfops.math.equals_with_eps([[1.0, 2.05], [1.0, 2.5]], [1.0, 2.0], axis=1, eps=0.1)
        Array([ True, False], dtype=bool)
    """
    limit = convert(eps, "eps", x.dtype if x.dtype.itemsize >= 4 else FLOAT32)
    return reduce(_all_within, x, y, limit, axis=axis, keepdims=keepdims)
