"""Every op, on tensors, under its path with underscores for dots. The dtypes are here too."""

import importlib
import inspect
from typing import Any

from tfops._core.dtypes import BY_NAME
from tfops._core.public import SOURCES, public_values
from tfops._tf.dtypes import as_dtype
from tfops._tf.lifting import lift


def _declare() -> dict[str, Any]:
    """Declares each op and dtype of `tfops` at the same path in `tfops.tf`, and returns them."""
    names: dict[tuple[str, str], str] = {}  # From a definition to its name in this module.
    values = {}
    for path, source in list(SOURCES.items()):  # An op's home comes before its other paths.
        module, _, name = path.replace("tfops", "tfops.tf", 1).rpartition(".")
        if source[0].startswith("tfops._ops."):
            op = getattr(importlib.import_module(source[0]), source[1])
            if not inspect.isfunction(op):  # The class of a result, such as `TopK`.
                continue
            if source not in names:
                names[source] = path.removeprefix("tfops.").replace(".", "_")
                values[names[source]] = lifted = lift(op)
                lifted.__module__ = module
        elif source[0] == "tfops._define.constants" and name in (*BY_NAME, "half", "double"):
            names[source], values[name] = name, as_dtype(name)
        else:
            continue
        SOURCES[f"{module}.{name}"] = (__name__, names[source])
    return values


globals().update(_declare())
public_values("tfops._define.constants", "newaxis", at="tf")
public_values("tfops._core.devices", "device", at="tf")
