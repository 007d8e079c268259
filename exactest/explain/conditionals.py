"""How a conditional mean was found: what is known, the tower rule, and then each route's record."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy as sp

from exactest.engine.algebra import Atom, Monomial, mask_of
from exactest.engine.conditional import conditional_mean
from exactest.engine.posterior import Conditional, Route
from exactest.engine.steps import Rule
from exactest.exact.forms import tidy
from exactest.exact.lookup import Lookup
from exactest.explain import laws, posteriors
from exactest.explain.formula import (
    MOST_SHOWN_TERMS,
    Exact,
    in_terms_of,
    product,
    scaled,
    total,
)
from exactest.explain.linear import linear_form
from exactest.explain.steps import Words, equal, series
from exactest.explain.styles import ends
from exactest.model.variable import RandomVariable, is_random, variables_in

if TYPE_CHECKING:
    from exactest.explain.workings import Workings

Given = tuple[sp.Expr, ...]


def conditional(
    work: Workings, expr: sp.Expr, given: Given, found: Conditional | None = None
) -> Exact:
    """The value of E[expr | given], with the work shown. `found` is its record, if there is one."""
    if not given:
        return Exact(work.mean(expr))
    record = found or conditional_mean(work.measure, expr, given)
    value = in_terms_of(tidy(record.formula), record.placeholders, given)
    if work.measure.pins:
        conditional(work.free, expr, (*given, *work.measure.pins))
    elif work.sheet.depth == 0 or not _is_known(expr, given):
        work.derive(work.E(expr, given), value, lambda: _explain(work, expr, given, record, value))
    return value


def _is_known(expr: sp.Expr, given: Given) -> bool:
    return not is_random(expr.xreplace({each: sp.Dummy() for each in given}))


def _held(work: Workings, given: Given) -> int:
    return work.measure.engine.algebra.mask(*given) | mask_of(work.measure.indicator)


def _is_apart(work: Workings, expr: sp.Expr, given: Given) -> bool:
    return not work.measure.engine.algebra.mask(expr) & _held(work, given)


def _explain(work: Workings, expr: sp.Expr, given: Given, found: Conditional, value: Exact) -> None:
    moment = work.E(expr, given)
    if _is_known(expr, given):
        return work.write("A function of the observations is known exactly:", equal(moment, value))
    if _is_apart(work, expr, given):
        work.mean(expr)
        words = Words("{} is independent of {}, so observing changes nothing:", expr, series(given))
        return work.write(words, equal(moment, work.E(expr), value))
    if _by_parts(work, expr, given, found, value) or _by_tower(work, expr, given, value):
        return None
    records = [record for _, record in found.workings]
    is_told = len(records) == 1 and (records[0].hidden, tuple(records[0].observed)) == (expr, given)
    slots = dict(zip(given, found.placeholders, strict=True))
    for record in records:
        posteriors.explain(work, record, slots, value if is_told else None)
    is_final_table = work.sheet.depth == 1 and is_told and value.expr.has(Lookup)
    if not (is_told and work.ends_in(value)) and not (is_final_table and work.sheet.has_result):
        work.write(_closing(found, value, is_told), equal(moment, value))
    return None


def _closing(found: Conditional, value: Exact, is_told: bool) -> str:
    if value.expr.has(Lookup):
        return "No short formula fits the table, so g stands for the function that it lists:"
    if is_told and found.route is not Route.BAYES:
        is_table = found.route is Route.TABLE
        return "One formula gives every value in the table:" if is_table else "That law gives:"
    if is_told:
        return "Together these give:"
    if found.workings:
        return "With the rest averaged out, and the observations that add nothing left aside:"
    return "Averaging over all that is not observed, by the tower rule:"


def _by_parts(
    work: Workings, expr: sp.Expr, given: Given, found: Conditional, value: Exact
) -> bool:
    """Linearity, with what is known taken out. False if that leaves the question as it is."""
    form = linear_form(expr, opens=lambda part: not _is_known(part, given))
    groups: dict[object, tuple[sp.Expr, sp.Expr]] = {}
    for part, weight in form.items():
        factors = sp.Mul.make_args(part)
        hidden = sp.Mul(*(factor for factor in factors if not _is_known(factor, given)))
        known = sp.Mul(*(factor for factor in factors if _is_known(factor, given)))
        if found.route is Route.TOWER or hidden == 1 or _is_apart(work, hidden, given):
            groups[part] = (weight * known, hidden)
        else:
            # A route that takes a whole sum at once is told once.
            groups[known, "sum"] = (known, groups.get((known, "sum"), (1, 0))[1] + weight * hidden)
    parts = list(groups.values())
    if len(parts) == 1 and parts[0][0] == 1:
        return False
    shown = set(ends(len(parts), MOST_SHOWN_TERMS))
    moments, values = [], []
    for place, (known, hidden) in enumerate(parts):
        is_apart = _is_apart(work, hidden, given)
        moments.append(
            scaled(known, 1 if hidden == 1 else work.E(hidden, () if is_apart else given))
        )
        if place not in shown:
            values.append(moments[-1])
        else:
            inner = work.mean(hidden) if is_apart else conditional(work, hidden, given)
            values.append(scaled(known, inner))
    reasons = ["by linearity"] * (len(parts) > 1 or not is_random(parts[0][0]))
    reasons += ["taking out what is known"] * any(is_random(known) for known, _ in parts)
    if any(hidden != 1 and _is_apart(work, hidden, given) for _, hidden in parts):
        reasons.append("averaging what is independent of the observations")
    sides = work.E(expr, given), total(moments), total(values), value
    work.write(series(reasons).as_sentence(), equal(*sides))
    return True


def known_moment(
    work: Workings, monomial: Monomial, subject: Atom
) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
    """A monomial's factors from one draw, the others, and the former's mean given parents."""
    engine = work.measure.engine
    drawn = tuple(factor for factor in monomial if factor[0].source is subject.source)
    rest = tuple(factor for factor in monomial if factor not in drawn)
    moment = laws.neat(engine.algebra.total(engine.tower.moment(drawn) or ()))
    return engine.algebra.product(drawn), engine.algebra.product(rest), moment


def quote(work: Workings, drawn: sp.Expr, value: sp.Expr) -> None:
    """Write the mean of a product from one draw, given its parents."""
    variable, order = drawn.as_base_exp()
    if isinstance(variable, RandomVariable) and len(variable.source.names) == 1:
        return laws.quote(work, variable, int(order), value)
    source = variables_in(drawn)[0].source
    moment = work.E(drawn, source.inputs)
    if not source.parents or work.is_new(moment):
        is_listed = source.law.is_partial or (
            source.law.normal() and variable.is_Symbol and order == 1
        )
        words = laws.READ_OFF if is_listed else "From their joint law:"
        work.write(words, equal(moment, value))
    return None


def _by_tower(work: Workings, expr: sp.Expr, given: Given, value: Exact) -> bool:
    """Average over the latest variable by its law. False if the observations prevent that."""
    engine = work.measure.engine
    weight, monomial = engine.algebra.term(expr)
    record = engine.tower.step(monomial, _held(work, given))
    if record is None or record.rule is not Rule.MOMENT or record.subject is None or weight != 1:
        return False
    drawn, rest, moment = known_moment(work, monomial, record.subject)
    parents = record.subject.source.inputs
    if rest == 1 and set(parents) == set(given) and work.event is sp.true:
        work.sheet.done.discard(work.E(expr, given))
        quote(work, drawn, moment)
        return True
    quote(work.unconditioned, drawn, moment)
    inner = work.E(drawn, tuple(dict.fromkeys([*parents, *variables_in(rest), *given])))
    conditional(work, rest * moment, given)
    first = work.E(inner if rest == 1 else product([rest, inner]), given)
    sides = [] if rest == 1 and _is_known(moment, given) else [first, work.E(rest * moment, given)]
    words = "By the tower rule:" if sides else "The other observations tell nothing more:"
    work.write(words, equal(work.E(expr, given), *sides, value))
    return True
