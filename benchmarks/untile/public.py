"""Other projects' models, unedited, each beside a twin that has the same weights."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import jraph
import numpy as np
import transformers
from diffusers.models import vae_flax
from jax import Array

from benchmarks.race import noise
from benchmarks.untile import twins
from benchmarks.untile.layers import Model, Net, concat, loss_of


class Case(NamedTuple):
    loss: Callable[..., Array]
    twin: Callable[..., Array]
    args: tuple[Any, ...]


def _grpo(whole: Any, body: Any, name: str, head: Callable[[Any], Array]) -> Case:
    """Eight answers of 32 tokens after each of two prompts of 128. The twin uses the cache."""
    rng = np.random.default_rng(0)
    tokens = (rng.integers(2000, size=shape, dtype=np.int32) for shape in [(2, 128), (16, 32)])

    def loss(params: Any, prompts: Array, answers: Array) -> Array:
        logits = whole(jnp.hstack([jnp.repeat(prompts, 8, 0), answers]), params=params).logits
        return twins.log_likelihoods(logits[:, 127:-1], answers).mean()

    def twin(params: Any, prompts: Array, answers: Array) -> Array:
        def run(tokens: Array, start: int, cache: Any) -> Any:
            places = jnp.broadcast_to(start + jnp.arange(tokens.shape[1]), tokens.shape)
            mask = jnp.ones((len(tokens), 160), np.int32)
            return body(tokens, mask, places, params=params[name], past_key_values=cache)

        first = run(prompts, 0, jax.tree.map(jnp.zeros_like, empty))
        cache = jax.tree.map(lambda x: jnp.repeat(x, 8, 0) if x.ndim else x, first.past_key_values)
        states = twins.before_each_answer_token(first[0], run(answers, 128, cache)[0])
        return twins.log_likelihoods(states @ head(params), answers).mean()

    empty = jax.eval_shape(lambda: body.init_cache(2, 160))
    params = jax.jit(partial(whole.init_weights, input_shape=(1, 1)))(jax.random.key(0))
    return Case(loss, twin, (params, *tokens))


def gpt2(layers: int = 2) -> Case:
    config = transformers.GPT2Config(2000, 256, n_embd=256, n_layer=layers, n_head=4)
    kinds = transformers.FlaxGPT2LMHeadModel, transformers.FlaxGPT2Model
    whole, body = (kind(config, _do_init=False) for kind in kinds)
    return _grpo(whole, body, "transformer", lambda x: x["transformer"]["wte"]["embedding"].T)


def llama() -> Case:
    config = transformers.LlamaConfig(2000, 256, 688, 2, 4, max_position_embeddings=256)
    kinds = transformers.FlaxLlamaForCausalLM, transformers.FlaxLlamaModel
    whole, body = (kind(config, _do_init=False) for kind in kinds)
    return _grpo(whole, body, "model", lambda x: x["lm_head"]["kernel"])


def vae_decoder() -> Case:
    """Stable Diffusion's, at a quarter of its widths."""
    blocks = ("UpDecoderBlock2D",) * 4
    decoder = vae_flax.FlaxDecoder(4, 3, blocks, (32, 64, 128, 128), layers_per_block=2)

    def loss(variables: Any, latents: Array) -> Array:
        return jnp.mean(decoder.apply(variables, latents) ** 2)

    def by_phases(call: Callable[..., Array], args: Any, kwargs: Any, context: Any) -> Any:
        module = context.module
        if not isinstance(module, vae_flax.FlaxUpsample2D) or context.method_name != "__call__":
            return call(*args, **kwargs)
        weights = module.variables["params"]["conv"]
        return twins.convolve_upsampled(*args, weights["kernel"], 2) + weights["bias"]

    def twin(variables: Any, latents: Array) -> Array:
        with nn.intercept_methods(by_phases):
            return loss(variables, latents)

    latents = noise((1, 8, 8, 4))
    return Case(loss, twin, (jax.jit(decoder.init)(jax.random.key(0), latents), latents))


def _graph_network(net: Net, by_hand: bool) -> Array:
    senders, receivers = (net.indices(end, 1000, 8000) for end in ("from", "to"))
    sizes = 50 + net.indices("sizes", 2, 1) * np.resize([10, -10], 20)
    nodes, edges = net.weight("nodes", 1000, 128), net.weight("edges", 8000, 128)
    graph = jraph.GraphsTuple(
        nodes, edges, receivers, senders, net.weight("graphs", 20, 128), sizes, 8 * sizes
    )

    def update(name: str, parts: list[tuple[Array, Any]]) -> Array:
        hidden = jax.nn.relu(twins.dense_on_rows(net, name, parts, 128, by_hand))
        return net.dense(f"{name} out", hidden, 128)

    def as_written(name: str, *xs: Array) -> Array:
        return update(name, [(x, None) for x in xs])

    def to(count: int) -> Callable[[Array], Array]:
        return partial(jnp.repeat, repeats=count * sizes, axis=0, total_repeat_length=count * 1000)

    if not by_hand:
        updates = (partial(as_written, name) for name in ("edge", "node"))
        graph = jraph.GraphNetwork(*updates)(graph)
        return concat(graph.nodes, graph.edges.reshape(1000, -1))
    ends = (nodes, lambda x: x[senders]), (nodes, lambda x: x[receivers])
    edges = update("edge", [(edges, None), *ends, (graph.globals, to(8))])
    sums = ((jax.ops.segment_sum(edges, end, 1000), None) for end in (senders, receivers))
    nodes = update("node", [(nodes, None), *sums, (graph.globals, to(1))])
    return concat(nodes, edges.reshape(1000, -1))


def graph_network() -> Case:
    model: Model = twins.twinned("", _graph_network)
    return Case(*map(loss_of, model[1:]), model.arrays())


CASES = {
    "transformers' GPT-2": gpt2,
    "transformers' Llama": llama,
    "diffusers' VAE decoder": vae_decoder,
    "jraph's GraphNetwork": graph_network,
}
