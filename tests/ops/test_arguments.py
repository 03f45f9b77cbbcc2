"""What every op in the registry does with arguments that are wrong, vast or unusually written."""

import dis
import itertools
from functools import partial

import jax
import numpy as np
import pytest

import tfops
from every_op import OPS, bound, over, parameters, run, samples
from support import ROOT, doubled, holding_itself, same, too_large
from tfops._core.dtypes import is_key
from tfops._tools.checks import usual_dtype
from tfops._tools.trials import Trial, all_samples, is_array
from tfops.testing import Call, Sampler

pytestmark = pytest.mark.usefixtures("quick_compiles")


WRONG = {
    **{repr(x): x for x in [None, "abc", b"\xff", 2.5, -7, 1j, np.nan, {}, {1}, [None], ["a", 1]]},
    "a class": np.float32,
    "a dtype": tfops.float32,
    "a date": np.datetime64("2020-01-01"),
    "a function": len,
    "a random key": jax.random.key(0),
    "random keys": jax.random.split(jax.random.key(0)),
    "ragged": [[1], [2, 3]],
    "a huge integer": 10**400,
    "huge integers": [10**400],
    "a huge integer beside a float": [10**400, 0.5],
    "a huge range": range(10**30),
    "a cycle": holding_itself(),
    "a cycle after a number": holding_itself(1),
    "a cycle after a string": holding_itself("a"),
    "shared rows": doubled(60),
    "floats of another shape": np.ones((7, 5), np.float32),
    "integers of another shape": np.ones((7, 5), np.int32),
    "no floats": np.ones(0, np.float32),
    "no integers": np.ones(0, np.int32),
}


def is_our_own(error):
    """Whether it comes from a `raise` in tfops, and not from a library or an operator."""
    last = error.__traceback__
    while last.tb_next:
        last = last.tb_next
    code = last.tb_frame.f_code
    raises = dis.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    return raises and code.co_filename.startswith(str(ROOT / "tfops"))


def escapes(op):
    for name, parameter in parameters(op).items():
        giving = (s for s in samples(op) if name in bound(op, s).arguments)
        sample = next(giving, samples(op)[0])
        for label, value in WRONG.items():
            many = parameter.kind is parameter.VAR_POSITIONAL
            try:
                run(op, sample, **{name: (value,) if many else value})
            except Exception as error:
                if not (isinstance(error, TypeError | ValueError) and is_our_own(error)):
                    yield f"{name}={label}: {error!r}"


@pytest.mark.long
@over(OPS)
def test_a_wrong_argument_gets_our_own_message(op):
    found = []
    jax.eval_shape(lambda: found.extend(escapes(op)))  # What is accepted need not be compiled.
    assert not found


@pytest.mark.long
@over(OPS)
def test_no_rank_is_promoted_implicitly(op):
    with jax.numpy_rank_promotion("raise"):
        dtypes = [dtype for dtype in (tfops.bfloat16, tfops.string) if dtype in op.dtypes]
        for sample in samples(op):
            assert jax.tree.leaves(jax.eval_shape(partial(run, op, sample)))
        trial = all_samples(op, dtypes)
        jax.eval_shape(trial.function, *trial.arrays)


class KeySampler(Sampler):
    """Makes random keys, or one of the two words that each of those keys holds."""

    def __init__(self, dtype, word=None):
        super().__init__(tfops.uint32)
        self.word = word

    def __call__(self, *shape, **_):
        words = super().__call__(*shape, 2, low=1, high=2**32 - 1)
        return jax.random.wrap_key_data(words) if self.word is None else words[..., self.word]


MOVING = [op for op in tfops.ops(dtype="string") if op.name not in ("zeros", "math.count_nonzero")]


@pytest.mark.long
@pytest.mark.parametrize("jit", [False, True])
@over(MOVING)
def test_an_op_that_moves_data_moves_random_keys(op, jit):
    samplers = (KeySampler, partial(KeySampler, word=0), partial(KeySampler, word=1))
    for keys, *halves in zip(*(samples(op, sampler=s) for s in samplers), strict=True):
        if op.name == "convert_to_tensor":
            keys, *halves = (Call(sample[0]) for sample in (keys, *halves))
        trial = Trial.of(op.function, keys, is_key)
        results = (jax.jit(trial.function) if jit else trial.function)(*trial.arrays)
        expected = (jax.tree.leaves(run(op, half), is_array) for half in halves)
        for result, *words in zip(jax.tree.leaves(results, is_array), *expected, strict=True):
            if words[0].dtype == tfops.uint32:
                same(jax.random.key_data(result), np.stack(words, -1))
            else:
                same(result, words[0])


