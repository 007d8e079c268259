"""Dates and times in text. A day and a month that could be either way round are refused."""

from __future__ import annotations

from fractions import Fraction

import numpy as np
import polars as pl

from exactest.data.chunk import Spot
from exactest.data.column import Column
from exactest.data.findings import DATE_ORDER, Findings
from exactest.data.numerals import plain_decimals

_MICROSECOND = Fraction(1, 86_400 * 10**6)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAYS = (
    rf"\d{{1,4}}[-/.]\d\d?[-/.]\d{{2,4}}|\d{{4}}[-/.]\d\d?[-/.]\d|\d\d?\.?[-/ ]{_MONTH}[-/, ]+\d+"
)
LOOKS_LIKE_DATE = rf"(?i)^({_DAYS}|{_MONTH} \d\d?,? \d+)([T, ].*)?$"
LOOKS_LIKE_TIME = r"(?i)^(\d{1,6}):([0-5]\d)(?::([0-5]\d(?:\.\d{1,30})?))? ?([ap]m)?$"

_DAY_FIRST, _MONTH_FIRST = "dates with the day first", "dates with the month first"
_ORDERS = {_DAY_FIRST: ("%d/%m/%Y", "%d-%m-%Y"), _MONTH_FIRST: ("%m/%d/%Y", "%m-%d-%Y")}
_PLAIN = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d %B %Y", "%d-%B-%Y", "%B %d %Y")
_CLOCKS = ("", " %H:%M:%S%.f", " %H:%M", " %I:%M:%S %p", " %I:%M %p")
_ZONED_CLOCKS = (" %H:%M:%S%.f%#z", " %H:%M%#z")


def read_dates(
    cells: pl.Series, layout: str | None, spot: Spot, findings: Findings
) -> tuple[Column, np.ndarray]:
    """Days since 1970 began in UTC, and a mask of the cells that were read."""
    if layout:
        moments = _parsed(cells, [layout])
    else:
        # Polars would take the 24 of 1/2/24 for the year 24.
        usual = cells.set(~cells.str.contains(r"^[^:]*\d{4}").fill_null(True), None)
        usual = usual.str.replace(r"(\d)T(\d)", "$1 $2").str.replace_all(",", "", literal=True)
        moments = _in_any_layout(usual, spot, findings)
    days = Column.of_integers(moments.fill_null(0).to_numpy(), _MICROSECOND)
    finer = cells.str.extract(r":\d\d\.\d{6}(\d{1,30})")
    if finer.count():
        days += plain_decimals("0." + finer)[0] * Column.constant(_MICROSECOND)
    return days, moments.is_not_null().to_numpy()


def read_times(cells: pl.Series) -> tuple[Column, np.ndarray]:
    """Seconds, from 13:05, 13:05:07.5 or 1:05 PM, and a mask of the cells that were read."""
    hour, minute, second, half = cells.str.extract_groups(LOOKS_LIKE_TIME).struct.unnest()
    hours, minutes = (part.cast(pl.Int64).fill_null(0).to_numpy() for part in (hour, minute))
    twelve = half.is_not_null().to_numpy()
    read = hour.is_not_null().to_numpy() & ~(twelve & (hours > 12))
    after_noon = half.str.to_lowercase().eq_missing("pm").to_numpy()
    hours = np.where(twelve, hours % 12 + 12 * after_noon, hours)
    return Column.of_integers(3600 * hours + 60 * minutes) + plain_decimals(second)[0], read


def _in_any_layout(cells: pl.Series, spot: Spot, findings: Findings) -> pl.Series:
    either = cells.str.contains(r"^\d\d?[-/]\d\d?[-/]").fill_null(False)
    moments = _parsed(cells.set(either, None), _with_clocks(_PLAIN))
    if not either.any():
        return moments
    cells = cells.set(~either, None)
    readings = {order: _parsed(cells, _with_clocks(days)) for order, days in _ORDERS.items()}
    for order, other in ((_DAY_FIRST, _MONTH_FIRST), (_MONTH_FIRST, _DAY_FIRST)):
        for row in (readings[order].is_not_null() & readings[other].is_null()).arg_true()[:1]:
            findings.note(spot.column, DATE_ORDER, order, spot.cell(row, cells[row]))
    known = findings.get(spot.column, DATE_ORDER)
    if not known:
        for row in (readings[_DAY_FIRST] != readings[_MONTH_FIRST]).arg_true()[:1]:
            fix = "Pass date_format='%d/%m/%Y' or date_format='%m/%d/%Y'."
            raise spot.error(row, cells[row], f"where the day or the month may come first. {fix}")
    return moments.fill_null(readings[known or _DAY_FIRST])


def _with_clocks(days: tuple[str, ...]) -> list[str]:
    return [day + clock for day in days for clock in (*_CLOCKS, *_ZONED_CLOCKS)]


def _parsed(cells: pl.Series, layouts: list[str]) -> pl.Series:
    """Microseconds since 1970, by the first layout that fits each cell."""
    moments = pl.Series([None], dtype=pl.Int64).new_from_index(0, len(cells))
    for layout in layouts:
        if not cells.count():
            break
        found = cells.str.to_datetime(layout, time_unit="us", strict=False).to_physical()
        moments = moments.fill_null(found)
        cells = cells.set(found.is_not_null(), None)
    return moments
