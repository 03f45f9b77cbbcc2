"""Where sums are large and indices or counts are at their limits, the results stay."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import export, lax

import tfops
from support import same, same_trees, untiled_for_certain
from tfops._untile import hints
from tfops._untile.past import bounds
from tfops._untile.values import Value

pytestmark = pytest.mark.usefixtures("quick_compiles")


def powers(shape, exponent, dtype="float32"):
    return jnp.full(shape, 2.0**exponent, dtype)


def wide_product(x, weights):
    return jnp.tile(x, [1, 512]) @ weights


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("exponent", [120, -120])
def test_a_sum_that_is_taken_first_neither_overflows_nor_underflows(dtype, exponent):
    args = powers((256, 1), -exponent, dtype), powers((512, 64), exponent, dtype)
    expected = np.full((256, 64), 512, args[0].dtype)
    function = untiled_for_certain(wide_product)
    same(function(*args), expected)
    same(jax.jit(function)(*args), expected)
    same(tfops.untile(wide_product)(*args), expected)
    same(jax.jit(jax.vmap(function))(*(jnp.stack([x, x]) for x in args))[1], expected)


def test_nor_does_it_in_a_derivative():
    x, weights = powers((256, 1), -120), powers((512, 64), 120)
    function = untiled_for_certain(wide_product)
    pull = jax.jit(lambda g: jax.vjp(function, x, weights)[1](g))
    same(pull(powers((256, 64), -20))[0], powers((256, 1), 115))
    same(pull(powers((256, 64), 0))[1], powers((512, 64), -112))
    push = jax.jit(lambda *args: jax.jvp(function, args, args)[1])
    same(push(x, weights), powers((256, 64), 10))


def test_a_product_is_linear_in_the_operand_that_is_summed():
    function = untiled_for_certain(lambda weights: wide_product(powers((256, 1), 0), weights))
    (found,) = jax.linear_transpose(jax.jit(function), powers((512, 64), 0))(powers((256, 64), 0))
    same(found, powers((512, 64), 8))


AFTER = {
    "nothing": lambda y: y,
    "relu": jax.nn.relu,
    "a concatenation": lambda y: jnp.hstack([y, jnp.zeros((4096, 1), y.dtype)]) * 1,
    "a checkpoint": jax.checkpoint(jnp.abs),
    "a cond": lambda y: lax.cond(y[0, 0] > 0, jnp.abs, jnp.negative, y),
    "a scan": lambda y: lax.scan(lambda y, _: (jnp.abs(y), None), y, length=2)[0],
}


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("after", AFTER.values(), ids=AFTER)
def test_a_float16_cotangent_may_stand_for_more_than_float16_holds(after):
    def loss(x, weights):
        return 21 * after(jnp.tile(x, [4096, 1]) @ weights).astype("float32").sum()

    args = powers((1, 64), 0, "float16"), powers((64, 64), -7, "float16")
    untiled, plain = (jax.jit(jax.grad(f)) for f in (tfops.untile(loss), loss))
    same(untiled(*args), np.full((1, 64), 43008, "float16"))
    before, after = (f.lower(*args).compile().cost_analysis()["flops"] for f in (plain, untiled))
    assert after < before / 10


def test_float16_is_still_rounded_after_each_op(eager_to_rewrite):
    def function(x):
        return ((jnp.tile(x, [4096, 1]) + 2048) - 2048) * 64 * 2048

    x = np.float16([[0.75] * 63 + [2]])
    same(untiled_for_certain(function)(x)[0], np.float16([0] * 63 + [np.inf]))


@pytest.mark.parametrize("traced", [False, True])
@pytest.mark.parametrize("mode", [None, "clip", "fill"])
def test_an_index_out_of_range_has_the_gradient_that_it_had(mode, traced):
    indices = np.int32([0, 99] * 1024)

    def total(x, at):
        return jnp.tile(x, [8, 1]).at[at if traced else indices].get(mode=mode, fill_value=1).sum()

    found = jax.jit(jax.grad(tfops.untile(total)))(jnp.ones((1, 64)), indices)
    same(found, np.full((1, 64), 2048 if mode == "clip" else 1024, "f"))


SCORES = np.random.default_rng(0).standard_normal((8, 5), np.float32)
INDICES = {
    "argsort": (lambda x: jnp.argsort(x[:, 0]), 8),
    "argmax": (lambda x: x.argmax(0)[None], 8),
    "the beams of top_k": (lambda x: lax.top_k(x.ravel(), 3)[1] // 5, 8),
    "its words": (lambda x: tfops.math.top_k(x.ravel(), 3).indices % 5, 5),
    "an offset": (lambda x: x.argmax(1) + 2, 7),
    "data": (lambda x: x.astype(int), None),
    "negative": (lambda x: x.argmax(1) + -1, None),
    "wrapped": (lambda x: (x.argmax(1) + 126).astype("int8"), None),
}


@pytest.mark.parametrize(("make", "length"), INDICES.values(), ids=INDICES)
def test_bounds_on_indices(make, length):
    def look(x):
        lengths = [length, length - 1] if length else [2**20]
        assert [bounds.are_within(Value(make(x)), [n]) for n in lengths] == [True, False][
            not length :
        ]

    jax.eval_shape(look, SCORES)


@pytest.mark.parametrize(
    "reduce",
    [
        lambda y: jnp.max(y, 0, initial=-np.inf),
        lambda y: jnp.any(y > 0, 0),
        lambda y: (y * np.inf).sum(0),
        lambda y: y.T @ (y * np.inf),
    ],
)
def test_a_symbolic_count_may_be_zero(eager_to_rewrite, reduce):
    def function(rows, x):
        return reduce(jnp.tile(x, [rows.shape[0] - 1, 1]))

    x, rows = jnp.ones((1, 4)), jax.ShapeDtypeStruct(export.symbolic_shape("b"), "float32")
    exported = export.export(jax.jit(tfops.untile(function)))(rows, x)
    for count in (1, 3):
        same(exported.call(jnp.ones(count), x), function(jnp.ones(count), x))


def scaled_backward(scale):
    function = jax.custom_vjp(lambda x: x)
    function.defvjp(lambda x: (x, None), lambda _, g: (g * scale,))
    return function


@pytest.mark.parametrize("mode", [lambda f: f, jax.jit], ids=["eager", "jit"])
def test_two_derivatives_from_one_factory(mode):
    def total(x, y):
        return scaled_backward(3.0)(scaled_backward(2 * y)(jnp.tile(x, 3))).sum()

    same(mode(jax.grad(tfops.untile(total)))(np.ones(1, "f"), 2.0), np.float32([36]))


@pytest.mark.parametrize("argnums", [0, 1, (0, 1)])
def test_each_choice_of_symbolic_zeros_has_its_derivative(eager_to_rewrite, argnums):
    product = jax.custom_jvp(lambda x, y: x * y)

    def rule(primals, tangents):
        (x, y), (dx, dy) = primals, tangents
        if isinstance(dy, jax.custom_derivatives.SymbolicZero):
            return x * y, dx * jnp.fft.fft(y, axis=0).real
        return x * y, x * dy

    product.defjvp(rule, symbolic_zeros=True)

    def total(x, y):
        return product(jnp.tile(x, [4, 1]), jnp.tile(y, [4, 1])).sum()

    args = SCORES[:1], SCORES[1:2]
    expected = jax.grad(total, argnums)(*args)
    same_trees(jax.jit(jax.grad(tfops.untile(total), argnums))(*args), expected)
    same_trees(jax.grad(jax.jit(tfops.untile(total)), argnums)(*args), expected)


def test_what_only_a_gradient_or_a_reference_needs_is_not_dead_code(eager_to_rewrite):
    flat = jax.custom_vjp(lambda x: (jnp.ones_like(x), 2 * x))
    flat.defvjp(lambda x: (flat(x), None), lambda _, g: (5 * g[0],))

    @jax.jit
    def inner(x, calls):
        calls[...] += 1
        return flat(3 * x)[0].sum() + jnp.tile(x, [4]).sum()

    @jax.jit
    def step(x):
        calls = jax.new_ref(0)
        return jax.grad(untiled_for_certain(lambda x: inner(x, calls)))(x), calls[...]

    same(step(jnp.ones(2)), (np.float32([19, 19]), np.int32(1)))


@pytest.mark.parametrize("value", [np.nan, np.inf, -0.0, 1e-40, 3.0])
def test_a_hint_to_the_compiler_changes_no_value(value):
    x = np.float32([value, 1])
    same(jax.jit(lambda x: hints.delayed(x, [x]))(x), x)
    same(jax.jit(hints.stored)(x), jax.jit(lambda x, one: x * one)(x, 1.0))
