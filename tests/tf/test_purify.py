import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

import tfops
from support import A, cpu_mesh, same, same_trees, untiled_for_certain

t = tfops.tf
X = np.sin(A(4, 3, dtype="f"))
KERNEL = np.cos(A(3, 2, dtype="f"))
pytestmark = pytest.mark.usefixtures("quick_compiles")


class Centred(t.Module):
    """A dense layer that keeps a running mean of its input, and counts its calls."""

    def __init__(self):
        super().__init__()
        with self.name_scope:
            self.kernel = t.Variable(KERNEL, name="kernel")
            self.mean = t.Variable(t.zeros([3]), False, name="mean")
            self.calls = t.Variable(0, name="calls")

    @t.function
    def __call__(self, x, training=True):
        self.calls.assign_add(1)
        t.cond(training, lambda: self.mean.assign_add(t.reduce_mean(x, 0) / 2), lambda: self.mean)
        return t.tanh((x - self.mean) @ self.kernel)


def by_hand(kernel, x):
    return jnp.tanh((x - x.mean(0) / 2) @ kernel)


def test_the_state_has_the_variables_by_name():
    names = ["a", "a", "a_1", "a"]
    state, _ = tfops.purify([Centred(), [t.Variable(1.0, name=name) for name in names]], abs)
    assert [*state["trainable"]] == ["a", "a_2", "a_1", "a_3", "centred/kernel"]
    assert [*state["non_trainable"]] == ["centred/calls", "centred/mean"]
    assert all(isinstance(x, jax.Array) for x in jax.tree.leaves(state))


@pytest.mark.parametrize("mode", [lambda f: f, jax.jit], ids=["eager", "jit"])
def test_changed_state_comes_back_and_the_model_stays_as_it_was(mode):
    state, apply = tfops.purify(model := Centred())
    y, state = mode(apply)(state, X, jnp.array(True))
    _, state = mode(apply)(state, X, jnp.array(False))
    same_trees([y, state["non_trainable"]], [by_hand(KERNEL, X), np.int32(2), X.mean(0) / 2])
    assert not model.mean.numpy().any() and int(model.calls) == 0


def test_the_state_can_be_carried_through_a_scan():
    state, apply = tfops.purify(Centred())
    end, _ = jax.lax.scan(lambda state, x: apply(state, x)[::-1], state, np.stack([X, X]))
    same_trees(end["non_trainable"], [np.int32(2), X.mean(0)])


def test_rows_of_a_vmap_have_their_own_state():
    state, apply = tfops.purify(Centred())
    xs, flags = np.stack([X, 2 * X]), np.array([False, True])
    _, states = jax.jit(jax.vmap(apply, (None, 0, 0)))(state, xs, flags)
    same_trees(states["non_trainable"]["centred/mean"], np.stack([0 * X[0], X.mean(0)]))
    ys, _ = jax.jit(jax.vmap(apply, (0, None)))(
        jax.tree.map(lambda x: np.stack([x, 2 * x]), state), X
    )
    same_trees(ys[1], by_hand(2 * KERNEL, X))


def test_optax_trains_it():
    state, apply = tfops.purify(Centred())
    optimizer = optax.sgd(0.5)

    def loss(weights):
        y, new = apply(state | {"trainable": weights}, X)
        return y.sum(), new["non_trainable"]

    gradient, rest = jax.jit(jax.grad(loss, has_aux=True))(weights := state["trainable"])
    updates, _ = optimizer.update(gradient, optimizer.init(weights))
    expected = KERNEL - 0.5 * jax.grad(lambda kernel: by_hand(kernel, X).sum())(KERNEL)
    same_trees([optax.apply_updates(weights, updates), rest], [expected, 1, X.mean(0) / 2])


@pytest.mark.cpu
@pytest.mark.parametrize("kind", [jax.sharding.AxisType.Auto, jax.sharding.AxisType.Explicit])
def test_a_batch_can_be_sharded(kind):
    state, apply = tfops.purify(Centred())
    with jax.set_mesh(cpu_mesh(2, kind)):
        y, state = jax.jit(apply)(state, jax.device_put(X, jax.P("x")), jnp.array(True))
    same_trees([y, state["non_trainable"]["centred/mean"]], [by_hand(KERNEL, X), X.mean(0) / 2])
    assert y.sharding.spec[0] == "x"


