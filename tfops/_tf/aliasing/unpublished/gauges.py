"""`tensorflow.python.eager.monitoring`, in which libraries note that they were used."""

import collections
from typing import Any

__all__ = ["BoolGauge"]


class _Cell:
    _value = False

    def set(self, value: bool) -> None:
        self._value = value

    def value(self) -> bool:
        return self._value


class BoolGauge:
    """Keeps a flag for each tuple of labels. Nothing reports them."""

    def __init__(self, name: str, description: str, *labels: str) -> None:
        self._cells: dict[Any, _Cell] = collections.defaultdict(_Cell)

    def get_cell(self, *labels: str) -> _Cell:
        return self._cells[labels]
