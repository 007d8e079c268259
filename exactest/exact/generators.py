"""Splitting powers and logarithms, so that related ones share a generator.

2**(n + 1) and 4**n are both made of 2**n; sqrt(6) is made of sqrt(2) and sqrt(3).
"""

from __future__ import annotations

from fractions import Fraction
from functools import lru_cache

import sympy as sp
from flint import fmpz

from exactest.exact.radicals import LargeRoot

# (base, unit, multiple) stands for base**(unit*multiple).
Piece = tuple[sp.Expr, sp.Expr, Fraction]

_FACTORABLE_BITS = 40
# Higher degrees make greatest common divisors slow, so such a power is a generator itself.
_MAX_MULTIPLE = 400


def prime_powers(number: sp.Rational) -> list[tuple[sp.Integer, int]]:
    """A positive rational as powers of primes; a large numerator or denominator stays whole."""
    powers = []
    for part, direction in ((number.p, 1), (number.q, -1)):
        factors = fmpz(part).factor() if part.bit_length() <= _FACTORABLE_BITS else [(part, 1)]
        powers += [(sp.Integer(int(prime)), direction * int(count)) for prime, count in factors]
    return powers


@lru_cache(maxsize=4096)
def power_pieces(expr: sp.Expr) -> tuple[Piece, ...] | None:
    """A power with a fractional or symbolic exponent as a product of pieces; else None."""
    if expr is sp.I:
        return ((sp.S.NegativeOne, sp.S.One, Fraction(1, 2)),)
    if isinstance(expr, LargeRoot):
        return ((expr.args[0], sp.S.One, Fraction(1, 2)),)
    if not (expr.is_Pow or expr is sp.E or isinstance(expr, sp.exp)):
        return None
    base, exponent = expr.as_base_exp()
    if expr.is_Pow:
        base, exponent = expr.args
    if base.is_zero:
        return None
    bases = [(base, 1)]
    if base.is_Rational:
        bases = prime_powers(abs(base)) + [(sp.S.NegativeOne, 1)] * bool(base < 0)
    pieces = []
    for term in sp.Add.make_args(exponent.expand(power_exp=False, power_base=False, log=False)):
        multiple, unit = term.as_coeff_Mul()
        if max(abs(multiple.p), multiple.q) > _MAX_MULTIPLE:
            multiple, unit = sp.sign(multiple), abs(multiple) * unit
        pieces += [(part, unit, Fraction(multiple.p * count, multiple.q)) for part, count in bases]
    return tuple(pieces)


def log_pieces(expr: sp.Expr) -> list[tuple[sp.Expr, int]] | None:
    """The logarithm of a positive rational as a sum of multiples of logarithms of primes."""
    if isinstance(expr, sp.log) and expr.args[0].is_Rational and expr.args[0] > 0:
        return [(sp.log(prime), count) for prime, count in prime_powers(expr.args[0])]
    return None
