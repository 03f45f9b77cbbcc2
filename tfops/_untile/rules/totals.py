"""The rule that takes a sum before a product, as in `(x @ weights + bias).mean(0)`."""

import dataclasses
import functools
import math
from collections.abc import Callable, Collection
from typing import Any, TypeAlias

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._core.dtypes import is_kind
from tfops._core.shapes import is_static
from tfops._jax.equations import Equation, converted, type_of
from tfops._untile.amendments import either
from tfops._untile.forms.sums import accumulator, times
from tfops._untile.interpreter import Interpreter, attempt
from tfops._untile.past.origins import UNCHANGING, inside, realised
from tfops._untile.rules.contractions import Subscripts, contract
from tfops._untile.rules.dot import partial_dtype
from tfops._untile.values import Readers, Value

# Gives a sum in which the summed axes are kept, with length 1.
Total: TypeAlias = Callable[[], Array]

_DEEPEST = 32


def ahead(interpreter: Interpreter, eqn: Equation, operands: list[Value]) -> list[Value] | None:
    (x,), kind, costs = operands, eqn.outvars[0].aval, interpreter.costs
    shape = eqn.invars[0].aval.shape
    if not (x.is_plain and is_kind(kind.dtype, jnp.floating) and is_static(shape) and all(shape)):
        return None
    search = _Search(interpreter.fork(), accumulator(kind.dtype))
    if (total := search.total(x, eqn.params["axes"])) is None:
        return None
    program = attempt(eqn, lambda: [Value(converted(lax.reshape(total(), kind.shape), kind))])
    if program is None:
        return None
    before = costs.work([eqn, *search.products])
    if not costs.pays(before - costs.work(program.needed_for(lambda ys: ys)), before, 0):
        return None
    (usual,), passed = interpreter.as_written(eqn, operands), search.passed
    # A later op may yet read the whole product, which is then cheaper to add up.
    pays = interpreter.hope(lambda: all(readers.count == 1 for readers in passed))
    return [Value(either(usual.array, program()[0].array, pays))]


@dataclasses.dataclass
class _Search:
    """Goes back through linear ops that have no other reader, and notes the products it finds."""

    interpreter: Interpreter
    dtype: np.dtype
    products: list[Equation] = dataclasses.field(default_factory=list)
    passed: list[Readers] = dataclasses.field(default_factory=list)

    def total(self, x: Value, axes: Collection[int], depth: int = 0) -> Total | None:
        """None unless the sum can move ahead of some product."""
        if x.origin is None or x.origin.readers.count != 1 or not x.is_plain or depth > _DEEPEST:
            return None
        same = inside(x.origin)
        found = self.total(same, axes, depth + 1) if same else self._through(x, axes, depth + 1)
        self.passed += [x.origin.readers] if found else []
        return found

    def _through(self, x: Value, axes: Collection[int], depth: int) -> Total | None:
        origin: Any = x.origin
        eqn, operands, shape = origin.eqn, origin.operands, type_of(x.array).shape
        name = eqn.primitive.name

        def of(x: Value) -> Total | None:
            return self.total(x, axes, depth) if type_of(x.array).shape == shape else None

        if name == "dot_general" and not x.saved and all(each.is_plain for each in operands):
            self.products.append(eqn)
            return lambda: self._of_product(eqn, operands, axes)
        if name in UNCHANGING:
            return of(operands[0])
        if name == "convert_element_type":
            old, new = eqn.invars[0].aval.dtype, eqn.outvars[0].aval.dtype
            widens = accumulator(old) == new and is_kind(old, jnp.floating)
            return of(operands[0]) if widens else None
        if name == "transpose":
            order = eqn.params["permutation"]
            moved = self.total(operands[0], [order[axis] for axis in axes], depth)
            return moved and (lambda: lax.transpose(moved(), order))
        if name in ("add", "sub", "neg") and any(terms := [*map(of, operands)]):
            pairs = [*zip(terms, operands, strict=True)]
            return lambda: eqn.primitive.bind(
                *(f() if f else self._of_any(x, shape, axes) for f, x in pairs)
            )
        for side in {"mul": (0, 1), "div": (0,)}.get(name, ()):
            factor = operands[1 - side]
            lengths = type_of(factor.array).shape
            is_uniform = not lengths or all(lengths[axis] == 1 for axis in axes)
            if is_uniform and (term := of(operands[side])):
                return functools.partial(self._scaled, name, term, factor)
        return None

    def _scaled(self, name: str, term: Total, factor: Value) -> Array:
        return (jnp.multiply if name == "mul" else jnp.divide)(term(), self._array(factor))

    def _array(self, x: Value) -> Array:
        return lax.convert_element_type(realised(self.interpreter, x).array, self.dtype)

    def _of_any(self, x: Value, shape: Any, axes: Collection[int]) -> Array:
        """The sum of what `x` broadcasts to."""
        array = lax.broadcast_to_rank(self._array(x), len(shape))
        count = math.prod(shape[axis] // array.shape[axis] for axis in axes)
        return times(array.sum(tuple(axes), keepdims=True), count)

    def _of_product(self, eqn: Equation, operands: list[Value], axes: Collection[int]) -> Array:
        partial_dtype(eqn)  # This refuses a product that must stay as it is.
        a, b = map(self._array, operands)
        summed, batch = eqn.params["dimension_numbers"]
        paired = dict(zip((*summed[1], *batch[1]), (*summed[0], *batch[0]), strict=True))
        labels = tuple(range(a.ndim)), tuple(paired.get(i, a.ndim + i) for i in range(b.ndim))
        result = [*batch[0], *(n for n in sum(labels, ()) if n not in paired.values())]
        kept = tuple(n for axis, n in enumerate(result) if axis not in axes)
        total = contract(a, b, Subscripts(*labels, kept), eqn.params["precision"], self.dtype)
        return lax.expand_dims(total, tuple(axes))
