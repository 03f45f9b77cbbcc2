import collections

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import PartitionSpec as P

import tfops
from layer import as_tensorflow, eagerly_and_under_jit, jit
from support import A, cpu_mesh, same

t = tfops.tf
X = A(3, dtype="f") / 4 + 1
State = collections.namedtuple("State", "count parts")


def counted(t, count, step, start, **options):
    def body(i, x):
        return i + 1, step(i, x)

    return t.while_loop(lambda i, _: i < count, body, (t.constant(0), start), **options)[1]


def until_large(t, x, **options):
    return t.while_loop(lambda y: t.reduce_sum(y) < 20, lambda y: [y * x], [x], **options)


def nested_state(t, x, n):
    def body(state):
        return [State(state.count + 1, {"b": state.parts["a"], "a": state.parts["b"] * x})]

    return t.while_loop(lambda state: state.count < 3, body, [State(0, {"a": x, "b": -x})])


def growing(t, x, n):
    invariants = (t.TensorShape([]), t.TensorShape([None]))
    return counted(t, 2, lambda i, y: t.concat([y, y * 2], 0), x, shape_invariants=invariants)


def with_a_size_in_the_state(t, x, n):
    def body(i, size, y):
        return i + 1, size, y + t.reshape(t.ones([size]), [3])

    return t.while_loop(lambda i, *_: i < n, body, (0, t.size(x), x), maximum_iterations=5)


def uneven_rows_without_gradient(t, x, n):
    def body(i, rows):
        return i + 1, rows.write(i, x[: i + 1])

    start = 0, t.TensorArray(x.dtype, 3, infer_shape=False)
    return x[0] + t.while_loop(lambda i, _: i < 3, body, start, back_prop=False)[1].concat()


test_loops = as_tensorflow(
    X,
    np.array(2, np.int32),
    accepted={
        "a static count": lambda t, x, n: counted(t, 3, lambda i, y: y * x, x),
        "a count from a shape": lambda t, x, n: counted(t, t.size(x), lambda i, y: y * x[i], x),
        "no iteration": lambda t, x, n: counted(t, 0, lambda i, y: y * x, x),
        "a traced count, bounded": lambda t, x, n: counted(
            t, n, lambda i, y: y * x, x, maximum_iterations=4
        ),
        "stopped by data": lambda t, x, n: until_large(t, x, maximum_iterations=50),
        "stopped by its bound": lambda t, x, n: until_large(t, x, maximum_iterations=2),
        "no back_prop": lambda t, x, n: x + until_large(t, x, back_prop=False)[0],
        "no back_prop, and rows of uneven lengths": uneven_rows_without_gradient,
        "a nested state": nested_state,
        "nested loops": lambda t, x, n: counted(
            t, 2, lambda i, y: counted(t, 2, lambda j, z: z * x, y), x
        ),
        "a branch inside": lambda t, x, n: counted(
            t, 3, lambda i, y: t.cond(i < n, lambda: y * x, lambda: -y), x
        ),
        "a growing shape": growing,
        "a size in the state": with_a_size_in_the_state,
        "strings": lambda t, x, n: counted(t, n, lambda i, y: t.constant("a longer one"), "a"),
        "TensorFlow 1's lone variable": lambda t, x, n: t.compat.v1.while_loop(
            lambda i: i < n, lambda i: i + 3, [0]
        ),
    },
    refused={
        "a lost variable": lambda t, x, n: t.while_loop(lambda a, b: a < 1, lambda a, b: a, [0, 0]),
    },
    graph=True,
)


@pytest.mark.heavy
@eagerly_and_under_jit
def test_an_unbounded_loop_has_both_derivatives(mode):
    total = tfops.port(lambda x, **options: t.reduce_sum(until_large(t, x, **options)[0]))
    expected = jax.grad(lambda x: total(x, maximum_iterations=9))(X)
    same(jax.jit(total)(X), total(X), 4)
    same([mode(f(total))(X) for f in (jax.jacfwd, jax.grad)], [expected] * 2, 8)


def power(x, n):
    return counted(t, n, lambda i, y: y * x, 1.0)


@pytest.mark.heavy
def test_the_gradient_of_any_count_in_a_batch():
    counts = np.int32([0, 1, 2, 3, 31, 32, 33, 1000])
    slope = jax.grad(tfops.port(power))
    expected = np.float32(counts * np.float64(np.float32(1.001)) ** (counts - 1))
    same(jax.jit(jax.vmap(slope, (None, 0)))(np.array(1.001, "f"), counts), expected, 64)
    total = jax.grad(lambda x: jax.vmap(tfops.port(power), (None, 0))(x, counts).sum())
    same(jax.jit(total)(np.array(1.001, "f")), expected.sum(), 64)


@pytest.mark.heavy
@pytest.mark.parametrize("outer", [jax.grad, jax.jacfwd])
@pytest.mark.parametrize("inner", [jax.grad, jax.jacfwd])
def test_an_unbounded_loop_has_second_derivatives(outer, inner):
    assert jax.jit(outer(inner(tfops.port(power))))(np.array(2, "f"), np.array(4, "i")) == 48


