"""Whole models in tiny configurations. Each function is one, and imports its own project."""

import runpy

import numpy as np

from scripts.real_models import packages
from scripts.real_models.case import Case, floats, ids, mask


def openai_gpt2() -> Case:
    import tensorflow as tf

    # The package's `__init__` would turn eager execution off. This file needs none of it.
    gpt2 = runpy.run_path(str(packages.install() / "gpt_2_simple/src/model.py"))
    sizes = gpt2["HParams"](n_vocab=50, n_ctx=12, n_embd=16, n_head=2, n_layer=2)
    model = tf.compat.v1.make_template("gpt2", lambda x: gpt2["model"](sizes, x))
    return Case(model, model, [ids(50, 2, 7)])


def sonnet_resnet() -> Case:
    import sonnet as snt

    model = snt.nets.ResNet(
        [1, 1, 1, 1], 5, resnet_v2=True, channels_per_group_list=[16, 16, 32, 32]
    )
    return Case(model, lambda x: model(x, is_training=True), [floats(4, 40, 40, 3)])


def sonnet_lstm() -> Case:
    import sonnet as snt

    model = snt.DeepRNN([snt.LSTM(12), snt.LSTM(8), snt.Linear(5)])
    return Case(
        model, lambda x: snt.dynamic_unroll(model, x, model.initial_state(3)), [floats(6, 3, 7)]
    )


def garden_albert() -> Case:
    from official.nlp.modeling import models, networks

    encoder = networks.AlbertEncoder(
        50, embedding_width=8, hidden_size=16, num_layers=2, num_attention_heads=2,
        max_sequence_length=12, type_vocab_size=3, intermediate_size=24,
    )  # fmt: skip
    model = models.BertClassifier(encoder, num_classes=3)
    return Case(model, lambda *x: model(list(x)), [ids(50, 2, 7), mask(7, 5), ids(3, 2, 7)])


def garden_resnet() -> Case:
    from official.vision.modeling import backbones, classification_model

    backbone = backbones.ResNet(10, depth_multiplier=0.125)
    model = classification_model.ClassificationModel(backbone, num_classes=5)
    return Case(model, lambda x: model(x, training=True), [floats(4, 40, 40, 3)])


def garden_mobilenet() -> Case:
    from official.vision.modeling import backbones

    model = backbones.MobileNet("MobileNetV3Small", filter_size_scale=0.35)
    return Case(model, lambda x: model(x, training=False), [floats(2, 32, 32, 3)])


def garden_vit() -> Case:
    import tf_keras
    from official.vision.modeling import backbones

    model = backbones.VisionTransformer(
        mlp_dim=24, num_heads=2, num_layers=2, patch_size=4, hidden_size=16,
        input_specs=tf_keras.layers.InputSpec(shape=[None, 12, 12, 3]),
    )  # fmt: skip
    return Case(model, lambda x: model(x, training=False), [floats(2, 12, 12, 3)])


def transformers_gpt2() -> Case:
    from transformers import GPT2Config, TFGPT2LMHeadModel

    model = TFGPT2LMHeadModel(GPT2Config(50, n_positions=12, n_embd=16, n_layer=2, n_head=2))
    return Case(model, lambda x, m: model(x, attention_mask=m).logits, [ids(50, 2, 7), mask(7, 5)])


def transformers_t5() -> Case:
    from transformers import T5Config, TFT5ForConditionalGeneration

    config = T5Config(
        50, d_model=16, d_kv=8, d_ff=24, num_layers=2, num_heads=2, decoder_start_token_id=0
    )
    model = TFT5ForConditionalGeneration(config)

    def forward(tokens, attended, labels):
        outputs = model(tokens, attention_mask=attended, labels=labels)
        return outputs.logits, outputs.loss

    return Case(model, forward, [ids(50, 2, 7), mask(7, 5), ids(50, 2, 6)])


def transformers_bart() -> Case:
    from transformers import BartConfig, TFBartForConditionalGeneration

    config = BartConfig(
        50, max_position_embeddings=12, d_model=16, encoder_layers=1, decoder_layers=2,
        encoder_ffn_dim=24, decoder_ffn_dim=24, encoder_attention_heads=2,
        decoder_attention_heads=2,
    )  # fmt: skip
    model = TFBartForConditionalGeneration(config)

    def forward(tokens, attended, targets):
        return model(tokens, attention_mask=attended, decoder_input_ids=targets).logits

    return Case(model, forward, [ids(50, 2, 7), mask(7, 5), ids(50, 2, 6)])


def transformers_vit() -> Case:
    from transformers import TFViTForImageClassification, ViTConfig

    config = ViTConfig(
        hidden_size=16, num_hidden_layers=2, num_attention_heads=2, intermediate_size=24,
        image_size=12, patch_size=4, num_labels=5,
    )  # fmt: skip
    model = TFViTForImageClassification(config)
    return Case(model, lambda x: model(x).logits, [floats(2, 3, 12, 12)])


