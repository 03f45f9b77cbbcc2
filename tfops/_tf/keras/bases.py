"""The base classes of `tf.keras`, other than layers and models."""

import functools
from collections.abc import Iterable
from typing import Any, ClassVar

import keras

from tfops._tf.control.tape import GradientTape
from tfops._tf.keras import crossing
from tfops._tf.keras.base_layer import new_weight, weight_options
from tfops._tf.keras.crossing import Border, Bordered, Function
from tfops._tf.keras.hybrids import as_name
from tfops._tf.keras.weights import Weight, as_weight
from tfops._tf.state import ledgers
from tfops._tf.values import conversion, nest

_CONSTRUCTOR = {"__init__": Border(crossing.making_variables, None)}
_ON_SETTINGS = Border(lambda method: crossing.of_keras(method, crossing.as_setting))


class Initializer(Bordered, keras.Initializer):
    _BORDERS: ClassVar = _CONSTRUCTOR | {"__call__": _ON_SETTINGS}


class Regularizer(Bordered, keras.Regularizer):
    _BORDERS: ClassVar = _CONSTRUCTOR | {"__call__": Border()}


class Constraint(Bordered, keras.constraints.Constraint):
    _BORDERS: ClassVar = _CONSTRUCTOR | {"__call__": Border()}


class LearningRateSchedule(Bordered, keras.optimizers.schedules.LearningRateSchedule):
    _BORDERS: ClassVar = _CONSTRUCTOR | {"__call__": Border()}


class Reduction:
    """Keras 2's names for how a loss is reduced."""

    AUTO, NONE, SUM, SUM_OVER_BATCH_SIZE = "auto", "none", "sum", "sum_over_batch_size"


class Loss(Bordered, keras.Loss):
    _BORDERS: ClassVar = _CONSTRUCTOR | {"__call__": Border(), "call": Border()}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        is_of_keras_2 = bool(args) and args[0] in ("auto", "none", "sum", "sum_over_batch_size")
        order = ["reduction", "name"] if is_of_keras_2 else ["name", "reduction", "dtype"]
        options = dict(zip(order[: len(args)], args, strict=True), **kwargs)
        if options.get("reduction") == Reduction.AUTO:
            del options["reduction"]
        super().__init__(**crossing.for_keras(options) | {"name": as_name(options.get("name"))})


class Metric(Bordered, keras.Metric):
    _BORDERS: ClassVar = _CONSTRUCTOR | dict.fromkeys(
        ["update_state", "result", "reset_state"], Border()
    )

    def __init_subclass__(cls, **kwargs: Any) -> None:
        if "reset_states" in vars(cls) and "reset_state" not in vars(cls):  # Its older name.
            cls.reset_state = vars(cls)["reset_states"]
        super().__init_subclass__(**kwargs)

    def __init__(self, name: str | None = None, dtype: Any = None) -> None:
        super().__init__(name=name, dtype=crossing.as_operand(dtype))

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, crossing.mapped(_tracked, value))

    def add_weight(self, *args: Any, **kwargs: Any) -> Weight:
        options = {"initializer": "zeros", "dtype": self.dtype} | weight_options(args, kwargs)
        return new_weight(super().add_variable, options)

    def add_variable(self, *args: Any, **kwargs: Any) -> Weight:
        with ledgers.outside():
            return as_weight(super().add_variable(*args, **kwargs))

    def reset_states(self) -> None:
        keras.Metric.reset_state(self) if "reset_states" in vars(type(self)) else self.reset_state()

    @property
    def weights(self) -> list[Any]:
        return self.variables


def _tracked(x: Any) -> Any:
    return as_weight(x) if conversion.is_variable(x) else x


def _on_weights(method: Function) -> Function:
    """Keras's optimizers need their own kind of variable."""

    @functools.wraps(method)
    def run(*args: Any, **kwargs: Any) -> Any:
        return method(*crossing.mapped(_tracked, args), **crossing.mapped(_tracked, kwargs))

    return run


def _with_older_options(method: Function) -> Function:
    @functools.wraps(method)
    def run(self: Any, *args: Any, **kwargs: Any) -> None:
        if kwargs.pop("decay", None):
            raise TypeError(
                "Keras 3's optimizers have no `decay`. Pass as the learning rate "
                "tf.keras.optimizers.schedules.InverseTimeDecay(rate, 1, decay)."
            )
        for name in ("jit_compile", "is_legacy_optimizer"):
            kwargs.pop(name, None)
        if "lr" in kwargs:
            kwargs["learning_rate"] = kwargs.pop("lr")
        if "learning_rate" in kwargs:
            kwargs["learning_rate"] = _as_rate(kwargs["learning_rate"])
        method(self, *map(_as_rate, args[:1]), *args[1:], **kwargs)

    return run


def _as_rate(rate: Any) -> Any:
    if conversion.is_variable(rate):
        return lambda: crossing.as_operand(conversion.as_tensor(rate))
    return float(rate) if hasattr(rate, "__float__") else rate


class _Variables(list[Any]):
    """In Keras 2, `optimizer.variables` may be called."""

    def __call__(self) -> list[Any]:
        return self


class Optimizer(Bordered, keras.Optimizer):
    _BORDERS: ClassVar = {
        "__init__": Border(lambda f: _with_older_options(crossing.making_variables(f)), None),
        "build": Border(lambda f: _on_weights(crossing.making_variables(f)), _on_weights),
        "apply": Border(lambda f: _on_weights(crossing.of_keras(f))),
        "update_step": Border(),
        "scale_loss": Border(),
    }

    def __init__(self, learning_rate: Any = None, *args: Any, **kwargs: Any) -> None:
        if learning_rate is None or isinstance(learning_rate, str):
            raise TypeError(
                f"{type(self).__name__} is built on the insides of Keras 2's optimizers. Write it "
                "for Keras 3's: pass the learning_rate to Optimizer.__init__, and define "
                "update_step(gradient, variable, learning_rate)."
            )
        crossing.making_variables(super().__init__)(learning_rate, *args, **kwargs)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, crossing.mapped(_tracked, value))

    def add_variable(self, *args: Any, **kwargs: Any) -> Weight:
        return as_weight(crossing.making_variables(super().add_variable)(*args, **kwargs))

    @property
    def variables(self) -> list[Any]:
        return _Variables(super().variables)

    @property
    def lr(self) -> Any:
        return self.learning_rate

    @lr.setter
    def lr(self, rate: Any) -> None:
        self.learning_rate = rate

    def apply_gradients(
        self, grads_and_vars: Iterable[tuple[Any, Any]], name: str | None = None, **_: Any
    ) -> Any:
        pairs = [*grads_and_vars]
        self.apply([gradient for gradient, _ in pairs], [variable for _, variable in pairs])
        return self.iterations

    def compute_gradients(self, loss: Any, var_list: Any, tape: Any = None) -> list[Any]:
        """Keras 2's: pairs of a gradient and its variable. Without a `tape`, `loss` is called."""
        if tape is None and not callable(loss):
            raise ValueError("an optimizer needs the `tape` that recorded the loss, or a function.")
        tape = tape or GradientTape()
        if callable(loss):
            with tape:
                tape.watch([] if callable(var_list) else var_list)
                loss = loss()
        variables = nest.flatten(var_list() if callable(var_list) else var_list)
        return [*zip(tape.gradient(loss, variables), variables, strict=True)]

    def minimize(self, loss: Any, var_list: Any, tape: Any = None) -> None:
        """Keras 2's: one step down the gradient of `loss`."""
        self.apply_gradients(self.compute_gradients(loss, var_list, tape))
