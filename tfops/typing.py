"""The types of what ops take and give, for annotations."""

# `make generated` writes this file from the declarations in the private modules.

from tfops._arrays.tensors import ArrayLike, StringsLike, Tensor, TensorLike
from tfops._core.absent import explain_absence as _explain_absence
from tfops._core.devices import DeviceLike
from tfops._core.dtypes import DType, DTypeLike, StringDType
from tfops._core.shapes import Dim
from tfops._ops.boxes import CombinedNonMaxSuppression
from tfops._ops.crops import SampleDistortedBoundingBox
from tfops._ops.least_squares import Qr
from tfops._ops.order import TopK
from tfops._ops.partition import Unique
from tfops._static.arguments import IntLike, IntsLike
from tfops._static.shape_values import ShapeValue

__all__ = [
    "ArrayLike",
    "CombinedNonMaxSuppression",
    "DType",
    "DTypeLike",
    "DeviceLike",
    "Dim",
    "IntLike",
    "IntsLike",
    "Qr",
    "SampleDistortedBoundingBox",
    "ShapeValue",
    "StringDType",
    "StringsLike",
    "Tensor",
    "TensorLike",
    "TopK",
    "Unique",
]

__getattr__ = _explain_absence(__name__)
