import jax
import numpy as np
import pytest

import tfops
from support import A, same, same_trees

t, v1 = tfops.tf, tfops.tf.compat.v1
X = np.sin(A(2, 3, dtype="f"))
pytestmark = pytest.mark.usefixtures("quick_compiles")


@pytest.fixture(autouse=True)
def new_graph():
    v1.reset_default_graph()
    yield
    v1.reset_default_graph()


def default_names(v):
    def block():
        with v.variable_scope(None, "block"):
            v.get_variable("w", [])

    with v.variable_scope("outer") as outer:
        block(), block()
        with v.name_scope("only_for_ops"):
            block()
            v.Variable(1.0, name="plain")
    with v.variable_scope("outer", reuse=True):
        block(), block()
    with v.variable_scope("other"), v.variable_scope(outer, reuse=v.AUTO_REUSE):
        block(), block(), block(), block()
    block(), block()


def reuse(v):
    with v.variable_scope("a") as scope:
        first = v.get_variable("w", [2], trainable=False)
        scope.reuse_variables()
        with v.variable_scope(v.get_variable_scope(), reuse=False):
            assert v.get_variable("w") is first
    with v.variable_scope("a", reuse=v.AUTO_REUSE), v.variable_scope("b"):
        assert v.get_variable("w", [3]) is v.get_variable("w", [None])
    return scope.name, scope.original_name_scope, bool(v.get_variable_scope().reuse)


def defaults(v):
    with v.variable_scope("a", initializer=v.ones_initializer, dtype=v.float64):
        with v.variable_scope("b"):
            v.get_variable("inherited", 2)
        v.get_variable("listed", [2, 2], v.float32, v.constant_initializer([1, 2]))
    v.get_variable("value", initializer=v.constant([1, 2]), collections=["mine"])
    v.get_variable("integers", [2], v.int64, collections=[v.GraphKeys.LOCAL_VARIABLES])
    v.get_variable("function", [2], initializer=lambda shape, dtype, partition_info: v.ones(shape))
    found = v.get_collection("mine") + v.local_variables() + v.global_variables("a/l")
    return [each.name for each in found]


def custom_getters(v):
    def renamed(suffix):
        return lambda getter, name, *args, **kwargs: getter(name + suffix, *args, **kwargs)

    with v.variable_scope("a", custom_getter=renamed("_outer")):
        with v.variable_scope("b", custom_getter=renamed("_inner")):
            v.get_variable("w", [])
        v.get_variable("w", [])


def templates(v):
    def model(size):
        with v.variable_scope(None, "part"):
            return v.get_variable("w", [size])

    with v.variable_scope("made"):
        late, early = (v.make_template("t", model, now, size=2) for now in (False, True))
    second = v.make_template("t", model, size=3)
    with v.variable_scope("called"):
        first = [late(), early(), second()]
    assert all(a is b for a, b in zip(first, [late(), early(), second()], strict=True))
    return [(each.variable_scope.name, len(each.trainable_variables)) for each in (late, early)]


def listing(v):
    groups = v.global_variables(), v.trainable_variables()
    return [[(x.name, x.dtype.name, x.shape.as_list()) for x in group] for group in groups]


@pytest.mark.parametrize("program", [default_names, reuse, defaults, custom_getters, templates])
def test_variables_are_named_as_in_a_graph(tf, program):
    with tf.Graph().as_default():
        expected = program(tf.compat.v1), listing(tf.compat.v1)
    assert (program(v1), listing(v1)) == expected


