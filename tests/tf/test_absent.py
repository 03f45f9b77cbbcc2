import functools
import importlib
import operator
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tfops
from layer import jit
from support import A, same
from tfops._tf import advice

t = tfops.tf


@pytest.mark.parametrize(
    ("use", "way_out"),
    [
        (lambda: t.Variable(1.0), "an argument of the function"),
        (lambda: t.compat.v1.get_variable, "an argument of the function"),
        (lambda: t.zeros_initializer, "an argument of the function"),
        (lambda: t.keras.layers, "Flax"),
        (lambda: t.compat.v1.Session, r"jax\.jit\(tfops\.port"),
        (lambda: t.GradientTape, r"jax\.grad\(tfops\.port"),
        (lambda: t.data.Dataset, "outside the function"),
        (lambda: t.compat.v1.enable_eager_execution, "Delete it"),
        (lambda: t.ragged.constant, "sequence_mask"),
        (lambda: t.RaggedTensor.from_tensor, "sequence_mask"),
        (lambda: t.SparseTensor([[0]], [1], [2]), "scatter_nd"),
        (lambda: t.random.set_seed, "random=True"),
        (lambda: t.to_float, r"tf\.compat\.v1\.to_float"),
        (lambda: t.linalg.svd, r"jax\.numpy\.linalg\.svd"),
    ],
)
def test_what_stays_out_names_a_way(use, way_out):
    with pytest.raises((AttributeError, TypeError), match=way_out):
        use()


def test_every_name_in_the_advice_exists():
    roots = {"tf": t, "tfops": tfops, "jax": jax, "jnp": jnp}
    importlib.import_module("jax.export")
    names = re.findall(r"\b(tf|tfops|jax|jnp)\.([\w.]*\w)", " ".join(advice._ADVICE))
    assert len(names) > 20
    for root, path in names:
        operator.attrgetter(path)(roots[root])


def test_the_advice_works_if_followed():
    def loss(weights, lengths, indices):
        dense = t.scatter_nd(indices, weights["values"], [2, 3])
        masked = t.where(t.sequence_mask(lengths, 3), dense, 0)
        return t.reduce_sum(t.convert_to_tensor(jnp.cumprod(jnp.asarray(masked + 1), 1))[:, -1])

    weights = {"values": A(2, dtype="f")}
    gradient = jax.grad(jit(loss))(weights, np.int32([1, 1]), np.int32([[0, 0], [1, 2]]))
    same(gradient["values"], np.float32([1, 0]))
    callback = functools.partial(jax.pure_callback, np.square, jax.ShapeDtypeStruct([2], "i"))
    same(jit(lambda x: t.convert_to_tensor(callback(jnp.asarray(x))) + 1)(A(2)), np.int32([1, 2]))
