"""What Flax NNX asks of `untile`, with a module of our own, for each JAX that NNX cannot import."""

import jax
import jax.extend
import jax.numpy as jnp
import numpy as np
import pytest

import tfops
from support import same_trees, untiled_for_certain

pytestmark = pytest.mark.usefixtures("quick_compiles")

POINTS = np.random.default_rng(0).standard_normal((1024, 4), np.float32)


@jax.tree_util.register_pytree_node_class
class Module:
    """Like NNX's, it is a pytree that changes in place, and only under the trace that made it."""

    def __init__(self, **attributes):
        vars(self).update(attributes, _trace=jax.extend.core.get_opaque_trace_state())

    def __setattr__(self, name, value):
        assert self._trace == jax.extend.core.get_opaque_trace_state()
        vars(self)[name] = value

    def tree_flatten(self):
        names = sorted(vars(self).keys() - {"_trace", "training"})
        return [vars(self)[name] for name in names], (tuple(names), self.training)

    @classmethod
    def tree_unflatten(cls, static, leaves):
        return cls(training=static[1], **dict(zip(static[0], leaves, strict=True)))

    def __call__(self, points):
        summary = jnp.tile(points.mean(0), [len(points), 31])
        y = jnp.concatenate([points, summary], axis=1) @ self.weights
        if not self.training:
            return y - self.mean
        self.mean, self.count = 0.9 * self.mean + 0.1 * y.mean(0), self.count + 1
        return y * jax.random.bernoulli(jax.random.key(self.count), 0.5, y.shape)


def module(training=True):
    weights = jnp.cos(jnp.arange(1024.0)).reshape(128, 8)
    return Module(weights=weights, mean=jnp.zeros(8), count=jnp.int32(0), training=training)


def loss(model, points):
    return jnp.mean(jnp.sin(model(points)))


def gradient(wrap, model):
    def of_weights(weights):
        inner = Module(weights=weights, mean=model.mean, count=model.count, training=True)
        return wrap(loss)(inner, POINTS), (inner.mean, inner.count)

    slopes, (model.mean, model.count) = jax.grad(of_weights, has_aux=True)(model.weights)
    return slopes


WAYS = {
    "a step": gradient,
    "a keyword": lambda wrap, model: wrap(loss)(points=POINTS, model=model),
    "the module": lambda wrap, model: wrap(model)(POINTS),
    "a method": lambda wrap, model: wrap(model.__call__)(POINTS),
    "a closure": lambda wrap, model: wrap(lambda points: model(points))(POINTS),
}


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
def test_a_module_changes_its_state(way):
    def twice(wrap):  # The second dropout differs from the first.
        return jax.jit(lambda model: (way(wrap, model), way(wrap, model), model))(module())

    ours, theirs = twice(untiled_for_certain), twice(lambda f: f)
    same_trees(ours, theirs)
    assert ours[2].count == 2


@pytest.mark.parametrize("mode", [lambda f: f, jax.jit], ids=["eager", "jit"])
def test_any_change_to_a_module_is_kept(mode):
    def function(model, table):
        model.training, model.extra = False, jnp.ones(2)
        assert [*table] == ["z", "a"]

    model = mode(lambda model: tfops.untile(function)(model, {"z": 1, "a": 2}) or model)(module())
    assert (model.training, model.extra.tolist()) == (False, [1, 1])


def test_a_module_from_outside_a_jit_can_be_read():
    model = module(training=False)
    same_trees(jax.jit(untiled_for_certain(model))(POINTS), model(POINTS))
