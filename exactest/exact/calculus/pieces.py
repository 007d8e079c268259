"""Results that depend on which side of a condition their symbols are."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.errors import UndefinedError
from exactest.exact.calculus.cases import Case, cases, where
from exactest.exact.calculus.linear import constraint
from exactest.exact.calculus.regions import Region, in_fixed_order
from exactest.exact.calculus.simplification import (
    with_common_gammas,
    with_factorials,
    without_settled_floors,
)
from exactest.exact.forms import length, tidy
from exactest.exact.functions import Indicator, Provided, negation
from exactest.exact.printing import printable
from exactest.exact.values import is_undefined, to_expr
from exactest.exact.zero import is_zero

EVERYWHERE = Region()
# Shortening conditions compares every piece with every other.
_MAX_SHORTENED = 40
_MAX_JOINED = 6


def _is_conditional(node: sp.Basic) -> bool:
    is_fixed = all(type(symbol) in (sp.Symbol, sp.Dummy) for symbol in node.free_symbols)
    return is_fixed and isinstance(node, Indicator | sp.Piecewise)


def has_cases(expr: sp.Expr) -> bool:
    """Whether an expression holds a condition."""
    return bool(expr.args) and expr.has(Indicator, sp.Piecewise)


def parameter_cases(expr: sp.Expr, facts: Region = EVERYWHERE) -> list[Case]:
    """The parts into which the conditions on parameters cut an expression, each tidied."""
    if not has_cases(expr):
        return [(facts, _tidied(expr))]
    return [(region, _tidied(value)) for region, value in cases(expr, facts, _is_conditional)]


def _tidied(value: sp.Expr) -> sp.Expr:
    try:
        if is_undefined(value) or len(value.atoms(sp.gamma, sp.factorial)) < 2:
            return value if is_undefined(value) else tidy(value)
        return min(tidy(value), with_factorials(tidy(with_common_gammas(value))), key=length)
    except UndefinedError:
        return sp.nan


def is_always_zero(expr: sp.Expr) -> bool:
    """The zero test, for an expression that may hold conditions."""
    if not has_cases(expr):
        return is_zero(expr)
    return all(is_undefined(value) or is_zero(value) for _, value in parameter_cases(expr))


def where_zero(expr: sp.Expr, is_wanted: bool = True) -> Boolean:
    """The condition under which an expression is zero (or is not), leaving out isolated roots."""
    found = parameter_cases(expr)
    zeros = (not is_undefined(value) and is_zero(value) for _, value in found)
    return condition_for(found, [zero == is_wanted for zero in zeros], EVERYWHERE)


def condition_for(found: Sequence[Case], wanted: Sequence[bool], facts: Region) -> Boolean:
    """A condition that picks out some of the cases, which together cover the facts."""
    if all(wanted) or not any(wanted):
        return sp.true if all(wanted) else sp.false
    others = [region for (region, _), keep in zip(found, wanted, strict=True) if not keep]
    kept = (region for (region, _), keep in zip(found, wanted, strict=True) if keep)
    return _either(list(kept), others, facts)


def _either(regions: Sequence[Region], others: Sequence[Region], facts: Region) -> Boolean:
    """A short condition that holds on some regions and on none of the others."""
    if 1 < len(regions) <= _MAX_SHORTENED:
        walls = {each for r in regions for w in r for each in (w, w._replace(relation=">="))}
        hull = Region(w for w in walls if not any(Region({w}).without_implied(r) for r in regions))
        regions = [hull] if _misses(hull, others) else regions
    kept = list(dict.fromkeys(_widened(region, others, facts) for region in regions))
    for region in list(kept) if len(kept) <= _MAX_SHORTENED else ():
        if any(other is not region and not other.without_implied(region) for other in kept):
            kept.remove(region)
    return sp.Or(*(region.as_event() for region in kept))


def assembled(found: Sequence[Case], facts: Region = EVERYWHERE) -> tuple[sp.Expr, Boolean]:
    """Disjoint cases as one expression, and the condition under which it has a value."""
    defined = [not is_undefined(value) for _, value in found]
    kept = [case for case, keep in zip(found, defined, strict=True) if keep]
    return piecewise(kept, facts) if kept else sp.nan, condition_for(found, defined, facts)


def piecewise(found: Sequence[Case], facts: Region = EVERYWHERE) -> sp.Expr:
    """Disjoint cases as a `Piecewise`, with whatever they leave out given to any of them."""
    groups: dict[sp.Expr, list[Region]] = {}
    found = [(region, without_settled_floors(value, region)) for region, value in found]
    found = _with_points_absorbed(found) if 1 < len(found) <= _MAX_SHORTENED else found
    places: dict[sp.Expr, tuple[bool, float, int]] = {}
    for region, value in found:
        groups.setdefault(value, []).append(region)
        position = _position(region.without_implied(facts))
        places[value] = max(places.get(value, position), position)
    values = sorted(groups, key=places.__getitem__)
    pairs = []
    for place, value in enumerate(values[:-1]):
        later = [region for other in values[place + 1 :] for region in groups[other]]
        pairs.append((value, _either(groups[value], later, facts)))
    return sp.Piecewise(*pairs, (values[-1], True))


def _with_points_absorbed(found: Sequence[Case]) -> list[Case]:
    """The cases, with the formula of a wide one used at each point where it is right as well."""
    points = [_point(region) for region, _ in found]
    wide = [value for (_, value), point in zip(found, points, strict=True) if not point]

    def agrees(first: sp.Expr, second: sp.Expr, point: dict[sp.Expr, sp.Expr]) -> bool:
        gap = _tidied(first.xreplace(point) - second.xreplace(point))
        return gap == 0

    def simplest(value: sp.Expr, point: dict[sp.Expr, sp.Expr]) -> sp.Expr:
        at_point = _tidied(value.xreplace(point))
        own = value if is_undefined(at_point) else at_point
        return next((other for other in wide if agrees(other, value, point)), own)

    pairs = zip(found, points, strict=True)
    return [
        (region, simplest(value, point) if point else value) for (region, value), point in pairs
    ]


def _point(region: Region) -> dict[sp.Expr, sp.Expr]:
    """A symbol that the region fixes, and its value."""
    for item in in_fixed_order(region):
        unknown, slope = item.terms[0]
        if unknown.is_Symbol and item.relation != ">" and region.given(item.expr, ">") is None:
            value = unknown - item.expr / to_expr(slope)
            if not value.has(unknown):
                return {unknown: value}
    return {}


def _position(region: Region) -> tuple[bool, float, int]:
    """Single points first; then intervals, from left to right."""
    lows = [
        -float(to_expr(item.constant) / to_expr(item.terms[0][1]))
        for item in region
        if len(item.terms) == 1 and to_expr(item.terms[0][1]) > 0
    ]
    return all(item.relation != "=" for item in region), max(lows, default=-1e300), len(region)


def _widened(region: Region, others: Sequence[Region], facts: Region) -> Region:
    """The region less the constraints that are not needed to tell it from the others."""
    region = region.without_implied(facts)
    for item in in_fixed_order(region) if len(others) <= _MAX_SHORTENED else ():
        if item.relation == "=" and len(region) == 1 and len(others) > 1:
            halves = (Region({constraint(side * item.expr, ">=")}) for side in (1, -1))
            region = next((half for half in halves if _misses(half, others)), region)
        wider = Region(region - {item})
        if item in region and _misses(wider, others):
            region = wider
    return region


def _misses(region: Region, others: Sequence[Region]) -> bool:
    return all(other.meeting(region) is None for other in others)


def finished(expr: sp.Expr, provisos: Iterable[Boolean] = ()) -> sp.Expr:
    """A result as it is given out: tidy, by cases if it must be, and with what it needs."""
    if expr.is_Rational and not provisos:
        return printable(expr)
    needs = conjunction(provisos)
    value, defined = by_cases(expr, needs)
    return Provided(value, conjunction([needs, defined]))


def conjunction(conditions: Iterable[Boolean]) -> Boolean:
    """That all of some conditions hold, leaving out plain ones that others imply."""
    whole = sp.And(*conditions)
    if not isinstance(whole, sp.And) or len(whole.atoms(sp.Rel)) > _MAX_JOINED:
        return whole
    inside, outside = (where(event, EVERYWHERE) for event in (whole, negation(whole)))
    return _either(inside, outside, EVERYWHERE) if len(inside) == 1 else whole


def by_cases(expr: sp.Expr, assumed: Boolean = sp.true) -> tuple[sp.Expr, Boolean]:
    """An expression tidied case by case, and the further condition under which it has a value."""
    facts = where(assumed, EVERYWHERE) if has_cases(expr) else [EVERYWHERE]
    found = [case for region in facts for case in parameter_cases(expr, region)]
    value, defined = found[0][1] if found else sp.nan, sp.true
    if len(found) > 1:
        value, defined = assembled(found, facts[0] if len(facts) == 1 else EVERYWHERE)
    if is_undefined(value):
        raise UndefinedError("The result divides by zero. Check the model's denominators.")
    return printable(value), defined
