"""The default strategy, with one replica. JAX spreads a program over devices from outside."""

import contextlib
import enum
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Self

from tfops._core.public import public
from tfops._tf.functions import ops
from tfops._tf.values import nest
from tfops._tf.values.tensor import Tensor


@public("tf.distribute")
class ReduceOp(enum.Enum):
    """How values are combined: `SUM` or `MEAN`."""

    SUM = "SUM"
    MEAN = "MEAN"


def _reduce_op(op: ReduceOp | str) -> ReduceOp:
    return ReduceOp(op.upper() if isinstance(op, str) else op)


@public("tf.distribute")
class Strategy:
    """The default strategy, with one replica. JAX spreads a program over devices from outside.

    Examples:
        >>> strategy = tf.distribute.get_strategy()
        >>> losses = strategy.run(tf.square, args=([1.0, 3.0],))
        >>> float(strategy.reduce("MEAN", losses, axis=0))
        5.0
    """

    num_replicas_in_sync = 1

    def scope(self) -> AbstractContextManager[Self]:
        """A `with` block in which variables are made as they are anywhere."""
        return contextlib.nullcontext(self)

    def run(
        self,
        fn: Callable[..., Any],
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        options: Any = None,
    ) -> Any:
        """Calls `fn` once. `options` are for TPU strategies, and have no effect."""
        return fn(*args, **kwargs or {})

    def reduce(self, reduce_op: ReduceOp | str, value: Any, axis: int | None) -> Any:
        """Returns the sum or mean of `value` along `axis`, or `value` itself for None."""
        reduce = ops.reduce_sum if _reduce_op(reduce_op) is ReduceOp.SUM else ops.reduce_mean
        return value if axis is None else reduce(value, axis)

    def experimental_local_results(self, value: Any) -> tuple[Any]:
        """Returns a tuple that holds the one replica's `value`."""
        return (value,)


@public("tf.distribute")
class ReplicaContext:
    """What the one replica of the default strategy knows of itself."""

    num_replicas_in_sync = 1
    strategy = Strategy()

    @property
    def replica_id_in_sync_group(self) -> Tensor:
        """Zero."""
        return ops.constant(0)

    def all_reduce(self, reduce_op: ReduceOp | str, value: Any, options: Any = None) -> Any:
        """Returns `value` as tensors, which is its sum and its mean over one replica."""
        _reduce_op(reduce_op)
        return nest.map_structure(ops.identity, value)

    def merge_call(
        self,
        merge_fn: Callable[..., Any],
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        """Calls `merge_fn` with the strategy, and then the arguments."""
        return merge_fn(self.strategy, *args, **kwargs or {})


_REPLICA = ReplicaContext()


@public("tf.distribute")
def get_strategy() -> Strategy:
    """Returns the default strategy, which has one replica."""
    return _REPLICA.strategy


@public("tf.distribute")
def get_replica_context() -> ReplicaContext:
    """Returns the context of the default strategy's one replica."""
    return _REPLICA


@public("tf.distribute", aliases="tf.distribute.in_cross_replica_context")
def has_strategy() -> bool:
    """Returns False, since there is only the default strategy."""
    return False
