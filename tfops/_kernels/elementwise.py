"""What all elementwise ops share: broadcasting, and care for floats of under 32 bits."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.custom_derivatives import SymbolicZero

from tfops._arrays.tensors import Numbers
from tfops._core.dtypes import is_narrow_float, widen
from tfops._core.shapes import Shape, common_shape
from tfops._jax.primitives import INLINE
from tfops._kernels.tile_primitives import tile


def aligned(*arrays: Numbers) -> list[Any]:
    """Arrays that broadcast, each with the rank of the result unless it is a scalar."""
    rank = len(common_shape(*(x.shape for x in arrays)))
    return [lax.expand_dims(x, range(rank - x.ndim)) if 0 < x.ndim < rank else x for x in arrays]


# One cached call is quicker to trace and to dispatch than the steps in it.
@jax.jit(static_argnums=0, inline=INLINE)
def elementwise(function: Callable[..., Array], *operands: Array) -> Array:
    """Applies `function` to the operands, which reach it `aligned`.

    Operands that are floats of under 32 bits must share one dtype, which the result then has,
    unless it is boolean. `function` is a key of jit's cache, so it must be defined once, and not
    anew for each call.
    """
    arrays = aligned(*operands)
    narrow = [x for x in arrays if is_narrow_float(x.dtype)]
    if not narrow:
        return function(*arrays)
    shape, dtype = common_shape(*(x.shape for x in arrays)), narrow[0].dtype
    broadcasts = any(x.shape != shape for x in narrow)
    # The gradient of a broadcast must be summed in float32, as that of a tile is. On a mesh a tile
    # would be whole on every device, so there the operands are widened instead.
    on_mesh = any(not jax.typeof(x).sharding.mesh.empty for x in arrays)
    # Only bfloat16 has float32's range. In the others, a step could overflow where the result fits.
    if dtype != jnp.bfloat16 or (broadcasts and on_mesh):
        arrays = [widen(x) for x in arrays]
    result = _as_if_tiled(function, *arrays) if broadcasts and not on_mesh else function(*arrays)
    return result if result.dtype == np.bool_ else result.astype(dtype)


@functools.partial(jax.custom_jvp, nondiff_argnums=(0,))
def _as_if_tiled(function: Callable[..., Array], *operands: Array) -> Array:
    """`function`, where an operand that is broadcast gets the gradient of a tile.

    Only the derivative makes the tile, so the backward pass keeps no copies that it does not need.
    """
    return function(*operands)


def _jvp(function: Callable[..., Array], operands: Sequence[Array], tangents: Sequence[Any]) -> Any:
    result = _as_if_tiled(function, *operands)

    def change(at: int) -> Array:
        def of_one(x: Array) -> Array:
            return function(*operands[:at], _tiled(x, result.shape), *operands[at + 1 :])

        return jax.jvp(of_one, [operands[at]], [tangents[at]])[1]

    if result.dtype == np.bool_:
        return result, np.zeros(result.shape, jax.dtypes.float0)
    changes = [change(at) for at, t in enumerate(tangents) if not isinstance(t, SymbolicZero)]
    return result, functools.reduce(lax.add, changes)


_as_if_tiled.defjvp(_jvp, symbolic_zeros=True)


def _tiled(x: Array, shape: Shape) -> Array:
    if x.shape == shape:
        return x
    x = lax.expand_dims(x, range(len(shape) - x.ndim))
    return tile(x, tuple(1 if n == m else m for n, m in zip(x.shape, shape, strict=True)))
