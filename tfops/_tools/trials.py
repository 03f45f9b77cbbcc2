"""An op's samples as functions of arrays alone, ready for any JAX transformation."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from tfops._arrays.strings import StringArray
from tfops._core.dtypes import DType, is_kind
from tfops._core.trees import pick
from tfops._define.registry import Op
from tfops._define.samples import Sampler, apply

_LOWERING_PLATFORMS = {"cpu": ["cpu"], "gpu": ["cuda", "rocm"], "tpu": ["tpu"]}


def is_array(x: Any) -> bool:
    return isinstance(x, np.ndarray | jax.Array | StringArray)


def is_inexact(x: Any) -> bool:
    return is_kind(x.dtype, np.inexact)


class Trial(NamedTuple):
    """A function of arrays alone, and the arrays to call it on."""

    function: Callable[..., Any]
    arrays: list[Any]

    @staticmethod
    def of(function: Callable[..., Any], args: Any, chosen: Callable[[Any], bool]) -> "Trial":
        """`function(*args)` as a function of the chosen arrays in `args`; the rest is static."""
        arrays, rebuild = pick(args, lambda x: is_array(x) and chosen(x), is_leaf=is_array)
        return Trial(lambda *arrays: apply(function, rebuild(arrays)), arrays)

    def inexact_part(self) -> "Trial":
        """The floating-point results as a function of the floating-point arrays."""

        def results(*arrays: Any) -> list[jax.Array]:
            return [y for y in jax.tree.leaves(self.function(*arrays)) if is_inexact(y)]

        return Trial.of(results, self.arrays, is_inexact)

    def epsilon(self) -> float:
        """The machine epsilon of the coarsest float among the arrays and the results."""
        found = jax.tree.leaves((self.arrays, jax.eval_shape(self.function, *self.arrays)))
        return max(float(jnp.finfo(x.dtype).eps) for x in found if is_inexact(x))

    def with_gradient(self, differentiable: bool) -> Callable[..., list[Any]]:
        """A function that gives the result, and then its gradient if there is one."""

        def run(*arrays: Any) -> list[Any]:
            function, inputs = Trial(self.function, [*arrays]).inexact_part()
            if not (differentiable and inputs):
                return [self.function(*arrays)]
            outputs, pull_back = jax.vjp(function, *inputs)
            return [self.function(*arrays), pull_back([jnp.ones_like(y) for y in outputs])]

        return run


def trials(op: Op, dtype: DType, seed: int = 0) -> list[Trial]:
    samples = op.samples(Sampler(dtype, seed))
    if not samples or not all(isinstance(args, tuple) for args in samples):
        raise TypeError(f"the samples of {op.name} must be a list of one or more argument tuples.")
    return [Trial.of(op.function, args, lambda _: True) for args in samples]


def smooth_trials(op: Op, dtype: DType) -> list[Trial]:
    """The trials that have a gradient, as functions that finite differences can follow."""

    def on_domain(function: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *xs: function(*(xs if op._domain is None else map(op._domain, xs)))

    parts = (trial.inexact_part() for trial in trials(op, dtype))
    smooth = ((f, arrays) for f, arrays in parts if arrays and jax.eval_shape(f, *arrays))
    return [Trial(on_domain(function), arrays) for function, arrays in smooth]


def all_samples(op: Op, dtypes: Sequence[DType]) -> Trial:
    """One function that runs every sample in these dtypes, and its gradient if the op has one."""
    chosen = [trial for dtype in dtypes for trial in trials(op, dtype)]

    def run(*all_arrays: list[Any]) -> list[Any]:
        pairs = zip(chosen, all_arrays, strict=True)
        return [trial.with_gradient(op.differentiable)(*arrays) for trial, arrays in pairs]

    return Trial(run, [trial.arrays for trial in chosen])


def run_on(device: Any, trial: Trial) -> Any:
    with jax.default_device(device):
        arrays = jax.device_put(trial.arrays, device)
        return jax.block_until_ready(jax.jit(trial.function)(*arrays))


def lower_for(platforms: Sequence[str], trial: Trial) -> jax.export.Exported:
    names = [name for platform in platforms for name in _LOWERING_PLATFORMS[platform]]
    return jax.export.export(jax.jit(trial.function), platforms=names)(*trial.arrays)
