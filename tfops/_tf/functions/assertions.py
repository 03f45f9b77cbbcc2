"""`tf.debugging`. Shapes and static values are checked at once, and the rest at run time."""

import contextlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from tfops._core.dtypes import DTypeLike, narrowed
from tfops._core.messages import brief
from tfops._core.public import public
from tfops._static.arguments import is_scalar, static_int, static_ints
from tfops._tf.functions import ops
from tfops._tf.functions.helpers import is_tensor
from tfops._tf.functions.lifting import unwrap
from tfops._tf.state import runtime_checks, scope
from tfops._tf.values import nest
from tfops._tf.values.dtype_objects import DType, as_dtype
from tfops._tf.values.tensor import Origin, Tensor, as_array, static_value
from tfops._tf.values.tensor_shape import TensorShape, dimension_value

_AT = "tf.debugging"


def _check(holds: Tensor, data: Iterable[Any], summarize: int | None) -> None:
    """Raises if `holds` is static and not all true. If it is traced, the program will.

    `data` is the words and tensors of the message. It shows `summarize` elements of a tensor.
    """
    if (known := static_value(holds)) is not None and known.all():
        return
    waits = known is None or scope.current().defers_checks
    summarize = 3 if summarize is None else summarize
    most = None if summarize < 0 else summarize
    words, shown = [], []  # A format string in pieces, and the traced arrays that fill it.
    for x in data:
        if isinstance(x, list | tuple | jax.Array) and any(map(is_tensor, nest.flatten(x))):
            with contextlib.suppress(TypeError, ValueError):  # A ragged list is shown as it is.
                x = ops.convert_to_tensor(x)
        is_traced = isinstance(x, Tensor) and not x._is_concrete()
        if isinstance(x, Tensor) and x.ndim:
            x = ops.reshape(x, [-1])[:most]
        if waits and is_traced and x.dtype != ops.string:
            words.append("{}")
            shown.append(as_array(x._value))
        elif x is not None:
            value = static_value(x) if isinstance(x, Tensor) else None
            words.append(str(x if value is None else value).replace("{", "{{").replace("}", "}}"))
    all_hold = jnp.all(as_array(holds._value)) if known is None else np.False_
    runtime_checks.check(all_hold, " ".join(words), lambda *values: values, *shown)


@public(f"tf {_AT}")
def Assert(
    condition: Any, data: Any, summarize: int | None = None, name: str | None = None
) -> None:
    """Checks that `condition` holds, and otherwise reports the words and tensors in `data`."""
    data = data if isinstance(data, list | tuple) else [data]
    _check(ops.convert_to_tensor(condition, ops.bool), ["Assertion failed:", *data], summarize)


def _declare(function: Callable[..., None], name: str, claim: str, at: str) -> Any:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"Checks that `{claim}` for every element."
    return public(at)(function)


def _comparing(word: str, symbol: str, compare: Callable[..., Tensor], at: str = _AT) -> Any:
    def check(
        x: Any,
        y: Any,
        message: str | None = None,
        summarize: int | None = None,
        name: str | None = None,
    ) -> None:
        claim = f"assert_{word}: x {symbol} y does not hold everywhere. x is"
        _check(compare(x, y, name), [message, claim, x, "and y is", y], summarize)

    return _declare(check, f"assert_{word}", f"x {symbol} y", at)


def _comparing_with_zero(word: str, symbol: str, compare: Callable[..., Tensor]) -> Any:
    def check(
        x: Any, message: str | None = None, summarize: int | None = None, name: str | None = None
    ) -> None:
        claim = f"assert_{word}: x {symbol} 0 does not hold everywhere. x is"
        _check(compare(x, 0, name), [message, claim, x], summarize)

    return _declare(check, f"assert_{word}", f"x {symbol} 0", _AT)


assert_equal = _comparing("equal", "==", ops.equal, f"{_AT} tf")
assert_less = _comparing("less", "<", ops.less, f"{_AT} tf")
assert_less_equal = _comparing("less_equal", "<=", ops.less_equal)
assert_greater = _comparing("greater", ">", ops.greater, f"{_AT} tf")
assert_greater_equal = _comparing("greater_equal", ">=", ops.greater_equal)
assert_positive = _comparing_with_zero("positive", ">", ops.greater)
assert_non_negative = _comparing_with_zero("non_negative", ">=", ops.greater_equal)
assert_negative = _comparing_with_zero("negative", "<", ops.less)
assert_non_positive = _comparing_with_zero("non_positive", "<=", ops.less_equal)


