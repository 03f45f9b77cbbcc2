"""Makes an op take and give tensors.

A lifted op unwraps its arguments, calls the op, and wraps the result. What is left to work out is
the result's width, which `tensor.py` explains: whether TensorFlow's dtype would have 64 bits.
"""

import functools
import inspect
import math
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np

from tfops._core.convert import convert
from tfops._core.dtypes import FLOAT32, INT32, NUMERIC, as_dtype, is_kind, narrowed, needs_x64
from tfops._core.nested import MAX_DEPTH, MAX_ELEMENTS, outline
from tfops._define.wrappers import Body, naming_errors
from tfops._tf import offsets
from tfops._tf.dtypes import WIDENED
from tfops._tf.shapes import Dimension, TensorShape
from tfops._tf.tensor import Tensor, Width, dtype_of, static_value, wrap

_ARRAY_TYPES = ("Numbers", "Tensor", "ArrayLike")
# Parameters that take arrays, but have no say in the result's dtype.
_NOT_DATA = frozenset(
    """alpha arr beta box_indices boxes colors condition eps epsilon extrapolation_value ids indices
    iou_threshold labels mask max_norm mean num_lower num_upper offset partitions scale
    score_threshold seed segment_ids seq_lengths shift variance variance_epsilon""".split()
)
_PYTHON = frozenset({bool, int, float, complex, str, bytes})
_NUMPY = (np.ndarray, np.generic)
_NUMERIC = frozenset(NUMERIC)
_ON_X64 = 'For all its bits, turn on 64-bit types: jax.config.update("jax_enable_x64", True).'
_PACKAGE = str(Path(__file__).parent)


def lift(op: Body) -> Body:
    """`op`, on tensors. Its annotations tell which parameters are data and which name a dtype."""
    name, parameters = op.__name__, inspect.signature(op).parameters.values()
    positional = [p.name for p in parameters if p.kind != p.KEYWORD_ONLY]
    arrays = {p.name for p in parameters if any(x in str(p.annotation) for x in _ARRAY_TYPES)}
    data = arrays - _NOT_DATA or arrays & {"seed"}  # `random.split` gives its seed's dtype.
    sizes = {p.name for p in parameters if "IntsLike" in str(p.annotation)}
    read_dtype = _dtype_reader(name, {p.name: p for p in parameters}, positional)
    width_of, is_followed = _WIDTHS.get(name, _width), name in offsets.FOLLOWED
    converts = name in ("constant", "convert_to_tensor")
    shared_dtype = naming_errors(_shared_dtype, name)

    @functools.partial(naming_errors, name=name)
    def unwrap_all(args: Any, kwargs: Any, dtype: Any = None) -> tuple[list[Any], Any, list[Any]]:
        operands: list[Any] = []

        def one(key: str, x: Any) -> Any:
            if key in data:
                return _unwrap(x, operands, dtype)
            return unwrap(_as_sizes(x) if key in sizes and type(x) in (list, tuple) else x)

        # Arguments past the last parameter are a `*inputs`, or else for the op to refuse.
        values = [one(positional[min(at, len(positional) - 1)], x) for at, x in enumerate(args)]
        named = {key: one(key, x) for key, x in kwargs.items()}
        return values, named, operands

    @functools.wraps(op)
    def run(*args: Any, **kwargs: Any) -> Any:
        dtype = read_dtype(args, kwargs)
        values, named, operands = unwrap_all(args, kwargs, dtype if converts else None)
        if dtype is None and len(operands) > 1 and name != "range":  # Only `range` promotes.
            shared = shared_dtype(operands)
            if shared is not None and any(isinstance(x, _NUMPY) for x in operands):
                # NumPy values take the tensors' dtype, and then have no say in the width.
                values, named, _ = unwrap_all(args, kwargs, shared)
                operands = [x for x in operands if not isinstance(x, _NUMPY)]
        try:
            result = op(*values, **named)
        except ValueError as error:
            if "does not fit in" in str(error) and _width(operands, None):
                error.add_note(f"The tensor has a 64-bit dtype only in name. {_ON_X64}")
            raise

        if isinstance(result, list | tuple):
            widths = [width_of(operands, y) for y in result]
            if dtype is not None:  # Such an op asks for the dtype of its indices, which come last.
                widths[-1] = needs_x64(as_dtype(dtype))
            tensors = map(wrap, result, widths)
            return type(result)(*tensors) if hasattr(result, "_fields") else type(result)(tensors)
        wide = width_of(operands, result) if dtype is None else _is_narrowed(dtype, result)
        tensor = wrap(result, wide)
        if name == "cast" and tensor._wide:
            _warn_of_narrowing(tensor, operands)
        if is_followed and offsets.is_traced_integer(result):
            offsets.follow(tensor, name, args)
        return tensor

    return run


