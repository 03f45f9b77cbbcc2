"""Where JAX's or XLA's own arithmetic would give a plausible wrong value."""

import itertools
from fractions import Fraction

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.experimental.buffer_callback import buffer_callback
from jax.sharding import PartitionSpec as P

import tfops
from every_op import OPS, over, samples
from support import ask, both_modes, cpu_mesh, same
from tfops._kernels import running
from tfops._tools.trials import Trial


@pytest.mark.heavy_after(1)
@both_modes
@pytest.mark.parametrize("width", [7, 14, 28])
def test_the_last_sample_of_a_crop_is_where_tensorflows_is(tf, mode, width):
    image = np.broadcast_to(np.arange(1, 225, dtype="f")[:, None], (1, 4, 224, 1))
    boxes = np.float32([[0, left / 100, 1, 1] for left in range(99)])
    call = image, boxes, np.zeros(99, "i"), [2, width]
    found = mode(tfops.image.crop_and_resize)(*call)
    same(found, ask(tf, tf.image.crop_and_resize, call), 4)
    assert width != 14 or found[19, 0, -1, 0] == 224


@both_modes
@pytest.mark.parametrize("size", [1, 2, 3, 4])
def test_a_determinant_does_not_cancel(mode, size):
    found = mode(tfops.linalg.det)(np.eye(size, dtype="f") + 1e4)
    np.testing.assert_allclose(found, 1 + size * 1e4, rtol=1e-3)


def test_a_small_determinant_has_its_sign_and_its_gradient_where_it_is_singular():
    orders = np.float32([np.eye(3)[[*order]] for order in itertools.permutations(range(3))])
    same(tfops.linalg.det(orders), np.linalg.det(orders))
    same(jax.grad(tfops.linalg.det)(np.float32([[1, 2], [2, 4]])), np.float32([[4, -2], [-2, 1]]))


def levelled(x, axis, reverse, product=False):
    return running._levelled(jnp.asarray(x), axis=axis, reverse=reverse, product=product)


@pytest.mark.heavy_after(1)
@both_modes
@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("count", [40, 120, 5000])
@pytest.mark.parametrize("cumsum", [tfops.cumsum, levelled], ids=["here", "off the CPU"])
def test_running_sums_never_turn_back(mode, reverse, sign, count, cumsum):
    x = sign * np.float32([[0.1, 0, 0] * count, [0.7, 0, 1e-9] * count])
    sums, order = np.asarray(mode(cumsum)(x, 1, reverse=reverse)), -1 if reverse else 1
    steps, terms = sign * np.diff(sums[:, ::order]), x[:, ::order][:, 1:]
    assert (steps >= 0).all()
    assert not steps[terms == 0].any()
    same(sums[:, ::order], np.cumsum(x[:, ::order], 1, np.float64).astype("f"), 64)


@pytest.mark.heavy
@both_modes
@pytest.mark.parametrize("factor", [0.99, 1.01])
def test_nor_do_running_products(mode, factor):
    x = np.float32([factor, 1, 1] * 400)
    for products in (mode(tfops.math.cumprod)(x), levelled(x, 0, False, product=True)):
        assert (np.sign(np.diff(products)) == np.sign(x[1:] - 1)).all()


def test_off_the_cpu_other_running_totals_are_xlas():
    x = np.float32([[1, -2, 0, 3], [1, np.nan, 0, 2], [-2, -1, 0.5, 0]])
    same(levelled(x, 1, False), np.cumsum(x, 1))
    same(levelled(x, 1, False, product=True), np.cumprod(x, 1))


PRODUCTS = {
    "matmul": tfops.matmul,
    "tensordot": lambda a, b: tfops.tensordot(a, b, 1),
    "einsum": lambda a, b: tfops.einsum("ij,jk->ik", a, b),
    "untile": lambda a, b: (
        tfops.untile(lambda a: jnp.tile(a, [1, 64]) @ jnp.tile(b, [64, 1]))(a) / 64
    ),
}


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("product", PRODUCTS.values(), ids=PRODUCTS)
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_reduction_of_a_product_with_a_constant(product, dtype):
    def reductions(x):
        y = product(x, tfops.ones([16, 16], dtype))
        return tfops.reduce_sum(y), jnp.max(y)

    def of_gradient(x):
        return jax.grad(lambda x: product(x, tfops.ones([16, 16], dtype)).sum())(x).max()

    x = np.ones((256, 16), dtype)
    for run in (lambda f: f, jax.jit):
        same([*run(reductions)(x), run(of_gradient)(x)], [*np.array([65536, 16, 16], dtype)])


