"""TensorFlow 1's initializers. Each has a `dtype` of its own, for a call that gives none."""

import dataclasses
import math
from typing import Any

import numpy as np

from tfops._core.dtypes import DTypeLike
from tfops._core.public import public
from tfops._static.arguments import static_choice
from tfops._tf.functions import helpers, ops
from tfops._tf.v1.declarations import V1, add_aliases
from tfops._tf.values.tensor import Tensor
from tfops._tf.variables import initializers
from tfops._tf.variables.initializers import Initializer, draw

_AT = f"{V1}.initializers"
_TRUNCATED_STDDEV = 0.8796256610342398  # Of a unit normal distribution that is cut at -2 and 2.


@public(_AT)
@dataclasses.dataclass(eq=False)
class zeros(initializers.zeros_initializer):
    """Gives zeros, when it is called with a shape."""

    dtype: DTypeLike = ops.float32


@public(_AT)
@dataclasses.dataclass(eq=False)
class ones(initializers.ones_initializer):
    """Gives ones, when it is called with a shape."""

    dtype: DTypeLike = ops.float32


@public(_AT)
@dataclasses.dataclass(eq=False)
class constant(Initializer):
    """Gives `value`, and repeats its last number to fill the shape, unless `verify_shape`."""

    value: Any = 0
    dtype: DTypeLike = ops.float32
    verify_shape: bool = False

    def _values(self, shape: list[int], dtype: DTypeLike) -> Tensor:
        value = np.asarray(self.value)
        if self.verify_shape:
            helpers.ensure_shape(value, shape)
        if value.size > 1 and (lacking := math.prod(shape) - value.size) > 0:
            value = np.pad(value.ravel(), (0, lacking), "edge")
        return ops.constant(value, dtype, shape)


@public(_AT)
@dataclasses.dataclass(eq=False)
class random_normal(initializers.random_normal_initializer):
    """Draws with `tf.random.normal`."""

    stddev: float = 1.0
    dtype: DTypeLike = ops.float32


@public(_AT)
@dataclasses.dataclass(eq=False)
class truncated_normal(random_normal):
    """Draws with `tf.random.truncated_normal`."""

    def _values(self, shape: list[int], dtype: DTypeLike) -> Tensor:
        op = ops.random_stateless_truncated_normal
        return draw(op, shape, self.seed, self.mean, self.stddev, dtype)


@public(_AT)
@dataclasses.dataclass(eq=False)
class random_uniform(initializers.random_uniform_initializer):
    """Draws with `tf.random.uniform`."""

    minval: float = 0
    maxval: float | None = None
    dtype: DTypeLike = ops.float32


@public(_AT)
@dataclasses.dataclass(eq=False)
class variance_scaling(Initializer):
    """Draws values whose variance is `scale` over the count of a kernel's inputs or outputs.

    Args:
        scale: A positive number.
        mode: Which count to take: "fan_in", "fan_out", or "fan_avg" for their mean.
        distribution: "uniform", "untruncated_normal", or "truncated_normal", also called "normal".
        seed: With an integer, each call gives the same values.
        dtype: The dtype for a call that gives none.
    """

    scale: float = 1.0
    mode: str = "fan_in"
    distribution: str = "truncated_normal"
    seed: int | None = None
    dtype: DTypeLike = ops.float32

    def __post_init__(self) -> None:
        if self.scale <= 0:
            raise ValueError(f"variance_scaling: scale must be positive, but is {self.scale}.")
        modes = "fan_in", "fan_out", "fan_avg"
        self.mode = static_choice(self.mode, modes, "variance_scaling: mode")
        kinds = "uniform", "untruncated_normal", "truncated_normal", "normal"
        self.distribution = static_choice(
            self.distribution, kinds, "variance_scaling: distribution"
        )

    def _values(self, shape: list[int], dtype: DTypeLike) -> Tensor:
        inputs, outputs = math.prod(shape[:-1] or shape), math.prod(shape[:-2] + shape[-1:])
        counts = {"fan_in": inputs, "fan_out": outputs, "fan_avg": (inputs + outputs) / 2}
        stddev = math.sqrt(self.scale / max(counts[self.mode], 1))
        match self.distribution:
            case "uniform":
                limit = math.sqrt(3) * stddev
                return random_uniform(-limit, limit, self.seed)(shape, dtype)
            case "untruncated_normal":
                return random_normal(0.0, stddev, self.seed)(shape, dtype)
        return truncated_normal(0.0, stddev / _TRUNCATED_STDDEV, self.seed)(shape, dtype)


