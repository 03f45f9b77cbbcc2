"""Trains a small vision transformer on scikit-learn's digits.

`tile` copies the class token and the positions over the batch, `split` cuts queries, keys and
values apart, and `fill` gives the initial values.
"""

import argparse

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from tqdm import trange

import tfops

WIDTH, HEADS, LAYERS, CLASSES = 48, 4, 2, 10
PATCH, STRIDE = 4, 2  # Overlapping patches: nine to an 8 x 8 image.
BATCH = 64

Parameters = dict  # Nested, with arrays for leaves.


def to_patches(images: np.ndarray) -> np.ndarray:
    windows = np.lib.stride_tricks.sliding_window_view(images, (PATCH, PATCH), axis=(1, 2))
    patches = windows[:, ::STRIDE, ::STRIDE].reshape(len(images), -1, PATCH * PATCH)
    return (patches / 8 - 1).astype(np.float32)


def initialise(rng: np.random.Generator, patches: int) -> Parameters:
    def dense(inputs: int, outputs: int) -> Parameters:
        weights = rng.standard_normal((inputs, outputs), np.float32) / inputs**0.5
        return {"weights": weights, "bias": tfops.fill([outputs], 0.0)}

    def block() -> Parameters:
        return {
            "attention_gain": tfops.fill([WIDTH], 1.0),
            "qkv": dense(WIDTH, 3 * WIDTH),
            "mix": dense(WIDTH, WIDTH),
            "mlp_gain": tfops.fill([WIDTH], 1.0),
            "up": dense(WIDTH, 2 * WIDTH),
            "down": dense(2 * WIDTH, WIDTH),
        }

    return {
        "embed": dense(PATCH * PATCH, WIDTH),
        "class_token": tfops.fill([1, 1, WIDTH], 0.02),
        "positions": rng.standard_normal((1, patches + 1, WIDTH), np.float32),
        "blocks": [block() for _ in range(LAYERS)],
        "head": dense(WIDTH, CLASSES),
    }


def apply_dense(layer: Parameters, x: Array) -> Array:
    return x @ layer["weights"] + layer["bias"]


def apply_block(block: Parameters, x: Array) -> Array:
    qkv = apply_dense(block["qkv"], jax.nn.standardize(x) * block["attention_gain"])
    queries, keys, values = tfops.split(qkv.reshape(*x.shape[:2], 3 * HEADS, -1), 3, axis=2)
    attended = jax.nn.dot_product_attention(queries, keys, values)
    x = x + apply_dense(block["mix"], attended.reshape(x.shape))
    hidden = apply_dense(block["up"], jax.nn.standardize(x) * block["mlp_gain"])
    return x + apply_dense(block["down"], jax.nn.gelu(hidden))


@jax.jit
def classify(parameters: Parameters, patches: Array) -> Array:
    per_image = [len(patches), 1, 1]
    class_tokens = tfops.tile(parameters["class_token"], per_image)
    x = jnp.concatenate([class_tokens, apply_dense(parameters["embed"], patches)], axis=1)
    x = x + tfops.tile(parameters["positions"], per_image)
    for block in parameters["blocks"]:
        x = apply_block(block, x)
    return apply_dense(parameters["head"], jax.nn.standardize(x[:, 0]))


def train(patches: np.ndarray, labels: np.ndarray, steps: int) -> Parameters:
    rng = np.random.default_rng(0)
    parameters = initialise(rng, patches.shape[1])
    optimiser = optax.adamw(optax.cosine_onecycle_schedule(steps, 5e-3), weight_decay=0.05)
    state = optimiser.init(parameters)

    def loss(parameters: Parameters, patches: Array, labels: Array) -> Array:
        targets = optax.smooth_labels(jax.nn.one_hot(labels, CLASSES), 0.1)
        return optax.softmax_cross_entropy(classify(parameters, patches), targets).mean()

    @jax.jit
    def step(parameters: Parameters, state: optax.OptState, *batch: Array) -> tuple:
        value, gradients = jax.value_and_grad(loss)(parameters, *batch)
        updates, state = optimiser.update(gradients, state, parameters)
        return optax.apply_updates(parameters, updates), state, value

    progress = trange(steps, desc="Training", unit="step")
    for _ in progress:
        batch = rng.integers(len(labels), size=BATCH)
        parameters, state, value = step(parameters, state, patches[batch], labels[batch])
        progress.set_postfix(loss=f"{value:.3f}", refresh=False)
    return parameters


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=800, help="training steps (default: 800)")
    steps = parser.parse_args().steps
    if steps < 10:
        parser.error("--steps must be at least 10")

    digits = load_digits()
    seen, unseen, seen_labels, unseen_labels = train_test_split(
        to_patches(digits.images), digits.target, stratify=digits.target, random_state=0
    )
    parameters = train(seen, seen_labels, steps)
    accuracy = np.mean(np.argmax(classify(parameters, unseen), axis=1) == unseen_labels)
    print(f"Accuracy on {len(unseen)} held-out digits: {accuracy:.1%}")


if __name__ == "__main__":
    main()
