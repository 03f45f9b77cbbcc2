"""Runs a program's checks as one more result, which says whether all of them hold.

A check that raises needs a callback, and JAX then calls the program by a far slower path.
"""

import functools
from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
from jax import Array

from tfops._jax.equations import Equation, Jaxpr, bind, equations_within
from tfops._jax.interception import walk
from tfops._tf.state import x64

_CHECK, _WIDE = "tfops_check", "tfops_x64"


def can_flag(jaxpr: Jaxpr) -> bool:
    """Whether checks are its only effects, and it would come to an end though one had failed."""
    equations = equations_within(jaxpr.eqns)
    return equations is not None and all(
        eqn.primitive.name in (_CHECK, _WIDE, "jit")
        if eqn.effects
        else eqn.primitive.name != "while"
        for eqn in equations
    )


def flagged(jaxpr: Jaxpr, operands: Sequence[Any]) -> tuple[list[Array], Array]:
    """The results of a program that `can_flag`, and whether its checks hold."""
    flags = [jnp.array(True)]

    def step(eqn: Equation, xs: list[Any]) -> list[Array]:
        if not eqn.effects:
            return bind(eqn, *xs)
        if eqn.primitive.name == _CHECK:
            flags.append(xs[0])
            return []
        inner = functools.partial(flagged, eqn.params["jaxpr"], xs)
        results, holds = x64.call(inner, eqn.primitive.name == _WIDE)
        flags.append(holds)
        return results

    results = walk(jaxpr, operands, step, lambda constant: constant)
    return results, functools.reduce(jnp.logical_and, flags)
