"""Where JAX's derivatives and XLA's rewrites would give a wrong number, tried on every op."""

import itertools
import re
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tfops
from every_op import (
    IN_TENSORFLOW,
    OPS,
    SHAPE_KEEPING,
    bound,
    namesake,
    over,
    parameters,
    samples,
)
from support import ask, same
from tfops._core.dtypes import is_narrow_float
from tfops._jax.equations import equations_within
from tfops._tools.trials import Trial, is_inexact
from tfops.testing import Call

NARROW = (tfops.float16, tfops.bfloat16)
ALONG_AXES = [
    op
    for op in tfops.ops(dtype="float32")
    if {"axis", "axes"} & parameters(op).keys()
    and "array" not in op.families
    and op.name
    not in ("linspace", "tensordot", "math.bincount", "nn.softmax_cross_entropy_with_logits")
]
ELEMENTWISE = [op for op in SHAPE_KEEPING if op not in ALONG_AXES]
PAIRWISE = [op for op in ELEMENTWISE if "broadcast" in op.families]


def value_and_gradients(function, arrays, weight=1):
    """The last result, and the gradients of `weight` times its sum."""
    y, pull = jax.vjp(lambda *xs: jax.tree.leaves(function(*xs))[-1], *arrays)
    return y, *pull(jnp.full_like(y, weight))


def grid(values, count):
    """`count` vectors, in which each combination of the values has a place."""
    return [x.ravel() for x in np.meshgrid(*[values] * count)]


def forms(op, module=tfops):
    """The op as functions of vectors, or of rows to reduce, each with its number of operands."""
    function, given = namesake(module, op), parameters(op)
    if op in ALONG_AXES:
        options = [{"axis": 1} if "axis" in given else {"axes": [1]}]
        options += [{"axis": 1, "ord": order} for order in (1, 3, np.inf)] * ("ord" in given)
    else:
        options = [{}, *({key: True} for key, p in given.items() if p.default is False)]
    if "clip_norm" in given:
        options = [each | {"clip_norm": 1.5} for each in options]
    required = [key for key, p in given.items() if p.default is p.empty and key not in options[0]]
    return [(partial(function, **each), len(required)) for each in options]


def operands(op, values, count):
    if op in ALONG_AXES:
        columns = grid(values, 2)
        return [np.stack(columns[:: 1 - 2 * i], 1) for i in range(count)]
    return grid(values, count)


# Sums of narrow floats.


IN_FLOAT32 = {"alpha", "epsilon", "extrapolation_value"}


def with_arrays_for_floats(op, sample, dtype):
    """The sample, and then the same with each Python float in turn made an array."""
    yield sample
    for name, value in bound(op, sample).arguments.items():
        if type(value) is float and "ArrayLike" in parameters(op)[name].annotation:
            call = bound(op, sample)
            call.arguments[name] = np.array(value, tfops.float32 if name in IN_FLOAT32 else dtype)
            yield Call(*call.args, **call.kwargs)


SUMS = {"reduce_sum", "cumsum", "scatter-add", "reduce", "reduce_window_sum", "psum_invariant"}


def narrow_sums(function, *arrays):
    staged = jax.make_jaxpr(function)(*arrays)
    return [
        eqn
        for eqn in equations_within(staged.eqns)
        if eqn.primitive.name in SUMS
        and is_narrow_float(eqn.outvars[0].aval.dtype)
        # A sum over axes of length 1 adds nothing.
        and (
            eqn.primitive.name != "reduce_sum" or eqn.invars[0].aval.size > eqn.outvars[0].aval.size
        )
    ]


# These scatter their gradient, but to each place at most once.
READ_ONCE = {"sort", "math.top_k", "tensor_scatter_nd_update"}


WITH_SLOPES = [op for op in OPS if op.differentiable and op.name not in READ_ONCE]


