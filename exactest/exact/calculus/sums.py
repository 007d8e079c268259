"""Closed forms for the series that masses lead to. Each is of polynomial(k) * z**k * something."""

from __future__ import annotations

from collections.abc import Mapping
from math import comb

import sympy as sp

from exactest.exact.calculus.shapes import Polynomial, recentred, value_at
from exactest.exact.calculus.simplification import lazy_gamma, lazy_tail
from exactest.exact.combinatorics import falling, mean_power, rising, stirling_terms


def geometric(polynomial: Polynomial, z: sp.Expr, low: sp.Expr, high: sp.Expr) -> sp.Expr:
    """With nothing else, between any ends; an infinite end is taken to converge."""
    if z == 1:
        return (high - low + 1) * sp.Add(
            *(c * mean_power(low, high, k) for k, c in polynomial.items())
        )
    # The sum from k on is tail(k)*z**k, where tail(k) - z*tail(k + 1) = polynomial(k).
    tail: Polynomial = {}
    for degree in range(max(polynomial), -1, -1):
        later = sp.Add(*(comb(k, degree) * c for k, c in tail.items()))
        tail[degree] = (polynomial.get(degree, 0) + z * later) / (1 - z)
    ends = ((side, end) for side, end in ((1, low), (-1, high + 1)) if not end.is_infinite)
    return sp.Add(*(side * value_at(tail, end) * z**end for side, end in ends))


def _in_falling_powers(polynomial: Polynomial, start: sp.Expr) -> Mapping[int, sp.Expr]:
    """The polynomial as a sum of c*falling(j, m), where k = start + j."""
    found: dict[int, sp.Expr] = {}
    for degree, coefficient in recentred(polynomial, start).items():
        for count, ways in stirling_terms(degree):
            found[count] = found.get(count, 0) + ways * coefficient
    return found


def exponential(
    polynomial: Polynomial, z: sp.Expr, start: sp.Expr, skipped: sp.Expr = sp.S.Zero
) -> sp.Expr:
    """Over (k - start)!, from k = start + skipped on."""
    terms = []
    for m, coefficient in _in_falling_powers(polynomial, start).items():
        head = sp.S.Zero
        if skipped != 0:
            # The first n terms of exp(z); none if n is not positive.
            count = skipped - m
            head = sp.Piecewise((lazy_tail(count, z) / lazy_gamma(count), count > 0), (0, True))
        terms.append(coefficient * z**m * sp.exp(z) * (1 - head))
    return z**start * sp.Add(*terms)


def negative_binomial(polynomial: Polynomial, z: sp.Expr, start: sp.Expr, size: sp.Expr) -> sp.Expr:
    """Times gamma(j + size)/j!, where j = k - start runs from 0 on."""
    terms = _in_falling_powers(polynomial, start).items()
    total = sp.Add(*(c * rising(size, m) * (z / (1 - z)) ** m for m, c in terms))
    return z**start * sp.gamma(size) * (1 - z) ** -size * total


def binomial(polynomial: Polynomial, z: sp.Expr, start: sp.Expr, size: sp.Expr) -> sp.Expr:
    """Over j!*(size - j)!, where j = k - start runs from 0 to size."""
    terms = _in_falling_powers(polynomial, start).items()
    total = sp.Add(*(c * falling(size, m) * z**m * (1 + z) ** (size - m) for m, c in terms))
    return z**start * total / lazy_gamma(size + 1)


def vandermonde(
    polynomial: Polynomial, start: sp.Expr, size: sp.Expr, other: sp.Expr, lag: sp.Expr
) -> sp.Expr:
    """Over j!*(size - j)!*(other - j)!*(j + lag)!, where j = k - start takes every value."""
    whole = size + other + lag
    terms = _in_falling_powers(polynomial, start).items()
    total = sp.Add(
        *(c * falling(size, m) * falling(other, m) / falling(whole, m) for m, c in terms)
    )
    below = (size, other, size + lag, other + lag)
    return total * sp.gamma(whole + 1) / sp.Mul(*(sp.gamma(each + 1) for each in below))


def reciprocal(
    root: sp.Expr, order: int, z: sp.Expr, low: sp.Expr, high: sp.Expr
) -> sp.Expr | None:
    """z**k/(k - root)**order above the root. For z = 1 an infinite end is taken to cancel."""
    first = low - root
    if z == 1:
        if first.is_integer:
            return (
                sp.S.Zero if high is sp.oo and order == 1 else sp.harmonic(high - root, order)
            ) - sp.harmonic(first - 1, order)
        ends = (
            (side, end) for side, end in ((1, first), (-1, high - root + 1)) if end is not sp.oo
        )
        total = sp.Add(*(side * sp.polygamma(order - 1, end) for side, end in ends))
        return (-1) ** order * total / sp.factorial(order - 1) - (
            sp.EulerGamma if high is sp.oo and order == 1 else 0
        )
    if not first.is_Integer or high is not sp.oo or first > 1000:
        return None
    whole = -sp.log(1 - z) if order == 1 else sp.polylog(order, z)
    return z**root * (whole - sp.Add(*(z**j / j**order for j in map(sp.S, range(1, first)))))
