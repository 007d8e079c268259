"""Where a sine or a cosine passes a level, on a bounded range."""

from __future__ import annotations

import sympy as sp

from exactest.exact.calculus.regions import Region
from exactest.exact.values import to_expr

_MAX_TURNS = 12


def crossings(
    phase: tuple[sp.Expr, sp.Expr], level: sp.Expr, x: sp.Symbol, region: Region
) -> list[sp.Expr] | None:
    """The roots of sin(a*x + b) - level over whole turns that cover x, for a > 0 and |level| < 1.

    The function falls at the last root. None if the range of x is not short.
    """
    slope, shift = phase
    ends: dict[bool, list[sp.Expr]] = {True: [sp.S.Zero] * bool(x.is_nonnegative), False: []}
    for item in region:
        if [unknown for unknown, _ in item.terms] == [x]:
            scale = to_expr(item.terms[0][1])
            ends[bool(scale > 0)].append(-to_expr(item.constant) / scale)
    if not (ends[True] and ends[False] and slope.is_number and shift.is_number):
        return None
    # Each turn runs from one trough to the next.
    low, high = (
        (slope * end + shift + sp.pi / 2) / (2 * sp.pi)
        for end in (max(ends[True]), min(ends[False]))
    )
    turns = range(int(sp.floor(low)), int(sp.floor(high)) + 1)
    if len(turns) > _MAX_TURNS:
        return None
    angles = (sp.asin(level), sp.pi - sp.asin(level))
    return [(angle + 2 * sp.pi * turn - shift) / slope for turn in turns for angle in angles]
