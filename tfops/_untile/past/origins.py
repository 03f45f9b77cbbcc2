"""Looks back from an array to the ops that made it.

What lies inside a call is shown as values that have only a type in place of their array.
"""

import dataclasses
import math
import os
from collections.abc import Collection
from pathlib import Path

import jax
from jax.core import AbstractValue

from tfops._jax.equations import Equation, Jaxpr, defined_at, interpret, is_plain_call, type_of
from tfops._jax.parameters import is_understood
from tfops._jax.tracers import staged, unwrapped
from tfops._untile.interpreter import Interpreter
from tfops._untile.values import Origin, Readers, Value, as_argument, made, note_read

# The folders of JAX and of tfops. Source lines in them are not the user's.
_LIBRARIES = tuple(f"{folder}{os.sep}" for folder in (*jax.__path__, Path(__file__).parents[2]))
_BODIES = {"jit": "jaxpr", "custom_jvp_call": "call_jaxpr"}
# The libraries' functions that count as one op, whose meaning is plainer than their body.
_FUNCTIONS = {
    ("custom_jvp_call", "_divide"): "div",
    ("custom_jvp_call", "_softmax"): "softmax",
    **{("custom_jvp_call", name): name for name in ("logaddexp", "relu", "relu6")},
    ("jit", "floor_divide"): "floor_divide",
    ("jit", "remainder"): "remainder",
}
# These give their operand's values, and pass its derivative on.
UNCHANGING = frozenset("copy name tfops_borrow tfops_fence tfops_veil".split())
_RENAMING = frozenset("broadcast_in_dim concatenate convert_element_type reshape stack".split())
_FEW_OPS = 64


def is_in_library(place: str) -> bool:
    return any(folder in place for folder in _LIBRARIES)


def is_known(primitive: str, function: str) -> bool:
    """Whether a function of this name may count as one op."""
    return (primitive, function) in _FUNCTIONS


def body_of(eqn: Equation) -> Jaxpr:
    return eqn.params[_BODIES[eqn.primitive.name]]


def name_of(eqn: Equation) -> str:
    """That of its primitive, or of the function that it is known to be."""
    if (name := eqn.primitive.name) not in _BODIES:
        return name
    place = defined_at(body_of(eqn))
    known = _FUNCTIONS.get((name, place.partition(" at ")[0]))
    return known if known and is_in_library(place) else name


def behind(x: Value, calls: Collection[str] = ("jit",)) -> Value:
    """The same array where it was first made, looking inside these kinds of call."""
    while origin := x.origin or _staged_origin(x):
        if origin.eqn is None:
            x = opened(origin)
        elif origin.eqn.primitive.name in UNCHANGING:
            x = origin.operands[0]
        elif not is_understood(origin.eqn):
            return Value(x.array)
        elif name_of(origin.eqn) in calls:
            x = opened(origin)
        else:
            return dataclasses.replace(x, origin=origin)
    return x


def made_by(x: Value, *names: str) -> Origin | None:
    """The op that made `x`, if it is one of these."""
    origin = behind(x).origin
    return origin if origin and name_of(origin.eqn) in names else None


def are_same(x: Value, y: Value, depth: int = 3) -> bool:
    """Whether they are one array, or were made from the same ones by the same few moves."""
    if x.array is y.array and not isinstance(x.array, AbstractValue):
        return True
    if not depth or type_of(x.array) != type_of(y.array):
        return False
    x, y = behind(x), behind(y)
    if not (x.origin and y.origin and name_of(x.origin.eqn) in _RENAMING):
        return are_same(x, y, 0)
    first, second = ((o.eqn.primitive, o.eqn.params, len(o.operands)) for o in (x.origin, y.origin))
    pairs = zip(x.origin.operands, y.origin.operands, strict=True)
    return first == second and all(are_same(*pair, depth - 1) for pair in pairs)


def inside(origin: Origin) -> Value | None:
    """The same array one level further in or out, if `origin` is a small call or an argument.

    The readers of what it gives count only those at its own level.
    """
    if (eqn := origin.eqn) is None:
        return opened(origin)
    is_small = name_of(eqn) == "jit" and len(body_of(eqn).eqns) <= _FEW_OPS
    if not (is_small and len(eqn.outvars) == 1 and is_understood(eqn) and is_plain_call(eqn)):
        return None
    return None if eqn.effects else opened(origin)


def opened(origin: Origin) -> Value:
    """The result of a call as its body makes it, or an argument as its caller made it."""

    def step(eqn: Equation, operands: list[Value]) -> list[Value]:
        note_read(operands)
        return made(eqn, operands, (Value(y.aval) for y in eqn.outvars))

    if origin.eqn is None:
        origin.opened = origin.operands[0]
    elif origin.opened is None:
        arguments = [*map(as_argument, origin.operands)]
        note_read(results := interpret(body_of(origin.eqn), arguments, step, Value))
        origin.opened = results[origin.index]
    return origin.opened


def realised(interpreter: Interpreter, x: Value) -> Value:
    """`x` with an array. If it has only a type, the ops that make it are run again."""
    if not isinstance(x.array, AbstractValue):
        return x
    assert x.origin is not None
    operands = [realised(interpreter, operand) for operand in x.origin.operands]
    return interpreter.step(x.origin.eqn, operands)[x.origin.index] if x.origin.eqn else operands[0]


def _staged_origin(x: Value) -> Origin | None:
    """For what was made where `untile` could not see it, and so may have any number of readers."""
    if (eqn := staged(unwrapped(x.array))) is None:
        return None
    index = [*eqn.outvars].index(eqn.result)
    return Origin(eqn, [*map(Value, eqn.operands)], index, Readers(math.inf))
