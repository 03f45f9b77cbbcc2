"""Primitives that change a value or a gradient alone, or that leave a choice until later."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax import Array

from tfops._jax.primitives import (
    Primitive,
    Zero,
    define,
    define_selection,
    first,
    mapped_first,
)

_amend_p, _shortcut_p = Primitive("tfops_amend"), Primitive("tfops_shortcut")


def amend(function: Callable[..., Array], x: Array, *others: Array) -> Array:
    """`function(x, *others)`, which to differentiation is the identity on `x`.

    Unlike a `custom_jvp`, it can also be transposed, and so can stand in a linear function.
    """
    return _amend_p.bind(x, *others, function=function)


def _batch_amend(operands: Any, axes: Any, *, function: Callable[..., Array]) -> tuple[Array, int]:
    x = mapped_first(operands, axes)[0]
    return amend(jax.vmap(function, (0, *axes[1:])), x, *operands[1:]), 0


define(
    _amend_p,
    lambda *operands, function: function(*operands),
    abstract_eval=first,
    jvp=lambda xs, tangents, function: (amend(function, *xs), tangents[0]),
    transpose=lambda g, _, *others, function: [g, *[None] * len(others)],
    batch=_batch_amend,
)


def with_shortcut(
    tangent: Array,
    primals: Sequence[Array],
    tangents: Sequence[Array],
    function: Callable[..., Array],
    is_taken: Callable[[], bool],
) -> Array:
    """`tangent`, which must equal the derivative of `function` at `primals` along `tangents`.

    If `is_taken()` holds when it is transposed, the gradient goes through `function` instead.
    """
    return _shortcut_p.bind(tangent, *primals, *tangents, function=function, is_taken=is_taken)


def _transpose_shortcut(g: Any, _: Any, *others: Any, function: Any, is_taken: Any) -> list[Any]:
    primals = others[: len(others) // 2]
    if type(g) is Zero or not is_taken():
        return [g, *[None] * len(others)]
    return [None, *[None] * len(primals), *jax.vjp(function, *primals)[1](g)]


def _batch_shortcut(operands: Any, axes: Any, *, function: Any, is_taken: Any) -> tuple[Array, int]:
    operands = mapped_first(operands, axes)
    return _shortcut_p.bind(*operands, function=jax.vmap(function), is_taken=is_taken), 0


define(
    _shortcut_p,
    first,
    abstract_eval=first,
    jvp=lambda xs, tangents, **_: (xs[0], tangents[0]),
    transpose=_transpose_shortcut,
    batch=_batch_shortcut,
)


def either(as_written: Array, rewritten: Array, is_taken: Callable[[], bool | None]) -> Array:
    """One of two equal arrays. The other is dead code, and gets no gradient.

    `is_taken` is asked when the program is pruned, transposed or lowered. None means not yet.
    """
    return _either_p.bind(as_written, rewritten, is_taken=is_taken)


_either_p = Primitive("tfops_either")
define_selection(_either_p, lambda is_taken: {True: -1, False: 0, None: None}[is_taken()])
