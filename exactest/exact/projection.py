"""The one projection routine: from a Gram matrix of any source to a frozen record."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import sympy as sp
from flint import fmpq_mat

from exactest.exact.elimination import back_substitute, eliminate
from exactest.exact.field import Field, TooManyTerms
from exactest.exact.forms import tidy, written
from exactest.exact.values import from_flint, ratio, to_expr, to_flint
from exactest.exact.zero import is_zero

Entries = Sequence[Sequence[int | sp.Expr]]
Table = tuple[tuple[sp.Expr, ...], ...]

# With more constants than this, multiplying out is slow and gives pages of terms.
_MAX_EXPANDED_CONSTANTS = 4


class Direction(NamedTuple):
    """One step of Gram-Schmidt: what is left of a term after the earlier ones."""

    term: int
    combination: tuple[sp.Expr, ...]
    """Its coefficient on each term."""
    square: sp.Expr
    """Its inner product with itself: the pivot."""
    gains: tuple[sp.Expr, ...]
    """The coefficient of each target on it."""


def project(gram: Entries, cross: Entries) -> Projection:
    """Project targets on the span of some terms, given only inner products.

    `gram[i][j]` is <term i, term j>, and `cross[t][i]` is <target t, term i>. A term in the span
    of the earlier ones is redundant, and gets the coefficient 0.

    >>> project([[2, 4], [4, 8]], [[1, 2]]).coefficients
    ((1/2, 0),)
    """
    if _all_rational(gram) and _all_rational(cross):
        return _Rational(gram, cross)
    return _Symbolic(gram, cross)


class Projection(ABC):
    """The record of a projection. What the answer does not need is computed on demand."""

    gram: Entries
    cross: Entries
    kept: tuple[int, ...]

    @property
    def redundant(self) -> tuple[int, ...]:
        """The terms that add nothing to the earlier ones."""
        kept = set(self.kept)
        return tuple(index for index in range(len(self.gram)) if index not in kept)

    @property
    @abstractmethod
    def coefficients(self) -> Table:
        """For each target, its coefficient on each term."""

    @abstractmethod
    def remainders(self, totals: Entries, others: Entries) -> Table:
        """totals[t][k] - coefficients[t] . others[k], for each target t and each k."""

    @abstractmethod
    def _triangle(self) -> list[list[Any]]:
        """The kept rows of [gram | cross | identity] after elimination, each up to a scale."""

    @abstractmethod
    def _quotient(self, top: Any, bottom: Any) -> sp.Expr: ...

    @property
    def assumed_nonzero(self) -> tuple[sp.Expr, ...]:
        """The pivots that were divided by, and that some values of their symbols make zero."""
        return ()

    def errors(self, target_gram: Entries) -> Table:
        """The Gram matrix of the residuals, from that of the targets."""
        return self.remainders(target_gram, self.cross)

    @cached_property
    def inverse(self) -> Table:
        """The inverse of the Gram matrix of the kept terms."""
        identity = [[int(i == j) for j in self.kept] for i in self.kept]
        gram = [[self.gram[i][j] for j in self.kept] for i in self.kept]
        return project(gram, identity).coefficients

    @cached_property
    def directions(self) -> tuple[Direction, ...]:
        """Gram-Schmidt on the kept terms."""
        size, start = len(self.kept), len(self.kept) + len(self.cross)
        found = []
        for place, row in enumerate(self._triangle()):
            pivot, scale = row[place], row[start + place]
            combination = [self._quotient(entry, scale) for entry in row[start : start + place + 1]]
            gains = tuple(self._quotient(entry, pivot) for entry in row[size:start])
            square = self._quotient(pivot, scale)
            found.append(Direction(self.kept[place], self._spread(combination), square, gains))
        return tuple(found)

    def _spread(self, on_kept: Sequence[sp.Expr]) -> tuple[sp.Expr, ...]:
        placed = dict(zip(self.kept, on_kept, strict=False))
        return tuple(placed.get(index, sp.S.Zero) for index in range(len(self.gram)))

    def _augmented(self) -> list[list[int | sp.Expr]]:
        return [
            [self.gram[i][j] for j in self.kept]
            + [target[i] for target in self.cross]
            + [int(i == j) for j in self.kept]
            for i in self.kept
        ]


class _Rational(Projection):
    def __init__(self, gram: Entries, cross: Entries) -> None:
        self.gram, self.cross = gram, cross
        self.kept = tuple(range(len(gram)))
        matrix = _matrix(gram, self.kept)
        try:
            # With no right-hand side FLINT would not notice a singular matrix.
            self._solution = _solve(matrix, cross or [[1] * len(gram)], self.kept)
        except ZeroDivisionError:
            # In a Gram matrix, a column depends on earlier ones exactly when its term does.
            echelon, _, rank = matrix.numer_denom()[0].rref()
            self.kept = tuple(next(j for j in self.kept if echelon[i, j]) for i in range(rank))
            matrix = _matrix([gram[index] for index in self.kept], self.kept)
            self._solution = _solve(matrix, cross, self.kept)

    @cached_property
    def coefficients(self) -> Table:
        rows = self._solution.tolist()[: len(self.cross)]
        return tuple(self._spread([from_flint(entry) for entry in row]) for row in rows)

    def remainders(self, totals: Entries, others: Entries) -> Table:
        if not (_all_rational(totals) and _all_rational(others)):
            return _symbolic_remainders(self.coefficients, totals, others)
        explained = self._solution * _matrix(others, self.kept).transpose()
        left = _matrix(totals, range(len(others))) - explained
        return tuple(tuple(map(from_flint, row)) for row in left.tolist())

    def _triangle(self) -> list[list[Any]]:
        if not self.kept:
            return []
        rows = self._augmented()
        integers, _ = _matrix(rows, range(len(rows[0]))).numer_denom()
        return list(integers.fflu()[3].tolist())

    def _quotient(self, top: Any, bottom: Any) -> sp.Expr:
        return ratio(top, bottom)


class _Symbolic(Projection):
    def __init__(self, gram: Entries, cross: Entries, also: Sequence[sp.Expr] = ()) -> None:
        self.gram, self.cross = gram, cross
        rows = [[*map(to_expr, row), *(to_expr(t[i]) for t in cross)] for i, row in enumerate(gram)]
        self._field = _field_for([*_flatten(rows), *also], _flatten(gram))
        self._rows, self._scales = self._cleared(rows)
        self.kept = tuple(index for index, usable in eliminate(self._field, self._rows) if usable)

    def _cleared(self, rows: Entries) -> tuple[list[list[Any]], list[Any]]:
        field = self._field
        lifted = [[field.lift(to_expr(entry)) for entry in row] for row in rows]
        cleared = [field.over_common_denominator(row) for row in lifted]
        return [tops for tops, _ in cleared], [scale for _, scale in cleared]

    @cached_property
    def _numerators(self) -> list[list[Any]]:
        columns = range(len(self.gram), len(self.gram) + len(self.cross))
        return [back_substitute(self._rows, self.kept, column) for column in columns]

    @property
    def _determinant(self) -> Any:
        return self._rows[self.kept[-1]][self.kept[-1]] if self.kept else self._field.one

    @cached_property
    def coefficients(self) -> Table:
        return tuple(
            self._spread([self._quotient(top, self._determinant) for top in tops])
            for tops in self._numerators
        )

    def remainders(self, totals: Entries, others: Entries) -> Table:
        # The new entries may bring new generators, and eliminating again costs less than
        # coming back from SymPy with the coefficients.
        wider = _Symbolic(self.gram, self.cross, _flatten(totals) + _flatten(others))
        return tuple(
            tuple(
                wider._remainder(t, total, other) for total, other in zip(row, others, strict=True)
            )
            for t, row in enumerate(totals)
        )

    def _remainder(self, target: int, total: Any, other: Sequence[Any]) -> sp.Expr:
        ((left, *weights),), (bottom,) = self._cleared([[total, *(other[i] for i in self.kept)]])
        left *= self._determinant
        for top, weight in zip(self._numerators[target], weights, strict=True):
            left -= top * weight
        remainder = self._quotient(left, bottom * self._determinant)
        return sp.S.Zero if remainder.is_number and is_zero(remainder) else remainder

    @cached_property
    def assumed_nonzero(self) -> tuple[sp.Expr, ...]:
        field, found = self._field, []
        previous = field.one
        for index in self.kept:
            minor = self._rows[index][index]
            top, _ = field.reduced(minor, previous * self._scales[index])
            previous = minor
            pivot = written(field, top.primitive()[1], field.one)
            pivot = -pivot if pivot.is_Mul and pivot.as_coeff_Mul()[0] < 0 else pivot
            if not pivot.is_number and pivot not in found:
                found.append(pivot)
        return tuple(found)

    def _triangle(self) -> list[list[Any]]:
        rows, _ = self._cleared(self._augmented())
        list(eliminate(self._field, rows))
        return rows

    def _quotient(self, top: Any, bottom: Any) -> sp.Expr:
        return written(self._field, top, bottom)


def _field_for(entries: list[sp.Expr], pivots: list[sp.Expr]) -> Field:
    """A field for a system, in which long sums of constants stay as they are."""
    try:
        field = Field(entries)
        if Field(pivots).constant_count <= _MAX_EXPANDED_CONSTANTS:
            for entry in entries:
                field.lift(entry)
            return field
    except TooManyTerms:
        pass
    return Field(entries, whole=_constant_sums(entries))


def _constant_sums(entries: list[sp.Expr]) -> set[sp.Expr]:
    found = set()
    for entry in entries:
        walk = sp.preorder_traversal(entry)
        for node in walk:
            if node.is_Add and node.is_number:
                found.add(node)
                walk.skip()
    return found


def _symbolic_remainders(coefficients: Table, totals: Entries, others: Entries) -> Table:
    return tuple(
        tuple(
            tidy(total - sp.Add(*(c * entry for c, entry in zip(row, other, strict=True))))
            for total, other in zip(row_totals, others, strict=True)
        )
        for row, row_totals in zip(coefficients, totals, strict=True)
    )


def _flatten(entries: Entries) -> list[sp.Expr]:
    return [to_expr(entry) for row in entries for entry in row]


def _all_rational(entries: Entries) -> bool:
    return all(isinstance(e, int) or e.is_Rational for row in entries for e in row)


def _matrix(rows: Entries, columns: Sequence[int]) -> fmpq_mat:
    picked = [row[column] for row in rows for column in columns]
    entries = [e if isinstance(e, int) else to_flint(e) for e in picked]
    return fmpq_mat(len(rows), len(columns), entries)


def _solve(gram: fmpq_mat, cross: Entries, kept: Sequence[int]) -> fmpq_mat:
    right = _matrix(cross, kept)
    return gram.solve(right.transpose()).transpose() if kept and cross else right
