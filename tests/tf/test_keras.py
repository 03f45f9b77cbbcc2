"""Layers, functional models and weights of `tf.keras`."""

import collections
import pickle

import jax
import jax.numpy as jnp
import keras
import numpy as np
import optax
import pytest

import tfops
from tfops import tf
from tfops.tf.keras import layers

X = np.linspace(-1, 1, 12, dtype=np.float32).reshape(4, 3)


class Scale(layers.Layer):
    def build(self, input_shape):
        self.factor = self.add_weight("factor", input_shape.as_list()[-1:], initializer="ones")
        self.shift = tf.Variable(tf.zeros(input_shape[-1:]), name="shift")

    def call(self, x):
        return x * self.factor + self.shift + 0.0 * x.get_shape().as_list()[-1]


class Sees(layers.Layer):
    """Keeps the arguments of its last call."""

    def call(self, x, other=None, **kwargs):
        vars(self)["seen"] = x, other, kwargs
        return x


def test_a_layer_takes_and_gives_tensors_or_else_arrays():
    for layer in (Scale(), layers.Dense(3)):
        assert type(layer(tf.constant(X))) is type(layer(X)) is tf.Tensor
        assert isinstance(layer(jnp.asarray(X)), jax.Array)
        assert layer(X.astype(np.float64)).dtype == tf.float32


def test_weights_are_variables_of_both_kinds_with_their_scopes_in_their_names():
    class Outer(layers.Layer):
        def __init__(self):
            super().__init__(True, "outer/part")
            self.scale, self.attend = Scale(name="scale"), layers.MultiHeadAttention(1, 2, name="m")

        def call(self, x):
            return self.attend(self.scale(x)[None], x[None])

    (layer := Outer())(X)
    names = [each.name.removeprefix("outer/part/") for each in layer.weights]
    assert names[:3] == ["scale/factor:0", "scale/shift:0", "m/query/kernel:0"]
    assert layer.name == "outer/part"
    for each in layer.weights:
        assert isinstance(each, tf.Variable)
        assert isinstance(each, keras.Variable)
        assert each.dtype.is_floating
        assert each.shape.as_list() == [*each.numpy().shape]


def test_an_explicit_build_takes_the_open_name_scope():
    with tf.name_scope("model"), tf.name_scope("head"):
        (layer := layers.Dense(2)).build(tf.TensorShape([None, 3]))
    assert layer.kernel.name == "model/head/kernel:0"
    assert layer.compute_output_shape([5, 3]).as_list() == [5, 2]


def test_variables_in_lists_and_modules_are_tracked_even_if_made_late():
    class Late(layers.Layer):
        def __init__(self):
            super().__init__()
            self.found, self.module = [], tf.Module()

        def call(self, x):
            if not self.found:
                self.module.first = tf.Variable(1.0, name="first")
                self.found.append(tf.Variable(2.0, name="second"))
                self.dense = layers.Dense(1, use_bias=False)
            return self.dense(x) * self.found[0]

    (layer := Late())(X)
    names = [each.name.rpartition("/")[2] for each in layer.trainable_variables]
    assert names == ["first:0", "second:0", "kernel:0"]


def test_call_gets_the_arguments_themselves():
    """A decoder keeps its cache in a dictionary that the caller holds."""
    layer, cache, x = Sees(), {"keys": tf.zeros([2]), "step": 3}, tf.constant(X)
    assert layer(x, cache, shape=(size := tf.shape(x)), mode="fast") is x
    assert layer.seen[1] is cache
    assert layer.seen[2]["shape"] is size
    assert layer.seen[2]["mode"] == "fast"
    only_tensors = {"keys": tf.zeros([2])}
    layer(x, only_tensors)
    assert layer.seen[1] is only_tensors


def test_a_result_keeps_its_own_type():
    class Result(collections.OrderedDict):
        pass

    class Gives(layers.Layer):
        def call(self, x):
            return Result(value=x, label="x")

    assert type(Gives()(X)) is Result
    state, apply = tfops.purify([], lambda x: Result(value=2 * x))
    np.testing.assert_array_equal(jax.jit(apply)(state, X)[0]["value"], 2 * X)


