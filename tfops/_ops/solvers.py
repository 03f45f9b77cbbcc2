"""Inverses, determinants, linear systems and Cholesky factors, for batches of square matrices."""

from __future__ import annotations

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._arrays.convert import known
from tfops._arrays.explicit import laid_out, parts_of
from tfops._arrays.tensors import Numbers
from tfops._arrays.validation import checker
from tfops._core.dtypes import COMPLEX, INEXACT, WIDE_FLOAT, named, widen
from tfops._core.layout import Parts
from tfops._define.op import op
from tfops._define.samples import Sampler
from tfops._jax.primitives import INLINE
from tfops._kernels.arithmetic import with_derivative

_DTYPES = WIDE_FLOAT + COMPLEX


def _invertible(array: Sampler, *batch: int) -> np.ndarray:
    """Sample matrices whose diagonals outweigh the rest, so that none is singular."""
    x = array(*batch, 3, 3, low=-1, high=1)
    return (x / 4 + np.eye(x.shape[-1])).astype(x.dtype) if x.dtype in INEXACT else x


def _check_square(x: Numbers, argument: str) -> None:
    if x.ndim < 2 or x.shape[-1] != x.shape[-2]:
        raise ValueError(f"{argument} has shape {x.shape}, but must hold square matrices.")


def _batch_parts(x: Array, *_: object) -> Parts:
    return parts_of(x)[:-2]


def _adjoint(x: Array) -> Array:
    return jnp.conj(x.mT)


@jax.jit(static_argnums=2, inline=INLINE)
@laid_out(_batch_parts, always=True)
def _solved(matrix: Array, rhs: Array | None, adjoint: bool) -> tuple[Array, Array]:
    """The solution, or without `rhs` the inverse, and which matrices are singular.

    A matrix counts as singular if finite operands give a result that is not finite.
    """
    a = widen(_adjoint(matrix) if adjoint else matrix)
    result = jnp.linalg.inv(a) if rhs is None else jnp.linalg.solve(a, rhs)
    is_singular = ~jnp.isfinite(result).all((-2, -1)) & jnp.isfinite(a).all((-2, -1))
    if rhs is not None:
        is_singular &= jnp.isfinite(rhs).all((-2, -1))
    return result.astype(matrix.dtype), is_singular


def _first_singular(is_singular: Array, matrix: Array) -> list[Array]:
    return [matrix[jnp.unravel_index(jnp.argmax(is_singular), is_singular.shape)]]


def _solve(matrix: Numbers, rhs: Numbers | None, adjoint: bool, argument: str) -> Array:
    result, is_singular = _solved(matrix, rhs, adjoint)
    if (flags := known(is_singular)) is not None and flags.any():
        raise ValueError(f"{argument}{np.argwhere(flags)[0].tolist() or ''} is not invertible.")
    if flags is None and (check := checker.get()) and 0 not in matrix.shape:
        message = f"{argument} is not invertible: {{}}"
        check(~is_singular.any(), message, _first_singular, is_singular, matrix)
    return result


@op(
    "transform_float",
    named("float16") + _DTYPES,
    lambda array: [(_invertible(array, 2),), (_invertible(array), True)],
    at="linalg",
)
def inv(input: Numbers, adjoint: bool = False, name: str | None = None) -> Array:
    """The inverse of each square matrix in `input`.

    Args:
        input: An array of shape `(..., n, n)`, of complex numbers or any floats but bfloat16.
        adjoint: Whether to invert the conjugate transpose of each matrix instead.
        name: Opens a `jax.named_scope`.

    Raises:
        ValueError: A matrix is singular. A traced one gives values that are not finite.

    Examples:
        >>> print(jnp.round(tfops.linalg.inv([[2.0, 1.0], [1.0, 1.0]]), 2))
        [[ 1. -1.]
         [-1.  2.]]
    """
    _check_square(input, "input")
    return _solve(input, None, adjoint, "input")


