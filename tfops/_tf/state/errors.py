"""The errors about values."""

from typing import Any

from tfops._core.public import public


@public("tf.errors")
class OpError(Exception):
    """The base class of the errors about values. Its `message` says what went wrong."""

    error_code = 2

    def __init__(self, node_def: Any, op: Any, message: str, *args: Any) -> None:
        super().__init__(node_def, op, message, *args)
        self.node_def, self.op, self.message = node_def, op, message

    def __str__(self) -> str:
        return self.message


@public("tf.errors")
class InvalidArgumentError(OpError, ValueError):
    """Raised when a check fails on values that are not traced. It is a `ValueError` too."""

    error_code = 3


def _never_raised(name: str, code: int) -> Any:
    doc = "For `except` clauses and for raising in your own code. tfops does not raise it."
    members = {"__module__": __name__, "__doc__": doc, "error_code": code}
    return public("tf.errors")(type(name, (OpError,), members))


CancelledError = _never_raised("CancelledError", 1)
UnknownError = _never_raised("UnknownError", 2)
DeadlineExceededError = _never_raised("DeadlineExceededError", 4)
NotFoundError = _never_raised("NotFoundError", 5)
AlreadyExistsError = _never_raised("AlreadyExistsError", 6)
PermissionDeniedError = _never_raised("PermissionDeniedError", 7)
ResourceExhaustedError = _never_raised("ResourceExhaustedError", 8)
FailedPreconditionError = _never_raised("FailedPreconditionError", 9)
AbortedError = _never_raised("AbortedError", 10)
OutOfRangeError = _never_raised("OutOfRangeError", 11)
UnimplementedError = _never_raised("UnimplementedError", 12)
InternalError = _never_raised("InternalError", 13)
UnavailableError = _never_raised("UnavailableError", 14)
DataLossError = _never_raised("DataLossError", 15)
UnauthenticatedError = _never_raised("UnauthenticatedError", 16)
