"""Traces, and what a tracer knows of where it came from."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax
from jax import Array, lax
from jax.core import Tracer
from jax.sharding import AbstractMesh

from tfops._jax.fallbacks import fallback
from tfops._jax.parameters import is_understood

INPUT = "tfops_input"  # The primitive that stands for an argument which was asked for late.


def _from_its_private_home() -> Any:
    from jax._src.core import eval_context

    return eval_context()


@fallback(_from_its_private_home)
def _outside_any_trace() -> Any:
    return jax.core.eval_context()


@contextlib.contextmanager
def untraced() -> Iterator[None]:
    """Steps out of jit, `shard_map` and any mesh, so that concrete inputs give concrete results."""
    with _outside_any_trace(), jax.sharding.use_abstract_mesh(AbstractMesh((), ())):
        yield


def in_shard_map() -> bool:
    return bool(jax.sharding.get_abstract_mesh().manual_axes)


@fallback(None)
def concrete_value(x: Tracer) -> Any:
    """The array behind a tracer of eager differentiation, or else None."""
    return x.to_concrete_value()


@fallback(lambda x: x)
def unwrapped(x: Any) -> Any:
    """`x` without the tracers that add nothing to it: of a closure, say, or of an unmapped axis."""
    return x.full_lower() if isinstance(x, Tracer) else x


@fallback(lambda x: jax.numpy.array(x, copy=True))
def twin(x: Any) -> Array:
    """Another object for a concrete array, which shares its memory."""
    return type(x)(x.aval, x.sharding, x._arrays, committed=x.committed, _skip_checks=True)


class Staged(NamedTuple):
    """The equation that made a tracer of jit. It can stand where a jaxpr's equation can.

    Attributes:
        operands: The tracers or constants that it read.
        result: Which of its `outvars` the tracer is.
        identity: The same for all its results, while one of them is alive.
    """

    primitive: Any
    params: dict[str, Any]
    invars: Sequence[Any]
    outvars: Sequence[Any]
    operands: Sequence[Any]
    result: Any
    identity: int


@fallback(None)
def staged(x: Any) -> Staged | None:
    """How `x` was made, or None unless it is a tracer of jit and not an argument."""
    from jax.interpreters.partial_eval import DynamicJaxprTracer

    if not isinstance(x, DynamicJaxprTracer) or (eqn := x.parent) is None:
        return None
    if eqn.primitive.name == INPUT:
        return None
    return Staged(
        eqn.primitive, eqn.params, eqn.invars, eqn.outvars, eqn.in_tracers, x.val, id(eqn)
    )


@fallback(lambda x: x)
def before_resharding(x: Array) -> Array:
    """`x` as it was before any steps under jit that changed only its sharding."""
    while (eqn := staged(x)) and is_understood(eqn):
        moves_nothing = eqn.primitive.name == "reshard" or (
            eqn.primitive.name == "reshape" and eqn.params["dimensions"] is None
        )
        if not moves_nothing or (earlier := eqn.operands[0]).shape != x.shape:
            break
        before, after = (jax.typeof(each).sharding.mesh for each in (earlier, x))
        if before != after and not after.empty:  # It crosses the edge of an `auto_axes`.
            break
        x = earlier
    return x


def varying_axes(kind: Any) -> frozenset[str]:
    """The axes of a `shard_map` over which the arrays of a type vary."""
    return kind.manual_axis_type.varying


def vary(x: Array, axes: frozenset[str]) -> Array:
    missing = tuple(sorted(axes - varying_axes(jax.typeof(x)), key=str))
    return lax.pcast(x, missing, to="varying") if missing else x
