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

from tfops._core import unstable
from tfops._core.dtypes import needs_x64

# These depend on where or when the program runs, or call code that is not JAX's.
_OPAQUE = frozenset(
    "axis_index dim_as_value platform_index rng_uniform shard_map "
    "all_gather all_to_all pmax pmin ppermute psum psum_invariant pvary reduce_scatter "
    "call_exported custom_partitioning ffi_call pallas_call pure_callback".split()
)
# These change where an array is, and not its value.
_PLACING = frozenset({"device_put", "reshard", "sharding_constraint"})
_CALLS = {"jit": "jaxpr", "custom_jvp_call": "call_jaxpr"}  # Each with where it keeps its program.
_FEW_EQUATIONS = 64


def at_once(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Calls a function of concrete values outside any trace, so that its result is concrete too."""
    in_shard_map = unstable.in_shard_map()
    with unstable.untraced():
        result = function(*args, **kwargs)
        # `jax.set_mesh` puts it on the mesh, and a `shard_map` cannot close over what is there.
        return jax.device_put(jax.device_get(result)) if in_shard_map else result


def at_once_if_concrete(function: Callable[..., Any], /, *args: Any) -> Any:
    """As `at_once`, unless an argument is traced.

    It is for a loop or a scatter, which on a mesh `constant_behind` could not evaluate later.
    """
    return function(*args) if any(isinstance(x, Tracer) for x in args) else at_once(function, *args)


def constant_behind(x: Tracer) -> jax.Array | None:
    """The value of `x`, or None if that is known only when the program runs."""
    equations = _runnable_steps(x, math.inf)
    return None if equations is None else at_once(_evaluate, equations, x)


def as_constant(x: Tracer, most_elements: int) -> jax.Array | Tracer:
    """`x`, as a concrete array if a few small steps make it from constants and do not place it."""
    equations = _runnable_steps(x, _FEW_EQUATIONS)
    if equations is None or any(
        eqn.primitive.name in _PLACING or any(y.aval.size > most_elements for y in eqn.outvars)
        for eqn in unstable.equations_within(equations)
    ):
        return x
    return at_once(_evaluate, equations, x)


def comes_from_symbolic_dims(x: Tracer) -> bool:
    """Whether `x` is made from symbolic dimensions and constants alone."""
    equations = unstable.equations_within(_steps(x, math.inf) or [])
    return any(eqn.primitive.name == "dim_as_value" for eqn in equations)


def _runnable_steps(x: Tracer, most_equations: float) -> list[Any] | None:
    """As `_steps`, or None if one of them cannot run before the program does."""
    equations = _steps(x, most_equations)
    can_run = all(map(_can_run_now, unstable.equations_within(equations or [])))
    return equations if can_run else None


def _steps(x: Tracer, most_equations: float) -> list[Any] | None:
    """The equations that make `x`, in order. None if they read an argument or are too many."""
    equations: dict[int, Any] = {}
    order: graphlib.TopologicalSorter[int] = graphlib.TopologicalSorter()
    waiting: list[tuple[Any, int]] = [(x, 0)]  # Each with the id of its reader, or 0 for none.
    while waiting:
        value, reader = waiting.pop()
        if not isinstance(value := unstable.unwrapped(value), Tracer):
            continue
        if (eqn := unstable.staged_equation(value)) is None or len(equations) > most_equations:
            return None
        order.add(reader, id(eqn))
        if id(eqn) not in equations:
            equations[id(eqn)] = eqn
            waiting += [(operand, id(eqn)) for operand in eqn.in_tracers]
    return [equations[key] for key in order.static_order() if key]


def _can_run_now(eqn: Any) -> bool:
    name = eqn.primitive.name
    if eqn.effects or name in _OPAQUE:
        return False
    if any(type(getattr(y.aval, "size", None)) is not int for y in eqn.outvars):
        return False
    # An inner program has the mesh in its types. `_run` can strip that only from a plain call.
    return name in _CALLS or not (_is_on_mesh(eqn) and unstable.programs_in(eqn))


def _is_on_mesh(eqn: Any) -> bool:
    return any(not y.aval.sharding.mesh.empty for y in eqn.outvars)


def _evaluate(equations: list[Any], x: Tracer) -> jax.Array:
    values: dict[Hashable, Any] = {}

    def read(x: Any) -> Any:
        x = unstable.unwrapped(x)
        return values[unstable.variable_of(x)] if isinstance(x, Tracer) else x

    # Some ops are 64 bits wide inside, even with x64 off.
    dtypes = {y.aval.dtype for eqn in unstable.equations_within(equations) for y in eqn.outvars}
    with jax.enable_x64(jax.enable_x64.value or any(map(needs_x64, dtypes))):
        for eqn in equations:
            values.update(zip(eqn.outvars, _run(eqn, [*map(read, eqn.in_tracers)]), strict=True))
        return jnp.asarray(read(x), x.dtype)


def _run(eqn: Any, operands: Sequence[Any]) -> Sequence[Any]:
    """Runs an equation as if there were no mesh."""
    name = eqn.primitive.name
    operands = [  # A literal has the mesh in its type too.
        x if isinstance(x, jax.Array) else np.array(x, variable.aval.dtype)
        for x, variable in zip(operands, eqn.invars, strict=True)
    ]
    if name in _PLACING:
        return operands
    if name in _CALLS and _is_on_mesh(eqn):
        return unstable.interpret(eqn.params[_CALLS[name]], operands, _run)
    unsharded = {key: None for key, param in eqn.params.items() if isinstance(param, NamedSharding)}
    return unstable.bind(eqn, *operands, **unsharded)
