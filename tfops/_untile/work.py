"""Counts work, to tell whether a rewrite pays. The unit is one element read or written."""

from collections.abc import Callable, Iterable
from typing import Any

from tfops._core.unstable import programs_in
from tfops._untile.arithmetic import CHEAP, COSTLY
from tfops._untile.jaxprs import Equation, elements

PRODUCTS = frozenset(["dot_general", "conv_general_dilated"])

# A processor does about this many float32 multiply-adds in the time that it moves one element.
_MULTIPLY_ADDS_PER_MOVE = 32
# XLA fuses most elementwise ops into a neighbour. It fuses copies and slices too, but their
# gradients are passes of their own. A reshape is free, yet keeps its neighbours from fusing.
_PER_ELEMENT = {
    **dict.fromkeys(
        [
            "tfops_amend",
            "tfops_borrow",
            "tfops_fence",
            "tfops_shortcut",
            "tfops_veil",
            "sharding_constraint",
            "reshard",
        ],
        0.0,
    ),
    **dict.fromkeys([*CHEAP, "reshape", "squeeze", "transpose"], 0.25),
    **dict.fromkeys(["broadcast_in_dim", "tile", "tfops_tile", "slice", "split", "unstack"], 0.5),
    **dict.fromkeys(COSTLY, 1.0),
}
# Below this, the cost of starting an op outweighs the op.
_LEAST_SAVING = 2**14
# The count is rough, so a product is replaced only by one that saves this share of it.
_LEAST_SHARE = 0.1
# An op is light if it takes no more than this much work for each element that it gives.
_LIGHT = 8


def _sizes(eqn: Equation) -> list[int]:
    return [elements(getattr(x.aval, "shape", ())) for x in (*eqn.invars, *eqn.outvars)]


def _multiply_adds(eqn: Equation) -> int:
    numbers, shape = eqn.params["dimension_numbers"], eqn.invars[1].aval.shape
    summed = numbers[0][1] if eqn.primitive.name == "dot_general" else numbers.rhs_spec[1:]
    return _sizes(eqn)[-1] * elements(shape[axis] for axis in summed)


def _count(eqns: Iterable[Equation], count_one: Callable[[Equation], float]) -> float:
    """A `cond` counts as its costliest branch, and a `while_loop` as one turn."""
    counted = 0.0
    for eqn in eqns:
        name = eqn.primitive.name
        if name.startswith(("scatter", "reduce", "select")) or not programs_in(eqn):
            counted += count_one(eqn)
        else:
            counts = [_count(body.eqns, count_one) for body in programs_in(eqn)]
            turns = elements([eqn.params["length"]]) if name == "scan" else 1
            counted += max(counts) if name == "cond" else turns * sum(counts)
    return counted


def _work(eqn: Equation) -> float:
    name, sizes = eqn.primitive.name, _sizes(eqn)
    if name in PRODUCTS:
        # Accelerators multiply 16-bit numbers twice as fast, which a widened product gives up.
        width = max(x.aval.dtype.itemsize for x in (*eqn.invars, *eqn.outvars)) / 4
        return sum(sizes) + _multiply_adds(eqn) * width / _MULTIPLY_ADDS_PER_MOVE
    if name in ("gather", "dynamic_slice"):
        return sizes[-1]
    return _PER_ELEMENT.get(name, 1.0) * max(sizes, default=0)


def _flops(eqn: Equation) -> float:
    name = eqn.primitive.name
    if name in PRODUCTS:
        return 2 * _multiply_adds(eqn)
    computes = name in CHEAP | COSTLY or name.startswith(
        ("reduce", "cum", "arg", "tfops_tile_grad", "tfops_running")
    )
    return max(_sizes(eqn)) if computes else 0


def work(eqns: Iterable[Equation]) -> float:
    return _count(eqns, _work)


def flops(eqns: Iterable[Equation]) -> float:
    return _count(eqns, _flops)


def joining(shape: Iterable[Any]) -> float:
    """What not concatenating is likely to save. Some other op may need it done after all."""
    return elements(shape) / 2


def pays(saved: float, before: float, building: float) -> bool:
    """Whether `saved` is enough to replace an op of work `before`, given the cost of `building`."""
    return saved > _LEAST_SAVING + _LEAST_SHARE * before + 2 * building


def may_run_twice(eqn: Equation, before: float, after: float) -> bool:
    """Whether a rewrite that has not paid is cheap enough to keep, in case it pays further on."""
    return after <= before / 4 or (
        eqn.primitive.name not in PRODUCTS and after <= _LIGHT * max(_sizes(eqn))
    )
