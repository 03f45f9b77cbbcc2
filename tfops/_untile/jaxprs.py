"""What `untile` needs of jaxprs, for which JAX promises no stability.

It is kept apart from `_core/unstable.py` because `jax.extend` is slow to import.
"""

import contextlib
import dataclasses
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import jax
from jax import Array
from jax.extend import core, source_info_util

from tfops._core.static import Dim, is_static
from tfops._core.unstable import INLINE, interpret

Equation: TypeAlias = Any  # A `JaxprEqn`, but JAX's annotations give its operands no shapes.
Jaxpr: TypeAlias = Any  # Open or closed. The newest JAX has one class for both.

Source: TypeAlias = Any  # The `source_info` of an equation.

Inconclusive = core.InconclusiveDimensionOperation
variable = core.Var

_TYPICAL_LENGTH = 64


@contextlib.contextmanager
def in_place_of(eqn: Equation) -> Iterator[None]:
    """Gives what is traced in the block the source line, name scope and context of `eqn`."""
    names = source_info_util.current_name_stack() + eqn.source_info.name_stack
    source = source_info_util.user_context(eqn.source_info.traceback, name_stack=names)
    with source, eqn.ctx.manager:
        yield


def _open(jaxpr: Jaxpr) -> Jaxpr:
    return jaxpr.jaxpr if isinstance(jaxpr, core.ClosedJaxpr) else jaxpr


def walk(
    jaxpr: Jaxpr,
    operands: Sequence[Any],
    step: Callable[[Equation, list[Any]], Sequence[Any]],
    lift: Callable[[Array], Any],
) -> list[Any]:
    """As `interpret`, on the live equations alone and with their source lines and names."""

    def step_in_place(eqn: Equation, xs: list[Any]) -> Sequence[Any]:
        with in_place_of(eqn):
            return step(eqn, xs)

    return interpret(jaxpr, operands, step_in_place, lift, live(jaxpr))


def live(jaxpr: Jaxpr, results: Iterable[int] | None = None) -> list[Equation]:
    """The equations that have effects, or that the results need. By default, all results count."""
    jaxpr = _open(jaxpr)
    atoms = jaxpr.outvars if results is None else [jaxpr.outvars[index] for index in results]
    needed = {atom for atom in atoms if isinstance(atom, core.Var)}
    found = []
    for eqn in reversed(jaxpr.eqns):
        if eqn.effects or not needed.isdisjoint(eqn.outvars):
            needed.update(atom for atom in eqn.invars if isinstance(atom, core.Var))
            found.append(eqn)
    return found[::-1]


@dataclasses.dataclass(frozen=True, eq=False)
class Program:
    """A traced function. A call runs only what the results need, and reads only what that needs."""

    jaxpr: Jaxpr
    tree: Any

    def needed_for(self, choose: Callable[[Any], Any]) -> list[Equation]:
        """The equations behind the part of the results' tree that `choose` picks."""
        numbered = jax.tree.unflatten(self.tree, range(self.tree.num_leaves))
        return live(self.jaxpr, jax.tree.leaves(choose(numbered)))

    @property
    def results(self) -> Any:
        """The results' tree, with types for leaves."""
        return jax.tree.unflatten(self.tree, self.jaxpr.out_avals)

    def __call__(self, *args: Any) -> Any:
        pruned = self.jaxpr.jaxpr.replace(eqns=live(self.jaxpr))
        results = jax.core.eval_jaxpr(pruned, self.jaxpr.consts, *jax.tree.leaves(args))
        return jax.tree.unflatten(self.tree, results)


def trace(function: Callable[..., Any], *args: Any) -> Program:
    """`function` may close over tracers, and `args` may be types in place of arrays."""
    trees = []

    def flat(*args: Any) -> list[Array]:
        leaves, tree = jax.tree.flatten(function(*args))
        trees.append(tree)
        return leaves

    return Program(jax.make_jaxpr(flat)(*args), trees[0])


def same_type(first: Any, second: Any) -> bool:
    """Whether two types are equal, but for a mesh over which neither is divided."""
    if hasattr(first, "sharding") and first.sharding.spec == second.sharding.spec:
        first = first.update(sharding=second.sharding)
    return bool(first == second)


def type_of(x: Any) -> Any:
    """The type of an array. A `Program`'s results are types already."""
    return x if isinstance(x, jax.core.ShapedArray) else jax.typeof(x)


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


def defined_at(jaxpr: Jaxpr) -> str:
    """The name, file and line of the function that `jaxpr` was traced from."""
    return jaxpr.jaxpr.debug_info.func_src_info


def frames(source: Source) -> list[tuple[str, int]]:
    """The files and lines of the calls that led to `source`, innermost first."""
    traceback = source.traceback
    return [(frame.file_name, frame.line_num) for frame in traceback.frames] if traceback else []


def elements(shape: Iterable[Dim]) -> int:
    """How many elements an array has, if each symbolic variable is of a typical length."""
    size: Any = math.prod(shape)
    if is_static([size]):
        return int(size)
    return int(size._evaluate(dict.fromkeys(size._get_vars(), _TYPICAL_LENGTH)))


def is_never_empty(shape: Iterable[Dim]) -> bool:
    """Whether each length is 1 or more, for all values of any symbolic variables."""
    try:
        return all(length >= 1 for length in shape)
    except Inconclusive:
        return False
