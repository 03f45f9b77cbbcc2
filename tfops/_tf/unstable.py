"""What the layer needs of JAX's unstable surface.

It is kept apart from `_core/unstable.py` because `jax.extend` is slow to import.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import jax
from jax import Array, lax
from jax.extend import core

from tfops._core.unstable import equations_within, untraced
from tfops._untile.jaxprs import Jaxpr, live


def current_trace() -> Any:
    """A value that is equal only within one trace of one transformation."""
    return core.get_opaque_trace_state()


def is_eager() -> bool:
    with untraced():
        outermost = current_trace()
    return current_trace() == outermost


def stage(function: Callable[..., Any], *args: Any) -> tuple[Jaxpr, list[Any], Any]:
    """Traces a function. Gives its program, what it closes over, and the types of its results."""
    closed, results = jax.make_jaxpr(function, return_shape=True)(*args)
    return (
        closed.jaxpr,
        list(closed.consts),
        jax.tree.unflatten(jax.tree.structure(results), closed.out_avals),
    )


def closed_over(function: Callable[[], Any]) -> tuple[Jaxpr, list[Any]]:
    """Traces a function. The operands of its program are what it reads of its closure."""
    closed = jax.make_jaxpr(function)()
    program, read, _ = pruned(closed.jaxpr, range(len(closed.out_avals)), keeps_effects=True)
    invars = [program.constvars[at] for at in sorted(read)]
    info = program.debug_info.with_unknown_names()
    opened = core.Jaxpr([], invars, program.outvars, program.eqns, program.effects, info)
    return core.ClosedJaxpr(opened, []), [closed.consts[at] for at in sorted(read)]


def type_of_row(x: Array) -> Any:
    """What `lax.scan` would give its function of `x`."""
    return core.mapped_aval(x.shape[0], 0, jax.typeof(x))


def run(program: Jaxpr, closure: Sequence[Any], arrays: Sequence[Any]) -> list[Array]:
    return jax.core.eval_jaxpr(program, closure, *arrays)


def pruned(
    program: Jaxpr, results: Iterable[int], keeps_effects: bool = False
) -> tuple[Jaxpr, set[int], set[int]]:
    """The part that makes these results, and the places that it reads in its closure and inputs."""
    outvars = [program.outvars[index] for index in results]
    eqns = [eqn for eqn in program.eqns if eqn.outvars or keeps_effects]
    part = program.replace(eqns=eqns, outvars=outvars)
    part = part.replace(eqns=live(part))
    atoms = [*outvars, *(atom for eqn in part.eqns for atom in eqn.invars)]
    read = {atom for atom in atoms if isinstance(atom, core.Var)}
    closure, inputs = (
        {at for at, variable in enumerate(variables) if variable in read}
        for variables in (part.constvars, part.invars)
    )
    return part, closure, inputs


def varying_axes(kind: Any) -> frozenset[str]:
    """The axes of a `shard_map` over which the arrays of a type vary."""
    return kind.manual_axis_type.varying


def vary(x: Array, axes: frozenset[str]) -> Array:
    missing = tuple(sorted(axes - varying_axes(jax.typeof(x)), key=str))
    return lax.pcast(x, missing, to="varying") if missing else x


def holds_any(program: Jaxpr, names: Collection[str]) -> bool:
    """Whether one of these primitives is anywhere in the program."""
    return any(eqn.primitive.name in names for eqn in equations_within(program.eqns))
