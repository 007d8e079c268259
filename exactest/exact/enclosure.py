"""Strict numeric evaluation: a ball that is proved to hold the value of a constant."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import reduce
from operator import add, mul
from typing import Any

import sympy as sp
from flint import acb, arb, ctx, fmpz

from exactest.exact.radicals import LargeRoot
from exactest.exact.values import to_flint

_SAME_NAME = "exp log sin cos tan cot sec csc asin acos atan sinh cosh tanh asinh acosh atanh"
_FUNCTIONS: dict[Any, Callable[..., acb]] = {
    **{getattr(sp, name): getattr(acb, name) for name in _SAME_NAME.split()},
    sp.erf: acb.erf,
    sp.erfc: acb.erfc,
    sp.gamma: acb.gamma,
    sp.factorial: lambda x: (x + 1).gamma(),
    sp.Abs: lambda x: acb(abs(x)),
    sp.Add: lambda *terms: reduce(add, terms),
    sp.Mul: lambda *factors: reduce(mul, factors),
    sp.Max: lambda *values: acb(reduce(arb.max, (value.real for value in values))),
    sp.Min: lambda *values: acb(reduce(arb.min, (value.real for value in values))),
    sp.floor: lambda x: acb(x.real.floor()),
    sp.ceiling: lambda x: acb(x.real.ceil()),
    sp.sign: lambda x: acb(x.real.sgn()),
    sp.Pow: lambda base, exponent: base**exponent,
    LargeRoot: acb.sqrt,
}
# FLINT's working precision is one setting for the whole process.
PRECISION_LOCK = threading.RLock()


class Enclosure:
    """A ball around a constant. It is unbounded where evaluation fails."""

    def __init__(self, constant: sp.Expr, bits: int) -> None:
        with PRECISION_LOCK, ctx.workprec(bits):
            self._ball = _ball(constant, bits, {})

    @property
    def excludes_zero(self) -> bool:
        """Whether the constant is proved not to be zero."""
        return self._ball.is_finite() and not self._ball.contains(0)

    @property
    def is_complex(self) -> bool:
        """Whether the constant is proved not to be real."""
        return self._ball.is_finite() and not self._ball.imag.contains(0)

    @property
    def sign(self) -> int | None:
        """The sign of the real part, if it is proved positive or negative."""
        real = self._ball.real
        return 1 if real > 0 else -1 if real < 0 else None

    @property
    def bounds(self) -> tuple[float, float]:
        """Floats that order as the two ends of the real part do: rounding keeps their order."""
        real = self._ball.real
        if not real.is_finite():
            return float("-inf"), float("inf")
        return float(real.lower()), float(real.upper())


def _ball(expr: sp.Expr, bits: int, known: dict[sp.Expr, acb]) -> acb:
    if expr.is_Rational:
        return acb(arb(to_flint(expr)))
    if expr not in known:
        function = _FUNCTIONS.get(expr.func)
        if function is None:
            known[expr] = _through_sympy(expr, bits)
        else:
            known[expr] = function(*(_ball(arg, bits, known) for arg in expr.args))
    return known[expr]


def _through_sympy(expr: sp.Expr, bits: int) -> acb:
    if expr is sp.pi:
        return acb.pi()
    if expr is sp.I:
        return acb(0, 1)
    try:
        parts = expr.evalf(bits // 3 + 10, strict=True).as_real_imag()
    except (ArithmeticError, ValueError, TypeError):
        parts = (sp.nan, sp.nan)
    if not all(part.is_Number and part.is_finite for part in parts) or parts == (0, 0):
        return acb(arb("nan"))
    slack = arb(1, (fmpz(1), fmpz(-bits)))
    real, imaginary = (_ball(sp.Rational(part), bits, {}).real * slack for part in parts)
    return acb(real, imaginary)
