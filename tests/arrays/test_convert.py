import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tfops
from support import A, agree, both_modes, refused_only_here, same

pytestmark = pytest.mark.usefixtures("quick_compiles")


@pytest.mark.heavy_after(5)
@pytest.mark.parametrize(
    "value",
    [
        1,
        1.5,
        True,
        1j,
        [],
        [[], []],
        [1, 2.5],
        (1j, 2j),
        range(3),
        [np.float16(1), 2],
        [A(2), [1, 2]],
        [A(2), [1.5, 2]],
        [np.int32(1), 2.5],
        [[2.5], [np.int64(1)]],
        [np.int32(1), np.float32(2)],
        [np.int8(1), 300],
        [np.float64(1), 2],
    ],
    ids=repr,
)
def test_python_data_gets_tensorflows_dtype(tf, x64, value):
    same(tfops.convert_to_tensor(value), tf.convert_to_tensor(value).numpy())


@pytest.mark.parametrize(
    "args",
    [
        (2, tfops.float16),
        (2.5, tfops.int32),
        (0.1, tfops.float64),
        ([1, 2, 3, 4], None, [2, 2]),
        (7, tfops.uint8, [2, 0]),
        ([1, 2, 3], None, [2, 2]),
        ([[1], [2, 3]],),
        ([1, [2]],),
        ([None],),
    ],
    ids=repr,
)
def test_constant(tf, x64, args):
    agree(tf, tf.constant, tfops.constant, *args)


def test_a_given_dtype_casts_host_arrays():
    same(tfops.constant([A(2), A(2)], tfops.float16), np.float16([[0, 1], [0, 1]]))


def test_dtype_hint():
    assert tfops.convert_to_tensor(1, dtype_hint="float16").dtype == tfops.float16
    assert tfops.convert_to_tensor(1.5, dtype_hint="int32").dtype == tfops.float32


@pytest.mark.parametrize("scalar", [2, 2.0, np.float64(2), jnp.asarray(2.0)], ids=repr)
def test_a_scalar_takes_the_arrays_dtype(scalar):
    x = np.ones(2, "bfloat16")
    same([tfops.add(x, scalar), tfops.add(scalar, x)], [np.full(2, 3, "bfloat16")] * 2)
    assert jax.jit(tfops.add)(x, 2.0).dtype == tfops.bfloat16


@both_modes
@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (A(2), A(2, dtype="f"), "y is float32 where int32 is needed"),
        (jnp.ones(2), A(2), "y is int32 where float32 is needed"),
        (jnp.ones(2), np.array(1, "f2"), "y is float16 where float32 is needed"),
        (A(2), 0.5, "cannot become int32"),
        (A(2, dtype="uint8"), 300, "does not fit in uint8"),
        (A(2, dtype="uint8"), -1, "does not fit in uint8"),
        (A(2, dtype="float16"), -1e9, "does not fit in float16"),
        (1.0, 1e300, "does not fit in float32"),
        (A(2), "a", "y is string"),
        (A(2), {}, "must be an array"),
        (A(2), [[1], 2], "ragged"),
        (A(2), A(3), "shapes .* do not broadcast"),
        (1.0, [10**400], "does not fit in float32"),
        (1.0, [10**400, 0.5], "does not fit in float32"),
    ],
)
def test_nothing_is_promoted_or_wrapped(mode, x, y, message):
    with pytest.raises((TypeError, ValueError), match=f"add: .*{message}"):
        mode(tfops.add)(x, y)


def test_wide_integers_narrow_only_if_they_fit():
    same(tfops.identity(np.array([1, 2**31 - 1])), np.int32([1, 2**31 - 1]))
    for value in (np.array([1, 2**31]), [1, 2**31], [-(2**31) - 1]):
        with pytest.raises(ValueError, match="jax_enable_x64"):
            tfops.identity(value)


def test_a_list_may_mix_traced_and_plain_values():
    same(jax.jit(lambda x: tfops.identity([[x, 1], [2, x]]))(np.int8(5)), np.int8([[5, 1], [2, 5]]))


def test_operands_may_be_passed_by_keyword():
    same(tfops.subtract(y=1, x=np.float16(3)), np.float16(2))
    same(tfops.tile(multiples=[2], input=[1]), np.int32([1, 1]))
    with pytest.raises(TypeError, match="missing"):
        tfops.add(1)


def test_a_cast_is_suggested_only_where_it_would_work():
    with pytest.raises(TypeError, match=r"int32. If that is meant, use tfops\.cast"):
        tfops.constant(0.5, tfops.int32)
    with pytest.raises(TypeError, match=r"cannot become string\.$"):
        tfops.constant(0.5, tfops.string)


def test_a_constant_does_not_wrap(tf):
    assert tf.constant(255, tf.int8) == -1
    refused_only_here(tf, lambda t: t.constant(255, t.int8))


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize(
    ("call", "bad", "message"),
    [
        (lambda i: tfops.gather(A(9), i), 9, r"indices\[7, 1\] = 9"),
        (lambda i: tfops.gather_nd(A(9, 2), i), 2, r"indices\[7, 1\] = 2 is not in \[0, 2\)"),
        (lambda i: tfops.scatter_nd(i, i[:, 0], [9, 2]), -1, r"indices\[7, 1\] = -1"),
        (lambda i: tfops.math.floordiv(7, i), 0, "holds a zero"),
        (lambda i: tfops.pow(2, i), -1, "negative power"),
        (lambda i: tfops.random.stateless_poisson(i.shape, [1, 2], i / 2), np.nan, "must be from"),
    ],
    ids="gather gather_nd scatter_nd floordiv pow poisson".split(),
)
def test_a_check_of_a_large_array_fetches_only_a_summary(call, bad, message, monkeypatch):
    good = np.tile(np.array([5, 1], np.float32 if np.isnan(bad) else np.int32), (4000, 1))
    fetched, fetch = [], np.asarray

    def noting(x, *args, **kwargs):
        fetched.append(x.size if isinstance(x, jax.Array) else 0)
        return fetch(x, *args, **kwargs)

    with monkeypatch.context() as patch:
        patch.setattr(np, "asarray", noting)
        call(jnp.array(good))
    assert 1 <= max(fetched) <= 4
    with pytest.raises(ValueError, match=message):
        call(jnp.array(good).at[7, 1].set(bad))
