"""Classes that code names in an `isinstance`, an annotation or a base, but does not use."""

from typing import Any, NoReturn

from tfops._core.public import public
from tfops._tf.advice import advice


class NameOnly(type):
    """A class of which nothing is an instance. Any use of it says what to do instead."""

    def _refusal(cls) -> str:
        path = f"{cls.__module__}.{cls.__name__}".removeprefix("tfops.tf.")
        return f"tf.{path} cannot be ported. {advice(path)}"

    def __call__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError(cls._refusal())

    def __getattr__(cls, name: str) -> NoReturn:
        raise AttributeError(cls._refusal())


def _name_only(name: str, at: str = "tf") -> Any:
    doc = "Exists only for `isinstance` and annotations. Making one raises `TypeError`."
    return public(at)(NameOnly(name, (), {"__module__": __name__, "__doc__": doc}))


RaggedTensor = _name_only("RaggedTensor")
SparseTensor = _name_only("SparseTensor")
RaggedTensorSpec = _name_only("RaggedTensorSpec")
SparseTensorSpec = _name_only("SparseTensorSpec")
IndexedSlices = _name_only("IndexedSlices")
TPUStrategy = _name_only("TPUStrategy", "tf.distribute")
