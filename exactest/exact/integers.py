"""Matrices of long integers."""

from __future__ import annotations

from collections.abc import Sequence
from operator import mul

import sympy as sp
from flint import fmpq, fmpq_mat, fmpz_mat

from exactest.exact.values import ratio

Rows = Sequence[Sequence[int]]


def matrix_product(rows: Rows, others: Rows) -> list[list[int]]:
    """The inner product of each of `rows` with each of `others`.

    >>> matrix_product([[1, 2]], [[3, 4], [5, 6]])
    [[11, 17]]
    """
    product = fmpz_mat(list(rows)) * fmpz_mat(list(others)).transpose()
    return [[int(entry) for entry in row] for row in product.tolist()]


class ScaledInverse:
    """The inverse of an integer matrix, as integers over one denominator.

    Reducing every entry costs more than inverting, and standard errors need the diagonal only.
    """

    def __init__(self, matrix: Rows) -> None:
        self._top, self._bottom = fmpz_mat(list(matrix)).inv().numer_denom() if matrix else (0, 1)

    def entry(self, row: int, column: int, top: int = 1, bottom: int = 1) -> sp.Rational:
        """One entry, times top/bottom.

        >>> ScaledInverse([[2, 1], [1, 2]]).entry(0, 1)
        -1/3
        """
        return ratio(self._top[row, column] * top, self._bottom * bottom)

    def forms(self, vectors: Rows, top: int = 1, bottom: int = 1) -> list[sp.Rational]:
        """v' inverse v for each vector v, times top/bottom."""
        if not vectors[0]:
            return [sp.S.Zero] * len(vectors)
        left, bottom = fmpz_mat(list(vectors)), self._bottom * bottom
        pairs = zip((left * self._top).tolist(), left.tolist(), strict=True)
        return [ratio(sum(map(mul, image, vector)) * top, bottom) for image, vector in pairs]


class LinearForm:
    """Rational weights over one denominator, to apply to many integer vectors."""

    def __init__(self, weights: Sequence[sp.Rational]) -> None:
        column = fmpq_mat(len(weights), 1, [fmpq(weight.p, weight.q) for weight in weights])
        self._top, self._bottom = column.numer_denom()

    def at(self, vectors: Rows) -> list[sp.Rational]:
        """The weighted sum of each vector."""
        return [ratio(top, self._bottom) for top in (fmpz_mat(list(vectors)) * self._top).entries()]