def test_training_reaches_inner_layers_as_in_keras_2():
    class Pair(layers.Layer):
        def __init__(self):
            super().__init__()
            self.first, self.second, self.plain = Sees(), Sees(), keras.layers.Dropout(0.5)

        def call(self, x, training=True):
            return self.plain(self.second(self.first(x, training=False)))

    pair = Pair()
    assert np.any(pair(X) == 0)
    assert [pair.first.seen[2], pair.second.seen[2]] == [{"training": False}, {"training": True}]
    np.testing.assert_array_equal(pair(X, False), X)
    assert np.any(layers.Dropout(0.5)(X, True) == 0)


def test_a_mask_reaches_a_layer_that_has_several_arguments():
    embedded = layers.Embedding(5, 2, mask_zero=True)(tf.constant([[1, 2, 0]], tf.int64))
    (layer := Sees()).supports_masking = True
    layer(embedded, tf.zeros([1]))
    np.testing.assert_array_equal(layer.seen[2]["mask"], [[True, True, False]])
    np.testing.assert_array_equal(embedded._keras_mask, [[True, True, False]])
    del embedded._keras_mask
    layer(embedded)
    assert layer.seen[2] == {}


@pytest.mark.parametrize("compiled", [False, True])
def test_a_tape_sees_inside_layers(compiled):
    stack = [layers.Dense(3, "tanh"), layers.BatchNormalization(), Scale()]
    model = tf.keras.Sequential([*stack, layers.RepeatVector(2), layers.LSTM(2, tf.tanh)])

    def gradients(x):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(model(x, training=True) ** 2)
        return tape.gradient(loss, model.trainable_variables)

    found = (tf.function(gradients, jit_compile=True) if compiled else gradients)(X)
    assert np.all(stack[1].moving_variance.numpy() < 1)
    state, apply = tfops.purify(model)
    loss = lambda weights: jnp.sum(apply(state | {"trainable": weights}, X, True)[0] ** 2)  # noqa: E731
    expected = jax.jit(jax.grad(loss))(state["trainable"])
    for gradient, weight in zip(found, model.trainable_variables, strict=True):
        np.testing.assert_allclose(gradient, expected[weight.path], atol=1e-5)


def test_purify_gives_back_batch_statistics_and_trains_with_optax():
    model = tf.keras.Sequential([layers.BatchNormalization(momentum=0.5), layers.Dense(1)])
    model(X)
    before = model.get_weights()
    state, apply = tfops.purify(model)

    def loss(weights):
        y, new = apply(state | {"trainable": weights}, X + 2, training=True)
        return jnp.mean(y**2), new

    gradients, new = jax.jit(tfops.untile(jax.grad(loss, has_aux=True)))(state["trainable"])
    stepped = optax.apply_updates(state["trainable"], jax.tree.map(lambda g: -0.1 * g, gradients))
    assert loss(stepped)[0] < loss(state["trainable"])[0]
    mean = new["non_trainable"][model.layers[0].moving_mean.path]
    np.testing.assert_allclose(mean, 0.5 * (X + 2).mean(0), rtol=1e-6)
    for old, now in zip(before, model.get_weights(), strict=True):
        np.testing.assert_array_equal(old, now)


def test_the_key_of_purify_decides_dropout():
    (layer := layers.Dropout(0.5))(X)
    state, apply = tfops.purify(layer, random=True)
    draw = jax.jit(lambda seed: apply(jax.random.key(seed), state, X, training=True)[0])
    np.testing.assert_array_equal(draw(0), draw(0))
    assert np.any(draw(0) != draw(1))


@pytest.mark.parametrize("make", [Scale, lambda: layers.Dense(2)])
def test_jit_refuses_a_layer_whose_weights_it_would_freeze(make):
    (layer := make())(X)
    with pytest.raises(TypeError, match="purify"):
        jax.jit(lambda x: layer(x))(X)
    with pytest.raises(TypeError, match="purify"):
        jax.jit(lambda x: jnp.sum(x) * layer.weights[0])(X)


