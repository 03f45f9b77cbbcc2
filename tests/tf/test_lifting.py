import contextlib
import inspect
import pickle

import jax
import numpy as np
import pytest

import tfops
from every_op import OPS, namesake, over, samples
from layer import as_tensorflow
from support import A
from tfops._define.samples import apply
from tfops._jax.programs import pruned
from tfops._tools.trials import Trial, is_array

t = tfops.tf


def test_every_op_is_there_with_its_signature_and_docstring():
    for op in OPS:
        lifted = namesake(t, op)
        assert inspect.signature(lifted) == inspect.signature(op.function)
        assert lifted.__doc__ == op.function.__doc__
        assert pickle.loads(pickle.dumps(lifted)) is lifted


def steps(function, arrays):
    """The primitives that the results need, apart from conversions."""
    eqns = pruned(jax.make_jaxpr(function)(*arrays)).eqns
    inner = (
        x
        for y in eqns
        for x in (y.params["jaxpr"].eqns if y.primitive.name == "tfops_x64" else [y])
    )
    return [eqn.primitive for eqn in inner if eqn.primitive.name != "convert_element_type"]


@pytest.mark.heavy
@over(OPS)
def test_adds_no_equation_but_for_checks_and_64_bits(op):
    for sample in samples(op):
        plain, arrays = Trial.of(op.function, sample, lambda _: True)
        lifted, _ = Trial.of(tfops.port(namesake(t, op), checks=False), sample, lambda _: True)
        assert steps(lifted, arrays) == steps(plain, arrays)


@pytest.mark.long
@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "int64", "complex128"])
def test_dtypes_have_the_names_that_they_have_with_x64_on(quick_compiles, dtype):
    def dtypes(op, sample):
        def run():
            tensors = jax.tree.map(lambda x: t.constant(x) if is_array(x) else x, sample)
            found.extend(y.dtype for y in t.nest.flatten(apply(namesake(t, op), tensors)))

        found = []
        with contextlib.suppress(t.errors.InvalidArgumentError):  # A sample that `size=` cuts.
            jax.eval_shape(run)
        return found

    wrong = []
    for op in tfops.ops(dtype=dtype):
        with jax.enable_x64(True):
            calls = jax.tree.map(lambda x: np.asarray(x) if is_array(x) else x, samples(op, dtype))
            expected = [dtypes(op, call) for call in calls]
        if [dtypes(op, call) for call in calls] != expected:
            wrong.append(op.name)
    assert not wrong


test_arguments = as_tensorflow(
    A(2, 3, dtype="f"),
    accepted={
        "a TensorShape": lambda t, x: (t.zeros(x.shape), t.ones(x[0, 0].shape)),
        "tensors in a shape": lambda t, x: t.reshape(x, [t.shape(x)[1], -1]),
        "a Dimension": lambda t, x: t.tile(x, [x.shape.dims[0], 1]),
        "keywords": lambda t, x: t.concat(values=(x, x), axis=t.rank(x) - 1),
        "a tensor's dtype": lambda t, x: t.range(3, dtype=t.argmax(x).dtype),
        "a named tuple": lambda t, x: t.math.top_k(x, 2).indices,
        "NumPy beside a tensor": lambda t, x: t.matmul(x, np.ones((3, 2))),
        "NumPy alone": lambda t, x: t.reduce_sum(np.ones(2)),
        "int64 indices": lambda t, x: t.gather(x, t.argmax(x)),
        "whole NumPy floats": lambda t, x: t.convert_to_tensor(np.ones(2), t.int32) * np.ones(2),
        "floats among sizes": lambda t, x: t.zeros([1, t.cast(t.shape(x), t.float32)[1]]),
        "whole floats that are no sizes": lambda t, x: t.nn.softmax_cross_entropy_with_logits(
            [t.constant(1.0), t.constant(0.0)], x[0, :2]
        ),
        "einsum": lambda t, x: t.einsum("ij,kj", x, x),
    },
    refused={"two widths": lambda t, x: t.stack([t.argmax(x[0]), t.size(x)])},
)


def test_no_fraction_is_dropped_silently():
    with pytest.raises(TypeError, match=r"constant: .*tfops\.cast"):
        t.constant(np.array([0.5]), t.int32)
    with pytest.raises(TypeError, match="must be an integer"):
        t.zeros([t.constant(2.5)])
