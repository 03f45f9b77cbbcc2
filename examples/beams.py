"""The beam search that the language models share."""

from collections.abc import Callable

import numpy as np
from jax import Array, lax

import tfops

Cache = list[Array]
Decoder = Callable[[Array, Cache, Array], tuple[Array, Cache]]


def search(
    decode: Decoder, logits: Array, cache: Cache, steps: int, end: int
) -> tuple[Array, Array]:
    """The likeliest continuations found, best first, and their log-probabilities.

    `logits` and each array of `cache` have a row for each beam. `decode` takes each beam's newest
    token, the cache and how many tokens came before, and gives the next logits and cache.
    """
    beams, words = tfops.unstack(tfops.shape(logits))
    stay_ended = tfops.one_hot(end, words, 0.0, -np.inf)

    def step(state: tuple, position: Array) -> tuple[tuple, None]:
        text, scores, logits, cache = state
        ended = tfops.reduce_any(tfops.equal(text, end), axis=1, keepdims=True)
        totals = scores[:, None] + tfops.where(ended, stay_ended, tfops.nn.log_softmax(logits))
        scores, best = tfops.math.top_k(tfops.reshape(totals, [-1]), beams)
        text, *cache = (tfops.gather(x, best // words) for x in (text, *cache))
        chosen = tfops.expand_dims(best % words, 1)
        logits, cache = decode(chosen, cache, position)
        text = tfops.where(tfops.equal(tfops.range(steps), position), chosen, text)
        return (text, scores, logits[:, 0], cache), None

    # The beams start out alike, so only the first is alive.
    state = tfops.fill([beams, steps], -1), tfops.one_hot(0, beams, 0.0, -np.inf), logits, cache
    (text, scores, _, _), _ = lax.scan(step, state, tfops.range(steps))
    return text, scores
