"""`tf.GradientTape`, on the recorder of `state/recording.py`."""

import contextlib
import contextvars
import enum
from collections.abc import Iterator
from typing import Any, Self

import jax
from jax.core import Tracer

from tfops._core.messages import brief
from tfops._core.public import public
from tfops._jax.programs import current_trace
from tfops._tf.functions import ops
from tfops._tf.functions.spec import conforming
from tfops._tf.state import recording
from tfops._tf.state.ledgers import Key
from tfops._tf.values import conversion, nest
from tfops._tf.values.tensor import Tensor, as_array, wrap

# The `with` blocks of the tapes that are recording, outermost first, each after its trace.
_blocks = contextvars.ContextVar[tuple[tuple[Any, contextlib.ExitStack], ...]]("tapes", default=())


@public("tf")
class UnconnectedGradients(enum.Enum):
    """What a tape gives for a source that the target does not depend on: `NONE` or `ZERO`."""

    NONE = "none"
    ZERO = "zero"


def _checked(x: Any, what: str) -> Any:
    if not (isinstance(x, Tensor | jax.Array) or conversion.is_variable(x)):
        raise TypeError(f"GradientTape: {what} must be a tensor or a variable, not {brief(x)}.")
    return x


def _array(x: Any) -> Any:
    x = conversion.as_tensor(x)
    return as_array(x._value) if isinstance(x, Tensor) else x


def conjugate(x: Tensor) -> Tensor:
    """JAX's cotangents are the conjugates of TensorFlow's gradients."""
    return ops.math_conj(x) if x.dtype.is_complex else x


