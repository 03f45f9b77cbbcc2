"""Parts of error messages."""

import difflib
import reprlib
from collections.abc import Collection

_brief = reprlib.Repr()
_brief.maxlist = _brief.maxtuple = 12
_brief.maxother, _brief.maxlevel = 80, 4
brief = _brief.repr  # Quotes a value in a message, however long the value is.


def unknown_name(what: str, name: str, known: Collection[str]) -> str:
    """Suggests the nearest known names, or else lists them."""
    if nearest := difflib.get_close_matches(name.lower(), known):
        return f"unknown {what} {name!r}. Did you mean {' or '.join(nearest)}?"
    return f"unknown {what} {name!r}. Choose from {', '.join(known)}."
