"""Where a cotangent comes from, read off the StableHLO that has been emitted before its sum.

XLA's CPU backend computes an elementwise producer again inside each loop that reads it. That saves
a trip through memory when the producer is cheap, and is a loss when it is not.
"""

import enum
from typing import Any

from tfops._jax.lowering import Emitted

# Each is a long polynomial or a library call, of which a fold would hold a copy for each slice.
_COSTLY_OPS = (
    *(f"stablehlo.{name}" for name in ("sine", "cosine", "tan", "tanh")),
    *("chlo.erf", "chlo.erfc"),
)
# A polynomial that JAX has written out is as costly.
_MANY_OPS = 30
# XLA writes the results of these out, whatever reads them.
_STORED_OPS = frozenset(
    f"stablehlo.{name}"
    for name in "case convolution custom_call dot_general reduce reduce_window scatter sort "
    "select_and_scatter while".split()
)
_FREE_OPS = frozenset(["func.call", "stablehlo.reshape", "stablehlo.constant"])


class Source(enum.Enum):
    STORED = "is in memory already"
    CHEAP = "is a little arithmetic"
    COSTLY = "is better read than computed again"


def source_of(cotangent: Any, code: Emitted) -> Source:
    """Walks back from `cotangent` through the ops that XLA would fuse into its sum."""
    size = code.size(cotangent)
    pending, seen, work, passed_in = [cotangent], set(), 0, False
    while pending:
        value = pending.pop()
        if value in seen or code.size(value) < max(size, 2):
            continue
        seen.add(value)
        name, operands = code.producer(value)
        passed_in |= code.comes_from_caller(value)
        if name in _COSTLY_OPS or work > _MANY_OPS:
            return Source.COSTLY
        if name and name not in _STORED_OPS:
            work += name not in _FREE_OPS and any(code.size(x) > 1 for x in operands)
            pending += operands
    # The call to this function is not emitted yet, so any array of this size may be its argument.
    if passed_in and code.holds(_COSTLY_OPS, size):
        return Source.COSTLY
    return Source.CHEAP if work or passed_in else Source.STORED
