import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tfops
from support import A, M, as_tensorflow, same, untiled_for_certain

test_as_tensorflow = as_tensorflow(
    accepted={
        "a row of zeros with max_norm": (
            lambda t, x: t.nn.embedding_lookup(t.multiply(x, [[0], [1]]), [0, 1], 2.0),
            M,
        ),
        "float32 statistics": (
            lambda t, x: t.nn.batch_normalization(
                t.cast(x, "float16"), x[0], x[1], None, None, 1.0
            ),
            M,
        ),
        "a sigmoid's logit of 0": (
            lambda t, x: t.nn.sigmoid_cross_entropy_with_logits(x / 8, x * 50 - 100),
            M,
        ),
        "integer labels": (
            lambda t, x: t.nn.softmax_cross_entropy_with_logits([[0, 1, 0]] * 2, x * 1e4),
            M,
        ),
        "a masked class": (
            lambda t, x: t.nn.sparse_softmax_cross_entropy_with_logits(
                [0, 1], t.add(x, [0, 0, -np.inf])
            ),
            M,
        ),
    },
    refused={
        "a bias that broadcasts": (lambda t, x: t.nn.bias_add(x, x[0, :1]), M),
        "a label outside": (
            lambda t, x: t.nn.sparse_softmax_cross_entropy_with_logits([0, 3], x),
            M,
        ),
        "labels that broadcast": (lambda t, x: t.nn.sigmoid_cross_entropy_with_logits(x[0], x), M),
        "an id outside": (lambda t, x: t.nn.embedding_lookup(x, [-1]), M),
    },
)

# Each copies every element of an image with one channel, and says how often.
COPIES = {
    "bias_add": (lambda x: tfops.nn.bias_add(tfops.ones([300, x.size], x.dtype), x.ravel()), 300),
    "nearest": (lambda x: tfops.image.resize(x, [len(x) * 10] * 2, "nearest"), 100),
    "grayscale_to_rgb": (tfops.image.grayscale_to_rgb, 3),
}


@pytest.mark.heavy
@pytest.mark.parametrize(("copy", "count"), COPIES.values(), ids=COPIES)
def test_copies_are_a_tile(copy, count):
    x = jnp.ones((2, 2, 1), "bfloat16")
    gradient = jax.grad(lambda x: copy(x).astype("f").sum())
    assert "tfops_tile_grad" in str(jax.make_jaxpr(gradient)(x))
    same(jax.jit(gradient)(x), np.full(x.shape, count, x.dtype))

    def layer(x):
        return jnp.tanh(copy(x)).max()

    x = A(128, 128, 1, dtype="f") / 2**14
    same(untiled_for_certain(layer)(x), layer(x), 4)


def test_a_list_of_numbers_is_no_list_of_shards():
    with pytest.raises(TypeError, match=r"tfops\.constant"):
        tfops.nn.embedding_lookup([[1, 2], [3, 4]], [0])
    with pytest.raises(ValueError, match="shards"):
        tfops.nn.embedding_lookup([M[:1], M], [0])


def test_a_row_of_zero_labels_has_no_gradient():
    loss = tfops.nn.softmax_cross_entropy_with_logits
    same(jax.grad(lambda x: loss(M * 0, x).sum())(M), M * 0)


def test_a_traced_label_out_of_range_gives_nan():
    loss = jax.jit(tfops.nn.sparse_softmax_cross_entropy_with_logits)
    same(np.isnan(loss(np.int32([-1, 2, 3]), A(3, 3, dtype="f"))), np.array([True, False, True]))
