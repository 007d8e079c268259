"""A column of text as numbers, dates or categories. A mixture is refused, never guessed at."""

from __future__ import annotations

import re
import unicodedata
from fractions import Fraction

import numpy as np
import polars as pl

from exactest.data import dates, marks
from exactest.data.chunk import Chunk, Spot
from exactest.data.column import Column
from exactest.data.findings import DATES, KIND, NUMBERS, PLAIN, SYMBOL, TEXT, TIMES, Findings
from exactest.data.floats import printed_values
from exactest.data.notation import Notation, read_numeral
from exactest.data.numerals import distinct_cells, plain_decimals, read_numerals, wide_integers
from exactest.data.options import Options
from exactest.data.values import Level, Levels, Reading
from exactest.errors import DataError, LimitError

_PADDING = " \t\r\n\0\u00a0\u200b\ufeff\u3000"


class TextReader:
    """Reads the Polars series of one chunk, in the light of what earlier chunks showed."""

    def __init__(self, chunk: Chunk, options: Options, findings: Findings) -> None:
        self._chunk, self._options, self._findings = chunk, options, findings

    def look_for_marks(self, columns: list[str]) -> None:
        """Settle the decimal marks, unless there is no reason to doubt that they are points."""
        texts = {
            name: self._chunk.cells[name]
            for name in columns
            if self._chunk.cells[name].dtype == pl.String
            and self._findings.get(name, KIND) in (None, NUMBERS)
        }
        if self._options.decimal is None and (
            self._chunk.decimal_comma_likely
            or any(cells.str.contains(",", literal=True).any() for cells in texts.values())
        ):
            for name, cells in texts.items():
                marks.look_for_marks(cells, Spot(name, self._chunk.places), self._findings)

    def read(self, cells: pl.Series, spot: Spot, as_category: bool = False) -> Reading:
        """The values of a series of text, categories or numbers."""
        if cells.dtype.is_numeric():
            return self._parsed(cells, spot)
        if as_category or cells.dtype != pl.String:
            return self._levels(self._cleaned(cells.cast(pl.String)), spot)
        notation = self.notation(spot.column)
        if self._findings.get(spot.column, KIND) in (None, NUMBERS) and not self._has_layout(cells):
            values, read = plain_decimals(cells, notation.mark)
            if read.all():
                self._note_numbers(cells, {"": 0}, notation, spot)
                return Reading(values)
        return self._any_kind(self._cleaned(cells), notation, spot)

    def notation(self, column: str) -> Notation:
        """How the numbers of a column are written."""
        if self._options.decimal:
            return Notation(self._options.decimal, grouped=True)
        return marks.notation_of(column, self._findings, self._chunk.decimal_comma_likely)

    def _parsed(self, cells: pl.Series, spot: Spot) -> Reading:
        if self._findings.get(spot.column, SYMBOL) != PLAIN and cells.count():
            first = {"": cells.is_not_null().arg_true()[0]}
            self._note_numbers(cells, first, Notation(None), spot)
        stored = cells.to_physical()
        filled = stored.fill_null(0) if cells.null_count() else stored
        if cells.dtype.is_float():
            return Reading(printed_values(filled.to_numpy()), _gaps(cells))
        unit = Fraction(1, 10 ** getattr(cells.dtype, "scale", 0))
        return Reading(wide_integers(filled, unit), _gaps(cells))

    def _cleaned(self, cells: pl.Series) -> pl.Series:
        cells = cells.str.strip_chars(_PADDING)
        return cells.set(cells.is_in(["", *self._options.na_values]).fill_null(False), None)

    def _has_layout(self, cells: pl.Series) -> bool:
        """Whether `date_format` fits, which it may do for digits such as 20240131."""
        layout = self._options.date_format
        if not layout:
            return False
        try:
            return bool(cells.str.to_datetime(layout, time_unit="us", strict=False).count())
        except pl.exceptions.PolarsError as error:
            raise DataError(f"date_format={layout!r} cannot be used: {error}") from None

    def _any_kind(self, cells: pl.Series, notation: Notation, spot: Spot) -> Reading:
        numerals = read_numerals(cells, notation, spot)
        left = cells.is_not_null().to_numpy() & ~numerals.read
        if left.any():
            for row in np.flatnonzero(left & _matches(cells, marks.EITHER_WAY))[:1].tolist():
                fix = "Pass decimal='.' or decimal=',' to say which is the decimal mark."
                raise spot.error(row, cells[row], f"whose mark may group thousands or not. {fix}")
        kinds = {NUMBERS: numerals.read}
        if self._has_layout(cells):
            kinds = {DATES: cells.is_not_null().to_numpy()}
        elif left.any():
            kinds[DATES] = left & _matches(cells, dates.LOOKS_LIKE_DATE)
            kinds[TIMES] = left & _matches(cells, dates.LOOKS_LIKE_TIME)
            kinds[TEXT] = left & ~kinds[DATES] & ~kinds[TIMES]
        kind = self._only_kind(kinds, cells, spot)
        if kind == TEXT:
            return self._levels(cells, spot)
        if kind in (DATES, TIMES):
            return Reading(self._moments(cells, kind, spot), _gaps(cells))
        self._note_numbers(cells, numerals.symbols, notation, spot)
        return Reading(numerals.values, _gaps(cells))

    def _only_kind(self, kinds: dict[str, np.ndarray], cells: pl.Series, spot: Spot) -> str | None:
        """Note the commonest kind first, so that a stray cell is the one that gets the blame."""
        for kind in sorted(kinds, key=lambda kind: -np.count_nonzero(kinds[kind])):
            if kinds[kind].any():
                row = int(kinds[kind].argmax())
                self._findings.note(spot.column, KIND, kind, spot.cell(row, cells[row]))
        return self._findings.get(spot.column, KIND)

    def _note_numbers(
        self, cells: pl.Series, symbols: dict[str, int], notation: Notation, spot: Spot
    ) -> None:
        for symbol, row in symbols.items():
            witness = spot.cell(row, cells[row])
            self._findings.note(spot.column, KIND, NUMBERS, witness)
            self._findings.note(
                spot.column, SYMBOL, f"values in {symbol}" if symbol else PLAIN, witness
            )
        if notation.mark:
            marks.note_mark(notation.mark, cells, spot, self._findings)

    def _moments(self, cells: pl.Series, kind: str, spot: Spot) -> Column:
        if kind == TIMES:
            values, read = dates.read_times(cells)
        else:
            layout = self._options.date_format if self._has_layout(cells) else None
            values, read = dates.read_dates(cells, layout, spot, self._findings)
        for row in np.flatnonzero(cells.is_not_null().to_numpy() & ~read)[:1].tolist():
            fix = f"Mend it, pass its layout as in date_format='%d/%m/%y', or use C({spot.column})."
            raise spot.error(row, cells[row], f"which is no definite date or time. {fix}")
        return values

    def _levels(self, cells: pl.Series, spot: Spot) -> Reading:
        distinct, _, codes = distinct_cells(cells.fill_null(""))
        notation = self.notation(spot.column)
        return Reading(
            Levels.of(codes, [_level(cell, notation) for cell in distinct]), _gaps(cells)
        )


def _level(cell: str, notation: Notation) -> Level:
    """Numbers sort by size, and 6.0 is the level 6, as in a frame loaded from the same file."""
    try:
        if re.fullmatch(r"[-+]?[0-9.,]+", cell) and (numeral := read_numeral(cell, notation)):
            return numeral.value
    except LimitError:
        pass
    return unicodedata.normalize("NFC", cell)


def _matches(cells: pl.Series, pattern: str) -> np.ndarray:
    return cells.str.contains(pattern).fill_null(False).to_numpy()


def _gaps(cells: pl.Series) -> np.ndarray | None:
    return cells.is_null().to_numpy() if cells.null_count() else None
