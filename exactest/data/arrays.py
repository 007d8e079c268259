"""NumPy arrays of any type as exact columns."""

from __future__ import annotations

import datetime
import numbers
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

from exactest.data.chunk import Spot
from exactest.data.column import Column
from exactest.data.findings import DATES, KIND, NUMBERS, TEXT, TIMES, Findings
from exactest.data.floats import printed_values, stored_values
from exactest.data.notation import Notation, read_numeral
from exactest.data.options import Options
from exactest.data.values import Level, Levels, Reading, any_of
from exactest.errors import DataError, LimitError

_DAY = 86_400
_SECONDS = {"W": 7 * _DAY, "D": _DAY, "h": 3600, "m": 60, "s": 1} | {
    unit: Fraction(1, 1000 ** (power + 1))
    for power, unit in enumerate(["ms", "us", "ns", "ps", "fs", "as"])
}
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)


def read_array(
    cells: np.ndarray, spot: Spot, options: Options, findings: Findings, as_category: bool = False
) -> Reading:
    """The values of an array, which may be masked."""
    if cells.dtype.kind == "O" or (cells.dtype.kind == "f" and cells.itemsize > 8):
        return _read_objects(cells, spot, options, findings, as_category)
    if cells.dtype.kind not in "biufMm":
        raise DataError(f"Column {spot.column!r} holds {cells.dtype} values. Give real numbers.")
    gaps = any_of(np.ma.getmaskarray(cells)) if np.ma.isMaskedArray(cells) else None
    cells = np.ascontiguousarray(cells)
    if cells.dtype.kind in "fMm" and not np.isfinite(cells).all():
        gaps = np.isnan(cells) if gaps is None else gaps | np.isnan(cells)
        for row in np.flatnonzero(np.isinf(cells) & ~gaps)[:1]:
            raise spot.error(row, cells[row], "which is not a finite number. Mend or remove it.")
    if gaps is not None:
        cells = np.where(gaps, np.zeros(1, cells.dtype), cells)
    if as_category and _is_date(cells):
        days = Levels.of_numbers(_typed(cells, spot, options))
        return Reading(Levels(days.codes, tuple(map(_date_label, days.labels))), gaps)
    if gaps is None or not gaps.all():
        row = 0 if gaps is None else int(gaps.argmin())
        kind = {"M": DATES, "m": TIMES}.get(cells.dtype.kind, NUMBERS)
        findings.note(spot.column, KIND, kind, spot.cell(row, cells[row]))
    return Reading(_typed(cells, spot, options), gaps)


def is_gap(cell: Any) -> bool:
    """Whether a Python object stands for a missing value."""
    if isinstance(cell, Decimal):
        return cell.is_nan()
    if isinstance(cell, float | np.floating | np.datetime64 | np.timedelta64):
        return bool(np.isnan(cell))
    missing = ("NoneType", "NAType", "NaTType", "MaskedConstant", "NaN")
    return type(cell).__name__ in missing


def _typed(cells: np.ndarray, spot: Spot, options: Options) -> Column:
    if cells.dtype.kind in "biu":
        return Column.of_integers(cells)
    if cells.dtype.kind in "Mm":
        return Column.of_integers(*_ticks(cells, spot))
    if options.floats == "binary":
        return stored_values(cells)
    if cells.itemsize == 8:
        return printed_values(cells.astype(float, copy=False))
    # A narrow float prints in at most 9 digits, which the nearest double then prints as too.
    return printed_values(_widened(cells))


def _widened(cells: np.ndarray) -> np.ndarray:
    if cells.itemsize == 2:
        return cells.astype(str).astype(float)
    import polars as pl

    return pl.Series(cells.astype(np.float32)).cast(pl.String).cast(pl.Float64).to_numpy()


def _ticks(cells: np.ndarray, spot: Spot) -> tuple[np.ndarray, Fraction]:
    """Counts of ticks, and one tick in days for dates or in seconds for durations."""
    unit, count = np.datetime_data(cells.dtype)
    if unit in _SECONDS:
        return cells.astype(np.int64), Fraction(_SECONDS[unit] * count, _DAY ** _is_date(cells))
    if _is_date(cells):
        return cells.astype("M8[D]").astype(np.int64), Fraction(1)
    raise DataError(f"Column {spot.column!r} counts months or years, which vary. Give it in days.")


