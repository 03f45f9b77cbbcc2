"""`variable_scope` and `get_variable`, on the store of `state/graph.py`."""

import contextlib
import dataclasses
import enum
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

from tfops._core.dtypes import DTypeLike
from tfops._core.messages import brief
from tfops._core.public import public, public_values
from tfops._tf.functions import ops
from tfops._tf.state import graph, ledgers, names
from tfops._tf.v1 import fillers
from tfops._tf.v1.declarations import V1, Function, replacing
from tfops._tf.v1.graph_variables import GraphKeys, Variable
from tfops._tf.values.dtype_objects import as_dtype
from tfops._tf.values.tensor_shape import TensorShape
from tfops._tf.variables.variable import VariableAggregation, VariableSynchronization


class _Reuse(enum.Enum):
    AUTO_REUSE = 1


AUTO_REUSE = _Reuse.AUTO_REUSE
public_values(__name__, "AUTO_REUSE", at=V1)


@replacing("name_scope")
@contextlib.contextmanager
def name_scope(
    name: str | None, default_name: str | None = None, values: Any = None
) -> Iterator[str]:
    """Opens a `tf.name_scope` called `name`, or else `default_name`. `values` has no effect."""
    with names.name_scope((default_name or "") if name is None else name) as whole:
        yield whole


@public(V1)
@dataclasses.dataclass(eq=False)
class VariableScope:
    """A prefix for the names of variables, and the defaults of `get_variable` under it."""

    reuse: Any
    name: str = ""
    initializer: Any = None
    regularizer: Function | None = None
    custom_getter: Function | None = None
    dtype: DTypeLike = ops.float32
    constraint: Function | None = None
    original_name_scope: str = ""

    def reuse_variables(self) -> None:
        """Makes `get_variable` find variables from now on, and not make them."""
        self.reuse = True

    def set_initializer(self, initializer: Any) -> None:
        """Sets the default initializer."""
        self.initializer = initializer

    def set_regularizer(self, regularizer: Function | None) -> None:
        """Sets the default regularizer."""
        self.regularizer = regularizer

    def set_custom_getter(self, custom_getter: Function | None) -> None:
        """Sets the function that `get_variable` goes through."""
        self.custom_getter = custom_getter

    def set_dtype(self, dtype: DTypeLike) -> None:
        """Sets the default dtype."""
        self.dtype = dtype

    def global_variables(self) -> list[Any]:
        """Returns the variables under this scope."""
        found = graph.default().collections[GraphKeys.GLOBAL_VARIABLES]
        return [each for each in found if each.name.startswith(_below(self, ""))]

    def trainable_variables(self) -> list[Any]:
        """Returns those of the variables under this scope that are trainable."""
        return [each for each in self.global_variables() if each.trainable]


def _below(scope: VariableScope, name: str) -> str:
    return f"{scope.name}/{name}" if scope.name else name


@public(V1)
def get_variable_scope() -> VariableScope:
    """Returns the innermost `VariableScope` that is open."""
    store = graph.default()
    store.root = store.root or VariableScope(False)
    return graph.open_scope.get() or store.root


def _refuse_partitioner(partitioner: Any, op: str) -> None:
    if partitioner is not None:
        raise ValueError(
            f"{op}: a variable cannot be partitioned. Shard the state from tfops.purify instead."
        )


def _chained(inner: Function | None, outer: Function | None) -> Function | None:
    """A custom getter that is given the `outer` one to call."""
    if inner is None or outer is None:
        return inner or outer
    return lambda getter, *args, **kwargs: inner(functools.partial(outer, getter), *args, **kwargs)


