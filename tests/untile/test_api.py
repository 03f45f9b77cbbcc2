"""`untile` takes any function, and leaves alone what it cannot improve."""

import gc
import inspect
import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tfops
from support import run_python, same, same_trees, untiled_for_certain

ROW, WEIGHTS = np.ones((1, 64), "f"), np.ones((64, 64), "f")


@tfops.untile
def project(row, /, weights, count=512, *, options):
    """Projects."""
    y = tfops.tile(row["x"], [count, 1]) @ weights
    return {"y": jnp.tanh(y) if options["squash"] == "tanh" else y, "count": count, "none": None}


def test_signature_and_pickle():
    assert str(inspect.signature(project)) == "(row, /, weights, count=512, *, options)"
    assert (project.__name__, project.__doc__) == ("project", "Projects.")
    assert pickle.loads(pickle.dumps(project)) is project


@pytest.mark.parametrize("count", [300, np.int64(300), jnp.int32(300)], ids=type)
def test_pytrees_keywords_and_static_arguments(count):
    function = untiled_for_certain(project.__wrapped__)
    result = function({"x": ROW}, count=count, weights=WEIGHTS, options={"squash": "no"})
    same(result.pop("y"), np.full((300, 64), 64, "f"))
    assert result == {"count": 300, "none": None}


def test_closures_and_methods():
    class Model:
        def __init__(self, weights):
            self.weights = weights

        @untiled_for_certain
        def __call__(self, row):
            return jnp.sum(jnp.tile(row, [512, 1]) @ self.weights)

    same(jax.jit(jax.grad(lambda weights: Model(weights)(ROW)))(WEIGHTS), 512 * WEIGHTS)


def test_strings_and_shape_values_pass():
    labels, shape = tfops.untile(lambda s: (tfops.tile(s, [2]), tfops.shape(s)))(["a", "bc"])
    assert (labels.tolist(), shape.tolist()) == ([b"a", b"bc"] * 2, [2])


@pytest.mark.parametrize(
    "needs_values",
    [
        lambda x: x if x.sum() > 0 else -x,
        lambda x: x[x > 0],
        lambda x: tfops.tile(x, x[:1].astype(int)),
    ],
    ids=["if", "mask", "multiples"],
)
def test_a_function_that_cannot_be_traced_runs_as_it_is(needs_values):
    same(tfops.untile(needs_values)(jnp.ones(3)), np.ones(3, "f"))


def test_errors_are_the_functions_own():
    with pytest.raises(TypeError, match="dot_general requires") as caught:
        tfops.untile(lambda x: x @ jnp.ones((3, 3)))(jnp.ones((2, 2)))
    assert caught.value.__context__ is None
    with pytest.raises(TypeError, match="untile: function must be callable"):
        tfops.untile(jnp.ones(2))


def attention(x):
    x = jax.nn.standardize(x) @ WEIGHTS + ROW
    scores = jnp.where(jnp.tri(len(x), dtype=bool), x @ x.T, -1e9)
    return jax.lax.scan(
        lambda c, y: (jax.nn.relu(c + y), c), jnp.zeros(64), jax.nn.softmax(scores) @ x
    )[1]


UNCHANGED = {
    "no copies": attention,
    "copies that are only added": lambda x: x + jnp.tile(x[:1], [512, 1]),
    "a small product": lambda x: jnp.tile(x[:1, :8], [8, 1]) @ WEIGHTS[:8, :8],
    "one copied column": lambda x: jnp.hstack([x[:, 1:], jnp.tile(x[:1, :1], [512, 1])]) @ WEIGHTS,
    "one copied row": lambda x: jnp.vstack([x, jnp.tile(x[:1], [2, 1])]) @ WEIGHTS,
}


@pytest.mark.parametrize("function", UNCHANGED.values(), ids=UNCHANGED)
def test_with_nothing_to_gain_the_program_is_the_same(function):
    def program(function):
        step = jax.grad(lambda x: function(x).sum())
        return jax.jit(step).lower(np.ones((512, 64), "f")).as_text()

    assert program(tfops.untile(function)) == program(function)


def test_a_tile_is_built_once():
    def function(x):
        copies = jnp.tile(x, [512, 1])
        return copies @ WEIGHTS, jnp.fft.fft(copies), jax.lax.optimization_barrier(copies)

    eqns = jax.make_jaxpr(untiled_for_certain(function))(ROW).eqns
    assert [eqn.primitive.name for eqn in eqns].count("tile") == 1


@pytest.mark.heavy
def test_importing_tfops_does_not_load_the_interpreter():
    script = (
        "import sys, tfops; print({'jax.extend', 'tfops._untile.interpreter'} & {*sys.modules})"
    )
    assert run_python("-c", script).stdout == "set()\n"


def beside_copies(points):
    return jnp.concatenate([points[:, :4], jnp.tile(points[:1], [len(points), 2])], axis=1)


POINTS = np.random.default_rng(0).standard_normal((512, 64), np.float32)


NESTINGS = {
    "plain": lambda f: f,
    "checkpoint": jax.checkpoint,
    "cond": lambda f: lambda x: jax.lax.cond(x[0, 0] > 0, f, lambda x: -f(x), x),
    "scan": lambda f: lambda x: jax.lax.scan(lambda c, _: (c + f(x), None), 0.0, length=2)[0],
}


@pytest.mark.parametrize("nest", NESTINGS.values(), ids=NESTINGS)
def test_no_tracer_leaks(nest):
    def loss(points):
        return (jax.nn.relu(beside_copies(points)) @ np.ones((132, 64), "f")).sum()

    gc.freeze()  # JAX collects garbage after each trace, and would go through all of the suite's.
    try:
        with jax.checking_leaks():
            jax.make_jaxpr(jax.grad(untiled_for_certain(nest(loss))))(POINTS)
    finally:
        gc.unfreeze()


@pytest.mark.heavy
def test_flax_linen():
    linen = pytest.importorskip("flax.linen")
    model = linen.Sequential([beside_copies, linen.Dense(8), linen.LayerNorm()])
    variables = model.init(jax.random.key(0), POINTS)
    same_trees(untiled_for_certain(model.apply)(variables, POINTS), model.apply(variables, POINTS))


@pytest.mark.heavy
def test_equinox():
    eqx = pytest.importorskip("equinox")

    def loss(model, points):
        return jnp.sin(jax.vmap(model)(beside_copies(points))).mean()

    model = eqx.nn.MLP(132, 2, 8, 1, key=jax.random.key(0))
    steps = (eqx.filter_jit(eqx.filter_grad(f)) for f in (untiled_for_certain(loss), loss))
    same_trees(*(step(model, POINTS) for step in steps))
