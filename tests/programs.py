"""Seeded random programs that make copies, and do with them whatever a model might."""

import math
import random

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

import tfops

MOST_ELEMENTS = 3000


@jax.custom_jvp
def straight_through(x):
    return jnp.floor(x + 0.371)


straight_through.defjvps(lambda tangent, _, x: 2 * tangent * jnp.cos(x))


@jax.custom_jvp
def placed(x):
    """Its derivative differs from copy to copy."""
    return 2 * x


placed.defjvps(lambda tangent, _, x: tangent * np.arange(x.size, dtype=x.dtype).reshape(x.shape))


@jax.custom_vjp
def clipped(x):
    return x


clipped.defvjp(lambda x: (x, None), lambda _, g: (jnp.clip(g, -0.3, 0.3),))


class Writer:
    """Chooses each op as it runs. The choices depend on the seed and on shapes alone."""

    def __init__(self, seed, pool, depth=0):
        self.rng, self.pool, self.depth = random.Random(seed), pool, depth

    def fresh(self, *shape):
        start = self.rng.randrange(len(self.pool) - math.prod(shape))
        return self.pool[start : start + math.prod(shape)].reshape(shape)

    def axis(self, x):
        return self.rng.randrange(x.ndim)

    def axes(self, x):
        return tuple(sorted(self.rng.sample(range(x.ndim), self.rng.randint(1, x.ndim))))

    def divisor(self, n):
        return self.rng.choice([k for k in range(1, n + 1) if n % k == 0])

    def copies(self, *shape):
        """An array of this shape, made in one of the ways that users make copies."""
        counts = [self.rng.choice([1, n, self.divisor(n)]) for n in shape]
        small = self.fresh(*(n // count for n, count in zip(shape, counts, strict=True)))
        match self.rng.randrange(8):
            case 0 | 1:
                return jnp.tile(small, counts)
            case 2 | 3:
                return tfops.tile(small, counts)
            case 4 | 5:
                for axis, count in enumerate(counts):
                    small = self.rng.choice([jnp.repeat, tfops.repeat])(small, count, axis)
                return small
            case 6:
                small = self.fresh(*(self.rng.choice([1, n]) for n in shape))
                return self.rng.choice([jnp.broadcast_to, tfops.broadcast_to])(small, shape)
        return self.rng.choice([jnp.full, tfops.fill])(shape, self.fresh())

    def partner(self, *shape):
        axis = self.rng.randrange(len(shape))
        match self.rng.randrange(5):
            case 0:
                return self.fresh(*shape)
            case 1 if shape[axis] > 1:
                first = self.rng.randrange(1, shape[axis])
                shapes = [
                    (*shape[:axis], n, *shape[axis + 1 :]) for n in (first, shape[axis] - first)
                ]
                return jnp.concatenate([self.partner(*each) for each in shapes], axis)
        return self.copies(*shape)

    def chain(self, x, steps):
        for _ in range(steps):
            op = self.rng.choice(OPS if self.depth < 2 else FLAT_OPS)
            y = jnp.atleast_1d(op(self, x))
            x = y if y.size <= MOST_ELEMENTS and y.ndim <= 5 else x
        return x

    def same_shape(self):
        """A function that keeps its operand's shape, and is the same each time it is traced."""
        seed = self.rng.random()

        def function(x):
            inner = Writer(seed, self.pool, self.depth + 1)
            y = inner.chain(x, 2)
            return unary(inner, y if y.shape == x.shape else x + jnp.tanh(y).mean())

        return function


def unary(w, x):
    choices = [
        jnp.tanh,
        jnp.sin,
        jax.nn.gelu,
        jax.nn.softplus,
        straight_through,
        placed,
        clipped,
        lambda x: jax.nn.relu(x - 0.137),
        lambda x: jnp.where(x > 0.137, x, 0.5),
        lambda x: lax.stop_gradient(x) * x,
        lambda x: (x > 0.137).astype(jnp.int8).sum(0, keepdims=True).astype(x.dtype) + x,
    ]
    return w.rng.choice(choices)(x)


def binary(w, x):
    shape = [w.rng.choice([n, n, 1]) for n in x.shape]
    return w.rng.choice([jnp.add, jnp.multiply, jnp.logaddexp])(x, w.partner(*shape))


def copy(w, x):
    match w.rng.randrange(3):
        case 0:
            return tfops.tile(x, [w.rng.randint(1, 3) for _ in x.shape])
        case 1:
            return jnp.repeat(x, w.rng.randint(1, 3), w.axis(x))
    return jnp.broadcast_to(x, (2, *x.shape))


def reshape(w, x):
    first = w.rng.choice([w.divisor(x.size), math.prod(x.shape[: w.axis(x)])])
    return x.reshape(first, -1, w.rng.choice([w.divisor(x.size // first), 1]))


def rearrange(w, x):
    match w.rng.randrange(3):
        case 0:
            return jnp.flip(x, w.axes(x))
        case 1:
            return jnp.squeeze(x)
    return x.transpose(w.rng.sample(range(x.ndim), x.ndim))


def select(w, x):
    axis = w.axis(x)
    length = x.shape[axis]
    start = w.rng.randrange(length)
    stop = w.rng.randint(start + 1, length)
    traced = (w.fresh(w.rng.randint(1, 3)) > 0).astype(np.int32) * (length - 1)
    match w.rng.randrange(7):
        case 0 | 1:
            return lax.slice_in_dim(x, start, stop, w.rng.choice([1, 1, 2, 3]), axis)
        case 2:
            return w.rng.choice(jnp.split(x, w.divisor(length), axis))
        case 3:
            return w.rng.choice(jnp.unstack(x, axis=axis)) if length < 9 else x
        case 4:
            return lax.dynamic_slice_in_dim(x, traced[0], stop - start, axis)
        case 5:
            update = w.partner(*x.shape[:axis], stop - start, *x.shape[axis + 1 :])
            return lax.dynamic_update_slice_in_dim(x, update, traced[0], axis)
    indices = jnp.tile(2 * traced, w.rng.randint(1, 2))
    return jnp.take(x, indices, axis, mode=w.rng.choice(["clip", "fill"]), fill_value=0.5)


def join(w, x):
    axis = w.axis(x)
    if w.rng.random() < 0.2:
        return jnp.stack([w.partner(*x.shape), x], axis)
    shapes = [(*x.shape[:axis], w.rng.randint(1, 4), *x.shape[axis + 1 :]) for _ in range(2)]
    parts = [x, *(w.partner(*shape) for shape in shapes[: w.rng.randint(1, 2)])]
    return jnp.concatenate(w.rng.sample(parts, len(parts)), axis)


def reduce(w, x):
    def product(x, axes, keepdims):
        return jnp.prod(1 + jnp.tanh(x) / 50, axes, keepdims=keepdims)

    function = w.rng.choice([jnp.sum, jnp.mean, jnp.var, jax.nn.logsumexp, product])
    return function(x, w.axes(x), keepdims=w.rng.random() < 0.5)


def extreme(w, x):
    """Of rounded values, so that there are ties, and they are exact."""
    x = straight_through(x)
    if w.rng.random() < 0.2:
        return x + jnp.argmax(x, w.axis(x), keepdims=True).astype(x.dtype)
    return w.rng.choice([jnp.max, jnp.min])(x, w.axes(x))


def along(w, x):
    axis = w.axis(x)
    match w.rng.randrange(6):
        case 0:
            return jax.nn.softmax(x, axis)
        case 1:
            return jax.nn.standardize(x, axis, epsilon=0.1)
        case 2:
            return jnp.cumsum(x, axis)
        case 3:
            return jnp.pad(x, [(1, 2) if i == axis else (0, 0) for i in range(x.ndim)])
        case 4:
            return lax.top_k(lax.stop_gradient(x), 1)[0] * x
    window = [2 if i == axis else 1 for i in range(x.ndim)]
    return lax.reduce_window(x, 0.0, lax.add, window, window, "SAME")


def product(w, x):
    roles = [w.rng.choice(["free", "batch", "summed"]) for _ in x.shape]
    paired = [axis for axis, role in enumerate(roles) if role != "free"]
    order = w.rng.sample([*paired, None], len(paired) + 1)
    shape = [w.rng.choice([1, 2, 4]) if axis is None else x.shape[axis] for axis in order]
    if math.prod(shape) > MOST_ELEMENTS:
        return x
    pairs = [[axis for axis in paired if roles[axis] == role] for role in ("summed", "batch")]
    numbers = [(axes, [order.index(axis) for axis in axes]) for axes in pairs]
    side = w.rng.choice([1, -1])
    y = lax.dot_general(*(x, w.partner(*shape) / 4)[::side], [pair[::side] for pair in numbers])
    return y + w.fresh(*y.shape[-1:])


def convolve(w, x):
    rank = w.rng.randint(1, 2)
    if x.ndim != rank + 2 or w.rng.random() < 0.5:
        if x.size > 24:
            return x
        pixels = [w.rng.randint(2, 9) for _ in range(rank)]
        label = jnp.tile(x.reshape(1, *[1] * rank, -1), [2, *pixels, 1])
        x = jnp.concatenate([w.partner(2, *pixels, 2), label][w.rng.randrange(2) :], -1)
    groups = w.rng.choice([1, 1, 1, w.divisor(x.shape[-1])])
    taps = [w.rng.randint(1, min(3, n)) for n in x.shape[1:-1]]
    kernel_shape = (*taps, x.shape[-1] // groups, 2 * groups)
    if math.prod(kernel_shape) > MOST_ELEMENTS:
        return x
    steps = [[w.rng.choice([1, 1, 1, 2, 3]) for _ in taps] for _ in range(3)]
    padding = [w.rng.choice([(0, 0), (1, 1), (2, 0), (-1, 3), (4, 5)]) for _ in taps]
    spatial = "HW"[:rank]
    numbers = (f"N{spatial}C", f"{spatial}IO", w.rng.choice([f"N{spatial}C", f"CN{spatial[::-1]}"]))
    kernel = w.fresh(*kernel_shape)
    y = lax.conv_general_dilated(x, kernel, steps[0], padding, *steps[1:], numbers, groups)
    return (y + w.fresh(y.shape[-1])) / 4 if y.size else x


def dense(w, x):
    return x @ w.fresh(x.shape[-1], w.rng.randint(1, 4)) / 2 if x.shape[-1] < 99 else x


def attend(w, x):
    """Prompts before answers, under a mask that may or may not keep them apart."""
    if x.size > 60:
        return x
    groups, count = w.divisor(x.size), w.rng.randint(2, 3)
    prompts = x.reshape(groups, -1, w.divisor(x.size // groups))
    copies = w.rng.choice([jnp.repeat(prompts, count, 0), tfops.tile(prompts, [count, 1, 1])])
    x = jnp.concatenate([copies, w.fresh(len(copies), w.rng.randint(1, 3), prompts.shape[2])], 1)
    mask = w.rng.choice([jnp, np]).tri(x.shape[1], k=w.rng.choice([0, 0, 0, 0, 1, -1]), dtype=bool)
    if w.rng.random() < 0.3:
        mask &= w.partner(len(x), 1, x.shape[1]) > -0.5
    hide = w.rng.choice(
        [
            lambda scores: jnp.where(mask, scores, jnp.finfo(scores.dtype).min),
            lambda scores: scores + jnp.where(mask, 0, -1e35).astype(scores.dtype),
            lambda scores: scores * mask - 1e10 * (1 - mask.astype(scores.dtype)),
            lambda scores: jnp.where(mask, scores, -3),
        ]
    )
    axis = w.rng.choice([2, 2, 2, 2, 1])

    def layer(x, gain):
        return x + jax.nn.softmax(hide(x @ jnp.tanh(gain * x).mT), axis) @ x, None

    gains = w.fresh(2, x.shape[2])[:, None, None]
    if w.rng.random() < 0.3:
        return lax.scan(layer, x, gains)[0]
    return dense(w, w.rng.choice([layer, jax.checkpoint(layer), jax.jit(layer)])(x, gains[0])[0])


def look_up(w, x):
    """More indices than rows, of which some are out of range."""
    axis = w.axis(x)
    length = x.shape[axis]
    if 4 * x.size > MOST_ELEMENTS or length > 40:
        return x
    indices = (w.fresh(2, 2 * length + 2) * length).astype(np.int32)
    match w.rng.randrange(6):
        case 0:
            x = jnp.take(x, indices, axis, mode=w.rng.choice(["clip", "fill"]), fill_value=0.5)
        case 1:
            x = x[indices[0]] * x[indices[w.rng.randrange(2)]]
        case 2:
            x = jnp.repeat(x, abs(indices[0, :length]) % 4, axis, total_repeat_length=3 * length)
        case 3:
            x = jax.vmap(lambda rows, at: rows[at])(jnp.stack([x, -x]), indices)
        case 4:
            x = jnp.tensordot(jax.nn.one_hot(indices, length, dtype=x.dtype), x, (2, axis))
        case 5:
            x = jnp.concatenate([x[..., None][indices[i]] for i in (0, 1)], -1)
    return dense(w, unary(w, x))


def upsample(w, x):
    if x.size > 72:
        return x
    shape = [x.size]
    for _ in range(w.rng.randint(1, 3)):
        shape[:1] = (size := w.divisor(shape[0])), shape[0] // size
    x, factors = x.reshape(1, *shape), [w.rng.randint(1, 3) for _ in shape[1:]]
    if w.rng.random() < 0.5:
        x = jax.image.resize(x, np.multiply(x.shape, [1, *factors, 1]).tolist(), "nearest")
    else:
        for axis, factor in enumerate(factors, 1):
            x = jnp.repeat(x, factor, axis)
    if w.rng.random() < 0.3:
        x = jnp.concatenate([x, w.fresh(*x.shape[:-1], 1)], -1)
    taps, pixels = [w.rng.randint(1, 4 - len(factors) // 2) for _ in factors], "HWD"[: len(factors)]
    if 2 * math.prod(taps) * x.shape[-1] > MOST_ELEMENTS:
        return x
    strides, dilations = ([w.rng.choice([1, 1, 1, 2]) for _ in taps] for _ in range(2))
    padding = [w.rng.choice([(0, 0), (1, 1), (2, 0), (0, 3), (4, 5)]) for _ in taps]
    kernel, numbers = w.fresh(*taps, x.shape[-1], 2), (f"N{pixels}C", f"{pixels}IO", f"N{pixels}C")
    y = lax.conv_general_dilated(x, kernel, strides, padding, None, dilations, numbers)
    return y / 4 if y.size else x


def use_a_part(w, x):
    y = dense(w, x)
    y = w.rng.choice([y, unary(w, y), binary(w, y), y.T])
    part = w.rng.choice([select, reduce])(w, y)
    return part + jnp.sin(y).mean() if w.rng.random() < 0.2 else part


def double(w, x):
    match w.rng.randrange(3):
        case 0:
            return dense(w, jnp.stack([x, x], w.axis(x)))
        case 1:
            return dense(w, jnp.concatenate([x] * w.rng.randint(2, 3), w.axis(x)))
    rows = w.fresh(5, *[1] * (x.ndim - 1), x.shape[-1]) if x.shape[-1] < 99 else 1
    return dense(w, jnp.broadcast_to(x, (5, *x.shape)) + rows)


def call(w, x):
    return w.rng.choice([jax.jit, jax.checkpoint, jax.vmap if x.ndim > 1 else jax.jit])(
        w.same_shape()
    )(x)


def branch(w, x):
    return lax.cond(w.fresh() > 0, w.same_shape(), w.same_shape(), x)


def loop(w, x):
    transform, constant = w.same_shape(), w.partner(*x.shape)

    def body(state, step):
        state = jnp.tanh(transform(state) + (constant * step).mean())
        return state, state * step

    state, states = lax.scan(body, x, w.partner(2, *x.shape), reverse=w.rng.random() < 0.5)
    return w.rng.choice([state, states])


def open_loop(w, x):
    """A `while_loop` has no reverse derivative, so it runs on constants."""
    frozen = Writer(w.rng.random(), lax.stop_gradient(w.pool), w.depth)
    transform, constant = frozen.same_shape(), frozen.partner(*x.shape)

    def body(state):
        return state[0] + 1, jnp.tanh(transform(state[1]) * constant)

    return x * lax.while_loop(lambda state: state[0] < 2, body, (0, lax.stop_gradient(x)))[1]


FLAT_OPS = [unary, binary, copy, reshape, rearrange, select, join, reduce, extreme, along]
FLAT_OPS += [product, convolve, unary, select, join, product]
FLAT_OPS += [attend, look_up, upsample, use_a_part, double]
OPS = [*FLAT_OPS, call, branch, loop, open_loop]


def program(seed):
    """A function of `pool()`, whose two results share their beginning."""

    def function(pool):
        w = Writer(seed, pool)
        shape = [w.rng.choice([1, 2, 3, 4, 6]) for _ in range(w.rng.randint(1, 4))]
        shared = w.chain(w.copies(*shape), 2)
        return w.chain(shared, 3), w.chain(shared, 1)

    return function


def pool(dtype):
    return jnp.asarray(np.random.default_rng(0).standard_normal(2 * MOST_ELEMENTS + 1), dtype)
