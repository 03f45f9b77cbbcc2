import jax
import numpy as np
import pytest

import tfops
from layer import as_tensorflow, primitives
from support import A, same

t = tfops.tf
X = A(3, dtype="f") + 1


def clipped(t, x, n):
    @t.custom_gradient
    def scale(x, y, n):
        product = x * y
        return (product, n + 1), lambda up, _: (t.minimum(up, 1) * product, None, None)

    return scale(x, 2 * x, n)


def in_a_loop(t, x, n):
    @t.custom_gradient
    def reversed_square(x, sign=1.0):
        return x * x, lambda up: sign * up * x

    return t.map_fn(lambda v: reversed_square(v + 1), x)


def as_a_method(t, x, n):
    class Scaler(t.Module):
        @t.function(input_signature=[t.TensorSpec([None]), t.TensorSpec([], t.int64)])
        def scale(self, x, count):
            return x * 2, count

    return Scaler().scale(x, 3)


test_decorators = as_tensorflow(
    X,
    np.array(1, np.int32),
    accepted={
        "custom_gradient": clipped,
        "custom_gradient in a loop": in_a_loop,
        "recompute_grad": lambda t, x, n: t.recompute_grad(lambda y: t.sin(y) * y)(x),
        "function": lambda t, x, n: t.function(lambda y, k: y[:k] * 2)(x, k=2),
        "function of NumPy": lambda t, x, n: t.function(lambda y: y[0] - [1])(np.int32([[3]])),
        "function gives tensors": lambda t, x, n: t.function(lambda: (1, {"a": 2.0}, None))(),
        "jit_compile": lambda t, x, n: t.function(jit_compile=True)(lambda y, k: y * k)(x, 2),
        "a signature": as_a_method,
    },
    refused={
        "another rank": lambda t, x, n: t.function(abs, [t.TensorSpec([None, 3])])(x),
        "another dtype": lambda t, x, n: t.function(abs, [t.TensorSpec([])])(t.size(x)),
    },
)


def test_a_custom_gradient_is_batched_and_checked():
    gradient = jax.grad(tfops.port(lambda x: clipped(t, x, 1)[0]))
    same(jax.vmap(gradient)(X), 2 * X**2)
    with pytest.raises(ValueError, match=r"gave 1 values.*2 arguments"):
        jax.grad(tfops.port(t.custom_gradient(lambda x, y: (x, lambda up: up))))(1.0, 1.0)


def test_jit_compile_traces_once_for_each_kind_of_call():
    traces = []
    scale = t.function(lambda x, k: traces.append(k) or x * k, jit_compile=True)
    assert [scale(X, k).numpy()[1] for k in (2, 2, 2.0, 3)] == [4, 4, 4, 6]
    assert [*map(repr, traces)] == ["2", "2.0", "3"]


def test_recompute_grad_is_a_checkpoint():
    assert primitives(tfops.port(t.recompute_grad(t.sin)), X) == primitives(jax.checkpoint(abs), X)


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize(
    "inside",
    [
        lambda f, x: t.cond(x > 0, lambda: f(x), lambda: x),
        lambda f, x: t.while_loop(lambda i, _: i < x, lambda i, _: (i + 9, f(x)), (0.0, x))[1],
        lambda f, x: t.recompute_grad(f)(x),
    ],
    ids=["cond", "while_loop", "recompute_grad"],
)
def test_an_input_that_only_the_gradient_reads_is_not_dead_code(inside):
    @t.custom_gradient
    def flat(x):
        return (t.ones([]), 2 * x), lambda used, unused: 5 * used

    loss = tfops.port(lambda x: inside(lambda x: flat(3 * x)[0], x))
    assert jax.jit(jax.grad(loss))(np.float32(2)) == 15
