"""Adds forms up, with no more rounding than the sum that they stand for."""

import functools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._core.dtypes import FLOAT32, is_kind, is_narrow_float
from tfops._core.shapes import Dim, is_static
from tfops._untile.forms.form import Form
from tfops._untile.forms.operations import elementwise
from tfops._untile.hints import stored


def accumulator(dtype: np.dtype) -> np.dtype:
    """The dtype in which to add partial results, so that they are not each rounded to 16 bits."""
    return FLOAT32 if is_narrow_float(dtype) else dtype


def cast(x: Form, dtype: np.dtype) -> Form:
    def convert(core: Array) -> Array:
        return core if jax.typeof(core).dtype == dtype else lax.convert_element_type(core, dtype)

    return x.map(convert)


def total(terms: Iterable[Form]) -> Form:
    """Adds terms in an order that keeps their copies for as long as it can."""
    add = functools.partial(elementwise, lax.add)
    sums: list[Form] = []
    for term in sorted(terms, key=lambda x: x.held, reverse=True):
        # If it can, it joins a larger term that is no larger for it.
        for index, x in reversed([*enumerate(sums)]):
            if x.has_copies and (both := add(x, term)).held == x.held:
                sums[index] = both
                break
        else:
            sums.append(term)
    return functools.reduce(add, reversed(sums))


class Sum(NamedTuple):
    """The result of a product that was split. A bias that follows can join its smallest term."""

    terms: tuple[Form, ...]

    def added(self) -> Form:
        """Where several terms fill an array each, a gradient is to keep their sum, and not them."""
        whole = total(self.terms)
        filling = sum(x.merging_size > 0 or not x.has_copies for x in self.terms)
        return whole.map(stored) if filling > 1 else whole


def sum_as(terms: Sequence[Form], dtype: np.dtype) -> Form | Sum:
    """The sum of `terms` in `dtype`. If they need no rounding, they are kept apart as a `Sum`."""
    if len(terms) > 1 and terms[0].cores[0].dtype == dtype:
        return Sum(tuple(terms))
    return cast(total(terms), dtype)


def times(x: Array, count: Dim) -> Array:
    """The sum of `count` copies of `x`. Integers wrap as that sum would."""
    if count == 1:
        return x
    if is_kind(x.dtype, jnp.complexfloating):  # A complex product would make NaN of infinity.
        return lax.complex(times(x.real, count), times(x.imag, count))
    return x * (np if is_static([count]) else jnp).asarray(count).astype(x.dtype)
