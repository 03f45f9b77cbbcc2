"""Keeps the rows of a `vmap` out of the branches and iterations that they do not take.

JAX runs every row through those, and drops the results. But such a row may fail a check there, or
start a loop that never ends. So it borrows the operands of a row that does take the branch, and a
branch that no row takes is skipped. Without `vmap`, the two primitives here are the identity.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.core import ShapedArray, Tracer

from tfops._arrays.explicit import laid_out, parts_without
from tfops._jax.primitives import Primitive, define, first, zeros_of
from tfops._jax.programs import Program, trace


def needs_guard(program: Program) -> bool:
    """Whether a row could come to harm in a program that it was not meant to run."""
    return program.may_hold("tfops_check", "while")


def borrowed(tree: Any, is_taken: Array) -> Any:
    """The arrays of `tree`, but in a row where not `is_taken`, those of a row where it is."""

    def borrow(x: Any) -> Any:
        may_have_rows = isinstance(x, Tracer) and isinstance(jax.typeof(x), ShapedArray)
        return _borrow_p.bind(x, is_taken) if may_have_rows else x

    return jax.tree.map(borrow, tree)


def guarded(branch: Callable[[Any], Any], operands: Any, is_taken: Array) -> Any:
    """`branch(operands)`, for use in the branch of a `cond` that runs if `is_taken`."""
    program = trace(lambda: branch(borrowed(operands, is_taken)))
    return lax.cond(
        _any_row_p.bind(is_taken), program, lambda: jax.tree.map(zeros_of, program.results)
    )


@laid_out(lambda x, _, axis: parts_without(x, [axis]))
def row_of(x: Array, row: Any, axis: int) -> Array:
    return lax.dynamic_index_in_dim(x, row, axis, keepdims=False)


def _batch_borrow(operands: Any, axes: Any) -> tuple[Array, int | None]:
    x, is_taken = operands
    if axes[1] is None or not is_taken.size:
        return (_borrow_p.bind(x, is_taken) if axes[1] is None else x), axes[0]
    if axes[0] is not None:
        shared = row_of(x, lax.argmax(is_taken, 0, np.int32), axes[0])
        x = jax.vmap(lax.select, (0, axes[0], None), axes[0])(is_taken, x, shared)
    return _borrow_p.bind(x, jnp.any(is_taken)), axes[0]  # For a `vmap` around this one.


_borrow_p, _any_row_p = Primitive("tfops_borrow"), Primitive("tfops_any_row")
define(
    _borrow_p,
    first,
    abstract_eval=first,
    jvp=lambda xs, tangents: (_borrow_p.bind(*xs), tangents[0]),
    transpose=lambda g, *_: [g, None],
    batch=_batch_borrow,
)
define(
    _any_row_p,
    first,
    abstract_eval=first,
    batch=lambda xs, _: (_any_row_p.bind(jnp.any(*xs)), None),
)
