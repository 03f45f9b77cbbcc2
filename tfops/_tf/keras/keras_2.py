"""The layers whose arguments or results changed with Keras 3.

Where only the results differ, they are Keras 2's in a program that asks for Keras 2.
"""

import functools
import math
import os
import sys
from typing import Any

import keras

from tfops._tf.keras import crossing
from tfops._tf.keras.base_layer import Layer
from tfops._tf.keras.crossing import Function


def is_asked_for() -> bool:
    """TensorFlow's own two ways to get Keras 2."""
    return "tf_keras" in sys.modules or os.environ.get("TF_USE_LEGACY_KERAS") in ("1", "true", "True")


@keras.saving.register_keras_serializable("tfops", "hard_sigmoid")
def _gentle_hard_sigmoid(x: Any) -> Any:
    return keras.ops.clip(0.2 * x + 0.5, 0, 1)


def hard_sigmoid(x: Any) -> Any:
    """A line through (0, 0.5), clipped to 0 and 1. Its slope is 1/6, or in Keras 2 it is 1/5."""
    chosen = _gentle_hard_sigmoid if is_asked_for() else keras.activations.hard_sigmoid
    return crossing.of_keras(chosen)(x)


def activation(x: Any) -> Any:
    is_changed = isinstance(x, str) and x == "hard_sigmoid" and is_asked_for()
    return _gentle_hard_sigmoid if is_changed else x


def with_activations(constructor: Function) -> Function:
    @functools.wraps(constructor)
    def run(self: Any, *args: Any, **kwargs: Any) -> None:
        is_convolutional = constructor.__qualname__.startswith("ConvLSTM")
        if is_convolutional and len(args) < 8:
            kwargs.setdefault("recurrent_activation", "hard_sigmoid" if is_asked_for() else "sigmoid")
        kwargs = {key: activation(x) if "activation" in key else x for key, x in kwargs.items()}
        constructor(self, *map(activation, args), **kwargs)

    return run


class BatchNormalization(keras.layers.BatchNormalization, Layer):
    """On images, Keras 2's `fused` kernel keeps the unbiased variance, and Keras 3 the biased."""

    def __init__(self, axis: Any = -1, *args: Any, fused: bool | None = None, **kwargs: Any) -> None:
        for name in ("virtual_batch_size", "adjustment"):
            if kwargs.pop(name, None) is not None:
                raise TypeError(f"Keras 3's BatchNormalization has no `{name}`.")
        is_one = isinstance(axis, list | tuple) and len(axis) == 1
        crossing.making_variables(super().__init__)(axis[0] if is_one else axis, *args, **kwargs)
        self.fused = is_asked_for() and not self.synchronized if fused is None else fused

    @crossing.as_keras_code
    def call(self, inputs: Any, training: Any = None, mask: Any = None) -> Any:
        shape, rank = inputs.shape, inputs.ndim
        is_fused = self.fused and rank in (4, 5) and self.axis % rank in (1, rank - 1)
        if not (is_fused and training and self.trainable):
            return super().call(inputs, training, mask)
        kept = self.moving_variance * self.momentum
        outputs = super().call(inputs, training, mask)
        count = math.prod(shape) // shape[self.axis]
        self.moving_variance.assign_add((self.moving_variance - kept) / max(count - 1, 1))
        return outputs

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"fused": self.fused}


class SyncBatchNormalization(BatchNormalization):
    """There is one replica, whose statistics are those of all."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs | {"synchronized": True})


class MultiHeadAttention(keras.layers.MultiHeadAttention, Layer):
    """Subclasses that were written for Keras 2 build themselves by `_build_from_signature`."""

    _built_from_signature = False

    def build(self, query_shape: Any, value_shape: Any = None, key_shape: Any = None) -> None:
        if not self._built_from_signature and value_shape is not None:
            self._build_from_signature(query_shape, value_shape, key_shape)

    def _build_from_signature(self, query: Any, value: Any, key: Any = None) -> None:
        self._built_from_signature = True
        shapes = [getattr(x, "shape", x) for x in (query, value, key)]
        with keras.name_scope(self.name, caller=self):
            crossing.making_variables(super().build)(*shapes)
        self._name_weights()
