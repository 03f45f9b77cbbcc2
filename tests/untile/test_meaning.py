"""`untile` changes nothing but the order of sums."""

import itertools
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import export, lax

import tfops
from programs import clipped, straight_through
from support import same, same_trees, untiled_for_certain

pytestmark = pytest.mark.usefixtures("quick_compiles", "eager_to_rewrite")


def noise(*shape, dtype="float32"):
    return jnp.asarray(np.random.default_rng(shape).standard_normal(shape), dtype)


def segment(local, summary, weights, **options):
    both = jnp.concatenate([local, tfops.tile(summary, [local.shape[0], 1])], axis=1)
    return jnp.matmul(both, weights, **options)


def loss(*args):
    return jnp.sum(jnp.sin(jax.nn.relu(segment(*args))))


ARGS = noise(8, 3), noise(1, 5), noise(8, 4)


def batched(transform):
    return lambda f: lambda *xs: transform(f)(xs[0], jnp.stack([xs[1], -xs[1]]), xs[2])


TRANSFORMATIONS = {
    "jit": jax.jit,
    "grad": lambda f: jax.grad(f, (0, 1, 2)),
    "jvp": lambda f: lambda *xs: jax.jvp(f, xs, xs),
    "hessian": lambda f: jax.hessian(f, 1),
    "vmap": batched(lambda f: jax.vmap(f, (None, 0, None))),
    "checkpoint": lambda f: jax.grad(jax.checkpoint(f), 1),
    "export": lambda f: lambda *xs: export.export(jax.jit(f))(*ARGS).call(*xs),
    "untile": tfops.untile,
}


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("transform", TRANSFORMATIONS.values(), ids=TRANSFORMATIONS)
def test_composes_in_either_order(transform):
    expected = jax.jit(transform(loss))(*ARGS)
    same_trees(jax.jit(transform(untiled_for_certain(loss)))(*ARGS), expected)
    same_trees(jax.jit(tfops.untile(transform(loss)))(*ARGS), expected)


def test_works_eagerly():
    same_trees(jax.grad(untiled_for_certain(loss), 1)(*ARGS), jax.grad(loss, 1)(*ARGS))


def test_a_linear_function_can_be_transposed():
    def linear(x):
        return noise(4, 6) @ jnp.tile(x, [3, 1])

    found, expected = (
        jax.linear_transpose(f, noise(2, 5))(noise(4, 5))
        for f in (untiled_for_certain(linear), linear)
    )
    same_trees(found, expected)


def test_nan_and_infinity_stay_when_copies_are_contracted():
    special = [np.inf, -np.inf, np.nan, 0.0, 1.0, -2.0]
    weights = np.float32([*itertools.product(special, repeat=2)])

    def product(x):
        return weights @ jnp.tile(x, [2, 1])

    x = np.float32([special])
    with np.errstate(invalid="ignore"):
        expected = weights[:, :1] * x + weights[:, 1:] * x
    same(jax.jit(untiled_for_certain(product))(x), expected)
    same(jax.jit(jax.vmap(untiled_for_certain(product)))(np.stack([x, x]))[1], expected)


def test_infinity_stays_at_the_borders_of_an_image():
    def convolve(label):
        image = jnp.tile(label, [1, 1, 9])
        return lax.conv(image, np.float32([[[1, 1, -1]]]), [1], "SAME")

    found = untiled_for_certain(convolve)(np.full((1, 1, 1), np.inf, np.float32))
    same(found, np.float32([[[np.nan] * 8 + [np.inf]]]))


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
@pytest.mark.parametrize("kind", ["product", "convolution"])
def test_a_split_product_is_rounded_once(kind, dtype):
    def convolve(local, summary, weights):
        both = jnp.concatenate([local, tfops.tile(summary, [len(local), 1])], axis=1)
        return lax.conv(both.T[None], weights.T[..., None], [1], "VALID")[0].T

    # Whole numbers, so that float32 holds each sum exactly.
    shapes = (64, 40), (1, 40), (80, 16)
    args = [jnp.round(noise(*shape) * 30).astype(dtype) for shape in shapes]
    exact = segment(*(x.astype("float32") for x in args))
    function = untiled_for_certain(segment if kind == "product" else convolve)
    same(jax.jit(function)(*args), exact.astype(dtype))
    assert jax.eval_shape(jax.grad(lambda *xs: function(*xs).sum(), 1), *args).dtype == dtype


