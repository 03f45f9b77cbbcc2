"""A user's program, for the type checker. It must refuse exactly the lines that say so."""

from typing import assert_type

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

import tfops
from tfops import StringArray
from tfops.tf.compat import v1
from tfops.typing import (
    ArrayLike,
    DeviceLike,
    Dim,
    DType,
    DTypeLike,
    IntLike,
    IntsLike,
    ShapeValue,
    Tensor,
    TensorLike,
    TopK,
)


def version_1(x: tfops.tf.Tensor) -> None:
    assert_type(v1.tile(x, [2]), tfops.tf.Tensor)
    v1.nn.dropout(x, keep_prob=0.5)
    v1.nn.relu(x, keep_prob=0.5)  # type: ignore[call-arg]


def good(x: Array, words: StringArray, n: Dim, axis: IntLike, where: DeviceLike) -> None:
    assert_type(tfops.tile(x, [n, 1], device=where), Array)
    assert_type(tfops.tile(input=[[1.0, 2]], multiples=(1, np.int64(2)), device="cpu"), Array)
    assert_type(tfops.tile(x, [tfops.shape(x)[0], tfops.size(x)]), Array)
    assert_type(tfops.tile(words, [2]), StringArray)
    assert_type(tfops.tile([["a", b"b"]], range(2)), StringArray)
    assert_type(tfops.split(x, 2, axis), list[Array])
    assert_type(tfops.split(words, [1, -1]), list[StringArray])
    assert_type(tfops.fill([2], "a"), StringArray)
    assert_type(tfops.fill(x.shape, 2, dtype=np.float32), Array)
    assert_type(tfops.zeros([2], tfops.string), StringArray)
    assert_type(tfops.zeros(tfops.shape(x), "int32"), Array)
    assert_type(tfops.zeros_like(words), StringArray)
    assert_type(tfops.zeros_like(words, tfops.int32), Array)
    assert_type(tfops.concat([words, ["c"]], 0), StringArray)
    assert_type(tfops.concat([x, x], 0), Array)
    assert_type(tfops.where(x[0] > 0, words, "none"), StringArray)
    assert_type(tfops.where(x > 0), Array)
    assert_type(tfops.equal(words, "a"), Array)
    assert_type(tfops.shape(words), ShapeValue)
    assert_type(tfops.constant([1.0]), Array)
    assert_type(tfops.stack([n, 1]), Array | ShapeValue)
    assert_type(tfops.math.mod(tfops.cast(x, int), tfops.shape(x)), Array)
    assert_type(tfops.nn.swish(tfops.math.sqrt(x)), Array)
    assert_type(tfops.nn.top_k(x), TopK)
    assert_type(tfops.untile(jnp.sin)(x), Array)
    with tfops.device(jax.devices()[0]), tfops.name_scope("block"):
        assert_type(tfops.reduce_sum(x, keepdims=True), Array)


def general(
    x: TensorLike, y: ArrayLike, copies: IntsLike, dtype: DTypeLike
) -> tuple[Tensor, DType]:
    return tfops.tile(x, copies), tfops.cast(y, dtype).dtype


def bad(x: Array, words: StringArray) -> None:
    tfops.tile(None, [2])  # type: ignore[call-overload]
    tfops.tile(x, "abc")  # type: ignore[call-overload]
    tfops.tile(x, [2.0])  # type: ignore[list-item]
    tfops.tile(x, {2})  # type: ignore[call-overload]
    tfops.tile(x, [2], device=3.5)  # type: ignore[call-overload]
    tfops.tile(x, copies=[2])  # type: ignore[call-overload]
    print(tfops.tile(x, [2]).nonsense)  # type: ignore[attr-defined]
    print(tfops.tile(words, [2]).sum())  # type: ignore[attr-defined]
    tfops.sqrt(words)  # type: ignore[arg-type]
    tfops.sqrt("4")  # type: ignore[arg-type]
    tfops.concat([x, words], 0)  # type: ignore[list-item]
    tfops.ones([2], 32)  # type: ignore[arg-type]
    tfops.nn.softmax(x, axis=0.5)  # type: ignore[arg-type]
    print(tfops.Variable)  # type: ignore[attr-defined]
