"""Copies of NumPy arrays, which their owners may change before JAX has read them.

JAX reads such an array when it compiles, when it runs a backward pass, or on another thread.
"""

import weakref

import numpy as np

# An array that is used many times gives one snapshot, and so one constant in the program.
_latest: weakref.WeakValueDictionary[int, np.ndarray] = weakref.WeakValueDictionary()


def snapshot(x: np.ndarray) -> np.ndarray:
    """A read-only array with the values that `x` has now."""
    owner = x
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    if owner.flags.owndata and not owner.flags.writeable:
        return x
    if 0 in x.strides:  # A broadcast stays one.
        core = x[*(slice(None if stride else 1) for stride in x.strides)]
        return np.broadcast_to(core.copy(), x.shape, subok=True)
    held = _latest.get(id(x))
    if held is None or _contents(held) != _contents(x):
        held = _latest[id(x)] = x.copy()
        held.flags.writeable = False
    return held


def _contents(x: np.ndarray) -> tuple[object, ...]:
    return type(x), x.shape, x.dtype, x.tobytes()
