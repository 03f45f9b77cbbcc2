"""Changes some leaves of a pytree. Unlike with `jax.tree`, each dictionary keeps its order."""

import collections
import dataclasses
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

import jax

IsLeaf: TypeAlias = Callable[[Any], bool] | None

_SORTED_BY_JAX = (dict, collections.defaultdict)


@jax.tree_util.register_static
@dataclasses.dataclass(frozen=True)
class Structure:
    """A pytree without its leaves. To `outer`, a dictionary is a leaf, with an entry in `inner`."""

    outer: Any
    inner: tuple["_Dictionary | None", ...]

    def unflatten(self, leaves: Iterable[Any]) -> Any:
        leaves = iter(leaves)
        return self.outer.unflatten(next(leaves) if x is None else x.of(leaves) for x in self.inner)


@dataclasses.dataclass(frozen=True)
class _Dictionary:
    kind: type
    factory: tuple[Any, ...]  # That of a `defaultdict`.
    keys: tuple[Any, ...]
    values: Structure

    def of(self, leaves: Iterator[Any]) -> Any:
        return self.kind(*self.factory, zip(self.keys, self.values.unflatten(leaves), strict=True))


def flatten(tree: Any, is_leaf: IsLeaf = None) -> tuple[list[Any], Structure]:
    def stops(node: Any) -> bool:
        return type(node) in _SORTED_BY_JAX or bool(is_leaf and is_leaf(node))

    nodes, outer = jax.tree.flatten(tree, stops)
    leaves: list[Any] = []
    inner: list[_Dictionary | None] = []
    for node in nodes:
        if type(node) not in _SORTED_BY_JAX:
            leaves.append(node)
            inner.append(None)
            continue
        found, values = flatten([*node.values()], is_leaf)
        factory = () if type(node) is dict else (node.default_factory,)
        leaves += found
        inner.append(_Dictionary(type(node), factory, tuple(node), values))
    return leaves, Structure(outer, tuple(inner))


def map_in_order(function: Callable[[Any], Any], tree: Any, is_leaf: IsLeaf = None) -> Any:
    leaves, structure = flatten(tree, is_leaf)
    return structure.unflatten([*map(function, leaves)])


def pick(
    tree: Any, wanted: Callable[[Any], bool], is_leaf: IsLeaf = None
) -> tuple[list[Any], Callable[[Iterable[Any]], Any]]:
    """The `wanted` leaves, and a function that rebuilds `tree` with others in their places."""
    leaves, structure = flatten(tree, is_leaf)
    picked = {at: leaf for at, leaf in enumerate(leaves) if wanted(leaf)}
    # `rebuild` must not hold the picked leaves: they may be tracers, and it may outlive a trace.
    places, rest = list(picked), [None if at in picked else leaf for at, leaf in enumerate(leaves)]

    def rebuild(replacements: Iterable[Any]) -> Any:
        given = dict(zip(places, replacements, strict=True))
        return structure.unflatten([given.get(at, leaf) for at, leaf in enumerate(rest)])

    return list(picked.values()), rebuild
