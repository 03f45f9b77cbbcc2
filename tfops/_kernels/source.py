"""Where a cotangent comes from, read off the StableHLO that has been emitted before its sum.

XLA's CPU backend computes an elementwise producer again inside each loop that reads it. That saves
a trip through memory when the producer is cheap, and is a loss when it is not.
"""

import enum
from typing import Any

from tfops._jax.lowering import Emitted

# XLA takes these for cheap, though each is a long polynomial or a library call.
_COSTLY_OPS = ("stablehlo.sine", "stablehlo.cosine", "stablehlo.tan", "chlo.erf", "chlo.erfc")
# A polynomial that JAX has written out is as costly.
_MANY_OPS = 30
# XLA writes the results of these out, whatever reads them.
_STORED_OPS = frozenset(
    f"stablehlo.{name}"
    for name in "case convolution custom_call dot_general reduce reduce_window scatter sort "
    "select_and_scatter while".split()
)
_PRODUCTS = ("stablehlo.dot_general", "stablehlo.convolution")
_FREE_OPS = frozenset(["func.call", "stablehlo.reshape", "stablehlo.constant"])


class Source(enum.Enum):
    STORED = "is in memory already"
    CHEAP = "is a little arithmetic on arrays of its own size"
    BROADCAST = "is a little arithmetic that also reads smaller arrays"
    COSTLY = "is better read than computed again"


def source_of(cotangent: Any, code: Emitted) -> Source:
    """Walks back from `cotangent` through the ops that XLA would fuse into its sum."""
    size = code.size(cotangent)
    pending, seen, work = [cotangent], set(), 0
    broadcasts = products = passed_in = False
    while pending:
        value = pending.pop()
        if value in seen or code.size(value) <= 1:
            continue
        seen.add(value)
        name, operands = code.producer(value)
        if code.size(value) < size:
            broadcasts = True
        elif code.comes_from_caller(value):
            broadcasts = passed_in = True
        elif name in _COSTLY_OPS or work > _MANY_OPS:
            return Source.COSTLY
        elif name in _STORED_OPS:
            products |= name in _PRODUCTS
        elif name:
            work += name not in _FREE_OPS and any(code.size(x) > 1 for x in operands)
            pending += operands
    # Both together mean a layer with a bias, whose product's gradient stores this cotangent anyway.
    if broadcasts and products:
        return Source.COSTLY
    # The call to this function is not emitted yet, so any array of this size may be its argument.
    if passed_in and code.holds(_COSTLY_OPS, size):
        return Source.COSTLY
    return Source.BROADCAST if broadcasts else Source.CHEAP if work else Source.STORED
