"""Gives our own primitives their rules."""

import itertools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import jax
from jax.core import ShapedArray
from jax.interpreters import ad, batching, mlir

from tfops._jax.fallbacks import fallback
from tfops._jax.lowering import lower_on_cpu

if TYPE_CHECKING:
    from jax.extend.core import Primitive
else:  # The same class. Importing `jax.extend` would slow the import of tfops.
    Primitive = type(jax.lax.add_p)

Rule = Callable[..., Any]

# For `jax.jit(inline=)`: leave no trace of the call in the caller's jaxpr.
INLINE: Any = jax.Inline.JAX_EARLY if hasattr(jax, "Inline") else True

# What rules meet in place of arrays: a tangent that is zero, and an operand that is transposed.
Zero, instantiate_zeros, is_transposed = ad.Zero, ad.instantiate_zeros, ad.is_undefined_primal
zeros_of = ad.zeros_like_aval


def define(
    primitive: Primitive,
    run: Rule,
    *,
    abstract_eval: Rule | None = None,
    jvp: Rule | None = None,
    transpose: Rule | None = None,
    batch: Rule,
    around: Callable[[Rule], Rule] = lambda rule: rule,
) -> None:
    """Makes a primitive that runs, and is lowered, as the JAX function `run`.

    The rules have JAX's own signatures. `around` wraps each one that may trace.
    """
    primitive.def_impl(around(run))
    mlir.register_lowering(primitive, around(mlir.lower_fun(run, primitive.multiple_results)))
    batching.primitive_batchers[primitive] = around(batch)
    if abstract_eval:
        primitive.def_abstract_eval(abstract_eval)
    if jvp:
        ad.primitive_jvps[primitive] = around(jvp)
    if transpose:
        ad.primitive_transposes[primitive] = around(transpose)


def define_linear(
    primitive: Primitive, *, abstract_eval: Rule, transpose: Rule, batch: Rule, lower: Rule
) -> None:
    """Makes a linear primitive of one operand.

    Each rule gets one array and the primitive's parameters. `batch` also gets the mapped axis,
    which it must keep in place.
    """

    def batch_one(xs: Sequence[jax.Array], axes: Sequence[int], **params: Any) -> Any:
        return batch(xs[0], axes[0], **params), axes[0]

    define_compiled(primitive, lower, abstract_eval=abstract_eval, batch=batch_one)
    ad.deflinear2(primitive, lambda g, _, **params: [transpose(g, **params)])
    define_taylor(lambda jet: jet.deflinear(primitive))


def declare_bilinear(primitive: Primitive, transpose: Rule) -> None:
    """Gives the derivatives to a product of two arrays.

    `transpose` gets the cotangent, the other operand, and the position and type of the linear one.
    """
    ad.defbilinear(
        primitive,
        lambda g, a, b, **params: transpose(g, b, 0, a.aval, **params),
        lambda g, a, b, **params: transpose(g, a, 1, b.aval, **params),
    )


def define_scaling(primitive: Primitive, lower: Rule) -> None:
    """Makes a product of two arrays of one type, which is linear in the first."""

    def batch(pair: Sequence[jax.Array], axes: Sequence[int | None]) -> tuple[jax.Array, int]:
        return primitive.bind(*mapped_first(pair, axes)), 0

    def transpose(g: Any, _: Any, factor: jax.Array) -> list[Any]:
        return [primitive.bind(instantiate_zeros(g), factor), None]

    define_compiled(primitive, lower, abstract_eval=first, transpose=transpose, batch=batch)
    ad.defjvp(
        primitive,
        lambda change, x, factor: primitive.bind(change, factor),
        lambda change, x, factor: jax.jvp(lambda factor: lower(x, factor), [factor], [change])[1],
    )


def define_division(primitive: Primitive, lower: Rule) -> None:
    """Makes a quotient of two arrays of one type. On a CPU it is XLA's own."""

    def taylor(jet: Any) -> None:
        jet.jet_rules[primitive] = jet.jet_rules[jax.lax.div_p]

    define_compiled(
        primitive,
        lower,
        abstract_eval=first,
        batch=lambda pair, axes: (primitive.bind(*mapped_first(pair, axes)), 0),
    )
    lower_on_cpu(primitive, lambda x, y, **_: x / y)
    define_taylor(taylor)


