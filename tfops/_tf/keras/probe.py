"""Reads and sets what Keras passes from layer to layer unseen, by calling a layer of our own."""

from collections.abc import Callable
from typing import Any

import keras


class _Probe(keras.Layer):
    def __init__(self) -> None:
        super().__init__(autocast=False, name="probe")
        self.built = self.supports_masking = True

    def call(self, x: Any, task: Callable[..., Any], training: Any = None, mask: Any = None) -> Any:
        task(training, mask)
        return x


_probe = _Probe()


def _ask(question: Callable[[Any, Any], Any], x: Any = None, **given: Any) -> Any:
    answers = []
    _probe(x, task=lambda *seen: answers.append(question(*seen)), **given)
    return answers[0]


def training() -> Any:
    """What a layer that is called here gets for `training`, if it is given nothing."""
    return _ask(lambda training, _: training)


def set_training(value: Any) -> None:
    _ask(lambda *_: None, training=value)


def mask_of(arrays: Any) -> Any:
    """The mask of each array in a nest, or None if none of them has one."""
    return unless_empty(_ask(lambda _, mask: mask, arrays))


def unless_empty(masks: Any) -> Any:
    return None if all(x is None for x in keras.tree.flatten(masks)) else masks


def set_mask(array: Any, mask: Any) -> None:
    _ask(lambda *_: None, array, mask=mask)


def without_autocast(read: Callable[[], Any]) -> Any:
    """The result of `read`, for which mixed precision does not cast the variables."""
    return _ask(lambda *_: read())
