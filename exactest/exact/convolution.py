"""Sums of independent values, as products of generating functions."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from fractions import Fraction
from typing import NamedTuple

import sympy as sp

from exactest.errors import LimitError
from exactest.exact.ring import Ring, Weight, packed, unpacked
from exactest.exact.values import Value, is_rational, to_expr, to_value

MAX_ROWS = 2_000_000
# All the digits in one table: some 250 MB.
_MAX_TABLE_BITS = 2_000_000_000


def too_many_rows(what: object) -> LimitError:
    """The error for a table past the limit."""
    return LimitError(
        f"The table of {what} would pass the limit of {MAX_ROWS:,} rows, or of 250 MB of digits. "
        "Use a smaller model, or ask for moments or `llse`, which need no table."
    )


class Lattice(NamedTuple):
    """Evenly spaced values that hold every sum of one value from each of some sets."""

    lows: list[Value]
    step: Value
    size: int

    @classmethod
    def of(cls, value_sets: Iterable[Collection[Value]]) -> Lattice | None:
        """The lattice of the sums, or None if a value is not rational."""
        lows, top, bottom = [], 0, 1
        span: Value = 0
        for values in value_sets:
            if not values or not all(map(is_rational, values)):
                return None
            low = min(values)
            lows.append(low)
            span += max(values) - low
            top = math.gcd(top, *((value - low).numerator for value in values))
            bottom = math.lcm(bottom, *((value - low).denominator for value in values))
        step = to_value(Fraction(top or 1, bottom))
        return cls(lows, step, span // step + 1)

    def place(self, term: int, value: Value) -> int:
        """How many steps a term's value lies above its least one."""
        return int((value - self.lows[term]) // self.step)

    def values(self, places: Iterable[int]) -> list[Value]:
        """The sums at some places."""
        low = sum(self.lows)
        return [to_value(low + place * self.step) for place in places]


def check_digits(rows: int, bits_each: float, what: object) -> None:
    """Refuse a table of long weights before it is made."""
    if rows > MAX_ROWS or rows * bits_each > _MAX_TABLE_BITS:
        raise too_many_rows(what)


def denominator_bits(weights: Iterable[Weight]) -> float:
    """The length of the common denominator of some weights."""
    return math.log2(math.lcm(*(int(getattr(weight, "denominator", 2)) for weight in weights)))


def repeated_sum(
    masses: Iterable[tuple[Value, Value]], count: int, what: str
) -> list[tuple[Value, Value | Weight]]:
    """The values and probabilities of a sum of `count` independent copies."""
    ring = Ring()
    once: dict[Value, Weight] = {}
    for value, mass in masses:
        once[value] = once.get(value, 0) + ring.weight(mass)
    lattice = Lattice.of([once])
    multisets = math.comb(count + len(once) - 1, count) if min(count, len(once)) < 50 else math.inf
    if lattice is not None and (rows := (lattice.size - 1) * count + 1) <= 100 * multisets:
        check_digits(rows, count * denominator_bits(once.values()), what)
        function = packed({lattice.place(0, value): mass for value, mass in once.items()})
        places = dict(unpacked(function**count))
        sums = lattice._replace(lows=[lattice.lows[0] * count]).values(places)
        total = dict(zip(sums, places.values(), strict=True))
    else:
        if multisets * count > MAX_ROWS:
            raise too_many_rows(what)
        total = {0: 1}
        for _ in range(count):
            total = _convolved(total, once)
    return [
        (v, mass if hasattr(mass, "denominator") else ring.expr(mass)) for v, mass in total.items()
    ]


def _convolved(left: dict[Value, Weight], right: dict[Value, Weight]) -> dict[Value, Weight]:
    total: dict[Value, Weight] = {}
    for first, first_mass in left.items():
        for second, second_mass in right.items():
            value = to_value(sp.Add(to_expr(first), to_expr(second)))
            total[value] = total.get(value, 0) + first_mass * second_mass
    return total
