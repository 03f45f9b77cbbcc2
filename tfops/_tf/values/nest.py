"""TensorFlow's nested structures.

They differ from JAX's pytrees: None is a leaf, any mapping or sequence is a node, and a dictionary
keeps its order though its keys are visited sorted.
"""

import collections
from collections.abc import Callable, Iterator, Mapping, MappingView, Sequence
from typing import Any

from tfops._core.messages import brief
from tfops._core.public import public
from tfops._tf.values.tensor_shape import TensorShape

_NODES = (Mapping, MappingView, Sequence)
_LEAVES = (str, bytes, TensorShape)  # The shape of a Keras weight is a tuple too.


@public("tf.nest")
def is_nested(seq: Any) -> bool:
    """Whether `seq` is a mapping, a view of one, or a sequence other than a string."""
    return isinstance(seq, _NODES) and not isinstance(seq, _LEAVES)


def _children(node: Any) -> list[Any]:
    return [node[key] for key in sorted(node)] if isinstance(node, Mapping) else list(node)


def rebuilt(node: Any, children: list[Any]) -> Any:
    """A node of the type of `node`, with other children."""
    kind: Any = type(node)
    if isinstance(node, Mapping):
        found = dict(zip(sorted(node), children, strict=True))
        factory = [node.default_factory] if isinstance(node, collections.defaultdict) else []
        return kind(*factory, {key: found[key] for key in node})
    if isinstance(node, MappingView | range):
        return children
    return kind(*children) if hasattr(node, "_fields") else kind(children)


@public("tf.nest")
def flatten(structure: Any, expand_composites: bool = False) -> list[Any]:
    """Lists the leaves of `structure`, with each mapping's in the order of its sorted keys."""
    if not is_nested(structure):
        return [structure]
    return [leaf for child in _children(structure) for leaf in flatten(child)]


@public("tf.nest")
def pack_sequence_as(structure: Any, flat_sequence: Any, expand_composites: bool = False) -> Any:
    """Undoes `flatten`: puts the entries of `flat_sequence` where `structure` has its leaves."""
    if (count := len(flatten(structure))) != len(flat_sequence):
        raise ValueError(
            f"pack_sequence_as: structure has {count} leaves, but flat_sequence has "
            f"{len(flat_sequence)} entries."
        )

    def pack(node: Any, leaves: Iterator[Any]) -> Any:
        if not is_nested(node):
            return next(leaves)
        return rebuilt(node, [pack(child, leaves) for child in _children(node)])

    return pack(structure, iter(flat_sequence))


def _kind(node: Any) -> Any:
    """What `check_types` compares. All mappings count as one type, and so do all lists."""
    if isinstance(node, Mapping | list):
        return Mapping if isinstance(node, Mapping) else list
    return (type(node).__name__, node._fields) if hasattr(node, "_fields") else type(node)


@public("tf.nest")
def assert_same_structure(
    nest1: Any, nest2: Any, check_types: bool = True, expand_composites: bool = False
) -> None:
    """Raises `ValueError` if the nesting differs, or `TypeError` if only a node's type does."""
    if not is_nested(nest1) and not is_nested(nest2):
        return
    both_nested = is_nested(nest1) and is_nested(nest2)
    if both_nested and check_types and _kind(nest1) != _kind(nest2):
        raise TypeError(
            f"the structures differ: a {type(nest1).__name__} against a {type(nest2).__name__}."
        )
    both_mappings = isinstance(nest1, Mapping) and isinstance(nest2, Mapping)
    if not both_nested or len(nest1) != len(nest2) or (both_mappings and {*nest1} != {*nest2}):
        raise ValueError(f"the structures differ: {brief(nest1)} against {brief(nest2)}.")
    for a, b in zip(_children(nest1), _children(nest2), strict=True):
        assert_same_structure(a, b, check_types)


@public("tf.nest")
def map_structure(
    func: Callable[..., Any],
    *structure: Any,
    check_types: bool = True,
    expand_composites: bool = False,
) -> Any:
    """Applies `func` to the matching leaves of structures that are nested alike."""
    if not structure:
        raise ValueError("map_structure: give at least one structure.")
    for other in structure[1:]:
        assert_same_structure(structure[0], other, check_types)
    return pack_sequence_as(structure[0], [*map(func, *map(flatten, structure))])