def test_the_gradient_of_a_narrow_tile_stays_accurate():
    def total(x):
        return (jnp.exp(tfops.tile(x, [48, 64])) * np.ones((48, 64), x.dtype)).sum()

    assert jax.grad(untiled_for_certain(total))(jnp.zeros((1, 1), "bfloat16")) == 3072


@pytest.mark.parametrize(
    ("value", "count", "expected"),
    [
        (np.float16(2**-10), 100_000, np.float16(100_000 / 1024)),
        (jnp.bfloat16(3), 257, jnp.bfloat16(771)),
        (np.int8(3), 1000, np.int8(3000 - 3072)),
        (np.complex64(np.inf), 5, np.complex64(np.inf)),
    ],
)
def test_a_count_neither_overflows_nor_rounds(value, count, expected):
    same(untiled_for_certain(lambda x: lax.reduce_sum(jnp.tile(x, count), [0]))(value), expected)


def test_integer_products_keep_their_wide_result():
    args = [jnp.full(shape, 100, "int8") for shape in [(8, 3), (1, 5), (8, 4)]]
    function = untiled_for_certain(lambda *xs: segment(*xs, preferred_element_type="int32"))
    same(jax.jit(function)(*args), np.full((8, 4), 80_000, "int32"))


def test_a_maximum_shares_its_gradient_among_ties():
    def largest(x):
        return jnp.concatenate([x[:1], jnp.tile(x[1:], 3)]).max() + jnp.tile(x, 2).max()

    same(jax.grad(untiled_for_certain(largest))(np.float32([1, 1, 0])), np.float32([0.75, 1.25, 0]))


@pytest.mark.heavy
@pytest.mark.parametrize("custom", [straight_through, clipped, jax.nn.relu])
def test_custom_derivatives_stay(custom):
    def total(x):
        return jnp.sum(custom(jnp.sin(jnp.tile(x, [5, 1]))) ** 3)

    x = np.float32([[0, 1, -2]])
    for transform in (jax.grad, lambda f: jax.grad(lambda x: jax.grad(f)(x).sum())):
        same_trees(jax.jit(transform(untiled_for_certain(total)))(x), jax.jit(transform(total))(x))


def test_a_derivative_that_refuses_is_not_asked_for():
    @jax.custom_jvp
    def forward_only(x):
        return 2 * x

    @forward_only.defjvp
    def refuse(*_):
        raise NotImplementedError

    same(tfops.untile(lambda x: forward_only(jnp.tile(x, 2)))(np.ones(1, "f")), np.float32([2, 2]))


def scaled_forward(scale):
    function = jax.custom_jvp(lambda x: x)
    function.defjvps(lambda tangent, *_: tangent * scale)
    return function


def scaled_backward(scale):
    function = jax.custom_vjp(lambda x: x)
    function.defvjp(lambda x: (x, None), lambda _, g: (g * scale,))
    return function


@pytest.mark.parametrize("scaled", [scaled_forward, scaled_backward])
def test_a_derivative_may_close_over_a_traced_value(scaled):
    def total(x, y):
        return scaled(2 * y)(jnp.tile(x, 3)).sum()

    same(jax.jit(jax.grad(tfops.untile(total)))(np.ones(1, "f"), 2.0), np.float32([12]))


def lowered(function, *args):
    return jax.jit(function).lower(*args).as_text(debug_info=True)


def test_precision_and_name_scopes_stay():
    def scoped(*args):
        with jax.named_scope("head"):
            return segment(*args, precision="highest")

    text = lowered(untiled_for_certain(scoped), *ARGS)
    products = re.findall(r"stablehlo.dot_general .*", text)
    assert len(products) == 2
    assert all("[HIGHEST, HIGHEST]" in line for line in products)
    assert set(re.findall(r'"jit\(scoped\)/(.*dot_general)"', text)) == {"head/dot_general"}


