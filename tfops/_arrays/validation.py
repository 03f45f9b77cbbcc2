"""Checks of values. An op refuses a bad one that it can see, and cannot see one that is traced.

`tfops.tf` can: while it runs an op, it sets a `checker`, which raises when the program runs.
"""

import contextvars
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import jax.numpy as jnp
import numpy as np
from jax import Array

from tfops._arrays.convert import known, span
from tfops._arrays.tensors import Numbers
from tfops._core.shapes import Dim
from tfops._static.arguments import IntLike, fixed, static_count


class Checker(Protocol):
    def defers(self) -> bool:
        """Whether the op may never run, so that even a fault in plain sight must wait."""

    def __call__(
        self, holds: Any, message: str, show: Callable[..., Sequence[Any]], *operands: Any
    ) -> None:
        """Raises unless `holds`. `show(*operands)` gives an array for each {} in `message`."""


checker: contextvars.ContextVar[Checker | None] = contextvars.ContextVar("checker", default=None)


def check_each(
    x: Numbers,
    is_valid: Callable[[Any], Any],
    argument: str,
    message: str,
    condense: Callable[[Any], Any] | None = span,
    limits: Sequence[int] = (),
) -> bool:
    """Refuses the first element of `x` that is not valid, which `message` shows at its {}.

    Returns whether `x` was seen to be valid. For `condense`, see `known`. Any `limits` have one
    entry for each place along the last axis, which `message` shows at a second {}.
    """
    if (values := known(x, condense)) is not None and is_valid(values).all():
        return True
    element = f"{argument}[{', '.join(['{}'] * x.ndim)}] = {{}}" if x.ndim else f"{argument}={{}}"
    message = message.replace("{}", element, 1)

    def first_fault(x: Any, library: Any = jnp) -> list[Array]:
        at = library.unravel_index(library.argmin(is_valid(x)), x.shape)
        return [*at, x[at], *([library.asarray(limits)[at[-1]]] if limits else [])]

    check = checker.get()
    if values is not None and not (check and check.defers()):
        raise ValueError(message.format(*first_fault(np.asarray(x), np)))
    if check and 0 not in x.shape:
        check(jnp.all(is_valid(jnp.asarray(x))), message, first_fault, x)
    return False


def check_for_tf(holds: Callable[..., Any], message: str, *values: Any) -> None:
    """Only in `tfops.tf`, raises unless `holds(*values)`. `message` has a {} for each value."""
    if check := checker.get():
        check(holds(*values), message, lambda *values: values, *values)


def check_not_cut(size: Dim, count: Callable[[], Any]) -> None:
    """`size=` cuts a result that is longer. TensorFlow's code does not expect that."""
    if checker.get():
        message = f"the result has the length {{}}, which size={size} would cut short."
        check_for_tf(lambda length: length <= size, message, count())


def result_size(size: IntLike | None, count: Callable[[], Any], argument: str) -> Dim:
    """`size` if that is given, or else the length that `count` works out from `argument`."""
    if size is None:
        return static_count(fixed(count(), argument), "size")
    check_not_cut(size := static_count(size, "size"), count)
    return size