@pytest.mark.heavy
@over([op for op in WITH_SLOPES if {*NARROW} & {*op.dtypes}])
def test_no_sum_is_taken_in_16_bits(op):
    for dtype in (dtype for dtype in NARROW if dtype in op.dtypes):
        for sample in samples(op, dtype):
            for call in with_arrays_for_floats(op, sample, dtype):
                function, arrays = Trial.of(op.function, call, is_inexact).inexact_part()
                if arrays and jax.eval_shape(function, *arrays):
                    assert not narrow_sums(partial(value_and_gradients, function), arrays)


def ones(x, *shape):
    return jnp.ones(shape, x.dtype)


# Each reads every element of a vector of 4 exactly 3,000 times.
MANY_READS = {
    "add": lambda b: tfops.add(ones(b, 50, 60, 4), b),
    "multiply": lambda b: tfops.multiply(b[:, None], ones(b, 3000)),
    "where": lambda b: tfops.where(np.ones((3000, 1), bool), b, 0),
    "gather": lambda b: tfops.gather(b, np.arange(12_000) % 4),
    "gather_nd": lambda b: tfops.gather_nd(b[None], np.zeros((3000, 1), int)),
    "repeat": lambda b: tfops.repeat(jnp.stack([b, ones(b, 4)]), [3000, 3001], 0),
    "pad": lambda b: [tfops.pad(ones(b, 1), [[3000, 0]], constant_values=x) for x in b],
    "matmul": lambda b: tfops.matmul(ones(b, 50, 60, 4), b[:, None]),
    "einsum": lambda b: tfops.einsum("ij,k->k", ones(b, 50, 60), b),
    "under vmap": lambda b: jax.vmap(tfops.add, (None, 0))(ones(b, 3000), b),
}


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("dtype", ["bfloat16", pytest.param("float16", marks=pytest.mark.heavy)])
@pytest.mark.parametrize("read", MANY_READS.values(), ids=MANY_READS)
def test_a_gradient_of_many_terms_is_rounded_once(read, dtype):
    gradient = jax.grad(lambda b: jnp.asarray(read(b)).astype("f").sum())
    for function in (gradient, jax.jit(gradient)):
        same(function(jnp.ones(4, dtype)), np.full(4, 3000, dtype))


def test_a_broadcast_of_a_narrow_float_is_a_tile_in_the_gradient_alone():
    x, b = jnp.ones((8, 4), "bfloat16"), jnp.ones(4, "bfloat16")
    assert "tfops_tile" not in str(jax.make_jaxpr(tfops.multiply)(x, b))
    assert "tfops_tile_grad" in str(
        jax.make_jaxpr(partial(value_and_gradients, tfops.multiply))([x, b])
    )
    _, pull = jax.vjp(tfops.multiply, x, b)
    assert sum(kept.size for kept in jax.tree.leaves(pull)) == x.size + b.size


def test_a_broadcast_in_float32_is_jaxs_own():
    arrays = [jnp.ones((8, 4)), jnp.ones(4)]
    ours, theirs = (
        [eqn.primitive for eqn in jax.make_jaxpr(partial(value_and_gradients, f))(arrays).eqns]
        for f in (tfops.multiply, jnp.multiply)
    )
    assert ours == theirs


@pytest.mark.parametrize("way", ["Auto", "Explicit", "shard_map"])
def test_a_narrow_broadcast_on_a_mesh_sends_only_the_sums(way):
    kind = getattr(jax.sharding.AxisType, way, jax.sharding.AxisType.Auto)
    mesh = jax.make_mesh((4,), ("x",), (kind,), devices=jax.devices("cpu"))
    add = tfops.add
    if way == "shard_map":
        add = jax.shard_map(add, in_specs=(jax.P("x"), jax.P()), out_specs=jax.P("x"))
    with jax.set_mesh(mesh):
        x, b = jax.device_put(jnp.ones((3000, 4), "bfloat16"), jax.P("x")), jnp.ones(4, "bfloat16")
        gradient = jax.jit(jax.grad(lambda b, x: (add(x, b) * x).astype("f").sum()))
        same(gradient(b, x), np.full(4, 3000, "bfloat16"))
        assert "all-gather" not in gradient.lower(b, x).compile().as_text()


# Scalar operands and division.

SPECIAL = np.float32([np.nan, np.inf, -np.inf, 0, -0.0, 1, -1, 0.5, 2, -2.5, 3, 6, 50, -200])


