"""TensorFlow's stateful random ops, as its stateless ones on seeds from `state/keys.py`."""

from collections.abc import Callable
from typing import Any

import jax

from tfops._core.dtypes import DTypeLike
from tfops._core.public import public
from tfops._define.registry import Function
from tfops._define.wrappers import naming_errors
from tfops._static.arguments import static_int, static_shape
from tfops._tf.functions import ops
from tfops._tf.functions.lifting import unwrap
from tfops._tf.state import keys, scope
from tfops._tf.values import conversion
from tfops._tf.values.tensor import Tensor, shape_of


def _drawing(at: str = "random") -> Callable[[Function], Any]:
    """Makes a random op public in `tf.<at>`, and puts its name on its errors."""

    def decorate(function: Function) -> Any:
        name = f"{at}.{function.__name__}"
        return public(f"tf.{at}")(conversion.deferring(naming_errors(function, name), name))

    return decorate


def _seed(seed: int | None) -> jax.Array:
    return keys.next_seed(None if seed is None else static_int(seed, "seed"))


def _with_parameters(shape: Any, *parameters: Any) -> tuple[Any, ...]:
    """The shape of the result: `shape`, followed by the shape that `parameters` broadcast to."""
    shapes = [shape_of(ops.convert_to_tensor(x)._value) for x in parameters if x is not None]
    return static_shape(unwrap(shape), "shape") + jax.lax.broadcast_shapes(*shapes)


@public("tf.random")
def set_seed(seed: int | None) -> None:
    """Sets the global seed, so that the draws after it are the same in each run of the program.

    They have TensorFlow's distributions, but not its numbers. A `tf.function` draws anew at each
    call. Inside `tfops.port`, the draws come from its key, and not from this seed.

    Args:
        seed: A static integer. With None, which is how a program starts, each run differs.

    Examples:
        >>> def draw():
        ...     tf.random.set_seed(7)
        ...     return float(tf.random.uniform([]))
        >>> draw() == draw()
        True
    """
    keys.set_global_seed(None if seed is None else static_int(unwrap(seed), "set_seed: seed"))


