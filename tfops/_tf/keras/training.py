"""Runs TensorFlow's form of `train_step`, `test_step` and `predict_step` in Keras's loops.

On JAX, Keras takes the arrays out of the variables and passes them from step to step. Our steps
put them back, and run as a `tf.function`, as they do on TensorFlow.
"""

import functools
import inspect
import types
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar

import keras
import numpy as np

from tfops._tf.control.function import function
from tfops._tf.control.tape import GradientTape
from tfops._tf.functions import ops
from tfops._tf.keras import bridge, crossing
from tfops._tf.keras.base_layer import Layer
from tfops._tf.keras.crossing import Border, Function
from tfops._tf.values.tensor import Tensor

_Base = keras.Model if TYPE_CHECKING else object
_COMPILE, _FUNCTIONS = (
    inspect.signature(keras.Model.compile),
    {"loss", "metrics", "weighted_metrics"},
)


def _on_arrays(x: Any) -> Any:
    x = crossing.as_operand(x)
    is_users = inspect.isfunction(x) and not str(x.__module__).startswith("keras.")
    return crossing.of_users(x) if is_users else x


def _on_host(x: Any) -> Any:
    return np.asarray(x) if isinstance(x, Tensor) else x


def _without_rehearsal(name: str) -> Function:
    """Before its first step Keras traces `call` and builds the optimizer, to find the variables.

    A model with steps of its own may have no `call`, so it is shown an empty model until it asks
    for the step, and the first step makes the variables.
    """
    method = getattr(keras.Model, name)

    @functools.wraps(method)
    def run(self: "Training", *args: Any, **kwargs: Any) -> Any:
        idle = dict.fromkeys(
            ["_tfops_run", "compute_loss", "compute_metrics"], lambda *_, **__: None
        )
        hidden = {**idle, "optimizer": None}
        own = {name: x for name, x in vars(self).items() if name in hidden}
        self.__dict__.update(hidden, _tfops_hidden=(hidden, own))
        try:
            args, kwargs = crossing.mapped(_on_host, (args, kwargs))
            return getattr(super(Training, self), name)(*args, **kwargs)
        finally:
            self._tfops_end_rehearsal()

    return run


