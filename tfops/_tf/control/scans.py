"""Loops over the first axis: `scan`, `foldl`, `foldr`, `map_fn` and `vectorized_map`.

Eagerly they are Python loops, as TensorFlow's are, and under a transformation each is a `lax.scan`.
"""

import contextlib
from collections.abc import Callable
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
from jax import lax

from tfops._core.messages import brief
from tfops._core.public import public
from tfops._core.shapes import Dim
from tfops._jax import programs
from tfops._jax.interception import is_staging
from tfops._tf.control import carried, carry
from tfops._tf.functions import ops
from tfops._tf.functions.helpers import optional_scope
from tfops._tf.functions.spec import TensorSpec, conforming
from tfops._tf.state import graph, keys, scope
from tfops._tf.values import nest
from tfops._tf.values.tensor import Tensor

# From the state and a row, to the new state and an output.
Step: TypeAlias = Callable[[Any, Any], tuple[Any, Any]]


def _rows(fn: Any, elems: Any, op: str, broadcast: bool = False) -> tuple[Any, Any]:
    """`elems` as tensors, and their common length."""
    if not callable(fn):
        raise TypeError(f"{op}: fn must be a function, but is {brief(fn)}.")
    elems = nest.map_structure(ops.convert_to_tensor, elems)
    shapes = [x.shape for x in nest.flatten(elems)]
    lengths = {shape.as_list()[0] if shape.rank else None for shape in shapes}
    if broadcast and len(lengths) > 1:
        lengths.discard(1)
    if len(lengths) != 1 or None in lengths:
        raise ValueError(
            f"{op}: the tensors in elems must have first axes of one length, but their shapes are "
            f"{', '.join(map(str, shapes))}. A list is a nest: for one tensor, use tf.stack."
        )
    return elems, lengths.pop()


def _index(elems: Any, index: Any) -> Any:
    return nest.map_structure(lambda x: x[index], elems)


def _row_numbers(count: Dim) -> jax.Array | None:
    """What makes each row's random draws differ. Without a key, nothing is needed."""
    return jnp.arange(count, dtype=jnp.uint32) if keys.has_key() else None


def _scan(step: Step, start: Any, elems: Any, count: Dim, reverse: bool, op: str) -> Any:
    """The last state, and the outputs, stacked in the order of the rows.

    The outputs are None if there are no rows, and `step` cannot be traced to tell their shapes.
    """
    with keys.with_a_key() if count == 0 else contextlib.nullcontext():
        row_scope, step = keys.fork(), graph.replayed(step)

    def iterate(now: Any, row: Any, number: Any) -> tuple[Any, Any]:
        with row_scope(0 if number is None else number):
            new, output = step(now, row)
        return carry.nested_like(now, new, f"{op}: the result of fn"), carry.as_tensors(output)

    if count == 0 or not programs.is_eager():  # With no rows, only tracing tells the shapes.
        try:
            with scope.attempt():
                return _rolled(iterate, start, elems, count, reverse, op)
        except TypeError:  # `fn` may need a row to be static.
            if count == 0 and not is_staging():
                return start, None
            if type(count) is not int or not 0 < count <= carry.most_unrolled():
                raise
    now, outputs = start, [None] * count
    for number in reversed(range(count)) if reverse else range(count):
        now, outputs[number] = iterate(now, _index(elems, number), number)
    return now, nest.map_structure(lambda *rows: ops.stack(rows), *outputs)


def _rolled(iterate: Any, start: Any, elems: Any, count: Dim, reverse: bool, op: str) -> Any:
    """`_scan` as one `lax.scan`."""
    rows, row_slots = carry.split(elems, f"{op}: elems")
    inputs = rows, _row_numbers(count)

    def of_arrays(now: Any, row: Any) -> Any:
        return iterate(now, carry.join(row_slots, row[0]), row[1])

    one_row = jax.tree.map(programs.type_of_row, inputs)
    variables = carried.Carried()
    body, arrays, slots = variables.loop_body(of_arrays, start, f"{op}: the states", one_row)

    def scanned(now: list[Any], row: Any) -> tuple[list[Any], list[Any]]:
        results = body(now, row)
        return results[: len(now)], results[len(now) :]

    end, outputs = lax.scan(scanned, arrays, inputs, reverse=reverse)
    return variables.finish(carry.join(slots, end)), carry.join(body.slots[1], outputs)


