"""Anything that holds rows, behind one interface."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from exactest.data.chunk import Chunk, Places
from exactest.data.containers import library_of, to_cells
from exactest.data.options import Options
from exactest.errors import DataError

# Up to this many cells a copy costs next to nothing, and shields a fit from later edits.
_COPIED_CELLS = 2**19


class Source(ABC):
    """Named columns that can be read, in chunks, more than once."""

    header: Sequence[str]

    @abstractmethod
    def chunks(self, columns: Mapping[str, int]) -> Iterator[Chunk]:
        """The rows of the columns at these positions, under these names."""

    def snapshot(self, columns: Mapping[str, int]) -> Source:
        """A source on which later edits to these columns have no effect, if that is cheap."""
        return self


class Table(Source):
    """Columns in memory."""

    def __init__(self, header: Sequence[Any], columns: Sequence[Any], origin: str = "") -> None:
        self.header = [str(name) for name in header]
        self.columns, self._origin = columns, origin

    def chunks(self, columns: Mapping[str, int]) -> Iterator[Chunk]:
        cells = {name: to_cells(self.columns[place], name) for name, place in columns.items()}
        lengths = {len(column): name for name, column in cells.items()}
        if len(lengths) > 1:
            listed = ", ".join(f"{name!r} has {length}" for length, name in lengths.items())
            raise DataError(f"The columns differ in length: {listed}. Give each one cell a row.")
        yield Chunk(cells, Places(range(max(lengths, default=0)), origin=self._origin))

    def snapshot(self, columns: Mapping[str, int]) -> Table:
        kept: list[Any] = [None] * len(self.header)
        for name, place in columns.items():
            cells = to_cells(self.columns[place], name)
            if not isinstance(cells, np.ndarray):
                cells = cells.clone()
            elif len(cells) * len(columns) <= _COPIED_CELLS:
                cells = cells.copy()
            kept[place] = cells
        return Table(self.header, kept, self._origin)


class Stored(Source):
    """Chunks that were read once and kept."""

    def __init__(self, header: Sequence[str], chunks: Sequence[Chunk]) -> None:
        self.header, self._chunks = header, chunks

    def chunks(self, columns: Mapping[str, int]) -> Iterator[Chunk]:
        return iter(self._chunks)


def open_source(data: Any, wanted: Sequence[str], options: Options) -> Source:
    """The source for some data. In a file, the `wanted` names identify the header."""
    # Files and clusters need libraries that take a while to load.
    if isinstance(data, Source):
        return data
    if isinstance(data, str | os.PathLike) or hasattr(data, "read"):
        from exactest.data.files import open_file

        return open_file(data, wanted, options)
    if library_of(data) == "dask":
        from exactest.data.cluster import Partitions

        return Partitions.of_frame(data)
    if library_of(data) == "polars" and hasattr(data, "collect_batches"):
        from exactest.data.files import Batches

        return Batches(data)
    return to_table(data)


def to_table(data: Any, origin: str = "") -> Table:
    """A frame, a mapping of columns, a structured array or a list of mappings as a table."""
    library = library_of(data)
    if library == "pandas" and data.ndim == 2:
        return Table(data.columns, [column for _, column in data.items()], origin)
    if library == "polars" and hasattr(data, "get_columns"):
        return Table(data.columns, data.get_columns(), origin)
    if library == "pyarrow" and hasattr(data, "column_names"):
        return Table(data.column_names, data.columns, origin)
    if isinstance(data, Mapping):
        check_aligned(list(data.values()))
        columns = [list(cells) if isinstance(cells, Iterator) else cells for cells in data.values()]
        return Table(list(data), columns, origin)
    if isinstance(data, np.ndarray) and data.dtype.names:
        return Table(data.dtype.names, [data[name] for name in data.dtype.names], origin)
    if isinstance(data, list | tuple) and all(isinstance(row, Mapping) for row in data):
        header = list(dict.fromkeys(name for row in data for name in row))
        return Table(header, [[row.get(name) for row in data] for name in header], origin)
    raise DataError(
        f"A {type(data).__name__} has no named columns. Pass a mapping of names to columns, a "
        "frame or a file's path; or call regress(y, X) on arrays."
    )


def check_aligned(parts: Sequence[Any]) -> None:
    """Refuse pandas objects that match one way by position and another way by label."""
    indexes = [
        part.index for part in parts if library_of(part) == "pandas" and hasattr(part, "loc")
    ]
    for index in indexes[1:]:
        if len(index) == len(indexes[0]) and not index.equals(indexes[0]):
            raise DataError(
                "The pandas columns have different indexes, so their rows may not match. "
                "Align them first, or pass .to_numpy() to match them by position."
            )