def _scaled(name: str, scale: float, mode: str, distribution: str) -> Any:
    def __init__(self: Any, seed: int | None = None, dtype: DTypeLike = ops.float32) -> None:
        variance_scaling.__init__(self, scale, mode, distribution, seed, dtype)

    def get_config(self: Any) -> dict[str, Any]:
        """Returns the arguments that make an equal initializer."""
        return {"seed": self.seed, "dtype": self.dtype}

    doc = f'Is `variance_scaling({scale}, "{mode}", "{distribution}", seed, dtype)`.'
    members = {"__init__": __init__, "get_config": get_config, "__doc__": doc}
    return public(_AT)(type(name, (variance_scaling,), members | {"__module__": __name__}))


glorot_uniform = _scaled("glorot_uniform", 1.0, "fan_avg", "uniform")
glorot_normal = _scaled("glorot_normal", 1.0, "fan_avg", "truncated_normal")
he_uniform = _scaled("he_uniform", 2.0, "fan_in", "uniform")
he_normal = _scaled("he_normal", 2.0, "fan_in", "truncated_normal")
lecun_uniform = _scaled("lecun_uniform", 1.0, "fan_in", "uniform")
lecun_normal = _scaled("lecun_normal", 1.0, "fan_in", "truncated_normal")


@public(_AT)
@dataclasses.dataclass(eq=False)
class uniform_unit_scaling(Initializer):
    """Draws uniformly, with a standard deviation of `factor` over the root of the input count."""

    factor: float = 1.0
    seed: int | None = None
    dtype: DTypeLike = ops.float32

    def _values(self, shape: list[int], dtype: DTypeLike) -> Tensor:
        limit = self.factor * math.sqrt(3 / max(math.prod(shape[:-1]), 1))
        return random_uniform(-limit, limit, self.seed)(shape, dtype)


@public(_AT)
@dataclasses.dataclass(eq=False)
class orthogonal(Initializer):
    """Draws `gain` times an orthogonal matrix, whose rows are all the axes but the last."""

    gain: float = 1.0
    seed: int | None = None
    dtype: DTypeLike = ops.float32

    def _values(self, shape: list[int], dtype: DTypeLike) -> Tensor:
        if len(shape) < 2:
            raise ValueError(f"orthogonal: the shape needs two axes or more, but is {shape}.")
        rows, columns = math.prod(shape[:-1]), shape[-1]
        wide = ops.float64 if ops.float64 == dtype else ops.float32
        tall = random_normal(seed=self.seed)([max(rows, columns), min(rows, columns)], wide)
        q, r = ops.linalg_qr(tall)
        q *= ops.sign(ops.linalg_diag_part(r))  # Or else the draw would not be uniform.
        matrix = self.gain * (q if rows >= columns else ops.transpose(q))
        return ops.cast(ops.reshape(matrix, shape), dtype)


@public(_AT)
@dataclasses.dataclass(eq=False)
class identity(Initializer):
    """Gives a matrix with `gain` on its diagonal."""

    gain: float = 1.0
    dtype: DTypeLike = ops.float32

    def _values(self, shape: list[int], dtype: DTypeLike) -> Tensor:
        if len(shape) != 2:
            raise ValueError(f"identity: the shape needs two axes, but is {shape}.")
        return self.gain * ops.eye(shape[0], shape[1], dtype=dtype)


for _name in (
    "zeros ones constant random_normal truncated_normal random_uniform variance_scaling "
    "glorot_uniform glorot_normal uniform_unit_scaling orthogonal"
).split():
    add_aliases(f"initializers.{_name}", f"{_name}_initializer")
