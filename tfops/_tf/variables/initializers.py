"""The initializers that need no Keras. Each is a function from a shape and a dtype to a tensor."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from tfops._core.dtypes import DTypeLike
from tfops._core.public import public
from tfops._tf.functions import ops
from tfops._tf.state import keys
from tfops._tf.values.tensor import Tensor


def draw(op: Callable[..., Tensor], shape: list[int], seed: int | None, *args: Any) -> Tensor:
    """Calls a stateless op. Unlike a random op, an initializer with a seed repeats itself."""
    words = keys.next_seed() if seed is None else np.array(divmod(seed % 2**64, 2**32), np.uint32)
    return op(shape, words, *args)


@dataclasses.dataclass(eq=False)
class Initializer:
    def __call__(
        self, shape: Any, dtype: DTypeLike | None = None, partition_info: None = None
    ) -> Tensor:
        if partition_info is not None:
            raise ValueError("an initializer cannot fill a part of a variable.")
        dtype = getattr(self, "dtype", ops.float32) if dtype is None else dtype
        return self._values([*map(int, shape)], dtype)

    def _values(self, shape: list[int], dtype: DTypeLike) -> Tensor:
        raise NotImplementedError

    def get_config(self) -> dict[str, Any]:
        """Returns the arguments that make an equal initializer."""
        return {**vars(self)}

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
@dataclasses.dataclass(eq=False)
class constant_initializer(Initializer):
    """Gives `value`, which is one number for all elements, or a number for each."""

    value: Any = 0
    dtype = None  # For a call that gives none, it is that of `value`.

    def _values(self, shape: list[int], dtype: DTypeLike | None) -> Tensor:
        return ops.constant(self.value if dtype is None else np.asarray(self.value), dtype, shape)


@public("tf")
@dataclasses.dataclass(eq=False)
class random_normal_initializer(Initializer):
    """Draws with `tf.random.normal`."""

    mean: float = 0.0
    stddev: float = 0.05
    seed: int | None = None

    def _values(self, shape: list[int], dtype: DTypeLike) -> Tensor:
        return draw(ops.random_stateless_normal, shape, self.seed, self.mean, self.stddev, dtype)


@public("tf")
@dataclasses.dataclass(eq=False)
class random_uniform_initializer(Initializer):
    """Draws with `tf.random.uniform`."""

    minval: float = -0.05
    maxval: float | None = 0.05
    seed: int | None = None

    def _values(self, shape: list[int], dtype: DTypeLike) -> Tensor:
        return draw(ops.random_stateless_uniform, shape, self.seed, self.minval, self.maxval, dtype)
