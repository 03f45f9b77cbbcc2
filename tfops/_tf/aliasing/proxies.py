"""The modules that the alias gives out. They leave those of `tfops.tf` as they are."""

import importlib
import importlib.util
import re
import types
from typing import Any

from tfops._tf.advice import NO_KERAS, advice, needs_keras
from tfops._tf.aliasing import keras_import, private_paths
from tfops._tf.aliasing.catalogue import tensorflow_has
from tfops._tf.aliasing.placeholders import placeholder

_ABSENT = object()
_SYNONYMS = [
    (r"^.*compat\.v2(\.|$)", ""),
    (r"^.*compat\.v1\b", "compat.v1"),
    (r"^compat\.v1\.(?=(keras|compat|python|compiler|core)\b)", ""),
    (r"^python\.keras\b", "keras.src"),
    (r"^(?=(initializers|losses|metrics|optimizers)\b)", "keras."),
]


def plain(path: str) -> str:
    """The one spelling of a path below `tf`."""
    for pattern, replacement in _SYNONYMS:
        path = re.sub(pattern, replacement, path)
    return path


def _public(path: str) -> Any:
    """What `tfops.tf` has at a path."""
    found: Any = importlib.import_module("tfops.tf")
    for name in filter(None, path.split(".")):
        if (found := getattr(found, name, _ABSENT)) is _ABSENT:
            break
    return found


def _extra(namespace: str, name: str) -> Any:
    if namespace in private_paths.EXTRAS:
        extras = importlib.import_module(private_paths.EXTRAS[namespace])
        if name in extras.__all__:
            return getattr(extras, name)
    return _ABSENT


def _ours(namespace: str, name: str) -> Any:
    homes = private_paths.HOMES.get(namespace)
    paths = [f"{home}.{name}" for home in homes or [namespace]]
    in_v2 = [path.removeprefix("compat.v1") for path in paths]
    if homes and name in private_paths.AS_IN_V2:
        paths = in_v2
    elif homes and name.endswith("_v2"):
        paths += [path.removesuffix("_v2") for path in in_v2]
    return next((found for found in map(_public, paths) if found is not _ABSENT), _ABSENT)


def module_at(name: str, path: str) -> types.ModuleType:
    """The module called `name`, for a path below `tf`."""
    if needs_keras(path) and importlib.util.find_spec("keras") is None:
        return placeholder(path, NO_KERAS)
    return Proxy(name, path)


class Proxy(types.ModuleType):
    """A namespace of `tfops.tf`, with placeholders for what only TensorFlow has in it."""

    def __init__(self, name: str, path: str) -> None:
        super().__init__(name, f"tfops in the place of {name}.")
        self.__path__, self._path = [], path
        if path in ("", "compat.v1"):
            self.__git_version__ = "unknown"  # As in a TensorFlow that was not built from git.
            self.executing_eagerly = keras_import.executing_eagerly

    def __repr__(self) -> str:
        return f"<module {self.__name__!r}, an alias of tfops.tf>"

    def __dir__(self) -> list[str]:
        # TensorFlow Probability takes "compat" here as the sign to load all of itself at once.
        return sorted({*vars(self), *self.__all__} - {"compat"})

    @property
    def __all__(self) -> list[str]:
        homes = map(_public, private_paths.HOMES.get(self._path, [self._path]))
        names = {name for home in homes if home is not _ABSENT for name in dir(home)}
        return sorted(name for name in names if not name.startswith("_") and hasattr(self, name))

    def __getattr__(self, name: str) -> Any:
        vars(self)[name] = found = self._find(name)
        return found

    def _find(self, name: str) -> Any:
        path, full_name = plain(f"{self._path}.{name}".lstrip(".")), f"{self.__name__}.{name}"
        if (extra := _extra(self._path, name)) is not _ABSENT:
            return extra
        is_private = name.startswith("_") and name != "__version__"
        # Libraries take `tf.keras.version` as the sign that Keras 2's habits are gone.
        if (is_private and not tensorflow_has(path)) or path == "keras.version":
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        if path == "keras" or path in private_paths.PACKAGES:
            return module_at(full_name, path)
        if needs_keras(path) and importlib.util.find_spec("keras") is None:
            return placeholder(path, NO_KERAS)
        renamed = private_paths.RENAMED.get(path)
        found = _public(renamed) if renamed else _ours(self._path, name)
        if isinstance(found, types.ModuleType):
            homes = private_paths.HOMES.get(self._path)
            return Proxy(full_name, plain(f"{homes[0]}.{name}".lstrip(".")) if homes else path)
        if found is not _ABSENT:
            return found
        if path in private_paths.ROOTS or tensorflow_has(path):
            return placeholder(path, None)
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}. {advice(path)}")
