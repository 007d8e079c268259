"""Fitted values, residuals, leverages and predictions: results that need the rows themselves."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

import numpy as np
import sympy as sp

from exactest.data.bilinear import nearest_values
from exactest.data.chunk import quoted
from exactest.data.coding import level_text, levels_by_factor
from exactest.data.column import Column, Crowded, common_unit
from exactest.data.design import RESPONSE_KEY, design
from exactest.data.names import locate
from exactest.data.reader import Block
from exactest.data.sample import Sample
from exactest.data.solution import Solution, times
from exactest.data.sources import Table
from exactest.data.sums import NO_SUMS, Sums
from exactest.errors import DataError, UndeterminedError
from exactest.exact.integers import Divide, LinearForm
from exactest.exact.values import ratio, to_expr, to_value


class Rows:
    """One block of a design matrix, beside the solution that is applied to it."""

    def __init__(
        self,
        sample: Sample,
        solution: Solution,
        columns: dict[Hashable, Column],
        weights: Column | None,
        data: Block,
    ) -> None:
        zeros = Column(np.zeros((1, len(data))))
        self.columns = [columns.get(piece, zeros) for piece in sample.pieces.values()]
        self.response, self.weights = columns.get(RESPONSE_KEY, zeros), weights
        self.count, self.data, self._solution = len(data), data, solution

    def fitted(self, rows: slice, divide: Divide = ratio) -> list[Any]:
        """The values of the fitted function."""
        return self._fitted.at(_vectors(self.columns, rows), divide)

    def residuals(self, rows: slice, divide: Divide = ratio) -> list[Any]:
        """The response less the fitted value."""
        return self._residual.at(_vectors([*self.columns, self.response], rows), divide)

    def leverages(self, rows: slice, divide: Divide = ratio) -> list[Any]:
        """w x' inverse(X'WX) x. On new rows w is 1, and this is a fitted value's variance."""
        (ratios, _), factor, kept = self._in_table_units, self._leverage_unit, self._solution.kept
        vectors = [[v[i] * ratios[i] for i in kept] for v in _vectors(self.columns, rows)]
        weights = [1] * len(vectors)
        if self.weights is not None:
            weights = self.weights[rows].integers().tolist()
        tops = [weight * factor.numerator for weight in weights]
        return self._solution.inverse.forms(vectors, tops, factor.denominator, divide)

    def quick_fitted(self) -> np.ndarray:
        """`fitted` as the nearest doubles, with NaN where only the fraction can tell."""
        return _quick(self._fitted, self.columns)

    def quick_residuals(self) -> np.ndarray:
        """As `quick_fitted`, for `residuals`."""
        return _quick(self._residual, [*self.columns, self.response])

    def quick_leverages(self) -> np.ndarray:
        """As `quick_fitted`, for `leverages`."""
        (ratios, _), factor, kept = self._in_table_units, self._leverage_unit, self._solution.kept
        if not kept:
            return np.zeros(self.count)
        left = right = [self.columns[i] for i in kept]
        try:
            left = right if self.weights is None else [column * self.weights for column in right]
        except Crowded:
            return np.full(self.count, np.nan)
        inverse, bottom = self._solution.inverse.whole
        scaled = [
            [inverse[a, b] * (ratios[i] * ratios[j] * factor.numerator) for b, j in enumerate(kept)]
            for a, i in enumerate(kept)
        ]
        return nearest_values(scaled, bottom * factor.denominator, left, right)

    def first_outside_span(self) -> tuple[int, int] | None:
        """A row that breaks a relation by which a column was redundant, and that column."""
        ratios, _ = self._in_table_units
        for index, combination in self._solution.dependences.items():
            gap = -Column(self.columns[index].limbs, Fraction(ratios[index]))
            for column, weight, scale in zip(self.columns, combination, ratios, strict=True):
                if weight:
                    gap += Column(column.limbs) * Column.constant(to_value(weight * scale))
            for row in np.flatnonzero(gap.signs())[:1].tolist():
                return row, index
        return None

    @cached_property
    def _in_table_units(self) -> tuple[list[int], Fraction]:
        """Column i is its integers, times ratio i, times one unit, times the table's unit i."""
        units = [c.unit / unit for c, unit in zip(self.columns, self._solution.units, strict=False)]
        common = common_unit(units or [Fraction(1)])
        return [int(unit / common) for unit in units], common

    @cached_property
    def _leverage_unit(self) -> Fraction:
        weight = 1 if self.weights is None else self.weights.unit
        return weight * self._in_table_units[1] ** 2 / self._solution.scale

    @cached_property
    def _weights(self) -> list[sp.Rational]:
        return list(map(times, self._solution.coefficients, (c.unit for c in self.columns)))

    @cached_property
    def _fitted(self) -> LinearForm:
        return LinearForm(self._weights)

    @cached_property
    def _residual(self) -> LinearForm:
        return LinearForm([*(-weight for weight in self._weights), to_expr(self.response.unit)])


