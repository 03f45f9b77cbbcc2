"""`while_loop`.

Eagerly it is a Python loop, as TensorFlow's is. Under a transformation it is a `lax.while_loop`.
That has no reverse gradient, so where the iterations have a static bound its derivative is a
`lax.scan`, and otherwise it is that of `reversible.py`. It is unrolled only as a last resort.

The state of a loop, `now`, is a pair of the number of the iteration and the loop's variables.
"""

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import jax
import numpy as np
from jax import Array, lax
from jax.core import Tracer
from jax.custom_derivatives import SymbolicZero

from tfops._core.dtypes import is_kind
from tfops._core.messages import brief
from tfops._core.public import public
from tfops._jax import programs
from tfops._static.arguments import known_now
from tfops._static.constants import eagerly
from tfops._tf.control import carried, carry, reversible
from tfops._tf.control.branches import as_predicate
from tfops._tf.control.linear import linear_call
from tfops._tf.functions import ops
from tfops._tf.functions.helpers import optional_scope
from tfops._tf.functions.spec import TensorSpec
from tfops._tf.state import graph, keys, ledgers, rows, scope
from tfops._tf.values import nest
from tfops._tf.values.tensor import Tensor, static_value, wrap

Step: TypeAlias = Callable[[Any], Any]

_WHAT = "while_loop: loop_vars"


@public("tf")
def while_loop(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Sequence[Any],
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    maximum_iterations: Any = None,
    name: str | None = None,
) -> Any:
    """Replaces `loop_vars` by `body(*loop_vars)` for as long as `cond(*loop_vars)` holds.

    Eagerly it is a Python loop, and under a transformation it is one loop of XLA's. Unlike
    `lax.while_loop`, it has a reverse gradient. That is quickest if the count of iterations is
    static, or if `maximum_iterations` is: otherwise it runs the body again, about `log2(iterations)
    / 2` times for each iteration. Under `jax.jit`, the shapes in `loop_vars` may change only in a
    loop of up to 100 iterations whose count is static, which is then unrolled.

    Args:
        cond: A function of the loop's variables that gives one boolean.
        body: A function of the loop's variables that gives their next values, nested alike.
        loop_vars: A list or tuple of the first values. Each is a tensor, a `TensorArray`, or a nest
            of them.
        shape_invariants: A `TensorShape` or `TensorSpec` for each tensor in `loop_vars`, which it
            is checked against at every iteration. None checks nothing.
        parallel_iterations: Has no effect.
        back_prop: If False, no gradient flows through the result.
        swap_memory: Has no effect.
        maximum_iterations: The most iterations to take, as an integer scalar. None means no limit.
        name: Opens a `jax.named_scope`.

    Returns:
        The last values, nested as `loop_vars` is.

    Examples:
        >>> def cube(x):
        ...     return tf.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, x * y), (0, 1.0))[1]
        >>> jax.jit(jax.grad(tfops.port(cube)))(jnp.float32(2))
        Array(12., dtype=float32)
    """
    if not (callable(cond) and callable(body)):
        raise TypeError(f"while_loop: cond and body must be functions, not {brief([cond, body])}.")
    if not isinstance(loop_vars, list | tuple) or not loop_vars:
        raise TypeError(f"{_WHAT} must be a list or a tuple of values, but is {brief(loop_vars)}.")
    limit = None if maximum_iterations is None else _as_limit(maximum_iterations)
    iteration_scope, body = keys.fork(), graph.replayed(body)

    def test(now: Any) -> Tensor:
        iteration, values = now
        with iteration_scope(iteration._value, part=0):
            goes_on = as_predicate(cond(*values), "while_loop: the result of cond")
        return goes_on if limit is None else goes_on & (iteration < limit)

    def step(now: Any) -> Any:
        iteration, values = now
        with iteration_scope(iteration._value, part=1):
            new = _as_loop_vars(values, body(*values))
        _check_invariants(shape_invariants, new)
        return iteration + 1, new

    first = carry.as_tensors(loop_vars)
    _check_invariants(shape_invariants, first)
    start = wrap(np.int32(0)), first
    with optional_scope(name):
        if programs.is_eager():
            _, result = _unrolled(test, step, start, np.inf)
        else:
            most = None if limit is None else static_value(limit)
            _, result = _staged(test, step, start, None if most is None else max(int(most), 0))
    return result if back_prop else carry.without_gradient(result)


