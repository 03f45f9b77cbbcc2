"""Finds TensorFlow's names in Python source, without running it."""

import ast
import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from typing import TypeAlias

# The packages that are part of TensorFlow, each with the path below `tf` that it stands for.
_ROOTS = {
    "tensorflow": "",
    "tfops.tf": "",
    "tf_keras": "keras",
    "tensorflow_estimator": "estimator",
}
# How the names of Keras, and of libraries that are built on TensorFlow, begin.
_COMPANIONS = ("keras.", "tensorflow_", "tf_slim.", "tf_agents.", "sonnet.")

Aliases: TypeAlias = dict[str, str]  # For each local name, the dotted path that it stands for.


@dataclasses.dataclass(frozen=True)
class Use:
    """`path` starts with "tf", unless it is in Keras or a library that is built on TensorFlow."""

    path: str
    line: int
    function: str | None
    is_only_named: bool  # As in an annotation or an `isinstance`, where a class is not used.


def _canonical(dotted: str) -> str | None:
    for root, below in _ROOTS.items():
        if f"{dotted}.".startswith(f"{root}."):
            return ".".join(filter(None, ["tf", below])) + dotted.removeprefix(root)
    return dotted if f"{dotted}.".startswith(_COMPANIONS) else None


def _resolved(node: ast.AST, aliases: Aliases) -> str | None:
    attributes = []
    while isinstance(node, ast.Attribute):
        attributes.append(node.attr)
        node = node.value
    if not (isinstance(node, ast.Name) and node.id in aliases):
        return None
    return ".".join([aliases[node.id], *reversed(attributes)])


def _imports(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, str, str]]:
    """Each name that is bound, what it stands for, and what is imported."""
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            dotted = f"{'.' * node.level}{node.module}.{alias.name}"
            yield alias.asname or alias.name, dotted, dotted
        elif alias.asname:
            yield alias.asname, alias.name, alias.name
        else:
            yield (package := alias.name.partition(".")[0]), package, alias.name


def _names(node: ast.AST, context: type[ast.expr_context]) -> set[str]:
    return {x.id for x in ast.walk(node) if isinstance(x, ast.Name) and isinstance(x.ctx, context)}


def _free_names(function: ast.AST) -> set[str]:
    """The names that a function reads from outside."""
    parameters = {x.arg for x in ast.walk(function) if isinstance(x, ast.arg)}
    return _names(function, ast.Load) - _names(function, ast.Store) - parameters


class Usage(ast.NodeVisitor):
    """Visit a module, or the cells of a notebook in order, and then call `finish`.

    A nested function counts as part of the one that holds it.
    """

    def __init__(self) -> None:
        self.uses: list[Use] = []
        self.mentions: dict[str, set[str]] = {}  # For each function, the others that it may call.
        self.borrowed: list[tuple[str, Use]] = []  # A function, and a use behind a global of its.
        self._globals: dict[str, list[Use]] = {}  # The uses that made each value at the top level.
        self._aliases: Aliases = {}
        self._classes: list[str] = []
        self._function: str | None = None
        self._is_only_named = False
        self._waiting: list[tuple[str, ast.FunctionDef | ast.AsyncFunctionDef]] = []

    def finish(self) -> None:
        """Reads the functions, which see imports that come after them too."""
        for name, node in self._waiting:
            self._function = name
            self.mentions.setdefault(name, set())
            self._visit_function(node)
            self.borrowed += [(name, use) for use in self._behind(_free_names(node))]

    def _behind(self, names: set[str]) -> list[Use]:
        return [*dict.fromkeys(use for name in names for use in self._globals.get(name, ()))]

    def _note(self, dotted: str, node: ast.stmt | ast.expr) -> None:
        if path := _canonical(dotted):
            self.uses.append(Use(path, node.lineno, self._function, self._is_only_named))

    @contextlib.contextmanager
    def _only_naming(self) -> Iterator[None]:
        outer, self._is_only_named = self._is_only_named, True
        yield
        self._is_only_named = outer

    def _visit_named(self, node: ast.AST | None) -> None:
        if node is not None:
            with self._only_naming():
                self.visit(node)

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> None:
        for name, meaning, imported in _imports(node):
            self._aliases[name] = meaning
            with self._only_naming():
                self._note(imported, node)

    visit_ImportFrom = visit_Import

    def visit_Assign(self, node: ast.Assign) -> None:
        if isinstance(node.value, ast.Constant) and node.value.value is None:
            return  # As in `except ImportError: tf = None`, which must not hide the import.
        self._assign(node.targets, node.value)

    def _assign(self, targets: Sequence[ast.expr], value: ast.expr) -> None:
        start = len(self.uses)
        self.visit(value)
        meaning = _resolved(value, self._aliases)
        sources = self.uses[start:] + self._behind(_names(value, ast.Load))
        for target in targets:
            self.visit(target)
            if isinstance(target, ast.Name) and meaning is not None:
                self._aliases[target.id] = meaning
            elif self._function is None and not self._classes:
                self._globals |= dict.fromkeys(_names(target, ast.Store), sources)

    def visit_Name(self, node: ast.Name | ast.Attribute) -> None:
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            self._aliases.pop(node.id, None)
        elif (dotted := _resolved(node, self._aliases)) is not None:
            self._note(dotted, node)
        elif isinstance(node, ast.Name):
            self._mention(node.id)
        else:
            if isinstance(node.value, ast.Name) and node.value.id in ("self", "cls"):
                self._mention(f"{(self._function or '').rpartition('.')[0]}.{node.attr}")
            self.visit(node.value)

    visit_Attribute = visit_Name

    def _mention(self, name: str) -> None:
        if self._function is not None:
            self.mentions[self._function] |= {name, f"{name}.__init__"}

    def visit_Call(self, node: ast.Call) -> None:
        is_test = isinstance(node.func, ast.Name) and node.func.id in ("isinstance", "issubclass")
        if is_test and len(node.args) == 2:
            self.visit(node.args[0])
            self._visit_named(node.args[1])
        else:
            self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        self._visit_named(node.annotation)
        if node.value is not None:
            self._assign([node.target], node.value)

    def visit_arg(self, node: ast.arg) -> None:
        self._visit_named(node.annotation)

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        self._classes.append(node.name)
        self.generic_visit(node)
        self._classes.pop()

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        if self._function is None:
            self._waiting.append((".".join([*self._classes, node.name]), node))
        else:
            self._visit_function(node)

    visit_AsyncFunctionDef = visit_FunctionDef

    def _visit_function(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        for decorator in node.decorator_list:
            self.visit(decorator)
        self._visit_named(node.returns)
        self._visit_body(node.args, node.body)

    def visit_Lambda(self, node: ast.Lambda) -> None:
        self._visit_body(node.args, [node.body])

    def _visit_body(self, parameters: ast.arguments, body: list[ast.stmt] | list[ast.expr]) -> None:
        self.visit(parameters)
        hidden = {x.arg for x in ast.iter_child_nodes(parameters) if isinstance(x, ast.arg)}
        outer = self._aliases
        self._aliases = {name: meaning for name, meaning in outer.items() if name not in hidden}
        for statement in body:
            self.visit(statement)
        self._aliases = outer
