"""Blocks that take all pairwise distances. The last two are outside the rule's reach."""

import jax
import jax.numpy as jnp
from jax import Array

from benchmarks.untile.layers import Model, Net


def pairs(rows: Array, columns: Array) -> Array:
    """Each row less each column, over any leading axes."""
    ones = [1] * (rows.ndim - 2)
    left = jnp.tile(rows[..., None, :], [*ones, 1, columns.shape[-2], 1])
    return left - jnp.tile(columns[..., None, :, :], [*ones, rows.shape[-2], 1, 1])


def prototypes(net: Net) -> Array:
    """A prototypical network's scores, for 60 classes of 5 shots and 5 queries."""
    centres = net.weight("support", 60, 5, 1600).mean(axis=1)
    return jax.nn.log_softmax(-(pairs(net.weight("queries", 300, 1600), centres) ** 2).mean(-1))


def soft_codebook(net: Net) -> Array:
    """Soft vector quantisation, with the pairs laid out in one long list."""
    codes, latents = net.weight("codes", 512, 64), net.weight("latents", 784, 64)
    differences = jnp.repeat(latents, 512, axis=0) - jnp.tile(codes, [784, 1])
    return jax.nn.softmax(-jnp.square(differences).sum(-1).reshape(784, 512) / 8) @ codes


def translation_scores(net: Net) -> Array:
    """TransE's L1 score of each head and relation against every entity."""
    guesses = net.weight("heads", 48, 100) + net.weight("relations", 48, 100)
    return jnp.abs(pairs(guesses, net.weight("entities", 5000, 100))).sum(-1) / 100


def alignment_costs(net: Net) -> Array:
    """The Euclidean costs between the frames of two batches of spectrograms."""
    differences = pairs(net.weight("made", 6, 180, 80), net.input("real", 6, 200, 80))
    return jax.nn.logsumexp(-jnp.linalg.norm(differences, axis=-1), axis=-1)


def chamfer(net: Net) -> Array:
    """Each point's nearest neighbour in another cloud. Its vectors are too short for the rule."""
    return (
        (pairs(net.weight("made", 2, 1024, 3), net.input("real", 2, 1500, 3)) ** 2).sum(-1).min(-1)
    )


BLOCKS = [
    Model(block.__name__.replace("_", " "), block)
    for block in (prototypes, soft_codebook, translation_scores, alignment_costs, chamfer)
]
