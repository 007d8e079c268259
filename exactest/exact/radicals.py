"""Square roots that never make SymPy factor a large number."""

from __future__ import annotations

from typing import Any

import sympy as sp
from flint import fmpz

# SymPy tests a radicand for primality whenever it touches the root; that is slow past here.
_LARGE_BITS = 256


class LargeRoot(sp.Function):
    """The square root of a large positive integer, left alone by SymPy's simplifier."""

    is_positive = True
    is_algebraic = True

    def _eval_power(self, exponent: sp.Expr) -> sp.Expr | None:
        if not exponent.is_Integer:
            return None
        return self.args[0] ** (exponent // 2) * (self if exponent % 2 else 1)

    def _eval_evalf(self, prec: int) -> sp.Expr:
        return sp.Pow(self.args[0], sp.S.Half, evaluate=False)._eval_evalf(prec)

    def _sympystr(self, printer: Any) -> str:
        return f"sqrt({fmpz(self.args[0].p)})"

    _pythoncode = _numpycode = _mpmathcode = _sympystr

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return rf"\sqrt{{{printer._print(self.args[0])}}}" + (f"^{{{exp}}}" if exp else "")

    def _pretty(self, printer: Any) -> Any:
        return printer._print(sp.Symbol(self._sympystr(printer)))


def root(square: sp.Expr) -> sp.Expr:
    """The square root of an expression that is not negative.

    >>> root(sp.Rational(35, 12))
    sqrt(105)/6
    """
    real = {s: sp.Dummy(real=True) for s in square.free_symbols if s.is_real is None}
    if real:  # A plain symbol is real, so the root of a**2 is Abs(a).
        return root(square.xreplace(real)).xreplace({dummy: s for s, dummy in real.items()})
    scale, rest = square.as_coeff_Mul()
    if scale < 0 or max(abs(scale.p), scale.q).bit_length() <= _LARGE_BITS // 2:
        return sp.sqrt(square)
    top_outside, top_inside = _without_squares(fmpz(scale.p))
    bottom_outside, bottom_inside = _without_squares(fmpz(scale.q))
    inside = sp.Integer(top_inside * bottom_inside)
    radical = LargeRoot(inside) if inside.p.bit_length() > _LARGE_BITS else sp.sqrt(inside)
    outside = sp.Rational.from_coprime_ints(top_outside, bottom_outside * bottom_inside)
    return outside * radical * sp.sqrt(rest)


def _without_squares(number: fmpz) -> tuple[int, int]:
    """(a, b) with number = a*a*b, where b is 1 or has no square of a small prime in it."""
    outside = inside = fmpz(1)
    for prime in sp.sieve.primerange(100):
        while number % (prime * prime) == 0:
            number //= prime * prime
            outside *= prime
        if number % prime == 0:
            number //= prime
            inside *= prime
    if number.is_square():
        return int(outside * number.isqrt()), int(inside)
    return int(outside), int(inside * number)
