"""What the interpreter knows of each array, and the journal of what became of each tile."""

import dataclasses
from collections.abc import Iterable
from typing import NamedTuple

import jax
from jax import Array

from tfops._untile.arithmetic import Sum, total
from tfops._untile.distances import Differences
from tfops._untile.forms import Form, build, plain
from tfops._untile.jaxprs import Equation


@dataclasses.dataclass(frozen=True, eq=False)
class Tile:
    """An equation that makes copies, and the one whose source line stands for it."""

    eqn: Equation
    site: Equation


class Built(NamedTuple):
    """Why a tile had to be built: for the equation `site`, or else as a result."""

    site: Equation | None
    op: str = ""
    unprofitable: bool = False


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Value:
    """An array, and a form of it if it has copies.

    Both are traced, and whichever no later op reads is dropped as dead code. So an array is built
    at most once, and by the program's own equations unless a rewrite has paid.

    Attributes:
        terms: If it is a product that was split, what it is the sum of.
        differences: If it is on the way to pairwise distances, how it was made.
        saved: The work that `form` has spared so far.
        tiles: The tiles that would be built if an op read `array`.
    """

    array: Array
    form: Form | None = None
    terms: tuple[Form, ...] = ()
    differences: Differences | None = None
    saved: float = dataclasses.field(default=0.0, metadata={"static": True})
    tiles: frozenset[Tile] = dataclasses.field(default=frozenset(), metadata={"static": True})

    @property
    def best(self) -> Form:
        """The form, or if there is none, the array as one."""
        return self.form or plain(self.array)

    @staticmethod
    def of(form: Form | Sum, like: "Value | None" = None) -> "Value":
        """The value that `form` stands for, with the `saved` and `tiles` of `like`."""
        if isinstance(form, Sum):
            return dataclasses.replace(Value.of(total(form.terms)), terms=form.terms)
        if not form.has_copies:
            return Value(build(form))
        if like is None:
            return Value(build(form), form)
        return Value(build(form), form, saved=like.saved, tiles=like.tiles)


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

    def add(self, other: "Journal") -> None:
        self.rewrites += other.rewrites
        self.paired |= other.paired
        for tile, reason in other.tiles.items():
            self.tiles[tile] = self.tiles.get(tile) or reason
