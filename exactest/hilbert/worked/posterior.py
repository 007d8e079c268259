"""The derivations of the MMSE and the MAP estimate."""

from __future__ import annotations

from typing import Any

import sympy as sp

from exactest.engine.nodes import Key
from exactest.engine.posterior import Route
from exactest.errors import ExactestError
from exactest.exact.functions import Indicator
from exactest.exact.values import to_expr
from exactest.explain import tables
from exactest.explain.conditionals import conditional
from exactest.explain.formula import Formula, formula, total
from exactest.explain.matrices import column
from exactest.explain.moments import Mode, taking
from exactest.explain.steps import Tabular, Words, equal, series
from exactest.explain.styles import ends
from exactest.explain.workings import Workings
from exactest.hilbert.nonlinear import MapEstimate, MmseEstimate, PosteriorEstimate
from exactest.hilbert.worked.problem import shown_places, state_no_error


def by_conditioning(work: Workings, estimate: MmseEstimate) -> None:
    """The conditional mean of each target, and the error."""
    targets, given = estimate.target.entries, estimate.observations
    work.section("Method")
    best = work.E(column(targets), given)
    work.write(
        Words(
            "Of all functions of the observations, the conditional mean {} has the least mean squared error.",
            best,
        )
    )
    places = shown_places(len(targets))
    work.section("Conditional mean")
    for place in places:
        conditional(work, targets[place], given, estimate.conditionals[place])
    work.section("Result")
    work.write("The estimate is:", equal(best, column(estimate.estimates)))
    if _opens_error(work, estimate):
        for place in places:
            _state_error(work, estimate, place)
        _state_total_error(work, estimate, best)


def _opens_error(work: Workings, estimate: PosteriorEstimate) -> bool:
    work.section("Error")
    try:
        estimate.mse  # noqa: B018
    except ExactestError:
        state_no_error(work)
        return False
    return True


def _state_error(work: Workings, estimate: MmseEstimate, place: int) -> None:
    target, found = estimate.target.entries[place], estimate.estimates[place]
    error, best = estimate.error_covariance[place, place], work.E(target, estimate.observations)
    square = work.mean(target**2)
    explained = work.value(square - formula(error).value(None))  # type: ignore[arg-type]
    if estimate.conditionals[place].route is Route.BAYES:
        work.write(
            "Averaging over the law of the observations:",
            equal(work.E(best**2), work.E(found**2), explained),
        )
    else:
        work.mean(found**2)
    general = work.E(target**2) - work.E(best**2)
    line = equal(work.E((formula(target) - best) ** 2), general, formula(square) - explained, error)
    work.write("The residual is orthogonal to the estimate, so by Pythagoras:", line)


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
    best = Mode((column(targets),), given, work.event)
    work.section("Method")
    words = "The estimate is the most probable value of {} given the observations; of values that tie, the smallest."
    work.write(Words(words, series(targets)))
    record = estimate.conditionals[0]
    ((_, masses),) = record.workings
    if record.route is Route.TABLE:
        _compare_in_table(work, estimate, masses)
    else:
        values = list(masses[record.placeholders])
        for place in shown_places(len(values)):
            conditional(work, Indicator(taking(targets, values[place])), given)
    work.section("Result")
    work.write("Taking the likeliest value in each case:", equal(best, column(estimate.estimates)))
    if _opens_error(work, estimate):
        for place in shown_places(len(targets)):
            work.mean((targets[place] - estimate.estimates[place]) ** 2)
            line = equal(
                work.E((formula(targets[place]) - estimate.estimates[place]) ** 2),
                estimate.error_covariance[place, place],
            )
            if not work.ends_in(line.sides[-1]):
                work.write("The mean squared error is:", line)
        _state_total_error(work, estimate, best)


def _compare_in_table(
    work: Workings, estimate: MapEstimate, masses: dict[Key, dict[Key, sp.Expr]]
) -> None:
    targets, given = estimate.target.entries, estimate.observations
    joint = {
        (*seen, *value): work.value(p) for seen, row in masses.items() for value, p in row.items()
    }
    tables.show_law(work, [*given, *targets], joint)

    def row(key: Key) -> tuple[Any, ...]:
        values = dict(zip(estimate.placeholders, map(to_expr, key), strict=True))
        found = column(each.xreplace(values) for each in estimate.formulas)
        return *key, equal(Mode((column(targets),), (), taking(given, key) & work.event), found)

    keys = list(masses)
    rows = tuple(None if p is None else row(keys[p]) for p in ends(len(keys), tables.MOST_ROWS))
    words = "By Bayes' rule, the posterior is proportional to the joint probability, so the largest of those decides:"
    work.write(words, Tabular((*given, "likeliest"), rows))
