"""Everything that touches parts of JAX with no promise of stability.

CI runs the oldest and the newest JAX so that a change here is noticed.
"""

import contextlib
import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import jax
from jax.core import ShapedArray, Tracer
from jax.experimental import jet
from jax.interpreters import ad, batching, mlir
from jax.interpreters.partial_eval import DynamicJaxprTracer
from jax.sharding import AbstractMesh, NamedSharding
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import chlo, stablehlo

if TYPE_CHECKING:
    from jax.extend.core import Primitive
else:  # The same class. Importing `jax.extend` would double the time that tfops takes to import.
    Primitive = type(jax.lax.add_p)

# For `jax.jit(inline=)`: leave no trace of the call in the caller's jaxpr. `True` once meant that.
INLINE: Any = jax.Inline.JAX_EARLY if hasattr(jax, "Inline") else True


class Emitted:
    """The StableHLO that has been emitted by the time that a lowering rule runs."""

    def __init__(self, context: mlir.LoweringRuleContext, operand: Any) -> None:
        self._module = context.module_context
        self._function = self._function_of(operand)

    @staticmethod
    def size(value: Any) -> int:
        """How many elements `value` has, or 0 if that is not fixed."""
        fixed = isinstance(value.type, ir.RankedTensorType) and value.type.has_static_shape
        return math.prod(value.type.shape) if fixed else 0

    def producer(self, value: Any) -> tuple[str | None, list[Any]]:
        """The op that makes `value`, if any, and what it reads. A call reads what it returns."""
        if isinstance(value.owner, ir.Block):
            return None, []
        op = value.owner.operation
        operands = list(op.operands)
        if op.name == "func.call":
            body = self._module.symbol_table[op.attributes["callee"].value].regions[0].blocks[0]
            returned = body.operations[len(body.operations) - 1].operands
            operands.append(returned[ir.OpResult(value).result_number])
        return op.name, operands

    def comes_from_caller(self, value: Any) -> bool:
        """Whether `value` is an argument of the function being emitted, and that is not `main`."""
        return (
            isinstance(value.owner, ir.Block)
            and value.owner.owner.operation == self._function
            and self._function.attributes["sym_name"].value != "main"
        )

    def holds(self, names: Iterable[str], size: int) -> bool:
        """Whether one of the ops `names`, anywhere in the module, makes `size` elements."""
        sizes = set()

        def note(op: Any) -> Any:
            sizes.add(self.size(op.results[0]))
            return ir.WalkResult.ADVANCE

        for dialect, _, name in (name.partition(".") for name in names):
            kind = getattr({"chlo": chlo, "stablehlo": stablehlo}[dialect], f"{name.title()}Op")
            self._module.module.operation.walk(note, op_class=kind)
        return size in sizes

    @staticmethod
    def _function_of(value: Any) -> Any:
        op = (value.owner.owner if isinstance(value.owner, ir.Block) else value.owner).operation
        while op.name != "func.func":
            op = op.parent
        return op


def define_linear(
    primitive: Primitive,
    *,
    abstract_eval: Callable[..., ShapedArray],
    transpose: Callable[..., jax.Array],
    batch: Callable[..., jax.Array],
    lower: Callable[..., jax.Array],
) -> None:
    """Gives a linear primitive of one operand all its rules.

    Each rule gets one array and the primitive's parameters. `batch` also gets the mapped axis,
    which it must keep in place.
    """
    _define_running(primitive, lower)
    primitive.def_abstract_eval(abstract_eval)
    ad.deflinear2(primitive, lambda g, _, **params: [transpose(g, **params)])
    batching.primitive_batchers[primitive] = lambda xs, axes, **params: (
        batch(xs[0], axes[0], **params),
        axes[0],
    )
    jet.deflinear(primitive)


def define_scaling(primitive: Primitive, lower: Callable[..., jax.Array]) -> None:
    """Gives a primitive the rules of a product of two arrays of one type, linear in the first."""

    def batch(pair: Sequence[jax.Array], axes: Sequence[int | None]) -> tuple[jax.Array, int]:
        return primitive.bind(*jax.vmap(lambda *pair: pair, tuple(axes))(*pair)), 0

    _define_running(primitive, lower)
    primitive.def_abstract_eval(lambda x, factor: x)
    ad.defjvp(
        primitive,
        lambda change, x, factor: primitive.bind(change, factor),
        lambda change, x, factor: jax.jvp(lambda factor: lower(x, factor), [factor], [change])[1],
    )
    ad.primitive_transposes[primitive] = lambda g, _, factor: [
        primitive.bind(ad.instantiate_zeros(g), factor),
        None,
    ]
    batching.primitive_batchers[primitive] = batch


