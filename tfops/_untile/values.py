"""What the interpreter knows of each array, and the journal of what became of each tile."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import jax
from jax import Array
from jax.core import ShapedArray

from tfops._jax.equations import Equation, Source, converted, elements, type_of
from tfops._untile import widening
from tfops._untile.forms.copies import build, plain
from tfops._untile.forms.form import Form
from tfops._untile.forms.sums import Sum

# Most arrays are never read. One call is quicker to trace, and then to drop, than all its steps.
_build_in_one_op = jax.jit(build)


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


@dataclasses.dataclass(eq=False)
class Readers:
    """How many ops have read an array so far. It holds no tracer, so it may outlive a trace."""

    count: float = 0


@dataclasses.dataclass(eq=False)
class Origin:
    """The op that made an array, as the function wrote it. `past/` looks back through these.

    Attributes:
        eqn: None for an argument of a call, which is the same array as its one operand.
        index: Which of the op's results the array is.
        opened: For a call or an argument, the same array on its other side, if any rule has asked.
    """

    eqn: Equation
    operands: Sequence["Value"]
    index: int = 0
    readers: Readers = dataclasses.field(default_factory=Readers)
    opened: "Value | None" = None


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
        origin: It stays behind when the value crosses into another trace.
    """

    array: Array
    form: Form | None = None
    terms: tuple[Form, ...] = ()
    pending: Any = None
    saved: float = 0.0
    tiles: frozenset[Tile] = frozenset()
    origin: Origin | None = dataclasses.field(default=None, repr=False)

    @property
    def is_plain(self) -> bool:
        """Whether nothing is known of it but its array."""
        return not (self.form or self.terms or self.pending)

    @property
    def held(self) -> int:
        """How many elements it takes to hold it."""
        return self.form.held if self.form else elements(type_of(self.array).shape)

    @property
    def best(self) -> Form:
        """The form, or if there is none, the array as one."""
        return self.form or plain(widening.widened(self.array))

    @staticmethod
    def of(form: Form | Sum, kind: ShapedArray, like: "Value | None" = None) -> "Value":
        """The value of type `kind` that `form` stands for, with the history of `like`."""
        if isinstance(form, Sum):
            return dataclasses.replace(Value.of(form.added(), kind), terms=form.terms)
        array = converted((_build_in_one_op if form.merging_size else build)(form), kind)
        if not form.has_copies:
            return Value(array)
        if like is None:
            return Value(array, form)
        return Value(array, form, saved=like.saved, tiles=like.tiles)

    def but(self, form: Form) -> "Value":
        """A value with the same dtype and history, and another form."""
        is_weak = all(jax.typeof(core).weak_type for core in form.cores)
        return Value.of(form, type_of(self.array).update(weak_type=is_weak), self)


jax.tree_util.register_dataclass(
    Value, ["array", "form", "terms", "pending"], ["saved", "tiles"], ["origin"]
)


def note_read(values: Iterable[Value]) -> None:
    for x in values:
        if x.origin:
            x.origin.readers.count += 1


def made(eqn: Equation, operands: Sequence[Value], results: Iterable[Value]) -> list[Value]:
    """`results`, with `eqn` as their origin."""
    return [
        dataclasses.replace(y, origin=Origin(eqn, operands, index))
        for index, y in enumerate(results)
    ]


def as_argument(x: Value) -> Value:
    """`x` inside a call, where it has readers of its own. Outside, the call counts as one."""
    return dataclasses.replace(x, origin=Origin(None, [x]))


def tiles_of(values: Iterable[Value]) -> frozenset[Tile]:
    return frozenset().union(*(x.tiles for x in values))


@dataclasses.dataclass
class Journal:
    """The tiles met, each with the first reason to build it, and how many rewrites paid.

    Attributes:
        hopes: For each rewrite that a later op may yet spoil, whether it still pays.
        reach: For some tiles, the size of the largest array that their copies went on to fill.
        paired: The tiles whose pairwise distances have a derivative that goes by blocks.
        is_complete: Whether the function has returned.
    """

    tiles: dict[Tile, Built | None] = dataclasses.field(default_factory=dict)
    rewrites: int = 0
    hopes: list[Callable[[], bool]] = dataclasses.field(default_factory=list)
    reach: dict[Tile, int] = dataclasses.field(default_factory=dict)
    paired: set[Tile] = dataclasses.field(default_factory=set)
    is_complete: bool = False

    @property
    def gains(self) -> bool:
        return self.rewrites > 0 or any(pays() for pays in self.hopes)

    def note_built(self, values: Iterable[Value], reason: Built | None) -> None:
        for value in values:
            for tile in value.tiles:
                self.tiles[tile] = self.tiles.get(tile) or reason

    def note_unbuilt(self, values: Iterable[Value], op: str) -> None:
        """Takes back the note that `op` needs them, since its result has been done without."""
        for tile in tiles_of(values):
            if (reason := self.tiles.get(tile)) and reason.op == op:
                self.tiles[tile] = None

    def note_reach(self, tiles: Iterable[Tile], size: int) -> None:
        self.reach |= {tile: max(size, self.reach.get(tile, 0)) for tile in tiles}

    def has_removed(self, tiles: Iterable[Tile]) -> bool:
        return not any(map(self.tiles.get, tiles))

    def add(self, other: "Journal") -> None:
        self.rewrites += other.rewrites
        self.hopes += other.hopes
        self.paired |= other.paired
        for tile, reason in other.tiles.items():
            self.tiles[tile] = self.tiles.get(tile) or reason
