"""Printing that works past Python's limit of 4,300 digits, without changing that limit."""

from __future__ import annotations

from typing import Any

import sympy as sp
from flint import fmpz
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from exactest.exact.values import to_expr

_BRIEF_CHARACTERS = 120
# About 4,200 digits.
_PRINTABLE_BITS = 14_000


def digits(integer: int) -> str:
    """An integer of any length in decimal."""
    return str(fmpz(integer))


def _plain_number(number: sp.Rational) -> str:
    return digits(number.p) + (f"/{digits(number.q)}" if number.q != 1 else "")


def _latex_number(number: sp.Rational) -> str:
    if number.q == 1:
        return digits(number.p)
    return "- " * (number.p < 0) + rf"\frac{{{digits(abs(number.p))}}}{{{digits(number.q)}}}"


class TextPrinter(StrPrinter):
    """SymPy's `str`, for numbers of any length."""

    def _print_Rational(self, number: sp.Rational) -> str:
        return _plain_number(number)

    _print_Integer = _print_Rational


class MathPrinter(LatexPrinter):
    """SymPy's `latex`, for numbers of any length."""

    def _print_Rational(self, number: sp.Rational) -> str:
        return _latex_number(number)


def text(expr: Any) -> str:
    """An exact result as text, however many digits it has.

    >>> len(text(sp.Integer(10)**5000))
    5001
    """
    return str(TextPrinter().doprint(to_expr(expr)))


def latex(expr: Any) -> str:
    """An exact result as LaTeX, however many digits it has."""
    return str(MathPrinter().doprint(to_expr(expr)))


def brief(expr: Any) -> str:
    """Text for a message, with its middle left out if it is long."""
    whole, half = text(expr), _BRIEF_CHARACTERS // 2
    return whole if len(whole) <= _BRIEF_CHARACTERS else f"{whole[:half]} ... {whole[-half:]}"


class _PrintsItself:
    __slots__ = ()

    def _sympystr(self, printer: Any) -> str:
        return _plain_number(self)

    def _latex(self, printer: Any) -> str:
        return _latex_number(self)

    def _pretty(self, printer: Any) -> Any:
        return printer.emptyPrinter(_plain_number(self))


# SymPy hashes and orders by class name, so these keep the names of the classes they stand for.
_LONG = {
    kind: type(kind.__name__, (_PrintsItself, kind), {"__slots__": (), "__reduce_ex__": reduce})
    for kind, reduce in (
        (sp.Integer, lambda self, _: (sp.Integer, (self.p,))),
        (sp.Rational, lambda self, _: (sp.Rational, (self.p, self.q))),
    )
}


def printable(result: sp.Expr) -> sp.Expr:
    """The result itself, or for a very long number an equal one on which `print` works."""
    if type(result) not in _LONG or max(abs(result.p), result.q).bit_length() < _PRINTABLE_BITS:
        return result
    long = sp.Expr.__new__(_LONG[type(result)])
    long.p = result.p
    if result.q != 1:
        long.q = result.q
    return long
