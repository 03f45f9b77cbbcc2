import copy
import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jax import lax

import tfops
from support import agree, both_modes

pytestmark = pytest.mark.usefixtures("quick_compiles")

WORDS = [b"ab", b"", b"c\0"]
GRID = np.array([[b"a", b"bb", b"ccc"], [b"", b"\0", b"\xff"], [b"x", b"y", b"z"]], object)


@pytest.mark.heavy
@given(st.lists(st.binary(max_size=5), min_size=2, max_size=6), st.integers(0, 3))
def test_ops_match_tensorflow(tf, words, count):
    strings = tfops.constant([words, words[::-1]])
    assert agree(tf, tf.tile, tfops.tile, strings, [count, 2])
    assert agree(tf, tf.split, tfops.split, strings, [1, -1], -1)
    assert agree(tf, tf.slice, tfops.slice, strings, [1, 1], [1, -1])
    assert agree(tf, tf.fill, tfops.fill, [count, 2], tfops.constant(words[0]))
    assert agree(tf, tf.zeros, tfops.zeros, [count], tfops.string)
    assert agree(tf, tf.zeros_like, tfops.zeros_like, strings)


@both_modes
def test_plain_python_strings(mode):
    assert mode(tfops.tile)(WORDS, [2]).tolist() == WORDS * 2
    assert mode(tfops.fill)([2], "ab").tolist() == [b"ab", b"ab"]
    assert mode(tfops.zeros_like)(WORDS).tolist() == [b""] * 3
    assert mode(tfops.ones_like)(WORDS, tfops.int32).tolist() == [1] * 3


@pytest.mark.parametrize(
    "value",
    [
        ["é", ""],
        ("é", b""),
        [np.str_("é"), np.bytes_(b"")],
        np.array(["é", ""]),
        np.array(["é", "x", ""], object)[::2],
        np.array(["é".encode(), b""]),
        np.array(["é", ""], np.dtypes.StringDType()),
        [tfops.StringArray("é"), ""],
    ],
)
def test_every_form_of_input(value):
    result = np.asarray(tfops.constant(value))
    assert result.dtype == object
    assert result.tolist() == [b"\xc3\xa9", b""]


@pytest.mark.parametrize("unit", ["a", "é", b"\0"])
@pytest.mark.parametrize("count", [127, 128, 255, 256, 70_000])
def test_long_strings(unit, count):
    encoded = unit if isinstance(unit, bytes) else unit.encode()
    assert tfops.constant([unit, unit * count]).tolist() == [encoded, encoded * count]


def test_behaves_as_an_array():
    grid = tfops.constant(GRID)
    assert (grid.shape, grid.ndim, grid.size, len(grid)) == ((3, 3), 2, 9, 3)
    assert grid.dtype == tfops.string
    for index in [1, (1, 1), (..., -1), (None, slice(None, None, -2)), [2, 0], ([0, 1], [2, 1])]:
        assert grid[index].tolist() == np.asarray(GRID[index], object).tolist()
    assert jax.jit(lambda s, i: s[i])(grid, 1).tolist() == GRID[1].tolist()
    assert [row.tolist() for row in grid] == GRID.tolist()
    assert (grid[0] == ["a", "b", "ccc"]).tolist() == [True, False, True]
    assert repr(grid[0]) == "StringArray([b'a', b'bb', b'ccc'], width=3)"
    for index in [3, (0, 0, 0)]:
        with pytest.raises(IndexError):
            grid[index]


@pytest.mark.parametrize("value", ["", "a\0", [[], []], GRID], ids=repr)
def test_pickles(value):
    strings = tfops.constant(value, tfops.string, width=5)
    for restored in (pickle.loads(pickle.dumps(strings)), copy.deepcopy(strings)):
        assert (restored.tolist(), restored.shape) == (strings.tolist(), strings.shape)
        assert restored.width == 5
    assert b"tfops._core" not in pickle.dumps(strings)
    assert pickle.loads(pickle.dumps(tfops.string)) is tfops.string


