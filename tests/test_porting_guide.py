"""The guide shows the code of a real port, which keeps the program's meaning."""

import importlib
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tfops
from support import ROOT, run_python

FOLDER = ROOT / "examples/porting"
WALK, OTHER_CASES = (ROOT / "docs/porting.md").read_text("utf-8").split("## What this program did")


def befores_and_afters(text):
    diffs = [each.splitlines() for each in re.findall(r"```diff\n(.*?)```", text, re.DOTALL)]
    assert diffs
    return [
        ["\n".join(line[1:] for line in diff if not line.startswith(other)) for other in "+-"]
        for diff in diffs
    ]


def test_the_walk_quotes_the_two_programs():
    programs = [(FOLDER / name).read_text("utf-8") for name in ("before.py", "after.py")]
    unchanged = re.search(r"def describe.*?\n(?=```)", WALK, re.DOTALL)[0]
    for excerpts in [*befores_and_afters(WALK), [unchanged, unchanged]]:
        for excerpt, program in zip(excerpts, programs, strict=True):
            assert excerpt in program


@pytest.mark.parametrize(("before", "after"), befores_and_afters(OTHER_CASES), ids=lambda _: "")
def test_each_other_case_keeps_its_result(tf, before, after):
    def result(code, tf):
        names = {"jax": jax, "jnp": jnp, "np": np, "tfops": tfops, "tf": tf}
        exec(code, names)
        return np.asarray(names["result"])

    np.testing.assert_allclose(result(after, tfops.tf), result(before, tf), atol=1e-6, strict=True)


@pytest.mark.heavy
def test_both_programs_take_the_same_step(tf, monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    before, after = map(importlib.import_module, ["before", "after"])
    clouds, labels = (each[:50] for each in after.load()[0])
    tf.random.set_seed(0)
    model = before.Reader()
    model.head.kernel.assign(tf.random.normal([before.WIDTH, 10]))  # Zeros would stop the gradient.
    variables = {"first": model.first, "second": model.second}
    variables |= {"kernel": model.head.kernel, "bias": model.head.bias}
    weights = {name: each.numpy().copy() for name, each in variables.items()}

    before.step(model, tf.ragged.constant(clouds, ragged_rank=1), labels, 0.0)
    stepped = after.step(jax.random.key(0), weights, [*after.padded(clouds), labels], 0.0)
    for name, variable in variables.items():
        assert np.abs(variable.numpy() - weights[name]).max() > 1e-3
        np.testing.assert_allclose(stepped[name], variable.numpy(), rtol=0, atol=1e-5)


@pytest.mark.heavy
def test_the_port_learns():
    output = run_python(FOLDER / "after.py").stdout
    assert float(re.search(r"Accuracy .*: ([\d.]+)%", output)[1]) >= 90
