"""Every op in the registry, against live TensorFlow."""

import inspect
import itertools
import os
import random
from functools import partial

import jax
import numpy as np
import pytest

import tfops
from every_op import (
    IN_TENSORFLOW,
    SHAPE_KEEPING,
    namesake,
    oracle,
    over,
    parameters,
    run,
    samples,
)
from exemptions import FEWER_DTYPES, GRADIENTS, MORE_DTYPES, VALUES, WRONG_IN_TENSORFLOW
from support import agree, ask, gradients_agree, same
from tfops._core import dtypes
from tfops._tools.trials import Trial, is_array
from tfops.testing import Sampler

pytestmark = pytest.mark.usefixtures("quick_compiles")

# test_random.py compares the distributions of these.
OTHER_STREAMS = {
    f"random.stateless_{name}"
    for name in ("truncated_normal", "binomial", "poisson", "gamma", "categorical")
}
COMPARABLE = [op for op in IN_TENSORFLOW if op.name not in OTHER_STREAMS]
# TensorFlow has no gradient for these, or in the case of `constant` for one that it reshapes.
NO_GRADIENT = ("constant", "math.bincount", "one_hot")
WITH_GRADIENT = [op for op in COMPARABLE if op.differentiable and op.name not in NO_GRADIENT]


def tolerance(op):
    """Ops that only move data are exact. Others may differ by some epsilons of rounding."""
    adds = op.name in ("tensor_scatter_nd_add", "tensor_scatter_nd_sub")
    return 0 if op.families == ("array",) and not adds else 16


def shared_samples(op, dtype=None, sampler=Sampler):
    """The samples that use no argument of our own."""
    ours = {n for n, p in parameters(op).items() if p.kind is p.KEYWORD_ONLY}
    ours &= {"width", "dtype", "align_corners", "half_pixel_centers"}
    return [sample for sample in samples(op, dtype, sampler) if not ours & sample.keywords.keys()]


def by_name(default):
    """Each library has dtypes and functions of its own."""
    return getattr(default, "name", getattr(default, "__name__", default))


@over(IN_TENSORFLOW)
def test_signature(tf, op):
    def described(function):
        return [
            (p.name, None if p.name == "name" else by_name(p.default))
            for p in inspect.signature(function).parameters.values()
            if p.kind not in (p.KEYWORD_ONLY, p.VAR_KEYWORD) and p.name != "layout"
        ]

    assert described(op.function) == described(namesake(tf, op))


@over(COMPARABLE)
def test_every_sample_matches_tensorflow(tf, op):
    conjugates = {"conjugate", "adjoint_a"} & parameters(op).keys()
    for sample in shared_samples(op, tfops.complex64 if conjugates else None):
        expected = ask(tf, oracle(tf, op), sample)
        assert expected is not None, sample
        same(run(op, sample), expected, tolerance(op))


def listed(pairs, op):
    return {dtype for name, dtype in pairs if name == op.name}


def with_theirs(tf, op, samples):
    """The samples as trials, each with TensorFlow's result, or with None if it refuses."""
    trials = (Trial.of(op.function, sample, lambda _: True) for sample in samples)
    return [(trial, ask(tf, oracle(tf, op), s)) for trial, s in zip(trials, samples, strict=True)]


def all_match(op, pairs):
    """Asserts, by one program, that each trial gives its result."""
    trials, expected = zip(*pairs, strict=True)
    together = jax.jit(lambda xs: [t.function(*x) for t, x in zip(trials, xs, strict=True)])
    same(together([trial.arrays for trial in trials]), expected, tolerance(op))


@pytest.mark.heavy
@over(COMPARABLE)
def test_every_dtype_matches_tensorflow(tf, op):
    fewer, more, pairs = set(), set(), []
    with jax.enable_x64(True):
        for dtype in (*dtypes.BOOL, *dtypes.NUMBER, tfops.string):
            calls = shared_samples(op, dtype)
            if dtype in op.dtypes:
                found = with_theirs(tf, op, calls)
                more |= {dtype.name for _, theirs in found if theirs is None}
                if (op.name, dtype.name) not in WRONG_IN_TENSORFLOW:
                    pairs += [pair for pair in found if pair[1] is not None]
                continue
            trial = Trial.of(op.function, calls[0], lambda _: True)
            with pytest.raises((TypeError, ValueError)):
                jax.eval_shape(trial.function, *trial.arrays)
            # On a dtype that it lacks, TensorFlow's `range` aborts.
            if op.name != "range" and ask(tf, oracle(tf, op), calls[0]) is not None:
                fewer.add(dtype.name)
        assert (fewer, more) == (listed(FEWER_DTYPES, op), listed(MORE_DTYPES, op))
        all_match(op, pairs)


@pytest.mark.heavy
@pytest.mark.parametrize(("name", "dtype"), sorted(WRONG_IN_TENSORFLOW))
def test_a_dtype_that_is_exempt_still_differs(tf, name, dtype):
    (op,) = tfops.ops(name)
    with jax.enable_x64(True), pytest.raises(AssertionError, match="equal"):
        all_match(op, with_theirs(tf, op, shared_samples(op, dtype)))


