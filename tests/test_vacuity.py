"""The plugin that fails a test which checks nothing."""

import pytest

from support import ROOT, run_python

CASES = """
import numpy as np, pytest

@pytest.fixture
def checked():
    assert len("a fixture's checks do not count")

@pytest.mark.parametrize("case", range(5))
def test(checked, case):
    for _ in range(case == 1):
        assert case
    if case == 2:
        np.testing.assert_allclose(case, 2)
    if case == 3:
        pytest.raises(KeyError, {}.pop, case)
"""


@pytest.mark.heavy
def test_only_the_cases_that_check_something_pass(tmp_path):
    (tmp_path / "test_cases.py").write_text(CASES)
    options = "-m pytest -p vacuity -o enable_assertion_pass_hook=true -rf".split()
    done = run_python(*options, tmp_path, check=False, PYTHONPATH=str(ROOT / "tests"))
    assert "2 failed, 3 passed" in done.stdout
    assert all(f"::test[{case}] - " in done.stdout for case in (0, 4))
