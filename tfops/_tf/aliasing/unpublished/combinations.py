"""The decorators with which TensorFlow's tests run in several modes and under several strategies.

There is one mode here, the eager one, and one strategy. The other cases are skipped.
"""

import functools
import inspect
import itertools
import re
from collections.abc import Callable
from typing import Any

from tfops._tf.aliasing.placeholders import Placeholder
from tfops._tf.extras.strategies import Strategy

__all__ = """combine default_strategy generate run_all_in_graph_and_eager_modes
    run_in_graph_and_eager_modes run_v2_only times""".split()

Case = dict[str, Any]


class _DefaultStrategy(Strategy):
    def __repr__(self) -> str:
        return "Default"  # It becomes part of a test's name.


default_strategy = _DefaultStrategy()


def run_in_graph_and_eager_modes(func: Any = None, **options: Any) -> Any:
    """Leaves a test as it is, to run eagerly. The options are about the graph's session."""
    return run_in_graph_and_eager_modes if func is None else func


run_all_in_graph_and_eager_modes = run_v2_only = run_in_graph_and_eager_modes


def combine(**options: Any) -> list[Case]:
    """Every choice of one value for each option. An option that is no list has one value."""
    names = sorted(options)
    values = [options[x] if isinstance(options[x], list) else [options[x]] for x in names]
    return [dict(zip(names, choice, strict=True)) for choice in itertools.product(*values)]


def times(*combined: list[Case]) -> list[Case]:
    """Every choice of one case from each list, merged."""
    return [
        functools.reduce(lambda merged, case: dict(**merged, **case), choice)
        for choice in itertools.product(*combined)
    ]


def _name(case: Case, number: int) -> str:
    words = (
        re.sub(r"0x[\da-f]+", str(number), str(x)) for key in sorted(case) for x in (key, case[key])
    )
    return "_".join(["_test", *(re.sub(r"[\W_]", "", word) for word in words)])


def _in_eager_mode(test: Callable[..., Any]) -> Callable[..., Any]:
    takes_mode = "mode" in inspect.signature(test).parameters

    @functools.wraps(test)
    def run(self: Any, **case: Any) -> Any:
        if case.get("mode") == "graph":
            self.skipTest("tfops has no graph mode.")
        for value in case.values():
            if isinstance(value, Placeholder):
                self.skipTest(f"It needs {value!r}.")
        return test(self, **{key: x for key, x in case.items() if takes_mode or key != "mode"})

    return run


def generate(combinations: list[Case]) -> Callable[[Any], Any]:
    """A decorator that runs a test, or each test of a class, once for each case."""
    from absl.testing import parameterized

    named = [case | {"testcase_name": _name(case, at)} for at, case in enumerate(combinations)]

    def decorate(test: Any) -> Any:
        if not isinstance(test, type):
            return parameterized.named_parameters(*named)(_in_eager_mode(test))
        for name, member in list(vars(test).items()):
            if name.startswith("test") and inspect.isfunction(member):
                setattr(test, name, _in_eager_mode(member))
        return parameterized.named_parameters(*named)(test)

    return decorate
