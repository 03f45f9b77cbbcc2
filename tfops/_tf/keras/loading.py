"""Starts Keras on its JAX backend, and lets it conclude that there is no TensorFlow."""

import contextlib
import importlib
import importlib.util
import os
import sys
from collections.abc import Iterator
from typing import Any

from tfops._tf.advice import NO_KERAS


@contextlib.contextmanager
def _replaced(mapping: Any, key: str, value: Any) -> Iterator[None]:
    before = {key: mapping[key]} if key in mapping else {}
    mapping[key] = value
    try:
        yield
    finally:
        mapping.pop(key, None)
        mapping.update(before)


def _without_tensorflow() -> contextlib.AbstractContextManager[None]:
    return _replaced(sys.modules, "tensorflow", None)  # An import then raises ImportError.


@contextlib.contextmanager
def starting(backend: str) -> Iterator[None]:
    """A block in which to import Keras."""
    with _without_tensorflow(), _replaced(os.environ, "KERAS_BACKEND", backend):
        yield


def settle(keras: Any) -> None:
    """Has Keras look for TensorFlow now, in vain. It looks once, and remembers the answer."""
    with _without_tensorflow():
        # Each of these asks whether its argument is a TensorShape.
        keras.KerasTensor([1], name="probe")
        keras.saving.serialize_keras_object(keras.regularizers.L2())


def load(module: str) -> None:
    """Fills the module of this name, and modules below it, with the names of `tf.keras`."""
    if importlib.util.find_spec("keras") is None:
        raise ImportError(f"tf.keras is not available. {NO_KERAS}")
    with starting("jax"):
        keras = importlib.import_module("keras")
    if (backend := keras.backend.backend()) != "jax":
        raise ImportError(
            f"tf.keras needs Keras on JAX, but Keras has been imported with its {backend} backend. "
            "Set KERAS_BACKEND=jax, or use tf.keras before anything else imports Keras."
        )
    if "tensorflow" not in sys.modules:  # Keras would import it, if it is installed.
        settle(keras)
    importlib.import_module("tfops._tf.keras.namespace").fill(module)
