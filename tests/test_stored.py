"""What a release stored still opens. That release wrote each file, so never write one again."""

import operator
import pickle
from pathlib import Path

import jax
import numpy as np
import pytest

import tfops
import tfops.tf.compat.v1
from support import run_python
from tfops import tf


def stored(name):
    return (Path(__file__).with_name("stored") / name).read_bytes()


def test_a_string_array():
    strings, dtype = pickle.loads(stored("strings-0.1.pickle"))
    assert (strings.tolist(), strings.width) == ([[b"a\0", b""]], 5)
    assert dtype is tfops.string


def test_a_shape_value():
    shape = pickle.loads(stored("values-0.1.pickle"))["shape"]
    assert type(shape) is type(tfops.shape(np.zeros(1)))
    assert (shape.dtype, jax.jit(lambda: tfops.zeros(shape * 2))().shape) == (np.int32, (4, 6))


def test_a_top_k_result():
    top = pickle.loads(stored("values-0.1.pickle"))["top_k"]
    assert (top.values.tolist(), top.indices.tolist()) == ([3, 2], [1, 2])


def test_every_op():
    ops = pickle.loads(stored("values-0.1.pickle"))["ops"]
    assert {"tile", "nn.relu"} <= ops.keys()
    assert ops == {name: operator.attrgetter(name)(tfops) for name in ops}


@pytest.mark.parametrize("release", ["0.1", "0.2"])
def test_every_public_function_and_class(release):
    names = pickle.loads(stored(f"names-{release}.pickle"))
    names = names.get("names", names)
    assert {"register", "name_scope", "testing.Sampler", "math.mod"} <= names.keys()
    assert names == {name: operator.attrgetter(name)(tfops) for name in names}


def test_an_entry_of_the_registry_and_a_sampler():
    values = pickle.loads(stored("names-0.1.pickle"))
    assert values["op"] == tfops.Op(
        "mine", tfops.tile, ("array",), (tfops.int32,), ("cpu",), False, list
    )
    assert values["sampler"](9).tolist() == tfops.testing.Sampler("int32", 3)(9).tolist()


@pytest.mark.parametrize("release", ["0.1", "0.2"])
def test_an_exported_function_that_takes_strings(release):
    pytest.importorskip("flatbuffers")
    words = [b"ab", "é".encode(), b""]
    twice = jax.export.deserialize(bytearray(stored(f"tile-strings-{release}.export")))
    assert twice.call(tfops.constant(words)).tolist() == words * 2


@pytest.fixture
def values():
    return pickle.loads(stored("values-0.2.pickle"))


def test_the_plain_values_of_release_0_2(values):
    assert (values["strings"].tolist(), values["strings"].width) == ([[b"a\0", b""]], 5)
    assert values["string"] is tfops.string
    assert jax.jit(lambda: tfops.zeros(values["shape"] * 2))().shape == (4, 6)
    assert (values["top_k"].indices.tolist(), values["unique"].y.tolist()) == ([1, 2], [4, 5])
    assert values["detections"].nmsed_scores.tolist() == [[0.5]]
    assert (values["op"].name, values["op"].function) == ("mine", tfops.tile)
    assert values["sampler"](9).tolist() == tfops.testing.Sampler("int32", 3)(9).tolist()
    assert (values["call"], values["call"].keywords) == ((1,), {"axis": 2})


def test_the_tensors_of_release_0_2(values):
    found = [(x.dtype.name, x.numpy().tolist()) for x in values["tensors"]]
    assert found == [
        ("float32", [1.5, 2.5]),
        ("int64", [1, 0]),
        ("float64", [0.5]),
        ("string", [b"a", b"bc"]),
    ]
    assert (values["tensors"][1] * 2**40).numpy().tolist() == [2**40, 0]
    positions, growing = values["tensor_arrays"]
    assert positions.write(0, 2**40).stack().numpy().tolist() == [2**40, 7, 3]
    assert growing.stack().numpy().tolist() == [[1, 2], [0, 0], [3, 4]]
    assert int(values["reference"].deref()) == 3


def test_the_descriptions_of_release_0_2(values):
    assert values["dtypes"] == [tf.int64, tf.string]
    assert (values["tensor_shape"].as_list(), values["dimension"].value) == ([None, 3], 4)
    assert values["spec"] == tf.TensorSpec([None], tf.int64, "ids")
    assert values["module"].name == "net"
    assert (type(values["error"]), str(values["error"])) == (
        tf.errors.InvalidArgumentError,
        "Mine.",
    )


@pytest.mark.heavy
@pytest.mark.parametrize("name", ["names-0.1", "values-0.1", "values-0.2"])
def test_a_pickle_opens_before_tfops_is_imported(name):
    code = f"import pickle; print(*pickle.load(open('tests/stored/{name}.pickle', 'rb')))"
    assert run_python("-c", code).stdout.split() == [*pickle.loads(stored(f"{name}.pickle"))]
