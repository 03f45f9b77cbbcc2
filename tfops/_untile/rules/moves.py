"""Rules for the ops that make copies, and for those that only move elements."""

from typing import Any

import jax
from jax import lax

from tfops._core import layout
from tfops._core.shapes import Shape
from tfops._jax.equations import Equation, bind, same_type
from tfops._untile.forms import factors
from tfops._untile.forms.copies import Copies, expand_along, merge
from tfops._untile.forms.form import Form, NoRule, replaced
from tfops._untile.forms.joined import join
from tfops._untile.rules import bounds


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
    return (x if order is None else x.transpose(order)).reshape(_result_shape(eqn))


def squeeze(eqn: Equation, x: Form) -> Form:
    return x.reshape(_result_shape(eqn))


def strided_slice(eqn: Equation, x: Form) -> Form:
    starts, stops, strides = map(eqn.params.get, ("start_indices", "limit_indices", "strides"))
    for axis, ends in enumerate(zip(starts, stops, strides or [1] * len(starts), strict=True)):
        x = x.window(axis, *ends)
    return x


def stack(eqn: Equation, *xs: Form) -> Form:
    axis = eqn.params["axis"]
    return join((x.reshape(replaced(_result_shape(eqn), axis, 1)) for x in xs), axis)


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


def gather(eqn: Equation, x: Form, indices: Form) -> Form:
    """Copies of indices give copies, and so do the copies along an axis that is taken whole."""
    x, indices = merge(x), merge(indices)
    numbers, sizes = eqn.params["dimension_numbers"], eqn.params["slice_sizes"]
    indexed, paired = numbers.start_index_map, numbers.start_indices_batching_dims
    dropped = (*numbers.collapsed_slice_dims, *numbers.operand_batching_dims)
    kept = [i for i in range(len(sizes)) if i not in dropped]
    whole = [i for i in kept if sizes[i] == x.shape[i] and i not in indexed]
    last = len(indices.shape) - 1

    # Where all choices are alike, as when beams that share a memory are reordered, take the first.
    # That needs the indices in range, or clipped: any other reads a fill, or has no gradient.
    is_alike = all(factors.core_length(x.axes[i]) == sizes[i] == 1 for i in indexed) and (
        eqn.params["mode"] == lax.GatherScatterMode.CLIP
        or bounds.are_within(indices.core, [x.shape[i] for i in indexed])
    )
    if is_alike:
        axes = tuple(map(factors.copies, indices.shape))
        indices = Copies(lax.full_like(indices.core, 0, shape=(1,) * len(axes)), axes)
        x = expand_along(x, set(range(len(sizes))) - {*whole, *indexed})
    else:
        x = expand_along(x, set(range(len(sizes))) - {*whole})
    indices = expand_along(indices, [*paired, last])

    core_sizes = tuple(x.core.shape[i] if i in whole else n for i, n in enumerate(sizes))
    (core,) = bind(eqn, x.core, indices.core, slice_sizes=core_sizes)
    # If that moved nothing, keep the same array, so that a loop which carries it sees no change.
    if is_alike and core_sizes == x.core.shape and same_type(*map(jax.typeof, (core, x.core))):
        core = x.core
    offsets = (x.axes[i] if i in whole else factors.data(sizes[i]) for i in kept)
    batches = iter(indices.axes[:last])
    sources = (offsets if i in numbers.offset_dims else batches for i in range(core.ndim))
    return Copies(core, tuple(map(next, sources)))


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
