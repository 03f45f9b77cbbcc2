"""Rules for gathers, and for the product with a one-hot array that stands for one."""

import functools
import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._core.dtypes import is_kind
from tfops._core.shapes import is_static
from tfops._jax.equations import Equation, bind, same_type, type_of
from tfops._untile.amendments import amend
from tfops._untile.forms import factors
from tfops._untile.forms.copies import Copies, build, expand_along, merge, plain
from tfops._untile.forms.form import Form, NoRule, replaced
from tfops._untile.forms.joined import join
from tfops._untile.forms.layouts import Gathered
from tfops._untile.forms.rows import Rows
from tfops._untile.forms.sums import accumulator
from tfops._untile.interpreter import Interpreter, attempt
from tfops._untile.past import bounds
from tfops._untile.past.origins import made_by, realised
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
    if (
        not takes_rows
        or axis in numbers.offset_dims
        or not 0 < shape[axis] < length
        or length % shape[axis]
    ):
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
    paired, span = (
        len(numbers.operand_batching_dims),
        [i for i in range(rank) if i not in numbers.offset_dims],
    )
    if sorted(numbers.start_indices_batching_dims) != [*range(paired)] or span[-1] - span[0] >= len(
        span
    ):
        raise NoRule
    at, counts = build(indices), [*map(len, ranges)]
    if at.dtype.kind == "u":  # It must not turn negative.
        at = jnp.minimum(at, jnp.iinfo(at.dtype).max // 2) if at.dtype.itemsize > 2 else at
    at = at.astype(np.int64 if at.dtype.itemsize == 8 else np.int32)
    starts = np.array([each.start for each in ranges], at.dtype)
    at = jnp.clip(
        at, *(lax.broadcast_to_rank(x, at.ndim) for x in (starts, starts + np.int32(counts) - 1))
    )
    rows = jnp.ravel_multi_index(
        [at[..., i] - start for i, start in enumerate(starts)], counts, "clip"
    )

    # A row that no index picks repeats one that is picked, or a NaN in it would reach the gradient.
    def picked(rows: Array, at: Array) -> Array:
        return jnp.tile(at[0], (math.prod(counts), 1)).at[rows].set(at, mode="promise_in_bounds")

    batch = rows.shape[:paired]
    picks = jax.vmap(picked)(
        rows.reshape(math.prod(batch), -1), at.reshape(math.prod(batch), -1, len(counts))
    )
    picks = picks.reshape(*batch, -1, *[1] * (len(span) - paired - 1), len(counts))
    # The op itself reads the rows, so those out of range have whatever value and gradient it gives.
    (table,) = bind(eqn, build(x), picks, indices_are_sorted=False, unique_indices=False)
    table = jnp.moveaxis(lax.collapse(table, span[0], span[-1] + 1), span[0], 0)
    return Rows.of(plain(table), Gathered(rows, paired), span[0])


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


def one_hot(interpreter: Interpreter, eqn: Equation, operands: list[Value]) -> list[Value] | None:
    """For `one_hot(indices) @ weights`. Only a CPU is known to gain, so others keep the product."""
    summed, batch = eqn.params["dimension_numbers"]
    if len(summed[0]) != 1 or batch[0] or not is_kind(eqn.outvars[0].aval.dtype, jnp.floating):
        return None
    found = ((side, _hot_indices(x, summed[side][0])) for side, x in enumerate(operands))
    side, indices = next((pair for pair in found if pair[1]), (0, None))
    if indices is None or eqn.invars[1 - side].aval.dtype != eqn.invars[side].aval.dtype:
        return None
    kind, shape = eqn.outvars[0].aval, eqn.invars[side].aval.shape
    places = (*shape[: summed[side][0]], *shape[summed[side][0] + 1 :])

    def looked_up() -> Array:
        at = jnp.broadcast_to(
            jnp.squeeze(realised(interpreter, indices).array, summed[side]), places
        )
        y = _rows_or_zeros(jnp.moveaxis(operands[1 - side].array, summed[1 - side][0], 0), at)
        return jnp.moveaxis(
            y, range(at.ndim), range(-at.ndim, 0) if side else range(at.ndim)
        ).astype(kind.dtype)

    def chosen() -> list[Value]:
        product = functools.partial(bind, eqn, *(x.array for x in operands))
        return [Value(lax.platform_dependent(cpu=looked_up, default=lambda: product()[0]))]

    if (program := attempt(eqn, chosen)) is None:
        return None
    before = interpreter.costs.work([eqn])
    saved = before - interpreter.costs.work(program.needed_for(lambda results: results))
    if not interpreter.costs.pays(saved, before, 0):
        return None
    interpreter.journal.rewrites += 1
    return [Value(program()[0].array, saved=saved)]


def _hot_indices(x: Value, axis: int) -> Value | None:
    """The integers that `x` compares with 0, 1, 2 and so on along `axis`, if it is one-hot."""
    while conversion := made_by(x, "convert_element_type"):
        (x,) = conversion.operands
    comparison, length = made_by(x, "eq"), type_of(x.array).shape[axis]
    for indices, classes in (comparison.operands, comparison.operands[::-1]) if comparison else ():
        own, other = type_of(indices.array), type_of(classes.array)
        is_constant = own.shape[axis : axis + 1] == (1,) and other.shape[axis : axis + 1] == (
            length,
        )
        if is_constant and is_kind(own.dtype, np.integer) and is_static([length]):
            return indices if bounds.holds(classes, axis, np.arange(length)) else None
    return None


def _rows_or_zeros(weights: Array, at: Array) -> Array:
    def spoiled(table: Array) -> Array:
        """The product multiplies every other row by 0, which makes NaN of what is not finite."""
        is_wild = ~jnp.isfinite(table)
        return jnp.where(is_wild.sum(0) > is_wild, np.nan, table)

    table = jnp.pad(
        weights.astype(accumulator(weights.dtype)), [(0, 1), *[(0, 0)] * (weights.ndim - 1)]
    )
    at = at.astype(jnp.promote_types(at.dtype, np.int32)) if at.dtype.itemsize < 4 else at
    at = jnp.where((at >= 0) & (at < len(weights)), at, len(weights))
    return amend(spoiled, table).at[at].get(mode="promise_in_bounds", wrap_negative_indices=False)
