"""TensorFlow 1's variables, the collections that list them, and the functions that assign them."""

import re
from typing import Any

from tfops._core.dtypes import DTypeLike
from tfops._core.messages import brief
from tfops._core.public import public
from tfops._tf.functions import ops
from tfops._tf.state import graph
from tfops._tf.v1.declarations import V1, Function, replacing
from tfops._tf.values import conversion, nest
from tfops._tf.values.tensor import Tensor
from tfops._tf.variables import variable
from tfops._tf.variables.variable import VariableAggregation, VariableSynchronization


@public(V1)
class GraphKeys:
    """The keys for `get_collection`. `UPDATE_OPS` is empty, since assignments happen at once."""

    GLOBAL_VARIABLES = VARIABLES = "variables"
    TRAINABLE_VARIABLES = "trainable_variables"
    LOCAL_VARIABLES = "local_variables"
    LOSSES = "losses"
    MODEL_VARIABLES = "model_variables"
    REGULARIZATION_LOSSES = "regularization_losses"
    UPDATE_OPS = "update_ops"


@replacing("Variable")
class Variable(variable.Variable):
    """A `tf.Variable` with TensorFlow 1's arguments, which is listed in `collections`.

    By default that is `global_variables`, and if it is trainable also `trainable_variables`.
    `expected_shape` and `use_resource` have no effect.
    """

    def __init__(
        self,
        initial_value: Any = None,
        trainable: bool | None = None,
        collections: list[str] | None = None,
        validate_shape: bool = True,
        caching_device: Any = None,
        name: str | None = None,
        variable_def: None = None,
        dtype: DTypeLike | None = None,
        expected_shape: Any = None,
        import_scope: Any = None,
        constraint: Function | None = None,
        use_resource: bool | None = None,
        synchronization: VariableSynchronization = VariableSynchronization.AUTO,
        aggregation: VariableAggregation = VariableAggregation.NONE,
        shape: Any = None,
    ) -> None:
        if not isinstance(collections, list | tuple | set | None):
            raise ValueError(f"Variable: collections must be a list, but is {brief(collections)}.")
        first = initial_value, trainable, validate_shape, caching_device, name, variable_def, dtype
        super().__init__(*first, import_scope, constraint, synchronization, aggregation, shape)
        keys = [GraphKeys.GLOBAL_VARIABLES] if collections is None else collections
        for key in {*keys, *[GraphKeys.TRAINABLE_VARIABLES] * self.trainable}:
            graph.default().collections[key].append(self)

    def initialized_value(self) -> Tensor:
        """Returns the present value."""
        return self.read_value()


_TENSORS = object()


@public(V1)
def add_to_collection(name: str, value: Any) -> None:
    """Lists a variable or a Python object under `name`. After a tensor, the list cannot be read."""
    is_computed = name == GraphKeys.REGULARIZATION_LOSSES or Tensor in map(
        type, nest.flatten(value)
    )
    entry, entries = _TENSORS if is_computed else value, graph.default().collections[name]
    if not any(each is entry for each in entries):  # A model's code may run more than once.
        entries.append(entry)


@public(V1)
def get_collection(key: str, scope: str | None = None) -> list[Any]:
    """Lists the variables under `key` whose names start with the regular expression `scope`.

    For `GraphKeys.REGULARIZATION_LOSSES` it computes their losses, from their present values.
    """
    collections = graph.default().collections
    if any(each is _TENSORS for each in collections[key]):
        raise ValueError(
            f"get_collection: tensors were added under {key!r}, and only a graph could keep them. "
            "Return them from the function that computes them."
        )
    starts = re.compile(scope or "").match
    if key != GraphKeys.REGULARIZATION_LOSSES:
        return [x for x in collections[key] if not scope or starts(getattr(x, "name", ""))]
    losses = (regularizer(each) for each, regularizer in collections[key] if starts(each.name))
    return [loss for loss in losses if loss is not None]


@public(V1)
def global_variables(scope: str | None = None) -> list[Any]:
    """Lists the variables from `get_variable` and `v1.Variable`, as `get_collection` does."""
    return get_collection(GraphKeys.GLOBAL_VARIABLES, scope)


@public(V1)
def trainable_variables(scope: str | None = None) -> list[Any]:
    """Lists the trainable variables from `get_variable` and `v1.Variable`."""
    return get_collection(GraphKeys.TRAINABLE_VARIABLES, scope)


@public(V1)
def local_variables(scope: str | None = None) -> list[Any]:
    """Lists the variables that were made with `collections=[GraphKeys.LOCAL_VARIABLES]`."""
    return get_collection(GraphKeys.LOCAL_VARIABLES, scope)


@public(f"{V1}.losses")
def get_regularization_losses(scope: str | None = None) -> list[Tensor]:
    """Applies each regularizer that `get_variable` was given to its variable."""
    return get_collection(GraphKeys.REGULARIZATION_LOSSES, scope)


@public(f"{V1}.losses")
def get_regularization_loss(scope: str | None = None, name: str | None = None) -> Tensor:
    """Returns the sum of `get_regularization_losses`."""
    return ops.add_n(get_regularization_losses(scope) or [0.0], name)


@public(V1)
def reset_default_graph() -> None:
    """Forgets the variables' names and collections, so that a model can make them anew."""
    if graph.open_scope.get() is not None:
        raise ValueError("reset_default_graph: a variable_scope is open. Call it after the block.")
    graph.reset()


@public(V1, aliases=f"{V1}.local_variables_initializer {V1}.initializers.global_variables")
def global_variables_initializer() -> None:
    """Does nothing, since a variable has its first value from the start."""


@public(V1, aliases=f"{V1}.initializers.variables")
def variables_initializer(var_list: Any, name: str | None = None) -> None:
    """Does nothing, since a variable has its first value from the start."""


def _assignable(ref: Any, op: str) -> Any:
    if not (conversion.is_variable(ref) or (isinstance(ref, Tensor) and hasattr(ref, "assign"))):
        raise TypeError(f"{op}: ref must be a variable, but is {brief(ref)}.")
    return ref


@public(V1)
def assign(
    ref: Any,
    value: Any,
    validate_shape: bool | None = None,
    use_locking: bool | None = None,
    name: str | None = None,
) -> Any:
    """Calls `ref.assign(value)` at once. The variable decides whether its shape may change."""
    return _assignable(ref, "assign").assign(value)


@public(V1)
def assign_add(
    ref: Any, value: Any, use_locking: bool | None = None, name: str | None = None
) -> Any:
    """Calls `ref.assign_add(value)` at once."""
    return _assignable(ref, "assign_add").assign_add(value)


@public(V1)
def assign_sub(
    ref: Any, value: Any, use_locking: bool | None = None, name: str | None = None
) -> Any:
    """Calls `ref.assign_sub(value)` at once."""
    return _assignable(ref, "assign_sub").assign_sub(value)
