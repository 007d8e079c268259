"""How a mean was found, told from the engine's record of the rule that it used."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import sympy as sp

from exactest.engine.algebra import Kind, Monomial
from exactest.engine.steps import Rule, Step
from exactest.exact.forms import length, tidy
from exactest.exact.functions import Indicator
from exactest.explain import conditionals, integrals, laws, tables
from exactest.explain.formula import MOST_SHOWN_TERMS, Formula, formula, product
from exactest.explain.linear import Form, combined, is_plain, linear_form
from exactest.explain.steps import Words, equal, series
from exactest.explain.styles import ends
from exactest.model.finite import DiscreteUniformLaw
from exactest.model.variable import is_random, variables_in

if TYPE_CHECKING:
    from exactest.explain.workings import Workings

# A student adds up this many values sooner than look a formula up.
FEW_VALUES = 20


class Route(NamedTuple):
    """A reason, as a clause, and the sides that lead from a mean to its value."""

    clause: Words
    sides: list[Formula]


def explain(work: Workings, expr: sp.Expr, value: sp.Expr) -> None:
    """Write the steps that lead to E[expr] = value."""
    route = _route(work, expr, value)
    if route is not None:
        work.write(route.clause.as_sentence(), equal(work.E(expr), *route.sides, value))


def _route(work: Workings, expr: sp.Expr, value: sp.Expr) -> Route | None:
    if work.event is not sp.true:
        return _at_pins(work, expr) if work.measure.pins else _given_event(work, expr)
    form = linear_form(expr)
    if not is_plain(form, expr):
        sides = [work.E(combined(form))] if work.has_name(expr) else []
        clause = "by its definition and linearity" if expr.is_Symbol else "by linearity"
        return Route(Words(clause), sides + _term_by_term(work, form))
    engine = work.measure.engine
    monomial = engine.algebra.term(expr)[1]
    record = engine.steps[monomial]
    if record.rule is Rule.MOMENT:
        return _by_moment(work, expr, monomial, record, value)
    return _BY_RULE[record.rule](work, expr, record)


def _term_by_term(work: Workings, form: Form) -> list[Formula]:
    parts = [part for part in form if part is not sp.S.One]
    shown = set(ends(len(parts), MOST_SHOWN_TERMS))
    values = {part: work.mean(part, place in shown) for place, part in enumerate(parts)}
    return [combined(form, {part: work.E(part) for part in parts}), combined(form, values)]


def _at_pins(work: Workings, expr: sp.Expr) -> Route:
    pins = work.measure.pins
    found = conditionals.conditional(work.free, expr, tuple(pins))
    filled = laws.filled(found.expr, {slot: pins[observed] for slot, observed in found.observed})
    return Route(Words("at the observed value"), [filled])


def _given_event(work: Workings, expr: sp.Expr) -> Route:
    free, algebra = work.free, work.measure.engine.algebra
    evidence = work.measure.evidence_on(algebra.mask(expr))
    if not evidence:
        free.mean(expr)
        clause = Words("the event is independent of {}, and changes nothing", expr)
        return Route(clause, [free.E(expr)])
    inside = algebra.product(evidence)
    bottom, top = formula(free.mean(inside)), formula(free.mean(expr * inside))
    clause = Words("given an event, a mean is taken over the event and divided by its probability")
    return Route(clause, [free.E(expr * inside) / free.E(inside), top / bottom])


def _by_independence(work: Workings, expr: sp.Expr, record: Step) -> Route:
    parts = [work.measure.engine.algebra.product(factor) for factor in record.factors]
    shown = set(ends(len(parts), MOST_SHOWN_TERMS))
    values = [work.mean(part, place in shown) for place, part in enumerate(parts)]
    clause = Words("the factors are independent, so their means multiply")
    return Route(clause, [product(map(work.E, parts)), product(values)])


def _by_opening(work: Workings, expr: sp.Expr, record: Step) -> Route:
    if not any(atom.is_tail for _, monomial in record.terms for atom, _ in monomial):
        opened = work.measure.engine.algebra.total(record.terms)
        is_named = record.subject is not None and record.subject.kind is Kind.DEFINED
        clause = "putting in the definition" if is_named else "multiplying out"
        return _continued(work, Route(Words(clause), []), opened)
    factors = [base for f in sp.Mul.make_args(expr) for base in _repeated(f)]
    if len(factors) != 2:
        return Route(Words("multiplying the sum out, one term at a time"), [])
    left, right = factors
    values = formula(work.covariance(left, right)) + product(map(work.mean, factors))
    sides = [work.cov(left, right) + work.E(left) * work.E(right), values]
    return Route(
        Words("the mean of a product is the covariance plus the product of the means"), sides
    )


def _repeated(factor: sp.Expr) -> list[sp.Expr]:
    is_power = factor.is_Pow and factor.exp.is_Integer and factor.exp > 0
    return [factor.base] * min(int(factor.exp), 3) if is_power else [factor]


def _by_moment(
    work: Workings, expr: sp.Expr, monomial: Monomial, record: Step, value: sp.Expr
) -> Route | None:
    assert record.subject is not None
    source = record.subject.source
    if not source.parents and is_counted(work, expr):
        return _by_table(work, expr, record)
    drawn, rest, moment = conditionals.known_moment(work, monomial, record.subject)
    if rest is sp.S.One and not source.parents:
        conditionals.quote(work, drawn, value)
        return None
    conditionals.quote(work, drawn, moment)
    given = tuple(dict.fromkeys([*source.inputs, *variables_in(rest)]))
    inner = work.E(drawn, given)
    first = work.E(inner if rest is sp.S.One else product([rest, inner]))
    return _continued(work, Route(Words("by the tower rule"), [first]), rest * moment)


def is_counted(work: Workings, expr: sp.Expr) -> bool:
    """Whether an expression is a function of one variable whose few values can be added up."""
    (variable, *others), engine = variables_in(expr), work.measure.engine
    if others or variable.source.parents or not tables.is_small(work, [variable], FEW_VALUES):
        return False
    has_formula = engine.tower.moment(engine.algebra.term(variable)[1]) is not None
    is_monomial = all(base.is_Symbol for f in sp.Mul.make_args(expr) for base in _repeated(f))
    return not (has_formula and is_monomial) or isinstance(variable.source.law, DiscreteUniformLaw)


def _by_summing_out(work: Workings, expr: sp.Expr, record: Step) -> Route:
    assert record.subject is not None
    algebra = work.measure.engine.algebra
    clause = Words(
        "by the tower rule, averaging first over {}",
        series(variables_in(algebra.expr(record.subject))),
    )
    return _continued(work, Route(clause, []), tidy(algebra.total(record.terms)))


def _continued(work: Workings, route: Route, reduced: sp.Expr) -> Route:
    """The route carried on from a simpler expression with the same mean."""
    if not is_random(reduced):
        return route
    sides = [*route.sides, work.E(reduced)]
    is_polynomial = reduced.is_polynomial(*variables_in(reduced))
    if not is_polynomial and is_counted(work, reduced) and (found := tables.summed(work, reduced)):
        return Route(Words("{}, and then {}", route.clause, found[0]), [*sides, found[1]])
    opened = _multiplied_out(reduced) if is_polynomial else reduced
    form = linear_form(opened, opens=lambda part: part.is_Add)
    # With nothing before it, the expression that was multiplied out would only be said twice.
    is_repeated = not route.sides and len(form) > 1
    return Route(route.clause, sides[: len(sides) - is_repeated] + _term_by_term(work, form))


def _multiplied_out(polynomial: sp.Expr) -> sp.Expr:
    """A small polynomial as a sum of monomials; a large one is left for the next steps."""
    is_small = length(polynomial) <= 24 and all(
        p.exp.is_Integer and p.exp <= 4 for p in polynomial.atoms(sp.Pow)
    )
    return sp.expand(polynomial) if is_small and len(variables_in(polynomial)) <= 3 else polynomial


def _by_table(work: Workings, expr: sp.Expr, record: Step) -> Route:
    if found := tables.summed(work, expr):
        return Route(found[0], [found[1]])
    noun = "outcomes of the event" if isinstance(expr, Indicator) else "joint table"
    clause = Words("summing exactly over the {}, too long to print, one variable at a time", noun)
    return Route(clause, [])


def _by_patterns(work: Workings, expr: sp.Expr, record: Step) -> Route:
    clause = Words(
        "only which values match matters, so we add up the patterns of matches, counting each by "
        "the ways to give its groups different values"
    )
    return Route(clause, [])


def _by_density(work: Workings, expr: sp.Expr, record: Step) -> Route:
    found = integrals.against_law(expr, ())
    if found is None:
        return Route(Words("integrating and summing against the joint law, piece by piece"), [])
    return Route(Words("{} against the law of {}", found.verb, series(found.variables)), [found])


_BY_RULE: dict[Rule, Callable[[Workings, sp.Expr, Step], Route]] = {
    Rule.INDEPENDENCE: _by_independence,
    Rule.LINEARITY: _by_opening,
    Rule.SUMMED_OUT: _by_summing_out,
    Rule.TABLE: _by_table,
    Rule.PATTERNS: _by_patterns,
    Rule.DENSITY: _by_density,
}
