"""Tile and its gradient for any platform, any sharding and symbolic shapes."""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.sharding import NamedSharding, PartitionSpec

from tfops._core import layout
from tfops._core.dtypes import widen
from tfops._core.layout import Parts
from tfops._core.shapes import Dim, Shape
from tfops._kernels.tiling import Tiling

AddUp: TypeAlias = Callable[[Array, Tiling], Array]


def copy_tiles(x: Array, *, tiling: Tiling) -> Array:
    if tiling.spread is not None:
        return _per_shard(_copy_shard, x, tiling, PartitionSpec(), tiling.spread.spec)
    if 0 in tiling.tiled_shape:
        return _zeros(x, tiling.tiled_shape)
    own_axes = range(1, 2 * x.ndim, 2)
    tiles = lax.broadcast_in_dim(x, _grid(tiling), own_axes, out_sharding=_grid_sharding(x))
    return lax.reshape(tiles, tiling.tiled_shape, out_sharding=_typed_sharding(x))


def reduction(g: Array, tiling: Tiling) -> Array:
    """The sums, in 32 bits or more. No axes are merged, so shardings survive."""
    tiles = lax.reshape(widen(g), _grid(tiling), out_sharding=_grid_sharding(g))
    return lax.reduce_sum(tiles, range(0, tiles.ndim, 2))


def sum_tiles(g: Array, *, tiling: Tiling, add_up: AddUp = reduction) -> Array:
    """`add_up` sums the copies, or those of one shard. Its result is rounded once, at the end."""
    if 0 in g.shape:
        return _zeros(g, tiling.shape)
    if tiling.spread is None:
        return add_up(g, tiling).astype(g.dtype)
    sum_shard = functools.partial(_sum_shard, add_up)
    return _per_shard(sum_shard, g, tiling, tiling.spread.spec, PartitionSpec()).astype(g.dtype)


def _grid(tiling: Tiling) -> list[Dim]:
    """The tiled shape with each axis split in two: which copy, and where in it."""
    return [size for pair in zip(tiling.multiples, tiling.shape, strict=True) for size in pair]


def _typed_sharding(x: Array) -> NamedSharding | None:
    sharding = jax.typeof(x).sharding
    return sharding if any(layout.partitions(sharding, 0)) else None


def _grid_sharding(x: Array) -> NamedSharding | None:
    if (sharding := _typed_sharding(x)) is None:
        return None
    parts = layout.partitions(sharding, x.ndim)
    return layout.with_partitions(sharding, (entry for part in parts for entry in ((), part)))


def _zeros(x: Array, shape: Shape) -> Array:
    """The result where there are no copies. Their grid can be too large to describe."""
    return lax.full_like(x, 0, shape=shape, sharding=_typed_sharding(x))


def _per_shard(function: Any, x: Array, tiling: Tiling, x_spec: Any, result_spec: Any) -> Array:
    """Runs `function` on each device, since XLA alone would first build the whole large array."""
    assert tiling.spread is not None
    parts = layout.partitions(tiling.spread, x.ndim)
    return jax.shard_map(
        lambda shard: function(shard, tiling, parts),
        mesh=tiling.spread.mesh,
        in_specs=x_spec,
        out_specs=result_spec,
        axis_names={name for part in parts for name in part},
        check_vma=False,
    )(x)


def _window(tiling: Tiling, axis: int, part: tuple[Any, ...]) -> tuple[Array, Dim]:
    """Where in the small array this device's stretch of `axis` starts, and how long it is."""
    length = tiling.tiled_shape[axis] // lax.axis_size(part)
    period = tiling.shape[axis]
    return lax.axis_index(part) * (length % period) % period, length


def _shard_tiling(x_shape: Shape, tiling: Tiling, parts: Parts) -> Tiling:
    """Enough copies, of no more of the small array than is needed, to cover one shard."""
    shape, multiples = list(x_shape), list(tiling.multiples)
    for axis, part in enumerate(parts):
        if part:
            _, length = _window(tiling, axis, part)
            shape[axis] = jax.core.min_dim(length, tiling.shape[axis])
            multiples[axis] = -(-length // tiling.shape[axis])
    return Tiling(tuple(shape), tuple(multiples))


def _copy_shard(x: Array, tiling: Tiling, parts: Parts) -> Array:
    """This device's part of the tile: `x` rotated to where that part starts, copied, and cut."""
    local = _shard_tiling(x.shape, tiling, parts)
    for axis, part in enumerate(parts):
        if part:
            start, _ = _window(tiling, axis, part)
            positions = (start + jnp.arange(local.shape[axis])) % x.shape[axis]
            x = jnp.take(x, positions, axis, mode="clip")
    tiles = copy_tiles(x, tiling=local)
    for axis, part in enumerate(parts):
        if part:
            tiles = lax.slice_in_dim(tiles, 0, _window(tiling, axis, part)[1], axis=axis)
    return tiles


def _sum_shard(add_up: AddUp, g: Array, tiling: Tiling, parts: Parts) -> Array:
    """The transpose of `_copy_shard`, added up across the devices."""
    local = _shard_tiling(tiling.shape, tiling, parts)
    total = add_up(_padded(g, local.tiled_shape), local)
    total = _padded(total, tiling.shape)
    for axis, part in enumerate(parts):
        if part:
            total = jnp.roll(total, _window(tiling, axis, part)[0], axis)
    return lax.psum(total, tuple(name for part in parts for name in part))


def _padded(x: Array, shape: Shape) -> Array:
    return jnp.pad(x, [(0, wanted - size) for size, wanted in zip(x.shape, shape, strict=True)])
