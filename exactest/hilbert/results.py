"""Read-only containers that print well in a terminal and as mathematics in Jupyter."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.errors import ExactestError
from exactest.exact.printing import latex, text
from exactest.exact.reading import check_beside_data, read
from exactest.exact.zero import is_zero

# A longer table shows its two ends.
_SHOWN_ROWS = 40


def shown(rows: Sequence[Any]) -> list[Any]:
    """Some rows, with None in place of the middle of a long run."""
    half = _SHOWN_ROWS // 2
    return list(rows) if len(rows) <= _SHOWN_ROWS else [*rows[:half], None, *rows[-half:]]


def text_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Aligned columns."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in (header, *rows))
    return "\n".join(lines)


def latex_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """An array of mathematics, for a notebook."""
    body = r" \\[8pt] ".join(" & ".join(rf"\displaystyle {cell}" for cell in row) for row in rows)
    top = " & ".join(header)
    return rf"\begin{{array}}{{{'l' * len(header)}}} {top} \\ \hline {body} \end{{array}}"


def displayed(*lines: str) -> str:
    """Lines of mathematics as a notebook's output."""
    joined = r" \\[6pt] ".join(rf"\displaystyle {line}" for line in lines)
    return (
        rf"$\displaystyle {lines[0]}$"
        if len(lines) == 1
        else rf"$\begin{{array}}{{l}} {joined} \end{{array}}$"
    )


def condition_lines(conditions: Sequence[Boolean], as_latex: bool) -> list[str]:
    """The line that says under what a result holds, if there are conditions."""
    if not conditions:
        return []
    if as_latex:
        return [r"\text{provided that } " + r",\; ".join(map(latex, conditions))]
    words = (
        f"{text(c.lhs)} != {text(c.rhs)}" if isinstance(c, sp.Ne) else text(c) for c in conditions
    )
    return ["provided that " + ", ".join(words)]


class Table(Mapping[Any, Any]):
    """A read-only mapping with exact keys, which may be looked up as 2, 0.5 or "1/2"."""

    def __init__(
        self,
        entries: Iterable[tuple[Any, Any]],
        header: tuple[str, str],
        variables: Sequence[sp.Expr] = (),
    ) -> None:
        """The keys may be the values of some `variables`."""
        self._entries, self._header, self.variables = dict(entries), header, tuple(variables)

    def __getitem__(self, key: Any) -> Any:
        if type(key) is int and key in self._entries:
            return self._entries[key]
        check_beside_data(key if isinstance(key, tuple | sp.Tuple) else [key], self.variables)
        try:
            exact = tuple(map(read, key)) if isinstance(key, tuple | sp.Tuple) else read(key)
        except ExactestError:
            raise KeyError(key) from None
        if exact in self._entries:
            return self._entries[exact]
        if isinstance(exact, sp.Expr) and exact.is_number:
            for other, value in self._entries.items():
                is_other_spelling = isinstance(other, sp.Expr) and not (
                    other.is_Rational and exact.is_Rational
                )
                if is_other_spelling and other.is_number and is_zero(other - exact):
                    return value
        raise KeyError(key)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def items(self) -> Any:
        return self._entries.items()

    def values(self) -> Any:
        return self._entries.values()

    def __repr__(self) -> str:
        rows = shown(list(self.items()))
        return "{" + ", ".join(f"{text(r[0])}: {text(r[1])}" if r else "..." for r in rows) + "}"

    def _repr_latex_(self) -> str:
        rows = [
            list(map(latex, row)) if row else [r"\vdots"] * 2 for row in shown(list(self.items()))
        ]
        return displayed(latex_table([rf"\text{{{word}}}" for word in self._header], rows))


class Distribution(Table):
    """A probability mass function: each value that can occur, in order, and its probability."""

    def __init__(self, entries: Iterable[tuple[Any, Any]], variables: Sequence[sp.Expr]) -> None:
        super().__init__(entries, ("value", "probability"), variables)

    def plot(self, ax: Any = None) -> Any:
        """Draw the law of one variable or of two, and return the Matplotlib axes."""
        from exactest.hilbert.pictures import plot_distribution  # Loaded on first use.

        return plot_distribution(self, ax)


class Basis(tuple[Any, ...]):
    """Orthogonal random variables, which are so under their `conditions`."""

    conditions: tuple[Boolean, ...]
    """What the parameters must meet."""
    redundant: tuple[Any, ...]
    """The inputs that added nothing to the earlier ones, and were left out."""

    def __new__(
        cls, items: Iterable[Any], conditions: Sequence[Boolean] = (), redundant: Sequence[Any] = ()
    ) -> Self:
        self = super().__new__(cls, items)
        self.conditions, self.redundant = tuple(conditions), tuple(redundant)
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | tuple) and list(self) == list(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__

    def __repr__(self) -> str:
        return "\n".join([text(list(self)), *condition_lines(self.conditions, False)])

    def _repr_latex_(self) -> str:
        return displayed(latex(list(self)), *condition_lines(self.conditions, True))
