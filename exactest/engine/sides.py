"""A ratio of densities at a definite observed value, as its limit from every side that has one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product

import sympy as sp

from exactest.errors import NullEventError, UndefinedError
from exactest.exact.calculus.cases import Case
from exactest.exact.calculus.linear import Constraint
from exactest.exact.calculus.pieces import is_always_zero, piecewise
from exactest.exact.calculus.regions import Region
from exactest.exact.deadline import search
from exactest.exact.printing import brief
from exactest.exact.values import is_undefined

# The step to one side only chooses a case. It is in no answer.
_STEP = sp.Rational(1, 10**80)
_MAX_SIDES = 16

Point = Mapping[sp.Symbol, sp.Expr]


def limit_at(ratios: Sequence[Case], point: Point, facts: Region) -> sp.Expr:
    """The common limit of some cases at a point."""
    limits = [
        piecewise(found, facts)
        for probe in _probes(point)
        if (found := _beside(ratios, point, probe))
    ]
    shown = ", ".join(map(brief, point.values()))
    if not limits:
        raise NullEventError(f"The observed value {shown} cannot occur. Condition on one that can.")
    if any(map(is_undefined, limits)):
        raise UndefinedError(f"The conditional mean has no value at {shown}. Take a nearby value.")
    if not all(is_always_zero(other - limits[0]) for other in limits[1:]):
        raise UndefinedError(
            f"The conditional law jumps at {shown}, so it is not defined there. Take a value to "
            "one side, or condition on an interval."
        )
    return limits[0]


def _probes(point: Point) -> Iterator[Point]:
    for sides in islice(product((1, -1), repeat=len(point)), _MAX_SIDES):
        # Unequal steps keep off any diagonal through the point.
        steps = (side * _STEP / (1 + sp.Rational(place, 1009)) for place, side in enumerate(sides))
        yield {symbol: point[symbol] + step for symbol, step in zip(point, steps, strict=True)}


def _beside(ratios: Sequence[Case], point: Point, probe: Point) -> list[Case]:
    found = []
    for region, value in ratios:
        deciding = Region(item for item in region if item.symbols <= point.keys())
        rest = Region(_one_sided(item, point, probe) for item in region - deciding).replaced(point)
        if rest is not None and deciding.replaced(probe) is not None:
            steps = (n for n in value.atoms(sp.floor, sp.ceiling) if n.free_symbols <= point.keys())
            smooth = value.xreplace({node: node.xreplace(probe) for node in steps})
            found.append((rest, _continued(smooth, point, probe)))
    return found


def _one_sided(item: Constraint, point: Point, probe: Point) -> Constraint:
    """x < y holds at x = 1/2 as y comes down to 1/2."""
    gain = item.expr.xreplace(probe) - item.expr.xreplace(point)
    return item._replace(relation=">=") if item.relation == ">" and gain.is_positive else item


def _continued(value: sp.Expr, point: Point, probe: Point) -> sp.Expr:
    """A smooth expression at a point, by a limit where it is 0/0."""
    at_point = value.xreplace(point)
    if not is_undefined(at_point) or len(point) > 1:
        return at_point
    ((symbol, place),) = point.items()
    found = search(lambda: sp.limit(value, symbol, place, "+" if probe[symbol] > place else "-"))
    return sp.nan if found is None or found.has(sp.Limit) else found
