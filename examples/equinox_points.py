"""A small Equinox model that finds the outlier in a cloud of points.

No point is an outlier on its own, so `tile` hands each one a summary of its whole cloud.
"""

import equinox as eqx
import jax
import numpy as np
import optax
from jax import Array
from tqdm import trange

import tfops

POINTS, WIDTH = 24, 32


class OutlierFinder(eqx.Module):
    encode: eqx.nn.MLP
    score: eqx.nn.MLP

    def __init__(self, key: Array) -> None:
        first, second = jax.random.split(key)
        self.encode = eqx.nn.MLP(2, WIDTH, WIDTH, 1, tfops.nn.gelu, key=first)
        self.score = eqx.nn.MLP(2 * WIDTH, "scalar", WIDTH, 2, tfops.nn.gelu, key=second)

    def __call__(self, cloud: Array) -> Array:
        local = jax.vmap(self.encode)(cloud)
        summary = tfops.tile(tfops.reduce_mean(local, 0, keepdims=True), [tfops.shape(cloud)[0], 1])
        return jax.vmap(self.score)(tfops.concat([local, summary], 1))


def make_clouds(rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Tight clusters anywhere in the plane, each with one point moved away, and which that is."""
    clouds = rng.normal(size=(count, 1, 2)) + rng.normal(scale=0.15, size=(count, POINTS, 2))
    outliers, angles = rng.integers(POINTS, size=count), rng.uniform(0, 2 * np.pi, count)
    clouds[np.arange(count), outliers] += np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return clouds, outliers


def main() -> None:
    rng, model, optimiser = (
        np.random.default_rng(0),
        OutlierFinder(jax.random.key(0)),
        optax.adam(5e-3),
    )

    def loss(model: OutlierFinder, clouds: Array, outliers: Array) -> Array:
        scores = jax.vmap(model)(clouds)
        return optax.softmax_cross_entropy_with_integer_labels(scores, outliers).mean()

    @eqx.filter_jit
    def train_step(model: OutlierFinder, state: optax.OptState, *batch: Array) -> tuple:
        updates, state = optimiser.update(eqx.filter_grad(loss)(model, *batch), state)
        return eqx.apply_updates(model, updates), state

    state = optimiser.init(eqx.filter(model, eqx.is_array))
    for _ in trange(500, desc="Training"):
        model, state = train_step(model, state, *make_clouds(rng, 64))
    clouds, outliers = make_clouds(rng, 500)
    accuracy = np.mean(tfops.argmax(jax.vmap(model)(clouds), 1) == outliers)
    print(f"Accuracy on new clouds: {accuracy:.1%}")


if __name__ == "__main__":
    main()
