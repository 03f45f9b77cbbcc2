"""`tf.function`: compiles a call where it can, and otherwise runs it eagerly."""

import copy
import dataclasses
import functools
import inspect
import logging
import types
import weakref
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

import jax
import numpy as np

from tfops._arrays.strings import StringArray, storage
from tfops._core.public import public
from tfops._jax import programs
from tfops._tf.control import carry, staging
from tfops._tf.control.tensor_array import TensorArray
from tfops._tf.functions import ops
from tfops._tf.functions.spec import TensorSpec, conforming
from tfops._tf.state import graph, keys, ledgers, recording, scope
from tfops._tf.values import conversion, nest
from tfops._tf.values.tensor import Tensor, as_array, wrap

_runs_eagerly = False


class NotCompilable(TypeError):
    """A call cannot be made into one program."""


def is_method(parameters: Iterable[str]) -> bool:
    return next(iter(parameters), None) in ("self", "cls")


def _with_tensors(structure: Any) -> Any:
    """Arrays become tensors, and Python's values stay as they are."""

    def is_array(x: Any) -> bool:
        return isinstance(x, np.ndarray | np.generic | jax.Array | StringArray)

    if not any(map(is_array, nest.flatten(structure))):
        return structure  # Not a copy, so that the function can fill a list or a dictionary.
    return nest.map_structure(lambda x: ops.convert_to_tensor(x) if is_array(x) else x, structure)


def _conform_arguments(signature: Any, specs: Any, args: Any, kwargs: Any) -> tuple[Any, Any]:
    """The arguments of a call, converted and checked as `input_signature` says."""
    call = signature.bind(*args, **kwargs)
    call.apply_defaults()
    skipped = 1 if is_method(call.arguments) else 0
    given = list(call.args)
    if len(given) < skipped + len(specs):
        raise TypeError(f"function: input_signature has {len(specs)} entries, and the call fewer.")

    def convert(spec: Any, x: Any, what: str) -> Any:
        if isinstance(spec, TensorSpec):
            return conforming(x, spec, what)
        return nest.map_structure(lambda x, spec: conforming(x, spec, what), x, spec)

    for at, spec in enumerate(specs, skipped):
        given[at] = convert(spec, given[at], f"function: argument {at - skipped}")
    return given, call.kwargs


def _signature(x: Any, arrays: list[Any], objects: list[Any]) -> Hashable:
    """What a program depends on in the arguments `x`. It lists their `arrays` and `objects` too."""
    if type(x) is Tensor:
        arrays.append(array := storage(value := as_array(x._value)))
        return jax.typeof(array), x._origin, type(value) is StringArray
    if isinstance(x, Mapping):
        return type(x), *((key, _signature(x[key], arrays, objects)) for key in x)
    if nest.is_nested(x):
        return type(x), *(_signature(each, arrays, objects) for each in x)
    if isinstance(x, TensorArray):
        raise NotCompilable("an argument is a TensorArray, which may change.")
    if conversion.is_variable(x) or (type(x).__hash__ is object.__hash__ and _is_weakly_held(x)):
        objects.append(x)
        return id(x)
    try:
        hash(x)
    except TypeError:
        raise NotCompilable(f"an argument is a {type(x).__name__}, which may change.") from None
    kind: Any = type(x)
    return kind, repr(x) if kind is float else x  # Since 0.0 == -0.0, and NaN != NaN.


def _is_weakly_held(x: Any) -> bool:
    return type(x).__weakrefoffset__ != 0


def _replaced(x: Any, arrays: Any) -> Any:
    """A copy of the nest `x`, whose tensors hold the next of `arrays`, in `_signature`'s order."""
    if type(x) is Tensor:
        return wrap(jax.tree.map(lambda _: next(arrays), as_array(x._value)), x._origin)
    if isinstance(x, Mapping):
        found = {key: _replaced(x[key], arrays) for key in x}
        return nest.rebuilt(x, [found[key] for key in sorted(x)])
    return nest.rebuilt(x, [_replaced(each, arrays) for each in x]) if nest.is_nested(x) else x


def _contents(x: Any) -> list[Any]:
    """A nest's keys, nodes and leaves, to tell whether it has changed."""
    children = [*x, *x.values()] if isinstance(x, Mapping) else x if nest.is_nested(x) else ()
    return [x, *(found for child in children for found in _contents(child))]


