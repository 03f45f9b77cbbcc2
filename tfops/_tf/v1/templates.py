"""What is built on `get_variable`: `make_template` and `layers.dense`."""

import functools
from typing import Any

from tfops._core.messages import brief
from tfops._core.public import public
from tfops._tf.functions import ops
from tfops._tf.state import graph
from tfops._tf.v1 import fillers
from tfops._tf.v1.declarations import V1, Function
from tfops._tf.v1.variable_scopes import VariableScope, get_variable, variable_scope
from tfops._tf.values.tensor import Tensor
from tfops._tf.variables.module import Module


class Template(Module):
    """A function that makes its variables at its first call, and from then on holds them."""

    def __init__(self, func: Function, name: str, scope: variable_scope, opens_now: bool) -> None:
        self.func, self._name, self._opener = func, name, scope
        self.variable_scope: VariableScope | None = None
        self._is_built, self._replay = False, graph.Replay()
        self._variables: list[Any] = []
        if opens_now:
            self._own_scope()

    def _own_scope(self) -> VariableScope:
        if self.variable_scope is None:
            with self._opener as opened:
                self.variable_scope = opened
        return self.variable_scope

    @property
    def variable_scope_name(self) -> str | None:
        return None if self.variable_scope is None else f"{self.variable_scope.name}/"

    @property
    def global_variables(self) -> tuple[Any, ...]:
        return self.variables

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # A first call that fails, as a trace of it may, leaves variables for the next to find.
        with variable_scope(self._own_scope(), reuse=self._is_built) as scope, self._replay.run():
            result = self.func(*args, **kwargs)
        if not self._is_built:
            self._variables, self._is_built = scope.global_variables(), True
        return result


@public(V1)
def make_template(
    name_: str,
    func_: Function,
    create_scope_now_: bool = False,
    unique_name_: str | None = None,
    custom_getter_: Function | None = None,
    **kwargs: Any,
) -> Any:
    """Wraps a function that uses `get_variable`, so that all its calls share their variables.

    The result is a `tf.Module`, whose `variables` are there after its first call.

    Args:
        name_: The name of its variable scope, with a number after it if it is taken.
        func_: The function.
        create_scope_now_: Whether that scope is below the one open now, or that at the first call.
        unique_name_: A name for the scope that is used as it is.
        custom_getter_: As in `variable_scope`.
        **kwargs: Arguments for each call of `func_`.

    Examples:
        >>> v1 = tf.compat.v1
        >>> project = v1.make_template("project", v1.layers.dense, units=3)
        >>> project(tf.ones([1, 2])).shape
        TensorShape([1, 3])
        >>> list(tfops.purify(project)[0]["trainable"])
        ['project/dense/kernel', 'project/dense/bias']
        >>> v1.reset_default_graph()
    """
    if name_ is None:
        raise ValueError("make_template: name_ must be a string, but is None.")
    if not callable(func_):
        raise TypeError(f"make_template: func_ must be a function, but is {brief(func_)}.")
    scope = variable_scope(unique_name_, name_, custom_getter=custom_getter_)
    func = functools.partial(func_, **kwargs) if kwargs else func_
    return Template(func, name_, scope, create_scope_now_)


@public(f"{V1}.layers")
def dense(
    inputs: Any,
    units: int,
    activation: Function | None = None,
    use_bias: bool = True,
    kernel_initializer: Any = None,
    bias_initializer: Any = fillers.zeros,
    kernel_regularizer: Function | None = None,
    bias_regularizer: Function | None = None,
    activity_regularizer: None = None,
    kernel_constraint: Function | None = None,
    bias_constraint: Function | None = None,
    trainable: bool = True,
    name: str | None = None,
    reuse: Any = None,
) -> Tensor:
    """Returns `activation(inputs @ kernel + bias)`, with `units` elements along the last axis.

    The two variables come from `get_variable`, in a scope called `name`, or by default "dense".
    `activity_regularizer` must be None.
    """
    if activity_regularizer is not None:
        raise ValueError("layers.dense: add activity_regularizer(result) to the loss yourself.")
    if not (activation is None or callable(activation)):
        raise TypeError(f"layers.dense: activation must be a function, not {brief(activation)}.")
    x = ops.convert_to_tensor(inputs)
    if x.ndim < 2:
        raise ValueError(f"layers.dense: inputs needs two axes or more, but has shape {x.shape}.")

    def weight(name: str, shape: list[Any], start: Any, loss: Any, constraint: Any) -> Any:
        return get_variable(name, shape, x.dtype, start, loss, trainable, constraint=constraint)

    with variable_scope(name or ("dense" if reuse else None), "dense", reuse=reuse):
        shape = [x.shape[-1], int(units)]
        y = x @ weight("kernel", shape, kernel_initializer, kernel_regularizer, kernel_constraint)
        if use_bias:
            y += weight("bias", shape[1:], bias_initializer, bias_regularizer, bias_constraint)
        return y if activation is None else activation(y)
