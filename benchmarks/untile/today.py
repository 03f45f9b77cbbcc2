"""Networks with shared prompts, gathers, upsampling and unused results, each with its twin.

They follow published designs, at sizes that suit two cores, and had no part in tuning `untile`.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.nn import gelu, leaky_relu, relu, silu

from benchmarks.untile import twins
from benchmarks.untile.layers import Net, concat, convolve
from benchmarks.untile.twins import Attend, dense_on_rows, twinned

causal = partial(jax.nn.dot_product_attention, is_causal=True)


def linear(net: Net, name: str, x: Array, width: int) -> Array:
    return x @ net.kernel(name, x.shape[-1], width)


def rms_norm(net: Net, name: str, x: Array) -> Array:
    gain = 1 + net.weight(name, x.shape[-1], scale=0.1)
    return x * lax.rsqrt(jnp.mean(x**2, -1, keepdims=True) + 1e-6) * gain


def rotate(x: Array, places: Array) -> Array:
    angles = places[:, None, None] * 1e4 ** -jnp.linspace(0, 1, x.shape[-1] // 2, endpoint=False)
    (a, b), cos, sin = jnp.split(x, 2, -1), jnp.cos(angles), jnp.sin(angles)
    return concat(a * cos - b * sin, a * sin + b * cos)


def llama_block(net: Net, name: str, x: Array, places: Array, attend: Attend) -> Array:
    """Six heads of queries share two of keys and values."""
    normed = rms_norm(net, f"{name} first", x)
    q, k, v = (
        linear(net, f"{name} {role}", normed, 64 * heads).reshape(*x.shape[:2], heads, 64)
        for role, heads in {"q": 6, "k": 2, "v": 2}.items()
    )
    attended = attend(rotate(q, places), rotate(k, places), v).reshape(x.shape)
    x += linear(net, f"{name} mix", attended, 384)
    normed = rms_norm(net, f"{name} second", x)
    gate, up = (linear(net, f"{name} {role}", normed, 1024) for role in ("gate", "up"))
    return x + linear(net, f"{name} down", silu(gate) * up, 384)


def dpo(net: Net, by_hand: bool) -> Array:
    """DPO (Rafailov et al., 2023) on Llama: a chosen and a rejected answer to each prompt."""
    prompts, pairs = net.indices("prompts", 4000, 3, 192), net.indices("pairs", 4000, 2, 3, 48)
    words, names = net.weight("words", 4000, 384), ["0", "1", "2"]
    if by_hand:
        answers = pairs.swapaxes(0, 1).reshape(6, 48)
        both = twins.continue_prompts(
            partial(llama_block, net), names, words[prompts], words[answers]
        )
        x = twins.before_each_answer_token(*both).reshape(3, 2, 48, -1).swapaxes(0, 1)
        logits = linear(net, "out", rms_norm(net, "last", x.reshape(6, 48, -1)), 4000)
    else:
        x = words[jnp.concatenate([jnp.hstack([prompts, answers]) for answers in pairs])]
        for name in names:
            x = llama_block(net, name, x, jnp.arange(240), causal)
        logits = linear(net, "out", rms_norm(net, "last", x), 4000)[:, 191:-1]
    chosen, rejected = twins.log_likelihoods(logits, pairs.reshape(6, 48)).reshape(2, 3, 48)
    return jax.nn.log_sigmoid(0.1 * (chosen - rejected).sum(1))


def scan_layers(net: Net, layer: Callable[[Net, Any], Any], count: int, state: Any) -> Any:
    """Runs `layer` under `scan` and `checkpoint`, on weights that are stacked."""
    sample = Net({}, {})
    jax.eval_shape(partial(layer, sample), state)
    stacked = {
        name: net.weight(f"layers {name}", count, *x.shape, scale=x.std())
        for name, x in sample.weights.items()
    }
    step = jax.checkpoint(lambda state, weights: (layer(Net(weights, {}), state), None))
    return lax.scan(step, state, stacked)[0]


def grpo_in_a_loop(net: Net, by_hand: bool) -> Array:
    """GRPO (Shao et al., 2024) on Llama: eight answers of 48 tokens after a prompt of 192."""
    prompt, answers = net.indices("prompt", 4000, 1, 192), net.indices("answers", 4000, 8, 48)
    words = net.weight("words", 4000, 384)

    def layer(net: Net, x: Any) -> Any:
        if by_hand:
            return twins.continue_prompts(partial(llama_block, net), [""], *x)
        return llama_block(net, "", x, jnp.arange(240), causal)

    if by_hand:
        both = scan_layers(net, layer, 4, (words[prompt], words[answers]))
        x = twins.before_each_answer_token(*both)
    else:
        x = scan_layers(net, layer, 4, words[jnp.hstack([jnp.tile(prompt, [8, 1]), answers])])
        x = x[:, 191:-1]
    return twins.log_likelihoods(linear(net, "out", rms_norm(net, "last", x), 4000), answers)


def neox_block(net: Net, name: str, x: Array, places: Array, attend: Attend) -> Array:
    """Attention and the MLP run side by side."""
    qkv = net.dense(f"{name} qkv", net.norm(f"{name} first", x), 3 * 320)
    q, k, v = jnp.split(qkv.reshape(*x.shape[:2], 8, -1), 3, -1)
    attended = attend(rotate(q, places), rotate(k, places), v).reshape(x.shape)
    hidden = gelu(net.dense(f"{name} up", net.norm(f"{name} second", x), 1280))
    return x + net.dense(f"{name} mix", attended, 320) + net.dense(f"{name} down", hidden, 320)


def reward_model(net: Net, by_hand: bool) -> Array:
    """Pythia (Biderman et al., 2023) scores the best of 6 answers by their last tokens."""
    prompts, answers = net.indices("prompts", 4000, 2, 96), net.indices("answers", 4000, 12, 48)
    words, names = net.weight("words", 4000, 320), ["0", "1", "2"]
    if by_hand:
        both = words[prompts], words[answers]
        _, x = twins.continue_prompts(partial(neox_block, net), names, *both)
    else:
        x = words[jnp.concatenate([jnp.repeat(prompts, 6, 0), answers], 1)]
        for name in names:
            x = neox_block(net, name, x, jnp.arange(144), causal)
    return net.dense("reward", net.norm("last", x)[:, -1], 1)


def next_token(net: Net, by_hand: bool) -> Array:
    """Llama with T5X's one-hot embedding, of which only the last token's logits are used."""
    tokens, words = net.indices("tokens", 8000, 4, 128), net.weight("words", 8000, 384)
    x = words[tokens] if by_hand else jax.nn.one_hot(tokens, 8000) @ words
    for name in "012":
        x = llama_block(net, name, x, jnp.arange(128), causal)
    return linear(net, "out", rms_norm(net, "last", x[:, -1:] if by_hand else x), 8000)[:, -1]


def at_neighbours(neighbours: Array, x: Array) -> Array:
    flat = jnp.take_along_axis(x, neighbours.reshape(len(x), -1, 1), 1)
    return flat.reshape(*neighbours.shape, -1)


def for_each(count: int, x: Array) -> Array:
    return jnp.broadcast_to(x[:, :, None], (*x.shape[:2], count, x.shape[2]))


def protein_mpnn(net: Net, by_hand: bool) -> Array:
    """The encoder of ProteinMPNN (Dauparas et al., 2022)."""
    others = partial(at_neighbours, net.indices("neighbours", 128, 2, 128, 32))
    edges = net.norm("edges", net.dense("embed", net.input("distances", 2, 128, 32, 64), 128))
    nodes = edges.mean(2)

    def messages(name: str) -> Array:
        parts = [(nodes, partial(for_each, 32)), (edges, None), (nodes, others)]
        x = gelu(dense_on_rows(net, f"{name} 1", parts, 128, by_hand))
        return net.dense(f"{name} 3", gelu(net.dense(f"{name} 2", x, 128)), 128)

    for layer in range(3):
        nodes = net.norm(f"first {layer}", nodes + messages(f"node {layer}").sum(2) / 30)
        nodes = net.norm(f"second {layer}", nodes + net.mlp(f"mlp {layer}", nodes, 512, 128))
        edges = net.norm(f"third {layer}", edges + messages(f"edge {layer}"))
    return net.dense("out", nodes + edges.max(2), 21)


def graph_network(net: Net, by_hand: bool) -> Array:
    """Full graph network blocks (Battaglia et al., 2018) on a batch of graphs of uneven sizes."""
    sizes = 20 + net.indices("sizes", 20, 32)
    senders, receivers = (net.indices(end, 960, 7680) for end in ("from", "to"))
    to_nodes, to_edges = (
        partial(jnp.repeat, repeats=n * sizes, axis=0, total_repeat_length=n * 960) for n in (1, 8)
    )
    nodes, edges, graphs = (
        net.dense(name, net.input(name, count, 16), width)
        for name, count, width in [("nodes", 960, 128), ("edges", 7680, 64), ("graphs", 32, 128)]
    )
    for step in range(3):
        ends = (nodes, lambda x: x[senders]), (nodes, lambda x: x[receivers])
        parts = [(edges, None), *ends, (graphs, to_edges)]
        hidden = relu(dense_on_rows(net, f"edge {step}", parts, 128, by_hand))
        edges = net.dense(f"edge out {step}", hidden, 64)
        received = jax.ops.segment_sum(edges, receivers, 960) / 8
        parts = [(nodes, None), (received, None), (graphs, to_nodes)]
        nodes = relu(dense_on_rows(net, f"node {step}", parts, 128, by_hand))
        pooled = jax.ops.segment_sum(nodes, to_nodes(jnp.arange(32)), 32) / 30
        graphs = net.mlp(f"graph {step}", concat(graphs, pooled), 128, 128)
    return graphs


def graph_sage(net: Net, by_hand: bool) -> Array:
    """GraphSAGE (Hamilton et al., 2017), which pools a layer's output over sampled neighbours."""
    x = net.input("nodes", 2000, 128)
    for layer, count in enumerate([25, 10]):
        sampled = net.indices(f"sampled {layer}", 2000, 2000, count)
        hidden = relu(net.dense(f"pool {layer}", x if by_hand else x[sampled], 256))
        pooled = (hidden[sampled] if by_hand else hidden).max(1)
        x = relu(net.dense(f"mix {layer}", concat(x, pooled), 256))
    return net.dense("out", x, 41)


