"""`tf.Module`, and the search for the variables that an object holds."""

import functools
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from tfops._core.public import public
from tfops._tf.state import ledgers, names
from tfops._tf.values import conversion, nest


def _is_of_keras(x: Any) -> bool:
    """Whether `x` is a layer, an optimizer or a metric, which lists its own variables."""
    keras = ledgers.keras_on_jax()
    return keras is not None and isinstance(x, keras.Layer | keras.Optimizer | keras.Metric)


def _leaves(x: Any) -> Iterator[Any]:
    """As `nest.flatten`, but a dictionary's keys need not have an order."""
    if isinstance(x, Mapping):
        x = [x[key] for key in sorted(x, key=lambda key: (type(key).__name__, str(key)))]
    if nest.is_nested(x) and not isinstance(x, range):
        yield from (leaf for each in x for leaf in _leaves(each))
    else:
        yield x


def held_by(root: Any) -> list[Any]:
    """The variables, modules and Keras objects in a nest, and in the attributes of each module.

    A module's own variables come before those of its submodules.
    """
    found: dict[int, Any] = {}

    def visit(values: Any) -> None:
        inner = []
        for x in _leaves(values):
            is_holder = isinstance(x, Module) or _is_of_keras(x)
            if id(x) not in found and (is_holder or conversion.is_variable(x)):
                found[id(x)] = x
                inner += [x] * is_holder
        for x in inner:
            listed = x.variables if _is_of_keras(x) else ()
            visit([listed, vars(x) if isinstance(x, Module) else ()])

    visit(root)
    return [*found.values()]


def variables_of(root: Any) -> list[Any]:
    return [*filter(conversion.is_variable, held_by(root))]


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


@public("tf")
class Module:
    """A base class that finds the variables in its attributes, and in nests and modules there.

    Args:
        name: The name of the module and of its scope. By default it is made from the class's.

    Examples:
        >>> class Scale(tf.Module):
        ...     def __init__(self):
        ...         super().__init__()
        ...         with self.name_scope:
        ...             self.factors = [tf.Variable(2.0, name="factor")]
        >>> [variable.name for variable in Scale().trainable_variables]
        ['scale/factor:0']
    """

    def __init__(self, name: str | None = None) -> None:
        if name is not None and not re.fullmatch(r"[^\W\d]\w*", name):
            raise ValueError(
                f"{name!r} is not a valid module name. It must be a Python identifier."
            )
        self._name = name or _snake_case(type(self).__name__)
        self._scope_name = f"{names.prefix()}{self._name}/"

    @property
    def name(self) -> str:
        """The name that was given, or else that of the class in snake case."""
        return getattr(self, "_name", None) or _snake_case(type(self).__name__)

    @property
    def name_scope(self) -> names.name_scope:
        """The module's scope, inside those that were open when it was made."""
        return names.name_scope(getattr(self, "_scope_name", self.name))

    @property
    def variables(self) -> tuple[Any, ...]:
        """Its variables, in the order of the attributes' names, and then its submodules'."""
        return tuple(variables_of(self))

    @property
    def trainable_variables(self) -> tuple[Any, ...]:
        """Those of its variables that are trainable."""
        return tuple(each for each in variables_of(self) if each.trainable)

    @property
    def non_trainable_variables(self) -> tuple[Any, ...]:
        """Those of its variables that are not trainable."""
        return tuple(each for each in variables_of(self) if not each.trainable)

    @property
    def submodules(self) -> tuple[Any, ...]:
        """The modules and Keras layers that it holds, at any depth."""
        return tuple(x for x in held_by(self)[1:] if not conversion.is_variable(x))

    @classmethod
    def with_name_scope(cls, method: Callable[..., Any]) -> Callable[..., Any]:
        """Decorates a method so that it runs inside the module's `name_scope`."""

        @functools.wraps(method)
        def run(self: Module, *args: Any, **kwargs: Any) -> Any:
            with self.name_scope:
                return method(self, *args, **kwargs)

        return run
