"""Which names TensorFlow has, so that `hasattr` and `except ImportError` get its answers."""

import functools
import importlib.resources

# Code probes for these to tell old releases from new ones.
_GONE = {"contrib", "estimator"}


@functools.cache
def _listing() -> dict[str, set[str]]:
    text = (
        importlib.resources.files(__package__).joinpath("tensorflow_names.txt").read_text("utf-8")
    )
    rows = [line.split() for line in text.splitlines() if not line.startswith("#")]
    return {row[0].strip("."): set(row[1:]) for row in rows}


def tensorflow_has(path: str) -> bool:
    """Whether TensorFlow 2 may have a name, given that it has the namespace above it."""
    namespace, _, name = path.rpartition(".")
    if name.startswith("_"):
        return name == "__internal__"
    if namespace == "compat.v1":
        return name not in _GONE
    names = _listing().get(namespace)
    return names is None or name in names
