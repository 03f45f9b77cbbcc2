import operator

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import export, lax

import tfops
from support import A, same


def test_a_constant_acts_as_an_array():
    table = tfops.constant([10, 20, 30])
    assert jax.jit(lambda i: table[i] + table.at[i].set(1).sum())(1) == 61
    assert lax.fori_loop(0, 3, lambda i, total: total + table[i], tfops.constant(0)) == 60
    assert (jnp.ones(3, "bfloat16") * table).dtype == tfops.bfloat16
    alias = table
    table += 1
    assert (alias.tolist(), table.tolist()) == ([10, 20, 30], [11, 21, 31])


def test_a_shape_can_be_returned():
    spec = jax.ShapeDtypeStruct(export.symbolic_shape("b, 3"), np.int32)
    for call in (jax.jit(tfops.shape), export.export(jax.jit(tfops.shape))(spec).call):
        same(call(A(5, 3)), np.int32([5, 3]))


@pytest.mark.parametrize(
    "name", "add sub mul floordiv truediv mod pow lshift rshift and or xor".split()
)
def test_an_operator_in_place_makes_a_new_value(name):
    shape = tfops.shape(A(6, 3))
    result = getattr(operator, f"i{name}")(shape, 2)
    assert result.tolist() == [getattr(operator, f"__{name}__")(n, 2) for n in (6, 3)]
    assert shape.tolist() == [6, 3]


def test_a_jax_index_gives_a_jax_array_and_is_checked():
    table = tfops.constant([10, 20, 30])
    assert isinstance(table[jnp.array([2, 0])], jax.Array)
    with pytest.raises(IndexError):
        table[jnp.array(3)]


def test_a_symbolic_one_has_an_arrays_methods():
    def total(x):
        return tfops.slice(tfops.shape(x), [0], [2]).astype("float32").sum()

    spec = jax.ShapeDtypeStruct(export.symbolic_shape("b, 3"), np.int32)
    assert export.export(jax.jit(total))(spec).call(A(5, 3)) == 8


def test_it_is_read_only():
    with pytest.raises(ValueError, match="read-only"):
        tfops.shape(A(2))[0] = 3


def test_a_symbolic_dimension_is_compared_with_an_op_and_not_with_an_operator():
    def compare(x):
        rows = tfops.shape(x)[0]
        return rows == 3, tfops.equal(rows, 3), tfops.shape(x)[:1] == 3

    spec = jax.ShapeDtypeStruct(export.symbolic_shape("b"), np.int32)
    results = export.export(jax.jit(compare))(spec).call(A(3))
    assert [*map(bool, results)] == [False, True, True]
