"""Layers in two forms: as their usual code is, and as they are rewritten by hand."""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from benchmarks.untile.layers import Model, Net, concat, convolve

Attend = Callable[[Array, Array, Array], Array]
# Gets a layer's name, its input, its positions, and how it is to attend.
Block = Callable[[str, Array, Array, Attend], Array]


def twinned(name: str, network: Callable[[Net, bool], Array]) -> Model:
    """`network` is told whether it is the twin."""
    return Model(name, *(functools.partial(network, by_hand=flag) for flag in (False, True)))


def dense_on_rows(
    net: Net, name: str, parts: Sequence[tuple[Array, Any]], width: int, by_hand: bool
) -> Array:
    """A dense layer on a concatenation. Each part is a table, and the function that reads it."""
    if not by_hand:
        return net.dense(name, concat(*(read(x) if read else x for x, read in parts)), width)
    ends = np.cumsum([x.shape[-1] for x, _ in parts])
    kernels = jnp.split(net.kernel(name, ends[-1], width), ends[:-1])
    pairs = zip(parts, kernels, strict=True)
    return sum(read(x @ w) if read else x @ w for (x, read), w in pairs) + net.bias(name, width)


def convolve_upsampled(x: Array, kernel: Array, factor: int) -> Array:
    """`convolve` of `x` with each pixel repeated, as one small convolution for each phase."""
    rank, taps = x.ndim - 2, len(kernel)
    reads = [(phase + np.arange(taps) - (taps - 1) // 2) // factor for phase in range(factor)]

    @functools.cache
    def of_phase(*chosen: tuple[int, ...]) -> Array:
        short = kernel
        for axis, pixels in enumerate(chosen):
            slabs = jnp.unstack(short, axis=axis)
            groups = itertools.groupby(range(taps), pixels.__getitem__)
            short = jnp.stack([sum(slabs[tap] for tap in group) for _, group in groups], axis)
        return convolve(x, short, padding=[(-pixels[0], pixels[-1]) for pixels in chosen])

    phases = itertools.product([tuple(each.tolist()) for each in reads], repeat=rank)
    y = jnp.stack([of_phase(*chosen) for chosen in phases], -2)
    y = y.reshape(*x.shape[:-1], *[factor] * rank, -1)
    order = (axis for i in range(1, rank + 1) for axis in (i, rank + i))
    return y.transpose(0, *order, -1).reshape(len(x), *(n * factor for n in x.shape[1:-1]), -1)


def continue_prompts(
    block: Block, names: Sequence[str], prompts: Array, answers: Array
) -> tuple[Array, Array]:
    """Runs causal layers on each prompt once, and on its answers, which are neighbours.

    Both are [sequences, tokens, features], and so are the two results.
    """
    (groups, first, _), length = prompts.shape, answers.shape[1]
    for name in names:
        cache: list[Array] = []
        attend = functools.partial(_attend_and_keep, cache)
        prompts = block(name, prompts, jnp.arange(first), attend)
        attend = functools.partial(_attend_after, groups, *cache)
        answers = block(name, answers, first + jnp.arange(length), attend)
    return prompts, answers


def _attend_and_keep(cache: list[Array], q: Array, k: Array, v: Array) -> Array:
    cache += k, v
    return jax.nn.dot_product_attention(q, k, v, is_causal=True)


def _attend_after(groups: int, past_k: Array, past_v: Array, q: Array, k: Array, v: Array) -> Array:
    shape, (length, heads, depth) = q.shape, k.shape[1:]
    q = q.reshape(groups, -1, length, heads, shape[2] // heads, depth) / depth**0.5
    k, v = (x.reshape(groups, -1, length, heads, depth) for x in (k, v))
    past = jnp.einsum("gnqhrd,gkhd->gnhrqk", q, past_k)
    own = jnp.where(jnp.tri(length, dtype=bool), jnp.einsum("gnqhrd,gnkhd->gnhrqk", q, k), -1e30)
    past, own = jnp.split(jax.nn.softmax(concat(past, own)), [past.shape[-1]], -1)
    y = jnp.einsum("gnhrqk,gkhd->gnqhrd", past, past_v) + jnp.einsum("gnhrqk,gnkhd->gnqhrd", own, v)
    return y.reshape(shape)


def before_each_answer_token(prompts: Array, answers: Array) -> Array:
    """The states from which the answers' tokens are predicted."""
    last = jnp.repeat(prompts[:, -1:], len(answers) // len(prompts), 0)
    return jnp.concatenate([last, answers[:, :-1]], 1)


def log_likelihoods(logits: Array, tokens: Array) -> Array:
    return jnp.take_along_axis(jax.nn.log_softmax(logits), tokens[..., None], -1)[..., 0]
