"""The functions of Keras 2's `backend`, on `tf`'s ops."""

import functools
from collections.abc import Callable
from typing import Any

import keras
import numpy as np

from tfops._tf.control.branches import cond
from tfops._tf.functions import ops, sampling
from tfops._tf.keras import crossing, probe
from tfops._tf.state import names
from tfops._tf.values import conversion
from tfops._tf.values.tensor import Tensor
from tfops._tf.variables.variable import Variable

# A string is the path of the same thing in Keras 3.
NAMES: dict[str, Any] = {
    "backend.name_scope": names.name_scope,
    "backend.relu": "activations.relu",
    "backend.softmax": "activations.softmax",
    "backend.binary_crossentropy": "ops.binary_crossentropy",
    "backend.categorical_crossentropy": "ops.categorical_crossentropy",
    "backend.sparse_categorical_crossentropy": "ops.sparse_categorical_crossentropy",
}
_SAME = """abs cos equal exp gather greater greater_equal less less_equal maximum minimum not_equal
    one_hot ones_like pow reshape round shape sigmoid sign sin square stack stop_gradient tanh tile
    transpose zeros_like""".split()
NAMES |= {f"backend.{name}": getattr(ops, name) for name in _SAME}


def _named(function: Callable[..., Any], name: str | None = None) -> Callable[..., Any]:
    NAMES[f"backend.{name or function.__name__.rstrip('_')}"] = function
    return function


def _float(dtype: Any) -> Any:
    return keras.config.floatx() if dtype is None else dtype