@pytest.mark.heavy
@over([op for op in PAIRWISE if op in IN_TENSORFLOW and "igamma" not in op.name])
def test_a_scalar_operand_matches_tensorflow(tf, op):
    """XLA rewrites an op whose operand is a scalar, and more so if that is a constant."""
    x = np.concatenate([SPECIAL, np.arange(-200, 200, dtype="f") * 41])
    scalars = [41.0, 0.1, 0.5, 2.0, -1.0, 0.0, 1.0, np.inf]
    exact = "div" in op.name or "mod" in op.name
    expected = [ask(tf, namesake(tf, op), (x, np.full_like(x, y))) for y in scalars]
    for results in (
        [op.function(x, y) for y in scalars],
        jax.jit(lambda x: [op.function(x, y) for y in scalars])(x),
    ):
        same(results, expected, 0 if exact else 16)


MULTIPLES = np.arange(1, 1001, dtype="f") * 41
WHOLE_QUOTIENTS = {
    **{
        op.name: partial(lambda x, f: f(x, 41.0), f=op.function)
        for op in OPS
        if "div" in op.name and tfops.float32 in op.dtypes
    },
    "by a row's scalar": lambda x: tfops.divide(x[None], jnp.full((1, 1), 41.0))[0],
    "mean": lambda x: tfops.reduce_mean(tfops.pad(x[:, None], [[0, 0], [0, 40]]), 1),
    "moments": lambda x: tfops.nn.moments(tfops.pad(x[:, None], [[0, 0], [0, 40]]), [1])[0],
    "linspace": lambda x: tfops.linspace(0.0, x, 42)[1],
    "dropout": lambda x: tfops.nn.experimental.stateless_dropout(x / 64, 23 / 64, [1, 2], None, []),
}


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("divide", WHOLE_QUOTIENTS.values(), ids=WHOLE_QUOTIENTS)
def test_a_whole_quotient_is_exact(divide):
    for result in (
        divide(MULTIPLES),
        jax.jit(divide)(MULTIPLES),
        jax.jit(lambda: divide(MULTIPLES))(),
    ):
        same(result, np.arange(1, 1001, dtype="f"))


# No exact result is expected of these, and TensorFlow's softmax multiplies by a reciprocal too.
INEXACT_ANYWAY = ("linalg.lstsq", "nn.softmax", "nn.gelu", "nn.log_poisson_loss", "random.")


def divisions_by_a_scalar(function, arrays):
    equations = equations_within(jax.make_jaxpr(function)(*arrays).eqns)
    pairs = (eqn.invars for eqn in equations if eqn.primitive.name == "div")
    return [
        (x, y)
        for x, y in pairs
        if is_inexact(x.aval)
        and not hasattr(x, "val")
        and (hasattr(y, "val") or y.aval.shape != x.aval.shape)
    ]


@pytest.mark.heavy
@over([op for op in tfops.ops(dtype="float32") if not op.name.startswith(INEXACT_ANYWAY)])
def test_no_op_leaves_a_scalar_divisor_for_xla_to_invert(op):
    for sample in samples(op, tfops.float32):
        assert not divisions_by_a_scalar(*Trial.of(op.function, sample, is_inexact))


def test_a_division_by_a_scalar_would_be_found():
    assert divisions_by_a_scalar(lambda x: x / 41, [MULTIPLES])


def test_two_divisions_are_not_merged():
    large = jnp.full(2, 2.0**100)
    same(
        jax.jit(lambda x, y, z: tfops.divide(tfops.divide(x, y), z))(large, large, large), 1 / large
    )


# Large arrays, which XLA hands to a library.


@pytest.mark.long
@over([op for op in ELEMENTWISE if "igamma" not in op.name] + ALONG_AXES)
def test_a_large_array_gives_what_its_small_parts_give(op):
    for (function, count), dtype in itertools.product(
        forms(op), ("float32", "float64", "bfloat16")
    ):
        if np.dtype(dtype) in op.dtypes:
            with jax.enable_x64(True):
                small = operands(op, SPECIAL[: 7 if count > 2 else None].astype(dtype), count)
                copies = 1 + 2**16 // small[0].size
                large = jax.jit(function)(*(np.concatenate([x] * copies) for x in small))
                parts = [function(*small)] * copies
                same(large, jax.tree.map(lambda *ys: np.concatenate(ys), *parts), 16)


