"""TensorFlow 1's convolutions, pools, embeddings and losses."""

import functools
from typing import Any

from tfops._core.public import public
from tfops._static.arguments import static_choice
from tfops._tf.functions import helpers, ops
from tfops._tf.v1.declarations import (
    V1,
    Function,
    add_aliases,
    keep_as_v2,
    replacing,
    with_v1_arguments,
)
from tfops._tf.v1.graph_variables import add_to_collection
from tfops._tf.values.tensor import Tensor

_with_v1_arguments = functools.partial(with_v1_arguments, __name__)
_POOL = "value ksize strides padding data_format name input"

keep_as_v2("nn.avg_pool")
keep_as_v2("nn.max_pool")

avg_pool = _with_v1_arguments("nn.avg_pool", _POOL, value="input")
avg_pool2d = _with_v1_arguments("nn.avg_pool2d", _POOL, value="input")
max_pool = _with_v1_arguments("nn.max_pool", _POOL, value="input")
conv1d = _with_v1_arguments(
    "nn.conv1d",
    "value filters stride padding use_cudnn_on_gpu data_format name input dilations",
    value="input",
    use_cudnn_on_gpu=None,
)
conv2d = _with_v1_arguments(
    "nn.conv2d",
    "input filter strides padding use_cudnn_on_gpu data_format dilations name filters",
    filter="filters",
    use_cudnn_on_gpu=None,
)
conv3d = _with_v1_arguments(
    "nn.conv3d", "input filter strides padding data_format dilations name filters", filter="filters"
)
conv2d_transpose = _with_v1_arguments(
    "nn.conv2d_transpose",
    "value filter output_shape strides padding data_format name input filters dilations",
    value="input",
    filter="filters",
)
convolution = _with_v1_arguments(
    "nn.convolution",
    "input filter padding strides dilation_rate name data_format filters dilations",
    filter="filters",
    dilation_rate="dilations",
)
pool = _with_v1_arguments(
    "nn.pool",
    "input window_shape pooling_type padding dilation_rate strides name data_format dilations",
    dilation_rate="dilations",
)
depthwise_conv2d = _with_v1_arguments(
    "nn.depthwise_conv2d",
    "input filter strides padding rate name data_format dilations",
    rate="dilations",
)
depth_to_space = _with_v1_arguments("nn.depth_to_space", "input block_size name data_format")
space_to_depth = _with_v1_arguments("nn.space_to_depth", "input block_size name data_format")
add_aliases("nn.depth_to_space", "depth_to_space")
add_aliases("nn.space_to_depth", "space_to_depth")


@replacing("nn.embedding_lookup")
def embedding_lookup(
    params: Any,
    ids: Any,
    partition_strategy: str = "mod",
    name: str | None = None,
    validate_indices: bool = True,
    max_norm: Any = None,
) -> Tensor:
    """Looks up the rows `ids` of the table `params`, which may be a list of shards.

    With the `partition_strategy` "mod", the table's rows are dealt to the shards in turn. With
    "div", each shard holds consecutive rows, as in `tf.nn.embedding_lookup`.
    """
    in_turn = static_choice(partition_strategy, ("mod", "div"), "partition_strategy") == "mod"
    if in_turn and isinstance(params, list | tuple) and len(params) > 1:
        total = sum(map(len, params))
        rows = [ops.range(at, max(total, at), len(params)) for at in range(len(params))]
        params = ops.dynamic_stitch(rows, params, size=total)
    return ops.nn_embedding_lookup(params, ids, max_norm, name)


@public(f"{V1}.nn")
def softmax_cross_entropy_with_logits_v2(
    labels: Any, logits: Any, axis: Any = None, name: str | None = None, dim: Any = None
) -> Tensor:
    """Calls `tf.nn.softmax_cross_entropy_with_logits`. `dim` is an older name for `axis`."""
    given = [each for each in (axis, dim) if each is not None]
    if len(given) > 1:
        raise ValueError("nn.softmax_cross_entropy_with_logits: give only one of axis and dim.")
    return ops.nn_softmax_cross_entropy_with_logits(labels, logits, given[0] if given else -1, name)


@replacing("nn.softmax_cross_entropy_with_logits")
def softmax_cross_entropy_with_logits(
    labels: Any = None,
    logits: Any = None,
    dim: Any = None,
    name: str | None = None,
    axis: Any = None,
) -> Tensor:
    """Calls `tf.nn.softmax_cross_entropy_with_logits`, but gives `labels` no gradient."""
    return softmax_cross_entropy_with_logits_v2(ops.stop_gradient(labels), logits, axis, name, dim)


@public(f"{V1}.losses")
class Reduction:
    """The values of `reduction`, which say how weighted losses become one number.

    `NONE` leaves them as they are, and `SUM` adds them up. `MEAN` divides that sum by the sum of
    the weights, `SUM_OVER_BATCH_SIZE` by the number of losses, and `SUM_BY_NONZERO_WEIGHTS` by the
    number of losses whose weight is not 0.
    """

    NONE = "none"
    SUM = "weighted_sum"
    MEAN = "weighted_mean"
    SUM_OVER_BATCH_SIZE = "weighted_sum_over_batch_size"
    SUM_BY_NONZERO_WEIGHTS = SUM_OVER_NONZERO_WEIGHTS = "weighted_sum_by_nonzero_weights"


_DIVISORS: dict[str, Function] = {
    Reduction.MEAN: ops.reduce_sum,
    Reduction.SUM_OVER_BATCH_SIZE: ops.size,
    Reduction.SUM_BY_NONZERO_WEIGHTS: ops.math_count_nonzero,
}


@public(f"{V1}.losses")
def compute_weighted_loss(
    losses: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: str | None = "losses",
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """Multiplies `losses` by `weights`, and reduces them as `reduction` says.

    It computes in float32, and returns the dtype of `losses`. `loss_collection` cannot be read.
    """
    reduction = static_choice(reduction, [Reduction.NONE, Reduction.SUM, *_DIVISORS], "reduction")
    with helpers.optional_scope(scope):
        losses, weights = ops.convert_to_tensor(losses), ops.cast(weights, ops.float32)
        if weights.ndim not in (0, losses.ndim):
            raise ValueError(
                f"compute_weighted_loss: weights of shape {weights.shape} must be a scalar, or "
                f"have the rank of the losses, of shape {losses.shape}."
            )
        weights = ops.broadcast_to(weights, losses.shape)
        loss = ops.multiply(ops.cast(losses, ops.float32), weights)
        if reduction != Reduction.NONE:
            loss = ops.reduce_sum(loss)
        if reduction in _DIVISORS:
            divisor = ops.cast(_DIVISORS[reduction](weights), ops.float32)
            loss = ops.math_divide_no_nan(loss, divisor)
        if loss_collection is not None:
            add_to_collection(loss_collection, loss)
        return ops.cast(loss, losses.dtype)


@public(f"{V1}.losses")
def softmax_cross_entropy(
    onehot_labels: Any,
    logits: Any,
    weights: Any = 1.0,
    label_smoothing: float = 0,
    scope: str | None = None,
    loss_collection: str | None = "losses",
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """Returns the cross-entropy of `logits` against `onehot_labels`, weighted and reduced.

    `label_smoothing` is the share of each label that is spread evenly over the classes.
    """
    logits = ops.convert_to_tensor(logits)
    labels = helpers.ensure_shape(ops.cast(onehot_labels, logits.dtype), logits.shape)
    if label_smoothing > 0:
        labels = labels * (1 - label_smoothing) + label_smoothing / logits.shape[-1]
    losses = softmax_cross_entropy_with_logits(labels, logits)
    return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)
