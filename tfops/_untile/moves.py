"""Rules for the ops that make copies, and for those that only move elements."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax import Array, lax

from tfops._core import layout
from tfops._core.static import Shape
from tfops._core.unstable import bind
from tfops._untile import bounds, factors
from tfops._untile.factors import Factor
from tfops._untile.forms import (
    Copies,
    Form,
    Joined,
    NoRule,
    cut,
    expand_along,
    join,
    merge,
    replaced,
    window,
)
from tfops._untile.jaxprs import Equation, same_type


def tile(x: Form, multiples: Shape) -> Form:
    if isinstance(x, Joined) and multiples[x.axis] == 1:
        return Joined(tuple(tile(part, multiples) for part in x.parts), x.axis)
    x = merge(x)
    pairs = zip(multiples, x.axes, strict=True)
    return Copies(x.core, tuple(factors.axis_of([Factor(n, True), *axis]) for n, axis in pairs))


def reshape(x: Form, shape: Shape) -> Form:
    if isinstance(x, Joined):
        # The parts stay apart if some axis begins where theirs did, and cuts through none of them.
        for axis, size in enumerate(shape):
            if size != 1 and math.prod(shape[:axis]) == math.prod(x.shape[: x.axis]):
                step = math.prod(replaced(shape, axis, 1))
                sizes = [divmod(math.prod(part.shape), step) for part in x.parts]
                if all(rest == 0 for _, rest in sizes):
                    shapes = [replaced(shape, axis, size) for size, _ in sizes]
                    return Joined(tuple(map(reshape, x.parts, shapes)), axis)
    x = merge(x)
    if (axes := factors.regroup(x.axes, shape)) is None:
        raise NoRule
    return Copies(lax.reshape(x.core, [factors.core_length(axis) for axis in axes]), axes)


def transpose(x: Form, order: Sequence[int]) -> Form:
    if isinstance(x, Joined):
        return Joined(tuple(transpose(part, order) for part in x.parts), order.index(x.axis))
    return Copies(lax.transpose(x.core, order), tuple(x.axes[axis] for axis in order))


def _reverse(x: Form, axes: Sequence[int]) -> Form:
    if isinstance(x, Joined):
        parts = x.parts[::-1] if x.axis in axes else x.parts
        return Joined(tuple(_reverse(part, axes) for part in parts), x.axis)
    return Copies(lax.rev(x.core, axes), x.axes)


def _result_shape(eqn: Equation) -> Shape:
    return eqn.outvars[0].aval.shape


def _broadcast(eqn: Equation, x: Form) -> Form:
    shape, places = _result_shape(eqn), eqn.params["broadcast_dimensions"]
    if list(places) != sorted(places):
        raise NoRule
    own = dict(zip(places, x.shape, strict=True))
    x = reshape(x, tuple(own.get(axis, 1) for axis in range(len(shape))))
    x = tile(x, tuple(n if have == 1 else 1 for n, have in zip(shape, x.shape, strict=True)))
    sharding = eqn.params["sharding"]
    if not _divided(sharding):
        return x
    return _place(x, sharding, lambda core: jax.reshard(core, sharding))


def _reshape(eqn: Equation, x: Form) -> Form:
    order = eqn.params["dimensions"]
    return reshape(x if order is None else transpose(x, order), _result_shape(eqn))


def _slice(eqn: Equation, x: Form) -> Form:
    starts, stops, strides = map(eqn.params.get, ("start_indices", "limit_indices", "strides"))
    for axis, ends in enumerate(zip(starts, stops, strides or [1] * len(starts), strict=True)):
        x = window(x, axis, *ends)
    return x


def _stack(eqn: Equation, *xs: Form) -> Form:
    axis = eqn.params["axis"]
    return join((reshape(x, replaced(_result_shape(eqn), axis, 1)) for x in xs), axis)


def _unstack(eqn: Equation, x: Form) -> list[Form]:
    pieces = cut(x, eqn.params["axis"], [1] * len(eqn.outvars))
    return [reshape(piece, _result_shape(eqn)) for piece in pieces]


def _dynamic_slice(eqn: Equation, x: Form, *starts: Copies) -> Form:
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


def _gather(eqn: Equation, x: Form, indices: Form) -> Form:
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


def _place(x: Form, sharding: Any, place: Callable[[Array], Array]) -> Form:
    """Moves a sharding to the core. Copies that it divides among devices are made."""
    if isinstance(x, Joined) and x.axis not in _divided(sharding):
        return Joined(tuple(_place(part, sharding, place) for part in x.parts), x.axis)
    x = expand_along(merge(x), _divided(sharding))
    return Copies(place(x.core), x.axes)


def _constrain(eqn: Equation, x: Form) -> Form:
    sharding = eqn.params.get("sharding") or eqn.params["dst_sharding"]
    if not isinstance(sharding, jax.NamedSharding) or eqn.params.get("layout") is not None:
        raise NoRule
    return _place(x, sharding, lambda core: bind(eqn, core)[0])


def _our_tile(eqn: Equation, x: Form) -> Form:
    if eqn.params["tiling"].spread is not None:  # Each device was asked to hold some of the copies.
        raise NoRule
    return tile(x, eqn.params["tiling"].multiples)


# The primitives that make copies.
SOURCES: dict[str, Any] = {
    "tfops_tile": _our_tile,
    "tile": lambda eqn, x: tile(x, eqn.params["reps"]),
    "broadcast_in_dim": _broadcast,
}

RULES: dict[str, Any] = {
    **SOURCES,
    "reshape": _reshape,
    "squeeze": lambda eqn, x: reshape(x, _result_shape(eqn)),
    "transpose": lambda eqn, x: transpose(x, eqn.params["permutation"]),
    "rev": lambda eqn, x: _reverse(x, eqn.params["dimensions"]),
    "slice": _slice,
    "split": lambda eqn, x: cut(x, eqn.params["axis"], eqn.params["sizes"]),
    "concatenate": lambda eqn, *xs: join(xs, eqn.params["dimension"]),
    "stack": _stack,
    "unstack": _unstack,
    "dynamic_slice": _dynamic_slice,
    "gather": _gather,
    "sharding_constraint": _constrain,
    "reshard": _constrain,
}
