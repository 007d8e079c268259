"""Finding the column that a name means, whatever its letter case and padding."""

from __future__ import annotations

import difflib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

from exactest.data.chunk import quoted
from exactest.errors import DataError

_MOST_LISTED = 12


def folded(name: str) -> str:
    """A name without the differences that saving or retyping a file brings."""
    return " ".join(unicodedata.normalize("NFKC", name).replace("\ufeff", "").casefold().split())


def locate(wanted: Iterable[str], header: Sequence[str]) -> dict[str, int]:
    """The position of each wanted name. An exact match beats one in another letter case."""
    similar = defaultdict(list)
    for position, name in enumerate(header):
        similar[folded(name)].append(position)
    owners: dict[int, str] = {}
    for name in wanted:
        near = similar[folded(name)]
        found = [position for position in near if header[position].strip() == name] or near
        if not found:
            raise no_such_column(name, header)
        if found[1:]:
            numbers = " and ".join(str(position + 1) for position in found)
            raise DataError(f"Columns {numbers} are all named {name!r}. Rename all but one.")
        if owners.setdefault(found[0], name) != name:
            raise DataError(
                f"{owners[found[0]]!r} and {name!r} both match the column "
                f"{header[found[0]]!r}. Spell it in one way."
            )
    return {name: position for position, name in owners.items()}


def no_such_column(name: str, header: Sequence[str], where: str = "The data") -> DataError:
    """The error for a name that is not in a header."""
    names = [entry.strip() for entry in header if entry.strip()]
    close = difflib.get_close_matches(name[:100], [entry[:100] for entry in names[:2000]], n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    listed = ", ".join(map(quoted, names[:_MOST_LISTED])) + ", ..." * (len(names) > _MOST_LISTED)
    return DataError(f"{where} has no column {quoted(name)}.{hint} It has: {listed or 'none'}.")