@pytest.mark.parametrize(
    ("options", "call", "words"),
    [
        ({}, lambda v: v.get_variable("w", [2]), "already exists.*make_template"),
        ({"reuse": True}, lambda v: v.get_variable("other", [2]), "does not exist"),
        ({"reuse": True}, lambda v: v.get_variable("w", [3]), r"shape \(3,\)"),
        ({"reuse": True}, lambda v: v.get_variable("w", dtype=v.int32), "as int32"),
        ({}, lambda v: v.get_variable("other"), "whole shape"),
        ({}, lambda v: v.get_variable("other", [1], initializer=[1.0]), "no shape"),
        ({}, lambda v: v.variable_scope(None, "b", reuse=True).__enter__(), "needs a name"),
        ({}, lambda v: v.variable_scope(None), "give a name"),
    ],
)
def test_what_a_graph_refuses_is_refused(tf, options, call, words):
    def program(v):
        with v.variable_scope("a"):
            v.get_variable("w", [2])
        with v.variable_scope("a", **options):
            call(v)

    with tf.Graph().as_default(), pytest.raises((TypeError, ValueError)):
        program(tf.compat.v1)
    with pytest.raises((TypeError, ValueError), match=words):
        program(v1)


@pytest.mark.parametrize(
    "call",
    [
        lambda: v1.get_variable("w", [2], partitioner=abs),
        lambda: v1.variable_scope("a", partitioner=abs),
        lambda: v1.layers.dense(X, 2, activity_regularizer=abs),
        lambda: (v1.losses.compute_weighted_loss(X), v1.get_collection(v1.GraphKeys.LOSSES)),
        lambda: v1.assign(t.ones([]), 2.0),
        lambda: v1.placeholder_with_default(X, [None, 2]),
    ],
)
def test_what_cannot_be_honoured_is_refused(call):
    with pytest.raises((TypeError, ValueError)):
        call()
    assert not v1.global_variables()


def model(x):
    """It never asks for reuse, and most of its scopes have default names."""
    with v1.variable_scope(None, "model"):
        calls = v1.get_variable("calls", initializer=t.zeros([]), trainable=False)
        v1.assign_add(calls, 1.0)
        x = v1.layers.dense(x, 4, t.tanh, bias_initializer=v1.ones_initializer())
        return t.map_fn(lambda row: v1.layers.dense(row[None], 2, use_bias=False)[0], x)


NAMES = ["calls", "dense/kernel", "dense/bias", "dense_1/kernel"]


def by_hand(x):
    _, kernel, bias, last = map(np.asarray, v1.global_variables())
    return np.tanh(x @ kernel + bias) @ last


def with_a_python_branch(x):
    y = model(x)
    return y if x[0, 0] < 9 else -y


@pytest.mark.parametrize(
    "wrap",
    [
        lambda: t.function(model, jit_compile=True),
        lambda: t.function(with_a_python_branch),
        lambda: v1.make_template("template", model),
        lambda: t.function(v1.make_template("template", with_a_python_branch)),
        lambda: v1.make_template("template", t.function(model)),
    ],
)
def test_a_model_finds_its_variables_again(wrap):
    call = wrap()
    same_trees([call(x) for x in (X, -X, X[:1])], [by_hand(x) for x in (X, -X, X[:1])])
    with t.GradientTape() as tape:
        y = call(X)
    assert all(g is not None for g in tape.gradient(y, v1.trainable_variables()))
    assert [each.name.split("model/")[1][:-2] for each in v1.global_variables()] == NAMES
    assert float(v1.global_variables()[0]) == 4


def test_purify_finds_the_variables_of_an_eager_call():
    same_trees(model(X), by_hand(X))
    state, apply = tfops.purify(v1.global_variables(), model)
    y, state = jax.jit(apply)(state, X)
    same_trees([y, apply(state, -X)], [by_hand(X), by_hand(-X), 3.0, state["trainable"]])
    assert len(v1.global_variables()) == len(NAMES)


def test_purify_refuses_to_guess_between_two_models():
    model(X), model(X)
    with pytest.raises(ValueError, match=r"'model_1'.*make_template"):
        tfops.purify(v1.global_variables(), model)[1](
            tfops.purify(v1.global_variables(), model)[0], X
        )
    state, apply = tfops.purify(v1.global_variables("model_1"), model)
    with pytest.raises(ValueError, match="already exists"):
        apply(state, X)


