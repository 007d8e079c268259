"""One pass over a source, which leaves only exact sums."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from exactest.data.chunk import Cells, Chunk, Spot
from exactest.data.column import Column
from exactest.data.design import ONES, RESPONSE_KEY, Piece, check_levels, design
from exactest.data.factors import number_values
from exactest.data.findings import Findings
from exactest.data.formula import Formula, is_category
from exactest.data.options import Options
from exactest.data.plain import plain_sums
from exactest.data.reader import Block, Reader, Result
from exactest.data.sources import Source
from exactest.data.sums import NO_SUMS, Sums


@dataclass(frozen=True)
class Tally:
    """All that a fit needs from some rows. Tallies of separate rows add."""

    sums: Sums = NO_SUMS
    rows: int = 0
    weightless: int = 0
    dropped: int = 0
    findings: Findings = field(default_factory=Findings)

    def __add__(self, other: Tally) -> Tally:
        names = [part.name for part in dataclasses.fields(self)]
        total = Tally(*(getattr(self, name) + getattr(other, name) for name in names))
        check_levels(len(total.sums.keys) // 2, "its categories")
        return total


@dataclass(frozen=True)
class Plan:
    """What to compute from the columns of a source, and how to read them."""

    formula: Formula
    weights: str | None
    options: Options

    @cached_property
    def predictors(self) -> list[str]:
        """The columns that the terms use."""
        return list(dict.fromkeys(n for factor in self.formula.factors for n in factor.names()))

    @property
    def columns(self) -> list[str]:
        """All the columns in use."""
        weights = [] if self.weights is None else [self.weights]
        return list(dict.fromkeys([*self.formula.response.names(), *self.predictors, *weights]))

    def reader(self, also: Iterable[str] = ()) -> Reader:
        """A reader for one source. A column that occurs only in C(...) may hold anything."""
        factors = [self.formula.response, *self.formula.factors]
        plain = [f for f in factors if not (is_category(f) and f.parts[0].kind == "name")]
        others = {self.weights, *(name for factor in plain for name in factor.names())}
        return Reader(self.options, {*also, *(n for n in self.predictors if n not in others)})

    def keeping_every_row(self) -> Plan:
        """The same plan, with a gap as an error."""
        return dataclasses.replace(self, options=dataclasses.replace(self.options, missing="error"))

    def tally(self, source: Source, columns: Mapping[str, int]) -> Tally:
        """The sums over a whole source."""
        if hasattr(source, "reduce"):
            return source.reduce(_Task(self, dict(columns)))
        reader, total, seen = self.reader(), Tally(), 0
        for chunk in source.chunks(columns):
            seen += len(chunk)
            for part in self._tallies(chunk, reader):
                total += part
        return dataclasses.replace(total, dropped=seen - total.rows, findings=reader.findings)

    def each_block(
        self, source: Source, columns: Mapping[str, int], use: Callable[[Block], Result]
    ) -> Iterator[Result]:
        """`use` on each block of a source."""
        reader = self.reader()
        for chunk in source.chunks(columns):
            yield from reader.each(chunk, use)

    def design(self, block: Block) -> dict[Hashable, Column]:
        """The design matrix of a block, with the response."""
        response = number_values(self.formula.response, block, self.options.floats)
        return {**design(self.formula, block, self.options.floats), RESPONSE_KEY: response}

    def weights_of(self, block: Block) -> Column | None:
        """The weights of a block, if the fit has any."""
        if self.weights is None:
            return None
        weights = block.numbers(self.weights)
        for row in np.flatnonzero(weights.signs() < 0)[:1].tolist():
            (value,) = weights[row : row + 1].fractions()
            raise Spot(self.weights, block.places).error(row, value, "but no weight is negative.")
        return weights

    def _tallies(self, chunk: Chunk, reader: Reader) -> Iterator[Tally]:
        if len(chunk) and self._is_plain(chunk, reader):
            arrays = {key: np.asarray(chunk.cells[name]) for key, name in self._plain_keys.items()}
            sums, done = plain_sums(arrays, ONES)
            if done:
                reader.note_numbers(chunk)
                yield Tally(sums, done)
                if done == len(chunk):
                    return
                chunk = chunk[done:]
        yield from reader.each(chunk, self._block_tally)

    def _block_tally(self, block: Block) -> Tally:
        weights = self.weights_of(block)
        weightless = 0 if weights is None else int(np.count_nonzero(weights.signs() == 0))
        return Tally(Sums.of(self.design(block), weights), len(block), weightless)

    @cached_property
    def _plain_keys(self) -> dict[Hashable, str]:
        """The column behind each key of the design, if every term is a column as it stands."""
        terms: dict[Hashable, Any] = {
            Piece(i, (None,)): term for i, term in enumerate(self.formula.terms) if term
        }
        keyed = {**terms, RESPONSE_KEY: (self.formula.response,)}
        is_plain = all(len(term) == 1 and term[0].kind == "name" for term in keyed.values())
        return {key: term[0].value for key, term in keyed.items()} if is_plain else {}

    def _is_plain(self, chunk: Chunk, reader: Reader) -> bool:
        if self.weights is not None or not self._plain_keys or reader.numeric_marks:
            return False
        return all(map(self._is_plain_column, chunk.cells.values()))

    def _is_plain_column(self, cells: Cells) -> bool:
        if not isinstance(cells, np.ndarray):
            return bool(cells.dtype.is_float())
        as_printed = cells.dtype == float and self.options.floats == "decimal"
        return type(cells) is np.ndarray and (as_printed or cells.dtype.kind in "biu")


@dataclass(frozen=True)
class _Task:
    """The work on one partition, in a form that pickles."""

    plan: Plan
    columns: dict[str, int]

    def __call__(self, source: Source) -> Tally:
        return self.plan.tally(source, self.columns)
