"""Takes some leaves out of a pytree, so that JAX traces those and the rest stay static."""

from collections.abc import Callable, Iterable
from typing import Any

import jax


def pick(
    tree: Any, wanted: Callable[[Any], bool], is_leaf: Callable[[Any], bool] | None = None
) -> tuple[list[Any], Callable[[Iterable[Any]], Any]]:
    """The `wanted` leaves, and a function that rebuilds `tree` with others in their places."""
    leaves, structure = jax.tree.flatten(tree, is_leaf)
    picked = {at: leaf for at, leaf in enumerate(leaves) if wanted(leaf)}
    # `rebuild` must not hold the picked leaves: they may be tracers, and it may outlive a trace.
    places, rest = list(picked), [None if at in picked else leaf for at, leaf in enumerate(leaves)]

    def rebuild(replacements: Iterable[Any]) -> Any:
        given = dict(zip(places, replacements, strict=True))
        return jax.tree.unflatten(structure, [given.get(at, leaf) for at, leaf in enumerate(rest)])

    return list(picked.values()), rebuild
