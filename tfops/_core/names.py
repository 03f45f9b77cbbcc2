"""The message for a mistyped name."""

import difflib
from collections.abc import Collection


def unknown_name(what: str, name: str, known: Collection[str]) -> str:
    """Suggests the nearest known names, or else lists them."""
    if nearest := difflib.get_close_matches(name.lower(), known):
        return f"unknown {what} {name!r}. Did you mean {' or '.join(nearest)}?"
    return f"unknown {what} {name!r}. Choose from {', '.join(known)}."
