"""Concrete values under a trace.

Jit stages all arithmetic, even on constants. Working each constant out as it appears would cost a
compilation apiece, so it is done only for those that turn out to be needed, such as for a shape.
"""

import graphlib
import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.core import Tracer
from jax.sharding import NamedSharding

from tfops._core.dtypes import needs_x64
from tfops._jax.equations import Equation, bind, equations_within, interpret, programs_in
from tfops._jax.fallbacks import fallback
from tfops._jax.tracers import Staged, in_shard_map, staged, untraced, unwrapped
from tfops._static import host

# The primitives that are known to give the same result whenever and wherever they run. Any other
# may read a device's index, say, or call code that is not JAX's.
_PURE = frozenset(
    """abs acos acosh acospi add add_any and approx_top_k argmax argmin asin asinh asinpi atan atan2
    atan2pi atanh atanpi bessel_i0e bessel_i1e bitcast_convert_type broadcast_in_dim call cbrt ceil
    cholesky cholesky_update clamp closed_call clz complex composite concatenate cond conj
    conv_general_dilated convert_element_type copy cos cosh cospi cumlogsumexp cummax cummin cumprod
    cumsum custom_jvp_call custom_linear_solve custom_vjp_call custom_vmap_call digamma div
    dot_general dynamic_slice dynamic_update_slice eig eigh eq eq_to erf erf_inv erfc eval_jaxpr exp
    exp2 exp2m1 expm1 fft floor fma fmuladd from_edtype gather ge geqp3 geqrf gt hessenberg
    householder_product igamma igamma_grad_a igammac imag integer_pow iota iota_2x32_shape is_finite
    jit le le_to lgamma log log1p log2 log2p1 logistic lt lt_to lu lu_pivots_to_permutation max min
    mul mulhi name ne neg nextafter not one_minus_square optimization_barrier or ormqr pad
    philox2x32 philox4x32 polygamma population_count pow qr ragged_dot_general random_bits
    random_clone random_fold_in random_gamma random_gamma_grad random_poisson random_seed
    random_split random_unwrap random_wrap real reduce reduce_and reduce_max reduce_min reduce_or
    reduce_precision reduce_prod reduce_sum reduce_window reduce_window_max reduce_window_min
    reduce_window_sum reduce_xor regularized_incomplete_beta rem remat2 reshape rev round rsqrt scan
    scatter scatter-add scatter-max scatter-min scatter-mul scatter-sub schur select_and_gather_add
    select_and_scatter select_and_scatter_add select_n shift_left shift_right_arithmetic
    shift_right_logical sign sin sinh sinpi slice sort split sqrt square squeeze stack stage
    stop_gradient sub svd symmetric_product tan tanh tanpi threefry2x32 threefry4x32 tile to_edtype
    top_k transpose triangular_solve tridiagonal tridiagonal_solve unstack while xor zeta
    tfops_any_row tfops_borrow tfops_by_platform tfops_check tfops_conv tfops_costly tfops_divide
    tfops_fence tfops_running tfops_scale tfops_stand_in tfops_tile tfops_tile_grad tfops_veil
    tfops_x64""".split()
)
# These change where an array is, and not its value.
_PLACING = frozenset({"device_put", "reshard", "sharding_constraint"})
# Each with where it keeps its program.
_CALLS = {"jit": "jaxpr", "custom_jvp_call": "call_jaxpr", "tfops_x64": "jaxpr"}
_FEW_EQUATIONS = 64


