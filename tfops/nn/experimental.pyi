# `make generated` writes this file from the declarations in the private modules.
# mypy: disable-error-code="overload-overlap"
# pyright: reportOverlappingOverload=false

from jax import Array

from tfops._arrays.tensors import ArrayLike
from tfops._static.arguments import IntsLike

__all__ = ["stateless_dropout"]

def stateless_dropout(
    x: ArrayLike,
    rate: ArrayLike,
    seed: ArrayLike,
    rng_alg: str | int | None = None,
    noise_shape: IntsLike | None = None,
    name: str | None = None,
) -> Array: ...
