"""What the interpreter knows of each array, and the journal of what became of each tile."""

import dataclasses
from collections.abc import Iterable
from typing import Any, NamedTuple

import jax
from jax import Array
from jax.core import ShapedArray

from tfops._jax.equations import Equation, Source, converted, type_of
from tfops._untile import widening
from tfops._untile.forms.copies import build, plain
from tfops._untile.forms.form import Form
from tfops._untile.forms.sums import Sum, total


@dataclasses.dataclass(frozen=True, eq=False)
class Tile:
    """An equation that makes copies, and the place in the source that stands for it."""

    eqn: Equation
    site: Source


class Built(NamedTuple):
    """Why a tile had to be built: for the op at `site`, or else as a result."""

    site: Source | None
    op: str = ""
    unprofitable: bool = False


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Value:
    """An array, and a form of it if it has copies.

    Both are traced, and whichever no later op reads is dropped as dead code. So an array is built
    at most once, and by the program's own equations unless a rewrite has paid. The form of a
    float16 array is float32: see `widening.py`.

    Attributes:
        terms: If it is a product that was split, what it is the sum of.
        pending: A pytree that one rule leaves for the next, on the way to a pattern of several ops.
        saved: The work that `form` has spared so far.
        tiles: The tiles that would be built if an op read `array`.
    """

    array: Array
    form: Form | None = None
    terms: tuple[Form, ...] = ()
    pending: Any = None
    saved: float = dataclasses.field(default=0.0, metadata={"static": True})
    tiles: frozenset[Tile] = dataclasses.field(default=frozenset(), metadata={"static": True})

    @property
    def is_plain(self) -> bool:
        """Whether nothing is known of it but its array."""
        return not (self.form or self.terms or self.pending)

    @property
    def best(self) -> Form:
        """The form, or if there is none, the array as one."""
        return self.form or plain(widening.widened(self.array))

    @staticmethod
    def of(form: Form | Sum, kind: ShapedArray, like: "Value | None" = None) -> "Value":
        """The value of type `kind` that `form` stands for, with the history of `like`."""
        if isinstance(form, Sum):
            return dataclasses.replace(Value.of(total(form.terms), kind), terms=form.terms)
        array = converted(build(form), kind)
        if not form.has_copies:
            return Value(array)
        if like is None:
            return Value(array, form)
        return Value(array, form, saved=like.saved, tiles=like.tiles)

    def but(self, form: Form) -> "Value":
        """A value with the same dtype and history, and another form."""
        is_weak = all(jax.typeof(core).weak_type for core in form.cores)
        return Value.of(form, type_of(self.array).update(weak_type=is_weak), self)


def tiles_of(values: Iterable[Value]) -> frozenset[Tile]:
    return frozenset().union(*(x.tiles for x in values))


@dataclasses.dataclass
class Journal:
    """The tiles met, each with the first reason to build it, and how many rewrites paid.

    Attributes:
        paired: The tiles whose pairwise distances have a derivative that goes by blocks.
    """

    tiles: dict[Tile, Built | None] = dataclasses.field(default_factory=dict)
    rewrites: int = 0
    paired: set[Tile] = dataclasses.field(default_factory=set)

    def note_built(self, values: Iterable[Value], reason: Built | None) -> None:
        for value in values:
            for tile in value.tiles:
                self.tiles[tile] = self.tiles.get(tile) or reason

    def has_removed(self, tiles: Iterable[Tile]) -> bool:
        return not any(map(self.tiles.get, tiles))

    def add(self, other: "Journal") -> None:
        self.rewrites += other.rewrites
        self.paired |= other.paired
        for tile, reason in other.tiles.items():
            self.tiles[tile] = self.tiles.get(tile) or reason