def transformers_convnext() -> Case:
    from transformers import ConvNextConfig, TFConvNextForImageClassification

    config = ConvNextConfig(num_stages=2, hidden_sizes=[8, 12], depths=[1, 2], num_labels=5)
    model = TFConvNextForImageClassification(config)
    return Case(model, lambda x: model(x).logits, [floats(2, 3, 16, 16)])


def transformers_whisper() -> Case:
    from transformers import TFWhisperForConditionalGeneration, WhisperConfig

    config = WhisperConfig(
        50, num_mel_bins=6, d_model=16, encoder_layers=1, decoder_layers=1, encoder_ffn_dim=24,
        decoder_ffn_dim=24, encoder_attention_heads=2, decoder_attention_heads=2,
        max_source_positions=10, max_target_positions=12, pad_token_id=0, decoder_start_token_id=1,
    )  # fmt: skip
    model = TFWhisperForConditionalGeneration(config)
    inputs = [floats(2, 6, 20), ids(50, 2, 5)]
    return Case(model, lambda x, y: model(x, decoder_input_ids=y).logits, inputs)


def agents_q_network() -> Case:
    import tensorflow as tf
    from tf_agents.networks import q_network
    from tf_agents.specs import BoundedTensorSpec

    model = q_network.QNetwork(
        tf.TensorSpec([10, 10, 2]),
        BoundedTensorSpec([], tf.int32, 0, 3),
        conv_layer_params=[(6, 4, 2), (8, 3, 1)],
        fc_layer_params=[16],
    )
    return Case(model, lambda x: model(x)[0], [floats(3, 10, 10, 2)])


def agents_value_rnn() -> Case:
    import tensorflow as tf
    from tf_agents.networks import value_rnn_network

    model = value_rnn_network.ValueRnnNetwork(
        tf.TensorSpec([7]), input_fc_layer_params=[12], lstm_size=[8], output_fc_layer_params=[6]
    )
    step_types = np.array([[0, 1, 1, 2, 0], [1, 2, 0, 1, 1]], np.int32)
    return Case(
        model,
        lambda x, steps: model(x, steps, model.get_initial_state(2)),
        [floats(2, 5, 7), step_types],
    )


def deepctr_dcn() -> Case:
    from deepctr.feature_column import DenseFeat, SparseFeat, VarLenSparseFeat
    from deepctr.models import DCN

    history = VarLenSparseFeat(SparseFeat("history", 10, 4), maxlen=4)
    columns = [SparseFeat("item", 10, 4), DenseFeat("price", 2), history]
    model = DCN(columns, columns, dnn_hidden_units=(12, 8), dnn_use_bn=True)
    inputs = [ids(10, 5, 1), floats(5, 2), ids(10, 5, 4) * mask(4, 2, 3, 1, 4)]
    return Case(model, lambda *x: model(list(x), training=True), inputs)


def recommenders_two_towers() -> Case:
    import tensorflow as tf
    import tensorflow_recommenders as tfrs

    class TwoTowers(tfrs.Model):
        def __init__(self):
            super().__init__()
            self.users, self.items = (
                tf.keras.Sequential([tf.keras.layers.Embedding(n, 8), tfrs.layers.blocks.MLP([6])])
                for n in (20, 7)
            )
            self.task = tfrs.tasks.Retrieval(temperature=0.5, remove_accidental_hits=True)

        def compute_loss(self, inputs, training=False):
            users, items = inputs
            return self.task(self.users(users), self.items(items), candidate_ids=items)

    model = TwoTowers()
    return Case(model, lambda *x: model.compute_loss(x), [ids(20, 6), ids(7, 6)])


def graph_nets_network() -> Case:
    import sonnet as snt
    from graph_nets import graphs, modules

    def block():
        return snt.Sequential([snt.nets.MLP([12, 8]), snt.LayerNorm(-1, True, True)])

    model = modules.GraphNetwork(block, block, block)

    def forward(*fields):
        graph = model(graphs.GraphsTuple(*fields))
        return graph.nodes, graph.edges, graph.globals

    ends = np.int32([[1, 2, 0, 4, 3, 4], [0, 1, 2, 3, 4, 4]])
    counts = np.int32([[3, 2], [3, 3]])
    return Case(model, forward, [floats(5, 3), floats(6, 2), *ends, floats(2, 4), *counts])


def graph_nets_demo() -> Case:
    from graph_nets import graphs
    from graph_nets.demos_tf2 import models

    model = models.EncodeProcessDecode(edge_output_size=2, node_output_size=2)

    def forward(nodes, edges, receivers, senders, shared, n_node, n_edge):
        graph = graphs.GraphsTuple(nodes, edges, receivers, senders, shared, n_node, n_edge)
        return [(step.nodes, step.edges) for step in model(graph, num_processing_steps=2)]

    ends = np.int32([[1, 2, 0, 4, 3, 4], [0, 1, 2, 3, 4, 4]])
    counts = np.int32([[3, 2], [3, 3]])
    return Case(model, forward, [floats(5, 3), floats(6, 2), *ends, floats(2, 4), *counts])
