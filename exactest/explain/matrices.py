"""Formulas with matrices. A matrix of one entry is that entry, so one text serves both."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from exactest.errors import DerivationError
from exactest.exact.projection import project
from exactest.explain.formula import Exact, Formula, Quotient, Rank, formula
from exactest.explain.judge import Judge
from exactest.explain.styles import Style, ends

MOST_SHOWN_ROWS = 6


@dataclass(frozen=True, repr=False)
class Grid(Formula):
    """A matrix of formulas or expressions. A large one shows its corners."""

    rows: tuple[tuple[Any, ...], ...]

    def written(self, style: Style) -> str:
        def cell(row: int | None, column: int | None) -> str:
            if row is None or column is None:
                return style.dots if row is not None else style.dots.replace("cdots", "vdots")
            return formula(self.rows[row][column]).written(style)

        down, across = (ends(len(side), MOST_SHOWN_ROWS) for side in (self.rows, self.rows[0]))
        return style.matrix([[cell(row, column) for column in across] for row in down])

    def value(self, judge: Judge) -> Any:
        return sp.ImmutableMatrix([[formula(e).value(judge) for e in row] for row in self.rows])


@dataclass(frozen=True, repr=False)
class Transposed(Formula):
    """The transpose of a matrix."""

    inner: Formula
    rank = Rank.POWER

    def written(self, style: Style) -> str:
        inner = self.inner.within(style, Rank.ATOM)
        return (
            inner
            if isinstance(self.inner, Exact) and not self.inner.expr.is_Matrix
            else style.power(inner, "T")
        )

    def value(self, judge: Judge) -> Any:
        inner = self.inner.value(judge)
        return inner.T if inner.is_Matrix else inner


@dataclass(frozen=True, repr=False)
class Inverse(Formula):
    """The inverse of a Gram matrix."""

    inner: Formula
    rank = Rank.POWER

    def written(self, style: Style) -> str:
        return style.power(self.inner.within(style, Rank.ATOM), "-1")

    def value(self, judge: Judge) -> Any:
        inner = self.inner.value(judge)
        if not inner.is_Matrix:
            return 1 / inner
        projection = project(inner.tolist(), [])
        if projection.redundant or not judge.agree(inner, inner.T):
            raise DerivationError(f"{self.inner} is not a Gram matrix with an inverse.")
        return sp.ImmutableMatrix(projection.inverse)


def grid(rows: Iterable[Iterable[Any]]) -> Formula:
    """A matrix, or its one entry."""
    entries = tuple(map(tuple, rows))
    return formula(entries[0][0]) if len(entries) == len(entries[0]) == 1 else Grid(entries)


def column(entries: Iterable[Any]) -> Formula:
    """A column, or its one entry."""
    return grid([entry] for entry in entries)


def over(top: Formula, bottom: Formula, size: int) -> Formula:
    """`top` times the inverse of a Gram matrix of some size: a fraction if the size is 1."""
    return Quotient(top, bottom) if size == 1 else top * Inverse(bottom)


def trace(matrix: Any) -> Any:
    """The trace of a SymPy matrix; a scalar is its own."""
    return matrix.trace() if matrix.is_Matrix else matrix


def picked(rows: Sequence[Sequence[Any]], down: Iterable[int], across: Sequence[int]) -> list[Any]:
    """Some rows and columns of a matrix."""
    return [[rows[row][place] for place in across] for row in down]