@pytest.mark.heavy
@over(tfops.ops(*OTHER_STREAMS))
def test_a_stream_that_is_exempt_still_differs(tf, op):
    with jax.enable_x64(True), pytest.raises(AssertionError, match="equal"):
        all_match(op, with_theirs(tf, op, shared_samples(op)))


@pytest.mark.heavy
@over(tfops.ops(*NO_GRADIENT))
def test_a_gradient_that_is_exempt_still_differs(tf, op):
    assert any(differs(tf, op, call, gradient=True) for call in shared_samples(op))


class VariedSampler(Sampler):
    """Swaps the samples' lengths for others, and rounds values so that ties and zeros occur."""

    def __init__(self, dtype, seed, lengths):
        super().__init__(dtype, seed)
        self.lengths = lengths

    def __call__(self, *shape, **bounds):
        values = super().__call__(*(self.lengths.get(n, n) for n in shape), **bounds)
        if dtypes.is_kind(self.dtype, np.floating):
            low, high = bounds.get("low", -3), bounds.get("high", 3)
            values = np.clip(np.round(values * 2) / 2, low, high)
        return np.asarray(values, self.dtype) if self.dtype is not tfops.string else values


def varied_calls(op):
    """The op's samples with other lengths, values and static arguments, the same at every run."""
    rng, apart = random.Random(op.name), listed(MORE_DTYPES | WRONG_IN_TENSORFLOW, op)
    usual = [tfops.float32, tfops.int32, tfops.float64, tfops.bool, tfops.string]
    usual = [dtype for dtype in usual if dtype in op.dtypes and dtype.name not in apart]
    usual = usual or [tfops.complex64]
    while True:
        lengths = {rng.randint(1, 4): rng.randint(0, 4) for _ in range(rng.randint(0, 2))}
        sampler = partial(VariedSampler, seed=rng.randrange(100), lengths=lengths)
        sample = rng.choice(shared_samples(op, rng.choice(usual), sampler))
        leaves, tree = jax.tree.flatten(sample, is_array)
        static = [i for i, leaf in enumerate(leaves) if type(leaf) in (int, bool)]
        for i in rng.choices(static, k=rng.randint(0, 2)) if static else ():
            leaves[i] = rng.randint(-3, 4) if type(leaves[i]) is int else rng.random() < 0.5
        yield tree.unflatten(leaves)


def compare(tf, op, call, gradient, x64=True):
    leaves = jax.tree.leaves(call, is_array)
    is_wide = any(getattr(x, "dtype", x) == tfops.float64 for x in leaves)
    has_indices = any(is_array(x) and dtypes.is_kind(x.dtype, np.integer) for x in leaves)
    options = {"tolerance": tolerance(op), "gradient": gradient, "traced_refusal": not has_indices}
    with jax.enable_x64(x64 or is_wide):
        agree(tf, oracle(tf, op), op.function, *call, keywords=call.keywords, **options)


def differs(tf, op, call, gradient):
    try:
        compare(tf, op, call, gradient)
    except (Exception, pytest.fail.Exception):
        return True
    return False


def is_exempt(exemptions, op, call):
    return any(each.covers(op, call) for each in exemptions)


@pytest.mark.heavy
@over(COMPARABLE)
def test_varied_arguments_match_tensorflow(tf, op):
    calls = (call for call in varied_calls(op) if not is_exempt(VALUES, op, call))
    for at, call in enumerate(itertools.islice(calls, int(os.environ.get("TFOPS_EXAMPLES", 3)))):
        gradient = op in WITH_GRADIENT and not is_exempt(GRADIENTS, op, call)
        compare(tf, op, call, gradient, x64=at % 2 == 0)


@pytest.mark.heavy
@pytest.mark.parametrize("exemption", VALUES + GRADIENTS, ids=lambda x: f"{x.op.name}-{x.input}")
def test_a_call_that_is_exempt_still_differs(tf, exemption):
    op, gradient = exemption.op, exemption in GRADIENTS
    others = [each for each in VALUES + GRADIENTS * gradient if each is not exemption]
    calls = itertools.islice(varied_calls(op), 5000)
    covered = (c for c in calls if exemption.covers(op, c) and not is_exempt(others, op, c))
    assert any(differs(tf, op, call, gradient) for call in itertools.islice(covered, 300))


@over(WITH_GRADIENT)
def test_gradients_at_ties_and_zeros_match_tensorflow(tf, op):
    sample = shared_samples(op, sampler=partial(VariedSampler, seed=0, lengths={}))[0]
    theirs = oracle(tf, op)
    gradients_agree(tf, theirs, op.function, sample, ask(tf, theirs, sample), 16)


@over(SHAPE_KEEPING)
def test_special_values_match_tensorflow(tf, op):
    values = np.float32([np.nan, np.inf, -np.inf, 0, -0.0, 1, -1, 0.5, 1.5, 2.5, -6, 6, 50, -200])
    args = (values[:, None], values) if "broadcast" in op.families else (values,)
    if op.name == "clip_by_value":
        args = (values, -1, 2)
    elif "igamma" in op.name:  # They are defined for a > 0 and x >= 0.
        args = (values[np.isfinite(values) & (values > 0), None], values[values >= 0])
    same(op.function(*args), ask(tf, oracle(tf, op), args), tolerance(op))
