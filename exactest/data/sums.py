"""Exact sums of products of columns. Those of separate rows merge by addition, in any order."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from exactest.data.blas import one_thread
from exactest.data.column import LARGEST_LIMB, Column, common_unit, join_limbs
from exactest.exact.integers import matrix_product

# With no more rows than this, every partial sum is a whole number below 2**53, so BLAS is exact
# whatever order it adds in.
_EXACT_ROWS = (2**53 - 1) // LARGEST_LIMB**2
# BLAS takes time in the square of the number of limbs. Past this many, FLINT is faster.
_MOST_BLAS_LIMBS = 120
_ONE = Fraction(1)


@dataclass(frozen=True, eq=False)
class Sums:
    """The weighted sum of column i times column j is `table[i, j] * units[i] * units[j] * scale`.

    A key that is absent stands for a column of zeros, as for a level not met so far.
    """

    keys: tuple[Hashable, ...]
    units: tuple[Fraction, ...]
    table: np.ndarray
    scale: Fraction = _ONE

    @classmethod
    def of(cls, columns: Mapping[Hashable, Column], weights: Column | None = None) -> Sums:
        """The sums over the rows of these columns."""
        plain = list(columns.values())
        weighted = plain if weights is None else [column * weights for column in plain]
        units = tuple(column.unit for column in plain)
        scale = _ONE if weights is None else weights.unit
        return cls(tuple(columns), units, inner_products(weighted, plain), scale)

    def __add__(self, other: Sums) -> Sums:
        if not self.keys or not other.keys:
            return self if self.keys else other
        units = dict(zip(self.keys, self.units, strict=True))
        for key, unit in zip(other.keys, other.units, strict=True):
            units[key] = unit if units.get(key, unit) == unit else common_unit([unit, units[key]])
        scale = common_unit([self.scale, other.scale])
        table = self._table_in(units, scale) + other._table_in(units, scale)
        return Sums(tuple(units), tuple(units.values()), table, scale)

    def agrees_with(self, other: Sums) -> bool:
        """Whether all the sums are equal, whatever their units."""
        return not (self + Sums(other.keys, other.units, -other.table, other.scale)).table.any()

    def select(self, keys: Sequence[Hashable]) -> Sums:
        """The sums of these columns, in this order."""
        places = {key: place for place, key in enumerate(self.keys)}
        order = [places.get(key, -1) for key in keys]
        # An absent key takes the last row, of zeros.
        table = np.zeros((len(places) + 1,) * 2, dtype=object)
        table[:-1, :-1], units = self.table, (*self.units, _ONE)
        return Sums(tuple(keys), tuple(units[i] for i in order), table[order][:, order], self.scale)

    def _table_in(self, units: dict[Hashable, Fraction], scale: Fraction) -> np.ndarray:
        if (self.keys, self.units, self.scale) == (tuple(units), tuple(units.values()), scale):
            return self.table
        places = {key: place for place, key in enumerate(units)}
        new, pairs = [places[key] for key in self.keys], zip(self.keys, self.units, strict=True)
        ratios = np.array([int(unit / units[key]) for key, unit in pairs], dtype=object)
        factors = np.outer(ratios * int(self.scale / scale), ratios)
        table = np.zeros((len(units), len(units)), dtype=object)
        table[np.ix_(new, new)] = self.table * factors
        return table


NO_SUMS = Sums((), (), np.zeros((0, 0), dtype=object))


def inner_products(left: Sequence[Column], right: Sequence[Column]) -> np.ndarray:
    """The sum over rows of each left column times each right one, in their units.

    >>> x = Column.of_fractions([10**30, 1])
    >>> inner_products([x], [x]).tolist() == [[10**60 + 1]]
    True
    """
    if max(len(column.limbs) for column in (*left, *right)) > _MOST_BLAS_LIMBS:
        rows, others = ([column.integers().tolist() for column in side] for side in (left, right))
        return np.array(matrix_product(rows, others), dtype=object)
    upper = np.concatenate([column.limbs for column in left])
    lower = upper if right is left else np.concatenate([column.limbs for column in right])
    total = np.zeros((len(left), len(right)), dtype=object)
    for start in range(0, upper.shape[1], _EXACT_ROWS):
        block = slice(start, start + _EXACT_ROWS)
        with one_thread(len(upper)):
            by_limb = (upper[:, block] @ lower[:, block].T).astype(np.int64)
        total += _by_column(_by_column(by_limb, left).T, right).T
    return total


def _by_column(by_limb: np.ndarray, columns: Sequence[Column]) -> np.ndarray:
    """Join the rows that belong to the limbs of one column."""
    if len(by_limb) == len(columns):
        return by_limb.astype(object)
    ends = np.cumsum([len(column.limbs) for column in columns])
    return np.array([join_limbs(rows).astype(object) for rows in np.split(by_limb, ends[:-1])])
