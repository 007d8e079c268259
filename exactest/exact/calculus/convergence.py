"""Marking where an integral or a series does not converge absolutely.

There its value is oo or -oo if it has that sign throughout, nan if parts of both signs are
infinite, and zoo if that is not known.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

import sympy as sp

from exactest.exact.calculus.cases import Case
from exactest.exact.calculus.regions import Region
from exactest.exact.forms import tidy


def divergence(function: sp.Expr, region: Region) -> sp.Expr:
    """The mark for a function whose integral over a region diverges."""
    side = region.side(tidy(function))
    return side * sp.oo if side else sp.zoo


def by_convergence(
    value: sp.Expr, needs: Iterable[sp.Expr], region: Region, mark: Callable[[], sp.Expr]
) -> Iterator[Case]:
    """The value where every need is positive, and the mark elsewhere."""
    rest: Region | None = region
    for need in needs:
        parts = [] if rest is None else rest.signs(need)
        yield from ((part, mark()) for part, sign in parts if sign <= 0)
        rest = next((part for part, sign in parts if sign > 0), None)
    if rest is not None:
        yield rest, value
