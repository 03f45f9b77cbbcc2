"""TensorFlow's ops as pure JAX functions."""

from tfops._core.devices import device
from tfops._core.op import name_scope
from tfops._core.registry import Op, ops, register
from tfops._core.strings import StringArray
from tfops._ops.constant import constant
from tfops._ops.fill import fill, ones, ones_like, zeros, zeros_like
from tfops._ops.split import slice, split
from tfops._ops.tile import tile, tile_grad
from tfops._version import __version__
from tfops.dtypes import (
    bfloat16,
    bool,
    complex64,
    complex128,
    double,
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
