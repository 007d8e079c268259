"""Constants whose exact form fills a page, shown by their first digits: 0.517843..."""

from __future__ import annotations

from decimal import ROUND_DOWN, Context
from functools import lru_cache
from typing import Any

import sympy as sp

from exactest.exact.enclosure import Enclosure
from exactest.exact.forms import length

_LONGEST_EXACT = 24
_MOST_TERMS = 5
_DIGITS = Context(prec=6, rounding=ROUND_DOWN)


class _Digits(sp.Symbol):
    """The leading digits of a positive number. It is only ever printed."""

    def _sympystr(self, printer: Any) -> str:
        return f"{self.name}..."

    def _latex(self, printer: Any) -> str:
        return rf"{self.name}{{\ldots}}"


@lru_cache(maxsize=1024)
def with_short_constants(expr: sp.Basic) -> Any:
    """An expression to print, with leading digits in place of each long constant."""
    if not (expr.is_Add or expr.is_Mul or expr.is_Pow) or length(expr) <= _MOST_TERMS:
        return expr
    if expr.is_number:
        is_long = length(expr) > _LONGEST_EXACT or (expr.is_Add and len(expr.args) > _MOST_TERMS)
        return _leading(expr) if is_long else expr
    fixed, varying = sp.sift(expr.args, lambda part: part.is_number, binary=True)
    parts = expr.args if expr.is_Pow or not fixed else [expr.func(*fixed), *varying]
    shown = list(map(with_short_constants, parts))
    return expr if shown == list(parts) else expr.func(*shown)


def _leading(constant: sp.Expr) -> sp.Expr:
    """The digits on which both ends of an enclosure agree; failing that, the constant itself."""
    low, high = map(_DIGITS.create_decimal_from_float, Enclosure(constant, 256).bounds)
    if low != high or not low.is_normal() or not -9 < low.adjusted() < 5:
        return constant
    digits = _Digits(f"{abs(low):f}")
    return -digits if low < 0 else digits
