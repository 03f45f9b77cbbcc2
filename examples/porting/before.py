"""Reads handwritten digits from their inked points, in TensorFlow. `after.py` is its port."""

import tensorflow as tf
from digits import load

WIDTH = 64


class Reader(tf.Module):
    def __init__(self) -> None:
        self.first = tf.Variable(tf.random.normal([3, WIDTH]))
        self.second = tf.Variable(tf.random.normal([2 * WIDTH, WIDTH], stddev=0.1))
        self.head = tf.keras.layers.Dense(10, kernel_initializer="zeros")
        self.head.build([WIDTH])

    def __call__(self, clouds: tf.RaggedTensor, rate: float = 0.0) -> tf.Tensor:
        points, lengths = clouds.to_tensor(), clouds.row_lengths()
        features = describe(self.first, self.second, points, lengths)
        return self.head(tf.nn.dropout(features, rate))


def describe(first: tf.Tensor, second: tf.Tensor, points: tf.Tensor, lengths: tf.Tensor):
    count = tf.shape(points)[1]
    is_real = tf.sequence_mask(lengths, count, points.dtype)[:, :, tf.newaxis]
    each = tf.sin(tf.matmul(points, first)) * is_real
    whole = tf.tile(tf.reduce_sum(each, 1, keepdims=True) / 8, [1, count, 1])
    mixed = tf.nn.relu(tf.matmul(tf.concat([each, whole], -1), second))
    return tf.reduce_sum(mixed * is_real, 1) / tf.reduce_sum(is_real, 1)


def labelled_loss(logits: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    known = labels >= 0
    logits, labels = tf.boolean_mask(logits, known), tf.boolean_mask(labels, known)
    return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))


def clipped(gradient: tf.Tensor) -> tf.Tensor:
    norm = tf.norm(gradient)
    if norm > 1:
        gradient = gradient / norm
    return gradient


@tf.function(reduce_retracing=True)
def step(model: Reader, clouds: tf.RaggedTensor, labels: tf.Tensor, rate: float) -> None:
    weights = [model.first, model.second, *model.head.weights]
    with tf.GradientTape() as tape:
        loss = labelled_loss(model(clouds, rate), labels)
    for weight, gradient in zip(weights, tape.gradient(loss, weights), strict=True):
        weight.assign_sub(0.1 * clipped(gradient))


def main() -> None:
    (clouds, labels), (test_clouds, test_labels) = load()
    tf.random.set_seed(0)
    model = Reader()
    data = tf.data.Dataset.from_tensor_slices((tf.ragged.constant(clouds, ragged_rank=1), labels))
    for batch in data.batch(50).repeat(40):
        step(model, *batch, 0.1)
    logits = model(tf.ragged.constant(test_clouds, ragged_rank=1))
    print(f"Accuracy on held-out digits: {(logits.numpy().argmax(1) == test_labels).mean():.1%}")


if __name__ == "__main__":
    main()
