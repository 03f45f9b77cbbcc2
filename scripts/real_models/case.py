"""What describes a model, and seeded inputs for it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Case(NamedTuple):
    """`forward` takes the inputs as tensors, and returns a nest of float tensors."""

    model: Any
    forward: Callable[..., Any]
    inputs: list[np.ndarray]


def floats(*shape: int, seed: int = 0) -> np.ndarray:
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def ids(limit: int, *shape: int, seed: int = 0) -> np.ndarray:
    """Integers from 1, since 0 often means padding."""
    return np.random.default_rng([seed, *shape]).integers(1, limit, shape, np.int32)


def mask(*lengths: int) -> np.ndarray:
    return (np.arange(max(lengths)) < np.array(lengths)[:, None]).astype(np.int32)
