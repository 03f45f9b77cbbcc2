"""Bounds on traced integers, found by following them back to where they were made."""

import os
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.core import Tracer

from tfops._core.dtypes import is_kind
from tfops._core.shapes import Dim, is_static
from tfops._jax.equations import Equation, defined_at, elements, interpret
from tfops._jax.parameters import is_understood
from tfops._jax.tracers import staged, unwrapped

# The least and the greatest value, or None if they are not known.
Bounds: TypeAlias = tuple[int, int] | None

_JAX = os.path.dirname(jax.__file__)
_DEEPEST = 64  # Steps back from the indices.


def are_within(indices: Array, lengths: Sequence[Dim]) -> bool:
    """Whether no index can be negative, or reach the shortest of `lengths`."""
    found = _behind(indices, {}, _DEEPEST) if is_static(lengths) else None
    return found is not None and found[0] >= 0 and all(found[1] < n for n in lengths)


def _behind(x: Any, seen: dict[Hashable, Bounds], depth: int) -> Bounds:
    if not isinstance(x := unwrapped(x), Tracer):
        return _of_constant(x)
    if not (depth and _counts(x.aval)) or (eqn := staged(x)) is None:
        return None
    if eqn.result not in seen:
        operands = [_behind(operand, seen, depth - 1) for operand in eqn.operands]
        seen.update(zip(eqn.outvars, _step(eqn, operands), strict=True))
    return seen[eqn.result]


def _counts(kind: Any) -> bool:
    dtype = getattr(kind, "dtype", None)
    return isinstance(dtype, np.dtype) and (dtype == np.bool_ or is_kind(dtype, np.integer))


def _of_constant(x: Any) -> Bounds:
    if not _counts(kind := jax.typeof(x)) or not elements(kind.shape):
        return None
    return int(np.min(values := np.asarray(x))), int(np.max(values))


def _step(eqn: Equation, operands: list[Bounds]) -> list[Bounds]:
    name = eqn.primitive.name
    found: list[Bounds] = [None] * len(eqn.outvars)
    if not is_understood(eqn):
        return found
    # Inside, these two correct for signs, in steps that bounds cannot follow.
    if name == "jit" and eqn.params["name"] in ("floor_divide", "remainder"):
        name = eqn.params["name"] if _JAX in defined_at(eqn.params["jaxpr"]) else name
    if name == "jit":
        return interpret(eqn.params["jaxpr"], operands, _step, _of_constant)
    if name == "tfops_by_platform":
        program = jax.make_jaxpr(eqn.params["default"])(eqn.invars[0].aval)
        return interpret(program, operands, _step, _of_constant)
    if name in _POSITIONS:
        length = _POSITIONS[name](eqn)
        found[-1] = (0, length - 1) if is_static([length]) else None
    elif name == "sort":
        found = list(operands)
    elif name == "select_n" and operands[0] is not None:
        found[0] = _union(*operands[1 + operands[0][0] : 2 + operands[0][1]])
    elif name in _ARITHMETIC and None not in operands:
        found[0] = _ARITHMETIC[name](*operands)
    return [*map(_unless_wrapped, found, eqn.outvars)]


def _unless_wrapped(found: Bounds, result: Any) -> Bounds:
    if found is None or not _counts(result.aval):
        return None
    dtype = result.aval.dtype
    least, most = (0, 1) if dtype == np.bool_ else (jnp.iinfo(dtype).min, jnp.iinfo(dtype).max)
    return found if least <= found[0] <= found[1] <= most else None


def _union(*all_bounds: Any) -> Bounds:
    if None in all_bounds:
        return None
    return min(low for low, _ in all_bounds), max(high for _, high in all_bounds)


def _quotient(x: Any, y: Any) -> Bounds:
    return (x[0] // y[1], x[1] // y[0]) if x[0] >= 0 and y[0] > 0 else None


def _remainder(x: Any, y: Any) -> Bounds:
    return (0, min(x[1], y[1] - 1)) if x[0] >= 0 and y[0] > 0 else None


# The ops whose last result is positions along an axis, each with the length of that axis.
_POSITIONS: dict[str, Callable[[Equation], Dim]] = {
    "iota": lambda eqn: eqn.params["shape"][eqn.params["dimension"]],
    "top_k": lambda eqn: eqn.invars[0].aval.shape[eqn.params["axis"]],
    **dict.fromkeys(
        ["argmax", "argmin"], lambda eqn: eqn.invars[0].aval.shape[eqn.params["axes"][0]]
    ),
}
_ARITHMETIC: dict[str, Callable[..., Bounds]] = {
    **dict.fromkeys(
        """broadcast_in_dim concatenate convert_element_type copy reshape rev slice squeeze
        stop_gradient tfops_tile tile transpose""".split(),
        _union,
    ),
    **dict.fromkeys(["div", "floor_divide"], _quotient),
    **dict.fromkeys(["rem", "remainder"], _remainder),
    "add": lambda x, y: (x[0] + y[0], x[1] + y[1]),
    "lt": lambda x, y: (int(x[1] < y[0]), int(x[0] < y[1])),
}
