"""Takes nests of tensors through JAX's control flow, which wants arrays of unchanging types."""

import dataclasses
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.sharding import NamedSharding

from tfops._arrays.strings import StringArray, storage, with_width
from tfops._jax.interception import is_staging
from tfops._jax.programs import trace
from tfops._jax.tracers import vary, varying_axes
from tfops._static.shape_values import is_symbolic
from tfops._tf.control.tensor_array import TensorArray
from tfops._tf.functions import ops
from tfops._tf.state import ledgers, scope, x64
from tfops._tf.values import conversion, nest
from tfops._tf.values.dtype_objects import WIDENED, DType
from tfops._tf.values.tensor import Origin, Tensor, firm_array, wrap
from tfops._tf.values.tensor_shape import TensorShape

_MOST_UNROLLED = 100
_ON_GROWING = (
    "Start from its final size, and fill that with tf.tensor_scatter_nd_update or a TensorArray. "
    f"Shapes may change only in a loop with a static count of up to {_MOST_UNROLLED} iterations."
)
_SCALARS = (bool, int, float, complex, str, bytes, np.generic)
_CONVERTIBLE = (*_SCALARS, np.ndarray, jax.Array, StringArray, TensorShape)


class ShapeChange(TypeError, ValueError):
    """A shape varies by branch or iteration: JAX's `TypeError`, and TensorFlow's `ValueError`."""


def most_unrolled() -> float:
    """How many iterations may be taken one by one. Only a program that is compiled would swell."""
    return _MOST_UNROLLED if is_staging() else math.inf


def as_tensors(structure: Any) -> Any:
    """Converts the numbers, strings and arrays in a nest, and leaves anything else."""

    def convert(x: Any) -> Any:
        x = conversion.as_tensor(x)
        is_data = isinstance(x, _CONVERTIBLE) or is_symbolic(x)
        return ops.convert_to_tensor(x) if is_data else x

    return nest.map_structure(convert, structure)


def without_gradient(structure: Any) -> Any:
    """Stops the gradient at each tensor and `TensorArray` in a nest, for `back_prop=False`."""

    def stop(x: Any) -> Any:
        if isinstance(x, TensorArray):
            return x._mapped(ops.stop_gradient)
        return ops.stop_gradient(x) if isinstance(x, Tensor) else x

    return nest.map_structure(stop, structure)


@dataclasses.dataclass(frozen=True)
class Slot:
    """What is needed to rebuild a leaf of a nest around a new array. It keeps no tracer alive."""

    shape: TensorShape
    dtype: DType | None = None
    origin: Origin = Origin.OP
    holder: TensorArray | None = None  # If the leaf was a `TensorArray`, an emptied copy of it.

    def filled(self, array: Any) -> Any:
        tensor = None if array is None else wrap(array, self.origin)
        return tensor if self.holder is None else self.holder._with_buffer(tensor)

    def widens_to(self, other: "Slot") -> bool:
        """Whether this came from JAX, and may have been narrowed from the dtype of `other`."""
        if self.origin != Origin.JAX or self.dtype is None or other.dtype is None:
            return False
        return other.dtype == WIDENED[self.dtype._plain]

    def __str__(self) -> str:
        kind = "tensor" if self.holder is None else "TensorArray"
        return "None" if self.dtype is None else f"a {self.dtype.name} {kind} of shape {self.shape}"


def _split_leaf(x: Any, what: str) -> tuple[Any, Slot]:
    if x is None:
        return None, Slot(TensorShape(None))
    if isinstance(x, TensorArray):
        if not (x.element_shape.is_fully_defined() or x._count):  # No buffer can be made yet.
            return None, Slot(TensorShape(None), x.dtype, holder=x._with_buffer(None))
        array, slot = _split_leaf(x.stack(), what)
        return array, dataclasses.replace(slot, holder=x._with_buffer(None))
    if not isinstance(x, Tensor):
        raise TypeError(f"{what} must hold tensors, but holds a {type(x).__name__}.")
    return firm_array(x), Slot(x.shape, x.dtype, x._origin)


