import inspect

import jax
import numpy as np
import pytest
from jax.experimental import checkify

import tfops
from layer import jit
from support import A

t = tfops.tf
X = A(2, 3, dtype="f")
OF_PAIRS = "equal none_equal less less_equal greater greater_equal near".split()
OF_SIGNS = "positive negative non_positive non_negative".split()


def fails(call, library):
    try:
        call(library)
    except (library.errors.InvalidArgumentError, TypeError, ValueError) as error:
        return isinstance(error, library.errors.InvalidArgumentError) or type(error)
    return False


@pytest.mark.heavy_after(2)
@pytest.mark.parametrize("word", OF_PAIRS + OF_SIGNS)
def test_values_are_judged_as_by_tensorflow(tf, word):
    rest = [0.0] * (word in OF_PAIRS)
    for x in ([-1.0], [0.0], [1e-9], [1.0, 2.0], [1.0, -1.0], [np.nan], []):
        for module in (lambda t: t.debugging, lambda t: t.compat.v1):

            def call(t, x=x, module=module):
                getattr(module(t), f"assert_{word}")(x, *rest, message="Mine.")

            assert fails(call, t) == fails(call, tf), x


@pytest.mark.parametrize(
    "check",
    [
        lambda d, x: d.assert_rank(x, 2),
        lambda d, x: d.assert_rank(x, 1),
        lambda d, x: d.assert_rank_in(x, (1, 3)),
        lambda d, x: d.assert_rank_at_least(x, 2),
        lambda d, x: d.assert_rank_at_least(x, 3),
        lambda d, x: d.assert_scalar(x),
        lambda d, x: d.assert_type(x, "float32"),
        lambda d, x: d.assert_type(x, "int32"),
        lambda d, x: d.assert_integer(x),
        lambda d, x: d.assert_same_float_dtype([x], "float16"),
        lambda d, x: d.assert_proper_iterable(x),
        lambda d, x: d.assert_shapes([(x, ("N", 3)), (x[:, 0], ("N",)), (x, (..., "."))]),
        lambda d, x: d.assert_shapes([(x, ("N", "M")), (x[0], ("N",))]),
        lambda d, x: d.assert_shapes([(x, ("*", 2))]),
        lambda d, x: d.assert_shapes([(x, (None,))]),
        lambda d, x: d.assert_equal(x.shape, [2, 4]),
    ],
)
def test_shapes_and_dtypes_are_checked_at_once_even_under_jit(tf, check):
    ours = fails(lambda t: jit(lambda x: check(t.debugging, x))(X), t)
    assert ours == fails(lambda t: check(t.debugging, t.constant(X)), tf)


def test_a_message_shows_the_users_words_and_values():
    with pytest.raises(t.errors.InvalidArgumentError, match=r"^Mine \{0\}\..*\[0\. 1\.\] "):
        t.debugging.assert_less(t.constant(X), 1.0, "Mine {0}.", summarize=2)


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize(
    "check",
    [
        lambda x: t.debugging.assert_positive(x, "Mine {}."),
        lambda x: t.Assert(t.reduce_min(x) > 0, ["Mine {}.", x]),
        lambda x: t.debugging.check_numerics(1 / x, "Mine {}."),
        lambda x: t.map_fn(lambda row: t.debugging.check_numerics(1 / row, "Mine {}."), x),
        lambda x: t.while_loop(
            lambda i: i < 2, lambda i: t.assert_greater(x[i], 0.0, "Mine {}.") or i + 1, [0]
        ),
    ],
)
def test_traced_values_are_checked_when_the_program_runs_or_by_checkify(check):
    def program(x):
        check(x)
        return x

    with pytest.raises(jax.errors.JaxRuntimeError, match=r"Mine \{\}\."):
        jax.block_until_ready(jit(program)(X))
    jit(program, checks=False)(X)
    checked = jax.jit(checkify.checkify(tfops.port(program)))
    assert checked(X + 1)[0].get() is None
    assert "Mine {}." in checked(X)[0].get()


def test_the_family_is_whole(tf):
    for name in (name for name in dir(tf.debugging) if name.startswith("assert_")):
        ours, theirs = (inspect.signature(getattr(each.debugging, name)) for each in (t, tf))
        assert list(ours.parameters) == list(theirs.parameters), name
