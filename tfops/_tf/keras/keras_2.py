"""The layers whose arguments or results changed with Keras 3.

Where only the results differ, they are Keras 2's in a program that asks for Keras 2.
"""

import functools
import inspect
import math
import os
import sys
from typing import Any, ClassVar

import jax
import keras

from tfops._tf.keras import crossing, probe
from tfops._tf.keras.base_layer import Layer
from tfops._tf.keras.crossing import Border, Function
from tfops._tf.keras.hybrids import Shape
from tfops._tf.values.tensor_shape import TensorShape


def is_asked_for() -> bool:
    """TensorFlow's own two ways to get Keras 2."""
    return "tf_keras" in sys.modules or os.environ.get("TF_USE_LEGACY_KERAS") in (
        "1",
        "true",
        "True",
    )


@keras.saving.register_keras_serializable("tfops", "hard_sigmoid")
def _gentle_hard_sigmoid(x: Any) -> Any:
    return keras.ops.clip(0.2 * x + 0.5, 0, 1)


def hard_sigmoid(x: Any) -> Any:
    """A line through (0, 0.5), clipped to 0 and 1. Its slope is 1/6, or in Keras 2 it is 1/5."""
    chosen = _gentle_hard_sigmoid if is_asked_for() else keras.activations.hard_sigmoid
    return crossing.of_keras(chosen)(x)


def _activation(x: Any) -> Any:
    is_changed = isinstance(x, str) and x == "hard_sigmoid" and is_asked_for()
    return _gentle_hard_sigmoid if is_changed else x


def _with_activations(constructor: Function) -> Function:
    @functools.wraps(constructor)
    def run(self: Any, *args: Any, **kwargs: Any) -> None:
        is_convolutional = constructor.__qualname__.startswith("ConvLSTM")
        if is_convolutional and len(args) < 8:
            kwargs.setdefault(
                "recurrent_activation", "hard_sigmoid" if is_asked_for() else "sigmoid"
            )
        kwargs = {key: _activation(x) if "activation" in key else x for key, x in kwargs.items()}
        constructor(self, *map(_activation, args), **kwargs)

    return run


class BatchNormalization(keras.layers.BatchNormalization, Layer):
    """On images, Keras 2's `fused` kernel keeps the unbiased variance, and Keras 3 the biased."""

    fused = False

    def __init__(
        self, axis: Any = -1, *args: Any, fused: bool | None = None, **kwargs: Any
    ) -> None:
        for name in ("virtual_batch_size", "adjustment"):
            if kwargs.pop(name, None) is not None:
                raise TypeError(f"Keras 3's BatchNormalization has no `{name}`.")
        is_synchronized = kwargs.pop("synchronized", False)  # JAX's statistics always are.
        is_one = isinstance(axis, list | tuple) and len(axis) == 1
        crossing.making_variables(super().__init__)(axis[0] if is_one else axis, *args, **kwargs)
        self.fused = is_asked_for() and not is_synchronized if fused is None else fused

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


def _with_more_batch_axes(convolution: Any) -> dict[str, Function]:
    """Methods by which a convolution takes any number of axes before the spatial ones."""

    def split(self: Any, shape: Any) -> tuple[Any, Any]:
        count = max(len(shape) - len(self.kernel_size) - 1, 1)
        return tuple(shape[:count]), tuple(shape[count:])

    def call(self: Any, inputs: Any) -> Any:
        batch, rest = split(self, inputs.shape)
        if len(batch) == 1:
            return convolution.call(self, inputs)
        outputs = convolution.call(self, inputs.reshape(math.prod(batch), *rest))
        return outputs.reshape(*batch, *outputs.shape[1:])

    def compute_output_shape(self: Any, input_shape: Any) -> Any:
        batch, rest = split(self, input_shape)
        return Shape((*batch, *convolution.compute_output_shape(self, (None, *rest))[1:]))

    return {"call": crossing.as_keras_code(call), "compute_output_shape": compute_output_shape}


def _passing_masks(constructor: Function) -> Function:
    @functools.wraps(constructor)
    def run(self: Any, *args: Any, **kwargs: Any) -> None:
        constructor(self, *args, **kwargs)
        self.supports_masking |= is_asked_for()

    return run


