"""Sees each primitive that a function binds, while the function runs under its caller's trace.

There are no tracers of our own. So whatever the function returns or stores is the caller's, and
libraries that ask which trace they are under, as Flax does, find no change.
"""

import contextlib
import dataclasses
import functools
import os
import types
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

import jax
import numpy as np
from jax.extend import core, source_info_util

from tfops._jax import programs
from tfops._jax.equations import Equation, Jaxpr, Source, interpret
from tfops._jax.fallbacks import fallback
from tfops._jax.tracers import INPUT, untraced


def hide_from_sources(file: str) -> None:
    """Makes an op that is bound here, or in the folder of `file`, keep the user's source line."""
    for path in (__file__, file):
        source_info_util.register_exclusion(os.path.dirname(path))


@dataclasses.dataclass
class Call:
    """A primitive that holds Python functions: the one that it calls, and then any derivatives."""

    primitive: core.Primitive
    functions: tuple[Any, ...]
    params: dict[str, Any]
    container: Any = None  # `shard_map` gives its results in one of JAX's own.
    is_staged: bool = False

    @property
    @fallback("function")
    def name(self) -> str:
        return self.functions[0].debug_info.func_name

    def bind(self, *args: Any) -> list[Any]:
        results = self.primitive.bind(*args, subfuns=self.functions, **self.params)
        if not isinstance(results, list | tuple):
            self.container = results.map(lambda _: None)
        return list(results)

    def stage(self, *args: Any) -> Jaxpr:
        """The call as a program, which is then run in place of `bind`."""
        self.is_staged = True
        return programs.trace(self.bind, *args).jaxpr

    def finish(self, results: list[Any]) -> Any:
        # JAX expects that either a function or its derivative has been traced, and not both.
        for derivative in self.functions[1:] if self.is_staged else ():
            for store in filter(None, derivative.stores):
                store.reset()
        return results if self.container is None else self.container.update(results)


class Handler(Protocol):
    """Is called under the caller's trace, in place of binding."""

    def operand(self, x: Any) -> Any: ...
    def primitive(self, primitive: core.Primitive, args: list[Any], params: Any) -> Any: ...
    def call(self, call: Call, args: list[Any]) -> list[Any]: ...


class _Intercepting:
    """A trace that is its parent in all but how it processes a primitive."""

    def __init__(self, parent: Any, handler: Handler) -> None:
        self.parent_trace, self._handler = parent, handler

    def __getattr__(self, name: str) -> Any:
        return getattr(self.parent_trace, name)

    def _operands(self, args: Sequence[Any]) -> list[Any]:
        return [*map(self._handler.operand, args)]

    def stage_value(self, value: Any) -> Any:
        return self.parent_trace.stage_value(self._handler.operand(value))

    def process_primitive(self, primitive: Any, args: Sequence[Any], params: Any) -> Any:
        with core.set_current_trace(self.parent_trace):
            return self._handler.primitive(primitive, self._operands(args), params)

    def _process_call(self, primitive: Any, *functions_and_args: Any, **params: Any) -> Any:
        *functions, args = functions_and_args
        call = Call(primitive, tuple(functions), params)
        with core.set_current_trace(self.parent_trace):
            return call.finish(self._handler.call(call, self._operands(args)))

    process_custom_jvp_call = process_custom_vjp_call = process_shard_map = _process_call


def _innermost_trace() -> Any:
    with core.take_current_trace() as trace:
        return trace


def staging_frame() -> Any:
    """What collects the equations of the program that is being staged, or None."""
    trace = _innermost_trace()
    while trace is not None and not hasattr(getattr(trace, "frame", None), "auto_dce"):
        trace = getattr(trace, "parent_trace", None)
    return trace and trace.frame


@fallback(False)
def is_staging() -> bool:
    """Whether ops are being written into a program, as under `jit`, and not run one by one."""
    return staging_frame() is not None


@contextlib.contextmanager
def intercepted(handler: Handler) -> Iterator[None]:
    """Gives `handler` the primitives that are bound in the block. `is_staging` must hold.

    An equation that is staged in the block is dropped once nothing refers to its results.
    """
    frame = staging_frame()
    dropped_before, frame.auto_dce = frame.auto_dce, True
    try:
        with observed(handler):
            yield
    finally:
        frame.auto_dce = dropped_before


def observed(handler: Handler) -> contextlib.AbstractContextManager[Any]:
    """Gives `handler` the primitives that are bound in the block, eagerly too."""
    trace: Any = _Intercepting(_innermost_trace(), handler)
    if programs.is_eager():  # Or else a jitted function that has run before would bind nothing.
        trace._weakref = weakref.ref(programs.Observed)
    return core.set_current_trace(trace)


@functools.cache
def sees_compiled_calls() -> bool:
    """Whether `observed` eager code shows each call of a jitted function, even a cached one."""
    seen = []

    def note(primitive: Any, args: list[Any], params: Any) -> Any:
        seen.append(primitive)
        return primitive.bind(*args, **params)

    counter: Any = types.SimpleNamespace(operand=lambda x: x, primitive=note)
    with untraced():
        x = (function := jax.jit(lambda x: x))(jax.device_put(np.float32(0)))
        function(x)
        with observed(counter):
            function(x), function(x)
    return len(seen) == 2


def this_trace() -> Callable[[], contextlib.AbstractContextManager[Any]]:
    """A function whose block binds under the present trace, from any trace inside it."""
    trace = _innermost_trace()
    return lambda: core.set_current_trace(trace)


def with_inputs_on_demand(
    function: Callable[[Callable[[Any], jax.Array]], Any],
) -> tuple[Jaxpr, list[Any]]:
    """As `programs.closed_over`, for a function that asks for each input when it needs one.

    It is given a function from a type to a new input. Those that it reads are in the closure.
    """
    found = []

    def around() -> None:
        outside = this_trace()

        def new_input(kind: Any) -> jax.Array:
            with outside():
                return _input_p.bind(kind=kind)

        found.append(programs.closed_over(lambda: function(new_input)))

    jax.make_jaxpr(around)()
    return found[0]


_input_p = core.Primitive(INPUT)
_input_p.def_abstract_eval(lambda kind: kind)


def here() -> Source:
    """Where the user's code is now, as an equation's `source_info`."""
    return source_info_util.current()


def equation(primitive: core.Primitive, args: Sequence[Any], params: Any) -> Equation:
    """The equation that binding `primitive` here would stage."""
    types = [*map(jax.typeof, args)]
    results, effects = primitive.abstract_eval(*types, **params)
    results = results if primitive.multiple_results else [results]
    invars, outvars = ([*map(core.Var, avals)] for avals in (types, results))
    return core.JaxprEqn(invars, outvars, primitive, params, effects, here(), None)


def walk(
    jaxpr: Jaxpr,
    operands: Sequence[Any],
    step: Callable[[Equation, list[Any]], Sequence[Any]],
    lift: Callable[[jax.Array], Any],
) -> list[Any]:
    """As `interpret`, on the live equations alone, each with its source line, names and context."""

    def step_in_place(eqn: Equation, xs: list[Any]) -> Sequence[Any]:
        names = source_info_util.current_name_stack() + eqn.source_info.name_stack
        source = source_info_util.user_context(eqn.source_info.traceback, name_stack=names)
        with source, eqn.ctx.manager:
            return step(eqn, xs)

    return interpret(jaxpr, operands, step_in_place, lift, programs.pruned(jaxpr).eqns)
