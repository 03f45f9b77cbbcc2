"""Runs a file of unit tests. absl is optional, and is imported only when a test needs it."""

import importlib
import importlib.util
import unittest
from collections.abc import Sequence
from types import ModuleType

from tfops._core.public import public


def framework() -> ModuleType:
    """absl's `absltest`, on which TensorFlow's tests are built, or else `unittest`."""
    has_absl = importlib.util.find_spec("absl") is not None
    return importlib.import_module("absl.testing.absltest") if has_absl else unittest


@public("tf.test")
def main(argv: Sequence[str] | None = None) -> None:
    """Runs the tests of the main module, and exits with their status."""
    framework().main(**{} if argv is None else {"argv": argv})
