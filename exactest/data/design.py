"""The columns of a design matrix, for one block of rows."""

from __future__ import annotations

import functools
import operator
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from exactest.data.column import Column, check_room
from exactest.data.factors import factor_values
from exactest.data.formula import Formula
from exactest.data.limits import check_coefficients
from exactest.data.reader import Block
from exactest.data.values import Level, Levels

RESPONSE_KEY = "response"
# 64 MB of limbs for a whole block.
_MOST_LIMBS = 2**23


class Piece(NamedTuple):
    """One column of a term: its level of each factor, with None for a numeric factor."""

    term: int
    levels: tuple[Level | None, ...] = ()


# The column of ones, which the statistics need with or without an intercept.
ONES = Piece(-1)


def design(formula: Formula, block: Block, floats: str) -> dict[Hashable, Column]:
    """A column for each level that occurs. Baselines are dropped later, when all are known."""
    values = {factor: factor_values(factor, block, floats) for factor in formula.factors}
    columns: dict[Hashable, Column] = {ONES: Column(np.ones((1, len(block))))}
    limbs = 0
    for index, term in enumerate(formula.terms):
        label = ":".join(factor.text for factor in term)
        for levels, column in _pieces([values[factor] for factor in term], label) if term else ():
            columns[Piece(index, levels)] = column
            limbs += len(column.limbs)
            check_room(limbs, len(block), _MOST_LIMBS)
        check_levels(len(columns) // 2, label)
    return columns


def check_levels(count: int, label: str) -> None:
    """Refuse a category with more levels than a model can have coefficients."""
    advice = "If its cells are numbers, mend those that hold text; otherwise merge some levels."
    check_coefficients(count, f"with the levels of {label} it has {count:,} or more. {advice}")


def _pieces(
    factors: list[Column | Levels], label: str
) -> Iterator[tuple[tuple[Level | None, ...], Column]]:
    numeric = [factor for factor in factors if isinstance(factor, Column)]
    product = functools.reduce(operator.mul, numeric) if numeric else Column.constant(1)
    if len(numeric) == len(factors):
        yield (None,) * len(factors), product
        return
    firsts, cells = _combinations([factor for factor in factors if isinstance(factor, Levels)])
    check_levels(len(firsts), label)
    for cell, row in enumerate(firsts):
        levels = (f.labels[f.codes[row]] if isinstance(f, Levels) else None for f in factors)
        yield tuple(levels), product.times_mask(cells == cell)


def _combinations(factors: list[Levels]) -> tuple[np.ndarray, np.ndarray]:
    """A row with each combination of levels that occurs, and the combination of each row."""
    cells = np.zeros(len(factors[0].codes), dtype=np.intp)
    for factor in factors:
        codes = cells * len(factor.labels) + factor.codes
        _, firsts, cells = np.unique(codes, return_index=True, return_inverse=True)
    return firsts, cells
