"""Everything that touches parts of JAX with no promise of stability.

CI runs the oldest and the newest JAX so that a change here is noticed.
"""

import contextlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import jax
from jax.core import ShapedArray, Tracer
from jax.experimental import jet
from jax.interpreters import ad, batching, mlir
from jax.sharding import AbstractMesh, NamedSharding

if TYPE_CHECKING:
    from jax.extend.core import Primitive
else:  # The same class. Importing `jax.extend` would double the time that tfops takes to import.
    Primitive = type(jax.lax.add_p)


def define_linear(
    primitive: Primitive,
    *,
    abstract_eval: Callable[..., ShapedArray],
    transpose: Callable[..., jax.Array],
    batch: Callable[..., jax.Array],
    lower: Callable[..., jax.Array],
    lower_on_cpu: Callable[..., jax.Array] | None = None,
) -> None:
    """Gives a linear primitive of one operand all its rules.

    Each rule gets one array and the primitive's parameters. `batch` also gets the mapped axis,
    which it must keep in place, and `lower_on_cpu` whether the code is `partitioned` among devices.
    """

    @jax.jit(static_argnums=1)
    def compiled(x: jax.Array, params: tuple[tuple[str, Any], ...]) -> jax.Array:
        return primitive.bind(x, **dict(params))

    def run(x: jax.Array, **params: Any) -> jax.Array:
        with jax.disable_jit(False):  # Or else `bind` would call `run` again.
            return compiled(x, tuple(params.items()))

    def lower_cpu(context: mlir.LoweringRuleContext, x: Any, **params: Any) -> Any:
        assert lower_on_cpu is not None
        rule = mlir.lower_fun(lower_on_cpu, multiple_results=False)
        return rule(context, x, partitioned=_is_partitioned(context), **params)

    primitive.def_impl(run)
    primitive.def_abstract_eval(abstract_eval)
    ad.deflinear2(primitive, lambda g, _, **params: [transpose(g, **params)])
    batching.primitive_batchers[primitive] = lambda xs, axes, **params: (
        batch(xs[0], axes[0], **params),
        axes[0],
    )
    jet.deflinear(primitive)
    mlir.register_lowering(primitive, mlir.lower_fun(lower, multiple_results=False))
    if lower_on_cpu is not None:
        mlir.register_lowering(primitive, lower_cpu, platform="cpu")


def _is_partitioned(context: mlir.LoweringRuleContext) -> bool:
    """Whether XLA may divide this code among devices. In a `shard_map`, it is divided already."""
    axes = context.module_context.axis_context
    if isinstance(axes, mlir.SPMDAxisContext):
        return set(axes.manual_axes) != set(axes.mesh.axis_names)
    return not isinstance(axes, mlir.ShardingContext) or axes.num_devices > 1


def retype(x: ShapedArray, shape: tuple[Any, ...], sharding: NamedSharding) -> ShapedArray:
    """The type `x` with another shape and sharding; the axes that it varies over are kept."""
    return x.update(shape=shape, sharding=sharding)


@contextlib.contextmanager
def untraced() -> Iterator[None]:
    """Steps out of jit, `shard_map` and any mesh, so that concrete inputs give concrete results."""
    with jax.core.eval_context(), jax.sharding.use_abstract_mesh(AbstractMesh((), ())):
        yield


def concrete_value(x: Tracer) -> Any:
    """The array behind a tracer of eager differentiation, or else None."""
    return x.to_concrete_value()
