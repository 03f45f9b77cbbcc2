"""What the alias has of TensorFlow's private modules, beside TensorFlow's own."""

import collections
import importlib.util
import operator
import pickle
import unittest

import numpy as np
import pytest

import tfops
from support import A
from tfops._tf.aliasing.proxies import Proxy

ALIAS = Proxy("tensorflow", "")
Pair = collections.namedtuple("Pair", "left right")
Described = collections.namedtuple("Described", "shape dtype name")


def private(t, path):
    if t is tfops.tf:
        return operator.attrgetter(path)(ALIAS)
    return importlib.import_module(f"tensorflow.{path}")


def outcome(function, *args):
    try:
        return function(*args)
    except (TypeError, ValueError) as error:
        return TypeError if isinstance(error, TypeError) else ValueError


@pytest.mark.parametrize("starts", [[1, 1], [-1, 9]])
def test_xlas_slices(tf, starts):
    def results(t):
        def run(x, update, starts):
            xla = private(t, "compiler.tf2xla.python.xla")
            return xla.dynamic_update_slice(x, update, starts), xla.dynamic_slice(x, starts, [2, 2])

        arrays = A(3, 4, dtype="f"), -A(2, 2, dtype="f"), np.int32(starts)
        return [y.numpy() for y in t.function(run, jit_compile=True)(*arrays)]

    for ours, theirs in zip(results(tfops.tf), results(tf), strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)


def test_xlas_slices_refuse_bad_starts():
    xla = private(tfops.tf, "compiler.tf2xla.python.xla")
    with pytest.raises(ValueError, match="one index per axis"):
        xla.dynamic_update_slice([[1]], [[2]], [0])
    with pytest.raises(TypeError, match="must be integers"):
        xla.dynamic_slice([1], [0.0], [1])


DEEP = {"b": Pair([1, 2], 3), "a": ({"x": 4}, 5)}


@pytest.mark.parametrize(
    "use",
    [
        lambda nest: nest.flatten_up_to({"a": 0, "b": Pair(0, 0)}, DEEP),
        lambda nest: nest.flatten_up_to(0, DEEP),
        lambda nest: nest.flatten_up_to([0, 0], (1, [2])),
        lambda nest: nest.flatten_up_to([0, 0], (1, [2]), check_types=False),
        lambda nest: nest.assert_shallow_structure([0, [0]], [1, 2]),
        lambda nest: nest.assert_shallow_structure([0], [1, 2]),
        lambda nest: nest.assert_shallow_structure({"a": 0, "c": 0}, DEEP),
        lambda nest: nest.flatten_with_tuple_paths(DEEP),
        lambda nest: nest.flatten_with_joined_string_paths(DEEP, "."),
        lambda nest: nest.map_structure_up_to({"b": 0, "a": 0}, operator.add, DEEP, DEEP),
        lambda nest: nest.map_structure_with_paths(lambda path, x: f"{path}={x}", DEEP),
        lambda nest: nest.map_structure_with_tuple_paths(lambda p, x: len(p), DEEP),
        lambda nest: nest.flatten(DEEP),
    ],
)
def test_nests(tf, use):
    ours, theirs = (outcome(use, private(t, "python.util.nest")) for t in (tfops.tf, tf))
    assert repr(ours) == repr(theirs)


@pytest.mark.parametrize(
    "use",
    [
        lambda spec: repr(spec([2], "float32", 0, [1, 2], "n")),
        lambda spec: repr(spec.from_spec(spec([None], "int32", 0, 3))),
        lambda spec: spec([2], "int32", 0, 1, "a") == spec([2], "int32", 0, 1, "b"),
        lambda spec: spec([2], "int32", 0, 1) == spec([2], "int32", 0, 2),
        lambda spec: pickle.loads(pickle.dumps(spec([], "int32", 0, 1))).maximum,
        lambda spec: spec([2], "int32", 0, [1, 2, 3]),
        lambda spec: repr(spec.from_spec(Described([1], np.dtype("int8"), "n"))),
        lambda spec: spec([2], "int32", None, 1),
    ],
)
def test_bounded_specs(tf, use):
    specs = (private(t, "python.framework.tensor_spec").BoundedTensorSpec for t in (tfops.tf, tf))
    ours, theirs = (outcome(use, spec) for spec in specs)
    assert ours == theirs


def test_our_functions_show_tensorflows_signatures(tf):
    ours, theirs = (private(t, "python.util.tf_inspect").getfullargspec for t in (tfops.tf, tf))
    for name in ("tile", "gather"):
        assert ours(getattr(ALIAS, name)) == theirs(getattr(tf, name))._replace(annotations={})
    assert ours(ALIAS.sets.difference) == theirs(tf.sets.difference)


def test_a_call_is_bound_through_decorators(tf):
    decorator = ALIAS.python.util.tf_decorator

    class Net:
        def call(self, x, state=(), **options): ...

        wrapped = decorator.make_decorator(call, lambda *args, **kwargs: None)

    net = Net()
    ours, theirs = (private(t, "python.util.tf_inspect") for t in (tfops.tf, tf))
    assert ours.getcallargs(net.wrapped, 1, a=2) == theirs.getcallargs(net.call, 1, a=2)
    assert ours.getargspec(net.wrapped) == theirs.getargspec(net.call)


def test_combinations_run_the_eager_cases_of_the_default_strategy():
    parameterized = pytest.importorskip("absl.testing.parameterized")
    combinations = ALIAS.python.distribute.combinations
    strategies, seen = ALIAS.python.distribute.strategy_combinations, []
    cases = combinations.times(
        combinations.combine(strategy=[strategies.default_strategy, strategies.tpu_strategy]),
        combinations.combine(mode=["graph", "eager"], size=0.5),
    )

    class Tests(parameterized.TestCase):
        @combinations.generate(cases)
        def test_it(self, strategy, size):
            seen.append((self._testMethodName, strategy.run(abs, [size])))

    result = unittest.defaultTestLoader.loadTestsFromTestCase(Tests).run(unittest.TestResult())
    assert seen == [("test_it_test_mode_eager_size_05_strategy_Default", 0.5)]
    assert (result.testsRun, len(result.skipped), result.wasSuccessful()) == (4, 3, True)


def test_a_layer_cannot_hold_weights_that_it_does_not_own():
    if importlib.util.find_spec("keras") is None:
        pytest.skip("Keras is not installed.")
    layers = tfops.tf.keras.layers
    holder, dense = layers.Layer(), layers.Dense(1)
    untracked = ALIAS.python.trackable.base.no_automatic_dependency_tracking_scope
    with untracked(holder):
        holder.saved = {"layer": layers.Dense(1)}
    dense.build([None, 2])
    with pytest.raises(NotImplementedError, match="not built yet"), untracked(holder):
        holder.saved = {"layer": dense}
