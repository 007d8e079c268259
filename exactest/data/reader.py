"""Chunks of cells as blocks of exact values, with the gaps refused or dropped."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from exactest.data.arrays import read_array
from exactest.data.chunk import Chunk, Places, Spot
from exactest.data.column import Column, Crowded
from exactest.data.findings import KIND, NUMBERS, PLAIN, SYMBOL, Findings
from exactest.data.notation import Notation, read_numeral
from exactest.data.options import GAP_MARKS, Options
from exactest.data.values import Levels, Reading, any_of
from exactest.errors import DataError

if TYPE_CHECKING:
    from exactest.data.text import TextReader

Result = TypeVar("Result")
# Enough rows to hide the cost of each call, and few enough to stay in the processor's cache.
_BLOCK_ROWS = 2**15
_LOOK_AHEAD_ROWS = 2**18


@dataclass(frozen=True)
class Block:
    """Rows without gaps."""

    values: dict[str, Column | Levels]
    places: Places

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, rows: np.ndarray) -> Block:
        return Block({name: own[rows] for name, own in self.values.items()}, self.places[rows])

    def numbers(self, column: str) -> Column:
        """A column that must not be a category."""
        values = self.values[column]
        if isinstance(values, Levels):
            spot, first = Spot(column, self.places), values.labels[values.codes[0]]
            raise spot.error(0, first, "where numbers are needed. Give the column as numbers.")
        return values


class Reader:
    """Reads the chunks of one source, in order."""

    def __init__(self, options: Options, categories: Collection[str] = ()) -> None:
        self.options, self._categories = options, categories
        self.findings = Findings()
        # A block is kept until the next exists. Otherwise the allocator hands its pages back to
        # the system, and faulting them in again takes as long as the arithmetic.
        self._latest: Block | None = None

    def each(self, chunk: Chunk, use: Callable[[Block], Result]) -> Iterator[Result]:
        """`use` on each block that has rows. Blocks shrink where their values are very long."""
        texts = [name for name, cells in chunk.cells.items() if not isinstance(cells, np.ndarray)]
        if texts:
            self._text(chunk).look_for_marks([n for n in texts if n not in self._categories])
        pending = [chunk[s : s + _BLOCK_ROWS] for s in range(0, len(chunk), _BLOCK_ROWS)][::-1]
        has_looked_ahead = False
        while pending:
            part = pending.pop()
            results = self._tried(part, use)
            if results is not None:
                yield from results
                continue
            if pending and not has_looked_ahead:
                # Long values are slow, so first see whether many rows together are past the limit.
                self._tried(chunk[:_LOOK_AHEAD_ROWS], use)
            has_looked_ahead = True
            pending += part[len(part) // 2 :], part[: len(part) // 2]

    def note_numbers(self, chunk: Chunk) -> None:
        """Record that a chunk, which was summed without this reader, begins with plain numbers."""
        for name, cells in chunk.cells.items():
            witness = Spot(name, chunk.places).cell(0, cells[0])
            self.findings.note(name, KIND, NUMBERS, witness)
            if not isinstance(cells, np.ndarray):
                self.findings.note(name, SYMBOL, PLAIN, witness)

    @cached_property
    def numeric_marks(self) -> list[Column]:
        """The marks of a gap, such as -999, that a column of numbers can hold."""
        marks = set(self.options.na_values).difference(GAP_MARKS)
        numerals = (read_numeral(mark, Notation()) for mark in marks)
        return [Column.constant(numeral.value) for numeral in numerals if numeral]

    def _tried(self, part: Chunk, use: Callable[[Block], Result]) -> list[Result] | None:
        try:
            block = self._latest = self._block(part)
            return [use(block)] if len(block) else []
        except Crowded:
            return None

    def _block(self, chunk: Chunk) -> Block:
        readings = {name: self._marked(self._read(chunk, name)) for name in chunk.cells}
        block = Block({name: reading.values for name, reading in readings.items()}, chunk.places)
        gaps = {name: gaps for name, (_, gaps) in readings.items() if gaps is not None}
        if not gaps:
            return block
        if self.options.missing == "error":
            raise _gap_error(chunk, *min((int(mask.argmax()), name) for name, mask in gaps.items()))
        return block[np.flatnonzero(~np.any(list(gaps.values()), axis=0))]

    def _read(self, chunk: Chunk, name: str) -> Reading:
        cells, spot = chunk.cells[name], Spot(name, chunk.places)
        if isinstance(cells, np.ndarray):
            return read_array(cells, spot, self.options, self.findings, name in self._categories)
        return self._text(chunk).read(cells, spot, name in self._categories)

    def _marked(self, reading: Reading) -> Reading:
        values, gaps = reading
        if isinstance(values, Levels):
            return reading
        for mark in self.numeric_marks:
            marked = (values - mark).signs() == 0
            gaps = any_of(marked if gaps is None else gaps | marked)
        return Reading(values, gaps)

    def _text(self, chunk: Chunk) -> TextReader:
        # Columns of plain numbers never need Polars.
        from exactest.data.text import TextReader

        return TextReader(chunk, self.options, self.findings)


def _gap_error(chunk: Chunk, row: int, name: str) -> DataError:
    cell, fix = chunk.cells[name][row], "Fill it in, or pass missing='drop' to leave out such rows."
    if isinstance(cell, str) and cell.strip():
        advice = f"which marks a missing value. {fix} If it is a real value, pass na_values=[]."
        return Spot(name, chunk.places).error(row, cell, advice)
    return DataError(f"Column {name!r} has a missing value in {chunk.places.row(row)}. {fix}")
