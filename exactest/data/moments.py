"""Whole columns in memory, and the sums of their products."""

from __future__ import annotations

import bisect
import functools
import itertools
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

from exactest.data.column import Column, Crowded, common_unit
from exactest.data.expressions import is_columnar, values_of
from exactest.data.sums import inner_products
from exactest.errors import ModelError
from exactest.exact.values import Value, to_value
from exactest.model.law import Outcome
from exactest.model.variable import variables_in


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


def mean_of_functions(factors: Sequence[tuple[sp.Expr, int]]) -> Fraction | None:
    """The mean of a product of powers of expressions, or None if they need the rows listed."""
    if not all(is_columnar(expr) for expr, _ in factors):
        return None
    columns = [variable.component for variable in variables_in(*(expr for expr, _ in factors))]
    return _mean(columns, lambda column_of: {values_of(e, column_of): k for e, k in factors})


def _mean(columns: Sequence[Any], powers_in: Callable[[Any], dict[Column, int]]) -> Fraction:
    count, total, pending = _shared_rows(columns), Fraction(0), _spans(columns)
    while pending:
        start, stop = pending.pop()
        try:
            total += _sum_in_span(powers_in(operator.methodcaller("between", start, stop)))
        except Crowded:
            pending += (start, (start + stop) // 2), ((start + stop) // 2, stop)
    return total / count


def distinct_rows(columns: Sequence[DataColumn]) -> Iterator[Outcome]:
    """Each distinct row of some columns, with its share of the rows."""
    count = _shared_rows(columns)
    shares = functools.cache(lambda ways: Fraction(ways, count))
    coded = [_coded(column) for column in columns]
    rows = coded[0][0]
    for codes, values in coded[1:]:
        rows = np.unique(rows * len(values) + codes, return_inverse=True)[1]
    _, firsts, ways = np.unique(rows, return_index=True, return_counts=True)
    cells = [map(values.__getitem__, codes[firsts].tolist()) for codes, values in coded]
    return zip(zip(*cells, strict=True), map(shares, ways.tolist()), strict=True)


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


def _coded(column: DataColumn) -> tuple[np.ndarray, list[Value]]:
    """The distinct values of a column, and each row's place among them."""
    parts = [column.between(*span) for span in _spans([column])]
    unit = common_unit([part.unit for part in parts])
    integers = np.concatenate([Column(part.limbs_in(unit)).integers() for part in parts])
    distinct, codes = np.unique(integers, return_inverse=True)
    top, bottom = unit.numerator, unit.denominator
    return codes, [to_value(Fraction(value * top, bottom)) for value in distinct.tolist()]
