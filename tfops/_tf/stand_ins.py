"""Classes that pure code names in an `isinstance`, an annotation or a base, but does not use."""

import functools
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NoReturn

from tfops._core.public import public
from tfops._tf.advice import advice
from tfops._tf.functions.helpers import name_scope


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


Variable = _name_only("Variable")
RaggedTensor = _name_only("RaggedTensor")
SparseTensor = _name_only("SparseTensor")
IndexedSlices = _name_only("IndexedSlices")
TPUStrategy = _name_only("TPUStrategy", "tf.distribute")


@public("tf")
class Module:
    """A base class that gives a model a `name`. Unlike TensorFlow's, it tracks no variables."""

    def __init__(self, name: str | None = None) -> None:
        self._name = name

    @property
    def name(self) -> str:
        """The name that was given, or else that of the class."""
        return getattr(self, "_name", None) or type(self).__name__

    @property
    def name_scope(self) -> AbstractContextManager[str]:
        """A context manager that opens a `jax.named_scope` with the module's name."""
        return name_scope(self.name)

    @classmethod
    def with_name_scope(cls, method: Callable[..., Any]) -> Callable[..., Any]:
        """Decorates a method so that it runs inside the module's `name_scope`."""

        @functools.wraps(method)
        def run(self: Module, *args: Any, **kwargs: Any) -> Any:
            with self.name_scope:
                return method(self, *args, **kwargs)

        return run


@public("tf.distribute")
class Strategy:
    """The default strategy, with one replica. JAX spreads a program over devices from outside."""

    num_replicas_in_sync = 1


@public("tf.distribute")
def get_strategy() -> Strategy:
    """Returns the default strategy, which has one replica."""
    return Strategy()


@public("tf.distribute")
def has_strategy() -> bool:
    """Returns False, since there is only the default strategy."""
    return False
