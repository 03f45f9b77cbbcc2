"""`tf.Variable`. `state/ledgers.py` decides where its value comes from and goes to."""

import enum
import functools
import itertools
import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NoReturn, Self

import numpy as np

from tfops._core.dtypes import DTypeLike
from tfops._core.public import public
from tfops._tf.functions import operators, ops
from tfops._tf.functions.spec import conforming
from tfops._tf.state import ledgers, names
from tfops._tf.values.dtype_objects import DType
from tfops._tf.values.tensor import Reference, Tensor, firm_array, wrap
from tfops._tf.values.tensor_shape import TensorShape

serial_numbers = itertools.count()  # They tell in which order variables were made.


@public("tf")
class VariableAggregation(enum.Enum):
    """How replicas combine their assignments. There is one replica, so it has no effect."""

    NONE, SUM, MEAN, ONLY_FIRST_REPLICA = range(4)


@public("tf")
class VariableSynchronization(enum.Enum):
    """When replicas combine their values. `ON_READ` makes a variable untrainable by default."""

    AUTO, NONE, ON_WRITE, ON_READ = range(4)


@public("tf")
class Variable(ledgers.Stored):
    """A tensor that can be assigned to. Any op takes it in place of its present value.

    It can be used eagerly, in `tf.function` and in `tf`'s control flow. For JAX's transformations,
    `tfops.purify` makes it an argument and a result.

    Args:
        initial_value: A tensor, anything that converts to one, or a function that gives one.
        trainable: Whether a `GradientTape` watches it by default. None means True.
        validate_shape: If False, an assignment may change the shape.
        caching_device: Has no effect.
        name: Its name, after those of the open name scopes.
        variable_def: Must be None, since there is no graph.
        dtype: The dtype to convert `initial_value` to.
        import_scope: Has no effect.
        constraint: A function that Keras's optimizers apply after each update.
        synchronization: See `VariableSynchronization`.
        aggregation: Has no effect.
        shape: The shape that its values must fit. If that is partly unknown, a `tf.function` that
            uses the variable runs eagerly.

    Examples:
        >>> counts = tf.Variable([1, 2], name="counts")
        >>> counts.assign_add([10, 10])
        <tf.Variable 'counts:0' shape=(2,) dtype=int32, numpy=array([11, 12], dtype=int32)>
    """

    __array_priority__ = 100
    __hash__ = None  # type: ignore[assignment]

    def __init__(
        self,
        initial_value: Any = None,
        trainable: bool | None = None,
        validate_shape: bool = True,
        caching_device: Any = None,
        name: str | None = None,
        variable_def: None = None,
        dtype: DTypeLike | None = None,
        import_scope: Any = None,
        constraint: Callable[[Tensor], Tensor] | None = None,
        synchronization: VariableSynchronization = VariableSynchronization.AUTO,
        aggregation: VariableAggregation = VariableAggregation.NONE,
        shape: Any = None,
    ) -> None:
        if initial_value is None or variable_def is not None:
            raise ValueError(
                "Variable: give an initial_value. There is no graph for a variable_def."
            )
        if callable(initial_value):
            with ledgers.outside():
                initial_value = ops.convert_to_tensor(initial_value(), dtype)
        first = ops.convert_to_tensor(initial_value, dtype)
        free = first.shape if validate_shape else None
        self._shape, self._dtype = TensorShape(free if shape is None else shape), first.dtype
        first.set_shape(self._shape)
        self._scoped_name = f"{names.prefix()}{name or 'Variable'}"
        is_local = synchronization is VariableSynchronization.ON_READ
        self._trainable = not is_local if trainable is None else bool(trainable)
        self._synchronization, self._aggregation = synchronization, aggregation
        self._constraint, self._serial = constraint, next(serial_numbers)
        ledgers.current().note_new(self, firm_array(first))

    @property
    def name(self) -> str:
        """Its name after those of its scopes. As in TensorFlow, it ends in a colon and a 0."""
        return f"{self._scoped_name}:0"

    @property
    def shape(self) -> TensorShape:
        """The `TensorShape`."""
        return self._shape

    @property
    def dtype(self) -> DType:
        """The `DType` of the elements."""
        return self._dtype

    @property
    def trainable(self) -> bool:
        """Whether a `GradientTape` watches it by default."""
        return self._trainable

    @property
    def constraint(self) -> Callable[[Tensor], Tensor] | None:
        """The function that optimizers apply after each update, or None."""
        return self._constraint

    @property
    def synchronization(self) -> Any:
        """What it was made with."""
        return self._synchronization

    @property
    def aggregation(self) -> Any:
        """What it was made with."""
        return self._aggregation

    @property
    def device(self) -> str:
        """The empty name, with which `tf.device` places nothing."""
        return ""

    @property
    def initializer(self) -> None:
        """None, since a variable has its value from the start."""

    def get_shape(self) -> TensorShape:
        """Returns `shape`."""
        return self.shape

    def ref(self) -> Reference:
        """Returns a key for sets and dictionaries, whose `deref()` gives the variable back."""
        return Reference(self)  # type: ignore[arg-type]

    def read_value(self) -> Tensor:
        """Returns the present value, which later assignments do not change."""
        return wrap(ledgers.read(self))

    def value(self) -> Tensor:
        """Returns the present value."""
        return self.read_value()

    def numpy(self) -> Any:
        """Returns a copy of the value as a NumPy array, or for rank 0 a scalar."""
        return self.read_value().numpy()

    def sparse_read(self, indices: Any, name: str | None = None) -> Tensor:
        """Returns `tf.gather` of the value."""
        return ops.gather(self, indices, name=name)

    def gather_nd(self, indices: Any, name: str | None = None) -> Tensor:
        """Returns `tf.gather_nd` of the value."""
        return ops.gather_nd(self, indices, name=name)

    def _store(self, array: Any) -> None:
        ledgers.write(self, array)

    def assign(
        self, value: Any, use_locking: Any = None, name: str | None = None, read_value: bool = True
    ) -> Self:
        """Gives the variable a new value, of its own dtype and shape, and returns the variable."""
        tensor = conforming(value, self.dtype, f"the value for {self.name!r}")
        if not tensor.shape.is_compatible_with(self.shape):
            raise ValueError(
                f"the variable {self.name!r} has shape {self.shape}, and cannot be assigned a "
                f"value of shape {tensor.shape}."
            )
        self._store(firm_array(tensor))
        return self

    def _change(self, combine: Callable[[Tensor, Tensor], Tensor], delta: Any) -> Self:
        old, delta = (
            self.read_value(),
            conforming(delta, self.dtype, f"the delta for {self.name!r}"),
        )
        if delta.shape != old.shape:
            raise ValueError(
                f"the variable {self.name!r} has shape {old.shape}, but delta has {delta.shape}."
            )
        self._store(firm_array(combine(old, delta)))
        return self

    def assign_add(
        self, delta: Any, use_locking: Any = None, name: str | None = None, read_value: bool = True
    ) -> Self:
        """Adds `delta`, which has the variable's dtype and shape, and returns the variable."""
        return self._change(ops.add, delta)

    def assign_sub(
        self, delta: Any, use_locking: Any = None, name: str | None = None, read_value: bool = True
    ) -> Self:
        """Subtracts `delta`, which has the variable's dtype and shape, and returns the variable."""
        return self._change(ops.subtract, delta)

    def _scatter(self, op: Callable[..., Tensor], indices: Any, updates: Any) -> Self:
        self._store(firm_array(op(self.read_value(), indices, updates)))
        return self

    def scatter_nd_update(self, indices: Any, updates: Any, name: str | None = None) -> Self:
        """Assigns what `tf.tensor_scatter_nd_update` makes of the variable."""
        return self._scatter(ops.tensor_scatter_nd_update, indices, updates)

    def scatter_nd_add(self, indices: Any, updates: Any, name: str | None = None) -> Self:
        """Assigns what `tf.tensor_scatter_nd_add` makes of the variable."""
        return self._scatter(ops.tensor_scatter_nd_add, indices, updates)

    def scatter_nd_sub(self, indices: Any, updates: Any, name: str | None = None) -> Self:
        """Assigns what `tf.tensor_scatter_nd_sub` makes of the variable."""
        return self._scatter(ops.tensor_scatter_nd_sub, indices, updates)

    def __getitem__(self, index: Any) -> Tensor:
        """A slice of the value, whose `assign` changes that part of the variable."""
        part = self.read_value()[index]
        part._assign = functools.partial(self._assign_part, index)
        return part

    def _assign_part(self, index: Any, value: Any, name: str | None = None) -> Self:
        old = self.read_value()
        places = ops.reshape(ops.range(math.prod(old.shape)), old.shape)[index]
        part = ops.broadcast_to(
            conforming(value, self.dtype, "the value for a slice"), places.shape
        )
        flat = ops.reshape(old, [-1]), ops.reshape(places, [-1, 1]), ops.reshape(part, [-1])
        self._store(firm_array(ops.reshape(ops.tensor_scatter_nd_update(*flat), old.shape)))
        return self

    def __tf_tensor__(self, dtype: Any = None, name: str | None = None) -> Tensor:
        return self.read_value()

    def __jax_array__(self) -> Any:
        return self.read_value()._value

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return self.read_value().__array__(dtype, copy)

    __array_function__ = Tensor.__array_function__

    def __iter__(self) -> Iterator[Tensor]:
        return iter(self.read_value())

    def _in_place(self, other: Any) -> NoReturn:
        raise RuntimeError(
            "`+=` and `-=` would replace a variable by a tensor. Use assign_add or assign_sub."
        )

    __iadd__ = __isub__ = _in_place

    def __repr__(self) -> str:
        data = ""
        if ledgers.current() is ledgers.STORAGE and ledgers.STORAGE.allows_reads():
            data = f", numpy={(repr if self.shape.rank else str)(self.numpy())}"
        return f"<tf.Variable {self.name!r} shape={self.shape} dtype={self.dtype.name}{data}>"

    def __reduce__(self) -> tuple[Any, ...]:
        options = self.trainable, self.shape.is_fully_defined(), None, self._scoped_name
        return Variable, (self.read_value(), *options, None, None, None, self.constraint)

    if TYPE_CHECKING:

        def _unary(self) -> Tensor: ...
        def _binary(self, other: Any) -> Tensor: ...
        def __float__(self) -> float: ...
        def __int__(self) -> int: ...

        __neg__ = __abs__ = __invert__ = _unary
        __add__ = __sub__ = __mul__ = __truediv__ = __floordiv__ = __mod__ = __pow__ = _binary
        __radd__ = __rsub__ = __rmul__ = __rtruediv__ = __rfloordiv__ = __rmod__ = _binary
        __rpow__ = __matmul__ = __rmatmul__ = __lt__ = __le__ = __gt__ = __ge__ = _binary


def _on_the_value(name: str) -> Callable[..., Any]:
    return lambda self, *args: getattr(self.read_value(), name)(*args)


for _name in {*operators.METHODS, "bool", "int", "float", "complex", "index"} - {"getitem"}:
    setattr(Variable, f"__{_name}__", _on_the_value(f"__{_name}__"))
