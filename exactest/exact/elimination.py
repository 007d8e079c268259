"""Fraction-free Gaussian elimination down the diagonal, on polynomial entries."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import isqrt

import sympy as sp
from flint import fmpq_mat

from exactest.exact.field import MAX_TERMS, Field, Polynomial, TooManyTerms, multiply
from exactest.exact.values import to_flint
from exactest.exact.zero import is_zero, sign

Rows = list[list[Polynomial]]

# Validity in symbols is assumed when it is costly to decide.
_MAX_VALIDITY_TERMS = 300


def vanishes(field: Field, polynomial: Polynomial) -> bool:
    """The zero test, on a polynomial."""
    if polynomial.is_constant() or field.is_free:
        return bool(polynomial.is_zero())
    if field.has_only_roots_of_primes:
        return bool(field.reduced(polynomial, field.one)[0].is_zero())
    return is_zero(field.lower(polynomial))


def eliminate(field: Field, rows: Rows, max_terms: int = MAX_TERMS) -> Iterator[tuple[int, bool]]:
    """Bareiss elimination in place. Yields each row when it is final, and if it has a pivot.

    A row whose pivot is zero is passed over. Each pivot is a principal minor.
    """
    previous = field.one
    for index, row in enumerate(rows):
        pivot = row[index]
        usable = not vanishes(field, pivot)
        yield index, usable
        if not usable:
            continue
        for below in rows[index + 1 :]:
            lead = below[index]
            for column in range(index + 1, len(row)):
                kept = multiply(pivot, below[column], 10 * max_terms)
                below[column] = (kept - multiply(lead, row[column], 10 * max_terms)) / previous
        previous = pivot


def back_substitute(rows: Rows, kept: Sequence[int], column: int) -> list[Polynomial]:
    """The solution for one right-hand side, times the last pivot."""
    solved: dict[int, Polynomial] = {}
    for index in reversed(kept):
        row = rows[index]
        total = row[column] * rows[kept[-1]][kept[-1]]
        for later, value in solved.items():
            total -= row[later] * value
        solved[index] = total / row[index]
    return [solved[index] for index in kept]


def is_indefinite(entries: Sequence[sp.Expr]) -> bool:
    """Whether a symmetric matrix, listed row by row, is proved not positive semidefinite."""
    size = isqrt(len(entries))
    if all(entry.is_Rational for entry in entries):
        # No eigenvalue is negative exactly when none of these coefficients is.
        negated = -fmpq_mat(size, size, list(map(to_flint, entries)))
        return any(coefficient < 0 for coefficient in negated.charpoly().coeffs())
    try:
        field = Field(entries)
        tops, bottom = field.over_common_denominator([field.lift(entry) for entry in entries])
        # Scaling by a square keeps every sign.
        rows = [[top * bottom for top in tops[i * size : (i + 1) * size]] for i in range(size)]
        for index, usable in eliminate(field, rows, _MAX_VALIDITY_TERMS):
            row = rows[index]
            if usable and _sign(field, row[index]) == -1:
                return True
            for column in range(index + 1, 0 if usable else size):
                # A pivot of zero forces its whole row to be zero.
                if _sign(field, row[column]):
                    return True
    except TooManyTerms:
        pass
    return False


def _sign(field: Field, polynomial: Polynomial) -> int | None:
    coefficients = polynomial.coeffs()
    if polynomial.is_constant():
        return (1 if coefficients[0] > 0 else -1) if coefficients else 0
    if field.is_free and min(coefficients) < 0 < max(coefficients):
        return None
    return sign(field.lower(polynomial)) if len(polynomial) <= _MAX_VALIDITY_TERMS else None
