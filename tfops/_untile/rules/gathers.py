"""The rule for gathers, which can pass copies on, or make them."""

import functools
import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._core.shapes import is_static
from tfops._jax.equations import Equation, bind, same_type
from tfops._untile.forms import factors
from tfops._untile.forms.copies import Copies, build, expand_along, merge, plain
from tfops._untile.forms.drawn import Rows
from tfops._untile.forms.form import Form, NoRule, replaced
from tfops._untile.forms.joined import join
from tfops._untile.forms.layouts import Gathered
from tfops._untile.interpreter import Interpreter
from tfops._untile.past import bounds
from tfops._untile.rules.choice import Rewrite, if_it_pays
from tfops._untile.values import Value

_LEAST_REUSE = 1.5  # Indices for each row of a table, below which they do not count as copies.


def gather(interpreter: Interpreter, eqn: Equation, operands: list[Value]) -> list[Value] | None:
    indices = operands[1]
    rule: Any = functools.partial(_by_parts, functools.partial(bounds.are_within, indices))
    if (axis := _repeated_axis(eqn, indices)) is not None:
        rule = functools.partial(_repeated, axis)
    elif ranges := _few_choices(eqn, indices):
        rule = functools.partial(_as_rows, rule, ranges)
    rewrite = Rewrite.moving(rule, makes_copies=rule.func is not _by_parts)
    return if_it_pays(rewrite, interpreter, eqn, operands)


