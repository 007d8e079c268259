"""Marking where an integral or a series does not converge absolutely.

There its value is oo or -oo if it has that sign throughout, nan if parts of both signs are
infinite, and zoo if that is not known.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import sympy as sp

from exactest.exact.calculus.bounds import Span, slope_and_rest
from exactest.exact.calculus.regions import Region
from exactest.exact.calculus.summands import Summand
from exactest.exact.forms import tidy
from exactest.exact.zero import is_zero


def divergence(function: sp.Expr, region: Region) -> sp.Expr:
    """The mark for a function whose integral over a region diverges."""
    side = region.side(tidy(function))
    return side * sp.oo if side else sp.zoo


def by_convergence(needs: Iterable[sp.Expr], region: Region) -> Iterator[tuple[Region, bool]]:
    """Disjoint parts of a region, and whether every need is positive on each."""
    rest = [region]
    for need in needs:
        parts = [each for part in rest for each in part.signs(need)]
        yield from ((part, False) for part, sign in parts if sign <= 0)
        rest = [part for part, sign in parts if sign > 0]
    yield from ((part, True) for part in rest)


def series_needs(term: Summand, k: sp.Symbol, span: Span) -> list[sp.Expr]:
    """What must be positive for absolute convergence, by the ratio and power tests."""
    if span.high is not sp.oo or (power := _power(term, k)) is None:
        return []  # Only the search can take a term of unknown growth, and it checks its answer.
    growths = [(slope, slope * count) for (slope, _), count in term.gammas.items()]
    if (growth := sum(each for _, each in growths)) != 0:
        return [-growth]
    size = tidy(term.ratio * sp.Mul(*(slope**each for slope, each in growths)))
    if size.has(sp.I):
        size = sp.simplify(sp.expand_complex(size * sp.conjugate(size)))
    if is_zero(size**2 - 1):
        return [-1 - power]
    if isinstance(size, sp.exp):
        return [-size.args[0]]
    return [1 - size] if span.region.side(size) == 1 else [1 - size, 1 + size]


def _power(term: Summand, k: sp.Symbol) -> sp.Expr | None:
    """The power of k that a term grows as, beside its geometric and factorial parts."""
    power = sp.S(max(term.polynomial) - sum(term.poles.values()))
    for other, count in term.others.items():
        if not (other.is_Pow and slope_and_rest(other.base, k)) or other.exp.has(k):
            return None
        power += other.exp * count
    for (slope, shift), count in term.gammas.items():
        if not (slope.is_number and slope.is_positive):
            return None
        power += count * (shift - sp.S.Half)
    return power


def series_mark(
    function: sp.Expr, terms: Sequence[Summand], k: sp.Symbol, region: Region
) -> sp.Expr:
    """The mark for a series that does not converge absolutely."""
    shrinks = all((power := _power(term, k)) is not None and power.is_negative for term in terms)
    alternates = all(term.ratio != 1 and abs(term.ratio) == 1 for term in terms)
    return sp.nan if shrinks and alternates else divergence(function, region)
