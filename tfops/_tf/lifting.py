"""Makes an op take and give tensors.

A lifted op unwraps its arguments, calls the op with its checks on, and wraps the result. If
TensorFlow's op would read or give 64 bits, the call goes through `x64.py`.
"""

import functools
import inspect
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from tfops._core.convert import NeedsX64, convert
from tfops._core.dtypes import (
    FLOAT32,
    INT32,
    INT64,
    as_dtype,
    is_kind,
    named,
    needs_x64,
)
from tfops._core.nested import MAX_DEPTH, MAX_ELEMENTS, outline
from tfops._define.wrappers import Body, naming_errors
from tfops._tf import offsets, x64
from tfops._tf.checks import Checker
from tfops._tf.dtypes import WIDENED
from tfops._tf.shapes import Dimension, TensorShape
from tfops._tf.tensor import Origin, Tensor, dtype_of, in_dtype, static_value, wrap

_ARRAY_TYPES = ("Numbers", "Tensor", "ArrayLike")
# Parameters that take arrays, but have no say in the result's dtype.
_NOT_DATA = frozenset(
    """alpha arr beta box_indices boxes colors condition eps epsilon extrapolation_value ids indices
    iou_threshold labels mask max_norm mean num_lower num_upper offset partitions scale
    score_threshold seed segment_ids seq_lengths shift variance variance_epsilon""".split()
)
_PYTHON = frozenset({bool, int, float, complex, str, bytes})
_NUMPY = (np.ndarray, np.generic)
_LONG_INTEGERS = frozenset(named("int32 int64 uint32 uint64"))
# The ops that give int64 by default, though their results are no larger than their operands' size.
_GIVE_POSITIONS = frozenset("argmax argmin count_nonzero stateless_categorical where".split())
# The ops that divide integers of 32 bits or more in float64.
_DIVIDE = frozenset("divide divide_no_nan linspace unsorted_segment_mean".split())
# The ops whose result has 32 bits whatever their data has.
_GIVE_32_BITS = frozenset(
    """argsort combined_non_max_suppression crop_and_resize non_max_suppression
    non_max_suppression_padded per_image_standardization rank shape size""".split()
)


def lift(op: Body, only_moves: bool = False) -> Body:
    """`op`, on tensors. Its annotations tell which parameters are data and which name a dtype.

    `only_moves` says that each element of its result is one of its data's, or zero.
    """
    name, parameters = op.__name__, inspect.signature(op).parameters.values()
    positional = [p.name for p in parameters if p.kind != p.KEYWORD_ONLY]
    arrays = {p.name for p in parameters if any(x in str(p.annotation) for x in _ARRAY_TYPES)}
    data = arrays - _NOT_DATA or arrays & {"seed"}  # `random.split` gives its seed's dtype.
    sizes = {p.name for p in parameters if "IntsLike" in str(p.annotation)}
    read_dtype = _dtype_reader(name, {p.name: p for p in parameters}, positional)
    hint = inspect.signature(op).parameters.get("dtype_hint")
    read_hint = _argument_reader(positional, hint) if hint else lambda *call: None
    is_followed, checker = name in offsets.FOLLOWED, Checker(name)
    converts = name in ("constant", "convert_to_tensor")
    shared_dtype = naming_errors(_shared_dtype, name)

    @functools.partial(naming_errors, name=name)
    def unwrap_all(args: Any, kwargs: Any, dtype: Any = None) -> _Call:
        operands: list[Any] = []
        others: list[Any] = []

        def one(key: str, x: Any) -> Any:
            if key in data:
                return _unwrap(x, operands, dtype)
            x = _as_sizes(x) if key in sizes and type(x) in (list, tuple) else x
            return _unwrap(_as_index(x), others)

        # Arguments past the last parameter are a `*inputs`, or else for the op to refuse.
        values = [one(positional[min(at, len(positional) - 1)], x) for at, x in enumerate(args)]
        return _Call(values, {key: one(key, x) for key, x in kwargs.items()}, operands, others)

    @functools.wraps(op)
    def run(*args: Any, **kwargs: Any) -> Any:
        dtype = read_dtype(args, kwargs)
        call = unwrap_all(args, kwargs, dtype if converts else None)
        if dtype is None and len(call.operands) > 1 and name != "range":  # Only `range` promotes.
            shared = shared_dtype(call.operands)
            if shared is not None and any(_adapts(x, shared) for x in call.operands):
                call = unwrap_all(args, kwargs, shared)
        gives_positions = name in _GIVE_POSITIONS and (
            _is_int64(dtype) or (dtype is None and not call.operands)
        )
        is_wide = call.has_64_bits() or (name in _DIVIDE and call.has_only_long_integers())
        if gives_positions:
            is_wide |= call.is_vast()
        else:
            is_wide |= any(map(_is_wide_dtype, (dtype, read_hint(args, kwargs))))

        apply = functools.partial(checker.run, op, *call.args, **call.kwargs)
        try:
            result = x64.call(apply, is_wide)
        except NeedsX64:  # A Python integer that is too large for int32 becomes int64.
            result = x64.call(apply)

        origin = Origin.OP
        if gives_positions:
            result = x64.converted(result, INT64)
            origin = Origin.OP if call.is_vast() else Origin.POSITIONS
        elif dtype is None and name not in _GIVE_32_BITS:
            origin = call.shared_origin(only_moves)
        kept = (
            INT64
            if _is_int64(dtype) or (dtype is None and is_wide and name not in _GIVE_32_BITS)
            else None
        )
        if isinstance(result, list | tuple):
            tensors = (wrap(in_dtype(y, kept), origin) for y in result)
            return type(result)(*tensors) if hasattr(result, "_fields") else type(result)(tensors)
        tensor = wrap(in_dtype(result, kept), origin)
        if is_followed and offsets.is_traced_integer(result):
            offsets.follow(tensor, name, args)
        return tensor

    return run


