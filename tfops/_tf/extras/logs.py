"""TensorFlow's logger, and TensorFlow 1's functions on it."""

import logging
from logging import DEBUG, ERROR, FATAL, INFO, WARN  # noqa: F401
from typing import Any

from tfops._core.public import public, public_values

_V1 = "tf.compat.v1.logging"
public_values(__name__, "DEBUG ERROR FATAL INFO WARN", at=_V1)


@public("tf")
def get_logger() -> logging.Logger:
    """Returns the logger "tensorflow". If no handler would hear it, it writes to standard error."""
    logger = logging.getLogger("tensorflow")
    if not logger.hasHandlers():
        logger.addHandler(handler := logging.StreamHandler())
        handler.setFormatter(logging.Formatter(logging.BASIC_FORMAT))
    return logger


@public(_V1)
def set_verbosity(v: int | str) -> None:
    """Sets the level of `tf.get_logger()`."""
    get_logger().setLevel(v)


@public(_V1)
def get_verbosity() -> int:
    """Returns the level of `tf.get_logger()`."""
    return get_logger().getEffectiveLevel()


def _log(level: int, msg: Any, *args: Any, stacklevel: int = 1, **kwargs: Any) -> None:
    get_logger().log(level, msg, *args, stacklevel=stacklevel + 2, **kwargs)


@public(_V1)
def debug(msg: Any, *args: Any, **kwargs: Any) -> None:
    """Logs at the level `DEBUG`."""
    _log(DEBUG, msg, *args, **kwargs)


@public(_V1)
def info(msg: Any, *args: Any, **kwargs: Any) -> None:
    """Logs at the level `INFO`."""
    _log(INFO, msg, *args, **kwargs)


@public(_V1, aliases=f"{_V1}.warn")
def warning(msg: Any, *args: Any, **kwargs: Any) -> None:
    """Logs at the level `WARN`."""
    _log(WARN, msg, *args, **kwargs)


@public(_V1)
def error(msg: Any, *args: Any, **kwargs: Any) -> None:
    """Logs at the level `ERROR`."""
    _log(ERROR, msg, *args, **kwargs)
