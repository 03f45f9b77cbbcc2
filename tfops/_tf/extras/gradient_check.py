"""`tf.test.compute_gradient`: the tape's Jacobian beside that of finite differences."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tfops._core.public import public
from tfops._tf.control.tape import GradientTape
from tfops._tf.functions import ops
from tfops._tf.values.tensor import Tensor


def _reals(x: Any) -> np.ndarray:
    """A flat copy, in which a complex number is two entries."""
    array = np.array(x).ravel()
    return array.view(array.real.dtype)


def _like(reals: np.ndarray, x: Tensor) -> Tensor:
    return ops.constant(reals.view(x.dtype.as_numpy_dtype).reshape(x.shape.as_list()))


def _by_tape(f: Callable[..., Tensor], xs: list[Tensor]) -> list[np.ndarray]:
    with GradientTape(persistent=True) as tape:
        tape.watch(xs)
        y = f(*xs)
    outputs = _reals(y)
    found = [np.zeros((outputs.size, _reals(x).size), _reals(x).dtype) for x in xs]
    for row, seed in enumerate(np.eye(outputs.size, dtype=outputs.dtype)):
        gradients = tape.gradient(y, xs, _like(seed, y))
        for jacobian, gradient in zip(found, gradients, strict=True):
            jacobian[row] = 0 if gradient is None else _reals(gradient)
    return found


def _by_differences(
    f: Callable[..., Tensor], xs: list[Tensor], at: int, delta: float, like: np.ndarray
) -> np.ndarray:
    def moved(column: int, step: float) -> np.ndarray:
        reals = _reals(xs[at])
        reals[column] += step
        return _reals(f(*xs[:at], _like(reals, xs[at]), *xs[at + 1 :])).astype(np.float64)

    jacobian = np.zeros_like(like)
    for column in range(like.shape[1]):
        jacobian[:, column] = (moved(column, delta) - moved(column, -delta)) / (2 * delta)
    return jacobian


@public("tf.test")
def compute_gradient(
    f: Callable[..., Any], x: Sequence[Any], delta: float | None = None
) -> tuple[tuple[np.ndarray, ...], tuple[np.ndarray, ...]]:
    """Returns the Jacobians of `f` that a tape gives, and those that central differences give.

    Args:
        f: Gives one tensor.
        x: A list of its arguments, which are floats or complex.
        delta: The step of the differences, by default 1 / 1024.

    Returns:
        Two tuples with a matrix for each argument. It has a row for each element of the result
        and a column for each of the argument. A complex number counts as two.

    Examples:
        >>> tf.test.compute_gradient(tf.square, [[3.0]])
        ((array([[6.]], dtype=float32),), (array([[6.]], dtype=float32),))
    """
    if not isinstance(x, list | tuple):
        raise ValueError(f"compute_gradient: x is a {type(x).__name__}. Pass a list, such as [x].")
    xs = [*map(ops.convert_to_tensor, x)]
    for each in xs:
        if not (each.dtype.is_floating or each.dtype.is_complex):
            raise TypeError(f"compute_gradient: x holds {each.dtype.name}, which has no gradient.")

    def on_tensors(*args: Tensor) -> Tensor:
        return ops.convert_to_tensor(f(*args))

    exact, step = _by_tape(on_tensors, xs), 2.0**-10 if delta is None else delta
    rough = [_by_differences(on_tensors, xs, at, step, like) for at, like in enumerate(exact)]
    return tuple(exact), tuple(rough)
