"""Shapes that may be partly unknown.

A tensor's own shape is always known. Under `jax.export` its lengths may be symbolic.
"""

import math
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias, cast

from jax.export import is_symbolic_dim

from tfops._core.messages import brief
from tfops._core.public import public
from tfops._core.shapes import Dim, common_shape
from tfops._static.arguments import is_scalar

Length: TypeAlias = Dim | None


def _length(value: Any) -> Length:
    value = dimension_value(value)
    if value is None or is_symbolic_dim(value):
        return cast(Length, value)
    if not hasattr(type(value), "__index__"):
        raise TypeError(f"a dimension must be an integer or None, but is {brief(value)}.")
    if (length := operator.index(value)) < 0:
        raise ValueError(
            f"a dimension must be None or 0 or more, but is {length}. Use shape.as_list(), or for "
            "code that expects a JAX array, unwrap the tensor with jnp.asarray(tensor)."
        )
    return length


def _agree(a: Length, b: Length) -> bool:
    return a is None or b is None or a == b


def _arithmetic(combine: Callable[[Dim, Dim], Any], wrap: bool = True) -> Callable[..., Any]:
    """An operator for `Dimension`. Its result is one too, unless `wrap` is False."""

    def method(self: "Dimension", other: Any) -> Any:
        if isinstance(other, float) or hasattr(other, "get_shape"):  # A tensor has its own.
            return NotImplemented
        lengths = self.value, _length(other)
        result = None if None in lengths else combine(*lengths)  # type: ignore[arg-type]
        return Dimension(result) if wrap else result

    return method


