"""Blocks that were written after `untile` was tuned.

Each is written as its usual code is. With `by_hand`, it is rewritten as a careful author would.
"""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.nn import relu, softmax

from benchmarks.untile.layers import Model, Net, concat, constant_image, convolve


def split_dense(net: Net, name: str, large: Array, small: Array) -> Array:
    """By hand, a dense layer on `concat(large, tile(small))`."""
    first, second = jnp.split(net.weight(name), [large.shape[-1]])
    return large @ first + (small @ second + net.weight(f"{name} bias"))


def folding(net: Net, by_hand: bool = False) -> Array:
    """FoldingNet's first fold: a codeword beside a grid, through 1x1 convolutions."""
    code, grid = net.weight("code", 4, 1, 512), net.input("grid", 1, 2025, 2)
    if by_hand:
        first, second = jnp.split(net.weight("fold")[0], [512])
        return relu((code @ first + net.weight("fold bias")) + grid @ second)
    both = concat(jnp.tile(code, [1, 2025, 1]), jnp.tile(grid, [4, 1, 1]))
    return relu(net.conv("fold", both, 1, 512))


def conditional_critic(net: Net, by_hand: bool = False) -> Array:
    """A conditional DCGAN's first layer: a label over each pixel, 4x4 with a stride of 2."""
    image, label = net.weight("image", 64, 32, 32, 1), net.input("label", 64, 1, 1, 10)
    if by_hand:
        first, second = jnp.split(net.weight("conv"), [1], axis=2)
        x = (
            convolve(image, first, 2)
            + constant_image(label, second, 32, 2)
            + net.weight("conv bias")
        )
    else:
        x = net.conv("conv", concat(image, jnp.tile(label, [1, 32, 32, 1])), 4, 64, stride=2)
    return jax.nn.leaky_relu(x, 0.2)


def spatial_broadcast(net: Net, by_hand: bool = False) -> Array:
    """A spatial broadcast decoder's first layer: a latent vector beside each pixel's position."""
    latent, places = net.weight("latent", 8, 1, 1, 32), net.input("places", 1, 64, 64, 2)
    if by_hand:
        first, second = jnp.split(net.weight("conv"), [32], axis=2)
        fixed = convolve(places, second) + net.weight("conv bias")
        return relu(constant_image(latent, first, 64) + fixed)
    both = concat(jnp.tile(latent, [1, 64, 64, 1]), jnp.tile(places, [8, 1, 1, 1]))
    return relu(net.conv("conv", both, 3, 64))


def local_conditioning(net: Net, by_hand: bool = False) -> Array:
    """WaveNet's gate: a spectrogram repeated to the rate of the audio, projected and split."""
    frames, audio = net.weight("frames", 2, 32, 80), net.weight("audio", 2, 8192, 128)
    if by_hand:
        audio = audio.reshape(2, 32, 256, 128)
        condition = net.conv("project", frames, 1, 128)[:, :, None]
    else:
        condition = net.conv("project", jnp.repeat(frames, 256, axis=1), 1, 128)
    signal, gate = map(jnp.add, jnp.split(audio, 2, -1), jnp.split(condition, 2, -1))
    return (jnp.tanh(signal) * jax.nn.sigmoid(gate)).reshape(2, 8192, 64)


def upsample_then_project(net: Net, by_hand: bool = False) -> Array:
    """A feature pyramid's way up: nearest upsampling, a 1x1 convolution and batch norm."""

    def upsample(x: Array) -> Array:
        return jnp.repeat(jnp.repeat(x, 2, axis=1), 2, axis=2)

    def project(x: Array) -> Array:
        return relu(net.norm("norm", net.conv("project", x, 1, 256), (0, 1, 2)))

    coarse = net.weight("coarse", 4, 20, 20, 512)
    fine = upsample(project(coarse)) if by_hand else project(upsample(coarse))
    return fine + net.weight("lateral", 4, 40, 40, 256)


def perceiver_queries(net: Net, by_hand: bool = False) -> Array:
    """Perceiver's latents over a batch: layer norm, a projection into heads, and attention."""
    latents = net.weight("latents", 1, 256, 512)
    latents = latents if by_hand else jnp.broadcast_to(latents, (16, 256, 512))
    queries = net.dense("query", net.norm("norm", latents), 512).reshape(-1, 256, 8, 64)
    keys = net.weight("keys", 16, 8, 49, 64)
    if by_hand:
        return softmax(jnp.einsum("qhd,bhkd->bhqk", queries[0], keys) / 8)
    return softmax(queries.transpose(0, 2, 1, 3) @ keys.swapaxes(2, 3) / 8)


def multi_query_decoding(net: Net, by_hand: bool = False) -> Array:
    """One head of keys and values for 16 of queries, while decoding."""
    queries = net.weight("queries", 8, 16, 1, 128)
    keys, values = (net.weight(name, 8, 1, 512, 128) for name in ("keys", "values"))
    if by_hand:
        queries = queries.swapaxes(1, 2)
    else:
        keys, values = (jnp.tile(x, [1, 16, 1, 1]) for x in (keys, values))
    return (softmax(queries @ keys.swapaxes(2, 3) / 128**0.5) @ values).reshape(8, -1)


def additive_attention(net: Net, by_hand: bool = False) -> Array:
    """Bahdanau's attention: the decoder's state beside each of the encoder's."""
    memory, state = net.weight("memory", 32, 50, 512), net.weight("state", 32, 1, 512)
    if by_hand:
        hidden = split_dense(net, "energy", memory, state)
    else:
        hidden = net.dense("energy", concat(memory, jnp.tile(state, [1, 50, 1])), 512)
    return jnp.sum(softmax(jnp.tanh(hidden) @ net.kernel("score", 512, 1), axis=1) * memory, axis=1)


