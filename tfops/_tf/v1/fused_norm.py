"""TensorFlow's fused batch normalization, which XLA fuses from its parts."""

from typing import Any

from tfops._core.public import public
from tfops._tf.functions import ops
from tfops._tf.v1.declarations import V1
from tfops._tf.values.tensor import Tensor

_RANKS = {"NHWC": 4, "NCHW": 4, "NDHWC": 5, "NCDHW": 5}


@public("tf.raw_ops")
def FusedBatchNormV2(
    *,
    x: Any,
    scale: Any,
    offset: Any,
    mean: Any,
    variance: Any,
    epsilon: float = 0.0001,
    exponential_avg_factor: float = 1,
    data_format: str = "NHWC",
    is_training: bool = True,
    name: str | None = None,
) -> tuple[Tensor, ...]:
    """Normalizes each channel of `x`, by its own statistics if `is_training`.

    Returns the result, the running mean and unbiased variance, and the two that were used.
    """
    x = ops.convert_to_tensor(x)
    if _RANKS.get(data_format) != x.ndim:
        raise ValueError(f"fused_batch_norm: x has shape {x.shape}, which is not {data_format!r}.")
    channel = data_format.index("C")
    others = [axis for axis in range(x.ndim) if axis != channel]
    wide = ops.cast(x, ops.float32)
    used = running = [ops.stop_gradient(ops.cast(each, ops.float32)) for each in (mean, variance)]
    if is_training:
        used = [*ops.nn_moments(wide, others)]
        count = x.shape.num_elements() // x.shape[channel]
        old, running = running, [used[0], used[1] * (count / max(count - 1, 1))]
        if (share := exponential_avg_factor) != 1:
            running = [(1 - share) * a + share * b for a, b in zip(old, running, strict=True)]
    shape = [x.shape[channel] if axis == channel else 1 for axis in range(x.ndim)]
    mean, variance, offset, scale = (ops.reshape(each, shape) for each in (*used, offset, scale))
    y = ops.cast(ops.nn_batch_normalization(wide, mean, variance, offset, scale, epsilon), x.dtype)
    return y, *map(ops.stop_gradient, (*running, *used))


@public(f"{V1}.nn")
def fused_batch_norm(
    x: Any,
    scale: Any,
    offset: Any,
    mean: Any = None,
    variance: Any = None,
    epsilon: float = 0.001,
    data_format: str = "NHWC",
    is_training: bool = True,
    name: str | None = None,
    exponential_avg_factor: float = 1.0,
) -> tuple[Tensor, ...]:
    """Returns the first three results of `tf.raw_ops.FusedBatchNormV2`."""
    if (mean is None or variance is None) and (not is_training or exponential_avg_factor != 1):
        raise ValueError(
            "fused_batch_norm: mean and variance are needed, unless it is training and "
            "exponential_avg_factor is 1."
        )
    return FusedBatchNormV2(
        x=x,
        scale=scale,
        offset=offset,
        mean=[] if mean is None else mean,
        variance=[] if variance is None else variance,
        epsilon=max(epsilon, 1.001e-5),  # TensorFlow's floor, which is cuDNN's.
        exponential_avg_factor=exponential_avg_factor,
        data_format=data_format,
        is_training=is_training,
    )[:3]