def _as_limit(value: Any) -> Tensor:
    limit = ops.convert_to_tensor(value)
    if limit.ndim or not limit.dtype.is_integer:
        raise TypeError(f"while_loop: maximum_iterations must be one integer, but is {limit}.")
    if limit.dtype.max > ops.int32.max:
        limit = ops.clip_by_value(limit, 0, ops.int32.max)
    return ops.cast(limit, ops.int32)


def _as_loop_vars(values: Any, result: Any) -> Any:
    """What the body gave, nested as `values`. A lone variable may come without its list."""
    if len(values) == 1 and not (isinstance(result, list | tuple) and len(result) == 1):
        result = [result]
    return carry.nested_like(values, result, "while_loop: the result of body")


def _check_invariants(invariants: Any, values: Any) -> None:
    if invariants is None:
        return
    shapes, leaves = nest.flatten(invariants), nest.flatten(values)
    if len(shapes) != len(leaves):
        raise ValueError("while_loop: shape_invariants must have a TensorShape for each loop_var.")
    for shape, x in zip(shapes, leaves, strict=True):
        shape = shape.shape if isinstance(shape, TensorSpec) else shape
        if isinstance(x, Tensor) and not x.shape.is_compatible_with(shape):
            raise ValueError(f"{_WHAT} has the shape {x.shape} where its invariant is {shape}.")


def _unrolled(test: Step, step: Step, now: Any, most: float) -> Any:
    """The state at the end, or None if the loop is too long or its count is not static."""
    while (goes_on := static_value(test(now))) is not None:
        if not goes_on:
            return now
        if now[0]._value >= most:
            break
        now = step(now)
    return None


def _staged(test: Step, step: Step, start: Any, most: int | None) -> Any:
    """The state at the end, under a transformation, by the first of three ways that can trace."""
    try:
        with scope.attempt():
            return _rolled(test, step, start, most)
    except TypeError as error:  # The body may need a value that has to be static.
        refusal = error
    with contextlib.suppress(TypeError), scope.attempt():
        return _rolled_around_constants(test, step, start, most)
    if (end := _unrolled(test, step, start, carry.most_unrolled())) is None:
        raise refusal
    return end


def _rolled_around_constants(test: Step, step: Step, start: Any, most: int | None) -> Any:
    """`_rolled`, with the tensors that never change kept out of the state, and so static."""
    first = nest.flatten(start)
    is_constant: list[bool] = []

    def unchanged(now: Any) -> list[bool]:
        return [a is b for a, b in zip(first, nest.flatten(now), strict=True)]

    def swap(now: Any, others: Sequence[Any]) -> Any:
        """`now`, with each of its constants replaced by the entry of `others` at that place."""
        leaves = zip(is_constant, others, nest.flatten(now), strict=True)
        return nest.pack_sequence_as(now, [a if constant else b for constant, a, b in leaves])

    def rest_of_step(now: Any) -> Any:
        new = step(swap(now, first))
        pairs = zip(is_constant, unchanged(new), strict=True)
        if any(constant and not kept for constant, kept in pairs):
            raise TypeError("only the first iteration leaves this value unchanged.")
        return swap(new, nothing)

    def try_a_step(ledger: ledgers.Draft) -> None:
        with ledger.opened():
            is_constant.extend(unchanged(step(start)))

    with scope.attempt() as roll_back:
        programs.trace(functools.partial(try_a_step, ledgers.Draft()))
        roll_back()
    nothing = [None] * len(first)
    end = _rolled(lambda now: test(swap(now, first)), rest_of_step, swap(start, nothing), most)
    return swap(end, first)


def _rolled(test: Step, step: Step, start: Any, most: int | None) -> Any:
    """The state at the end of one `lax.while_loop`. `most` is any bound on the iterations."""
    variables = carried.Carried()
    body, arrays, slots = variables.loop_body(lambda now: (step(now), ()), start, _WHAT)
    cond = carry.Traced(lambda xs: variables.reading(test, carry.join(slots, xs)), _WHAT, arrays)
    count = _static_count(cond, body, arrays)
    loop = reversible.Loop(
        lambda closures, xs: cond(xs, closure=closures[0])[0],
        lambda closures, xs: body(xs, closure=closures[1]),
        rows.needs_guard(body.program),
    )
    has_branches = count is None or body.program.may_hold("cond")
    is_bounded = count is not None or most is not None
    run = _with_derivative_by_scan(loop, count, most, has_branches) if is_bounded else loop
    return variables.finish(carry.join(slots, run((cond.closure, body.closure), arrays)))


