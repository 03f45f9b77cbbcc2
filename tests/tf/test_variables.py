import copy
import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tfops
from layer import eagerly_and_compiled, same_outcome
from support import A, same

t = tfops.tf
X = A(3, dtype="f") + 1
pytestmark = pytest.mark.usefixtures("quick_compiles")


def in_order(t, run):
    v, count = t.Variable(X), t.Variable(0, dtype=t.int64)

    @run
    def step(x):
        before = v.read_value()
        v.assign(v * x)
        between = v + 0
        v.assign_sub(x).assign_add([1, 1, 1])
        return before, between, v + 0, count.assign_add(2**33) + 0

    return step(t.constant(X)), step(t.constant(-X)), v, count


def in_branches(t, run):
    a, b = t.Variable(1.0), t.Variable(10)

    def inner(n):
        return t.cond(n > 1, lambda: a.assign(a * 2) + 0, lambda: a + 0)

    @run
    def step(n):
        seen = t.cond(n > 0, lambda: inner(n), lambda: t.cast(b.assign_add(1), t.float32))
        t.case([(n == 0, lambda: a.assign_add(3.0))], lambda: a.assign_sub(0.5))
        t.switch_case(n, [lambda: b + 0, lambda: b.assign(b * 2) + 0, lambda: b.assign(n) + 0])
        return seen, a + 0, b + 0

    return [step(t.constant(n)) for n in (0, 2, 1)]


def in_a_while_loop(t, run):
    total, steps = t.Variable(1.0), t.Variable(0)

    def body(i):
        t.cond(i % 2 == 0, lambda: steps.assign_add(1), lambda: steps + 0)
        total.assign(total * 2)
        return (i + 1,)

    step = run(lambda limit: t.while_loop(lambda i: total < limit, body, (0,)))
    return [(step(t.constant(limit)), total + 0, steps + 0) for limit in (9.0, 9.0, 99.0)]


def in_scans(t, run):
    total = t.Variable(0.0)

    def row(x):
        return t.foldl(lambda a, b: a + total.assign_add(b), x, 0.0, parallel_iterations=1)

    @run
    def step(x):
        rows = t.map_fn(row, x, parallel_iterations=1)
        return t.scan(lambda a, b: a + total.assign_sub(b), rows, 0.0, parallel_iterations=1)

    return step(t.constant(A(2, 3, dtype="f"))), total


def parts(t, run):
    v = t.Variable(A(3, 2, dtype="f"))

    @run
    def step(i):
        v[i].assign([7, 8])
        v[::2, 0].assign([-1, -2])
        v.scatter_nd_add([[1, 1], [1, 1]], [1.0, 2.0])
        v.scatter_nd_update([[i, 0]], [5.0])
        return v[i] + 0

    return step(t.constant(2)), v


def as_operands(t, run):
    v, n, flag = t.Variable(X), t.Variable(1), t.Variable(True)

    @run
    def step():
        with_numpy = X * v, 2 - v, v[n], v[None] @ v[:, None], v == X, -v, abs(v) ** v
        listed = t.stack([v, v]), t.concat([v, X], 0), t.add_n([v, v]), t.convert_to_tensor([n, 2])
        steered = t.cond(flag, lambda: v, lambda: -v), t.while_loop(lambda i: i < 3, add, [n])
        return with_numpy, listed, steered, t.map_fn(t.square, v), t.shape(v), t.gather(v, n)

    def add(i):
        return [i + n]

    return step()


def made_at_the_first_call(t, run):
    made = []

    @run
    def step(x):
        if not made:
            made.append(t.Variable(x * 2))
            made.append(t.Variable(made[0] + 1))
            made.append(t.Variable(lambda: t.ones([3], t.float64)))
        made[0].assign_add(made[1])
        return made[0] + 0, made[2] + 0

    return step(t.constant(X)), step(t.constant(-X)), made


def in_a_loop_at_the_first_call(t, run):
    made = []

    def body(i, x):
        if not made:
            made.append(t.Variable(t.ones([3]) * 2))
        return i + 1, x * made[0]

    step = run(lambda x, n: t.while_loop(lambda i, _: i < n, body, (0, x))[1])
    return step(t.constant(X), t.constant(2)), made


def under_recompute_grad_and_custom_gradient(t, run):
    calls = t.Variable(0, trainable=False)

    def counted(x):
        calls.assign_add(1)
        return 2 * x

    custom = t.custom_gradient(lambda x: (counted(x), lambda up: up))
    return run(lambda x: t.recompute_grad(counted)(custom(x)))(t.constant(X)), calls


test_assignments = eagerly_and_compiled(
    in_order,
    in_branches,
    in_a_while_loop,
    in_scans,
    made_at_the_first_call,
    as_operands,
    parts,
    in_a_loop_at_the_first_call,
    under_recompute_grad_and_custom_gradient,
    quick=5,
)


def attributes(t):
    with t.name_scope("outer"):
        v = t.Variable([[1, 2]], name="v", trainable=False)
    copied, pickled = copy.deepcopy(v), pickle.loads(pickle.dumps(v))
    copied.assign([[3, 4]])
    free = t.Variable([1.0], shape=t.TensorShape(None))
    free.assign([[1.0, 2.0]])
    text = t.Variable("a")
    text.assign("longer")
    facts = v.name, v.trainable, v.dtype.name, str(v.shape), str(free.shape), repr(v), copied.name
    python = int(v[0, 1]), float(t.Variable(2.5)), bool(t.Variable(False)), np.sum(v).item()
    parts = v.sparse_read([0]), v.gather_nd([[0, 1]]), v.aggregation.name, v.synchronization.name
    return facts, python, parts, v, copied, pickled, free, text.numpy(), {v.ref(): 1}[v.ref()]


