"""The small values of a sum of a random or symbolic number of whole terms."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from exactest.exact.combinatorics import falling
from exactest.exact.convolution import repeated_sum
from exactest.exact.functions import Indicator
from exactest.exact.ring import Ring
from exactest.exact.values import to_expr
from exactest.model.built import IidSumLaw
from exactest.model.variable import RandomVariable

_MAX_THRESHOLD = 40


def outcomes(
    factors: Sequence[sp.Expr], variable: RandomVariable, law: IidSumLaw
) -> list[tuple[sp.Expr, sp.Expr]] | None:
    """Values and masses that serve a product which looks only at whether the sum is small.

    The last value stands for all the larger ones. None if the product or the law is otherwise.
    """
    top = _threshold([factor for factor in factors if factor.has(variable)], variable)
    if top is None or not law.term.outcome_count((0,)).is_Integer:
        return None
    once = [(value, mass) for (value,), mass in law.term.outcomes((0,))]
    if not all(type(value) is int and value >= 0 for value, _ in once):
        return None
    ring, count = Ring(), law.count
    idle = sp.Add(*(ring.expr(ring.weight(mass)) for value, mass in once if value == 0))
    if not idle.is_Rational:
        return None
    steps = [(value, mass) for value, mass in once if 0 < value <= top]
    masses = [sp.S.Zero] * (top + 1)
    for moved in range(top + 1 if steps else 1):
        # So many terms are not zero, and the rest are.
        ways = falling(count, moved) / sp.factorial(moved) * idle ** (count - moved)
        ways = ways if idle else Indicator(sp.Eq(count, moved))
        for value, mass in repeated_sum(steps, moved, variable.name) if moved else [(0, 1)]:
            if value <= top:
                masses[int(value)] += ways * ring.expr(ring.weight(mass))
    return [(to_expr(value), mass) for value, mass in enumerate([*masses, 1 - sp.Add(*masses)])]


def _threshold(factors: Sequence[sp.Expr], variable: RandomVariable) -> int | None:
    """A whole number past which some indicators are constant, or one of them is zero."""
    tops, is_plain = [], True
    for factor in factors:
        relations = factor.atoms(sp.Rel) if isinstance(factor, Indicator) else ()
        if not relations or not all(r.lhs == variable and r.rhs.is_number for r in relations):
            is_plain = False
            continue
        tops.append(max(0, *(int(sp.floor(relation.rhs)) for relation in relations)))
        if factor.xreplace({variable: sp.S(tops[-1] + 1)}) == 0:
            return tops[-1] if tops[-1] <= _MAX_THRESHOLD else None
    return max(tops) if is_plain and tops and max(tops) <= _MAX_THRESHOLD else None
