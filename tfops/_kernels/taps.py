"""The taps of a resize: which old pixels each new pixel is made from, and with what weights.

They are worked out on the host, for one axis. That is done in float32, as in TensorFlow, because
rounding decides which pixel is nearest. Their number grows with the axis, and not with its square.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_HALF = np.float32(0.5)
_CUBIC_STEPS = 1024  # TensorFlow looks cubic weights up in a table with this many steps a pixel.


class Axis(NamedTuple):
    """An axis that is resized from `old` pixels to `new`, and how its samples are placed."""

    old: int
    new: int
    align_corners: bool
    half_pixel_centers: bool

    @property
    def scale(self) -> np.float32:
        corner = int(self.align_corners and self.new > 1)
        return np.float32(self.old - corner) / np.float32(self.new - corner)

    @property
    def steps(self) -> np.ndarray:
        return np.arange(self.new, dtype=np.float32)

    @property
    def positions(self) -> np.ndarray:
        """Where the centre of each new pixel is, counting in old pixels."""
        if self.half_pixel_centers:
            return (self.steps + _HALF) * self.scale - _HALF
        return self.steps * self.scale

    def inside(self, indices: np.ndarray) -> np.ndarray:
        return np.clip(indices, 0, self.old - 1).astype(np.int32)


class Taps(NamedTuple):
    """The old pixels and their weights. Both arrays have a row for each new pixel."""

    indices: np.ndarray
    weights: np.ndarray


def nearest(axis: Axis) -> np.ndarray:
    """The old pixel that each new one copies."""
    starts = (axis.steps + _HALF * axis.half_pixel_centers) * axis.scale
    return axis.inside(np.floor(starts.astype(np.float64) + 0.5 * axis.align_corners))


def linear(axis: Axis) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pixels before and after each position, and how far it is from the first to the second."""
    before = np.floor(positions := axis.positions)
    return axis.inside(before), axis.inside(np.ceil(positions)), positions - before


def _cubic(x: np.ndarray, a: float = -0.5) -> np.ndarray:
    near, far = ((a + 2) * x - (a + 3)) * x * x + 1, a * (((x - 5) * x + 8) * x - 4)
    return np.where(x <= 1, near, np.where(x < 2, far, 0))


def _mitchell(x: np.ndarray) -> np.ndarray:
    near, far = (21 * x - 36) * x * x + 16, ((-7 * x + 36) * x - 60) * x + 32
    return np.where(x < 1, near, np.where(x < 2, far, 0)) / 18


def _lanczos(x: np.ndarray, radius: int) -> np.ndarray:
    return np.where(x <= radius, np.sinc(x) * np.sinc(x / radius), 0)


# Each method's radius, and its weight as a function of the distance.
FILTERS: dict[str, tuple[float, Callable[[np.ndarray], np.ndarray]]] = {
    "bilinear": (1, lambda x: np.maximum(1 - x, 0)),
    "bicubic": (2, _cubic),
    "lanczos3": (3, functools.partial(_lanczos, radius=3)),
    "lanczos5": (5, functools.partial(_lanczos, radius=5)),
    "gaussian": (1.5, lambda x: np.where(x < 1.5, np.exp(-2 * x * x), 0)),
    "mitchellcubic": (2, _mitchell),
}


def _spans(first: np.ndarray, last: np.ndarray, weigh: Callable[[np.ndarray], np.ndarray]) -> Taps:
    """The pixels from `first` to `last`, with weights that sum to 1."""
    indices = first[:, None] + np.arange((last - first).max() + 1)
    weights = np.where(indices <= last[:, None], weigh(indices), 0)
    weights = weights / weights.sum(1, keepdims=True)
    return Taps(np.minimum(indices, last[:, None]).astype(np.int32), weights.astype(np.float32))


def cubic(axis: Axis) -> Taps:
    """The taps of "bicubic" without `antialias`."""
    before = np.floor(positions := axis.positions)
    fractions = np.rint((positions - before) * _CUBIC_STEPS).astype(float) / _CUBIC_STEPS
    centres = (before + fractions)[:, None]
    if axis.half_pixel_centers:
        return _spans(
            axis.inside(before - 1), axis.inside(before + 2), lambda at: _cubic(abs(at - centres))
        )
    # TensorFlow 1 uses a sharper curve, and repeats the pixel at the edge.
    indices = before[:, None] + np.arange(-1, 3)
    return Taps(axis.inside(indices), _cubic(abs(indices - centres), -0.75).astype(np.float32))


def area(axis: Axis) -> Taps:
    """Weighs each old pixel by how much of it the new one covers."""
    start, end = axis.steps * axis.scale, (axis.steps + 1) * axis.scale
    # With `align_corners`, an axis of one old pixel has a scale of 0, but no span may be empty.
    end = np.maximum(end, np.nextafter(start, np.float32(np.inf)))
    indices, weights = _spans(
        np.floor(start).astype(int),
        np.ceil(end).astype(int) - 1,
        lambda at: np.minimum(at + 1, end[:, None]) - np.maximum(at, start[:, None]),
    )
    return Taps(axis.inside(indices), weights)


def filtered(axis: Axis, method: str, antialias: bool) -> Taps:
    """The taps of one of `FILTERS`, which `antialias` widens when the axis shrinks."""
    radius, weigh = FILTERS[method]
    scale = 1 / (np.float32(axis.new) / np.float32(axis.old))
    centres = (axis.steps + _HALF) * scale
    width = max(scale, np.float32(1)) if antialias else np.float32(1)
    return _spans(
        axis.inside(np.ceil(centres - radius * width - _HALF)),
        axis.inside(np.floor(centres + radius * width - _HALF)),
        lambda at: weigh(
            abs((at.astype(np.float32) + _HALF - centres[:, None]) * (1 / width)).astype(float)
        ),
    )