def split(structure: Any, what: str) -> tuple[list[Any], Any]:
    """The arrays in a nest, and the nest with slots in their place."""
    pairs = [_split_leaf(x, what) for x in nest.flatten(as_tensors(structure))]
    return [array for array, _ in pairs], nest.pack_sequence_as(structure, [s for _, s in pairs])


def join(slots: Any, arrays: Sequence[Any]) -> Any:
    """Undoes `split`."""
    return nest.pack_sequence_as(slots, [*map(Slot.filled, nest.flatten(slots), arrays)])


def lacks_buffer(slots: Any) -> bool:
    """Whether a `TensorArray` was split before its elements' shape was known, and now it is."""
    return any(
        slot.holder is not None and not slot.shape and slot.holder.element_shape.is_fully_defined()
        for slot in nest.flatten(slots)
    )


def unified(first: Any, second: Any, what: str, way_out: str) -> Any:
    """The slots for values that come from either of two nests, which must be alike."""

    def unify(a: Slot, b: Slot) -> Slot:
        if a.widens_to(b):
            return unify(dataclasses.replace(a, dtype=b.dtype, origin=Origin.OP), b)
        if b.widens_to(a):
            return unify(a, dataclasses.replace(b, dtype=a.dtype, origin=Origin.OP))
        # By name, since NumPy takes None for float64 when it compares dtypes.
        if (a.holder is None) != (b.holder is None) or repr(a.dtype) != repr(b.dtype):
            raise TypeError(f"{what} must be alike, but one has {a} where the other has {b}.")
        if a.shape != b.shape:
            raise ShapeChange(
                f"{what} must be alike, since JAX needs every shape at compile time, but one has "
                f"{a} where the other has {b}. {way_out}"
            )
        return a if a.origin == b.origin else dataclasses.replace(a, origin=Origin.OP)

    try:
        nest.assert_same_structure(first, second, check_types=False)
    except ValueError:
        one, other = (nest.map_structure(str, slots) for slots in (first, second))
        raise ValueError(f"{what} must be nested alike, but are {one} and {other}.") from None
    return nest.map_structure(unify, first, second, check_types=False)


class Layout(NamedTuple):
    """The parts of a type that JAX's control flow needs equal, and TensorFlow does not have."""

    width: int  # Of strings.
    is_wide: bool  # Whether the dtype has 64 bits.
    varying: frozenset[str]  # In `shard_map`.
    sharding: NamedSharding | None  # On an Explicit mesh.

    @staticmethod
    def of(x: Any) -> "Layout":
        """The layout of an array, or of a type from `trace`."""
        if x is None:
            return Layout(0, False, frozenset(), None)
        kind = jax.typeof(held) if isinstance(held := storage(x), jax.Array) else held
        sharding = kind.sharding if any(kind.sharding.spec) else None
        return Layout(getattr(x, "width", 0), x64.is_wide(x), varying_axes(kind), sharding)

    def merged(self, other: "Layout") -> "Layout":
        """The least layout that both can be converted to."""
        width, varying = max(self.width, other.width), self.varying | other.varying
        return Layout(
            width, self.is_wide or other.is_wide, varying, self.sharding or other.sharding
        )

    def imposed_on(self, x: Any) -> Any:
        if (own := Layout.of(x)) == self:
            return x
        if own.width != self.width:
            x = with_width(x, self.width)
        if own.is_wide != self.is_wide:
            x = x64.converted(x, WIDENED[x.dtype])
        if own.sharding != self.sharding:
            x = jax.sharding.reshard(x, self.sharding)
        return jax.tree.map(lambda array: vary(array, self.varying), x)


