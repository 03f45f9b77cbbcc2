"""What a user's type checker makes of tfops."""

import types

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tfops
import typed_program
from every_op import OPS, samples
from support import ROOT, run_python
from tfops._tools.checks import usual_dtype
from tfops._tools.trials import Trial, is_array

HEADER = """
from math import inf
from typing import assert_type
from jax import Array
from numpy import integer as int32, integer as int64
import tfops
from tfops import StringArray
from tfops.typing import CombinedNonMaxSuppression, ShapeValue, TopK, Unique
from tfops.typing import Qr, SampleDistortedBoundingBox
numbers: Array
strings: StringArray
"""


class Code(str):
    __repr__ = str.__str__


def spelt(x):
    if is_array(x):
        return Code("strings" if x.dtype is tfops.string else "numbers")
    return Code(f"tfops.{x}") if isinstance(x, tfops.typing.DType) else x


def type_of(result):
    if type(result) is list:
        return f"list[{type_of(result[0])}]"
    if type(result) is tuple:
        return f"tuple[{', '.join(map(type_of, result))}]"
    return "Array" if isinstance(result, jax.Array) else type(result).__name__


def line(op, sample):
    """A sample as source code. If it has arrays, the result's type must be the one that it has."""
    call = repr(jax.tree.map(spelt, sample, is_leaf=is_array)).replace("Call", f"tfops.{op.name}")
    function, arrays = Trial.of(op.function, sample, lambda _: True)
    found = []
    jax.eval_shape(lambda *xs: found.append(type_of(function(*xs))), *arrays)
    return f"assert_type({call}, {found[0]})" if arrays else call


@pytest.mark.heavy
def test_the_checker_judges_a_users_program_and_every_sample_rightly(tmp_path):
    pytest.importorskip("mypy")
    lines = [
        line(op, sample)
        for op in OPS
        for dtype in {usual_dtype(op), tfops.string} & {*op.dtypes}
        for sample in samples(op, dtype)
    ]
    (tmp_path / "calls.py").write_text(HEADER + "\n".join(lines))
    files = [ROOT / "tests/typed_program.py", tmp_path / "calls.py"]
    done = run_python(
        "-m", "mypy", "--warn-unused-ignores", "--follow-imports=silent", *files, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.heavy
def test_what_the_checker_accepts_runs_and_has_those_types(quick_compiles, monkeypatch):
    def assert_type(value, kind):
        is_generic = isinstance(kind, types.GenericAlias)
        assert isinstance(value, kind.__origin__ if is_generic else kind)

    monkeypatch.setattr(typed_program, "assert_type", assert_type)
    typed_program.good(jnp.ones((2, 2)), tfops.constant(["a", "b"], width=1), 2, np.int8(0), "cpu")
