"""The initializers that need no Keras. Each is a function from a shape and a dtype to a tensor."""

import dataclasses
import math
from typing import Any

import numpy as np

from tfops._core.dtypes import DTypeLike
from tfops._core.public import public
from tfops._tf.functions import ops, sampling
from tfops._tf.values.tensor import Tensor


@dataclasses.dataclass
class Initializer:
    def __call__(self, shape: Any, dtype: DTypeLike | None = None, **_: Any) -> Tensor:
        return self._values([*map(int, shape)], ops.float32 if dtype is None else dtype)

    def _values(self, shape: list[int], dtype: DTypeLike) -> Tensor:
        raise NotImplementedError

    def get_config(self) -> dict[str, Any]:
        """Returns the arguments that make an equal initializer."""
        return dataclasses.asdict(self)

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "Initializer":
        """Undoes `get_config`."""
        return cls(**config)


@public("tf")
class zeros_initializer(Initializer):
    """Gives zeros, when it is called with a shape and a dtype."""

    def _values(self, shape: list[int], dtype: DTypeLike) -> Tensor:
        return ops.zeros(shape, dtype)


@public("tf")
class ones_initializer(Initializer):
    """Gives ones, when it is called with a shape and a dtype."""

    def _values(self, shape: list[int], dtype: DTypeLike) -> Tensor:
        return ops.ones(shape, dtype)


@public("tf")
@dataclasses.dataclass
class constant_initializer(Initializer):
    """Gives `value`, which is one number for all elements, or a number for each."""

    value: Any = 0

    def _values(self, shape: list[int], dtype: DTypeLike) -> Tensor:
        return ops.constant(np.asarray(self.value), dtype, shape)


@public("tf")
@dataclasses.dataclass
class random_normal_initializer(Initializer):
    """Draws with `tf.random.normal`."""

    mean: float = 0.0
    stddev: float = 0.05
    seed: int | None = None

    def _values(self, shape: list[int], dtype: DTypeLike) -> Tensor:
        return sampling.normal(shape, self.mean, self.stddev, dtype, self.seed)


@public("tf")
@dataclasses.dataclass
class random_uniform_initializer(Initializer):
    """Draws with `tf.random.uniform`."""

    minval: float = -0.05
    maxval: float | None = 0.05
    seed: int | None = None

    def _values(self, shape: list[int], dtype: DTypeLike) -> Tensor:
        return sampling.uniform(shape, self.minval, self.maxval, dtype, self.seed)


def fans(shape: list[int]) -> tuple[int, int]:
    """How many inputs each output of a kernel reads, and how many outputs each input feeds."""
    if len(shape) < 2:
        return (math.prod(shape),) * 2
    return math.prod(shape[:-1]), math.prod(shape[:-2]) * shape[-1]
