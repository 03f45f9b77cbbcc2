"""The public modules: current, complete, and what pickles name."""

import collections
import operator
import pickle
import types

import pytest

import tfops
from every_op import OPS
from support import ROOT, A, run_python
from tfops._core.public import SOURCES


@pytest.mark.heavy
def test_the_generated_files_are_current():
    pytest.importorskip("ruff")
    assert run_python("-m", "scripts.generate", "--check").stdout == "", "Run `make generated`."


def test_every_path_leads_to_its_op_and_the_registry_knows_it():
    for op in OPS:
        for path in (op.name, *op.aliases):
            assert operator.attrgetter(path)(tfops) is op.function
            assert tfops.ops(path) == [op]


def tensorflows_names(module, prefix=""):
    for name in dir(module):
        if not name.startswith("_") and name not in ("compat", "keras", "raw_ops"):
            value = getattr(module, name)
            if not isinstance(value, types.ModuleType):
                yield prefix + name, value
            elif value.__name__.startswith("tensorflow._api"):
                yield from tensorflows_names(value, f"{prefix}{name}.")


def test_an_op_has_tensorflows_names_and_no_others(tf):
    theirs = dict(tensorflows_names(tf))
    for op in OPS:
        paths = {op.name, *op.aliases}
        if functions := {id(theirs[path]) for path in paths & theirs.keys()}:
            assert paths == {path for path, value in theirs.items() if id(value) in functions}


def test_new_pickles_name_only_public_modules():
    values = [operator.attrgetter(path.removeprefix("tfops."))(tfops) for path in SOURCES]
    values = [value for value in values if isinstance(value, type | types.FunctionType)]
    values += [tfops.shape(A(2)), tfops.math.top_k([1]), tfops.string, tfops.testing.Call(1, a=2)]
    array, reference = tfops.tf.TensorArray("int32", 1).write(0, 7), tfops.tf.constant(3).ref()
    stored = pickle.dumps([array, reference])
    assert b"tfops._" not in stored
    array, reference = pickle.loads(stored)
    assert (int(array.read(0)), int(reference.deref())) == (7, 3)
    for value in values:
        assert b"tfops._" not in pickle.dumps(value), value
        assert repr(pickle.loads(pickle.dumps(value))) == repr(value)


def test_a_star_import_leaves_the_standard_typing_alone():
    names = {}
    exec("import typing\nfrom tfops import *", names)
    assert (names["typing"].__name__, names["tile"]) == ("typing", tfops.tile)


def test_no_two_private_modules_have_one_name():
    names = collections.Counter(path.name for path in ROOT.glob("tfops/_*/**/[a-z]*.py"))
    assert [name for name, count in names.items() if count > 1] == []
