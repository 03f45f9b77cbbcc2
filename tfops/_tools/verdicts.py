"""Whether one name of TensorFlow's or Keras's works on tfops, and what to do if not."""

import functools
import importlib
import importlib.util
from typing import Any

from tfops._tf.advice import advice, needs_keras
from tfops._tf.aliasing.placeholders import Placeholder
from tfops._tf.aliasing.proxies import Proxy, plain
from tfops._tf.stand_ins import NameOnly


def can_be_checked(path: str, v1: bool) -> bool:
    """False for one of Keras's names, if Keras is not installed."""
    below = plain(path.replace("tf.", "compat.v1." * v1, 1) if path.startswith("tf.") else path)
    return not needs_keras(below) or importlib.util.find_spec("keras") is not None


def _in_plain_keras(parts: list[str]) -> str | None:
    importlib.import_module("tfops.tf.keras")  # It chooses Keras's backend.
    try:
        functools.reduce(getattr, parts, importlib.import_module("keras"))
    except AttributeError:
        path = ".".join(["tf.keras", *parts])
        return way_out(path, False, False) or f"Keras 3 has dropped it: write {path}."
    return None


@functools.cache
def way_out(path: str, is_only_named: bool, v1: bool) -> str | None:
    """The advice for a name that does not work, or None for one that does."""
    root, *parts = path.split(".")
    if root not in ("tf", "keras"):
        return f"{root} is built on TensorFlow. `tfops run` runs it on tfops: audit its folder too."
    if parts[-1:] == ["*"]:
        return "Import the names one by one, so that they can be checked."
    if root == "keras":
        return _in_plain_keras(parts)
    try:
        found: Any = functools.reduce(getattr, parts, Proxy("tensorflow", "compat.v1" * v1))
    except AttributeError:
        return advice(plain(".".join(["compat.v1"] * v1 + parts)))
    if isinstance(found, Placeholder):
        return found._advice()
    return advice(".".join(parts)) if isinstance(found, NameOnly) and not is_only_named else None
