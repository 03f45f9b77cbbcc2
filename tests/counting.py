"""Checks that `untile` saves multiplications, and changes no result."""

import jax
import jax.extend
import jax.numpy as jnp
import numpy as np

import tfops
from tfops._jax.programs import pruned


def noise(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def products(jaxpr):
    """Multiply-adds in products, counted apart from the count that `untile` itself goes by."""
    count = 0
    for eqn in jaxpr.eqns:
        kernel, result = eqn.invars[-1].aval if eqn.invars else None, eqn.outvars[:1]
        if eqn.primitive.name == "dot_general":
            summed = eqn.params["dimension_numbers"][0][1]
            count += result[0].aval.size * np.prod([kernel.shape[i] for i in summed], dtype=int)
        elif eqn.primitive.name == "conv_general_dilated":
            count += result[0].aval.size * kernel.size // kernel.shape[-1]
        bodies = [*jax.extend.core.jaxprs_in_params(eqn.params)]
        count += sum(map(products, bodies[:1] if eqn.params.get("branches_platforms") else bodies))
    return count


def saving(function, *args, **options):
    """How many times fewer multiply-adds there are under `untile`."""
    before, after = (
        products(pruned(jax.make_jaxpr(f)(*args)))
        for f in (function, tfops.untile(function, **options))
    )
    return before / after if after else np.inf


def check(function, *args, gain, gradient=False, **options):
    """With a `gain` of 1, the products must stay as they are."""
    found = saving(function, *args, **options)
    assert found >= gain if gain > 1 else found == 1, found

    def run(function):
        def loss(*args):
            y = function(*args)
            return jnp.sum(y * np.cos(np.arange(y.size)).reshape(y.shape).astype(y.dtype)), y

        return jax.jit(jax.grad(loss, has_aux=True) if gradient else function)(*args)

    results = run(tfops.untile(function, **options)), run(function)
    for x, y in zip(*map(jax.tree.leaves, jax.device_get(results)), strict=True):
        assert x.dtype == y.dtype
        np.testing.assert_allclose(x, y, atol=1e-4 * np.abs(y[np.isfinite(y)]).max(initial=0))
