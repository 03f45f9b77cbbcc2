"""Variables that are both TensorFlow's and Keras's."""

import operator
from collections.abc import Callable
from typing import Any, Self

import jax
import keras

from tfops._tf.functions import operators
from tfops._tf.keras import bridge
from tfops._tf.keras.hybrids import DTypeName, Shape, as_name
from tfops._tf.state import ledgers
from tfops._tf.state.scope import in_keras
from tfops._tf.values.tensor import Tensor, wrap
from tfops._tf.variables.variable import Variable, serial_numbers


class Weight(Variable, keras.Variable):
    """A variable of either kind becomes one by `as_weight`. Keras's half holds the array."""

    trainable, constraint = keras.Variable.trainable, keras.Variable.constraint
    value = property(bridge.value)
    _store = bridge.assign

    @property
    def shape(self) -> Shape:
        return Shape(keras.Variable.shape.fget(self))

    @property
    def dtype(self) -> DTypeName:
        return DTypeName(keras.Variable.dtype.fget(self))

    def read_value(self) -> Tensor:
        return wrap(self.value)

    def assign(self, value: Any, *args: Any, **kwargs: Any) -> Self:
        if isinstance(value, Tensor) and not in_keras.get():
            return super().assign(value)
        self._store(value)  # Keras casts it.
        return self


def _for_either(name: str) -> Callable[..., Any]:
    def run(self: Weight, *args: Any, **kwargs: Any) -> Any:
        is_for_keras = in_keras.get() or any(isinstance(x, jax.Array) for x in args)
        return getattr(keras.Variable if is_for_keras else Variable, name)(self, *args, **kwargs)

    return run


for _name in ["assign_add", "assign_sub", *(f"__{name}__" for name in operators.METHODS)]:
    setattr(Weight, _name, _for_either(_name))
Weight.__iadd__, Weight.__isub__ = operator.add, operator.sub  # type: ignore[assignment]


def as_weight(variable: Any, name: str | None = None) -> Any:
    """Makes a variable into a `Weight`, in place. One of Keras's may be given a `name`."""
    if isinstance(variable, Weight):
        return variable
    if isinstance(variable, keras.Variable):
        variable._scoped_name, variable._serial = name or variable.path, next(serial_numbers)
        variable.__class__ = Weight
    elif variable.dtype != "string" and variable.shape.is_fully_defined():
        array, constraint = vars(variable).pop("_array"), variable.constraint
        options = {"trainable": variable.trainable, "name": as_name(variable._scoped_name)}
        variable.__class__ = Weight
        with ledgers.outside(), keras.name_scope("", override_parent=""):
            keras.Variable.__init__(variable, array, **options)
        variable.constraint = constraint
    return variable
