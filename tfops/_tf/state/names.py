"""Name scopes, which go before the names of variables."""

import contextlib
import contextvars
from typing import Any

from tfops._core.public import public
from tfops._define import wrappers

_prefix = contextvars.ContextVar("prefix", default="")

prefix = _prefix.get


@public("tf")
class name_scope:
    """Goes before the names of the variables made in a `with` block, and is a `jax.named_scope`.

    The block is given the whole prefix, which ends in a slash.

    Args:
        name: The name of the scope. One that ends in a slash is the whole prefix, and "" is none.

    Examples:
        >>> with tf.name_scope("encoder"), tf.name_scope("first"):
        ...     tf.Variable(0.0, name="bias").name
        'encoder/first/bias:0'
    """

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise ValueError(f"name_scope: name must be a string, but is {name!r}.")
        self.name = name
        self._exits: list[contextlib.ExitStack] = []  # One scope may be entered many times.

    def __enter__(self) -> str:
        whole = self.name if self.name[-1:] in ("", "/") else f"{prefix()}{self.name}/"
        exits = contextlib.ExitStack()
        exits.callback(_prefix.reset, _prefix.set(whole))
        if whole:
            exits.enter_context(wrappers.name_scope(whole[:-1].rpartition("/")[2]))
        self._exits.append(exits)
        return whole

    def __exit__(self, *error: Any) -> None:
        self._exits.pop().close()


@public("tf")
def get_current_name_scope() -> str:
    """Returns the names of the open scopes, joined by slashes."""
    return prefix()[:-1]
