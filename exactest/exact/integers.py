"""Matrices of long integers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from operator import mul
from typing import Any

import sympy as sp
from flint import fmpq_mat, fmpz_mat

from exactest.errors import LimitError
from exactest.exact.values import ratio, to_flint

Rows = Sequence[Sequence[int]]
Divide = Callable[[Any, Any], Any]


def nearest_double(top: Any, bottom: Any) -> float:
    """A quotient of integers as a float, with no time spent on lowest terms."""
    try:
        return int(top) / int(bottom)
    except OverflowError:
        raise LimitError("A value is too large for a double. Use list(...), or rescale.") from None


def unreduced(top: Any, bottom: Any) -> tuple[Any, Any]:
    """A quotient of integers as a pair, with no time spent on lowest terms."""
    return top, bottom


def matrix_product(rows: Rows, others: Rows) -> list[list[int]]:
    """The inner product of each of `rows` with each of `others`.

    >>> matrix_product([[1, 2]], [[3, 4], [5, 6]])
    [[11, 17]]
    """
    product = fmpz_mat(list(rows)) * fmpz_mat(list(others)).transpose()
    return [[int(entry) for entry in row] for row in product.tolist()]


class ScaledInverse:
    """The inverse of a positive definite integer matrix, as integers over one denominator.

    Reducing every entry costs more than inverting, and standard errors need the diagonal only.
    """

    def __init__(self, matrix: Rows) -> None:
        self._matrix, size = list(matrix), range(len(matrix))
        self._identity = [[int(i == j) for j in size] for i in size]

    def entry(self, row: int, column: int, top: int = 1, bottom: int = 1) -> sp.Rational:
        """One entry, times top/bottom.

        >>> ScaledInverse([[2, 1], [1, 2]]).entry(0, 1)
        -1/3
        """
        if row == column:
            return ratio(self._diagonal[0][row] * top, self._diagonal[1] * bottom)
        return ratio(self.whole[0][row, column] * top, self.whole[1] * bottom)

    def forms(self, vectors: Rows, tops: Sequence[int], bottom: int, divide: Divide) -> list[Any]:
        """v' inverse v for each vector v, times its own top over `bottom`."""
        if not vectors[0]:
            return [divide(0, 1)] * len(vectors)
        left, bottom = fmpz_mat(list(vectors)), self.whole[1] * bottom
        triples = zip((left * self.whole[0]).tolist(), left.tolist(), tops, strict=True)
        return [divide(sum(map(mul, image, v)) * top, bottom) for image, v, top in triples]

    @cached_property
    def whole(self) -> tuple[Any, Any]:
        """The integers, and their denominator."""
        matrix: Any = fmpq_mat(self._matrix)
        return matrix.solve(fmpq_mat(self._identity), algorithm="dixon").numer_denom()

    @cached_property
    def _diagonal(self) -> tuple[list[Any], Any]:
        """Each step of Gram-Schmidt adds one square to the diagonal of the adjugate so far."""
        size = len(self._matrix)
        beside = fmpz_mat([[*a, *b] for a, b in zip(self._matrix, self._identity, strict=True)])
        diagonal: list[Any] = []
        minor: Any = 1
        for step, row in enumerate(beside.fflu()[3].tolist()):
            pairs = zip([*diagonal, 0], row[size:], strict=False)
            diagonal = [(entry * row[step] + part**2) // minor for entry, part in pairs]
            minor = row[step]
        return diagonal, minor


class LinearForm:
    """Rational weights over one denominator, to apply to many integer vectors."""

    def __init__(self, weights: Sequence[sp.Rational]) -> None:
        column = fmpq_mat(len(weights), 1, list(map(to_flint, weights)))
        self.top, self.bottom = column.numer_denom()

    def at(self, vectors: Rows, divide: Divide) -> list[Any]:
        """The weighted sum of each vector."""
        tops, bottom = (fmpz_mat(list(vectors)) * self.top).entries(), int(self.bottom)
        return [divide(top, bottom) for top in tops]
