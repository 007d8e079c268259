"""The normal equations of a sample, solved by the projection routine."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

import sympy as sp

from exactest.data.limits import check_solving
from exactest.exact.integers import ScaledInverse
from exactest.exact.projection import project
from exactest.exact.values import ratio, to_expr

if TYPE_CHECKING:
    from exactest.data.sums import Sums

ONES, RESPONSE = -2, -1


class Solution:
    """Works on the whole-number table of `Sums`, and restores the units on the way out.

    The columns are those of the design, then `ONES`, then `RESPONSE`.
    """

    def __init__(self, sums: Sums) -> None:
        self.units, self.scale = sums.units, sums.scale
        self.table: list[list[int]] = sums.table.tolist()
        self.size = size = len(self.table) - 2
        self._gram = [row[:size] for row in self.table[:size]]
        self._digits = sum(math.log10(self.table[i][i] or 1) for i in (*range(size), RESPONSE))
        check_solving(size, self._digits, 1)
        self.projection = project(self._gram, [self.table[RESPONSE][:size]])
        self.kept = self.projection.kept

    def product(self, i: int, j: int) -> sp.Rational:
        """The weighted sum of column i times column j."""
        return to_expr(self.table[i][j] * self.units[i] * self.units[j] * self.scale)

    @cached_property
    def coefficients(self) -> list[sp.Rational]:
        """One for each column; 0 for a redundant one."""
        (scaled,) = self.projection.coefficients
        return [times(b, self.units[RESPONSE] / self.units[i]) for i, b in enumerate(scaled)]

    @cached_property
    def rss(self) -> sp.Rational:
        """The weighted sum of squared residuals."""
        ((scaled,),) = self.projection.errors([[self.table[RESPONSE][RESPONSE]]])
        return times(scaled, self.units[RESPONSE] ** 2 * self.scale)

    @cached_property
    def inverse(self) -> ScaledInverse:
        """The inverse of the table's kept rows and columns."""
        check_solving(self.size, self._digits, len(self.kept))
        return ScaledInverse([[self._gram[i][j] for j in self.kept] for i in self.kept])

    def inverse_entry(self, row: int, column: int, factor: sp.Rational) -> sp.Rational:
        """`factor` times an entry of the inverse of X'WX, counting kept columns only."""
        unit = self.units[self.kept[row]] * self.units[self.kept[column]] * self.scale
        top, bottom = factor.p * unit.denominator, factor.q * unit.numerator
        return self.inverse.entry(row, column, top, bottom)

    @cached_property
    def dependences(self) -> dict[int, Sequence[sp.Rational]]:
        """Each redundant column as a combination of all the columns, in the table's units."""
        redundant = self.projection.redundant
        if not redundant:
            return {}
        found = project(self._gram, [self._gram[index] for index in redundant]).coefficients
        return dict(zip(redundant, found, strict=True))


def times(number: sp.Rational, factor: Fraction | sp.Rational) -> sp.Rational:
    """A product, reduced by FLINT, whose gcd is the faster on long numbers."""
    return ratio(number.p * factor.numerator, number.q * factor.denominator)
