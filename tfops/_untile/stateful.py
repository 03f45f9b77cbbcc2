"""Lets Flax NNX modules change their state, such as batch statistics, inside `untile`."""

import sys
from collections.abc import Callable
from typing import Any

import jax


def purify(
    function: Callable[..., Any], args: Any, kwargs: Any
) -> tuple[Callable[[], Any], Callable[[Any], Any]]:
    """A call that changes none of its arguments, and what turns its result into the function's.

    NNX lets a module change only under the trace that made it. So the call works on copies and
    returns their state, and the second function writes that back.
    """
    nnx = sys.modules.get("flax.nnx")
    kinds = (nnx.Pytree, nnx.Variable) if nnx else ()
    owner = getattr(function, "__self__", None)
    if isinstance(owner, kinds):
        function, args = function.__func__, (owner, *args)  # type: ignore[attr-defined]
    given = (function, args, kwargs)
    leaves, tree = jax.tree.flatten(given, lambda x: isinstance(x, kinds)) if nnx else ([], None)
    modules = {i: x for i, x in enumerate(leaves) if isinstance(x, kinds)}
    if not nnx or not modules:
        return lambda: function(*args, **kwargs), lambda result: result
    graph, state = nnx.split(modules)

    def call() -> Any:
        copies = nnx.merge(graph, state, copy=True)
        function, args, kwargs = jax.tree.unflatten(
            tree, [copies.get(i, x) for i, x in enumerate(leaves)]
        )
        return function(*args, **kwargs), nnx.state(copies)

    def finish(outcome: Any) -> Any:
        result, changed = outcome
        nnx.update(modules, changed)
        return result

    return call, finish
