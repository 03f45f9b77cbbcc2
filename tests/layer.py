"""Runs one program, which takes the library as its first argument, on TensorFlow and `tfops.tf`."""

import functools
import warnings

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tfops
from support import same

REFUSALS = (TypeError, ValueError, IndexError)


def _described(t, result):
    """The nest with each tensor's dtype in its place."""
    return t.nest.map_structure(lambda y: y.dtype.name if t.is_tensor(y) else repr(y), result)


def _tensors(t, result):
    return [y for y in t.nest.flatten(result) if t.is_tensor(y)]


def _theirs(tf, program, arrays, graph):
    """The description, the values, and the gradient of a weighted sum of them."""
    inputs = [tf.constant(x) for x in arrays]
    floats = [x for x in inputs if x.dtype.is_floating]
    run = functools.partial(program, tf)
    with tf.GradientTape() as tape, warnings.catch_warnings(action="ignore"):
        tape.watch(floats)
        result = (tf.function(run, autograph=False) if graph else run)(*inputs)
    outputs = [y for y in _tensors(tf, result) if y.dtype.is_floating]

    def gradients():
        weights = [tf.constant(_weights(y)) for y in outputs]
        return [*map(tf.convert_to_tensor, tape.gradient(outputs, floats, weights, "zero"))]

    values = [np.asarray(y.numpy(), y.dtype.as_numpy_dtype) for y in _tensors(tf, result)]
    return _described(tf, result), values, gradients if floats and outputs else None


def _weights(y):
    return np.resize([1, -2, 3], y.shape).astype(y.dtype.name)


def _is_float(x):
    return x.dtype is not tfops.string and jnp.issubdtype(x.dtype, jnp.floating)


@tfops.port
def _weighted_sum(y):
    """By `tfops.tf`, since JAX's own functions would narrow a float64 result."""
    return tfops.tf.cast(tfops.tf.reduce_sum(y * _weights(y)), "float32")


def same_in_full(actual, expected, tolerance=0.0):
    """As `same` for two lists, but no bit may be lost. Only positions may come out as int32."""
    for x, y in zip(actual, expected, strict=True):
        is_positions = (x.dtype, np.asarray(y).dtype) == (np.int32, np.int64)
        with jax.enable_x64(True):
            same(np.asarray(x, np.int64) if is_positions else x, y, tolerance)


def alike(tf, program, *arrays, gradient=True, graph=False, tolerance=8):
    """Asserts the same nest, dtypes, values and gradients, eagerly and under jit, or a refusal.

    With `graph`, TensorFlow traces the program. Returns whether the arguments were accepted.
    """
    descriptions = []

    @tfops.port
    def ours(*inputs):
        result = program(tfops.tf, *inputs)
        descriptions.append(_described(tfops.tf, result))
        return _tensors(tfops.tf, result)

    try:
        description, values, gradients = _theirs(tf, program, arrays, graph)
    except (*REFUSALS, tf.errors.OpError):
        for run in (ours, jax.jit(ours)):
            with pytest.raises(REFUSALS):
                run(*arrays)
        return False
    for run in (ours, jax.jit(ours)):
        same_in_full(run(*arrays), values, tolerance)
        assert descriptions.pop() == description

    def weighted(floats):
        moving = iter(floats)
        results = ours(*(next(moving) if _is_float(x) else x for x in arrays))
        return sum(map(_weighted_sum, filter(_is_float, results)))

    if gradient and gradients:
        same(jax.jit(jax.grad(weighted))([*filter(_is_float, arrays)]), gradients(), 4 * tolerance)
    return True


def as_tensorflow(*arrays, accepted=None, refused=None, **options):
    """A test of programs by name, each of which takes the library and `arrays`."""
    rows = (accepted or {}) | (refused or {})

    @pytest.mark.heavy_after(3)
    @pytest.mark.parametrize("name", rows)
    def test(tf, quick_compiles, name):
        assert alike(tf, rows[name], *arrays, **options) == (name in (accepted or {}))

    return pytest.mark.heavy(test) if options.get("graph") else test


def outcome(call, *args):
    """What a call gives, as text, or the type of its refusal."""
    try:
        return repr(call(*args))
    except REFUSALS as error:
        return next(kind for kind in REFUSALS if isinstance(error, kind))


eagerly_and_under_jit = pytest.mark.parametrize(
    "mode", [lambda f: f, jax.jit], ids=["eager", "jit"]
)


def jit(function, **options):
    return jax.jit(tfops.port(function, **options))


def primitives(function, *args):
    return [eqn.primitive.name for eqn in jax.make_jaxpr(function)(*args).eqns]


def _plain(t, result):
    """A nest's leaves, with the name of the dtype and the value of each tensor or variable."""
    leaves = t.nest.flatten(result)
    tensors = {at: t.convert_to_tensor(y) for at, y in enumerate(leaves) if t.is_tensor(y)}
    kinds = [tensors[at].dtype.name if at in tensors else y for at, y in enumerate(leaves)]
    return kinds, [np.asarray(y.numpy(), y.dtype.as_numpy_dtype) for y in tensors.values()]


def same_outcome(tf, program, ours=(), theirs=(), tolerance=16):
    """Asserts that a whole program, which may have variables and tapes, gives TensorFlow's nest."""
    with warnings.catch_warnings(action="ignore"):
        expected_kinds, expected = _plain(tf, program(tf, *theirs))
    kinds, values = _plain(tfops.tf, program(tfops.tf, *ours))
    assert kinds == expected_kinds
    with jax.enable_x64(True):
        same(values, expected, tolerance)


def eagerly_and_compiled(*programs, quick=None):
    """A test of programs that take the library, and a decorator: the identity or `tf.function`."""

    @pytest.mark.heavy_after(2 * (len(programs) if quick is None else quick))
    @pytest.mark.parametrize("mode", ["eager", "function"])
    @pytest.mark.parametrize("program", programs)
    def test(tf, quick_compiles, program, mode):
        tf.compat.v1.reset_default_graph()  # Published code leaves settings in its variable scope.
        ours = theirs = lambda f: f
        if mode == "function":  # With `jit_compile`, ours cannot pass by running eagerly.
            ours, theirs = tfops.tf.function(jit_compile=True), tf.function(autograph=False)
        same_outcome(tf, program, [ours], [theirs])

    return test