def test_each_instance_has_its_own_variables():
    class Layer:
        @t.function
        def __call__(self, x):
            return v1.layers.dense(x, 1)

    layers = Layer(), Layer()
    results = [layer(x) for x in (X, X[:1]) for layer in layers]
    first, _, second, _ = map(np.asarray, v1.global_variables())
    same_trees(results, [x @ kernel for x in (X, X[:1]) for kernel in (first, second)])


def test_a_function_makes_one_name_only_once():
    twice = t.function(lambda: [v1.get_variable("w", []) for _ in range(2)])
    with pytest.raises(ValueError, match="already exists"):
        twice()


def test_regularizers_follow_the_variables():
    with v1.variable_scope("a", regularizer=t.nn.l2_loss):
        w = v1.get_variable("w", initializer=[1.0, 2.0])
    v1.get_variable("b", initializer=[3.0], regularizer=t.reduce_sum)
    v1.assign_sub(w, [1.0, 0.0])
    losses = v1.losses.get_regularization_loss
    assert [float(losses(scope)) for scope in (None, "a", "c")] == [5, 2, 0]


def test_lengths_have_a_value_when_asked_to():
    x = t.constant(X)
    v1.disable_v2_tensorshape()
    try:
        assert [x.shape[-1].value, *(length.value for length in x.shape)] == [3, 2, 3]
        tiled = t.function(lambda x: t.tile(x, [x.shape[0], 1])[: x.shape[1]] * x.shape[0])(x)
        same_trees([tiled, model(x)], [2 * X[[0, 1, 0]], by_hand(X)])
    finally:
        v1.enable_v2_tensorshape()
    assert type(x.shape[0]) is int


INITIALIZERS = {
    "random_normal": lambda i: i.random_normal(1.0),
    "glorot_uniform": lambda i: i.glorot_uniform(),
    "truncated_normal": lambda i: i.truncated_normal(stddev=0.02, dtype="float64"),
    "orthogonal": lambda i: i.orthogonal(2.0),
    "random_uniform": lambda i: i.random_uniform(),
    "glorot_normal": lambda i: i.glorot_normal(),
    "he_normal": lambda i: i.he_normal(),
    "lecun_uniform": lambda i: i.lecun_uniform(),
    "fan_out": lambda i: i.variance_scaling(3.0, "fan_out", "untruncated_normal"),
    "uniform_unit_scaling": lambda i: i.uniform_unit_scaling(1.5),
}


@pytest.mark.heavy_after(2)
@pytest.mark.parametrize("name", INITIALIZERS)
def test_an_initializer_has_tensorflows_distribution(tf, name):
    def draw(v):
        v.set_random_seed(0)
        return INITIALIZERS[name](v.initializers)([3, 50, 400]).numpy()

    ours, theirs = draw(v1), draw(tf.compat.v1)
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    levels = [0.005, 0.1, 0.5, 0.9, 0.995]
    assert abs(np.quantile(ours, levels) - np.quantile(theirs, levels)).max() < theirs.std() / 10


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("shape", [(2, 3), (3, 2)])
def test_an_orthogonal_matrix_is_so(shape):
    q = v1.orthogonal_initializer(seed=1)(shape).numpy()
    same(q @ q.T if shape[0] == 2 else q.T @ q, v1.initializers.identity()([2, 2]), 8)


def test_a_collection_keeps_variables_and_refuses_to_give_tensors_back():
    v1, variable = tfops.tf.compat.v1, tfops.tf.Variable(1.0)
    for _ in range(2):
        v1.add_to_collection("mine", variable)
    assert [each is variable for each in v1.get_collection("mine")] == [True]
    assert v1.get_collection("unused") == []
    v1.add_to_collection(v1.GraphKeys.LOSSES, 2 * variable)
    with pytest.raises(ValueError, match="tensors were added under 'losses'"):
        v1.get_collection(v1.GraphKeys.LOSSES)
