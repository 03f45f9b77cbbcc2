"""The rule that takes a slice before the products of which it keeps only a part.

The ops that lead to the slice, and that nothing else has read, are run again on slices. Whether
that replaces them is settled last, since a later op may yet read them whole.
"""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
from jax import Array, lax

from tfops._core.shapes import is_static
from tfops._jax.equations import Equation, bind, equations_within, type_of
from tfops._untile import work
from tfops._untile.amendments import either
from tfops._untile.forms.form import NoRule, replaced
from tfops._untile.interpreter import Interpreter, attempt
from tfops._untile.past.origins import UNCHANGING, inside, name_of, realised
from tfops._untile.values import Origin, Readers, Value

# An operand, and its axis that is to be cut, if it has one.
Need: TypeAlias = tuple[Value, int | None]

# A function with a `custom_jvp` is traced for one shape, so for another it must be called again.
_ELEMENTWISE: dict[str, Callable[..., Array]] = {
    "logaddexp": jnp.logaddexp,
    "relu": jax.nn.relu,
    "relu6": jax.nn.relu6,
}
_ENDS = ("start_indices", "limit_indices", "strides")


class _Step(NamedTuple):
    origin: Origin
    axis: int
    needs: list[Need]


def ahead(interpreter: Interpreter, eqn: Equation, operands: list[Value]) -> list[Value] | None:
    x, *starts = operands
    old, new = eqn.invars[0].aval.shape, eqn.outvars[0].aval.shape
    if not (x.origin and is_static([*old, *new]) and 0 < math.prod(new) < math.prod(old)):
        return None
    axis = min(range(len(old)), key=lambda axis: new[axis] / old[axis])
    steps, kept, costs = _plan(x, axis), new[axis] / old[axis], interpreter.costs
    works = [costs.work([s.origin.eqn]) * _is_product(s.origin.eqn) for s in steps if s.origin.eqn]
    if not any(works) or not costs.pays((1 - kept) * sum(works), sum(works), 0):
        return None
    inner = interpreter.fork()

    def cut(x: Value, along: int) -> Value:
        if starts:
            take = functools.partial(lax.dynamic_slice_in_dim, slice_size=new[axis], axis=along)
            return inner.call(
                functools.partial(take, allow_negative_indices=False), x, starts[axis]
            )
        start, stop, stride = (eqn.params[key] and eqn.params[key][axis] for key in _ENDS)
        return inner.call(lambda x: lax.slice_in_dim(x, start, stop, stride or 1, along), x)

    def narrowed() -> list[Value]:
        y = _run(inner, steps, cut, new[axis])
        if y.array.shape == new:
            return [y]
        whole = zip(_ENDS, (0, new[axis], 1), strict=True)
        rest = {k: replaced(eqn.params[k], axis, n) for k, n in whole if eqn.params.get(k)}
        return [inner.call(lambda *xs: bind(eqn, *xs, **rest)[0], y, *starts)]

    if (program := attempt(eqn, narrowed)) is None:
        return None
    (usual,) = interpreter.step(eqn, [dataclasses.replace(x, origin=None) for x in operands])
    if attempt(eqn, lambda: [_paired(usual, program()[0], lambda _, y: y)]) is None:
        return [usual]
    pays = interpreter.hope(_judge(steps, kept, costs))
    return [_paired(usual, program()[0], functools.partial(either, is_taken=pays))]


def _is_product(eqn: Equation) -> bool:
    return eqn.primitive.name == "dot_general"


def _plan(x: Value, axis: int) -> list[_Step]:
    """The ops whose results are read only where they are cut, each before those that it reads."""
    steps: list[_Step] = []
    asked: dict[Origin, list[int]] = {}
    waiting: list[Need] = [(x, axis)]
    while waiting:
        x, along = waiting.pop()
        if x.origin is None or along is None:
            continue
        axes = asked[x.origin] = [*asked.get(x.origin, ()), along]
        all_cut_alike = len(axes) == x.origin.readers.count and len({*axes}) == 1
        if all_cut_alike and (needs := _needs(x, x.origin, along)) is not None:
            steps.append(_Step(x.origin, along, needs))
            waiting += needs
    return steps


