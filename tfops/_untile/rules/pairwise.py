"""The rule for all pairwise distances, as in `sum((tile(a) - tile(b)) ** 2, axis=-1)`.

No arithmetic repeats there, but the gradient stores every difference, since two sums read them.
So the CPU takes a block of pairs at a time, and subtracts again on the way back. Expanding the
square into a matrix product would be faster still, but it cancels when points are close together.
"""

import dataclasses
import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.custom_derivatives import SymbolicZero

from tfops._core.shapes import Shape, is_static
from tfops._jax.equations import Equation, bind, same_type
from tfops._jax.programs import trace
from tfops._kernels.tile_primitives import tile
from tfops._untile.amendments import amend, with_shortcut
from tfops._untile.forms import factors
from tfops._untile.forms.copies import merge
from tfops._untile.forms.form import Form, NoRule
from tfops._untile.interpreter import Interpreter, attempt
from tfops._untile.values import Journal, Value, tiles_of

# Fewer differences than this stay in the cache, where storing them costs little.
_MANY = 2**23
_BLOCK = 2**19  # The differences in one block.
# Of shorter vectors, the distances take nearly as much memory as the differences.
_LONG_VECTOR = 32
# Each vector must be in this many pairs, or else the operands' own gradients are what costs.
_MANY_PAIRS = 16


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Differences:
    """Two sets of vectors, the shapes in which they broadcast, and the ops done on them so far."""

    cores: tuple[Array, Array]
    shapes: tuple[Shape, Shape] = dataclasses.field(metadata={"static": True})
    steps: tuple[Equation, ...] = dataclasses.field(metadata={"static": True})


def start(_: Interpreter, eqn: Equation, operands: list[Value]) -> list[Value] | None:
    """The rule for the subtraction."""
    if any(x.pending for x in operands) or not tiles_of(operands):
        return None
    found = _differences(eqn, *(x.best for x in operands))
    return _noted(eqn, operands, found) if found else None


def follow(_: Interpreter, eqn: Equation, operands: list[Value]) -> list[Value] | None:
    """The rule for an elementwise op that reads nothing but the same differences."""
    x = operands[0].pending
    if not isinstance(x, Differences) or any(y.pending is not x for y in operands):
        return None
    return _noted(eqn, operands, dataclasses.replace(x, steps=(*x.steps, eqn)))


def finish(interpreter: Interpreter, eqn: Equation, operands: list[Value]) -> list[Value] | None:
    """The rule for the sum."""
    (x,) = operands
    if not isinstance(x.pending, Differences):
        return None
    (sums,), pays = bind(eqn, x.array), functools.partial(interpreter.outcome.has_removed, x.tiles)
    if (program := attempt(eqn, lambda: [Value(_add_up(eqn, x.pending, sums, pays))])) is None:
        return None
    interpreter.journal.add(Journal(rewrites=1, paired=set(x.tiles)))
    return program()


def _noted(eqn: Equation, operands: list[Value], differences: Differences) -> list[Value]:
    (array,) = bind(eqn, *(x.array for x in operands))
    return [Value(array, pending=differences, tiles=tiles_of(operands))]


def _differences(eqn: Equation, *forms: Form) -> Differences | None:
    """The result of a subtraction, if it pairs each of many vectors with each of many others."""
    shape, dtype = eqn.outvars[0].aval.shape, eqn.outvars[0].aval.dtype
    if any(x.merging_size for x in forms):
        return None
    a, b = map(merge, forms)
    # The gradient adds up over blocks in the operands' dtype, for which 16 bits are too few.
    if dtype not in (np.float32, np.float64):
        return None
    if not is_static(shape) or math.prod(shape) < _MANY or shape[-1] < _LONG_VECTOR:
        return None
    if any(x.axes[-1:] != (factors.data(shape[-1]),) for x in (a, b)):
        return None
    if max(a.core.size, b.core.size) * _MANY_PAIRS > math.prod(shape):
        return None
    grid = []
    for size, *axes in zip(shape, a.axes, b.axes, strict=True):
        aligned = factors.align(*(axis or factors.copies(size) for axis in axes))
        if aligned is None or any(all(copied) for _, *copied in aligned):
            return None
        grid += aligned
    a_shape = tuple(1 if copied else size for size, copied, _ in grid)
    b_shape = tuple(1 if copied else size for size, _, copied in grid)
    return Differences((a.core, b.core), (a_shape, b_shape), (eqn,))


