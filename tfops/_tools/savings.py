"""`tfops.explain` of a function that uses `untile`: what became of each tile, and what it saved."""

import collections
import sys
import sysconfig
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

from tfops._core.dtypes import is_kind
from tfops._core.messages import brief
from tfops._core.trees import pick
from tfops._jax import equations
from tfops._jax.programs import pruned
from tfops._tools.render import Explanation, byte_size, type_of
from tfops._untile import api, work
from tfops._untile.obstacles import Obstacle, Wishful
from tfops._untile.past.origins import is_in_library
from tfops._untile.values import Built, Journal

_INSTALLED = tuple(sysconfig.get_path(name) for name in ("purelib", "stdlib"))
_PAIRED = "taken in blocks, in a gradient by both sets of vectors"
_MOST_LINES = 6
_SMALL_TILE, _SMALL_SAVING = 0.01, 0.02  # As shares of the largest tile, and of all the FLOPs.


class _Fate(NamedTuple):
    """What became of a tile. `size` is what it is ranked by, and is 0 for a fill."""

    size: int
    line: str
    text: str
    is_removed: bool


def explain_untiled(function: Callable[..., Any], args: Any, kwargs: Any) -> Explanation:
    arrays, rebuild = pick(
        (args, kwargs), lambda x: isinstance(x, np.ndarray | jax.Array | jax.ShapeDtypeStruct)
    )

    def trace(observer: api.Observer) -> jax.stages.Traced:
        def call(arrays: list[Any]) -> list[jax.Array]:
            args, kwargs = rebuild(arrays)
            results = jax.tree.leaves(function(*args, **kwargs))
            return [y for y in results if isinstance(y, jax.Array)]

        with api.observer(observer):
            return jax.jit(call).trace(arrays)

    after = trace(rewriting := api.Observer(rewrites=True))
    if not rewriting.journals:
        raise TypeError(
            f"explain: op must be an op such as tfops.tile, or a function that uses "
            f"tfops.untile, but is {brief(function)}."
        )
    before, flops = trace(api.Observer(rewrites=False)), _flops(after)
    fates = [fate for journal in rewriting.journals for fate in _fates(journal)]
    return Explanation(
        f"untile({getattr(function, '__name__', type(function).__name__)})",
        [
            *(("missed", text) for text in _misses(trace, flops)),
            *(_largest_first(fates) or [("tiles", "none")]),
            ("FLOPs", f"{_flops(before):,.0f} before, {flops:,.0f} after"),
            ("temporaries", f"{_temporaries(before)} before, {_temporaries(after)} after"),
        ],
        [],
    )


def _flops(traced: jax.stages.Traced) -> float:
    return work.flops(pruned(traced.jaxpr).eqns)


def _temporaries(traced: jax.stages.Traced) -> str:
    memory: Any = traced.lower().compile().memory_analysis()
    return byte_size(memory.temp_size_in_bytes)


def _misses(trace: Callable[[api.Observer], jax.stages.Traced], flops: float) -> Iterator[str]:
    """What each obstacle costs if it is the only one left, the dearest first."""

    def count(**wishes: Any) -> float:
        return _flops(trace(api.Observer(True, {"interpreter": partial(Wishful, **wishes)})))

    met: dict[Obstacle, equations.Source] = {}
    if (fewest := count(met=met)) >= (1 - _SMALL_SAVING) * flops:
        return
    costs = {obstacle: min(count(standing=obstacle), flops) - fewest for obstacle in met}
    for obstacle in sorted(met, key=costs.__getitem__, reverse=True):
        if (share := costs[obstacle] / flops) > _SMALL_SAVING:
            place = f"{obstacle.cause}, at {_line(met[obstacle])}"
            yield f"up to {share:.0%} of the FLOPs that are left: {place}. {obstacle.advice}"


def _fates(journal: Journal) -> Iterator[_Fate]:
    """Those of the tiles that are worth listing."""
    for tile, built in journal.tiles.items():
        small, large = tile.eqn.invars[0].aval, tile.eqn.outvars[0].aval
        # JAX's functions broadcast inside, as `jnp.where` does. The user wrote no tile there.
        if built is not None and built.site is tile.site:
            continue
        # Broadcast scalars are everywhere, so only a direct one that was removed is listed.
        if small.shape or (built is None and journal.gains and tile.site is tile.eqn.source_info):
            fate = _PAIRED if tile in journal.paired and built is None else _fate(built)
            size = equations.elements(large.shape) if small.shape else 0
            if is_kind(large.dtype, np.integer) and size:  # Tokens count as their embeddings do.
                size = max(size, journal.reach.get(tile, 0))
            text = f"{type_of(small)} to {type_of(large)}: {fate}"
            yield _Fate(size, _line(tile.site), text, built is None)


def _largest_first(fates: list[_Fate]) -> list[tuple[str, str]]:
    counts = collections.Counter(fates)
    ranked = sorted(counts, key=lambda fate: fate.size * counts[fate], reverse=True)
    least = _SMALL_TILE * max((fate.size * n for fate, n in counts.items()), default=0)
    shown = [fate for fate in ranked[:_MOST_LINES] if fate.size * counts[fate] >= least]
    facts = [(x.line, x.text + f" ({counts[x]} times)" * (counts[x] > 1)) for x in shown]
    if rest := [fate.is_removed for fate in fates if fate not in shown]:
        facts.append(("smaller tiles", f"{sum(rest)} removed, {len(rest) - sum(rest)} built"))
    return facts


def _fate(built: Built | None) -> str:
    if built is None:
        return "removed"
    if built.site is None:
        return "built, since it is a result"
    why = ", where removing it would not pay" if built.unprofitable else ""
    return f"built for {built.op} at {_line(built.site)}{why}"


def _line(site: equations.Source) -> str:
    """The innermost line that is the user's own, and the line of any library that it called."""
    frames = [frame for frame in equations.frames(site) if not is_in_library(frame[0])]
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
