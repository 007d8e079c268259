"""Exact eigenvalues and orthogonal eigenvectors of a symmetric matrix."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import add
from typing import NamedTuple

import sympy as sp

from exactest.errors import LimitError, NoClosedFormError
from exactest.exact.deadline import attempt
from exactest.exact.forms import tidy
from exactest.exact.radicals import root
from exactest.exact.zero import in_order, is_zero

MAX_SPECTRAL_SIZE = 20

Square = list[list[sp.Poly]]


class Eigenvector(NamedTuple):
    """An eigenvalue, a vector for it, and the vector's squared length."""

    value: sp.Expr
    vector: tuple[sp.Expr, ...]
    square: sp.Expr


def eigenvectors(matrix: Sequence[Sequence[sp.Expr]]) -> list[Eigenvector]:
    """An orthogonal basis of eigenvectors, the largest eigenvalue first."""
    if len(matrix) > MAX_SPECTRAL_SIZE:
        raise LimitError(
            f"Spectral whitening takes up to {MAX_SPECTRAL_SIZE} variables. Use Gram-Schmidt."
        )
    found = attempt(lambda: list(_eigenvectors(sp.Matrix(matrix))), seconds=15)
    if found is None or len(found) != len(matrix):
        raise NoClosedFormError(
            "No closed form was found for the eigenvalues of this covariance matrix. Give its "
            'symbols rational values, or use method="gram-schmidt".'
        )
    order = in_order({each.value for each in found})[::-1]
    return sorted(found, key=lambda each: order.index(each.value))


def _eigenvectors(matrix: sp.Matrix) -> Iterator[Eigenvector]:
    x = sp.Dummy("x")
    characteristic = matrix.charpoly(x)
    characteristic = characteristic.as_expr().subs(characteristic.gen, x)
    options = {"extension": True} if not matrix.free_symbols else {}
    factors = [sp.Poly(f, x).to_field() for f, _ in sp.factor_list(characteristic, x, **options)[1]]
    factors = [factor for factor in factors if factor.degree() > 0]
    minimal = sp.prod(factors)
    for factor in factors:
        vectors = list(_orthogonal_columns(_projector(matrix, minimal, factor), factor))
        for value in _roots(factor):
            for vector in vectors:
                square = reduce(add, (entry * entry for entry in vector)).rem(factor)
                *entries, length = (tidy(p.as_expr().subs(x, value)) for p in (*vector, square))
                if not is_zero(length):
                    yield Eigenvector(value, tuple(entries), length)


def _projector(matrix: sp.Matrix, minimal: sp.Poly, factor: sp.Poly) -> Square:
    """minimal(matrix)/(matrix - x), for x a root of the factor: it maps onto x's eigenspace."""
    x, size = factor.gen, matrix.rows
    coefficients, carried = [], sp.Poly(0, x)
    for coefficient in minimal.all_coeffs()[:-1]:
        carried = (carried * sp.Poly(x, x) + coefficient).rem(factor)
        coefficients.append(carried)
    total, power = [[sp.Poly(0, x)] * size for _ in range(size)], sp.eye(size)
    for coefficient in reversed(coefficients):
        total = [
            [total[i][j] + coefficient * power[i, j] for j in range(size)] for i in range(size)
        ]
        power = (power * matrix).expand()
    return total


def _orthogonal_columns(projector: Square, factor: sp.Poly) -> Iterator[list[sp.Poly]]:
    for place in range(len(projector)):
        column = projector[place]
        if column[place].is_zero:
            continue
        inverse = column[place].invert(factor)
        unit = [(entry * inverse).rem(factor) for entry in column]
        yield unit
        # What is left maps onto the part of the eigenspace that is orthogonal to this column.
        projector = [
            [(entry - mine * theirs).rem(factor) for entry, theirs in zip(row, unit, strict=True)]
            for row, mine in zip(projector, column, strict=True)
        ]


def _roots(factor: sp.Poly) -> list[sp.Expr]:
    coefficients = factor.monic().all_coeffs()
    if factor.degree() == 1:
        return [tidy(-coefficients[1])]
    if factor.degree() == 2:
        middle = -coefficients[1] / 2
        return [tidy(middle + side * root(tidy(middle**2 - coefficients[2]))) for side in (1, -1)]
    if not all(coefficient.is_Rational for coefficient in coefficients):
        return []
    return list(sp.Poly(coefficients, sp.Symbol("x")).all_roots(radicals=False))
