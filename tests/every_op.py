"""What the tests that run over the whole registry share."""

import inspect
import operator
import re

import pytest

import tfops
from tfops._tools.checks import usual_dtype
from tfops.testing import Call, Sampler

OPS = tfops.ops()
IN_TENSORFLOW = [
    op
    for op in OPS
    if op.name not in ("tile_grad", "math.cosine_similarity", "math.equals_with_eps")
    and not op.name.endswith("_distance")
]
# Functions of float32 arrays whose result has their shape: elementwise ones, and such as softmax.
SHAPE_KEEPING = [
    op
    for op in tfops.ops(dtype="float32")
    if op.name not in ("reverse", "scalar_mul")
    and not op.name.startswith(("image.", "linalg.", "signal."))
    and any(name.startswith(("transform", "broadcast", "scalar")) for name in op.families)
]


def case(op, *others):
    """A test's parameters: an op, and perhaps some names."""
    marks = [pytest.mark.core] * (op.name in ("fill", "split", "tile", "tile_grad"))
    return pytest.param(op, *others, id="-".join([op.name, *others]), marks=marks)


def over(ops):
    return pytest.mark.parametrize("op", [*map(case, ops)])


def over_names(pairs):
    """For pairs of an op and the name of a parameter."""
    return pytest.mark.parametrize(("op", "name"), [case(*pair) for pair in pairs])


def namesake(module, op):
    return operator.attrgetter(op.name)(module)


def oracle(tf, op):
    """TensorFlow's op, which also takes our `size=`, and whatever only its XLA kernels take."""
    function = namesake(tf, op)
    has_size = "size" in (inspect.unwrap(op.function).__kwdefaults__ or ())

    def resized(y, size):
        filler = -1 if op.name == "image.non_max_suppression" else tf.zeros([], y.dtype)
        if op.name == "math.segment_prod":
            filler = tf.ones([], y.dtype)
        return tf.concat([y, tf.fill([size, *y.shape[1:]], filler)], 0)[:size]

    def call(*args, **kwargs):
        size = kwargs.pop("size", None) if has_size else None
        try:
            result = function(*args, **kwargs)
        except tf.errors.OpError as error:
            if not re.search("NHWC|NDHWC|dilat(ed|ion) rates (of|larger)", error.message):
                raise
            result = tf.function(function, jit_compile=True, autograph=False)(*args, **kwargs)
        if size is None:
            return result
        if op.name == "unique":
            return resized(result.y, size), result.idx
        return tf.nest.map_structure(lambda y: resized(y, size), result)

    return call


def samples(op, dtype=None, sampler=Sampler):
    found = op.samples(sampler(usual_dtype(op) if dtype is None else dtype))
    return [Call(*sample, **getattr(sample, "keywords", {})) for sample in found]


def parameters(op):
    return inspect.signature(op.function).parameters


def bound(op, sample):
    return inspect.signature(op.function).bind(*sample, **sample.keywords)


def run(op, sample, **changes):
    """The op's result on a sample, with some of its arguments changed."""
    call = bound(op, sample)
    call.arguments.update(changes)
    return op.function(*call.args, **call.kwargs)
