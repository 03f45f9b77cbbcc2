"""Just enough of a neural network library to write each model in a few lines."""

import math
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax


class Net:
    """Hands out arrays by name, and makes those that it does not have yet."""

    def __init__(self, weights: dict[str, Any], inputs: dict[str, Any]) -> None:
        self.weights, self.inputs = weights, inputs

    def weight(self, name: str, *shape: int, scale: float = 1.0) -> Array:
        """An array to differentiate by: a parameter, or the output of layers before a block."""
        return _find(self.weights, name, shape, scale)

    def input(self, name: str, *shape: int) -> Array:
        return _find(self.inputs, name, shape, 1.0)

    def indices(self, name: str, limit: int, *shape: int) -> Array:
        """An input of whole numbers below `limit`, such as tokens or the ends of edges."""
        if name not in self.inputs:
            self.inputs[name] = _generator(name).integers(0, limit, shape, np.int32)
        return jnp.asarray(self.inputs[name])

    def kernel(self, name: str, *shape: int) -> Array:
        return self.weight(name, *shape, scale=math.prod(shape[:-1]) ** -0.5)

    def bias(self, name: str, width: int) -> Array:
        return self.weight(f"{name} bias", width, scale=0.1)

    def dense(self, name: str, x: Array, width: int) -> Array:
        return x @ self.kernel(name, x.shape[-1], width) + self.bias(name, width)

    def mlp(self, name: str, x: Array, *widths: int) -> Array:
        """Dense layers with a relu between each two."""
        for index, width in enumerate(widths):
            x = self.dense(f"{name} {index}", jax.nn.relu(x) if index else x, width)
        return x

    def conv(self, name: str, x: Array, taps: int, width: int, **options: Any) -> Array:
        kernel = self.kernel(name, *[taps] * (x.ndim - 2), x.shape[-1], width)
        return convolve(x, kernel, **options) + self.bias(name, width)

    def norm(self, name: str, x: Array, axes: Any = -1) -> Array:
        """Layer norm, or batch norm if `axes` are all but the last."""
        gain = 1 + self.weight(name, x.shape[-1], scale=0.1)
        return jax.nn.standardize(x, axes) * gain + self.bias(name, x.shape[-1])

    def lstm(self, name: str, xs: Array, width: int, reverse: bool = False) -> Array:
        """From and to [batch, time, features]."""
        recurrent = self.kernel(f"{name} state", width, 4 * width)

        def step(state: Any, x: Array) -> Any:
            enter, forget, new, leave = jnp.split(x + state[0] @ recurrent, 4, axis=-1)
            cell = jax.nn.sigmoid(forget) * state[1] + jax.nn.sigmoid(enter) * jnp.tanh(new)
            output = jax.nn.sigmoid(leave) * jnp.tanh(cell)
            return (output, cell), output

        start, gates = jnp.zeros((len(xs), width)), self.dense(name, xs, 4 * width)
        return lax.scan(step, (start, start), gates.swapaxes(0, 1), reverse=reverse)[1].swapaxes(
            0, 1
        )


def _generator(name: str) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(name.encode()))


def _find(arrays: dict[str, Any], name: str, shape: tuple[int, ...], scale: float) -> Array:
    if name not in arrays:
        arrays[name] = _generator(name).standard_normal(shape, np.float32) * np.float32(scale)
    return jnp.asarray(arrays[name])


def convolve(x: Array, kernel: Array, stride: int = 1, padding: Any = "SAME") -> Array:
    pixels = "HWD"[: x.ndim - 2]
    layouts = (f"N{pixels}C", f"{pixels}IO", f"N{pixels}C")
    return lax.conv_general_dilated(x, kernel, [stride] * len(pixels), padding, None, None, layouts)


def constant_image(latent: Array, kernel: Array, side: int, stride: int = 1) -> Array:
    """A padded convolution of a constant image: each tap's product, where that tap is inside."""
    taps = len(kernel)
    picks = jnp.eye(taps * taps).reshape(taps, taps, 1, -1)
    inside = convolve(jnp.ones((1, side, side, 1)), picks, stride)[0]
    products = jnp.einsum(
        "bc,tco->bto", latent[:, 0, 0], kernel.reshape(taps * taps, *kernel.shape[2:])
    )
    return jnp.einsum("hwt,bto->bhwo", inside, products)


def concat(*parts: Array) -> Array:
    return jnp.concatenate(parts, axis=-1)


class Model(NamedTuple):
    name: str
    forward: Callable[[Net], Array]
    by_hand: Callable[[Net], Array] | None = None

    def run(self, weights: Any, inputs: Any) -> Array:
        return self.forward(Net(weights, inputs))

    def arrays(self) -> tuple[dict[str, Array], dict[str, Array]]:
        net = Net({}, {})
        jax.eval_shape(lambda: self.forward(net))
        return jax.device_put((net.weights, net.inputs))


def loss_of(forward: Callable[[Net], Array]) -> Callable[[Any, Any], Array]:
    """The squared error against a target, so that no two outputs have the same gradient."""

    def loss(weights: Any, inputs: Any) -> Array:
        output = forward(Net(weights, inputs))
        target = jnp.arange(output.size, dtype=output.dtype).reshape(output.shape) / output.size
        return jnp.mean((output - target) ** 2)

    return loss
