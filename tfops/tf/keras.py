"""Keras 3 on JAX, name by name, with the habits of Keras 2."""

# `make generated` writes this file from the declarations in the private modules.

from tfops._tf.keras.loading import load as _load

_load(__name__)
