"""Takes a training step for each line that it reads, with whatever `tensorflow` is."""

import contextlib
import sys
from collections.abc import Callable
from typing import Any

from scripts.real_models import packages, sides
from scripts.real_models.case import Case, floats, ids


def _gpt2() -> Case:
    from transformers import GPT2Config, TFGPT2LMHeadModel

    model = TFGPT2LMHeadModel(GPT2Config(4000, n_positions=64, n_embd=256, n_layer=4, n_head=4))
    return Case(model, lambda x: model(x).logits, [ids(4000, 8, 64)])


def _bert() -> Case:
    from official.nlp.modeling import networks

    model = networks.BertEncoder(4000, 192, 3, num_attention_heads=3, inner_dim=768)
    tokens = ids(4000, 8, 96)
    inputs = [tokens, tokens * 0 + 1, tokens % 2]
    return Case(model, lambda *x: model(list(x))[0], inputs)


def _resnet() -> Case:
    from official.vision.modeling import backbones

    model = backbones.ResNet(18, depth_multiplier=0.25)
    return Case(model, lambda x: model(x, training=True)["5"], [floats(16, 64, 64, 3)])


def _vit() -> Case:
    from transformers import TFViTModel, ViTConfig

    sizes = {"hidden_size": 128, "intermediate_size": 512, "image_size": 64, "patch_size": 8}
    model = TFViTModel(ViTConfig(num_hidden_layers=4, num_attention_heads=4, **sizes))
    return Case(model, lambda x: model(x).pooler_output, [floats(16, 3, 64, 64)])


def _lstm() -> Case:
    import sonnet as snt

    model = snt.DeepRNN([snt.LSTM(256), snt.LSTM(256), snt.Linear(64)])
    unroll = lambda x: snt.dynamic_unroll(model, x, model.initial_state(32))[0]  # noqa: E731
    return Case(model, unroll, [floats(40, 32, 64)])


def _xdeepfm() -> Case:
    from deepctr.feature_column import SparseFeat
    from deepctr.models import xDeepFM

    columns = [SparseFeat(f"field_{i}", 1000, 16) for i in range(12)]
    model = xDeepFM(columns, columns, cin_layer_size=(64, 64))
    return Case(model, lambda *x: model(list(x)), [ids(1000, 256, 1, seed=i) for i in range(12)])


def _mpnet() -> Case:
    from transformers import MPNetConfig, TFMPNetForMaskedLM

    sizes = {"hidden_size": 192, "intermediate_size": 768, "num_attention_heads": 3}
    model = TFMPNetForMaskedLM(MPNetConfig(4000, num_hidden_layers=3, **sizes))
    return Case(model, lambda x: model(x).logits, [ids(4000, 8, 64)])


def _efficientnet() -> Case:
    from official.vision.modeling import backbones

    model = backbones.EfficientNet("b0", se_ratio=0.25, activation="swish")
    return Case(model, lambda x: model(x, training=False)["5"], [floats(8, 64, 64, 3)])


def _mlp() -> Case:
    import sonnet as snt

    model = snt.nets.MLP([1024, 1024, 512, 10])
    return Case(model, model, [floats(512, 784)])


def _autoint() -> Case:
    from deepctr.feature_column import SparseFeat
    from deepctr.models import AutoInt

    columns = [SparseFeat(f"field_{i}", 1000, 16) for i in range(16)]
    model = AutoInt(columns, columns)
    return Case(model, lambda *x: model(list(x)), [ids(1000, 512, 1, seed=i) for i in range(16)])


TUNED_ON: dict[str, Callable[[], Case]] = {
    "transformers' GPT-2": _gpt2,
    "transformers' ViT": _vit,
    "Model Garden's BERT": _bert,
    "Model Garden's ResNet-18": _resnet,
    "Model Garden's EfficientNet": _efficientnet,
    "Sonnet's LSTM": _lstm,
    "DeepCTR's xDeepFM": _xdeepfm,
}
HELD_OUT: dict[str, Callable[[], Case]] = {
    "transformers' MPNet": _mpnet,
    "Sonnet's MLP": _mlp,
    "DeepCTR's AutoInt": _autoint,
}


def _step(model: str, contender: str) -> Callable[[], Any]:
    import tensorflow as tf

    case = (TUNED_ON | HELD_OUT)[model]()
    inputs = [tf.constant(x) for x in case.inputs]
    target = tf.constant(floats(*case.forward(*inputs).shape))
    weights = list(case.model.trainable_variables)
    for weight in weights:  # The same on both sides, in whichever order they are listed.
        weight.assign(0.05 * floats(*weight.shape))
    optimizer = tf.keras.optimizers.Adam(1e-4)

    @tf.function(jit_compile=contender != "tf.function")
    def step(target: Any, *inputs: Any) -> Any:
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean((case.forward(*inputs) - target) ** 2)
        optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights, strict=True))
        return loss

    def finished_step() -> Any:
        loss = step(target, *inputs)
        optimizer.iterations.numpy()
        return loss

    return finished_step


if __name__ == "__main__":
    packages.neutralise()
    with contextlib.redirect_stdout(sys.stderr):
        step = _step(*sys.argv[1:])
    sides.confirm()
    for _ in sys.stdin:
        print(float(step()), flush=True)
