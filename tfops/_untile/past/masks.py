"""Recognises a softmax, and tells which of its weights a mask makes 0."""

import enum
from typing import Any, NamedTuple

import numpy as np

from tfops._core.shapes import is_static
from tfops._jax.equations import type_of
from tfops._untile.past import places
from tfops._untile.past.bounds import Search
from tfops._untile.past.origins import are_same, behind, made_by, name_of, opened
from tfops._untile.past.places import Places
from tfops._untile.values import Origin, Value

# No finite mask hides a score of any size. By default scores are taken to stay below the first of
# these, which the program checks unless the mask is near the end of float32's range.
_LARGEST_SCORE, _LARGEST_TRUSTED_SCORE = 1e7, 1e3
_TRUSTED_MASK = -5e3  # Half of the weakest in use, to leave room for rounding.
_BOTTOMLESS = -1e30
_UNDERFLOW = 1e3  # The exponential of a number this far below 0 is 0 in every dtype.


class Mask(enum.Enum):
    """How surely some scores are hidden."""

    CERTAIN = enum.auto()
    FINITE = enum.auto()  # Only while the scores stay below their limit.


class Softmax(NamedTuple):
    """`exp(scores - max(peaks, axis))`. `stops` says whether the maximum has no gradient."""

    scores: Value
    peaks: Value
    axis: int
    stops: bool

    @property
    def inputs(self) -> list[Value]:
        """The scores, and the peaks if they are another array."""
        return [self.scores] if are_same(self.scores, self.peaks) else [self.scores, self.peaks]


def softmax_behind(exponent: Value) -> Softmax | None:
    if (difference := made_by(exponent, "sub")) is None:
        return None
    scores, x = difference.operands
    shape, shapes, stops = type_of(scores.array).shape, [], False
    while (origin := behind(x).origin) and (name := name_of(origin.eqn)) != "reduce_max":
        shapes.append(type_of(x.array).shape)
        stops |= name == "stop_gradient"
        if (found := _unchanged_operand(origin)) is None:
            return None
        x = found
    if origin is None or len(axes := origin.eqn.params["axes"]) != 1 or not is_static(shape):
        return None
    (axis,), (peaks,) = axes, origin.operands
    # Each maximum must return to its own row.
    kept, dropped = (*shape[:axis], 1, *shape[axis + 1 :]), (*shape[:axis], *shape[axis + 1 :])
    returns = [*dict.fromkeys([*shapes, dropped])] in ([kept, dropped], [shape, kept, dropped])
    is_alike = type_of(peaks.array).shape == shape == type_of(exponent.array).shape
    return Softmax(scores, peaks, int(axis), stops) if returns and is_alike else None


def _unchanged_operand(origin: Origin) -> Value | None:
    """The operand whose numbers an op on a maximum hands on, in the same order."""
    eqn: Any = origin.eqn
    name, first = name_of(eqn), origin.operands[0]
    if name in ("broadcast_in_dim", "reshape", "stop_gradient"):
        order = eqn.params.get("broadcast_dimensions") or eqn.params.get("dimensions") or ()
        return first if sorted(order) == [*order] else None
    if (neutral := {"max": -np.inf, "mul": 1}.get(name)) is not None:
        for x, other in (origin.operands, origin.operands[::-1]):
            if Search().bounds(other).equals(neutral):
                return x
    return None


def softmax_in(call: Origin) -> Softmax | None:
    """What a call of JAX's own softmax computes."""
    if name_of(call.eqn) != "softmax":
        return None
    weights = opened(call)
    if choice := made_by(weights, "select_n"):
        weights = choice.operands[2]
    quotient = made_by(weights, "div")
    exponential = quotient and made_by(quotient.operands[0], "exp")
    return softmax_behind(exponential.operands[0]) if exponential else None


def hiding(softmax: Softmax, is_trusted: bool, at: Places) -> Mask | None:
    """Whether the weights in a box, which runs to the last key, are 0 and sway no maximum."""

    def bounds(x: Value, at: Places) -> Any:
        trusting = Search(_LARGEST_TRUSTED_SCORE, _TRUSTED_MASK)
        return (trusting if is_trusted else Search(_LARGEST_SCORE)).bounds(x, at)

    highest = np.max([bounds(x, at).high for x in softmax.inputs])
    if highest == -np.inf or (is_trusted and highest < _TRUSTED_MASK):
        return Mask.CERTAIN
    # A row whose keys are all masked gives each the same weight. So each must see its first key,
    # or its own, which lies on the diagonal.
    keys, shape = softmax.axis, type_of(softmax.peaks.array).shape
    if not highest + _UNDERFLOW < 0 or not isinstance(hidden := at[keys], range):
        return None
    best = bounds(softmax.peaks, [*at[:keys], range(1), *at[keys + 1 :]]).low
    for queries, rows in enumerate(at):
        is_cut = queries != keys and len(rows) < shape[queries]
        if is_cut and not highest + _UNDERFLOW < np.min(best):
            diagonal = [*at]
            diagonal[queries] = own = np.asarray(rows)
            diagonal[keys] = np.clip(own + shape[keys] - shape[queries], 0, hidden.start - 1)
            best = np.fmax(best, np.min(bounds(softmax.peaks, diagonal).low))
    if not highest + _UNDERFLOW < best:
        return None
    return Mask.CERTAIN if highest < _BOTTOMLESS else Mask.FINITE


def hidden_weights(weights: Value, is_trusted: bool, at: Places) -> Mask | None:
    """Whether a box holds only weights that a mask has made 0, and that were at most scaled."""
    while origin := behind(weights).origin:
        name, weights = name_of(origin.eqn), origin.operands[0] if origin.operands else weights
        if name in ("exp", "softmax"):
            softmax = softmax_behind(weights) if name == "exp" else softmax_in(origin)
            is_box = all(isinstance(place, range) for place in at)
            return hiding(softmax, is_trusted, at) if softmax and is_box else None
        if (moved := places.before_move(origin, at)) is not None:
            at = moved
            continue
        if name == "mul":
            weights = max(origin.operands, key=lambda x: type_of(x.array).size)
        elif name == "select_n":
            cases = [x for x in origin.operands[1:] if not Search().bounds(x).equals(0)]
            if len(cases) != 1:
                return None
            (weights,) = cases
        elif name not in ("convert_element_type", "div", "reshard", "sharding_constraint"):
            return None
        at = places.in_broadcast(at, type_of(weights.array).shape)
    return None