@public("tf")
class GradientTape:
    """Records the ops in a `with` block, and then gives gradients of their results.

    It works eagerly, in `tf.function` and under JAX's transformations, and tapes may be nested. It
    also records Keras's layers and `jax.numpy`. Gradients are dense, never `IndexedSlices`.

    Args:
        persistent: Whether more than one gradient may be taken.
        watch_accessed_variables: Whether each trainable variable that is read is watched.

    Examples:
        >>> weight, unused = tf.Variable(3.0), tf.Variable(1.0)
        >>> with tf.GradientTape() as tape:
        ...     loss = weight * weight
        >>> tape.gradient(loss, [weight, unused])
        [<tf.Tensor: shape=(), dtype=float32, numpy=6.0>, None]
    """

    def __init__(self, persistent: bool = False, watch_accessed_variables: bool = True) -> None:
        self._recorder = recording.Recorder(watch_accessed_variables)
        self._is_persistent, self._is_spent = persistent, False
        self._block: contextlib.ExitStack | None = None
        self._watched: dict[Key, Tensor] = {}

    def __enter__(self) -> Self:
        if self._block is not None:
            raise ValueError("GradientTape: this tape is recording already.")
        self._block, self._is_spent = contextlib.ExitStack(), False
        self._block.enter_context(self._recorder.recording())
        token = _blocks.set((*_blocks.get(), (current_trace(), self._block)))
        self._block.callback(_blocks.reset, token)
        for x in self._watched.values():
            self._follow(x)
        return self

    def __exit__(self, *error: Any) -> None:
        block, self._block = self._block, None
        if block is not None:
            block.close()

    def _follow(self, x: Tensor) -> None:
        """Gives a tensor an array of its own, by which the recorder will know it."""
        if any(x._value is each for each in self._recorder.sources.get(Key(x), ())):
            return
        block = next((block for trace, block in _blocks.get() if trace == current_trace()), None)
        if block is None:
            raise TypeError(
                "GradientTape: a tape cannot watch a tensor in a traced branch, loop or function "
                "that it was opened outside of. Watch the tensor before that."
            )
        own = self._recorder.watch(x, _array(x))
        if isinstance(own, Tracer):  # The tensor may outlive this trace.
            block.callback(setattr, x, "_value", x._value)
        x._value = own

    def watch(self, tensor: Any) -> None:
        """Records what depends on a tensor or a variable, or on each in a nest of them."""
        for x in nest.flatten(tensor):
            if conversion.is_variable(_checked(x, "what is watched")):
                self._recorder.sources.setdefault(Key(x), [])
            elif not recording.is_smooth(array := _array(x)):
                continue
            elif isinstance(x, Tensor):
                self._watched[Key(x)] = x
                if self._block is not None:
                    self._follow(x)
            elif Key(x) not in self._recorder.sources:
                self._recorder.add_source(x, array)

    def watched_variables(self) -> tuple[Any, ...]:
        """Returns the variables that are watched, in the order in which they were first read."""
        owners = (each.variable for each in self._recorder.sources)
        return tuple(filter(conversion.is_variable, owners))

    @contextlib.contextmanager
    def stop_recording(self) -> Iterator[None]:
        """Records nothing during a `with` block."""
        was_paused, self._recorder.is_paused = self._recorder.is_paused, True
        try:
            yield
        finally:
            self._recorder.is_paused = was_paused

    def reset(self) -> None:
        """Forgets what has been recorded, and what is watched."""
        self._recorder.reset()
        self._watched, self._is_spent = {}, False

    @contextlib.contextmanager
    def _in_use(self) -> Iterator[None]:
        if self._is_spent:
            raise RuntimeError(
                "GradientTape: a non-persistent GradientTape can give only one set of gradients. "
                "Make it with persistent=True."
            )
        with contextlib.nullcontext() if self._is_persistent else self.stop_recording():
            yield
        if not self._is_persistent:
            self.reset()
            self._is_spent = True

    def _arrays_of(self, x: Any) -> list[Any]:
        """The arrays by which the recorder knows a tensor or a variable."""
        if (known := self._recorder.sources.get(Key(_checked(x, "each source")))) is not None:
            return known
        return [] if conversion.is_variable(x) else [_array(x)]

    def _target(self, y: Any) -> Any:
        """The array by which the recorder knows the present value of a target."""
        known = self._recorder.sources.get(Key(_checked(y, "target")))
        return known[-1] if known else _array(y)

    def _backwards(self, seeds: list[tuple[Any, Tensor]], sources: list[Any]) -> list[Any]:
        pairs = [(y, _array(conjugate(g))) for y, g in seeds]
        found = self._recorder.backwards(pairs, [*map(self._arrays_of, sources)])
        return [None if g is None else conjugate(wrap(g)) for g in found]

    def gradient(
        self,
        target: Any,
        sources: Any,
        output_gradients: Any = None,
        unconnected_gradients: UnconnectedGradients | str = UnconnectedGradients.NONE,
    ) -> Any:
        """Returns the gradient of the sum of `target` for each of `sources`, nested as they are.

        Args:
            target: A tensor, or a nest of them.
            sources: A tensor or a variable, or a nest of them.
            output_gradients: A weight for each tensor in `target`, of its shape. None means ones.
            unconnected_gradients: With "zero", a gradient that would be None is zeros.
        """
        if target is None:
            raise TypeError("GradientTape: target must be a tensor, but is None.")
        unconnected = UnconnectedGradients(unconnected_gradients)
        targets, flat_sources = nest.flatten(target), nest.flatten(sources)
        weights = [None] * len(targets)
        if output_gradients is not None:
            weights = nest.flatten(output_gradients)
        if len(weights) != len(targets):
            raise ValueError(
                f"GradientTape: there are {len(targets)} targets, but {len(weights)} "
                "output_gradients."
            )

        def seed(y: Tensor, weight: Any) -> Tensor:
            weight = 1 if weight is None else weight
            return ops.broadcast_to(conforming(weight, y.dtype, "output_gradients"), y.shape)

        with self._in_use():
            seeds = []
            unwatched: dict[Key, Any] = {}
            for y, weight in zip(targets, weights, strict=True):
                if y is None or not recording.is_smooth(array := self._target(y)):
                    continue
                g = seed(wrap(array), weight)
                if self._recorder.tracks(array):
                    seeds.append((array, g))
                else:  # It is still connected to itself.
                    unwatched[Key(y)] = unwatched[Key(y)] + g if Key(y) in unwatched else g
            found = self._backwards(seeds, flat_sources)
        found = [unwatched.get(Key(x), g) for x, g in zip(flat_sources, found, strict=True)]
        return _packed(sources, found, (), unconnected)

    def _rows(self, target: Any, sources: list[Any], kept: int) -> list[Any]:
        """A gradient for each element of `target` after its `kept` axes, along a new first axis."""
        y = wrap(array := self._target(target))
        if not recording.is_smooth(array):
            return [None] * len(sources)

        def of_row(row: Tensor) -> list[Any]:
            seed = ops.broadcast_to(ops.reshape(row, y.shape[kept:]), y.shape)
            return self._backwards([(array, seed)], sources)

        return jax.vmap(of_row)(ops.eye(y.shape[kept:].num_elements(), dtype=y.dtype))

    def jacobian(
        self,
        target: Any,
        sources: Any,
        unconnected_gradients: UnconnectedGradients | str = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Any:
        """Returns the gradient of each element of `target`, with its axes before the source's.

        The elements are mapped by `jax.vmap`, and the last two arguments have no effect.
        """
        unconnected = UnconnectedGradients(unconnected_gradients)
        with self._in_use():
            found = self._rows(target, nest.flatten(sources), kept=0)
        found = [
            None if x is None else ops.reshape(x, [*target.shape, *x.shape[1:]]) for x in found
        ]
        return _packed(sources, found, target.shape, unconnected)

    def batch_jacobian(
        self,
        target: Any,
        source: Any,
        unconnected_gradients: UnconnectedGradients | str = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Tensor:
        """As `jacobian`, where each row of `target` depends only on the same row of `source`.

        The result has the axis of the rows once. It is zeros if the two are not connected.
        """
        if min(len(target.shape), len(source.shape)) < 2 or target.shape[0] != source.shape[0]:
            raise ValueError(
                f"GradientTape: target and source have the shapes {target.shape} and "
                f"{source.shape}, but each needs two axes or more, with the first alike."
            )
        shape = [*target.shape, *source.shape[1:]]
        with self._in_use():
            (rows,) = self._rows(target, [source], kept=1)
        if rows is None:
            return ops.zeros(shape, source.dtype)
        return ops.reshape(ops.transpose(rows, [1, 0, *range(2, rows.ndim)]), shape)


def _packed(sources: Any, found: list[Any], leading: Any, unconnected: Any) -> Any:
    if unconnected is UnconnectedGradients.ZERO:
        found = [
            ops.zeros([*leading, *x.shape], x.dtype) if g is None else g
            for x, g in zip(nest.flatten(sources), found, strict=True)
        ]
    return nest.pack_sequence_as(sources, found)
