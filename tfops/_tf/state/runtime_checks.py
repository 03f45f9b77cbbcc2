"""Checks of traced values, which raise when the program runs.

Each is one primitive with an effect, so that it stays though nothing reads it. `raising.py`
lowers it. An exported program cannot call Python, and leaves it out.
"""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.core import Tracer

from tfops._arrays.validation import checker
from tfops._jax import effects
from tfops._jax.primitives import define
from tfops._tf.state import raising, scope, x64
from tfops._tf.state.raising import Show
from tfops._tf.state.rows import row_of


def check(holds: Any, message: str, show: Show, *operands: Any) -> None:
    """Raises unless `holds`. `show(*operands)` gives an array for each {} in `message`."""
    if not isinstance(holds, Tracer):
        if holds:
            return
        if not (scope.current().defers_checks or any(isinstance(x, Tracer) for x in operands)):
            _fail(holds, *operands, message=message, show=show)
    if scope.current().checks:
        _check_p.bind(holds, *operands, message=message, show=show)


@dataclasses.dataclass(frozen=True)
class Checker:
    """Takes the checks of the ops that `run` calls, and puts `name` on their messages."""

    name: str

    def defers(self) -> bool:
        return scope.current().defers_checks

    def __call__(self, holds: Any, message: str, show: Show, *operands: Any) -> None:
        check(holds, f"{self.name}: {message}", show, *operands)

    def run(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        token = checker.set(checker.get() or self)
        try:
            return function(*args, **kwargs)
        finally:
            checker.reset(token)


def _shown(show: Show, operands: Sequence[Any]) -> Sequence[Any]:
    return x64.call(lambda: show(*map(jnp.asarray, operands)), any(map(x64.is_wide, operands)))


def _fail(holds: Any, *operands: Any, message: str, show: Show) -> list[Array]:
    return [] if holds else raising.fail(message, *_shown(show, operands))


def _batch(arrays: Any, axes: Any, **params: Any) -> tuple[list[Array], list[int]]:
    """Checks the first row that fails, or else the first."""
    holds, rows = (
        arrays[0],
        next(x.shape[i] for x, i in zip(arrays, axes, strict=True) if i is not None),
    )
    if rows == 0:
        return [], []
    first = 0 if axes[0] is None else lax.argmin(holds, 0, np.int32)
    chosen = (x if i is None else row_of(x, first, i) for x, i in zip(arrays, axes, strict=True))
    return _check_p.bind(*chosen, **params), []


_check_p = effects.with_effect("tfops_check")
define(
    _check_p,
    _fail,
    jvp=lambda xs, _, **params: (_check_p.bind(*xs, **params), []),
    transpose=lambda _, *xs, **params: [None] * len(xs),
    batch=_batch,
)
effects.lower_unless_exported(_check_p, raising.raise_unless)
effects.define_as_check(
    _check_p, lambda holds, *xs, message, show: (holds, message, *_shown(show, xs))
)
