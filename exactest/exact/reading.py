"""Reading what users type for a number, exactly."""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import Any

import sympy as sp
from flint import fmpz

from exactest.errors import InexactNumberError, LimitError, QueryError, UndefinedError
from exactest.exact.convolution import MAX_ROWS
from exactest.exact.values import is_undefined, ratio, to_expr

MAX_EXPONENT = 100_000
_DECIMAL_DIGITS = 12
_NEARBY_DECIMAL_DIGITS = 9
_FRACTION_PART = 100_000
_ULPS = 4
_DECIMAL = re.compile(r"([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?", re.ASCII)


def read(value: Any) -> sp.Expr:
    """A number, a string such as "1/3", or an expression, with every float made exact.

    >>> read(0.1*3), read("2/6"), read(1 - 0.99)
    (3/10, 1/3, 1/100)
    """
    if type(value) is int:
        return sp.Integer(value)
    if isinstance(value, sp.Expr) and not value.is_Matrix:
        return value if value.is_Rational or value.is_Symbol else without_floats(value)
    if isinstance(value, str):
        return read_text(value)
    if isinstance(value, bool | sp.logic.boolalg.Boolean):
        raise QueryError(
            f"{value} is a truth value, where a number or a random variable is needed. "
            "Write indicator(event) for 1 or 0, with Eq(X, 3) in place of X == 3."
        )
    if isinstance(value, numbers.Rational):
        return ratio(int(value.numerator), int(value.denominator))
    if isinstance(value, Decimal):
        return read_text(str(value))
    if isinstance(value, numbers.Real):
        # A narrow NumPy float prints as the short number that it was made from.
        return read_float(float(str(value)))
    if hasattr(value, "_sympy_"):
        converted = value._sympy_()
        if isinstance(converted, sp.Expr) and not converted.is_Matrix:
            return read(converted)
    raise QueryError(
        f"Expected a number or a SymPy expression, not {type(value).__name__}. "
        'Write 3, "1/3", Rational(1, 3), a symbol or a random variable.'
    )


def without_floats(expr: Any) -> Any:
    """An expression or an event with each float replaced by the number that it stands for."""
    floats = {}
    pending, seen = [expr], set()
    while pending:
        node = pending.pop()
        if node.is_Float:
            floats[node] = _read_sympy_float(node)
        elif node.args and id(node) not in seen:
            seen.add(id(node))
            pending.extend(node.args)
    if floats:
        check_beside_data(floats, [expr])
    return expr.xreplace(floats) if floats else expr


def check_beside_data(values: Iterable[Any], exprs: Iterable[sp.Basic]) -> None:
    """Refuse a float that data would read in another way, if the expressions depend on data."""
    floats = [
        value
        for value in values
        if (isinstance(value, sp.Float) and value._prec == 53)
        or (isinstance(value, numbers.Real) and not isinstance(value, numbers.Rational | sp.Basic))
    ]
    if floats and any(getattr(s, "uses_data", False) for e in exprs for s in e.free_symbols):
        for number in floats:
            printed = repr(float(number)) if isinstance(number, sp.Float) else str(number)
            if (meaning := read(number)) != read_text(printed):
                raise InexactNumberError(
                    f"The float {printed} means {meaning} in a model, but those very digits in "
                    f'data. Write Rational("{meaning}") or Rational("{printed}").'
                )


def read_finite(value: Any, role: str) -> sp.Expr:
    """As `read`, refusing an infinity or a nan. `role` names the value in the message."""
    expr = read(value)
    if is_undefined(expr):
        raise UndefinedError(f"{role} is {expr}, which is not a finite number. Check for a 1/0.")
    return expr


def listed(items: Iterable[Any], role: str) -> list[Any]:
    """The items of an iterable, which may be endless."""
    found = list(islice(items, MAX_ROWS + 1))
    if len(found) > MAX_ROWS:
        raise LimitError(f"{role} has over {MAX_ROWS:,} items, or never ends. Give fewer.")
    return found


def read_text(text: str) -> sp.Rational:
    """A decimal, or a quotient of two. Text is never evaluated."""
    top, slash, bottom = text.partition("/")
    denominator = _read_decimal(bottom, text) if slash else sp.S.One
    if denominator == 0:
        raise InexactNumberError(f"{text!r} divides by zero. Correct its denominator.")
    return _read_decimal(top, text) / denominator


def _read_decimal(part: str, text: str) -> sp.Rational:
    match = _DECIMAL.fullmatch(part.strip())
    if not match:
        raise InexactNumberError(
            f'{text[:60]!r} is not a number. Text may be a decimal or a fraction, as in "0.25" or '
            '"1/3". Give labels numeric codes, and build anything else with SymPy.'
        )
    sign, whole, places, exponent = match.groups(default="")
    if len(exponent) > 20 or abs(int(exponent or 0)) > MAX_EXPONENT:
        raise LimitError(f"The exponent of {text[:60]!r} is past {MAX_EXPONENT:,}. Rescale it.")
    digits = fmpz(whole + places) * (-1 if sign == "-" else 1)
    shift = int(exponent or 0) - len(places)
    return ratio(digits * fmpz(10) ** max(shift, 0), fmpz(10) ** max(-shift, 0))


def _read_sympy_float(number: sp.Float) -> sp.Rational:
    if number._prec == 53 and sp.Float(float(number)) == number:
        return read_float(float(number))
    # Another width, or a size past a double's, comes from typed digits, as in Float("0.1", 30).
    typed = Decimal(str(number))
    if len("".join(map(str, typed.as_tuple().digits)).strip("0")) <= _DECIMAL_DIGITS:
        return read_text(str(typed))
    raise _not_short(str(number))


def read_float(number: float) -> sp.Rational:
    """The short number that a float stands for."""
    if not math.isfinite(number):
        raise InexactNumberError(f"{number} is not a finite number. Check where it came from.")
    decimal = f"{number:.{_DECIMAL_DIGITS - 1}e}"
    exact = Fraction(number)
    fraction = exact.limit_denominator(_FRACTION_PART)
    is_short = 0 < abs(fraction.numerator) <= _FRACTION_PART
    if float(decimal) == number:
        return to_expr(Fraction(decimal))
    nearby = Fraction(f"{number:.{_NEARBY_DECIMAL_DIGITS - 1}e}")
    for candidate in (fraction, nearby) if is_short else (nearby,):
        if abs(candidate - exact) <= _ULPS * Fraction(math.ulp(number)):
            return to_expr(candidate)
    complement = f"{1 - number:.{_NEARBY_DECIMAL_DIGITS}f}"
    if abs(number) < 1 and 1 - float(complement) == number:
        return to_expr(1 - Fraction(complement))
    raise _not_short(repr(number))


def _not_short(digits: str) -> InexactNumberError:
    return InexactNumberError(
        f"The float {digits} stands for no short decimal or fraction, so its exact value is "
        f'unknown. Write it with SymPy, as in sqrt(2) or Rational(1, 3), or as "{digits}" if '
        "those digits are exact."
    )
