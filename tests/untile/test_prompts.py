"""A prompt that several answers share goes once through a causal transformer."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import tfops
from counting import check, noise, saving
from tfops import tf

pytestmark = pytest.mark.usefixtures("quick_compiles")

GROUPS, EACH, PROMPT, ANSWER, WIDTH, HEADS = 2, 4, 32, 8, 64, 4
BATCH, LENGTH = GROUPS * EACH, PROMPT + ANSWER
LOWEST = np.finfo(np.float32).min
PROMPTS, ANSWERS = noise(GROUPS, PROMPT, WIDTH), noise(BATCH, ANSWER, WIDTH)
WEIGHTS = noise(2, WIDTH, 4 * WIDTH) / 8
SHARED = 2.4  # There are 2.5 times fewer tokens.


def repeated(prompts, answers):
    return jnp.concatenate([jnp.repeat(prompts, EACH, 0), answers], 1)


def causal():
    return jnp.tril(jnp.ones((LENGTH, LENGTH), bool))


def masking(weigh):
    def attend(q, k, v):
        weights = weigh(jnp.einsum("bqhd,bkhd->bhqk", q, k) / jnp.sqrt(q.shape[-1]))
        return jnp.einsum("bhqk,bkhd->bqhd", weights.astype(v.dtype), v)

    return attend


def by_where(mask, low=LOWEST):
    return masking(lambda scores: jax.nn.softmax(jnp.where(mask(), scores, low)))


def layer(attend, x, weights):
    q, k, v, gate = jnp.split(jax.nn.standardize(x) @ weights, 4, -1)
    attended = attend(*(each.reshape(*x.shape[:2], HEADS, -1) for each in (q, k, v)))
    return x + attended.reshape(x.shape) * jax.nn.relu(gate)


def unrolled(step, x, weights):
    return step(step(x, weights[0]), weights[1])


def decoder(attend=None, join=repeated, stack=unrolled):
    def run(weights, prompts, answers):
        return stack(
            lambda x, w: layer(attend or by_where(causal), x, w), join(prompts, answers), weights
        )

    return run


def check_shared(function, gain=SHARED, **options):
    check(function, WEIGHTS, PROMPTS, ANSWERS, gain=gain, gradient=True, **options)


def by_hand(scores):
    exponentials = jnp.exp(scores - scores.max(-1, keepdims=True))
    return exponentials / exponentials.sum(-1, keepdims=True)


def rotated(x):
    angles = jnp.arange(LENGTH)[:, None, None] * 0.5 ** jnp.arange(x.shape[-1] // 2)
    cos, sin = (f(jnp.concatenate([angles, angles], -1)) for f in (jnp.cos, jnp.sin))
    first, second = jnp.split(x, 2, -1)
    return x * cos + jnp.concatenate([-second, first], -1) * sin


def heads_in_the_batch(q, k, v):
    q, k, v = (x.swapaxes(1, 2).reshape(BATCH * HEADS, LENGTH, -1) for x in (q, k, v))
    weights = jax.nn.softmax(q @ k.mT / 4 + jnp.triu(jnp.full((LENGTH, LENGTH), -np.inf), 1))
    return (weights @ v).reshape(BATCH, HEADS, LENGTH, -1).swapaxes(1, 2)


PLACES = np.arange(LENGTH)
DISTANCES = PLACES[:, None] - PLACES
ATTENTIONS = {
    "where": by_where(causal),
    "dot_product_attention": lambda q, k, v: jax.nn.dot_product_attention(
        q, k[:, :, :2], v[:, :, :2], is_causal=True
    ),
    "added": masking(lambda s: jax.nn.softmax(s + jnp.where(causal(), 0, -1e9))),
    "multiplied": masking(lambda s: by_hand(s * causal() - 1e10 * (1.0 - causal()))),
    "minus infinity": by_where(causal, -np.inf),
    "softmax's own where": masking(lambda s: jax.nn.softmax(s, where=causal())),
    "a NumPy mask": by_where(lambda: DISTANCES >= 0),
    "a slice of a long mask": by_where(lambda: jnp.tri(2**15, dtype=bool)[:LENGTH, :LENGTH]),
    "a sliding window": by_where(lambda: causal() & ~jnp.tri(LENGTH, k=-6, dtype=bool)),
    "a window by xor": by_where(lambda: causal() ^ jnp.tril(causal(), -6)),
    "a prompt that sees all of itself": by_where(lambda: causal() | (jnp.arange(LENGTH) < PROMPT)),
    "capped and biased": masking(
        lambda s: jax.nn.softmax(jnp.where(causal(), 30 * jnp.tanh(s / 30) - DISTANCES / 8, LOWEST))
    ),
    "rotary": lambda q, k, v: by_where(causal)(rotated(q), rotated(k), v),
    "repeated heads": lambda q, k, v: by_where(causal)(
        q, *(jnp.repeat(x[:, :, :2], 2, 2) for x in (k, v))
    ),
    "heads in the batch": heads_in_the_batch,
    "a jitted softmax": masking(jax.jit(lambda s: jax.nn.softmax(jnp.where(causal(), s, LOWEST)))),
}


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("attend", ATTENTIONS.values(), ids=ATTENTIONS)
def test_each_spelling_of_attention(attend):
    if attend is ATTENTIONS["a slice of a long mask"]:  # As written, it takes a gigabyte.
        assert saving(decoder(attend), WEIGHTS, PROMPTS, ANSWERS) > SHARED
    else:
        check_shared(decoder(attend))


def pairs(prompts, answers):
    return jnp.concatenate([jnp.hstack([prompts, each]) for each in jnp.split(answers, EACH)])


def two_levels(prompts, answers):
    system = jnp.broadcast_to(prompts[0, :16], (BATCH, 16, WIDTH))
    return jnp.concatenate([system, jnp.repeat(prompts[:, 16:], EACH, 0), answers], 1)


def grouped(prompts, answers):
    answers = answers.reshape(GROUPS, EACH, ANSWER, WIDTH)
    prompts = jnp.broadcast_to(prompts[:, None], (GROUPS, EACH, PROMPT, WIDTH))
    return jnp.concatenate([prompts, answers], 2).reshape(BATCH, LENGTH, WIDTH)


JOINS = {
    "tile": lambda prompts, answers: tfops.concat([tfops.tile(prompts, [EACH, 1, 1]), answers], 1),
    "one prompt": lambda prompts, answers: jnp.hstack(
        [jnp.tile(prompts[:1], [BATCH, 1, 1]), answers]
    ),
    "whole sequences, as in DPO": pairs,
    "a system prompt before each question": two_levels,
    "a group axis": grouped,
    "shifted right": lambda *xs: jnp.pad(repeated(*xs), [(0, 0), (1, 0), (0, 0)])[:, :-1],
    "running positions": lambda *xs: repeated(*xs).cumsum(1) / 4,
}


@pytest.mark.heavy
@pytest.mark.parametrize("join", JOINS.values(), ids=JOINS)
def test_each_way_to_share(join):
    check_shared(decoder(join=join))


def scanned(step, x, weights):
    return lax.scan(lambda x, w: (step(x, w), None), x, weights)[0]


STACKS = {
    "scan of checkpoint": lambda step, *xs: scanned(jax.checkpoint(step), *xs),
    "scan": scanned,
    "checkpoint": lambda step, *xs: unrolled(jax.checkpoint(step), *xs),
    "jit": lambda step, *xs: unrolled(jax.jit(step), *xs),
    "a layer and then a scan": lambda step, x, weights: scanned(step, step(x, weights[0]), weights),
}


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("stack", STACKS.values(), ids=STACKS)
def test_layers_in_a_call_or_a_loop(stack):
    check_shared(decoder(stack=stack))


def padded(prompt_mask, mask=lambda keys: causal() & keys, low=LOWEST):
    """The decoder, with masks that are traced."""

    def run(weights, prompts, answers):
        keys = repeated(prompt_mask(prompts[..., 0]), answers[..., 0] > -1)[:, None, None]
        return decoder(by_where(lambda: mask(keys), low))(weights, prompts, answers)

    return run


def on_the_left(x):
    return jnp.arange(PROMPT) >= 3 + (x[:, :1] > 0)


PADDINGS = {
    "only the answers": padded(lambda x: jnp.ones(x.shape, bool)),
    "a constant, on the right": padded(lambda x: np.arange(PROMPT) < np.array([[20], [30]])),
    "each token sees itself": padded(on_the_left, lambda keys: causal() & keys | (DISTANCES == 0)),
    "minus infinity": padded(lambda x: (x > -1) | (np.arange(PROMPT) == 0), low=-np.inf),
}


@pytest.mark.heavy
@pytest.mark.parametrize("function", PADDINGS.values(), ids=PADDINGS)
def test_padding_that_leaves_each_row_a_key(function):
    check_shared(function)


def loud(attend):
    return lambda q, k, v: attend(q * 1e3, k * 1e2, v)


def with_dropout(scores):
    kept = jax.random.bernoulli(jax.random.key(0), 0.9, scores.shape)
    return jnp.where(kept, jax.nn.softmax(jnp.where(causal(), scores, LOWEST)), 0)


UNSHARED = {
    "rows that may be all padding": padded(on_the_left),
    "rows that are all padding": padded(lambda x: np.arange(PROMPT) > np.array([[2], [0]])),
    "no mask": decoder(masking(jax.nn.softmax)),
    "a mask that shows the next token": decoder(by_where(lambda: DISTANCES >= -1)),
    "a mask that hides a row's own token": decoder(by_where(lambda: DISTANCES > 0)),
    "a weak mask": decoder(loud(masking(lambda s: jax.nn.softmax(s - 1e4 * ~causal())))),
    "no softmax": decoder(masking(lambda s: (s - 1e9 * ~causal()) / 1e9)),
    "a softmax over the queries": decoder(
        masking(lambda s: jax.nn.softmax(jnp.where(causal(), s, LOWEST), -2))
    ),
    "a cap after the mask": decoder(
        masking(lambda s: jax.nn.softmax(jnp.tanh(jnp.where(causal(), s, LOWEST))))
    ),
    "smoothed weights": decoder(
        masking(lambda s: jax.nn.softmax(jnp.where(causal(), s, LOWEST)) + 0.01)
    ),
    "dropout": decoder(masking(with_dropout)),
}


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("function", UNSHARED.values(), ids=UNSHARED)
def test_a_prompt_that_may_see_its_answers_is_not_shared(function):
    assert saving(function, WEIGHTS, PROMPTS, ANSWERS) < 1.6
    check(function, WEIGHTS, PROMPTS, ANSWERS, gain=1.01)


def with_a_learnt_bias(weights, prompts, answers):
    attend = masking(lambda s: jax.nn.softmax(s + weights[0, :LENGTH, :LENGTH] - 1e4 * ~causal()))
    return decoder(attend)(weights, prompts, answers)


TRUSTED = {
    "padding on the left": lambda *xs: padded(on_the_left)(*xs)[:, 4:],
    "a weak mask and a learnt bias": with_a_learnt_bias,
}


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("function", TRUSTED.values(), ids=TRUSTED)
def test_masks_that_are_trusted(function):
    assert saving(function, WEIGHTS, PROMPTS, ANSWERS) < 1.7
    check_shared(function, trust_masks=True)


@pytest.mark.heavy
@pytest.mark.parametrize("name", ["no mask", "no softmax", "a mask that shows the next token"])
def test_trust_makes_no_mask_where_there_is_none(name):
    check(UNSHARED[name], WEIGHTS, PROMPTS, ANSWERS, gain=1.01, trust_masks=True)


def test_trust_masks_must_be_a_bool():
    with pytest.raises(TypeError, match="untile: trust_masks must be True or False, but is 'no'"):
        tfops.untile(jnp.sin, trust_masks="no")


@pytest.mark.heavy
def test_scores_that_break_through_their_mask_give_nan():
    function = decoder(lambda q, k, v: ATTENTIONS["added"](q * 1e5, k * 1e5, v))
    assert np.isnan(jax.jit(tfops.untile(function))(WEIGHTS, PROMPTS, ANSWERS)).all()


@pytest.mark.heavy
def test_a_nan_in_one_answer_spoils_that_answer_alone():
    answers = ANSWERS.copy()
    answers[3, 5, 0] = np.nan
    check(lambda *xs: decoder()(*xs)[:, PROMPT:], WEIGHTS, PROMPTS, answers, gain=SHARED)


@pytest.mark.heavy
@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_sixteen_bits_are_as_accurate_as_before(dtype):
    function = decoder(by_where(causal, jnp.finfo(dtype).min))
    args = [jnp.asarray(x, dtype) for x in (WEIGHTS, PROMPTS, ANSWERS)]
    assert saving(function, *args) > SHARED

    def gradient(function, *args):
        return jax.jit(jax.grad(lambda *xs: jnp.sin(function(*xs)).sum()))(*args).astype("float32")

    exact = gradient(function, *(x.astype("float32") for x in args))
    plain, untiled = (
        np.linalg.norm(gradient(f, *args) - exact) for f in (function, tfops.untile(function))
    )
    assert untiled < 1.2 * plain


@pytest.mark.heavy
def test_under_vmap_and_forward_derivatives():
    def measure(function):
        mapped = jax.vmap(lambda answers: function(WEIGHTS, PROMPTS, answers))
        return jax.jit(lambda x: jax.jvp(mapped, [x], [x]))(np.stack([ANSWERS, -ANSWERS]))

    for found, expected in zip(measure(tfops.untile(decoder())), measure(decoder()), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-4 * abs(expected).max())


@pytest.mark.heavy
def test_a_model_of_one_sequence_that_is_mapped():
    def function(weights, prompts, answers):
        def one(x):
            return decoder(join=lambda *_: x[None])(weights, None, None)[0]

        return jax.vmap(one)(repeated(prompts, answers))

    check_shared(function)


@pytest.mark.heavy
@pytest.mark.parametrize("wrap", ["plain", "remat", "scan"])
def test_flax_attention(wrap):
    nn = pytest.importorskip("flax.linen")

    class Layer(nn.Module):
        @nn.compact
        def __call__(self, x, mask):
            return x + nn.MultiHeadDotProductAttention(HEADS)(nn.LayerNorm()(x), mask=mask), None

    class Model(nn.Module):
        @nn.compact
        def __call__(self, x):
            mask = nn.make_causal_mask(x[..., 0])
            if wrap == "scan":
                options = {"variable_axes": {"params": 0}, "split_rngs": {"params": True}}
                return nn.scan(Layer, in_axes=nn.broadcast, length=2, **options)()(x, mask)[0]
            for _ in range(2):
                x, _ = (nn.remat(Layer) if wrap == "remat" else Layer)()(x, mask)
            return x

    variables = jax.jit(Model().init)(jax.random.key(0), repeated(PROMPTS, ANSWERS))
    check(
        lambda *xs: Model().apply(variables, repeated(*xs)),
        PROMPTS,
        ANSWERS,
        gain=SHARED,
        gradient=True,
    )


def in_tensorflow(weights, prompts, answers):
    """As TensorFlow 1's transformers were written, with two-dimensional products."""
    x = tf.concat([tf.repeat(prompts, EACH, axis=0), answers], 1)
    for kernel in tf.unstack(weights):
        centred = x - tf.reduce_mean(x, -1, keepdims=True)
        normed = centred * tf.math.rsqrt(tf.reduce_mean(tf.square(centred), -1, keepdims=True))
        both = tf.reshape(tf.matmul(tf.reshape(normed, [-1, WIDTH]), kernel), [BATCH, LENGTH, -1])
        *qkv, gate = tf.split(both, 4, axis=2)
        q, k, v = (
            tf.transpose(tf.reshape(y, [BATCH, LENGTH, HEADS, -1]), [0, 2, 1, 3]) for y in qkv
        )
        scores = tf.matmul(q, k, transpose_b=True) / tf.sqrt(tf.cast(tf.shape(q)[-1], tf.float32))
        mask = tf.linalg.band_part(tf.ones([LENGTH, LENGTH]), -1, 0)
        scores = scores * mask - 1e10 * (1 - mask)
        weights = tf.exp(scores - tf.reduce_max(scores, -1, keepdims=True))
        attended = tf.matmul(weights / tf.reduce_sum(weights, -1, keepdims=True), v)
        x += tf.reshape(tf.transpose(attended, [0, 2, 1, 3]), tf.shape(x)) * tf.nn.gelu(gate)
    return x


@pytest.mark.heavy
def test_a_tensorflow_model_through_port():
    check_shared(tfops.port(in_tensorflow))


@pytest.mark.heavy
def test_tokens_are_embedded_and_scored():
    prompts, answers = (np.int32(abs(x[..., 0]) * 20) for x in (PROMPTS, ANSWERS))

    def likelihoods(table):
        tokens = repeated(prompts, answers)
        logits = decoder(join=lambda *_: table[tokens])(WEIGHTS, None, None) @ table.T
        return jnp.take_along_axis(jax.nn.log_softmax(logits[:, :-1]), tokens[:, 1:, None], -1)

    check(likelihoods, noise(500, WIDTH) / 8, gain=SHARED, gradient=True)
