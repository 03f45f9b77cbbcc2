import json
import sys

import jax
import pytest

import tfops
from support import run_python
from tfops._tools.cli import run


@pytest.fixture
def cli(capsys):
    def call(line):
        status = run(line.split())
        return status, *capsys.readouterr()

    return call


def test_table_has_counts_by_family(cli):
    status, out, _ = cli("ops --family Summary_Stats")
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert status == 0
    assert "math.reduce_std declared cpu gpu floats* complex*" in lines
    assert "math.reduce_std declared tpu float16 bfloat16 float32 complex64" in lines
    assert "summary_stats 7" in lines


def test_json_rows(cli):
    _, out, _ = cli("ops tile ones --dtype string --platform TPU --json")
    common = {"families": ["array"], "dtype": "string", "platform": "tpu"}
    assert json.loads(out) == [
        {"op": "ones", **common, "status": "unsupported"},
        {"op": "tile", **common, "status": "declared"},
    ]


@pytest.mark.heavy
def test_check_runs_where_it_can_and_lowers_elsewhere(cli):
    status, out, err = cli("ops tile --dtype bfloat16 --check --json")
    present = {"cpu", jax.default_backend()}
    assert (status, err) == (0, "[1/1] tile\n")
    assert {row["platform"]: row["status"] for row in json.loads(out)} == {
        platform: "ran" if platform in present else "lowers" for platform in ("cpu", "gpu", "tpu")
    }


def register(function, dtype):
    tfops.register(
        name="mine",
        families="array",
        dtypes=dtype,
        differentiable=True,
        samples=lambda array: [(array(2),)],
    )(function)


def test_a_wide_dtype_is_marked_and_really_run(own_registry, cli):
    seen = set()
    register(lambda x: seen.add(x.dtype) or x, "float64")
    (row,) = json.loads(cli("ops mine --dtype double --platform cpu --check --json")[1])
    assert (row["status"], row["needs_x64"], seen) == ("ran", True, {tfops.float64})


def test_a_failing_gradient_is_reported(own_registry, cli):
    @jax.custom_jvp
    def function(x):
        return x

    @function.defjvp
    def _(primals, tangents):
        raise RuntimeError("no \x1b[31mslope")

    register(function, "float32")
    status, out, _ = cli("ops mine --dtype float32 --platform cpu --check --json")
    assert (status, json.loads(out)[0]["reason"]) == (1, "RuntimeError: no \x1b[31mslope")
    status, out, _ = cli("ops mine --check")
    assert status == 1
    assert r"failed  cpu gpu tpu  float32  RuntimeError: no \x1b[31mslope" in out


@pytest.mark.parametrize(
    ("line", "suggestion"),
    [
        ("ops tiel", "tile"),
        ("ops --family reduce_flaot", "reduce_float"),
        ("ops --dtype bflaot16", "bfloat16"),
        ("ops --platform gup", "gpu"),
        ("ops --import no_such_module", "no_such_module"),
    ],
)
def test_mistakes_get_a_suggestion(cli, line, suggestion):
    status, out, err = cli(line)
    assert (status, out) == (2, "")
    assert suggestion in err


def test_every_listed_device_name_is_accepted(cli):
    rows = [line.split() for line in cli("devices")[1].splitlines()[1:]]
    assert len(rows) >= 4
    for short, long, *_, in_jax in rows:
        for name in (short, long):
            assert str(tfops.zeros([1], device=name).device) == in_jax


@pytest.mark.heavy
def test_as_a_module():
    assert run_python("-m", "tfops", "--version").stdout == f"tfops {tfops.__version__}\n"
    done = run_python("-m", "tfops", "ops", "tiel", check=False)
    assert done.returncode == 2
    assert "Traceback" not in done.stderr


def test_imports_a_module_from_the_current_folder(cli, own_registry, tmp_path, monkeypatch):
    (tmp_path / "ops_in_this_folder.py").write_text(
        "import tfops\n"
        "tfops.register(families='scalar', dtypes='int32', differentiable=False, samples=list,"
        " name='local')(abs)"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry not in ("", ".")])
    status, out, _ = cli("ops local --import ops_in_this_folder")
    assert status == 0 and "local" in out
