"""Makes a model with variables into its state, and a pure function of that state."""

import itertools
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from tfops._core.messages import brief
from tfops._core.public import public
from tfops._core.trees import map_in_order
from tfops._tf.functions.spec import TensorSpec, conforming
from tfops._tf.port import port
from tfops._tf.state import graph, keys, ledgers, recording, scope
from tfops._tf.state.ledgers import Key
from tfops._tf.values import conversion, nest
from tfops._tf.values.tensor import Tensor, firm_array
from tfops._tf.variables.module import variables_of

State = dict[str, dict[str, Any]]


class _Given(ledgers.Draft):
    """Has the values of the state, and refuses any other variable."""

    stands_alone = True

    def first_read(self, key: Key) -> NoReturn:
        raise TypeError(
            f"purify: the function uses the variable {_name(key.variable)!r}, which is not in the "
            "state. Call the model once before purify, so that it makes its variables, and pass "
            "all that hold some: tfops.purify([model, optimizer], function)."
        )

    def write(self, variable: Any, array: Any) -> None:
        self.read(variable)
        super().write(variable, array)


def _name(variable: Any) -> str:
    return getattr(variable, "path", None) or variable.name.removesuffix(":0")


def _by_name(variables: list[Any]) -> dict[str, dict[str, Any]]:
    groups: dict[str, dict[str, Any]] = {"trainable": {}, "non_trainable": {}}
    own_names, taken = {*map(_name, variables)}, set()
    for variable in variables:
        if (name := _name(variable)) in taken:
            numbered = (f"{name}_{number}" for number in itertools.count(1))
            name = next(x for x in numbered if x not in taken and x not in own_names)
        taken.add(name)
        is_trained = variable.trainable and recording.is_smooth(ledgers.read(variable))
        groups["trainable" if is_trained else "non_trainable"][name] = variable
    return groups


def _values(groups: State, types: State, state: Any) -> dict[Key, Any]:
    has_groups = isinstance(state, Mapping) and state.keys() == groups.keys()
    if not (has_groups and all(isinstance(group, Mapping) for group in state.values())):
        raise TypeError(
            'purify: the state must be a dictionary with "trainable" and "non_trainable", as '
            f"purify gave it, but is {brief(state)}."
        )
    values = {}
    for group, variables in groups.items():
        if odd := sorted(state[group].keys() ^ variables.keys()):
            raise ValueError(f"purify: state[{group!r}] and the model differ in {brief(odd)}.")
        for name, variable in variables.items():
            what = f"purify: state[{group!r}][{name!r}]"
            tensor = conforming(state[group][name], types[group][name], what)
            values[Key(variable)] = firm_array(tensor)
    return values


def _as_pytree(result: Any) -> Any:
    """Variables are read. A mapping that JAX does not know, as transformers gives, is a `dict`."""

    def convert(x: Any) -> Any:
        return _as_pytree(dict(x)) if isinstance(x, Mapping) else conversion.as_tensor(x)

    return map_in_order(convert, result, lambda x: type(x) is Tensor)


@public()
def purify(
    model: Any,
    function: Callable[..., Any] | None = None,
    *,
    random: bool = False,
    checks: bool = True,
) -> tuple[State, Callable[..., tuple[Any, State]]]:
    """Makes a model with variables into its state, and a pure JAX function of that state.

    The function is as `tfops.port` would make it, but takes the state before the model's own
    arguments, and gives a pair of the result and the new state. The model's variables never change.

    Args:
        model: A `tf.Module`, a Keras layer, optimizer or metric, a variable, or a nest of those.
            It must have made its variables, as by being called once.
        function: The TensorFlow code to run. By default it is `model` itself.
        random: Adds a JAX key before the state, from which `tf.random` and Keras's layers draw.
        checks: As in `tfops.port`.

    Returns:
        The state and the function. The state has two dictionaries, "trainable" and
        "non_trainable", from the variables' names to JAX arrays. A name that is repeated gets a
        number after it.

    Examples:
        >>> weight, calls = tf.Variable(2.0, name="weight"), tf.Variable(0, name="calls")
        >>> def scale(x):
        ...     calls.assign_add(1)
        ...     return weight * x
        >>> state, apply = tfops.purify([weight, calls], scale)
        >>> result, state = jax.jit(apply)(state, jnp.float32(3))
        >>> result, state["non_trainable"]
        (Array(6., dtype=float32), {'calls': Array(1, dtype=int32)})
    """
    function = model if function is None else function
    if not callable(function):
        raise TypeError(
            f"purify: {brief(function)} cannot be called. Pass the code to run too, as in "
            "tfops.purify(model, model.encode)."
        )
    groups = _by_name(variables := variables_of(model))
    first = nest.map_structure(ledgers.read, groups)
    types = nest.map_structure(lambda x: TensorSpec(x.shape, x.dtype), first)

    def with_state(state: State, /, *args: Any, **kwargs: Any) -> tuple[Any, State]:
        ledger = _Given(_values(groups, types, state))
        if random:  # Keras keeps the seeds of its draws in variables.
            seeds = (x for x in nest.flatten(groups) if _name(x).endswith("seed_generator_state"))
            ledger.values.update({Key(x): keys.next_seed() for x in seeds})
        with ledger.opened(), scope.entered(is_traced_afresh=False), graph.rebuilding(variables):
            result = _as_pytree(function(*args, **kwargs))
        return result, nest.map_structure(lambda x: ledger.values[Key(x)], groups)

    return first, port(with_state, random=random, checks=checks)
