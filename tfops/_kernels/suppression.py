"""Greedy non-max suppression, in memory that grows with the number of boxes and not its square.

Each round takes a block of the best candidates and selects among those alone. One round is usually
enough. Before another, the boxes selected in the last are compared with all the candidates, so the
work is never more than one comparison of each selected box with each box.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.core import min_dim

from tfops._core.shapes import Dim
from tfops._kernels.arithmetic import quotient

_CANDIDATES_PER_RESULT, _LEAST_CANDIDATES = 4, 64


class Selection(NamedTuple):
    """The first `valid` of `indices` are the selected boxes, from best to worst. The rest are 0."""

    indices: Array
    valid: Array


def _corners(boxes: Array) -> tuple[Array, ...]:
    """The top, left, bottom and right of boxes that are given by any two opposite corners."""
    y1, x1, y2, x2 = jnp.unstack(boxes, axis=-1)
    return lax.min(y1, y2), lax.min(x1, x2), lax.max(y1, y2), lax.max(x1, x2)


def _overlaps(one: list[Array], others: list[Array]) -> Array:
    """Intersection over union, or 0 where the boxes do not meet."""
    top, left = map(lax.max, one[:2], others[:2])
    bottom, right = map(lax.min, one[2:], others[2:])
    shared = lax.max(bottom - top, np.float32(0)) * lax.max(right - left, np.float32(0))
    first, second = ((y2 - y1) * (x2 - x1) for y1, x1, y2, x2 in (one, others))
    return jnp.where(shared > 0, quotient(shared, first + second - shared), 0)


def select(
    boxes: Array, scores: Array, most: Dim, suppresses: Callable[[Array], Array]
) -> Selection:
    """Selects up to `most` float32 boxes. One whose score is -inf is no candidate.

    `suppresses` takes intersections over unions, and says which are too large.
    """
    corners = _corners(boxes)
    # In `shard_map`, a loop's first state must already vary over each mesh axis that an operand or
    # a threshold varies over. This zero does, and so does whatever is computed from it.
    zero = jnp.zeros_like(suppresses(boxes[..., 0] + scores), np.int32, shape=())
    nothing = Selection(jnp.broadcast_to(zero, most), zero)
    if most == 0 or scores.shape[0] == 0:
        return nothing
    size = min_dim(most * _CANDIDATES_PER_RESULT + _LEAST_CANDIDATES, scores.shape[0])

    def is_covered(at: Array, corners: tuple[Array, ...]) -> Array:
        return suppresses(_overlaps([each[at] for each in corners], [*corners]))

    def one_round(state: tuple[Array, Selection, Array]) -> tuple[Array, Selection, Array]:
        # The first `compared` of the selected boxes have already been compared with all the rest.
        scores, found, compared = state

        def compare(at: Array, scores: Array) -> Array:
            return jnp.where(is_covered(found.indices[at], corners), -np.inf, scores)

        scores = lax.fori_loop(compared, found.valid, compare, scores)
        best, block = lax.top_k(scores, size)
        candidates = tuple(each[block] for each in corners)
        places = jnp.arange(size, dtype=np.int32)

        def first(is_left: Array) -> Array:
            return jnp.min(jnp.where(is_left, places, size))

        def pick(state: tuple[Array, Array, Selection]) -> tuple[Array, Array, Selection]:
            at, is_left, (indices, count) = state
            is_left &= (places > at) & ~is_covered(at, candidates)
            return first(is_left), is_left, Selection(indices.at[count].set(block[at]), count + 1)

        is_left = best > -np.inf
        _, _, more = lax.while_loop(
            lambda state: (state[0] < size) & (state[2].valid < most),
            pick,
            (first(is_left), is_left, found),
        )
        return scores.at[block].set(-np.inf, unique_indices=True), more, found.valid

    # XLA ranks -0.0 below 0.0, and equal scores must keep their order. The test of `zero` is
    # always true, and is there for `shard_map`, as above.
    scores = jnp.where((scores == 0) & (zero == 0), 0, scores)
    _, found, _ = lax.while_loop(
        lambda state: (state[1].valid < most) & jnp.any(state[0] > -np.inf),
        one_round,
        (scores, nothing, zero),
    )
    return found
