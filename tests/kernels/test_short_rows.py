import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.experimental.jet import jet

import tfops
from support import cpu_mesh, same, untiled_for_certain

pytestmark = pytest.mark.cpu

X = np.random.default_rng(0).normal(0, 8, (512, 9, 4)).astype("f")


def is_stored(function, x):
    return "while" in jax.jit(function).lower(x).as_text()


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("name", ["sigmoid", "log_sigmoid", "softplus"])
def test_values_and_derivatives_are_those_of_the_plain_function(name):
    def everything(f):
        return f(X), jax.vmap(f, 1)(np.stack([X, -X], 1)), jax.grad(lambda x: f(x).sum())(X)

    assert is_stored(getattr(tfops.math, name), X)
    same(everything(getattr(tfops.math, name)), everything(getattr(jax.nn, name)), 4)


def test_has_a_taylor_series():
    same(*(jet(f, [X], [[X, X]])[1] for f in (tfops.sigmoid, jax.lax.logistic)), 4)


def test_only_short_rows_on_one_device_are_stored():
    sharding = jax.NamedSharding(cpu_mesh(2, jax.sharding.AxisType.Auto), jax.P("x"))
    for x in (X[:8], X.reshape(-1, 4), X.reshape(-1, 4, 4), jax.device_put(X, sharding)):
        assert not is_stored(tfops.sigmoid, x)
    assert not is_stored(lambda x: tfops.sigmoid(jax.lax.with_sharding_constraint(x, sharding)), X)


def test_copies_pass_through():
    def program(x):
        return jnp.sum(tfops.nn.softplus(tfops.tile(x, [512, 1, 1])))

    same(untiled_for_certain(program)(X[:1]), program(X[:1]), 64)
    traced = jax.make_jaxpr(tfops.untile(program))(X[:1])
    assert "[512,9,4] = tfops_costly" not in str(traced)