@pytest.mark.cpu
def test_a_primitive_that_is_not_known_is_not_folded():
    calls = itertools.count(1)

    def count(context, out):
        np.asarray(out)[...] = next(calls)

    counted = buffer_callback(count, jax.ShapeDtypeStruct((), np.float32))
    function = jax.jit(lambda: tfops.cast(counted(), tfops.int32))
    assert [int(function()) for _ in range(3)] == [1, 2, 3]


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize(
    "make",
    [
        lambda: jax.scipy.special.zeta(2.0, 1.0),
        lambda: jax.scipy.special.betainc(1.0, 2.0, 0.5),
        lambda: jax.random.gamma(jax.random.key(0), 3.0),
        lambda: jax.random.poisson(jax.random.key(0), 3.0),
        lambda: jnp.linalg.qr(jnp.ones((4, 4)))[1][0, 0],
        lambda: tfops.linalg.det(jnp.eye(2) + 1),
    ],
    ids=["zeta", "betainc", "gamma", "poisson", "qr", "det"],
)
def test_a_constant_from_one_of_jaxs_rarer_primitives_can_be_a_size(make):
    def function():
        return tfops.zeros([jnp.round(4 * abs(make())).astype(np.int32)])

    assert jax.eval_shape(function).shape == function().shape


@pytest.mark.cpu
@pytest.mark.parametrize("mode", [lambda f: f, jax.jit], ids=["eager", "jit"])
def test_an_integer_power_in_shard_map(mode):
    mesh = cpu_mesh(2, jax.sharding.AxisType.Auto)
    powers = jax.shard_map(lambda y: tfops.pow(2, y), mesh=mesh, in_specs=P("x"), out_specs=P("x"))
    same(mode(powers)(jnp.arange(4)), np.int32([1, 2, 4, 8]))


@pytest.mark.heavy
@pytest.mark.cpu
@over([op for op in OPS if Trial.of(op.function, samples(op)[0], lambda _: True)[1][1:]])
def test_any_one_operand_may_vary_in_shard_map(op):
    mesh = cpu_mesh(2, jax.sharding.AxisType.Auto)
    for dtype in [d for d in (tfops.int32, tfops.float32) if d in op.dtypes] or op.dtypes[:1]:
        function, arrays = Trial.of(op.function, samples(op, dtype)[0], lambda _: True)
        expected = jax.eval_shape(function, *arrays)
        for at in range(len(arrays)):

            def of_rows(rows, at=at, function=function, arrays=arrays):
                return jax.tree.map(
                    lambda z: z[None], function(*arrays[:at], rows[0], *arrays[at + 1 :])
                )

            mapped = jax.shard_map(of_rows, mesh=mesh, in_specs=P("x"), out_specs=P("x"))
            found = jax.eval_shape(mapped, np.stack([arrays[at]] * 2))
            for x, y in zip(*map(jax.tree.leaves, (found, expected)), strict=True):
                assert x.shape == (2, *y.shape)


@pytest.mark.heavy_after(3)
@both_modes
@pytest.mark.parametrize(
    ("start", "stop", "num"),
    [
        (-1, 1, 11),
        (-1, 1, 83),
        (-0.1, 0.1, 99),
        (-1, 2, 31),
        (0, 1, 99),
        (0, 5e3, 10_001),
        (3, 3, 7),
    ],
)
def test_linspace_meets_each_point_that_is_a_float(mode, start, stop, num):
    start, stop = np.array(start, "f"), np.array(stop, "f")
    found = np.asarray(mode(tfops.linspace)(start, stop, num))
    low, high = Fraction(start.item()), Fraction(stop.item())
    points = [low + (high - low) * i / (num - 1) for i in range(num)]
    exact = [i for i, x in enumerate(points) if Fraction(np.float32(x).item()) == x]
    assert len(exact) > 2
    assert found[exact].tolist() == [points[i] for i in exact]
    assert (np.diff(found) >= 0).all()