class Training(_Base):  # type: ignore[misc, valid-type]
    """What `Model` has besides a layer's methods."""

    _BORDERS: ClassVar = Layer._BORDERS | {"compute_loss": Border(), "compute_metrics": Border()}

    fit, evaluate, predict, train_on_batch, test_on_batch, predict_on_batch = map(
        _without_rehearsal,
        "fit evaluate predict train_on_batch test_on_batch predict_on_batch".split(),
    )

    def _tfops_end_rehearsal(self) -> None:
        hidden, own = self.__dict__.pop("_tfops_hidden", ((), {}))
        for name in hidden:
            del self.__dict__[name]
        self.__dict__.update(own)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "steps_per_execution":  # It is only a hint, and would change what a step is.
            value = 1
        super().__setattr__(name, crossing.mirrored(value) if name == "optimizer" else value)

    @functools.wraps(keras.Model.compile)
    def compile(self, *args: Any, **kwargs: Any) -> None:
        """A function of the user's that is a loss or a metric gets tensors too."""
        options = _COMPILE.bind(self, *args, **kwargs).arguments
        given = {key: options[key] for key in options.keys() & _FUNCTIONS}
        del options["self"]
        super().compile(**options | crossing.mapped(_on_arrays, given))
        self.__dict__.update(_tfops_compiled_with=given, loss=given.get("loss"))

    def get_compile_config(self) -> dict[str, Any]:
        given = vars(self).get("_tfops_compiled_with", {})
        return super().get_compile_config() | keras.saving.serialize_keras_object(given)

    def compile_from_config(self, config: dict[str, Any]) -> None:
        if type(self).compile is not Training.compile:
            return super().compile_from_config(config)  # It says what such a model must do.
        self.compile(**keras.saving.deserialize_keras_object(config))
        if self.optimizer is not None and self.built:
            self.optimizer.build(self.trainable_variables)

    def _tfops_make(self, kind: str, force: bool) -> None:
        self._tfops_end_rehearsal()
        if getattr(self, f"{kind}_function") is not None and not force:
            return
        eager = getattr(self, f"{kind}_step")
        compiled = function(eager)

        def step(state: tuple[list[Any], ...], batches: Iterator[Any]) -> Any:
            if any(state):
                for variables, arrays in zip(self._tfops_variable_lists(kind), state, strict=True):
                    for variable, array in zip(variables, arrays, strict=True):
                        bridge.store(variable, array)
            data = crossing.mapped(_as_data, next(batches))
            result = (eager if self.run_eagerly else compiled)(data)
            return crossing.for_keras(result), ([],) * len(state)

        setattr(self, f"{kind}_function", step)

    def _tfops_variable_lists(self, kind: str) -> Iterator[list[Any]]:
        yield from (self.trainable_variables, self.non_trainable_variables)
        if kind == "train":
            yield self.optimizer.variables
        if kind != "predict":
            yield self.metrics_variables

    def make_train_function(self, force: bool = False) -> None:
        self._tfops_make("train", force)

    def make_test_function(self, force: bool = False) -> None:
        self._tfops_make("test", force)

    def make_predict_function(self, force: bool = False) -> None:
        self._tfops_make("predict", force)

    def _tfops_noted(self, loss: Any, data: Any) -> Any:
        """Adds a batch's loss to the mean that the logs show."""
        rows = next(x for x in crossing.leaves(data) if x is not None).shape[0]
        tracker = keras.Model.metrics.fget(self)[0]
        crossing.of_keras(tracker.update_state)(loss, sample_weight=rows)
        return loss

    def _tfops_loss_of(self, data: Any, training: bool) -> tuple[Any, tuple[Any, ...]]:
        x, y, weights = keras.utils.unpack_x_y_sample_weight(data)
        batch = x, y, self(x, training=training), weights
        takes_training = "training" in inspect.signature(self.compute_loss).parameters
        loss = self.compute_loss(*batch, **({"training": training} if takes_training else {}))
        return self._tfops_noted(loss, x), batch

    def train_step(self, data: Any) -> Any:
        with GradientTape() as tape:
            loss, batch = self._tfops_loss_of(data, training=True)
            loss = self.optimizer.scale_loss(loss)
        if weights := self.trainable_weights:
            self.optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights, strict=True))
        return self.compute_metrics(*batch)

    def test_step(self, data: Any) -> Any:
        return self.compute_metrics(*self._tfops_loss_of(data, training=False)[1])

    def predict_step(self, data: Any) -> Any:
        return self(keras.utils.unpack_x_y_sample_weight(data)[0], training=False)

    def compiled_loss(
        self, y_true: Any, y_pred: Any, sample_weight: Any = None, regularization_losses: Any = None
    ) -> Tensor:
        """Keras 2's: the loss from `compile`, plus the `regularization_losses`."""
        own = crossing.of_keras(keras.Model.compute_loss)
        total = own(_WithLosses(self, regularization_losses), None, y_true, y_pred, sample_weight)
        return self._tfops_noted(total, y_pred)

    @property
    def compiled_metrics(self) -> Any:
        """Keras 2's, whose `update_state(y_true, y_pred)` updates the metrics from `compile`."""
        update = crossing.of_keras(keras.Model.compute_metrics)
        return types.SimpleNamespace(update_state=functools.partial(update, self, None))


class _WithLosses:
    """A model, but with other added losses."""

    def __init__(self, model: Any, losses: Any) -> None:
        self._model, self.losses = model, crossing.for_keras([*(losses or ())])

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)


def _as_data(x: Any) -> Any:
    return ops.convert_to_tensor(x) if isinstance(x, np.ndarray) else crossing.for_users(x)
