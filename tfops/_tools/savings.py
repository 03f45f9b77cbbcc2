"""`tfops.explain` of a function that uses `untile`: what became of each tile, and what it saved."""

import collections
import sys
import sysconfig
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np

from tfops._core.messages import brief
from tfops._core.trees import pick
from tfops._jax import equations
from tfops._jax.programs import pruned
from tfops._tools.render import Explanation, byte_size, type_of
from tfops._untile import api, work
from tfops._untile.past.origins import is_in_library
from tfops._untile.values import Built, Journal, Tile

_INSTALLED = tuple(sysconfig.get_path(name) for name in ("purelib", "stdlib"))
_PAIRED = "taken in blocks, in a gradient by both sets of vectors"


def explain_untiled(function: Callable[..., Any], args: Any, kwargs: Any) -> Explanation:
    arrays, rebuild = pick(
        (args, kwargs), lambda x: isinstance(x, np.ndarray | jax.Array | jax.ShapeDtypeStruct)
    )

    def measure(observer: api.Observer) -> tuple[float, int]:
        """The FLOPs of the compiled function, and its bytes of temporary memory."""

        def call(arrays: list[Any]) -> list[jax.Array]:
            args, kwargs = rebuild(arrays)
            results = jax.tree.leaves(function(*args, **kwargs))
            return [y for y in results if isinstance(y, jax.Array)]

        with api.observer(observer):
            traced = jax.jit(call).trace(arrays)
            if observer.rewrites and not observer.journals:
                raise TypeError(
                    f"explain: op must be an op such as tfops.tile, or a function that uses "
                    f"tfops.untile, but is {brief(function)}."
                )
            memory: Any = traced.lower().compile().memory_analysis()
        return work.flops(pruned(traced.jaxpr).eqns), memory.temp_size_in_bytes

    rewriting = api.Observer(rewrites=True)
    flops, memory = measure(rewriting)
    flops_before, memory_before = measure(api.Observer(rewrites=False))
    fates = collections.Counter(line for journal in rewriting.journals for line in _fates(journal))
    facts = [(site, f"{fate} ({n} times)" if n > 1 else fate) for (site, fate), n in fates.items()]
    return Explanation(
        f"untile({getattr(function, '__name__', type(function).__name__)})",
        [
            *(facts or [("tiles", "none")]),
            ("FLOPs", f"{flops_before:,.0f} before, {flops:,.0f} after"),
            ("temporaries", f"{byte_size(memory_before)} before, {byte_size(memory)} after"),
        ],
        [],
    )


def _fates(journal: Journal) -> Iterator[tuple[str, str]]:
    """For each tile worth listing, its source line and what became of it."""
    for tile, built in journal.tiles.items():
        small, large = tile.eqn.invars[0].aval, tile.eqn.outvars[0].aval
        # JAX's functions broadcast inside, as `jnp.where` does. The user wrote no tile there.
        if built is not None and built.site is tile.site:
            continue
        # Broadcast scalars are everywhere, so only a direct one that was removed is listed.
        if small.shape or (
            built is None and journal.rewrites and tile.site is tile.eqn.source_info
        ):
            fate = _PAIRED if tile in journal.paired and built is None else _fate(built)
            yield _line(tile), f"{type_of(small)} to {type_of(large)}: {fate}"


def _fate(built: Built | None) -> str:
    if built is None:
        return "removed"
    if built.site is None:
        return "built, since it is a result"
    why = ", where removing it would not pay" if built.unprofitable else ""
    return f"built for {built.op} at {_line(built)}{why}"


def _line(event: Tile | Built) -> str:
    """The innermost line that is the user's own, and the line of any library that it called."""
    assert event.site is not None
    frames = [frame for frame in equations.frames(event.site) if not is_in_library(frame[0])]
    own = [frame for frame in frames if not frame[0].startswith(_INSTALLED)]
    lines = (f"{_label(file)}:{line}" for file, line in dict.fromkeys(own[:1] + frames[:1]))
    return " > ".join(lines) or "?"


def _label(file: str) -> str:
    """A file's name, or for a notebook's cell, whose file is named by a hash, `In[3]`."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    # IPython 7 cannot name its cells.
    name_cell = shell and getattr(shell.compile, "format_code_name", None)
    cell = name_cell and name_cell(file)
    return cell[1] if cell else Path(file).name
