"""Lets Flax NNX modules change their state, such as batch statistics, inside `untile`."""

import sys
from collections.abc import Callable
from typing import Any

from tfops._core.trees import pick


def purify(
    function: Callable[..., Any], args: Any, kwargs: Any
) -> tuple[Callable[[], Any], Callable[[Any], Any]]:
    """A call that changes none of its arguments, and what turns its result into the function's.

    NNX lets a module change only under the trace that made it. So the call works on copies and
    returns their state, and the second function writes that back.
    """
    nnx: Any = sys.modules.get("flax.nnx")

    def is_module(x: Any) -> bool:
        return nnx is not None and isinstance(x, (nnx.Pytree, nnx.Variable))

    if is_module(owner := getattr(function, "__self__", None)):
        function, args = function.__func__, (owner, *args)  # type: ignore[attr-defined]
    modules, rebuild = pick((function, args, kwargs) if nnx else (), is_module, is_leaf=is_module)
    if not modules:
        return lambda: function(*args, **kwargs), lambda result: result
    graph, state = nnx.split(modules)

    def call() -> Any:
        copies = nnx.merge(graph, state, copy=True)
        function, args, kwargs = rebuild(copies)
        return function(*args, **kwargs), nnx.state(copies)

    def finish(outcome: Any) -> Any:
        result, changed = outcome
        nnx.update(modules, changed)
        return result

    return call, finish