@pytest.mark.parametrize(("in_axis", "out_axis"), [(0, 0), (1, 0), (1, 1)])
def test_vmap(in_axis, out_axis):
    result = jax.vmap(lambda s: tfops.tile(s, [2]), in_axis, out_axis)(tfops.constant(GRID))
    expected = np.tile(np.moveaxis(GRID, in_axis, 0), (1, 2))
    assert result.tolist() == np.moveaxis(expected, 0, out_axis).tolist()


@pytest.mark.parametrize("shape", [(7, 7), (3, 1), (1, 1, 1)])
@pytest.mark.parametrize("axes", [(-1, 0), (-2, 0), (0, -1), (0, -2)])
def test_vmap_from_the_end_is_refused(shape, axes):
    with pytest.raises(ValueError, match="non-negative"):
        jax.vmap(lambda s: s, *axes)(tfops.fill(shape, "abc"))


def test_scan_and_cond():
    grid = tfops.constant(GRID)
    last, previous = lax.scan(lambda carry, row: (row, carry), tfops.zeros_like(grid[0]), grid)
    assert (last.tolist(), previous.tolist()) == (GRID[2].tolist(), [[b""] * 3, *GRID[:2].tolist()])

    def choose(flag, width):
        def branch(word):
            return lambda: tfops.fill([1], tfops.constant(word, width=width))

        return lax.cond(flag, branch("yes"), branch("no"))

    assert jax.jit(choose, static_argnums=1)(False, 3).tolist() == [b"no"]
    with pytest.raises(TypeError, match="width"):
        choose(False, None)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tfops.ones([2], tfops.string), "No string stands for one"),
        (lambda: tfops.ones_like(WORDS), "No string stands for one"),
        (lambda: tfops.tile_grad(WORDS, [3]), "cannot be summed"),
        (lambda: tfops.constant([["a"], ["b", "c"]]), "ragged"),
        (lambda: tfops.constant(["a", ["b"]]), "ragged"),
        (lambda: tfops.constant(["a", 1]), "str or bytes"),
        (lambda: tfops.constant(["a", None]), "str or bytes"),
        (lambda: tfops.constant([1, "a"]), "string"),
        (lambda: tfops.constant(1, tfops.string), "cannot become string"),
        (lambda: tfops.constant("1", tfops.int32), "string"),
        (lambda: tfops.constant("\ud800"), "not valid Unicode"),
        (lambda: tfops.constant("abc", width=2), "width=2"),
        (lambda: tfops.constant(1, width=2), "width"),
        (lambda: tfops.constant("a", width=2**40), "limit"),
        (lambda: tfops.constant([""] * 100_000 + ["x" * 1_000_000]), "limit"),
        (lambda: tfops.fill([1] * 9, "a"), "at most 8 axes"),
    ],
)
def test_refuses(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_exported_function_takes_strings():
    pytest.importorskip("flatbuffers")
    strings = tfops.constant(WORDS)
    exported = jax.export.export(jax.jit(lambda s: tfops.tile(s, [2])))(strings)
    assert jax.export.deserialize(exported.serialize()).call(strings).tolist() == WORDS * 2
    assert jnp.all(tfops.constant(WORDS, width=9) == strings)


@pytest.mark.parametrize("dtype", ["U", "S", "T", object])
def test_numpy_on_the_left_compares_as_we_do(dtype):
    words, strings = np.array(["ab", "d"], dtype), tfops.constant(["ab", "c"])
    for equal in (words == strings, ~(words != strings), np.equal(words, strings)):
        assert equal.tolist() == [True, False]
    assert (words[0] == strings).tolist() == [True, False]


@pytest.mark.parametrize("transform", [lambda f: f, jax.jit], ids=["eager", "jit"])
def test_vmap_past_the_last_axis_is_refused_though_it_is_as_long_as_a_cell(transform):
    strings = tfops.constant(["ab"] * 6)
    for mapped in (
        jax.vmap(lambda s: s, out_axes=1),
        jax.vmap(lambda s: strings[0], out_axes=1),
        jax.vmap(lambda s: s, in_axes=1, axis_size=6),
    ):
        with pytest.raises(ValueError, match=r"own axes|rank"):
            transform(mapped)(strings)


def test_changed_storage_is_not_read_as_strings():
    with pytest.raises(ValueError, match="holds no strings"):
        jax.tree.map(lambda storage: ~storage, tfops.constant(["ab"])).tolist()