def _needs(x: Value, origin: Origin, axis: int) -> list[Need] | None:
    """What an op needs of its operands to make a part of its result. None if that is not known."""
    eqn: Any = origin.eqn
    if eqn and _has_a_rule(x, origin):
        return None
    if same := inside(origin):
        return [(same, axis)]
    name, shape = eqn.primitive.name, type_of(x.array).shape
    shapes = [operand.aval.shape for operand in eqn.invars]
    axes: list[int | None]
    if name in work.CHEAP | work.COSTLY | UNCHANGING or name_of(eqn) in _ELEMENTWISE:
        if any(len(each) not in (0, len(shape)) for each in shapes):
            return None
        axes = [axis if each and each[axis] != 1 else None for each in shapes]
    elif name == "broadcast_in_dim":
        places = enumerate(eqn.params["broadcast_dimensions"])
        axes = [next((i for i, at in places if at == axis and shapes[0][i] != 1), None)]
    elif name == "slice" and shapes[0][axis] == shape[axis]:
        axes = [axis]
    elif name == "transpose":
        axes = [eqn.params["permutation"][axis]]
    elif name in ("reduce_max", "reduce_min", "reduce_sum"):
        axes = [[i for i in range(len(shapes[0])) if i not in eqn.params["axes"]][axis]]
    elif name == "squeeze" or (name == "reshape" and eqn.params["dimensions"] is None):
        runs = [(math.prod(shapes[0][:i]), n) for i, n in enumerate(shapes[0])]
        axes = [i for i, run in enumerate(runs) if run == (math.prod(shape[:axis]), shape[axis])]
    elif name == "dot_general":
        axes = _axes_of_product(eqn, axis)
    else:
        return None
    return [*zip(origin.operands, axes, strict=True)] if axes else None


def _has_a_rule(x: Value, origin: Origin) -> bool:
    """Whether it is a product that another rule has made cheap, and may not know once it is cut."""
    eqns = equations_within([origin.eqn]) or ()
    batches = [eqn.params["dimension_numbers"][1][0] for eqn in eqns if _is_product(eqn)]
    return any(batches) if any(each.form for each in origin.operands) else bool(batches and x.saved)


def _axes_of_product(eqn: Equation, axis: int) -> list[int | None]:
    summed, batch = eqn.params["dimension_numbers"]
    free = (
        [i for i in range(eqn.invars[side].aval.ndim) if i not in (*summed[side], *batch[side])]
        for side in (0, 1)
    )
    pairs = [
        *zip(*batch, strict=True),
        *((i, None) for i in next(free)),
        *((None, i) for i in next(free)),
    ]
    return [*pairs[axis]]


def _run(
    interpreter: Interpreter, steps: list[_Step], cut: Callable[..., Value], size: int
) -> Value:
    done: dict[Origin | None, Value] = {}

    def operand(x: Value, axis: int | None) -> Value:
        if x.origin in done:
            return done[x.origin]
        return realised(interpreter, x) if axis is None else cut(realised(interpreter, x), axis)

    for origin, axis, needs in reversed(steps):
        xs = [operand(*need) for need in needs]
        resized = functools.partial(_resized, origin.eqn, axis, size)
        done[origin] = xs[0] if inside(origin) else interpreter.call(resized, *xs)
    return done[steps[0].origin]


def _resized(eqn: Equation, axis: int, size: int, *xs: Array) -> Array:
    if function := _ELEMENTWISE.get(name_of(eqn)):
        return function(*xs)
    keys = eqn.params.keys() & {"limit_indices", "new_sizes", "shape"}
    shapes = {key: replaced(eqn.params[key], axis, size) for key in keys}
    return bind(eqn, *xs, **shapes)[0]


def _judge(steps: list[_Step], kept: float, costs: work.Costs) -> Callable[[], bool]:
    """Whether the slices still save work, given what has been read whole since."""
    records = [
        (
            origin.readers,
            origin.readers.count,
            costs.work([origin.eqn]) if origin.eqn and _is_product(origin.eqn) else 0,
            {x.origin.readers for x, _ in needs if x.origin},
        )
        for origin, _, needs in steps
    ]

    def pays() -> bool:
        whole: set[Readers] = set()
        saved = 0.0
        for readers, count, effort, operands in records:
            is_whole = readers in whole or readers.count > count
            whole |= operands if is_whole else set()
            saved += effort * ((not is_whole) - kept)
        return saved > 0

    return pays


def _paired(usual: Value, narrowed: Value, choose: Callable[[Array, Array], Array]) -> Value:
    """A value that is one or the other, and that keeps its copies if they are most of it."""
    if usual.form is None or 2 * usual.held > usual.array.size:
        return Value(choose(usual.array, narrowed.array))
    if narrowed.form is None:
        raise NoRule
    pair = narrowed.form.impose(usual.form).cores, narrowed.form.cores
    cores = map(choose, *pair)
    return usual.but(narrowed.form.map(lambda _: next(cores)))
