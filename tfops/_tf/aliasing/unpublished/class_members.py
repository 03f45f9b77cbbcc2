"""What libraries read from TensorFlow's classes while they are being imported."""

from tfops._tf.functions.operators import METHODS
from tfops._tf.values.tensor import Tensor
from tfops._tf.variables.module import Module

_MEMBERS = {
    (Tensor, "OVERLOADABLE_OPERATORS"): frozenset(f"__{name}__" for name in METHODS),
    (Tensor, "__nonzero__"): Tensor.__bool__,
    (Module, "_TF_MODULE_IGNORED_PROPERTIES"): frozenset(),
}


def add() -> None:
    for (cls, name), member in _MEMBERS.items():
        if not hasattr(cls, name):
            setattr(cls, name, member)
