import inspect
import operator

import numpy as np
import pytest

import tfops
from layer import as_tensorflow
from support import A
from tfops._core.public import SOURCES

ours = tfops.tf
REDUCTIONS = "NONE SUM MEAN SUM_OVER_BATCH_SIZE SUM_BY_NONZERO_WEIGHTS".split()


def on_v1(program):
    return lambda t, x, n: program(t.compat.v1, x, n)


def rows(**programs):
    return {name: on_v1(program) for name, program in programs.items()}


test_meanings = as_tensorflow(
    A(2, 2, dtype="f") + 1,
    np.int32([[-3], [1]]),
    accepted=rows(
        where=lambda v, x, n: v.where(n[:, 0] > 0, x, -x),
        where_v2=lambda v, x, n: v.where_v2(n[:, 0] > 0, x, -x),
        div=lambda v, x, n: (v.div(n, 2), v.div(x, 2)),
        casts=lambda v, x, n: (v.to_float(n), v.to_int32(x), v.to_int64(x)),
        keep_dims=lambda v, x, n: v.reduce_mean(x, reduction_indices=[1], keep_dims=True),
        dimension=lambda v, x, n: (v.argmax(x, dimension=1), v.expand_dims(x, dim=0)),
        softmax=lambda v, x, n: v.nn.softmax(x, dim=0),
        moments=lambda v, x, n: v.nn.moments(x, [0], keep_dims=True),
        gather=lambda v, x, n: v.gather(x, [1], None, "a_name", 1),
        batch_gather=lambda v, x, n: v.batch_gather(x, n % 2),
        short_names=lambda v, x, n: (v.log(x), v.rsqrt(x), v.matrix_band_part(x, -1, 0)),
        compat=lambda v, x, n: v.compat.v2.where(n[:, 0] > 0, x, -x),
    ),
    refused=rows(
        broadcasting=lambda v, x, n: v.where(n > 0, x, -x),
        both_spellings=lambda v, x, n: v.reduce_sum(x, 0, reduction_indices=1),
        verify_shape=lambda v, x, n: v.constant([1, 2], shape=[2, 1], verify_shape=True),
    ),
)


test_networks = as_tensorflow(
    np.sin(A(1, 4, 5, 4, dtype="f")),
    np.cos(A(2, 2, 4, 1, dtype="f")),
    accepted=rows(
        conv2d=lambda v, x, w: v.nn.conv2d(x, filter=w, strides=[1, 2, 2, 1], padding="SAME"),
        conv1d=lambda v, x, w: v.nn.conv1d(x[0], w[0], 1, "VALID", True, "NHWC"),
        depthwise=lambda v, x, w: v.nn.depthwise_conv2d(x, w, [1] * 4, "SAME", rate=[2, 2]),
        convolution=lambda v, x, w: v.nn.convolution(x, w, "SAME", None, [2, 1]),
        pool=lambda v, x, w: v.nn.pool(x, [2, 2], "AVG", "VALID", [1, 2]),
        pools=lambda v, x, w: [
            f(value=x, ksize=2, strides=2, padding="SAME") for f in (v.nn.max_pool, v.nn.avg_pool)
        ],
        shards=lambda v, x, w: [
            v.nn.embedding_lookup([x[0, :2], x[0, 2:3]], [1, 2], each) for each in ("mod", "div")
        ],
        constant_labels=lambda v, x, w: v.nn.softmax_cross_entropy_with_logits(v.nn.softmax(-x), x),
        losses=lambda v, x, w: [
            v.losses.softmax_cross_entropy(
                v.nn.softmax(-x[0]), x[0], v.nn.relu(w[0, 0]), 0.1, reduction=each
            )
            for each in operator.attrgetter(*REDUCTIONS)(v.losses.Reduction)
        ],
        resize=lambda v, x, w: [
            v.image.resize_images(x, [7, 3], method, corners)
            for method in range(3)
            for corners in (False, True)
        ],
        area=lambda v, x, w: v.image.resize_area(v.stop_gradient(x), [3, 7], align_corners=True),
        centres=lambda v, x, w: v.image.resize_nearest_neighbor(x, [3, 7], half_pixel_centers=True),
        same_size=lambda v, x, w: v.image.resize(v.to_int32(x * 9), [4, 5]),
        patches=lambda v, x, w: v.extract_image_patches(x, [1, 2, 2, 1], [1] * 4, [1] * 4, "VALID"),
        matrices=lambda v, x, w: v.matrix_diag(v.matrix_diag_part(v.matrix_transpose(x))),
        mask=lambda v, x, w: v.boolean_mask(x, [True, False] * 2, "a_name", 1),
        static_shapes=lambda v, x, w: [
            v.broadcast_static_shape(v.TensorShape(each), x.shape).as_list()
            for each in ([None, 1, None, 1], [3, 1, 1, 1, 4])
        ],
    ),
    refused=rows(
        both=lambda v, x, w: v.image.resize_bilinear(x, [2, 2], True, half_pixel_centers=True),
        rank_of_weights=lambda v, x, w: v.losses.softmax_cross_entropy(x[0], x[0], x[0, 0, :, 0]),
    ),
    tolerance=16,
)


def positional(function):
    parameters = inspect.signature(function).parameters.values()
    return [p.name for p in parameters if p.kind == p.POSITIONAL_OR_KEYWORD]


@pytest.mark.parametrize("version", ["", "compat.v1."])
def test_each_function_has_tensorflows_parameters_in_its_order(tf, version):
    paths = {p.removeprefix("tfops.tf.") for p in SOURCES if p.startswith("tfops.tf.")}
    paths = {p.removeprefix("compat.v1.") for p in paths if version or "compat.v1" not in p}
    unlike = {}
    for path in sorted(p for p in paths if not p.startswith(("compat", "raw_ops"))):  # By keyword.
        mine = operator.attrgetter(version + path)(ours)
        try:
            theirs = positional(operator.attrgetter(version + path)(tf))
        except (AttributeError, TypeError, ValueError):
            continue
        if inspect.isfunction(mine) and positional(mine) != [p for p in theirs if p != "layout"]:
            unlike[path] = positional(mine), theirs
    # These have version 2's form in version 1 too, where TensorFlow's work on a graph.
    as_in_v2 = {"device", "test.compute_gradient", "autograph.to_graph"}
    assert unlike.keys() == (as_in_v2 if version else set()), unlike


@pytest.mark.parametrize(
    "call",
    [
        lambda v: v.assert_equal(2, 1, x=1),
        lambda v: v.assert_positive(1, None, None, None, None, "one too many"),
        lambda v: v.cond(True, lambda: 1, lambda: 2, fn1=lambda: 3),
        lambda v: v.cond(True, lambda: 1, lambda: 2, fn2=lambda: 3),
    ],
)
def test_an_argument_that_would_be_dropped_is_refused(tf, call):
    with pytest.raises(TypeError):
        call(tf.compat.v1)
    with pytest.raises(TypeError, match=r"^(assert_\w+|cond): "):
        call(ours.compat.v1)
