"""Printing that works past Python's limit of 4,300 digits, without changing that limit."""

from __future__ import annotations

from typing import Any

import sympy as sp
from flint import fmpz
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from exactest.exact.lettering import math_name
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

    def _print_Dummy(self, dummy: sp.Dummy) -> str:
        # A stand-in has the name of what it stands for.
        return str(dummy.name)

    def _print_MatrixBase(self, matrix: sp.MatrixBase) -> str:
        # On one line, so that it can stand in a table or after an equals sign.
        return f"Matrix({self._print(matrix.tolist())})"


class MathPrinter(LatexPrinter):
    """SymPy's `latex`, for numbers of any length and names of any kind."""

    def _print_Rational(self, number: sp.Rational) -> str:
        return _latex_number(number)

    def _print_Symbol(self, symbol: sp.Symbol, style: str = "plain") -> str:
        return math_name(symbol.name)

    _print_Dummy = _print_Symbol

    def _print_Mul(self, product: sp.Expr) -> str:
        # Two words side by side would read as one.
        bases = (factor.as_base_exp()[0] for factor in sp.Mul.make_args(product))
        has_words = any(base.is_Symbol and r"\text" in math_name(base.name) for base in bases)
        outer = self._settings["mul_symbol_latex"]
        self._settings["mul_symbol_latex"] = r" \, " if has_words else " "
        printed = super()._print_Mul(product)
        self._settings["mul_symbol_latex"] = outer
        return str(printed)

    def _as_ordered_terms(self, total: sp.Expr, order: Any = None) -> list[sp.Expr]:
        return positive_first(super()._as_ordered_terms(total, order))


def positive_first(terms: list[sp.Expr]) -> list[sp.Expr]:
    """The terms of a sum, as b - a and not -a + b."""
    first = next((p for p, term in enumerate(terms) if not term.could_extract_minus_sign()), 0)
    return [terms[first], *terms[:first], *terms[first + 1 :]]


def text(expr: Any) -> str:
    """An exact result as text, however many digits it has.

    >>> len(text(sp.Integer(10)**5000))
    5001
    """
    return str(TextPrinter().doprint(to_expr(expr)))


def latex(expr: Any) -> str:
    """An exact result as LaTeX, however many digits it has."""
    return str(MathPrinter().doprint(to_expr(expr)))


def brief(expr: Any, most: int = _BRIEF_CHARACTERS) -> str:
    """Text for a message, with its middle left out if it is long."""
    whole, half = text(expr), most // 2
    return whole if len(whole) <= most else f"{whole[:half]} ... {whole[-half:]}"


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