@pytest.mark.cpu
@pytest.mark.parametrize("kind", [jax.sharding.AxisType.Auto, jax.sharding.AxisType.Explicit])
def test_a_training_step_with_a_tape_can_be_sharded(kind):
    model = Centred()

    def step(x):
        with t.GradientTape() as tape:
            loss = t.reduce_sum(model(x))
        model.kernel.assign_sub(tape.gradient(loss, model.kernel))

    state, apply = tfops.purify(model, step)
    with jax.set_mesh(cpu_mesh(2, kind)):
        _, state = jax.jit(apply)(state, jax.device_put(X, jax.P("x")))
    same_trees(state["trainable"], KERNEL - jax.grad(lambda w: by_hand(w, X).sum())(KERNEL))


@pytest.mark.cpu
def test_each_shard_of_a_shard_map_has_its_own_state():
    state, apply = tfops.purify(Centred())

    def mean(state, x):
        return apply(state, x, x[0, 0] < 9)[1]["non_trainable"]["centred/mean"][None]

    mesh = cpu_mesh(2, jax.sharding.AxisType.Auto)
    run = jax.shard_map(mean, mesh=mesh, in_specs=(jax.P(), jax.P("x")), out_specs=jax.P("x"))
    same_trees(jax.jit(run)(state, X), X.reshape(2, 2, 3).mean(1) / 2)


@pytest.mark.parametrize("has_a_tape", [False, True])
def test_untile_rewrites_it(has_a_tape):
    kernel = t.Variable(np.cos(A(64, 64, dtype="f")) / 8)

    def loss(x):
        return t.reduce_mean(t.tanh(t.tile(x, [64, 1]) @ kernel))

    def step(x):
        with t.GradientTape() as tape:
            value = loss(x)
        kernel.assign_sub(tape.gradient(value, kernel))
        return value

    state, apply = tfops.purify(kernel, step if has_a_tape else loss)
    x = np.sin(A(8, 64, dtype="f"))
    same_trees(untiled_for_certain(apply)(state, x), jax.jit(apply)(state, x))


def test_a_state_keeps_its_64_bits():
    step, third = t.Variable(2**40, dtype=t.int64), t.Variable(np.float64(1) / 3)
    state, apply = tfops.purify(
        [step, third], lambda: (step.assign_add(1), third.assign(third * 3))
    )
    _, state = jax.jit(apply)(state)
    assert [x.item() for x in jax.tree.leaves(state)] == [2**40 + 1, 1.0]
    assert {x.dtype.itemsize for x in jax.tree.leaves(state)} == {8}


def test_draws_follow_the_key():
    v = t.Variable(t.zeros([3]))
    state, apply = tfops.purify(v, lambda: v.assign_add(t.random.normal([3])), random=True)
    eager, again, other = (
        run(jax.random.key(seed), state)[0]
        for run, seed in [(apply, 0), (jax.jit(apply), 0), (jax.jit(apply), 1)]
    )
    same(eager, again, 4)
    assert (again != other).all()


def test_one_pure_function_can_call_another():
    inner_state, inner = tfops.purify(Centred())
    scale = t.Variable(2.0)
    state, outer = tfops.purify(scale, lambda x: scale * inner(inner_state, x)[0])
    same_trees(jax.jit(outer)(state, X)[0], 2 * by_hand(KERNEL, X))


def test_a_gradient_does_not_go_through_an_assignment():
    v = t.Variable(2.0)
    state, apply = tfops.purify(v, lambda x: v.assign(x * x) * 3)
    same_trees(
        jax.grad(lambda *args: apply(*args)[0], (0, 1))(state, 5.0), np.float32([3, 0]).tolist()
    )


@pytest.mark.parametrize("mode", [lambda f: f, jax.jit], ids=["eager", "jit"])
@pytest.mark.parametrize("use", [lambda v: v + 1, lambda v: v.assign(1.0)])
@pytest.mark.parametrize("wrap", [lambda f: f, t.function])
def test_a_variable_outside_the_state_is_refused(mode, use, wrap):
    other = t.Variable(0.0, name="other")
    function = wrap(lambda: use(other))
    function()
    state, apply = tfops.purify(t.Variable(1.0), function)
    with pytest.raises(TypeError, match="'other', which is not in the state"):
        mode(apply)(state)


@pytest.mark.parametrize(
    ("trainable", "error", "words"),
    [
        ({}, ValueError, "differ in.*centred/kernel"),
        ({"centred/kernel": X}, ValueError, r"centred/kernel.*shape \(4, 3\)"),
        ({"centred/kernel": jnp.ones((3, 2), int)}, (TypeError, ValueError), "int32"),
        (None, TypeError, "must be a dictionary"),
    ],
)
def test_a_state_that_does_not_fit_is_refused(trainable, error, words):
    state, apply = tfops.purify(Centred())
    with pytest.raises(error, match=words):
        apply(state | {"trainable": trainable}, X)
    with pytest.raises(TypeError, match="must be a dictionary"):
        apply(X, state)
