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


@public(_V1)
def debug(msg: Any, *args: Any, **kwargs: Any) -> None:
    """Logs at the level `DEBUG`."""
    get_logger().debug(msg, *args, **{"stacklevel": 2} | kwargs)


@public(_V1)
def info(msg: Any, *args: Any, **kwargs: Any) -> None:
    """Logs at the level `INFO`."""
    get_logger().info(msg, *args, **{"stacklevel": 2} | kwargs)


@public(_V1, aliases=f"{_V1}.warn")
def warning(msg: Any, *args: Any, **kwargs: Any) -> None:
    """Logs at the level `WARN`."""
    get_logger().warning(msg, *args, **{"stacklevel": 2} | kwargs)


@public(_V1)
def error(msg: Any, *args: Any, **kwargs: Any) -> None:
    """Logs at the level `ERROR`."""
    get_logger().error(msg, *args, **{"stacklevel": 2} | kwargs)
