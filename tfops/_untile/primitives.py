"""The primitives that rewritten programs use."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax import Array
from jax.extend import core
from jax.interpreters import ad, batching, mlir


def amend(function: Callable[..., Array], x: Array, *others: Array) -> Array:
    """`function(x, *others)`, which to differentiation is the identity on `x`.

    Unlike a `custom_jvp`, it can also be transposed, and so can stand in a linear function.
    """
    return _amend_p.bind(x, *others, function=function)


def _amend(*operands: Array, function: Callable[..., Array]) -> Array:
    return function(*operands)


def _batch_amend(operands: Any, axes: Any, *, function: Callable[..., Array]) -> tuple[Array, int]:
    size = next(x.shape[axis] for x, axis in zip(operands, axes, strict=True) if axis is not None)
    x = batching.bdim_at_front(operands[0], axes[0], size)
    return amend(jax.vmap(function, (0, *axes[1:])), x, *operands[1:]), 0


_amend_p = core.Primitive("tfops_amend")
_amend_p.def_impl(_amend)
_amend_p.def_abstract_eval(lambda x, *_, function: x)
ad.primitive_jvps[_amend_p] = lambda xs, tangents, function: (amend(function, *xs), tangents[0])
ad.primitive_transposes[_amend_p] = lambda g, _, *others, function: [g, *[None] * len(others)]
batching.primitive_batchers[_amend_p] = _batch_amend
mlir.register_lowering(_amend_p, mlir.lower_fun(_amend, multiple_results=False))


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
    if type(g) is ad.Zero or not is_taken():
        return [g, *[None] * len(others)]
    return [None, *[None] * len(primals), *jax.vjp(function, *primals)[1](g)]


def _batch_shortcut(operands: Any, axes: Any, *, function: Any, is_taken: Any) -> tuple[Array, int]:
    operands = jax.vmap(lambda *xs: xs, tuple(axes))(*operands)
    return _shortcut_p.bind(*operands, function=jax.vmap(function), is_taken=is_taken), 0


_shortcut_p = core.Primitive("tfops_shortcut")
_shortcut_p.def_impl(lambda x, *_, **__: x)
_shortcut_p.def_abstract_eval(lambda x, *_, **__: x)
ad.primitive_jvps[_shortcut_p] = lambda xs, tangents, **_: (xs[0], tangents[0])
ad.primitive_transposes[_shortcut_p] = _transpose_shortcut
batching.primitive_batchers[_shortcut_p] = _batch_shortcut
mlir.register_lowering(_shortcut_p, lambda context, x, *_, **__: [x])


def define_bilinear(
    name: str, run: Callable[..., Array], transpose: Callable[..., Array], batch: Callable[..., Any]
) -> Callable[..., Array]:
    """Makes a product of two arrays, whose parameter `usual` is a program of the same type.

    `transpose` gets the cotangent, the other operand, and the position and type of the linear one.
    """
    primitive = core.Primitive(name)
    primitive.def_impl(run)
    primitive.def_abstract_eval(lambda a, b, usual, **_: usual.out_avals[0])
    ad.defbilinear(
        primitive,
        lambda g, a, b, **params: transpose(g, b, 0, a.aval, **params),
        lambda g, a, b, **params: transpose(g, a, 1, b.aval, **params),
    )
    batching.primitive_batchers[primitive] = batch
    mlir.register_lowering(primitive, mlir.lower_fun(run, multiple_results=False))
    return primitive.bind
