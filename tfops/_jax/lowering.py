"""Lowerings for the CPU, and what they can learn of the program around them."""

import math
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import jax
from jax.interpreters import mlir

from tfops._jax.fallbacks import fallback


class Emitted:
    """The StableHLO that has been emitted by the time that a lowering rule runs."""

    def __init__(self, context: Any, operand: Any) -> None:
        from jaxlib.mlir import ir
        from jaxlib.mlir.dialects import chlo, stablehlo

        self._ir, self._dialects = ir, {"chlo": chlo, "stablehlo": stablehlo}
        self._module = context.module_context
        op = (operand.owner.owner if self._is_argument(operand) else operand.owner).operation
        while op.name != "func.func":
            op = op.parent
        self._function = op

    def _is_argument(self, value: Any) -> bool:
        return isinstance(value.owner, self._ir.Block)

    def size(self, value: Any) -> int:
        """How many elements `value` has, or 0 if that is not fixed."""
        fixed = isinstance(value.type, self._ir.RankedTensorType) and value.type.has_static_shape
        return math.prod(value.type.shape) if fixed else 0

    def producer(self, value: Any) -> tuple[str | None, list[Any]]:
        """The op that makes `value`, if any, and what it reads. A call reads what it returns."""
        if self._is_argument(value):
            return None, []
        op = value.owner.operation
        operands = list(op.operands)
        if op.name == "func.call":
            body = self._module.symbol_table[op.attributes["callee"].value].regions[0].blocks[0]
            returned = body.operations[len(body.operations) - 1].operands
            operands.append(returned[self._ir.OpResult(value).result_number])
        return op.name, operands

    def comes_from_caller(self, value: Any) -> bool:
        """Whether `value` is an argument of the function being emitted, and that is not `main`."""
        return (
            self._is_argument(value)
            and value.owner.owner.operation == self._function
            and self._function.attributes["sym_name"].value != "main"
        )

    def holds(self, names: Iterable[str], size: int) -> bool:
        """Whether one of the ops `names`, anywhere in the module, makes `size` elements."""
        sizes = set()

        def note(op: Any) -> Any:
            sizes.add(self.size(op.results[0]))
            return self._ir.WalkResult.ADVANCE

        for dialect, _, name in (name.partition(".") for name in names):
            kind = getattr(self._dialects[dialect], f"{name.title()}Op")
            self._module.module.operation.walk(note, op_class=kind)
        return size in sizes


def specialize_on_cpu(
    primitive: Any,
    *,
    inspect: Callable[[Any, Emitted], Hashable],
    default: Hashable,
    lower: Callable[..., jax.Array],
    on_cpu: Callable[..., jax.Array],
) -> None:
    """Gives a primitive of one operand a lowering for CPU that depends on what makes the operand.

    `on_cpu` is as for `lower_on_cpu`, and also gets what `inspect` found, as `source`. If the
    emitted code cannot be read, that is `default`.
    """
    # A rule that JAX caches never sees its real operand, and one that it does not cache cannot be
    # for one platform. So `primitive` only looks at its operand, and hands over to a second one.
    inspected = type(primitive)(f"{primitive.name}_inspected")
    inspected.def_effectful_abstract_eval(
        lambda x, *, source, **params: primitive.abstract_eval(x, **params)
    )

    @fallback(default)
    def source_of(context: Any, x: Any) -> Hashable:
        return inspect(x, Emitted(context, x))

    def look(context: Any, x: Any, **params: Any) -> Any:
        rule = mlir.lower_fun(inspected.bind, multiple_results=False)
        return rule(context, x, source=source_of(context, x), **params)

    elsewhere = mlir.lower_fun(lambda x, source, **params: lower(x, **params), False)
    lower_each_time(primitive, look)
    mlir.register_lowering(inspected, elsewhere)
    lower_on_cpu(inspected, on_cpu)


@fallback(mlir.register_lowering)
def lower_each_time(primitive: Any, rule: Callable[..., Any]) -> None:
    """Registers a rule that looks at where it is, so that JAX must not reuse what it emits."""
    mlir.register_lowering(primitive, rule, cacheable=False)


def lower_on_cpu(primitive: Any, lower: Callable[..., jax.Array]) -> None:
    """Registers `lower` for the CPU. With the parameters, it gets `device_count` as `devices`."""

    def on_cpu(context: Any, *xs: Any, **params: Any) -> Any:
        rule = mlir.lower_fun(lower, multiple_results=False)
        return rule(context, *xs, devices=device_count(context), **params)

    mlir.register_lowering(primitive, on_cpu, platform="cpu")


@fallback(lambda _: jax.device_count())
def device_count(context: Any) -> int:
    """How many devices XLA may divide the code among, after any `shard_map` has divided it."""
    axes = context.module_context.axis_context
    if isinstance(axes, mlir.SPMDAxisContext):
        return math.prod(n for name, n in axes.mesh.shape.items() if name not in axes.manual_axes)
    return axes.num_devices


def described_device(platform: str, name: str, **options: Any) -> Any:
    """A device that need not be present, and for which programs can only be compiled."""
    from jax.experimental import topologies

    return topologies.get_topology_desc(name, platform, **options).devices[0]