def _argument_reader(
    positional: Sequence[str], parameter: inspect.Parameter
) -> Callable[[Any, Any], Any]:
    """A function that finds the value of `parameter` in a call's `args` and `kwargs`."""
    key, default = parameter.name, parameter.default
    at = positional.index(key) if key in positional else math.inf
    return lambda args, kwargs: args[at] if at < len(args) else kwargs.get(key, default)


def _dtype_reader(
    name: str, parameters: dict[str, inspect.Parameter], positional: Sequence[str]
) -> Callable[[Any, Any], Any]:
    """Reads from a call the dtype that it asks for, or None if that follows from its data."""
    if name == "resize":
        method = _argument_reader(positional, parameters["method"])
        return lambda *call: None if str(method(*call)).lower() == "nearest" else FLOAT32
    naming = [
        _argument_reader(positional, p)
        for p in parameters.values()
        if "DTypeLike" in str(p.annotation)
    ]
    if name == "bincount":
        weights = _argument_reader(positional, parameters["weights"])
        return lambda *call: naming[0](*call) if weights(*call) is None else None
    return naming[0] if naming else lambda *call: None


def _is_narrowed(dtype: Any, result: Any) -> bool:
    """Whether a 64-bit `dtype` was asked for, and `result` holds a narrower one."""
    return needs_x64(dtype := as_dtype(dtype)) and dtype != dtype_of(result)


def unwrap(x: Any) -> Any:
    """`x` as the ops take it, with each tensor, `TensorShape` and `Dimension` in it unwrapped."""
    return _unwrap(x, [])


def _unwrap(x: Any, operands: list[Any], numpy_dtype: Any = None) -> Any:
    """`unwrap`, which also casts NumPy values to `numpy_dtype` and appends each leaf to `operands`.

    Of a list of Python scalars, only one of each type is appended.
    """
    if type(x) is Tensor:
        operands.append(x)
        return x._value
    if x is None:
        return x
    if isinstance(x, TensorShape):
        x = x.as_list() or np.zeros(0, INT32)  # An empty list would become float32.
    if isinstance(x, list | tuple):
        if {*map(type, x)} <= _PYTHON:  # Nothing to unwrap, so spare a long list the recursion.
            operands += dict(zip(map(type, x), x, strict=True)).values()
            return x
        lengths, _ = outline(x)
        if len(lengths) > MAX_DEPTH or math.prod(lengths) > MAX_ELEMENTS:
            return x  # For the op to refuse.
        return [_unwrap(entry, operands, numpy_dtype) for entry in x]
    if isinstance(x, Dimension):
        x = x.value
    elif numpy_dtype is not None and isinstance(x, _NUMPY):
        x = _from_numpy(np.asarray(x), as_dtype(numpy_dtype))
    operands.append(x)
    return x


def _from_numpy(x: np.ndarray, dtype: Any) -> Any:
    """TensorFlow casts a NumPy array to any dtype. We do where that drops no fraction."""
    return convert(_as_integers(x) if is_kind(dtype, np.integer) else x, "a NumPy array", dtype)


