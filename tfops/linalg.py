"""The ops of `tf.linalg`."""

from tfops._ops.linalg import band_part, einsum, matmul, norm, tensordot
from tfops._ops.reduce import l2_normalize
from tfops._ops.sequence import eye

__all__ = ["band_part", "einsum", "eye", "l2_normalize", "matmul", "norm", "tensordot"]
