"""`tf.keras.layers.Layer`, from which our form of each of Keras's layers derives too."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import jax
import keras

from tfops._core.dtypes import as_dtype, needs_x64
from tfops._tf.keras import crossing, layer_calls, symbolic
from tfops._tf.keras.crossing import Border, Function
from tfops._tf.keras.hybrids import Shape, as_name
from tfops._tf.keras.probe import unless_empty
from tfops._tf.keras.weights import Weight, as_weight
from tfops._tf.state import ledgers, names
from tfops._tf.state.scope import in_keras
from tfops._tf.values import conversion
from tfops._tf.values.tensor_shape import TensorShape
from tfops._tf.variables.module import Module, variables_of

_KERAS_2_WEIGHT = "name shape dtype initializer regularizer trainable constraint".split()
_KERAS_3_WEIGHT = "shape initializer dtype".split()
_WITHOUT_EFFECT = "use_resource synchronization aggregation collections caching_device".split()
_PLAIN = "builtins", "collections", "keras"  # The modules of the containers that Keras tracks.


def _shapes(kind: type, shapes: Any) -> Any:
    return keras.tree.map_shape_structure(lambda x: x if x is None else kind(x), shapes)


def _on_shapes(method: Function) -> Function:
    """A user's method that Keras calls with tuples."""

    @functools.wraps(method)
    def run(self: Any, *args: Any, **kwargs: Any) -> Any:
        if is_for_keras := in_keras.get():
            args = tuple(_shapes(TensorShape, x) for x in args)
            kwargs = {name: _shapes(TensorShape, x) for name, x in kwargs.items()}
        with crossing.running_users():
            result = method(self, *args, **kwargs)
        return crossing.for_keras(result) if is_for_keras else result

    return run


def _giving_shapes(method: Function) -> Function:
    of_tuples = crossing.of_keras(method, crossing.as_setting)

    @functools.wraps(method)
    def run(*args: Any, **kwargs: Any) -> Any:
        result = of_tuples(*args, **kwargs)
        return result if in_keras.get() else _shapes(Shape, result)

    return run


def _building(wrap: Callable[[Function], Function]) -> Callable[[Function], Function]:
    def decorate(method: Function) -> Function:
        build, signature = wrap(method), inspect.signature(method)

        @functools.wraps(method)
        def run(self: "Layer", *args: Any, **kwargs: Any) -> Any:
            with ledgers.outside(), keras.name_scope(self.name, caller=self):
                result = build(self, *args, **kwargs)
                self._tfops_finish_build(
                    [*signature.bind(self, *args, **kwargs).arguments.items()][1:]
                )
            return result

        return run

    return decorate


def _naming_weights(method: Function) -> Function:
    build = crossing.making_variables(method)

    def run(self: "Layer", *args: Any, **kwargs: Any) -> None:
        build(self, *args, **kwargs)
        self._tfops_name_weights()

    return run


def _masking(method: Function) -> Function:
    """Keras 2 passes None where Keras 3 passes a nest of them."""
    of_arrays = crossing.of_users(method)

    @functools.wraps(method)
    def run(self: Any, inputs: Any, mask: Any = None, **kwargs: Any) -> Any:
        return of_arrays(self, inputs, *([] if kwargs else [unless_empty(mask)]), **kwargs)

    return run


