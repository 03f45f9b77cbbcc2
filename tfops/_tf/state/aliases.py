"""Arrays that are another's value under a new identity, by which a tape tells them apart."""

from typing import Any

from jax.core import Tracer

from tfops._jax.primitives import Primitive, define, is_transposed, mapped_first
from tfops._jax.tracers import twin


def stand_in(old: Any, new: Any) -> Any:
    """An array of its own with the value of `new`, whose gradient goes to `old`.

    That is TensorFlow's assignment: each read of a variable adds to the variable's gradient, and
    none flows to what was assigned.
    """
    return _stand_in_p.bind(old, new)


def alias(x: Any) -> Any:
    return stand_in(x, x)


_stand_in_p = Primitive("tfops_stand_in")
define(
    _stand_in_p,
    lambda old, new: new if isinstance(new, Tracer) else twin(new),
    abstract_eval=lambda old, new: new,
    jvp=lambda arrays, tangents: (stand_in(*arrays), tangents[0]),
    transpose=lambda g, old, new: [g if is_transposed(old) else None, None],
    batch=lambda arrays, axes: (stand_in(*mapped_first(arrays, axes)), 0),
)
