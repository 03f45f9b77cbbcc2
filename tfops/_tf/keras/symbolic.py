"""The symbolic tensors of functional models, and how to find what a function makes of them.

JAX has no unknown lengths. So a function is traced with two sizes for them, and a length of its
result is known if it is the same both times.
"""

from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import jax
import keras
import numpy as np

from tfops._tf.functions import operators, ops
from tfops._tf.functions.spec import TensorSpec
from tfops._tf.keras import probe
from tfops._tf.keras.hybrids import DTypeName, Shape
from tfops._tf.state import keys, ledgers
from tfops._tf.state.scope import in_keras
from tfops._tf.values import conversion, nest
from tfops._tf.values.tensor import Tensor, as_array, static_value, wrap

# Large sizes survive pooling, and small ones fit a table of positions.
_SIZES = (64, 128), (2, 4)


class Symbolic(keras.KerasTensor):
    """A `KerasTensor` with a tensor's shape, dtype and operators."""

    # If its value follows from shapes alone, that value for each size of the unknown lengths.
    examples: dict[int, np.ndarray] | None = None
    __array_priority__ = 100
    __hash__ = object.__hash__

    @property
    def shape(self) -> Shape:
        return Shape(super().shape)

    @property
    def dtype(self) -> DTypeName:
        return DTypeName(super().dtype)

    @property
    def type_spec(self) -> TensorSpec:
        return TensorSpec(self.shape, self.dtype)

    @property
    def _value(self) -> NoReturn:
        raise conversion.IsSymbolic

    def __iter__(self) -> Iterator["Symbolic"]:
        return map(self.__getitem__, range(len(self)))

    def __len__(self) -> int:
        if not self.shape or self.shape[0] is None:
            raise TypeError(f"a symbolic tensor of shape {self.shape} has no len().")
        return self.shape[0]

    get_shape, set_shape, ref = Tensor.get_shape, Tensor.set_shape, Tensor.ref


class _Sameness:
    """What `==` gives for two symbolic tensors, since Keras looks for them in lists."""

    def __init__(self, truth: bool) -> None:
        self._truth = truth

    def __bool__(self) -> bool:
        return self._truth

    def __tf_tensor__(self, dtype: Any = None, name: str | None = None) -> NoReturn:
        raise TypeError("compare two symbolic tensors with tf.equal or tf.not_equal.")


def _operator(name: str) -> Callable[..., Any]:
    conversion.DEFERRED[path := f"Tensor.{name}"] = getattr(Tensor, name)

    def run(x: Symbolic, *others: Any) -> Any:
        if name in ("__eq__", "__ne__") and isinstance(others[0], keras.KerasTensor | None):
            return _Sameness((x is others[0]) == (name == "__eq__"))
        if in_keras.get():
            return getattr(keras.KerasTensor, name)(x, *others)
        return conversion.IsSymbolic().deferred(path, (x, *others), {})

    return run


for _name in operators.METHODS:
    setattr(Symbolic, f"__{_name}__", _operator(f"__{_name}__"))


def as_symbolic(x: Any) -> Any:
    """Makes a `KerasTensor` into a `Symbolic`, in place."""
    if type(x) is keras.KerasTensor:
        x.__class__ = Symbolic
    return x


def _example(x: Any, size: int, unknown: Any) -> Any:
    if not isinstance(x, keras.KerasTensor):
        return x
    if size in (getattr(x, "examples", None) or ()):
        return ops.constant(x.examples[size], x.dtype)
    shape = [size if n is None else n for n in x.shape]
    tensor = ops.broadcast_to(ops.cast(wrap(unknown), x.dtype), shape)
    if (mask := getattr(x, "_keras_mask", None)) is not None:
        probe.set_mask(tensor._value, _example(mask, size, unknown)._value)
    return tensor


def _trace(function: Callable[..., Any], call: Any, size: int, eagerly: bool = False) -> Any:
    """The result with `size` for each unknown length. Variables may be made, but none changes."""
    results = []

    def describe(y: Any) -> Any:
        if not isinstance(y := conversion.as_tensor(y), Tensor | jax.Array):
            return y
        y = ops.convert_to_tensor(y)
        found = Symbolic(y.shape.as_list(), y.dtype.name)
        if y.dtype.is_integer and (value := static_value(y)) is not None:
            found.examples = {size: value}
        elif y.dtype != "string" and (mask := probe.mask_of(as_array(y._value))) is not None:
            found._keras_mask = Symbolic([None] * mask.ndim, "bool")
        return found

    def run(unknown: Any, words: Any) -> None:
        with (
            keras.StatelessScope(initialize_variables=False),
            keys.drawing_from(keys.key_of(words), checks=False, is_traced_afresh=True),
            ledgers.Draft().opened(),
        ):
            args, kwargs = keras.tree.map_structure(lambda x: _example(x, size, unknown), call)
            result = function(*args, **kwargs)
            results.append(nest.map_structure(describe, result))

    with ledgers.outside(), keras.SymbolicScope():
        inputs = jax.numpy.float32(0), np.zeros(2, np.uint32)
        run(*inputs) if eagerly else jax.eval_shape(run, *inputs)
    return results[0]


def _merged(*found: Any) -> Any:
    if not isinstance(first := found[0], Symbolic):
        return first
    lengths = zip(*(each.shape for each in found), strict=True)
    result = Symbolic([n if {n} == {*others} else None for n, *others in lengths], first.dtype)
    if all(each.examples for each in found):
        result.examples = {size: x for each in found for size, x in each.examples.items()}
    if (mask := getattr(first, "_keras_mask", None)) is not None:
        result._keras_mask = Symbolic(result.shape[: mask.ndim], "bool")
    return result


def result_of(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """What `function` gives, as symbolic tensors, when it is called on tensors like these."""
    call = args, kwargs
    symbolic = [x for x in keras.tree.flatten(call) if isinstance(x, keras.KerasTensor)]
    varies = any(None in x.shape or getattr(x, "examples", None) for x in symbolic)
    found, failures = [], []
    for sizes in _SIZES:
        try:
            first = _trace(function, call, sizes[0])
            found += [first, _trace(function, call, sizes[1]) if varies else first]
        except (TypeError, ValueError) as error:
            failures.append(error)
            continue
        if not any(getattr(y, "examples", None) for y in nest.flatten(first)):
            break
    if not found:
        raise failures[0]
    return nest.map_structure(_merged, *found)


def rehearse(function: Callable[..., Any], call: Any) -> None:
    """Calls `function` only so that it makes its variables: on zeros, if it cannot be traced."""
    try:
        _trace(function, call, size=1)
    except TypeError:
        _trace(function, call, size=1, eagerly=True)