def _with_derivative_by_scan(
    loop: reversible.Loop, count: Callable[[], int] | None, most: int | None, has_branches: bool
) -> Callable[[Any, Any], Any]:
    """`loop.forwards`, for a loop of `count()` iterations, or else of at most `most`."""

    def scan(closures: Any, arrays: Any) -> Any:
        def iterate(xs: Any) -> Any:
            return loop.step(closures, xs)

        def iterate_if_it_goes_on(xs: Any) -> Any:
            goes_on = loop.test(closures, xs)
            guarded = functools.partial(
                rows.guarded, lambda pair: loop.step(*pair), is_taken=goes_on
            )
            taken = (lambda xs: guarded((closures, xs))) if loop.is_guarded else iterate
            return lax.cond(goes_on, taken, lambda xs: xs, xs)

        step, length = (iterate_if_it_goes_on, most) if count is None else (iterate, count())
        return lax.scan(lambda xs, _: (step(xs), None), arrays, length=length)[0]

    def derivative(primals: Any, tangents: Any) -> Any:
        (operands, tree), changes = jax.tree.flatten(primals), jax.tree.leaves(tangents)
        moving = [at for at, change in enumerate(changes) if not isinstance(change, SymbolicZero)]

        def of_moving(*values: Array) -> Any:
            given = dict(enumerate(operands)) | dict(zip(moving, values, strict=True))
            return scan(*jax.tree.unflatten(tree, given.values()))

        jvp = _jvp_as_one_step if has_branches else jax.jvp
        return jvp(of_moving, [operands[at] for at in moving], [changes[at] for at in moving])

    run = jax.custom_jvp(loop.forwards)
    run.defjvp(derivative, symbolic_zeros=True)
    return run


def _jvp_as_one_step(function: Callable[..., Any], primals: Any, tangents: Any) -> Any:
    """`jax.jvp`, for a function with a `cond`, whose tangents `vmap` would leave untransposable."""
    ends, push = jax.linearize(function, *primals)
    leaves, tree = jax.tree.flatten(ends)
    smooth = [at for at, y in enumerate(leaves) if is_kind(y.dtype, np.inexact)]

    def forwards(push: Any, tangents: Any) -> list[Array]:
        slopes = jax.tree.leaves(push(*tangents))
        return [slopes[at] for at in smooth]

    def backwards(push: Any, cotangents: list[Array]) -> Any:
        return jax.linear_transpose(functools.partial(forwards, push), types)(cotangents)

    types = [*map(jax.typeof, tangents)]
    found = linear_call(forwards, backwards, push, tangents, [leaves[at] for at in smooth])
    zeros = {at: np.zeros(y.shape, jax.dtypes.float0) for at, y in enumerate(leaves)}
    return ends, jax.tree.unflatten(tree, (zeros | dict(zip(smooth, found, strict=True))).values())


def _static_count(cond: carry.Traced, body: carry.Traced, arrays: Any) -> Callable[[], int] | None:
    """A function that counts the iterations, or None unless `cond` depends only on constants.

    Counting runs the part of the loop that `cond` reads, so it is put off until a derivative asks.
    """
    test_closure, places = programs.places_read(test := cond.program.part([0]))
    places.add(0)  # The number of the iteration.
    while True:  # Add the places in the state that those found so far are computed from.
        order = sorted(places)
        step_closure, read = programs.places_read(step := body.program.part(order))
        if read <= places:
            break
        places |= read

    if (
        (start := _constants(jax.tree.leaves(arrays), places)) is None
        or (of_test := _constants(cond.closure, test_closure)) is None
        or (of_step := _constants(body.closure, step_closure)) is None
    ):
        return None

    def iterate(now: list[Any]) -> list[Any]:
        new = dict(zip(order, programs.run(step, of_step, now), strict=True))
        return [new.get(at) for at in range(len(now))]

    def goes_on(now: list[Any]) -> Array:
        return programs.run(test, of_test, now)[0]

    return functools.cache(lambda: int(eagerly(lax.while_loop, goes_on, iterate, start)[0]))


def _constants(values: Sequence[Any], places: set[int]) -> list[Any] | None:
    """The concrete values at `places`, with None elsewhere. None if any of them is not static."""
    known: list[Any] = [None] * len(values)
    for at in places:
        known[at] = known_now(values[at]) if isinstance(values[at], Tracer) else values[at]
        if known[at] is None:
            return None
    return known
