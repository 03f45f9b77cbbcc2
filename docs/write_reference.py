"""Writes ops.md from the registry. `make reference` runs it; a test fails if the page is stale."""

import inspect
import re
from pathlib import Path

import tfops
from tfops._core.registry import FAMILIES
from tfops._tools.tables import GROUPS, short_dtypes

PAGE = Path(__file__).with_name("ops.md")

INTRODUCTION = """\
# Op reference

Generated from the registry by `make reference`. `help(tfops.tile)` gives an op's full docstring,
and [`tfops ops --check`](registry.md) tries the ops on your machine. An op is also wherever else
TensorFlow has it: `tfops.sqrt` is `tfops.math.sqrt`. The families are nd4j's, and say what kind of
work an op does; dtypes follow TensorFlow.
"""


def signature(op: tfops.Op) -> str:
    def plain(parameter: inspect.Parameter) -> inspect.Parameter:
        return parameter.replace(annotation=parameter.empty)

    parameters = map(plain, inspect.signature(op.function).parameters.values())
    return re.sub(r"dtype\('(\w+)'\)", r"\1", f"{op.name}{inspect.Signature(list(parameters))}")


def row(op: tfops.Op) -> str:
    summary = " ".join(inspect.getdoc(op.function).split("\n\n")[0].split())
    dtypes = short_dtypes([dtype.name for dtype in op.dtypes])
    return f"| `{signature(op)}` | {summary} | {dtypes} | {'yes' if op.differentiable else 'no'} |"


def page() -> str:
    lines = [INTRODUCTION, "| Word | Dtypes |", "|---|---|"]
    lines += [f"| {word} | {', '.join(map(str, group))} |" for word, group in GROUPS.items()]
    lines.append("| all | those above, bool and string |")
    listed: list[tfops.Op] = []
    for family in FAMILIES:
        members = tfops.ops(family=family)
        lines.append(f"\n## {family} ({len(members)})")
        if new := [op for op in members if op not in listed]:
            lines += ["\n| Op | What it does | Dtypes | Gradient |", "|---|---|---|---|"]
            lines += map(row, new)
        if above := [f"`{op.name}`" for op in members if op in listed]:
            lines.append(f"\nListed above: {', '.join(above)}.")
        listed += new
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
