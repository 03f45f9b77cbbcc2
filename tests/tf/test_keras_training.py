"""`fit` and its relatives, and the optimizers, losses and metrics of `tf.keras`."""

import jax
import keras
import numpy as np
import pytest

from tfops import tf
from tfops.tf.keras import layers, losses, metrics, optimizers

X = np.random.default_rng(0).standard_normal((10, 3), np.float32)
Y = X @ np.float32([[1], [-2], [0.5]])
FIT = {"batch_size": 4, "epochs": 2, "shuffle": False, "verbose": 0}


def stack(keras, model=None):
    first = keras.initializers.GlorotUniform(1)
    x = keras.Input([3])
    y = keras.layers.Dense(4, "tanh", kernel_initializer=first, kernel_regularizer="l2")(x)
    y = keras.layers.Dense(1, kernel_initializer=first)(keras.layers.BatchNormalization()(y))
    return (model or keras.Model)(x, y)


def fitted(keras, model=None, **options):
    model = stack(keras, model)
    model.compile(keras.optimizers.Adam(0.05), "mse", metrics=["mae"], **options)
    history = model.fit(X, Y, validation_data=(X, Y), **FIT).history
    return history, model.get_weights(), model.predict(X, 4, verbose=0)


@pytest.fixture(scope="module")
def expected():
    return fitted(keras)


def assert_close(found, expected):
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, 1e-4, 1e-5), found, expected)


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("options", [{}, {"run_eagerly": True}, {"steps_per_execution": 2}])
def test_fit_gives_what_keras_gives(expected, options):
    assert_close(fitted(tf.keras, **options), expected)


def test_a_train_step_in_keras_2s_style_gives_the_same(expected):
    class Own(tf.keras.Model):
        def train_step(self, data):
            x, y = data
            with tf.GradientTape() as tape:
                found = self(x, training=True)
                loss = self.compiled_loss(y, found, regularization_losses=self.losses)
            self.optimizer.minimize(loss, self.trainable_variables, tape=tape)
            self.compiled_metrics.update_state(y, found)
            return self.get_metrics_result()

    assert_close(fitted(tf.keras, Own), expected)


def test_a_model_with_its_own_step_needs_no_call():
    class Pair(tf.keras.Model):
        def __init__(self):
            super().__init__()
            self.parts = [layers.Dense(1), layers.Dense(1)]
            self.steps, self.tracker = tf.Variable(0, trainable=False), metrics.Mean("error")

        def compile(self):
            super().compile()
            self.optimizers = [optimizers.SGD(0.1), optimizers.Adam(0.1)]

        def train_step(self, data):
            for part, optimizer in zip(self.parts, self.optimizers, strict=True):
                with tf.GradientTape() as tape:
                    loss = tf.reduce_mean((part(data[0]) - data[1]) ** 2)
                gradients = tape.gradient(loss, part.trainable_weights)
                optimizer.apply_gradients(zip(gradients, part.trainable_weights, strict=True))
                self.tracker.update_state(loss)
            self.steps.assign_add(1)
            return {"error": self.tracker.result()}

    (model := Pair()).compile()
    errors = model.fit(tf.constant(X), Y, **FIT).history["error"]
    assert errors[1] < errors[0]
    assert [int(model.steps), *(int(each.iterations) for each in model.optimizers)] == [6, 6, 6]


def test_noise_in_a_layer_is_new_for_each_batch_and_call_of_predict():
    model = tf.keras.Sequential([layers.Lambda(lambda x: tf.random.normal(tf.shape(x)))])
    draws = np.concatenate([model.predict(X, 5, verbose=0) for _ in range(2)])
    assert len(np.unique(draws)) == draws.size


def test_a_step_that_cannot_be_compiled_runs_eagerly():
    class Positive(tf.keras.Model):
        def call(self, x):
            return x if tf.reduce_sum(x) > 0 else -x

    found = Positive().predict(X, 1, verbose=0)
    np.testing.assert_array_equal(found, X * np.sign(X.sum(1, keepdims=True)))


def test_training_goes_on_from_a_saved_file(tmp_path):
    model = stack(tf.keras)
    model.compile("adam", losses.MeanSquaredError(), metrics=[metrics.MeanAbsoluteError()])
    model.train_on_batch(X, Y)
    model.save(path := tmp_path / "model.keras")
    loaded = tf.keras.models.load_model(path)
    assert_close(loaded.train_on_batch(X, Y), model.train_on_batch(X, Y))
    assert_close(loaded.get_weights(), model.get_weights())