@public("tf.compat.v1")
class Dimension:
    """The length of one axis, whose `value` is an integer, or None if it is unknown.

    Arithmetic with an unknown length gives an unknown one, and a comparison gives None.
    """

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = _length(value)

    def is_compatible_with(self, other: Any) -> bool:
        """Whether the two lengths are equal, or either is unknown."""
        return _agree(self.value, _length(other))

    def assert_is_compatible_with(self, other: Any) -> None:
        """Raises `ValueError` if both lengths are known and they differ."""
        if not self.is_compatible_with(other):
            raise ValueError(f"the dimensions {self} and {other} are not compatible.")

    def merge_with(self, other: Any) -> "Dimension":
        """Returns whichever length is known, or raises `ValueError` if the two differ."""
        self.assert_is_compatible_with(other)
        return Dimension(other if self.value is None else self)

    def __eq__(self, other: Any) -> Any:
        try:
            return _arithmetic(operator.eq, wrap=False)(self, other)
        except (TypeError, ValueError):
            return NotImplemented

    def __ne__(self, other: Any) -> Any:
        equal = self.__eq__(other)
        return not equal if isinstance(equal, bool) else equal

    __add__ = __radd__ = _arithmetic(operator.add)
    __mul__ = __rmul__ = _arithmetic(operator.mul)
    __sub__, __rsub__ = _arithmetic(operator.sub), _arithmetic(lambda a, b: b - a)
    __floordiv__, __rfloordiv__ = _arithmetic(operator.floordiv), _arithmetic(lambda a, b: b // a)
    __mod__, __rmod__ = _arithmetic(operator.mod), _arithmetic(lambda a, b: b % a)
    __lt__, __le__ = _arithmetic(operator.lt, wrap=False), _arithmetic(operator.le, wrap=False)
    __gt__, __ge__ = _arithmetic(operator.gt, wrap=False), _arithmetic(operator.ge, wrap=False)

    def __index__(self) -> int:
        if self.value is None:
            raise TypeError("an unknown dimension has no value.")
        return operator.index(self.value)

    def __bool__(self) -> bool:
        return bool(self.value)

    def __repr__(self) -> str:
        return f"Dimension({self.value})"

    def __str__(self) -> str:
        return "?" if self.value is None else str(self.value)


class OldLength(int):
    """A known length as TensorFlow 1 gave it, with a `value`."""

    is_on = False  # Whether shapes give these.
    value = property(int)


def _as_given(length: Length) -> Any:
    return OldLength(length) if OldLength.is_on and type(length) is int else length


@public("tf")
class TensorShape:
    """A list of the lengths of axes, any of which may be unknown.

    Indexing gives an integer or None, slicing gives a `TensorShape`, and `+` joins two shapes. It
    equals a list or tuple of the same lengths. It is true if its rank is known, even for a scalar.

    Args:
        dims: The lengths, with None for an unknown one. One integer is the shape of a vector, and
            None alone means that the rank is unknown too.

    Examples:
        >>> shape = tf.ones([2, 3]).shape
        >>> shape == [2, 3], shape[:-1] + [3, 1], shape.is_compatible_with([None, 3])
        (True, TensorShape([2, 3, 1]), True)
    """

    _dims: tuple[Length, ...] | None

    def __init__(self, dims: Any) -> None:
        if dims is None or isinstance(dims, TensorShape):
            self._dims = None if dims is None else dims._dims
        elif type(dims) is tuple and all(type(n) is int and n >= 0 for n in dims):
            self._dims = dims
        else:
            self._dims = tuple(map(_length, [dims] if is_scalar(dims) else dims))

    @property
    def rank(self) -> int | None:
        """The number of axes, or None if that is unknown."""
        return None if self._dims is None else len(self._dims)

    ndims = rank

    @property
    def dims(self) -> list[Dimension] | None:
        """The lengths as a list of `Dimension`, or None if the rank is unknown."""
        return None if self._dims is None else [*map(Dimension, self._dims)]

    def _known(self) -> tuple[Length, ...]:
        if self._dims is None:
            raise ValueError("a TensorShape of unknown rank has no list of dimensions.")
        return self._dims

    def as_list(self) -> list[Any]:
        """Returns the lengths as a list, or raises `ValueError` if the rank is unknown."""
        return list(self._known())

    def is_fully_defined(self) -> bool:
        """Whether the rank and every length are known."""
        return self._dims is not None and not any(n is None for n in self._dims)

    def num_elements(self) -> Length:
        """Returns the product of the lengths, or None unless all are known."""
        return math.prod(self) if self.is_fully_defined() else None

    def concatenate(self, other: Any) -> "TensorShape":
        """Returns these axes followed by those of `other`. An unknown rank stays unknown."""
        other = TensorShape(other)
        return TensorShape(self._known() + other._known() if self and other else None)

    def is_compatible_with(self, other: Any) -> bool:
        """Whether one tensor could have both this shape and `other`."""
        other = TensorShape(other)
        return not (self and other) or (len(self) == len(other) and all(map(_agree, self, other)))

    def is_subtype_of(self, other: Any) -> bool:
        """Whether `other` is a `TensorShape` that fits every tensor that this shape fits."""
        return (
            isinstance(other, TensorShape) and other.most_specific_compatible_shape(self) == other
        )

    def merge_with(self, other: Any) -> "TensorShape":
        """Returns all that either shape knows, or raises `ValueError` if they disagree."""
        self.assert_is_compatible_with(other := TensorShape(other))
        if not (self and other):
            return self or other
        return TensorShape([b if a is None else a for a, b in zip(self, other, strict=True)])

    def most_specific_compatible_shape(self, other: Any) -> "TensorShape":
        """Returns what this shape and `other` agree on, with the rest unknown."""
        other = TensorShape(other)
        if not self or self.rank != other.rank:
            return TensorShape(None)
        return TensorShape([a if a == b else None for a, b in zip(self, other, strict=True)])

    def most_specific_common_supertype(self, others: Iterable[Any]) -> "TensorShape":
        """Returns what this shape and all the `others` agree on, with the rest unknown."""
        shape = self
        for other in others:
            shape = shape.most_specific_compatible_shape(other)
        return shape

    def with_rank(self, rank: int | None) -> "TensorShape":
        """Returns this shape with `rank` axes, or raises `ValueError` if it has another rank."""
        if rank is None:
            return self
        self.assert_has_rank(rank)
        return self.merge_with([None] * rank)

    def with_rank_at_least(self, rank: int) -> "TensorShape":
        """Returns this shape, or raises `ValueError` if it has fewer than `rank` axes."""
        self._require(not self or len(self) >= rank, f"have a rank of at least {rank}")
        return self

    def with_rank_at_most(self, rank: int) -> "TensorShape":
        """Returns this shape, or raises `ValueError` if it has more than `rank` axes."""
        self._require(not self or len(self) <= rank, f"have a rank of at most {rank}")
        return self

    def assert_has_rank(self, rank: int | None) -> None:
        """Raises `ValueError` if the rank is known and is not `rank`."""
        self._require(self.rank in (None, rank), f"have rank {rank}")

    def assert_same_rank(self, other: Any) -> None:
        """Raises `ValueError` if both ranks are known and they differ."""
        if other := TensorShape(other):
            self.assert_has_rank(other.rank)

    def assert_is_compatible_with(self, other: Any) -> None:
        """Raises `ValueError` unless one tensor could have both this shape and `other`."""
        self._require(self.is_compatible_with(other), f"be compatible with {TensorShape(other)}")

    def assert_is_fully_defined(self) -> None:
        """Raises `ValueError` unless the rank and every length are known."""
        self._require(self.is_fully_defined(), "be fully defined")

    def _require(self, condition: bool, what: str) -> None:
        if not condition:
            raise ValueError(f"the shape {self} must {what}.")

    def __len__(self) -> int:
        return len(self._known())

    def __iter__(self) -> Iterator[Any]:
        return map(_as_given, self._known())

    def __bool__(self) -> bool:
        return self._dims is not None

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, slice):
            return None if self._dims is None else _as_given(self._dims[key])
        if self._dims is not None:
            return TensorShape(self._dims[key])
        if key.step is not None:
            raise ValueError("a TensorShape of unknown rank cannot be sliced with a step.")
        start, stop = key.start or 0, -1 if key.stop is None else key.stop
        return TensorShape(None if min(start, stop) < 0 else [None] * (stop - start))

    __add__ = concatenate

    def __radd__(self, other: Any) -> "TensorShape":
        return TensorShape(other).concatenate(self)

    def __eq__(self, other: Any) -> bool:
        try:
            return self._dims == TensorShape(other)._dims
        except TypeError:
            return NotImplemented

    def __hash__(self) -> int:
        return hash(self._dims)

    def __repr__(self) -> str:
        return f"TensorShape({self.as_list() if self else None})"

    def __str__(self) -> str:
        return str(self._dims) if self else "<unknown>"

    def __reduce__(self) -> tuple[Any, ...]:
        return TensorShape, (self._dims,)


@public("tf.compat tf.compat.v1")
def dimension_value(dimension: Any) -> Any:
    """Returns the integer or None in a `Dimension`. Anything else comes back as it is."""
    return dimension.value if isinstance(dimension, Dimension | OldLength) else dimension


@public("tf.compat tf.compat.v1")
def dimension_at_index(shape: TensorShape, index: int) -> Dimension:
    """Returns the length of axis `index` of `shape`, as a `Dimension`."""
    return Dimension(shape[index])


@public("tf")
def broadcast_static_shape(shape_x: Any, shape_y: Any) -> TensorShape:
    """Returns the `TensorShape` that two shapes broadcast to, as far as it is known."""
    x, y = TensorShape(shape_x), TensorShape(shape_y)
    if x.rank is None or y.rank is None:
        return TensorShape(None)
    shape = common_shape(*(tuple(1 if n is None else n for n in each) for each in (x, y)))
    padded = ([1] * (len(shape) - len(each)) + each.as_list() for each in (x, y))
    axes = zip(shape, *padded, strict=True)
    return TensorShape([None if n == 1 and None in given else n for n, *given in axes])