def modules(t):
    class DenseBlock(t.Module):
        def __init__(self, inner=None):
            super().__init__()
            self.inner = inner
            with self.name_scope:
                self.z = t.Variable(1.0, name="z")
                self.a = {"k": [t.Variable(2.0, False, name="k")], "again": self.z}

    outer = DenseBlock(DenseBlock())
    outer.inner.inner = outer
    groups = outer.variables, outer.trainable_variables, outer.non_trainable_variables
    return [[v.name for v in group] for group in groups], outer.name, len(outer.submodules)


def initializers(t):
    seeded = t.random_normal_initializer(seed=3)
    repeats = bool(t.reduce_all(seeded([4]) == seeded([4])))
    filled = t.constant_initializer([1, 2, 3, 4])([2, 2]), t.constant_initializer(2)([2], t.int32)
    return repeats, filled, t.zeros_initializer()([2]), t.ones_initializer()([], dtype=t.float64)


@pytest.mark.parametrize("program", [attributes, modules, initializers])
def test_is_as_in_tensorflow(tf, program):
    same_outcome(tf, program)


@pytest.mark.parametrize(
    "change",
    [
        lambda t, v: v.assign([1.0, 2.0]),
        lambda t, v: v.assign(t.constant([1, 2, 3])),
        lambda t, v: v.assign_add(1.0),
        lambda t, v: v.__iadd__(1.0),
        lambda t, v: t.Variable(),
        lambda t, v: t.Variable(v, dtype=t.int32),
    ],
)
def test_what_tensorflow_refuses_is_refused_and_changes_nothing(tf, change):
    with pytest.raises((TypeError, ValueError, RuntimeError, tf.errors.OpError)):
        change(tf, tf.Variable(X))
    with pytest.raises((TypeError, ValueError, RuntimeError)):
        change(t, v := t.Variable(X))
    same(v, X)


def test_a_variable_shares_no_memory_with_numpy():
    source = np.zeros(1024, np.float32)
    made, assigned = t.Variable(source), t.Variable(t.ones(1024)).assign(source)
    source += 1
    made.numpy()[:] = 2
    assert not made.numpy().any() and not assigned.numpy().any()


def scanned(f):
    return lambda x: jax.lax.scan(lambda _, row: (None, f(row)), None, x[None])[1][0]


STAGING = {
    "jit": jax.jit,
    "scan": scanned,
    "checkpoint": jax.checkpoint,
    "cond": lambda f: lambda x: jax.lax.cond(x[0] > 0, f, f, x),
    "port under jit": lambda f: jax.jit(tfops.port(f)),
    "function under jit": lambda f: jax.jit(t.function(f)),
    "jit in a function": lambda f: t.function(jax.jit(f)),
    "jit in a branch": lambda f: t.function(
        lambda x: t.cond(x[0] > 0, lambda: jax.jit(f)(x), list)
    ),
    "untile": lambda f: jax.jit(tfops.untile(f)),
}
AT_ONCE = {
    "vmap": lambda f: lambda x: jax.vmap(f)(x[None])[0],
    "grad": lambda f: jax.grad(lambda x: f(x).sum()),
    "jvp": lambda f: lambda x: jax.jvp(f, [x], [x])[0],
}
READS = {
    "an op of tf": lambda v, x: jnp.asarray(t.multiply(x, v)),
    "a plain op": lambda v, x: tfops.multiply(x, v),
    "a list": lambda v, x: x * tfops.stack([v])[0],
    "a shape": lambda v, x: x * jnp.asarray(t.reduce_sum(t.ones([t.cast(v, t.int32)]))),
    "jax.numpy": lambda v, x: x * jnp.asarray(v),
    "numpy": lambda v, x: x * v.numpy(),
    "a branch": lambda v, x: jnp.asarray(t.cond(x[0] > 0, lambda: v * x, lambda: x)),
}


@pytest.mark.parametrize("read", READS)
@pytest.mark.parametrize("name", STAGING)
def test_a_variable_is_refused_where_jax_could_freeze_it(name, read):
    v = t.Variable(2.0)
    with pytest.raises(TypeError, match=r"tfops\.purify"):
        STAGING[name](lambda x: READS[read](v, x))(jnp.ones(2))


@pytest.mark.parametrize("read", ["an op of tf", "jax.numpy", "a branch"])
@pytest.mark.parametrize("name", AT_ONCE)
def test_a_variable_is_read_anew_where_jax_keeps_nothing(name, read):
    v = t.Variable(2.0)
    run = AT_ONCE[name](lambda x: READS[read](v, x))
    same(run(jnp.ones(2)), np.float32([2, 2]))
    v.assign(3.0)
    same(run(jnp.ones(2)), np.float32([3, 3]))


@pytest.mark.parametrize("is_in_a_branch", [False, True])
@pytest.mark.parametrize("name", STAGING | AT_ONCE)
def test_an_assignment_under_jax_is_refused(name, is_in_a_branch):
    v = t.Variable(2.0)

    def assign(x):
        if is_in_a_branch:
            t.cond(t.reduce_sum(x * x) > 0, lambda: v.assign(5.0), lambda: v.assign(6.0))
        else:
            v.assign(5.0)
        return x

    with pytest.raises(TypeError, match=r"tfops\.purify"):
        (STAGING | AT_ONCE)[name](assign)(jnp.ones(2))
    assert float(v) == 2


def test_a_variable_has_a_device_that_places_nothing():
    """Sonnet's optimizers make their slots there."""
    t = tfops.tf
    with t.device(t.Variable(1.0).device):
        assert float(t.ones([])) == 1
