"""`tf.keras.Model` and `tf.keras.Sequential`."""

from typing import Any

import keras

from tfops._tf.keras import crossing
from tfops._tf.keras.base_layer import Layer
from tfops._tf.keras.hybrids import as_name
from tfops._tf.keras.training import Training


class Model(Training, keras.Model, Layer):
    """A Keras model whose `call` and steps are TensorFlow code."""

    _tfops_is_being_called = False

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        is_functional = cls is Model and _names_a_graph(args, kwargs)
        return Layer.__new__(Functional if is_functional else cls, *args, **kwargs)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if _names_a_graph(args, kwargs):
            _derive_from_functional(type(self))
            Functional.__init__(self, *args, **kwargs)
        else:
            keras.Model.__init__(self, **self._tfops_options(*args, **kwargs))

    def build(self, input_shape: Any = None) -> None:
        """If a subclass has no `build`, this traces its `call`, to build the layers in it."""
        self.built = True
        is_default = type(self).build is Model.build
        if input_shape is not None and is_default and not self._tfops_is_being_called:
            self.compute_output_shape(input_shape)

    def _tfops_run(self, *args: Any, **kwargs: Any) -> Any:
        self.__dict__["_tfops_is_being_called"] = True
        try:
            return super()._tfops_run(*args, **kwargs)
        finally:
            self.__dict__["_tfops_is_being_called"] = False

    def _set_save_spec(self, *specs: Any, **options: Any) -> None:
        """transformers calls this of Keras 2's, which matters only to a SavedModel."""

    build_from_config = Layer.build_from_config


def _names_a_graph(args: Any, kwargs: dict[str, Any]) -> bool:
    inputs = args[0] if args else kwargs.get("inputs")
    has_outputs = len(args) > 1 or "outputs" in kwargs
    return has_outputs and not isinstance(inputs, bool | None)


def _functional_class() -> Any:
    """Keras does not export it."""
    x = keras.Input([1], name="x")
    return type(keras.Model(x, keras.layers.Identity(name="y")(x), name="model"))


KerasFunctional = _functional_class()


def _settable_at_first(name: str) -> property:
    """A subclass may keep its symbolic tensors there, until it passes them to `Model`."""

    def read(self: Any) -> Any:
        try:
            return getattr(KerasFunctional, name).fget(self)
        except AttributeError:
            return vars(self).get(name)

    return property(read, lambda self, value: vars(self).update({name: value}))


class Functional(KerasFunctional, Model):  # type: ignore[misc, valid-type]
    """A model that is a graph of layers and ops."""

    add_loss = Layer.add_loss
    inputs, outputs = _settable_at_first("inputs"), _settable_at_first("outputs")

    def __init__(self, inputs: Any, outputs: Any, name: str | None = None, **kwargs: Any) -> None:
        crossing.making_variables(KerasFunctional.__init__)(
            self, inputs, outputs, as_name(name), **kwargs
        )


def _derive_from_functional(cls: type) -> None:
    """As in Keras, a subclass that gives `Model` inputs and outputs is functional from then on."""
    for each in cls.__mro__:
        if Model in each.__bases__ and not issubclass(each, KerasFunctional):
            each.__bases__ = tuple(Functional if x is Model else x for x in each.__bases__)


class Sequential(keras.Sequential, Model):
    """A stack of layers. As in Keras 2, one with no `Input` takes any shape that its layers do."""

    _tfops_has_input = False

    def add(self, layer: Any, rebuild: bool = True) -> None:
        shape = getattr(layer, "_batch_input_shape", None)
        if shape is not None and not (self._tfops_has_input or self.layers):
            self.add(keras.Input(batch_shape=shape, name=f"{layer.name}_input"))
        self._tfops_has_input |= isinstance(layer, keras.layers.InputLayer | keras.KerasTensor)
        super().add(layer, rebuild)

    def _tfops_run(self, *args: Any, **kwargs: Any) -> Any:
        self.built |= not self._tfops_has_input
        return super()._tfops_run(*args, **kwargs)

    compute_output_spec = Layer._tfops_traced_spec
