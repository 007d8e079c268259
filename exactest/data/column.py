"""A column of rational numbers, held so that NumPy can add and multiply it without rounding."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from exactest.data.limits import check_digits
from exactest.exact.printing import digits

LIMB_DIGITS = 6
BASE = 10**LIMB_DIGITS
# Limbs are signed, so 36,000 products of two of them add up to less than 2**53.
LARGEST_LIMB = BASE // 2
# 32 MB of limbs. Ordinary columns stay far below; one cell of 1e9999 does not.
_MOST_LIMBS = 2**22
_ONE = Fraction(1)
_SIGNS = {"<": [-1], "<=": [-1, 0], ">": [1], ">=": [0, 1], "==": [0], "!=": [-1, 1]}


class Crowded(Exception):
    """The values are too long to hold this many rows at once. Try again with fewer."""


@dataclass(frozen=True, eq=False)
class Column:
    """Row i is `unit * sum(limbs[j, i] * BASE**j)`, with a positive unit.

    Limbs are whole numbers stored as doubles, none beyond `LARGEST_LIMB` in size. A column of
    one row stands for a constant in arithmetic.

    >>> x = Column.of_fractions([Fraction(1, 3), 10**20])
    >>> (x * x - x).fractions() == [Fraction(-2, 9), 10**40 - 10**20]
    True
    """

    limbs: np.ndarray
    unit: Fraction = _ONE

    @classmethod
    def of_limbs(cls, limbs: np.ndarray, unit: Fraction = _ONE) -> Column:
        """From whole limbs of any size below 2**53 - 2**34. The array is used up."""
        return cls(_carried(limbs), unit)

    @classmethod
    def of_integers(cls, values: np.ndarray, unit: Fraction = _ONE) -> Column:
        """From an array of booleans, of integers, or of Python integers as objects."""
        largest = max(int(values.max(initial=0)), -int(values.min(initial=0)))
        if largest < 2**52:
            return cls.of_limbs(values.astype(float)[None], unit)
        if largest < 2**63 or values.dtype != object:
            values = values.astype(np.int64) if values.dtype == object else values
            limbs = np.zeros((3, len(values)))
            limbs[2], limbs[0] = np.divmod(values, BASE**2)
            return cls.of_limbs(limbs, unit)
        return cls.of_limbs(_long_limbs(values, largest), unit)

    @classmethod
    def of_fractions(cls, values: Sequence[Fraction | int]) -> Column:
        """From Python's exact numbers."""
        denominator = _common_multiple({value.denominator for value in values})
        check_room(int(math.log10(denominator)) // LIMB_DIGITS, len(values))
        scaled = [value.numerator * (denominator // value.denominator) for value in values]
        return cls.of_integers(np.array(scaled, dtype=object), Fraction(1, denominator))

    @classmethod
    def constant(cls, value: Fraction | int) -> Column:
        """One value for every row."""
        return cls.of_fractions([value])

    def __len__(self) -> int:
        return self.limbs.shape[1]

    def __getitem__(self, rows: np.ndarray | slice) -> Column:
        return Column(self.limbs[:, rows], self.unit)

    def __neg__(self) -> Column:
        return Column(-self.limbs, self.unit)

    def __abs__(self) -> Column:
        return self.times_mask(self.signs())

    def __add__(self, other: Column) -> Column:
        unit = common_unit([self.unit, other.unit])
        parts = [column.limbs_in(unit) for column in (self, other)]
        limbs = _blank(max(map(len, parts)), _rows(self, other))
        for part in parts:
            limbs[: len(part)] += part
        return Column.of_limbs(limbs, unit)

    def __sub__(self, other: Column) -> Column:
        return self + -other

    def __mul__(self, other: Column) -> Column:
        unit = self.unit * other.unit
        check_digits(math.log10(max(unit.numerator, unit.denominator)))
        short, long = sorted((self.limbs, other.limbs), key=len)
        limbs = _blank(len(short) + len(long) - 1, _rows(self, other))
        for place, limb in enumerate(short):
            limbs[place : place + len(long)] += limb * long
        return Column.of_limbs(limbs, unit)

    def __pow__(self, power: int) -> Column:
        if power < 2:
            return self if power else Column(np.ones((1, len(self))))
        half = self ** (power // 2)
        return half * half * self if power % 2 else half * half

    def reciprocal(self) -> Column:
        """One over each value, none of which is zero."""
        values, positions = np.unique(self.integers(), return_inverse=True)
        inverses = Column.of_fractions([Fraction(1, value) for value in values.tolist()])
        return Column(inverses.spread(positions).limbs, inverses.unit / self.unit)

    def spread(self, positions: np.ndarray) -> Column:
        """The values at these positions, which may repeat."""
        check_room(len(self.limbs), len(positions))
        return Column(self.limbs.take(positions, axis=1), self.unit)

    def times_mask(self, mask: np.ndarray) -> Column:
        """Each value times -1, 0 or 1."""
        return Column(self.limbs * mask, self.unit)

    def times_powers(self, base: int, exponents: np.ndarray) -> Column:
        """Each value times `base` to its own exponent."""
        matter = self.limbs.any(axis=0)
        used = exponents if matter.all() else exponents[matter]
        if not len(used):
            return self
        low, high = int(used.min()), int(used.max())
        check_digits(max(high, -low, high - low) * math.log10(base))
        scaled = Column(self.limbs, self.unit * Fraction(base) ** low)
        if low == high:
            return scaled
        shifts = np.clip(exponents - low, 0, high - low)
        present = np.bincount(shifts) > 0
        powers = Column.of_fractions([base**shift for shift in np.flatnonzero(present).tolist()])
        return scaled * powers.spread((np.cumsum(present) - 1).take(shifts))

    def signs(self) -> np.ndarray:
        """-1, 0 or 1 for each row. The highest nonzero limb outweighs all below it."""
        signs = np.sign(self.limbs[0])
        for limb in self.limbs[1:]:
            signs = np.where(limb == 0, signs, np.sign(limb))
        return signs

    def compared(self, relation: str, other: Column) -> Column:
        """1 in the rows where a relation such as "<=" holds, and 0 in the others."""
        return Column.of_integers(np.isin((self - other).signs(), _SIGNS[relation]))

    def integers(self) -> np.ndarray:
        """The values in units: as int64 if they fit, else as Python integers."""
        return join_limbs(self.limbs.astype(np.int64))

    def fractions(self) -> list[Fraction]:
        """The values."""
        return [value * self.unit for value in self.integers().tolist()]

    def limbs_in(self, unit: Fraction) -> np.ndarray:
        """The limbs of the same values in a unit that divides this column's."""
        if unit == self.unit:
            return self.limbs
        return (Column(self.limbs) * Column.constant(self.unit / unit)).limbs


def common_unit(units: Sequence[Fraction]) -> Fraction:
    """The largest number of which each unit is a whole multiple."""
    top = math.gcd(*(unit.numerator for unit in units))
    return Fraction(top, _common_multiple(unit.denominator for unit in units))


def join_limbs(limbs: np.ndarray) -> np.ndarray:
    """`sum(limbs[j] * BASE**j)` for int64 or object arrays, moving to objects before overflow."""
    if len(limbs) == 1:
        return limbs[0]
    half = len(limbs) // 2
    low, high = join_limbs(limbs[:half]), join_limbs(limbs[half:])
    shift = BASE**half
    if object in (low.dtype, high.dtype) or _size(high) * shift + _size(low) >= 2**63:
        return low.astype(object) + high.astype(object) * shift
    return low + high * shift


def check_room(limbs: int, rows: int, most: int = _MOST_LIMBS) -> None:
    """Raise `Crowded` unless `rows` values of this many limbs fit in a block."""
    if limbs * rows > most and rows > 1:
        raise Crowded


def _long_limbs(values: np.ndarray, largest: int) -> np.ndarray:
    """By way of decimal digits, which FLINT finds in less than quadratic time."""
    limbs = _blank(int(math.log10(largest) + 0.1) // LIMB_DIGITS + 1, len(values))
    written = "".join([digits(abs(v)).zfill(len(limbs) * LIMB_DIGITS) for v in values.tolist()])
    figures = np.frombuffer(written.encode(), np.uint8).reshape(len(values), -1, LIMB_DIGITS).T
    for figure in figures:
        limbs *= 10
        limbs += figure[::-1] - ord("0")
    return limbs * np.where(values < 0, -1, 1)


def _size(values: np.ndarray) -> int:
    return int(abs(values).max(initial=1))


def _rows(first: Column, second: Column) -> int:
    return len(second) if len(first) == 1 else len(first)


def _blank(limbs: int, rows: int) -> np.ndarray:
    check_digits((limbs - 2) * LIMB_DIGITS)
    check_room(limbs, rows)
    return np.zeros((limbs, rows))


def _common_multiple(numbers: Iterable[int]) -> int:
    multiple = 1
    for number in numbers:
        multiple = math.lcm(multiple, number)
        check_digits(math.log10(multiple))
    return multiple


def _carried(limbs: np.ndarray) -> np.ndarray:
    """The same numbers with every limb in range, and no leading row of zeros."""
    rows = list(limbs)
    for place, limb in enumerate(rows):
        if max(limb.max(initial=0), -limb.min(initial=0)) <= LARGEST_LIMB:
            continue
        # Below 2**53 the quotient's error is under 1/BASE, so it rounds to a nearest integer.
        carry = np.rint(limb / BASE)
        limb -= carry * BASE
        if place + 1 == len(rows):
            rows.append(carry)
        else:
            rows[place + 1] += carry
    while len(rows) > 1 and not rows[-1].any():
        rows.pop()
    return limbs[: len(rows)] if len(rows) <= len(limbs) else np.stack(rows)
