import jax
import numpy as np
import pytest
from jax.test_util import check_grads

import tfops
from support import Q, accepted_only_here, agree, as_tensorflow, refused_only_here, same

RNG = np.random.default_rng(0)
TALL, RHS = (np.float32(RNG.normal(size=(6, n))) for n in (3, 2))

test_as_tensorflow = as_tensorflow(
    refused={
        "a vector on the right": (lambda t, x: t.linalg.lstsq(x, x[:, 0]), TALL),
        "too few rows": (lambda t, x: t.linalg.lstsq(x, x[:3]), TALL),
        "the factors of a vector": (lambda t, x: t.linalg.qr(x[0]), TALL),
    },
)


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize("rows", [6, 2])
def test_values_and_gradients_of_general_matrices(tf, rows, dtype):
    matrix = (TALL + 1j * TALL[::-1] if dtype == "complex64" else TALL)[:rows]
    options = {"tolerance": 16, "gradient": True}
    assert agree(tf, tf.linalg.qr, tfops.linalg.qr, matrix, **options)
    rhs = RHS[:rows].astype(dtype)
    assert agree(tf, tf.linalg.lstsq, tfops.linalg.lstsq, matrix, rhs, 0.25, **options)


def test_the_regularizer_has_a_gradient(tf):
    args = TALL, RHS, np.array(0.5, "f")
    assert agree(tf, tf.linalg.lstsq, tfops.linalg.lstsq, *args, tolerance=16, gradient=True)


@pytest.mark.parametrize("matrix", [TALL[:, [0, 1, 0]], np.ones((6, 2), "f"), TALL * 0])
def test_dependent_columns_give_the_solution_of_least_norm(matrix):
    expected = np.linalg.lstsq(np.float64(matrix), RHS)[0]
    same(tfops.linalg.lstsq(matrix, RHS, fast=False), np.float32(expected), 16)


def test_a_tall_matrix_keeps_its_weak_direction():
    matrix = np.float32(np.random.default_rng(1).normal(size=(20_000, 2)) * [1, 1e-3])
    found = tfops.linalg.lstsq(matrix, matrix.sum(1, keepdims=True), fast=False)
    np.testing.assert_allclose(found, 1, 1e-3)  # The condition number is 1,000.


@pytest.mark.parametrize("fast", [True, False])
def test_an_infinity_gives_nan(fast):
    assert np.isnan(tfops.linalg.lstsq([[np.inf, 1], [1, 2]], Q, fast=fast)).all()


@pytest.mark.parametrize("unit", [2.0**80, 2.0**-80])
def test_the_squares_need_not_fit(unit):
    def solve(rhs):
        return tfops.linalg.lstsq(TALL * unit, rhs)

    for found in (solve(RHS), jax.jit(solve)(RHS)):
        same(found * unit, tfops.linalg.lstsq(TALL, RHS), 16)


def test_a_regularizer_may_dwarf_the_matrix():
    same(tfops.linalg.lstsq(TALL * 2.0**-80, RHS, 1.0) * 2.0**80, TALL.T @ RHS, 16)


def test_a_regularizer_is_never_ignored(tf):
    refused_only_here(tf, lambda t: t.linalg.lstsq(TALL, RHS, 0.5, fast=False))


def test_batches_broadcast_either_way(tf):
    accepted_only_here(tf, lambda t: t.linalg.lstsq(TALL, np.stack([RHS] * 2), fast=False))


@pytest.mark.heavy
def test_the_gradients_that_tensorflow_lacks():
    def both(matrix, rhs):
        return tfops.linalg.lstsq(matrix, rhs, fast=False), tfops.linalg.qr(matrix, True)

    with jax.enable_x64(True):
        check_grads(jax.jit(both), (np.float64(TALL), np.float64(RHS)), 1)
    assert np.isfinite(jax.jacrev(both)(TALL, RHS)[0]).all()
