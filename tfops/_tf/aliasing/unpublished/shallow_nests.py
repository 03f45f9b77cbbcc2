"""`tensorflow.python.util.nest`: nests with their paths, and nests that end where another does."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from tfops._core.messages import brief
from tfops._tf.values.nest import flatten, is_nested, pack_sequence_as, rebuilt

__all__ = """assert_shallow_structure flatten_up_to flatten_with_joined_string_paths
    flatten_with_tuple_paths flatten_with_tuple_paths_up_to is_mapping is_namedtuple
    map_structure_up_to map_structure_with_paths map_structure_with_tuple_paths
    map_structure_with_tuple_paths_up_to yield_flat_paths _is_namedtuple _sequence_like
    _yield_sorted_items _yield_value""".split()

Path = tuple[Any, ...]


def is_mapping(value: Any) -> bool:
    return isinstance(value, Mapping)


def is_namedtuple(instance: Any) -> bool:
    return isinstance(instance, tuple) and hasattr(instance, "_fields")


def _items(node: Any) -> list[tuple[Any, Any]]:
    if is_mapping(node):
        return [(key, node[key]) for key in sorted(node)]
    return [*(zip(node._fields, node, strict=True) if is_namedtuple(node) else enumerate(node))]


def _yield_value(node: Any) -> Iterator[Any]:
    return (child for _, child in _items(node))


_is_namedtuple, _sequence_like, _yield_sorted_items = is_namedtuple, rebuilt, _items


def _check_node(shallow: Any, deep: Any, check_types: bool) -> None:
    both = f"{brief(shallow)} against {brief(deep)}"
    if not is_nested(deep):
        raise TypeError(f"the shallow structure goes deeper than the other: {both}.")
    if check_types and not (is_mapping(shallow) and is_mapping(deep)):
        kinds = [
            getattr(x, "_fields", list if isinstance(x, list) else type(x)) for x in (shallow, deep)
        ]
        if kinds[0] != kinds[1]:
            raise TypeError(f"the structures differ in type: {both}.")
    if len(shallow) != len(deep) or (is_mapping(shallow) and {*shallow} != {*deep}):
        raise ValueError(f"the structures differ: {both}.")


def _walk(
    shallow: Any, deep: Any, check_types: bool, path: Path = ()
) -> Iterator[tuple[Path, Any]]:
    if not is_nested(shallow):
        yield path, deep
        return
    _check_node(shallow, deep, check_types)
    for (key, child), (_, other) in zip(_items(shallow), _items(deep), strict=True):
        yield from _walk(child, other, check_types, (*path, key))


def flatten_with_tuple_paths_up_to(
    shallow_tree: Any, input_tree: Any, check_types: bool = True, expand_composites: bool = False
) -> list[tuple[Path, Any]]:
    return [*_walk(shallow_tree, input_tree, check_types)]


def assert_shallow_structure(
    shallow_tree: Any, input_tree: Any, check_types: bool = True, expand_composites: bool = False
) -> None:
    flatten_with_tuple_paths_up_to(shallow_tree, input_tree, check_types)


def flatten_up_to(
    shallow_tree: Any, input_tree: Any, check_types: bool = True, expand_composites: bool = False
) -> list[Any]:
    return [part for _, part in _walk(shallow_tree, input_tree, check_types)]


def flatten_with_tuple_paths(structure: Any, expand_composites: bool = False) -> list[Any]:
    return [*_walk(structure, structure, False)]


def yield_flat_paths(nest: Any, expand_composites: bool = False) -> Iterator[Path]:
    return (path for path, _ in _walk(nest, nest, False))


def flatten_with_joined_string_paths(
    structure: Any, separator: str = "/", expand_composites: bool = False
) -> list[tuple[str, Any]]:
    paths = (separator.join(map(str, path)) for path in yield_flat_paths(structure))
    return [*zip(paths, flatten(structure), strict=True)]


def map_structure_with_tuple_paths_up_to(
    shallow_tree: Any,
    func: Callable[..., Any],
    *inputs: Any,
    check_types: bool = True,
    expand_composites: bool = False,
    **kwargs: Any,
) -> Any:
    if not inputs:
        raise ValueError("map_structure_up_to: give at least one structure after the function.")
    columns = [flatten_up_to(shallow_tree, each, check_types) for each in inputs]
    rows = zip(yield_flat_paths(shallow_tree), *columns, strict=True)
    return pack_sequence_as(shallow_tree, [func(*row, **kwargs) for row in rows])


def map_structure_up_to(
    shallow_tree: Any, func: Callable[..., Any], *inputs: Any, **kwargs: Any
) -> Any:
    def without_path(path: Path, *parts: Any, **options: Any) -> Any:
        return func(*parts, **options)

    return map_structure_with_tuple_paths_up_to(shallow_tree, without_path, *inputs, **kwargs)


def map_structure_with_tuple_paths(func: Callable[..., Any], *structure: Any, **kwargs: Any) -> Any:
    return map_structure_with_tuple_paths_up_to(structure[0], func, *structure, **kwargs)


def map_structure_with_paths(func: Callable[..., Any], *structure: Any, **kwargs: Any) -> Any:
    def with_text(path: Path, *parts: Any, **options: Any) -> Any:
        return func("/".join(map(str, path)), *parts, **options)

    return map_structure_with_tuple_paths(with_text, *structure, **kwargs)