def _accumulate(
    fn: Callable[[Any, Any], Any], elems: Any, initializer: Any, reverse: bool, op: str
) -> Any:
    """Each state for `scan`, and the last for the folds."""
    elems, count = _rows(fn, elems, op)
    start = carry.as_tensors(initializer)
    if initializer is None:
        if count == 0:
            raise ValueError(f"{op}: elems is empty, so give an initializer.")
        start, count = _index(elems, -1 if reverse else 0), count - 1
        elems = _index(elems, slice(None, -1) if reverse else slice(1, None))

    def step(now: Any, row: Any) -> tuple[Any, Any]:
        new = carry.nested_like(now, fn(now, row), f"{op}: the result of fn")
        return new, new if op == "scan" else ()

    end, states = _scan(step, start, elems, count, reverse, op)
    if op != "scan":
        return end
    if states is None:
        states = nest.map_structure(lambda x: x[None][:0], start)
    if initializer is not None:
        return states
    first = _index(start, None)  # The row that stood in for the initializer is a state too.
    pair = (states, first) if reverse else (first, states)
    return nest.map_structure(lambda *parts: ops.concat(parts, 0), *pair)


@public("tf")
def scan(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    reverse: bool = False,
    name: str | None = None,
) -> Any:
    """Stacks every state that `fn(state, row)` goes through along the rows of `elems`.

    Eagerly it is a Python loop, and under a transformation it is a `lax.scan`. Unlike there, `fn`
    gives only the next state, which is also the output.

    Args:
        fn: A function from the state and a row to the next state.
        elems: A tensor, or a nest of tensors whose first axes have one length. A list counts as a
            nest, so convert a list of numbers first.
        initializer: The state to start from, which is not in the result. With None, the first row
            that is visited is the first state of the result, and `fn` gets the rest.
        parallel_iterations: Has no effect.
        back_prop: If False, no gradient flows through the result.
        swap_memory: Has no effect.
        infer_shape: Has no effect.
        reverse: Whether to start from the last row. The result is still in the order of the rows.
        name: Opens a `jax.named_scope`.

    Returns:
        A nest like the state, in which each tensor has a new first axis with an entry for each row.

    Examples:
        >>> tf.scan(tf.maximum, tf.constant([1, 3, 2])).numpy()
        array([1, 3, 3], dtype=int32)
    """
    with optional_scope(name):
        result = _accumulate(fn, elems, initializer, bool(reverse), "scan")
    return result if back_prop else carry.without_gradient(result)


@public("tf")
def foldl(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
) -> Any:
    """Combines the rows of `elems` by `fn(state, row)`, from the first to the last.

    Eagerly it is a Python loop, and under a transformation it is a `lax.scan`.

    Args:
        fn: A function from the state and a row to the next state.
        elems: A tensor, or a nest of tensors whose first axes have one length. A list counts as a
            nest, so convert a list of numbers first.
        initializer: The state to start from. With None it is the first row, and `fn` gets the rest.
        parallel_iterations: Has no effect.
        back_prop: If False, no gradient flows through the result.
        swap_memory: Has no effect.
        name: Opens a `jax.named_scope`.

    Returns:
        The final state.

    Examples:
        >>> int(tf.foldl(lambda number, digit: 10 * number + digit, tf.constant([1, 2, 3])))
        123
    """
    with optional_scope(name):
        result = _accumulate(fn, elems, initializer, reverse=False, op="foldl")
    return result if back_prop else carry.without_gradient(result)


@public("tf")
def foldr(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
) -> Any:
    """Combines the rows of `elems` by `fn(state, row)`, from the last to the first.

    Eagerly it is a Python loop, and under a transformation it is a `lax.scan`.

    Args:
        fn: A function from the state and a row to the next state.
        elems: A tensor, or a nest of tensors whose first axes have one length. A list counts as a
            nest, so convert a list of numbers first.
        initializer: The state to start from. With None it is the last row, and `fn` gets the rest.
        parallel_iterations: Has no effect.
        back_prop: If False, no gradient flows through the result.
        swap_memory: Has no effect.
        name: Opens a `jax.named_scope`.

    Returns:
        The final state.

    Examples:
        >>> int(tf.foldr(lambda number, digit: 10 * number + digit, tf.constant([1, 2, 3])))
        321
    """
    with optional_scope(name):
        result = _accumulate(fn, elems, initializer, reverse=True, op="foldr")
    return result if back_prop else carry.without_gradient(result)


