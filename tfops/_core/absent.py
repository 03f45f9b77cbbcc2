"""What to tell a user who reaches for a part of TensorFlow that the plain ops do not have."""

import importlib
from collections.abc import Callable
from typing import Any

# Only some users need these, so each is imported when it is first asked for.
ON_FIRST_USE = {
    "tfops.tf": ("tfops.tf", None),
    "tfops.tf.test.TestCase": ("tfops._tf.extras.unit_cases", "TestCase"),
    "tfops.alias_tensorflow": ("tfops._tf.aliasing.finder", "alias_tensorflow"),
    "tfops.port": ("tfops._tf.port", "port"),
    "tfops.purify": ("tfops._tf.purify", "purify"),
}

_IN_LAYER = "tfops.tf has TensorFlow's."
_STATE = f"Keep parameters in a pytree of arrays, and update it with optax. {_IN_LAYER}"
_CONTROL = "Use jax.lax.{}. " + _IN_LAYER
_INSTEAD = {
    "tfops.Variable": _STATE,
    "tfops.Module": _STATE,
    "tfops.get_variable": "TensorFlow 1's variables are in tfops.tf.compat.v1.",
    "tfops.keras": "Use Flax or Equinox, or tfops.tf.keras, which is Keras on JAX.",
    "tfops.GradientTape": f"Use jax.grad or jax.vjp on a function. {_IN_LAYER}",
    "tfops.gradients": "Use jax.grad or jax.vjp on a function.",
    "tfops.custom_gradient": f"Use jax.custom_vjp. {_IN_LAYER}",
    "tfops.function": f"Use jax.jit. {_IN_LAYER}",
    "tfops.Session": "Call the function, under jax.jit for speed.",
    "tfops.placeholder": "Make it an argument of a function under jax.jit.",
    "tfops.compat": "TensorFlow 1's names are in tfops.tf.compat.v1.",
    "tfops.Tensor": f"Results are jax.Array. {_IN_LAYER}",
    "tfops.TensorArray": f"Use jax.lax.scan, which stacks each step's output. {_IN_LAYER}",
    "tfops.cond": _CONTROL.format("cond"),
    "tfops.scan": _CONTROL.format("scan"),
    "tfops.while_loop": _CONTROL.format("while_loop"),
    "tfops.map_fn": f"Use jax.vmap or jax.lax.map. {_IN_LAYER}",
    "tfops.vectorized_map": "Use jax.vmap.",
    "tfops.print": "Use jax.debug.print.",
    "tfops.nn.dropout": "Use tfops.nn.experimental.stateless_dropout, or jax.random.",
    "tfops.random.set_seed": f"Pass a seed to each op, as in jax.random. {_IN_LAYER}",
    "tfops.random.Generator": "Use tfops.random.split on a seed, or the keys of jax.random.",
    "tfops.random.shuffle": "Use jax.random.permutation with a key.",
    **{
        f"tfops.random.{name}": f"Pass a seed to tfops.random.stateless_{name}, or use jax.random."
        for name in ("uniform", "normal", "truncated_normal", "categorical", "gamma", "poisson")
    },
}


def load_on_first_use(path: str) -> Any:
    """What `ON_FIRST_USE` has at a public path, or None."""
    if path not in ON_FIRST_USE:
        return None
    source, attribute = ON_FIRST_USE[path]
    found = importlib.import_module(source)
    return found if attribute is None else getattr(found, attribute)


def explain_absence(module: str) -> Callable[[str], Any]:
    """A `__getattr__` for a public module."""

    def find(name: str) -> Any:
        if found := load_on_first_use(path := f"{module}.{name}"):
            return found
        advice = _INSTEAD.get(path)
        why = f": its ops are pure functions of JAX arrays. {advice}" if advice else ""
        raise AttributeError(f"module {module!r} has no attribute {name!r}{why}")

    return find
