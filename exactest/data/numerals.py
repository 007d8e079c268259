"""A Polars series of text as exact numbers: plain decimals all at once, the rest one by one."""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

import numpy as np
import polars as pl

from exactest.data.chunk import Spot
from exactest.data.column import BASE, Column
from exactest.data.notation import Notation, read_numeral
from exactest.errors import LimitError

# Larger exponents are left to the careful reader, which knows the limit.
_LARGEST_EXPONENT = 400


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
    table = cells.to_frame("cell").lazy().select(_digits_and_exponent(mark)).collect()
    read = (table["digits"].is_not_null() & table["exponent"].is_not_null()).to_numpy().copy()
    digits = wide_integers(table["digits"].fill_null(0))
    exponents = table["exponent"].fill_null(0).to_numpy()
    return (digits if read.all() else digits.times_mask(read)).times_powers(10, exponents), read


def wide_integers(integers: pl.Series, unit: Fraction = Fraction(1)) -> Column:
    """A series of 128-bit integers, without gaps."""
    narrow = integers.cast(pl.Int64, strict=False)
    if not narrow.null_count():
        return Column.of_integers(narrow.to_numpy(), unit)
    whole, step = pl.first(), pl.lit(BASE**2, dtype=integers.dtype)
    limbs = np.zeros((7, len(integers)))
    for place in range(0, 7, 2):
        part = whole if place == 6 else whole % step
        limbs[place] = integers.to_frame().select(part.cast(pl.Int64)).to_series().to_numpy()
        whole = whole // step
    return Column.of_limbs(limbs, unit)


def _digits_and_exponent(mark: str | None) -> list[pl.Expr]:
    cell = pl.col("cell")
    if mark is None:
        digits = cell.cast(pl.Int128, strict=False)
        return [digits.alias("digits"), (digits * 0).cast(pl.Int64).alias("exponent")]
    parts = cell.str.replace("E", "e", literal=True).str.splitn("e", 2)
    mantissa, power = parts.struct[0], parts.struct[1]
    shift = pl.when(power.is_null()).then(0).otherwise(power.cast(pl.Int16, strict=False))
    point = mantissa.str.find(mark, literal=True).cast(pl.Int64)
    places = (mantissa.str.len_bytes().cast(pl.Int64) - point - 1).fill_null(0)
    digits = mantissa.str.replace(mark, "", literal=True).cast(pl.Int128, strict=False)
    # Without its mark, ".-5" would pass for -5.
    sound = (point.fill_null(1) > 0) & shift.is_between(-_LARGEST_EXPONENT, _LARGEST_EXPONENT)
    return [digits.alias("digits"), pl.when(sound).then(shift - places).alias("exponent")]
