import collections
import copy
import dataclasses
import gc
import io
import weakref

import jax
import numpy as np
import pytest

import tfops
from layer import same_outcome
from support import A, same
from tfops._tf.state import raising

t = tfops.tf
X = A(3, dtype="f") + 1
pytestmark = pytest.mark.usefixtures("quick_compiles")
Pair = collections.namedtuple("Pair", "a b")


def kinds_of_arguments(t):
    traces = []

    @t.function(autograph=False)
    def scale(x, k=2, **others):
        traces.append(None)
        return t.nest.map_structure(lambda y: y * k, x), others

    a, b = t.Variable(X), t.Variable(-X)
    results = [scale(X), scale(t.constant(-X)), scale(X[:2]), scale(X, 3), scale(a)]
    count = len(traces)
    a.assign(X * 5)
    results += [scale(a), scale(b), scale({"b": X, "a": Pair(-X, [X[0]])}, z=X, y=None)]
    return results, count


def dtypes(t):
    same = t.function(lambda *xs: xs, autograph=False)
    numbers = np.float64(1) / 3, np.int64([2**40]), np.complex128(1j), True, 1, 2.5
    text = t.function(lambda x: t.stack([x, x]), autograph=False)(t.constant("abc"))
    return same(*numbers), same(t.argmax(X), t.shape(X)), text.numpy().tolist()


def methods(t):
    class Counter(t.Module):
        count = None

        @t.function(input_signature=[t.TensorSpec([], t.int32)], autograph=False)
        def add(self, n):
            if self.count is None:
                self.count = t.Variable(0)
            return self.count.assign_add(n)

    first, second = Counter(), Counter()
    return first.add(1), second.add(10), first.add(n=2)


def nested_functions(t):
    total = t.Variable(0.0)
    inner = t.function(lambda x: total.assign_add(x) + 0, autograph=False)
    outer = t.function(lambda x: inner(x) * inner(2 * x), autograph=False)
    return inner(t.constant(1.0)), outer(t.constant(1.0)), outer(t.constant(2.0)), total


def an_init_scope(t):
    calls, made = t.Variable(0), []

    @t.function(autograph=False)
    def step(x):
        with t.init_scope():
            made.append(t.executing_eagerly())
            calls.assign_add(1)
        return x + t.cast(calls, t.float32)

    return step(X), step(X), made


@pytest.mark.parametrize(
    "program", [kinds_of_arguments, dtypes, methods, nested_functions, an_init_scope]
)
def test_compiles_as_in_tensorflow(tf, program, caplog):
    same_outcome(tf, program)
    assert "eagerly" not in caplog.text


@dataclasses.dataclass(frozen=True)
class Batch:
    x: object


@pytest.mark.parametrize(
    "needs_a_value",
    [
        lambda x: x if x[0] > 0 else -x,
        lambda x: t.boolean_mask(x, x > 0),
        lambda x: x[: int(x[2])],
        lambda x: t.constant(x.numpy()),
        lambda x: t.Variable(x) + 0,
    ],
)
def test_what_cannot_be_traced_runs_eagerly_and_takes_effect_once(needs_a_value, caplog):
    made, printed = [], io.StringIO()

    @t.function
    def step(x):
        if not made:
            made.append(t.Variable(x[0]))
        made[0].assign_add(1.0)
        t.print("step", output_stream=printed)
        return needs_a_value(x)

    same([step(X), step(X), made[0]], [X, X, np.float32(3)])
    assert printed.getvalue() == "step\n" * 2
    assert caplog.text.count("runs 'test_what_cannot_be_traced") == 1
    with pytest.raises((TypeError, ValueError)):
        t.function(needs_a_value, jit_compile=True)(X)


def test_arguments_that_may_change_are_read_at_each_call():
    cache, double = {}, t.function(lambda batch: 2 * batch.x)
    t.function(lambda cache, x: cache.update(x=x + 1))(cache, X)
    same(cache["x"], X + 1)
    same([double(Batch(t.constant(x))) for x in (X, -X)], [2 * X, -2 * X])
    array, stack = t.TensorArray(t.float32, 1), t.function(lambda array: array.stack())
    same([stack(array.write(0, x)) for x in (X, -X)], [X[None], -X[None]])


def test_an_error_in_the_function_is_raised_and_not_remembered(caplog):
    sizes, traces = [4], []
    step = t.function(lambda x: traces.append(None) or t.reshape(x, sizes))
    with pytest.raises(ValueError, match="reshape"):
        step(X)
    sizes[0] = 3
    traces.clear()
    same([step(X), step(X)], [X, X])
    assert len(traces) == 1 and not caplog.text


def test_a_failed_check_raises_assigns_nothing_and_leaves_no_trace():
    calls = t.Variable(0)

    @t.function(jit_compile=True)
    def pick(x, i):
        calls.assign_add(1)
        t.debugging.assert_non_negative(x, "x is negative")
        return t.gather(x, i)

    with pytest.raises(t.errors.InvalidArgumentError, match="gather"):
        pick(X, t.constant(3))
    with pytest.raises(t.errors.InvalidArgumentError, match="x is negative"):
        pick(-X, t.constant(0))
    jax.effects_barrier()
    assert (float(pick(X, t.constant(1))), int(calls)) == (2, 1)


