"""TensorFlow 1's calls that prepare for what always holds here, such as eager execution."""

from typing import Any

from tfops._core.public import public

_V1 = "tf.compat.v1"


def _others(names: str) -> str:
    return " ".join(f"{_V1}.{name}" for name in names.split())


@public(
    _V1,
    _others("""enable_control_flow_v2 enable_resource_variables enable_tensor_equality"""),
)
def enable_v2_behavior() -> None:
    """Does nothing, since it is always on."""


@public(_V1)
def enable_eager_execution(
    config: Any = None, device_policy: Any = None, execution_mode: Any = None
) -> None:
    """Does nothing, since it is always on."""


@public(
    _V1,
    _others("control_flow_v2_enabled executing_eagerly_outside_functions"),
)
def resource_variables_enabled() -> bool:
    """Returns True, since TensorFlow 2's behaviour is always on."""
    return True


@public(f"{_V1} {_V1}.initializers")
def tables_initializer(name: str | None = None) -> None:
    """Does nothing, as in TensorFlow's eager mode."""