def dgcnn(net: Net, by_hand: bool) -> Array:
    """DGCNN (Wang et al., 2019), whose edges hold differences. The neighbours are given."""
    x, stages = net.input("points", 2, 512, 3), []
    for layer, width in enumerate([64, 64, 128, 256]):
        others = partial(at_neighbours, net.indices(f"neighbours {layer}", 512, 2, 512, 20))
        kernel = net.kernel(f"edge {layer}", 2 * x.shape[-1], width)
        if by_hand:
            far, near = jnp.split(kernel, 2)
            edges = others(x @ far) + (x @ (near - far))[:, :, None]
        else:
            edges = concat(others(x) - for_each(20, x), for_each(20, x)) @ kernel
        x = leaky_relu(net.norm(f"norm {layer}", edges, (0, 1, 2)), 0.2).max(2)
        stages.append(x)
    return net.mlp("out", relu(net.dense("all", concat(*stages), 1024)).max(1), 512, 40)


def enlarged(x: Array, factor: int) -> Array:
    for axis in range(1, x.ndim - 1):
        x = jnp.repeat(x, factor, axis)
    return x


def up_conv(
    net: Net, name: str, x: Array, factor: int, taps: int, width: int, by_hand: bool
) -> Array:
    kernel = net.kernel(name, *[taps] * (x.ndim - 2), x.shape[-1], width)
    if by_hand:
        return twins.convolve_upsampled(x, kernel, factor) + net.bias(name, width)
    return convolve(enlarged(x, factor), kernel) + net.bias(name, width)


