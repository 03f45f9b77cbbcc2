"""What several test files share: the comparison with TensorFlow, and small tools."""

import functools
import os
import subprocess
import sys
import warnings
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tfops
from tfops._define.samples import Call, apply
from tfops._jax import interception
from tfops._tools.trials import Trial, is_array
from tfops._untile import api

ROOT = Path(__file__).parent.parent


def A(*shape, dtype=np.int32):
    return np.arange(np.prod(shape, dtype=int)).reshape(shape).astype(dtype)


V, M, Q = A(6, dtype="f"), A(2, 3, dtype="f"), A(2, 2, dtype="f") + 1
INTS, BYTES = np.int32([1, 2]), np.uint8([200, 100])


def run_python(*args, check=True, **environment):
    """Runs a fresh interpreter, for what must not share this one."""
    done = subprocess.run(
        [sys.executable, *map(str, args)],
        capture_output=True,
        text=True,
        timeout=900,
        env={**os.environ, "PYTHONPATH": str(ROOT), **environment},
        cwd=ROOT,
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def cpu_mesh(count, kind=jax.sharding.AxisType.Explicit, name="x"):
    return jax.make_mesh((count,), (name,), (kind,), devices=jax.devices("cpu")[:count])


def jitted(function):
    """`function` under jit, with its arrays traced and all else static."""

    def call(*args, **kwargs):
        bound, arrays = Trial.of(function, Call(*args, **kwargs), lambda _: True)
        return jax.jit(bound)(*arrays)

    return call


def untiled_for_certain(function):
    """`tfops.untile(function)`, jitted if need be, which fails if it rewrites nothing."""

    @functools.wraps(function, updated=())
    def call(*args, **kwargs):
        if not interception.is_staging():
            return jax.jit(lambda: call(*args, **kwargs))()
        with api.observer(observer := api.Observer(rewrites=True)):
            result = tfops.untile(function)(*args, **kwargs)
        assert observer.journals[-1].gains
        return result

    return call


both_modes = pytest.mark.parametrize("mode", [lambda f: f, jitted], ids=["eager", "jit"])


def same(actual, expected, tolerance=0.0):
    """Asserts equal structure, shapes, dtypes (as JAX narrows them) and values."""
    if isinstance(expected, list | tuple):
        assert isinstance(actual, list | tuple)
        for pair in zip(actual, expected, strict=True):
            same(*pair, tolerance)
        return
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape
    if expected.dtype == object:
        assert actual.tolist() == expected.tolist()
        return
    assert actual.dtype == jax.dtypes.canonicalize_dtype(expected.dtype)
    if jnp.issubdtype(actual.dtype, jnp.inexact):
        bound = tolerance * float(jnp.finfo(actual.dtype).eps)
        with np.errstate(invalid="ignore"):
            actual, expected = (x.astype(actual.dtype).astype(complex) for x in (actual, expected))
            np.testing.assert_allclose(actual, expected, rtol=bound, atol=bound)
    else:
        np.testing.assert_array_equal(actual, expected)


def same_trees(actual, expected):
    """As `same`, for pytrees whose sums may have been taken in another order."""
    same(jax.tree.leaves(actual), jax.tree.leaves(expected), 256)


def to_tensorflow(tf, args):
    def convert(x):
        if x is tfops.string:
            return tf.string
        if isinstance(x, np.dtype):
            return tf.as_dtype(x)
        return tf.constant(np.asarray(x)) if is_array(x) else x

    return jax.tree.map(convert, args, is_leaf=is_array)


def from_tensorflow(result):
    if isinstance(result, list | tuple):
        return [from_tensorflow(x) for x in result]
    return np.asarray(result.numpy(), dtype=object if result.dtype.name == "string" else None)


_REFUSALS = (ValueError, TypeError, IndexError, AssertionError, AttributeError, NotImplementedError)


def ask(tf, function, args):
    """What TensorFlow gives, as NumPy arrays, or None if it refuses."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return from_tensorflow(apply(function, to_tensorflow(tf, args)))
    except (tf.errors.OpError, *_REFUSALS):
        return None


def agree(
    tf, theirs, ours, *args, keywords=None, tolerance=0.0, gradient=False, traced_refusal=True
):
    """Asserts that `ours`, eager and jitted, gives what `theirs` gives or refuses as it does.

    `tolerance` counts the result dtype's epsilons. Returns whether the arguments were accepted.
    """
    call = Call(*args, **keywords or {})
    if (expected := ask(tf, theirs, call)) is None:
        for function in (ours, jitted(ours)) if traced_refusal else (ours,):
            with pytest.raises((ValueError, TypeError)):
                apply(function, call)
        return False
    same(apply(ours, call), expected, tolerance)
    same(apply(jitted(ours), call), expected, tolerance)
    if gradient:
        gradients_agree(tf, theirs, ours, call, expected, max(tolerance, 16))
    return True


def as_tensorflow(accepted=None, refused=None):
    """A test of calls whose obvious `jax.numpy` form goes wrong, which TensorFlow must judge alike.

    Each row is a call on the library `t` and an array `x`, and that array.
    """
    rows = (accepted or {}) | (refused or {})

    @pytest.mark.heavy_after(3)
    @pytest.mark.parametrize("name", rows)
    def test(tf, quick_compiles, name):
        call, x = rows[name]
        theirs, ours = functools.partial(call, tf), functools.partial(call, tfops)
        with jax.enable_x64(True):
            outcome = agree(tf, theirs, ours, x, tolerance=2, gradient=True)
        assert outcome == (name in (accepted or {}))

    return test


def accepted_only_here(tf, call):
    assert ask(tf, lambda: call(tf), ()) is None
    assert np.size(call(tfops))


def refused_only_here(tf, call):
    assert ask(tf, lambda: call(tf), ()) is not None
    with pytest.raises((TypeError, ValueError)):
        call(tfops)


def too_large(call):
    with pytest.raises(ValueError, match="too large"):
        call()


def _is_inexact(x):
    return x.dtype is not tfops.string and jnp.issubdtype(x.dtype, jnp.inexact)


def _weights(rng, y):
    values = rng.integers(-2, 3, y.shape)
    if y.dtype.kind == "c":
        values = values + 1j * rng.integers(-2, 3, y.shape)
    return values.astype(y.dtype)


def _conjugate(x):
    """Goes between TensorFlow's convention for complex gradients and JAX's."""
    return x.conj() if x.dtype.kind == "c" else x


def gradients_agree(tf, theirs, ours, args, expected, tolerance):
    rng = np.random.default_rng(0)
    outputs = [y for y in jax.tree.leaves(expected) if _is_inexact(y)]
    weights = [_weights(rng, y) for y in outputs]
    bound, arrays = Trial.of(ours, args, _is_inexact)
    if not arrays or not outputs:
        return

    def on_tensors(*args, **kwargs):
        return apply(theirs, to_tensorflow(tf, Call(*args, **kwargs)))

    their_bound, _ = Trial.of(on_tensors, args, _is_inexact)
    tensors = to_tensorflow(tf, arrays)
    with tf.GradientTape() as tape:
        tape.watch(tensors)
        results = tf.nest.flatten(their_bound(*tensors))
    results = [y for y in results if y.dtype.is_floating or y.dtype.is_complex]
    wanted = tape.gradient(results, tensors, to_tensorflow(tf, weights), "zero")

    def gradients(*arrays):
        _, pull = jax.vjp(
            lambda *xs: [y for y in jax.tree.leaves(bound(*xs)) if _is_inexact(y)], *arrays
        )
        return pull([jnp.asarray(_conjugate(w)) for w in weights])

    wanted = [_conjugate(tf.convert_to_tensor(g).numpy()) for g in wanted]
    if all(np.isfinite(g).all() for g in wanted):  # At a singularity, any answer is as good.
        found = jax.jit(gradients)(*arrays)
        if all(y.dtype == np.float32 for y in outputs):  # A float32 result limits its gradient.
            assert [g.dtype for g in found] == [jnp.result_type(g) for g in wanted]
            found, wanted = ([_at_most_float32(g) for g in each] for each in (found, wanted))
        same(found, wanted, tolerance)


def _at_most_float32(x):
    return x.astype(np.float32) if x.dtype == np.float64 else x


def holding_itself(*others):
    cycle = [*others]
    cycle += [cycle, cycle]
    return cycle


def doubled(times):
    rows = [1]
    for _ in range(times):
        rows = [rows, rows]
    return rows
