"""`tf.compat`'s conversions of text, and its tuples of types."""

import numbers
from typing import Any

import numpy as np

from tfops._core.messages import brief
from tfops._core.public import public, public_values

bytes_or_text_types = (bytes, str)
integral_types = (numbers.Integral, np.integer)
real_types = (numbers.Real, np.integer, np.floating)
complex_types = (numbers.Complex, np.number)
public_values(__name__, "bytes_or_text_types integral_types real_types complex_types", "tf.compat")


@public("tf.compat")
def as_bytes(bytes_or_text: bytes | bytearray | str, encoding: str = "utf-8") -> bytes:
    """Returns bytes as they are, and text encoded."""
    if not isinstance(bytes_or_text, bytes | bytearray | str):
        raise TypeError(f"as_bytes: it takes bytes or text, but got {brief(bytes_or_text)}.")
    return (
        bytes_or_text.encode(encoding) if isinstance(bytes_or_text, str) else bytes(bytes_or_text)
    )


@public("tf.compat", aliases="tf.compat.as_str")
def as_text(bytes_or_text: bytes | str, encoding: str = "utf-8") -> str:
    """Returns text as it is, and bytes decoded."""
    if not isinstance(bytes_or_text, bytes | str):
        raise TypeError(f"as_text: it takes bytes or text, but got {brief(bytes_or_text)}.")
    return bytes_or_text if isinstance(bytes_or_text, str) else bytes_or_text.decode(encoding)


@public("tf.compat")
def as_str_any(value: Any, encoding: str = "utf-8") -> str:
    """Returns bytes decoded, and the `str` of anything else."""
    return value.decode(encoding) if isinstance(value, bytes) else str(value)
