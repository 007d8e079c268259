"""Conditional means by Bayes' rule: E[target; observed at y] over the density of y.

Conjugate pairs need no table of their own: the beta, gamma and binomial sums that they lead to
have closed forms, whose common factors cancel.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.engine.algebra import Monomial, Term, times
from exactest.engine.densities import explained, shadows
from exactest.engine.integrands import cells_of
from exactest.engine.measure import Measure
from exactest.engine.parameters import Parameters
from exactest.engine.posterior import Conditional, Route
from exactest.engine.ranges import inlined, is_integer_valued
from exactest.engine.sides import limit_at
from exactest.errors import DivergenceError, LimitError, NoClosedFormError, NullEventError
from exactest.exact.calculus.cases import Case
from exactest.exact.calculus.cells import Cell, as_sum, disjoint, eliminated, smooth_cells, total
from exactest.exact.calculus.coordinates import Coordinate
from exactest.exact.calculus.pieces import piecewise
from exactest.exact.calculus.regions import Region
from exactest.exact.calculus.simplification import simplified
from exactest.exact.evaluation import compiled
from exactest.exact.functions import Indicator
from exactest.exact.printing import brief
from exactest.exact.values import is_undefined, to_value
from exactest.exact.zero import is_zero


class _Observed:
    """Observations held at symbolic values: whole ones by an event, and others by a delta."""

    def __init__(
        self,
        measure: Measure,
        observed: Sequence[sp.Expr],
        fixed: Sequence[sp.Expr | None],
        beside: Sequence[sp.Expr],
    ) -> None:
        self.engine = measure.engine
        self.parameters = Parameters([*observed, *beside, measure.event, *filter(None, fixed)])
        self.values: list[sp.Symbol] = []
        self.scales: list[tuple[sp.Expr, sp.Expr]] = []
        self.events: list[tuple[sp.Expr, int]] = []
        self.pins: list[sp.Expr] = []
        for expr in observed:
            shift, varying = inlined(expr).as_coeff_Add()
            scale, core = varying.as_content_primitive()
            is_whole = is_integer_valued(core)
            value = sp.Dummy("y", integer=True) if is_whole else Coordinate("y", real=True)
            if is_whole:
                self.events.append((Indicator(sp.Eq(core, value)), 1))
            else:
                self.pins.append(expr - value)
            self.values.append(value)
            self.scales.append((scale, shift) if is_whole else (sp.S.One, sp.S.Zero))
        self.twins = {v: sp.Dummy("y", real=True) for v in self.values if isinstance(v, Coordinate)}
        pairs = zip(self.values, fixed, strict=True)
        self.known = {
            v: self.parameters.inward(z) for v, z in pairs if z is not None and v in self.twins
        }
        """The values of the continuous observations that are pinned."""

    def cells(self, terms: Sequence[Term], prepare: Callable[[Any], Any] = list) -> list[Cell]:
        """Finished cells for the mean of some terms, jointly with the observed values."""
        engine, found = self.engine, []
        for weight, monomial in terms:
            factors = [*engine.algebra.powers(monomial), *self.events]
            scale = self.parameters.inward(engine.ring.expr(weight))
            cells = cells_of(engine.network, factors, self.pins, self.parameters, bool(self.known))
            found += prepare(cell._replace(value=scale * cell.value) for cell in cells)
        known = {**self.known, **{self.twins[v]: z for v, z in self.known.items()}}
        return eliminated(found, self.twins, known)

    def where_finite(self, cells: Sequence[Cell]) -> Boolean:
        """What the parameters must meet for no cell to diverge at any observed value."""
        marked = [cell for cell in cells if is_undefined(cell.value)]
        unknowns = tuple(self.values)
        projected = eliminated(cell._replace(unknowns=unknowns) for cell in marked)
        return self.parameters.outward(total(projected, self.parameters.facts)[1])

    def outward(self, expr: Any, slots: Sequence[sp.Expr]) -> Any:
        """A result in the user's symbols, at values of the observations. Edges count as inside."""
        edges = (e for e in expr.atoms(sp.Gt, sp.Lt) if not e.free_symbols.isdisjoint(self.twins))
        expr = self.parameters.outward(expr.xreplace({edge: edge.weak for edge in edges}))
        rule = {}
        for value, (scale, shift), slot in zip(self.values, self.scales, slots, strict=True):
            rule[value] = rule[self.twins.get(value, value)] = (slot - shift) / scale
        return expr.xreplace(rule)


class BayesRecord(NamedTuple):
    """The record of Bayes' rule. The conditional mean is `numerator` over `density`."""

    hidden: sp.Expr
    observed: Sequence[sp.Expr]
    numerator: sp.Expr
    """The mean of `hidden` jointly with the observed values, in the placeholders."""
    density: sp.Expr
    """The density or mass of the observed values, on their support."""
    has_point_masses: bool
    """If so, the two fields above describe only the part with a density."""
    averaging: Callable[[sp.Expr], sp.Expr | None]