def weight_options(args: Any, kwargs: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `add_weight` by name, whether they are in Keras 2's order or Keras 3's."""
    order = _KERAS_2_WEIGHT if args and isinstance(args[0], str | None) else _KERAS_3_WEIGHT
    if len(args) > len(order) or kwargs.keys() & order[: len(args)]:
        raise TypeError("add_weight: there are too many arguments, or one is given twice.")
    given = dict(zip(order, args, strict=False)) | kwargs
    options = {k: x for k, x in given.items() if x is not None and k not in _WITHOUT_EFFECT}
    if isinstance(given.get("aggregation"), str):
        options["aggregation"] = given["aggregation"]
    if "experimental_autocast" in options:
        options["autocast"] = options.pop("experimental_autocast")
    if "dtype" in options:
        options["dtype"] = as_dtype(options["dtype"]).name
    options["shape"] = tuple(TensorShape(options.get("shape", ())))
    options["name"] = as_name(options.get("name"))
    return options


def new_weight(make: Callable[..., Any], options: dict[str, Any]) -> Weight:
    is_wide = "dtype" in options and needs_x64(as_dtype(options["dtype"]))
    with ledgers.outside(), jax.enable_x64(is_wide or jax.enable_x64.value):
        return as_weight(make(**options), f"{names.prefix()}{options['name'] or 'Variable'}")


class Layer(crossing.Bordered, keras.Layer, Module):
    """A Keras layer whose `call` and `build` are given tensors and `TensorShape`s.

    Its private names start with "_tfops", so that they are not those of a user's subclass.
    """

    _BORDERS: ClassVar = {
        "__init__": Border(crossing.making_variables, None),
        "build": Border(_building(_naming_weights), _building(_on_shapes)),
        "call": Border(users=layer_calls.of_users),
        "compute_mask": Border(users=_masking),
        "compute_output_shape": Border(_giving_shapes, _on_shapes),
        "get_initial_state": Border(),
    }
    _batch_input_shape = _initial_weights = _tfops_built_from = _tfops_first_call = None
    _tfops_has_run = False

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if crossing.is_users(vars(cls).get("call", Layer.call)) and "call" in vars(cls):
            cls.compute_output_spec = vars(cls).get("compute_output_spec", Layer._tfops_traced_spec)

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        # `keras.Layer`'s would forbid new variables after `build`, and Keras 2 allows them.
        try:
            return keras.Operation.__new__(cls, *args, **kwargs)
        except LookupError:  # It notes the arguments for `get_config`, which a decorator may hide.
            return object.__new__(cls)

    def __init__(
        self,
        trainable: bool = True,
        name: str | None = None,
        dtype: Any = None,
        dynamic: bool = False,
        **kwargs: Any,
    ) -> None:
        keras.Layer.__init__(self, **self._tfops_options(trainable, name, dtype, dynamic, **kwargs))

    def _tfops_options(
        self,
        trainable: bool = True,
        name: str | None = None,
        dtype: Any = None,
        dynamic: bool = False,
        *,
        input_dim: int | None = None,
        input_shape: Any = None,
        batch_size: int | None = None,
        batch_input_shape: Any = None,
        weights: Any = None,
        implementation: Any = None,
        **others: Any,
    ) -> dict[str, Any]:
        """Takes note of the arguments that only Keras 2 has, and gives the others."""
        if batch_input_shape is None and (input_shape is not None or input_dim is not None):
            batch_input_shape = batch_size, *([input_dim] if input_shape is None else input_shape)
        if batch_input_shape is not None:
            self._batch_input_shape = tuple(batch_input_shape)
        self.__dict__["_initial_weights"] = weights
        dtype = crossing.as_operand(dtype)
        return {"trainable": bool(trainable), "name": as_name(name), "dtype": dtype, **others}

    @property
    def name(self) -> str:
        return vars(self).get("_name") or self.__dict__["name"]  # Keras 2's place, or Keras 3's.

    @name.setter
    def name(self, name: str) -> None:
        self._name = name

    @property
    def _activity_regularizer(self) -> Any:  # Layers pass it on to their sublayers by this name.
        return self.activity_regularizer

    @_activity_regularizer.setter
    def _activity_regularizer(self, regularizer: Any) -> None:
        self.activity_regularizer = regularizer

    @property
    def name_scope(self) -> names.name_scope:
        return names.name_scope(self.name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "_name":
            value = as_name(value)
        if isinstance(value, Mapping | list) and type(value).__module__.split(".")[0] not in _PLAIN:
            object.__setattr__(self, name, value)  # Keras would copy it to a plain container.
            value = [x for x in crossing.leaves(value) if isinstance(x, keras.Layer | keras.Metric)]
            self._tfops_track(value)
        else:
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        # Keras would save the sublayers under this name, where it would not look for them itself.
        return [name for name in super().__dir__() if name != "submodules"]

    def _tfops_track(self, values: list[Any]) -> None:
        super().__setattr__("_tfops_tracked_once", values)
        del self.__dict__["_tfops_tracked_once"]

    def _tfops_adopt_variables(self) -> None:
        """Keras tracks only its own variables, and none that are inside a `tf.Module`."""
        attributes = crossing.leaves([*vars(self).values()])
        held = [x for x in attributes if isinstance(x, ledgers.Stored | Module)]
        found = map(as_weight, variables_of([x for x in held if not isinstance(x, keras.Layer)]))
        if weights := [x for x in found if isinstance(x, Weight)]:
            self._tfops_track(sorted(weights, key=lambda x: x._serial))
        for each in () if self.trainable else weights:
            each.trainable = False

    @property
    def variables(self) -> Any:
        self._tfops_adopt_variables()
        return super().variables

    @property
    def weights(self) -> list[Any]:
        self._tfops_adopt_variables()
        return super().weights

    losses = property(crossing.of_keras(keras.Layer.losses.fget))

    def add_loss(self, losses: Any, **kwargs: Any) -> None:
        found = [x for x in crossing.leaves(losses) if x is not None]
        if any(callable(x) or conversion.is_symbolic(x) for x in found):
            raise TypeError(
                "add_loss: Keras 3 takes neither a function nor a symbolic tensor. Call add_loss "
                "with a tensor inside a layer's `call`, or give the weight a regularizer."
            )
        with crossing.running_keras():
            super().add_loss([*map(keras.ops.convert_to_tensor, crossing.for_keras(found))])

    def add_update(self, updates: Any) -> None:
        for update in filter(callable, crossing.leaves(updates) if self.trainable else ()):
            update()

    def add_weight(self, *args: Any, **kwargs: Any) -> Weight:
        self._tfops_adopt_variables()  # So the weights are in the order of their making.
        return new_weight(super().add_weight, {"dtype": self.dtype} | weight_options(args, kwargs))

    def build(self, input_shape: Any = None) -> None:
        self.built = True

    def _tfops_finish_build(self, shapes: list[tuple[str, Any]]) -> None:
        self.built = True
        self.__dict__["_tfops_built_from"] = crossing.mapped(crossing.as_setting, dict(shapes))
        if (weights := self.__dict__.pop("_initial_weights", None)) is not None:
            self.set_weights(weights)

    def _tfops_name_weights(self) -> None:
        """Keras's layers are made of others of its own, whose weights are not yet ours."""
        for each in self.variables:
            below = f"/{each.path}".rpartition(f"/{self.name}/")[2].lstrip("/")
            as_weight(each, f"{names.prefix()}{below}")

    def get_build_config(self) -> dict[str, Any] | None:
        config: dict[str, Any] = (
            {} if self._tfops_first_call is None else {"call": self._tfops_first_call}
        )
        if (shapes := self._tfops_built_from) is not None and len(shapes) == 1:
            (config["input_shape"],) = shapes.values()
        elif shapes is not None:
            config["shapes_dict"] = shapes
        return config or None

    def build_from_config(self, config: dict[str, Any]) -> None:
        """The first call is made again, since it may make variables and build sublayers."""
        if "call" in config:
            call = keras.saving.deserialize_keras_object(config["call"])
            with names.name_scope(self.name), crossing.running_users():
                symbolic.rehearse(self._tfops_run, call)
        else:
            with crossing.running_keras():
                keras.Layer.build_from_config(self, config)

    def _tfops_traced_spec(self, *args: Any, **kwargs: Any) -> Any:
        with crossing.running_users():
            return symbolic.result_of(self._tfops_run, *args, **kwargs)

    @functools.wraps(keras.Layer.compute_output_shape)  # So Keras knows that it is not a shortcut.
    def compute_output_shape(self, input_shape: Any) -> Any:
        inputs = _shapes(keras.KerasTensor, crossing.for_keras(input_shape))
        with names.name_scope(self.name):
            return crossing.mapped(lambda y: y.shape, self._tfops_traced_spec(inputs))

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if needs_x64(as_dtype(self.compute_dtype)) and not jax.enable_x64.value:
            raise TypeError(
                f"the layer {self.name!r} computes in {self.compute_dtype}, and Keras can do that "
                'only after jax.config.update("jax_enable_x64", True).'
            )
        with names.name_scope(self.name):
            return self._tfops_run(*args, **kwargs)

    def _tfops_run(self, *args: Any, **kwargs: Any) -> Any:
        result = layer_calls.run(self, super().__call__, args, kwargs)
        if not self._tfops_has_run:
            outline = layer_calls.outline((args, kwargs))
            is_own = crossing.is_users(type(self).call)
            self.__dict__.update(_tfops_has_run=True, _tfops_first_call=outline if is_own else None)
            self._tfops_adopt_variables()
        return result
