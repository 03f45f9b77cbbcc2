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
from tfops._jax.equations import Equation
from tfops._jax.programs import variable
from tfops._untile.amendments import amend
from tfops._untile.forms.form import Form
from tfops._untile.forms.sums import Sum, total


def _has_short_range(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and is_narrow_float(dtype) and dtype != jnp.bfloat16


def widened(x: Array) -> Array:
    return lax.convert_element_type(x, FLOAT32) if _has_short_range(jax.typeof(x).dtype) else x


def apply_widened(rule: Callable[..., Any], rounds: bool, eqn: Equation, *xs: Form) -> list[Any]:
    """The forms of an equation's results. A rule that only moves elements never `rounds`."""
    forms = rule(wide := _widened_equation(eqn), *xs)
    forms = forms if isinstance(forms, list) else [forms]
    if wide is eqn or not rounds:
        return forms
    totals = (total(x.terms) if isinstance(x, Sum) else x for x in forms)
    return [*map(_rounded, totals, (y.aval.dtype for y in eqn.outvars))]


def _widened_equation(eqn: Equation) -> Equation:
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


def _rounded(form: Form, dtype: np.dtype) -> Form:
    """The form that a widened equation gave, with the values that it would have in `dtype`."""
    if not _has_short_range(dtype):
        return form
    return form.map(functools.partial(amend, _rounding(dtype)))


@functools.cache
def _rounding(dtype: np.dtype) -> Callable[[Array], Array]:
    return lambda x: x.astype(dtype).astype(x.dtype)
