"""A Polars series of text as exact numbers: plain decimals all at once, the rest one by one."""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

import numpy as np
import polars as pl

from exactest.data.blas import one_thread
from exactest.data.chunk import Spot
from exactest.data.column import Column
from exactest.data.notation import Notation, read_numeral
from exactest.errors import LimitError

# Larger exponents are left to the careful reader, which knows the limit.
_LARGEST_EXPONENT = 400
# What each 32-bit word counts. A word times a limb, three times over, stays well below 2**53.
_WORD_LIMBS = Column.of_fractions([1, 2**32, 2**64, 2**96]).limbs


class Numerals(NamedTuple):
    """The values, with 0 in the rows not `read`; and the first row with each symbol, such as $."""

    values: Column
    read: np.ndarray
    symbols: dict[str, int]


def read_numerals(cells: pl.Series, notation: Notation, spot: Spot) -> Numerals:
    """Every cell that spells a number."""
    values, read = plain_decimals(cells, notation.mark)
    symbols = {"": int(read.argmax())} if read.any() else {}
    rows = np.flatnonzero(~read & cells.is_not_null().to_numpy())
    if not len(rows):
        return Numerals(values, read, symbols)
    distinct, firsts, codes = distinct_cells(cells.gather(rows))
    found = []
    for cell, row in zip(distinct, rows[firsts].tolist(), strict=True):
        try:
            found.append(read_numeral(cell, notation))
        except LimitError as error:
            raise LimitError(
                f"Column {spot.column!r} has {spot.cell(row, cell)}. {error}"
            ) from None
        if numeral := found[-1]:
            symbols.setdefault(numeral.symbol, row)
    read[rows] = np.array([numeral is not None for numeral in found])[codes]
    positions = np.full(len(cells), len(found))
    positions[rows] = codes
    spelled = Column.of_fractions([*(numeral.value if numeral else 0 for numeral in found), 0])
    return Numerals(values + spelled.spread(positions), read, symbols)


def distinct_cells(cells: pl.Series) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The distinct texts, the first row of each, and each row's place among them."""
    firsts = cells.arg_unique()
    distinct = cells.gather(firsts)
    codes = cells.cast(pl.Enum(distinct)).to_physical()
    return distinct.to_list(), firsts.to_numpy(), codes.to_numpy().astype(np.intp)


def plain_decimals(cells: pl.Series, mark: str | None = ".") -> tuple[Column, np.ndarray]:
    """The cells like -12.5 or 1.25e-7, of up to 38 digits, and a mask of where they are."""
    digits, exponents = _without_exponent(cells, mark)
    rows = (digits.is_null() & cells.is_not_null()).arg_true()
    if len(rows) and mark:
        halves = cells.gather(rows).str.replace("E", "e", literal=True).str.splitn("e", 2)
        mantissas, powers = halves.struct.unnest()
        powers = powers.cast(pl.Int16, strict=False).fill_null(_LARGEST_EXPONENT + 1)
        is_usable = powers.is_between(-_LARGEST_EXPONENT, _LARGEST_EXPONENT)
        found, shifts = _without_exponent(mantissas.set(~is_usable, None), mark)
        digits = digits.scatter(rows, found)
        exponents[rows.to_numpy()] = shifts + powers.to_numpy()
    values = wide_integers(digits.fill_null(0)).times_powers(10, exponents)
    return values, digits.is_not_null().to_numpy().copy()


def wide_integers(integers: pl.Series, unit: Fraction = Fraction(1)) -> Column:
    """A series of 128-bit integers, without gaps."""
    narrow = integers.cast(pl.Int64, strict=False)
    if not narrow.null_count():
        return Column.of_integers(narrow.to_numpy(), unit)
    high = integers.to_frame().select(pl.first() // pl.lit(2**64, integers.dtype)).to_series()
    upper = high.cast(pl.Int64 if integers.dtype == pl.Int128 else pl.UInt64).to_numpy()
    lower = integers.cast(pl.UInt64, wrap_numerical=True).to_numpy()
    words = np.array([lower & 0xFFFFFFFF, lower >> 32, upper & 0xFFFFFFFF, upper >> 32], float)
    with one_thread(_WORD_LIMBS.size):
        return Column.of_limbs(_WORD_LIMBS @ words, unit)


def _without_exponent(cells: pl.Series, mark: str | None) -> tuple[pl.Series, np.ndarray]:
    """The digits of each cell as an integer, or null; and the power of ten that goes with it."""
    if mark is None:
        return cells.cast(pl.Int128, strict=False), np.zeros(len(cells), dtype=int)
    cell = pl.first()
    digits = cell.str.replace(mark, "", literal=True).cast(pl.Int128, strict=False)
    point = cell.str.find(mark, literal=True).cast(pl.Int64).fill_null(-1)
    parts = cells.to_frame().select(a=digits, b=point, c=cell.str.len_bytes().fill_null(0))
    points, lengths = parts["b"].to_numpy(), parts["c"].to_numpy()
    # Without its mark, ".-5" would pass for -5.
    sound = parts["a"].scatter(np.flatnonzero(points == 0), None) if 0 in points else parts["a"]
    return sound, np.where(points < 0, 0, points + 1 - lengths)
