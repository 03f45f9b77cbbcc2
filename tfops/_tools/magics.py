"""Turns a notebook's cell into plain Python with the same line numbers."""

import ast
import re
import warnings

_SHELL_OR_MAGIC = re.compile(
    r"^(?P<indent>[ \t]*)(?P<target>[\w, ]+=[ \t]*)?(?P<command>[%!?](?:.*\\\n)*.*)|^[\w.]+\?+$",
    re.M,
)
_RUNS_PYTHON = re.compile(r"%%?(?:time|timeit|prun|lprun|mprun|memit|debug)[ \t]+(.*)", re.S)
_OPTION = re.compile(r"-[nrplsTDfb][ \t]*\S+\s+|--?[\w-]+\s+")  # The first kind takes a value.
_OTHER_LANGUAGE = re.compile(
    r"\s*%%(?!time|capture|prun|memit|debug|python|(write)?file\b.*\.py[ \t]*$)", re.M
)


def holds_python(cell: str) -> bool:
    return not _OTHER_LANGUAGE.match(cell)


def _parses(code: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(code)
    except SyntaxError:
        return False
    return True


def _as_python(match: re.Match[str]) -> str:
    indent = match["indent"] or ""
    if magic := _RUNS_PYTHON.fullmatch(match["command"] or ""):
        code = magic[1]
        while option := _OPTION.match(code):
            code = code[option.end() :]
        if code and _parses(code := f"{match['target'] or ''}{code}"):
            return indent + code + "\n" * (match[0].count("\n") - code.count("\n"))
    return f"{indent}pass" + "\n" * match[0].count("\n")


def without_magics(cell: str) -> str:
    """Keeps the code that a magic such as `%time` runs, and blanks the other lines for IPython."""
    return cell if _parses(cell) else _SHELL_OR_MAGIC.sub(_as_python, cell)
