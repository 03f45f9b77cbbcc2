import functools
import importlib.util
import operator
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tfops
from layer import jit
from support import A, same
from tfops._core.public import SOURCES
from tfops._tf import advice
from tfops._tf.stand_ins import NameOnly

t = tfops.tf


@pytest.mark.parametrize(
    ("use", "way_out"),
    [
        (lambda: t.compat.v1.Session, "an argument of a function"),
        (lambda: t.compat.v1.placeholder, "an argument of a function"),
        (lambda: t.gradients, "GradientTape"),
        (lambda: t.data.Dataset, "outside the model"),
        (lambda: t.io.read_file, "outside the model"),
        (lambda: t.image.decode_png, "outside the model"),
        (lambda: t.distribute.MirroredStrategy, r"tfops\.purify"),
        (lambda: t.compat.v1.disable_eager_execution, "no graphs"),
        (lambda: t.ragged.constant, "sequence_mask"),
        (lambda: t.RaggedTensor.from_tensor, "sequence_mask"),
        (lambda: t.SparseTensor([[0]], [1], [2]), "scatter_nd"),
        (lambda: t.random.Generator, "set_seed"),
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
        if not path.startswith("keras") or importlib.util.find_spec("keras"):
            operator.attrgetter(path)(roots[root])


def test_no_advice_is_about_a_name_that_exists():
    namespaces = {path.rpartition(".")[0] for path in SOURCES}
    for pattern in advice._BY_PATH:
        path = f"tfops.tf.{pattern}"
        if path in SOURCES and path not in namespaces:
            assert isinstance(operator.attrgetter(pattern)(t), NameOnly), pattern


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
