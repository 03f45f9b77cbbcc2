"""A tensor that says 64 bits has them, though `jax_enable_x64` is off."""

import io

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tfops
from every_op import namesake, over, samples
from layer import as_tensorflow, eagerly_and_under_jit, jit, same_in_full
from support import A, same
from tfops._tools.trials import Trial, is_array

t = tfops.tf
X, I = np.float32([0.5, 2, 3]), np.int32([7, 12345])  # noqa: E741


def hashed(t, i):
    return t.cast(i, t.int64) * 1103515245 % 1000003


def fine(t, x):
    return t.cast(x, t.float64) + 1e8


def in_a_loop(t, x, i, **options):
    def body(n, y, h):
        return n + 1, y + t.gather(y, [1, 1, 0]) * 1e-3, h * 1103515245 % 2**40

    start = t.constant(0, t.int64), fine(t, x), t.cast(i, t.int64)
    return t.while_loop(lambda n, *_: n < t.cast(i[0], t.int64), body, start, **options)


def with_a_rule(t, x, i):
    return t.custom_gradient(lambda y: (y - 1e8, lambda g: (g + 1e8) - 1e8))(fine(t, x))


def in_an_array(t, x, i):
    array = t.TensorArray(t.float64, 2).write(i[0] - 7, fine(t, x)).write(1, fine(t, -x))
    return array.stack() - 1e8


PROGRAMS = {
    "a hash": lambda t, x, i: hashed(t, i),
    "a constant": lambda t, x, i: t.constant(1e8, t.float64) + 1 - 1e8,
    "large results": lambda t, x, i: (t.cast(i, t.int64) * 2**33, fine(t, x)),
    "large Python integers": lambda t, x, i: t.constant([1, 2**40]) + t.argmax(x) * 2**41,
    "NumPy": lambda t, x, i: (t.add(np.int64([2**40]), 1), t.constant(np.float64([0.1])) * 3),
    "a quotient of integers": lambda t, x, i: (i + 2**30) / 3,
    "complex numbers": lambda t, x, i: t.abs(t.constant(1e8 + 1j) + 1),
    "a hint": lambda t, x, i: t.convert_to_tensor(0.1, dtype_hint=t.float64),
    "a shape": lambda t, x, i: t.shape(x, t.int64)[0] * 2**40,
    "indexing": lambda t, x, i: (fine(t, x)[1:], fine(t, x)[t.argmax(x)], hashed(t, i)[::-1]),
    "a product": lambda t, x, i: t.tensordot(fine(t, x), fine(t, x) - 1e8, 1),
    "an extreme": lambda t, x, i: (t.reduce_max(fine(t, x)), t.argmax(fine(t, x))),
    "an index": lambda t, x, i: t.gather(x * x, hashed(t, i) % 3),
    "bits": lambda t, x, i: t.bitcast(fine(t, x), t.int64) ^ 1,
    "cond": lambda t, x, i: t.cond(i[0] > 0, lambda: fine(t, x) * fine(t, x), lambda: fine(t, x)),
    "scan": lambda t, x, i: t.scan(lambda a, b: a * 0.5 + b, fine(t, x)),
    "vectorized_map": lambda t, x, i: t.vectorized_map(lambda y: t.sqrt(y) * y, fine(t, x)),
    "while_loop": in_a_loop,
    "a bounded one": lambda t, x, i: in_a_loop(t, x, i, maximum_iterations=9),
    "custom_gradient": with_a_rule,
    "TensorArray": in_an_array,
}
test_gives_tensorflows_bits = as_tensorflow(X, I, accepted=PROGRAMS)


@pytest.mark.heavy
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_transformation_outside_jit_loses_none(quick_compiles, name):
    ported = tfops.port(lambda x, i: t.nest.flatten(PROGRAMS[name](t, x, i)))
    expected, compiled = ported(X, I), jax.jit(ported)
    rows = jax.vmap(compiled)(np.stack([X, X]), np.stack([I, I]))
    same_in_full([np.asarray(y)[1] for y in rows], expected, 8)
    same_in_full(jax.export.export(compiled)(X, I).call(X, I), expected, 8)
    rows = jax.jit(lambda x: jax.lax.map(lambda x: ported(x, I), x))(X[None])
    same_in_full([np.asarray(y)[0] for y in rows], expected, 8)

    def total(x):
        return t.add_n([t.cast(t.reduce_sum(y), t.float32) for y in compiled(x, I)])

    with jax.enable_x64(True):
        slopes = jax.grad(tfops.port(total))(X)
    same(jax.grad(jax.jit(tfops.port(total)))(X), slopes, 4)


