import io

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import every_op
import tfops
from layer import eagerly_and_compiled, same_outcome
from support import A, same, same_trees
from tfops._jax.equations import equations_within
from tfops._tools.trials import Trial, is_array

t = tfops.tf
X = A(3, dtype="f") + 1
pytestmark = pytest.mark.usefixtures("quick_compiles")


def gradient(t, function, *xs, **options):
    with t.GradientTape() as tape:
        tape.watch(xs)
        y = function(*xs)
    return y, tape.gradient(y, xs, **options)


def variables_and_what_is_not_connected(t, run):
    used, unused, frozen = t.Variable(X), t.Variable(X), t.Variable(X, trainable=False)
    count = t.Variable(2)

    @run
    def step(x):
        with t.GradientTape(persistent=True) as tape:
            y = used * used * frozen * x * t.cast(count, t.float32)
            _ = unused * 2
        sources = {"a": [used, unused], "b": (frozen, x)}
        return tape.gradient(y, sources), tape.gradient(y, sources, unconnected_gradients="zero")

    return step(t.constant(X))


def ops_that_give_back_their_operand(t, run):
    @run
    def step(x):
        before = t.identity(x)
        with t.GradientTape(persistent=True) as tape:
            tape.watch(x)
            copy, stopped, alike = t.identity(x), t.stop_gradient(x), t.reshape(x, [3])
            y = 2 * x + 3 * copy + 5 * stopped + 7 * before + 11 * alike + 13 * t.tile(x, [1])
        return tape.gradient(y, [x, copy, stopped, before]), tape.gradient(stopped, x)

    return step(t.constant(X))


def a_conversion_is_the_tensor_itself(t, run):
    @run
    def step(x):
        own, cast = t.convert_to_tensor(x), t.cast(x, t.float32)
        with t.GradientTape() as tape:
            tape.watch(own)
            y = x * cast
        return tape.gradient(y, [own, x])

    return step(t.constant(X))


def a_target_that_is_not_watched_is_connected_to_itself(t, run):
    frozen = t.Variable(X, trainable=False)

    @run
    def step(x):
        copy = t.identity(x)
        with t.GradientTape(persistent=True) as tape:
            y = 2 * x
        weighted = tape.gradient([x, y, x], [x, y, copy], [x, x, y])
        return weighted, tape.gradient(frozen, frozen), tape.gradient(y, x)

    return step(t.constant(X))


def a_watched_constant_of_the_closure(t, run):
    x = t.constant(X)

    @run
    def step():
        with t.GradientTape() as outer:
            with t.GradientTape() as inner:
                inner.watch(x)
                outer.watch(x)
                y = x**3
            slope = inner.gradient(y, x) * x
        return slope, outer.gradient(slope, x), x + 1

    return step(), step(), x * 2


def a_penalty_on_a_gradient(t, run):
    w = t.Variable(A(3, 2, dtype="f") / 9)

    @run
    def step(x):
        with t.GradientTape() as outer:
            with t.GradientTape() as inner:
                inner.watch(x)
                y = t.nn.softplus(t.nn.relu(x @ w))
            penalty = t.reduce_sum(inner.gradient(y, x) ** 2)
        return outer.gradient(penalty, w)

    return step(t.constant(X[None]))


def a_second_gradient_from_one_tape(t, run):
    @run
    def step(x, n):
        with t.GradientTape(persistent=True) as tape:
            tape.watch(x)
            y = t.cond(n > 0, lambda: t.sin(x) * x, lambda: x)
            slope = tape.gradient(y, x)
        return slope, tape.gradient(slope, x), tape.gradient(x, x)

    return step(t.constant(X), t.constant(1))


def output_gradients(t, run):
    weights = [t.constant(X), t.constant(-X), t.constant(2.0)]
    each = run(
        lambda x: gradient(
            t, lambda x: [x * x, t.sin(x), t.reduce_sum(x)], x, output_gradients=weights
        )
    )
    return each(t.constant(X))


