"""The function runs once, and its results, side effects and errors are its own."""

import collections
import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tfops
from layer import eagerly_and_under_jit
from support import run_python, same, same_trees

ROW, WEIGHTS = np.ones((1, 64), "f"), np.random.default_rng(0).random((64, 64), np.float32)


def layer(row):
    return jnp.tanh(jnp.tile(row, [512, 1]) @ WEIGHTS / 64)


def flops(function, *args):
    return jax.jit(function).lower(*args).compile().cost_analysis()["flops"]


@dataclasses.dataclass
class Result:
    y: jax.Array


@eagerly_and_under_jit
def test_the_result_is_the_very_object(mode):
    made = []

    def function(row):
        counts = collections.defaultdict(list, {"z": row, 1: row})
        made.append({"z": Result(layer(row)), "a": counts})
        return made[-1]

    def caller(row):
        result = tfops.untile(function)(row)
        assert result is made[-1]
        assert ([*result], [*result["a"]]) == (["z", "a"], ["z", 1])
        return result["z"].y

    same_trees(mode(caller)(ROW), layer(ROW))


@pytest.mark.heavy
def test_what_is_stored_is_alive_and_gains_too():
    def caller(untile, row):
        kept = []
        untile(lambda row: kept.append(layer(row)))(row)
        return kept[0].mean()

    plain, untiled = (lambda row, f=f: caller(f, row) for f in (lambda f: f, tfops.untile))
    for transform in (lambda f: f, jax.jit, jax.grad, lambda f: jax.jit(jax.grad(f))):
        same_trees(transform(untiled)(ROW), transform(plain)(ROW))
    assert flops(jax.grad(untiled), ROW) < flops(jax.grad(plain), ROW) / 20


def test_an_effect_reads_the_rewritten_value():
    def function(row):
        jax.debug.callback(lambda _: None, y := layer(row).sum())
        return y

    assert str(jax.make_jaxpr(tfops.untile(function))(ROW)).count("dot_general") == 1


@pytest.mark.parametrize("transform", [lambda f: f, jax.grad], ids=["eager", "grad"])
def test_a_function_that_branches_runs_once(transform):
    calls = []

    def function(x):
        calls.append(x)
        return (x if x.sum() > 0 else -x).sum()

    transform(tfops.untile(function))(jnp.ones(2))
    assert len(calls) == 1


def test_a_function_that_raises_under_jit_runs_once():
    calls = []
    with pytest.raises(jax.errors.TracerBoolConversionError):
        jax.jit(tfops.untile(lambda x: calls.append(0) or bool(layer(x)[0, 0])))(ROW)
    assert calls == [0]


def test_eager_checks_stay():
    with pytest.raises(ValueError, match=r"gather: indices.0. = 7"):
        tfops.untile(lambda at: tfops.gather([10, 20, 30], at + 1))(jnp.array([6]))


@eagerly_and_under_jit
@pytest.mark.parametrize(
    "read", [lambda m: m, jnp.asarray, lambda m: np.broadcast_to(m, (1, 3)), lambda m: m[::-1]]
)
def test_a_numpy_array_is_read_where_it_is_used(mode, read):
    def function(x):
        mask, sums = np.zeros(3, "f"), []
        for i in range(3):
            mask[i] = 1
            sums.append(jax.block_until_ready((x * read(mask)).sum()))
        return sums

    same(mode(tfops.untile(function))(jnp.ones(3)), [*np.float32([1, 2, 3])])


def test_a_numpy_array_that_stays_the_same_is_one_constant():
    function = tfops.untile(lambda x: tfops.matmul(tfops.matmul(x, WEIGHTS), WEIGHTS))
    assert len(jax.make_jaxpr(function)(ROW).consts) == 1


def test_each_op_keeps_its_source_line():
    (eqn,) = jax.make_jaxpr(tfops.untile(lambda x: jax.lax.sin(x)))(ROW).eqns
    assert "test_border.py" in jax.extend.source_info_util.summarize(eqn.source_info)


@pytest.mark.heavy_after(1)
@eagerly_and_under_jit
def test_linens_init(mode):
    linen = pytest.importorskip("flax.linen")

    class Model(linen.Module):
        @linen.compact
        def __call__(self, row):
            def inside(row):
                y = linen.Dense(64)(jnp.tile(row, [512, 1]))
                return linen.BatchNorm(use_running_average=False)(y)

            return wrap(inside)(row)

    found = []
    for wrap in (tfops.untile, lambda f: f):  # noqa: B007
        found.append(mode(lambda: Model().init(jax.random.key(0), ROW))())
    same_trees(*found)


@pytest.mark.heavy
def test_keras_batch_normalization_in_training():
    script = """
import jax, keras, numpy as np, tfops
x = np.float32([[1, 2], [3, 6]])
norm = keras.layers.BatchNormalization(momentum=0.5)
norm.build(x.shape)
call = tfops.untile(lambda x: norm(jax.numpy.tile(x, [64, 1]), training=True))

def step(x):
    with keras.StatelessScope() as scope:
        call(x)
    return scope.get_current_value(norm.moving_mean)

print(jax.jit(step)(x))
call(x)
print(norm.moving_mean.numpy())
"""
    assert run_python("-c", script, KERAS_BACKEND="jax").stdout == "[1. 2.]\n[1. 2.]\n"