@pytest.mark.heavy
@over([op for op in ELEMENTWISE if op.differentiable])
def test_a_large_sum_of_results_keeps_their_nan(op):
    """The library takes over the arithmetic beside a reduction too."""
    for function, count in forms(op):
        small = operands(op, SPECIAL[[0, 5, 8]], count)
        large = (np.tile(x[:, None], 2**13) for x in small)
        sums = jax.jit(lambda *xs, f=function: f(*xs).sum(1))(*large)
        same(np.isnan(sums), np.isnan(function(*small)))


@pytest.mark.long
@over([op for op in ALONG_AXES if op in IN_TENSORFLOW and op.families != ("index_reduce",)])
def test_a_special_value_in_a_long_row_matches_tensorflow(tf, op):
    rows = np.ones((9, 5001), np.float32)
    rows[np.arange(9), np.repeat([0, 2500, 5000], 3)] = np.tile(SPECIAL[:3], 3)
    for (ours, _), (theirs, _) in zip(forms(op), forms(op, tf), strict=True):
        for x in (rows, rows[3:4], rows[:, :2].repeat(1000, 0)):
            expected = ask(tf, theirs, (x,))
            same([ours(x), jax.jit(ours)(x)], [expected] * 2, 256)


@pytest.mark.parametrize(
    "extreme", [tfops.reduce_max, tfops.reduce_min, partial(tfops.norm, ord=np.inf)]
)
def test_the_extreme_of_a_large_array_keeps_its_nan(extreme):
    x = jnp.ones(5001).at[2500].set(np.nan)
    assert np.isnan(extreme(x))
    assert np.isnan(jax.vmap(extreme)(x.reshape(-1, 3))).sum() == 1
    assert np.isnan(jax.jit(lambda x: tfops.nn.relu(x).sum())(x))


# Gradients at special values.

DIFFERENTIABLE = [op for op in ELEMENTWISE + ALONG_AXES if op.differentiable]


@pytest.mark.long
@over([op for op in DIFFERENTIABLE if op in IN_TENSORFLOW])
def test_a_gradient_that_is_finite_in_tensorflow_is_the_same(tf, op):
    """With a weight of 0 too, as a value that `where` has masked gets."""
    values = SPECIAL[1:] if op in ALONG_AXES else SPECIAL  # In a row, a NaN may spread.
    if op.name == "math.floormod":  # By infinity, TensorFlow's gradient belies its own value.
        values = SPECIAL[3:]
    for (ours, count), (theirs, _) in zip(forms(op), forms(op, tf), strict=True):
        arrays = operands(op, values[: 7 if count > 2 else None], count)
        if "igamma" in op.name:  # They are defined for a > 0 and x >= 0.
            arrays = [x[(arrays[0] > 0) & (arrays[0] < np.inf) & (arrays[1] >= 0)] for x in arrays]
        gradients = jax.jit(partial(value_and_gradients, ours))
        for weight in (0, 1):
            with tf.GradientTape() as tape:
                tape.watch(tensors := [*map(tf.constant, arrays)])
                y = tf.nest.flatten(theirs(*tensors))[-1]
            wanted = tape.gradient(y, tensors, weight * tf.ones_like(y), "zero")
            for found, expected in zip(gradients(arrays, weight)[1:], wanted, strict=True):
                finite = np.isfinite(expected)
                np.testing.assert_allclose(found[finite], expected[finite], 1e-4, 1e-5)


