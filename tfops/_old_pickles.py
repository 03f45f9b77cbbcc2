"""Opens the pickles of earlier releases that name a private module which has since moved.

Those of 0.1 name the module that defined each function or class. Those of 0.2 name public modules,
but for two classes. `tests/test_stored.py` fails if a move needs another line here.
"""

import importlib
import sys
import types
from typing import Any

# For each old module, the names that were stored, and the module that has them now.
_MOVED = {
    "tfops._core.op": ("name_scope", "tfops"),
    "tfops._core.registry": ("Op ops register", "tfops"),
    "tfops._core.sampler": ("Sampler", "tfops.testing"),
    "tfops._core.shape_values": ("ShapeValue", "tfops._static.shape_values"),
    "tfops._tf.tensor": ("Reference", "tfops._tf.values.tensor"),
    "tfops._tf.tensor_array": ("_Element", __name__),
}


class _Element:
    """Holds the attributes that a `TensorArray` now keeps in a `SimpleNamespace`."""


class _Moved(types.ModuleType):
    def __getattr__(self, name: str) -> Any:
        names, module = _MOVED[self.__name__]
        if name not in names.split():
            raise AttributeError(name)
        return getattr(importlib.import_module(module), name)


sys.modules.update({name: _Moved(name) for name in _MOVED})
