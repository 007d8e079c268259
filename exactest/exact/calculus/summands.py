"""The normal form of the terms of a series."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import sympy as sp

from exactest.exact.calculus import shapes
from exactest.exact.calculus.bounds import slope_and_rest
from exactest.exact.calculus.shapes import Expansion, Polynomial, Shape, of_kind
from exactest.exact.calculus.simplification import as_gammas
from exactest.exact.forms import tidy

# Factorials further apart than this are not written as a polynomial times one another.
_MAX_SHIFT = 200


class Summand(NamedTuple):
    """polynomial(k) * ratio**k, times powers of gamma(slope*k + shift), poles and other factors."""

    polynomial: Polynomial
    ratio: sp.Expr
    gammas: Mapping[tuple[sp.Expr, sp.Expr], int]
    poles: Mapping[sp.Expr, int]
    others: Mapping[sp.Expr, sp.Expr]

    def at(self, k: sp.Symbol) -> sp.Expr:
        """The summand as an expression."""
        return sp.Mul(
            shapes.value_at(self.polynomial, k) * self.ratio**k,
            *(
                sp.gamma(slope * k + shift) ** count
                for (slope, shift), count in self.gammas.items()
            ),
            *((k - root) ** -order for root, order in self.poles.items()),
            *(other**count for other, count in self.others.items()),
        )


def summands(function: sp.Expr, k: sp.Symbol) -> list[Summand]:
    """A function as a sum of summands, no two of which differ only in their polynomial."""
    raw = shapes.expansion(function, k, partial(_converted, k))
    merged = shapes.without_zeros(shapes.added(*(_normalised(*item) for item in raw.items())))
    return [
        Summand(
            polynomial,
            _ratio(shape),
            of_kind(shape, "gamma"),
            {root: int(-count) for root, count in of_kind(shape, "line").items()},
            of_kind(shape, "other"),
        )
        for shape, polynomial in merged.items()
    ]


def _converted(k: sp.Symbol, expr: sp.Expr) -> Expansion:
    """("ratio", z) is z**k; ("gamma", (s, b)) is gamma(s*k + b); ("line", r) is k - r."""
    again = partial(shapes.expansion, x=k, convert=partial(_converted, k))
    if isinstance(expr, sp.sin | sp.cos | sp.sinh | sp.cosh):
        return again(expr.rewrite(sp.exp))
    base, exponent = expr.args if expr.is_Pow else expr.as_base_exp()
    if not base.has(k) and (line := slope_and_rest(exponent, k)):
        return shapes.special(("ratio", base), line[0], base ** line[1])
    if not exponent.is_Integer:
        return shapes.special(("other", expr))
    if isinstance(base, sp.factorial | sp.binomial):
        return again(as_gammas(base) ** exponent)
    if isinstance(base, sp.gamma) and (line := slope_and_rest(base.args[0], k)):
        return shapes.special(("gamma", line), exponent)
    if line := slope_and_rest(base, k):
        return shapes.special(("line", tidy(-line[1] / line[0])), exponent, line[0] ** exponent)
    if base.is_Add and not (product := sp.factor(base)).is_Add:
        return again(product**exponent)
    return shapes.special(("other", expr))


def _ratio(shape: Shape) -> sp.Expr:
    return tidy(sp.Mul(*(base**exponent for base, exponent in of_kind(shape, "ratio").items())))


def _is_near(gap: sp.Expr) -> bool:
    gap = sp.expand_mul(gap)
    return bool(gap.is_Integer and 0 <= gap < _MAX_SHIFT)


def _normalised(shape: Shape, polynomial: Polynomial) -> Expansion:
    """With one ratio, factorials cancelled where they can be, and poles taken into them."""
    gammas, lines = Counter(of_kind(shape, "gamma")), Counter(of_kind(shape, "line"))
    rising = [key for key in gammas if key[0] == 1]

    def shift(key: tuple[sp.Expr, sp.Expr], step: int) -> None:
        """One factor gamma(k + b), rewritten with gamma(k + b + step)."""
        sign = sp.sign(gammas[key])
        gammas[key] -= sign
        gammas[key[0], key[1] + step] += sign
        for offset in range(min(step, 0), max(step, 0)):
            lines[-key[1] - offset] -= sign * sp.sign(step)

    for top in rising:
        for bottom in rising:
            while gammas[top] > 0 > gammas[bottom] and _is_near(abs(bottom[1] - top[1])):
                shift(top, int(bottom[1] - top[1]))
    for root in list(lines):
        for key in [key for key in gammas if key[0] == 1]:
            # 1/((k + 2)*k!) is (k + 1)/(k + 2)!, and k!/(k - 1) is k*(k - 2)!.
            step = -root - key[1] + (1 if gammas[key] < 0 else 0)
            while lines[root] < 0 and _is_near(-sp.sign(gammas[key]) * step - 1):
                shift(key, int(step))
    factors = [(("gamma", key), count) for key, count in gammas.items() if count]
    factors += [(("line", root), count) for root, count in lines.items() if count < 0]
    factors += [(("other", other), count) for other, count in of_kind(shape, "other").items()]
    factors.append((("ratio", _ratio(shape)), sp.S.One))
    return {frozenset(factors): shapes.with_zeros(polynomial, +lines)}
