"""The modules that the alias gives out. tests/tools/test_run.py has the import hook."""

import abc
import copy
import importlib
import operator
import typing

import jax
import numpy as np
import pytest

import tfops
from scripts import tensorflow_names
from tfops._tf.aliasing import catalogue, private_paths
from tfops._tf.aliasing.placeholders import Placeholder
from tfops._tf.aliasing.proxies import Proxy

t = Proxy("tensorflow", "")


def test_a_missing_name_can_be_named_and_tfops_tf_still_lacks_it():
    dataset = t.data.Dataset

    class Mine(dataset, abc.ABC, flavour=1):
        def read(self, a: dataset | None, b: int | dataset, c: dataset[int] = dataset): ...

    assert typing.get_args(typing.get_type_hints(Mine.read)["b"])[0] is not dataset
    assert not isinstance(1, (dataset, str)) and isinstance(1, dataset | int)
    assert issubclass(Mine, dataset) and not issubclass(int, dataset)
    assert copy.deepcopy(dataset) is t.compat.v2.data.Dataset
    assert not hasattr(tfops.tf, "data")
    with pytest.raises(NotImplementedError, match=r"no tf\.data\.Dataset\. Load and decode"):
        Mine()


@pytest.mark.parametrize(
    "use",
    [
        lambda x: x(),
        lambda x: x.range(3),
        lambda x: 1 + x,
        lambda x: x < 2,
        lambda x: x == -1,
        lambda x: t.constant(1.0) * x,
        lambda x: t.cast(1, x),
        t.constant,
        np.asarray,
        bool,
        int,
        list,
    ],
)
def test_a_missing_name_cannot_be_used(use):
    with pytest.raises((NotImplementedError, TypeError), match=r"tf\.data\.AUTOTUNE"):
        use(t.data.AUTOTUNE)


@pytest.mark.parametrize(
    "path",
    """Session placeholder to_float contrib estimator compat.v1.contrib compat.v1.compat.v2.log
    train.AdamOptimizer nn.rnn_cell random.set_random_seed nothing math.nothing __wrapped__
    _private data.__file__ data.Dataset._private""".split(),
)
def test_a_feature_test_finds_nothing_that_tensorflow_lacks(path):
    with pytest.raises(AttributeError, match=path.rpartition(".")[2]):
        operator.attrgetter(path)(t)


def test_version_1_has_its_own_meanings_and_placeholders():
    assert t.compat.v2.compat.v1.where is tfops.tf.compat.v1.where is not t.where
    assert isinstance(t.compat.v1.Session, Placeholder)


def test_ops_count_as_eager_under_a_gradient_but_not_in_compiled_or_ported_code():
    seen = []

    def note(x):
        seen.append(t.executing_eagerly())
        return x

    for run in [note, jax.grad(note), jax.jit(note), t.function(note), jax.grad(tfops.port(note))]:
        run(1.0)
    assert seen == [True, True, False, False, False]


@pytest.mark.parametrize("path", private_paths.RENAMED)
def test_a_renamed_name_is_found(path):
    assert operator.attrgetter(path)(t) is _ours(private_paths.RENAMED[path]) is not None


def test_the_listing_is_tensorflows(tf):
    if tf.__version__.split(".")[:2] != t.__version__.split(".")[:2]:
        pytest.skip("The listing is of the release that tfops.tf follows.")
    listing = catalogue._listing()
    for path, names in tensorflow_names.namespaces(tf, ""):
        assert listing[path.strip(".")] == {*names}, path


@pytest.mark.parametrize(
    "path",
    [x for x, homes in private_paths.HOMES.items() if not homes[0].startswith("keras")],
)
def test_a_private_function_is_the_public_one_that_it_is_in_tensorflow(tf, path):
    """Of two versions of a name, the private module must not give the other one."""
    module, proxy = importlib.import_module(f"tensorflow.{path}"), operator.attrgetter(path)(t)
    wrong = []
    for name, theirs in vars(module).items():
        if callable(theirs) and not isinstance(ours := getattr(proxy, name, None), Placeholder):
            own = getattr(theirs, "__dict__", {})  # A subclass would inherit these.
            v1, v2 = (own.get(f"_tf_api_names{x}", ()) for x in ("_v1", ""))
            paths = [*v2, *(f"compat.v1.{x}" for x in v1)]
            same = [x for x in map(_ours, paths) if x is not None]
            wrong += [name] * bool(ours and same and ours not in same)
    assert wrong == []


def _ours(path):
    try:
        return operator.attrgetter(path)(tfops.tf)
    except AttributeError:
        return None