def test_mixed_precision_keeps_the_weights_in_float32():
    layer, optimizer = layers.Dense(1, dtype="mixed_bfloat16"), tf.keras.optimizers.SGD(1e-4)
    layer(X)
    before = layer.kernel.numpy()

    @tf.function(jit_compile=True)
    def step():
        optimizer.minimize(lambda: tf.reduce_sum(layer(X + 1)), layer.trainable_variables)

    step()
    np.testing.assert_allclose(before - layer.kernel.numpy(), 1e-4 * (X + 1).sum(0)[:, None], 0.02)


def test_added_losses_are_those_of_the_last_call():
    class Penalised(layers.Layer):
        def call(self, x):
            self.add_loss(tf.reduce_sum(x))
            return x

    model = tf.keras.Sequential([Penalised(), layers.Dense(1, bias_regularizer="l2")])
    with tf.GradientTape():
        model(X + 5)
    model(X + 1)
    np.testing.assert_allclose(model.losses, [12, 0], rtol=1e-6)


def symbolic_model():
    x = tf.keras.Input([None, 6], name="x")
    shape = tf.shape(x)
    y = tf.reshape(Scale()(x), [shape[0], shape[1], 2, 3])
    first, second = tf.unstack(tf.cast(y, tf.float32) * tf.constant(2.0), axis=2)
    y = layers.Lambda(halve)(tf.tile(first, [1, 1, 2])[:, : shape[1] - 1, ::2] + second[:, 1:])
    assert (y.shape.as_list(), y.dtype) == ([None, None, 3], tf.float32)
    return tf.keras.Model(x, tf.where(y == 0, 1.0, y))


def halve(x):
    return x / x.shape.with_rank(3)[-1] * 1.5


def test_ops_on_symbolic_tensors_run_and_are_saved(tmp_path):
    model, x = symbolic_model(), np.arange(1, 37, dtype=np.float32).reshape(2, 3, 6)
    expected = np.tile(x[..., :3], 2)[:, :2, ::2] + x[:, 1:, 3:]
    np.testing.assert_allclose(model(x), expected, rtol=1e-6)
    np.testing.assert_allclose(tf.function(model, jit_compile=True)(x), expected, rtol=1e-6)
    model.weights[0].assign(2 * tf.ones(6))
    model.save(path := tmp_path / "model.keras")
    loaded = tf.keras.models.load_model(path, {"Scale": Scale, "halve": halve})
    np.testing.assert_allclose(loaded(x), 2 * expected, rtol=1e-6)


def test_a_file_can_name_only_an_op():
    config = keras.saving.serialize_keras_object(tf.keras.Model(x := layers.Input([1]), tf.abs(x)))
    config["config"]["layers"][1]["config"]["path"] = "print"
    with pytest.raises(TypeError, match="'print' is not an op"):
        keras.saving.deserialize_keras_object(config)


def test_a_subclass_may_be_a_functional_model_and_others_stay_as_they_are():
    class Graph(tf.keras.Model):
        def __init__(self):
            self.width = 2
            x = layers.Input(3)
            super().__init__(inputs=x, outputs={"y": tf.nn.relu(layers.Dense(self.width)(x))})

    class Plain(tf.keras.Model):
        def call(self, x):
            return -x

    assert [Graph()(X)["y"].shape for _ in range(2)] == [[4, 2]] * 2
    np.testing.assert_array_equal(Plain()(X), -X)


def test_a_sequential_without_an_input_takes_any_length():
    model = tf.keras.Sequential([layers.Dense(2)])
    assert [model(tf.ones([1, n, 3])).shape[1] for n in (2, 5)] == [2, 5]
    assert tf.keras.Sequential([layers.Dense(2, input_shape=(3,))]).output_shape == (None, 2)


class Whole(tf.keras.Model):
    def __init__(self, width=4, **kwargs):
        super().__init__(**kwargs)
        self.hidden = [layers.Dense(width, tf.nn.relu), Scale()]
        self.module = tf.Module()
        self.module.gain = tf.Variable(1.0)

    def call(self, x):
        for layer in self.hidden:
            x = layer(x)
        return tf.reduce_sum(x, 1, keepdims=True) * self.module.gain


