"""How cells and files are to be read."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from exactest.errors import QueryError

GAP_MARKS = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null")
_CHOICES = {"missing": ("error", "drop"), "floats": ("decimal", "binary"), "decimal": (None, *".,")}


class Keywords(TypedDict, total=False):
    """The keywords of `regress` and `empirical` that say how to read data."""

    missing: str
    floats: str
    decimal: str | None
    date_format: str | None
    na_values: Sequence[str]
    encoding: str | None
    sheet: str | None


@dataclass(frozen=True)
class Options:
    """`Keywords`, checked and with their defaults."""

    missing: str = "error"
    floats: str = "decimal"
    decimal: str | None = None
    date_format: str | None = None
    na_values: Sequence[str] = GAP_MARKS
    encoding: str | None = None
    sheet: str | None = None
    labels: frozenset[str] = frozenset()
    """The columns inside C(...), where 1E2 may be a label."""

    def __post_init__(self) -> None:
        for option, choices in _CHOICES.items():
            if getattr(self, option) not in choices:
                allowed = " or ".join(f"{option}={choice!r}" for choice in choices if choice)
                raise QueryError(f"Pass {allowed}, not {getattr(self, option)!r}.")
        marks: Any = () if self.na_values is None else self.na_values
        marks = marks if isinstance(marks, Iterable) and not isinstance(marks, str) else [marks]
        object.__setattr__(self, "na_values", tuple(str(mark).strip() for mark in marks))

    def takes_plain_numbers(self, column: str) -> bool:
        """Whether a cell such as 1.5 or 20240131 means just that number."""
        return column not in self.labels and self.decimal is None and self.date_format is None


def read_options(keywords: Keywords) -> Options:
    """The options that some keywords give."""
    for unknown in sorted(set(keywords) - set(Keywords.__annotations__)):
        raise QueryError(
            f"There is no keyword {unknown}=. Use {', '.join(Keywords.__annotations__)}."
        )
    return Options(**keywords)
