"""The dtypes, under TensorFlow's names. All but `string` are NumPy dtypes."""

from types import SimpleNamespace as _Namespace

from tfops._core.dtypes import BY_NAME as _BY_NAME
from tfops._core.dtypes import EXPERIMENTAL as _EXPERIMENTAL

bool = _BY_NAME["bool"]
int8 = _BY_NAME["int8"]
int16 = _BY_NAME["int16"]
int32 = _BY_NAME["int32"]
int64 = _BY_NAME["int64"]
uint8 = _BY_NAME["uint8"]
uint16 = _BY_NAME["uint16"]
uint32 = _BY_NAME["uint32"]
uint64 = _BY_NAME["uint64"]
float16 = _BY_NAME["float16"]
bfloat16 = _BY_NAME["bfloat16"]
float32 = _BY_NAME["float32"]
float64 = _BY_NAME["float64"]
complex64 = _BY_NAME["complex64"]
complex128 = _BY_NAME["complex128"]
int2 = _BY_NAME["int2"]
int4 = _BY_NAME["int4"]
uint2 = _BY_NAME["uint2"]
uint4 = _BY_NAME["uint4"]
float4_e2m1fn = _BY_NAME["float4_e2m1fn"]
float8_e4m3fn = _BY_NAME["float8_e4m3fn"]
float8_e4m3fnuz = _BY_NAME["float8_e4m3fnuz"]
float8_e4m3b11fnuz = _BY_NAME["float8_e4m3b11fnuz"]
float8_e5m2 = _BY_NAME["float8_e5m2"]
float8_e5m2fnuz = _BY_NAME["float8_e5m2fnuz"]
string = _BY_NAME["string"]
half = float16
double = float64
experimental = _Namespace(**{dtype.name: dtype for dtype in _EXPERIMENTAL})
