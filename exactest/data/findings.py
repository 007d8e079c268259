"""What the cells so far have shown about each column. Later chunks must agree with it."""

from __future__ import annotations

from dataclasses import dataclass, field

from exactest.errors import DataError

KIND, DECIMAL_MARK, GROUPING, SYMBOL, DATE_ORDER = "kind", "mark", "grouping", "symbol", "order"
NUMBERS, TEXT, DATES, TIMES = "numbers", "text", "dates", "times"
PLAIN = "plain values"

_FIXES = {
    KIND: "Mend the cell, list it in na_values= if it marks a gap, or write C({column}) to make "
    "every value a category.",
    DECIMAL_MARK: "Use one decimal mark in the column.",
    SYMBOL: "Give the whole column one unit.",
    DATE_ORDER: "Write the dates in one way, such as 2024-01-31.",
}


@dataclass
class Findings:
    """For a column and an aspect of it, the value that was found and a cell that shows it."""

    _known: dict[tuple[str, str], tuple[str, str]] = field(default_factory=dict)

    def get(self, column: str, aspect: str) -> str | None:
        """What was found, if anything."""
        found = self._known.get((column, aspect))
        return found[0] if found else None

    def note(self, column: str, aspect: str, value: str, cell: str) -> None:
        """Record what a cell shows, and refuse it if an earlier cell showed otherwise."""
        earlier, witness = self._known.setdefault((column, aspect), (value, cell))
        if earlier != value:
            raise DataError(
                f"Column {column!r} has {cell}, among {earlier} such as {witness}. "
                + _FIXES[aspect].format(column=column)
            )

    def columns(self, aspect: str, value: str) -> list[str]:
        """The columns of which this was found."""
        return [c for (c, a), (v, _) in self._known.items() if (a, v) == (aspect, value)]

    def kinds(self) -> Findings:
        """What must hold in another file too. That may write its numbers and dates otherwise."""
        return Findings(
            {key: found for key, found in self._known.items() if key[1] in (KIND, SYMBOL)}
        )

    def check_against(self, other: Findings) -> None:
        """Refuse, say, numbers in a column that held dates in other data."""
        other.kinds() + self.kinds()

    def __add__(self, other: Findings) -> Findings:
        merged = Findings(dict(self._known))
        for (column, aspect), (value, cell) in other._known.items():
            merged.note(column, aspect, value, cell)
        return merged
