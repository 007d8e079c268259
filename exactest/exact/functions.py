"""SymPy functions for what SymPy's own would build slowly, or would rewrite."""

from __future__ import annotations

from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean, BooleanFunction

from exactest.errors import DivergenceError


class Indicator(sp.Function):
    """1 where an event holds, else 0. A `Piecewise` in a condition would be multiplied out."""

    is_real = True

    @classmethod
    def eval(cls, event: Boolean) -> sp.Expr | None:
        return sp.S.One if event is sp.true else sp.S.Zero if event is sp.false else None

    def _eval_power(self, exponent: sp.Expr) -> sp.Expr | None:
        return self if exponent.is_positive else None

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        return sp.S.Zero

    def _eval_evalf(self, prec: int) -> None:
        return None

    def _eval_rewrite_as_Piecewise(self, event: Boolean, **_: Any) -> sp.Expr:
        return sp.Piecewise((1, event), (0, True))

    def _sympystr(self, printer: Any) -> str:
        return f"indicator({printer._print(self.args[0])})"

    def _pythoncode(self, printer: Any) -> str:
        return f"(1*({printer._print(self.args[0])}))"

    _numpycode = _mpmathcode = _pythoncode

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return rf"\mathbf{{1}}\left\{{{printer._print(self.args[0])}\right\}}"


class Largest(sp.Function):
    """`Max`, without its comparison of every pair of arguments."""

    is_real = True
    plain = sp.Max

    @classmethod
    def eval(cls, *values: sp.Expr) -> sp.Expr | None:
        return cls.plain(*values) if len(values) == 1 or all(v.is_number for v in values) else None

    def _sympystr(self, printer: Any) -> str:
        return str(printer._print(self.plain(*self.args, evaluate=False)))

    _pythoncode = _numpycode = _mpmathcode = _sympystr

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return self._sympystr(printer) + (f"^{{{exp}}}" if exp else "")


class Smallest(Largest):
    """`Min`, without its comparison of every pair of arguments."""

    plain = sp.Min


class Provided(sp.Function):
    """A value that exists only under a condition on its symbols; elsewhere `subs` raises."""

    @classmethod
    def eval(cls, value: sp.Expr, condition: Boolean) -> sp.Expr | None:
        if condition is sp.false:
            raise DivergenceError(
                "At these values of the parameters the expectation is infinite or undefined. "
                "Choose values that meet the condition shown with the result."
            )
        return value if condition is sp.true else None

    def _eval_subs(self, old: sp.Basic, new: sp.Basic) -> sp.Expr:
        # The condition goes first: outside it, SymPy may fail on the value's own conditions.
        value, condition = self.args
        condition = condition._subs(old, new)
        return Provided(value if condition is sp.false else value._subs(old, new), condition)

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        return Provided(self.args[0].diff(symbol), self.args[1])

    def _eval_evalf(self, prec: int) -> None:
        return None

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        value, condition = map(printer._print, self.args)
        return rf"\left({value} \text{{ if }} {condition}\right)" + (f"^{{{exp}}}" if exp else "")


class IsWhole(BooleanFunction):
    """The event that a value is an integer."""

    def __new__(cls, value: sp.Expr) -> Boolean:
        if value.is_Rational or (value.is_Symbol and value.is_integer):
            return sp.true if value.is_integer else sp.false
        return sp.Basic.__new__(cls, value)


class IsCovariance(BooleanFunction):
    """The event that a square matrix, listed row by row, is positive semidefinite."""

    def __new__(cls, *entries: sp.Expr) -> Boolean:
        return sp.Basic.__new__(cls, *entries)


class IsDefined(BooleanFunction):
    """The event that an expression has a value."""

    def __new__(cls, expr: sp.Basic) -> Boolean:
        return sp.Basic.__new__(cls, expr)


class IsReal(BooleanFunction):
    """The event that an expression is not complex."""

    def __new__(cls, expr: sp.Expr) -> Boolean:
        return sp.Basic.__new__(cls, expr)


def negation(event: Boolean) -> Boolean:
    """`Not`, without asking SymPy to decide a relation."""
    return event.negated if event.is_Relational else sp.Not(event)
