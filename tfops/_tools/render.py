"""An explanation as HTML and as plain text."""

import dataclasses
import math
from html import escape
from typing import Any

from tfops._tools.pictures import Cell, Grid
from tfops._tools.tables import columns, printable

_GOLDEN_ANGLE = 137  # Degrees of hue, which keep neighbouring colours far apart.
# Styles are inline, so nothing leaks into the page. Whatever has no background of its own takes the
# page's text colour, and so suits any theme.
_CELL = "padding:3px 6px;min-width:1.4em;text-align:center;white-space:pre;border-radius:3px"


def type_of(x: Any) -> str:
    return f"{x.dtype}[{', '.join(map(str, x.shape))}]"


def byte_size(size: float) -> str:
    # The factor sends what would round to 1000 of one unit on to the next unit.
    power = min(int(math.log10(max(size, 1) * 1.0005)) // 3, 6)
    return f"{size / 1000**power:.3g} {' kMGTPE'[power].strip()}B"


def _cell_html(cell: Cell | None) -> str:
    if cell is None:
        return f'<div style="{_CELL}">…</div>'
    paint = "background:rgba(128,128,128,.14)"
    if cell.colour is not None:
        paint = f"background:hsl({(205 + cell.colour * _GOLDEN_ANGLE) % 360},70%,80%);color:#111"
    top, left = (5 * starts for starts in cell.starts_copy)
    return f'<div style="{_CELL};{paint};margin:{top}px 0 0 {left}px">{escape(cell.text)}</div>'


def _grid_html(grid: Grid) -> str:
    cells = "".join(_cell_html(cell) for row in grid.rows for cell in row)
    layout = f"grid-template-columns:repeat({max(map(len, grid.rows), default=1)},max-content)"
    return (
        '<figure style="margin:0;max-width:100%;overflow-x:auto">'
        f'<figcaption style="margin-bottom:4px">{escape(grid.title)}</figcaption>'
        f'<div style="display:grid;{layout};gap:2px;font:12px monospace">{cells}</div></figure>'
    )


def _cell_text(cell: Cell | None) -> str:
    if cell is None:
        return "…"
    text = "·" if cell.colour is None else cell.text
    return f"| {text}" if cell.starts_copy[1] else text


def _grid_text(grid: Grid) -> str:
    lines = columns([["", *map(_cell_text, row)] for row in grid.rows])
    return f"{grid.title}\n{lines}".rstrip()


@dataclasses.dataclass(frozen=True, repr=False)
class Explanation:
    """What `tfops.explain` returns. Notebooks draw it, and `print` shows it as text."""

    _title: str
    _facts: list[tuple[str, str]]
    _grids: list[Grid]

    def __repr__(self) -> str:
        heading = f"{printable(self._title)}\n{columns([('', *fact) for fact in self._facts])}"
        return "\n\n".join([heading, *map(_grid_text, self._grids)])

    def _repr_html_(self) -> str:
        facts = "".join(
            f"<b>{escape(key)}</b><span>{escape(text)}</span>" for key, text in self._facts
        )
        return (
            '<div style="font:13px/1.4 sans-serif;display:grid;gap:12px;padding:4px 0">'
            f'<b style="font:bold 14px monospace">{escape(self._title)}</b>'
            '<div style="display:flex;flex-wrap:wrap;gap:12px 28px;min-width:0">'
            f"{''.join(map(_grid_html, self._grids))}</div>"
            f'<div style="display:grid;grid-template-columns:max-content 1fr;gap:2px 12px">{facts}'
            "</div></div>"
        )
