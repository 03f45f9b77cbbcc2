"""Primitives that give nothing, and stay in a program for what they do when it runs."""

import dataclasses
from collections.abc import Callable
from typing import Any

import jax
from jax.interpreters import mlir
from jax.sharding import AbstractMesh

from tfops._jax.fallbacks import fallback
from tfops._jax.lowering import device_count, lower_each_time
from tfops._jax.primitives import Primitive

(_printing,) = jax.make_jaxpr(lambda: jax.debug.callback(print))().effects


@dataclasses.dataclass(frozen=True)
class _Checking(type(_printing)):  # type: ignore[misc]
    """Is allowed wherever a print is.

    An exported program stores the names of its effects, so this one takes that of a class of JAX's
    own. The program can then be loaded without tfops.
    """

    __module__, __qualname__ = "jax._src.ffi", "FfiEffect"


def with_effect(name: str) -> Primitive:
    primitive = Primitive(name)
    primitive.multiple_results = True
    primitive.def_effectful_abstract_eval(lambda *_, **__: ([], {_Checking()}))
    return primitive


def lower_unless_exported(primitive: Primitive, lower: Callable[..., Any]) -> None:
    """Lowers a primitive that calls Python, which an exported program cannot do.

    Besides the parameters, the JAX function `lower` gets the `mesh` of the program's devices, and
    `together`: whether all of them are sure to get here.
    """

    def rule(context: Any, *arrays: Any, **params: Any) -> Any:
        if _is_for_export(context):
            return []
        mesh = _mesh(context)
        together = mesh.size == 1 or not mesh.manual_axes or _is_body_of_shard_map()
        is_wide = any(x.dtype != jax.dtypes.canonicalize_dtype(x.dtype) for x in context.avals_in)
        with jax.enable_x64(jax.enable_x64.value or is_wide):
            return mlir.lower_fun(lower)(context, *arrays, mesh=mesh, together=together, **params)

    lower_each_time(primitive, rule)


@fallback(False)
def _is_for_export(context: Any) -> bool:
    return context.module_context.lowering_parameters.for_export


def _mesh(context: Any) -> AbstractMesh:
    if (mesh := jax.sharding.get_abstract_mesh()).manual_axes:
        return mesh
    mesh = context.avals_in[0].sharding.mesh
    return AbstractMesh((device_count(context),), ("devices",)) if mesh.empty else mesh


@fallback(False)
def _is_body_of_shard_map() -> bool:
    """Whether the code being emitted is in a `shard_map`, and in no branch or call inside it."""
    from jaxlib.mlir import ir

    return ir.InsertionPoint.current.block.owner.name == "sdy.manual_computation"


def call_on_each_device(callback: Callable[..., Any], *values: jax.Array) -> list[jax.Array]:
    """`jax.debug.callback` would run on one device only, log any error too, and narrow values."""
    return _callback_p.bind(*values, callback=callback)


def _lower_as_debugging(context: Any, *values: Any, callback: Callable[..., Any]) -> Any:
    return mlir.lower_fun(lambda *xs: jax.debug.callback(callback, *xs) or [])(context, *values)


@fallback(_lower_as_debugging)
def _lower_callback(context: Any, *values: Any, callback: Callable[..., Any]) -> Any:
    arguments: Any = context, callback, None, values, context.avals_in, []
    return mlir.emit_python_callback(*arguments, has_side_effect=True)[0]


_callback_p = with_effect("tfops_callback")
lower_each_time(_callback_p, _lower_callback)


@fallback(None)
def define_as_check(primitive: Primitive, describe: Callable[..., tuple[Any, ...]]) -> None:
    """Under `checkify`, makes a failure a value. `describe` gives `checkify.check`'s arguments."""
    from jax._src.checkify import checkify_jaxpr, error_checks
    from jax.experimental.checkify import Error, check, user_checks

    def rule(*args: Any, **params: Any) -> Any:
        at = next(i for i, x in enumerate(args) if isinstance(x, Error))
        context, (error, enabled, *arrays) = args[:at], args[at:]
        if not user_checks <= enabled:
            return error, primitive.bind(*arrays, **params)
        program = jax.make_jaxpr(lambda *xs: check(*describe(*xs, **params)))(*arrays)
        return checkify_jaxpr(*context, program, enabled, error, *arrays)[0], []

    error_checks[primitive] = rule
