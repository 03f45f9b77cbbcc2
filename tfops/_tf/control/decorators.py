"""The decorators: `function`, `custom_gradient` and `recompute_grad`."""

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any

import jax
import numpy as np
from jax import lax

from tfops._arrays.strings import StringArray
from tfops._core import trees
from tfops._core.dtypes import is_kind
from tfops._core.public import public
from tfops._jax import programs
from tfops._tf.control import carry
from tfops._tf.functions import ops
from tfops._tf.functions.spec import TensorSpec, conforming
from tfops._tf.state import keys, scope
from tfops._tf.values import nest
from tfops._tf.values.tensor import Tensor, dtype_of

Function = Callable[..., Any]


def _with_tensors(structure: Any) -> Any:
    """Arrays become tensors, and Python's values stay as they are."""

    def is_array(x: Any) -> bool:
        return isinstance(x, np.ndarray | jax.Array | StringArray)

    if not any(map(is_array, nest.flatten(structure))):
        return structure  # Not a copy, so that the function can fill a list or a dictionary.
    return nest.map_structure(lambda x: ops.convert_to_tensor(x) if is_array(x) else x, structure)


def _is_method(parameters: Iterable[str]) -> bool:
    return next(iter(parameters), None) in ("self", "cls")


def _conform_arguments(func: Function, specs: Any, args: Any, kwargs: Any) -> tuple[Any, Any]:
    """The arguments of a call, converted and checked as `input_signature` says."""
    call = inspect.signature(func).bind(*args, **kwargs)
    call.apply_defaults()
    skipped = 1 if _is_method(call.arguments) else 0
    given = list(call.args)
    if len(given) < skipped + len(specs):
        raise TypeError(f"function: input_signature has {len(specs)} entries, and the call fewer.")

    def convert(spec: Any, x: Any, what: str) -> Any:
        if isinstance(spec, TensorSpec):
            return conforming(x, spec, what)
        return nest.map_structure(lambda x, spec: conforming(x, spec, what), x, spec)

    for at, spec in enumerate(specs, skipped):
        given[at] = convert(spec, given[at], f"function: argument {at - skipped}")
    return given, call.kwargs


@public("tf")
def function(
    func: Function | None = None,
    input_signature: Any = None,
    autograph: bool = True,
    jit_compile: bool | None = None,
    reduce_retracing: bool = False,
    experimental_implements: Any = None,
    experimental_autograph_options: Any = None,
    experimental_attributes: Any = None,
    experimental_relax_shapes: Any = None,
    experimental_compile: bool | None = None,
    experimental_follow_type_hints: Any = None,
) -> Any:
    """Wraps `func` so that the arrays it is given, and the values it returns, become tensors.

    It builds no graph and has no autograph. The call is part of whatever transformation is around
    it, so static values stay static across it. Python's numbers are passed as they are, unless
    `input_signature` covers them.

    Args:
        func: The function to wrap. With None, the result is a decorator with these options.
        input_signature: A `TensorSpec`, or a nest of them, for each leading argument after any
            `self` or `cls`. Those arguments are converted and checked. None checks nothing.
        autograph: Has no effect. Write `tf.cond` and `tf.while_loop` for traced conditions.
        jit_compile: Whether an eager call is compiled with `jax.jit`, for which the arguments that
            are not tensors are static. Inside `tfops.port(..., random=True)` it is not compiled.
        reduce_retracing: Has no effect.
        experimental_implements: Has no effect.
        experimental_autograph_options: Has no effect.
        experimental_attributes: Has no effect.
        experimental_relax_shapes: Has no effect.
        experimental_compile: An older name for `jit_compile`.
        experimental_follow_type_hints: Has no effect.

    Examples:
        >>> @tf.function(input_signature=[tf.TensorSpec([None], tf.float32)])
        ... def double(x):
        ...     return 2 * x
        >>> double([1, 2]).numpy()
        array([2., 4.], dtype=float32)
    """

    def decorate(func: Function) -> Function:
        def in_graph(*args: Any, **kwargs: Any) -> Any:
            with scope.entered(is_graph=True):
                return carry.as_tensors(func(*args, **kwargs))

        @jax.jit(static_argnums=(0, 1))
        def compiled(tree: Any, others: Any, tensors: dict[int, Tensor]) -> Any:
            args, kwargs = tree.unflatten(tensors.get(at, x) for at, (_, x) in enumerate(others))
            return trees.flatten(in_graph(*args, **kwargs))

        @functools.wraps(func)
        def call(*args: Any, **kwargs: Any) -> Any:
            if input_signature is not None:
                args, kwargs = _conform_arguments(func, input_signature, args, kwargs)
            args, kwargs = tuple(map(_with_tensors, args)), _with_tensors(kwargs)
            wants_jit = jit_compile or experimental_compile
            # A cached program would repeat its random draws.
            if not wants_jit or keys.has_key() or not programs.is_eager():
                return in_graph(*args, **kwargs)
            leaves, tree = trees.flatten((args, kwargs), lambda x: isinstance(x, Tensor))
            tensors = {at: x for at, x in enumerate(leaves) if isinstance(x, Tensor)}
            # With their types, since jit's cache would take 1 for 1.0.
            others = tuple((type(x), None if at in tensors else x) for at, x in enumerate(leaves))
            results, structure = compiled(tree, others, tensors)
            return structure.unflatten(results)

        return call

    return decorate if func is None else decorate(func)