@dataclasses.dataclass
class _Compiled:
    program: staging.Staged
    slots: Any
    tree: Any

    def __call__(self, arrays: list[Any]) -> Any:
        return carry.join(self.slots, self.tree.unflatten(self.program(arrays)))


def _compile(func: Callable[..., Any], call: Any, arrays: list[Any]) -> _Compiled:
    forms = []

    def of_arrays(*inputs: Any) -> list[Any]:
        args, kwargs = own = _replaced(call, iter(inputs))
        before = _contents(own)
        results, slots = carry.split(func(*args, **kwargs), "the result")
        if [*map(id, before)] != [*map(id, _contents(own))]:
            raise NotCompilable("it changes a list or a dictionary that it was given.")
        leaves, tree = jax.tree.flatten(results)
        forms.append((slots, tree))
        return leaves

    for _ in range(2):
        program = staging.stage(of_arrays, [*map(jax.typeof, arrays)])
        if program.made_variables:
            program(arrays)
        if program.failure:
            raise program.failure
        if not program.made_variables:
            return _Compiled(program, *forms[-1])
    raise NotCompilable("it makes new variables at each call.")


@public("tf.types.experimental", aliases="tf.types.experimental.GenericFunction")
class PolymorphicFunction:
    """What `tf.function` returns. `python_function` is the function that it wraps."""

    def __init__(self, func: Callable[..., Any], input_signature: Any, must_compile: bool) -> None:
        functools.update_wrapper(self, func, updated=())
        self.python_function, self.input_signature = func, input_signature
        self._must_compile, self._traces = must_compile, 0
        self._programs = _Cache()  # By the arguments' signature. None is for an eager call.
        self._built = _Cache()  # The signatures that have had an eager call to make variables.
        self._replays = _Cache()  # For a method, by its instance.
        self._has_warned = False

    @functools.cached_property
    def _parameters(self) -> inspect.Signature:
        try:
            return inspect.signature(self.__wrapped__)  # type: ignore[attr-defined]
        except ValueError:  # It is a built-in.
            return inspect.signature(lambda *args, **kwargs: None)

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> str:
        return self.__qualname__  # type: ignore[attr-defined]

    def __deepcopy__(self, memo: Any) -> "PolymorphicFunction":
        """The copy of a model must not run its original's method, or programs."""
        if (func := copy.deepcopy(self.python_function, memo)) is self.python_function:
            return self
        return PolymorphicFunction(func, self.input_signature, self._must_compile)

    def _decorate(self, decorator: Callable[[Any], Any]) -> None:  # Sonnet calls this.
        self.python_function = decorator(self.python_function)
        self._programs.clear()

    def experimental_get_tracing_count(self) -> int:
        """Returns for how many kinds of arguments the function has been traced."""
        return self._traces

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self.input_signature is not None:
            args, kwargs = _conform_arguments(self._parameters, self.input_signature, args, kwargs)
        args, kwargs = tuple(map(_with_tensors, args)), _with_tensors(kwargs)
        if any(map(conversion.is_symbolic, nest.flatten((args, kwargs)))):
            return self.python_function(*args, **kwargs)
        # Under a tape, a program would hide which tensors of its closure it had read.
        is_inlined = _runs_eagerly or keys.has_key() or recording.is_on() or graph.is_naming()
        if is_inlined or not programs.is_eager():
            return self._run(*args, **kwargs)

        arrays: list[Any] = []
        objects: list[Any] = []
        signature: Hashable = None
        try:
            settings = jax.enable_x64.value, scope.current().checks, scope.current().is_pure
            signature = settings, _signature((args, kwargs), arrays, objects)
            if signature not in self._programs:
                self._traces += 1
                compiled = _compile(self._run, (args, kwargs), arrays)
                self._programs.keep(signature, compiled, objects)
        except Exception as error:
            # A variable that is made in a traced branch or loop needs just this call to be eager.
            is_building = isinstance(error, ledgers.TracedStart) and signature not in self._built
            if self._must_compile and not is_building:
                raise
            reason = " ".join(str(error).strip().splitlines()[:1])
        else:
            program = self._programs[signature]
            return self._run(*args, **kwargs) if program is None else program(arrays)

        result = self._run(*args, **kwargs)  # If this fails too, tracing was not to blame.
        (self._built if is_building else self._programs).keep(signature, None, objects)
        if not is_building:
            self._warn(reason)
        return result

    def _run(self, /, *args: Any, **kwargs: Any) -> Any:
        """Calls the Python function, which finds any variables that `get_variable` made for it."""
        owner = args[:1] if is_method(self._parameters.parameters) else ()
        if (key := tuple(map(id, owner))) not in self._replays:
            self._replays.keep(key, graph.Replay(), filter(_is_weakly_held, owner))
        with scope.entered(is_graph=True), self._replays[key].run():
            return carry.as_tensors(self.python_function(*args, **kwargs))

    def _warn(self, reason: str) -> None:
        if not self._has_warned:
            self._has_warned, name = True, getattr(self, "__qualname__", "a function")
            message = "tf.function runs %r eagerly, since it could not be traced: %r"
            logging.getLogger("tfops").warning(message, name, reason)


