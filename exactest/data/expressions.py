"""SymPy expressions in columns of data, evaluated on whole blocks of rows."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import sympy as sp

from exactest.data.column import Column
from exactest.data.limits import MAX_POWER
from exactest.exact.functions import Indicator
from exactest.model.variable import RandomVariable

_HALF = Column.constant(Fraction(1, 2))
_OPERATIONS: dict[Any, Callable[..., Column]] = {
    sp.Add: operator.add,
    sp.Mul: operator.mul,
    sp.Max: lambda a, b: (a + b + abs(a - b)) * _HALF,
    sp.Min: lambda a, b: (a + b - abs(a - b)) * _HALF,
    # An event is a column of ones and zeros.
    sp.And: operator.mul,
    sp.Or: lambda a, b: a + b - a * b,
}
_UNARY: dict[Any, Callable[[Column], Column]] = {
    sp.Abs: abs,
    sp.Not: lambda event: Column.constant(1) - event,
    Indicator: lambda event: event,
}
_RELATIONS = (sp.Lt, sp.Le, sp.Gt, sp.Ge, sp.Eq, sp.Ne)


def is_columnar(expr: sp.Basic) -> bool:
    """Whether `values_of` can take an expression. Any that it takes is defined on every row."""
    if expr.is_Pow:
        return bool(expr.exp.is_Integer and 0 < expr.exp <= MAX_POWER and is_columnar(expr.base))
    if type(expr) in (*_OPERATIONS, *_UNARY, *_RELATIONS):
        return all(map(is_columnar, expr.args))
    return bool(expr.is_Rational or isinstance(expr, RandomVariable))


def values_of(expr: Any, column_of: Callable[[Any], Column]) -> Column:
    """An expression on each row, given the values of each variable's component."""
    if isinstance(expr, RandomVariable):
        return column_of(expr.component)
    if expr.is_Rational:
        return Column.constant(Fraction(expr.p, expr.q))
    if expr.is_Pow:
        return values_of(expr.base, column_of) ** int(expr.exp)
    parts = [values_of(part, column_of) for part in expr.args]
    if type(expr) in _RELATIONS:
        return parts[0].compared(expr.rel_op, parts[1])
    if type(expr) in _UNARY:
        return _UNARY[type(expr)](*parts)
    return functools.reduce(_OPERATIONS[type(expr)], parts)
