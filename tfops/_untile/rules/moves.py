"""Rules for the ops that make copies, and for those that only move elements."""

from typing import Any

import jax

from tfops._core import layout
from tfops._core.shapes import Shape
from tfops._jax.equations import Equation, bind
from tfops._untile.forms import factors
from tfops._untile.forms.copies import Copies, expand_along, merge
from tfops._untile.forms.form import Form, NoRule
from tfops._untile.forms.layouts import packed


def _result_shape(eqn: Equation) -> Shape:
    return eqn.outvars[0].aval.shape


def broadcast(eqn: Equation, x: Form) -> Form:
    shape, places = _result_shape(eqn), eqn.params["broadcast_dimensions"]
    if list(places) != sorted(places):
        raise NoRule
    own = dict(zip(places, x.shape, strict=True))
    x = x.reshape(tuple(own.get(axis, 1) for axis in range(len(shape))))
    x = x.tile(tuple(n if have == 1 else 1 for n, have in zip(shape, x.shape, strict=True)))
    sharding = eqn.params["sharding"]
    if not _divided(sharding):
        return x
    return x.place(_divided(sharding), lambda core: jax.reshard(core, sharding))


def reshape(eqn: Equation, x: Form) -> Form:
    order = eqn.params["dimensions"]
    x = x if order is None else x.transpose(order)
    if (y := x.reshape(_result_shape(eqn))).has_copies:
        return y
    # Parts that a reshape would interleave can still be the rows of a table.
    return packed(x, range(len(x.shape) - 1)).reshape(_result_shape(eqn))


def squeeze(eqn: Equation, x: Form) -> Form:
    return x.reshape(_result_shape(eqn))


def strided_slice(eqn: Equation, x: Form) -> Form:
    starts, stops, strides = map(eqn.params.get, ("start_indices", "limit_indices", "strides"))
    for axis, ends in enumerate(zip(starts, stops, strides or [1] * len(starts), strict=True)):
        x = x.window(axis, *ends)
    return x


def unstack(eqn: Equation, x: Form) -> list[Form]:
    pieces = x.cut(eqn.params["axis"], [1] * len(eqn.outvars))
    return [piece.reshape(_result_shape(eqn)) for piece in pieces]


def dynamic_slice(eqn: Equation, x: Form, *starts: Copies) -> Form:
    """Starts are clamped, so they do not matter on an axis that is taken whole or is all copies."""
    x, sizes = merge(x), eqn.params["slice_sizes"]
    cuts = [i for i, size in enumerate(sizes) if size != x.shape[i]]
    x = expand_along(x, [i for i in cuts if factors.core_length(x.axes[i]) != 1])
    axes = list(x.axes)
    for i in cuts:
        axes[i] = (factors.copies if x.axes[i][0].copied else factors.data)(sizes[i])
    core_sizes = tuple(map(factors.core_length, axes))
    (core,) = bind(eqn, x.core, *(start.core for start in starts), slice_sizes=core_sizes)
    return Copies(core, tuple(axes))


def _divided(sharding: Any) -> list[int]:
    """The axes that `sharding` divides among devices."""
    return [axis for axis, part in enumerate(layout.partitions(sharding, 0)) if part]


def constrain(eqn: Equation, x: Form) -> Form:
    sharding = eqn.params.get("sharding") or eqn.params["dst_sharding"]
    if not isinstance(sharding, jax.NamedSharding) or eqn.params.get("layout") is not None:
        raise NoRule
    return x.place(_divided(sharding), lambda core: bind(eqn, core)[0])


def our_tile(eqn: Equation, x: Form) -> Form:
    if eqn.params["tiling"].spread is not None:  # Each device was asked to hold some of the copies.
        raise NoRule
    return x.tile(eqn.params["tiling"].multiples)