def own_rows(sample: Sample, solution: Solution) -> list[Rows]:
    """The rows of the fit, read again, and checked against the sums that they gave before."""
    plan = sample.plan

    def read(block: Block) -> tuple[Rows, Sums]:
        columns, weights = plan.design(block), plan.weights_of(block)
        return Rows(sample, solution, columns, weights, block), Sums.of(columns, weights)

    blocks, total = [], NO_SUMS
    for source, columns in sample.sources:
        for rows, sums in plan.each_block(source, columns, read):
            blocks.append(rows)
            total += sums
    if not total.agrees_with(sample.tally.sums):
        raise DataError("The data has changed since the fit was made. Fit it again.")
    return blocks


def new_rows(sample: Sample, solution: Solution, data: Any) -> list[Rows]:
    """Rows to predict from. None may be dropped, or the answers would not line up with them."""
    plan, source = sample.plan.keeping_every_row(), sample.open(data)
    columns = locate(plan.predictors, source.header)
    if not columns:
        count = sum(map(len, source.chunks({"": 0})))
        source, columns = Table([""], [np.zeros(count)]), {"": 0}
    reader = plan.reader(factor.value for factor in sample.levels if factor.kind == "name")
    read = partial(rows_at, sample, solution)
    blocks = [rows for chunk in source.chunks(columns) for rows in reader.each(chunk, read)]
    reader.findings.check_against(sample.tally.findings)
    return blocks


def rows_at(sample: Sample, solution: Solution, block: Block) -> Rows:
    """The design at some values of the predictors, if the fit has something to say there."""
    columns = design(sample.plan.formula, block, sample.plan.options.floats)
    _check_levels(sample, columns)
    rows = Rows(sample, solution, columns, None, block)
    if outside := rows.first_outside_span():
        raise UndeterminedError(
            f"{list(sample.pieces)[outside[1]]} was a combination of other terms in the data, "
            f"but is not that combination in {block.places.row(outside[0])}, so the fit says "
            "nothing there. Add such rows to the data, or take the term out."
        )
    return rows


def _check_levels(sample: Sample, columns: dict[Hashable, Column]) -> None:
    for factor, levels in levels_by_factor(sample.plan.formula, columns).items():
        known = sample.levels.get(factor, [])
        for level in sorted(set(levels) - set(known), key=str)[:1]:
            listed = ", ".join(map(level_text, known[:12])) or "numbers"
            raise DataError(
                f"{factor.text} has the level {quoted(level_text(level))}, which the fit has not "
                f"seen. Use one of: {listed}."
            )


def _quick(form: LinearForm, columns: Sequence[Column]) -> np.ndarray:
    return nearest_values([form.top.entries()], form.bottom, [columns[0] ** 0], columns)


def _vectors(columns: Sequence[Column], rows: slice) -> list[list[int]]:
    return list(map(list, zip(*(c[rows].integers().tolist() for c in columns), strict=True)))
