"""`tf.test`, specs, errors, devices, the default strategy and logging, beside TensorFlow's."""

import collections
import logging
import os
import pickle
import unittest

import numpy as np
import pytest

import tfops
from layer import alike
from support import A

t = tfops.tf
Pair = collections.namedtuple("Pair", "left right")
NAN = float("nan")

# For each assertion, arguments with which it passes, and then arguments with which it fails.
ASSERTIONS = {
    "AllClose": lambda c: (
        [(c([1.0, NAN]), [1 + 1e-6, NAN]), ({"a": [c(1), c([2])]}, {"a": (1, [2])})],
        [(c([1.0]), [1 + 3e-6]), (c([1.0]), 1.0), ({"a": 1}, {"b": 1}), ([c(1), c([2])], [1, [3]])],
    ),
    "AllCloseAccordingToType": lambda c: (
        [(c(1, "float16"), 1.0015), (c(1, "bfloat16"), 1.015)],
        [(c(1.0), 1.0015), (c(1, "float16"), 1.015)],
    ),
    "AllEqual": lambda c: (
        [(c([NAN]), [NAN]), (c(["a"]), ["a"]), (c([[1, 2]]).shape, [1, 2]), ([c(1), c(2)], (1, 2))],
        [(c([1, 1]), 1), (c(["a"]), ["b"]), (c(2**40 + 1), 2**40), (c(0.1), 0.1), ([1], [None])],
    ),
    "NotAllClose": lambda c: ([(c([1.0, 2]), [1, 3])], [(Pair(c(1.0), 2), Pair(1, 2))]),
    "NotAllEqual": lambda c: ([(c([1, 2]), [1, 3])], [(c([1, 2]), [1, 2])]),
    "Near": lambda c: ([(c(1.0), 1.5, 0.5), (np.inf, np.inf, 0)], [(1, 2, 0.5), (NAN, NAN, 1)]),
    "ArrayNear": lambda c: ([([1, 2], [1, 3], 1)], [([1, 2], [1, 4], 1), ([1], [1, 1], 1)]),
    "NDArrayNear": lambda c: ([(np.ones(4), np.zeros(4), 2.1)], [(np.ones(4), np.zeros(4), 2)]),
    "AllGreater": lambda c: ([(c([1, 2]), 0)], [(c([1, 2]), 1), (c([NAN]), 0)]),
    "AllGreaterEqual": lambda c: ([(c([1, 2]), 1)], [(c([1, 2]), 2), (c(1), 2)]),
    "AllLess": lambda c: ([(c([1, 2]), 3)], [(c([1, 2]), 2)]),
    "AllLessEqual": lambda c: ([(c([1, 2]), 2)], [(c([1, 2]), 1)]),
    "AllInRange": lambda c: (
        [(c([1, 2]), 1, 2)],
        [(c([1]), 1, 2, True), (c([2]), 1, 2, False, True), (c([NAN]), 0, 1), (c([True]), 0, 1)],
    ),
    "AllInSet": lambda c: ([(c([[1, 2]]), {1, 2, 3})], [(c([1, 4]), (1, 2))]),
    "DTypeEqual": lambda c: ([(c(1), np.int32), (c(1.0), c(2.0).dtype)], [(c(1), np.int64)]),
    "ShapeEqual": lambda c: ([(np.ones(2), c([1, 2]))], [(np.ones(2), c([[1, 2]]))]),
    "DictEqual": lambda c: (
        [({"a": np.ones(2)}, {"a": np.ones(2)})],
        [({"a": np.ones(2)}, {"a": np.zeros(2)}), ({"a": 1}, {"a": 2}), ({"a": 1}, {})],
    ),
}


@pytest.fixture(params=["tfops", "tensorflow"])
def either(request):
    return t if request.param == "tfops" else request.getfixturevalue("tf")


@pytest.mark.parametrize("name", ASSERTIONS)
def test_an_assertion_passes_and_fails(either, name):
    check = getattr(either.test.TestCase(), f"assert{name}")
    passing, failing = ASSERTIONS[name](either.constant)
    for arguments in passing:
        check(*arguments)
    for arguments in failing:
        with pytest.raises(AssertionError):
            check(*arguments)


def test_an_expected_error_must_come_and_match(either):
    case, error = either.test.TestCase(), either.errors.OutOfRangeError(None, None, "the end")
    with case.assertRaisesOpError("e.d"):
        raise error
    with case.assertRaisesWithPredicateMatch(type(error), lambda e: e.error_code == 11):
        raise error
    with pytest.raises(AssertionError), case.assertRaisesOpError("start"):
        raise error
    with pytest.raises(AssertionError), case.assertRaisesOpError("end"):
        pass


def test_evaluate_and_a_session_give_numpy(either):
    case = either.test.TestCase()
    with case.cached_session() as session:
        found = session.run({"a": either.Variable(1), "b": [None, lambda: either.constant(2)]})
    assert (found, type(found["a"])) == ({"a": 1, "b": [None, 2]}, np.int32)


