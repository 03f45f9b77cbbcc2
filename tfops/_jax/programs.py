"""Traced functions. This needs `jax.extend`, so only `untile` and `tfops.tf` import it."""

import dataclasses
import itertools
import weakref
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import jax
from jax import Array
from jax.extend import core

from tfops._jax.equations import Equation, Jaxpr, equations_within
from tfops._jax.fallbacks import fallback
from tfops._jax.primitives import INLINE
from tfops._jax.tracers import untraced


class Observed:
    """What JAX takes for the trace while eager code is observed. See `interception.observed`."""


Observed._weakref = weakref.ref(Observed)  # type: ignore[attr-defined]
with untraced():
    EAGER = core.get_opaque_trace_state()
with core.set_current_trace(Observed):
    _OBSERVED = core.get_opaque_trace_state()


def current_trace() -> Any:
    """A value that is equal only within one trace of one transformation."""
    trace = core.get_opaque_trace_state()
    return EAGER if trace == _OBSERVED else trace


def is_eager() -> bool:
    return current_trace() == EAGER


@fallback(lambda jaxpr, used: jaxpr.replace(outvars=[*itertools.compress(jaxpr.outvars, used)]))
def _without_dead_code(jaxpr: Jaxpr, used: list[bool]) -> Jaxpr:
    from jax.interpreters.partial_eval import dce_jaxpr

    return dce_jaxpr(jaxpr, used, instantiate=True)[0]


def pruned(jaxpr: Jaxpr, results: Collection[int] | None = None) -> Jaxpr:
    """What has effects or is needed for these results, or for all. It takes the same arguments."""
    jaxpr = getattr(jaxpr, "jaxpr", jaxpr)
    used = [results is None or at in results for at in range(len(jaxpr.outvars))]
    return _without_dead_code(jaxpr, used)


def places_read(jaxpr: Jaxpr) -> tuple[set[int], set[int]]:
    """Which of its constants and which of its arguments a jaxpr reads."""
    atoms = [*jaxpr.outvars, *(atom for eqn in jaxpr.eqns for atom in eqn.invars)]
    read = {atom for atom in atoms if isinstance(atom, core.Var)}
    constants, arguments = (
        {at for at, variable in enumerate(variables) if variable in read}
        for variables in (jaxpr.constvars, jaxpr.invars)
    )
    return constants, arguments


def run(jaxpr: Jaxpr, closure: Sequence[Any], arguments: Sequence[Any]) -> list[Array]:
    return jax.core.eval_jaxpr(jaxpr, closure, *arguments)


@dataclasses.dataclass(frozen=True, eq=False)
class Program:
    """A traced function. A call runs only what the results need, and reads only what that needs."""

    jaxpr: Jaxpr
    tree: Any

    @property
    def results(self) -> Any:
        """The results' tree, with types for leaves."""
        return jax.tree.unflatten(self.tree, self.jaxpr.out_avals)

    @property
    def closure(self) -> list[Any]:
        """The arrays that the function closed over, which a call may replace."""
        return [*self.jaxpr.consts]

    def __call__(self, *args: Any, closure: Sequence[Any] | None = None) -> Any:
        closure = self.closure if closure is None else closure
        results = run(pruned(self.jaxpr), closure, jax.tree.leaves(args))
        return jax.tree.unflatten(self.tree, results)

    def inlined(self) -> Callable[..., Any]:
        """The same call, which JAX differentiates once, however often it is made."""
        return jax.jit(lambda *args: self(*args), inline=INLINE)

    def needed_for(self, choose: Callable[[Any], Any]) -> list[Equation]:
        """The equations behind the part of the results' tree that `choose` picks."""
        numbered = jax.tree.unflatten(self.tree, range(self.tree.num_leaves))
        return pruned(self.jaxpr, {*jax.tree.leaves(choose(numbered))}).eqns

    def part(self, results: Collection[int]) -> Jaxpr:
        """What makes these leaves of the results, without the equations that only have effects."""
        whole = self.jaxpr.jaxpr
        return pruned(whole.replace(eqns=[eqn for eqn in whole.eqns if eqn.outvars]), results)

    def may_hold(self, *primitives: str) -> bool:
        """False only if none of these is anywhere in the program."""
        equations = equations_within(self.jaxpr.eqns)
        return equations is None or any(eqn.primitive.name in primitives for eqn in equations)


def trace(function: Callable[..., Any], *args: Any) -> Program:
    """`function` may close over tracers, and `args` may be types in place of arrays."""
    trees = []

    def flat(*args: Any) -> list[Array]:
        leaves, tree = jax.tree.flatten(function(*args))
        trees.append(tree)
        return leaves

    return Program(jax.make_jaxpr(flat)(*args), trees[0])


def closed_over(function: Callable[[], Any]) -> tuple[Jaxpr, list[Any]]:
    """Traces a function. The operands of its program are what it reads of its closure."""
    closed = jax.make_jaxpr(function)()
    program = pruned(closed)
    read = sorted(places_read(program)[0])
    invars, info = [program.constvars[at] for at in read], program.debug_info.with_unknown_names()
    opened = core.Jaxpr([], invars, program.outvars, program.eqns, program.effects, info)
    return core.ClosedJaxpr(opened, []), [closed.consts[at] for at in read]


def variable(kind: Any) -> Any:
    """A new variable of a jaxpr."""
    return core.Var(kind)


def type_of_row(x: Array) -> Any:
    """What `lax.scan` would give its function of `x`."""
    return core.mapped_aval(x.shape[0], 0, jax.typeof(x))


def type_of_stack(kind: Any, size: int) -> Any:
    return core.unmapped_aval(size, 0, kind)


def is_never_empty(shape: Iterable[int]) -> bool:
    """Whether each length is 1 or more, for all values of any symbolic variables."""
    try:
        return all(length >= 1 for length in shape)
    except core.InconclusiveDimensionOperation:
        return False
