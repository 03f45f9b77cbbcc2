"""The dtypes, under TensorFlow's names. All but `string` are NumPy dtypes."""

# `make generated` writes this file from the declarations in the private modules.

from tfops._core.absent import explain_absence as _explain_absence
from tfops._define.public_constants import (
    bfloat16,
    bool,
    complex64,
    complex128,
    double,
    experimental,
    float4_e2m1fn,
    float8_e4m3b11fnuz,
    float8_e4m3fn,
    float8_e4m3fnuz,
    float8_e5m2,
    float8_e5m2fnuz,
    float16,
    float32,
    float64,
    half,
    int2,
    int4,
    int8,
    int16,
    int32,
    int64,
    string,
    uint2,
    uint4,
    uint8,
    uint16,
    uint32,
    uint64,
)
from tfops._ops.complex_numbers import complex
from tfops._ops.constant import cast

__all__ = [
    "bfloat16",
    "bool",
    "cast",
    "complex",
    "complex64",
    "complex128",
    "double",
    "experimental",
    "float4_e2m1fn",
    "float8_e4m3b11fnuz",
    "float8_e4m3fn",
    "float8_e4m3fnuz",
    "float8_e5m2",
    "float8_e5m2fnuz",
    "float16",
    "float32",
    "float64",
    "half",
    "int2",
    "int4",
    "int8",
    "int16",
    "int32",
    "int64",
    "string",
    "uint2",
    "uint4",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
]

__getattr__ = _explain_absence(__name__)
