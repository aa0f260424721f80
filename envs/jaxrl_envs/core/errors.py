"""The error that a user's mistake raises."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A mistake in a name, setting or file. The message names the cause."""


def some(items: Iterable[object], most: int = 5) -> str:
    """The first few items, for a message."""
    names = list(map(str, items))
    return "; ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def unknown(what: str, name: object, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among `choices`, suggesting the nearest."""
    known = sorted(choices)
    nearest = difflib.get_close_matches(str(name).lower(), known, n=1, cutoff=0.5)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"Unknown {what} {name!r}.{hint} Choices: {', '.join(known) or 'none'}.")
