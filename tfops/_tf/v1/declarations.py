"""How TensorFlow 1's names and spellings are declared."""

import importlib
import inspect
from collections.abc import Callable, Sequence
from inspect import Parameter
from typing import Any

from tfops._core.public import SOURCES
from tfops._tf.functions import ops  # noqa: F401  It declares the names that are with_v1_arguments.

Function = Callable[..., Any]

V1 = "tf.compat.v1"


def add_aliases(path: str, others: str) -> None:
    """Gives what is at `path` the `others` as further paths in `tf.compat.v1`."""
    source = SOURCES.get(f"tfops.{V1}.{path}") or SOURCES[f"tfops.tf.{path}"]
    SOURCES.update({f"tfops.{V1}.{other}": source for other in others.split()})


def keep_as_v2(path: str) -> None:
    """Makes TensorFlow 2's meaning of `path` available with "_v2" after its name."""
    SOURCES[f"tfops.{V1}.{path}_v2"] = SOURCES[f"tfops.tf.{path}"]


def named(function: Function, name: str, doc: str) -> Function:
    """Names and documents a function that a factory has made."""
    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    return function


def optional_parameters(names: Sequence[str]) -> inspect.Signature:
    """A signature in which each of `names` is None by default."""
    return inspect.Signature(
        [Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=None) for name in names]
    )


def replacing(path: str) -> Callable[[Function], Any]:
    """A decorator that, in `tf.compat.v1`, takes over `path` and each other path of that name."""

    def declare(function: Function) -> Function:
        source, own = SOURCES[f"tfops.tf.{path}"], (function.__module__, function.__name__)
        for place, found in list(SOURCES.items()):
            if found == source and place.startswith("tfops.tf.") and V1 not in place:
                SOURCES[place.replace("tfops.tf", f"tfops.{V1}", 1)] = own
        function.__module__ = f"tfops.{V1}.{path}".rpartition(".")[0]
        return function

    return declare


def with_v1_arguments(home: str, path: str, order: str, **renamed: str | None) -> Any:
    """The function at `path`, with its parameters in TensorFlow 1's `order`.

    `renamed` maps an old parameter to the new one, or to None if it has no effect. The module
    `home` must assign the result to the last name in `path`, where the public modules look for it.
    """
    module, attribute = SOURCES[f"tfops.tf.{path}"]
    target, names = getattr(importlib.import_module(module), attribute), order.split()

    def call(*args: Any, **kwargs: Any) -> Any:
        if len(args) > len(names):
            raise TypeError(f"{path}: it takes {len(names)} arguments, but got {len(args)}.")
        given: dict[str, Any] = {}
        for name, value in [*zip(names, args, strict=False), *kwargs.items()]:
            if value is not None and (key := renamed.get(name, name)) is not None:
                if key in given:
                    raise ValueError(f"{path}: {key} is given twice, once as {name}.")
                given[key] = value
        return target(**given)

    doc = [
        f"Calls `tf.{path}` with TensorFlow 1's arguments.\n",
        "An argument that is None takes that function's default.",
        *(
            f"`{old}` has no effect." if new is None else f"`{old}` stands for `{new}`."
            for old, new in renamed.items()
        ),
    ]
    vars(call)["__signature__"] = optional_parameters(names)
    call.__module__ = home
    return replacing(path)(named(call, path.rpartition(".")[2], "\n".join(doc)))
