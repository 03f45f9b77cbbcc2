"""Small models that tile. Each is a loss, written once for any `tile`, and its argument shapes.

The benchmark times the whole jitted gradient with respect to the first argument.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

Tile = Callable[[Array, list[int]], Array]


class Model(NamedTuple):
    name: str
    loss: Callable[..., Array]
    parameters: dict[str, tuple[int, ...]]
    batch: tuple[int, ...]


def token_embedding(tile: Tile, p: dict[str, Any], patches: Array) -> Array:
    batch = len(patches)
    tokens = jnp.concatenate([tile(p["token"], [batch, 1, 1]), patches @ p["embed"]], axis=1)
    tokens = jnp.tanh(tokens + tile(p["positions"], [batch, 1, 1]))
    return jnp.mean(tokens.mean(axis=1) ** 2)


def grouped_query_attention(tile: Tile, p: dict[str, Any], queries: Array) -> Array:
    groups = queries.shape[1] // p["keys"].shape[1]
    keys, values = (tile(p[name], [1, groups, 1, 1]) for name in ("keys", "values"))
    weights = jax.nn.softmax(jnp.einsum("bhqd,bhkd->bhqk", queries, keys) / 8)
    return jnp.mean(jnp.einsum("bhqk,bhkd->bhqd", weights, values) ** 2)


def texture_fit(tile: Tile, p: dict[str, Any], photograph: Array) -> Array:
    return jnp.mean((tile(p["texture"], [12, 12, 1]) - photograph) ** 2)


def upsampling_decoder(tile: Tile, p: dict[str, Any], skip: Array) -> Array:
    features = p["latent"] @ p["mix"]
    upsampled = tile(features[:, :, None, :, None], [1, 1, 2, 1, 2, 1]).reshape(skip.shape)
    return jnp.mean(jax.nn.relu(upsampled + skip) ** 2)


def ray_colours(tile: Tile, p: dict[str, Any], points: Array) -> Array:
    directions = tile(p["directions"], [1, points.shape[1], 1])
    hidden = jax.nn.relu(jnp.concatenate([points, directions], axis=-1) @ p["hidden"])
    return jnp.mean(hidden.mean(axis=1) ** 2)


def point_segmentation(tile: Tile, p: dict[str, Any], points: Array) -> Array:
    local = jax.nn.relu(points @ p["lift"])
    summary = tile(local.mean(axis=1, keepdims=True), [1, points.shape[1], 1])
    return jnp.mean((jnp.concatenate([local, summary], axis=-1) @ p["classes"]) ** 2)


def style_modulation(tile: Tile, p: dict[str, Any], features: Array) -> Array:
    pixels = [1, *features.shape[1:3], 1]
    return jnp.mean(jax.nn.relu(features * tile(p["scale"], pixels) + tile(p["shift"], pixels)))


def relative_bias(tile: Tile, p: dict[str, Any], scores: Array) -> Array:
    weights = jax.nn.softmax(scores + tile(p["bias"], [len(scores), 1, 1, 1]))
    return jnp.mean(weights * scores)


def along_rays(activation: Callable[[Array], Array]) -> Callable[..., Array]:
    """Fourier features and rotary positions have this form, in which the cotangent is costly."""

    def loss(tile: Tile, p: dict[str, Any], depths: Array) -> Array:
        samples = [1, depths.shape[1], 1]
        points = tile(p["origins"], samples) + tile(p["directions"], samples) * depths
        return jnp.mean(activation(3 * points) ** 2)

    return loss


def rays_model(activation: str, rays: int, samples: int, row: int) -> Model:
    return Model(
        f"{activation} along rays, {samples} rows of {row}",
        along_rays(ACTIVATIONS[activation]),
        {"origins": (rays, 1, row), "directions": (rays, 1, row)},
        (rays, samples, row),
    )


ACTIVATIONS = {
    "sine": jnp.sin,
    "erf": jax.lax.erf,
    "gelu": partial(jax.nn.gelu, approximate=False),
    "gelu by tanh": jax.nn.gelu,
}

MODELS = [
    Model(
        "class token and positions",
        token_embedding,
        {"token": (1, 1, 192), "positions": (1, 197, 192), "embed": (48, 192)},
        (64, 196, 48),
    ),
    Model(
        "grouped-query attention",
        grouped_query_attention,
        {"keys": (4, 2, 512, 64), "values": (4, 2, 512, 64)},
        (4, 16, 16, 64),
    ),
    Model("texture fit", texture_fit, {"texture": (64, 64, 3)}, (768, 768, 3)),
    Model(
        "upsampling decoder",
        upsampling_decoder,
        {"latent": (8, 48, 48, 16), "mix": (16, 32)},
        (8, 96, 96, 32),
    ),
    Model(
        "ray colours",
        ray_colours,
        {"directions": (2048, 1, 3), "hidden": (6, 16)},
        (2048, 96, 3),
    ),
    Model(
        "point segmentation",
        point_segmentation,
        {"lift": (3, 64), "classes": (128, 8)},
        (16, 2048, 3),
    ),
    Model(
        "style modulation",
        style_modulation,
        {"scale": (8, 1, 1, 64), "shift": (8, 1, 1, 64)},
        (8, 64, 64, 64),
    ),
    Model("relative attention bias", relative_bias, {"bias": (1, 8, 128, 128)}, (24, 8, 128, 128)),
    *(
        rays_model(activation, rays, 48, row)
        for activation in ACTIVATIONS
        for rays, row in [(10_000, 3), (1000, 64)]
    ),
]

# A prime number of copies cannot be cut into equal slices.
PRIME_COPIES = [
    rays_model(activation, rays, samples, row)
    for activation in ("sine", "gelu")
    for samples in (131, 257)
    for rays, row in [(3000, 3), (200, 64)]
]
