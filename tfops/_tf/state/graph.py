"""What TensorFlow 1 keeps in its default graph: variables by name, and the scopes that are taken.

There, the Python code of a model runs once. Here it runs again for each trace of a function and
each iteration of a loop, and must then find the variables that it made, under the same names.
"""

import collections
import contextlib
import contextvars
import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any


class Graph:
    """Holds the variables that are `named`, and the `taken` scopes, which a new one must avoid."""

    def __init__(self) -> None:
        self.named: dict[str, Any] = {}
        self.taken: frozenset[str] = frozenset()
        self.collections: dict[str, list[Any]] = collections.defaultdict(list)
        self.root: Any = None  # The outermost variable scope, once it has been asked for.


@dataclasses.dataclass
class _Run:
    """One run of some code, which may get each variable that it has `made` once more."""

    made: set[str]
    is_first_seen: bool = False  # Whether the run that made the variables was not watched.
    claimed: set[str] = dataclasses.field(default_factory=set)
    next_scopes: dict[str, str] = dataclasses.field(default_factory=dict)


_default = Graph()
_runs = contextvars.ContextVar[tuple[_Run, ...]]("runs", default=())
open_scope = contextvars.ContextVar[Any]("open_scope", default=None)


def default() -> Graph:
    return _default


def reset() -> None:
    global _default
    _default = Graph()


def is_naming() -> bool:
    """Whether the names that code gets depend on what is around it, which a program would miss."""
    return open_scope.get() is not None or any(run.is_first_seen for run in _runs.get())


def unique_scope(stem: str) -> str:
    """`stem`, with a number after it if need be."""
    names = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(1)))
    name, following = itertools.islice((x for x in names if x not in _default.taken), 2)
    for run in _runs.get():
        run.next_scopes[stem] = following
    return name


def is_own(name: str) -> bool:
    """Whether the running code made this variable in an earlier run, and has yet to get it."""
    return any(name in run.made and name not in run.claimed for run in _runs.get())


def claim(name: str) -> None:
    for run in _runs.get():
        run.made.add(name)
        run.claimed.add(name)


@contextlib.contextmanager
def _running(run: _Run, taken: frozenset[str]) -> Iterator[None]:
    graph, token = _default, _runs.set((*_runs.get(), run))
    before, graph.taken = graph.taken, taken
    try:
        yield
    finally:
        _runs.reset(token)
        graph.taken |= before


class Replay:
    """Lets a piece of code that runs again get the names and the variables of its first run."""

    def __init__(self) -> None:
        self._made: set[str] = set()
        self._starts: dict[str, frozenset[str]] = {}  # By the scope that the code ran in.

    def run(self) -> contextlib.AbstractContextManager[None]:
        start = self._starts.setdefault(getattr(open_scope.get(), "name", ""), _default.taken)
        return _running(_Run(self._made), start)


def replayed(body: Callable[..., Any]) -> Callable[..., Any]:
    """`body`, whose calls all share one `Replay`."""
    replay = Replay()

    @functools.wraps(body, updated=())
    def run(*args: Any, **kwargs: Any) -> Any:
        with replay.run():
            return body(*args, **kwargs)

    return run


@contextlib.contextmanager
def rebuilding(variables: Iterable[Any]) -> Iterator[None]:
    """Runs code as in a new graph, in which `variables` are waiting for it."""
    given = {*map(id, variables)}
    run = _Run({name for name, x in _default.named.items() if id(x) in given}, is_first_seen=True)
    with _running(run, frozenset()):
        yield
    unused = run.made - run.claimed
    for stem, following in run.next_scopes.items():
        if any(name.startswith(f"{following}/") for name in unused):
            raise ValueError(
                f"purify: the function opens a scope with the default name {stem!r}, and does not "
                f"use the variables in {following!r}, so it is unclear which are its own. Name the "
                "scope, or wrap the model in tf.compat.v1.make_template."
            )
