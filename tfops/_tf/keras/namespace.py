"""The modules of `tf.keras`: Keras's own, name by name, with ours where the two must differ."""

import functools
import inspect
import operator
import sys
import types
from typing import Any

import keras

from tfops._tf.advice import explain_absence
from tfops._tf.keras import backend, bases, crossing, habits, keras_2, models, op_steps  # noqa: F401
from tfops._tf.keras.base_layer import Layer
from tfops._tf.keras.crossing import MIRRORS
from tfops._tf.state import ledgers

_ROOT = "tfops.tf.keras"
_BASES = [
    Layer,
    models.Model,
    models.Functional,
    models.Sequential,
    *(getattr(bases, name) for name in ("Initializer", "Regularizer", "Constraint", "Loss")),
    *(getattr(bases, name) for name in ("Metric", "Optimizer", "LearningRateSchedule")),
]
# The functions in these modules compute on arrays, but for those that make Keras's objects.
_COMPUTING = "activations layers losses metrics ops random".split()
_SAVED_FUNCTIONS = "activations losses metrics".split()
_MAKING = "get deserialize load_model clone_model model_from_json deserialize_keras_object".split()


def _give_a_home(value: Any, module: str) -> None:
    """Pickles and `.keras` files then name a place that will always be there."""
    if value.__module__.startswith("tfops._"):
        value.__module__ = module
    is_function = inspect.isfunction(value) and module.rpartition(".")[2] in _SAVED_FUNCTIONS
    is_saved = is_function or hasattr(value, "get_config")
    if value.__module__ == module and is_saved and value.__name__ not in _MAKING:
        keras.saving.register_keras_serializable(f"tfops{module.removeprefix(_ROOT)}")(value)


def _class(original: type) -> type:
    """A subclass that derives from our forms of its bases too."""
    if original not in MIRRORS:
        parents = [*map(_class, original.__bases__)]
        ours = [x for x in parents if issubclass(x, crossing.Bordered)]
        if not ours:
            return original
        own = {"__module__": __name__, "__doc__": original.__doc__} | keras_2.changes(original)
        MIRRORS[original] = type(original.__name__, (original, *ours), own)
    return MIRRORS[original]


def _giving_ours(function: Any) -> Any:
    @functools.wraps(function)
    def run(*args: Any, **kwargs: Any) -> Any:
        with ledgers.outside():
            return crossing.mirrored(
                function(*crossing.for_keras(args), **crossing.for_keras(kwargs))
            )

    return run


def _function(original: Any, name: str, module: str) -> Any:
    part = module.removeprefix(f"{_ROOT}.").partition(".")[0]
    if original in MIRRORS:
        return MIRRORS[original]
    if name in _MAKING or (part == "applications" and name[0].isupper()):
        MIRRORS[original] = _giving_ours(original)
    elif part in _COMPUTING:
        MIRRORS[original] = crossing.of_keras(original)
    else:
        return original
    MIRRORS[original].__module__ = __name__
    return MIRRORS[original]


def _module(path: str) -> types.ModuleType:
    if path not in sys.modules:
        parent, _, name = path.rpartition(".")
        setattr(_module(parent), name, sys.modules.setdefault(path, types.ModuleType(path)))
    vars(sys.modules[path]).update(__path__=[], __getattr__=explain_absence(path))
    return sys.modules[path]


def _mirror(source: types.ModuleType, path: str) -> None:
    names = {name: x for name, x in vars(source).items() if name[0] != "_" and name != "src"}
    module = _module(path)
    for name, value in names.items():
        if inspect.ismodule(value):
            _mirror(value, f"{path}.{name}")
            continue
        if inspect.isclass(value) and "legacy" not in path:
            value = _class(value)
        elif inspect.isfunction(value):
            value = _function(value, name, path)
        setattr(module, name, value)


def fill(root: str) -> None:
    for ours in _BASES:
        MIRRORS[next(x for x in ours.__mro__ if x.__module__.startswith("keras."))] = ours
    MIRRORS.update(habits.REPLACEMENTS)
    _mirror(keras, root)
    for path, value in (habits.NAMES | backend.NAMES).items():
        module, _, name = f"{root}.{path}".rpartition(".")
        found = operator.attrgetter(value)(sys.modules[root]) if isinstance(value, str) else value
        setattr(_module(module), name, found)
    sys.modules[root].__version__ = keras.__version__  # type: ignore[attr-defined]
    for path in [x for x in sys.modules if x.startswith(f"{root}.")]:
        if not {"legacy", "experimental"} & {*path.split(".")}:
            for name, value in vars(sys.modules[path]).items():
                if callable(value) and name == getattr(value, "__name__", None):
                    _give_a_home(value, path)
