"""The code that is lowered for a GPU or a TPU does not count on arithmetic that they lack."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import export, lax
from jax._src.interpreters import mlir
from jax.extend.core import Primitive

import tfops
from every_op import over
from support import same
from tfops._tools.trials import all_samples

pytestmark = pytest.mark.cpu

COUNTS = np.arange(1, 400, dtype=np.float32)
# These follow `jax_default_matmul_precision`. In `qr`, only the gradient does.
PRODUCTS = {"einsum", "linalg.matvec", "linalg.qr", "matmul", "tensordot"}

plain_divide_p = Primitive("plain_divide")
plain_divide_p.def_abstract_eval(lambda x, y: x)
mlir.register_lowering(plain_divide_p, lambda _, x, y: [mlir.hlo.divide(x, y)])


@pytest.fixture(params=[-2, 2], ids="{} ulp".format)
def as_on_a_gpu(request, monkeypatch):
    """Runs what is lowered for CUDA on the CPU, with every float32 quotient off by so much."""

    def rough(x, y):
        exact = plain_divide_p.bind(*jnp.broadcast_arrays(x, y))
        if exact.dtype != np.float32:
            return exact
        moved = (exact.view(np.int32) + request.param).view(np.float32)
        return jnp.where(jnp.isfinite(exact) & jnp.isfinite(moved) & (exact != 0), moved, exact)

    monkeypatch.setitem(mlir._platform_specific_lowerings["cuda"], lax.div_p, None)
    mlir.register_lowering(lax.div_p, mlir.lower_fun(rough, False), platform="cuda")

    def run(function, *arrays):
        anywhere = [export.DisabledSafetyCheck.platform()]
        fresh = jax.jit(lambda *xs: function(*xs))  # So that no cache keeps this lowering.
        lower = export.export(fresh, platforms=["cuda"], disabled_checks=anywhere)
        return lower(*arrays).call(*arrays)

    return run


def test_a_plain_division_is_off(as_on_a_gpu):
    assert (as_on_a_gpu(jnp.divide, COUNTS, COUNTS) != 1).all()


@pytest.mark.heavy_after(2)
@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_quotients_are_correctly_rounded(as_on_a_gpu, dtype):
    rng = np.random.default_rng(0)
    edges = [0, -0.0, np.inf, -np.inf, np.nan, 1, -1, 1 - 2**-24, 1 + 2**-23, 2 - 2**-23, 3]
    spread = rng.standard_normal((2, 200_000)) * 2.0 ** rng.integers(-3, 4, (2, 200_000))
    pairs = np.concatenate([spread, np.reshape(np.meshgrid(edges, edges), (2, -1))], 1)
    x, y = pairs.astype(dtype)
    with np.errstate(all="ignore"):
        expected = (x.astype(np.float64) / y.astype(np.float64)).astype(dtype)
    found = as_on_a_gpu(tfops.divide, x, y)
    same(found, expected)
    assert (np.signbit(found) == np.signbit(expected))[~np.isnan(expected)].all()


def test_quotients_at_the_ends_of_the_range(as_on_a_gpu):
    most, least = np.finfo(np.float32).max, np.finfo(np.float32).tiny
    x, y = np.float32([[most, most, least, least, most, 4 * least], [1, most, 1, least, 0.5, 3]])
    with np.errstate(over="ignore"):
        same(as_on_a_gpu(tfops.divide, x, y), x / y)


def _suppressed(boxes):
    # Each pair of boxes overlaps by exactly a half, which only the padded form counts as too much.
    def counts(boxes):
        scores, image = jnp.array([2.0, 1.0]), tfops.image
        kept = image.non_max_suppression(boxes, scores, 2, 0.5, size=2)
        padded = image.non_max_suppression_padded(boxes, scores, 2, 0.5, -np.inf, True)
        return kept, padded[1]

    return jax.vmap(counts)(boxes)


BOXES = np.float32([[[0, 0, 1, 2 * n], [0, 0, 1, n]] for n in COUNTS])
ROWS = np.tile(COUNTS[:, None], (1, 41))
EXACT = {
    "floordiv": (lambda x: tfops.math.floordiv(7 * x, x), COUNTS),
    "truncatediv": (lambda x: tfops.truncatediv(-7 * x, x), COUNTS),
    "reciprocal": (tfops.math.reciprocal, COUNTS),
    "linspace": (lambda x: tfops.linspace(0 * x, 41 * x, 42), COUNTS),
    "reduce_mean": (lambda x: tfops.reduce_mean(x, 1), ROWS),
    "reduce_variance": (lambda x: tfops.math.reduce_variance(x, 1), ROWS),
    "segment_mean": (lambda x: tfops.math.unsorted_segment_mean(x.T, [0] * 41, 1), ROWS),
    "avg_pool": (lambda x: tfops.nn.avg_pool1d(x[..., None], 7, 1, "SAME"), ROWS),
    "global_norm": (lambda x: tfops.linalg.global_norm([3 * x[4], 4 * x[4]]), COUNTS),
    "uniform": (lambda x: tfops.random.stateless_uniform([99], [1, 2], 0, x[6]), COUNTS),
    "crop_and_resize": (
        lambda x: tfops.image.crop_and_resize(x[None, ..., None], [[0, 0, 1, 1]], [0], [8, 11]),
        ROWS,
    ),
    "non_max_suppression": (_suppressed, BOXES),
}


@pytest.mark.heavy_after(2)
@pytest.mark.parametrize(("function", "x"), EXACT.values(), ids=EXACT)
def test_a_rough_division_changes_nothing(as_on_a_gpu, function, x):
    same(*map(jax.tree.leaves, (as_on_a_gpu(function, x), jax.jit(function)(x))))


def _for_a_tpu(op, dtype):
    trial = all_samples(op, [np.dtype(dtype)])
    with jax.default_matmul_precision(None):
        return (
            jax.jit(trial.function)
            .trace(*trial.arrays)
            .lower(lowering_platforms=("tpu",))
            .as_text()
        )


@pytest.mark.heavy
@over(tfops.ops(dtype="float32", platform="tpu"))
def test_only_products_lose_precision_and_no_op_needs_float64(op):
    text = _for_a_tpu(op, "float32")
    products = re.findall(r"stablehlo\.(?:dot_general|convolution).*f32", text)
    is_rough = any("HIGHEST" not in line for line in products)
    assert is_rough == (op.name in PRODUCTS or re.match("nn.*conv", op.name) is not None)
    assert "f64" not in text


@pytest.mark.heavy
@over([op for op in tfops.ops(dtype="int32", platform="tpu") if "array" not in op.families])
def test_no_op_on_integers_needs_float64(op):
    assert "f64" not in _for_a_tpu(op, "int32")
