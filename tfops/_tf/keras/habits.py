"""Names and arguments that Keras 2 has and Keras 3 has not."""

import inspect
from typing import Any

import keras

from tfops._tf.functions.sampling import set_seed
from tfops._tf.keras import bases, crossing, keras_2, models
from tfops._tf.keras.base_layer import Layer
from tfops._tf.keras.hybrids import as_name
from tfops._tf.keras.symbolic import as_symbolic
from tfops._tf.state import ledgers


def Input(
    shape: Any = None,
    batch_size: int | None = None,
    name: str | None = None,
    dtype: Any = None,
    *,
    batch_input_shape: Any = None,
    type_spec: Any = None,
    **kwargs: Any,
) -> Any:
    """Starts a functional model, and returns a symbolic tensor."""
    if type_spec is not None:
        batch_input_shape, dtype = type_spec.shape, type_spec.dtype
    if batch_input_shape is not None:
        kwargs["batch_shape"] = batch_input_shape
    shape = [shape] if isinstance(shape, int) else shape
    options = {"shape": shape, "batch_size": batch_size, "name": as_name(name), "dtype": dtype}
    return as_symbolic(keras.Input(**crossing.mapped(crossing.as_setting, options | kwargs)))


class Lambda(keras.layers.Lambda, Layer):
    """A layer that calls a function on tensors."""

    def call(self, inputs: Any, mask: Any = None, training: bool | None = None) -> Any:
        return super().call(inputs, mask, bool(training))


class InputSpec(keras.InputSpec):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*crossing.for_keras(args), **crossing.for_keras(kwargs))


def set_random_seed(seed: int) -> None:
    """Seeds Python, NumPy, Keras and `tf.random`."""
    keras.utils.set_random_seed(seed)
    set_seed(seed)


class LossScaleOptimizer(keras.optimizers.LossScaleOptimizer, bases.Optimizer):
    """Keras's assigns inside `lax.cond`, so this one takes its stateless way."""

    @crossing.as_keras_code
    def _step(self, grads: Any, variables: list[Any]) -> None:
        own, theirs = ([each.value for each in group] for group in (self.variables, variables))
        values = self.stateless_apply(own, grads, theirs)
        for group, arrays in zip((variables, self.variables), values, strict=True):
            for variable, array in zip(group, arrays, strict=True):
                variable.assign(array)

    def build(self, variables: Any) -> None:
        crossing.making_variables(super().build)(variables)
        self._built_for = tuple(map(ledgers.Key, variables))

    def apply(self, grads: Any, trainable_variables: Any = None) -> None:
        if not self.built:
            self.build(trainable_variables)
        keys = (
            self._built_for
            if trainable_variables is None
            else map(ledgers.Key, trainable_variables)
        )
        given = dict(zip(keys, grads, strict=True))
        if given.keys() - {*self._built_for}:
            raise ValueError("LossScaleOptimizer: it was built for other variables than these.")
        self._step([*map(given.get, self._built_for)], [key.variable for key in self._built_for])


def deserialize(config: Any, custom_objects: Any = None) -> Any:
    """Makes a layer. As in Keras 2, the `class_name` of one of Keras's own is enough."""
    own = {
        name: crossing.MIRRORS[x]
        for name, x in vars(keras.layers).items()
        if inspect.isclass(x) and x in crossing.MIRRORS
    }
    with ledgers.outside():
        return crossing.mirrored(keras.layers.deserialize(config, own | (custom_objects or {})))


REPLACEMENTS = {
    keras.optimizers.LossScaleOptimizer: LossScaleOptimizer,
    keras.layers.deserialize: deserialize,
    keras.Input: Input,
    keras.InputSpec: InputSpec,
    keras.layers.Lambda: Lambda,
    keras.layers.BatchNormalization: keras_2.BatchNormalization,
    keras.layers.MultiHeadAttention: keras_2.MultiHeadAttention,
    keras.layers.Softmax: keras_2.Softmax,
    keras.activations.hard_sigmoid: keras_2.hard_sigmoid,
}

# A string is the path of the same thing in Keras 3.
NAMES: dict[str, Any] = {
    "Input": Input,
    "models.Functional": models.Functional,
    "losses.Reduction": bases.Reduction,
    "utils.set_random_seed": set_random_seed,
    "layers.SyncBatchNormalization": keras_2.SyncBatchNormalization,
    "layers.AbstractRNNCell": "layers.Layer",
    "layers.experimental.EinsumDense": "layers.EinsumDense",
    "layers.experimental.SyncBatchNormalization": keras_2.SyncBatchNormalization,
    "optimizers.experimental.Optimizer": "optimizers.Optimizer",
    "experimental.CosineDecay": "optimizers.schedules.CosineDecay",
    "experimental.CosineDecayRestarts": "optimizers.schedules.CosineDecayRestarts",
}
for _name in "Adadelta Adagrad Adam AdamW Adamax Ftrl Nadam Optimizer RMSprop SGD".split():
    NAMES[f"optimizers.legacy.{_name}"] = f"optimizers.{_name}"
    NAMES[f"optimizers.experimental.{_name}"] = f"optimizers.{_name}"
for _name in dir(keras.layers):
    if _name.startswith("Random") or _name in (
        "CenterCrop",
        "Normalization",
        "Rescaling",
        "Resizing",
    ):
        NAMES[f"layers.experimental.preprocessing.{_name}"] = f"layers.{_name}"
for _name, _others in {
    "mean_squared_error": "mse MSE",
    "mean_absolute_error": "mae MAE",
    "mean_absolute_percentage_error": "mape MAPE",
    "mean_squared_logarithmic_error": "msle MSLE",
    "kl_divergence": "kld KLD kullback_leibler_divergence",
    "log_cosh": "logcosh",
}.items():
    for _other in _others.split():
        NAMES[f"losses.{_other}"] = NAMES[f"metrics.{_other}"] = f"losses.{_name}"
