"""Delimited text, a chunk at a time. Polars splits regular chunks, and `csv` all the others."""

from __future__ import annotations

import csv
import io
import itertools
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, NamedTuple

import charset_normalizer
import numpy as np
import polars as pl

from exactest.data.chunk import Cells, Chunk, Places
from exactest.data.header import (
    find_header,
    is_decoration,
    records,
    refuse_totals,
    without_empty_end,
)
from exactest.data.limits import MAX_LINE_LENGTH, MAX_TITLE_ROWS
from exactest.data.options import Options
from exactest.data.sources import Source
from exactest.data.splitting import split_regular
from exactest.errors import DataError, LimitError

if TYPE_CHECKING:
    from exactest.data.files import StoredFile

_CHUNK_CHARACTERS = 2**23
# Chunks that are being split while one is in use. With one, cores idle between calls to Polars.
_AHEAD = 2
_SAMPLE_BYTES = 2**20
# Likeliest first. With more candidates, or the library's own ranking, short headers are misread.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


class _Rows(NamedTuple):
    """The wanted columns of some records, the line on which each begins, and the lines used."""

    cells: list[Cells]
    lines: range | np.ndarray
    line_count: int
    unfinished: str = ""
    """The start of a record that goes on in the next chunk."""


class _Counted:
    """Lines, with how many were taken and whether more were asked for than there are."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines, self.count, self.ended = lines, 0, False

    def __iter__(self) -> Iterator[str]:
        for line in self._lines:
            self.count += 1
            yield line
        self.ended = True


class Delimited(Source):
    """A text file with a header, below any title rows."""

    def __init__(self, file: StoredFile, wanted: Sequence[str], options: Options) -> None:
        self._file, self._encoding = file, options.encoding or _detect_encoding(file)
        self._options = options
        with self._open() as stream:
            lines = list(itertools.islice(self._lines(stream), MAX_TITLE_ROWS + 2))
        lines[:1] = [line.removeprefix("\ufeff") for line in lines[:1]]
        self.header, self._separator, self._start = find_header(lines, wanted, file.name)

    def chunks(self, columns: Mapping[str, int]) -> Iterator[Chunk]:
        row, line, unfinished = 0, self._start + 1, ""
        for text, cells, is_last in self._pieces(columns):
            if cells is None or unfinished:
                text = unfinished + text
                rows = self._split_with_care(text, list(columns.values()), line, is_last)
            else:
                rows = _Rows(cells, range(line, line + len(cells[0])), len(cells[0]))
            places = Places(range(row, row + len(rows.lines)), rows.lines, self._file.name)
            if is_last and len(places):
                self._check_ending(text, places)
            named = dict(zip(columns, rows.cells, strict=True))
            yield Chunk(named, places, decimal_comma_likely=self._separator == ";")
            row, line, unfinished = row + len(places), line + rows.line_count, rows.unfinished

    def _pieces(self, columns: Mapping[str, int]) -> Iterator[tuple[str, list[Cells] | None, bool]]:
        """Runs of whole lines, their columns if they are regular, and whether each is the last."""
        positions = list(columns.values())
        may_parse = [at for name, at in columns.items() if self._options.takes_plain_numbers(name)]
        layout = self._separator, len(self.header), positions, may_parse
        coming: deque[tuple[str, Future[list[Cells] | None]]] = deque()
        with (
            self._open() as stream,
            self._file.progress() as advance,
            ThreadPoolExecutor(_AHEAD) as pool,
        ):
            lines = self._lines(stream)
            for _ in range(self._start):
                next(lines, "")
            while True:
                while len(coming) <= _AHEAD and (text := stream.read(_CHUNK_CHARACTERS)):
                    text += next(lines, "")
                    coming.append((text, pool.submit(split_regular, text, *layout)))
                if not coming:
                    return
                text, cells = coming.popleft()
                yield text, cells.result(), not coming
                advance()

    def _split_with_care(self, text: str, positions: list[int], first: int, is_last: bool) -> _Rows:
        """Skip empty rows and refuse ragged ones. A quoted field may run on past the text."""
        own, kept, starts, used = io.StringIO(text).readlines(), [], [], 0
        lines = _Counted(iter(own))
        rows = records(lines, self._separator)
        while used < len(own):
            try:
                fields = next(rows)
            except csv.Error:
                raise self._open_quote(first + used) from None
            if lines.ended:
                if is_last:
                    raise self._open_quote(first + used)
                break
            if not is_decoration(fields, len(self.header)):
                self._check_width(fields, first + used)
                kept.append(fields)
                starts.append(first + used)
            used = lines.count
        cells = [pl.Series([row[place] for row in kept], dtype=pl.String) for place in positions]
        return _Rows(cells, np.array(starts), used, "".join(own[used:]))

    def _open_quote(self, line: int) -> DataError:
        return DataError(
            f"A quote opens on line {line} of {self._file.name} and does not close within "
            f"{csv.field_size_limit():,} characters. Close it, or remove it."
        )

    def _check_width(self, fields: list[str], line: int) -> None:
        if len(fields) == len(self.header):
            return
        named = len(without_empty_end(self.header))
        if len(fields) < named or len(without_empty_end(fields)) > named:
            short = len(fields) < named
            column = self.header[min(len(fields), named - 1)].strip()
            raise DataError(
                f"The row on line {line} of {self._file.name} has {len(fields)} cells where the "
                f"header has {named}: it {'ends before' if short else 'goes past'} column "
                f"{column!r}. Mend or delete the row; quote a cell that holds the separator."
            )
        fields += [""] * (len(self.header) - len(fields))

    def _check_ending(self, text: str, places: Places) -> None:
        lines = text[-_SAMPLE_BYTES // 16 :].split("\n")[-50:]
        rows = [next(records([line], self._separator), []) for line in lines]
        rows = [row for row in rows if not is_decoration(row, len(self.header))]
        if rows:
            refuse_totals(rows[-1], [cell for row in rows[:-1] for cell in row], places.row(-1))

    def _lines(self, stream: IO[str]) -> Iterator[str]:
        while line := stream.readline(MAX_LINE_LENGTH + 1):
            if len(line) > MAX_LINE_LENGTH:
                raise LimitError(
                    f"A line has at most {MAX_LINE_LENGTH:,} characters, and one in "
                    f"{self._file.name} has more. Check that the file is a table."
                )
            yield line

    @contextmanager
    def _open(self) -> Iterator[IO[str]]:
        with self._file.open() as stream:
            try:
                text = io.TextIOWrapper(stream, self._encoding)
            except LookupError:
                raise DataError(f"{self._encoding!r} names no encoding. Try 'cp1252'.") from None
            try:
                with text:
                    yield text
            except UnicodeError:
                raise _undecodable(self._file.name) from None


def _detect_encoding(file: StoredFile) -> str:
    with file.open() as stream:
        sample = stream.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:
        # Cut at an even place between two ASCII bytes, and so never inside a character.
        pairs = np.frombuffer(sample, dtype="u2")
        sample = sample[: 2 * int(np.flatnonzero(pairs & 0x8080 == 0).max(initial=0)) + 2]
    matches = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=10.0)
    if not matches:
        raise _undecodable(file.name)
    return min((match.encoding for match in matches), key=_ENCODINGS.index)


def _undecodable(name: str) -> DataError:
    return DataError(f"Cannot decode {name}. Name its encoding, as in encoding='cp1252'.")
