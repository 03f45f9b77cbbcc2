"""The errors about values."""

from typing import Any

from tfops._core.public import public


@public("tf.errors")
class OpError(Exception):
    """The base class of the errors about values. Its `message` says what went wrong."""

    def __init__(self, node_def: Any, op: Any, message: str, *args: Any) -> None:
        super().__init__(node_def, op, message, *args)
        self.message = message

    def __str__(self) -> str:
        return self.message


@public("tf.errors")
class InvalidArgumentError(OpError, ValueError):
    """Raised when a check fails on values that are not traced. It is a `ValueError` too."""
