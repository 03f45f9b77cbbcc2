"""`cond`, `case` and `switch_case`. A predicate that is static runs only its own branch."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from jax import Array, lax

from tfops._core.messages import brief
from tfops._core.public import public
from tfops._tf.control import carry
from tfops._tf.functions import ops
from tfops._tf.functions.assertions import Assert
from tfops._tf.functions.helpers import optional_scope
from tfops._tf.state import graph, keys, rows, scope
from tfops._tf.values.tensor import Tensor, as_array, static_value

Branch: TypeAlias = Callable[[], Any]

_ON_SHAPES = "Pad the smaller one with tf.pad, or compute the predicate from shapes and constants."


def as_predicate(value: Any, what: str) -> Tensor:
    """`value` as a boolean scalar. A number counts as true unless it is 0."""
    tensor = value if isinstance(value, Tensor) else ops.convert_to_tensor(value)
    if tensor.shape.num_elements() != 1:
        raise ValueError(
            f"{what} must be one value, but has shape {tensor.shape}. To choose element by "
            "element, use tf.where."
        )
    tensor = ops.reshape(tensor, []) if tensor.ndim else tensor
    return tensor if tensor.dtype.is_bool else tensor != 0


def _choose(choice: Tensor, branches: Sequence[Any], op: str) -> Any:
    """Runs the branch at the index `choice`. A boolean picks the first if true, else the second."""
    if not all(map(callable, branches)):
        raise TypeError(f"{op}: each branch must be a function, but they are {brief(branches)}.")
    branch_scope, branches = keys.fork(), [*map(graph.replayed, branches)]

    def run(branch: Branch) -> Any:
        with branch_scope():
            return carry.as_tensors(branch())

    if (known := static_value(choice)) is not None:
        return run(branches[int(not known if choice.dtype.is_bool else known)])

    what = f"{op}: the branches' results"

    def trace_all() -> list[carry.Traced]:
        return [carry.Traced(functools.partial(run, branch), what) for branch in branches]

    with scope.attempt() as roll_back:
        traced = trace_all()
        # A later branch may have written to the `TensorArray` of an earlier one.
        if any(carry.lacks_buffer(each.slots) for each in traced):
            roll_back()
            traced = trace_all()
    slots = traced[0].slots
    for each in traced:
        slots = carry.unified(slots, each.slots, what, _ON_SHAPES)
    assigned = [*dict.fromkeys(variable for each in traced for variable in each.assigned)]
    for each in traced:
        each.assign_as(assigned)
    layouts = carry.widest([each.layouts for each in traced])
    for each in traced:
        each.layouts = layouts
    index = as_array(choice._value)
    if choice.dtype.is_bool:
        return traced[0].finish(slots, lax.cond(index, *map(_guarded, traced, (index, ~index))))
    calls = [_guarded(each, index == at) for at, each in enumerate(traced)]
    return traced[0].finish(slots, lax.switch(index, calls))


def _guarded(branch: carry.Traced, is_taken: Array) -> Branch:
    if not rows.needs_guard(branch.program):
        return branch
    return lambda: rows.guarded(lambda closure: branch(closure=closure), branch.closure, is_taken)


def unpacked(result: Any) -> Any:
    """A list or tuple of one as its only entry, which is what TensorFlow gives unless `strict`."""
    return result[0] if type(result) in (list, tuple) and len(result) == 1 else result


@public("tf")
def cond(
    pred: Any,
    true_fn: Branch | None = None,
    false_fn: Branch | None = None,
    name: str | None = None,
) -> Any:
    """Returns `true_fn()` if `pred` holds, and otherwise `false_fn()`.

    If `pred` is static, only its branch is called. If it is traced, both are traced for a
    `lax.cond`, and must give nests of the same shapes and dtypes.

    Args:
        pred: A boolean with one element. A number counts as true unless it is 0.
        true_fn: A function of no arguments that gives a tensor, or a nest of them.
        false_fn: The same, for when `pred` is false. Both functions must be given.
        name: Opens a `jax.named_scope`.

    Examples:
        >>> clip = tfops.port(lambda x: tf.cond(x > 1, lambda: 1.0, lambda: x))
        >>> jax.jit(clip)(jnp.float32(3))
        Array(1., dtype=float32)
    """
    with optional_scope(name):
        return _choose(as_predicate(pred, "cond: pred"), [true_fn, false_fn], "cond")


@public("tf")
def case(
    pred_fn_pairs: Any,
    default: Branch | None = None,
    exclusive: bool = False,
    strict: bool = False,
    name: str | None = None,
) -> Any:
    """Returns the result of the first function whose predicate holds, or else that of `default`.

    It is a chain of `tf.cond`, so the branches that traced predicates choose between must give the
    same shapes and dtypes.

    Args:
        pred_fn_pairs: A list of pairs of a predicate and a function of no arguments.
        default: The function for when no predicate holds. With None, it is asserted that one does.
        exclusive: Whether to assert that at most one predicate holds.
        strict: Whether a result that is a list or tuple of one entry stays so. By default the
            entry itself is returned.
        name: Opens a `jax.named_scope`.

    Examples:
        >>> x = tf.constant(5)
        >>> int(tf.case([(x < 0, lambda: -1), (x > 0, lambda: 1)], default=lambda: 0))
        1
    """
    pairs = list(pred_fn_pairs.items() if isinstance(pred_fn_pairs, Mapping) else pred_fn_pairs)
    if not pairs and default is None:
        raise ValueError(
            "case: give at least one pair of a predicate and a function, or a default."
        )
    predicates = [as_predicate(pred, "case: a predicate") for pred, _ in pairs]
    if pairs and (exclusive or default is None):
        count = ops.reduce_sum(ops.cast(predicates, ops.int32))
        if exclusive:
            Assert(count <= 1, ["case: more than one predicate holds, though exclusive=True."])
        if default is None:
            Assert(count > 0, ["case: no predicate holds, and there is no default."])
    branches = [function for _, function in pairs] + ([] if default is None else [default])

    def choose(at: int) -> Any:
        if at == len(branches) - 1:
            return carry.as_tensors(branches[at]())
        return _choose(predicates[at], [branches[at], lambda: choose(at + 1)], "case")

    with optional_scope(name):
        return choose(0) if strict else unpacked(choose(0))


@public("tf")
def switch_case(
    branch_index: Any, branch_fns: Any, default: Branch | None = None, name: str | None = None
) -> Any:
    """Returns the result of the function in `branch_fns` that `branch_index` picks.

    If the index is traced, every branch is traced, and all must give the same shapes and dtypes.
    Unlike in `lax.switch`, a negative index runs the default and not the first branch.

    Args:
        branch_index: An integer scalar.
        branch_fns: A list of functions of no arguments. It may instead pair indices with functions,
            as a dictionary or a list of pairs. The indices must count from 0 with no gap.
        default: The function for an index that is out of range. None means the last branch.
        name: Opens a `jax.named_scope`.

    Examples:
        >>> int(tf.switch_case(7, [lambda: 10, lambda: 20], default=lambda: -1))
        -1
    """
    entries = list(branch_fns.items() if isinstance(branch_fns, Mapping) else branch_fns)
    numbered: dict[int, Any] = dict(enumerate(entries) if all(map(callable, entries)) else entries)
    if not entries or numbered.keys() != {*range(len(entries))}:
        raise ValueError(
            f"switch_case: branch_fns must count from 0 with no gap, not {brief([*numbered])}."
        )
    branches = [numbered[at] for at in sorted(numbered)] + ([] if default is None else [default])
    index = ops.convert_to_tensor(branch_index)
    if index.ndim or not index.dtype.is_integer:
        raise TypeError(f"switch_case: branch_index must be one integer, but is {index}.")
    with optional_scope(name):
        index = ops.where((index >= 0) & (index < len(entries)), index, len(branches) - 1)
        return _choose(ops.cast(index, ops.int32), branches, "switch_case")
