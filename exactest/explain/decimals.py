"""Constants whose exact form fills a page, shown by their first digits: 0.517843..."""

from __future__ import annotations

import math
from decimal import ROUND_DOWN, Context
from functools import lru_cache
from typing import Any

import sympy as sp

from exactest.exact.enclosure import Enclosure
from exactest.exact.forms import length

_LONGEST_EXACT = 24
_LONG_INTEGER = 10**35
_MOST_TERMS = 5
_DIGITS = Context(prec=6, rounding=ROUND_DOWN)


class _Digits(sp.Symbol):
    """The leading digits of a positive number. It is only ever printed."""

    def _sympystr(self, printer: Any) -> str:
        digits, _, exponent = self.name.partition("e")
        return f"({digits}...*10**{int(exponent)})" if exponent else f"{digits}..."

    def _latex(self, printer: Any) -> str:
        digits, _, exponent = self.name.partition("e")
        shown = rf"{digits}{{\ldots}}"
        return rf"\left({shown} \cdot 10^{{{int(exponent)}}}\right)" if exponent else shown


@lru_cache(maxsize=1024)
def with_short_constants(expr: sp.Basic) -> Any:
    """An expression to print, with leading digits in place of each long constant."""
    if expr.is_number and _is_long(expr):
        return _leading(expr)
    if not (expr.is_Add or expr.is_Mul or expr.is_Pow):
        return expr
    fixed, varying = sp.sift(expr.args, lambda part: part.is_number, binary=True)
    is_grouped = fixed and varying and not expr.is_Pow
    parts = [expr.func(*fixed), *varying] if is_grouped else list(expr.args)
    shown = list(map(with_short_constants, parts))
    return expr if shown == parts else expr.func(*shown)


def _is_long(constant: sp.Expr) -> bool:
    if constant.is_Rational:
        return constant.q > 1 and max(abs(constant.p), constant.q) >= _LONG_INTEGER
    has_many_terms = constant.is_Add and len(constant.args) > _MOST_TERMS
    return has_many_terms or length(constant) > _LONGEST_EXACT


def _leading(constant: sp.Expr) -> sp.Expr:
    """The digits on which both ends of an enclosure agree; failing that, the constant itself."""
    bounds = Enclosure(constant, 256).bounds
    # Rounding to a float may have moved an end inwards, across a change of digit.
    ends = map(math.nextafter, bounds, (-math.inf, math.inf))
    low, high = map(_DIGITS.create_decimal_from_float, ends)
    if low != high or not low.is_normal():
        return constant
    digits = _Digits(f"{abs(low):f}" if -5 < low.adjusted() < 5 else f"{abs(low):e}")
    return -digits if low < 0 else digits
