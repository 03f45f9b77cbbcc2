"""Keeps the forms of float16 arrays in float32.

One element of a core stands for many, so its cotangent is the sum of theirs. Where each of those
fits float16 the sum may not, as under loss scaling. So a rule runs in float32, and its result is
rounded to the values that float16 has.
"""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._core.dtypes import FLOAT32, is_narrow_float
from tfops._untile.jaxprs import Equation, variable
from tfops._untile.primitives import amend


def _has_short_range(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and is_narrow_float(dtype) and dtype != jnp.bfloat16


def widened(x: Array) -> Array:
    return lax.convert_element_type(x, FLOAT32) if _has_short_range(jax.typeof(x).dtype) else x


def widened_equation(eqn: Equation) -> Equation:
    """`eqn` on the dtypes of its operands' forms. If those are its own, it is the same object."""
    if not any(_has_short_range(x.aval.dtype) for x in (*eqn.invars, *eqn.outvars)):
        return eqn

    def widen(atom: Any) -> Any:
        kind = atom.aval
        return variable(kind.update(dtype=FLOAT32)) if _has_short_range(kind.dtype) else atom

    return eqn.replace(
        invars=[*map(widen, eqn.invars)],
        outvars=[*map(widen, eqn.outvars)],
        params={key: FLOAT32 if _has_short_range(x) else x for key, x in eqn.params.items()},
    )


def rounded(form: Any, dtype: np.dtype) -> Any:
    """The form that a widened equation gave, with the values that it would have in `dtype`."""
    if not _has_short_range(dtype):
        return form
    return jax.tree.map(functools.partial(amend, _rounding(dtype)), form)


@functools.cache
def _rounding(dtype: np.dtype) -> Callable[[Array], Array]:
    return lambda x: x.astype(dtype).astype(x.dtype)
