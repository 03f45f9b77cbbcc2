"""The same work in TensorFlow, PyTorch and NumPy. They race on CPU, where all of them run."""

import os
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from benchmarks.shapes import Case

# Idle OpenMP threads would spin into the next contender's time.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

ON_CPU = jax.default_backend() == "cpu"
if ON_CPU:  # Elsewhere they need not be installed.
    # PyTorch goes first: its CUDA builds can crash when loaded after TensorFlow.
    import torch  # isort: skip
    import tensorflow as tf

    tf.config.set_visible_devices([], "GPU")

Calls = dict[str, Callable[[], Any]]


def to_torch(x: np.ndarray) -> Any:
    return torch.tensor(x.astype(np.float32)).to(getattr(torch, x.dtype.name))


def to_numpy(x: Any) -> Any:
    if isinstance(x, list | tuple):
        return [to_numpy(entry) for entry in x]
    return np.asarray(x.float() if hasattr(x, "float") else x).astype(np.float32, copy=False)


def torch_gradient(case: Case, g: np.ndarray) -> Callable[[], Any]:
    x, cotangent = to_torch(np.zeros(case.shape, g.dtype)).requires_grad_(), to_torch(g)
    tiled = x.tile(case.multiples)
    return lambda: torch.autograd.grad(tiled, x, cotangent, retain_graph=True)[0]


def gradients(case: Case, g: np.ndarray) -> Calls:
    """Each peer's own rule for tile's gradient, with no forward pass."""
    if not ON_CPU:
        return {}
    tf_x, tf_g = tf.constant(np.zeros(case.shape, g.dtype)), tf.constant(g)

    @tf.function(autograph=False)
    def tf_gradient(x: tf.Tensor, g: tf.Tensor) -> tf.Tensor:
        return tf.gradients(tf.tile(x, case.multiples), x, g)[0]

    graph = tf_gradient.get_concrete_function(tf_x, tf_g)
    return {
        "TensorFlow": lambda: graph(tf_x, tf_g),
        "PyTorch": torch_gradient(case, g),
        "NumPy": lambda: case.sum_copies(g, np.float32).astype(g.dtype, copy=False),
    }


def tiles(x: np.ndarray, multiples: tuple[int, ...]) -> Calls:
    if not ON_CPU:
        return {}
    tf_x, torch_x = tf.constant(x), to_torch(x)
    return {
        "TensorFlow": lambda: tf.tile(tf_x, multiples),
        "PyTorch": lambda: torch_x.tile(multiples),
        "NumPy": lambda: np.tile(x, multiples),
    }
