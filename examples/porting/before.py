"""Trains the digit reader in TensorFlow's way. `tfops run before.py` runs it on JAX, unedited."""

import digits
import tensorflow as tf
from reader import Reader

tf.keras.utils.set_random_seed(0)
model, optimizer = Reader(), tf.keras.optimizers.Adam(0.003)


@tf.function
def step(points: tf.Tensor, lengths: tf.Tensor, labels: tf.Tensor) -> None:
    with tf.GradientTape() as tape:
        logits = model(points, lengths, training=True)
        loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
    weights = model.trainable_variables
    optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights, strict=True))


for batch in digits.batches():
    step(*batch)
digits.report(model)
