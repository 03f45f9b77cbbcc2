"""An op's sample calls, from which its checks are made."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import jax
import numpy as np

from tfops._arrays.strings import StringArray
from tfops._core.dtypes import DTypeLike, StringDType, as_dtype, is_kind
from tfops._core.public import public

_WORDS = np.array([b"tile", b"", b"nul\0", "é".encode(), b"\xff"], dtype=object)


@public("testing")
class Call(tuple[Any, ...]):
    """A sample call that has keyword arguments, for the `samples` of `tfops.register`.

    It is the tuple of the positional arguments, and holds the others in the dictionary `keywords`.
    A sample with no keywords can be a plain tuple.

    Args:
        *args: The positional arguments of the call.
        **keywords: Its keyword arguments.

    Examples:
        >>> sample = tfops.testing.Call([3, 1, 2], direction="DESCENDING")
        >>> tfops.sort(*sample, **sample.keywords)
        Array([3, 2, 1], dtype=int32)
    """

    keywords: dict[str, Any]

    def __new__(cls, /, *args: Any, **keywords: Any) -> "Call":
        call = super().__new__(cls, args)
        call.keywords = keywords
        return call

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(self)

    def __repr__(self) -> str:
        named = (f"{key}={value!r}" for key, value in self.keywords.items())
        return f"Call({', '.join([*map(repr, self), *named])})"


jax.tree_util.register_pytree_node(
    Call,
    lambda call: ((tuple(call), call.keywords), None),
    lambda _, parts: Call(*parts[0], **parts[1]),
)


def apply(function: Callable[..., Any], sample: tuple[Any, ...]) -> Any:
    return function(*sample, **getattr(sample, "keywords", {}))


@public("testing")
class Sampler:
    """Makes the random arrays for an op's samples, in the dtype under test.

    The `samples` function of `tfops.register` is given one. Call it with the lengths of the axes:
    `array(2, 3)` has values from -3 to 3, and `array(4, low=0, high=9)` sets another range.

    Args:
        dtype: The dtype of the arrays, which the sampler keeps as its attribute `dtype`.
        seed: Samplers with the same seed make the same arrays, in the same order.

    Examples:
        >>> array = tfops.testing.Sampler("int32")
        >>> array(2, 3).shape, array.dtype
        ((2, 3), dtype('int32'))
        >>> array(3, low=7, high=7)
        array([7, 7, 7], dtype=int32)
    """

    def __init__(self, dtype: DTypeLike, seed: int = 0) -> None:
        self.dtype = as_dtype(dtype)
        self._rng = np.random.default_rng(seed)

    def __call__(self, *shape: int, low: float = -3, high: float = 3) -> Any:
        """Makes a NumPy array, or for the dtype `string` a `StringArray`.

        Args:
            *shape: The length of each axis.
            low: The least value, or real part. It does not apply to booleans or strings.
            high: The greatest, likewise.
        """
        size = math.prod(shape)
        if isinstance(self.dtype, StringDType):
            return StringArray(self._rng.choice(_WORDS, size).reshape(shape))
        values: np.ndarray
        if self.dtype == np.bool_:
            values = self._rng.integers(0, 2, size)
        elif is_kind(self.dtype, np.integer):
            low = max(low, 0) if is_kind(self.dtype, np.unsignedinteger) else low
            values = self._rng.integers(math.ceil(low), math.floor(high) + 1, size)
        else:
            # Values well apart keep finite differences clear of ties.
            steps = self._rng.permutation(size) + self._rng.uniform(0.2, 0.8, size)
            values = low + (high - low) * steps / size
            if is_kind(self.dtype, np.complexfloating):
                values = values + 1j * self._rng.uniform(0.2, 0.8, size)
        return values.astype(self.dtype).reshape(shape)


Samples: TypeAlias = Callable[[Sampler], Sequence[tuple[Any, ...]]]
