"""Gradient steps through one tile, whose shape, dtype and use are all drawn at random."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from benchmarks.models import Tile
from benchmarks.shapes import Case

_LEAST, _MOST = 2**15, 2**24  # Elements of the cotangent.
_DTYPES = {"float32": 0.7, "bfloat16": 0.22, "float16": 0.08}
_WIDEST_LAYER = 1024
_SHARING = {"alone": (0,), "another tile": (0, 1), "the other array": (0, 2)}


def _layer(tiled: Array, y: Array) -> Array:
    weights = y.ravel()[: 8 * y.shape[-1]].reshape(-1, 8)
    return jnp.sum(((tiled + y) @ weights) ** 2)


def _bias(tiled: Array, y: Array) -> Array:
    weights = y.ravel()[: 8 * y.shape[-1]].reshape(8, -1)
    inputs = jnp.resize(y.ravel(), (*y.shape[:-1], 8))
    return jnp.sum(jax.nn.relu(inputs @ weights + tiled) * y)


# Losses of the tile and of another array of its shape. Each makes the cotangent in another way.
LOSSES: dict[str, Callable[[Array, Array], Array]] = {
    "weights": lambda tiled, y: jnp.sum(tiled * (y * y + 1)),
    "squared error": lambda tiled, y: jnp.sum((tiled - y) ** 2),
    "relu": lambda tiled, y: jnp.sum(jax.nn.relu(tiled + y) * y),
    "tanh": lambda tiled, y: jnp.sum(jnp.tanh(tiled * y)),
    "softmax": lambda tiled, y: jnp.sum(jax.nn.softmax(tiled + y) * y),
    "sine": lambda tiled, y: jnp.sum(jnp.sin(tiled * y) ** 2),
    "erf": lambda tiled, y: jnp.sum(jax.lax.erf(tiled * y) ** 2),
    "gelu": lambda tiled, y: jnp.sum(jax.nn.gelu(tiled * y, approximate=False) ** 2),
    "layer": _layer,
    "bias": _bias,
}
STORED = "stored"  # No loss: the cotangent is an argument.


class Step(NamedTuple):
    """The tile of `case`, seen in the shape `view`, and then the loss that `use` names.

    `sharing` says which other gradient is taken, and so shares the work that makes the cotangent.
    """

    case: Case
    view: tuple[int, ...]
    dtype: str
    use: str
    sharing: str = "alone"

    @property
    def name(self) -> str:
        return f"{self.case.name}, {self.dtype}, {self.use}, {self.sharing}"

    def gradient(self, tile: Tile) -> Callable[[Array, Array], Any]:
        def tiled(x: Array) -> Array:
            return tile(x, list(self.case.multiples)).reshape(self.view)

        if self.use == STORED:
            return lambda x, g: jax.vjp(tiled, x)[1](g)

        def loss(x: Array, other: Array, y: Array) -> Array:
            both = self.sharing == "another tile"
            return LOSSES[self.use](tiled(x) * y + tiled(other) if both else tiled(x), y)

        return lambda x, y: jax.grad(loss, _SHARING[self.sharing])(x, -x, y)


def _named(
    name: str,
    shape: tuple[int, ...],
    multiples: tuple[int, ...],
    use: str = STORED,
    dtype: str = "float32",
    view: tuple[int, ...] | None = None,
) -> Step:
    case = Case(name, shape, multiples)
    return Step(case, view or case.tiled_shape, dtype, use)


# Common steps on which it is easy to lose.
HARD = [
    _named(
        "upsample NCHW 2x",
        (8, 64, 64, 1, 64, 1),
        (1, 1, 1, 2, 1, 2),
        "squared error",
        view=(8, 64, 128, 128),
    ),
    *(
        _named(name, shape, multiples, dtype=dtype)
        for dtype in ("float32", "bfloat16")
        for name, shape, multiples in [
            ("class token", (1, 1, 768), (4096, 1, 1)),
            ("bias", (1, 300), (10_000, 1)),
            ("positions", (1, 197, 512), (48, 1, 1)),
            ("7 heads", (4, 4, 1, 512, 128), (1, 1, 7, 1, 1)),
            ("7 heads, last", (4, 512, 4, 1, 64), (1, 1, 1, 7, 1)),
        ]
    ),
    *(_named("grey to RGB", (1024, 1024, 1), (1, 1, 3), use) for use in (STORED, "squared error")),
    *(
        _named(f"{copies} rows of {row}", (rays, 1, row), (1, copies, 1), use)
        for use in ("sine", "gelu")
        for copies in (131, 257)
        for rays, row in [(3000, 3), (200, 64)]
    ),
]


def _length(rng: np.random.Generator) -> int:
    few, power = rng.integers(2, 9), 2 ** rng.integers(4, 11)
    return int(rng.choice([few, power, math.exp(rng.uniform(2, 10))]))


def _case(rng: np.random.Generator) -> tuple[Case, tuple[int, ...]]:
    """Each axis is kept, or tiled, or new. A new one may join the one before, as in a repeat."""
    shape, multiples, view = [], [], []
    merges = rng.random() < 0.4
    for kind in rng.choice(["kept", "new", "tiled"], rng.integers(1, 7), p=[0.5, 0.35, 0.15]):
        shape.append(1 if kind == "new" else _length(rng))
        multiples.append(1 if kind == "kept" else _length(rng))
        joined = view.pop() if merges and kind == "new" and view else 1
        view.append(joined * shape[-1] * multiples[-1])
    return Case(f"{shape} x {multiples}", tuple(shape), tuple(multiples)), tuple(view)


def random_steps(seed: int) -> Iterator[Step]:
    rng = np.random.default_rng(seed)
    while True:
        dtype: Any = rng.choice([*_DTYPES], p=[*_DTYPES.values()])
        use: Any = STORED if rng.random() < 0.3 else rng.choice([*LOSSES])
        widest = _WIDEST_LAYER if use in ("layer", "bias") else math.inf
        case, view = _case(rng)
        while not (_LEAST <= case.size <= _MOST and max(case.multiples) > 1 and view[-1] <= widest):
            case, view = _case(rng)
        sharing = "alone" if use == STORED else rng.choice([*_SHARING])
        yield Step(case, view, str(dtype), str(use), str(sharing))
