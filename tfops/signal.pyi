# `make generated` writes this file from the declarations in the private modules.
# mypy: disable-error-code="overload-overlap"
# pyright: reportOverlappingOverload=false

from collections.abc import Callable
from typing import Any, overload

from jax import Array

from tfops._arrays.strings import StringArray
from tfops._arrays.tensors import ArrayLike, StringsLike
from tfops._core.dtypes import DTypeLike
from tfops._static.arguments import IntLike, IntsLike

__all__ = ["frame", "hann_window", "irfft", "rfft", "stft"]

@overload
def frame(
    signal: StringsLike,
    frame_length: IntLike,
    frame_step: IntLike,
    pad_end: bool = False,
    pad_value: StringsLike = ...,
    axis: IntLike = -1,
    name: str | None = None,
) -> StringArray: ...
@overload
def frame(
    signal: ArrayLike,
    frame_length: IntLike,
    frame_step: IntLike,
    pad_end: bool = False,
    pad_value: ArrayLike = ...,
    axis: IntLike = -1,
    name: str | None = None,
) -> Array: ...
def hann_window(
    window_length: IntLike, periodic: bool = True, dtype: DTypeLike = ..., name: str | None = None
) -> Array: ...
def irfft(
    input_tensor: ArrayLike, fft_length: IntsLike | None = None, name: str | None = None
) -> Array: ...
def rfft(
    input_tensor: ArrayLike, fft_length: IntsLike | None = None, name: str | None = None
) -> Array: ...
def stft(
    signals: ArrayLike,
    frame_length: IntLike,
    frame_step: IntLike,
    fft_length: IntLike | None = None,
    window_fn: Callable[..., Any] | None = ...,
    pad_end: bool = False,
    name: str | None = None,
) -> Array: ...
