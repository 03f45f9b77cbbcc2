"""An op's signatures as its callers see them, for the stubs.

A body is annotated with what it gets, which is converted operands. A caller may pass whatever
converts, and the result's type follows from what was passed.
"""

import inspect
import math
from inspect import Parameter, Signature

from tfops._core.dtypes import string
from tfops._define.registry import Op
from tfops._tf.functions import ops as lifted
from tfops._tf.values.dtype_objects import DType

PREAMBLE = """\
# mypy: disable-error-code="overload-overlap"
# pyright: reportOverlappingOverload=false

import builtins
from collections.abc import Callable, Sequence
from typing import Any, Literal, overload

import numpy as np
from jax import Array

from tfops._core.devices import DeviceLike
from tfops._core.dtypes import DTypeLike, StringDType
from tfops._static.shape_values import ShapeValue
from tfops._static.arguments import IntLike, IntsLike
from tfops._arrays.strings import StringArray
from tfops._arrays.tensors import ArrayLike, HostInts, StringsLike, TensorLike
from tfops._kernels.windows import Padding
from tfops._ops.boxes import CombinedNonMaxSuppression
from tfops._ops.crops import SampleDistortedBoundingBox
from tfops._ops.least_squares import Qr
from tfops._ops.order import TopK
from tfops._ops.partition import Unique
"""

_LITERALS = int | float | str | None
_ACCEPTED = {"Numbers": "ArrayLike", "Numbers | None": "ArrayLike | None", "Tensor": "TensorLike"}


class _Code(str):
    """Text that a `Signature` prints without quotes."""

    __repr__ = str.__str__


def _variant(
    signature: Signature, types: dict[str, str], result: str, required: str | None = None
) -> Signature:
    """`signature` with other types. A `required` parameter loses its default."""
    parameters: list[Parameter] = []
    by_keyword = False
    for p in signature.parameters.values():
        annotation = types.get(p.name) or _ACCEPTED.get(p.annotation, p.annotation)
        default = p.default
        if p.name == required:
            by_keyword = any(earlier.default is not p.empty for earlier in parameters)
            default = p.empty
        elif default is None and "None" not in annotation:
            annotation += " | None"
        elif default == -math.inf or not (default is p.empty or isinstance(default, _LITERALS)):
            default = _Code("...")
        if p.name in types and default not in (p.empty, None):
            default = _Code("...")
        kind = p.KEYWORD_ONLY if by_keyword else p.kind
        parameters.append(Parameter(p.name, kind, default=default, annotation=_Code(annotation)))
    return Signature(parameters, return_annotation=_Code(result))


def _variants(op: Op) -> list[Signature]:
    """The first that fits a call wins, so the most particular comes first."""
    signature = inspect.signature(op.function)
    parameters, result = signature.parameters, signature.return_annotation
    variants, numbers = [], {}

    if "Tensor" in result and string in op.dtypes:
        of_strings = result.replace("Tensor", "StringArray")
        carriers = [name for name, p in parameters.items() if "Tensor" in p.annotation]
        if "dtype" in parameters:
            chosen = {"dtype": 'StringDType | Literal["string"]'}
            variants.append(_variant(signature, chosen, of_strings, "dtype"))
        else:
            numbers = dict.fromkeys(carriers, "ArrayLike")
        if carriers:
            chosen = dict.fromkeys(carriers, "StringsLike") | {"dtype": "None"}
            variants.append(_variant(signature, chosen, of_strings, carriers[0]))

    result = result.replace("Tensor", "Array")
    kind = op._kind
    if kind and kind.gives_shape_values:
        chosen = dict.fromkeys(kind.operands.split(), "HostInts")
        variants.append(_variant(signature, chosen, result.replace("Array", "Array | ShapeValue")))
    return [*variants, _variant(signature, numbers, result)]


def of(op: Op) -> list[str]:
    variants = _variants(op)
    decorator = "@overload\n" if len(variants) > 1 else ""
    return [f"{decorator}def {op.function.__name__}{each}: ..." for each in variants]


_TENSOR_RESULTS = {
    **dict.fromkeys(
        ("CombinedNonMaxSuppression", "Qr", "SampleDistortedBoundingBox", "TopK", "Unique"), "Any"
    ),
    "tuple[list[Array], Array]": "tuple[list[Tensor], Tensor]",
    "tuple[Array, Array]": "tuple[Tensor, Tensor]",
    "list[Tensor]": "list[Tensor]",
}


def on_tensors() -> list[str]:
    """The stub of the ops in `tfops.tf`, where any argument may be or hold a tensor."""
    lines = [
        "from typing import Any\n",
        "from tfops._tf.values.dtype_objects import DType",
        "from tfops._tf.values.tensor import Tensor\n",
    ]
    for name, value in sorted(vars(lifted).items()):
        if isinstance(value, DType):
            lines.append(f"{name}: DType")
        elif hasattr(value, "__wrapped__"):
            signature = inspect.signature(value)
            result = _TENSOR_RESULTS.get(signature.return_annotation, "Tensor")
            loose = dict.fromkeys(signature.parameters, "Any")
            lines.append(f"def {name}{_variant(signature, loose, result)}: ...")
    return [line.replace("Any | None", "Any") for line in lines]