def test_a_subclassed_model_is_saved_whole(tmp_path):
    (model := Whole(5))(X)
    model.set_weights([each + 0.5 for each in model.get_weights()])
    model.save(path := tmp_path / "model.keras")
    np.testing.assert_array_equal(tf.keras.models.load_model(path, {"Whole": Whole})(X), model(X))


def test_a_model_that_cannot_be_traced_is_saved_with_the_layers_that_its_call_made(tmp_path):
    class Lazy(tf.keras.Model):
        def call(self, x):
            x = x if tf.reduce_sum(x) > 0 else -x
            self._hidden = getattr(self, "_hidden", None) or layers.Dense(2)
            return self._hidden(x)

    (model := Lazy()).predict(X, verbose=0)
    model.save(path := tmp_path / "model.keras")
    np.testing.assert_array_equal(tf.keras.models.load_model(path, {"Lazy": Lazy})(X), model(X))


def test_given_weights_hold_from_the_first_call():
    np.testing.assert_array_equal(layers.Dense(3, use_bias=False, weights=[np.eye(3)])(X), X)


def test_a_frozen_layer_freezes_the_variables_in_its_modules():
    (inner := Whole()).trainable = False
    model = tf.keras.Sequential([inner])
    model(X)
    assert (len(model.trainable_weights), len(model.weights)) == (0, 5)


def test_weights_from_plain_keras_load(tmp_path):
    def make(keras):
        class Model(keras.Model):
            def __init__(self):
                super().__init__()
                self.a, self.z = keras.layers.Dense(2), keras.layers.Dense(1)

            def call(self, x):
                return self.z(self.a(x))

        (model := Model())(X)
        return model

    theirs, ours = make(keras), make(tf.keras)
    theirs.save_weights(path := tmp_path / "model.weights.h5")
    ours.load_weights(path)
    np.testing.assert_array_equal(ours(X), theirs(X))


def test_a_plain_keras_layer_may_use_the_ops():
    class Twice(keras.Layer):
        def build(self, shape):
            self.gain = self.add_weight(shape=(), initializer="ones")

        def call(self, x):
            return tf.tile(x, [1, 2]) * self.gain

    model = keras.Model(x := keras.Input([3]), keras.layers.Dense(1)(Twice()(x)))
    model.compile("sgd", "mse")
    losses = model.fit(X, X[:, :1], epochs=2, verbose=0).history["loss"]
    assert losses[1] < losses[0]
    assert model.layers[1].gain.numpy() != 1


def test_our_layers_may_be_part_of_a_plain_keras_model():
    model = keras.Sequential([keras.Input([3]), Scale(), layers.Dense(1)])
    model.compile("sgd", "mse")
    model.fit(X, X[:, :1] + 3, verbose=0)
    assert np.all(model.layers[0].shift.numpy() != 0)


def test_what_keras_cannot_do_is_refused():
    with pytest.raises(TypeError, match="jax_enable_x64"):
        layers.Dense(1, dtype=tf.float64)(X)
    with pytest.raises(TypeError, match="inside a layer's `call`"):
        tf.keras.Model(x := layers.Input([1]), -x).add_loss(tf.reduce_sum(x))
    with pytest.raises(TypeError, match="Lambda"):
        tf.cond(tf.reduce_sum(x) > 0, lambda: 1, lambda: 2)
    with pytest.raises(TypeError, match=r"tf\.equal"):
        tf.cast(x == -x, tf.int32)
    with pytest.raises(TypeError, match="Keras 2's optimizers"):
        tf.keras.optimizers.Optimizer(name="mine")
    with pytest.raises(TypeError, match="InverseTimeDecay"):
        tf.keras.optimizers.legacy.SGD(decay=0.1)