def test_a_product_by_a_named_algorithm_is_not_split():
    text = lowered(tfops.untile(lambda *xs: segment(*xs, precision="F32_F32_F32")), *ARGS)
    assert text.count("stablehlo.dot_general") == 1


def test_weak_types_stay():
    def function(x):
        return jnp.exp(jnp.full((3, 4), x)), jnp.full((3, 4), x).sum()

    assert [y.weak_type for y in untiled_for_certain(function)(1.0)] == [
        y.weak_type for y in function(1.0)
    ]


def test_random_draws_stay():
    def draw(key, x):
        copies = jnp.exp(jnp.tile(x, [4, 1]))
        keys = jnp.broadcast_to(key, (4,))
        seeded = tfops.random.stateless_normal(copies.shape, [1, 2])
        return jax.random.bernoulli(key, copies / 3), jax.vmap(jax.random.bits)(keys), seeded

    args = jax.random.key(0), noise(1, 9)
    same(jax.jit(untiled_for_certain(draw))(*args), jax.jit(draw)(*args))


def test_effects_happen_once_and_in_order():
    seen = []

    def note(label, x):
        jax.debug.callback(lambda x: seen.append((label, x.shape)), x, ordered=True)

    def function(x):
        copies = jnp.exp(jnp.tile(x, [4, 1]))
        note("before", copies)
        total = lax.scan(lambda c, _: (c + copies.sum(), note("iteration", copies)), 0.0, length=2)[
            0
        ]
        lax.cond(total > 0, lambda: note("branch", jnp.sin(copies)), lambda: None)
        return total

    jax.jit(untiled_for_certain(function))(noise(1, 3))
    jax.effects_barrier()
    assert seen == [(label, (4, 3)) for label in ("before", "iteration", "iteration", "branch")]


def test_references_are_written_once():
    def function(total, x):
        copies = jnp.tile(x, [4, 1])
        lax.fori_loop(0, 2, lambda _, __: total.set(total[...] + jnp.exp(copies)), None)

    total = jax.new_ref(jnp.zeros((4, 3)))
    jax.jit(untiled_for_certain(function))(total, jnp.zeros((1, 3)))
    same(total[...], np.full((4, 3), 2, "float32"))


@pytest.mark.parametrize(
    "shapes", [[(0, 3), (1, 5), (8, 4)], [(6, 0), (1, 5), (5, 4)], [(6, 3), (1, 0), (3, 0)]]
)
def test_empty_arrays(shapes):
    args = [noise(*shape) for shape in shapes]
    same_trees(*(jax.jit(jax.value_and_grad(f, 1))(*args) for f in (tfops.untile(loss), loss)))


def convolve_label(local, summary, weights):
    image = jnp.concatenate([local, jnp.tile(summary, [local.shape[0], 1])], axis=1)
    return lax.conv(image.T[None], jnp.stack([weights.T] * 3, -1), [1], "SAME").sum()


SYMBOLIC = {
    "a split product": loss,
    "a convolution": convolve_label,
    "a mean": lambda x, y, _: jnp.tile(y, [x.shape[0], 2]).reshape(-1, 5).mean(),
    "a contraction": lambda x, y, _: jnp.sin(x.T @ jnp.tile(y, [x.shape[0], 1])).sum(),
    "slices": lambda x, y, _: jnp.exp(
        jnp.concatenate([x[:, :1], jnp.tile(y.T, [x.shape[0], 1])])[1:-2]
    ).sum(),
}


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("function", SYMBOLIC.values(), ids=SYMBOLIC)
def test_symbolic_shapes(function):
    rows = jax.ShapeDtypeStruct(export.symbolic_shape("b, 3"), np.float32)
    step = jax.jit(jax.value_and_grad(untiled_for_certain(function), 1))
    exported = export.export(step, platforms=["cpu", "cuda", "tpu"])(rows, *ARGS[1:])
    for count in (1, 7):
        args = noise(count, 3), *ARGS[1:]
        same_trees(exported.call(*args), jax.jit(jax.value_and_grad(function, 1))(*args))
