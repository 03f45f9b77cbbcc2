"""Keeps what is computed from shapes static under jit, so that it can be a shape in turn.

Each op first runs as usual, which checks its arguments and gives its result's shape and dtype.
Only if that result is small, and no argument is traced, is it worked out again at once.
"""

import contextlib
import inspect
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.core import Tracer

from tfops._core.dtypes import BOOL, INDEX, INTEGER
from tfops._core.shape_values import MAX_SIZE, is_shape_value, is_symbolic, leaves, shape_value
from tfops._core.unstable import untraced

_COUNTING = frozenset(INTEGER + BOOL)


def _is_small(x: Any) -> bool:
    return isinstance(x, jax.Array) and type(x.size) is int and x.size <= MAX_SIZE


def keep_static(
    result: Any,
    run: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    on_dims: Callable[..., Any] | None,
) -> Any:
    """`result`, of `run(*args, **kwargs)`, as a concrete array or a shape value if it can be."""
    outputs = result if isinstance(result, list | tuple) else [result]
    if not outputs or not all(map(_is_small, outputs)):
        return result
    dtype, traced = outputs[0].dtype, isinstance(outputs[0], Tracer)
    # Floats stay concrete only on their way from a shape, as in `range(cast(n, float32))`.
    if dtype not in _COUNTING and not (traced and on_dims and any(map(is_shape_value, args))):
        return result
    inputs = leaves((args, kwargs))
    if any(isinstance(x, Tracer) for x in inputs):
        return result

    if any(map(is_symbolic, inputs)):
        if on_dims and dtype in INDEX:
            bound = inspect.signature(run).bind(*args, **kwargs)
            bound.apply_defaults()
            # What symbolic dimensions cannot express, such as an index, is left to run time.
            with contextlib.suppress(TypeError, ValueError):
                return _on_host(result, on_dims(*bound.args))
        return result

    if traced:
        with untraced():
            result = run(*args, **kwargs)
    from_arrays = any(isinstance(x, jax.Array | np.ndarray) for x in inputs)
    if on_dims and dtype in INTEGER and (not from_arrays or any(map(is_shape_value, inputs))):
        return _on_host(result, result)
    return result


def _on_host(result: Any, values: Any) -> Any:
    if isinstance(result, list):
        return [_on_host(*pair) for pair in zip(result, values, strict=True)]
    return shape_value(np.resize(np.asarray(values), result.shape), result.dtype)
