"""`tf.config`'s questions about devices, answered from JAX's."""

from typing import Any, NamedTuple

import jax

from tfops._core.devices import device_names
from tfops._core.public import public
from tfops._tf.extras.logs import get_logger

_CONFIG = "tf.config tf.config.experimental"


@public("tf.config")
class PhysicalDevice(NamedTuple):
    """A piece of hardware, by its `name` and its `device_type`, such as "GPU"."""

    name: str
    device_type: str


@public("tf.config")
class LogicalDevice(NamedTuple):
    """A device whose `name` `tf.device` takes."""

    name: str
    device_type: str


def _devices(device_type: str | None) -> list[tuple[str, str]]:
    found = [(name.upper(), name.upper().partition(":")[0]) for name in device_names()]
    return [(name, kind) for name, kind in found if device_type in (None, kind)]


@public(_CONFIG)
def list_logical_devices(device_type: str | None = None) -> list[LogicalDevice]:
    """Lists this process's JAX devices, or those of one type: "CPU", "GPU" or "TPU".

    Examples:
        >>> tf.config.list_logical_devices("CPU")[0]
        LogicalDevice(name='/device:CPU:0', device_type='CPU')
    """
    return [LogicalDevice(f"/device:{name}", kind) for name, kind in _devices(device_type)]


@public(_CONFIG, aliases="tf.config.get_visible_devices tf.config.experimental.get_visible_devices")
def list_physical_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    """Lists the hardware that JAX uses. The CPU counts once, however JAX divides it."""
    return [
        PhysicalDevice(f"/physical_device:{name}", kind)
        for name, kind in _devices(device_type)
        if kind != "CPU" or name == "CPU:0"
    ]


@public("tf.config.experimental")
def set_memory_growth(device: PhysicalDevice, enable: bool) -> None:
    """Logs how to ask JAX for this, which it reads only from the environment."""
    if device not in list_physical_devices():
        raise ValueError(f"set_memory_growth: {device!r} is not in list_physical_devices().")
    if enable:
        get_logger().warning(
            "set_memory_growth has no effect: set XLA_PYTHON_CLIENT_PREALLOCATE=false."
        )


@public("tf.config.experimental")
def tensor_float_32_execution_enabled() -> bool:
    """Whether JAX's default precision lets a GPU multiply float32 matrices in TensorFloat-32."""
    return jax.default_matmul_precision.value not in ("highest", "float32")


@public("tf.config")
def set_soft_device_placement(enabled: bool) -> None:
    """Does nothing, since XLA runs every op on the device that it is asked for."""


@public("tf.test")
def gpu_device_name() -> str:
    """Returns the name of the first GPU, or "" if there is none."""
    return next((device.name for device in list_logical_devices("GPU")), "")


@public("tf.test")
def is_gpu_available(cuda_only: bool = False, min_cuda_compute_capability: Any = None) -> bool:
    """Whether JAX has a GPU, of any kind: the arguments have no effect."""
    return bool(gpu_device_name())