def test_a_callback_may_change_the_learning_rate():
    model = stack(tf.keras)
    model.compile(optimizers.SGD(lr=1), "mse")
    before = [each.numpy() for each in model.trainable_weights]
    model.fit(X, Y, callbacks=[tf.keras.callbacks.LearningRateScheduler(lambda _: 0.0)], **FIT)
    assert_close([each.numpy() for each in model.trainable_weights], before)


@pytest.mark.parametrize("source", [optimizers, keras.optimizers])
def test_an_optimizer_updates_a_plain_variable_inside_a_function(source):
    variable, optimizer = tf.Variable([1.0, 2.0]), source.SGD(0.25, momentum=0.5)

    @tf.function(jit_compile=True)
    def step():
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(variable**2)
        optimizer.apply_gradients([(tape.gradient(loss, variable), variable)])

    step(), step()
    np.testing.assert_allclose(variable.numpy(), [0, 0])


def test_a_learning_rate_may_be_a_variable_or_a_schedule_in_tensorflows_ops():
    class Schedule(optimizers.schedules.LearningRateSchedule):
        def __call__(self, step):
            return 1 / tf.cast(step + 1, tf.float32)

    rate, x = tf.Variable(1.0), tf.Variable(0.0)
    for optimizer in (optimizers.SGD(rate), optimizers.SGD(Schedule())):
        step = tf.function(lambda: optimizer.minimize(lambda: -x, [x]))  # noqa: B023
        for value in (1.0, 0.5):
            rate.assign(value)
            step()
    assert float(x) == 3


def test_losses_and_metrics_of_ones_own_get_tensors():
    class Cubic(losses.Loss):
        def call(self, y_true, y_pred):
            return tf.reduce_sum(abs(y_true - y_pred) ** 3, y_true.shape.rank - 1)

    class Rows(metrics.Metric):
        def __init__(self):
            super().__init__("rows")
            self.count = self.add_weight("count", initializer="zeros")

        def update_state(self, y_true, y_pred, sample_weight=None):
            self.count.assign_add(y_true.shape.as_list()[0])

        def result(self):
            return self.count

    assert float(Cubic(losses.Reduction.SUM)(tf.constant([[1.0], [2.0]]), tf.zeros([2, 1]))) == 9
    model = tf.keras.Sequential([layers.Identity()])
    model.compile(loss=Cubic(losses.Reduction.AUTO), metrics=[Rows()])
    assert_close(model.evaluate(2 + Y, Y, 4, verbose=0), [8, 10])


def test_a_loss_function_gets_tensors_and_is_saved_by_its_registered_name(tmp_path):
    @tf.keras.utils.register_keras_serializable("tests")
    def distance(y_true, y_pred):
        return tf.reduce_sum(abs(y_true - y_pred), y_pred.shape.rank - 1)

    model = tf.keras.Sequential([layers.Input([1]), layers.Identity()])
    model.compile(loss=distance, metrics=[distance, losses.mse])
    model.save(path := tmp_path / "model.keras")
    assert_close(tf.keras.models.load_model(path).evaluate(2 + Y, Y, verbose=0), [2, 2, 4])


def test_a_scaled_loss_skips_a_step_that_overflows():
    x = tf.Variable(1.0)
    optimizer = tf.keras.mixed_precision.LossScaleOptimizer(optimizers.SGD(0.25), 4.0)
    step = tf.function(
        lambda gradient: optimizer.apply_gradients([(gradient, x)]), jit_compile=True
    )
    found = []
    for gradient in (4.0, np.inf, 4.0):
        step(tf.constant(gradient))
        found.append(float(x))
    assert found == [0.75, 0.75, 0.25]


def test_the_backend_has_keras_2s_functions():
    backend, x = tf.keras.backend, tf.constant(X)
    assert_close(backend.eval(backend.dot(x, backend.transpose(x))), X @ X.T)
    assert_close(backend.eval(backend.batch_dot(x[:, None], x)), (X**2).sum(1, keepdims=True))
    assert_close(backend.eval(backend.mean(x > 0, 0)), (X > 0).mean(0))
    assert_close(backend.eval(backend.switch(x[:, 0] > 0, x, -x)), X * np.sign(X[:, :1]))
    backend.set_value(variable := backend.zeros([3]), [1, 2, 3])
    assert (backend.get_value(variable).tolist(), backend.int_shape(variable)) == ([1, 2, 3], (3,))