@_drawing()
def uniform(
    shape: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: DTypeLike = ops.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Draws values uniformly from `minval` up to, but not including, `maxval`.

    It draws from the global seed, or inside `tfops.port(function, random=True)` from the key.

    Args:
        shape: The shape of the result. It must be static under `jax.jit`.
        minval: The lower bound. For floats it may be an array that broadcasts with `shape`.
        maxval: The upper bound, likewise. For floats None means 1. Integers need both bounds, or
            both as None for the whole range of the dtype.
        dtype: A float dtype, or an integer one of 32 or 64 bits.
        seed: A static integer. With one key, calls that have the same seed draw alike.
        name: Opens a `jax.named_scope`.

    Examples:
        >>> draw = tfops.port(lambda: tf.random.uniform([100], 1, 4, tf.int32), random=True)
        >>> np.unique(draw(jax.random.key(0)))
        array([1, 2, 3], dtype=int32)
    """
    return ops.random_stateless_uniform(shape, _seed(seed), minval, maxval, dtype, name)


@_drawing()
def normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: DTypeLike = ops.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Draws values from the normal distribution with the given `mean` and `stddev`.

    It draws from the global seed, or inside `tfops.port(function, random=True)` from the key.

    Args:
        shape: The shape of the result. It must be static under `jax.jit`.
        mean: The mean, as a number or an array that broadcasts with `shape`.
        stddev: The standard deviation, likewise.
        dtype: A float dtype.
        seed: A static integer. With one key, calls that have the same seed draw alike.
        name: Opens a `jax.named_scope`.

    Examples:
        >>> draw = tfops.port(lambda: tf.random.normal([1000], mean=5.0), random=True)
        >>> round(np.mean(draw(jax.random.key(0)).tolist()))
        5
    """
    return ops.random_stateless_normal(shape, _seed(seed), mean, stddev, dtype, name)


@_drawing()
def truncated_normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: DTypeLike = ops.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Draws normal values that lie within two standard deviations of `mean`.

    It draws from the global seed, or inside `tfops.port(function, random=True)` from the key.

    Args:
        shape: The shape of the result. It must be static under `jax.jit`.
        mean: The mean, as a number or an array that broadcasts with `shape`.
        stddev: The standard deviation before truncation, likewise.
        dtype: A float dtype.
        seed: A static integer. With one key, calls that have the same seed draw alike.
        name: Opens a `jax.named_scope`.

    Examples:
        >>> draw = tfops.port(lambda: tf.random.truncated_normal([1000]), random=True)
        >>> max(map(abs, draw(jax.random.key(0)).tolist())) <= 2
        True
    """
    return ops.random_stateless_truncated_normal(shape, _seed(seed), mean, stddev, dtype, name)


@_drawing()
def categorical(
    logits: Any,
    num_samples: Any,
    dtype: DTypeLike | None = None,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Draws `num_samples` classes for each row of `logits`, in proportion to `exp(logits)`.

    It draws from the global seed, or inside `tfops.port(function, random=True)` from the key.

    Args:
        logits: Floats of shape `(batch, classes)`. A class whose logit is not finite is not drawn.
        num_samples: How many to draw for each row. It must be static under `jax.jit`.
        dtype: int32 or int64. None means int64.
        seed: A static integer. With one key, calls that have the same seed draw alike.
        name: Opens a `jax.named_scope`.

    Returns:
        A tensor of shape `(batch, num_samples)`.

    Examples:
        >>> draw = tfops.port(lambda: tf.random.categorical([[-np.inf, 0.0]], 3), random=True)
        >>> draw(jax.random.key(0))
        Array([[1, 1, 1]], dtype=int32)
    """
    dtype = ops.int64 if dtype is None else dtype
    return ops.random_stateless_categorical(logits, num_samples, _seed(seed), dtype, name)


@_drawing()
def gamma(
    shape: Any,
    alpha: Any,
    beta: Any = None,
    dtype: DTypeLike = ops.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Draws values from the gamma distribution with concentration `alpha` and rate `beta`.

    It draws from the global seed, or inside `tfops.port(function, random=True)` from the key.

    Args:
        shape: The shape to draw for each pair of parameters. It must be static under `jax.jit`.
        alpha: The concentration, which broadcasts with `beta`.
        beta: The rate, so that the mean is `alpha / beta`. None means 1.
        dtype: float16, float32 or float64.
        seed: A static integer. With one key, calls that have the same seed draw alike.
        name: Opens a `jax.named_scope`.

    Returns:
        A tensor whose shape is `shape` followed by the common shape of `alpha` and `beta`.

    Examples:
        >>> draw = tfops.port(lambda: tf.random.gamma([5], alpha=[1.0, 2.0]), random=True)
        >>> draw(jax.random.key(0)).shape
        (5, 2)
    """
    shape = _with_parameters(shape, alpha, beta)
    return ops.random_stateless_gamma(shape, _seed(seed), alpha, beta, dtype, name)


@_drawing()
def poisson(
    shape: Any,
    lam: Any,
    dtype: DTypeLike = ops.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Draws counts of events from the Poisson distribution with the mean `lam`.

    It draws from the global seed, or inside `tfops.port(function, random=True)` from the key.

    Args:
        shape: The shape to draw for each mean. It must be static under `jax.jit`.
        lam: The mean, 0 or more, or an array of means.
        dtype: int32, int64, float16, float32 or float64.
        seed: A static integer. With one key, calls that have the same seed draw alike.
        name: Opens a `jax.named_scope`.

    Returns:
        A tensor whose shape is `shape` followed by that of `lam`.

    Examples:
        >>> draw = tfops.port(lambda: tf.random.poisson([5], lam=[1.0, 4.0]), random=True)
        >>> draw(jax.random.key(0)).shape
        (5, 2)
    """
    return ops.random_stateless_poisson(_with_parameters(shape, lam), _seed(seed), lam, dtype, name)


@_drawing()
def shuffle(value: Any, seed: int | None = None, name: str | None = None) -> Tensor:
    """Puts the rows of `value`, along its first axis, in a random order.

    It draws from the global seed, or inside `tfops.port(function, random=True)` from the key.

    Args:
        value: A tensor of any dtype. A scalar comes back as it is.
        seed: A static integer. With one key, calls that have the same seed draw alike.
        name: Opens a `jax.named_scope`.

    Examples:
        >>> draw = tfops.port(lambda: tf.random.shuffle([3, 1, 2]), random=True)
        >>> sorted(draw(jax.random.key(0)).tolist())
        [1, 2, 3]
    """
    key = keys.key_of(_seed(seed))
    tensor = ops.convert_to_tensor(value)
    if not tensor.ndim:
        return tensor
    with scope.entered(checks=False):
        return ops.gather(tensor, jax.random.permutation(key, tensor.shape[0]), name=name)


@_drawing("nn")
def dropout(
    x: Any, rate: Any, noise_shape: Any = None, seed: int | None = None, name: str | None = None
) -> Tensor:
    """Zeroes each element of `x` with a chance of `rate`, and divides the rest by `1 - rate`.

    It draws from the global seed, or inside `tfops.port(function, random=True)` from the key.
    A `rate` that is Python's 0 needs no key.

    Args:
        x: A tensor of floats.
        rate: One number, from 0 up to but not including 1.
        noise_shape: The static shape of the mask, which broadcasts to `x`, so that an axis of
            length 1 is kept or dropped as a whole. None means the shape of `x`.
        seed: A static integer. With one key, calls that have the same seed draw alike.
        name: Opens a `jax.named_scope`.

    Examples:
        >>> draw = tfops.port(lambda: tf.nn.dropout(tf.ones([100]), 0.5), random=True)
        >>> np.unique(draw(jax.random.key(0)))
        array([0., 2.], dtype=float32)
    """
    if isinstance(rate, int | float) and rate == 0:
        return ops.identity(x, name)
    return ops.nn_experimental_stateless_dropout(x, rate, _seed(seed), None, noise_shape, name)
