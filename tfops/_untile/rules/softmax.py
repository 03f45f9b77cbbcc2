"""The rules by which a shared prompt stays copies through masked attention.

The scores of the prompt's queries have two blocks. Those of its own keys are copies, and those of
the answers' keys are not. If a mask hides the second block, then its weights are 0, and both the
softmax and the product with the values can leave it out.
"""

import functools
import itertools
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from tfops._arrays.missing import missing_unless
from tfops._jax.equations import Equation, bind
from tfops._untile.forms import operations
from tfops._untile.forms.copies import build, plain
from tfops._untile.forms.form import Form, place_in_product
from tfops._untile.forms.joined import join
from tfops._untile.interpreter import Interpreter
from tfops._untile.past import masks, places
from tfops._untile.past.masks import Mask, Softmax
from tfops._untile.past.origins import realised
from tfops._untile.rules import dot
from tfops._untile.rules.choice import Rewrite, if_it_pays
from tfops._untile.values import Origin, Value

_NEGLIGIBLE = 50  # A score this far below the best has a weight that no float can add to 1.


class _Band(NamedTuple):
    """The queries from `start` to `stop`, which see only the first `seen` keys."""

    start: int
    stop: int
    seen: int
    mask: Mask | None = None


def _bands(
    x: Form,
    keys: int,
    seams: Collection[int],
    free: Iterator[int],
    hides: Callable[[places.Places], Mask | None],
) -> tuple[int, list[_Band]] | None:
    """An axis of queries among the `free` ones, cut into bands that may end at a seam of keys."""
    for queries in (axis for axis in free if x.seams(axis) and seams):
        bands = []
        for start, stop in itertools.pairwise([0, *sorted(x.seams(queries)), x.shape[queries]]):
            band, at = _Band(start, stop, x.shape[keys]), places.everywhere(x.shape)
            for seam in sorted(seams, reverse=True):
                at[queries], at[keys] = range(start, stop), range(seam, x.shape[keys])
                if (mask := hides(at)) is None:
                    break
                band = _Band(start, stop, seam, mask)
            bands.append(band)
        if any(band.mask for band in bands):
            return queries, bands
    return None


def _window(x: Form, axis: int, start: int, stop: int) -> Form:
    """A part of an operand that may broadcast."""
    return x if x.shape[axis] == 1 else x.window(axis, start, stop)


def exponential(interpreter: Interpreter, eqn: Equation, operands: list[Value]) -> Any:
    """For `exp(scores - max(scores))`."""
    if (softmax := masks.softmax_behind(operands[0])) is None:
        return None

    def shifted(eqn: Equation, scores: Array, peaks: Array | None = None) -> Array:
        largest = (scores if peaks is None else peaks).max(softmax.axis, keepdims=True)
        return bind(eqn, scores - (lax.stop_gradient(largest) if softmax.stops else largest))[0]

    return _by_bands(interpreter, eqn, operands, softmax, softmax.inputs, shifted)


def whole(interpreter: Interpreter, eqn: Equation, operands: list[Value]) -> Any:
    """For `jax.nn.softmax`, where that has a derivative of its own."""
    if (softmax := masks.softmax_in(Origin(eqn, operands))) is None:
        return None

    def weights(_: Equation, scores: Array, where: Array | None = None) -> Array:
        return jax.nn.softmax(scores, softmax.axis, where)

    return _by_bands(interpreter, eqn, operands, softmax, operands, weights)


def _by_bands(
    interpreter: Interpreter,
    eqn: Equation,
    operands: list[Value],
    softmax: Softmax,
    inputs: list[Value],
    function: Callable[..., Array],
) -> list[Value] | None:
    """Calls `function` on the visible part of each band of `inputs`, and gives 0 for the rest."""
    if (form := inputs[0].form) is None:
        return None
    keys, rank = softmax.axis, len(form.shape)
    hides = functools.partial(masks.hiding, softmax, interpreter.trusts_masks)
    free = (axis for axis in range(rank) if axis != keys)
    if (found := _bands(form, keys, form.seams(keys), free, hides)) is None:
        return None
    queries, bands = found

    def of_band(wide: Equation, xs: list[Form], band: _Band) -> Form:
        xs = [_window(x, queries, band.start, band.stop) for x in xs]
        seen = [_window(x, keys, 0, band.seen) for x in xs]
        if band.mask is Mask.FINITE:
            seen[0] = _checked(seen[0], xs[0].window(keys, band.seen, form.shape[keys]), keys)
        (y,) = operations.apply(lambda *cores: [function(wide, *cores)], seen, [keys])
        if band.mask is None:
            return y
        rest = [form.shape[keys] - band.seen if i == keys else n for i, n in enumerate(y.shape)]
        return join([y, plain(jnp.zeros([1] * rank, y.cores[0].dtype)).tile(tuple(rest))], keys)

    def rule(wide: Equation, *forms: Form) -> Form:
        xs = [x.reshape((*[1] * (rank - len(x.shape)), *x.shape)) for x in forms]
        return join((of_band(wide, xs, band) for band in bands), queries)

    inputs = [realised(interpreter, x) for x in inputs]
    rewrite = Rewrite.computing(rule, (keys, softmax.stops, queries, *bands))
    return if_it_pays(rewrite, interpreter, eqn, operands, inputs)


def _checked(seen: Form, hidden: Form, keys: int) -> Form:
    """`seen`, or NaN if the scores are so large that they break through the mask."""

    def best(x: Form) -> Array:
        return build(x.reduce([keys], lambda core, _: lax.stop_gradient(core).max(keys)))

    leaks = jnp.any(best(hidden) > best(seen) - _NEGLIGIBLE)
    return seen.map(lambda core: core * missing_unless(~leaks, jnp.ones((), core.dtype)))


def weighted_sum(interpreter: Interpreter, eqn: Equation, operands: list[Value]) -> Any:
    """For a product whose one operand is the weights of a softmax."""
    numbers = summed, batch = eqn.params["dimension_numbers"]
    for side, weights in enumerate(operands):
        if (form := weights.form) is None or len(summed[side]) != 1:
            continue
        free = (i for i in range(len(form.shape)) if i not in (*summed[side], *batch[side]))
        hides = functools.partial(masks.hidden_weights, weights, interpreter.trusts_masks)
        # A second mask may have merged the weights' parts, and then only the values have the seam.
        other, (keys,) = operands[1 - side].form, summed[side]
        seams = form.seams(keys) | (other.seams(summed[1 - side][0]) if other else set())
        if found := _bands(form, keys, seams, free, hides):
            break
    else:
        return None
    queries, bands = found

    def rule(wide: Equation, *xs: Form) -> Form:
        place = place_in_product(numbers, xs, side, queries)
        values = xs[1 - side].loosened() if xs[1 - side].precedence else xs[1 - side]

        def of_band(band: _Band) -> Form:
            own = xs[side].window(queries, band.start, band.stop)
            pair = (
                own.window(summed[side][0], 0, band.seen),
                values.window(summed[1 - side][0], 0, band.seen),
            )
            return dot.product(wide, *pair[:: -1 if side else 1])

        return join(map(of_band, bands), place)

    return if_it_pays(Rewrite.computing(rule, (side, queries, *bands)), interpreter, eqn, operands)