def _add_up(eqn: Equation, x: Differences, as_written: Array, pays: Callable[[], bool]) -> Array:
    """The distances, with a gradient that goes by blocks if both sets of vectors have one.

    Without derivatives or with one, a single sum reads the differences, and XLA stores none.
    `pays` is asked last, since a later op may need the differences stored after all.
    """
    if tuple(eqn.params["axes"]) != (eqn.invars[0].aval.ndim - 1,) or len(x.steps) == 1:
        raise NoRule

    def distances(*cores: Array) -> Array:
        all_pairs, in_blocks = (functools.partial(f, x.steps) for f in (_all_pairs, _in_blocks))
        sides = [*map(lax.reshape, cores, x.shapes)]
        # A loop over blocks would leave an accelerator idle.
        sums = lax.platform_dependent(sides, cpu=in_blocks, default=all_pairs)
        return lax.reshape(sums, eqn.outvars[0].aval.shape)

    # It is traced now, so that a sharding that forbids it shows before the derivative is asked for.
    program = trace(distances, *x.cores)
    if not same_type(program.results, eqn.outvars[0].aval):
        raise NoRule

    def in_blocks_if_it_pays(as_written: Array, *cores: Array) -> Array:
        return program(*cores) if pays() else as_written

    def derivative(primals: Any, tangents: Any) -> tuple[Array, Array]:
        if any(isinstance(tangent, SymbolicZero) for tangent in tangents[1]):
            return choose(*primals), tangents[0]
        change = with_shortcut(tangents[0], primals[1], tangents[1], program, pays)
        return amend(in_blocks_if_it_pays, primals[0], *primals[1]), change

    choose: Any = jax.custom_jvp(lambda as_written, _: as_written)
    choose.defjvp(derivative, symbolic_zeros=True)
    return choose(as_written, x.cores)


def _all_pairs(steps: tuple[Equation, ...], sides: list[Array]) -> Array:
    shape = lax.broadcast_shapes(*(x.shape for x in sides))
    (x,) = bind(steps[0], *(tile(x, tuple(map(operator.floordiv, shape, x.shape))) for x in sides))
    for eqn in steps[1:]:
        (x,) = bind(eqn, *[x] * len(eqn.invars))
    return lax.reduce_sum(x, [x.ndim - 1])


def _in_blocks(steps: tuple[Equation, ...], sides: list[Array]) -> Array:
    """Cuts the longest axis. The axes keep their order, which XLA's sums are sensitive to."""
    shape = lax.broadcast_shapes(*(x.shape for x in sides))
    axis = int(np.argmax(shape[:-1]))
    size = min(max(1, _BLOCK * shape[axis] // math.prod(shape)), shape[axis])
    count, rest = divmod(shape[axis], size)

    @jax.checkpoint
    def block(cut: list[Array | None]) -> Array:
        pair = [y if x is None else x for x, y in zip(cut, sides, strict=True)]
        # Or else a scan around this one builds, ahead of its loop, the side that it keeps constant.
        return _all_pairs(steps, lax.optimization_barrier(pair))

    def stack(x: Array) -> Array:
        x = lax.slice_in_dim(x, 0, count * size, axis=axis)
        return jnp.moveaxis(x.reshape(*x.shape[:axis], count, size, *x.shape[axis + 1 :]), axis, 0)

    long = [x if x.shape[axis] > 1 else None for x in sides]
    stacked = jnp.moveaxis(lax.map(block, jax.tree.map(stack, long)), 0, axis)
    sums = [lax.collapse(stacked, axis, axis + 2)]
    if rest:
        sums.append(block(jax.tree.map(lambda x: lax.slice_in_dim(x, -rest, None, 1, axis), long)))
    return lax.concatenate(sums, axis)