def jacobians(t, run):
    w, unused = t.Variable(A(3, 2, dtype="f")), t.Variable([1.0])

    @run
    def step(x):
        with t.GradientTape(persistent=True) as tape:
            tape.watch(x)
            y = t.sin(x @ w)
        zeros = tape.jacobian(y, unused, unconnected_gradients="zero")
        return tape.jacobian(y, [x, w, unused]), tape.batch_jacobian(y, x), zeros

    return step(t.constant(A(2, 3, dtype="f") / 8))


def a_hessian(t, run):
    @run
    def step(x):
        with t.GradientTape() as outer:
            outer.watch(x)
            _, (slope,) = gradient(t, lambda x: t.reduce_prod(t.tile(x, [2])), x)
        return outer.jacobian(slope, x)

    return step(t.constant(X))


def branches_and_loops(t, run):
    w = t.Variable(0.5)

    def model(x, n):
        x = t.cond(n > 1, lambda: x * w, lambda: x)
        x = t.while_loop(lambda i, _: i < n, lambda i, y: (i + 1, t.sin(y) * w), (0, x))[1]
        return t.map_fn(lambda y: y * w, t.scan(lambda a, b: a * b + w, x))

    @run
    def step(x, n):
        with t.GradientTape() as tape:
            tape.watch(x)
            y = model(x, n)
        return y, tape.gradient(y, [x, w])

    return [step(t.constant(X), t.constant(n)) for n in (1, 3)]


def custom_gradients(t, run):
    w = t.Variable(2.0)

    @t.custom_gradient
    def scaled(x):
        return x * w, lambda up, variables: (7 * up * x, [t.reduce_sum(up) * 10])

    @t.custom_gradient
    def flipped(x):
        return x, lambda up: -up

    @run
    def step(x):
        with t.GradientTape() as tape:
            tape.watch(x)
            y = scaled(flipped(x) * x) + w + x
        return y, tape.gradient(y, [x, w])

    return step(t.constant(X))


def a_second_gradient_of_a_custom_one(t, run):
    @t.custom_gradient
    def square(x):
        return x * x, lambda up: up * x**3

    return run(lambda x: gradient(t, lambda x: gradient(t, square, x)[1][0], x))(t.constant(X))


def recomputed(t, run):
    w = t.Variable(2.0)

    @run
    def step(x):
        with t.GradientTape() as tape:
            tape.watch(x)
            y = t.recompute_grad(lambda x: t.sin(x * w))(x)
        return tape.gradient(y, [x, w])

    return step(t.constant(X))


def sixty_four_bits(t, run):
    w = t.Variable(np.float64(1) / 3)

    def model(x, n):
        x = t.while_loop(lambda i, _: i < n, lambda i, y: (i + 1, t.sin(y) * w), (0, x))[1]
        x = t.cond(n > 0, lambda: t.nn.softmax(x) * x, lambda: x)
        return x + t.cast(t.cast(x, t.float32) * 2, t.float64) * 0

    @run
    def step(x, n):
        with t.GradientTape(persistent=True) as tape:
            tape.watch(x)
            y, z = model(x, n), t.exp(x * w)
        return tape.gradient(y, [x, w]), tape.jacobian(z, x)

    return step(t.constant(X / np.float64(7)), t.constant(2))


def complex_numbers(t, run):
    def model(z, x):
        return [z * turned(z) * t.cast(x, z.dtype), t.abs(z) * x]

    @t.custom_gradient
    def turned(z):
        return z, lambda up: up * (1 + 2j)

    z = (X + 1j * X[::-1]).astype(np.complex64)
    return run(lambda *xs: gradient(t, model, *xs))(t.constant(z), t.constant(X))


def a_variable_that_is_assigned_meanwhile(t, run):
    w = t.Variable(2.0)

    @run
    def step(x):
        with t.GradientTape() as tape:
            tape.watch(x)
            y = w * w
            w.assign(x * 3)
            y += w * w
            t.cond(x > 0, lambda: w.assign_add(x), lambda: w.assign_sub(x))
            y += w * w
        return y, tape.gradient(y, [x, w])

    return step(t.constant(1.0)), w


def variables_that_share_a_value(t, run):
    x = t.constant(X)
    a, b = t.Variable(x), t.Variable(x)

    @run
    def step():
        b.assign(a)
        with t.GradientTape() as tape:
            y = 2 * a + 3 * b + 5 * x
        return tape.gradient(y, [a, b, x])

    return step()


