"""Sines and cosines: where they pass a level, and where they stand still."""

from __future__ import annotations

from collections.abc import Iterable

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


def by_resonance(gaps: Iterable[sp.Expr], region: Region) -> list[tuple[Region, set[sp.Expr]]]:
    """Disjoint parts of a region, each with those of some divisors that are zero on it.

    A closed form has no value where its divisor is zero, except when a whole symbol hides the pole:
    SymPy takes sin(2*pi*k)/k for 0, which is wrong at k = 0. Only such divisors are looked at.
    """
    found: list[tuple[Region, set[sp.Expr]]] = [(region, set())]
    for gap in dict.fromkeys(gaps):
        if has_whole_part(gap):
            found = [
                (smaller, zeros if sign else zeros | {gap})
                for part, zeros in found
                for smaller, sign in _zero_or_not(gap, part)
            ]
    return found


def has_whole_part(expr: sp.Expr) -> bool:
    """Whether it holds a whole symbol, a floor or the like."""
    return any(
        node.is_integer and not node.is_number for node in expr.atoms(sp.Symbol, sp.Function)
    )


def is_turning(ratio: sp.Expr) -> bool:
    """Whether the powers of a ratio may go round the origin, as its symbols change."""
    powers = (power for power in ratio.atoms(sp.Pow) if not power.exp.is_number)
    return ratio.has(sp.I) or any(power.base.is_negative for power in powers)


def _zero_or_not(gap: sp.Expr, region: Region) -> list[tuple[Region, int]]:
    parts = region.signs(gap)
    return parts if any(sign == 0 for _, sign in parts) else [(region, 1)]
