"""`tensorflow.python.trackable.base`, with which a layer holds other layers without owning them."""

import contextlib
from collections.abc import Iterator
from typing import Any

from tfops._tf.state import ledgers

__all__ = ["no_automatic_dependency_tracking_scope"]


def _count_weights(obj: Any) -> int:
    keras = ledgers.keras_on_jax()
    # A subclass may refuse `weights` until it is built.
    return len(keras.Layer.weights.fget(obj)) if keras and isinstance(obj, keras.Layer) else 0


@contextlib.contextmanager
def no_automatic_dependency_tracking_scope(obj: Any) -> Iterator[None]:
    """Keras 3 tracks every attribute, so this refuses a block that gives `obj` more weights."""
    before = _count_weights(obj)
    yield
    if _count_weights(obj) != before:
        raise NotImplementedError(
            f"A {type(obj).__name__} is to hold a built layer without owning its weights, which "
            "Keras 3 cannot do. Pass it a layer that is not built yet."
        )