def pausing_resetting_and_entering_again(t, run):
    w, other = t.Variable(2.0), t.Variable(3.0)

    @run
    def step(x):
        tape = t.GradientTape(watch_accessed_variables=False)
        with tape:
            tape.watch(other)
            _ = other * 2
            tape.reset()
            tape.watch([w, x])
            y = w * x * other
            with tape.stop_recording():
                unseen = y * w
        also_unseen = x * w
        with tape:
            y = y * x + unseen + also_unseen
        return len(tape.watched_variables()) + t.constant(0), tape.gradient(y, [w, x, other])

    return step(t.constant(5.0))


def a_function_under_a_tape(t, run):
    w, x = t.Variable(2.0), t.constant(X)
    model = run(lambda y: t.gather(x * y * w, [0, 0, 2]))
    first = model(x)
    with t.GradientTape() as tape:
        tape.watch(x)
        y = model(x)
    return first, tape.gradient(y, [w, x]), model(x)


def steps_of_integers(t, run):
    functions = [
        t.round,
        t.floor,
        t.zeros_like,
        lambda x: t.cast(t.cast(x, t.int32), t.float32),
        lambda x: t.cast(x > 1, t.float32),
        lambda x: t.one_hot(t.argmax(x), 3),
    ]
    return run(lambda x: [gradient(t, f, x)[1] for f in functions])(t.constant(X))


def mapped_rows(t, run):
    w = t.Variable(2.0)

    def of_row(x):
        with t.GradientTape() as tape:
            y = t.sin(w * x)
        return tape.gradient(y, w)

    @run
    def step(x):
        with t.GradientTape() as tape:
            each = t.vectorized_map(of_row, x)
        return each, tape.gradient(each, w)

    return step(t.constant(X))


test_gradients = eagerly_and_compiled(
    variables_and_what_is_not_connected,
    ops_that_give_back_their_operand,
    a_conversion_is_the_tensor_itself,
    a_target_that_is_not_watched_is_connected_to_itself,
    a_watched_constant_of_the_closure,
    a_penalty_on_a_gradient,
    a_second_gradient_from_one_tape,
    output_gradients,
    custom_gradients,
    a_variable_that_is_assigned_meanwhile,
    variables_that_share_a_value,
    pausing_resetting_and_entering_again,
    a_function_under_a_tape,
    jacobians,
    branches_and_loops,
    a_hessian,
    a_second_gradient_of_a_custom_one,
    recomputed,
    sixty_four_bits,
    complex_numbers,
    steps_of_integers,
    mapped_rows,
    quick=12,
)


def a_rule_that_reads_values(t):
    scale = t.Variable(1.0, trainable=False)

    @t.custom_gradient
    def product(x, y):
        def rule(up, unused):
            return up * scale + unused if up[0] > 0 else -up, None

        return (x * y, x), rule

    x, y = t.constant(X), t.constant(X)
    with t.GradientTape() as tape:
        tape.watch([x, y])
        result = product(x, y)[0]
    scale.assign(5.0)
    return tape.gradient(result, [x, y])


def test_an_eager_custom_gradient_runs_when_it_is_asked_for(tf):
    same_outcome(tf, a_rule_that_reads_values)


def test_an_unused_result_of_a_branch_makes_no_nan():
    def first(x):
        return t.cond(x < 5, lambda: (2 * x, t.sqrt(x)), lambda: (x, x))[0]

    step = t.function(lambda x: gradient(t, first, x)[1], jit_compile=True)
    assert float(*step(t.constant(0.0))) == 2


def test_a_loop_runs_forwards_once_and_prints_once():
    w, printed = t.Variable(0.5), io.StringIO()

    def body(total, x):
        t.print(x, output_stream=printed)
        return t.sin(total * w + x)

    def step(x):
        with t.GradientTape() as tape:
            loss = t.foldl(body, x, 0.0)
        return loss, tape.gradient(loss, w)

    state, apply = tfops.purify(w, step)
    equations = equations_within(jax.make_jaxpr(apply)(state, X).eqns)
    assert [eqn.primitive.name for eqn in equations].count("sin") == 1
    t.function(step, jit_compile=True)(X)
    assert printed.getvalue() == "1.0\n2.0\n3.0\n"


