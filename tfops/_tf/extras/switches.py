"""TensorFlow 1's switches for TensorFlow 2's behaviour, which is always on here."""

from tfops._core.public import public

_V1 = "tf.compat.v1"


def _others(names: str) -> str:
    return " ".join(f"{_V1}.{name}" for name in names.split())


@public(
    _V1,
    _others("""enable_control_flow_v2 enable_eager_execution enable_resource_variables
        enable_tensor_equality enable_v2_tensorshape"""),
)
def enable_v2_behavior() -> None:
    """Does nothing, since it is always on."""


@public(
    _V1,
    _others("control_flow_v2_enabled executing_eagerly_outside_functions"),
)
def resource_variables_enabled() -> bool:
    """Returns True, since TensorFlow 2's behaviour is always on."""
    return True
