"""Bounds on the elements of a traced array, such as indices and masks.

Only the elements that are asked about are followed back, so a large mask is never built.
"""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.core import AbstractValue, Tracer

from tfops._core.dtypes import is_kind
from tfops._core.shapes import Dim, is_static
from tfops._jax.equations import Equation, elements, type_of
from tfops._jax.tracers import unwrapped
from tfops._untile.past import intervals, places
from tfops._untile.past.intervals import Bounds
from tfops._untile.past.origins import behind, name_of
from tfops._untile.past.places import Place, Places
from tfops._untile.values import Origin, Value

_MOST_STEPS, _DEEPEST = 500, 64


def are_within(indices: Value, lengths: Sequence[Dim]) -> bool:
    """Whether no index can be negative, or reach the shortest of `lengths`."""
    found = Search().bounds(indices)
    return is_static(lengths) and found.low >= 0 and all(found.high < n for n in lengths)


def holds(x: Value, axis: int, expected: np.ndarray) -> bool:
    """Whether `x` is known to be `expected` along `axis`, at every place on the other axes."""
    at = places.everywhere(type_of(x.array).shape)
    at[axis] = np.arange(len(expected))
    found = Search().bounds(x, at)
    return found.equals(expected) and not found.may_be_nan


@dataclasses.dataclass
class Search:
    """One look back, which gives up after a number of steps.

    Attributes:
        products: What the results of matrix products are taken not to exceed.
        overwhelming: Beside a term below this, the other is taken to be at most `products`.
    """

    products: float = np.inf
    overwhelming: float = -np.inf
    steps: int = 0

    def bounds(self, x: Value, at: Places | None = None, depth: int = 0) -> Bounds:
        kind = type_of(x.array)
        if not intervals.is_real(getattr(kind, "dtype", None)) or not elements(kind.shape):
            return intervals.unknown(np.float64)
        at = places.everywhere(kind.shape) if at is None else at
        self.steps += 1
        x, found = behind(x, ("jit", "custom_jvp_call")), None
        with np.errstate(all="ignore"):
            if x.origin is None:
                found = _of_constant(x.array, at)
            elif self.steps < _MOST_STEPS and depth < _DEEPEST:
                found = self._of_result(x.origin, at, depth + 1)
            return intervals.rounded(found, kind.dtype) if found else intervals.unknown(kind.dtype)

    def _of_result(self, origin: Origin, at: Places, depth: int) -> Bounds | None:
        eqn: Equation = origin.eqn
        name, dtype = name_of(eqn), eqn.outvars[origin.index].aval.dtype

        def of(x: Value) -> Bounds:
            return self.bounds(x, places.in_broadcast(at, type_of(x.array).shape), depth)

        if (moved := places.before_move(origin, at)) is not None:
            return self.bounds(origin.operands[0], moved, depth)
        if name == "iota":
            return Bounds(*_ends(at[eqn.params["dimension"]]))
        if name == "dot_general" and is_kind(dtype, jnp.floating):
            most = min(self.products, float(jnp.finfo(dtype).max) / 4)
            return Bounds(-most, most, may_be_nan=True) if self.products < np.inf else None
        if name in ("argmax", "argmin") or (name, origin.index) == ("top_k", 1):
            (axis,) = eqn.params.get("axes") or [eqn.params["axis"]]
            return Bounds(*_ends(places.everywhere(eqn.invars[0].aval.shape)[axis]))
        if name == "sort":
            return self.bounds(origin.operands[origin.index], None, depth)
        if name == "tfops_by_platform":
            call = jax.make_jaxpr(jax.jit(eqn.params["default"]))(eqn.invars[0].aval).eqns[0]
            result = Value(eqn.outvars[0].aval, origin=Origin(call, origin.operands))
            return self.bounds(result, at, depth)
        if name == "concatenate":
            return self._of_parts(origin.operands, eqn.params["dimension"], at, depth)
        if name == "select_n":
            which = of(origin.operands[0])
            chosen = [(which.low <= i) & (i <= which.high) for i in range(len(eqn.invars) - 1)]
            cases = zip(chosen, origin.operands[1:], strict=True)
            return intervals.union((applies, of(x)) for applies, x in cases if np.any(applies))
        operations = next(ops for kind, ops in intervals.OPERATIONS.items() if is_kind(dtype, kind))
        if name not in operations:
            return None
        xs = [*map(of, origin.operands)]
        if name in ("add", "sub") and is_kind(dtype, jnp.floating):
            return self._sum(xs[0], xs[1] if name == "add" else operations["neg"](xs[1]))
        return operations[name](*xs)

    def _sum(self, x: Bounds, y: Bounds) -> Bounds:
        def beside(own: Bounds, other: Bounds) -> Bounds:
            is_overwhelmed = (other.high < self.overwhelming) & (own.high > self.products)
            return own._replace(high=np.where(is_overwhelmed, self.products, own.high))

        return intervals.OPERATIONS[jnp.floating]["add"](beside(x, y), beside(y, x))

    def _of_parts(self, parts: Sequence[Value], axis: int, at: Places, depth: int) -> Bounds:
        sizes = [type_of(x.array).shape[axis] for x in parts]
        if not is_static(sizes):
            return intervals.union((True, self.bounds(x, None, depth)) for x in parts)
        cases, (first, last) = [], _ends(at[axis])
        for x, (start, stop) in zip(parts, itertools.pairwise(np.cumsum([0, *sizes])), strict=True):
            if np.any(applies := (start <= last) & (first < stop) & (start < stop)):
                inside = [*at[:axis], _clipped(at[axis], start, stop), *at[axis + 1 :]]
                cases.append((applies, self.bounds(x, inside, depth)))
        return intervals.union(cases)


def _ends(place: Place) -> tuple[Any, Any]:
    return (place.start, place.stop - 1) if isinstance(place, range) else (place, place)


def _clipped(place: Place, start: int, stop: int) -> Place:
    """The nearest places in the part from `start` to `stop`, counted from its start."""
    first, last = (np.clip(end, start, stop - 1) - start for end in _ends(place))
    return range(first, last + 1) if isinstance(place, range) else first


def _of_constant(x: Any, at: Places) -> Bounds | None:
    if isinstance(x := unwrapped(x), Tracer | AbstractValue):
        return None
    if not getattr(x, "is_fully_addressable", True):
        return None
    ranges = {axis: place for axis, place in enumerate(at) if isinstance(place, range)}
    cuts = {axis: slice(place.start, place.stop) for axis, place in ranges.items()}
    box = np.asarray(np.asarray(x)[tuple(cuts.get(axis, slice(None)) for axis in range(len(at)))])
    points = tuple(place for axis, place in enumerate(at) if axis not in ranges)
    low, high = (
        np.asarray(end.reduce(box, tuple(ranges)), float)[points] for end in (np.fmin, np.fmax)
    )
    return Bounds(low, high, may_be_nan=bool((box != box).any()))
