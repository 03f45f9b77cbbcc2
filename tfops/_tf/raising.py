"""How a failed check stops a compiled program: by a callback in the failing branch of a `cond`.

If one device stopped alone, the others would wait for it in their next collective, until XLA
aborted the process. So all of them take the branch, meet there, and raise. Inside a branch or a
loop of a `shard_map` they may have parted ways and cannot meet, so there the failure is logged.
"""

import dataclasses
import functools
import logging
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax._src.debugging import DebugEffect
from jax.extend import core
from jax.interpreters import mlir
from jax.sharding import AbstractMesh, NamedSharding
from jaxlib.mlir import ir

from tfops._tf import x64
from tfops._tf.errors import InvalidArgumentError

Show: TypeAlias = Callable[..., Sequence[Any]]


@dataclasses.dataclass(frozen=True)
class _Checking(DebugEffect):
    """Is allowed wherever a print is.

    An exported program stores the names of its effects, so this one takes that of a class of JAX's
    own. The program can then be loaded without tfops.
    """

    __module__, __qualname__ = "jax._src.ffi", "FfiEffect"


def with_effect(name: str) -> core.Primitive:
    """A primitive that has no results, and stays in a program all the same."""
    primitive = core.Primitive(name)
    primitive.multiple_results = True
    primitive.def_effectful_abstract_eval(lambda *_, **__: ([], {_Checking()}))
    return primitive


def fail(message: str, *values: Any) -> NoReturn:
    raise InvalidArgumentError(None, None, message.format(*map(np.asarray, values)))


def _log(message: str, *values: Any) -> tuple[()]:
    logging.getLogger("tfops").error(message.format(*values))
    return ()


def lower(context: Any, *arrays: Any, message: str, show: Show) -> Any:
    """The lowering of a check, whose operands are whether it holds and those of `show`."""
    if context.module_context.lowering_parameters.for_export:
        return []
    axes = context.module_context.axis_context
    mesh = context.avals_in[0].sharding.mesh
    if isinstance(axes, mlir.SPMDAxisContext):
        mesh = jax.sharding.get_abstract_mesh()
    elif mesh.empty:
        mesh = AbstractMesh((axes.num_devices,), ("devices",))
    can_meet = mesh.size == 1 or not mesh.manual_axes or _all_get_here()
    report = functools.partial(fail if can_meet else _log, message)
    rule = functools.partial(_run, report, show, mesh, can_meet)
    with jax.enable_x64(jax.enable_x64.value or any(map(x64.is_wide, context.avals_in))):
        return mlir.lower_fun(rule)(context, *arrays)


def _all_get_here() -> bool:
    """Whether the code being emitted is in the body of a `shard_map`, and in no branch or call."""
    return ir.InsertionPoint.current.block.owner.name == "sdy.manual_computation"


def _run(
    report: Any, show: Show, mesh: AbstractMesh, can_meet: bool, holds: Array, *operands: Array
) -> list[Array]:
    manual = mesh.manual_axes if can_meet else ()
    others = tuple(name for name in mesh.axis_names if name not in mesh.manual_axes)

    def on_each_device(holds: Array, *operands: Array) -> list[Array]:
        values = show(*operands)
        if can_meet and mesh.size > 1:
            verdicts, *values = lax.all_gather((holds, *values), mesh.axis_names)
            values = [x[jnp.argmin(verdicts)] for x in (verdicts, *values)]
            return _callback_p.bind(*values, callback=lambda _, *shown: report(*shown))
        return _callback_p.bind(*values, callback=report)

    def on_failure() -> list[Array]:
        if not others or (mesh.size == 1 and not mesh.manual_axes):
            return on_each_device(holds, *operands)
        whole = [holds, *operands]
        if mesh.explicit_axes:
            whole = jax.reshard(whole, NamedSharding(mesh, jax.P()))
        specs: Any = {"in_specs": jax.P(), "out_specs": [], "check_vma": False}
        return jax.shard_map(on_each_device, mesh=mesh, axis_names={*others}, **specs)(*whole)

    all_hold = lax.pmin(holds.astype(np.int32), manual) > 0 if manual else holds
    return lax.cond(all_hold, list, on_failure)


def _lower_callback(context: Any, *values: Any, callback: Callable[..., Any]) -> Any:
    # `jax.debug.callback` would run on one device only, log the error as well, and narrow values.
    emit = functools.partial(mlir.emit_python_callback, has_side_effect=True)
    return emit(context, callback, None, values, context.avals_in, [])[0]


_callback_p = with_effect("tfops_callback")
mlir.register_lowering(_callback_p, _lower_callback, cacheable=False)
