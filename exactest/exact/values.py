"""Values as tables hold them: Python numbers when rational, since those hash and add fastest."""

from __future__ import annotations

from fractions import Fraction
from typing import Any, TypeAlias

import sympy as sp
from flint import fmpq, fmpz

Value: TypeAlias = int | Fraction | sp.Expr

_NOT_NUMBERS = (sp.nan, sp.zoo, sp.oo, -sp.oo, sp.AccumBounds)
# Past this, FLINT's gcd beats Python's by more than the conversions cost.
_LONG_BITS = 512


def to_value(number: Any) -> Value:
    """The canonical form of a value: equal rationals give equal, equally hashed results."""
    kind = type(number)
    if kind is int:
        return number
    if kind is Fraction:
        return number.numerator if number.denominator == 1 else number
    if number.is_Rational:
        return number.p if number.q == 1 else Fraction(number.p, number.q)
    return number


def to_expr(value: Value) -> sp.Expr:
    """The SymPy form of a value."""
    if isinstance(value, int | Fraction):
        return sp.Rational.from_coprime_ints(value.numerator, value.denominator)
    return value


def is_rational(value: Any) -> bool:
    """Whether a canonical value is rational."""
    return type(value) is int or type(value) is Fraction


def ratio(numerator: Any, denominator: Any) -> sp.Rational:
    """The quotient of two Python or FLINT integers, in lowest terms."""
    if type(denominator) is int and denominator.bit_length() < _LONG_BITS:
        return sp.Rational(int(numerator), denominator)
    top, bottom = fmpz(numerator), fmpz(denominator)
    common = top.gcd(bottom) if bottom > 0 else -top.gcd(bottom)
    return sp.Rational.from_coprime_ints(int(top // common), int(bottom // common))


def to_flint(number: sp.Rational) -> fmpq:
    """A SymPy rational as a FLINT one."""
    return fmpq(number.p, number.q)


def from_flint(number: Any) -> sp.Rational:
    """A FLINT rational as a SymPy one."""
    return sp.Rational.from_coprime_ints(int(number.p), int(number.q))


def is_undefined(expr: sp.Basic) -> bool:
    """Whether SymPy has put an infinity or a nan somewhere in an expression."""
    return not expr.is_Rational and expr.has(*_NOT_NUMBERS)
