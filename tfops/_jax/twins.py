"""A primitive that means what one of JAX's products means, but has its own lowering for the CPU."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax import Array

from tfops._jax.equations import Equation, bind, interpret
from tfops._jax.lowering import lower_on_cpu
from tfops._jax.parameters import is_understood
from tfops._jax.primitives import Primitive, Rule, declare_bilinear, define_compiled, define_taylor


class Twin:
    """Its derivatives and its mapped form are the original's, with the twin in the same places."""

    def __init__(self, name: str, original: Primitive, on_cpu: Rule) -> None:
        self._original, self._primitive = original, Primitive(name)
        define_compiled(
            self._primitive,
            original.bind,
            abstract_eval=lambda *xs, **params: original.abstract_eval(*xs, **params)[0],
            batch=self._batch,
        )
        declare_bilinear(self._primitive, self._transpose)
        lower_on_cpu(self._primitive, on_cpu)
        define_taylor(lambda jet: jet.jet_rules.update({self._primitive: jet.jet_rules[original]}))

    def bind(self, eqn: Equation, operands: Sequence[Array]) -> list[Array]:
        """Runs an equation, by the twin if it is the original's."""
        if eqn.primitive is self._original and is_understood(eqn):
            return [self._primitive.bind(*operands, **eqn.params)]
        return bind(eqn, *operands)

    def call(self, function: Callable[..., Any], *operands: Array) -> Array:
        """The one result of `function`, with the twin wherever that binds the original."""
        (result,) = interpret(jax.make_jaxpr(function)(*operands), operands, self.bind)
        return result

    def _transpose(self, g: Array, other: Array, side: int, kind: Any, **params: Any) -> Array:
        def transposed(g: Array, other: Array) -> Any:
            def product(x: Array) -> Array:
                return self._original.bind(*((other, x) if side else (x, other)), **params)

            return jax.linear_transpose(product, kind)(g)

        return self.call(transposed, g, other)

    def _batch(self, pair: Sequence[Array], axes: Sequence[Any], **params: Any) -> Any:
        mapped = jax.vmap(functools.partial(self._original.bind, **params), tuple(axes))
        return self.call(mapped, *pair), 0
