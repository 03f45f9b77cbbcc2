"""A TensorFlow model that reads a handwritten digit from its inked points."""

import tensorflow as tf

WIDTH = 64


class Reader(tf.keras.Model):
    def __init__(self) -> None:
        super().__init__(name="reader")
        layers, wide = tf.keras.layers, tf.random_normal_initializer(stddev=1.0)
        self.embed = layers.Dense(WIDTH, tf.sin, kernel_initializer=wide, name="embed")
        self.mix = layers.Dense(WIDTH, "relu", name="mix")
        self.norm = layers.BatchNormalization(momentum=0.9, name="norm")
        self.dropout = layers.Dropout(0.1, name="dropout")
        self.head = layers.Dense(10, name="head")

    def call(self, points: tf.Tensor, lengths: tf.Tensor, training: bool = False) -> tf.Tensor:
        count = tf.shape(points)[1]
        is_real = tf.sequence_mask(lengths, count, points.dtype)[:, :, tf.newaxis]
        each = self.embed(points) * is_real
        whole = tf.tile(tf.reduce_sum(each, 1, keepdims=True) / 8, [1, count, 1])
        mixed = self.mix(tf.concat([each, whole], -1))
        features = tf.reduce_sum(mixed * is_real, 1) / tf.reduce_sum(is_real, 1)
        features = self.norm(features, training=training)
        return self.head(self.dropout(features, training=training))
