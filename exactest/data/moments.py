"""Whole columns in memory, and the sums of their products."""

from __future__ import annotations

import bisect
import functools
import itertools
import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

from exactest.data.column import Column, Crowded, common_unit
from exactest.data.expressions import is_columnar, values_of
from exactest.data.sums import inner_products
from exactest.engine.nodes import Key
from exactest.errors import ModelError
from exactest.exact.values import Value, to_value
from exactest.model.law import Outcome
from exactest.model.variable import is_random, variables_in


class DataColumn:
    """The values of one variable, in parts that each have their own unit."""

    def __init__(self, name: str, parts: Sequence[Column], rows: str, digest: str) -> None:
        """`rows` is a digest of the rows that were not dropped."""
        self.name, self.rows, self.digest, self._parts = name, rows, digest, parts
        self.ends = np.cumsum([len(part) for part in parts]).tolist()

    def __len__(self) -> int:
        return self.ends[-1]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DataColumn) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def between(self, start: int, stop: int) -> Column:
        """Some rows that lie within one part."""
        index = bisect.bisect(self.ends, start)
        offset = self.ends[index] - len(self._parts[index])
        return self._parts[index][start - offset : stop - offset]


def mean_of_product(powers: Mapping[DataColumn, int]) -> Fraction:
    """The mean over the rows of a product of powers of columns."""
    return _mean(list(powers), lambda column_of: {column_of(c): k for c, k in powers.items()})


def means_by_value(
    outputs: Sequence[sp.Expr], factors: Sequence[tuple[sp.Expr, int]]
) -> dict[Key, Fraction] | None:
    """As `JointLaw.means_by_value`. None if the expressions need the rows listed."""
    exprs = [*outputs, *(expr for expr, _ in factors)]
    if not all(is_columnar(expr) and is_random(expr) for expr in exprs):
        return None

    columns = [variable.component for variable in variables_in(*exprs)]
    count = _shared_rows(columns)

    def powers_in(column_of: Any) -> dict[Column, int]:
        return {values_of(expr, column_of): k for expr, k in factors}

    if not outputs:
        return {(): _mean(columns, powers_in)}
    # Spans with the same units add up in whole numbers, which is far quicker than in fractions.
    whole: dict[tuple[Fraction, ...], Counter[Key]] = defaultdict(Counter)
    for units, sums in _in_spans(
        columns, lambda at: _sums_by_value([values_of(o, at) for o in outputs], powers_in(at))
    ):
        whole[units].update(sums)
    found: dict[Key, Fraction] = defaultdict(Fraction)
    for (unit, *key_units), sums in whole.items():
        for key, total in sums.items():
            found[tuple(map(_scaled, key, key_units))] += total * unit
    return {key: total / count for key, total in found.items() if total}


def _mean(columns: Sequence[Any], powers_in: Callable[[Any], dict[Column, int]]) -> Fraction:
    count = _shared_rows(columns)
    return sum(_in_spans(columns, lambda at: _sum_in_span(powers_in(at))), Fraction(0)) / count


def _in_spans(columns: Sequence[Any], work: Callable[[Any], Any]) -> Iterator[Any]:
    """The result of some work on each span of rows. It is handed a way to cut a column to that."""
    pending = _spans(columns)
    while pending:
        start, stop = pending.pop()
        try:
            yield work(operator.methodcaller("between", start, stop))
        except Crowded:
            pending += (start, (start + stop) // 2), ((start + stop) // 2, stop)


def _sums_by_value(
    keys: Sequence[Column], powers: dict[Column, int]
) -> tuple[tuple[Fraction, ...], dict[Key, int]]:
    """The units of a product and of some keys; and in those, its sum at each value of the keys."""
    product = functools.reduce(operator.mul, (c**k for c, k in powers.items()), keys[0] ** 0)
    distinct, places = _grouped([_coded(key.integers()) for key in keys])
    sums = Column.of_limbs(np.array([np.bincount(places, limb) for limb in product.limbs]))
    units = tuple(column.unit for column in (product, *keys))
    return units, dict(zip(distinct, sums.integers().tolist(), strict=True))


def distinct_rows(columns: Sequence[DataColumn]) -> Iterator[Outcome]:
    """Each distinct row of some columns, with its share of the rows."""
    count = _shared_rows(columns)
    shares = functools.cache(lambda ways: Fraction(ways, count))
    distinct, places = _grouped(list(map(_coded_whole, columns)))
    return zip(distinct, map(shares, np.bincount(places).tolist()), strict=True)


def _grouped(coded: Sequence[tuple[np.ndarray, list[Value]]]) -> tuple[Iterator[Key], np.ndarray]:
    """The distinct rows of some coded columns, and each row's place among them."""
    places = coded[0][0]
    for codes, values in coded[1:]:
        places = np.unique(places * len(values) + codes, return_inverse=True)[1]
    examples = np.empty(places.max() + 1, dtype=np.intp)
    examples[places] = np.arange(len(places))
    cells = [map(values.__getitem__, codes[examples].tolist()) for codes, values in coded]
    return zip(*cells, strict=True), places


def _shared_rows(columns: Sequence[DataColumn]) -> int:
    for other in columns[1:]:
        if other.rows != columns[0].rows:
            raise ModelError(
                f"{columns[0].name} and {other.name} come from the same data with different rows "
                "dropped. Name them in one call to empirical."
            )
    return len(columns[0])


def _spans(columns: Sequence[DataColumn]) -> list[tuple[int, int]]:
    return list(itertools.pairwise(sorted({0, *(end for c in columns for end in c.ends)})))


def _sum_in_span(powers: dict[Column, int]) -> Fraction:
    """The inner product of two halves of the product, so that the whole is never formed."""
    halves: list[list[Column]] = [[], []]
    for column, power in powers.items():
        if power > 1:
            half = column ** (power // 2)
            halves[0].append(half)
            halves[1].append(half)
        if power % 2:
            min(halves, key=len).append(column)
    ones = [next(iter(powers)) ** 0] if not halves[1] else []
    left, right = (functools.reduce(operator.mul, half or ones) for half in halves)
    return inner_products([left], [right])[0, 0] * left.unit * right.unit


def _coded(integers: np.ndarray) -> tuple[np.ndarray, list[Any]]:
    """Each row's place among the distinct values, and those values."""
    distinct, codes = np.unique(integers, return_inverse=True)
    return codes, distinct.tolist()


def _coded_whole(column: DataColumn) -> tuple[np.ndarray, list[Value]]:
    parts = [column.between(*span) for span in _spans([column])]
    unit = common_unit([part.unit for part in parts])
    codes, distinct = _coded(np.concatenate([Column(p.limbs_in(unit)).integers() for p in parts]))
    return codes, [_scaled(value, unit) for value in distinct]


def _scaled(value: int, unit: Fraction) -> Value:
    return to_value(Fraction(value * unit.numerator, unit.denominator))
