"""What stands, under the alias, for a name of TensorFlow's that tfops lacks."""

import functools
import types
import typing
from typing import Any, NoReturn

from tfops._tf.advice import advice
from tfops._tf.aliasing.catalogue import starred, tensorflow_has

_OPERATORS = "add sub mul truediv floordiv mod pow matmul and xor lshift rshift".split()
_USES = """call iter len contains enter exit int float index complex neg pos abs invert lt le gt ge
    fspath""".split()


class Placeholder(types.ModuleType):
    """It can be imported, subclassed and named in types. Any other use raises, with advice.

    It is a module because nothing tells a missing module from a missing class or function.
    """

    def __init__(self, path: str, why: str | None) -> None:
        super().__init__(f"tensorflow.{path}")
        self._path, self._why = path, why
        self.__qualname__ = path  # Decorators copy it.

    def _advice(self) -> str:
        return self._why or advice(self._path)

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(f"tfops has no tf.{self._path}. {self._advice()}")

    def _is_constant(self) -> bool:
        return self._path.rpartition(".")[2].isupper()

    def __repr__(self) -> str:
        return f"<missing tf.{self._path}>"

    def __getattr__(self, name: str) -> Any:
        if name in ("__array__", "__jax_array__"):
            return self._refuse  # NumPy would otherwise make an array of one object.
        if name == "__all__":
            return starred(self._path)
        if not tensorflow_has(path := f"{self._path}.{name}"):
            raise AttributeError(f"{self!r} has no attribute {name!r}")
        return placeholder(path, self._why)

    def __reduce__(self) -> tuple[Any, ...]:
        return placeholder, (self._path, self._why)

    def __bool__(self) -> bool:
        return self._refuse() if self._is_constant() else True

    def __eq__(self, other: object) -> bool:
        if self._is_constant() and isinstance(other, str | bytes | int | float):
            self._refuse()  # The real constant might be equal.
        return self is other

    __hash__ = types.ModuleType.__hash__

    @functools.cached_property
    def _base(self) -> type:
        members = {
            "__new__": lambda *args, **kwargs: self._refuse(),
            "__init_subclass__": lambda *args, **kwargs: None,
        }
        return type(self._path.rpartition(".")[2], (), members)

    def __mro_entries__(self, bases: tuple[Any, ...]) -> tuple[type]:
        return (self._base,)

    def __instancecheck__(self, value: object) -> bool:
        return False

    def __subclasscheck__(self, other: Any) -> bool:
        return other is self or (isinstance(other, type) and issubclass(other, self._base))

    def __getitem__(self, parameters: Any) -> "Placeholder":
        return self

    def __or__(self, other: Any) -> Any:
        return typing.Union[self._base, other]  # noqa: UP007  `other` may be a string.

    __ror__ = __or__


for _name in [*_USES, *_OPERATORS, *(f"r{name}" for name in _OPERATORS)]:
    setattr(Placeholder, f"__{_name}__", Placeholder._refuse)


@functools.cache
def placeholder(path: str, why: str | None) -> Placeholder:
    """The one placeholder for a path below `tf`. `why` replaces the usual advice."""
    return Placeholder(path, why)