def test_each_test_has_the_same_seed_and_a_folder_of_its_own():
    seen = []

    class Tests(t.test.TestCase):
        def test_one(self):
            draws = float(t.random.normal([])), np.random.rand()
            seen.append((draws, self.get_temp_dir(), os.path.isdir(self.get_temp_dir())))

        test_two = test_one

    try:
        unittest.defaultTestLoader.loadTestsFromTestCase(Tests).run(unittest.TestResult())
    finally:
        t.random.set_seed(None)
    (draws, folder, existed), (same_draws, other, _) = seen
    assert draws == same_draws and folder != other
    assert existed and not os.path.exists(folder)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64"])
def test_compute_gradient(tf, dtype):
    x = (A(2, 2) * (1 + 2j if dtype == "complex64" else 1)).astype(dtype)
    ours, theirs = (
        each.test.compute_gradient(lambda a, b, unused: (a * a * b)[1], [x, x[0] + 1, x[1]])
        for each in (t, tf)
    )
    for a, b in zip(t.nest.flatten(ours), t.nest.flatten(theirs), strict=True):
        np.testing.assert_allclose(a, b, rtol=1e-2, atol=1e-2, strict=True)


def test_compute_gradient_shows_a_wrong_gradient():
    exact, rough = t.test.compute_gradient(lambda x: x * t.stop_gradient(x), [[3.0]])
    assert (exact[0].item(), rough[0].item()) == (3, 6)
    with pytest.raises(TypeError, match="int32"):
        t.test.compute_gradient(abs, [1])


def test_a_type_spec_can_be_subclassed(either):
    class Spec(either.TypeSpec):
        value_type = _component_specs = _to_components = _from_components = None

        def __init__(self, shape, tag):
            self.parts = either.TensorShape(shape), tag

        def _serialize(self):
            return self.parts

    assert Spec([None], {"a": 1}) == Spec([None], {"a": 1}) != Spec([2], {"a": 1})
    assert len({Spec([2], "a"), Spec([2], "a"), Spec([2], "b")}) == 2
    assert Spec([None], "a").is_compatible_with(Spec([2], "a"))
    assert not Spec([2], "a").is_compatible_with(Spec([2], "b"))
    spec = either.type_spec_from_value(either.ones([2]))
    assert isinstance(spec, either.TypeSpec)
    assert pickle.loads(pickle.dumps(spec)) == spec != either.TensorSpec.from_spec(spec, "other")


def test_the_errors_have_tensorflows_codes(tf):
    for name in {*t.errors.__all__} - {"OpError"}:
        ours, theirs = (getattr(each.errors, name)(None, None, "text") for each in (t, tf))
        assert (ours.error_code, ours.message) == (theirs.error_code, theirs.message)


def test_the_default_strategy(tf):
    def program(t, x):
        strategy, replica = t.distribute.get_strategy(), t.distribute.get_replica_context()
        with strategy.scope():
            y = strategy.run(lambda x, by: x * by, [replica.all_reduce("sum", x)], {"by": 2})
        return [
            strategy.reduce("MEAN", y, axis=0),
            strategy.reduce(t.distribute.ReduceOp.SUM, y, axis=1),
            strategy.reduce("SUM", y, axis=None),
            strategy.experimental_local_results(y),
            replica.merge_call(lambda strategy, x: x * strategy.num_replicas_in_sync, [x]),
            t.distribute.in_cross_replica_context(),
        ]

    assert alike(tf, program, A(2, 3, dtype="f"))


@pytest.mark.cpu
def test_the_devices_are_jaxs():
    assert t.config.list_physical_devices("CPU") == [("/physical_device:CPU:0", "CPU")]
    devices = t.config.experimental.list_logical_devices("CPU")
    with t.device(devices[2].name):
        assert (len(devices), tfops.zeros([1]).device.id) == (4, 2)
    assert t.test.is_gpu_available() == bool(t.config.list_physical_devices("GPU"))
    with pytest.raises(ValueError, match="list_physical_devices"):
        t.config.experimental.set_memory_growth("GPU", True)


def test_logging_goes_to_tensorflows_logger(caplog):
    with caplog.at_level(logging.INFO, "tensorflow"):
        t.get_logger().addHandler(caplog.handler)
        t.compat.v1.logging.info("step %d", 1)
        t.compat.v1.logging.debug("unheard")
        t.get_logger().removeHandler(caplog.handler)
    assert {(x.message, x.filename) for x in caplog.records} == {("step 1", "test_extras.py")}


def test_text_and_autographs_hints(either):
    compat, keep = either.compat, either.autograph.experimental.do_not_convert
    assert (compat.as_bytes("é"), compat.as_str(b"a"), compat.as_str_any(1)) == (
        b"\xc3\xa9",
        "a",
        "1",
    )
    assert keep(lambda: 1)() == keep()(lambda: 1)() == 1
    with pytest.raises(TypeError):
        compat.as_text(1)


def test_version_2s_behaviour_is_on_and_cannot_be_turned_off():
    t.compat.v1.enable_eager_execution()
    assert t.compat.v1.resource_variables_enabled()
    assert not hasattr(t.compat.v1, "disable_v2_behavior")
