"""Every op in the registry, against live TensorFlow."""

import inspect
import os
import re
from functools import partial

import jax
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import tfops
from every_op import (
    IN_TENSORFLOW,
    SHAPE_KEEPING,
    bound,
    namesake,
    oracle,
    over,
    parameters,
    run,
    samples,
)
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
FEWER_DTYPES = {("add", "string"), ("scatter_nd", "string")}
FEWER_DTYPES |= {("norm", dtype.name) for dtype in dtypes.SIGNED}
FEWER_DTYPES |= {("sequence_mask", name) for name in ("bool", "complex64", "complex128", "string")}
FEWER_DTYPES |= {("image.per_image_standardization", dtype.name) for dtype in dtypes.COMPLEX}
MORE_DTYPES = {("linalg.band_part", "string"), ("meshgrid", "string")}
MORE_DTYPES |= {("tile", "uint16"), ("repeat", "uint16")}
MORE_DTYPES |= {("matmul", "int16"), ("norm", "float16"), ("norm", "bfloat16")}  # In some samples.
MORE_DTYPES |= {("linalg.matvec", "int16")}
MORE_DTYPES |= {("random.split", d.name) for d in dtypes.INTEGER if d not in dtypes.INDEX}
MORE_DTYPES |= {("image.crop_and_resize", "bfloat16"), ("math.lgamma", "bfloat16")}
MORE_DTYPES |= {("image.grayscale_to_rgb", "uint16")}
MORE_DTYPES |= {("nn.depth_to_space", "string"), ("nn.space_to_depth", "string")}  # As NCHW.
# TensorFlow is wrong on these, so their own tests check them against other references.
WRONG_IN_TENSORFLOW = {("nn.gelu", "float64")}
WRONG_IN_TENSORFLOW |= {("linspace", dtype.name) for dtype in dtypes.UNSIGNED}
WRONG_IN_TENSORFLOW |= {("image.convert_image_dtype", name) for name in ("float16", "bfloat16")}
WRONG_IN_TENSORFLOW |= {("image.rgb_to_grayscale", "float64")}


def tolerance(op):
    """Ops that only move data are exact. Others may differ by some epsilons of rounding."""
    adds = op.name in ("tensor_scatter_nd_add", "tensor_scatter_nd_sub")
    return 0 if op.families == ("array",) and not adds else 16


def shared_samples(op, dtype=None, sampler=Sampler):
    """The samples that use no argument of our own."""
    ours = {n for n, p in parameters(op).items() if p.kind is p.KEYWORD_ONLY}
    ours &= {"width", "dtype", "align_corners", "half_pixel_centers"}
    return [sample for sample in samples(op, dtype, sampler) if not ours & sample.keywords.keys()]