@both_modes
def test_a_range_of_floats_is_rounded_as_tensorflows_is(tf, mode):
    same(mode(tfops.range)(-1, 1, 0.2), tf.range(-1, 1, 0.2).numpy())


OF_SQUARES = {
    "norm": (tfops.norm, 1, 5),
    "euclidean": (tfops.math.reduce_euclidean_norm, 1, 5),
    "mean": (tfops.reduce_mean, 1, 3.5),
    "std": (tfops.math.reduce_std, 1, 0.5),
    "distance": (lambda x: tfops.math.euclidean_distance(x, x * 0), 1, 5),
    "cosine": (lambda x: tfops.math.cosine_similarity(x, x[::-1]), 0, 0.96),
}


@pytest.mark.heavy_after(5)
@both_modes
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("exponent", [125, 70, -90, -120])
@pytest.mark.parametrize("name", OF_SQUARES)
def test_a_sum_on_the_way_stays_in_range(mode, dtype, exponent, name):
    function, degree, expected = OF_SQUARES[name]
    found = mode(function)((np.array([3, 4]) * 2.0**exponent).astype(dtype))
    same(
        (np.float64(found) / 2.0 ** (exponent * degree)).astype(dtype), np.array(expected, dtype), 2
    )


@pytest.mark.heavy
@both_modes
def test_large_values_are_averaged_and_normalized(mode):
    x = np.float32([3e38, 3e38, 3e38, -3e38])
    same(mode(tfops.reduce_mean)(x), np.float32(1.5e38), 2)
    same(mode(tfops.math.l2_normalize)(x), np.float32([0.5, 0.5, 0.5, -0.5]), 2)
    same(mode(tfops.math.reduce_variance)(np.float32([1.5e19, -1.5e19])), np.float32(2.25e38), 2)
    same(
        mode(tfops.image.per_image_standardization)(x[2:, None, None])[:, 0, 0], np.float32([1, -1])
    )
    same(mode(tfops.nn.embedding_lookup)(x[None], [0], 2.0)[0], np.float32([1, 1, 1, -1]), 2)
    same(mode(tfops.math.reduce_euclidean_norm)(np.int32([300_000, 400_000])), np.int32(500_000))
    same(mode(jax.grad(tfops.norm))(x / 4), np.float32([0.5, 0.5, 0.5, -0.5]), 2)


@pytest.mark.heavy_after(2)
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize(
    "read",
    [
        lambda x, n: tfops.gather(x, [0, n])[1],
        lambda x, n: tfops.gather_nd(x, [[n], [n]]),
        lambda x, n: tfops.slice(x, [n, 0], [4, -1]),
        lambda x, n: tfops.slice(x, [n, 0], [1, -1]),
        lambda x, n: tfops.repeat(x, -n, 0, size=8),
        lambda x, n: tfops.nn.sparse_softmax_cross_entropy_with_logits(n, x[0]) * x,
        lambda x, n: x - tfops.reduce_max(x.at[0, n % 2].set(np.nan)),
    ],
    ids=["gather", "gather_nd", "slice", "one row", "repeat", "a label", "a maximum"],
)
def test_a_nan_survives_the_exponential_that_follows(read, dtype):
    assert jnp.isnan(jax.jit(lambda *xs: jnp.exp(read(*xs)))(jnp.ones((8, 64), dtype), 99)).all()


@pytest.mark.parametrize("op", [tfops.exp, tfops.cosh, tfops.sinh, tfops.sigmoid, tfops.nn.softmax])
def test_a_users_own_nan_survives_an_exponential(op):
    masked = jax.jit(lambda keep, x: op(tfops.where(keep, x, np.nan)))
    assert jnp.isnan(masked(False, jnp.ones((8, 64)))).all()
