"""Keras 3 on JAX, with the habits of Keras 2. It has the names of the Keras that is installed."""

# `make generated` writes this file from the declarations in the private modules.

from tfops._tf.keras.loading import load as _load

_load(__name__)
