"""Excel and OpenDocument workbooks."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from exactest.data.chunk import Cells, Chunk, Places
from exactest.data.containers import to_cells
from exactest.data.header import missing_header, refuse_totals
from exactest.data.limits import MAX_TITLE_ROWS
from exactest.data.names import folded
from exactest.data.options import Options
from exactest.data.sources import Source, Stored
from exactest.errors import DataError

# A time of day is stored as a moment on the day before the calendar starts.
_NO_DATE = "1899-12-31 "


def open_workbook(
    content: Path | bytes, name: str, wanted: Sequence[str], options: Options
) -> Source:
    """The one sheet that has a row with all the wanted names."""
    try:
        import fastexcel
    except ImportError:
        raise DataError("Reading a workbook needs: pip install 'exactest[excel]'") from None
    try:
        return _find_sheet(fastexcel.read_excel(content), name, wanted, options.sheet)
    except fastexcel.FastExcelError as error:
        reason = str(error).partition("\n")[0]
        raise DataError(f"Cannot read {name} as a workbook: {reason}. Save it again.") from None


def _find_sheet(book: Any, name: str, wanted: Sequence[str], chosen: str | None) -> Source:
    if chosen is not None and chosen not in book.sheet_names:
        raise DataError(f"{name} has no sheet {chosen!r}. It has: {', '.join(book.sheet_names)}.")
    keys, seen, found = set(map(folded, wanted)), [], {}
    for sheet in book.sheet_names if chosen is None else [chosen]:
        texts = _load(book, sheet, 0, dtypes="string")
        rows = [[cell or "" for cell in row] for row in texts.head(MAX_TITLE_ROWS + 1).rows()]
        seen += rows
        headers = [index for index, row in enumerate(rows) if keys <= set(map(folded, row))]
        if headers:
            widest = max(headers, key=lambda index: sum(map(bool, rows[index])))
            found[sheet] = texts, widest
    if not found:
        raise missing_header(seen, wanted, name)
    if len(found) > 1:
        raise DataError(f"Sheets {' and '.join(map(repr, found))} have these columns. Pass sheet=.")
    ((sheet, (texts, row)),) = found.items()
    return _Sheet(book, sheet, texts, row, f"sheet {sheet!r} in {name}")


class _Sheet(Source):
    def __init__(self, book: Any, sheet: str, texts: pl.DataFrame, row: int, origin: str) -> None:
        self.header = [cell or "" for cell in texts.row(row)]
        texts = texts[row + 1 :]
        empty = pl.all_horizontal(pl.all().fill_null("").str.strip_chars() == "")
        rows = texts.select(~empty).to_series().arg_true().to_numpy()
        self._places = Places(range(len(rows)), rows + row + 2, origin)
        self._book, self._sheet, self._start = book, sheet, row + 1
        self._texts, self._rows = texts[rows], rows
        if len(rows):
            *before, last = self._texts.tail(50).rows()
            refuse_totals(last, [cell for cells in before for cell in cells], self._places.row(-1))

    def snapshot(self, columns: Mapping[str, int]) -> Source:
        return Stored(self.header, list(self.chunks(columns)))

    def chunks(self, columns: Mapping[str, int]) -> Iterator[Chunk]:
        cells: dict[str, Cells] = {name: self._texts.to_series(at) for name, at in columns.items()}
        filled = {name: texts.name for name, texts in cells.items() if texts.count()}
        if filled:
            typed = self._load(list(filled.values()), schema_sample_rows=None)
            numbers = self._load(list(filled.values()), dtypes="float")
            for name, key in filled.items():
                cells[name] = _cells(typed[key], numbers[key], cells[name])
        yield Chunk(cells, self._places)

    def _load(self, keys: list[str], **how: Any) -> pl.DataFrame:
        return _load(self._book, self._sheet, self._start, use_columns=keys, **how)[self._rows]


def _load(book: Any, sheet: str, skip: int, **how: Any) -> pl.DataFrame:
    return book.load_sheet(sheet, header_row=None, skip_rows=skip, **how).to_polars()


def _cells(typed: pl.Series, numbers: pl.Series, texts: pl.Series) -> Cells:
    """In a column that also holds text, the reader rounds numbers as it turns them to text."""
    if typed.dtype != pl.String and typed.count() == texts.count():
        is_time = typed.dtype == pl.Datetime and texts.str.starts_with(_NO_DATE).all()
        return to_cells(typed.dt.time() if is_time else typed, typed.name)
    texts = texts.str.strip_prefix(_NO_DATE)
    rounded = texts.cast(pl.Float64, strict=False)
    was_rounded = rounded != numbers
    return numbers.cast(pl.String).zip_with(was_rounded.fill_null(False), texts)
