"""Expressions evaluated on columns of draws: exactly on exact columns, else in floats."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import sympy as sp

from exactest.exact.evaluation import UNDEFINED, compiled
from exactest.exact.values import is_rational, to_value
from exactest.model.variable import variables_in

# Sums of a hundred thousand such integers still fit in 64 bits.
_SMALL = 2**45
_SPECIAL: dict[str, Callable[[Any], Any]] = {
    name: np.vectorize(function, otypes=[float])
    for name, function in (("erf", math.erf), ("erfc", math.erfc), ("gamma", math.gamma))
}
_SPECIAL["factorial"] = lambda x: _SPECIAL["gamma"](x + 1)


def as_column(values: Sequence[Any]) -> np.ndarray:
    """Exact values as machine integers if small, as objects if rational, else as floats."""
    if all(type(value) is int and abs(value) < _SMALL for value in values):
        return np.array(values, dtype=np.int64)
    if all(map(is_rational, values)):
        return np.array(values, dtype=object)
    return np.array([math.nan if value is UNDEFINED else float(value) for value in values])


def in_floats(expr: sp.Basic, symbols: Sequence[sp.Symbol]) -> Callable[..., np.ndarray]:
    """An expression as a function of float arrays."""
    # Dummies keep users' names out of the generated code.
    dummies = [sp.Dummy(real=True) for _ in symbols]
    renamed = expr.xreplace(dict(zip(symbols, dummies, strict=True)))
    function = sp.lambdify(dummies, renamed, [_SPECIAL, "numpy"])

    def quietly(*columns: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):  # A Piecewise evaluates every branch.
            return np.asarray(function(*(np.asarray(c, dtype=float) for c in columns)), dtype=float)

    return quietly


def grouped(columns: Sequence[np.ndarray], size: int) -> tuple[list[tuple[Any, ...]], np.ndarray]:
    """The distinct rows of some columns, and which of them each row is."""
    codes = np.zeros(size, dtype=np.int64)
    firsts = np.zeros(min(size, 1), dtype=np.int64)
    for column in columns:
        if column.dtype == object:
            numbers: dict[Any, int] = {}
            own = np.array([numbers.setdefault(v, len(numbers)) for v in column], dtype=np.int64)
        else:
            own = np.unique(column, return_inverse=True)[1]
        _, firsts, codes = np.unique(codes * size + own, return_index=True, return_inverse=True)
    rows = zip(*(column[firsts].tolist() for column in columns), strict=True)
    return list(rows) if columns else [()], codes


class Columns(dict[sp.Basic, np.ndarray]):
    """The draws of each variable so far."""

    def __init__(self, size: int) -> None:
        self.size = size

    def values_of(self, expr: sp.Expr) -> np.ndarray:
        """An expression on every row."""
        if expr in self:
            return self[expr]
        variables = variables_in(expr)
        columns = [self[variable] for variable in variables]
        if any(column.dtype == float for column in columns):
            return np.broadcast_to(in_floats(expr, variables)(*columns), self.size)
        if expr.is_Add and len(variables) > 1:
            terms = [self.values_of(term) for term in expr.args]
            if all(term.dtype == np.int64 and abs(term).max() < _SMALL for term in terms):
                return sum(terms[1:], terms[0])
        rows, codes = grouped(columns, self.size)
        value_at = compiled(expr, {variable: place for place, variable in enumerate(variables)})
        return as_column([value_at(row) for row in rows])[codes]

    def numeric(self, expr: sp.Expr) -> np.ndarray:
        """An expression as machine numbers; a constant as one of them."""
        column = as_column([to_value(expr)]).reshape(()) if expr.is_number else self.values_of(expr)
        return column.astype(float) if column.dtype == object else column
