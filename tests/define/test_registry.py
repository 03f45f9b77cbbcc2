import pytest

import tfops
from support import ROOT, run_python
from tfops._define.registry import FAMILIES

pytestmark = pytest.mark.usefixtures("own_registry")

OPTIONS = {
    "families": "Transform_Same",
    "dtypes": ["float32", tfops.int32],
    "differentiable": True,
    "samples": lambda array: [(array(3),)],
}


def double(x):
    return 2 * x


def names(*args, **conditions):
    return [op.name for op in tfops.ops(*args, **conditions)]


def test_a_users_op_is_listed_and_checked():
    assert tfops.register(**OPTIONS, platforms=["cpu", "CUDA"])(double) is double
    assert "double" in names(family="transform_same", dtype="int32", platform="gpu")
    for condition in ({"family": "array"}, {"dtype": "int8"}, {"platform": "tpu"}):
        assert "double" not in names(**condition)
    tfops.testing.check_op("double")


def test_a_second_op_of_one_name_names_both_places():
    with pytest.raises(ValueError, match=r"'tile' at .*test_registry.py:\d+ .* at .*tile.py:\d+"):
        tfops.register(**OPTIONS, name="tile")(double)
    tfops.register(**OPTIONS)(double)
    tfops.register(**OPTIONS, name="double", replace=True)(abs)
    assert tfops.ops("double")[0].function is abs


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"families": "reduce4"}, "Did you mean reduce3"),
        ({"families": []}, "families is empty"),
        ({"dtypes": "float33"}, "float32"),
        ({"platforms": "fpga"}, "cpu, gpu, tpu"),
        ({"name": 5}, "name must be a string"),
        ({"families": 5}, "family must be a string"),
        ({"platforms": [None]}, "platform must be a string"),
        ({"differentiable": "no"}, "differentiable must be True or False"),
        ({"samples": [(1,)]}, "samples must be a function"),
    ],
)
def test_bad_registrations(change, message):
    with pytest.raises((ValueError, TypeError), match=message):
        tfops.register(**OPTIONS | change)(double)


def test_names_are_found_as_users_write_them():
    assert names("TILE", "tf.math.sqrt", "relu", "split", "random.split", "nn.top_k") == [
        "math.top_k",
        "nn.relu",
        "random.split",
        "split",
        "sqrt",
        "tile",
    ]


def test_an_alias_finds_its_op_unless_an_op_has_that_name():
    assert names("mod", "tf.nn.swish", "TrueDiv") == ["divide", "math.floormod", "nn.silu"]
    tfops.register(**OPTIONS, name="mine.mod")(double)
    assert names("MOD") == ["mine.mod"]


def test_a_users_samples_may_have_keywords():
    def scaled(x, *, by):
        return x * by

    samples = {"samples": lambda array: [tfops.testing.Call(array(3), by=array(3))]}
    tfops.register(**OPTIONS | samples)(scaled)
    tfops.testing.check_op("scaled")


def test_every_family_has_ops():
    assert len(FAMILIES) == 14
    assert all(names(family=family) for family in FAMILIES)


@pytest.mark.heavy
def test_import_is_light_and_registers_every_module_in_any_order():
    modules = sorted((path.stem for path in ROOT.glob("tfops/_ops/[a-z]*.py")), reverse=True)
    script = f"""
import importlib, sys, jax, jax._src.xla_bridge as bridge
before = set(sys.modules)
for name in {modules}:
    importlib.import_module("tfops._ops." + name)
import tfops
added = {{name.partition(".")[0] for name in set(sys.modules) - before}} - sys.stdlib_module_names
print(bridge.backends_are_initialized(), sorted(added - {{"jax"}}), len(tfops.ops()))
"""
    assert run_python("-c", script).stdout == f"False ['tfops'] {len(names())}\n"


def test_a_tpu_is_not_declared_for_what_it_refuses():
    assert not tfops.ops("matmul", "einsum", "tensordot", dtype="int64", platform="tpu")
    assert not tfops.ops("tile", "split", "fill", dtype="int2", platform="tpu")
    assert not tfops.ops(dtype="float64", platform="tpu")
    assert not tfops.ops(dtype="complex128", platform="tpu")
    assert tfops.ops("histogram_fixed_width")[0].platforms == ("cpu", "gpu")
    assert tfops.ops("matmul", dtype="int64", platform="oneAPI") == tfops.ops("matmul")
    assert tfops.ops("tile", dtype="int4", platform="tpu") == tfops.ops("tile")
