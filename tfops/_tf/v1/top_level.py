"""TensorFlow 1's names and meanings, where they differ from those in `tf`.

`tf.compat.v1` inherits every other name. Variables, `image` and `nn` have files of their own.
"""

import builtins
import functools
import inspect
import math
from typing import Any

from tfops._core.dtypes import DTypeLike
from tfops._core.public import public
from tfops._define.wrappers import naming_errors
from tfops._static.arguments import static_shape
from tfops._tf.control import branches, loops
from tfops._tf.functions import assertions, helpers, ops, sampling
from tfops._tf.functions.lifting import unwrap
from tfops._tf.v1.declarations import (
    V1,
    Function,
    add_aliases,
    keep_as_v2,
    named,
    optional_parameters,
    replacing,
    with_v1_arguments,
)
from tfops._tf.values.tensor import Tensor
from tfops._tf.values.tensor_shape import OldLength, TensorShape

_with_v1_arguments = functools.partial(with_v1_arguments, __name__)


def _reduction(name: str) -> Any:
    order = "input_tensor axis keepdims name reduction_indices keep_dims"
    return _with_v1_arguments(name, order, reduction_indices="axis", keep_dims="keepdims")


def _assertion(name: str, operands: str) -> Any:
    """An assertion in TensorFlow 1's form, which also takes `data`, a list of things to report."""
    check = getattr(assertions, name)
    takes_summarize = "summarize" in inspect.signature(check).parameters
    signature = optional_parameters(f"{operands} data summarize message name".split())
    bind = naming_errors(signature.bind, name)

    def call(*args: Any, **kwargs: Any) -> None:
        given = bind(*args, **kwargs).arguments
        words = [given.pop("message", None), *(given.pop("data", None) or ())]
        if not takes_summarize:
            given.pop("summarize", None)
        check(**given, message=" ".join(str(word) for word in words if word is not None) or None)

    vars(call)["__signature__"] = signature
    doc = f"{inspect.getdoc(check)}\n\nThe entries of the list `data` are added to `message`."
    replacing(f"debugging.{name}")(named(call, name, doc))
    add_aliases(f"debugging.{name}", name)
    return call


argmax = _with_v1_arguments("argmax", "input axis name dimension output_type", dimension="axis")
argmin = _with_v1_arguments("argmin", "input axis name dimension output_type", dimension="axis")
bincount = _with_v1_arguments("math.bincount", "arr weights minlength maxlength dtype")
boolean_mask = _with_v1_arguments("boolean_mask", "tensor mask name axis")
count_nonzero = _with_v1_arguments(
    "math.count_nonzero",
    "input_tensor axis keepdims dtype name reduction_indices keep_dims input",
    input_tensor="input",
    reduction_indices="axis",
    keep_dims="keepdims",
)
convert_to_tensor = _with_v1_arguments(
    "convert_to_tensor", "value dtype name preferred_dtype dtype_hint", preferred_dtype="dtype_hint"
)
expand_dims = _with_v1_arguments("expand_dims", "input axis name dim", dim="axis")
gather = _with_v1_arguments("gather", "params indices validate_indices name axis batch_dims")
gather_nd = _with_v1_arguments("gather_nd", "params indices name batch_dims bad_indices_policy")
log_softmax = _with_v1_arguments("nn.log_softmax", "logits axis name dim", dim="axis")
moments = _with_v1_arguments(
    "nn.moments", "x axes shift name keep_dims keepdims", keep_dims="keepdims"
)
norm = _with_v1_arguments("norm", "tensor ord axis keepdims name keep_dims", keep_dims="keepdims")
ones_like = _with_v1_arguments(
    "ones_like", "tensor dtype name optimize", tensor="input", optimize=None
)
pad = _with_v1_arguments("pad", "tensor paddings mode name constant_values")
poisson = _with_v1_arguments("random.poisson", "lam shape dtype seed name")
reverse_sequence = _with_v1_arguments(
    "reverse_sequence",
    "input seq_lengths seq_axis batch_axis name seq_dim batch_dim",
    seq_dim="seq_axis",
    batch_dim="batch_axis",
)
shape = _with_v1_arguments("shape", "input name out_type")
size = _with_v1_arguments("size", "input name out_type")
softmax = _with_v1_arguments("nn.softmax", "logits axis name dim", dim="axis")
squeeze = _with_v1_arguments("squeeze", "input axis name squeeze_dims", squeeze_dims="axis")
transpose = _with_v1_arguments("transpose", "a perm name conjugate")
tuple = _with_v1_arguments("tuple", "tensors name control_inputs")
zeros_like = _with_v1_arguments(
    "zeros_like", "tensor dtype name optimize", tensor="input", optimize=None
)
assert_all_finite = _with_v1_arguments(
    "debugging.assert_all_finite", "t msg name x message", t="x", msg="message"
)
assert_scalar = _with_v1_arguments("debugging.assert_scalar", "tensor name message")