def graph_attention(net: Net, by_hand: bool = False) -> Array:
    """A graph attention layer, with every pair of nodes listed by repeat and tile."""
    nodes, score = net.weight("nodes", 512, 16), net.kernel("score", 32, 1)
    if by_hand:
        logits = nodes @ score[:16] + (nodes @ score[16:]).T
    else:
        pairs = concat(jnp.repeat(nodes, 512, axis=0), jnp.tile(nodes, [512, 1]))
        logits = (pairs @ score).reshape(512, 512)
    linked = net.input("adjacency", 512, 512) > 0
    return softmax(jnp.where(linked, jax.nn.leaky_relu(logits, 0.2), -1e9)) @ nodes


def neural_process(net: Net, by_hand: bool = False) -> Array:
    """A neural process's decoder, under `jax.checkpoint`: one summary beside each target."""
    targets, summary = net.input("targets", 16, 784, 2), net.weight("summary", 16, 1, 128)
    if by_hand:
        return jax.checkpoint(lambda r: relu(split_dense(net, "decode", targets, r)))(summary)
    decode = jax.checkpoint(lambda r: relu(net.dense("decode", concat(targets, r), 128)))
    return decode(jnp.tile(summary, [1, 784, 1]))


def guided_branch(net: Net, by_hand: bool = False) -> Array:
    """A class embedding over all tokens, which a `cond` projects as given or as dropped."""
    label = net.weight("label", 16, 1, 384)
    label = label if by_hand else jnp.repeat(label, 256, axis=1)
    shift = lax.cond(
        net.input("coin") > 0,
        lambda x: net.dense("given", jax.nn.silu(x), 384),
        lambda x: net.dense("dropped", jnp.zeros_like(x), 384),
        label,
    )
    return net.weight("tokens", 16, 256, 384) + shift


def adaptive_norm(net: Net, by_hand: bool = False) -> Array:
    """A diffusion transformer's modulation, with the time step copied to each token."""
    time = net.weight("time", 8, 1, 384)
    time = time if by_hand else jnp.tile(time, [1, 256, 1])
    shift, scale, gate = jnp.split(net.dense("modulate", jax.nn.softplus(time), 3 * 384), 3, -1)
    return gate * (jax.nn.standardize(net.weight("tokens", 8, 256, 384)) * (1 + scale) + shift)


def reordered_beams(net: Net, by_hand: bool = False) -> Array:
    """Beams that carry their memory through a `scan`, project it, and are reordered each step."""
    memory, beams = net.weight("memory", 1, 200, 256), 8

    def step(carried: tuple[Array, Array], _: None) -> tuple[tuple[Array, Array], None]:
        state, memory = carried
        keys = net.dense("keys", memory, 256)
        weights = softmax((keys @ state[..., None])[..., 0] / 16)
        state = jnp.tanh(net.dense("mix", state + (weights[:, None] @ memory)[:, 0], 256))
        order = jnp.argsort(state[:, 0])
        return (state[order], memory if by_hand else memory[order]), None

    memory = memory if by_hand else jnp.tile(memory, [beams, 1, 1])
    return lax.scan(step, (net.weight("state", beams, 256), memory), length=8)[0][0]


def pooled_frames(net: Net, by_hand: bool = False) -> Array:
    """Attention that pools over frames which were repeated, so the copies are contracted."""
    phonemes, weights = (
        net.weight("phonemes", 8, 64, 256),
        softmax(net.weight("logits", 8, 32, 1024)),
    )
    if by_hand:
        return weights.reshape(8, 32, 64, 16).sum(-1) @ phonemes
    return weights @ jnp.repeat(phonemes, 16, axis=1)


def few_shot_pairs(net: Net, by_hand: bool = False) -> Array:
    """A few-shot relation module: each query's feature map beside each class's, 3x3."""
    classes, queries = net.weight("classes", 5, 19, 19, 64), net.weight("queries", 15, 19, 19, 64)
    if by_hand:
        first, second = jnp.split(net.weight("conv"), 2, axis=2)
        x = convolve(classes, first) + net.weight("conv bias") + convolve(queries, second)[:, None]
        return relu(x).reshape(75, 19, 19, 64)
    pairs = concat(jnp.tile(classes, [15, 1, 1, 1]), jnp.repeat(queries, 5, axis=0))
    return relu(net.conv("conv", pairs, 3, 64))


def importance_samples(net: Net, by_hand: bool = False) -> Array:
    """An importance-weighted autoencoder's jitted encoder, on 50 copies of each image."""
    encode = jax.jit(lambda x: jnp.split(net.mlp("encode", x, 200, 200, 100), 2, axis=-1))
    images, noise = net.input("images", 20, 784), net.input("noise", 50, 20, 50)
    mean, log_scale = encode(images if by_hand else jnp.tile(images, [50, 1]))
    return mean.reshape(-1, 20, 50) + jnp.exp(log_scale).reshape(-1, 20, 50) * noise


BLOCKS = [
    Model(block.__name__.replace("_", " "), block, partial(block, by_hand=True))
    for block in (
        folding,
        conditional_critic,
        spatial_broadcast,
        local_conditioning,
        upsample_then_project,
        perceiver_queries,
        multi_query_decoding,
        additive_attention,
        graph_attention,
        neural_process,
        guided_branch,
        adaptive_norm,
        reordered_beams,
        pooled_frames,
        few_shot_pairs,
        importance_samples,
    )
]
