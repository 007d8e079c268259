"""Exact numbers as decimals for display, each correctly rounded."""

from __future__ import annotations

import math
import re
from typing import Any

import sympy as sp

from exactest.exact.printing import digits as integer_text
from exactest.exact.reading import read_text


def decimal(number: Any, digits: int) -> str:
    """A rational or a `Float` to `digits` significant digits, with halves rounded up.

    >>> decimal(sp.Rational(2, 3), 4), decimal(sp.Rational(-1, 800_000), 2)
    ('0.6667', '-1.3e-06')
    """
    if isinstance(number, sp.Float):
        # A p-value can be too small to write as a fraction.
        mantissa, _, exponent = str(sp.Float(number, digits + 8)).partition("e")
        return _written(read_text(mantissa), 1, digits, int(exponent or 0))
    return _written(number, 1, digits)


def decimal_root(square: sp.Rational, digits: int, negative: bool = False) -> str:
    """As `decimal`, for the square root of a rational."""
    return _written(-square if negative else square, 2, digits)


def decimal_latex(written: str) -> str:
    """The output of `decimal` as LaTeX."""
    return re.sub(r"e\+?(-?)0*(\d+)$", r" \\times 10^{\1\2}", written)


def _written(number: sp.Rational, degree: int, digits: int, shift: int = 0) -> str:
    top, bottom = abs(number.p), number.q
    if not top:
        return "0"
    # One too low at most, so that there is always a digit or two beyond those wanted.
    low = math.floor((math.log10(top) - math.log10(bottom)) / degree) - digits - 2
    scaled = top * 10 ** max(-low * degree, 0) // (bottom * 10 ** max(low * degree, 0))
    whole = math.isqrt(scaled) if degree == 2 else scaled
    extra = len(integer_text(whole)) - digits
    kept = integer_text((whole + 5 * 10 ** (extra - 1)) // 10**extra)
    exponent = low + extra + len(kept) - 1 + shift
    return "-" * (number.p < 0) + _placed(kept.rstrip("0"), exponent, digits)


def _placed(figures: str, exponent: int, digits: int) -> str:
    if not -4 <= exponent < digits:
        return f"{figures[0]}{'.' * (len(figures) > 1)}{figures[1:]}e{exponent:+03}"
    if exponent < 0:
        return "0." + "0" * (-exponent - 1) + figures
    whole, rest = figures[: exponent + 1].ljust(exponent + 1, "0"), figures[exponent + 1 :]
    return whole + "." * bool(rest) + rest
