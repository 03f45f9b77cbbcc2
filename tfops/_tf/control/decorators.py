"""The decorators that change a gradient: `custom_gradient` and `recompute_grad`."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax import lax

from tfops._core.dtypes import is_kind
from tfops._core.public import public
from tfops._jax import programs
from tfops._tf.control import carry
from tfops._tf.control.function import is_method
from tfops._tf.control.tape import conjugate
from tfops._tf.functions import ops
from tfops._tf.functions.spec import TensorSpec, conforming
from tfops._tf.state import keys, ledgers, recording
from tfops._tf.values import nest
from tfops._tf.values.tensor import Tensor, as_array, dtype_of, wrap

Function = Callable[..., Any]


def _is_differentiable(x: Any) -> bool:
    return isinstance(x, Tensor) and is_kind(dtype_of(x._value), np.inexact)


def _with_rule(inputs: list[Any], result: Any, rule: Function) -> Any:
    """`result`, whose gradient for `inputs` is what `rule` says, and not that of its own ops."""
    outputs, slots = carry.split(result, "custom_gradient: the result")
    float_inputs = [at for at, x in enumerate(inputs) if _is_differentiable(x)]
    float_outputs = [at for at, y in enumerate(nest.flatten(result)) if _is_differentiable(y)]
    xs = [inputs[at]._value for at in float_inputs]

    def pull(cotangents: list[Any]) -> list[Any]:
        given = dict(zip(float_outputs, cotangents, strict=True))
        full = [
            ops.zeros_like(y)._value if given.get(at) is None else given[at]
            for at, y in enumerate(outputs)
        ]
        found = nest.flatten(rule(*map(conjugate, nest.flatten(carry.join(slots, full)))))
        if len(found) != len(inputs):
            raise ValueError(
                f"custom_gradient: the gradient function gave {len(found)} values, but must give "
                f"one for each of the {len(inputs)} arguments."
            )
        return [_as_cotangent(found[at], inputs[at]) for at in float_inputs]

    # Eagerly only a tape can ask, and the rule may then read values, as they are at that time.
    attached = recording.with_own_gradient if programs.is_eager() else _with_custom_vjp
    ys = attached(xs, [outputs[at] for at in float_outputs], pull)
    changed = dict(enumerate(outputs)) | dict(zip(float_outputs, ys, strict=True))
    return carry.join(slots, [*changed.values()])


def _with_custom_vjp(xs: list[Any], ys: list[Any], pull: Function) -> list[Any]:
    backward = carry.Traced(pull, "custom_gradient", ys)

    # The identity on the results `ys`, whose gradient goes to the inputs `xs` instead.
    @jax.custom_vjp
    def attach(xs: Any, ys: Any, closure: Any) -> Any:
        return ys

    attach.defvjp(
        lambda xs, ys, closure: (attach(xs, ys, closure), closure),
        lambda closure, cotangents: (backward(cotangents, closure=closure), None, None),
    )
    if backward.assigned:
        raise TypeError("custom_gradient: the gradient function cannot assign to a variable.")
    return attach(xs, [*map(lax.stop_gradient, ys)], backward.closure)


def _takes_variables(rule: Function) -> bool:
    parameters = inspect.signature(rule).parameters.values()
    return any(p.name == "variables" or p.kind == p.VAR_KEYWORD for p in parameters)


def _as_cotangent(value: Any, x: Tensor) -> Any:
    if value is None:
        return None
    gradient = conforming(value, TensorSpec(x.shape, x.dtype), "custom_gradient: a gradient")
    return as_array(conjugate(gradient)._value)


@public("tf")
def custom_gradient(f: Function | None = None) -> Any:
    """Decorates a function that returns both its result and the rule for its reverse gradient.

    Under a transformation it is a `jax.custom_vjp`, so it has no forward mode. Keyword
    arguments, and tensors that `f` closes over, get no gradient.

    Args:
        f: A function that gives a pair of its result and a rule. The rule takes the gradient of
            each tensor in the result. It gives a gradient, or None, for each tensor in
            the positional arguments after any `self` or `cls`. If `f` reads trainable variables,
            the rule also takes them as `variables`, and gives a pair of those gradients and theirs.
            If `f` is None, the decorator itself is returned.

    Examples:
        >>> @tf.custom_gradient
        ... def round_through(x):
        ...     return tf.round(x), lambda upstream: upstream
        >>> jax.grad(tfops.port(round_through))(0.3)
        Array(1., dtype=float32)
    """
    if f is None:
        return custom_gradient

    skipped = 1 if is_method(inspect.signature(f).parameters) else 0

    @functools.wraps(f)
    def call(*args: Any, **kwargs: Any) -> Any:
        args = carry.as_tensors(args)
        with ledgers.Reads().opened() as reads:
            result, rule = f(*args, **kwargs)
        result = carry.as_tensors(result)
        variables = [each.variable for each in reads.first_values if each.variable.trainable]
        if variables and not _takes_variables(rule):
            raise TypeError(
                "custom_gradient: the function reads trainable variables, so its gradient function "
                "must take `variables`, and give a pair: the arguments' gradients, and theirs."
            )
        with keys.with_a_key():
            own_scope = keys.fork()

        def full_rule(*upstream: Tensor) -> Any:
            with own_scope():
                return rule(*upstream, variables=variables) if variables else rule(*upstream)

        if programs.is_eager() and not recording.is_on():
            return result
        values = [wrap(reads.first_values[ledgers.Key(each)]) for each in variables]
        return _with_rule(nest.flatten(args[skipped:]) + values, result, full_rule)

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
        return traced.finish(traced.slots, arrays)

    return call
