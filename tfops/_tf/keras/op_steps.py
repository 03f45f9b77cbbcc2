"""Makes an op on symbolic tensors a step of a functional model."""

from typing import Any

import keras
import numpy as np

from tfops._static.shape_values import is_shape_value
from tfops._tf.functions.border import to_array
from tfops._tf.keras import crossing, symbolic
from tfops._tf.values import conversion
from tfops._tf.values.tensor import Tensor


@keras.saving.register_keras_serializable("tfops")
class TFOp(keras.Operation):
    """Calls the function at `path` below `tf`."""

    def __init__(self, path: str, name: str | None = None) -> None:
        if path not in conversion.DEFERRED:  # The path may come from a file.
            raise ValueError(f"{path!r} is not an op of tfops.tf.")
        stem = f"tf.{path.removeprefix('Tensor.').strip('_')}"
        super().__init__(name=name or f"{stem}_{keras.backend.get_uid(stem)}")
        self.path, self._function = path, conversion.DEFERRED[path]

    def _run(self, *args: Any, **kwargs: Any) -> Any:
        return self._function(*crossing.for_users(args), **crossing.for_users(kwargs))

    def call(self, *args: Any, **kwargs: Any) -> Any:
        with crossing.running_users():
            return crossing.mapped(_for_the_next_step, self._run(*args, **kwargs))

    def compute_output_spec(self, *args: Any, **kwargs: Any) -> Any:
        with crossing.running_users():
            return symbolic.result_of(self._run, *args, **kwargs)

    def get_config(self) -> dict[str, Any]:
        return {"path": self.path, "name": self.name}


def _for_the_next_step(x: Any) -> Any:
    """Lengths stay tensors, and so stay static."""
    return x if isinstance(x, Tensor) and is_shape_value(x._value) else to_array(x)


def _storable(x: Any) -> Any:
    if isinstance(x, slice):
        return slice(*map(_storable, (x.start, x.stop, x.step)))
    if isinstance(x, Tensor):
        return np.asarray(x)
    return x if conversion.is_variable(x) else crossing.as_setting(x)


def apply(path: str, args: Any, kwargs: Any) -> Any:
    args, kwargs = crossing.mapped(_storable, (args, kwargs))
    if path == "Tensor.__getitem__":  # Keras does not look for tensors inside a slice.
        index = args[1] if isinstance(args[1], tuple) else (args[1],)
        parts = [[x.start, x.stop, x.step] if isinstance(x, slice) else x for x in index]
        return _Index()(args[0], *parts)
    return TFOp(path)(*args, **kwargs)


@keras.saving.register_keras_serializable("tfops", "TFIndex")
class _Index(TFOp):
    def __init__(self, path: str = "Tensor.__getitem__", name: str | None = None) -> None:
        super().__init__(path, name)

    def _run(self, x: Any, *parts: Any) -> Any:
        return super()._run(x, tuple(slice(*p) if type(p) is list else p for p in parts))


for _path, _function in conversion.DEFERRED.items():  # So that an op may be a layer's activation.
    keras.saving.register_keras_serializable("tfops.tf", _path)(_function)
