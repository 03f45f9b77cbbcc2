"""Calls functions of arrays on forms."""

from collections.abc import Callable, Collection, Sequence

from jax import Array

from tfops._core.shapes import Shape
from tfops._untile.forms import factors
from tfops._untile.forms.copies import Copies, expand, merge, plain
from tfops._untile.forms.factors import Axis
from tfops._untile.forms.form import Form


def apply(
    function: Callable[..., Sequence[Array]], xs: Sequence[Form], along: Collection[int] = ()
) -> list[Form]:
    """Calls a function that keeps the rank, and that mixes elements only `along` some axes.

    On the other axes the operands broadcast, as those of `lax.add` do.
    """
    in_turn = sorted(xs, key=lambda x: -x.precedence)
    answers = filter(None, (x.apply(function, xs, along) for x in in_turn))
    return next(answers, None) or [*on_cores(function, xs, along)]


def elementwise(function: Callable[..., Array], *xs: Form) -> Form:
    return apply(lambda *cores: [function(*cores)], xs)[0]


def on_cores(
    function: Callable[..., Sequence[Array]], forms: Sequence[Form], along: Collection[int]
) -> list[Copies]:
    """Calls `function` on the cores, once they have only the copies that all operands share."""
    xs = [merge(x) for x in forms]
    common: dict[int, Axis] = {}
    for x in xs:
        for i, axis in enumerate(x.axes):
            if axis and i not in along:
                common[i] = factors.shared(common.get(i, axis), axis)

    def axes_for(shape: Shape) -> tuple[Axis, ...]:
        return tuple(common.get(i, factors.data(n)) if n != 1 else () for i, n in enumerate(shape))

    results = function(*(expand(x, axes_for(x.shape)).core for x in xs))
    return [
        Copies(core, tuple(common.get(i, axis) for i, axis in enumerate(plain(core).axes)))
        for core in results
    ]
