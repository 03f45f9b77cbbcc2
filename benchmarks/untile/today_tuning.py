"""The networks on which the rules for prompts, gathers and upsampling were tuned."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array
from jax.nn import gelu, relu, silu

from benchmarks.untile import twins
from benchmarks.untile.layers import Model, Net
from benchmarks.untile.twins import Attend, twinned


def gpt_block(net: Net, name: str, x: Array, _: Array | None, attend: Attend) -> Array:
    width = x.shape[-1]
    qkv = net.dense(f"{name} qkv", net.norm(f"{name} first", x), 3 * width)
    q, k, v = (each.reshape(*x.shape[:2], -1, 64) for each in jnp.split(qkv, 3, -1))
    x += net.dense(f"{name} mix", attend(q, k, v).reshape(x.shape), width)
    hidden = gelu(net.dense(f"{name} up", net.norm(f"{name} second", x), 4 * width))
    return x + net.dense(f"{name} down", hidden, width)


def attention(visible: Array, q: Array, k: Array, v: Array) -> Array:
    scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) / 8
    weights = jax.nn.softmax(jnp.where(visible, scores, jnp.finfo(scores.dtype).min))
    return jnp.einsum("bhqk,bkhd->bqhd", weights, v)


def grpo(net: Net, by_hand: bool, layers: int = 2, width: int = 256) -> Array:
    """GPT-2 on two prompts of 128 tokens, each with eight answers of 32."""
    prompts, answers = net.indices("prompts", 2000, 2, 128), net.indices("answers", 2000, 16, 32)
    words, places = net.weight("words", 2000, width, scale=0.1), net.weight("places", 160, width)
    names = [f"layer {i}" for i in range(layers)]
    if by_hand:
        both = words[prompts] + places[:128], words[answers] + places[128:]
        states = twins.continue_prompts(partial(gpt_block, net), names, *both)
        logits = net.norm("last", twins.before_each_answer_token(*states)) @ words.T
    else:
        x = words[jnp.concatenate([jnp.repeat(prompts, 8, 0), answers], 1)] + places
        visible = jnp.tri(160, dtype=bool)
        for name in names:
            x = gpt_block(net, name, x, None, partial(attention, visible))
        logits = (net.norm("last", x) @ words.T)[:, 127:-1]
    return twins.log_likelihoods(logits, answers)


def mesh_graph_net(net: Net, by_hand: bool, count: int = 1500, degree: int = 6) -> Array:
    """MeshGraphNets (Pfaff et al., 2021), with three of its steps."""
    senders, receivers = (net.indices(end, count, count * degree) for end in ("from", "to"))
    nodes = net.norm("nodes", net.mlp("encode nodes", net.input("nodes", count, 11), 128, 128))
    edges = net.norm(
        "edges", net.mlp("encode edges", net.input("edges", len(senders), 3), 128, 128)
    )
    for step in range(3):
        parts = [(edges, None), (nodes, lambda x: x[senders]), (nodes, lambda x: x[receivers])]
        hidden = relu(twins.dense_on_rows(net, f"edge {step}", parts, 128, by_hand))
        messages = net.norm(f"edge norm {step}", net.dense(f"edge out {step}", hidden, 128))
        both = jnp.concatenate([nodes, jax.ops.segment_sum(messages, receivers, count)], -1)
        nodes += net.norm(f"node norm {step}", net.mlp(f"node {step}", both, 128, 128))
        edges += messages
    return net.mlp("decode", nodes, 128, 2)


def image_decoder(net: Net, by_hand: bool) -> Array:
    """Three stages that each double the image with `jax.image.resize`."""
    x = net.input("latents", 4, 8, 8, 128)
    for stage, width in enumerate([128, 64, 32]):
        kernel = net.kernel(f"up {stage}", 3, 3, x.shape[-1], width)
        if by_hand:
            x = twins.convolve_upsampled(x, kernel, 2)
        else:
            shape = (len(x), 2 * x.shape[1], 2 * x.shape[2], x.shape[3])
            x = twins.convolve(jax.image.resize(x, shape, "nearest"), kernel)
        x = silu(x + net.bias(f"up {stage}", width))
    return net.conv("out", x, 1, 3)


def bag_of_words(net: Net, by_hand: bool) -> Array:
    """One-hot words, a hidden layer, and a projection that is averaged."""
    tokens, table = net.indices("tokens", 2000, 32, 128), net.weight("table", 2000, 128)
    x = relu(
        net.dense("hidden", table[tokens] if by_hand else jax.nn.one_hot(tokens, 2000) @ table, 256)
    )
    return net.dense("out", x.mean(1), 256) if by_hand else net.dense("out", x, 256).mean(1)


def encoder(net: Net, is_padded: bool, prompt: int = 64, count: int = 8) -> Array:
    """Every token's state is used, and the mask does not let the prompt be shared."""
    prompts = net.indices("prompts", 2000, 16 // count, prompt)
    answers = net.indices("answers", 2000, 16, 64)
    tokens = jnp.concatenate([jnp.repeat(prompts, count, 0), answers], 1)
    x = net.weight("words", 2000, 256)[tokens] + net.weight("places", prompt + 64, 256)
    visible = (tokens > 99)[:, None, None] & jnp.tri(prompt + 64, dtype=bool) if is_padded else True
    for name in "01":
        x = gpt_block(net, name, x, None, partial(attention, visible))
    return x


def narrow_decoder(net: Net, width: int) -> Array:
    x = net.weight("image", 8, 32, 32, width)
    for stage in "01":
        x = relu(net.conv(stage, jnp.repeat(jnp.repeat(x, 2, 1), 2, 2), 3, width))
    return x


def two_copies(net: Net) -> Array:
    x = net.weight("rows", 50_000, 16)
    views = net.dense("in", jnp.stack([x, x]), 16) + net.weight("views", 2, 1, 16)
    return net.mlp("out", views, 16, 16)


NETWORKS = [
    twinned("GRPO on GPT-2", grpo),
    twinned("MeshGraphNets", mesh_graph_net),
    twinned("image decoder", image_decoder),
    twinned("bag of words", bag_of_words),
]
# Each starts like one of those, and then has little or nothing to gain.
NEAR_MISSES = [
    Model("a prompt that sees its answers", partial(encoder, is_padded=False)),
    Model("padding on the left", partial(encoder, is_padded=True)),
    Model("a short prompt", partial(encoder, is_padded=True, prompt=8, count=2)),
    Model("two edges for each node", partial(mesh_graph_net, by_hand=False, count=4000, degree=2)),
    Model("a narrow upsampled image", partial(narrow_decoder, width=4)),
    Model("a less narrow one", partial(narrow_decoder, width=16)),
    Model("two narrow copies", two_copies),
]
