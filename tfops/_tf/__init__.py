"""TensorFlow's surface over the ops, which `tfops.tf` makes public."""

from tfops._tf.functions import operators  # noqa: F401  (A tensor has no operators until this is imported.)