reduce_all, reduce_any = _reduction("reduce_all"), _reduction("reduce_any")
reduce_max, reduce_min = _reduction("reduce_max"), _reduction("reduce_min")
reduce_sum, reduce_prod = _reduction("reduce_sum"), _reduction("reduce_prod")
reduce_mean, reduce_logsumexp = _reduction("reduce_mean"), _reduction("reduce_logsumexp")

assert_equal = _assertion("assert_equal", "x y")
assert_none_equal = _assertion("assert_none_equal", "x y")
assert_less = _assertion("assert_less", "x y")
assert_less_equal = _assertion("assert_less_equal", "x y")
assert_greater = _assertion("assert_greater", "x y")
assert_greater_equal = _assertion("assert_greater_equal", "x y")
assert_near = _assertion("assert_near", "x y rtol atol")
assert_positive = _assertion("assert_positive", "x")
assert_negative = _assertion("assert_negative", "x")
assert_non_positive = _assertion("assert_non_positive", "x")
assert_non_negative = _assertion("assert_non_negative", "x")
assert_rank = _assertion("assert_rank", "x rank")
assert_rank_in = _assertion("assert_rank_in", "x ranks")
assert_rank_at_least = _assertion("assert_rank_at_least", "x rank")


@replacing("constant")
def constant(
    value: Any,
    dtype: DTypeLike | None = None,
    shape: Any = None,
    name: str | None = None,
    verify_shape: bool = False,
) -> Tensor:
    """Makes a tensor as `tf.constant` does, but repeats a list's last value to fill `shape`.

    With `verify_shape`, `value` must fit `shape` as it is.
    """
    if verify_shape and shape is not None:
        helpers.ensure_shape(value, TensorShape(shape))
    if shape is not None and isinstance(value, list | builtins.tuple):
        value = ops.reshape(ops.constant(value, dtype), [-1])
        lacking = math.prod(static_shape(unwrap(shape), "constant: shape")) - len(value)
        if lacking > 0:
            last = (
                ops.fill([lacking], value[-1]) if len(value) else ops.zeros([lacking], value.dtype)
            )
            value = ops.concat([value, last], 0)
    return ops.constant(value, dtype, shape, name)


