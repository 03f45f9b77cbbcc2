"""Checks of traced values, which raise when the program runs.

Each is one primitive with an effect, so that it stays though nothing reads it. `raising.py`
lowers it. An exported program cannot call Python, and leaves it out.
"""

import contextlib
import contextvars
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax._src import checkify as checkify_internals
from jax.core import Tracer
from jax.experimental import checkify
from jax.interpreters import ad, batching, mlir

from tfops._core.checks import checker
from tfops._tf import raising, x64
from tfops._tf.raising import Show
from tfops._tf.rows import row_of

# Part of jit's cache key, so a function is traced anew when it is called with the checks off.
are_on = jax.make_user_context(default_value=True)
_is_conditional = contextvars.ContextVar("is_conditional", default=False)


@contextlib.contextmanager
def conditionally() -> Iterator[None]:
    """Around the tracing of a branch or a loop's body, which may never run."""
    token = _is_conditional.set(True)
    try:
        yield
    finally:
        _is_conditional.reset(token)


def defers() -> bool:
    """Whether even a check that is known to fail must wait until the program runs."""
    return _is_conditional.get() and are_on.value


def check(holds: Any, message: str, show: Show, *operands: Any) -> None:
    """Raises unless `holds`. `show(*operands)` gives an array for each {} in `message`."""
    if not isinstance(holds, Tracer):
        if holds:
            return
        if not (defers() or any(isinstance(x, Tracer) for x in operands)):
            _fail(holds, *operands, message=message, show=show)
    if are_on.value:
        _check_p.bind(holds, *operands, message=message, show=show)


@dataclasses.dataclass(frozen=True)
class Checker:
    """Takes the checks of the ops that `run` calls, and puts `name` on their messages."""

    name: str
    defers = staticmethod(defers)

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


def _under_checkify(*args: Any, message: str, show: Show) -> Any:
    """There the failure is a value, as that of `checkify.check` is."""
    at = next(i for i, x in enumerate(args) if isinstance(x, checkify.Error))
    context, (error, enabled, *arrays) = args[:at], args[at:]
    if not checkify.user_checks <= enabled:
        return error, _check_p.bind(*arrays, message=message, show=show)
    program = jax.make_jaxpr(lambda holds, *xs: checkify.check(holds, message, *_shown(show, xs)))
    return checkify_internals.checkify_jaxpr(*context, program(*arrays), enabled, error, *arrays)[
        0
    ], []


_check_p = raising.with_effect("tfops_check")
_check_p.def_impl(_fail)
ad.primitive_jvps[_check_p] = lambda xs, _, **params: (_check_p.bind(*xs, **params), [])
ad.primitive_transposes[_check_p] = lambda _, *xs, **params: [None] * len(xs)
batching.primitive_batchers[_check_p] = _batch
checkify_internals.error_checks[_check_p] = _under_checkify
mlir.register_lowering(_check_p, raising.lower, cacheable=False)
