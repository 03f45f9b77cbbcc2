"""A pytest plugin that fails a test which passed without checking anything.

A check is an `assert` in a test file or a helper, one of NumPy's assertions, or `pytest.raises`.
So choose a test's cases when they are collected, and not with an `if` inside it.
"""

import functools

import numpy as np
import pytest
from _pytest.assertion import util

_CHECKS = {
    np.testing: [name for name in dir(np.testing) if name.startswith("assert_")],
    pytest: ["raises", "warns"],
}
_has_checked = False


def pytest_assertion_pass():
    global _has_checked
    _has_checked = True
    util._assertion_pass = None  # One is enough, and pytest writes out each that it reports.


def _noted(check):
    @functools.wraps(check)
    def run(*args, **kwargs):
        pytest_assertion_pass()
        return check(*args, **kwargs)

    return run


def pytest_configure():
    for module, names in _CHECKS.items():
        vars(module).update({name: _noted(getattr(module, name)) for name in names})


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem):
    global _has_checked
    _has_checked = False
    util._assertion_pass = lambda *_: pytest_assertion_pass()  # A fixture may have used it up.
    result = yield
    if not _has_checked:
        pytest.fail("This test checked nothing.", pytrace=False)
    return result
