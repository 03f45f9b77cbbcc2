"""How a failed check stops a compiled program: by a callback in the failing branch of a `cond`.

If one device stopped alone, the others would wait for it in their next collective, until XLA
aborted the process. So all of them take the branch, meet there, and raise. Inside a branch or a
loop of a `shard_map` they may have parted ways and cannot meet, so there the failure is logged.
"""

import functools
import logging
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.sharding import AbstractMesh, NamedSharding

from tfops._jax.effects import call_on_each_device
from tfops._tf.state.errors import InvalidArgumentError

Show: TypeAlias = Callable[..., Sequence[Any]]


def fail(message: str, *values: Any) -> NoReturn:
    raise InvalidArgumentError(None, None, message.format(*map(np.asarray, values)))


def _log(message: str, *values: Any) -> tuple[()]:
    logging.getLogger("tfops").error(message.format(*values))
    return ()


def raise_unless(
    holds: Array, *operands: Array, message: str, show: Show, mesh: AbstractMesh, together: bool
) -> list[Array]:
    """What a check is lowered as."""
    report = functools.partial(fail if together else _log, message)
    manual = mesh.manual_axes if together else ()
    others = tuple(name for name in mesh.axis_names if name not in mesh.manual_axes)

    def on_each_device(holds: Array, *operands: Array) -> list[Array]:
        values = show(*operands)
        if together and mesh.size > 1:
            verdicts, *values = lax.all_gather((holds, *values), mesh.axis_names)
            values = [x[jnp.argmin(verdicts)] for x in (verdicts, *values)]
            return call_on_each_device(lambda _, *shown: report(*shown), *values)
        return call_on_each_device(report, *values)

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
