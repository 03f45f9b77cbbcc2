"""Whole published networks at their published widths, on batches small enough for two cores.

They were written after `untile` was tuned. The loss is a squared error, not each paper's own.
"""

import jax
import jax.numpy as jnp
from jax import Array
from jax.nn import relu

from benchmarks.untile.layers import Model, Net, concat


def shared_mlp(net: Net, name: str, x: Array, *widths: int) -> Array:
    """Dense layers, each with batch norm and a relu."""
    for index, width in enumerate(widths):
        x = net.dense(f"{name} {index}", x, width)
        x = relu(net.norm(f"{name} norm {index}", x, tuple(range(x.ndim - 1))))
    return x


def beside_each(points: Array, summary: Array) -> Array:
    return concat(points, jnp.tile(summary[:, None], [1, points.shape[1], 1]))


def pointnet(net: Net) -> Array:
    """PointNet for segmentation (Qi et al., 2017), with both of its alignment networks."""

    def align(name: str, x: Array) -> Array:
        width = x.shape[-1]
        summary = shared_mlp(net, name, x, 64, 128, 1024).max(axis=1)
        change = net.dense(
            f"{name} out", shared_mlp(net, f"{name} head", summary, 512, 256), width**2
        )
        return x @ (jnp.eye(width) + change.reshape(-1, width, width) / width)

    local = shared_mlp(net, "local", align("input", net.input("points", 4, 1024, 3)), 64, 64)
    local = align("feature", local)
    summary = shared_mlp(net, "global", local, 64, 128, 1024).max(axis=1)
    return net.dense(
        "out", shared_mlp(net, "segment", beside_each(local, summary), 512, 256, 128, 128), 50
    )


def point_completion(net: Net) -> Array:
    """PCN (Yuan et al., 2018), which folds a 4x4 grid around each of 1,024 coarse points."""
    local = net.mlp("first", net.input("points", 1, 2048, 3), 128, 256)
    code = net.mlp("second", beside_each(local, local.max(axis=1)), 512, 1024).max(axis=1)
    coarse = net.mlp("coarse", code, 1024, 1024, 3 * 1024).reshape(-1, 1024, 3)
    grid = jnp.tile(net.input("grid", 1, 16, 2), [len(code), 1024, 1])
    centres = jnp.repeat(coarse, 16, axis=1)
    return centres + net.mlp("fold", beside_each(concat(grid, centres), code), 512, 512, 3)


def atlasnet(net: Net) -> Array:
    """AtlasNet (Groueix et al., 2018) as an autoencoder with one patch."""
    summary = shared_mlp(net, "encode", net.input("points", 4, 2500, 3), 64, 128, 1024).max(axis=1)
    code = shared_mlp(net, "code", summary, 1024)
    patch = beside_each(net.input("square", 4, 2500, 2), code)
    return jnp.tanh(net.dense("out", shared_mlp(net, "decode", patch, 1026, 513, 256), 3))


def relation_network(net: Net) -> Array:
    """The relation network for CLEVR (Santoro et al., 2017), from pixels and word embeddings."""
    x = net.input("image", 4, 128, 128, 3)
    for layer in range(4):
        x = relu(
            net.norm(f"norm {layer}", net.conv(f"conv {layer}", x, 3, 24, stride=2), (0, 1, 2))
        )
    cells = concat(x.reshape(4, 64, 24), jnp.tile(net.input("places", 1, 64, 2), [4, 1, 1]))
    question = net.lstm("question", net.weight("words", 4, 20, 32), 128)[:, -1]
    pairs = concat(jnp.repeat(cells, 64, axis=1), jnp.tile(cells, [1, 64, 1]))
    relations = relu(net.mlp("g", beside_each(pairs, question), 256, 256, 256, 256))
    return net.mlp("f", relations.mean(axis=1), 256, 256, 29)


def deep_sdf(net: Net) -> Array:
    """DeepSDF (Park et al., 2019), which reads a shape's code at its first and fifth layers."""
    given = beside_each(net.input("points", 2, 4096, 3), net.weight("codes", 2, 256))
    x = relu(net.mlp("first", given, 512, 512, 512, 512 - 259))
    return jnp.tanh(net.mlp("second", concat(x, given), 512, 512, 512, 512, 1))


def transducer(net: Net) -> Array:
    """The RNN transducer for TIMIT (Graves et al., 2013): three bidirectional layers of 250."""
    x = net.input("speech", 4, 300, 123)
    for layer in range(3):
        x = concat(*(net.lstm(f"listen {layer} {back}", x, 250, back) for back in (False, True)))
    frames, labels = (
        net.dense("frames", x, 250),
        net.lstm("predict", net.input("labels", 4, 40, 61), 250),
    )
    both = concat(
        jnp.tile(frames[:, :, None], [1, 1, 40, 1]), jnp.tile(labels[:, None], [1, 300, 1, 1])
    )
    return jax.nn.log_softmax(net.dense("out", jnp.tanh(net.dense("joint", both, 250)), 62))


def transformer(net: Net, layers: int, shared_heads: int) -> Array:
    """A decoder whose 8 heads of queries share keys and values, most of which are in a cache."""
    x, new, past = net.input("tokens", 2, 8, 256), 8, 504
    visible = jnp.tri(new, past + new, past, bool)

    def heads(name: str, x: Array, count: int) -> Array:
        return net.dense(name, x, count * 32).reshape(2, new, count, 32)

    def attended_to(name: str, x: Array) -> Array:
        cache = net.input(f"past {name}", 2, past, shared_heads, 32)
        everything = jnp.concatenate([cache, heads(name, x, shared_heads)], axis=1)
        return jnp.repeat(everything, 8 // shared_heads, axis=2)

    for layer in range(layers):
        normed = net.norm(f"attention {layer}", x)
        keys, values = attended_to(f"keys {layer}", normed), attended_to(f"values {layer}", normed)
        scores = jnp.einsum("bqhd,bkhd->bhqk", heads(f"queries {layer}", normed, 8), keys)
        weights = jax.nn.softmax(jnp.where(visible, scores / 32**0.5, -1e9))
        attended = jnp.einsum("bhqk,bkhd->bqhd", weights, values).reshape(x.shape)
        x += net.dense(f"mix {layer}", attended, 256)
        hidden = jax.nn.gelu(net.dense(f"up {layer}", net.norm(f"mlp {layer}", x), 1024))
        x += net.dense(f"down {layer}", hidden, 256)
    return x


NETWORKS = [
    Model("PointNet", pointnet),
    Model("PCN", point_completion),
    Model("AtlasNet", atlasnet),
    Model("relation network", relation_network),
    Model("DeepSDF", deep_sdf),
    Model("RNN transducer", transducer),
]