def _reduce(op: Any, dtype: Any, x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    x = ops.convert_to_tensor(x)
    casts = dtype == "bool" or (dtype is not None and x.dtype.is_bool)
    return op(ops.cast(x, dtype) if casts else x, axis, keepdims)


for _name in ("sum", "prod", "max", "min"):
    _named(functools.partial(_reduce, getattr(ops, f"reduce_{_name}"), None), _name)
for _name in ("any", "all"):
    _named(functools.partial(_reduce, getattr(ops, f"reduce_{_name}"), "bool"), _name)
_named(functools.partial(_reduce, ops.reduce_mean, "float32"), "mean")
_named(functools.partial(_reduce, ops.math_reduce_variance, "float32"), "var")
_named(functools.partial(_reduce, ops.math_reduce_std, "float32"), "std")

_SHORT: dict[str, Callable[..., Any]] = {
    "argmax": lambda x, axis=-1: ops.argmax(x, axis),
    "argmin": lambda x, axis=-1: ops.argmin(x, axis),
    "arange": lambda start, stop=None, step=1, dtype="int32": ops.cast(
        ops.range(start, stop, step), dtype
    ),
    "batch_flatten": lambda x: ops.reshape(x, [ops.shape(x)[0], -1]),
    "cast": lambda x, dtype: ops.cast(x, dtype),
    "cast_to_floatx": lambda x: ops.cast(x, _float(None)),
    "concatenate": lambda tensors, axis=-1: ops.concat(tensors, axis),
    "constant": lambda value, dtype=None, shape=None, name=None: ops.constant(
        value, _float(dtype), shape
    ),
    "count_params": lambda x: int(np.prod(tuple(x.shape))),
    "cumsum": lambda x, axis=0: ops.cumsum(x, axis),
    "dtype": lambda x: x.dtype.name,
    "elu": lambda x, alpha=1.0: ops.where(x > 0, x, alpha * ops.nn_elu(x)),
    "expand_dims": lambda x, axis=-1: ops.expand_dims(x, axis),
    "eye": lambda size, dtype=None, name=None: ops.eye(size, dtype=_float(dtype)),
    "flatten": lambda x: ops.reshape(x, [-1]),
    "int_shape": lambda x: tuple(x.shape),
    "is_sparse": lambda tensor: False,
    "l2_normalize": lambda x, axis=None: ops.math_l2_normalize(x, axis),
    "learning_phase": lambda: 0,
    "log": ops.math_log,
    "ndim": lambda x: len(x.shape),
    "permute_dimensions": lambda x, pattern: ops.transpose(x, pattern),
    "repeat": lambda x, n: ops.tile(ops.expand_dims(x, 1), [1, n, 1]),
    "repeat_elements": lambda x, rep, axis: ops.repeat(x, rep, axis),
    "reverse": lambda x, axes: ops.reverse(x, np.atleast_1d(axes)),
    "softplus": ops.math_softplus,
    "sqrt": lambda x: ops.sqrt(ops.maximum(x, 0)),
    "squeeze": lambda x, axis: ops.squeeze(x, [axis]),
    "update": lambda x, new_x: x.assign(new_x),
    "update_add": lambda x, increment: x.assign_add(increment),
    "update_sub": lambda x, decrement: x.assign_sub(decrement),
}
NAMES |= {f"backend.{name}": function for name, function in _SHORT.items()}


@_named
def get_value(x: Any) -> Any:
    return x.numpy() if isinstance(x, Tensor) or conversion.is_variable(x) else np.asarray(x)[()]


_named(get_value, "eval")


@_named
def batch_get_value(tensors: Any) -> list[Any]:
    return [*map(get_value, tensors)]


@_named
def set_value(x: Any, value: Any) -> None:
    x.assign(np.asarray(value, str(getattr(x.dtype, "name", x.dtype))))


@_named
def batch_set_value(tuples: Any) -> None:
    for x, value in tuples:
        set_value(x, value)


@_named
def variable(value: Any, dtype: Any = None, name: str | None = None, constraint: Any = None) -> Any:
    return Variable(value, dtype=_float(dtype), name=name, constraint=constraint)


@_named
def zeros(shape: Any, dtype: Any = None, name: str | None = None) -> Any:
    return variable(ops.zeros(shape, _float(dtype)), dtype, name)


@_named
def ones(shape: Any, dtype: Any = None, name: str | None = None) -> Any:
    return variable(ops.ones(shape, _float(dtype)), dtype, name)


@_named
def clip(x: Any, min_value: Any, max_value: Any) -> Tensor:
    x = x if min_value is None else ops.maximum(x, min_value)
    return x if max_value is None else ops.minimum(x, max_value)


@_named
def dot(x: Any, y: Any) -> Tensor:
    return ops.tensordot(x, y, [[len(x.shape) - 1], [max(len(y.shape) - 2, 0)]])


@_named
def batch_dot(x: Any, y: Any, axes: Any = None) -> Any:
    axes = (len(x.shape) - 1, max(len(y.shape) - 2, 1)) if axes is None else axes
    from_keras = keras.layers.Dot(axes, name="batch_dot")
    return crossing.of_keras(from_keras)([x, y])


@_named
def bias_add(x: Any, bias: Any) -> Tensor:
    return ops.add(x, bias)


@_named
def switch(condition: Any, then_expression: Any, else_expression: Any) -> Any:
    branches: Any = [
        x if callable(x) else lambda x=x: x for x in (then_expression, else_expression)
    ]
    condition = ops.cast(condition, ops.bool)
    if not condition.ndim:
        return cond(condition, *branches)
    x, y = (ops.convert_to_tensor(each()) for each in branches)
    return ops.where(condition[(..., *[None] * (x.ndim - condition.ndim))], x, y)


@_named
def in_train_phase(x: Any, alt: Any, training: Any = None) -> Any:
    training = probe.training() if training is None else training
    return switch(False if training is None else training, x, alt)


@_named
def dropout(x: Any, level: float, noise_shape: Any = None, seed: int | None = None) -> Tensor:
    return sampling.dropout(x, level, noise_shape, seed)


@_named
def random_normal(
    shape: Any, mean: float = 0.0, stddev: float = 1.0, dtype: Any = None, seed: int | None = None
) -> Tensor:
    return sampling.normal(shape, mean, stddev, _float(dtype), seed)


@_named
def random_uniform(
    shape: Any, minval: float = 0.0, maxval: float = 1.0, dtype: Any = None, seed: int | None = None
) -> Tensor:
    return sampling.uniform(shape, minval, maxval, _float(dtype), seed)
