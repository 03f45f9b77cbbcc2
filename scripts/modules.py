"""The public modules, which hold only imports, and the stub beside each."""

import collections
from collections.abc import Iterator

from scripts import signatures
from tfops._core.absent import ON_FIRST_USE
from tfops._core.public import SOURCES
from tfops._define import registry

NOTICE = "# `make generated` writes this file from the declarations in the private modules."

# Any other module is described as a namespace of TensorFlow's.
DOCSTRINGS = {
    "tfops": "TensorFlow's ops as pure JAX functions.",
    "tfops.dtypes": "The dtypes, under TensorFlow's names. All but `string` are NumPy dtypes.",
    "tfops.math": "The ops of `tf.math`, and distances between two arrays.",
    "tfops.random": "The stateless ops of `tf.random`.",
    "tfops.testing": (
        "Checks for any registered op, yours included. Each takes an op or its name.\n\n"
        "A check returns nothing if the op passes, and raises `AssertionError` if not.\n"
    ),
    "tfops.tf": (
        "TensorFlow's surface over the ops: `from tfops import tf` replaces its import.\n\n"
        "`tfops.port` makes a function that is written for it into one of JAX arrays.\n"
    ),
    "tfops.tf.compat.v1": "TensorFlow 1's names and meanings.",
    "tfops.typing": "The types of what ops take and give, for annotations.",
}

KERAS = f"""\"""Keras 3 on JAX, name by name, with the habits of Keras 2.\"""

{NOTICE}

from tfops._tf.keras.loading import load as _load

_load(__name__)
"""

Names = dict[str, tuple[str, str]]


# Names that a star import must not replace, since users have their own.
UNLISTED = {"typing", *(path.removeprefix("tfops.") for path in ON_FIRST_USE)}
LAYER, V1 = "tfops.tf", "tfops.tf.compat.v1"


def _imports(names: Names) -> list[str]:
    # An import is exported if `__all__` lists it, or else if it has an `as`.
    return [
        f"from {source} import {original}" + f" as {name}" * (name != original or name in UNLISTED)
        for name, (source, original) in names.items()
    ]


def _all(names: Names) -> str:
    return f"__all__ = {sorted(names.keys() - UNLISTED)}"


def _module(module: str, names: Names) -> str:
    docstring = DOCSTRINGS.get(module, f"The ops of `tf{module.removeprefix('tfops')}`.")
    names = {name: each for name, each in names.items() if f"{module}.{name}" not in ON_FIRST_USE}
    return "\n".join(
        [
            f'"""{docstring}"""\n\n{NOTICE}\n',
            "from tfops import _old_pickles  # noqa: F401" * (module == "tfops"),
            "from tfops._core.absent import explain_absence as _explain_absence",
            *_imports(names),
            f"\n{_all(names)}\n\n__getattr__ = _explain_absence(__name__)\n",
        ]
    )


def _layer_module(module: str, lines: list[str]) -> str:
    """It needs no stub, since its ops have theirs beside their definitions."""
    docstring = DOCSTRINGS.get(module, f"What tfops has of `{module.removeprefix('tfops.')}`.")
    return "\n".join(
        [
            f'"""{docstring}"""\n\n{NOTICE}\n',
            "import typing as _typing\n",
            "from tfops._tf.advice import explain_absence as _explain_absence",
            *lines,
            "\nif not _typing.TYPE_CHECKING:\n    __getattr__ = _explain_absence(__name__)\n",
        ]
    )


def _v1_module(module: str, names: Names, inherited: Names) -> str:
    """It imports all of version 2's module, and names only what differs."""
    # Version 2 is still being imported, so it has no `__all__` yet, nor this package's parent.
    starred = {name: inherited[name] for name in inherited.keys() - {"__version__", "compat"}}
    own = {name: source for name, source in names.items() if starred.get(name) != source}
    imports = [
        f"import {module}.{name} as {name}"  # With `from`, Python would find version 2's.
        if source == module
        else f"from {source} import {original} as {name}"
        for name, (source, original) in own.items()
    ]
    star = f"from {module.replace(V1, LAYER)} import *"
    if own.keys() & inherited.keys():
        imports = [
            "MYPY = False  # mypy keeps the first meaning of a name, and Python the last.",
            f"if not MYPY:\n    {star}\n",
            *imports,
            f"if MYPY:\n    {star}  # type: ignore[assignment, no-redef, unused-ignore]\ndel MYPY",
        ]
    elif inherited:
        imports.append(star)
    return _layer_module(module, imports)


def _stub(module: str, names: Names) -> str:
    """An op's signature stands in its home, from which the other modules import it."""
    sources, definitions = dict(names), []
    for op in registry.ops():
        home, _, own_name = f"tfops.{op.name}".rpartition(".")
        for name in (name for name in names if names[name] == SOURCES[f"tfops.{op.name}"]):
            sources[name] = (home, own_name)
            if home == module:
                del sources[name]
                own = name == own_name
                definitions += signatures.of(op) if own else [f"{name} = {own_name}"]
    text = "\n".join(sorted(definitions, key=lambda line: "def " not in line))
    if "bool" in names:
        text = text.replace(": bool", ": builtins.bool")
    header = [NOTICE, signatures.PREAMBLE if definitions else ""]
    return "\n".join([*header, *_imports(sources), f"\n{_all(names)}\n", text])


def _by_module() -> dict[str, Names]:
    modules: dict[str, Names] = collections.defaultdict(dict)
    inherited = {  # TensorFlow 1's modules have all that they do not replace.
        path.replace(LAYER, V1): source
        for path, source in SOURCES.items()
        if path.startswith(f"{LAYER}.") and not path.startswith(f"{LAYER}.compat.")
    }
    for path, source in sorted((inherited | SOURCES).items()):
        module, _, name = path.rpartition(".")
        modules[module][name] = source
    for module in sorted(modules, key=len, reverse=True):
        while module != "tfops":
            module, _, name = module.rpartition(".")
            modules[module][name] = (module, name)
    modules[f"{LAYER}.compat"]["v2"] = ("tfops", "tf")
    modules[V1]["compat"] = (LAYER, "compat")
    return modules


def files() -> Iterator[tuple[str, str]]:
    modules = _by_module()
    packages = {module.rpartition(".")[0] for module in modules}
    for module, names in modules.items():
        path = module.replace(".", "/") + ("/__init__" if module in packages else "")
        if f"{module}.".startswith(f"{V1}."):
            inherited = modules.get(module.replace(V1, LAYER), {})
            yield f"{path}.py", _v1_module(module, names, inherited)
        elif f"{module}.".startswith(f"{LAYER}."):
            yield f"{path}.py", _layer_module(module, [*_imports(names), f"\n{_all(names)}"])
        else:
            yield f"{path}.py", _module(module, names)
            yield f"{path}.pyi", _stub(module, names)
    yield "tfops/tf/keras.py", KERAS
    yield "tfops/_tf/functions/ops.pyi", "\n".join([NOTICE, *signatures.on_tensors()])
