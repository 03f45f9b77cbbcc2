"""Which names TensorFlow has, so that `hasattr` and `except ImportError` get its answers."""

import functools
import importlib.resources

# Code probes for these to tell old releases from new ones.
_GONE = {"contrib", "estimator"}
# Code takes these private names without a test. Python and its tools probe for other such names.
_PRIVATE = {"__internal__", "keras.__internal__", "python.ops.rnn_cell_impl._concat"}
_CELLS = """BasicLSTMCell BasicRNNCell DropoutWrapper GRUCell LSTMCell LSTMStateTuple
    MultiRNNCell RNNCell""".split()


@functools.cache
def _listing() -> dict[str, set[str]]:
    text = (
        importlib.resources.files(__package__).joinpath("tensorflow_names.txt").read_text("utf-8")
    )
    rows = [line.split() for line in text.splitlines() if not line.startswith("#")]
    return {row[0].strip("."): set(row[1:]) for row in rows}


def starred(path: str) -> list[str]:
    """What `import *` takes from a module that tfops lacks, as far as that is known."""
    return _CELLS if path.endswith(".rnn_cell") else sorted(_listing().get(path, ()))


def tensorflow_has(path: str) -> bool:
    """Whether TensorFlow 2 may have a name, given that it has the namespace above it."""
    namespace, _, name = path.rpartition(".")
    if name.startswith("_"):
        return path.removeprefix("compat.v1.") in _PRIVATE
    if namespace == "compat.v1":
        return name not in _GONE
    names = _listing().get(namespace)
    return names is None or name in names
