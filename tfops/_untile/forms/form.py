"""The protocol by which rules work on a form without knowing which it is."""

import abc
import itertools
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Any, Self

import jax
from jax import Array

from tfops._core.shapes import Dim, Shape
from tfops._jax.equations import elements, type_of


class NoRule(Exception):
    """The copies cannot pass through this op."""


def replaced(entries: Sequence[Any], index: int, entry: Any) -> tuple[Any, ...]:
    return (*entries[:index], entry, *entries[index + 1 :])


def place_in_product(numbers: Any, operands: Sequence["Form"], side: int, axis: int) -> int:
    """Where an axis of operand 0 or 1 is in the result of a `dot_general` that does not sum it."""
    summed, batch = numbers
    free = [
        (i, n)
        for i, x in enumerate(operands)
        for n in range(len(x.shape))
        if n not in (*summed[i], *batch[i])
    ]
    return [*((side, n) for n in batch[side]), *free].index((side, axis))


class Form(abc.ABC):
    """An array that has not been built. Each kind is a frozen dataclass, and a pytree of arrays.

    A new kind needs only the three abstract members, since every operation can be done on the
    `Copies` that it merges into. It overrides those that it can do for less.
    """

    precedence = 0  # Of several operands, those that have more are asked first.

    @property
    @abc.abstractmethod
    def shape(self) -> Shape: ...

    @property
    @abc.abstractmethod
    def has_copies(self) -> bool:
        """Whether it holds fewer elements than the array, and so is worth keeping."""

    @abc.abstractmethod
    def merged(self) -> "Form":
        """The same array as `Copies`."""

    def loosened(self) -> "Form":
        """The same array in a more general form, to which it leaves what it cannot do itself."""
        return self.merged()

    @property
    def merging_size(self) -> int:
        """How many elements `merged` may have to write."""
        return elements(self.shape)

    @property
    def cores(self) -> list[Array]:
        """The arrays that hold its elements. They leave out any others, such as indices."""
        return jax.tree.leaves(self)

    @property
    def held(self) -> int:
        """How many elements it takes to hold it."""
        return sum(elements(type_of(core).shape) for core in self.cores)

    def map(self, function: Callable[[Array], Array]) -> Self:
        """Applies an elementwise function to each of the `cores`."""
        return jax.tree.map(function, self)

    # Moving elements.

    def tile(self, multiples: Shape) -> "Form":
        return self.loosened().tile(multiples)

    def reshape(self, shape: Shape) -> "Form":
        return self.loosened().reshape(shape)

    def transpose(self, order: Sequence[int]) -> "Form":
        return self.loosened().transpose(order)

    def reverse(self, axes: Sequence[int]) -> "Form":
        return self.loosened().reverse(axes)

    def window(self, axis: int, start: Dim, stop: Dim, stride: int = 1) -> "Form":
        """`self[start:stop:stride]` along `axis`, which must not be empty."""
        is_whole = (start, stop, stride) == (0, self.shape[axis], 1)
        return self if is_whole else self.narrow(axis, start, stop, stride)

    def narrow(self, axis: int, start: Dim, stop: Dim, stride: int) -> "Form":
        """`window`, for one that leaves something out."""
        return self.loosened().narrow(axis, start, stop, stride)

    def cut(self, axis: int, sizes: Sequence[Dim]) -> list["Form"]:
        """Splits it along `axis` into pieces of these sizes."""
        bounds = itertools.pairwise(itertools.accumulate(sizes, initial=0))
        return [self.window(axis, start, stop) for start, stop in bounds]

    def place(self, divided: Collection[int], put: Callable[[Array], Array]) -> "Form":
        """Gives its cores a sharding by `put`. Copies along the `divided` axes are built."""
        return self.loosened().place(divided, put)

    def parts_along(self, axes: Collection[int]) -> Sequence["Form"]:
        """What it is the concatenation of along one of `axes`, or else itself alone."""
        return [self]

    def seams(self, axis: int) -> set[Dim]:
        """The places along `axis` at which two of its parts meet, or two parts of a part."""
        return set()

    def joining_key(self, axis: int) -> Hashable:
        """Equal for two forms that lose no copies by being concatenated along `axis`."""
        return object()

    # Computing. Where there are several operands, each is asked in turn until one gives a result.

    def apply(
        self, function: Callable[..., Sequence[Array]], xs: Sequence["Form"], along: Collection[int]
    ) -> list["Form"] | None:
        """Does `operations.apply` for the operands `xs`, of which this is one."""
        return None

    def dot(
        self, numbers: Any, side: int, other: "Form", terms: Callable[..., list["Form"]]
    ) -> list["Form"] | None:
        """Terms that add up to a `dot_general`, in which this is operand 0 or 1.

        `terms(a, b)` gives those of any two forms, with the same dimension `numbers`.
        """
        return None

    def is_whole_along(self, axes: Collection[int]) -> bool:
        """Whether a sum along `axes` reads one core once, and so is rounded only once."""
        return False

    def reduce(self, axes: Sequence[int], reduce: Callable[[Array, Dim], Array]) -> "Form":
        """`reduce` gets a core, and how many copies of each of its elements it is to count."""
        return self.loosened().reduce(axes, reduce)

    # Crossing control flow, where each value must keep one structure.

    def impose(self, x: "Form") -> "Form":
        """`x` in the structure of this form, which must not have more copies."""
        raise NoRule

    def common(self, other: "Form") -> "Form | None":
        """A structure that both forms can take."""
        return self if len({*map(jax.tree.structure, (self, other))}) == 1 else None