@public(_AT)
def assert_none_equal(
    x: Any,
    y: Any,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> None:
    """Checks that `x != y` for every element."""
    claim = "assert_none_equal: x != y does not hold everywhere. x is"
    _check(ops.not_equal(x, y, name), [message, claim, x, "and y is", y], summarize)


@public(_AT)
def assert_near(
    x: Any,
    y: Any,
    rtol: Any = None,
    atol: Any = None,
    message: str | None = None,
    summarize: int | None = None,
    name: str | None = None,
) -> None:
    """Checks that `abs(x - y) < atol + rtol * abs(y)` for every element.

    A tolerance that is None is 10 times the epsilon of the dtype.
    """
    gap = abs(ops.subtract(x, y, name))
    usual = 10 * float(jnp.finfo(gap._value.dtype).eps)
    size = abs(ops.convert_to_tensor(y, dtype_hint=gap.dtype))
    bound = (usual if atol is None else atol) + (usual if rtol is None else rtol) * size
    _check(gap < bound, [message, "assert_near: x is", x, "and y is", y], summarize)


@public(_AT)
def assert_all_finite(x: Any, message: str, name: str | None = None) -> Tensor:
    """Checks that no element of `x` is infinite or NaN, and returns `x`."""
    return _finite(x, message, name, "assert_all_finite")


@public(_AT)
def check_numerics(tensor: Any, message: str, name: str | None = None) -> Tensor:
    """Checks that no element of `tensor` is infinite or NaN, and returns `tensor`."""
    return _finite(tensor, message, name, "check_numerics")


def _finite(value: Any, message: str, name: str | None, op: str) -> Tensor:
    x = ops.convert_to_tensor(value)
    is_finite = ops.math_is_finite(x, name)
    if (known := static_value(is_finite)) is not None and known.all():
        return x
    words = f"{op}: the tensor holds NaN or an infinity. The sum of those is"
    _check(is_finite, [message, words, ops.reduce_sum(ops.where(is_finite, 0, x))], None)
    return x


def _fault(kind: type[Exception], message: str | None, fault: str) -> Exception:
    return kind(f"{message} {fault}" if message else fault)


def _check_rank(x: Any, fits: Callable[[int], bool], wanted: str, message: str | None) -> None:
    shape = ops.convert_to_tensor(x).shape
    if not fits(len(shape)):
        raise _fault(ValueError, message, f"The rank must be {wanted}, but the shape is {shape}.")


@public(f"{_AT} tf")
def assert_rank(x: Any, rank: Any, message: str | None = None, name: str | None = None) -> None:
    """Checks that `x` has `rank` axes."""
    assert_rank_in(x, [rank], message)


@public(_AT)
def assert_rank_in(x: Any, ranks: Any, message: str | None = None, name: str | None = None) -> None:
    """Checks that the number of axes of `x` is among `ranks`."""
    ranks = static_ints(unwrap(ranks), "ranks")
    _check_rank(x, ranks.__contains__, " or ".join(map(str, ranks)), message)


@public(_AT)
def assert_rank_at_least(
    x: Any, rank: Any, message: str | None = None, name: str | None = None
) -> None:
    """Checks that `x` has `rank` axes or more."""
    least = static_int(unwrap(rank), "rank")
    _check_rank(x, lambda found: found >= least, f"{least} or more", message)


@public(_AT)
def assert_scalar(tensor: Any, message: str | None = None, name: str | None = None) -> None:
    """Checks that `tensor` has no axes."""
    assert_rank(tensor, 0, message)


@public(_AT)
def assert_shapes(
    shapes: Any,
    data: Any = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> None:
    """Checks pairs of a tensor and a pattern for its shape.

    In a pattern, an integer is a length, and None or "." is any length. A first entry of `...` or
    "*" is any number of axes. Anything else names a length that must be the same everywhere.
    """
    named: dict[Any, Any] = {}
    for x, pattern in shapes.items() if isinstance(shapes, Mapping) else shapes:
        if pattern is None or (isinstance(pattern, TensorShape) and not pattern):
            continue
        shape = ops.convert_to_tensor(x).shape.as_list()
        sizes = [*map(_size_or_name, pattern)]
        is_open = sizes[:1] in ([...], ["*"])
        sizes = sizes[1:] if is_open else sizes
        if not shape and len(sizes) == 1 and not is_open:
            shape = [1]  # As in TensorFlow, a scalar counts as a vector of one.
        fits = len(shape) >= len(sizes) if is_open else len(shape) == len(sizes)
        for length, size in zip(shape[::-1], sizes[::-1], strict=False):
            if size is not None and size != ".":
                fits &= length == (size if type(size) is int else named.setdefault(size, length))
        if not fits:
            fault = f"The shape {tuple(shape)} does not fit {brief(pattern)}, where {named}."
            raise _fault(ValueError, message, " ".join(map(str, [fault, *(data or ())])))


def _size_or_name(size: Any) -> Any:
    size = dimension_value(unwrap(size))
    is_number = hasattr(type(size), "__index__") and hasattr(size, "dtype")
    return static_int(size, "a length") if is_number else size


@public(_AT)
def assert_type(
    tensor: Any, tf_type: DTypeLike, message: str | None = None, name: str | None = None
) -> None:
    """Checks that `tensor` has the dtype `tf_type`.

    With `jax_enable_x64` off, a 32-bit array that came from JAX passes for its 64-bit dtype too.
    """
    x, wanted = ops.convert_to_tensor(tensor), as_dtype(tf_type)
    if x.dtype == wanted:
        return
    if x._origin is not Origin.JAX or x.dtype != narrowed(wanted._plain):
        raise _fault(TypeError, message, f"The dtype must be {wanted.name}, but is {x.dtype.name}.")


@public(_AT)
def assert_integer(x: Any, message: str | None = None, name: str | None = None) -> None:
    """Checks that `x` has an integer dtype."""
    if not (dtype := ops.convert_to_tensor(x).dtype).is_integer:
        raise _fault(TypeError, message, f"The dtype must be an integer's, but is {dtype.name}.")


@public(_AT)
def assert_same_float_dtype(tensors: Any = None, dtype: DTypeLike | None = None) -> DType:
    """Returns the float dtype that `tensors` and `dtype` must share, or with neither, float32."""
    given = [x.dtype for x in tensors or () if x is not None] + ([] if dtype is None else [dtype])
    found = {*map(as_dtype, given)} or {ops.float32}
    if len(found) > 1 or not all(each.is_floating for each in found):
        raise ValueError(f"The dtypes must be one of floats, but are {sorted(map(repr, found))}.")
    return found.pop()


@public(_AT)
def assert_proper_iterable(values: Any) -> None:
    """Checks that `values` is a collection, and not a tensor, an array or a string."""
    if is_scalar(values) or hasattr(values, "dtype"):
        raise TypeError(f"values must be a collection such as a list, but is {brief(values)}.")
