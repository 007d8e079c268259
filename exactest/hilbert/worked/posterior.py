"""The derivations of the MMSE and the MAP estimate."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import sympy as sp

from exactest.engine.nodes import Key
from exactest.engine.posterior import Route
from exactest.errors import ExactestError
from exactest.exact.functions import Indicator
from exactest.exact.lookup import Lookup
from exactest.explain import laws, tables
from exactest.explain.conditionals import conditional
from exactest.explain.formula import Formula, formula, in_terms_of, total
from exactest.explain.judge import plain
from exactest.explain.matrices import column
from exactest.explain.moments import Mean, Mode, Moment, taking
from exactest.explain.steps import Tabular, Words, equal, series
from exactest.explain.workings import Workings
from exactest.hilbert.nonlinear import MapEstimate, MmseEstimate, PosteriorEstimate
from exactest.hilbert.worked.problem import PYTHAGORAS, shown_places, state_no_error
from exactest.model.built import definition
from exactest.model.variable import RandomVariable, is_random, variables_in


def by_conditioning(work: Workings, estimate: MmseEstimate) -> None:
    """The conditional mean of each target, and the error."""
    targets, given = estimate.target.entries, estimate.observations
    best, places = work.E(column(targets), given), shown_places(len(targets))
    work.section("Method")
    work.write(Words("No function of the observations has a smaller error than {}.", best))
    work.section("Conditional mean")
    work.sheet.has_result = True
    for place in places if not work.sheet.is_short else ():
        conditional(work, targets[place], given, estimate.conditionals[place])
    _state_result(work, estimate, Mean)
    if _opens_error(work, estimate):
        for place in places:
            _state_error(work, estimate, place)
        _state_total_error(work, estimate, best)


def _state_result(work: Workings, estimate: PosteriorEstimate, kind: type[Moment]) -> None:
    operands, given = (column(estimate.target.entries),), estimate.observations
    found = column(in_terms_of(each, estimate.placeholders, given) for each in estimate.formulas)
    line = equal(kind(operands, given, work.event), found)
    work.section("Result")
    if not any(each.has(Lookup) for each in estimate.formulas):
        return work.write("The estimate is:", line)
    rows = [(key if isinstance(key, tuple) else (key,), v) for key, v in estimate.table.items()]

    def row(key: Key, value: Any) -> tuple[Any, ...]:
        at_key = kind(operands, (), taking(given, key) & work.event)
        return *key, equal(at_key, column(value) if value.is_Matrix else value)

    shown = tuple(None if p is None else row(*rows[p]) for p in tables.shown_rows(len(rows)))
    words = "No short formula fits, so the estimate is given by its table:"
    return work.write(words, line, Tabular((*given, found), shown))


def _opens_error(work: Workings, estimate: PosteriorEstimate) -> bool:
    try:
        estimate.mse  # noqa: B018
    except ExactestError as error:
        state_no_error(work, error)
        return False
    work.section("Error")
    return True


def _state_error(work: Workings, estimate: MmseEstimate, place: int) -> None:
    target, given = estimate.target.entries[place], estimate.observations
    error, best = plain(estimate.error_covariance[place, place]), work.E(target, given)
    squared = work.E((formula(target) - best) ** 2)
    if (spread := _spread_in_law(work, target, given)) is not None:
        if not work.sheet.is_short:
            laws.quote(work, target, None, spread)
        work.mean(spread)
        line = equal(squared, work.E(work.var(target, given)), work.E(spread), error)
        return work.write("The error is the mean of the conditional variance:", line)
    square, found = work.mean(target**2), estimate.estimates[place]
    explained = work.value(square - error)
    # Off a table or a polynomial, the mean square came from the law of the observations.
    if found.has(Lookup) or found.is_polynomial(*variables_in(found)):
        work.mean(found**2)
    shown = in_terms_of(estimate.formulas[place], estimate.placeholders, given)
    general = work.E(formula(target) ** 2) - work.E(best**2), work.E(target**2) - work.E(shown**2)
    line = equal(squared, *general, formula(square) - explained, error)
    return work.write(PYTHAGORAS, line)


def _spread_in_law(work: Workings, target: sp.Expr, given: Sequence[sp.Expr]) -> sp.Expr | None:
    """var(target | given), if the target's own law is stated given just those."""
    is_stated = isinstance(target, RandomVariable) and set(target.source.inputs) == set(given)
    if not (is_stated and given and work.event is sp.true and definition(target) is None):
        return None
    first, second = (laws.moment_given_parents([target], [order]) for order in (1, 2))
    return None if second is None else laws.neat(second - first**2)


def _state_total_error(work: Workings, estimate: PosteriorEstimate, best: Formula) -> None:
    targets = estimate.target.entries
    if len(targets) > 1:
        residual = column(targets) - best
        parts = total(estimate.error_covariance.diagonal())
        work.write(
            "The errors of the components add:",
            equal(work.dot(residual, residual), parts, estimate.mse),
        )


def by_comparing(work: Workings, estimate: MapEstimate) -> None:
    """The chances that were compared at each observed value, and the likeliest."""
    targets, given = estimate.target.entries, estimate.observations
    work.section("Method")
    words = "Take the most probable value of {} given the observations; of ties, the smallest."
    work.write(Words(words, series(targets)))
    record = estimate.conditionals[0]
    ((_, masses),) = record.workings
    if record.route is Route.TABLE:
        work.write("By Bayes' rule, that is the value with the largest joint probability.")
        rows = ((seen, *entry) for seen, row in masses.items() for entry in row.items())
        joint = {(*seen, *value): mass for seen, value, mass in rows}
        tables.show_law(work, [*given, *targets], joint)
    else:
        values = list(masses[record.placeholders])
        for place in shown_places(len(values)):
            conditional(work, Indicator(taking(targets, values[place])), given)
    _state_result(work, estimate, Mode)
    if _opens_error(work, estimate):
        for place in shown_places(len(targets)):
            _state_miss(
                work,
                targets[place] - estimate.estimates[place],
                estimate.error_covariance[place, place],
            )
        _state_total_error(work, estimate, Mode((column(targets),), given, work.event))


def _state_miss(work: Workings, residual: sp.Expr, error: sp.Expr) -> None:
    found = tables.summed(work, residual**2) if is_random(residual) else None
    words, *sides = found or (Words("averaging the square of the residual"),)
    work.write(words.as_sentence(), equal(work.E(residual**2), *sides, error))
