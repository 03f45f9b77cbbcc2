"""The blocks on which `untile` was tuned. Each is followed by the same block, rewritten by hand."""

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.nn import relu, softmax

from benchmarks.untile.layers import Model, Net, concat, constant_image, convolve


def global_feature(net: Net) -> Array:
    local, summary = net.weight("local", 8, 1024, 64), net.weight("summary", 8, 1, 1024)
    return relu(net.dense("out", concat(local, jnp.tile(summary, [1, 1024, 1])), 512))


def global_feature_by_hand(net: Net) -> Array:
    near, far = jnp.split(net.weight("out"), [64])
    return relu(net.weight("local") @ near + (net.weight("summary") @ far + net.bias("out", 512)))


def all_pairs(net: Net) -> Array:
    cells, question = net.weight("cells", 4, 64, 26), net.weight("question", 4, 1, 1, 128)
    rows, columns = (
        jnp.tile(cells[:, :, None], [1, 1, 64, 1]),
        jnp.tile(cells[:, None], [1, 64, 1, 1]),
    )
    pairs = concat(rows, columns, jnp.tile(question, [1, 64, 64, 1]))
    return relu(net.dense("out", pairs, 256)).sum((1, 2)) / 4096


def all_pairs_by_hand(net: Net) -> Array:
    cells, (first, second, third) = net.weight("cells"), jnp.split(net.weight("out"), [26, 52])
    rows = (cells @ first)[:, :, None] + net.weight("question") @ third + net.bias("out", 256)
    return relu(rows + (cells @ second)[:, None]).sum((1, 2)) / 4096


def interest_attention(net: Net) -> Array:
    items = net.weight("items", 256, 50, 64)
    query = jnp.tile(net.weight("query", 256, 1, 64), [1, 50, 1])
    return jax.nn.sigmoid(net.dense("out", concat(query, items, query - items, query * items), 80))


def interest_attention_by_hand(net: Net) -> Array:
    items, query, (first, rest) = (
        net.weight("items"),
        net.weight("query"),
        jnp.split(net.weight("out"), [64]),
    )
    shared = query @ first + net.bias("out", 80)
    return jax.nn.sigmoid(concat(items, query - items, query * items) @ rest + shared)


def transducer_joint(net: Net) -> Array:
    frames = jnp.tile(net.weight("frames", 4, 100, 1, 256), [1, 1, 30, 1])
    labels = jnp.tile(net.weight("labels", 4, 1, 30, 256), [1, 100, 1, 1])
    return jnp.tanh(net.dense("out", concat(frames, labels), 256))


def transducer_joint_by_hand(net: Net) -> Array:
    first, second = jnp.split(net.weight("out"), 2)
    return jnp.tanh(
        net.weight("frames") @ first + (net.weight("labels") @ second + net.bias("out", 256))
    )


def grouped_decoding(net: Net) -> Array:
    keys, values = (jnp.repeat(net.weight(name, 4, 4, 1024, 64), 8, axis=1) for name in "kv")
    weights = softmax(jnp.einsum("bhd,bhkd->bhk", net.weight("q", 4, 32, 64), keys) / 8)
    return jnp.einsum("bhk,bhkd->bhd", weights, values)


def grouped_decoding_by_hand(net: Net) -> Array:
    queries = net.weight("q").reshape(4, 4, 8, 64)
    weights = softmax(jnp.einsum("bhgd,bhkd->bhgk", queries, net.weight("k")) / 8)
    return jnp.einsum("bhgk,bhkd->bhgd", weights, net.weight("v")).reshape(4, 32, 64)


def tiled_weights(net: Net) -> Array:
    return net.weight("x", 64, 16, 256) @ jnp.tile(net.kernel("w", 256, 256), [64, 1, 1])


def tiled_weights_by_hand(net: Net) -> Array:
    return net.weight("x") @ net.weight("w")


def latent_over_pixels(net: Net) -> Array:
    latent = jnp.tile(net.weight("latent", 8, 1, 1, 128), [1, 32, 32, 1])
    return relu(net.conv("out", concat(net.weight("image", 8, 32, 32, 16), latent), 3, 64))


def latent_over_pixels_by_hand(net: Net) -> Array:
    near, far = jnp.split(net.weight("out"), [16], axis=2)
    shared = constant_image(net.weight("latent"), far, 32)
    return relu(convolve(net.weight("image"), near) + shared + net.bias("out", 64))


def normed_queries(net: Net, copies: int = 32) -> Array:
    queries = net.norm("norm", jnp.tile(net.weight("queries", 1, 100, 256), [copies, 1, 1]))
    return net.mlp("mlp", queries, 512, 256) + net.weight("context", 32, 100, 256)


def memory_in_a_loop(net: Net, by_hand: bool = False) -> Array:
    memory, mix = net.weight("memory", 4, 128, 256), net.kernel("mix", 256, 256)
    copies = jnp.repeat(memory, 8, axis=0)

    def step(state: Array, _: None) -> tuple[Array, None]:
        if by_hand:
            weights = softmax(jnp.einsum("bgd,btd->bgt", state.reshape(4, 8, 256), memory) / 16)
            context = jnp.einsum("bgt,btd->bgd", weights, memory).reshape(32, 256)
        else:
            weights = softmax(jnp.einsum("bd,btd->bt", state, copies) / 16)
            context = jnp.einsum("bt,btd->bd", weights, copies)
        return jnp.tanh((state + context) @ mix), None

    return lax.scan(step, net.weight("state", 32, 256), length=16)[0]


BLOCKS = [
    Model("global feature beside local ones", global_feature, global_feature_by_hand),
    Model("all pairs and a question", all_pairs, all_pairs_by_hand),
    Model("interest attention", interest_attention, interest_attention_by_hand),
    Model("transducer joint", transducer_joint, transducer_joint_by_hand),
    Model("grouped-query decoding", grouped_decoding, grouped_decoding_by_hand),
    Model("weights tiled over a batch", tiled_weights, tiled_weights_by_hand),
    Model("latent over pixels, 3x3", latent_over_pixels, latent_over_pixels_by_hand),
    Model("normed queries", normed_queries, lambda net: normed_queries(net, copies=1)),
    Model("memory in a loop", memory_in_a_loop, lambda net: memory_in_a_loop(net, by_hand=True)),
]
