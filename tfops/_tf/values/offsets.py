"""Traced integers as sums of terms, so that a slice such as `x[i : i + 2]` has a static length.

A sum is a dictionary from terms to their static factors. The term None stands for 1.
"""

from collections.abc import Hashable, Sequence
from typing import Any, TypeAlias

import numpy as np
from jax.core import Tracer

from tfops._core.dtypes import INDEX
from tfops._core.shapes import Dim
from tfops._static.arguments import static_int
from tfops._tf.values.tensor import Tensor

Sum: TypeAlias = dict[Hashable, Dim]

# For each op that is a sum of its operands, their factors.
_FACTORS = {
    "add": (1, 1),
    "subtract": (1, -1),
    "negative": (-1,),
    **dict.fromkeys(("cast", "convert_to_tensor", "identity"), (1,)),
}
FOLLOWED = frozenset({*_FACTORS, "multiply"})
_MOST_TERMS = 8  # Or else a long sum would take quadratic time.


def is_traced_integer(value: Any) -> bool:
    return isinstance(value, Tracer) and not value.shape and value.dtype in INDEX


def _as_sum(x: Any) -> Sum:
    value = x._value if isinstance(x, Tensor) else x
    if isinstance(x, Tensor) and is_traced_integer(value):
        return x._terms or {x.ref(): 1}
    if isinstance(value, Tracer) or np.dtype(getattr(value, "dtype", int)).kind not in "iu":
        return {object(): 1}  # A term that equals no other.
    return {None: static_int(value, "an index")}


def _combined(sums: Sequence[Sum], factors: Sequence[Dim]) -> Sum:
    """The sum of `sums`, each times its factor, without the terms that cancel."""
    total: Sum = {}
    for terms, factor in zip(sums, factors, strict=True):
        for term, count in terms.items():
            total[term] = total.get(term, 0) + factor * count
    return {term: count for term, count in total.items() if term is None or count != 0}


def follow(result: Tensor, op: str, args: Sequence[Any]) -> None:
    """Notes on the traced integer `result` how one of the `FOLLOWED` ops made it."""
    factors = _FACTORS.get(op, (1, 1))
    if len(args) < len(factors):
        return
    sums = [*map(_as_sum, args[: len(factors)])]
    if op == "multiply":
        constant, other = sums if sums[0].keys() == {None} else sums[::-1]
        if constant.keys() != {None}:
            return
        sums, factors = [other], (constant[None],)
    if len(terms := _combined(sums, factors)) <= _MOST_TERMS:
        result._terms = terms or {None: 0}


def distance(start: Any, stop: Any) -> Dim | None:
    """`stop - start`, if that is static."""
    terms = _combined([_as_sum(stop), _as_sum(start)], (1, -1))
    return terms.get(None, 0) if terms.keys() <= {None} else None