@public("tf")
def map_fn(
    fn: Callable[[Any], Any],
    elems: Any,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    name: str | None = None,
    fn_output_signature: Any = None,
) -> Any:
    """Calls `fn` on each row of `elems` in turn, and stacks the results.

    Eagerly it is a Python loop, and under a transformation it is a `lax.scan`. `tf.vectorized_map`
    computes all the rows at once. Unlike in TensorFlow, the result may have another dtype or nest
    than `elems` without a signature.

    Args:
        fn: A function from a row to a tensor, or to a nest of them.
        elems: A tensor, or a nest of tensors whose first axes have one length. A list counts as a
            nest, so convert a list of numbers first.
        dtype: An older name for `fn_output_signature`, used if that is None.
        parallel_iterations: Has no effect.
        back_prop: If False, no gradient flows through the result.
        swap_memory: Has no effect.
        infer_shape: Has no effect.
        name: Opens a `jax.named_scope`.
        fn_output_signature: A dtype or a `TensorSpec` for each tensor that `fn` gives, nested
            alike, which it is checked against. None checks nothing.

    Examples:
        >>> tf.map_fn(tf.reduce_sum, tf.constant([[1, 2], [3, 4]])).numpy()
        array([3, 7], dtype=int32)
    """
    elems, count = _rows(fn, elems, "map_fn")
    signature = dtype if fn_output_signature is None else fn_output_signature

    def step(nothing: Any, row: Any) -> tuple[Any, Any]:
        if signature is None:
            return nothing, fn(row)
        return nothing, nest.map_structure(
            lambda spec, x: conforming(x, spec, "map_fn: the result of fn"),
            signature,
            fn(row),
            check_types=False,
        )

    with optional_scope(name):
        _, result = _scan(step, (), elems, count, reverse=False, op="map_fn")
    if result is None and count == 0:
        result = nest.map_structure(_no_rows, elems if signature is None else signature)
    return result if back_prop else carry.without_gradient(result)


def _no_rows(like: Any) -> Any:
    """What TensorFlow stacks from no results, given a dtype, a `TensorSpec` or a tensor."""
    is_known = isinstance(like, TensorSpec) and like.shape.is_fully_defined()
    dtype = like.dtype if isinstance(like, Tensor | TensorSpec) else like
    return ops.zeros([0, *(like.shape if is_known else ())], dtype)


@public("tf")
def vectorized_map(
    fn: Callable[[Any], Any], elems: Any, fallback_to_while_loop: bool = True, warn: bool = True
) -> Any:
    """Applies `fn` to all the rows of `elems` at once, by `jax.vmap`, and stacks the results.

    The rows are traced even in an eager call, so Python's `if` cannot read them.

    Args:
        fn: A function from a row to a tensor, or to a nest of them.
        elems: A tensor, or a nest of tensors whose first axes have one length. Unlike in
            `jax.vmap`, a first axis of length 1 is broadcast.
        fallback_to_while_loop: Has no effect.
        warn: Has no effect.

    Examples:
        >>> pair = tf.constant([1, 2, 3]), tf.constant([10])
        >>> tf.vectorized_map(lambda row: row[0] * row[1], pair).numpy()
        array([10, 20, 30], dtype=int32)
    """
    elems, count = _rows(fn, elems, "vectorized_map", broadcast=True)
    axes = [0 if x.shape[0] == count else None for x in nest.flatten(elems)]
    elems = nest.map_structure(lambda x: x if x.shape[0] == count else x[0], elems)
    rows, row_slots = carry.split(elems, "vectorized_map: elems")
    with keys.with_a_key():
        row_scope, numbers = keys.fork(), _row_numbers(count)
    slots = None

    def of_arrays(row: list[Any], number: Any) -> list[Any]:
        nonlocal slots
        with row_scope(number):
            arrays, slots = carry.split(fn(carry.join(row_slots, row)), "vectorized_map: a result")
        return arrays

    results = jax.vmap(of_arrays, (axes, 0))(rows, numbers)
    return carry.join(slots, results)
