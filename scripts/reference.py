"""The reference: a page for each namespace, from the registry and the docstrings.

In the repository a page is a table. The site links that to the docstrings, which follow it.
"""

import importlib
import inspect
import re
from collections.abc import Callable
from typing import Any

from tfops._core.public import SOURCES
from tfops._define.registry import Op, entry_of
from tfops._tools.tables import short_dtypes

Row = tuple[str, dict[str, str]]  # The first cell, and the others by their headings.

NOTICE = "<!-- `make generated` writes this file from the docstrings. -->"

# For each namespace, what its page says first. The page also has the namespaces below it.
INTRODUCTIONS = {
    "tfops": "These are the names at the top level, most of which stand for those of `tf`.",
    "tfops.math": "These are the ops of `tf.math`, and distances between two arrays.",
    "tfops.nn": "These are the activations, convolutions, pools and losses of `tf.nn`.",
    "tfops.image": "These are the ops of `tf.image`, on images and on boxes.",
    "tfops.linalg": "These are the ops of `tf.linalg`, on matrices and batches of them.",
    "tfops.random": "These are the stateless ops of `tf.random`, which take a seed.",
    "tfops.signal": "This is what tfops has of `tf.signal`.",
    "tfops.bitwise": "These are the ops of `tf.bitwise`, on the bits of integers.",
    "tfops.dtypes": "This module has two ops, and [every dtype](../ops.md#dtypes) by its name.",
    "tfops.tf": (
        "[`tfops.tf`](../tf.md) has every op of the other pages, on tensors, and adds these names. "
        "`tfops.tf.compat.v1` has them too, with TensorFlow 1's spellings and meanings."
    ),
    "tfops.testing": "These checks work on any registered op, [yours included](../registry.md).",
    "tfops.typing": "These are classes of results. There are [aliases](../dtypes.md#types) too.",
}
NAMESPACES = {
    f"docs/reference/{namespace.removeprefix('tfops.')}": namespace for namespace in INTRODUCTIONS
}


def _is_on_page(path: str, namespace: str) -> bool:
    owner = max((each for each in INTRODUCTIONS if path.startswith(f"{each}.")), key=len)
    is_lifted_op = SOURCES[path][0] == "tfops._tf.functions.ops"
    return owner == namespace and not is_lifted_op and not path.startswith("tfops.tf.compat.v1.")


def _members(namespace: str) -> dict[str, Any]:
    """Our functions and classes in a namespace, by their paths."""
    paths = sorted((path for path in SOURCES if _is_on_page(path, namespace)), key=str.lower)
    found = {}
    for path in paths:
        module, name = SOURCES[path]
        value = getattr(importlib.import_module(module), name)
        is_definition = inspect.isfunction(value) or inspect.isclass(value)
        if is_definition and value.__module__.startswith("tfops"):
            found[path] = value
    return found


def _home(value: Any) -> str:
    return f"{value.__module__}.{value.__name__}"


def parameters(function: Callable[..., Any]) -> str:
    """The signature without its annotations, which are of converted operands."""
    plain = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if not parameter.name.startswith("_")
    ]
    text = re.sub(r"<function (\w+) at \w+>", r"\1", str(inspect.Signature(plain)))
    return re.sub(r"dtype\('(\w+)'\)", r"\1", text)


def _summary(value: Any) -> str:
    return " ".join(inspect.getdoc(value).split("\n\n")[0].split()).replace("|", r"\|")


def _facts(op: Op) -> dict[str, str]:
    return {
        "Dtypes": short_dtypes([dtype.name for dtype in op.dtypes]).replace(" ", ", "),
        "Gradient": "yes" if op.differentiable else "no",
    }


def _tables(namespace: str, row: Callable[[str, Any], Row]) -> str:
    """A page's introduction, a table of what is not an op, and one of the ops."""
    rows: dict[str, list[Row]] = {"Name": [], "Op": []}
    for path, value in _members(namespace).items():
        rows["Op" if entry_of(value) else "Name"] += [
            row(path.removeprefix(f"{namespace}."), value)
        ]
    lines = [f"# {namespace}\n", NOTICE, f"\n{INTRODUCTIONS[namespace]}"]
    for title, table in rows.items():
        if table:
            heading = [title, *table[0][1]]
            lines += [f"\n| {' | '.join(heading)} |", "|---" * len(heading) + "|"]
            lines += [f"| {' | '.join([name, *cells.values()])} |" for name, cells in table]
    return "\n".join(lines) + "\n"


def _full_row(name: str, value: Any) -> Row:
    signature = parameters(value) if inspect.isfunction(value) else ""
    op = entry_of(value)
    return f"`{name}{signature}`", {"Summary": _summary(value), **(_facts(op) if op else {})}


def _linked_row(name: str, value: Any) -> Row:
    return f"{{py:obj}}`{name} <{_home(value)}>`", {"Summary": _summary(value)}


def files() -> dict[str, str]:
    return {f"{page}.md": _tables(each, _full_row) for page, each in NAMESPACES.items()}


def site_page(namespace: str) -> str:
    """The tables, and then the docstring of each name whose home is here."""
    directives = [
        f".. auto{'class' if inspect.isclass(value) else 'function'}:: {path}\n"
        for path, value in _members(namespace).items()
        if path == _home(value)
    ]
    return f"{_tables(namespace, _linked_row)}\n```{{eval-rst}}\n{''.join(directives)}```\n"


def footer(function: Callable[..., Any]) -> list[str]:
    """What the registry knows of an op, as lines to go below its docstring."""
    if not (op := entry_of(function)):
        return []
    facts = _facts(op) | {"Also named": ", ".join(f"`tfops.{alias}`" for alias in op.aliases)}
    return ["", " ".join(f"**{title}:** {text}." for title, text in facts.items() if text)]
