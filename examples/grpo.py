"""Times a GRPO step (Shao et al., 2024) on GPT-2, with and without `tfops.untile`.

GRPO scores several answers to one prompt, and the usual code copies the prompt before each. Under
`untile` the same code takes the prompt through the model once.
"""

import argparse
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

import tfops
from timing import report_gain

Weights = Mapping[str, Array]

PROMPT = """Answer each question in one sentence, and show the sum that you used.
Question: A baker makes 12 loaves in the morning and 9 in the afternoon. How many does she make?
Answer: She makes 12 + 9 = 21 loaves.
Question: A train has 8 carriages, and each has 40 seats. How many seats does the train have?
Answer: The train has 8 * 40 = 320 seats.
Question: A farmer has 30 sheep, sells 11 of them, and then buys 4 more. How many has he now?
Answer:"""
ANSWERS = [
    " He now has 30 - 11 + 4 = 23 sheep, since he sold some and then bought a few more.",
    " The farmer has 30 + 11 + 4 = 45 sheep.",
    " He has 30 - 11 = 19 sheep after the sale, and 19 + 4 = 23 after he buys the others.",
    " He has 30 - 11 - 4 = 15 sheep left on his farm.",
    " There are 23 sheep, because 30 - 11 + 4 = 23.",
    " He has 30 sheep, which is as many as he had before.",
    " The farmer now has 11 + 4 = 15 sheep.",
    " After selling and buying he has 30 - 7 = 23 sheep in all.",
]


class Group(NamedTuple):
    """One prompt and its answers, which are padded on the right."""

    prompt: np.ndarray
    answers: np.ndarray
    lengths: np.ndarray
    rewards: np.ndarray


def gpt2(layers: int, heads: int, weights: Weights, tokens: Array) -> Array:
    """The logits after each token. Nothing here knows that the sequences share a prompt."""

    def dense(name: str, x: Array) -> Array:
        return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def normalise(name: str, x: Array) -> Array:
        return jax.nn.standardize(x) * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    x = weights["wte.weight"][tokens] + weights["wpe.weight"][: tokens.shape[1]]
    for block in (f"h.{layer}" for layer in range(layers)):
        projected = dense(f"{block}.attn.c_attn", normalise(f"{block}.ln_1", x))
        queries, keys, values = tfops.split(projected.reshape(*tokens.shape, 3 * heads, -1), 3, 2)
        attended = jax.nn.dot_product_attention(queries, keys, values, is_causal=True)
        x += dense(f"{block}.attn.c_proj", attended.reshape(x.shape))
        hidden = jax.nn.gelu(dense(f"{block}.mlp.c_fc", normalise(f"{block}.ln_2", x)))
        x += dense(f"{block}.mlp.c_proj", hidden)
    return normalise("ln_f", x) @ weights["wte.weight"].T


def loss(layers: int, heads: int, weights: Weights, group: Group) -> Array:
    prompt, answers, lengths, rewards = group
    tokens = tfops.concat([tfops.tile(prompt[None], [len(answers), 1]), answers], 1)
    logits = gpt2(layers, heads, weights, tokens)[:, len(prompt) - 1 : -1]
    likelihoods = jnp.take_along_axis(jax.nn.log_softmax(logits), answers[..., None], -1)[..., 0]
    is_real = tfops.sequence_mask(lengths, answers.shape[1])
    return -jnp.mean(jax.nn.standardize(rewards) * likelihoods.mean(1, where=is_real))


def pretrained(model: str) -> tuple[int, int, Weights, Group]:
    from gpt2 import load  # The small form runs without the libraries that this needs.

    config, weights, tokenizer = load(model)
    prompt, *answers = (tokenizer.encode(text).ids for text in (PROMPT, *ANSWERS))
    lengths = np.array([*map(len, answers)])
    padded = np.array([np.pad(answer, (0, lengths.max() - len(answer))) for answer in answers])
    group = Group(np.array(prompt), padded, lengths, np.array([" 23" in x for x in ANSWERS], "f"))
    return config.n_layer, config.n_head, weights, group


def small(layers: int = 2, width: int = 256, words: int = 2000) -> tuple[int, int, Weights, Group]:
    """Random weights and tokens."""
    rng = np.random.default_rng(0)
    shapes = {"wte": (words, width), "wpe": (160, width), "ln_f": (width,)}
    for block in (f"h.{layer}" for layer in range(layers)):
        shapes |= {f"{block}.ln_{n}": (width,) for n in (1, 2)}
        sizes = {"attn.c_attn": (1, 3), "attn.c_proj": (1, 1), "mlp.c_fc": (1, 4)}
        for name, (inputs, outputs) in (sizes | {"mlp.c_proj": (4, 1)}).items():
            shapes[f"{block}.{name}"] = inputs * width, outputs * width
    weights = {f"{name}.bias": jnp.zeros(shape[-1]) for name, shape in shapes.items()}
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = jnp.asarray(rng.normal("ln_" in name, 0.02, shape))
    prompt, answers = rng.integers(words, size=128), rng.integers(words, size=(8, 32))
    return layers, 4, weights, Group(prompt, answers, rng.integers(16, 33, 8), rng.random(8))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--model", default="distilbert/distilgpt2", help="a Hub name or a folder")
    choice.add_argument("--small", action="store_true", help="use a small random model instead")
    args = parser.parse_args()
    try:
        layers, heads, weights, group = small() if args.small else pretrained(args.model)
    except (OSError, ValueError) as error:
        parser.error(f"cannot load {args.model!r}: {error}")

    count, length = group.answers.shape
    print(f"\nA GRPO step on {count} answers of {length} tokens after {len(group.prompt)}:")
    written = partial(loss, layers, heads)
    steps = [jax.jit(jax.value_and_grad(f)) for f in (written, tfops.untile(written))]
    (expected, gradients), (found, others) = (step(weights, group) for step in steps)
    print(f"The loss is {expected:.6f} as written, and {found:.6f} untiled.")
    error = max(abs(others[name] - x).max() for name, x in gradients.items())
    largest = max(abs(x).max() for x in gradients.values())
    print(f"The gradients differ by {error / largest:.1e} of the largest.")
    report_gain(*steps, weights, group)


if __name__ == "__main__":
    main()
