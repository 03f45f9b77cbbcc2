"""The gradient of one step of a tape, which tells what is not connected from what is zero."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.custom_derivatives import SymbolicZero

from tfops._core.dtypes import is_kind
from tfops._jax.primitives import INLINE

Run: TypeAlias = Callable[..., Sequence[Array]]
# From the cotangents of a step's results to those of some operands. None is one that has no effect.
Pull: TypeAlias = Callable[[list[Array | None]], list[Array | None]]


def is_smooth(x: Any) -> bool:
    return isinstance(x, Array) and is_kind(x.dtype, np.inexact)


def _filter(keep: Callable[[list[Any]], list[Any]]) -> Callable[[list[Array]], list[Array]]:
    """The identity, whose cotangents go through `keep`, which sees and may give zeros as None."""

    def backwards(_: None, cotangents: list[Any]) -> tuple[list[Any]]:
        return (keep([None if isinstance(x, SymbolicZero) else x for x in cotangents]),)

    identity = jax.custom_vjp(lambda xs: xs)
    identity.defvjp(lambda xs: ([x.value for x in xs], None), backwards, symbolic_zeros=True)
    return identity


def linearized(run: Run, places: Sequence[int], operands: Sequence[Any]) -> tuple[list[Any], Pull]:
    """The results of a step, and its gradient for the operands at `places`."""
    is_given: list[bool] = []
    is_connected: list[bool] = []

    def only_given(cotangents: list[Any]) -> list[Any]:  # Zeros would make NaN of an infinity.
        return [x if kept else None for x, kept in zip(cotangents, is_given, strict=True)]

    def note_connections(cotangents: list[Any]) -> list[Any]:
        is_connected[:] = [x is not None for x in cotangents]
        return cotangents

    def of_moving(xs: list[Array]) -> tuple[list[Array], list[Array]]:
        moving = dict(zip(places, _filter(note_connections)(xs), strict=True))
        results = [*run(*(dict(enumerate(operands)) | moving).values())]
        return _filter(only_given)([*filter(is_smooth, results)]), results

    _, vjp, results = jax.vjp(of_moving, [operands[at] for at in places], has_aux=True)

    def pull(given: list[Array | None]) -> list[Array | None]:
        pairs = [(y, g) for y, g in zip(results, given, strict=True) if is_smooth(y)]
        is_given[:], is_connected[:] = [g is not None for _, g in pairs], [False] * len(places)
        (found,) = vjp([jnp.zeros_like(y) if g is None else g for y, g in pairs])
        return [x if kept else None for x, kept in zip(found, is_connected, strict=True)]

    return results, pull


def pulled(
    run: Run, places: tuple[int, ...], operands: Sequence[Any], given: list[Array | None]
) -> list[Array | None]:
    """The cotangents at `places`, from a second run of the step that XLA merges with the first."""

    def needed(*xs: Any) -> list[Any]:
        return [None if g is None else y for y, g in zip(run(*xs), given, strict=True)]

    return linearized(needed, places, operands)[1](given)


pulled_once_traced = jax.jit(pulled, static_argnums=(0, 1), inline=INLINE)
