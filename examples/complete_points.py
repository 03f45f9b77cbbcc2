"""Times a training step of a whole network with and without `tfops.untile`.

The network is PCN (Yuan et al., 2018), at its published widths. It sums up 2,048 scanned points in
a code of 1,024 numbers, and hands a copy of that code to each of the 16,384 points that it draws.
"""

import itertools

import jax
import numpy as np
from jax import Array

import tfops
from timing import report_gain

SCANNED, COARSE, PATCH = 2048, 1024, 4
WIDTHS = {
    "first": (3, 128, 256),
    "second": (2 * 256, 512, 1024),
    "coarse": (1024, 1024, 1024, 3 * COARSE),
    "fold": (2 + 3 + 1024, 512, 512, 3),
}

Layers = list[tuple[Array, Array]]


def initialise(rng: np.random.Generator, widths: tuple[int, ...]) -> Layers:
    return [
        (rng.standard_normal(shape, np.float32) / shape[0] ** 0.5, tfops.zeros([shape[1]]))
        for shape in itertools.pairwise(widths)
    ]


def mlp(layers: Layers, x: Array) -> Array:
    for index, (weights, bias) in enumerate(layers):
        x = (tfops.nn.relu(x) if index else x) @ weights + bias
    return x


def complete(parameters: dict[str, Layers], scan: Array) -> Array:
    local = mlp(parameters["first"], scan)
    summary = tfops.tile(tfops.reduce_max(local, 0, keepdims=True), [len(scan), 1])
    features = mlp(parameters["second"], tfops.concat([local, summary], 1))
    code = tfops.reduce_max(features, 0, keepdims=True)
    coarse = tfops.reshape(mlp(parameters["coarse"], code), [COARSE, 3])

    # A small square of points is folded into place around each coarse point.
    side = tfops.linspace(-0.05, 0.05, PATCH)
    square = tfops.reshape(tfops.stack(tfops.meshgrid(side, side), axis=-1), [-1, 2])
    centres = tfops.repeat(coarse, len(square), axis=0)
    squares = tfops.tile(square, [COARSE, 1])
    codes = tfops.tile(code, [len(centres), 1])
    return centres + mlp(parameters["fold"], tfops.concat([squares, centres, codes], 1))


def loss(parameters: dict[str, Layers], scan: Array, target: Array) -> Array:
    return tfops.reduce_mean((complete(parameters, scan) - target) ** 2)


def main() -> None:
    rng = np.random.default_rng(0)
    parameters = {name: initialise(rng, widths) for name, widths in WIDTHS.items()}
    clouds = (rng.standard_normal((n, 3), np.float32) for n in (SCANNED, COARSE * PATCH**2))
    args = jax.device_put((parameters, *clouds))

    plain, untiled = jax.jit(jax.grad(loss)), jax.jit(jax.grad(tfops.untile(loss)))
    print(
        f"\nA gradient step of PCN, which completes point clouds:\n{tfops.explain(untiled, *args)}"
    )
    x, y = (np.hstack([*map(np.ravel, jax.tree.leaves(f(*args)))]) for f in (plain, untiled))
    print(f"The gradients differ by {np.linalg.norm(x - y) / np.linalg.norm(x):.1e} of their norm")
    report_gain(plain, untiled, *args)


if __name__ == "__main__":
    main()