@public(V1)
def where(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Tensor:
    """Picks from `x` where `condition` holds, and otherwise from `y`, which must have one shape.

    Unlike `tf.where` it does not broadcast, and a vector as `condition` picks whole rows. Without
    `x` and `y`, it gives the indices at which `condition` holds.
    """
    if x is None or y is None:
        return ops.where(condition, x, y, name)
    condition, x_shape, y_shape = ops.convert_to_tensor(condition), _shape(x), _shape(y)
    picks_rows = condition.ndim == 1 and x_shape[:1] == condition.shape
    if x_shape != y_shape or not (picks_rows or condition.shape in ([], x_shape)):
        raise ValueError(
            f"where: x and y must have one shape, and condition that or their first axis, but the "
            f"three have {x_shape}, {y_shape} and {condition.shape}. where_v2 broadcasts."
        )
    if picks_rows and len(x_shape) > 1:
        condition = ops.reshape(condition, [*condition.shape] + [1] * (len(x_shape) - 1))
    return ops.where(condition, x, y, name)


def _shape(x: Any) -> TensorShape:
    return (x if isinstance(x, Tensor) else ops.convert_to_tensor(x)).shape


@public(V1)
def div(x: Any, y: Any, name: str | None = None) -> Tensor:
    """Divides `x` by `y` as Python 2 did, rounding down if they are integers."""
    x = ops.convert_to_tensor(x)
    return (ops.math_floordiv if x.dtype.is_integer else ops.divide)(x, y, name)


@public(V1)
def batch_gather(params: Any, indices: Any, name: str | None = None) -> Tensor:
    """Calls `tf.gather`, with all but the last axis of `indices` as the batch."""
    return ops.gather(params, indices, batch_dims=len(_shape(indices)) - 1, name=name)


@public(V1)
def arg_max(
    input: Any, dimension: Any, output_type: DTypeLike = ops.int64, name: str | None = None
) -> Tensor:
    """Returns the index of the largest element along the axis `dimension`, as `tf.argmax` does."""
    return ops.argmax(input, dimension, output_type, name)


@public(V1)
def arg_min(
    input: Any, dimension: Any, output_type: DTypeLike = ops.int64, name: str | None = None
) -> Tensor:
    """Returns the index of the smallest element along the axis `dimension`, as `tf.argmin` does."""
    return ops.argmin(input, dimension, output_type, name)


def _cast_to(word: str, dtype: DTypeLike) -> Any:
    def cast(x: Any, name: str | None = None) -> Tensor:
        return ops.cast(x, dtype, name)

    return public(V1)(named(cast, f"to_{word}", f"Casts `x` to `{dtype!r}`."))


to_float, to_double = _cast_to("float", ops.float32), _cast_to("double", ops.float64)
to_int32, to_int64 = _cast_to("int32", ops.int32), _cast_to("int64", ops.int64)
to_bfloat16 = _cast_to("bfloat16", ops.bfloat16)
to_complex64 = _cast_to("complex64", ops.complex64)
to_complex128 = _cast_to("complex128", ops.complex128)


@public(f"{V1} {V1}.random")
def multinomial(
    logits: Any,
    num_samples: Any,
    seed: int | None = None,
    name: str | None = None,
    output_dtype: DTypeLike | None = None,
) -> Tensor:
    """Draws `num_samples` classes for each row of `logits`, as `tf.random.categorical` does."""
    return sampling.categorical(logits, num_samples, output_dtype, seed, name)


@replacing("nn.dropout")
def dropout(
    x: Any,
    keep_prob: Any = None,
    noise_shape: Any = None,
    seed: int | None = None,
    name: str | None = None,
    rate: Any = None,
) -> Tensor:
    """Calls `tf.nn.dropout` with either `keep_prob`, the share to keep, or `rate`, that to drop."""
    if (keep_prob is None) == (rate is None):
        raise ValueError("nn.dropout: give one of keep_prob and rate.")
    return sampling.dropout(x, 1 - keep_prob if rate is None else rate, noise_shape, seed, name)


@replacing("cond")
def cond(
    pred: Any,
    true_fn: Any = None,
    false_fn: Any = None,
    strict: bool = False,
    name: str | None = None,
    fn1: Any = None,
    fn2: Any = None,
) -> Any:
    """Calls `tf.cond`, and gives a list of one result as that result, unless `strict` is set.

    `fn1` and `fn2` are older names for `true_fn` and `false_fn`.
    """
    if (true_fn and fn1) or (false_fn and fn2):
        raise TypeError("cond: give only one of true_fn and fn1, and only one of false_fn and fn2.")
    result = branches.cond(pred, true_fn or fn1, false_fn or fn2, name)
    return result if strict else branches.unpacked(result)


@replacing("while_loop")
def while_loop(
    cond: Function,
    body: Function,
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
    maximum_iterations: Any = None,
    return_same_structure: bool = False,
) -> Any:
    """Calls `tf.while_loop`, and unpacks a lone variable unless `return_same_structure` is set."""
    options = {"back_prop": back_prop, "maximum_iterations": maximum_iterations, "name": name}
    result = loops.while_loop(cond, body, loop_vars, shape_invariants, **options)
    return result if return_same_structure else branches.unpacked(result)


@public(V1)
def disable_v2_tensorshape() -> None:
    """Gives the integers in a shape a `value`, for code that writes `x.shape[0].value`."""
    OldLength.is_on = True


@public(V1)
def enable_v2_tensorshape() -> None:
    """Undoes `disable_v2_tensorshape`."""
    OldLength.is_on = False


@public(V1)
def placeholder_with_default(input: Any, shape: Any, name: str | None = None) -> Tensor:
    """Returns `input`, which must fit `shape`, since there is no session to feed another value."""
    return helpers.ensure_shape(input, shape, name)


for _name in (
    "ceil erf erfc expm1 floordiv floormod igamma igammac is_finite is_inf is_nan log log1p "
    "log_sigmoid logical_xor mod reciprocal rint rsqrt squared_difference bincount count_nonzero "
    "cumprod lgamma unsorted_segment_sqrt_n"
).split():
    add_aliases(f"math.{_name}", _name)
for _name in ("sum", "mean", "prod", "max", "min"):
    add_aliases(f"math.segment_{_name}", f"segment_{_name}")
    add_aliases(f"math.unsorted_segment_{_name}", f"unsorted_segment_{_name}")
for _name in ("band_part", "diag", "diag_part", "set_diag", "solve"):
    add_aliases(f"linalg.{_name}", f"matrix_{_name}")
for _name in ("cholesky", "cross", "matrix_transpose", "trace"):
    add_aliases(f"linalg.{_name}", _name)
for _name in ("is_finite", "is_inf", "is_nan"):
    add_aliases(f"math.{_name}", f"debugging.{_name}")
for _name in ("gather_nd", "reverse", "roll", "scatter_nd", "tile"):
    add_aliases(_name, f"manip.{_name}")
for _name in ("uniform", "normal", "gamma", "poisson", "shuffle"):
    add_aliases(f"random.{_name}", f"random_{_name}")
for _name in ("integer", "proper_iterable", "same_float_dtype", "scalar", "type"):
    add_aliases(f"debugging.assert_{_name}", f"assert_{_name}")
for _path, _others in {
    "debugging.assert_all_finite": "verify_tensor_all_finite",
    "debugging.check_numerics": "check_numerics",
    "linalg.det": "matrix_determinant",
    "linalg.inv": "matrix_inverse",
    "linalg.matrix_transpose": "linalg.transpose",
    "linspace": "lin_space",
    "math.divide_no_nan": "div_no_nan",
    "math.floordiv": "floor_div",
    "random.set_seed": "set_random_seed random.set_random_seed",
    "random.truncated_normal": "truncated_normal",
    "reverse": "reverse_v2",
    "tensor_scatter_nd_add": "tensor_scatter_add",
    "tensor_scatter_nd_sub": "tensor_scatter_sub",
    "tensor_scatter_nd_update": "tensor_scatter_update",
}.items():
    add_aliases(_path, _others)
keep_as_v2("where")
