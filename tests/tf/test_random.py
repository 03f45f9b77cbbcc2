import jax
import numpy as np
import pytest

import tfops
from layer import eagerly_and_under_jit, jit
from support import A, same

t = tfops.tf
KEY = jax.random.key(0)
DRAWS = {
    "uniform": lambda t: t.random.uniform([4000], 2, 5),
    "integers": lambda t: t.random.uniform([4000], maxval=7, dtype=t.int64),
    "normal": lambda t: t.random.normal([2000, 2], 1.0, 3.0),
    "truncated_normal": lambda t: t.random.truncated_normal([4000], 1.0, 3.0),
    "categorical": lambda t: t.random.categorical([[0.0, 1, 2]], 4000),
    "gamma": lambda t: t.random.gamma([2000], [2.0, 3.0], 2.0),
    "poisson": lambda t: t.random.poisson([2000], [2.0, 3.0]),
    "shuffle": lambda t: t.random.shuffle(t.range(4000)),
    "dropout": lambda t: t.nn.dropout(t.ones([4000]), 0.25),
    "keep_prob": lambda t: t.compat.v1.nn.dropout(t.ones([4000]), 0.25),
    "multinomial": lambda t: t.compat.v1.multinomial([[0.0, 1, 2]], 4000),
}


@pytest.mark.heavy
@pytest.mark.parametrize("name", DRAWS)
def test_has_tensorflows_shape_dtype_and_distribution(tf, name):
    tf.random.set_seed(0)
    expected = DRAWS[name](tf)

    def twice():
        draws = [DRAWS[name](t) for _ in range(2)]
        assert (draws[0].shape, draws[0].dtype.name) == (list(expected.shape), expected.dtype.name)
        return draws

    first, second = map(np.asarray, jit(twice, random=True)(KEY))
    assert (first != second).any()
    for statistic in (np.mean, np.std):
        assert abs(statistic(first) - statistic(expected)) < 0.1 * np.std(expected)


@pytest.mark.parametrize("name", DRAWS)
def test_with_no_key_says_so(name):
    for run in (jax.jit(DRAWS[name], static_argnums=0), tfops.port(DRAWS[name])):
        with pytest.raises(ValueError, match=r"no key.*random=True"):
            run(t)


def draw(*_):
    return t.random.uniform([])


def in_loop(x):
    def body(i, draws):
        return i + 1, draws.write(i, draw())

    return t.while_loop(lambda i, _: i < 3, body, (0, t.TensorArray(t.float32, 3)))[1].stack()


PLACES = {
    "while_loop": in_loop,
    "map_fn": lambda x: t.map_fn(draw, x),
    "nested": lambda x: t.map_fn(lambda row: t.map_fn(draw, x), x),
    "vectorized_map": lambda x: t.vectorized_map(draw, x),
    "scan": lambda x: t.scan(draw, x, 0.0, reverse=True),
    "cond": lambda x: t.map_fn(lambda v: t.cond(v > 0, draw, lambda: draw() + draw()), x),
    "recompute_grad": lambda x: t.recompute_grad(draw)(x),
    "function": lambda x: t.function(draw, jit_compile=True)(x),
    "custom_gradient": t.custom_gradient(lambda x: (x + draw(), lambda g: g * draw())),
    "untile": lambda x: tfops.untile(draw)(x),
}


@pytest.mark.heavy
@pytest.mark.parametrize("name", PLACES)
def test_draws_anew_everywhere_and_alike_under_jit(quick_compiles, name):
    def program(x):
        return t.concat([t.reshape(f(x), [-1]) for f in (PLACES[name], draw, PLACES[name])], 0)

    ported, x = tfops.port(program, random=True), A(3, dtype="f")
    values = np.asarray(ported(KEY, x))
    assert len(set(values)) == len(values)
    same(jax.jit(ported)(KEY, x), values, 2)
    assert not set(values) & set(np.asarray(ported(jax.random.key(1), x)))


def test_each_key_of_a_batch_draws_its_own():
    ported, keys = tfops.port(draw, random=True), jax.random.split(jax.random.PRNGKey(0), 2)
    same(jax.vmap(ported)(keys), np.float32([ported(key) for key in keys]))


@pytest.mark.heavy
def test_a_gradient_sees_the_draws_of_its_loop():
    def scaled(x):
        return t.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, y * draw()), (0, x))[1]

    value, slope = jax.value_and_grad(tfops.port(scaled, random=True), 1)(KEY, 1.0)
    same(slope, value, 4)


def test_refuses_a_draw_that_a_jax_transformation_would_repeat():
    with pytest.raises(ValueError, match="could repeat itself"):
        tfops.port(lambda x: jax.lax.map(draw, x), random=True)(KEY, A(3))


def test_dropout_of_nothing_needs_no_key():
    same(t.nn.dropout([1.0], 0).numpy(), np.float32([1]))


@pytest.mark.heavy_after(1)
@eagerly_and_under_jit
def test_one_seed_pairs_two_draws(mode):
    def program(x):
        def each_row():
            return t.map_fn(lambda _: t.random.uniform([], seed=1), x)

        first, noise = t.random.shuffle(x, seed=1), draw()
        second = t.cond(noise < 2, lambda: t.random.shuffle(10 * x, seed=1), lambda: x)
        return first, second, t.random.shuffle(x, seed=2), each_row(), each_row()

    ported, x = mode(tfops.port(program, random=True)), A(20, dtype="f")
    first, second, other, rows, same_rows = ported(KEY, x)
    same([second, rows], [10 * first, same_rows])
    assert len({*rows.tolist()}) == len(x)
    assert len({tuple(y.tolist()) for y in (x, first, other, ported(jax.random.key(1), x)[0])}) == 4


@pytest.mark.heavy
@eagerly_and_under_jit
def test_a_gradient_rule_may_draw(mode):
    noisy = t.custom_gradient(lambda x: (x, lambda g: g * t.random.uniform([], 2, 3)))
    assert 2 <= mode(jax.grad(tfops.port(noisy, random=True), 1))(KEY, 1.0) < 3
