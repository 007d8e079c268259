"""The data of a fit: its tally, and the sources, to which row-wise results go back."""

from __future__ import annotations

import copy
import dataclasses
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from exactest.data.chunk import Chunk
from exactest.data.coding import coded_pieces, level_text, levels_by_factor
from exactest.data.containers import library_of, to_cells
from exactest.data.design import ONES, RESPONSE_KEY, Piece
from exactest.data.factors import check_factor, is_rounded
from exactest.data.findings import DATES, KIND, TIMES
from exactest.data.formula import Formula, expand, is_category, name
from exactest.data.matrices import RESPONSE, WEIGHTS, from_matrix
from exactest.data.names import locate
from exactest.data.options import Options
from exactest.data.reduction import Plan, Tally
from exactest.data.sources import Source, check_aligned, open_source
from exactest.data.sums import Sums
from exactest.data.syntax import Node, parse
from exactest.data.values import Level
from exactest.errors import DataError, FormulaError, QueryError

# A saved frame's index has no name, or the one that pandas gives it on reading or in Parquet.
_UNNAMED = re.compile(r"|Unnamed: \d+|__index_level_\d+__")
_UNITS = {DATES: "days since 1970-01-01 00:00 UTC", TIMES: "seconds"}


@dataclass(frozen=True)
class Sample:
    """Rows that have been read for one plan."""

    plan: Plan
    tally: Tally
    sources: tuple[tuple[Source, Mapping[str, int]], ...] = ()
    from_arrays: bool = False

    @classmethod
    def of_formula(cls, text: str, data: Any, weights: Any, options: Options) -> Sample:
        """Read what a formula needs."""
        response, right = parse(text)
        named = [weights] if isinstance(weights, str) else []
        if not any(response.names()):
            raise FormulaError("The response names no column. Put one before the ~.")
        # Faults of the formula come first, before any file is opened.
        _check(expand(response, right, ["."]))
        labels = frozenset(n for node in right.walk() if is_category(node) for n in node.names())
        options = dataclasses.replace(options, labels=labels)
        mentioned = list(dict.fromkeys([*response.names(), *right.names(), *named]))
        source = open_source(data, mentioned, options)
        others = _others(
            source.header, locate(mentioned, source.header), [*response.names(), *named]
        )
        column = WEIGHTS if weights is not None and not named else weights
        plan = Plan(expand(response, right, others), column, options)
        return cls(plan, Tally())._with(_weighted(source, data, weights))

    @classmethod
    def of_arrays(cls, y: Any, X: Any, weights: Any, intercept: bool, options: Options) -> Sample:
        """Read a response and a matrix of predictors."""
        source = _arrays(y, X, weights)
        column = weights if weights is None or isinstance(weights, str) else WEIGHTS
        terms = [(name(n),) for n in source.header if n not in (RESPONSE, column)]
        if not terms and not intercept:
            raise DataError("X has no columns, and there is no intercept. Give one or the other.")
        response = dataclasses.replace(name(RESPONSE), text="y")
        plan = Plan(Formula(response, (*[()] * intercept, *terms)), column, options)
        return cls(plan, Tally(), from_arrays=True)._with(source)

    def updated(self, data: Any, X: Any, weights: Any) -> Sample:
        """The sample with more rows."""
        if (weights is not None) != (self.plan.weights == WEIGHTS):
            raise QueryError("Pass weights= to update exactly when the fit had an array of them.")
        if (X is not None) != self.from_arrays:
            raise QueryError("Call update(y, X) after regress(y, X), and else update(more_rows).")
        if self.from_arrays:
            return self._with(self._same_width(_arrays(data, X, weights)))
        wanted = [column for column in self.plan.columns if column != WEIGHTS]
        return self._with(_weighted(open_source(data, wanted, self.plan.options), data, weights))

    def open(self, data: Any) -> Source:
        """New rows to predict from, given as the fit's own were."""
        if self.from_arrays:
            return self._same_width(from_matrix(data, {}))
        return open_source(data, self.plan.predictors, self.plan.options)

    @property
    def count(self) -> int:
        """The number of observations."""
        return self.tally.rows - self.tally.weightless

    @cached_property
    def levels(self) -> dict[Node, list[Level]]:
        """The levels of each category."""
        return levels_by_factor(self.plan.formula, self.tally.sums.keys)

    @cached_property
    def pieces(self) -> dict[str, Piece]:
        """The columns of the design matrix, by name."""
        return coded_pieces(self.plan.formula, self.levels)

    @cached_property
    def sums(self) -> Sums:
        """Of the design's columns, then the ones, then the response."""
        return self.tally.sums.select([*self.pieces.values(), ONES, RESPONSE_KEY])

    @property
    def rounded(self) -> tuple[str, ...]:
        """The factors that went through doubles."""
        factors = (self.plan.formula.response, *self.plan.formula.factors)
        return tuple(factor.text for factor in factors if is_rounded(factor))

    def notes(self) -> Iterator[str]:
        """What a reader of the fit should know about the data."""
        for spelled in self.rounded:
            yield f"{spelled} was rounded to doubles. The fit is exact for those values."
        for kind, unit in _UNITS.items():
            for column in self.tally.findings.columns(KIND, kind):
                yield f"{'y' if column == RESPONSE else column} is measured in {unit}."
        for factor, levels in self.levels.items():
            first = level_text(levels[0])
            if (
                f"{factor.text}[{first}]" not in self.pieces
                and (factor,) in self.plan.formula.terms
            ):
                yield f"The baseline of {factor.text} is {first}."
        if self.tally.dropped:
            yield f"Rows dropped for a missing value: {self.tally.dropped:,}."
        if self.tally.weightless:
            yield f"Rows of weight 0, which are not observations: {self.tally.weightless:,}."

    def _with(self, source: Source) -> Sample:
        columns = locate(self.plan.columns, source.header)
        source = source.snapshot(columns)
        earlier = dataclasses.replace(self.tally, findings=self.tally.findings.kinds())
        tally = earlier + self.plan.tally(source, columns)
        if tally.rows == tally.weightless:
            cause = " once those with a gap or no weight are left out" * bool(
                tally.dropped + tally.rows
            )
            raise DataError(f"The data has no rows{cause}. Give it at least one.")
        return dataclasses.replace(self, tally=tally, sources=(*self.sources, (source, columns)))

    def _same_width(self, source: Source) -> Source:
        given = [n for n in source.header if n not in (RESPONSE, self.plan.weights)]
        if len(given) != len(self.plan.predictors) and given[:1] == ["x1"]:
            raise DataError(
                f"X needs {len(self.plan.predictors)} columns, and has {len(given)}. "
                "Give it a row for each observation, as in [[1, 2]]."
            )
        return source