def define_choice(primitive: Primitive) -> None:
    """Makes a primitive that applies its parameter `cpu` on a CPU, and `default` elsewhere."""

    def batch(xs: Sequence[jax.Array], axes: Sequence[int], **forms: Any) -> tuple[jax.Array, int]:
        return primitive.bind(*xs, **{key: jax.vmap(f, axes[0]) for key, f in forms.items()}), 0

    def abstract_eval(x: ShapedArray, cpu: Rule, default: Rule) -> Any:
        return jax.make_jaxpr(default)(x).out_avals[0]

    define_compiled(
        primitive, lambda x, cpu, default: default(x), abstract_eval=abstract_eval, batch=batch
    )
    lower_on_cpu(primitive, lambda x, cpu, **_: cpu(x))


def define_selection(primitive: Primitive, choose: Callable[..., int | None]) -> None:
    """Makes a primitive that gives one of its operands.

    `choose` gets its parameters, and says which. While it says None, none of them is pruned.
    """

    def jvp(xs: Any, changes: Any, **params: Any) -> tuple[jax.Array, jax.Array]:
        changes = map(instantiate_zeros, changes)
        return primitive.bind(*xs, **params), primitive.bind(*changes, **params)

    def transpose(g: Any, *xs: Any, **params: Any) -> list[Any]:
        chosen = (choose(**params) or 0) % len(xs)
        return [g if i == chosen and is_transposed(x) else None for i, x in enumerate(xs)]

    def prune(used: list[bool], *context: Any) -> tuple[list[bool], Any]:
        eqn = context[-1]
        chosen, count = choose(**eqn.params), len(eqn.invars)
        read = [any(used) and (chosen is None or i == chosen % count) for i in range(count)]
        kept = eqn.replace(invars=[*itertools.compress(eqn.invars, read)])
        return read, kept if any(used) else None

    define(
        primitive,
        lambda *xs, **params: xs[choose(**params) or 0],
        abstract_eval=first,
        jvp=jvp,
        transpose=transpose,
        batch=lambda xs, axes, **params: (primitive.bind(*mapped_first(xs, axes), **params), 0),
    )
    _define_pruning(primitive, prune)
    define_taylor(lambda jet: jet.deflinear(primitive))


def define_elementwise(primitive: Primitive, on_cpu: Rule) -> None:
    """Makes a primitive that applies its parameter `function`, and has the same derivatives."""

    def taylor(jet: Any) -> None:
        jet.jet_rules[primitive] = lambda primals_in, series_in, function: jet.jet(
            function, primals_in, series_in, factorial_scaled=False
        )

    define_compiled(
        primitive,
        lambda x, function: function(x),
        abstract_eval=first,
        jvp=lambda xs, changes, function: jax.jvp(function, xs, changes),
        batch=lambda xs, axes, function: (primitive.bind(*xs, function=function), axes[0]),
    )
    lower_on_cpu(primitive, on_cpu)
    define_taylor(taylor)


def define_compiled(primitive: Primitive, lower: Rule, **rules: Any) -> None:
    """As `define`, but an eager call is compiled too, and so gets the platform's own lowering."""

    @jax.jit(static_argnums=0)
    def compiled(params: tuple[tuple[str, Any], ...], *operands: jax.Array) -> jax.Array:
        return primitive.bind(*operands, **dict(params))

    def run(*operands: jax.Array, **params: Any) -> jax.Array:
        with jax.disable_jit(False):  # Or else `bind` would call `run` again.
            return compiled(tuple(params.items()), *operands)

    define(primitive, lower, **rules)
    primitive.def_impl(run)


@fallback(None)
def _define_pruning(primitive: Primitive, rule: Rule) -> None:
    from jax.interpreters.partial_eval import dce_rules

    dce_rules[primitive] = rule


@fallback(None)
def define_taylor(register: Callable[[Any], None]) -> None:
    from jax.experimental import jet

    register(jet)


def first(x: Any, *_: Any, **__: Any) -> Any:
    """The rule of a primitive that gives its first operand, or that operand's type."""
    return x


def mapped_first(operands: Sequence[Any], axes: Sequence[int | None]) -> tuple[jax.Array, ...]:
    """For a rule of `vmap`: the operands, each with the mapped axis first."""
    return jax.vmap(lambda *xs: xs, tuple(axes))(*operands)


@fallback(None)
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