def _from_inputs_too(method: Function) -> Function:
    def get_initial_state(
        self: Any, inputs: Any = None, batch_size: Any = None, dtype: Any = None
    ) -> Any:
        if batch_size is None:  # In Keras 3, the first argument is the size.
            first = crossing.leaves(inputs)[0]
            batch_size = first.shape[0] if getattr(first, "ndim", 0) else first
        if dtype is not None and dtype != self.compute_dtype:
            raise TypeError(f"the state of {self.name!r} is {self.compute_dtype}, not {dtype!r}.")
        return method(self, int(batch_size))

    return crossing.as_keras_code(get_initial_state, crossing.as_setting)


def changes(original: Any) -> dict[str, Function]:
    """The methods that our subclass of one of Keras's classes has in the place of its own."""
    layers, found = keras.layers, {}
    if "activation" in inspect.signature(original.__init__).parameters:
        found["__init__"] = _with_activations(crossing.making_variables(original.__init__))
    if original in (layers.RNN, layers.Bidirectional, layers.TimeDistributed):
        found["__init__"] = _passing_masks(crossing.making_variables(original.__init__))
    if original in (layers.Conv1D, layers.Conv2D, layers.Conv3D):
        found |= _with_more_batch_axes(original)
    if "get_initial_state" in vars(original):
        found["get_initial_state"] = _from_inputs_too(original.get_initial_state)
    return found


class Softmax(keras.layers.Softmax, Layer):
    """A row that is masked whole is zeros in Keras 3, and evenly spread in Keras 2."""

    @crossing.as_keras_code
    def call(self, inputs: Any, mask: Any = None) -> Any:
        if mask is None or not is_asked_for():
            return super().call(inputs, mask)
        penalty = -65504 if inputs.dtype == "float16" else -1e9
        return super().call(inputs + (1 - keras.ops.cast(mask, inputs.dtype)) * penalty)


def _with_five_arguments(method: Function) -> Function:
    of_arrays, count = crossing.of_users(method), len(inspect.signature(method).parameters)
    return functools.wraps(method)(lambda *args, **kwargs: of_arrays(*args[:count], **kwargs))


class MultiHeadAttention(keras.layers.MultiHeadAttention, Layer):
    """Subclasses that were written for Keras 2 override the two methods with an underscore."""

    _BORDERS: ClassVar = Layer._BORDERS | {"_compute_attention": Border(None, _with_five_arguments)}
    _built_from_signature = False

    def __init_subclass__(cls, **kwargs: Any) -> None:
        if "build" not in vars(cls) and "value" not in inspect.signature(cls.call).parameters:
            cls.build = Layer.build  # type: ignore[assignment, method-assign]
        super().__init_subclass__(**kwargs)

    def build(self, query_shape: Any, value_shape: Any = None, key_shape: Any = None) -> None:  # type: ignore[override]
        if not self._built_from_signature and value_shape is not None:
            self._build_from_signature(query_shape, value_shape, key_shape)

    def _build_from_signature(self, query: Any, value: Any, key: Any = None) -> None:
        self._built_from_signature = True
        given = query, value, value if key is None else key
        shapes = [TensorShape(getattr(x, "shape", x)) for x in given]
        self._query_shape, self._value_shape, self._key_shape = shapes
        with keras.name_scope(self.name, caller=self):
            crossing.making_variables(super().build)(*shapes)
        self._tfops_name_weights()
        for each in vars(self).values():
            if isinstance(each, keras.Layer):
                crossing.mirrored(each)

    @crossing.as_keras_code
    @functools.wraps(keras.layers.MultiHeadAttention.call)
    def call(self, *args: Any, **kwargs: Any) -> Any:
        """Keras 3 takes the masks off its arguments, and the next layer would miss them."""
        arrays = [x for x in (*args, *kwargs.values()) if isinstance(x, jax.Array)]
        masks = [*map(probe.mask_of, arrays)]
        result = super().call(*args, **kwargs)
        for array, mask in zip(arrays, masks, strict=True):
            if mask is not None:
                probe.set_mask(array, mask)
        return result
