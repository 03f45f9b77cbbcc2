"""Grouped-query attention in Flax NNX, trained in bfloat16 to say a sequence backwards.

Eight query heads share two heads of keys and values. `tile` makes the copies, and its gradient sums
them in float32.
"""

import numpy as np
import optax
from flax import nnx
from jax import Array
from tqdm import trange

import tfops

SYMBOLS, LENGTH, HEADS, SHARED_HEADS, DEPTH = 16, 12, 8, 2, 8
WIDTH = HEADS * DEPTH


class GroupedQueryAttention(nnx.Module):
    def __init__(self, rngs: nnx.Rngs) -> None:
        outputs = (HEADS + 2 * SHARED_HEADS) * DEPTH
        self.project = nnx.Linear(WIDTH, outputs, dtype=tfops.bfloat16, rngs=rngs)

    def __call__(self, x: Array) -> Array:
        heads = tfops.reshape(self.project(x), [*x.shape[:2], -1, DEPTH])
        queries, *shared = tfops.split(heads, [HEADS, SHARED_HEADS, SHARED_HEADS], axis=2)
        keys, values = (tfops.tile(x, [1, 1, HEADS // SHARED_HEADS, 1]) for x in shared)
        scores = tfops.einsum("bqhd,bkhd->bhqk", queries, keys) / DEPTH**0.5
        attended = tfops.einsum("bhqk,bkhd->bqhd", tfops.nn.softmax(scores), values)
        return tfops.reshape(attended, tfops.shape(x))


class Reverser(nnx.Module):
    def __init__(self, rngs: nnx.Rngs) -> None:
        self.embed = nnx.Embed(SYMBOLS, WIDTH, dtype=tfops.bfloat16, rngs=rngs)
        self.positions = nnx.Param(tfops.random.stateless_normal([1, LENGTH, WIDTH], [0, 1]) / 4)
        self.attend = GroupedQueryAttention(rngs)
        self.read_out = nnx.Linear(WIDTH, SYMBOLS, dtype=tfops.bfloat16, rngs=rngs)

    def __call__(self, symbols: Array) -> Array:
        positions = tfops.tile(tfops.cast(self.positions, tfops.bfloat16), [len(symbols), 1, 1])
        return self.read_out(self.attend(self.embed(symbols) + positions))


@nnx.jit
def train_step(model: Reverser, optimiser: nnx.Optimizer, symbols: Array) -> Array:
    def loss(model: Reverser) -> Array:
        logits, answers = tfops.cast(model(symbols), tfops.float32), tfops.reverse(symbols, [1])
        return optax.softmax_cross_entropy_with_integer_labels(logits, answers).mean()

    value, gradients = nnx.value_and_grad(loss)(model)
    optimiser.update(model, gradients)
    return value


def main() -> None:
    rng, model = np.random.default_rng(0), Reverser(nnx.Rngs(0))
    optimiser = nnx.Optimizer(model, optax.adam(5e-3), wrt=nnx.Param)
    for _ in trange(200, desc="Training"):
        train_step(model, optimiser, rng.integers(SYMBOLS, size=(64, LENGTH)))
    unseen = rng.integers(SYMBOLS, size=(256, LENGTH))
    accuracy = np.mean(tfops.argmax(model(unseen), -1) == unseen[:, ::-1])
    print(f"Accuracy on new sequences: {accuracy:.1%}")


if __name__ == "__main__":
    main()