@pytest.mark.long
@over([op for op in tfops.ops() if {"float64", "int64"} & {*map(str, op.dtypes)}])
def test_each_op_gives_what_it_does_with_x64_on(quick_compiles, op):
    dtype = "float64" if np.float64 in op.dtypes else "int64"
    with jax.enable_x64(True):
        sample = jax.tree.map(lambda x: np.asarray(x) if is_array(x) else x, samples(op, dtype)[0])
        bound, arrays = Trial.of(namesake(t, op), sample, lambda x: x.dtype == dtype)
        arrays = [*map(jnp.asarray, arrays)]
    program = tfops.port(lambda *xs: t.nest.flatten(bound(*xs)))

    def floats(*xs):
        return [y for y in jax.jit(program)(*xs) if jnp.issubdtype(y.dtype, jnp.floating)]

    def outcomes():
        found = [*program(*arrays), *jax.vmap(jax.jit(program), None, axis_size=1)(*arrays)]
        if arrays:
            rows = (jax.lax.broadcast(x, [2]) for x in arrays)
            found += jax.vmap(jax.jit(program))(*rows)
        if arrays and op.differentiable and dtype == "float64":
            results, pull = jax.vjp(floats, *arrays)
            found += pull(results)
        return found

    with jax.enable_x64(True):
        expected = outcomes()
    same_in_full(outcomes(), expected, 64)


def test_a_numpy_argument_is_not_narrowed():
    subtract = tfops.port(lambda x, n: (x - 1e8, n + 1))
    found = subtract(np.float64([1e8 + 1]), np.int64([2**40]))
    same_in_full(found, [np.float64([1]), np.int64([2**40 + 1])])
    same_in_full([jax.jit(lambda x: x + 1)(t.constant(2**40))], [np.int64(2**40 + 1)])


@eagerly_and_under_jit
def test_an_argument_goes_with_a_tensor_of_either_width(mode):
    def program(labels, x):
        best = t.argmax(t.eye(2) * x)
        chosen = t.cond(x[0] > 0, lambda: labels, lambda: best)
        return t.equal(best, labels), labels + t.range(2), t.cast(chosen, t.int32)

    found = mode(tfops.port(program))(np.int64([0, 0]), np.float64([1, 2]))
    same(found, [np.array([True, False]), np.int32([0, 1]), np.int32([0, 0])])


@eagerly_and_under_jit
def test_positions_come_out_in_jaxs_own_dtype(mode):
    def program(x):
        best = t.argmax(x)
        assert jnp.asarray(best).dtype == np.int64
        return t.reshape(best, [1]), t.math.count_nonzero(x), best * 2**40

    assert [y.dtype for y in mode(tfops.port(program))(X)] == [np.int32, np.int32, np.int64]


def test_positions_add_no_64_bit_step_to_an_op_on_float32():
    program = tfops.port(lambda x: t.one_hot(t.argmax(x), 3) * t.gather(x, t.argmin(x)))
    assert "tfops_x64" not in str(jax.make_jaxpr(program)(X))


def test_a_symbolic_dimension_may_be_int64():
    def program(x):
        count = t.shape(x, t.int64)[0]
        return count * 2**33, t.cast(t.size(x), t.int64) * 2**33, t.ones([count])[count - 1]

    rows = jax.ShapeDtypeStruct(jax.export.symbolic_shape("b"), "float32")
    found = jax.export.export(jit(program))(rows).call(A(3, dtype="f"))
    same_in_full(found, [np.int64(3 * 2**33), np.int64(3 * 2**33), np.float32(1)])


@eagerly_and_under_jit
def test_print_shows_every_bit(mode):
    stream = io.StringIO()
    mode(tfops.port(lambda i: t.print(t.cast(i, t.int64) * 2**33, output_stream=stream)))(I[:1])
    jax.effects_barrier()
    assert stream.getvalue() == f"[{7 * 2**33}]\n"
