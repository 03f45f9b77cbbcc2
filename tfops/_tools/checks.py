"""The checks behind `tfops.testing`."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from tfops._core.dtypes import DType, named, needs_x64
from tfops._core.messages import brief
from tfops._core.public import public
from tfops._define.registry import Op, entry_of
from tfops._tools.trials import (
    all_samples,
    is_inexact,
    lower_for,
    run_on,
    smooth_trials,
    trials,
)

# Two ways to compute one result may differ by this many of its dtype's epsilons.
_EPSILONS = 64


def _as_op(op: Op | str | Callable[..., Any]) -> Op:
    if (entry := entry_of(op)) is None:
        raise TypeError(
            f"op must be a registered op or its name, but is {brief(op)}. See tfops.register."
        )
    return entry


def _first_of(op: Op, names: str) -> DType:
    return next((dtype for dtype in named(names) if dtype in op.dtypes), op.dtypes[0])


def usual_dtype(op: Op) -> DType:
    """The dtype for a check that one dtype is enough for."""
    return _first_of(op, "float32 int32")


@contextlib.contextmanager
def _claim(op: Op, claim: str, dtype: DType | None = None) -> Iterator[None]:
    """Turns any failure into an `AssertionError` that says which claim was false."""
    try:
        with jax.enable_x64(dtype is None or needs_x64(dtype)):
            yield
    except Exception as error:
        where = "" if dtype is None else f" on {dtype}"
        raise AssertionError(f"{op.name} fails the check that {claim}{where}: {error}") from error


def _assert_same(actual: Any, expected: Any) -> None:
    (xs, x_tree), (ys, y_tree) = jax.tree.flatten(actual), jax.tree.flatten(expected)
    np.testing.assert_equal(x_tree, y_tree)
    for x, y in zip(map(np.asarray, xs), map(np.asarray, ys), strict=True):
        np.testing.assert_equal((x.shape, x.dtype), (y.shape, y.dtype))
        if is_inexact(x):
            bound = _EPSILONS * float(jnp.finfo(x.dtype).eps)
            np.testing.assert_allclose(x.astype(complex), y.astype(complex), bound, bound)
        else:
            np.testing.assert_array_equal(x, y)


@public("testing")
def check_jit(op: Op | str | Callable[..., Any]) -> None:
    """Checks that an op gives the same results eagerly and under `jax.jit`.

    It runs the op's samples in one dtype: float32 if the op has that, or else int32, or else its
    first. Shapes and dtypes must be equal, and floats may differ by 64 epsilons.

    Args:
        op: A registered function, its name, or its entry from `tfops.ops`.

    Raises:
        AssertionError: The results differ, or the op fails.

    Examples:
        >>> tfops.testing.check_jit("sqrt")
    """
    op = _as_op(op)
    with _claim(op, "eager equals jit", dtype := usual_dtype(op)):
        for function, arrays in trials(op, dtype):
            _assert_same(jax.jit(function)(*arrays), function(*arrays))


@public("testing")
def check_vmap(op: Op | str | Callable[..., Any]) -> None:
    """Checks that `jax.vmap` of an op gives what a Python loop gives.

    It maps over every array of each sample, with a batch of two. The dtype and the tolerance are
    those of `check_jit`.

    Args:
        op: A registered function, its name, or its entry from `tfops.ops`.

    Raises:
        AssertionError: The results differ, or the op fails.

    Examples:
        >>> tfops.testing.check_vmap("sqrt")
    """

    def stack(*trees: Any) -> Any:
        return jax.tree.map(lambda *leaves: np.stack(leaves), *trees)

    op = _as_op(op)
    with _claim(op, "vmap equals a loop", dtype := usual_dtype(op)):
        for first, second in zip(trials(op, dtype, 0), trials(op, dtype, 1), strict=True):
            mapped = jax.jit(jax.vmap(first.function, axis_size=2))
            looped = stack(first.function(*first.arrays), first.function(*second.arrays))
            _assert_same(mapped(*stack(first.arrays, second.arrays)), looped)


@public("testing")
def check_gradient(op: Op | str | Callable[..., Any]) -> None:
    """Checks an op's gradient against a central difference, along one random direction.

    It uses float64 if the op has that. An op that is not declared differentiable always passes.

    Args:
        op: A registered function, its name, or its entry from `tfops.ops`.

    Raises:
        AssertionError: The two disagree, or no sample takes and gives floats.

    Examples:
        >>> tfops.testing.check_gradient("sqrt")
    """
    from jax.test_util import check_grads

    op = _as_op(op)
    if not op.differentiable:
        return
    dtype = _first_of(op, "float64 float32 complex128 complex64 float16 bfloat16")
    with _claim(op, "its gradient agrees with finite differences", dtype):
        chosen = smooth_trials(op, dtype)
        if not chosen:
            raise ValueError("it is declared differentiable, but no sample takes and gives floats.")
        for trial in chosen:
            function, step = jax.jit(trial.function), trial.epsilon() ** (1 / 3)
            # `check_grads` would take a NaN on both sides for agreement.
            if any(np.isnan(y).any() for y in function(*trial.arrays)):
                raise ValueError("a sample gives NaN.")
            check_grads(function, trial.arrays, 1, ["rev"], atol=step, rtol=step, eps=step)


@public("testing")
def check_dtypes(op: Op | str | Callable[..., Any]) -> None:
    """Checks that an op and its gradient run on every dtype that it declares.

    They run on the first local device, with 64-bit types turned on. No values are compared.

    Args:
        op: A registered function, its name, or its entry from `tfops.ops`.

    Raises:
        AssertionError: The op fails on a dtype, which the message names.

    Examples:
        >>> tfops.testing.check_dtypes("sqrt")
    """
    op, device = _as_op(op), jax.local_devices()[0]
    try:  # One compilation is quickest. Only a failure needs the dtypes taken one by one.
        with _claim(op, "its dtypes work"):
            run_on(device, all_samples(op, op.dtypes))
    except AssertionError:
        for dtype in op.dtypes:
            with _claim(op, "it works", dtype):
                run_on(device, all_samples(op, [dtype]))
        raise


@public("testing")
def check_export(op: Op | str | Callable[..., Any]) -> None:
    """Checks that an op and its gradient lower through `jax.export` for its platforms.

    The devices need not be present. Nothing is compiled, so a device's compiler may still refuse
    an op that passes.

    Args:
        op: A registered function, its name, or its entry from `tfops.ops`.

    Raises:
        AssertionError: The op cannot be lowered for one of its platforms.

    Examples:
        >>> tfops.testing.check_export("sqrt")
    """
    op = _as_op(op)
    with _claim(op, "it exports", dtype := usual_dtype(op)):
        lower_for(op.platforms, all_samples(op, [dtype]))


@public("testing")
def check_op(op: Op | str | Callable[..., Any]) -> None:
    """Runs all five checks on an op, and stops at the first that fails.

    They are `check_jit`, `check_vmap`, `check_gradient`, `check_dtypes` and `check_export`. Each
    calls the op on the samples that `tfops.register` was given.

    Args:
        op: A registered function, its name, or its entry from `tfops.ops`.

    Raises:
        AssertionError: A check fails. The message says which.

    Examples:
        >>> tfops.testing.check_op(tfops.sqrt)
    """
    for check in (check_jit, check_vmap, check_gradient, check_dtypes, check_export):
        check(op)
