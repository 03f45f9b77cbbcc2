"""Lets Keras start on JAX, and conclude that there is no TensorFlow."""

import importlib.abc
import os
import types
from typing import Any

import jax
import numpy as np

from tfops._tf.functions import helpers
from tfops._tf.keras import loading
from tfops._tf.state import scope


def executing_eagerly() -> bool:
    """`tf.executing_eagerly`, but true in Keras's own code, and in a step that is not compiled.

    Keras asks whichever `tensorflow` is imported, and takes a no with concrete inputs to mean that
    it is in a `tf.data` pipeline. Such a step is under `jax.grad` alone, so its ops do run at once.
    """
    if helpers.executing_eagerly() or scope.in_keras.get():
        return True
    now = scope.current()
    return not (
        now.is_graph or now.is_pure or isinstance(jax.lax.iota(np.int32, 1), jax.core.Tracer)
    )


class KerasLoader(importlib.abc.Loader):
    """Runs Keras's own loader, and leaves no trace on the module."""

    def __init__(self, loader: importlib.abc.Loader) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: types.ModuleType) -> None:
        assert module.__spec__ is not None
        module.__loader__ = module.__spec__.loader = self._loader
        # A script that asks for the TensorFlow backend wants the one that its `tf` works on.
        asked = os.environ.get("KERAS_BACKEND") or "tensorflow"
        with loading.starting("jax" if asked == "tensorflow" else asked):
            self._loader.exec_module(module)
        loading.settle(module)