def _is_date(cells: np.ndarray) -> bool:
    return cells.dtype.kind == "M"


def _date_label(days: Any) -> str:
    """A moment as a file would spell it, so that a frame and its file have the same levels."""
    seconds, rest = divmod(days * _DAY, 1)
    label = str(np.datetime64(int(seconds), "s")).replace("T", " ")
    decimals = f".{int(rest * 10**18):018}".rstrip("0")
    return label + decimals if rest else label.removesuffix(" 00:00:00")


def _read_objects(
    cells: np.ndarray, spot: Spot, options: Options, findings: Findings, as_category: bool
) -> Reading:
    values: list[Any] = [0] * len(cells)
    gaps = np.zeros(len(cells), dtype=bool)
    firsts: dict[str, int] = {}
    for row, cell in enumerate(cells):
        if is_gap(cell) or (isinstance(cell, str) and cell.strip() in ("", *options.na_values)):
            gaps[row] = True
            continue
        try:
            kind, values[row] = _object_value(cell, spot, options)
        except LimitError as error:
            raise LimitError(
                f"Column {spot.column!r} has {spot.cell(row, cell)}. {error}"
            ) from None
        if kind is None:
            raise spot.error(row, cell, "which is not a finite rational number. Mend or round it.")
        if as_category and kind == DATES:
            kind, values[row] = TEXT, _date_label(values[row])
        firsts.setdefault(kind, row)
    if not as_category:
        for kind in sorted(firsts, key=lambda kind: kind == TEXT):
            findings.note(spot.column, KIND, kind, spot.cell(firsts[kind], cells[firsts[kind]]))
    if TEXT in firsts:
        labels: list[Level] = [v if isinstance(v, str) else Fraction(v) for v in values]
        return Reading(Levels.of(np.arange(len(cells)), labels), any_of(gaps))
    return Reading(Column.of_fractions(values), any_of(gaps))


def _object_value(cell: Any, spot: Spot, options: Options) -> tuple[str | None, Any]:
    """The kind of one cell, or None if it has no exact value; and that value."""
    if type(cell) in (int, Fraction):
        return NUMBERS, cell
    if type(cell).__name__ in ("Timestamp", "Timedelta"):
        cell = cell.to_numpy()
    if isinstance(cell, np.datetime64 | np.timedelta64):
        (ticks,), unit = _ticks(np.array([cell]), spot)
        return DATES if isinstance(cell, np.datetime64) else TIMES, int(ticks) * unit
    if isinstance(cell, bool | np.bool_):
        return NUMBERS, int(cell)
    if isinstance(cell, numbers.Rational):
        return NUMBERS, Fraction(int(cell.numerator), int(cell.denominator))
    if isinstance(cell, sp.Float) and cell._prec == 53 and sp.Float(float(cell)) == cell:
        cell = float(cell)
    if isinstance(cell, float | np.floating) and options.floats == "binary" and np.isfinite(cell):
        return NUMBERS, Fraction(*cell.as_integer_ratio())
    if isinstance(cell, str):
        numeral = read_numeral(cell.strip(), Notation(options.decimal or "."))
        return (NUMBERS, numeral.value) if numeral else (TEXT, cell.strip())
    if isinstance(cell, float | np.floating | Decimal | sp.Float):
        numeral = read_numeral(str(cell), Notation())
        return (NUMBERS, numeral.value) if numeral else (None, None)
    return _moment_value(cell)


def _moment_value(cell: Any) -> tuple[str | None, Any]:
    if isinstance(cell, datetime.datetime):
        moment = cell if cell.tzinfo else cell.replace(tzinfo=datetime.UTC)
        return DATES, _seconds(moment - _EPOCH) / _DAY
    if isinstance(cell, datetime.date):
        return DATES, (cell - _EPOCH.date()).days
    if isinstance(cell, datetime.time):
        return TIMES, _seconds(datetime.datetime.combine(_EPOCH, cell, datetime.UTC) - _EPOCH)
    if isinstance(cell, datetime.timedelta):
        return TIMES, _seconds(cell)
    return None, None


def _seconds(duration: datetime.timedelta) -> Fraction:
    return Fraction(duration // datetime.timedelta(microseconds=1), 10**6)
