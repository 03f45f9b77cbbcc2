"""Lays out an op's result on an Explicit mesh, where JAX's own rules would ask the user to.

TensorFlow's ops have no `out_sharding` to answer with. So an op says which of its operands' axes
its result keeps, and XLA works out the communication.
"""

import functools
from collections.abc import Callable, Collection
from typing import Any, TypeVar, cast

import jax
from jax.sharding import NamedSharding, auto_axes

from tfops._arrays.strings import storage
from tfops._core import layout
from tfops._core.layout import Parts
from tfops._core.trees import pick

Function = TypeVar("Function", bound=Callable[..., Any])


def parts_of(x: Any, *_: Any) -> Parts:
    """The mesh axes that divide each axis of `x`. As a rule, it keeps the operand's layout."""
    return layout.partitions(jax.typeof(storage(x)).sharding, x.ndim)[: x.ndim]


def parts_without(x: Any, axes: Collection[int]) -> Parts:
    return [part for axis, part in enumerate(parts_of(x)) if axis not in axes]


def first_part(x: Any, *_: Any) -> Parts:
    """The rule of an op that keeps only its operand's batch axis."""
    return parts_of(x)[:1]


def no_parts(*_: Any) -> Parts:
    """The rule of an op whose result is replicated."""
    return []


def laid_out(rule: Callable[..., Parts], always: bool = False) -> Callable[[Function], Function]:
    """Gives each result the parts that `rule` finds from the arguments, if JAX refuses the call.

    `always` is for a function that JAX accepts, but then does badly or cannot differentiate.
    """

    def decorate(function: Any) -> Any:
        @functools.wraps(function)
        def run(*args: Any) -> Any:
            if (sharding := layout.first_divided(jax.tree.leaves(args))) is None:
                return function(*args)
            arrays, rebuild = pick(args, lambda x: isinstance(x, jax.Array))

            def of_arrays(arrays: list[jax.Array]) -> Any:
                return function(*rebuild(arrays))

            if not always and _traces(of_arrays, arrays):
                return function(*args)
            return _inferred(of_arrays, arrays, sharding, rule(*args))

        return run

    return cast(Callable[[Function], Function], decorate)


def _traces(function: Callable[..., Any], arrays: Any) -> bool:
    try:
        jax.eval_shape(function, arrays)
    except Exception:  # JAX's refusals share no class. Any other fault is raised again later.
        return False
    return True


def _inferred(function: Callable[..., Any], arrays: Any, like: NamedSharding, parts: Parts) -> Any:
    """Runs `function` with the mesh's axes made Auto, and gives each result these `parts`."""
    on_auto_axes = functools.partial(auto_axes, function, axes=like.mesh.explicit_axes)
    results = jax.eval_shape(on_auto_axes(out_sharding=layout.replicated(like)), arrays)
    leaves, tree = jax.tree.flatten(results)
    shardings = [layout.granted(like, parts, y.shape) for y in leaves]
    return on_auto_axes(out_sharding=jax.tree.unflatten(tree, shardings))(arrays)
