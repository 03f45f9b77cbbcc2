"""Every op, on tensors, under its path with underscores for dots. The dtypes are here too."""

import functools
import importlib
from typing import Any

from tfops._core.dtypes import BY_NAME, string
from tfops._core.public import SOURCES, public_values
from tfops._define import registry
from tfops._tf.functions.lifting import lift
from tfops._tf.values import offsets
from tfops._tf.values.dtype_objects import as_dtype
from tfops._tf.values.tensor import Tensor


def _from_any_start(lifted: Any, cast: Any) -> Any:
    """Lets `range` start at a traced integer, if it is a static distance from its limit."""

    @functools.wraps(lifted)
    def run(start: Any, limit: Any = None, *args: Any, **kwargs: Any) -> Any:
        is_traced = isinstance(start, Tensor) and offsets.is_traced_integer(start._value)
        if not is_traced or limit is None or (length := offsets.distance(start, limit)) is None:
            return lifted(start, limit, *args, **kwargs)
        steps = lifted(cast(0, start.dtype), length, *args, **kwargs)
        return cast(start, steps.dtype) + steps

    return run


def _declare() -> dict[str, Any]:
    """Declares each op and dtype of `tfops` at the same path in `tfops.tf`, and returns them."""
    names: dict[tuple[str, str], str] = {}  # From a definition to its name in this module.
    values = {}
    entries = {each.function: each for each in registry.ops()}
    for path, source in list(SOURCES.items()):  # An op's home comes before its other paths.
        module, _, name = path.replace("tfops", "tfops.tf", 1).rpartition(".")
        if source[0].startswith("tfops._ops."):
            function = getattr(importlib.import_module(source[0]), source[1])
            if (op := entries.get(function)) is None:  # The class of a result, such as `TopK`.
                continue
            if source not in names:
                names[source] = path.removeprefix("tfops.").replace(".", "_")
                facts = op._data, op._width, op._dtype_from, string in op.dtypes
                lifted = lift(function, *facts, path=path.removeprefix("tfops."))
                values[names[source]] = lifted
                lifted.__module__ = module
        elif source[0] == "tfops._define.public_constants" and name in (*BY_NAME, "half", "double"):
            names[source], values[name] = name, as_dtype(name)
        else:
            continue
        SOURCES[f"{module}.{name}"] = (__name__, names[source])
    values["range"] = _from_any_start(values["range"], values["cast"])
    return values


globals().update(_declare())
public_values("tfops._define.public_constants", "newaxis", at="tf")
public_values("tfops._core.devices", "device", at="tf")
