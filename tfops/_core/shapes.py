"""Shapes, whose lengths may be symbolic."""

import math
from collections.abc import Sequence
from typing import TypeAlias

from jax import lax
from jax.export import is_symbolic_dim

from tfops._core.dtypes import DType
from tfops._core.public import public_values

# A symbolic dimension of `jax.export` counts too. Its class is private, and JAX's own annotations
# call every length an `int`.
Dim: TypeAlias = int
Shape: TypeAlias = tuple[Dim, ...]
Axes: TypeAlias = tuple[int, ...]
public_values(__name__, "Dim", at="typing")


def is_static(shape: Sequence[Dim]) -> bool:
    """Whether no length is symbolic."""
    return not any(map(is_symbolic_dim, shape))


def common_shape(*shapes: Shape) -> Shape:
    """The shape that these broadcast to."""
    if len(distinct := {*shapes} - {()}) <= 1:
        return distinct.pop() if distinct else ()
    try:
        return lax.broadcast_shapes(*shapes)
    except (TypeError, ValueError):
        raise ValueError(
            f"the shapes {' and '.join(map(str, shapes))} do not broadcast. Counting from the last "
            "axis, their lengths must be equal or 1."
        ) from None


def check_size(shape: Sequence[Dim], dtype: DType) -> None:
    """Refuses a result whose size overflows in XLA, which would abort or wrap it to zero."""
    known = math.prod([size for size in shape if type(size) is int and size])
    if known * getattr(dtype, "itemsize", 1) >= 2**63:
        raise ValueError(
            f"a {dtype} result of shape {tuple(shape)} is too large: its size in bytes, not "
            "counting empty axes, must be below 2**63."
        )