def test_the_classes_pickle_by_public_names():
    values = [layers.Dense, layers.Layer, tf.keras.Model, tf.keras.optimizers.schedules.CosineDecay]
    stored = pickle.dumps([values, layers.Dense(1).add_weight("w", [2], initializer="ones")])
    assert b"tfops._" not in stored
    classes, weight = pickle.loads(stored)
    assert (classes, weight.numpy().tolist()) == (values, [1, 1])


def test_a_model_from_plain_keras_loads_as_one_of_ours(tmp_path):
    model = keras.Sequential([keras.Input([3]), keras.layers.BatchNormalization(name="norm")])
    model.save(path := tmp_path / "model.keras")
    loaded = tf.keras.models.load_model(path)
    assert isinstance(loaded, tf.keras.Model)
    assert loaded.get_layer("norm").gamma.name.endswith("norm/gamma:0")
    found = loaded(X, training=True)
    assert type(found) is tf.Tensor
    np.testing.assert_array_equal(found, model(X, training=True))


def test_a_convolution_takes_several_batch_axes():
    layer, x = layers.Conv1D(2, 2), np.stack([X, -X])[:, None]
    assert layer(layers.Input([1, 4, 3])).shape == (None, 1, 3, 2)
    np.testing.assert_array_equal(layer(x)[:, 0], layer(x[:, 0]))


def test_activations_are_saved_by_name(tmp_path):
    given = [tf.nn.relu, tf.keras.activations.tanh, tf.keras.activations.get("gelu")]
    model = tf.keras.Sequential([layers.Input([3]), *(layers.Dense(3, each) for each in given)])
    model.save(path := tmp_path / "model.keras")
    np.testing.assert_array_equal(tf.keras.models.load_model(path)(X), model(X))
    assert tf.keras.activations.serialize(given[1]) == "tanh"
    stored = tf.keras.utils.serialize_keras_object({"activation": given[2]})
    assert tf.keras.utils.deserialize_keras_object(stored)["activation"] is given[2]


def test_keras_2s_recurrent_layers_pass_masks_on_and_make_states_from_inputs(monkeypatch):
    monkeypatch.setenv("TF_USE_LEGACY_KERAS", "1")
    embedded = layers.Embedding(5, 2, mask_zero=True)(np.int32([[1, 2, 0]]))
    config = layers.GRU(4, return_sequences=True).get_config()
    layer = layers.deserialize({"class_name": "GRU", "config": config})
    np.testing.assert_array_equal(layer(embedded)._keras_mask, [[True, True, False]])
    cell = layers.LSTMCell(4)
    states = cell.get_initial_state(X), cell.get_initial_state(None, tf.shape(X)[0], tf.float32)
    assert [x.shape for x in tf.nest.flatten([states, cell.get_initial_state(4)])] == [[4, 4]] * 6


def test_attention_leaves_the_mask_on_its_arguments():
    embedded = layers.Embedding(5, 2, mask_zero=True)(np.int32([[1, 2, 0]]))
    attend, query = layers.MultiHeadAttention(1, 2), tf.ones([1, 1, 2])
    for _ in range(2):
        assert float(attend(query, embedded, return_attention_scores=True)[1][0, 0, 0, 2]) == 0


@pytest.mark.parametrize("is_keras_2", [False, True])
def test_results_that_changed_with_keras_3_are_those_that_were_asked_for(is_keras_2, monkeypatch):
    monkeypatch.setenv("TF_USE_LEGACY_KERAS", str(int(is_keras_2)))
    (norm := layers.BatchNormalization(momentum=0.5))(X.reshape(2, 2, 1, 3), training=True)
    variance = (1 + X.var(0, ddof=is_keras_2)) / 2
    np.testing.assert_allclose(norm.moving_variance.numpy(), variance, rtol=1e-6)
    line = X / (5 if is_keras_2 else 6) + 0.5
    for activation in (layers.Activation("hard_sigmoid"), tf.keras.activations.hard_sigmoid):
        np.testing.assert_allclose(activation(X), line, rtol=1e-6)
    spread = layers.Softmax()(X, np.zeros([4, 3], bool))
    np.testing.assert_allclose(spread, np.full([4, 3], is_keras_2 / 3), rtol=1e-6)