class _Call(NamedTuple):
    """The arguments for an op, and the leaves that went into its data and into the `others`."""

    args: list[Any]
    kwargs: dict[str, Any]
    operands: list[Any]
    others: list[Any]

    def has_64_bits(self) -> bool:
        """Whether the data has them, or some other array that the op cannot narrow on the host."""
        values = [*map(_value, self.operands)]
        return (
            any(map(x64.is_wide, values))
            or (complex in map(type, values) and all(type(x) in _PYTHON for x in values))
            or any(x64.is_wide(x) and isinstance(x, jax.Array) for x in map(_value, self.others))
        )

    def has_only_long_integers(self) -> bool:
        dtypes = (dtype_of(_value(x)) for x in self.operands if type(x) is not float)
        return float not in map(type, self.operands) and all(x in _LONG_INTEGERS for x in dtypes)

    def is_vast(self) -> bool:
        """Whether a position might not fit in int32."""
        sizes = (getattr(_value(x), "size", 1) for x in self.operands + self.others)
        return any(type(size) is int and size >= 2**31 for size in sizes)

    def shared_origin(self, only_moves: bool) -> Origin:
        origins = {x._origin for x in self.operands if type(x) is Tensor}
        if origins == {Origin.POSITIONS}:
            stays = only_moves and all(type(x) is Tensor for x in self.operands)
            return Origin.POSITIONS if stays else Origin.OP
        from_jax = origins == {Origin.JAX} or (
            not origins and any(isinstance(x, jax.Array) for x in self.operands)
        )
        return Origin.JAX if from_jax else Origin.OP


def _value(x: Any) -> Any:
    return x._value if type(x) is Tensor else x


def _is_int64(dtype: Any) -> bool:
    return _is_wide_dtype(dtype) and as_dtype(dtype) == INT64


def _is_wide_dtype(dtype: Any) -> bool:
    try:
        return dtype is not None and needs_x64(as_dtype(dtype))
    except TypeError:  # For the op to refuse.
        return False


def _as_index(x: Any) -> Any:
    """Positions as int32, with which an op on 32 bits stays as it is."""
    if type(x) is Tensor and x._origin is Origin.POSITIONS:
        return x64.converted(x._value, INT32)
    return x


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


def unwrap(x: Any) -> Any:
    """`x` as the ops take it, with each tensor, `TensorShape` and `Dimension` in it unwrapped."""
    return _unwrap(x, [])


def _unwrap(x: Any, operands: list[Any], dtype: Any = None) -> Any:
    """`unwrap`, which also gives `dtype` to what adapts, and appends each leaf to `operands`.

    Of a list of Python scalars, only one of each type is appended.
    """
    if dtype is not None and _adapts(x, dtype := as_dtype(dtype)):
        if isinstance(x, _NUMPY) or getattr(x, "_origin", None) is Origin.NUMPY:
            x = _from_numpy(np.asarray(x), dtype)
        else:
            x = wrap(x64.converted(_value(x), dtype))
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
        return [_unwrap(entry, operands, dtype) for entry in x]
    if isinstance(x, Dimension):
        x = x.value
    operands.append(x)
    return x


def _adapts(x: Any, dtype: Any) -> bool:
    """Whether `x` is to be converted to `dtype`, which TensorFlow's own tensors never are."""
    if isinstance(x, _NUMPY):
        return True
    origin = x._origin if type(x) is Tensor else Origin.JAX if isinstance(x, jax.Array) else None
    if origin is Origin.NUMPY:
        return bool(x.dtype != dtype)
    return origin is Origin.JAX and not jax.enable_x64.value and _widens(dtype_of(_value(x)), dtype)


def _widens(narrow: Any, wide: Any) -> bool:
    return narrow in WIDENED and WIDENED[narrow] == wide


def _from_numpy(x: np.ndarray, dtype: Any) -> Any:
    """TensorFlow casts a NumPy array to any dtype. We do where that drops no fraction."""
    x = _as_integers(x) if is_kind(dtype, np.integer) else x
    return x64.call(lambda: convert(x, "a NumPy array", dtype), needs_x64(dtype))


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
    tensors = [x for x in operands if type(x) is Tensor and not getattr(x._value, "weak_type", 0)]
    if not tensors:
        return None
    first = max(tensors, key=lambda x: (x._origin is not Origin.NUMPY, x64.is_wide(x._value)))
    dtype = dtype_of(first._value)
    for x in tensors:
        if dtype_of(x._value) != dtype and not _adapts(x, dtype):
            pair = [each.dtype.name for each in tensors if each is x or each is first]
            raise TypeError(
                f"the operands are {' and '.join(dict.fromkeys(pair))}, and dtypes are never "
                "promoted. Convert one side with tf.cast."
            )
    return dtype
