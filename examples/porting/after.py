"""Reads handwritten digits from their inked points, in JAX. It is the port of `before.py`."""

import jax
import numpy as np
from digits import load

import tfops
from tfops import tf

WIDTH = 64
Weights = dict[str, jax.Array]


def initial_weights() -> dict[str, tf.Tensor]:
    return {
        "first": tf.random.normal([3, WIDTH]),
        "second": tf.random.normal([2 * WIDTH, WIDTH], stddev=0.1),
        "kernel": tf.zeros([WIDTH, 10]),
        "bias": tf.zeros([10]),
    }


def read(weights: dict[str, tf.Tensor], points: tf.Tensor, lengths: tf.Tensor, rate: float = 0.0):
    features = describe(weights["first"], weights["second"], points, lengths)
    return tf.matmul(tf.nn.dropout(features, rate), weights["kernel"]) + weights["bias"]


def describe(first: tf.Tensor, second: tf.Tensor, points: tf.Tensor, lengths: tf.Tensor):
    count = tf.shape(points)[1]
    is_real = tf.sequence_mask(lengths, count, points.dtype)[:, :, tf.newaxis]
    each = tf.sin(tf.matmul(points, first)) * is_real
    whole = tf.tile(tf.reduce_sum(each, 1, keepdims=True) / 8, [1, count, 1])
    mixed = tf.nn.relu(tf.matmul(tf.concat([each, whole], -1), second))
    return tf.reduce_sum(mixed * is_real, 1) / tf.reduce_sum(is_real, 1)


def labelled_loss(logits: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    known = labels >= 0
    losses = tf.nn.sparse_softmax_cross_entropy_with_logits(tf.where(known, labels, 0), logits)
    counted = tf.cast(known, losses.dtype)
    return tf.reduce_sum(losses * counted) / tf.reduce_sum(counted)


def clipped(gradient: tf.Tensor) -> tf.Tensor:
    norm = tf.norm(gradient)
    return tf.cond(norm > 1, lambda: gradient / norm, lambda: gradient)


@jax.jit(static_argnames="rate")
def step(key: jax.Array, weights: Weights, batch: list[np.ndarray], rate: float) -> Weights:
    def loss(weights, points, lengths, labels):
        return labelled_loss(read(weights, points, lengths, rate), labels)

    gradients = jax.grad(tfops.port(loss, random=True), argnums=1)(key, weights, *batch)
    return jax.tree.map(lambda w, g: w - 0.1 * tfops.port(clipped)(g), weights, gradients)


def padded(clouds: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    lengths = np.int32([len(cloud) for cloud in clouds])
    points = [np.pad(cloud, [(0, lengths.max() - len(cloud)), (0, 0)]) for cloud in clouds]
    return np.stack(points), lengths


def main() -> None:
    (clouds, labels), (test_clouds, test_labels) = load()
    first_key, *keys = jax.random.split(jax.random.key(0), 1 + 1200)
    weights = tfops.port(initial_weights, random=True)(first_key)
    data = [*padded(clouds), labels]
    for turn, key in enumerate(keys):
        start = turn * 50 % len(labels)
        weights = step(key, weights, [x[start : start + 50] for x in data], 0.1)
    logits = tfops.port(read)(weights, *padded(test_clouds))
    print(f"Accuracy on held-out digits: {(logits.argmax(1) == test_labels).mean():.1%}")


if __name__ == "__main__":
    main()
