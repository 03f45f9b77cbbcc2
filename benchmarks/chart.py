"""Draws the gradient's tables."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

from benchmarks.race import Table

_MARKERS = {"jax.numpy": "s", "TensorFlow": "^", "PyTorch": "v", "NumPy": "x", "tfops": "o"}


def draw(tables: list[Table], title: str, path: Path) -> None:
    figure = Figure(figsize=(12, 1.8 + 0.24 * len(tables[0].rows)), layout="constrained")
    for axes, table in zip(figure.subplots(1, len(tables), sharey=True), tables, strict=True):
        for name, marker in _MARKERS.items():
            if name in table.rows[0]:
                style = {"color": "black"} if name == "tfops" else {"alpha": 0.6}
                axes.scatter(
                    table.column(name), table.column("case"), marker=marker, label=name, **style
                )
        axes.axvline(1, color="grey", linewidth=1)
        axes.set(xscale="log", title=table.title, ylim=(len(table.rows), -1))
        axes.xaxis.set_major_formatter(ScalarFormatter())
        axes.grid(axis="y", alpha=0.25)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=5)
    figure.suptitle(f"{title}. Further left is faster.")
    figure.savefig(path, dpi=90)