class _Cache(dict[Hashable, Any]):
    def keep(self, key: Hashable, value: Any, objects: Iterable[Any]) -> None:
        """Adds an entry, until one of `objects` dies, whose id in `key` may then be used again."""
        self[key] = value
        for each in objects:
            weakref.finalize(each, _forget, weakref.ref(self), key).atexit = False


def _forget(cache: weakref.ref[_Cache], key: Hashable) -> None:
    if (alive := cache()) is not None:
        alive.pop(key, None)


@public("tf")
def function(
    func: Callable[..., Any] | None = None,
    input_signature: Any = None,
    autograph: bool = True,
    jit_compile: bool | None = None,
    reduce_retracing: bool = False,
    experimental_implements: Any = None,
    experimental_autograph_options: Any = None,
    experimental_attributes: Any = None,
    experimental_relax_shapes: Any = None,
    experimental_compile: bool | None = None,
    experimental_follow_type_hints: Any = None,
) -> Any:
    """Compiles `func` with XLA, once for each set of shapes, dtypes and Python arguments.

    Each call reads and assigns the variables, and makes new random draws. Python's own side effects
    happen only while the function is traced. There is no autograph, so a function that needs a
    tensor's value, for an `if` or a shape, runs eagerly instead, and the logger "tfops" says why.
    Tracing has then run the Python code up to that point, but has assigned and printed nothing.
    Under a JAX transformation or a `GradientTape`, the call is part of the code around it.

    Args:
        func: The function to wrap. With None, the result is a decorator with these options.
        input_signature: A `TensorSpec`, or a nest of them, for each leading argument after any
            `self` or `cls`. Those arguments are converted and checked. None checks nothing.
        autograph: Has no effect. Write `tf.cond` and `tf.while_loop` for traced conditions.
        jit_compile: If True, a function that cannot be compiled raises, and is not run eagerly.
        reduce_retracing: Has no effect.
        experimental_implements: Has no effect.
        experimental_autograph_options: Has no effect.
        experimental_attributes: Has no effect.
        experimental_relax_shapes: Has no effect.
        experimental_compile: An older name for `jit_compile`.
        experimental_follow_type_hints: Has no effect.

    Examples:
        >>> total = tf.Variable(0.0)
        >>> @tf.function(input_signature=[tf.TensorSpec([None], tf.float32)])
        ... def add(x):
        ...     return total.assign_add(tf.reduce_sum(x))
        >>> float(add([1, 2])), float(add([3, 4]))
        (3.0, 10.0)
    """
    must_compile = bool(jit_compile or experimental_compile)

    def decorate(func: Callable[..., Any]) -> PolymorphicFunction:
        return PolymorphicFunction(func, input_signature, must_compile)

    return decorate if func is None else decorate(func)


@public("tf.config", aliases="tf.config.experimental_run_functions_eagerly")
def run_functions_eagerly(run_eagerly: bool) -> None:
    """Makes each `tf.function` call its Python function every time, as for debugging."""
    global _runs_eagerly
    _runs_eagerly = bool(run_eagerly)


@public("tf.config")
def functions_run_eagerly() -> bool:
    """Returns what `run_functions_eagerly` last set, or False."""
    return _runs_eagerly
