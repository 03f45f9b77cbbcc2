"""Reads and runs the equations of a jaxpr."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import jax
from jax import Array
from jax.export import is_symbolic_dim
from jax.sharding import Sharding

from tfops._jax.fallbacks import fallback
from tfops._jax.primitives import INLINE
from tfops._jax.tracers import in_shard_map

Equation: TypeAlias = Any  # A `JaxprEqn`, but JAX's annotations give its operands no shapes.
Jaxpr: TypeAlias = Any  # Open or closed. The newest JAX has one class for both.
Source: TypeAlias = Any  # The `source_info` of an equation.

_TYPICAL_LENGTH = 64


def programs_in(eqn: Equation) -> list[Jaxpr]:
    """The jaxprs among an equation's parameters, such as the branches of a `cond`."""
    return programs_among(eqn.params)


def programs_among(params: dict[str, Any]) -> list[Jaxpr]:
    from jax.extend.core import jaxprs_in_params

    return [*jaxprs_in_params(params)]


@fallback(None)
def equations_within(equations: Iterable[Equation]) -> list[Equation] | None:
    """The equations, and all those in the programs that they hold. None if that cannot be told."""
    found = [*equations]
    for eqn in found:
        found += (inner for program in programs_in(eqn) for inner in program.eqns)
    return found


def interpret(
    jaxpr: Jaxpr,
    operands: Sequence[Any],
    step: Callable[[Any, list[Any]], Sequence[Any]],
    lift: Callable[[Array], Any] = lambda constant: constant,
    equations: Iterable[Any] | None = None,
) -> list[Any]:
    """Evaluates a jaxpr, or only these `equations` of it, on values of any kind.

    `lift` makes such a value from a constant.
    """
    program: Any = getattr(jaxpr, "jaxpr", jaxpr)
    constants = map(lift, getattr(jaxpr, "consts", ()))
    values = dict(zip([*program.constvars, *program.invars], [*constants, *operands], strict=True))

    def read(atom: Any) -> Any:
        return lift(atom.val) if hasattr(atom, "val") else values[atom]

    for eqn in program.eqns if equations is None else equations:
        values.update(zip(eqn.outvars, step(eqn, [*map(read, eqn.invars)]), strict=True))
    return [*map(read, program.outvars)]


def bind(eqn: Equation, *operands: Array, **changes: Any) -> list[Array]:
    """Runs an equation on other operands, and with `changes` to its parameters."""
    results = eqn.primitive.bind(*operands, **eqn.primitive.get_bind_params(eqn.params | changes))
    return list(results) if eqn.primitive.multiple_results else [results]


def as_if_unvarying(function: Callable[..., Array], *operands: Array) -> Array:
    """Calls a function that `shard_map` refuses, because a loop in it starts from a constant.

    The result's type does not say that it varies, so combine it with an array whose type does.
    """
    if not in_shard_map():
        return function(*operands)
    types = (jax.ShapeDtypeStruct(x.shape, x.dtype) for x in operands)
    call = jax.make_jaxpr(jax.jit(function))(*types)
    return jax.core.eval_jaxpr(call.jaxpr, call.consts, *operands)[0]


def same_type(first: Any, second: Any) -> bool:
    """Whether two types are equal, but for a mesh over which neither is divided."""
    if hasattr(first, "sharding") and first.sharding.spec == second.sharding.spec:
        first = first.update(sharding=second.sharding)
    return bool(first == second)


def type_of(x: Any) -> Any:
    """The type of an array. A `Program`'s results are types already."""
    return x if isinstance(x, jax.core.ShapedArray) else jax.typeof(x)


@fallback(1)
def auto_devices(x: Array) -> int:
    """How many devices the compiler may divide `x` among, as far as its type tells."""
    mesh = jax.typeof(x).sharding.mesh
    return math.prod(mesh.shape[name] for name in mesh.auto_axes)


def converted(x: Array, kind: Any) -> Array:
    """`x` in the dtype of the type `kind`, and weakly typed if that is."""
    if (own := jax.typeof(x)).dtype == kind.dtype and own.weak_type == kind.weak_type:
        return x
    wanted = {"new_dtype": kind.dtype, "weak_type": kind.weak_type, "sharding": None}
    return jax.lax.convert_element_type_p.bind(x, **wanted)


def scan_arity(eqn: Equation) -> tuple[int, int]:
    """How many of a scan's operands are constants, and how many are carried."""
    if "num_consts" in eqn.params:
        return eqn.params["num_consts"], eqn.params["num_carry"]
    constants, carried, _ = eqn.params["ft_in"].unpack()
    return len(constants), len(carried)


def is_inlined(eqn: Equation) -> bool:
    """Whether JAX stages the body of this `jit` with no call around it."""
    return eqn.params["inline"] is INLINE


def shardings_of(eqn: Equation, side: str) -> tuple[Sharding | None, ...]:
    """Those that a `jit` gives its operands, which are "in", or its results, which are "out"."""
    return tuple(x if isinstance(x, Sharding) else None for x in eqn.params[f"{side}_shardings"])


def has_options(eqn: Equation) -> bool:
    """Whether a `jit` has layouts or options for the compiler."""
    return any(
        any(eqn.params[key]) for key in ("in_layouts", "out_layouts", "compiler_options_kvs")
    )


def is_plain_call(eqn: Equation) -> bool:
    """Whether a `jit` says only what to compute."""
    return not (any(shardings_of(eqn, "in") + shardings_of(eqn, "out")) or has_options(eqn))


@fallback("")
def defined_at(jaxpr: Jaxpr) -> str:
    """The name, file and line of the function that `jaxpr` was traced from."""
    return jaxpr.jaxpr.debug_info.func_src_info


@fallback(())
def frames(source: Source) -> Sequence[tuple[str, int]]:
    """The files and lines of the calls that led to `source`, innermost first."""
    traceback = source.traceback
    return [(frame.file_name, frame.line_num) for frame in traceback.frames] if traceback else []


def elements(shape: Iterable[int]) -> int:
    """How many elements an array has, if each symbolic variable is of a typical length."""
    size = math.prod(shape)
    return _typical(size) if is_symbolic_dim(size) else int(size)


@fallback(_TYPICAL_LENGTH)
def _typical(size: Any) -> int:
    return int(size._evaluate(dict.fromkeys(size._get_vars(), _TYPICAL_LENGTH)))