class _Weighted(Source):
    """A source, and one more column that was given apart from it."""

    def __init__(self, source: Source, weights: Any) -> None:
        self._source, self._weights = source, weights
        self.header = [*source.header, WEIGHTS]

    def snapshot(self, columns: Mapping[str, int]) -> Source:
        own = {column: place for column, place in columns.items() if column != WEIGHTS}
        return _Weighted(self._source.snapshot(own), copy.copy(self._weights))

    def chunks(self, columns: Mapping[str, int]) -> Iterator[Chunk]:
        own, end = {column: place for column, place in columns.items() if column != WEIGHTS}, 0
        for chunk in self._source.chunks(own):
            start, end = end, end + len(chunk)
            if end <= len(self._weights):
                cells = {**chunk.cells, WEIGHTS: self._weights[start:end]}
                yield dataclasses.replace(chunk, cells=cells)
        if end != len(self._weights):
            raise DataError(
                f"There are {len(self._weights)} weights for {end} rows. Give one each."
            )


def _weighted(source: Source, data: Any, weights: Any) -> Source:
    if weights is None or isinstance(weights, str):
        return source
    if library_of(data) == "dask":
        return from_matrix(data, {WEIGHTS: weights})
    check_aligned([data, weights])
    return _Weighted(source, to_cells(weights, WEIGHTS))


def _arrays(y: Any, X: Any, weights: Any) -> Source:
    is_array = weights is not None and not isinstance(weights, str)
    return from_matrix(X, {RESPONSE: y, WEIGHTS: weights} if is_array else {RESPONSE: y})


def _check(formula: Formula) -> None:
    for factor in formula.factors:
        check_factor(factor)
    check_factor(Node("call", "I", (formula.response,), "the response"))


def _others(header: Sequence[str], mentioned: Mapping[str, int], used: Sequence[str]) -> list[str]:
    """The columns that `.` stands for, spelled as the formula spells them."""
    spelled = {place: column for column, place in mentioned.items()}
    names = (spelled.get(place, column.strip()) for place, column in enumerate(header))
    return [column for column in names if column not in used and not _UNNAMED.fullmatch(column)]
