"""`untile` works on Flax NNX modules, which change their state."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tfops
from support import same_trees, untiled_for_certain

# It reads JAX's internals, so for a while after each release of JAX it may not import.
nnx = pytest.importorskip(
    "flax.nnx",
    reason=f"Flax NNX does not import on jax {jax.__version__}. test_mutable.py stands in for it.",
    exc_type=ImportError,
)
pytestmark = pytest.mark.usefixtures("quick_compiles")

POINTS = np.random.default_rng(0).standard_normal((1024, 4), np.float32)


def with_summary(points):
    return jnp.concatenate([points, jnp.tile(points.mean(0), [len(points), 31])], axis=1)


class Stateful(nnx.Module):
    def __init__(self):
        rngs = nnx.Rngs(0)
        self.linear = nnx.Linear(128, 8, rngs=rngs)
        self.norm, self.dropout = nnx.BatchNorm(8, rngs=rngs), nnx.Dropout(0.5, rngs=rngs)

    def __call__(self, points):
        return self.dropout(self.norm(self.linear(with_summary(points))))


def loss(model, points):
    return jnp.mean(jnp.sin(model(points)))


WAYS = {
    "a step": lambda wrap, model: nnx.jit(nnx.grad(wrap(loss)))(model, POINTS),
    "a keyword": lambda wrap, model: nnx.jit(lambda m: wrap(loss)(points=POINTS, model=m))(model),
    "the module": lambda wrap, model: nnx.jit(lambda m: wrap(m)(POINTS))(model),
    "a method": lambda wrap, model: nnx.jit(lambda m: wrap(m.__call__)(POINTS))(model),
}


@pytest.mark.heavy
@pytest.mark.parametrize(
    "way", [pytest.param(way, marks=[pytest.mark.heavy] * (way != "a step")) for way in WAYS]
)
def test_nnx_modules_change_their_state(way):
    way = WAYS[way]
    ours, theirs = Stateful(), Stateful()
    for _ in range(2):  # The second dropout differs from the first.
        same_trees(way(untiled_for_certain, ours), way(lambda f: f, theirs))
    same_trees(nnx.state(ours, nnx.BatchStat), nnx.state(theirs, nnx.BatchStat))
    assert ours.norm.mean[...].any()


@pytest.mark.parametrize("mode", [lambda f: f, nnx.jit], ids=["eager", "jit"])
def test_any_change_to_a_module_is_kept(mode):
    def function(model, table):
        model.eval()
        model.extra = nnx.BatchStat(jnp.ones(2))
        assert [*table] == ["z", "a"]

    model = Stateful()
    mode(lambda model: tfops.untile(function)(model, {"z": 1, "a": 2}))(model)
    assert model.dropout.deterministic
    assert model.extra[...].tolist() == [1, 1]


def test_a_module_from_outside_a_jit_can_be_read():
    linear, x = nnx.Linear(3, 2, rngs=nnx.Rngs(0)), jnp.ones((1, 3))
    same_trees(jax.jit(tfops.untile(linear))(x), linear(x))


@pytest.mark.heavy
def test_a_module_that_is_closed_over_changes_its_state():
    def step(wrap, model):
        return wrap(lambda points: model(points))(POINTS)

    ours, theirs = Stateful(), Stateful()
    nnx.jit(step, static_argnums=0)(untiled_for_certain, ours)
    step(lambda f: f, theirs)
    same_trees(nnx.state(ours, nnx.BatchStat), nnx.state(theirs, nnx.BatchStat))
