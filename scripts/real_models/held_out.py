"""A third of the models, kept for a final measurement. Do not tune tfops on these."""

import numpy as np

from scripts.real_models.case import Case, floats, ids, mask


def sonnet_mlp() -> Case:
    import sonnet as snt

    model = snt.Sequential([snt.Flatten(), snt.nets.MLP([24, 16, 5])])
    return Case(model, model, [floats(4, 6, 6)])


def sonnet_vqvae() -> Case:
    import sonnet as snt
    import tensorflow as tf

    model = snt.Module(name="vqvae")
    model.encoder = snt.Sequential([snt.Conv2D(8, 4, 2), tf.nn.relu, snt.Conv2D(6, 3)])
    model.quantizer = snt.nets.VectorQuantizerEMA(6, 10, commitment_cost=0.25, decay=0.9)
    model.decoder = snt.Sequential(
        [snt.Conv2D(8, 3), tf.nn.relu, snt.Conv2DTranspose(3, 4, stride=2)]
    )

    def forward(images):
        codes = model.quantizer(model.encoder(images), is_training=True)
        return model.decoder(codes["quantize"]), codes["loss"], codes["perplexity"]

    return Case(model, forward, [floats(2, 8, 8, 3)])


def garden_bert() -> Case:
    from official.nlp.modeling import networks

    model = networks.BertEncoder(
        50, hidden_size=16, num_layers=2, num_attention_heads=2, max_sequence_length=12,
        inner_dim=24, type_vocab_size=3,
    )  # fmt: skip
    return Case(model, lambda *x: model(list(x)), [ids(50, 2, 7), mask(7, 5), ids(3, 2, 7)])


def garden_efficientnet() -> Case:
    from official.vision.modeling import backbones

    model = backbones.EfficientNet("b0", se_ratio=0.25, activation="swish")
    return Case(model, lambda x: model(x, training=False), [floats(2, 32, 32, 3)])


def transformers_mpnet() -> Case:
    from transformers import MPNetConfig, TFMPNetForMaskedLM

    config = MPNetConfig(
        50, hidden_size=16, num_hidden_layers=2, num_attention_heads=2, intermediate_size=24
    )
    model = TFMPNetForMaskedLM(config)

    def forward(tokens, attended, labels):
        outputs = model(tokens, attention_mask=attended, labels=labels)
        return outputs.logits, outputs.loss

    return Case(model, forward, [ids(50, 2, 7), mask(7, 5), ids(50, 2, 7, seed=1)])


def agents_actor() -> Case:
    import tensorflow as tf
    from tf_agents.networks import actor_distribution_network
    from tf_agents.specs import BoundedTensorSpec

    model = actor_distribution_network.ActorDistributionNetwork(
        tf.TensorSpec([7]), BoundedTensorSpec([2], tf.float32, -1, 1), fc_layer_params=[16, 12]
    )

    def forward(observations, actions):
        policy, _ = model(observations, step_type=(), network_state=())
        return policy.mean(), policy.log_prob(actions), policy.entropy()

    return Case(model, forward, [floats(4, 7), np.tanh(floats(4, 2))])


def deepctr_fibinet() -> Case:
    from deepctr.feature_column import DenseFeat, SparseFeat
    from deepctr.models import FiBiNET

    columns = [*(SparseFeat(name, 10, 4) for name in "abc"), DenseFeat("price", 2)]
    model = FiBiNET(columns, columns, dnn_hidden_units=(12, 8))
    inputs = [*(ids(10, 5, 1, seed=i) for i in range(3)), floats(5, 2)]
    return Case(model, lambda *x: model(list(x)), inputs)


def deepctr_autoint() -> Case:
    from deepctr.feature_column import DenseFeat, SparseFeat
    from deepctr.models import AutoInt

    columns = [*(SparseFeat(name, 10, 4) for name in "abc"), DenseFeat("price", 2)]
    model = AutoInt(columns, columns, att_layer_num=2, dnn_hidden_units=(12, 8))
    inputs = [*(ids(10, 5, 1, seed=i) for i in range(3)), floats(5, 2)]
    return Case(model, lambda *x: model(list(x)), inputs)


def recommenders_dlrm() -> Case:
    import tensorflow as tf
    import tensorflow_recommenders as tfrs

    class Embeddings(tf.keras.layers.Layer):
        def __init__(self):
            super().__init__()
            self.tables = [tf.keras.layers.Embedding(10, 4) for _ in "ab"]

        def call(self, features):
            return {key: table(features[key]) for key, table in zip("ab", self.tables, strict=True)}

    model = tfrs.experimental.models.Ranking(
        Embeddings(),
        bottom_stack=tfrs.layers.blocks.MLP([8, 4], final_activation="relu"),
        feature_interaction=tfrs.layers.feature_interaction.DotInteraction(),
        top_stack=tfrs.layers.blocks.MLP([8, 1], final_activation="sigmoid"),
    )

    def forward(dense, a, b):
        return model({"dense_features": dense, "sparse_features": {"a": a, "b": b}})

    return Case(model, forward, [floats(5, 3), ids(10, 5), ids(10, 5, seed=1)])
