"""For `explain`: what stops the copies, and what would be saved if it did not."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jax import lax

from tfops._jax.equations import Equation, Source, equations_within, type_of
from tfops._untile.interpreter import Interpreter, Rule, called
from tfops._untile.past.masks import softmax_behind
from tfops._untile.past.origins import behind, name_of
from tfops._untile.values import Value


class Obstacle(NamedTuple):
    cause: str
    advice: str


_MASK = Obstacle(
    "the mask is weak, or may hide a whole row",
    "If no result depends on rows that are all padding, pass trust_masks=True.",
)
_DROPOUT = Obstacle("dropout makes the copies differ", "Turn it off for this step.")
_INDICES = Obstacle("an index may be out of range", 'Write x.at[indices].get(mode="clip").')


@dataclasses.dataclass
class Wishful(Interpreter):
    """Lets copies past each obstacle. The values are then wrong, so its program is only counted.

    Attributes:
        standing: The one obstacle that still stops them, if any.
        met: Where each of the others was first met.
    """

    standing: Obstacle | None = None
    met: dict[Obstacle, Source] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        self.trusts_masks |= self.standing != _MASK

    def rules(self, name: str, operands: Sequence[Value]) -> list[Rule]:
        """A call with no rule would not come to `step`."""
        declining: list[Rule] = [lambda *_: None] if any(x.form for x in operands) else []
        return super().rules(name, operands) or declining

    def step(self, eqn: Equation, operands: list[Value]) -> list[Value]:
        name, kinds = name_of(eqn), [y.aval for y in eqn.outvars[:1]]
        if name in ("exp", "softmax") and _is_in_parts(operands[0]):
            self.met.setdefault(_MASK, self.site(eqn))
        copied = [x for x in operands if x.form and x.held > 1 and type_of(x.array) in kinds]
        x = max(copied, key=lambda x: x.held, default=None)
        obstacle = self._obstacle(eqn, x, [y for y in operands if y is not x]) if x else None
        if x is None or obstacle is None or obstacle == self.standing:
            return super().step(eqn, operands)
        self.met.setdefault(obstacle, self.site(eqn))
        if obstacle == _INDICES:
            clipping = eqn.params | {"mode": lax.GatherScatterMode.CLIP}
            return super().step(eqn.replace(params=clipping), operands)
        return [x, *super().step(eqn, operands)[1:]]

    def _obstacle(self, eqn: Equation, x: Value, others: list[Value]) -> Obstacle | None:
        name, rows = name_of(eqn), type_of(x.array).shape[:1]
        if name in ("mul", "select_n"):
            return _DROPOUT if any(map(_is_random_mask, others)) else None
        if eqn.primitive.name in self.table or name.startswith("scatter"):
            return _INDICES if name == "gather" else None
        if any(not other.form and type_of(other.array).shape[:1] == rows for other in others):
            return None
        if name == "custom_vjp_call":
            advice = "Give it a custom_jvp, or use a function that JAX can differentiate."
        else:
            advice = "If it treats all copies alike, apply it before they are made."
        return Obstacle(f"{called(eqn)} needs them built", advice)


def _is_in_parts(x: Value) -> bool:
    """Whether the scores of a softmax have a shared part and another."""
    form = (softmax.scores if (softmax := softmax_behind(x)) else x).form
    return form is not None and any(map(form.seams, range(len(form.shape))))


def _is_random_mask(x: Value, depth: int = 6, is_mask: bool = False) -> bool:
    if not depth or (origin := behind(x, calls=()).origin) is None:
        return False
    is_mask |= type_of(x.array).dtype == np.bool_
    if any(eqn.primitive.name == "random_bits" for eqn in equations_within([origin.eqn]) or ()):
        return is_mask
    return any(_is_random_mask(operand, depth - 1, is_mask) for operand in origin.operands)
