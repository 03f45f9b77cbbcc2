"""`tfops audit`: which of TensorFlow's names in a project will not port, and what to do instead."""

import ast
import collections
import dataclasses
import json
import os
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from tfops._tf.advice import NO_KERAS
from tfops._tools import magics, verdicts
from tfops._tools.tables import printable
from tfops._tools.usage import Usage, Use

_SUFFIXES = (".py", ".ipynb")
_CELL_STRIDE = 10**6  # A notebook's lines are numbered as cell * _CELL_STRIDE + line.


@dataclasses.dataclass(frozen=True)
class Finding:
    file: str
    cell: int | None
    line: int
    function: str | None
    name: str
    advice: str


@dataclasses.dataclass
class Report:
    """`functions` counts those that use TensorFlow, and `portable` those with no finding.

    `unchecked` lists the names that could not be looked up, since Keras is not installed.
    """

    findings: list[Finding] = dataclasses.field(default_factory=list)
    unreadable: list[dict[str, str]] = dataclasses.field(default_factory=list)
    unchecked: list[str] = dataclasses.field(default_factory=list)
    files: int = 0
    functions: int = 0
    portable: int = 0

    def as_json(self) -> str:
        share = self.portable / self.functions if self.functions else None
        return json.dumps(dataclasses.asdict(self) | {"share": share}, indent=1)

    def lines(self) -> Iterator[str]:
        for each in self.findings:
            place = f"{each.file}:cell {each.cell}" if each.cell else each.file
            inside = f" in {each.function}" if each.function else ""
            yield f"{place}:{each.line}{inside}: {each.name}. {each.advice}"
        for fault in self.unreadable:
            yield f"{fault['file']}: not read. {fault['reason']}"
        if self.unchecked:
            yield f"{len(self.unchecked)} of Keras's names were not checked. {NO_KERAS}"
        if not self.functions:
            yield f"No function in {self.files} files uses TensorFlow."
        else:
            yield (
                f"{self.portable} of the {self.functions} functions that use TensorFlow look "
                f"portable ({100 * self.portable // self.functions}%)."
            )

    def as_text(self) -> str:
        return "\n".join(map(printable, self.lines()))


def _files(paths: Iterable[Path]) -> Iterator[Path]:
    """The files to read. Hidden folders and virtual environments inside a folder are left out."""
    for path in paths:
        if not path.is_dir():
            yield path
        for folder, folders, names in os.walk(path):
            folders[:] = sorted(
                name
                for name in folders
                if not name.startswith(".") and not Path(folder, name, "pyvenv.cfg").exists()
            )
            found = (Path(folder, name) for name in sorted(names))
            yield from (x for x in found if x.suffix.lower() in _SUFFIXES and x.is_file())


def _is_notebook(path: Path) -> bool:
    return path.suffix.lower() == ".ipynb"


def _cells(path: Path) -> Iterator[tuple[int, str | bytes]]:
    """The pieces of Python in a file, by the number of their cell, or 0."""
    if not _is_notebook(path):
        yield 0, path.read_bytes()
        return
    for number, cell in enumerate(json.loads(path.read_bytes())["cells"], 1):
        if cell["cell_type"] == "code" and magics.holds_python(source := "".join(cell["source"])):
            yield number, magics.without_magics(source)


def _parsed(source: str | bytes) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):  # Such as of invalid escapes.
        return ast.parse(source)


def _read(path: Path, report: Report) -> Usage:
    usage = Usage()
    for cell, source in _cells(path):
        try:
            usage.visit(ast.increment_lineno(_parsed(source), cell * _CELL_STRIDE))
        except SyntaxError as error:
            place = f"Cell {cell}, line" if cell else "Line"
            reason = f"{place} {error.lineno or 1} does not parse: {error.msg}."
            report.unreadable.append({"file": str(path), "reason": reason})
    usage.finish()
    return usage


def _with_callers(functions: set[str], usage: Usage) -> set[str]:
    """`functions`, and all that call them, directly or not."""
    callers = collections.defaultdict(list)
    for caller, names in usage.mentions.items():
        for name in names:
            callers[name].append(caller)
    waiting, found = list(functions), set(functions)
    for name in waiting:
        waiting += (new := set(callers[name]) - found)
        found |= new
    return found


def _faults(path: Path, uses: list[Use], v1: bool, report: Report) -> dict[Use, str]:
    """The uses that will not work, in order, each with its advice."""
    # A library such as sonnet is not a finding in its own source.
    own_packages = {*path.resolve().parts} - {"tf", "keras"}
    faults = {}
    for use in sorted(uses, key=lambda use: use.line):
        if use.path.partition(".")[0] in own_packages:
            continue
        if not verdicts.can_be_checked(use.path, v1):
            report.unchecked += [use.path] * (use.path not in report.unchecked)
        elif way_out := verdicts.way_out(use.path, use.is_only_named, v1):
            faults[use] = way_out
    return faults


def _finding(path: Path, use: Use, way_out: str) -> Finding:
    cell, line = divmod(use.line, _CELL_STRIDE) if _is_notebook(path) else (None, use.line)
    return Finding(str(path), cell, line, use.function, use.path, way_out)


def audit(paths: Iterable[Path], v1: bool = False) -> Report:
    """Reads Python files, notebooks and folders of them, without running any.

    A function that calls one with a finding, in the same file, does not count as portable either.
    Nor does one that uses a value, such as a layer, that was made with one at the top level.
    With `v1`, `tensorflow` is TensorFlow 1.
    """
    report = Report()
    for path in {path.resolve(): path for path in _files(paths)}.values():
        report.files += 1
        try:
            usage = _read(path, report)
        except (OSError, ValueError, KeyError, TypeError, RecursionError, MemoryError) as error:
            reason = f"{type(error).__name__}: {error}"
            report.unreadable.append({"file": str(path), "reason": reason})
            continue
        faults = _faults(path, usage.uses, v1, report)
        needs = [(use.function, use) for use in usage.uses if use.function] + usage.borrowed
        users = {function for function, _ in needs}
        blocked = _with_callers({function for function, use in needs if use in faults}, usage)
        report.findings += [_finding(path, *fault) for fault in faults.items()]
        report.functions += len(users)
        report.portable += len(users - blocked)
    return report