@public(V1)
class variable_scope:
    """Opens a `VariableScope` for a `with` block, which inherits each option that is None.

    Args:
        name_or_scope: A name to add to that of the open scope, or a `VariableScope` to go back to.
        default_name: The name if that is None, with a number after it if it is taken.
        values: Has no effect.
        initializer: The default for `get_variable`.
        regularizer: The default for `get_variable`.
        caching_device: Has no effect.
        partitioner: Must be None.
        custom_getter: A function that is called in place of `get_variable`, with the getter that it
            replaces as its first argument.
        reuse: With True, variables must exist already, and with `AUTO_REUSE` they may.
        dtype: The default for `get_variable`.
        use_resource: Has no effect.
        constraint: The default for `get_variable`.
        auxiliary_name_scope: Whether to open a `name_scope` too.

    Examples:
        >>> v1 = tf.compat.v1
        >>> with v1.variable_scope("encoder", reuse=v1.AUTO_REUSE):
        ...     first, second = v1.get_variable("bias", [2]), v1.get_variable("bias", [2])
        >>> first.name, first is second
        ('encoder/bias:0', True)
        >>> v1.reset_default_graph()
    """

    def __init__(
        self,
        name_or_scope: str | VariableScope | None,
        default_name: str | None = None,
        values: Any = None,
        initializer: Any = None,
        regularizer: Function | None = None,
        caching_device: Any = None,
        partitioner: None = None,
        custom_getter: Function | None = None,
        reuse: Any = None,
        dtype: DTypeLike | None = None,
        use_resource: bool | None = None,
        constraint: Function | None = None,
        auxiliary_name_scope: bool = True,
    ) -> None:
        _refuse_partitioner(partitioner, "variable_scope")
        target = default_name if name_or_scope is None else name_or_scope
        if not isinstance(target, str | VariableScope):
            raise TypeError(
                "variable_scope: give a name, a VariableScope or a default_name, not "
                f"{brief(target)}."
            )
        if name_or_scope is None and reuse:
            raise ValueError("variable_scope: reuse needs a name, since a default name is new.")
        options = {"initializer": initializer, "regularizer": regularizer, "reuse": reuse or None}
        options |= {"dtype": dtype, "constraint": constraint}
        self._changes = {key: value for key, value in options.items() if value is not None}
        self._target, self._is_default = target, name_or_scope is None
        self._getter, self._names_ops = custom_getter, auxiliary_name_scope
        self._blocks: list[contextlib.AbstractContextManager[VariableScope]] = []

    @contextlib.contextmanager
    def _opened(self) -> Iterator[VariableScope]:
        if isinstance(self._target, VariableScope):
            parent, name = self._target, self._target.name
            own_name = name.rpartition("/")[2]
        else:
            parent = get_variable_scope()
            name = _below(parent, self._target)
            name = graph.unique_scope(name) if self._is_default else name
            own_name = name.removeprefix(_below(parent, ""))
        getter = _chained(self._getter, parent.custom_getter)
        scope = dataclasses.replace(parent, name=name, custom_getter=getter, **self._changes)

        store, token = graph.default(), graph.open_scope.set(scope)
        before, store.taken = store.taken, store.taken | {name}
        try:
            with name_scope(own_name if self._names_ops and own_name else names.prefix()) as whole:
                if parent is not self._target:
                    scope.original_name_scope = whole
                yield scope
        finally:  # The next visit to this scope numbers the scopes inside it as this one did.
            graph.open_scope.reset(token)
            outer = frozenset(x for x in store.taken if not x.startswith(f"{name}/"))
            store.taken = before if parent is self._target else outer

    def __enter__(self) -> VariableScope:
        self._blocks.append(self._opened())
        return self._blocks[-1].__enter__()

    def __exit__(self, *error: Any) -> None:
        self._blocks.pop().__exit__(None, None, None)


def _existing(name: str, shape: TensorShape, dtype: Any, reuse: Any) -> Any:
    """The variable called `name`, or None if one is to be made."""
    if (found := graph.default().named.get(name)) is None:
        if reuse is True:
            raise ValueError(
                f"get_variable: Variable {name} does not exist, though reuse=True. To make it if "
                "need be, open its scope with reuse=tf.compat.v1.AUTO_REUSE."
            )
    elif not (reuse or graph.is_own(name)):
        raise ValueError(
            f"get_variable: Variable {name} already exists. To call a model again, wrap it in "
            "tf.compat.v1.make_template, tf.function or tfops.purify, or open its scope with "
            "reuse=tf.compat.v1.AUTO_REUSE."
        )
    elif not shape.is_compatible_with(found.shape) or found.dtype != dtype:
        raise ValueError(
            f"get_variable: Variable {name} is {found.dtype.name} of shape {found.shape}, and "
            f"cannot be shared as {dtype.name} of shape {shape}."
        )
    return found


def _maker(name: str, shape: TensorShape, dtype: Any, initializer: Any) -> Callable[[], Any]:
    """A function that gives a variable's first value."""
    if initializer is None:
        initializer = fillers.glorot_uniform if dtype.is_floating else fillers.zeros
    if isinstance(initializer, type):
        initializer = initializer()
    parameters = inspect.signature(initializer).parameters
    if not shape.is_fully_defined():
        if all(each.default is not each.empty for each in parameters.values()):
            return initializer
        raise ValueError(f"get_variable: {name} is new and needs a whole shape, but has {shape}.")
    whole = {"partition_info": None} if "partition_info" in parameters else {}
    return lambda: initializer(shape.as_list(), dtype=dtype, **whole)


