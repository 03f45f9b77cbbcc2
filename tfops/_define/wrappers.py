"""What all ops share, as wrappers that each take a function and give one of the same signature."""

import functools
import inspect
import math
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeAlias

import jax
import numpy as np
from jax.core import Tracer

from tfops._arrays.convert import are_converted, convert_together
from tfops._arrays.nested import NESTING, outline
from tfops._core.dtypes import DType, require
from tfops._core.messages import brief
from tfops._core.public import public
from tfops._core.shapes import check_size
from tfops._jax.equations import equations_within
from tfops._static.arguments import static_flag
from tfops._static.folding import holds_iterator

Body: TypeAlias = Callable[..., Any]

# With fewer elements than this, an array of any dtype has a size in bytes that XLA can count.
_VAST = 2**63 // np.dtype(np.complex128).itemsize


def positional_parameters(function: Body) -> tuple[str, ...]:
    code = inspect.unwrap(function).__code__  # `inspect.signature` would slow the import.
    return code.co_varnames[: code.co_argcount]


def converting(
    function: Body, operands: Sequence[str], dtypes: Collection[DType], why: str = ""
) -> Body:
    """Converts the `operands` to one of `dtypes`, the same for all. `why` explains a refusal."""
    allowed, parameters = frozenset(dtypes), positional_parameters(function)
    positions = {key: parameters.index(key) for key in operands}
    places, last = list(positions.values()), max(positions.values(), default=0)

    def convert_all(*args: Any, **kwargs: Any) -> Any:
        given = {
            key: args[at] if at < len(args) else kwargs[key]
            for key, at in positions.items()
            if at < len(args) or key in kwargs
        }
        if not given:
            return function(*args, **kwargs)
        arguments, converted = list(args), convert_together(given)
        require(converted[0].dtype, allowed, next(iter(given)), why)
        for key, operand in zip(given, converted, strict=True):
            if positions[key] < len(args):
                arguments[positions[key]] = operand
            else:
                kwargs[key] = operand
        return function(*arguments, **kwargs)

    @functools.wraps(function)
    def run(*args: Any, **kwargs: Any) -> Any:
        # For small eager calls, each microsecond counts.
        if len(args) > last and are_converted([args[at] for at in places], allowed):
            return function(*args, **kwargs)
        return convert_all(*args, **kwargs)

    return run if operands else function


@public()
def name_scope(name: str) -> AbstractContextManager[Any]:
    """Names the operations in a `with` block, in profiles and compiled code.

    It is `jax.named_scope`, and also what `name=` opens around a single op. It changes no result.

    Args:
        name: The name of the scope. Those of nested scopes are joined by "/".

    Examples:
        >>> def encode(x):
        ...     with tfops.name_scope("first_layer"):
        ...         return tfops.tanh(x)
        >>> "first_layer" in jax.jit(encode).lower(1.0).as_text(debug_info=True)
        True
    """
    if not isinstance(name, str):
        raise TypeError(
            f"name must be a string, but is {brief(name)}. Is an argument out of place?"
        )
    return jax.named_scope(name)


def scoped(function: Body) -> Body:
    """Runs the function in the scope that its argument `name` gives."""
    parameters = positional_parameters(function)
    at = parameters.index("name") if "name" in parameters else None

    @functools.wraps(function)
    def run(*args: Any, **kwargs: Any) -> Any:
        name = args[at] if at is not None and at < len(args) else kwargs.get("name")
        if name is None:
            return function(*args, **kwargs)
        with name_scope(name):
            return function(*args, **kwargs)

    return run


def checking_flags(function: Body) -> Body:
    """Gives True or False to each parameter whose default is one, or refuses the argument."""
    parameters, body = positional_parameters(function), inspect.unwrap(function)
    defaults = dict(zip(parameters[::-1], (body.__defaults__ or ())[::-1], strict=False))
    flags = [key for key, x in (defaults | (body.__kwdefaults__ or {})).items() if type(x) is bool]
    positions = {parameters.index(key): key for key in flags if key in parameters}
    first = min(positions, default=math.inf)

    @functools.wraps(function)
    def run(*args: Any, **kwargs: Any) -> Any:
        if len(args) > first:
            args = tuple(
                static_flag(x, positions[at]) if at in positions else x for at, x in enumerate(args)
            )
        for key in kwargs.keys() & flags:
            kwargs[key] = static_flag(kwargs[key], key)
        return function(*args, **kwargs)

    return run if flags else function


def checking_size(function: Body) -> Body:
    """Refuses a call that would make an array too large for XLA to count, on which it aborts.

    Each op checks the sizes that its static arguments, such as a shape, ask for. This covers the
    arrays: they can make no more elements than the product of their sizes, so only if that is vast
    is the call first traced, and the size of each step checked.
    """

    @functools.wraps(function)
    def run(*args: Any, **kwargs: Any) -> Any:
        given = (*args, *kwargs.values()) if kwargs else args
        if _volume(given) >= _VAST and not holds_iterator(given):
            staged = jax.make_jaxpr(lambda: function(*args, **kwargs))()
            for eqn in equations_within(staged.eqns) or staged.eqns:
                for y in eqn.outvars:
                    check_size(y.aval.shape, y.aval.dtype)
        result = function(*args, **kwargs)
        first = result[0] if isinstance(result, list | tuple) and result else result
        if isinstance(first, Tracer):
            check_size(first.shape, first.dtype)
        return result

    return run


def _volume(arguments: Sequence[Any]) -> int:
    """The product of the arguments' sizes, not counting empty or symbolic axes."""
    volume = 1
    for x in arguments:
        shape = sum(outline(x), ()) if type(x) in NESTING else getattr(x, "shape", None)
        if type(shape) is tuple:
            for length in shape:
                if type(length) is int and length:
                    volume *= length
    return volume


def naming_errors(function: Body, name: str) -> Body:
    """Puts `name` on a `TypeError` or a `ValueError`, unless an op inside has put its own."""

    @functools.wraps(function)
    def run(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except (TypeError, ValueError) as error:
            if "_tfops_op" not in vars(error):
                vars(error)["_tfops_op"] = name
                _put_name(error, name, function.__name__)
            raise

    return run


def _put_name(error: Exception, name: str, short_name: str) -> None:
    message = str(error)
    if len(error.args) != 1 or error.args[0] is not message:
        error.add_note(f"Raised in tfops.{name}.")  # Its arguments are more than a message.
    elif message.startswith(f"{short_name}() "):  # Python's own complaint about the call.
        error.args = (f"{name}: {message.removeprefix(f'{short_name}() ')}",)
    else:
        error.args = (f"{name}: {message}",)
