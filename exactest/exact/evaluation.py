"""Expressions compiled to Python functions of a row of exact values.

A pole gives `UNDEFINED`, which spreads unless a guard passes over it. An event gives a bool,
`UNDEFINED`, or a SymPy condition when it turns on symbols.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import sympy as sp

from exactest.errors import LimitError, UndefinedError
from exactest.exact.elimination import is_indefinite
from exactest.exact.functions import (
    Indicator,
    IsCovariance,
    IsDefined,
    IsReal,
    IsWhole,
    Largest,
    Smallest,
)
from exactest.exact.lookup import Lookup
from exactest.exact.values import is_rational, is_undefined, to_expr, to_value
from exactest.exact.zero import compare, is_real, is_zero, sign

Row = Sequence[Any]
Compiled = Callable[[Row], Any]

UNDEFINED = sp.nan
MAX_DIGITS = 1_000_000
_MAX_BITS = int(MAX_DIGITS * math.log2(10))
_MAX_FACTORIAL = 200_000


def evaluate(expr: sp.Basic) -> Any:
    """The exact value of an expression or an event."""
    return compiled(expr, {})(())


def compiled(expr: sp.Basic, slots: Mapping[sp.Basic, int]) -> Compiled:
    """A function of a row, in which `slots` gives the place of each input."""
    if expr in slots:
        return operator.itemgetter(slots[expr])
    if expr is sp.true or expr is sp.false:
        return lambda row: expr is sp.true
    if not expr.args or isinstance(expr, sp.CRootOf):
        constant = UNDEFINED if is_undefined(expr) else to_value(expr)
        return lambda row: constant
    if isinstance(expr, sp.Piecewise):
        pairs = [(compiled(value, slots), compiled(when, slots)) for value, when in expr.args]
        return partial(_piecewise, pairs)
    apply = operation(expr.func)
    parts = [compiled(arg, slots) for arg in expr.args]
    if len(parts) == 1:
        (only,) = parts
        return lambda row: apply(only(row))
    if len(parts) == 2:
        left, right = parts
        return lambda row: apply(left(row), right(row))
    return lambda row: apply(*[part(row) for part in parts])


def operation(head: Any) -> Callable[..., Any]:
    """What a SymPy function or operator does to exact values."""
    return _OPERATIONS.get(head) or partial(_through_sympy, head)


def _through_sympy(head: Any, *values: Any) -> Any:
    if any(value is UNDEFINED for value in values):
        return UNDEFINED
    try:
        result = head(*map(to_expr, values))
    except (ZeroDivisionError, TypeError, ValueError):
        return UNDEFINED
    return UNDEFINED if is_undefined(result) else to_value(result)


def _exact(fast: Callable[..., Any], slow: Callable[..., Any]) -> Callable[..., Any]:
    """`fast` on rationals, and `slow` on SymPy expressions."""

    def apply(*values: Any) -> Any:
        for value in values:
            if type(value) is not int and type(value) is not Fraction:
                return UNDEFINED if any(v is UNDEFINED for v in values) else slow(*values)
        result = fast(*values)
        return result.numerator if type(result) is Fraction and result.denominator == 1 else result

    return apply


def _general_power(base: Any, exponent: Any) -> Any:
    if is_rational(exponent) and is_rational(base) and abs(base) != 1 and base:
        _check_digits(base, exponent)
    if not is_rational(base) and base.is_number and is_zero(base):
        base = 0
    return _through_sympy(sp.Pow, base, exponent)


def _power(base: Any, exponent: Any) -> Any:
    if type(exponent) is not int:
        return _general_power(base, exponent)
    if abs(exponent) > 64 and abs(base) != 1 and base:
        _check_digits(base, exponent)
    if exponent >= 0:
        return base**exponent
    return Fraction(base) ** exponent if base else UNDEFINED


def _check_digits(base: Any, exponent: Any) -> None:
    if abs(exponent) > _MAX_BITS / math.log2(max(abs(base.numerator), base.denominator)):
        raise LimitError(f"A power has over {MAX_DIGITS:,} digits. Use a smaller exponent.")


def _factorial(head: Any, value: Any) -> Any:
    if is_rational(value) and value > _MAX_FACTORIAL:
        raise LimitError(f"A factorial has over {MAX_DIGITS:,} digits. Use a smaller argument.")
    return _through_sympy(head, value)


def _ordered(head: Any, test: Callable[[Any, Any], bool], left: Any, right: Any) -> Any:
    try:
        order = compare(left, right)
    except UndefinedError:
        return UNDEFINED
    return _truth(head(to_expr(left), to_expr(right))) if order is None else test(order, 0)


def _equal(left: Any, right: Any) -> Any:
    difference = to_expr(left) - to_expr(right)
    if is_zero(difference):
        return True
    return False if difference.is_number else _truth(sp.Eq(to_expr(left), to_expr(right)))


def _truth(event: Any) -> Any:
    return True if event is sp.true else False if event is sp.false else event


def _not(event: Any) -> Any:
    if type(event) is bool:
        return not event
    return event if event is UNDEFINED else _truth(sp.Not(event))


def _connective(head: Any, deciding: bool, *events: Any) -> Any:
    """And, Or. An undefined part is passed over when another decides, as in K > 0 and 1/K < 1."""
    open_ = []
    for event in events:
        if event is deciding:
            return deciding
        if type(event) is not bool:
            open_.append(event)
    if not open_:
        return not deciding
    return UNDEFINED if any(event is UNDEFINED for event in open_) else _truth(head(*open_))


def _indicator(event: Any) -> Any:
    if type(event) is bool:
        return int(event)
    return event if event is UNDEFINED else Indicator(event)


def _piecewise(pairs: list[tuple[Compiled, Compiled]], row: Row) -> Any:
    open_: list[tuple[sp.Expr, Any]] = []
    for value, when in pairs:
        holds = when(row)
        if holds is False:
            continue
        result = UNDEFINED if holds is UNDEFINED else value(row)
        if result is UNDEFINED or (holds is True and not open_):
            return result
        open_.append((to_expr(result), holds))
        if holds is True:
            return to_value(sp.Piecewise(*open_))
    return UNDEFINED


def _by_sign(head: Any, choose: Callable[[int, Any], Any], value: Any, *rest: Any) -> Any:
    found = sign(value) if is_real(value) else None
    return _through_sympy(head, value, *rest) if found is None else choose(found, value, *rest)


def _floor(value: Any) -> Any:
    if not value.is_number:
        return to_value(sp.floor(value))
    if not is_real(value):
        return UNDEFINED
    size = max(15, int(sp.log(abs(value.evalf(15)) + 1, 10)) + 15)
    nearest = int(sp.re(value.evalf(size)).round())
    return nearest if compare(value, nearest) != -1 else nearest - 1


def _remainder(value: Any, divisor: Any) -> Any:
    quotient = to_expr(value) / to_expr(divisor)
    if not quotient.is_number or is_undefined(quotient):
        return _through_sympy(sp.Mod, value, divisor)
    whole = _floor(quotient)
    return whole if whole is UNDEFINED else to_value(to_expr(value) - whole * to_expr(divisor))


def _extreme(head: Any, direction: int, *values: Any) -> Any:
    if not all(is_real(to_expr(value)) for value in values):
        return UNDEFINED
    best = values[0]
    for value in values[1:]:
        order = compare(value, best)
        if order is None:
            return _through_sympy(head, *values)
        best = value if order == direction else best
    return best


def _is_whole(value: Any) -> Any:
    if not value.is_number:
        return value.is_integer is not False
    whole = _floor(value)
    return whole is not UNDEFINED and is_zero(value - whole)


def _look_up(rows: Any, *keys: Any) -> Any:
    if any(key is UNDEFINED for key in keys):
        return UNDEFINED
    found = rows.find(keys)
    if found is None and not all(to_expr(key).is_number for key in keys):
        found = rows.by_cases(keys)
    return UNDEFINED if found is None else to_value(found)


def _ceiling(value: Any) -> Any:
    below = _floor(-value)
    return below if below is UNDEFINED else -below


def _logarithm(value: Any) -> Any:
    is_pole = value is not UNDEFINED and to_expr(value).is_number and is_zero(to_expr(value))
    return UNDEFINED if is_pole else _through_sympy(sp.log, value)


_maximum = _exact(lambda *values: max(values), partial(_extreme, sp.Max, 1))
_minimum = _exact(lambda *values: min(values), partial(_extreme, sp.Min, -1))
_equals = _exact(operator.eq, _equal)

_OPERATIONS: dict[Any, Callable[..., Any]] = {
    sp.Add: _exact(lambda *terms: sum(terms), partial(_through_sympy, sp.Add)),
    sp.Mul: _exact(lambda *factors: math.prod(factors), partial(_through_sympy, sp.Mul)),
    sp.Pow: _exact(_power, _general_power),
    sp.log: _logarithm,
    sp.Max: _maximum,
    sp.Min: _minimum,
    Largest: _maximum,
    Smallest: _minimum,
    sp.Abs: _exact(abs, partial(_by_sign, sp.Abs, operator.mul)),
    sp.sign: _exact(lambda x: (x > 0) - (x < 0), partial(_by_sign, sp.sign, lambda s, _: s)),
    sp.floor: _exact(math.floor, _floor),
    sp.ceiling: _exact(math.ceil, _ceiling),
    sp.Mod: _exact(lambda x, m: x % m if m else UNDEFINED, _remainder),
    sp.factorial: partial(_factorial, sp.factorial),
    sp.gamma: partial(_factorial, sp.gamma),
    sp.Eq: _equals,
    sp.Ne: lambda left, right: _not(_equals(left, right)),
    **{
        head: _exact(test, partial(_ordered, head, test))
        for head, test in (
            (sp.Lt, operator.lt),
            (sp.Le, operator.le),
            (sp.Gt, operator.gt),
            (sp.Ge, operator.ge),
        )
    },
    sp.And: partial(_connective, sp.And, False),
    sp.Or: partial(_connective, sp.Or, True),
    sp.Not: _not,
    sp.ITE: lambda when, then, other: _OPERATIONS[sp.Or](
        _OPERATIONS[sp.And](when, then), _OPERATIONS[sp.And](_not(when), other)
    ),
    Indicator: _indicator,
    Lookup: _look_up,
    IsWhole: _exact(lambda value: type(value) is int, _is_whole),
    IsCovariance: lambda *entries: not is_indefinite([*map(to_expr, entries)]),
    IsDefined: lambda value: value is not UNDEFINED,
    IsReal: lambda value: value is UNDEFINED or is_real(to_expr(value)),
}