class Traced:
    """A function from arrays to a nest of tensors, traced once. A call gives the nest's arrays.

    `slots` rebuilds that nest. `closure` is the arrays that the function closed over, which a call
    may replace. Results are given the `layouts`, which control flow widens until they all agree.
    After the nest's arrays come the new values of the variables that are `assigned`.
    """

    def __init__(self, function: Callable[..., Any], what: str, *inputs: Any) -> None:
        ledger = ledgers.Draft()

        def of_arrays(*inputs: Any) -> list[Any]:
            with ledger.opened():
                arrays, self.slots = split(function(*inputs), what)
            return [*arrays, *ledger.assigned.values()]

        with scope.entered(is_conditional=True):
            self.program = trace(of_arrays, *inputs)
        self.closure, self.layouts = self.program.closure, [*map(Layout.of, self.program.results)]
        self.assigned = [*ledger.assigned]

    def __call__(self, *inputs: Any, closure: Sequence[Any] | None = None) -> list[Any]:
        return _in_layouts(self.program(*inputs, closure=closure), self.layouts)

    def assign_as(self, variables: list[ledgers.Key]) -> None:
        """Makes a function of no inputs give a value for each of `variables`, in that order."""
        program, own = self.program, self.assigned
        kept = {each: ledgers.read(each.variable) for each in variables if each not in own}

        def completed() -> list[Any]:
            arrays = program()
            count = len(arrays) - len(own)
            values = kept | dict(zip(own, arrays[count:], strict=True))
            return arrays[:count] + [values[each] for each in variables]

        if own != variables:
            self.program, self.assigned = trace(completed), variables
            self.closure = self.program.closure
            self.layouts = [*map(Layout.of, self.program.results)]

    def finish(self, slots: Any, arrays: Sequence[Any]) -> Any:
        """Assigns the variables from what a call gave, and joins the rest."""
        count = len(arrays) - len(self.assigned)
        for each, array in zip(self.assigned, arrays[count:], strict=True):
            ledgers.write(each.variable, array)
        return join(slots, arrays[:count])


def _in_layouts(arrays: Sequence[Any], layouts: Sequence[Layout]) -> list[Any]:
    return [*map(Layout.imposed_on, layouts, arrays)]


def widest(layouts: Sequence[Sequence[Layout]]) -> list[Layout]:
    """For each leaf, the layout that covers its layouts in all the lists."""
    return [functools.reduce(Layout.merged, each) for each in zip(*layouts, strict=True)]


def _of_any_size(x: Any) -> Any:
    return wrap(x._value) if isinstance(x, Tensor) and x64.is_wide(x._value) else x


def loop_body(
    step: Callable[..., Any], state: Any, what: str, *inputs: Any
) -> tuple[Traced, list[Any], Any]:
    """Traces one iteration of a loop, which gives a pair of the new state and any outputs.

    Also gives the arrays to start from, whose types no iteration changes, and the state's slots.
    """
    # An iteration may change the values, so the first ones say nothing of how large they can be.
    state = nest.map_structure(_of_any_size, as_tensors(state))
    arrays, slots = split(state, what)

    def of_arrays(xs: list[Any], *rest: Any) -> Any:
        return step(join(slots, xs), *rest)

    with scope.attempt() as roll_back:
        while True:  # Until an iteration widens no layout.
            roll_back()
            body = Traced(of_arrays, what, arrays, *inputs)
            if lacks_buffer(slots):  # Tracing the body has shown the shape of the elements.
                arrays, slots = split(state, what)
                continue
            slots = unified(
                slots, body.slots[0], f"{what} before and after an iteration", _ON_GROWING
            )
            before = [*map(Layout.of, arrays)]
            if (layouts := widest([before, body.layouts[: len(arrays)]])) == before:
                body.layouts[: len(arrays)] = layouts
                return body, arrays, slots
            arrays = _in_layouts(arrays, layouts)


def nested_like(values: Any, result: Any, what: str) -> Any:
    """`result` in the structure of `values`, and its Python numbers in their dtypes."""
    try:
        nest.assert_same_structure(values, result, check_types=False)
    except ValueError as error:
        raise ValueError(f"{what} must be nested as the loop's state is, but {error}") from None

    def convert(old: Any, new: Any) -> Any:
        if isinstance(old, Tensor) and type(new) in (int, float):
            return ops.convert_to_tensor(new, dtype_hint=old.dtype)
        return as_tensors(new)

    return nest.map_structure(convert, values, result, check_types=False)