@over(IN_TENSORFLOW)
def test_signature(tf, op):
    def described(function):
        return [
            (p.name, None if p.name == "name" else getattr(p.default, "name", p.default))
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


@pytest.mark.heavy
@over(COMPARABLE)
def test_every_dtype_matches_tensorflow(tf, op):
    trials, expected = [], []
    with jax.enable_x64(True):
        for dtype in (*dtypes.BOOL, *dtypes.NUMBER, tfops.string):
            for sample in shared_samples(op, dtype)[: None if dtype in op.dtypes else 1]:
                trial = Trial.of(op.function, sample, lambda _: True)
                aborts = op.name == "range" and dtype not in op.dtypes  # TensorFlow does.
                theirs = None if aborts else ask(tf, oracle(tf, op), sample)
                if dtype not in op.dtypes:
                    assert theirs is None or (op.name, dtype.name) in FEWER_DTYPES, dtype
                    with pytest.raises((TypeError, ValueError)):
                        jax.eval_shape(trial.function, *trial.arrays)
                elif theirs is None:
                    assert (op.name, dtype.name) in MORE_DTYPES, (dtype, sample)
                elif (op.name, dtype.name) not in WRONG_IN_TENSORFLOW:
                    trials.append(trial)
                    expected.append(theirs)
        assert trials
        together = jax.jit(lambda xs: [t.function(*x) for t, x in zip(trials, xs, strict=True)])
        same(together([trial.arrays for trial in trials]), expected, tolerance(op))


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


@st.composite
def varied_arguments(draw, op):
    usual = [tfops.float32, tfops.int32, tfops.float64, tfops.bool, tfops.string]
    apart = MORE_DTYPES | WRONG_IN_TENSORFLOW
    usual = [dtype for dtype in usual if dtype in op.dtypes and (op.name, dtype.name) not in apart]
    dtype = draw(st.sampled_from(usual))
    lengths = draw(st.dictionaries(st.integers(1, 4), st.integers(0, 4), max_size=2))
    sampler = partial(VariedSampler, seed=draw(st.integers(0, 99)), lengths=lengths)
    sample = draw(st.sampled_from(shared_samples(op, dtype, sampler)))
    leaves, tree = jax.tree.flatten(sample, is_array)
    static = [i for i, leaf in enumerate(leaves) if type(leaf) in (int, bool)]
    for i in draw(st.lists(st.sampled_from(static), max_size=2)) if static else ():
        leaves[i] = draw(st.integers(-3, 4) if type(leaves[i]) is int else st.booleans())
    return tree.unflatten(leaves)


@over(WITH_GRADIENT)
def test_gradients_at_ties_and_zeros_match_tensorflow(tf, op):
    sample = shared_samples(op, sampler=partial(VariedSampler, seed=0, lengths={}))[0]
    theirs = oracle(tf, op)
    gradients_agree(tf, theirs, op.function, sample, ask(tf, theirs, sample), 16)


def gives_nothing(op, call):
    try:
        return not run(op, call).size
    except ValueError:  # `agree` judges refusals.
        return False


def tensorflows_gradient_fails(op, call, arrays):
    """Whether it raises an error, or is one that docs/differences.md lists as wrong or missing."""
    words = {x for x in call if isinstance(x, str)}
    has_empty = not all(x.size for x in arrays)
    if has_empty or "index_type" in call.keywords or words & {"IGNORE", "area"}:
        return True
    match op.name, call:
        case "nn.conv2d" | "nn.depthwise_conv2d", _ if "NCHW" in words and gives_nothing(op, call):
            return True
        case "nn.conv1d" | "nn.conv2d" | "nn.conv3d", (x, filters, *_):  # With groups.
            channels = x.shape[1 - filters.ndim if words & {"NCW", "NCHW", "NCDHW"} else -1]
            return channels != filters.shape[-2]
        case "image.resize", (x, *_) if x.dtype != np.float32:  # With a filter.
            return words - {"bilinear", "bicubic", "nearest"} or call[4:] == (True,)
        case "nn.softmax_cross_entropy_with_logits", (labels, _, *axis):
            axis = (axis or [-1])[0]
            return axis < labels.ndim and not np.allclose(labels.sum(axis), 1)
        case "signal.frame", (_, _, _, True, np.ndarray(), *_):
            return True
        case "pad", _:
            return "constant_values" in call.keywords
        case "linalg.diag", (x,) if "k" in call.keywords:  # A band that misses the matrix.
            return np.abs(call.keywords["k"]).max() >= x.shape[-1]
        case "transpose", (_, [*perm], *_):
            return min(perm) < 0
    return False


def is_known_to_differ(op, call, arrays):
    """Whether docs/differences.md lists this kind of call. Most are refused by one side only."""
    checks_empty_arrays_otherwise = re.search(
        "conv[123]d|pool|segment|scatter|gather|bincount|searchsorted|softmax_cross|repeat", op.name
    )
    if checks_empty_arrays_otherwise and not all(x.size for x in arrays):
        return True
    match op.name, call:
        case "norm", (_, _, [first, second], *_):
            return first % 2 == second % 2
        case "random.split", (seed, *_):
            return len(seed) > 2
        case ("unstack", (_, 0, *_)) | ("scatter_nd", (_, _, [0, *_] | [_, 0], *_)):
            return True
        case "repeat", (_, [*repeats], *_):
            return min(repeats) < 0
        case "nn.embedding_lookup", ([first, second], *_):
            return len(first) - len(second) not in (0, 1)
        case "image.non_max_suppression_padded", (boxes, *_):
            given = bound(op, call).arguments
            is_unpadded_list = isinstance(boxes, list) and not given["pad_to_max_output_size"]
            return is_unpadded_list or given.get("tile_size", 0) < 0
        case "image.combined_non_max_suppression", (_, scores, *_):
            has_ties = any(np.unique(image).size < image.size for image in scores)
            return has_ties or (scores <= -1).any()
        case "nn.experimental.stateless_dropout", (x, _, _, _, [*noise_shape]):
            return any(m == 1 != n for m, n in zip(x.shape, noise_shape, strict=True))
        case "broadcast_dynamic_shape", shapes:
            return any(min(shape, default=0) < 0 for shape in shapes)
        case "tensordot", (a, b, 2):
            return a.shape != b.shape
        case "tensordot", (a, b, [[*left], [*right]]):
            lengths = np.take(a.shape, left, mode="wrap"), np.take(b.shape, right, mode="wrap")
            return lengths[0].prod() == lengths[1].prod() and not np.array_equal(*lengths)
        case "math.bincount", (np.ndarray(), _, least, most):  # Under jit, it needs `size`.
            return least < most
        case "nn.conv2d_transpose", (_, filters, [_, channels, *_], _, _, "NCHW", _):
            return channels != filters.shape[2]
        case name, (x, ksize, _, str(padding), "NCW" | "NCHW" | "NCDHW") if "pool" in name:
            return padding == "VALID" and np.max(ksize) > min(x.shape[2:])
        case "nn.depthwise_conv2d", (_, _, strides, *rest):
            height, width = strides[2:] if "NCHW" in rest else strides[1:3]
            return height != width
        case "nn.softmax_cross_entropy_with_logits", (_, _, axis):
            return axis < -1
        case "reverse_sequence", (_, _, *axes):
            return any(axis is not None and axis < 0 for axis in axes)
        case "signal.frame", (_, _, step, *_):
            return step < 0
        case "linalg.diag_part", (x, _, _, padding, *_):
            return x.dtype == bool and padding not in (0, 1)
    return False


@pytest.mark.heavy
@over(COMPARABLE)
@settings(max_examples=int(os.environ.get("TFOPS_EXAMPLES", 3)))
@given(data=st.data(), x64=st.booleans())
def test_varied_arguments_match_tensorflow(tf, op, data, x64):
    args = data.draw(varied_arguments(op))
    arrays = [x for x in jax.tree.leaves(args, is_array) if is_array(x)]
    wide = any(getattr(x, "dtype", x) == tfops.float64 for x in jax.tree.leaves(args, is_array))
    assume(not is_known_to_differ(op, args, arrays))
    with jax.enable_x64(x64 or wide):
        agree(
            tf,
            oracle(tf, op),
            op.function,
            *args,
            keywords=args.keywords,
            tolerance=tolerance(op),
            gradient=op in WITH_GRADIENT and not tensorflows_gradient_fails(op, args, arrays),
            traced_refusal=not any(dtypes.is_kind(x.dtype, np.integer) for x in arrays),
        )


@over(SHAPE_KEEPING)
def test_special_values_match_tensorflow(tf, op):
    values = np.float32([np.nan, np.inf, -np.inf, 0, -0.0, 1, -1, 0.5, 1.5, 2.5, -6, 6, 50, -200])
    args = (values[:, None], values) if "broadcast" in op.families else (values,)
    if op.name == "clip_by_value":
        args = (values, -1, 2)
    elif "igamma" in op.name:  # They are defined for a > 0 and x >= 0.
        args = (values[np.isfinite(values) & (values > 0), None], values[values >= 0])
    same(op.function(*args), ask(tf, oracle(tf, op), args), tolerance(op))