@pytest.mark.heavy
@pytest.mark.parametrize("root", [tfops.sqrt, tfops.math.rsqrt, tfops.math.reciprocal])
def test_a_masked_singularity_has_no_gradient(root):
    def masked(x):
        return tfops.where(x > 0, root(x), 0.0)

    x = jnp.array([0.0, -1.0, 1.0])
    for derivative in (jax.grad(masked), jax.grad(jax.grad(masked)), jax.jacfwd(jax.grad(masked))):
        for function in (jax.vmap(derivative), jax.jit(jax.vmap(derivative))):
            assert [bool(y) for y in function(x)] == [False, False, True]
    assert np.isinf(jax.grad(root)(0.0))


@pytest.mark.heavy
@pytest.mark.parametrize("order", ["euclidean", 1, 3, 0.5])
def test_the_gradient_of_a_norm_is_zero_at_zero(order):
    x = jnp.array([[0.0, 0], [3, 4]])
    gradient = jax.grad(lambda x: tfops.norm(x[:, None] - x[None], order, -1).sum())(x)
    slope = jax.grad(jnp.linalg.norm)(x[1], 2 if order == "euclidean" else order)
    same(gradient, jnp.stack([-2 * slope, 2 * slope]), 4)


# Steps that overflow where the result does not.


def check_against_float64(op, dtype):
    limits = jnp.finfo(dtype)
    most = float(limits.max)
    sizes = [most**power for power in (0.98, 0.75, 0.52, 0.4, 0.25)]
    sizes += [1 / size for size in sizes] + [0.75, 3, 12, 60]
    values = np.array(sizes + [-size for size in sizes]).astype(dtype)
    for function, count in forms(op):
        arrays = operands(op, values, count)
        measure = jax.jit(partial(value_and_gradients, function))
        with jax.enable_x64(True):
            exact = [*map(np.float64, measure([x.astype("d") for x in arrays]))]
        fits = (np.abs(exact[0]) < 0.98 * most).reshape(len(exact[0]), -1).all(1)
        for found, expected in zip(map(np.float64, measure(arrays)), exact, strict=True):
            found, expected = found[fits], expected[fits]
            chosen = np.abs(expected) < 0.98 * most
            # Terms as large as 1 / x may cancel, in float32.
            noise = 2 * float(limits.eps) + 2.0**-22 / min(sizes) * (op in ALONG_AXES)
            np.testing.assert_allclose(found[chosen], expected[chosen], 0.01, noise)


@pytest.mark.long
@over([op for op in DIFFERENTIABLE if tfops.float16 in op.dtypes])
def test_no_step_overflows_float16(op):
    check_against_float64(op, tfops.float16)


@pytest.mark.long
@over([op for op in ELEMENTWISE if op.differentiable and not re.search("igamma|complex", op.name)])
def test_no_elementwise_step_overflows_float32(op):
    check_against_float64(op, tfops.float32)


@pytest.mark.heavy_after(3)
@pytest.mark.parametrize(
    ("function", "x", "slope"),
    [
        (lambda y: tfops.divide(2**-10, y), np.float16(2**-9), -256),
        (lambda y: tfops.divide(2.0**-100, y), np.float32(2.0**-90), -(2.0**80)),
        (lambda y: tfops.divide(2.0**80, y), np.float32(2.0**80), -(2.0**-80)),
        (lambda x: tfops.nn.gelu(x, True), np.float16(200), 1),
        (lambda x: tfops.nn.gelu(x, True), np.float32(1e30), 1),
        (tfops.asinh, np.float32(2.0**80), 2.0**-80),
        (tfops.acosh, np.float32(2.0**80), 2.0**-80),
        (lambda y: tfops.atan2(y, 2.0**-80), np.float32(2.0**-80), 2.0**79),
        (lambda x: tfops.norm(x[None], 40), np.float32(100), 1),
    ],
)
def test_a_slope_that_fits_is_found(function, x, slope):
    np.testing.assert_allclose(jax.grad(function)(x), slope, 1e-6)


def test_bounds_that_are_too_far_apart_to_subtract():
    same(tfops.linspace(-3e38, 3e38, 3), np.float32([-3e38, 0, 3e38]))
    values = tfops.random.stateless_uniform([999], [1, 2], -6e4, 6e4, tfops.float16)
    assert -6e4 <= values.min() < -5e4 and 5e4 < values.max() <= 6e4