def eagerly(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Calls a function of concrete values outside any trace, so that its result is concrete too."""
    is_sharded = in_shard_map()
    with untraced():
        result = function(*args, **kwargs)
        # `jax.set_mesh` puts it on the mesh, and a `shard_map` cannot close over what is there.
        return jax.device_put(jax.device_get(result)) if is_sharded else result


def eagerly_if_concrete(function: Callable[..., Any], /, *args: Any) -> Any:
    """As `eagerly`, unless an argument is traced.

    It is for a loop or a scatter, which on a mesh `constant_behind` could not evaluate later.
    """
    return function(*args) if any(isinstance(x, Tracer) for x in args) else eagerly(function, *args)


def constant_behind(x: Tracer) -> jax.Array | None:
    """The value of `x`, or None if that is known only when the program runs."""
    return _value(x, math.inf, _can_run_now)


def as_constant(x: Tracer, most_elements: int) -> jax.Array | Tracer:
    """`x`, as a concrete array if a few small steps make it from constants and do not place it."""

    def is_small(eqn: Equation) -> bool:
        return (
            _can_run_now(eqn)
            and eqn.primitive.name not in _PLACING
            and all(y.aval.size <= most_elements for y in eqn.outvars)
        )

    return x if (value := _value(x, _FEW_EQUATIONS, is_small)) is None else value


@fallback(None)
def on_host(xs: Sequence[Tracer]) -> list[np.ndarray] | None:
    """The values of `xs`, if NumPy can work them out from constants in a few steps."""
    steps = _steps(xs, _FEW_EQUATIONS)
    if steps is None or not all(map(host.can_run, steps)):
        return None
    return [*map(np.asarray, _evaluate(steps, xs, host.run), (x.dtype for x in xs))]


def comes_from_symbolic_dims(x: Tracer) -> bool:
    """Whether `x` is made from symbolic dimensions and constants alone."""
    equations = equations_within(_steps([x], math.inf) or []) or []
    return any(eqn.primitive.name == "dim_as_value" for eqn in equations)


@fallback(None)
def _value(x: Tracer, most_steps: float, can_run: Callable[[Equation], bool]) -> jax.Array | None:
    """Runs the equations that make `x`, if they and all those inside them `can_run`."""
    steps = _steps([x], most_steps)
    if steps is None or (equations := equations_within(steps)) is None:
        return None
    if not all(map(can_run, equations)):
        return None
    # Some ops are 64 bits wide inside, even with x64 off.
    is_wide = any(needs_x64(y.aval.dtype) for eqn in equations for y in eqn.outvars)
    with jax.enable_x64(jax.enable_x64.value or is_wide):
        return eagerly(lambda: jnp.asarray(_evaluate(steps, [x], _run)[0], x.dtype))


def _steps(xs: Sequence[Tracer], most: float) -> list[Staged] | None:
    """The equations that make `xs`, in order. None if they read an argument or are too many."""
    equations: dict[int, Staged] = {}
    order: graphlib.TopologicalSorter[int] = graphlib.TopologicalSorter()
    waiting: list[tuple[Any, int]] = [(x, 0) for x in xs]  # Each with its reader's id, or 0.
    while waiting:
        value, reader = waiting.pop()
        if not isinstance(value := unwrapped(value), Tracer):
            continue
        if (eqn := staged(value)) is None or len(equations) > most:
            return None
        order.add(reader, eqn.identity)
        if eqn.identity not in equations:
            equations[eqn.identity] = eqn
            waiting += [(operand, eqn.identity) for operand in eqn.operands]
    return [equations[key] for key in order.static_order() if key]


def _can_run_now(eqn: Equation) -> bool:
    name = eqn.primitive.name
    if name not in _PURE and name not in _PLACING:
        return False
    if any(type(getattr(y.aval, "size", None)) is not int for y in eqn.outvars):
        return False
    # An inner program has the mesh in its types. `_run` can strip that only from a plain call.
    return name in _CALLS or not (_is_on_mesh(eqn) and programs_in(eqn))


def _is_on_mesh(eqn: Equation) -> bool:
    return any(not y.aval.sharding.mesh.empty for y in eqn.outvars)


def _evaluate(
    steps: list[Staged], xs: Sequence[Tracer], run: Callable[..., Sequence[Any]]
) -> list[Any]:
    values: dict[Hashable, Any] = {}

    def read(x: Any) -> Any:
        return values[eqn.result] if (eqn := staged(x := unwrapped(x))) else x

    for eqn in steps:
        values.update(zip(eqn.outvars, run(eqn, [*map(read, eqn.operands)]), strict=True))
    return [*map(read, xs)]


def _run(eqn: Equation, operands: Sequence[Any]) -> Sequence[Any]:
    """Runs an equation as if there were no mesh."""
    name = eqn.primitive.name
    operands = [  # A literal has the mesh in its type too.
        x if isinstance(x, jax.Array) else np.array(x, variable.aval.dtype)
        for x, variable in zip(operands, eqn.invars, strict=True)
    ]
    if name in _PLACING:
        return operands
    if name in _CALLS and _is_on_mesh(eqn):
        return interpret(eqn.params[_CALLS[name]], operands, _run)
    unsharded = {key: None for key, param in eqn.params.items() if isinstance(param, NamedSharding)}
    return bind(eqn, *operands, **unsharded)
