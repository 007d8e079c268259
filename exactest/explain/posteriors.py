"""The records of the routes to a conditional mean: a table, a Gaussian regression, Bayes' rule."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import sympy as sp

from exactest.engine.bayes import BayesRecord
from exactest.engine.gaussian import GaussianPosterior
from exactest.engine.nodes import Key
from exactest.engine.posterior import PosteriorTable
from exactest.engine.ranges import is_integer_valued
from exactest.errors import ExactestError
from exactest.exact.functions import Indicator
from exactest.exact.values import to_expr
from exactest.explain import integrals, tables
from exactest.explain.formula import Exact, Formula, Named, formula, product, total
from exactest.explain.judge import Judge
from exactest.explain.matrices import MOST_SHOWN_ROWS, Transposed, column, grid, over
from exactest.explain.moments import Mean, taking
from exactest.explain.steps import Tabular, Words, equal, series
from exactest.model.variable import is_random

if TYPE_CHECKING:
    from exactest.explain.workings import Workings

Slots = Mapping[sp.Expr, sp.Dummy]
Rule = tuple[tuple[sp.Dummy, sp.Expr], ...]


def explain(work: Workings, record: Any, slots: Slots, value: Formula | None) -> None:
    """Write the steps of one record, ending in `value` if that is known to be its result.

    `slots` has the placeholder of each observation.
    """
    rule = tuple((slot, observed) for observed, slot in slots.items())
    if isinstance(record, PosteriorTable):
        _by_table(work, record)
    elif isinstance(record, GaussianPosterior):
        _by_regression(work, record, rule)
    else:
        _by_bayes(work, record, rule, value)


def _by_table(work: Workings, record: PosteriorTable) -> None:
    observed, keys = tuple(record.observed), list(record.means)
    masses = work.measure.distribution(observed)
    tables.is_new_table(work, observed)  # The table below shows their law.
    _one_row_in_full(work, record, keys[len(keys) // 2 if len(keys) <= tables.MOST_ROWS else 1])

    def row(key: Key) -> tuple[Any, ...]:
        mass, mean = work.value(masses[key]), record.means[key]
        share = equal(
            work.E(record.hidden * Indicator(taking(observed, key))), work.value(mass * mean)
        )
        return (
            *key,
            tables.chance(work, observed, key, mass),
            share,
            equal(_at(work, record, key), mean),
        )

    rows = tuple(None if p is None else row(keys[p]) for p in tables.shown_rows(len(keys)))
    words = Words(
        "For each value of {}, the sum of {} times probability over the outcomes that give it is "
        "divided by the probability of that value:",
        series(observed),
        record.hidden,
    )
    work.write(
        words, Tabular((*observed, "probability", "sum", work.E(record.hidden, observed)), rows)
    )


def _at(work: Workings, record: PosteriorTable, key: Key) -> Formula:
    return Mean((formula(record.hidden),), (), taking(record.observed, key) & work.event)


def _one_row_in_full(work: Workings, record: PosteriorTable, key: Key) -> None:
    outputs = [*record.observed, record.hidden]
    if not is_random(record.hidden) or not tables.is_small(work, outputs):
        return
    joint = tables.law_of(work, outputs)
    if len(outputs) == 2 and tables.fits_a_grid(joint):
        tables.show_law(work, outputs, joint)
    masses = {row[-1]: mass for row, mass in joint.items() if row[:-1] == key}
    if not masses:
        return  # The two tables spell an irrational value differently.
    top = total(product([to_expr(value), mass]) for value, mass in masses.items())
    words = Words(
        "Each value of {} is weighted by its joint probability with what was seen. For example:",
        record.hidden,
    )
    work.write(
        words, equal(_at(work, record, key), top / total(masses.values()), record.means[key])
    )


def _by_regression(work: Workings, record: GaussianPosterior, rule: Rule) -> None:
    kept, unknowns, given = record.projection.kept, record.unknowns, tuple(record.observed)
    observed, size = [given[place] for place in kept], len(kept)
    target, means = column(unknowns), column(Exact(mean, rule) for mean in record.means)
    words = Words(
        "{} are jointly Gaussian, so the conditional mean is the best linear estimate:",
        series([*unknowns, *given]),
    )
    if not observed:
        return work.write(words, equal(work.E(target, given), means))

    def covariances(lefts: Sequence[sp.Expr], rights: Sequence[sp.Expr]) -> Formula:
        return grid([work.covariance(a, b, size < MOST_SHOWN_ROWS) for b in rights] for a in lefts)

    def centre(exprs: Sequence[sp.Expr]) -> Formula:
        return column(work.mean(each, size < MOST_SHOWN_ROWS) for each in exprs)

    seen, cross = column(observed), covariances(unknowns, observed)
    gain = over(cross, covariances(observed, observed), size)
    slope = over(work.cov(target, seen), work.var(seen), size)
    general = work.E(target) + slope * (seen - work.E(seen))
    filled = centre(unknowns) + gain * (seen - centre(observed))
    if work.is_new(("regression", target, given)):
        work.write(words, equal(work.E(target, given), general, filled, means))
    if record.cov is not None and work.is_new(work.var(target, given)):
        left = covariances(unknowns, unknowns) - gain * Transposed(cross)
        words = Words("Given the observations, the law is Gaussian with that mean, and with:")
        work.write(words, equal(work.var(target, given), left, grid(record.cov)))
    return None


def _by_bayes(work: Workings, record: BayesRecord, rule: Rule, value: Formula | None) -> None:
    hidden, observed = record.hidden, tuple(record.observed)
    if record.has_point_masses:
        words = "Bayes' rule takes the values of {} with positive probability apart from the rest."
        return work.write(Words(words, series(observed)))
    labels, key = work.sheet.labels, (observed, work.event)
    is_first = key not in labels
    labels[key] = work.letter("D", "B") if is_first else labels[key]
    bottom = Named(labels[key], Exact(record.density, rule))
    top = Named(work.letter("N", "A", "M"), Exact(record.numerator, rule))
    if is_first:
        below = _integral(work, sp.S.One, record)
        noun = "probability" if all(map(is_integer_valued, observed)) else "density"
        source = (
            f"{below[0].verb} the joint law over what is not observed" if below else "the joint law"
        )
        lead = Words("{} gives the {} of {}", source, noun, series(observed))
        work.write(lead.as_sentence(), equal(bottom, *below, bottom.meaning))
    above = _integral(work, hidden, record)
    work.write(
        Words("Weighted by {}, the joint law gives:", hidden), equal(top, *above, top.meaning)
    )
    line = equal(work.E(hidden, observed), top / bottom, value or top.meaning / bottom.meaning)
    return work.write("By Bayes' rule, the conditional mean is the ratio:", line)


def _integral(work: Workings, expr: sp.Expr, record: BayesRecord) -> list[integrals.Integral]:
    """The integral, if there is one that can be taken in the form in which it would be shown."""
    found = (
        integrals.against_law(expr, record.observed, record.hidden)
        if work.event is sp.true
        else None
    )
    try:
        return [found] if found is not None and found.value(Judge()) is not sp.nan else []
    except ExactestError:
        return []
