"""Imports Keras on its JAX backend, whatever the environment or Keras's own settings choose."""

import importlib
import os
from unittest import mock

from tfops._tf.advice import NO_KERAS


def load(module: str) -> None:
    """Fills the module of this name, and modules below it, with the names of `tf.keras`."""
    try:
        with mock.patch.dict(os.environ, KERAS_BACKEND="jax"):
            keras = importlib.import_module("keras")
    except ModuleNotFoundError as error:
        if error.name != "keras":
            raise
        raise ImportError(f"tf.keras is not available. {NO_KERAS}") from None
    if (backend := keras.backend.backend()) != "jax":
        raise ImportError(
            f"tf.keras needs Keras on JAX, but Keras has been imported with its {backend} backend. "
            "Set KERAS_BACKEND=jax, or use tf.keras before anything else imports Keras."
        )
    importlib.import_module("tfops._tf.keras.namespace").fill(module)
