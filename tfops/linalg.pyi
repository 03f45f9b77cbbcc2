# `make generated` writes this file from the declarations in the private modules.
# mypy: disable-error-code="overload-overlap"
# pyright: reportOverlappingOverload=false

from collections.abc import Sequence
from typing import overload

from jax import Array

from tfops import einsum, eye, matmul, norm, tensordot
from tfops._arrays.strings import StringArray
from tfops._arrays.tensors import ArrayLike, StringsLike
from tfops._ops.least_squares import Qr
from tfops._static.arguments import IntLike, IntsLike
from tfops.math import l2_normalize

__all__ = [
    "band_part",
    "cholesky",
    "cross",
    "det",
    "diag",
    "diag_part",
    "einsum",
    "eye",
    "global_norm",
    "inv",
    "l2_normalize",
    "lstsq",
    "matmul",
    "matrix_transpose",
    "matvec",
    "norm",
    "qr",
    "set_diag",
    "solve",
    "tensordot",
    "trace",
]

@overload
def band_part(
    input: StringsLike, num_lower: ArrayLike, num_upper: ArrayLike, name: str | None = None
) -> StringArray: ...
@overload
def band_part(
    input: ArrayLike, num_lower: ArrayLike, num_upper: ArrayLike, name: str | None = None
) -> Array: ...
def cholesky(input: ArrayLike, name: str | None = None) -> Array: ...
def cross(a: ArrayLike, b: ArrayLike, name: str | None = None) -> Array: ...
def det(input: ArrayLike, name: str | None = None) -> Array: ...
def diag(
    diagonal: ArrayLike,
    name: str | None = None,
    k: IntsLike = 0,
    num_rows: IntLike = -1,
    num_cols: IntLike = -1,
    padding_value: ArrayLike = 0,
    align: str = "RIGHT_LEFT",
) -> Array: ...
def diag_part(
    input: ArrayLike,
    name: str | None = None,
    k: IntsLike = 0,
    padding_value: ArrayLike = 0,
    align: str = "RIGHT_LEFT",
) -> Array: ...
def global_norm(t_list: Sequence[ArrayLike | None], name: str | None = None) -> Array: ...
def inv(input: ArrayLike, adjoint: bool = False, name: str | None = None) -> Array: ...
def lstsq(
    matrix: ArrayLike,
    rhs: ArrayLike,
    l2_regularizer: ArrayLike = 0.0,
    fast: bool = True,
    name: str | None = None,
) -> Array: ...
@overload
def matrix_transpose(
    a: StringsLike, name: str | None = None, conjugate: bool = False
) -> StringArray: ...
@overload
def matrix_transpose(a: ArrayLike, name: str | None = None, conjugate: bool = False) -> Array: ...
def matvec(
    a: ArrayLike,
    b: ArrayLike,
    transpose_a: bool = False,
    adjoint_a: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Array: ...
def qr(input: ArrayLike, full_matrices: bool = False, name: str | None = None) -> Qr: ...
def set_diag(
    input: ArrayLike,
    diagonal: ArrayLike,
    name: str | None = None,
    k: IntsLike = 0,
    align: str = "RIGHT_LEFT",
) -> Array: ...
def solve(
    matrix: ArrayLike, rhs: ArrayLike, adjoint: bool = False, name: str | None = None
) -> Array: ...
def trace(x: ArrayLike, name: str | None = None) -> Array: ...