def takes(op, sample, name, dtype):
    """Whether an argument may be a traced array of this dtype."""
    try:
        value = np.asarray(bound(op, sample).arguments[name], dtype)
        return bool(jax.tree.leaves(jax.eval_shape(lambda x: run(op, sample, **{name: x}), value)))
    except (TypeError, ValueError):
        return False


def traced_indices(op):
    """The sampled arguments that must hold integers, and that may be traced."""
    for sample in samples(op):
        for name, value in bound(op, sample).arguments.items():
            is_integer = {
                np.result_type(x).kind if is_array(x) else type(x) for x in jax.tree.leaves(value)
            } in ({int}, {"i"})
            if is_integer and takes(op, sample, name, "int32") and not takes(op, sample, name, "f"):
                yield sample, name, np.shape(value)


FAR = [np.int64(2**32 + 1), np.int64(1 - 2**32), np.uint32(2**32 - 1), np.uint64(2**63 + 1)]


INDEXING = tfops.ops(
    *"""band_part crop_to_bounding_box dynamic_partition embedding_lookup gather gather_nd one_hot
    pad_to_bounding_box repeat reverse_sequence roll rot90 scatter_nd slice""".split(),
    *(f"tensor_scatter_nd_{word}" for word in ("add", "max", "min", "sub", "update")),
)


@pytest.mark.heavy
def test_no_other_op_takes_a_traced_index():
    moving = tfops.ops(family="array", dtype="float32")
    assert [op for op in moving if next(traced_indices(op), None)] == INDEXING


@pytest.mark.heavy
@over(INDEXING)
def test_a_traced_index_is_not_narrowed(op):
    """An index far out of range does what a near one does, and one that wraps round is alike."""
    for sample, name, shape in traced_indices(op):
        with jax.enable_x64(True):
            # This leaves the remainder by every length in a sample as it was.
            near = [np.full(shape, int(i) % 840 + (840 if i > 0 else -1680), np.int32) for i in FAR]
            call = jax.jit(lambda xs, s=sample, name=name: [run(op, s, **{name: x}) for x in xs])
            same(call([np.full(shape, i) for i in FAR]), call(near))


VAST = 2**32
OF_OTHER_SHAPES = {op.name for op in OPS if op.name.startswith(("nn.", "linalg."))}


@over(
    [
        op
        for op in OPS
        if {"broadcast", "reduce3"} & {*op.families} and op.name not in OF_OTHER_SHAPES
    ]
)
def test_a_vast_result_of_empty_arrays_is_refused(op):
    """XLA would abort the process. The operands take no memory."""
    x, y = (tfops.zeros(shape, usual_dtype(op)) for shape in ([VAST, 1, 0], [1, VAST, 0]))
    arguments = {
        "matmul": (x[:, 0], y[0].T),
        "tensordot": (x[:, 0], y[0].T, 1),
        "einsum": ("iak,bjk->ij", x, y),
    }
    too_large(lambda: op.function(*arguments.get(op.name, (x, y))))


@pytest.mark.parametrize(
    "call",
    [
        lambda: tfops.where(tfops.zeros([VAST, 1, 0], bool), tfops.zeros([VAST, 0]), 0.0),
        lambda: tfops.einsum("a,b,c,d,e", *[[1.0] * 2**13] * 5),
        lambda: tfops.gather(tfops.zeros([1, 2**50, 0]), np.zeros(2**14, np.int32)),
        lambda: tfops.concat([tfops.zeros([1, 0])] + [tfops.zeros([2**55, 0])] * 64, 0),
        lambda: tfops.stack([tfops.zeros([2**55, 0])] * 64),
    ],
    ids="where einsum gather concat stack".split(),
)
def test_other_vast_results_are_refused(call):
    with jax.enable_x64(True):
        too_large(call)


def test_an_endless_iterator_is_refused():
    with pytest.raises(ValueError, match=r"multiples=.* has over 16,777,216 entries"):
        tfops.tile([1], itertools.repeat(1))


def test_an_iterator_is_read_once():
    def total():
        return tfops.reduce_sum(np.int32([[1, 2]]), iter([1]))

    same([total(), jax.jit(total)()], [np.int32([3])] * 2)
