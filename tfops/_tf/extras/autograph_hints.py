"""Hints to AutoGraph. Nothing is converted here, so each of them already holds."""

from typing import Any

from tfops._core.public import public


@public("tf.autograph.experimental")
def do_not_convert(func: Any = None) -> Any:
    """Returns `func` as it is. It decorates with or without brackets."""
    return do_not_convert if func is None else func


@public("tf.autograph.experimental")
def set_loop_options(
    parallel_iterations: Any = None,
    swap_memory: Any = None,
    maximum_iterations: Any = None,
    shape_invariants: Any = None,
) -> None:
    """Does nothing, as in TensorFlow's eager mode: a Python loop stays one."""


@public("tf.autograph")
def set_verbosity(level: int, alsologtostdout: bool = False) -> None:
    """Does nothing, since there is no conversion to report on."""


@public("tf.autograph")
def to_graph(
    entity: Any, recursive: bool = True, experimental_optional_features: Any = None
) -> Any:
    """Returns `entity` as it is. An `if` in it on a traced tensor still raises."""
    return entity
