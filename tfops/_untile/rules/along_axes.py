"""Rules for elementwise ops, for those that work along some axes, and for reductions."""

import functools
import itertools
from collections.abc import Callable, Iterable
from typing import Any

from jax import Array, lax

from tfops._core.shapes import Dim, is_static
from tfops._jax.equations import Equation, bind
from tfops._untile.forms.drawn import Rows
from tfops._untile.forms.form import Form, NoRule
from tfops._untile.forms.joined import join
from tfops._untile.forms.operations import apply
from tfops._untile.forms.sums import accumulator, cast, times, total
from tfops._untile.hints import stored
from tfops._untile.interpreter import Interpreter
from tfops._untile.past.origins import made_by
from tfops._untile.rules.choice import Rewrite, if_it_pays
from tfops._untile.values import Value


def add_up(eqn: Equation, x: Form) -> Form:
    axes, dtype = eqn.params["axes"], eqn.outvars[0].aval.dtype

    def of(x: Form) -> Form:
        if len(parts := x.parts_along(axes)) > 1:
            return total(map(of, parts))
        return x.reduce(axes, lambda core, count: times(bind(eqn, core)[0], count))

    return cast(of(cast(x, accumulator(dtype))), dtype)


def multiply_out(eqn: Equation, x: Form) -> Form:
    def multiply(core: Array, count: Dim) -> Array:
        if not is_static([count]):
            raise NoRule
        return lax.integer_pow(bind(eqn, core)[0], count)

    dtype = eqn.outvars[0].aval.dtype
    return cast(cast(x, accumulator(dtype)).reduce(eqn.params["axes"], multiply), dtype)


def extreme(eqn: Equation, x: Form) -> Form:
    """A maximum ignores copies. All elements have equally many, so ties share gradients alike."""
    return x.reduce(eqn.params["axes"], lambda core, _: bind(eqn, core)[0])


def position(eqn: Equation, x: Form) -> Form:
    """For argmax and argmin. A position counts copies too, so those along the axis are built."""
    (axis,) = eqn.params["axes"]
    (kept,) = apply(lambda core: [lax.expand_dims(bind(eqn, core)[0], [axis])], [x], [axis])
    return kept.reduce([axis], lambda core, _: lax.squeeze(core, [axis]))


def _along(mixed_axes: Callable[..., Iterable[int]]) -> Callable[..., list[Form]]:
    """The rule for an op that keeps the rank. `mixed_axes` gets its operands and parameters."""

    def rule(eqn: Equation, *xs: Form) -> list[Form]:
        return apply(functools.partial(bind, eqn), xs, set(mixed_axes(*xs, **eqn.params)))

    return rule


def residual(interpreter: Interpreter, eqn: Equation, operands: list[Value]) -> list[Value] | None:
    """XLA would otherwise add up a residual stream anew for each layer that reads it."""

    def adds_equals(eqn: Equation) -> bool:
        return eqn.invars[0].aval.shape == eqn.invars[1].aval.shape

    earlier = (made_by(x, "add") for x in operands if isinstance(x.form, Rows))
    is_stream = adds_equals(eqn) and any(origin and adds_equals(origin.eqn) for origin in earlier)
    if not is_stream:
        return None
    return if_it_pays(Rewrite.computing(_stored_sum, _stored_sum), interpreter, eqn, operands)


def _stored_sum(eqn: Equation, x: Form, y: Form) -> Form:
    return elementwise(eqn, x, y)[0].map(stored)


def cumulative(eqn: Equation, x: Form) -> Form:
    """What comes before a seam does not depend on what comes after, and so keeps its copies."""
    axis, parts = eqn.params["axis"], []
    seams = [] if eqn.params["reverse"] else sorted(x.seams(axis))
    for start, stop in itertools.pairwise([0, *seams, x.shape[axis]]):
        parts.append(running(eqn, x.window(axis, 0, stop))[0].window(axis, start, stop))
    return join(parts, axis)


def pad(eqn: Equation, x: Form, value: Form) -> Form:
    """Along a concatenation, only the parts at the ends are padded."""
    config = eqn.params["padding_config"]
    axes = [i for i, amounts in enumerate(config) if any(n != 0 for n in amounts)]
    parts = x.parts_along(axes) if len(axes) == 1 and config[axes[0]][2] == 0 else [x]

    def padded(index: int, part: Form) -> Form:
        ends = [
            (low * (index == 0), high * (index == len(parts) - 1), n) for low, high, n in config
        ]
        pad_core = functools.partial(bind, eqn, padding_config=tuple(ends))
        return apply(pad_core, [part, value], axes)[0]

    if len(parts) == 1 or min(config[axes[0]]) < 0:
        return apply(functools.partial(bind, eqn), [x, value], axes)[0]
    return join(itertools.starmap(padded, enumerate(parts)), axes[0])


def _pooled(x: Form, *, padding: Any, **params: Any) -> Iterable[int]:
    steps = zip(
        *map(params.get, ("window_dimensions", "window_strides", "base_dilation")), strict=True
    )
    return (i for i, step in enumerate(steps) if step != (1, 1, 1) or any(padding[i]))


def _partly_updated(x: Form, update: Form, *_: Form) -> Iterable[int]:
    return (i for i, size in enumerate(x.shape) if update.shape[i] != size)


elementwise = _along(lambda *_, **__: ())
running = _along(lambda _, axis, **__: [axis])
sort = _along(lambda *_, dimension, **__: [dimension])
pool, update = _along(_pooled), _along(_partly_updated)
