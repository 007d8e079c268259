"""The counting behind the moments of discrete laws."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from math import comb

import sympy as sp
from flint import fmpq_poly, fmpz

from exactest.exact.values import from_flint


def falling(top: sp.Expr, count: int) -> sp.Expr:
    """top*(top - 1)*..., with `count` factors."""
    return sp.Mul(*(top - step for step in range(count)))


def rising(bottom: sp.Expr, count: int) -> sp.Expr:
    """bottom*(bottom + 1)*..., with `count` factors."""
    return sp.Mul(*(bottom + step for step in range(count)))


def stirling_terms(order: int) -> Iterator[tuple[int, int]]:
    """(j, c) such that x**order is the sum of c*falling(x, j)."""
    for count in range(1 if order else 0, order + 1):
        yield count, int(fmpz.stirling_s2(order, count))


def from_factorial_moments(order: int, factorial_moment: Callable[[int], sp.Expr]) -> sp.Expr:
    """E[X**order] from the means of falling(X, j)."""
    return sp.Add(*(ways * factorial_moment(count) for count, ways in stirling_terms(order)))


def mean_power(low: sp.Expr, high: sp.Expr, order: int) -> sp.Expr:
    """The mean of k**order over the integers from low to high, as a polynomial in the two."""
    primitive = fmpq_poly.bernoulli_poly(order + 1) / (order + 1)
    if low.is_Integer and high.is_Integer:
        return from_flint((primitive(high.p + 1) - primitive(low.p)) / (high.p + 1 - low.p))
    terms = (
        from_flint(coefficient) * power_quotient(low, high + 1, degree)
        for degree, coefficient in enumerate(primitive.coeffs())
    )
    return sp.Add(*terms)


def power_quotient(low: sp.Expr, high: sp.Expr, degree: int) -> sp.Expr:
    """(high**degree - low**degree)/(high - low), divided out."""
    return sp.Add(*(low**k * high ** (degree - 1 - k) for k in range(degree)))


def moment_of_sum(moments: Sequence[sp.Expr], count: sp.Expr) -> sp.Expr:
    """The moment of a sum of `count` independent copies, from moments 1 to k of one copy."""
    order = len(moments)
    # bell[n] is the partial Bell polynomial B(n, blocks): n factors shared among `blocks` copies.
    bell = [sp.S.One] + [sp.S.Zero] * order
    terms = []
    for blocks in range(1, order + 1):
        bell = [
            sp.Add(*(comb(n - 1, i) * moments[i] * bell[n - 1 - i] for i in range(n)))
            for n in range(order + 1)
        ]
        terms.append(falling(count, blocks) * bell[order])
    return sp.Add(*terms)