def _repeated_axis(eqn: Equation, indices: Value) -> int | None:
    """The axis that a gather reads at 0, 0, 1, 1 and so on, as `jax.image.resize` does."""
    numbers = eqn.params["dimension_numbers"]
    shape, at, result = (x.aval.shape for x in (*eqn.invars, *eqn.outvars))
    if at[1:] != (1,) or numbers.operand_batching_dims or not is_static([*shape, *at]):
        return None
    (axis,), length = numbers.start_index_map, at[0]
    takes_rows = result == replaced(shape, axis, length) and numbers.collapsed_slice_dims == (axis,)
    is_multiple = 0 < shape[axis] < length and length % shape[axis] == 0
    if not (takes_rows and is_multiple) or axis in numbers.offset_dims:
        return None
    return axis if bounds.holds(indices, 0, np.arange(length) // (length // shape[axis])) else None


def _repeated(axis: int, eqn: Equation, x: Form, _: Form) -> Form:
    shape = eqn.outvars[0].aval.shape
    multiples = replaced([1] * (len(shape) + 1), axis + 1, shape[axis] // x.shape[axis])
    return x.reshape((*x.shape[: axis + 1], 1, *x.shape[axis + 1 :])).tile(multiples).reshape(shape)


def _few_choices(eqn: Equation, indices: Value) -> list[range] | None:
    """What each coordinate of an index can be, if there are many more indices than such choices.

    One more choice on either side stands for all that are out of range.
    """
    numbers, sizes = eqn.params["dimension_numbers"], eqn.params["slice_sizes"]
    shape, at = (x.aval.shape for x in eqn.invars)
    if not is_static([*shape, *at, *sizes]):
        return None
    tables = math.prod(shape[axis] for axis in numbers.operand_batching_dims)
    counts = [shape[axis] - sizes[axis] + 1 for axis in numbers.start_index_map]
    most = math.prod(at[:-1]) / _LEAST_REUSE
    if not 0 < tables * math.prod(counts) <= most:
        return None
    found = (
        bounds.Search().bounds(indices, [*map(range, at[:-1]), range(i, i + 1)])
        for i in range(at[-1])
    )
    ranges = [
        range(-int(x.low < 0), n + int(x.high >= n)) for x, n in zip(found, counts, strict=True)
    ]
    return ranges if tables * math.prod(map(len, ranges)) <= most else None


def _as_rows(passing: Any, ranges: list[range], eqn: Equation, x: Form, indices: Form) -> Form:
    """A table with a row for each choice, unless copies of the operands pass, which saves more."""
    if (x.has_copies or indices.has_copies) and (y := passing(eqn, x, indices)).has_copies:
        return y
    numbers, rank = eqn.params["dimension_numbers"], eqn.outvars[0].aval.ndim
    paired = len(numbers.operand_batching_dims)
    places = [i for i in range(rank) if i not in numbers.offset_dims]
    first, last = places[0], places[-1]
    are_paired_first = sorted(numbers.start_indices_batching_dims) == [*range(paired)]
    if last - first >= len(places) or not are_paired_first:
        raise NoRule
    at, counts = _clipped(build(indices), ranges), [*map(len, ranges)]
    coordinates = [at[..., i] - each.start for i, each in enumerate(ranges)]
    rows = jnp.ravel_multi_index(coordinates, counts, "clip")
    batch = rows.shape[:paired]
    picks = _picks(rows.reshape(math.prod(batch), -1), at, math.prod(counts))
    picks = picks.reshape(*batch, -1, *[1] * (last - first - paired), len(counts))
    # The op itself reads the rows, so those out of range have whatever value and gradient it gives.
    (table,) = bind(eqn, build(x), picks, indices_are_sorted=False, unique_indices=False)
    table = jnp.moveaxis(lax.collapse(table, first, last + 1), first, 0)
    return Rows.of(plain(table), Gathered(rows, paired), first)


def _picks(rows: Array, indices: Array, count: int) -> Array:
    """The index of each of the `count` rows of each table.

    A row that no index picks repeats another, or a NaN in it would reach the gradient.
    """
    places = rows + count * lax.broadcasted_iota(rows.dtype, rows.shape, 0)
    indices = indices.reshape(rows.size, -1)
    firsts = jnp.repeat(indices[:: rows.shape[1]], count, 0)
    return firsts.at[places.ravel()].set(indices, mode="promise_in_bounds")


def _clipped(indices: Array, ranges: list[range]) -> Array:
    """In a signed dtype that can also count the rows."""
    dtype = np.int64 if indices.dtype.itemsize == 8 else np.int32
    if jnp.iinfo(indices.dtype).max > jnp.iinfo(dtype).max:
        indices = jnp.minimum(indices, jnp.iinfo(dtype).max)
    ends = (np.array([each[end] for each in ranges], dtype) for end in (0, -1))
    return jnp.clip(indices.astype(dtype), *(lax.broadcast_to_rank(x, indices.ndim) for x in ends))


def _by_parts(are_within: Any, eqn: Equation, x: Form, indices: Form) -> Form:
    """Where the indices are a concatenation, each part gathers for itself."""
    numbers, rank = eqn.params["dimension_numbers"], eqn.outvars[0].aval.ndim
    paired = dict(
        zip(numbers.start_indices_batching_dims, numbers.operand_batching_dims, strict=True)
    )
    for axis, place in enumerate(i for i in range(rank) if i not in numbers.offset_dims):
        if len(parts := indices.parts_along([axis])) > 1:
            sizes = [part.shape[axis] for part in parts]
            tables = x.cut(paired[axis], sizes) if axis in paired else [x] * len(parts)
            return join(map(functools.partial(_by_parts, are_within, eqn), tables, parts), place)
    return _of_copies(are_within, eqn, merge(x), merge(indices), paired)


def _of_copies(
    are_within: Any, eqn: Equation, x: Copies, indices: Copies, paired: dict[int, int]
) -> Form:
    """Copies of indices give copies, and so do the copies along an axis that is taken whole."""
    numbers, sizes = eqn.params["dimension_numbers"], eqn.params["slice_sizes"]
    indexed = numbers.start_index_map
    dropped = (*numbers.collapsed_slice_dims, *numbers.operand_batching_dims)
    kept = [i for i in range(len(sizes)) if i not in dropped]
    whole = [i for i in kept if sizes[i] == x.shape[i] and i not in indexed]
    last = len(indices.shape) - 1

    # Where all choices are alike, as when beams that share a memory are reordered, take the first.
    # That needs the indices in range, or clipped: any other reads a fill, or has no gradient.
    is_alike = all(factors.core_length(x.axes[i]) == sizes[i] == 1 for i in indexed) and (
        eqn.params["mode"] == lax.GatherScatterMode.CLIP
        or are_within([x.shape[i] for i in indexed])
    )
    if is_alike:
        axes = tuple(map(factors.copies, indices.shape))
        indices = Copies(lax.full_like(indices.core, 0, shape=(1,) * len(axes)), axes)
    matched = {j: i for j, i in paired.items() if x.axes[i] == indices.axes[j]}
    untouched = {*whole, *matched.values(), *(indexed if is_alike else ())}
    x = expand_along(x, set(range(len(sizes))) - untouched)
    indices = expand_along(indices, {*paired, last} - {*matched})

    core_sizes = tuple(x.core.shape[i] if i in whole else n for i, n in enumerate(sizes))
    (core,) = bind(eqn, x.core, indices.core, slice_sizes=core_sizes)
    # If that moved nothing, keep the same array, so that a loop which carries it sees no change.
    if is_alike and core_sizes == x.core.shape and same_type(*map(jax.typeof, (core, x.core))):
        core = x.core
    offsets = (x.axes[i] if i in whole else factors.data(sizes[i]) for i in kept)
    batches = iter(indices.axes[:last])
    sources = (offsets if i in numbers.offset_dims else batches for i in range(core.ndim))
    return Copies(core, tuple(map(next, sources)))
