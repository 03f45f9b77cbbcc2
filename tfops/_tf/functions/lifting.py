"""Makes an op take and give tensors.

A lifted op unwraps its arguments, calls the op with its checks on, and wraps the result. If
TensorFlow's op would read or give 64 bits, the call goes through `state/x64.py`.
"""

import functools
import inspect
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from tfops._arrays.convert import NeedsX64, convert
from tfops._arrays.nested import MAX_DEPTH, MAX_ELEMENTS, outline
from tfops._core.dtypes import (
    FLOAT32,
    INT32,
    INT64,
    as_dtype,
    is_kind,
    named,
    needs_x64,
)
from tfops._define.registry import DTypeFrom, Width
from tfops._define.wrappers import Body, naming_errors
from tfops._tf.state import recording, x64
from tfops._tf.state.runtime_checks import Checker
from tfops._tf.values import conversion, offsets
from tfops._tf.values.dtype_objects import WIDENED
from tfops._tf.values.tensor import Origin, Tensor, dtype_of, in_dtype, static_value, wrap
from tfops._tf.values.tensor_shape import Dimension, OldLength, TensorShape

_PYTHON = frozenset({bool, int, float, complex, str, bytes})
_NUMPY = (np.ndarray, np.generic)
_CONVERSIONS = frozenset({"cast", "convert_to_tensor"})
_LONG_INTEGERS = frozenset(named("int32 int64 uint32 uint64"))


def lift(
    op: Body,
    data: Sequence[str],
    width: Width = "data",
    dtype_from: DTypeFrom = "dtype",
    only_moves: bool = False,
    path: str | None = None,
) -> Body:
    """`op`, on tensors. The other arguments are the facts that the decorator `op` describes.

    `only_moves` says that each element of its result is one of its data's, or zero. With its
    `path` below `tf`, it takes Keras's symbolic tensors too.
    """
    name, parameters = op.__name__, inspect.signature(op).parameters
    positional = [key for key, p in parameters.items() if p.kind != p.KEYWORD_ONLY]
    places = {key: at for at, key in enumerate(positional)}
    is_followed, checker = name in offsets.FOLLOWED, Checker(name)
    converts, follows_data = width == "converted", width != "32 bits"
    shared_dtype = naming_errors(_shared_dtype, name)

    @functools.partial(naming_errors, name=name)
    def unwrap_all(args: Any, kwargs: Any, dtype: Any = None) -> _Call:
        operands: list[Any] = []
        others: list[Any] = []

        def one(key: str, x: Any) -> Any:
            if key in data:
                return _unwrap(x, operands, dtype)
            if type(x) in (list, tuple) and Tensor in map(type, x):
                x = [*map(_as_size, x)]
            return _unwrap(_as_index(x), others)

        # Arguments past the last parameter are a `*inputs`, or else for the op to refuse.
        values = [one(positional[min(at, len(positional) - 1)], x) for at, x in enumerate(args)]
        return _Call(values, {key: one(key, x) for key, x in kwargs.items()}, operands, others)

    @functools.wraps(op)
    def run(*args: Any, **kwargs: Any) -> Any:
        def given(key: str) -> Any:
            if places.get(key, len(args)) < len(args):
                return args[places[key]]
            return kwargs.get(key, parameters[key].default) if key in parameters else None

        dtype = dtype_from(given) if callable(dtype_from) else given(dtype_from)
        try:
            call = unwrap_all(args, kwargs, dtype if converts else None)
        except conversion.IsSymbolic as symbolic:
            return symbolic.deferred(path, args, kwargs)
        if dtype is None and len(call.operands) > 1 and width != "promoted":
            shared = shared_dtype(call.operands)
            if shared is not None and any(_adapts(x, shared) for x in call.operands):
                call = unwrap_all(args, kwargs, shared)
        gives_positions = width == "positions" and (
            _is_int64(dtype) or (dtype is None and not call.operands)
        )
        is_wide = call.has_64_bits() or (width == "quotient" and call.has_only_long_integers())
        if gives_positions:
            is_wide |= call.is_vast()
        else:
            is_wide |= _is_wide_dtype(dtype) or (converts and _is_wide_dtype(given("dtype_hint")))

        apply = functools.partial(checker.run, op, *call.args, **call.kwargs)
        try:
            result = x64.call(apply, is_wide)
        except NeedsX64:  # A Python integer that is too large for int32 becomes int64.
            result = x64.call(apply)
        if recording.is_on():
            result = recording.distinct(result, [*map(_value, call.operands)])

        origin = Origin.OP
        if gives_positions:
            result = x64.converted(result, INT64)
            origin = Origin.OP if call.is_vast() else Origin.POSITIONS
        elif dtype is None and follows_data:
            origin = call.shared_origin(only_moves)
        kept = INT64 if _is_int64(dtype) or (dtype is None and is_wide and follows_data) else None
        if isinstance(result, list | tuple):
            return _wrap_each(result, kept, origin)
        tensor = wrap(in_dtype(result, kept), origin)
        if name in _CONVERSIONS and args and _is_alike(args[0], tensor):
            return args[0]  # As in TensorFlow, so that a tape which watches one watches both.
        if is_followed and offsets.is_traced_integer(result):
            offsets.follow(tensor, name, [*map(conversion.as_tensor, args)])
        return tensor

    if path is not None:
        conversion.DEFERRED[path] = run
    return run


def _is_alike(x: Any, y: Tensor) -> bool:
    """Whether `x` is a tensor that a tape could watch, with the type and origin of `y`."""
    is_smooth = type(x) is Tensor and recording.is_smooth(x._value) and not x._value.weak_type
    return is_smooth and (x.dtype, x._origin) == (y.dtype, y._origin)


def _wrap_each(result: Any, kept: Any, origin: Origin) -> Any:
    """Several results, which may be nested or None, as those of `clip_by_global_norm` are."""
    if not isinstance(result, list | tuple):
        return None if result is None else wrap(in_dtype(result, kept), origin)
    tensors = (_wrap_each(y, kept, origin) for y in result)
    return type(result)(*tensors) if hasattr(result, "_fields") else type(result)(tensors)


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


def unwrap(x: Any) -> Any:
    """`x` as the ops take it, with each tensor, `TensorShape` and `Dimension` in it unwrapped."""
    return _unwrap(x, [])


def _unwrap(x: Any, operands: list[Any], dtype: Any = None) -> Any:
    """`unwrap`, which also gives `dtype` to what adapts, and appends each leaf to `operands`.

    Of a list of Python scalars, only one of each type is appended.
    """
    if type(x) is not Tensor and type(x) not in _PYTHON:
        x = conversion.as_tensor(x)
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
    if isinstance(x, Dimension | OldLength):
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


class _Whole(np.ndarray):
    """A float that is an integer to an op that reads a size."""

    def item(self, *args: Any) -> int:
        return int(super().item(*args))


def _as_size(x: Any) -> Any:
    """TensorFlow casts a whole float32 tensor that stands in a list of sizes."""
    if type(x) is not Tensor or x.ndim or dtype_of(x._value) != FLOAT32:
        return x
    known = static_value(x)
    return known.view(_Whole) if known is not None and _as_integers(known) is not known else x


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