def _get(
    name: str,
    shape: Any = None,
    dtype: DTypeLike = ops.float32,
    initializer: Any = None,
    regularizer: Function | None = None,
    reuse: Any = None,
    partitioner: None = None,
    **options: Any,
) -> Any:
    """`get_variable` for a whole name, as a custom getter is given it."""
    _refuse_partitioner(partitioner, "get_variable")
    is_value = initializer is not None and not callable(initializer)
    if is_value and shape is not None:
        raise ValueError(f"get_variable: the initializer of {name} is a value, so give no shape.")
    shape, dtype = TensorShape(shape), as_dtype(dtype)
    if (variable := _existing(name, shape, dtype, reuse)) is None:
        first = initializer if is_value else _maker(name, shape, dtype, initializer)
        # A value may be traced, and is then for the open ledger to compute.
        with names.name_scope(""), contextlib.nullcontext() if is_value else ledgers.outside():
            variable = Variable(first, name=name, dtype=dtype, **options)
        graph.default().named[name] = variable
        if regularizer is not None:
            losses = graph.default().collections[GraphKeys.REGULARIZATION_LOSSES]
            losses.append((variable, regularizer))
    graph.claim(name)
    return variable


@public(V1)
def get_variable(
    name: str,
    shape: Any = None,
    dtype: DTypeLike | None = None,
    initializer: Any = None,
    regularizer: Function | None = None,
    trainable: bool | None = None,
    collections: list[str] | None = None,
    caching_device: Any = None,
    partitioner: None = None,
    validate_shape: bool = True,
    use_resource: bool | None = None,
    custom_getter: Function | None = None,
    constraint: Function | None = None,
    synchronization: VariableSynchronization = VariableSynchronization.AUTO,
    aggregation: VariableAggregation = VariableAggregation.NONE,
) -> Any:
    """Makes the variable called `name` in the open `variable_scope`, or finds it if that reuses.

    Variables are kept by name as in TensorFlow 1's graph, in eager code too. A `tf.function`, a
    loop's body and a function from `tfops.purify` find their own again without `reuse`.

    Args:
        name: Its name below the scope's.
        shape: Its shape, unless `initializer` is a value.
        dtype: None means that of a value in `initializer`, or else the scope's.
        initializer: A first value, or a function of a shape and a `dtype`. If the scope has none
            either, floats are drawn by `glorot_uniform_initializer`, and others are zeros.
        regularizer: A function from the variable to a loss, for `losses.get_regularization_loss`.
        trainable: As in `tf.Variable`.
        collections: The keys under which `get_collection` lists it. None means the global ones.
        caching_device: Has no effect.
        partitioner: Must be None.
        validate_shape: As in `tf.Variable`.
        use_resource: Has no effect.
        custom_getter: Takes the place of the scope's.
        constraint: As in `tf.Variable`.
        synchronization: As in `tf.Variable`.
        aggregation: Has no effect.

    Examples:
        >>> v1 = tf.compat.v1
        >>> def model(x):
        ...     return x * v1.get_variable("gain", [], initializer=v1.constant_initializer(2))
        >>> float(model(1.0))
        2.0
        >>> state, apply = tfops.purify(v1.global_variables(), model)
        >>> jax.jit(apply)(state, jnp.float32(3))[0]
        Array(6., dtype=float32)
        >>> v1.reset_default_graph()
    """
    scope = get_variable_scope()
    initializer = scope.initializer if initializer is None else initializer
    if dtype is None:
        is_value = initializer is not None and not callable(initializer)
        dtype = ops.convert_to_tensor(initializer).dtype if is_value else scope.dtype
    is_local = synchronization is VariableSynchronization.ON_READ
    getter = custom_getter or scope.custom_getter
    return (_get if getter is None else functools.partial(getter, getter=_get))(
        name=_below(scope, name),
        shape=shape,
        dtype=dtype,
        initializer=initializer,
        regularizer=regularizer or scope.regularizer,
        reuse=scope.reuse,
        trainable=not is_local if trainable is None else trainable,
        collections=collections,
        caching_device=caching_device,
        partitioner=partitioner,
        validate_shape=validate_shape,
        use_resource=use_resource,
        constraint=constraint or scope.constraint,
        synchronization=synchronization,
        aggregation=aggregation,
    )
