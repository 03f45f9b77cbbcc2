"""The kinds of op that give shape values, and how each works on symbolic dimensions.

XLA cannot compute with a symbolic dimension before the program runs, so the host does. A kind gets
a call that its op has accepted, as a dictionary of all the arguments. It gives the result as an
object array, in which None marks an element that only the running program can know.
"""

import dataclasses
from collections.abc import Callable
from typing import Any, ClassVar, TypeAlias

import jax
import numpy as np

from tfops._core.shapes import Dim, common_shape
from tfops._static.arguments import static_axes
from tfops._static.constants import eagerly
from tfops._static.shape_values import as_dims, map_leaves


@dataclasses.dataclass(frozen=True)
class _Kind:
    operands: str  # The parameters that the result's elements come from, separated by spaces.
    gives_shape_values: ClassVar[bool] = True


class Moves(_Kind):
    """The op only moves elements. So it is run on integer codes that stand for the dimensions."""

    def apply(self, run: Callable[..., Any], arguments: dict[str, Any]) -> Any:
        codes: dict[Dim, int] = {0: 0}  # An op may treat zero specially, as `pad` does.

        def encode(leaf: Any) -> Any:
            dims = as_dims(leaf)
            found = [codes.setdefault(dim, len(codes)) for dim in dims.flat]
            if not hasattr(leaf, "ndim"):
                return found[0]
            return np.array(found, leaf.dtype).reshape(dims.shape)[()]

        stand_ins = {key: map_leaves(encode, arguments[key]) for key in self.operands.split()}
        moved = eagerly(run, **arguments | stand_ins)
        dims = np.array(list(codes), object)
        return jax.tree.map(lambda found: dims[np.asarray(found)], moved)


class Cuts(Moves):
    """As `Moves`, but the pieces are JAX arrays unless they come from symbolic dimensions."""

    gives_shape_values = False


@dataclasses.dataclass(frozen=True)
class Elementwise(_Kind):
    """`function` takes one dimension from each operand."""

    function: Callable[..., Dim | None]

    def apply(self, run: Callable[..., Any], arguments: dict[str, Any]) -> Any:
        dims = [as_dims(arguments[key]) for key in self.operands.split()]
        return np.frompyfunc(self.function, len(dims), 1)(*dims)


@dataclasses.dataclass(frozen=True)
class Reduces(_Kind):
    """`function` combines two dimensions, and the op has an `axis` and a `keepdims`."""

    function: Callable[[Dim, Dim], Dim]

    def apply(self, run: Callable[..., Any], arguments: dict[str, Any]) -> Any:
        dims, combine = as_dims(arguments[self.operands]), np.frompyfunc(self.function, 2, 1)
        axes = static_axes(arguments["axis"], dims.ndim)
        for axis in axes:
            dims = combine.reduce(dims, axis, keepdims=True)
        return dims if arguments["keepdims"] else dims.squeeze(axes)


class Broadcasts(_Kind):
    """The operands are shapes, and the result is the one that they broadcast to."""

    def apply(self, run: Callable[..., Any], arguments: dict[str, Any]) -> Any:
        shapes = (tuple(as_dims(arguments[key])) for key in self.operands.split())
        return np.array(common_shape(*shapes), object)


Kind: TypeAlias = Moves | Elementwise | Reduces | Broadcasts
