"""Gives `Tensor` its operators, each of which is an op."""

from __future__ import annotations  # `lift` reads annotations as text.

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from jax import Array, lax

from tfops._arrays.tensors import Numbers
from tfops._core.dtypes import BOOL, INDEX, INTEGER
from tfops._core.shapes import common_shape
from tfops._define.wrappers import Body, converting, naming_errors
from tfops._kernels.elementwise import elementwise
from tfops._tf.functions import ops
from tfops._tf.functions.indexing import getitem
from tfops._tf.functions.lifting import lift
from tfops._tf.values.tensor import Tensor, shape_of, wrap

_HOST_TYPES = tuple(dtype.type for dtype in INDEX)
_INT32_BOUND = 2**31


def _bitwise(combine: Callable[..., Array], symbol: str) -> Body:
    def run(x: Numbers, y: Numbers) -> Array:
        return elementwise(combine, x, y)

    return lift(naming_errors(converting(run, ["x", "y"], BOOL + INTEGER), symbol), ["x", "y"])


def _invert(x: Tensor) -> Tensor:
    return ops.logical_not(x) if x.dtype.is_bool else ops.bitwise_invert(x)


def _multiply(x: Any, y: Any) -> Tensor:
    """Unlike the op, the operator takes booleans."""
    tensor = x if type(x) is Tensor else y
    return ops.logical_and(x, y) if tensor.dtype.is_bool else ops.multiply(x, y)


def _equality(op: Body, if_unlike: bool) -> Body:
    """None, and a tensor whose shape does not broadcast, are unequal where the op would refuse."""

    def compare(x: Tensor, y: Any) -> Any:
        if y is None:
            return if_unlike
        try:
            return op(x, y)
        except ValueError:
            if _can_broadcast(x, ops.convert_to_tensor(y, x.dtype)):
                raise
            return ops.constant(if_unlike)

    return compare


def _can_broadcast(x: Tensor, y: Tensor) -> bool:
    try:
        common_shape(shape_of(x._value), shape_of(y._value))
    except ValueError:
        return False
    return True


def _on_host_integers(op: Body, on_integers: Callable[[int, int], int]) -> Body:
    """`op`, computed in Python for lengths and loop counters, which saves a dispatch to XLA."""

    def run(x: Any, y: Any) -> Any:
        tensors = [each for each in (x, y) if type(each) is not int]
        first = tensors[0]
        if all(
            type(each) is Tensor
            and type(each._value) in _HOST_TYPES
            and type(each._value) is type(first._value)
            for each in tensors
        ):
            a, b = (each if type(each) is int else int(each._value) for each in (x, y))
            # Division by zero and overflow are left to the op.
            if b and max(abs(a), abs(b), abs(result := on_integers(a, b))) < _INT32_BOUND:
                kind = np.bool_ if type(result) is bool else type(first._value)
                return wrap(kind(result))
        return op(x, y)

    return run


def _reflected(op: Body) -> Body:
    return lambda y, x: op(x, y)


_BINARY: dict[str, Body] = {
    "add": _on_host_integers(ops.add, operator.add),
    "sub": _on_host_integers(ops.subtract, operator.sub),
    "mul": _on_host_integers(_multiply, operator.mul),
    "floordiv": _on_host_integers(ops.math_floordiv, operator.floordiv),
    "mod": _on_host_integers(ops.math_floormod, operator.mod),
    "truediv": ops.divide,
    "pow": ops.pow,
    "matmul": ops.matmul,
    "and": _bitwise(lax.bitwise_and, "&"),
    "or": _bitwise(lax.bitwise_or, "|"),
    "xor": _bitwise(lax.bitwise_xor, "^"),
}
METHODS: dict[str, Body] = {
    **_BINARY,
    **{f"r{name}": _reflected(op) for name, op in _BINARY.items()},
    "lt": _on_host_integers(ops.less, operator.lt),
    "le": _on_host_integers(ops.less_equal, operator.le),
    "gt": _on_host_integers(ops.greater, operator.gt),
    "ge": _on_host_integers(ops.greater_equal, operator.ge),
    "eq": _on_host_integers(_equality(ops.equal, False), operator.eq),
    "ne": _on_host_integers(_equality(ops.not_equal, True), operator.ne),
    "neg": ops.negative,
    "abs": ops.abs,
    "round": lambda x: ops.round(x),  # Or else `round(x, 2)` would pass 2 as the name.
    "invert": _invert,
    "getitem": naming_errors(getitem, "indexing"),
}
for _name, _method in METHODS.items():
    setattr(Tensor, f"__{_name}__", _method)