def _is_differentiable(x: Any) -> bool:
    return isinstance(x, Tensor) and is_kind(dtype_of(x._value), np.inexact)


def _with_rule(inputs: list[Any], result: Any, rule: Function) -> Any:
    """`result`, whose gradient for `inputs` is what `rule` says, and not that of its own ops."""
    outputs, slots = carry.split(result, "custom_gradient: the result")
    float_inputs = [at for at, x in enumerate(inputs) if _is_differentiable(x)]
    float_outputs = [at for at, y in enumerate(nest.flatten(result)) if _is_differentiable(y)]

    def gradients(cotangents: list[Any]) -> list[Any]:
        given = dict(zip(float_outputs, cotangents, strict=True))
        full = [
            given[at] if at in given else ops.zeros_like(y)._value for at, y in enumerate(outputs)
        ]
        found = nest.flatten(rule(*nest.flatten(carry.join(slots, full))))
        if len(found) != len(inputs):
            raise ValueError(
                f"custom_gradient: the gradient function gave {len(found)} values, but must give "
                f"one for each of the {len(inputs)} arguments."
            )
        return [_as_gradient(found[at], inputs[at]) for at in float_inputs]

    backward = carry.Traced(gradients, "custom_gradient", [outputs[at] for at in float_outputs])

    # The identity on the results `ys`, whose gradient goes to the inputs `xs` instead.
    @jax.custom_vjp
    def attach(xs: Any, ys: Any, closure: Any) -> Any:
        return ys

    attach.defvjp(
        lambda xs, ys, closure: (attach(xs, ys, closure), closure),
        lambda closure, cotangents: (backward(cotangents, closure=closure), None, None),
    )
    xs = [inputs[at]._value for at in float_inputs]
    ys = [lax.stop_gradient(outputs[at]) for at in float_outputs]
    for at, y in zip(float_outputs, attach(xs, ys, backward.closure), strict=True):
        outputs[at] = y
    return carry.join(slots, outputs)


def _as_gradient(value: Any, x: Tensor) -> Tensor:
    if value is None:
        return ops.zeros_like(x)
    return conforming(value, TensorSpec(x.shape, x.dtype), "custom_gradient: a gradient")


@public("tf")
def custom_gradient(f: Function | None = None) -> Any:
    """Decorates a function that returns both its result and the rule for its reverse gradient.

    Under a transformation it is a `jax.custom_vjp`, so it has no forward mode. Only positional
    arguments get a gradient: keyword arguments, and tensors that `f` closes over, get none.

    Args:
        f: A function that gives a pair of its result and a rule. The rule takes the gradient of
            each tensor in the result. It gives a gradient, or None for zeros, for each tensor in
            the positional arguments after any `self` or `cls`. If `f` is None, the decorator itself
            is returned.

    Examples:
        >>> @tf.custom_gradient
        ... def round_through(x):
        ...     return tf.round(x), lambda upstream: upstream
        >>> jax.grad(tfops.port(round_through))(0.3)
        Array(1., dtype=float32)
    """
    if f is None:
        return custom_gradient

    skipped = 1 if _is_method(inspect.signature(f).parameters) else 0

    @functools.wraps(f)
    def call(*args: Any, **kwargs: Any) -> Any:
        args = carry.as_tensors(args)
        result, rule = f(*args, **kwargs)
        result = carry.as_tensors(result)
        own_scope = keys.fork()

        def rule_with_draws(*upstream: Tensor) -> Any:
            with own_scope():
                return rule(*upstream)

        if programs.is_eager():
            return result
        return _with_rule(nest.flatten(args[skipped:]), result, rule_with_draws)

    return call


@public("tf")
def recompute_grad(f: Function) -> Function:
    """Makes the gradient run `f` again, which saves the memory of its intermediate values.

    Under a transformation it is `jax.checkpoint`. The second run makes the same random draws as the
    first.

    Args:
        f: A function that gives a tensor, or a nest of them.

    Examples:
        >>> square = tf.recompute_grad(lambda x: x * x)
        >>> jax.grad(tfops.port(square))(jnp.float32(3))
        Array(6., dtype=float32)
    """

    @functools.wraps(f)
    def call(*args: Any, **kwargs: Any) -> Any:
        own_scope = keys.fork()

        def run() -> Any:
            with own_scope():
                return f(*args, **kwargs)

        if programs.is_eager():
            return carry.as_tensors(run())
        traced = carry.Traced(run, "recompute_grad: the result")
        arrays = jax.checkpoint(lambda closure: traced(closure=closure))(traced.closure)
        return carry.join(traced.slots, arrays)

    return call
