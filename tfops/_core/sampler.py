"""Makes the arrays in an op's sample arguments."""

import math
from typing import Any

import numpy as np

from tfops._core.dtypes import DTypeLike, as_dtype, is_kind, string
from tfops._core.strings import StringArray

_WORDS = np.array([b"tile", b"", b"nul\0", "é".encode(), b"\xff"], dtype=object)


class Sampler:
    """Makes seeded arrays of the dtype under test, which it holds as `dtype`.

    Examples:
        >>> array = tfops.testing.Sampler("int32")
        >>> array(2, 3).shape, array.dtype
        ((2, 3), dtype('int32'))
    """

    def __init__(self, dtype: DTypeLike, seed: int = 0) -> None:
        self.dtype = as_dtype(dtype)
        self._rng = np.random.default_rng(seed)

    def __call__(self, *shape: int, low: float = -3, high: float = 3) -> Any:
        """An array of this shape, with values between `low` and `high`."""
        size = math.prod(shape)
        if self.dtype is string:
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