def define_choice(primitive: Primitive) -> None:
    """Makes a primitive that applies its parameter `cpu` on a CPU, and `default` elsewhere."""

    def batch(xs: Sequence[jax.Array], axes: Sequence[int], **forms: Any) -> tuple[jax.Array, int]:
        return primitive.bind(*xs, **{key: jax.vmap(f, axes[0]) for key, f in forms.items()}), 0

    _define_running(primitive, lambda x, cpu, default: default(x))
    on_cpu = mlir.lower_fun(lambda x, cpu, default: cpu(x), multiple_results=False)
    mlir.register_lowering(primitive, on_cpu, platform="cpu")
    primitive.def_abstract_eval(lambda x, cpu, default: jax.make_jaxpr(default)(x).out_avals[0])
    batching.primitive_batchers[primitive] = batch


def define_elementwise(primitive: Primitive, on_cpu: Callable[..., jax.Array]) -> None:
    """Makes a primitive that applies its parameter `function`, and has the same derivatives.

    `on_cpu` also gets `devices`, the number that XLA may divide the code among.
    """

    def taylor(primals_in: Any, series_in: Any, **params: Any) -> Any:
        return jet.jet(params["function"], primals_in, series_in, factorial_scaled=False)

    _define_running(primitive, lambda x, function: function(x))
    lower_on_cpu(primitive, on_cpu)
    primitive.def_abstract_eval(lambda x, function: x)
    ad.primitive_jvps[primitive] = lambda xs, changes, function: jax.jvp(function, xs, changes)
    jet.jet_rules[primitive] = taylor
    batching.defvectorized(primitive)


def _define_running(primitive: Primitive, lower: Callable[..., jax.Array]) -> None:
    """Lets a primitive run, eagerly and compiled, as the JAX function `lower`."""

    @jax.jit(static_argnums=0)
    def compiled(params: tuple[tuple[str, Any], ...], *operands: jax.Array) -> jax.Array:
        return primitive.bind(*operands, **dict(params))

    def run(*operands: jax.Array, **params: Any) -> jax.Array:
        with jax.disable_jit(False):  # Or else `bind` would call `run` again.
            return compiled(tuple(params.items()), *operands)

    primitive.def_impl(run)
    mlir.register_lowering(primitive, mlir.lower_fun(lower, multiple_results=False))


def specialize_on_cpu(
    primitive: Primitive,
    *,
    inspect: Callable[[Any, Emitted], Hashable],
    lower: Callable[..., jax.Array],
    on_cpu: Callable[..., jax.Array],
) -> None:
    """Gives a primitive of one operand a lowering for CPU that depends on what makes the operand.

    Besides the parameters, `on_cpu` gets what `inspect` found, as `source`, and `devices`,
    the number that XLA may divide the code among.
    """
    # A rule that JAX caches never sees its real operand, and one that it does not cache cannot be
    # for one platform. So `primitive` only looks at its operand, and hands over to a second one.
    inspected = Primitive(f"{primitive.name}_inspected")
    inspected.def_effectful_abstract_eval(
        lambda x, *, source, **params: primitive.abstract_eval(x, **params)
    )

    def look(context: mlir.LoweringRuleContext, x: Any, **params: Any) -> Any:
        rule = mlir.lower_fun(inspected.bind, multiple_results=False)
        return rule(context, x, source=inspect(x, Emitted(context, x)), **params)

    elsewhere = mlir.lower_fun(lambda x, source, **params: lower(x, **params), False)
    mlir.register_lowering(primitive, look, cacheable=False)
    mlir.register_lowering(inspected, elsewhere)
    lower_on_cpu(inspected, on_cpu)


def lower_on_cpu(primitive: Primitive, lower: Callable[..., jax.Array]) -> None:
    """Registers `lower` for the CPU. Besides the parameters, it gets the number of `devices`."""

    def on_cpu(context: mlir.LoweringRuleContext, x: Any, **params: Any) -> Any:
        rule = mlir.lower_fun(lower, multiple_results=False)
        return rule(context, x, devices=_device_count(context), **params)

    mlir.register_lowering(primitive, on_cpu, platform="cpu")


def _device_count(context: mlir.LoweringRuleContext) -> int:
    """Mesh axes that a `shard_map` has divided the code over already do not count."""
    axes = context.module_context.axis_context
    if isinstance(axes, mlir.SPMDAxisContext):
        return math.prod(n for name, n in axes.mesh.shape.items() if name not in axes.manual_axes)
    return axes.num_devices


def define_mapping(
    kind: type, unwrap: Callable[[Any], Any], wrap: Callable[..., Any], check: Callable[..., None]
) -> None:
    """Lets a pytree of one array see the axes that `vmap` is given for it.

    `wrap(like, array)` undoes `unwrap`, and `check(axis, rank)` may refuse an axis of the mapped
    value.
    """

    def to_element(map_array: Any, _: Any, x: Any, axis: int | None) -> Any:
        if axis is None:
            return x
        check(axis, x.ndim)
        return wrap(x, map_array(unwrap(x), axis))

    def from_element(stack: Any, size: Any, x: Any, axis: int | None) -> Any:
        if isinstance(axis, int):
            check(axis, x.ndim + 1)
        return wrap(x, stack(size, unwrap(x), axis))

    batching.register_vmappable(kind, int, int, to_element, from_element, None)


