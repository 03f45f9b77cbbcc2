"""`tfops.untile` itself. The modules that do the work are imported on first use."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import jax
import numpy as np

from tfops._core.messages import brief
from tfops._core.public import public
from tfops._jax.fallbacks import fallback

P = ParamSpec("P")
R = TypeVar("R")


@dataclasses.dataclass(eq=False)
class Observer:
    """Collects the journal of each untiled call. With `rewrites` off, the calls run as written.

    `options` go to `rewrite.run`.
    """

    rewrites: bool
    options: dict[str, Any] = dataclasses.field(default_factory=dict)
    journals: list[Any] = dataclasses.field(default_factory=list)


# For `tfops.explain`. It is part of jit's cache key, so an observed function is traced anew.
observer = jax.make_user_context(default_value=None)


@functools.cache
@fallback(None)
def _rewriter() -> Callable[..., Any] | None:
    """`rewrite.run`, or None if this JAX has changed too much for it."""
    from tfops._untile import rewrite

    rewrite.set_up()
    return rewrite.run


@public()
def untile(function: Callable[P, R], *, trust_masks: bool = False) -> Callable[P, R]:
    """Makes a function faster by not building the copies that it asks for.

    Where an array is copied, the arithmetic that follows is done once, and not once for each copy.
    Copies come from `tile`, `fill`, `repeat` and `broadcast_to` (of tfops or of `jax.numpy`), from
    gathers, and from nearest upsampling. So a prompt that several answers share goes once through a
    causal transformer. And where only a slice or a sum of a product is used, that is taken first.

    An op through which copies cannot pass gets them built, and runs as it did. A rewrite is kept
    only if an estimate of the work says that it pays, so small tiles stay.
    `tfops.explain(untiled, *args)` tells what became of each tile, and what would save more.

    The order of sums changes, so results can differ in their last bits.

    Put `jax.jit` outside it: where ops run one by one, there is no program to make faster, and
    `function` is simply called. Put it inside `jax.grad`, so that the gradient is that of the
    cheaper program. Either way `function` runs once, and its side effects and errors are its own.

    Args:
        function: Any callable, such as a loss, a method, or a Flax, Equinox or Keras model. Its
            arguments and results can be anything, and none needs to be marked as static.
        trust_masks: Whether to share a prompt even where its attention mask may hide a whole row,
            as with padding on the left, or is as weak as -1e4. Say so only if no result depends on
            a row that is all masked, since such rows change.

    Returns:
        A function with the same signature and results.

    Examples:
        >>> @tfops.untile
        ... def scores(points, summary, weights):
        ...     features = tfops.concat([points, tfops.tile(summary, [len(points), 1])], axis=1)
        ...     return features @ weights  # The summary's share is computed once.
        >>> jax.jit(scores)(jnp.ones((1000, 3)), jnp.ones((1, 256)), jnp.ones((259, 8)))[0, :2]
        Array([259., 259.], dtype=float32)
    """
    if not callable(function):
        raise TypeError(
            f"untile: function must be callable, but is {brief(function)}. "
            "Pass the function itself, as in tfops.untile(loss)(parameters)."
        )
    if not isinstance(trust_masks, bool | np.bool_):
        raise TypeError(f"untile: trust_masks must be True or False, but is {brief(trust_masks)}.")

    @functools.wraps(function, updated=())
    def untiled(*args: P.args, **kwargs: P.kwargs) -> R:
        watching, rewrite = observer.value, _rewriter()
        if rewrite is None or (watching and not watching.rewrites):
            return function(*args, **kwargs)
        options = {"trusts_masks": trust_masks, **(watching.options if watching else {})}
        result, journal = rewrite(lambda: function(*args, **kwargs), **options)
        if watching and journal:
            watching.journals.append(journal)
        return result

    return untiled