def _as_integers(x: Any) -> Any:
    """`x` as int64 if it holds only whole floats, and otherwise as it is."""
    is_whole = x.dtype.kind == "f" and np.all((abs(x) < np.float64(2**53)) & (x == np.trunc(x)))
    return x.astype(np.int64) if is_whole else x


def _as_sizes(entries: Sequence[Any]) -> list[Any]:
    """A list of sizes with its whole float32 tensors made integers, as TensorFlow casts them."""

    def cast(x: Any) -> Any:
        is_float = type(x) is Tensor and dtype_of(x._value) == FLOAT32
        return _as_integers(known) if is_float and (known := static_value(x)) is not None else x

    return [*map(cast, entries)]


def _shared_dtype(operands: list[Any]) -> Any:
    """The dtype of the tensors among `operands`, if there are any. Two dtypes are refused."""
    first = None
    for x in operands:
        if type(x) is not Tensor or getattr(x._value, "weak_type", False):
            continue
        if first is not None and (
            dtype_of(x._value) != dtype_of(first._value) or {x._wide, first._wide} == {True, False}
        ):
            raise TypeError(
                f"the operands are {first.dtype.name} and {x.dtype.name}, and dtypes are never "
                "promoted. Convert one side with tf.cast."
            )
        first = x if first is None or first._wide is None else first
    return None if first is None else first.dtype._plain


def _width(operands: list[Any], result: Any) -> Width:
    """The width of a result that has its operands' dtype, or the real form of it."""
    widths = {x._wide for x in operands if type(x) is Tensor}
    if True in widths:
        return True
    if widths:
        return None if widths == {None} else False
    if any(isinstance(x, jax.Array) for x in operands):
        return None
    hosted = [x.dtype for x in operands if getattr(x, "dtype", None) in _NUMERIC]
    return any(map(needs_x64, hosted)) if hosted else complex in map(type, operands)


def _quotient_width(operands: list[Any], result: Any) -> Width:
    """Integers of 32 bits or more give float64."""
    held = [narrowed(_plain_dtype(x)) for x in operands if type(x) is not int]
    from_integers = all(dtype in WIDENED and dtype.kind in "iu" for dtype in held)
    return from_integers or _width(operands, result)


def _width_of_floats(operands: list[Any], result: Any) -> Width:
    """Integers give float32."""
    return _width([x for x in operands if _plain_dtype(x).kind in "fc"], result)


def _range_width(operands: list[Any], result: Any) -> Width:
    """Only the bounds of the result's own kind, float or integer, count."""
    is_float = result.dtype == FLOAT32
    return _width([x for x in operands if (_plain_dtype(x).kind == "f") == is_float], result)


def _plain_dtype(x: Any) -> Any:
    return np.dtype(type(x)) if type(x) in _PYTHON else dtype_of(unwrap(x))


# The ops whose result is not simply as wide as their data.
_WIDTHS: dict[str, Callable[[list[Any], Any], Width]] = {
    **dict.fromkeys(
        """argsort combined_non_max_suppression crop_and_resize non_max_suppression
        non_max_suppression_padded per_image_standardization rank shape size""".split(),
        lambda operands, result: False,
    ),
    **dict.fromkeys("divide divide_no_nan linspace unsorted_segment_mean".split(), _quotient_width),
    **dict.fromkeys(("hamming_distance", "leaky_relu"), _width_of_floats),
    "range": _range_width,
    "where": lambda operands, result: not operands or _width(operands, result),
}


def _warn_of_narrowing(result: Tensor, operands: list[Any]) -> None:
    if any(type(x) is Tensor and x.dtype == result.dtype for x in operands):
        return
    # Point the warning at the first caller outside this package.
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        level, frame = level + 1, frame.f_back
    warnings.warn(
        f"cast: the result is {result.dtype.name} in name, but holds {dtype_of(result._value)}. "
        + _ON_X64,
        stacklevel=level,
    )
