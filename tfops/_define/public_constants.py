"""The public constants: the dtypes under TensorFlow's names, and `newaxis`."""

from types import SimpleNamespace

from tfops._core import dtypes
from tfops._core.public import public_values

_NUMERIC = {dtype.name: dtype for dtype in dtypes.NUMERIC}

bool = _NUMERIC["bool"]
int8 = _NUMERIC["int8"]
int16 = _NUMERIC["int16"]
int32 = _NUMERIC["int32"]
int64 = _NUMERIC["int64"]
uint8 = _NUMERIC["uint8"]
uint16 = _NUMERIC["uint16"]
uint32 = _NUMERIC["uint32"]
uint64 = _NUMERIC["uint64"]
float16 = _NUMERIC["float16"]
bfloat16 = _NUMERIC["bfloat16"]
float32 = _NUMERIC["float32"]
float64 = _NUMERIC["float64"]
complex64 = _NUMERIC["complex64"]
complex128 = _NUMERIC["complex128"]
int2 = _NUMERIC["int2"]
int4 = _NUMERIC["int4"]
uint2 = _NUMERIC["uint2"]
uint4 = _NUMERIC["uint4"]
float4_e2m1fn = _NUMERIC["float4_e2m1fn"]
float8_e4m3fn = _NUMERIC["float8_e4m3fn"]
float8_e4m3fnuz = _NUMERIC["float8_e4m3fnuz"]
float8_e4m3b11fnuz = _NUMERIC["float8_e4m3b11fnuz"]
float8_e5m2 = _NUMERIC["float8_e5m2"]
float8_e5m2fnuz = _NUMERIC["float8_e5m2fnuz"]
string = dtypes.string
half = float16
double = float64
public_values(__name__, " ".join([*dtypes.BY_NAME, "half", "double"]), at="tfops dtypes")

experimental = SimpleNamespace(**{dtype.name: dtype for dtype in dtypes.EXPERIMENTAL})
public_values(__name__, "experimental", at="dtypes")

newaxis = None
public_values(__name__, "newaxis", at="tfops")
public_values("tfops._version", "__version__", at="tfops")
