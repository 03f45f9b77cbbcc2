# `make generated` writes this file from the declarations in the private modules.
# mypy: disable-error-code="overload-overlap"
# pyright: reportOverlappingOverload=false

from typing import overload

from jax import Array

from tfops._arrays.strings import StringArray
from tfops._arrays.tensors import ArrayLike, StringsLike
from tfops._static.arguments import IntLike

__all__ = ["frame"]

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
