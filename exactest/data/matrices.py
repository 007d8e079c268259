"""`regress(y, X)`: arrays as a source with the columns y, x1, x2, ..."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from exactest.data.containers import library_of
from exactest.data.sources import Source, Table, check_aligned, to_table
from exactest.errors import DataError

# No file or frame has such a header, so these cannot clash with the predictors' names.
RESPONSE, WEIGHTS = "(y)", "(weights)"


def from_matrix(predictors: Any, beside: Mapping[str, Any]) -> Source:
    """The columns of a matrix or a frame, followed by the named vectors `beside`."""
    if library_of(predictors) == "dask":
        from exactest.data.cluster import Partitions

        return Partitions.of_matrix(predictors, beside)
    return matrix_table(predictors, beside)


def matrix_table(predictors: Any, beside: Mapping[str, Any], origin: str = "") -> Table:
    """As `from_matrix`, for data in memory."""
    check_aligned([predictors, *beside.values()])
    table = _predictors(predictors)
    return Table([*table.header, *beside], [*table.columns, *beside.values()], origin)


def numbered(count: int) -> list[str]:
    """Names for columns that have none."""
    return [f"x{number + 1}" for number in range(count)]


def _predictors(matrix: Any) -> Table:
    named = hasattr(matrix, "columns") or getattr(getattr(matrix, "dtype", None), "names", None)
    if named or isinstance(matrix, Mapping):
        return to_table(matrix)
    if library_of(matrix):
        return Table([getattr(matrix, "name", None) or "x1"], [matrix])
    columns = _columns(matrix)
    return Table(numbered(len(columns)), columns)


def _columns(matrix: Any) -> list[Any]:
    if isinstance(matrix, np.ndarray) and matrix.ndim in (1, 2):
        array = matrix if np.ma.isMaskedArray(matrix) else np.asarray(matrix)
        return list(array.T) if array.ndim == 2 else [array]
    if hasattr(matrix, "toarray"):
        return _columns(matrix.toarray())
    rows = matrix.tolist() if hasattr(matrix, "tolist") else matrix
    if isinstance(rows, str) or not isinstance(rows, Iterable):
        raise DataError("X must be a matrix with a row for each observation, or one column.")
    rows = list(rows)
    if not any(isinstance(row, list | tuple | np.ndarray) for row in rows):
        return [rows]
    for index, row in enumerate(rows):
        if not isinstance(row, list | tuple | np.ndarray) or len(row) != len(rows[0]):
            raise DataError(f"Row {index + 1} (index {index}) of X is not as long as the others.")
    return [list(column) for column in zip(*rows, strict=True)]
