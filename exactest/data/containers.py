"""Lists, pandas and Polars series and the like, as the two kinds of `Cells`, with no loss."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from exactest.data.arrays import is_gap
from exactest.data.chunk import Cells, quoted
from exactest.errors import DataError


def library_of(value: Any) -> str:
    """The package that defines a value's type or a base of it, found without importing it."""
    packages = [kind.__module__.partition(".")[0] for kind in type(value).__mro__]
    return next((p for p in packages if p in ("dask", "pandas", "polars", "pyarrow")), "")


def to_cells(column: Any, name: str) -> Cells:
    """One column, as a NumPy array or as a Polars series of text, categories or decimals."""
    library = library_of(column)
    if library == "pandas" and column.ndim == 1:
        return _from_pandas(column, name)
    if library == "polars" and len(column.shape) == 1:
        return _from_polars(column, name)
    if library == "pyarrow":
        return _from_polars(_polars().Series(column), name)
    if isinstance(column, np.ndarray) or (library and hasattr(column, "__array__")):
        return _from_array(column if np.ma.isMaskedArray(column) else np.asarray(column), name)
    if isinstance(column, str | bytes | Mapping | Set) or not isinstance(column, Iterable):
        raise DataError(
            f"Column {name!r} is a {type(column).__name__}. Give a list or an array of its cells."
        )
    return _from_list(column if isinstance(column, list) else list(column))


def _from_array(array: np.ndarray, name: str) -> Cells:
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise DataError(f"Column {name!r} has the shape {array.shape}. Give one cell for each row.")
    return _from_list(array.tolist()) if array.dtype.kind in "OUST" else array


def _from_list(cells: list[Any]) -> Cells:
    kinds = set(map(type, cells))
    if kinds & {bytes, np.bytes_}:
        return _from_list(
            [c.decode(errors="replace") if isinstance(c, bytes) else c for c in cells]
        )
    if kinds & {str, np.str_} and (
        kinds == {str} or all(isinstance(cell, str) or is_gap(cell) for cell in cells)
    ):
        texts = cells if kinds == {str} else [str(c) if isinstance(c, str) else None for c in cells]
        try:
            return _polars().Series(texts, dtype=_polars().String)
        except UnicodeEncodeError as error:
            raise DataError(
                f"The cell {quoted(error.object)} is not valid text. Mend it."
            ) from None
    if kinds <= {float, np.float64, type(None)}:
        return np.array(cells, dtype=float)
    if len(kinds) == 1 and isinstance(cells[0], np.floating | np.integer | np.bool_):
        return np.array(cells)
    if kinds <= {int, bool, float, np.float64, type(None)}:
        return _from_python_numbers(cells, whole=kinds <= {int, bool})
    return _objects(cells)


def _from_python_numbers(cells: list[Any], whole: bool) -> np.ndarray:
    try:
        array = np.array(cells, dtype=np.int64 if whole else float)
    except OverflowError:
        return _objects(cells)
    return array if whole or not (abs(array) >= 2**53).any() else _objects(cells)


def _objects(cells: list[Any]) -> np.ndarray:
    return np.fromiter(cells, dtype=object, count=len(cells))


def _from_pandas(series: Any, name: str) -> Cells:
    dtype, array = series.dtype, getattr(series, "array", series)
    if isinstance(dtype, np.dtype):
        return _from_array(np.asarray(series), name)
    if dtype.name == "category":
        labels = _polars().Series([str(label) for label in array.categories] + [None], dtype=str)
        return labels.cast(_polars().Categorical).gather(array.codes.astype(int) % len(labels))
    if getattr(dtype, "storage", "") == "pyarrow":
        return _from_polars(_polars().Series(array.__arrow_array__()), name)
    if getattr(dtype, "tz", None):
        return np.asarray(array.tz_convert(None))
    if dtype.name.startswith("period"):
        return np.asarray(array.to_timestamp())
    if hasattr(dtype, "numpy_dtype") and dtype.kind in "biuf":
        filled = array.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return np.ma.array(filled, mask=array.isna())
    return _from_list(list(array))


def _from_polars(series: Any, name: str) -> Cells:
    pl = _polars()
    dtype = series.dtype
    if dtype in (pl.String, pl.Categorical, pl.Enum, pl.Decimal, pl.Int128, pl.UInt128):
        return series
    if dtype == pl.Time:
        return series.cast(pl.Duration("ns")).to_numpy()
    if dtype.is_float() or dtype.is_temporal():
        return series.to_numpy()
    if dtype.is_integer() or dtype == pl.Boolean:
        if not series.null_count():
            return series.to_numpy()
        return np.ma.array(series.fill_null(strategy="zero").to_numpy(), mask=series.is_null())
    return _from_list(series.to_list())


def _polars() -> Any:
    """Polars, which columns of plain numbers never need."""
    import polars

    return polars
