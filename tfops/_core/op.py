"""The decorator that makes a function one of our ops.

What all ops share is written here once: conversion of operands, `name=`, the op's name in errors,
static results, and registration.
"""

import functools
import inspect
import sys
from collections.abc import Callable, Sequence
from typing import Any, cast

import jax
from jax.core import Tracer

from tfops._core.convert import convert, convert_together
from tfops._core.devices import DeviceLike, placement
from tfops._core.dtypes import DType, require
from tfops._core.folding import keep_static
from tfops._core.registry import Function, Samples, register
from tfops._core.static import check_size


def op(
    families: str | Sequence[str],
    dtypes: Sequence[DType],
    samples: Samples,
    *,
    operands: str | None = None,
    differentiable: bool = True,
    namespace: str = "",
    why: str = "tfops.cast converts between numeric dtypes.",
    on_dims: Callable[..., Any] | None = None,
) -> Callable[[Function], Function]:
    """Wraps and registers an op. See `register` for the arguments that the two share.

    Args:
        operands: The parameters, separated by spaces, that reach the function converted to one of
            `dtypes`, the same for all. By default, the first.
        namespace: Where users find the op, if not at the top level.
        why: What to tell a user whose operand has another dtype.
        on_dims: Makes the op keep shape values on the host. Where they hold symbolic
            dimensions, it gets the op's arguments by position and gives the result's elements.
    """

    def decorate(function: Function) -> Function:
        full_name = f"{namespace}.{function.__name__}".lstrip(".")
        parameters = list(inspect.signature(function).parameters)
        chosen = parameters[:1] if operands is None else operands.split()
        run = _with_operands(function, {key: parameters.index(key) for key in chosen}, dtypes, why)
        positional = parameters[: function.__code__.co_argcount]
        name_at = positional.index("name") if "name" in positional else sys.maxsize

        def is_placed(device: DeviceLike, traced: bool) -> bool:
            """A static value has no device, so a result that was placed must be left as it is."""
            if device is None and traced and on_dims:
                return False  # A default device must not stop `constant([2])` from being a shape.
            return "device" in parameters and placement(device) is not None

        @functools.wraps(function)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            try:
                name = args[name_at] if len(args) > name_at else kwargs.get("name")
                if name is None:
                    result = run(*args, **kwargs)
                else:
                    with name_scope(name):
                        result = run(*args, **kwargs)
                first = result[0] if isinstance(result, list | tuple) and result else result
                traced = isinstance(first, Tracer)
                if traced:
                    check_size(first.shape, first.dtype)
                if (traced or on_dims) and not is_placed(kwargs.get("device"), traced):
                    return keep_static(result, run, args, kwargs, on_dims)
                return result
            except (TypeError, ValueError) as error:
                error.args = (f"{full_name}: {error}",)
                raise

        return register(
            name=full_name,
            families=families,
            dtypes=dtypes,
            differentiable=differentiable,
            samples=samples,
        )(cast(Function, wrapper))

    return decorate


def name_scope(name: str) -> Any:
    """Names the operations in a `with` block, in profiles and compiled code.

    It is `jax.named_scope`, and also what `name=` opens around a single op.
    """
    if not isinstance(name, str):
        raise TypeError(f"name must be a string, but is {name!r}. Is an argument out of place?")
    return jax.named_scope(name)


def _with_operands(
    function: Callable[..., Any], positions: dict[str, int], dtypes: Sequence[DType], why: str
) -> Callable[..., Any]:
    allowed = frozenset(dtypes)

    def with_one(*args: Any, **kwargs: Any) -> Any:
        if not args:
            return with_any(**kwargs)
        operand = convert(args[0], first)
        require(operand.dtype, allowed, first, why)
        return function(operand, *args[1:], **kwargs)

    def with_any(*args: Any, **kwargs: Any) -> Any:
        given = {key: args[at] for key, at in positions.items() if at < len(args)}
        given |= {key: kwargs[key] for key in positions if key in kwargs}
        arguments = list(args)
        for key, operand in zip(given, convert_together(given) if given else (), strict=True):
            require(operand.dtype, allowed, key, why)
            if key in kwargs:
                kwargs[key] = operand
            else:
                arguments[positions[key]] = operand
        return function(*arguments, **kwargs)

    if not positions:
        return function
    first = next(iter(positions))
    # Most ops have one operand, and for small eager calls each microsecond counts.
    return functools.wraps(function)(with_one if list(positions.values()) == [0] else with_any)
