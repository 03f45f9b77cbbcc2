"""Counts work, to tell whether a rewrite pays. The unit is one element read or written."""

import dataclasses
import math
from collections.abc import Callable, Iterable, Mapping

import jax

from tfops._jax.equations import Equation, Jaxpr, elements, programs_in

PRODUCTS = frozenset(["dot_general", "conv_general_dilated", "tfops_conv"])
# The elementwise primitives, by how much work they are.
CHEAP = frozenset(
    """abs add add_any and ceil clamp clz complex conj convert_element_type copy eq eq_to floor fma
    fmuladd ge gt imag integer_pow is_finite le le_to lt lt_to max min mul name ne neg not
    one_minus_square or population_count pvary real reduce_precision round select_n shift_left
    shift_right_arithmetic shift_right_logical sign square stop_gradient sub tfops_scale
    xor""".split()
)
COSTLY = frozenset(
    """acos acosh acospi asin asinh asinpi atan atan2 atan2pi atanh atanpi bessel_i0e bessel_i1e
    cbrt cos cosh cospi digamma div erf erf_inv erfc exp exp2 exp2m1 expm1 igamma igammac lgamma log
    log1p log2 log2p1 logistic polygamma polynomial pow regularized_incomplete_beta rem rsqrt sin
    sinh sinpi sqrt tan tanh tanpi tfops_costly tfops_divide zeta""".split()
)


@dataclasses.dataclass(frozen=True, eq=False)
class Costs:
    """What work costs on one platform.

    Attributes:
        per_element: The work of some primitives, for each element. That of any other is 1.
        multiply_adds_per_move: For each product, how many float32 multiply-adds take the time of
            moving one element.
        least_saving: Below this, the cost of starting an op outweighs the op.
        least_share: The count is rough, so an op is replaced only by what saves this share of it.
        light: An op is light if it takes no more than this much work for each element it gives.
        merging: What an element of a form that stays unmerged saves. Another op may yet merge it.
        building: The most that it costs to build an element of a form, which XLA does in one pass.
    """

    per_element: Mapping[str, float]
    multiply_adds_per_move: Mapping[str, float]
    least_saving: float
    least_share: float
    light: float
    merging: float
    building: float

    def work(self, eqns: Iterable[Equation]) -> float:
        return _count(eqns, self._work)

    def _work(self, eqn: Equation) -> float:
        name, sizes = eqn.primitive.name, _sizes(eqn)
        if name in PRODUCTS:
            # Accelerators multiply 16-bit numbers twice as fast, which a widened product gives up.
            width = max(x.aval.dtype.itemsize for x in (*eqn.invars, *eqn.outvars)) / 4
            return sum(sizes) + _multiply_adds(eqn) * width / self.multiply_adds_per_move[name]
        size = sizes[-1] if name in ("gather", "dynamic_slice") else max(sizes, default=0)
        return self.per_element.get(name, 1.0) * size

    def pays(self, saved: float, before: float, building: float) -> bool:
        """Whether `saved` is enough to replace an op of work `before`, given that of `building`."""
        return saved > self.least_saving + self.least_share * before + building

    def may_run_twice(self, eqn: Equation, before: float, after: float) -> bool:
        """Whether a rewrite that has not paid is cheap enough to keep, in case it pays later."""
        return after <= before / 4 or (
            eqn.primitive.name not in PRODUCTS and after <= self.light * max(_sizes(eqn))
        )


_FREE = """reshard sharding_constraint tfops_amend tfops_borrow tfops_delayed tfops_either
    tfops_fence tfops_shortcut tfops_stored tfops_veil"""
CPU = Costs(
    # XLA fuses most elementwise ops into a neighbour. It fuses copies and slices too, but their
    # gradients are passes of their own. A reshape is free, yet keeps its neighbours from fusing.
    per_element={
        **dict.fromkeys(_FREE.split(), 0.0),
        **dict.fromkeys([*CHEAP, "reshape", "squeeze", "transpose"], 0.25),
        **dict.fromkeys("broadcast_in_dim slice split tfops_tile tile unstack".split(), 0.5),
        "gather": 1.5,  # Its gradient is a scatter, which takes twice as long as it does.
    },
    multiply_adds_per_move={"dot_general": 32, "conv_general_dilated": 12, "tfops_conv": 12},
    least_saving=2**14,
    least_share=0.1,
    light=8,
    merging=0.5,
    building=1,
)


def _sizes(eqn: Equation) -> list[int]:
    return [elements(getattr(x.aval, "shape", ())) for x in (*eqn.invars, *eqn.outvars)]


def _multiply_adds(eqn: Equation) -> int:
    numbers, shape = eqn.params["dimension_numbers"], eqn.invars[1].aval.shape
    summed = numbers[0][1] if eqn.primitive.name == "dot_general" else numbers.rhs_spec[1:]
    # Between the pixels of a dilated image there are only zeros, which need no work.
    zeros = math.prod(eqn.params.get("lhs_dilation", ()))
    return _sizes(eqn)[-1] * elements(shape[axis] for axis in summed) // zeros


def _count(eqns: Iterable[Equation], count_one: Callable[[Equation], float]) -> float:
    """A `cond` counts as its costliest branch, and a `while_loop` as one iteration."""
    counted = 0.0
    for eqn in eqns:
        name = eqn.primitive.name
        if name.startswith(("scatter", "reduce", "select")) or not programs_in(eqn):
            counted += count_one(eqn)
        else:
            counts = [_count(body.eqns, count_one) for body in _bodies(eqn)]
            iterations = elements([eqn.params["length"]]) if name == "scan" else 1
            counted += max(counts) if name == "cond" else iterations * sum(counts)
    return counted


def _bodies(eqn: Equation) -> list[Jaxpr]:
    """Of branches that are each for some platforms, only that for this one."""
    if not (platforms := eqn.params.get("branches_platforms")):
        return programs_in(eqn)
    here = (
        i for i, names in enumerate(platforms) if names is None or jax.default_backend() in names
    )
    return [programs_in(eqn)[next(here, 0)]]


def _flops(eqn: Equation) -> float:
    name = eqn.primitive.name
    if name in PRODUCTS:
        return 2 * _multiply_adds(eqn)
    computes = name in CHEAP | COSTLY or name.startswith(
        ("reduce", "cum", "arg", "tfops_tile_grad", "tfops_running")
    )
    return max(_sizes(eqn)) if computes else 0


def flops(eqns: Iterable[Equation]) -> float:
    return _count(eqns, _flops)
