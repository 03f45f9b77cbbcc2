"""Trains the digit reader in JAX's way, with optax and under `untile`. The model is not edited."""

import digits
import jax
import optax

import tfops

tfops.alias_tensorflow()
from reader import Reader  # noqa: E402

model = Reader()
model(*next(digits.batches())[:2])  # The first call makes the variables.
state, apply = tfops.purify(model, random=True)
optimizer = optax.adam(0.003)


@tfops.untile
def loss(weights, state, key, points, lengths, labels):
    logits, state = apply(key, state | {"trainable": weights}, points, lengths, training=True)
    return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean(), state


@jax.jit
def step(state, moments, key, batch):
    gradients, state = jax.grad(loss, has_aux=True)(state["trainable"], state, key, *batch)
    updates, moments = optimizer.update(gradients, moments)
    return state | {"trainable": optax.apply_updates(state["trainable"], updates)}, moments


moments = optimizer.init(state["trainable"])
for turn, batch in enumerate(digits.batches()):
    state, moments = step(state, moments, jax.random.key(turn), batch)
digits.report(lambda *inputs: apply(jax.random.key(0), state, *inputs)[0])
