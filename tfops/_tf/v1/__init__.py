"""Where `tf.compat.v1` differs from `tf`."""