def u_net(net: Net, by_hand: bool) -> Array:
    """U-Net (Ronneberger et al., 2015) with nearest upsampling, as in Keras's examples."""
    x, skips = net.input("image", 2, 64, 64, 3), []
    for width in (32, 64, 128):
        skips.append(relu(net.conv(f"down {width}", x, 3, width)))
        x = lax.reduce_window(skips[-1], -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")
    x = relu(net.conv("middle", x, 3, 256))
    for skip in reversed(skips):
        width = skip.shape[-1]
        kernel = net.kernel(f"up {width}", 3, 3, x.shape[-1] + width, width)
        if by_hand:
            far, near = jnp.split(kernel, [x.shape[-1]], 2)
            x = relu(twins.convolve_upsampled(x, far, 2) + convolve(skip, near))
        else:
            x = relu(convolve(concat(enlarged(x, 2), skip), kernel))
    return net.conv("out", x, 1, 4)


def sn_gan(net: Net, by_hand: bool) -> Array:
    """The residual generator of SN-GAN (Miyato et al., 2018)."""
    x = net.dense("start", net.input("noise", 8, 128), 16 * 128).reshape(8, 4, 4, 128)
    for stage in range(3):
        y = relu(net.norm(f"first {stage}", x, (0, 1, 2)))
        y = up_conv(net, f"up {stage}", y, 2, 3, 128, by_hand)
        y = net.conv(f"conv {stage}", relu(net.norm(f"second {stage}", y, (0, 1, 2))), 3, 128)
        x = y + up_conv(net, f"skip {stage}", x, 2, 1, 128, by_hand)
    return jnp.tanh(net.conv("out", relu(net.norm("last", x, (0, 1, 2))), 3, 3))


def wave_gan(net: Net, by_hand: bool) -> Array:
    """The generator of WaveGAN (Donahue et al., 2019), in its form with nearest upsampling."""
    x = net.dense("start", net.input("noise", 8, 100), 16 * 256).reshape(8, 16, 256)
    for width in (128, 64, 32, 16, 1):
        x = up_conv(net, f"up {width}", relu(x), 4, 25, width, by_hand)
    return jnp.tanh(x)


def voxel_decoder(net: Net, by_hand: bool) -> Array:
    """The decoder of 3D-R2N2 (Choy et al., 2016), with nearest upsampling."""
    x = net.weight("state", 2, 4, 4, 4, 64)
    for width in (64, 32):
        x = leaky_relu(up_conv(net, f"up {width}", x, 2, 3, width, by_hand))
        x += leaky_relu(net.conv(f"conv {width}", x, 3, width))
    return net.conv("out", x, 3, 2)


def contact_map(net: Net, by_hand: bool) -> Array:
    """A head on all pairs of residues, which starts from an outer sum, as AlphaFold's pairs do."""
    x = net.mlp("encode", net.input("residues", 2, 128, 64), 512, 256)
    left, right = net.dense("left", x, 256)[:, :, None], net.dense("right", x, 256)[:, None]
    kernel = net.kernel("pairs", 256, 128)
    if by_hand:
        pairs = left @ kernel + right @ kernel
    else:
        pairs = (jnp.tile(left, [1, 1, 128, 1]) + jnp.tile(right, [1, 128, 1, 1])) @ kernel
    return net.dense("bins", gelu(pairs), 64)


def guided_denoiser(net: Net, by_hand: bool) -> Array:
    """Classifier-free guidance (Ho and Salimans, 2022), which doubles its input."""
    x = net.input("noisy", 4, 32, 32, 4)
    x = x if by_hand else jnp.concatenate([x, x])
    x = net.conv("in", x, 3, 64)
    x += net.conv("second", silu(net.conv("first", silu(net.norm("norm", x)), 3, 64)), 3, 64)
    x = (jnp.concatenate([x, x]) if by_hand else x) + net.weight("captions", 8, 1, 1, 64)
    x += net.conv("fourth", silu(net.conv("third", silu(net.norm("last", x)), 3, 64)), 3, 64)
    plain, guided = jnp.split(net.conv("out", x, 3, 4), 2)
    return plain + 7.5 * (guided - plain)


NETWORKS = [
    twinned("GRPO on Llama, under scan", grpo_in_a_loop),
    twinned("DPO on Llama", dpo),
    twinned("reward model", reward_model),
    twinned("ProteinMPNN", protein_mpnn),
    twinned("graph network", graph_network),
    twinned("GraphSAGE", graph_sage),
    twinned("DGCNN", dgcnn),
    twinned("U-Net", u_net),
    twinned("SN-GAN", sn_gan),
    twinned("WaveGAN", wave_gan),
    twinned("voxel decoder", voxel_decoder),
    twinned("next token", next_token),
    twinned("contact map", contact_map),
    twinned("guided denoiser", guided_denoiser),
]