@op(
    "reduce3",
    _DTYPES,
    lambda array: [
        (_invertible(array, 2), array(2, 3, 2)),
        (_invertible(array), array(3, 1), True),
    ],
    at="linalg",
    operands="matrix rhs",
)
def solve(matrix: Numbers, rhs: Numbers, adjoint: bool = False, name: str | None = None) -> Array:
    """Solves `matrix @ x = rhs` for `x`, for each square matrix of a batch.

    Unlike in `jnp.linalg.solve`, the batch axes do not broadcast, and `rhs` is never a vector: give
    it a last axis of length 1.

    Args:
        matrix: An array of shape `(..., n, n)`, of float32, float64 or complex numbers.
        rhs: An array of shape `(..., n, k)` and the same dtype, with a right-hand side in each
            column.
        adjoint: Whether to solve with the conjugate transpose of `matrix` instead.
        name: Opens a `jax.named_scope`.

    Returns:
        An array shaped as `rhs`.

    Raises:
        ValueError: A matrix is singular. A traced one gives values that are not finite.

    Examples:
        >>> print(jnp.round(tfops.linalg.solve([[2.0, 1.0], [1.0, 1.0]], [[7.0], [5.0]]), 2))
        [[2.]
         [3.]]
    """
    _check_square(matrix, "matrix")
    if rhs.shape[:-1] != matrix.shape[:-1]:
        raise ValueError(
            f"rhs has shape {rhs.shape}, but must match matrix, of shape {matrix.shape}, in all "
            "axes but the last. For a vector, add a last axis of length 1."
        )
    return _solve(matrix, rhs, adjoint, "matrix")


def _product_of_pivots(x: Array) -> Array:
    """JAX's own formulas for two and three rows subtract products that may be nearly equal."""
    factors, pivots, _ = lax.linalg.lu(x)
    is_swapped = pivots != lax.broadcasted_iota(pivots.dtype, pivots.shape, pivots.ndim - 1)
    # `jnp.diagonal` asks for the platform, so its result could not be a constant.
    diagonal = jnp.stack([factors[..., at, at] for at in range(x.shape[-1])], -1)
    return jnp.where(is_swapped, -diagonal, diagonal).prod(-1)


# Those formulas serve for the derivative, which is of a lower degree, and exists at any rank.
_small_det = with_derivative(
    _product_of_pivots, lambda change, _, x: jax.jvp(jnp.linalg.det, [x], [change])[1]
)


@jax.jit(inline=INLINE)
@laid_out(_batch_parts, always=True)
def _det(x: Array) -> Array:
    if x.shape[-1] == 0:  # JAX cannot differentiate the determinant of an empty matrix.
        return jnp.ones(x.shape[:-2], x.dtype)
    return _small_det(x) if x.shape[-1] in (2, 3) else jnp.linalg.det(x)


@op("reduce_float", _DTYPES, lambda array: [(_invertible(array, 2),)], at="linalg")
def det(input: Numbers, name: str | None = None) -> Array:
    """The determinant of each square matrix in `input`.

    `input` has shape `(..., n, n)`, and holds float32, float64 or complex numbers. The result has
    its leading axes. An empty matrix has the determinant 1.

    Examples:
        >>> tfops.linalg.det([[3.0, 1.0], [2.0, 4.0]])
        Array(10., dtype=float32)
    """
    _check_square(input, "input")
    return _det(input)


def _hermitian(x: Array) -> Array:
    return (x + _adjoint(x)) * 0.5


# The identity, but for its derivative: TensorFlow's gradient of a Cholesky factor is symmetric.
_with_hermitian_gradient = with_derivative(lambda x: x, lambda change, *_: _hermitian(change))


@jax.jit(inline=INLINE)
@laid_out(_batch_parts, always=True)
def _cholesky(x: Array) -> Array:
    return lax.linalg.cholesky(_with_hermitian_gradient(x), symmetrize_input=False)


@op(
    "transform_float",
    _DTYPES,
    lambda array: [(_invertible(array, 2),)],
    at="linalg",
    domain=_hermitian,
)
def cholesky(input: Numbers, name: str | None = None) -> Array:
    """The lower triangular Cholesky factor of each positive definite matrix in `input`.

    `input` has shape `(..., n, n)`, and holds float32, float64 or complex numbers. A factor times
    its conjugate transpose gives the matrix back. A matrix that is not positive definite gives NaN.

    Unlike in `jnp.linalg.cholesky`, only the lower triangle is read. The gradient is symmetric all
    the same, as in TensorFlow.

    Examples:
        >>> print(jnp.round(tfops.linalg.cholesky([[4.0, 2.0], [2.0, 10.0]]), 2))
        [[2. 0.]
         [1. 3.]]
    """
    _check_square(input, "input")
    return _cholesky(input)
