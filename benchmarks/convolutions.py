"""Transposed and 3-d convolutions of random layers, and their gradients, against TensorFlow's."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

import tfops
from benchmarks import peers
from benchmarks.race import Table, check_close, mean, noise, race
from benchmarks.shapes import Case

_LAYERS, _SEED = 16, 1  # The lowering was tuned on seed 0.
_MULTIPLY_ADDS, _MOST_ELEMENTS = (1e8, 4e9), 2**23


class Layer(NamedTuple):
    """`image` is on the side that has more pixels."""

    image: tuple[int, ...]
    filters: tuple[int, ...]
    stride: int

    @property
    def strided(self) -> tuple[int, ...]:
        sides = (side // self.stride for side in self.image[1:-1])
        return (self.image[0], *sides, self.filters[-1])

    def apply(self, library: Any, x: Any, filters: Any) -> Any:
        if len(self.image) == 4:
            return library.nn.conv2d_transpose(x, filters, self.image, self.stride)
        return library.nn.conv3d(x, filters, [1, *[self.stride] * 3, 1], "SAME")


def _draw(rng: np.random.Generator, rank: int) -> Layer:
    def one_of(*choices: int) -> int:
        return int(rng.choice(choices))

    while True:
        side, channels = (
            one_of(16, 32, 64, 128),
            (one_of(3, 16, 32, 64, 128), one_of(16, 32, 64, 128)),
        )
        depth = [one_of(8, 16, 32)] * (rank - 2)
        size, stride = (one_of(2, 3, 4, 5), 2) if rank == 2 else (one_of(3, 3, 5), one_of(1, 1, 2))
        image = (one_of(1, 2, 4, 8, 16, 32), *depth, side, side, channels[0])
        layer = Layer(image, (*[size] * rank, *channels), stride)
        work = math.prod(layer.strided) * math.prod(layer.filters[:-1])
        fits = max(math.prod(image), math.prod(layer.strided)) < _MOST_ELEMENTS
        if fits and _MULTIPLY_ADDS[0] <= work <= _MULTIPLY_ADDS[1]:
            return layer


def _speeds(layer: Layer, rounds: int) -> dict[str, float]:
    tf, is_transposed = peers.tf, len(layer.image) == 4
    given, result = (layer.image, layer.strided)[:: -1 if is_transposed else 1]
    arrays = [noise(shape) for shape in (given, layer.filters, result)]
    ours, theirs = partial(layer.apply, tfops), partial(layer.apply, tf)
    steps: dict[str, tuple[Callable[..., Any], ...]] = {
        "forward": (lambda x, w, g: ours(x, w), lambda x, w, g: theirs(x, w)),
        "gradient": (
            lambda x, w, g: jax.vjp(ours, x, w)[1](g),
            lambda x, w, g: tf.gradients(theirs(x, w), [x, w], g),
        ),
    }
    speeds = {}
    for name, (our_step, their_step) in steps.items():
        calls = {
            "tfops": partial(jax.jit(our_step), *map(jnp.array, arrays)),
            "TensorFlow": partial(
                tf.function(their_step, autograph=False), *map(tf.constant, arrays)
            ),
        }
        check_close(calls["tfops"](), calls["TensorFlow"](), 1e-4)
        times = race(calls, rounds)
        speeds[name] = times["TensorFlow"] / times["tfops"]
    return speeds


def against_tensorflow(_: list[Case], rounds: int) -> Iterator[Table]:
    rng = np.random.default_rng(_SEED)
    for rank, op in {2: "conv2d_transpose", 3: "conv3d"}.items():
        table = Table(f"{op}: speed against TensorFlow")
        for layer in (_draw(rng, rank) for _ in range(_LAYERS)):
            table.add(f"{layer.image} * {layer.filters} / {layer.stride}", _speeds(layer, rounds))
        figures = {"mean": mean, "worst": min}
        columns = {step: table.column(step) for step in ("forward", "gradient")}
        yield table.conclude(
            {f"{step}, {key}": f(x) for step, x in columns.items() for key, f in figures.items()}
        )
