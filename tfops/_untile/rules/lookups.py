"""The rule that looks rows up, in place of `one_hot(indices) @ weights`."""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._core.dtypes import is_kind
from tfops._core.shapes import is_static
from tfops._jax.equations import Equation, bind, type_of
from tfops._untile.amendments import amend
from tfops._untile.forms.sums import accumulator
from tfops._untile.interpreter import Interpreter, attempt
from tfops._untile.past import bounds
from tfops._untile.past.origins import made_by, realised
from tfops._untile.values import Value


def one_hot(interpreter: Interpreter, eqn: Equation, operands: list[Value]) -> list[Value] | None:
    """Only a CPU is known to gain, so other platforms keep the product."""
    summed, batch = eqn.params["dimension_numbers"]
    dtype = eqn.outvars[0].aval.dtype
    if len(summed[0]) != 1 or batch[0] or not is_kind(dtype, jnp.floating):
        return None
    found = ((side, _hot_indices(x, summed[side][0])) for side, x in enumerate(operands))
    side, indices = next((pair for pair in found if pair[1]), (0, None))
    if indices is None or eqn.invars[0].aval.dtype != eqn.invars[1].aval.dtype:
        return None
    (classes,), (rows,) = summed[side], summed[1 - side]
    places = [n for axis, n in enumerate(eqn.invars[side].aval.shape) if axis != classes]

    def looked_up() -> Array:
        at = jnp.broadcast_to(realised(interpreter, indices).array.squeeze(classes), places)
        y = _rows_or_zeros(jnp.moveaxis(operands[1 - side].array, rows, 0), at).astype(dtype)
        return jnp.moveaxis(y, range(at.ndim), range(-at.ndim, 0)) if side else y

    def multiplied() -> Array:
        return bind(eqn, *(x.array for x in operands))[0]

    program = attempt(
        eqn, lambda: [Value(lax.platform_dependent(cpu=looked_up, default=multiplied))]
    )
    if program is None:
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
        lengths = [kind.shape[axis] for kind in (own, other) if kind.shape]
        if lengths == [1, length] and is_kind(own.dtype, np.integer) and is_static([length]):
            return indices if bounds.holds(classes, axis, np.arange(length)) else None
    return None


def _rows_or_zeros(weights: Array, at: Array) -> Array:
    table = weights.astype(accumulator(weights.dtype))
    at = at.astype(np.int32) if at.dtype.itemsize < 4 else at
    at = jnp.where((at >= 0) & (at < len(table)), at, len(table))  # JAX would wrap 64 bits.
    rows = table.at[at].get(mode="fill", fill_value=0, wrap_negative_indices=False)
    return amend(_spoiled, rows, weights)


def _spoiled(rows: Array, weights: Array) -> Array:
    """The product multiplies every other row by 0, which makes NaN of what is not finite."""

    def with_care() -> Array:
        wild = jnp.broadcast_to(jnp.sum(~jnp.isfinite(weights), 0), rows.shape)
        return jnp.where(wild > ~jnp.isfinite(rows), np.nan, rows)

    return lax.cond(jnp.isfinite(weights.sum()), lambda: rows, with_care)
