"""Each kind of op gives, on symbolic dimensions, what its op gives on numbers."""

import operator

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import export

import tfops
from every_op import OPS, bound, over, run, samples
from support import same
from tfops._static.shape_values import is_symbolic, leaves, shape_value
from tfops._tools.trials import is_array

pytestmark = pytest.mark.usefixtures("quick_compiles")

WITH_A_KIND = [op for op in OPS if op._kind]


def operands(op, sample):
    given = bound(op, sample).arguments
    return {key: given[key] for key in op._kind.operands.split() if key in given}


def grown(tree, n):
    """The arrays as shape values whose elements differ, depend on `n`, and are never zero."""

    def grow(x):
        dims = [k + (-1 if k < 0 else 1) * (1 + k % 2) * n for k in x.ravel().tolist()]
        return shape_value(np.array(dims, object).reshape(x.shape), x.dtype)

    return jax.tree.map(lambda x: grow(x) if is_array(x) else x, tree, is_leaf=is_array)


def agree_for_all_lengths(results):
    """`results(n)` must be the same whether `n` is a number or stands for one."""

    def as_arrays(x):
        return [jnp.asarray(y, "int32") for y in leaves(results(x.shape[0]))]

    spec = jax.ShapeDtypeStruct(export.symbolic_shape("n"), np.int32)
    exported = export.export(jax.jit(as_arrays))(spec)
    for n in (1, 4):
        same(exported.call(np.zeros(n, "int32")), [np.int32(y) for y in leaves(results(n))])


@pytest.mark.heavy_after(2)
@over(WITH_A_KIND)
def test_the_rule_agrees_with_its_op(op):
    symbolic = []

    def results(n):
        found = []
        for sample in samples(op, tfops.int32):
            if op.name == "cast":
                sample = type(sample)(sample[0], tfops.int64)
            given = operands(op, sample)
            for keys in [[key] for key in given] + [given] * (len(given) > 1):
                changes = {key: grown(given[key], n) for key in keys}
                if op.name == "pow":  # An exponent must not be negative.
                    changes["y"] = abs(given["y"]) if "y" not in keys else changes["y"]
                if op.name == "broadcast_dynamic_shape":  # Its ones must stay ones.
                    changes.pop("shape_y", None)
                if any(map(is_array, leaves(given))):
                    found.append(run(op, sample, **changes))
        symbolic.extend(map(is_symbolic, leaves(found)))
        return found

    agree_for_all_lengths(results)
    assert any(symbolic)


@pytest.mark.parametrize("op", [tfops.math.floordiv, tfops.math.floormod])
def test_negative_divisors(op):
    agree_for_all_lengths(lambda n: [op([n, -n, 7], y) for y in (-3, -n - 1, n + 1)])


@pytest.mark.heavy_after(3)
@pytest.mark.parametrize(
    "name", "add sub mul floordiv mod pow lshift rshift and_ or_ xor lt ge eq".split()
)
def test_an_operator_agrees_with_numpy(name):
    def results(n):
        shape, function = tfops.stack([n + 2, 3]), getattr(operator, name)
        return [function(shape, 2), function(5, shape), function(shape, shape[::-1])]

    agree_for_all_lengths(results)


def test_what_dimensions_cannot_express_is_left_to_run_time():
    def results(n):
        shape = tfops.stack([n, 2**30, 5])
        return [tfops.multiply(shape, 4), tfops.gather(shape, n % 3), tfops.pow(2, n)]

    agree_for_all_lengths(results)


@pytest.mark.heavy_after(7)
@over(WITH_A_KIND)
def test_a_jax_array_never_turns_into_a_host_value(op):
    for sample in samples(op, tfops.int32):
        given, tree = jax.tree.flatten(sample, is_array)
        on_host = [tfops.constant(x) if isinstance(x, np.ndarray) else x for x in given]
        for i in (i for i, x in enumerate(given) if isinstance(x, np.ndarray)):
            mixed = tree.unflatten([*on_host[:i], jnp.asarray(given[i]), *on_host[i + 1 :]])

            def check(mixed=mixed):
                assert all(isinstance(y, jax.Array) for y in leaves(run(op, mixed)))

            check()
            jax.eval_shape(check)