@pytest.mark.parametrize("transform", [jax.jit, jax.vmap, lambda f: jax.vmap(jax.jit(jax.grad(f)))])
def test_a_tape_works_under_jax(transform):
    slope = tfops.port(lambda x: gradient(t, t.sin, x)[1][0])
    same(transform(slope)(X), transform(jnp.cos)(X), 4)


def test_an_op_that_has_run_before_is_recorded():
    x, square = t.constant(X), jax.jit(lambda x: x * x)
    for _ in range(3):
        square(x._value), t.tile(x, [2])
        same(gradient(t, lambda x: t.tile(square(x._value), [2]), x)[1], [4 * X])


@pytest.mark.parametrize("wrap", [lambda f: f, t.function(jit_compile=True)])
def test_jax_numpy_is_recorded(wrap):
    def model(x):
        return jax.lax.scan(lambda a, b: (jax.nn.gelu(a * b), a), 1.0, jnp.asarray(x))[0]

    same(wrap(lambda x: gradient(t, model, x)[1])(t.constant(X)), [jax.grad(model)(X)], 8)


def watching_inside_a_branch(x):
    with t.GradientTape() as tape:
        return t.cond(x > 0, lambda: tape.watch(x) or x, lambda: x)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda tape, x: [tape.gradient(x, x) for _ in "12"], RuntimeError, "persistent=True"),
        (lambda tape, x: tape.gradient(None, x), TypeError, "is None"),
        (lambda tape, x: tape.gradient(x, [1.0]), TypeError, "each source must be a tensor"),
        (lambda tape, x: tape.gradient(x, x, [x, x]), ValueError, "2 output_gradients"),
        (lambda tape, x: tape.gradient(x, x, None, "nil"), ValueError, "nil"),
        (lambda tape, x: tape.watch(X), TypeError, "must be a tensor"),
        (lambda tape, x: tape.batch_jacobian(x, x), ValueError, "two axes"),
        (lambda tape, x: tape.__enter__(), ValueError, "already"),
        (lambda tape, x: jax.jit(lambda: (x * 2)._value)(), TypeError, "as an argument"),
        (lambda tape, x: jax.jit(tfops.port(watching_inside_a_branch))(1.0), TypeError, "before"),
    ],
)
def test_misuse_is_refused(call, error, words):
    x = t.constant(2.0)
    with t.GradientTape() as tape, pytest.raises(error, match=words):
        tape.watch(x)
        call(tape, x)


def _is_float(x):
    return is_array(x) and x.dtype == np.float32


def _differentiable_samples(op):
    """Up to three. Under `tfops.tf`, a `size` that cuts the result short would raise."""
    samples = (each for each in every_op.samples(op, "float32") if "size" not in each.keywords)
    return [each for each in samples if Trial.of(op.function, each, _is_float)[1]][:3]


@pytest.mark.heavy_after(1)
@every_op.over([op for op in tfops.ops(dtype="float32") if _differentiable_samples(op)])
def test_each_op_has_the_gradient_that_jax_finds(op):
    """An op that read a constant on the host, eagerly or traced, would hide that from the tape."""
    for sample in _differentiable_samples(op):
        lifted, arrays = Trial.of(every_op.namesake(t, op), sample, _is_float)

        def loss(*xs, lifted=lifted):
            floats = [y for y in t.nest.flatten(lifted(*xs)) if y.dtype == t.float32]
            weighted = (y * np.resize(np.float32([1, -2, 3]), y.shape) for y in floats)
            return sum(map(t.reduce_sum, weighted), t.zeros([]))

        def taped(loss=loss, arrays=arrays):
            return gradient(t, loss, *map(t.constant, arrays), unconnected_gradients="zero")[1]

        expected = jax.grad(tfops.port(loss), range(len(arrays)))(*map(jnp.asarray, arrays))
        same_trees([taped(), t.function(taped)()], [expected] * 2)
