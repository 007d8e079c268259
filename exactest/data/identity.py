"""Loading the columns of `empirical`, with a digest by which two calls know the same rows."""

from __future__ import annotations

import contextlib
import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from exactest.data.chunk import Cells
from exactest.data.column import Column
from exactest.data.containers import to_cells
from exactest.data.moments import DataColumn
from exactest.data.names import locate
from exactest.data.options import Options
from exactest.data.reader import Block, Reader
from exactest.data.sources import Source, Table, open_source
from exactest.errors import DataError
from exactest.model.digest import digest


def load_columns(
    data: Any, names: Sequence[str], options: Options
) -> tuple[dict[str, DataColumn], int, str]:
    """The named columns, the number of rows with or without gaps, and a digest of all the data."""
    source = open_source(data, names, options)
    positions, reader = locate(names, source.header), Reader(options)
    blocks: list[tuple[np.ndarray, dict[str, Column]]] = []
    count = 0
    for chunk in source.chunks(positions):
        blocks += reader.each(chunk, _numbers)
        count += len(chunk)
    if not blocks:
        raise DataError("The data has no rows to draw from. Give it at least one.")
    used = hashlib.sha256()
    for indices, _ in blocks:
        used.update(indices.data)
    rows, whole = used.hexdigest(), _digest_of(source)
    # These options give the same cells other values.
    how, columns = (options.floats, options.decimal, options.date_format), {}
    for name, position in positions.items():
        parts = [values[name] for _, values in blocks]
        columns[name] = DataColumn(name, parts, rows, digest(whole, rows, position, how))
    return columns, count, whole


def _numbers(block: Block) -> tuple[np.ndarray, dict[str, Column]]:
    return block.places.index_array(), {name: block.numbers(name) for name in block.values}


def _digest_of(source: Source) -> str:
    """Of every column, since another call may name other ones."""
    hashes = [hashlib.sha256(name.encode(errors="replace")) for name in source.header]
    if isinstance(source, Table):
        for own, column in zip(hashes, source.columns, strict=True):
            # What is no column can be named by no call.
            with contextlib.suppress(DataError):
                _add_cells(own, to_cells(column, ""))
    else:
        for chunk in source.chunks({str(place): place for place in range(len(hashes))}):
            for own, cells in zip(hashes, chunk.cells.values(), strict=True):
                _add_cells(own, cells)
    return digest(*(own.hexdigest() for own in hashes))


def _add_cells(running: Any, cells: Cells) -> None:
    running.update(str(cells.dtype).encode())
    if not isinstance(cells, np.ndarray):
        values = cells if cells.dtype.is_numeric() else cells.cast(str)
        running.update(np.ascontiguousarray(values.hash(0).to_numpy()))
    elif cells.dtype == object:
        running.update(digest(tuple(cells)).encode())
    else:
        running.update(np.ascontiguousarray(cells).view(np.uint8))
