"""Opening a data file: delimited text, perhaps compressed; Parquet; or a workbook."""

from __future__ import annotations

import bz2
import dataclasses
import gzip
import io
import lzma
import os
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import polars as pl
from tqdm import tqdm

from exactest.data.chunk import Chunk, Places
from exactest.data.containers import to_cells
from exactest.data.delimited import Delimited
from exactest.data.options import Options
from exactest.data.sources import Source
from exactest.data.workbook import open_workbook
from exactest.errors import DataError

_BATCH_CELLS = 2**21
_UNPACKERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# How .xlsx, .ods and .xls files begin.
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_READ_ERRORS = (OSError, EOFError, lzma.LZMAError, zlib.error, pl.exceptions.PolarsError)


def open_file(file: Any, wanted: Sequence[str], options: Options) -> Source:
    """The source for a path or an open file."""
    name = "the file" if hasattr(file, "read") else os.path.basename(file) or str(file)
    with _reading(name):
        content = _content(file)
        stored = StoredFile(content.encode() if isinstance(content, str) else content, name)
        with stored.open() as stream:
            start = stream.read(4)
        if start == b"PAR1":
            return Batches(pl.scan_parquet(stored.content, glob=False), name)
    if start in _WORKBOOKS:
        return open_workbook(stored.content, name, wanted, options)
    if isinstance(content, str):
        options = dataclasses.replace(options, encoding="utf-8")
    return Delimited(stored, wanted, options)


class StoredFile:
    """A file on disk or in memory, which can be opened again."""

    def __init__(self, content: Path | bytes, name: str) -> None:
        self.content, self.name = content, name

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes."""
        content, unpack = self.content, _UNPACKERS.get(Path(self.name).suffix.lower())
        with _reading(self.name):
            self._raw = io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")
            with self._raw:
                yield unpack(self._raw) if unpack else self._raw

    @contextmanager
    def progress(self) -> Iterator[Any]:
        """A function to call as reading goes on."""
        size = len(self.content) if isinstance(self.content, bytes) else self.content.stat().st_size
        raw = self._raw
        with _progress_bar(self.name, size, "B") as bar:
            yield lambda: bar.update(raw.tell() - bar.n)


class Batches(Source):
    """A lazy Polars frame, such as a scanned Parquet file."""

    def __init__(self, frame: pl.LazyFrame, name: str = "the frame") -> None:
        self._frame, self._name = frame, name
        with _reading(name):
            self.header = frame.collect_schema().names()

    def chunks(self, columns: Mapping[str, int]) -> Iterator[Chunk]:
        selected = self._frame.select(pl.nth(*columns.values()))
        done, rows = 0, max(_BATCH_CELLS // len(columns), 1)
        with _reading(self._name), _progress_bar(self._name, None, " rows") as bar:
            for batch in selected.collect_batches(chunk_size=rows):
                cells = {name: to_cells(s, name) for name, s in zip(columns, batch, strict=True)}
                yield Chunk(cells, Places(range(done, done + len(batch))))
                done += len(batch)
                bar.update(len(batch))


def _content(file: Any) -> Path | bytes | str:
    """The path of a regular file; the content of anything that can be read only once."""
    if hasattr(file, "read"):
        return file.read()
    if "\0" in str(file) or "\n" in str(file):
        raise DataError("The text is no path. To read it as a table, pass io.StringIO(text).")
    path = Path(file).expanduser().absolute()
    return path if path.is_file() else path.read_bytes()


def _progress_bar(name: str, total: int | None, unit: str) -> tqdm:
    """A bar that shows on a terminal only, and only after a second."""
    return tqdm(
        desc=name, total=total, unit=unit, unit_scale=True, disable=None, delay=1, leave=False
    )


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except _READ_ERRORS as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise DataError(f"Cannot read {name}: {reason}. Check the path and the file.") from None
