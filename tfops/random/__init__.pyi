# `make generated` writes this file from the declarations in the private modules.
# mypy: disable-error-code="overload-overlap"
# pyright: reportOverlappingOverload=false

from jax import Array

from tfops._arrays.tensors import ArrayLike
from tfops._core.dtypes import DTypeLike
from tfops._static.arguments import IntLike, IntsLike
from tfops.random import experimental

__all__ = [
    "experimental",
    "split",
    "stateless_binomial",
    "stateless_categorical",
    "stateless_gamma",
    "stateless_normal",
    "stateless_poisson",
    "stateless_truncated_normal",
    "stateless_uniform",
]

def split(seed: ArrayLike, num: IntLike = 2, alg: str | int = "auto_select") -> Array: ...
def stateless_binomial(
    shape: IntsLike,
    seed: ArrayLike,
    counts: ArrayLike,
    probs: ArrayLike,
    output_dtype: DTypeLike = ...,
    name: str | None = None,
) -> Array: ...
def stateless_categorical(
    logits: ArrayLike,
    num_samples: IntLike,
    seed: ArrayLike,
    dtype: DTypeLike = ...,
    name: str | None = None,
) -> Array: ...
def stateless_gamma(
    shape: IntsLike,
    seed: ArrayLike,
    alpha: ArrayLike,
    beta: ArrayLike | None = None,
    dtype: DTypeLike = ...,
    name: str | None = None,
) -> Array: ...
def stateless_normal(
    shape: IntsLike,
    seed: ArrayLike,
    mean: ArrayLike = 0.0,
    stddev: ArrayLike = 1.0,
    dtype: DTypeLike = ...,
    name: str | None = None,
    alg: str | int = "auto_select",
) -> Array: ...
def stateless_poisson(
    shape: IntsLike,
    seed: ArrayLike,
    lam: ArrayLike,
    dtype: DTypeLike = ...,
    name: str | None = None,
) -> Array: ...
def stateless_truncated_normal(
    shape: IntsLike,
    seed: ArrayLike,
    mean: ArrayLike = 0.0,
    stddev: ArrayLike = 1.0,
    dtype: DTypeLike = ...,
    name: str | None = None,
    alg: str | int = "auto_select",
) -> Array: ...
def stateless_uniform(
    shape: IntsLike,
    seed: ArrayLike,
    minval: ArrayLike | None = 0,
    maxval: ArrayLike | None = None,
    dtype: DTypeLike = ...,
    name: str | None = None,
    alg: str | int = "auto_select",
) -> Array: ...
