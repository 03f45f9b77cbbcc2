import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import export

import tfops
from support import A, run_python, same

pytestmark = pytest.mark.usefixtures("quick_compiles")

PLATFORMS = ["cpu", "cuda", "rocm", "tpu"]

SYMBOLIC = {
    "tile": lambda x: tfops.tile(x, [2, 3]),
    "tile by a dimension": lambda x: tfops.tile(x, [1, x.shape[0]]),
    "tile to nothing": lambda x: tfops.tile(x, [0, x.shape[0]]),
    "tile_grad": lambda x: tfops.tile_grad(x, [x.shape[0] // 2, 2]),
    "split by count": lambda x: tfops.split(x, 2)[1],
    "split by sizes": lambda x: tfops.split(x, [1, -1])[1],
    "slice": lambda x: tfops.slice(x, [x.shape[0] - 2, 1], [2, -1]),
    "fill": lambda x: tfops.fill([x.shape[0], 2], x[0, 1]),
    "zeros and ones": lambda x: x * tfops.ones(x.shape) + tfops.zeros([x.shape[0], 1]),
    "like": lambda x: x * tfops.ones_like(x) + tfops.zeros_like(x),
}


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("op", SYMBOLIC.values(), ids=SYMBOLIC)
def test_symbolic_dimensions(op):
    def both(x):
        return op(x), jax.grad(lambda x: jnp.sum(op(x) ** 2))(x)

    spec = jax.ShapeDtypeStruct(export.symbolic_shape("2*b, 4"), np.float32)
    exported = export.export(jax.jit(both), platforms=PLATFORMS)(spec)
    for rows in (2, 6):
        x = A(rows, 4, dtype="f")
        same(exported.call(x), jax.jit(both)(x))


def test_strings_with_a_symbolic_dimension():
    def label(x):
        return tfops.split(tfops.tile(["a", "bc"], [x.shape[0]]), [1, -1])[1]

    spec = jax.ShapeDtypeStruct(export.symbolic_shape("b"), np.int32)
    exported = export.export(jax.jit(label), platforms=PLATFORMS)(spec)
    assert exported.call(A(2)).tolist() == [b"bc", b"a", b"bc"]


@pytest.mark.heavy
@pytest.mark.parametrize("shape", ["b", "3"])
def test_runs_where_tfops_is_never_imported(tmp_path, shape):
    def total(x):
        return jnp.sum(tfops.split(tfops.tile(x, [1000 * x.shape[0]]), 2)[0].astype("float32"))

    spec = jax.ShapeDtypeStruct(export.symbolic_shape(shape), np.float16)
    exported = export.export(jax.jit(total), platforms=PLATFORMS)(spec)
    (tmp_path / "total").write_bytes(exported.serialize(vjp_order=1))
    script = """
import sys, jax
total = jax.export.deserialize(bytearray(open(sys.argv[1], "rb").read()))
print(jax.grad(total.call)(jax.numpy.ones(3, "float16")).tolist(), "tfops" in sys.modules)
"""
    assert run_python("-c", script, tmp_path / "total").stdout == "[1500.0, 1500.0, 1500.0] False\n"