def retype(x: ShapedArray, shape: tuple[Any, ...], sharding: NamedSharding) -> ShapedArray:
    """The type `x` with another shape and sharding; the axes that it varies over are kept."""
    return x.update(shape=shape, sharding=sharding)


def zeros_of(aval: Any) -> jax.Array:
    return ad.zeros_like_aval(aval)


def in_shard_map() -> bool:
    return bool(jax.sharding.get_abstract_mesh().manual_axes)


@contextlib.contextmanager
def untraced() -> Iterator[None]:
    """Steps out of jit, `shard_map` and any mesh, so that concrete inputs give concrete results."""
    with jax.core.eval_context(), jax.sharding.use_abstract_mesh(AbstractMesh((), ())):
        yield


def concrete_value(x: Tracer) -> Any:
    """The array behind a tracer of eager differentiation, or else None."""
    return x.to_concrete_value()


def unwrapped(x: Any) -> Any:
    """`x` without the tracers that add nothing to it: of a closure, say, or of an unmapped axis."""
    return x.full_lower() if isinstance(x, Tracer) else x


def staged_equation(x: Tracer) -> Any:
    """The equation that made a tracer of jit, with its `in_tracers`, or None for an argument."""
    return x.parent if isinstance(x, DynamicJaxprTracer) else None


def before_resharding(x: jax.Array) -> jax.Array:
    """`x` as it was before any steps under jit that changed only its sharding."""
    while isinstance(x, Tracer) and (eqn := staged_equation(x)) is not None:
        moves_nothing = eqn.primitive.name == "reshard" or (
            eqn.primitive.name == "reshape" and eqn.params["dimensions"] is None
        )
        if not moves_nothing or (earlier := eqn.in_tracers[0]).shape != x.shape:
            break
        before, after = (jax.typeof(each).sharding.mesh for each in (earlier, x))
        if before != after and not after.empty:  # It crosses the edge of an `auto_axes`.
            break
        x = earlier
    return x


def variable_of(x: Any) -> Hashable:
    """Which of its equation's `outvars` a tracer of jit is."""
    return x.val


def programs_in(eqn: Any) -> list[Any]:
    """The jaxprs among an equation's parameters, such as the branches of a `cond`."""
    params = (each for p in eqn.params.values() for each in (p if isinstance(p, tuple) else [p]))
    return [param for param in params if hasattr(param, "eqns")]


def equations_within(equations: Iterable[Any]) -> Iterator[Any]:
    """The equations, and all those in the programs that they hold."""
    for eqn in equations:
        yield eqn
        for program in programs_in(eqn):
            yield from equations_within(program.eqns)


def interpret(
    jaxpr: Any,
    operands: Sequence[Any],
    step: Callable[[Any, list[Any]], Sequence[Any]],
    lift: Callable[[jax.Array], Any] = lambda constant: constant,
    equations: Iterable[Any] | None = None,
) -> list[Any]:
    """Evaluates a jaxpr, or only these `equations` of it, on values of any kind.

    `lift` makes such a value from a constant.
    """
    program = getattr(jaxpr, "jaxpr", jaxpr)
    constants = map(lift, getattr(jaxpr, "consts", ()))
    values = dict(zip([*program.constvars, *program.invars], [*constants, *operands], strict=True))

    def read(atom: Any) -> Any:
        return lift(atom.val) if hasattr(atom, "val") else values[atom]

    for eqn in program.eqns if equations is None else equations:
        values.update(zip(eqn.outvars, step(eqn, [*map(read, eqn.invars)]), strict=True))
    return [*map(read, program.outvars)]


def bind(eqn: Any, *operands: jax.Array, **changes: Any) -> list[jax.Array]:
    """Runs an equation on other operands, and with `changes` to its parameters."""
    results = eqn.primitive.bind(*operands, **eqn.primitive.get_bind_params(eqn.params | changes))
    return list(results) if eqn.primitive.multiple_results else [results]


def as_if_unvarying(function: Callable[..., jax.Array], *operands: jax.Array) -> jax.Array:
    """Calls a function that `shard_map` refuses, because a loop in it starts from a constant.

    The result's type does not say that it varies, so combine it with an array whose type does.
    """
    if not in_shard_map():
        return function(*operands)
    types = (jax.ShapeDtypeStruct(x.shape, x.dtype) for x in operands)
    (call,) = jax.make_jaxpr(jax.jit(function))(*types).eqns
    return bind(call, *operands)[0]