def conditional(
    measure: Measure,
    terms: Sequence[Term],
    observed: Sequence[sp.Expr],
    slots: tuple[sp.Dummy, ...],
    evidence: Monomial,
    pinned: Mapping[sp.Dummy, sp.Expr],
) -> Conditional:
    """The conditional mean of some terms, in closed form. Some slots may be pinned to values."""
    hidden = measure.engine.algebra.total(terms)
    held = _Observed(measure, observed, [pinned.get(slot) for slot in slots], [hidden])
    facts, shown = held.parameters.facts, f"E[{brief(hidden)} | {brief(list(observed))[1:-1]}]"
    with explained(shown):
        below = held.cells([(1, evidence)])
        above = held.cells([(weight, times(monomial, evidence)) for weight, monomial in terms])
        if (is_finite := held.where_finite(above)) is sp.false:
            raise DivergenceError(f"{shown} diverges at some observed values. Change the law.")
        above = [cell for cell in above if not is_undefined(cell.value)]
        # Where a value has positive probability, densities through it do not count.
        orders = sorted({cell.point_masses for cell in below}, reverse=True)
        layers = {order: found for order in orders if (found := _layer(above, below, order, facts))}
        if not layers:
            raise NullEventError(f"What {shown} is given has probability 0. Check the values.")
        formula = held.outward(_formula(held, layers), slots)
    measure.engine.provisos.update({} if is_finite is sp.true else {is_finite: None})
    lowest = layers[min(layers)]
    top, bottom = (piecewise([(r, v[side]) for r, v in lowest], facts) for side in (0, 1))

    def averaging(function: sp.Expr) -> sp.Expr | None:
        if orders != [0] or evidence or function.free_symbols - {*slots, *held.parameters.symbols}:
            return None
        return _averaged(held, lowest, function, slots)

    top, bottom = (held.outward(part, slots) for part in (top, bottom))
    record = BayesRecord(hidden, observed, top, bottom, orders != [0], averaging)
    return Conditional(Route.BAYES, slots, formula, (), ((sp.S.One, record),))


def _formula(held: _Observed, layers: Mapping[int, Sequence[Case]]) -> sp.Expr:
    facts, pairs = held.parameters.facts, []
    point = {value: z for value, z in held.known.items() if z.is_number}
    for order, layer in layers.items():
        ratios = [(region, simplified(top / bottom, region)) for region, (top, bottom) in layer]
        if order == 0 and point:
            pairs.append((limit_at(ratios, point, facts), sp.true))
            break
        inside = sp.Or(*(region.without_implied(facts).as_event() for region, _ in ratios))
        inside = inside.xreplace({held.twins[value]: z for value, z in point.items()})
        pairs.append((piecewise(ratios, facts), inside))
        if inside is sp.true:
            break
    if pairs[-1][1] is sp.false:
        raise NullEventError("The observed values cannot occur. Condition on values that can.")
    return sp.Piecewise(*pairs[:-1], (pairs[-1][0], True))


def _layer(above: Sequence[Cell], below: Sequence[Cell], order: int, facts: Region) -> list[Case]:
    """Disjoint regions of observed values, each with its numerator and its density."""
    sums = (
        as_sum((c for c in cells if c.point_masses == order), facts) for cells in (above, below)
    )
    found = [
        (r, [simplified(part, r) for part in pair]) for r, pair in disjoint(sp.Tuple(*sums), facts)
    ]
    return [(region, pair) for region, pair in found if not is_zero(pair[1])]


def _averaged(
    held: _Observed, layer: Sequence[Case], function: sp.Expr, slots: Sequence[sp.Dummy]
) -> sp.Expr | None:
    values = (scale * v + shift for v, (scale, shift) in zip(held.values, held.scales, strict=True))
    function = held.parameters.inward(function).xreplace(dict(zip(slots, values, strict=True)))
    cells = (Cell(region, tuple(held.values), function * pair[1]) for region, pair in layer)
    try:
        smooth = [part for cell in cells for part in smooth_cells(cell)]
        tidied = [part._replace(value=simplified(part.value, part.region)) for part in smooth]
        value, exists = total(eliminated(tidied), held.parameters.facts)
    except (NoClosedFormError, LimitError):
        return None
    return held.parameters.outward(value) if exists is sp.true else None


def mean_over_observed(found: Conditional, function: sp.Expr) -> sp.Expr | None:
    """The mean of a function of the observations, from their density if a route has found it."""
    records = (record for _, record in found.workings if isinstance(record, BayesRecord))
    return next((mean for r in records if (mean := r.averaging(function)) is not None), None)


def support(
    measure: Measure, observed: Sequence[sp.Expr], evidence: Monomial
) -> Callable[[Any], bool]:
    """A test that observed values are within the closure of those that can occur."""
    held = _Observed(measure, observed, [None] * len(observed), [])
    slots = [sp.Dummy(real=True) for _ in observed]
    regions = (
        cell.region.without_implied(held.parameters.facts)
        for cell in held.cells([(1, evidence)], shadows)
    )
    inside = sp.Or(*(region.as_event() for region in regions))
    whole = (
        sp.Eq(sp.floor(twin), twin, evaluate=False)
        for twin in (held.outward(v, slots) for v in held.values if v.is_integer)
    )
    test = compiled(
        sp.And(held.outward(inside, slots), *whole), {s: place for place, s in enumerate(slots)}
    )
    return lambda values: test([to_value(value) for value in values]) is not False
