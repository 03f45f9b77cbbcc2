"""Works out and imposes the sharding of results."""

import itertools
import math
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import jax
from jax import lax
from jax.core import Tracer
from jax.sharding import NamedSharding, PartitionSpec, Sharding

from tfops._core.shapes import Shape
from tfops._jax.tracers import concrete_value, in_shard_map

# For each axis of an array, the mesh axes that it is divided over.
Parts: TypeAlias = list[tuple[Any, ...]]


def _mesh_axes(partition: Any) -> tuple[Any, ...]:
    """The mesh axes that one entry of a PartitionSpec names."""
    if partition is None or partition is PartitionSpec.UNCONSTRAINED:
        return ()
    return partition if isinstance(partition, tuple) else (partition,)


def partitions(sharding: Sharding | None, rank: int) -> Parts:
    """For each axis, the mesh axes that divide it. The list is padded to `rank`, never cut."""
    spec = sharding.spec.partitions if isinstance(sharding, NamedSharding) else ()
    return [_mesh_axes(partition) for partition in spec] + [()] * (rank - len(spec))


def with_partitions(sharding: NamedSharding, parts: Iterable[tuple[Any, ...]]) -> NamedSharding:
    """A sharding on the same mesh, with these parts."""
    entries = [part or None for part in parts]
    while entries and entries[-1] is None:  # Without these, the spec suits a lower rank too.
        entries.pop()
    return NamedSharding(sharding.mesh, PartitionSpec(*entries))


def shard_count(sharding: NamedSharding, part: tuple[Any, ...]) -> int:
    return math.prod(sharding.mesh.shape[name] for name in part)


def only_where(sharding: Any, keep: Callable[[int, tuple[Any, ...]], bool]) -> Any:
    """`sharding`, replicated along every array axis but those that `keep` accepts."""
    if not isinstance(sharding, NamedSharding):
        return sharding
    parts = enumerate(partitions(sharding, 0))
    return with_partitions(sharding, (part if part and keep(i, part) else () for i, part in parts))


def replicated(sharding: Sharding) -> Sharding:
    return only_where(sharding, lambda *_: False)


def fitted(sharding: Any, shape: Shape) -> Any:
    """`sharding`, replicated along the axes of `shape` that it does not divide."""
    # XLA replicates an empty array whatever it is told.
    return only_where(
        sharding,
        lambda axis, part: 0 not in shape and shape[axis] % shard_count(sharding, part) == 0,
    )


def merged(all_parts: Iterable[Parts]) -> Parts:
    """The parts for arrays that broadcast: each axis takes the first that divides it."""
    axes = itertools.zip_longest(*map(reversed, all_parts))
    return [next(filter(None, parts), ()) for parts in axes][::-1]


def granted(like: NamedSharding, wishes: Parts, shape: Shape) -> NamedSharding:
    """A sharding on the mesh of `like`, with as many of the `wishes` as `shape` allows.

    Each mesh axis goes to the first axis of `shape` that asks for it and that it divides.
    """
    parts: Parts = []
    for part, size in zip(wishes, shape, strict=False):
        is_free = {*part}.isdisjoint(itertools.chain(*parts))
        parts.append(part if is_free and size % shard_count(like, part) == 0 else ())
    return fitted(with_partitions(like, parts), shape)


def first_divided(arrays: Iterable[Any]) -> NamedSharding | None:
    """The sharding of the first array whose type shows it divided among devices."""
    shardings = (jax.typeof(x).sharding for x in arrays if isinstance(x, jax.Array))
    return next((each for each in shardings if any(each.spec.partitions)), None)


def alike(*arrays: Any) -> list[Any]:
    """Gives arrays of one rank the same sharding, which joining needs on an Explicit mesh."""
    if (like := first_divided(arrays)) is None:
        return [*arrays]
    parts = merged(partitions(jax.typeof(x).sharding, x.ndim) for x in arrays)
    for x in arrays:
        parts = partitions(granted(like, parts, x.shape), x.ndim)
    # Outside `jax.set_mesh`, only a concrete array knows the devices.
    sharding = with_partitions(next(filter(None, map(own_sharding, arrays)), like), parts)
    put = jax.device_put if isinstance(sharding.mesh, jax.sharding.Mesh) else jax.reshard
    own = (partitions(jax.typeof(x).sharding, x.ndim) for x in arrays)
    return [x if found == parts else put(x, sharding) for x, found in zip(arrays, own, strict=True)]


def check_divides(target: Sharding | None, shape: Shape) -> None:
    """Refuses a `device=` whose mesh does not divide a result of this shape."""
    parts = partitions(target, len(shape))
    if isinstance(target, NamedSharding) and (
        any(parts[len(shape) :])
        or any(size % shard_count(target, part) for size, part in zip(shape, parts, strict=False))
    ):
        raise ValueError(
            f"device divides the result as {target.spec} over the mesh {dict(target.mesh.shape)}, "
            f"which does not fit its shape, {shape}. Leave the axes that do not divide unsharded."
        )


def own_sharding(x: Any) -> NamedSharding | None:
    """The sharding of a concrete array on a mesh. Read it before a jit hides its Auto axes."""
    if isinstance(x, Tracer):
        x = None if in_shard_map() else concrete_value(x)
    sharding = getattr(x, "sharding", None)
    return sharding if isinstance(sharding, NamedSharding) else None


def layout_of(x: jax.Array, target: Sharding | None) -> Any:
    """The sharding to work in: `target`, or else the explicit one in the type of `x`."""
    sharding = jax.typeof(x).sharding
    for spec in (sharding.spec, getattr(target, "spec", sharding.spec)):
        if spec.reduced or spec.unreduced:
            raise ValueError(
                f"reduced and unreduced shardings, such as {spec}, are not supported. "
                "Pass the array through jax.reshard first."
            )
    if target is None:
        return sharding if any(partitions(sharding, 0)) else None
    if in_shard_map():
        raise ValueError(
            "device cannot be honoured inside shard_map, whose out_specs place results."
        )
    return target


def explicit_part(sharding: NamedSharding) -> NamedSharding:
    """`sharding` with only its Explicit mesh axes, which are all that a type shows."""
    explicit = sharding.mesh.explicit_axes
    parts = (tuple(name for name in part if name in explicit) for part in partitions(sharding, 0))
    return with_partitions(sharding, parts)


def constrain(x: jax.Array, sharding: Sharding | None) -> jax.Array:
    """Lays out a traced array, on a mesh of any axis types or on one device."""
    if sharding is None:
        return x
    if isinstance(sharding, NamedSharding) and sharding.mesh.explicit_axes:
        x = jax.reshard(x, explicit_part(sharding))
        auto = sharding.mesh.auto_axes
        parts = [tuple(name for name in part if name in auto) for part in partitions(sharding, 0)]
        if not any(parts):
            return x
        sharding = with_partitions(sharding, parts)
    return lax.with_sharding_constraint(x, sharding)