@eagerly_and_under_jit
def test_the_gradient_of_a_loop_that_counts_to_the_outer_counter(mode):
    def triangle(x):
        return counted(t, 5, lambda i, y: y + power(x, i), 0.0)

    assert mode(jax.grad(tfops.port(triangle)))(np.array(2, "f")) == 1 + 4 + 12 + 32


def test_the_eager_gradient_of_a_long_loop_that_python_must_run():
    def program(x):
        return counted(t, 150, lambda i, y: y + x if i % 2 == 0 else y, x)

    assert jax.grad(tfops.port(program))(np.array(1, "f")) == 76


@pytest.mark.heavy_after(1)
@eagerly_and_under_jit
@pytest.mark.parametrize("limit", [None, 9])
def test_the_gradient_of_a_loop_under_vectorized_map(mode, limit):
    def grow(x):
        loop = t.while_loop(lambda y: y < 10, lambda y: [y * x], [x], maximum_iterations=limit)
        return loop[0]

    total = tfops.port(lambda x: t.reduce_sum(t.vectorized_map(grow, x)))
    same(mode(jax.grad(total))(np.float32([2, 4, 20])), np.float32([32, 8, 1]))


def test_the_gradient_of_a_mapped_loop_that_holds_a_branch():
    def program(x):
        return counted(t, 2, lambda i, y: t.cond(y > 3, lambda: y * x, lambda: y + x), x)

    total = tfops.port(lambda x: t.reduce_sum(t.vectorized_map(program, x)))
    same(jax.jit(jax.grad(total))(np.float32([1, 2, 4])), np.float32([3, 8, 48]))


@pytest.mark.heavy_after(1)
@eagerly_and_under_jit
@pytest.mark.parametrize("choose", ["cond", "switch_case", "while_loop"])
def test_no_loop_runs_for_a_row_that_does_not_reach_it(mode, choose):
    def double(n):
        return t.while_loop(lambda n: n < 100, lambda n: [2 * n], [n])[0]

    def of_row(n):
        if choose == "while_loop":
            return t.while_loop(lambda n: (n > 0) & (n < 100), lambda n: [double(n)], [n])[0]
        if choose == "cond":
            return t.cond(n > 0, lambda: double(n), lambda: n)
        return t.switch_case(t.cast(n > 0, t.int64), [lambda: n, lambda: double(n)])

    program = tfops.port(lambda n: t.vectorized_map(of_row, n))
    same(mode(program)(np.int32([3, 0, -1])), np.int32([192, 0, -1]))
    rows = np.int32([[0, -1], [0, 3], [5, 200]])
    same(mode(jax.vmap(program))(rows), np.int32([[0, -1], [0, 192], [160, 200]]))


def test_a_long_loop_is_not_unrolled():
    def size(count):
        loop = tfops.port(lambda x: t.reduce_sum(counted(t, count, lambda i, y: t.sin(y), x)))
        return str(jax.make_jaxpr(jax.value_and_grad(loop))(X)).count("\n")

    assert size(10_000) <= size(10) + 2


def test_has_a_second_derivative():
    fourth_power = tfops.port(lambda x: counted(t, 3, lambda i, y: y * x, x))
    assert jax.grad(jax.grad(fourth_power))(2.0) == 48


@pytest.mark.heavy
def test_each_row_of_a_batch_stops_on_its_own():
    loop = tfops.port(lambda x: until_large(t, x, maximum_iterations=9)[0][0])
    rows = np.stack([X, 2 * X])
    for f in (loop, jax.grad(loop)):
        same(jax.vmap(f)(rows), np.stack([f(row) for row in rows]), 8)


@pytest.mark.parametrize(("count", "words"), [(lambda n: n, "final size"), (lambda n: 101, "100")])
def test_a_shape_that_changes_is_refused_unless_the_loop_is_short(count, words):
    with pytest.raises(ValueError, match=words):
        jit(lambda x, n: counted(t, count(n), lambda i, y: y[1:], x))(A(200), np.array(2, "i"))


def test_an_error_in_the_body_is_the_one_that_is_seen():
    with pytest.raises(TypeError, match="never promoted"):
        jit(lambda x: counted(t, 500, lambda i, y: y + i, x))(X)


@pytest.mark.cpu
def test_a_state_that_starts_as_a_constant_takes_on_a_sharding():
    def sums(x):
        total = counted(t, 2, lambda i, y: y + x * x, t.zeros(x.shape))
        total = t.cond(t.reduce_max(x) > 0, lambda: total, lambda: t.zeros(x.shape))
        return t.foldl(lambda y, k: y + k * x, t.ones([1]), total)

    mesh, host = cpu_mesh(2), A(4, dtype="f")
    x, ported = jax.device_put(host, jax.NamedSharding(mesh, P("x"))), tfops.port(sums)
    with jax.set_mesh(mesh):
        for f in (ported, jax.shard_map(ported, out_specs=P("x"))):
            same(jax.jit(f)(x), 2 * host**2 + host)
            same(jax.jit(jax.grad(lambda x, f=f: jnp.sum(f(x))))(x), 4 * host + 1)


def test_counts_to_a_symbolic_dimension():
    total = jit(
        lambda x: (counted(t, t.size(x), lambda i, y: y + x[i], 0.0), t.scan(t.add, x, 0.0))
    )
    spec = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n"), np.float32)
    same(jax.export.export(total)(spec).call(X), (X.sum(), X.cumsum()))
