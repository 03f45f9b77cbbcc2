"""Gives small integer results at once under jit, so that Python can count with them.

Our own ops can take any constant as a shape, traced or not, through `constants.py`. That is
not enough for Python's slices and loops or for `jax.numpy`, which need a concrete number, nor for
symbolic dimensions, which have no value to evaluate.

Arithmetic on shapes is worked out straight away. Any other call first runs as usual, which gives
its result's shape and dtype, and only if that result is small is it worked out again.
"""

import functools
import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

import jax
import numpy as np
from jax.core import Tracer

from tfops._core.devices import placement
from tfops._core.dtypes import BOOL, INDEX, INTEGER, is_kind
from tfops._static.constants import as_constant, eagerly
from tfops._static.kinds import Kind
from tfops._static.shape_values import (
    MAX_SIZE,
    can_be_shape_value,
    holds_integers,
    is_shape_value,
    is_symbolic,
    leaves,
    shape_value,
)

Body: TypeAlias = Callable[..., Any]

_INTEGER, _COUNTING = frozenset(INTEGER), frozenset(INTEGER + BOOL)
_PLAIN = (int, float, np.generic, np.ndarray, np.dtype)
_FEW_ARGUMENTS = 64


def folding(run: Body, kind: Kind | None) -> Body:
    """Makes `run` give a concrete array, or with a `kind` a shape value, where it can."""
    body = inspect.unwrap(run)
    takes_device = "device" in (body.__kwdefaults__ or ())
    stays_small = kind is not None and not kind.can_grow and not takes_device

    def is_placed(device: Any, traced: bool) -> bool:
        if device is None and traced and kind and kind.gives_shape_values:
            return False  # A default device must not stop `constant([2])` from being a shape.
        return takes_device and placement(device) is not None

    @functools.wraps(run)
    def fold(*args: Any, **kwargs: Any) -> Any:
        if stays_small and _is_shape_arithmetic(args, kwargs):
            result = eagerly(run, *args, **kwargs)
        else:
            result = run(*args, **kwargs)
        outputs = result if isinstance(result, list | tuple) else [result]
        traced = bool(outputs) and isinstance(outputs[0], Tracer)
        if not (traced or (outputs and kind and kind.gives_shape_values)):
            return result
        # Floats are not folded, unless an op with a kind, such as `cast`, makes them from a shape.
        if outputs[0].dtype not in _COUNTING and not (traced and kind):
            return result
        # What is folded has no device, so a result that was placed is left as it is.
        if not all(map(_is_small, outputs)) or is_placed(kwargs.get("device"), traced):
            return result
        return _fold(result, outputs[0], run, args, kwargs, kind)

    return fold


def _is_shape_arithmetic(args: Any, kwargs: Any) -> bool:
    """Whether a call holds a shape value, and in all only a few numbers from the host."""
    if args and isinstance(args[0], jax.Array):
        return False  # The common case, quickly.
    inputs, waiting = [], [*args, *kwargs.values()]
    for x in waiting:
        if type(x) not in (list, tuple):
            inputs += [] if x is None else [x]
        elif len(waiting) + len(x) <= _FEW_ARGUMENTS:
            waiting += x
        else:
            return False
    return (
        any(map(is_shape_value, inputs))
        and all(isinstance(x, _PLAIN) for x in inputs)
        and sum(getattr(x, "size", 1) for x in inputs) ** 2 <= MAX_SIZE  # Two may broadcast.
    )


def holds_iterator(arguments: Iterable[Any]) -> bool:
    """Whether a call cannot be made twice, since the first would use up an argument."""
    return any(isinstance(x, Iterator) for x in arguments)


def _is_small(x: Any) -> bool:
    return isinstance(x, jax.Array) and type(size := x.size) is int and size <= MAX_SIZE


def _fold(
    result: Any, first: jax.Array, run: Body, args: Any, kwargs: Any, kind: Kind | None
) -> Any:
    """A small `result` as a concrete or symbolic value, if the arguments allow that."""
    if holds_iterator((*args, *kwargs.values())):
        return result
    dtype, inputs = first.dtype, leaves((args, kwargs))
    if tracers := [x for x in inputs if isinstance(x, Tracer)]:
        from_floats = dtype in _INTEGER and all(is_kind(x.dtype, np.floating) for x in tracers)
        if from_floats and result is first and isinstance(first, Tracer):
            return as_constant(first, MAX_SIZE)
        return result
    if any(map(is_symbolic, inputs)):
        return _on_dims(result, run, args, kwargs, kind) if kind and dtype in INDEX else result

    gives_shape_values = kind is not None and kind.gives_shape_values
    from_shapes = gives_shape_values and any(map(is_shape_value, inputs))
    if isinstance(first, Tracer) and (dtype in _COUNTING or from_shapes):
        result = eagerly(run, *args, **kwargs)
    # A JAX array never becomes a shape value. A NumPy array does only beside a shape value.
    arrays = jax.Array if from_shapes else jax.Array | np.ndarray
    if gives_shape_values and dtype in _INTEGER and not any(isinstance(x, arrays) for x in inputs):
        return jax.tree.map(lambda x: shape_value(x, dtype), result)
    return result


def _on_dims(result: Any, run: Body, args: Any, kwargs: Any, kind: Kind) -> Any:
    """`result` in terms of symbolic dimensions, if they can express it."""
    call = inspect.signature(run).bind(*args, **kwargs)
    call.apply_defaults()
    others = dict(call.arguments)
    operands = [others.pop(key) for key in kind.operands.split()]
    if not all(map(holds_integers, leaves(operands))) or any(map(is_symbolic, leaves(others))):
        return result

    def express(array: jax.Array, dims: Any) -> Any:
        return shape_value(dims, array.dtype) if can_be_shape_value(dims, array.dtype) else array

    return jax.tree.map(express, result, kind.apply(run, call.arguments))