@pytest.mark.parametrize(
    "pick",
    [
        lambda x, i: t.gather(x @ x, i),
        lambda x, i: t.gather(x @ x, t.cast(i, t.int64)),
        lambda x, i: t.cond(x[0, 0] > 0, lambda: t.gather(x @ x, i), lambda: x[0]),
    ],
    ids=["int32", "int64", "in a branch"],
)
def test_a_large_program_raises_at_the_call_that_fails(pick):
    step, x = t.function(pick, jit_compile=True), t.ones([300, 300])
    with pytest.raises(t.errors.InvalidArgumentError, match="gather"):
        step(x, t.constant(300))
    jax.effects_barrier()
    assert step(x, t.constant(0))[0] == 300


def test_a_check_stops_a_loop_that_would_not_end():
    def find(x, wanted):
        return t.while_loop(lambda i: t.gather(x, i) != wanted, lambda i: (i + 1,), (0,))

    with pytest.raises(t.errors.InvalidArgumentError, match="gather"):
        t.function(find, jit_compile=True)(X, t.constant(9.0))


def test_checks_that_hold_need_no_callback(monkeypatch):
    """With one, JAX would leave its fast path for calls."""
    table = t.Variable(A(3, 2, dtype="f"))

    @t.function(jit_compile=True)
    def step(labels):
        with t.GradientTape() as tape:
            loss = t.nn.sparse_softmax_cross_entropy_with_logits(labels, t.gather(table, labels))
        return tape.gradient(loss, table)

    monkeypatch.delattr(raising, "call_on_each_device")
    assert step(np.int64([0, 1])).shape == [3, 2]


def draws():
    in_a_loop = t.map_fn(lambda _: t.random.uniform([]), t.zeros([2]))
    own_seed = t.random.uniform([1], seed=1)
    return t.concat([t.random.uniform([2]), t.random.normal([2]), in_a_loop, own_seed], 0)


@pytest.mark.parametrize("wrap", [lambda f: f, t.function(jit_compile=True)])
def test_draws_are_new_at_each_call_and_follow_the_seed(wrap):
    draw = wrap(draws)

    def run(seed):
        t.random.set_seed(seed)
        return np.concatenate([draw(), draw()]).tolist()

    first = run(1)
    assert len({*first}) == len(first)
    assert run(1) == first
    assert not {*run(2)} & {*first}


def test_a_variable_that_is_drawn_at_the_first_call_keeps_its_value():
    made = []

    @t.function(jit_compile=True)
    def read():
        made.extend(t.Variable(t.random.normal([3])) for _ in range(2 - len(made)))
        return made

    first = read()
    same([read(), made], [first, first])
    assert len({*np.ravel(first)}) == 6


def test_a_variable_that_is_drawn_in_a_loop_needs_only_one_eager_call(caplog):
    made, is_eager = [], []

    def body(i, x):
        made.extend(t.Variable(t.random.normal([3])) for _ in range(1 - len(made)))
        is_eager.append(t.executing_eagerly())
        return i + 1, x + made[0]

    step = t.function(lambda x, n: t.while_loop(lambda i, _: i < n, body, (0, x))[1])
    results = [step(X, t.constant(1)) for _ in range(3)]
    same(results, [X + made[0].numpy()] * 3)
    assert is_eager.count(True) == 1 and not caplog.text


def test_a_function_does_not_keep_its_instance_alive():
    class Model:
        @t.function
        def double(self, x):
            return 2 * x

    model = Model()
    model.double(X)
    alive = weakref.ref(model)
    del model
    gc.collect()
    assert alive() is None and not Model.double._programs


def test_a_deep_copy_has_functions_of_its_own():
    class Counter(t.Module):
        def __init__(self):
            self.count, self.step = t.Variable(0), t.function(self.add)

        def add(self):
            return self.count.assign_add(1)

    first = Counter()
    first.step()
    second = copy.deepcopy(first)
    assert [*map(int, [second.step(), second.step(), first.count])] == [2, 3, 1]


def test_functions_can_be_run_eagerly():
    seen = []
    step = t.function(lambda x: seen.append(x.numpy()[0]), jit_compile=True)
    t.config.run_functions_eagerly(True)
    try:
        step(X), step(-X)
    finally:
        t.config.run_functions_eagerly(False)
    assert seen == [1, -1]


def test_a_deep_chain_and_a_product_over_several_axes_keep_their_values():
    """On a CPU, the program of each is rewritten."""
    t, rng = tfops.tf, np.random.default_rng(0)
    kernel = t.Variable(rng.standard_normal((16, 16), np.float32) / 8)

    def gradient(x):
        with t.GradientTape() as tape:
            for _ in range(8):
                x += t.tanh(t.einsum("abc,cd->abd", x, kernel))
            loss = t.reduce_mean(t.einsum("abc,acb->", x, t.transpose(x, [0, 2, 1]))) / 1024
        return tape.gradient(loss, kernel)

    x = t.constant(rng.standard_normal((4, 16, 16), np.float32))
    np.testing.assert_allclose(t.function(gradient, jit_compile=True)(x), gradient(x), 1e-4, 1e-5)
