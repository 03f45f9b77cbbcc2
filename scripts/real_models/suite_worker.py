"""Runs one file of a project's own tests, and writes each test's outcome as JSON."""

import importlib
import json
import random
import sys
import unittest
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from scripts.real_models import packages, sides

MOST_TESTS = 25


def _flattened(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        yield from _flattened(test) if isinstance(test, unittest.TestSuite) else [test]


def _tests(file: str) -> dict[str, unittest.TestCase]:
    module = importlib.import_module(file.removesuffix(".py").replace("/", "."))
    # An `id()` may hold the `repr` of parameters, which differs between the sides.
    return {
        f"{type(test).__name__}.{test._testMethodName}": test
        for test in _flattened(unittest.defaultTestLoader.loadTestsFromModule(module))
        if test._testMethodName != "test_session"  # A helper of TensorFlow's, and no test.
    }


def _outcome(test: unittest.TestCase) -> dict[str, str]:
    random.seed(0)
    np.random.seed(0)
    result = unittest.TestResult()
    unittest.TestSuite([test]).run(result)  # The suite runs the class's and module's fixtures.
    if faults := result.errors + result.failures:
        print(f"{test}\n{faults[0][1]}", file=sys.stderr)
        return {"outcome": "failed", "error": sides.last_error(faults[0][1])}
    if result.skipped:
        return {"outcome": "skipped", "error": f"Skipped: {result.skipped[0][1]}"}
    if result.expectedFailures or result.unexpectedSuccesses:
        return {"outcome": "skipped", "error": "Skipped: expected to fail"}
    return {"outcome": "passed", "error": ""}


def main(file: str, results: Path, names: list[str]) -> None:
    """Runs the named tests, or else a seeded sample."""
    from absl import flags

    tests = _tests(file)
    flags.FLAGS([file, f"--test_tmpdir={results.parent}"], known_only=True)
    names = names or sorted(random.Random(0).sample(sorted(tests), min(len(tests), MOST_TESTS)))
    absent = {"outcome": "failed", "error": "The file defines no test of that name."}
    outcomes = {}
    for name in names:
        outcomes[name] = _outcome(tests[name]) if name in tests else absent
        sides.confirm()
        results.write_text(json.dumps(outcomes))  # Now, since the next test may never end.


if __name__ == "__main__":
    packages.neutralise()
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3:])
