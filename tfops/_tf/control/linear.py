"""A linear function whose transpose is given. JAX's own `linear_call` has no rule for `vmap`."""

from collections.abc import Callable
from typing import Any

import jax
from jax import Array

from tfops._jax.primitives import Primitive, define, instantiate_zeros, is_transposed, mapped_first
from tfops._jax.programs import type_of_stack
from tfops._tf.state import x64


def linear_call(push: Any, pull: Any, given: Any, changes: Any, like: Any) -> Any:
    """`push(given, changes)`, which has the types of `like`, and whose transpose is `pull`."""
    (fixed, of_given), (linear, of_changes) = map(jax.tree.flatten, (given, changes))
    results, of_results = jax.tree.flatten(like)

    def on_leaves(function: Any, tree: Any) -> Callable[..., list[Array]]:
        def run(*xs: Array) -> list[Array]:
            args = jax.tree.unflatten(of_given, xs[:count]), jax.tree.unflatten(tree, xs[count:])
            return x64.call(lambda: jax.tree.leaves(function(*args)), any(map(x64.is_wide, xs)))

        return run

    count, pair = len(fixed), (on_leaves(push, of_changes), on_leaves(pull, of_results))
    types = tuple(map(jax.typeof, results))
    return jax.tree.unflatten(
        of_results, _linear_p.bind(*fixed, *linear, pair=pair, count=count, types=types)
    )


def _apply(*xs: Array, pair: Any, **_: Any) -> list[Array]:
    return pair[0](*xs)


def _transpose(cotangents: Any, *xs: Any, pair: Any, count: int, types: Any) -> list[Any]:
    found = pair[1](*xs[:count], *map(instantiate_zeros, cotangents))
    wanted = (y if is_transposed(x) else None for x, y in zip(xs[count:], found, strict=True))
    return [*[None] * count, *wanted]


def _batch(
    xs: Any, axes: Any, *, pair: Any, count: int, types: Any
) -> tuple[list[Array], list[int]]:
    size = next(x.shape[axis] for x, axis in zip(xs, axes, strict=True) if axis is not None)
    linear = mapped_first(xs, axes)[count:]
    push, pull = (
        jax.vmap(function, (*axes[:count], *[0] * operands))
        for function, operands in zip(pair, (len(xs) - count, len(types)), strict=True)
    )
    types = tuple(type_of_stack(kind, size) for kind in types)
    results = _linear_p.bind(*xs[:count], *linear, pair=(push, pull), count=count, types=types)
    return results, [0] * len(results)


def _jvp(xs: Any, tangents: Any, *, pair: Any, **_: Any) -> Any:
    return jax.jvp(pair[0], [*xs], [*map(instantiate_zeros, tangents)])


_linear_p = Primitive("tfops_linear_call")
_linear_p.multiple_results = True
define(
    _linear_p,
    _apply,
    abstract_eval=lambda *_, types, **__: types,
    jvp=_jvp,
    transpose=_transpose,
    batch=_batch,
)
