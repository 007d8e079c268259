"""The records of the routes to a conditional mean: a table, a Gaussian regression, Bayes' rule."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import sympy as sp

from exactest.engine.bayes import BayesRecord
from exactest.engine.gaussian import GaussianPosterior
from exactest.engine.nodes import Key
from exactest.engine.posterior import PosteriorTable
from exactest.errors import ExactestError
from exactest.exact.functions import Indicator
from exactest.exact.values import to_expr
from exactest.explain import integrals, tables
from exactest.explain.formula import Formula, formula, product, total
from exactest.explain.judge import Judge
from exactest.explain.matrices import MOST_SHOWN_ROWS, Transposed, column, grid, over, picked
from exactest.explain.moments import Mean, taking
from exactest.explain.steps import Tabular, Words, equal, series
from exactest.explain.styles import ends
from exactest.model.variable import is_random

if TYPE_CHECKING:
    from exactest.explain.workings import Workings

Slots = Mapping[sp.Expr, sp.Dummy]


def explain(work: Workings, record: Any, slots: Slots, value: sp.Expr | None) -> None:
    """Write the steps of one record, ending in `value` if that is known to be its result.

    `slots` has the placeholder of each observation.
    """
    rule = {slot: observed for observed, slot in slots.items()}
    if isinstance(record, PosteriorTable):
        _by_table(work, record)
    elif isinstance(record, GaussianPosterior):
        _by_regression(work, record, rule)
    else:
        _by_bayes(work, record, rule, value)


def _by_table(work: Workings, record: PosteriorTable) -> None:
    observed, keys = tuple(record.observed), list(record.means)
    masses = work.measure.distribution(observed)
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

    rows = tuple(None if p is None else row(keys[p]) for p in ends(len(keys), tables.MOST_ROWS))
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
        "Given an observed value, each value of {} is weighted by its joint probability. For example:",
        record.hidden,
    )
    work.write(
        words, equal(_at(work, record, key), top / total(masses.values()), record.means[key])
    )


def _by_regression(
    work: Workings, record: GaussianPosterior, rule: Mapping[sp.Dummy, sp.Expr]
) -> None:
    kept, unknowns = record.projection.kept, record.unknowns
    observed = [record.observed[place] for place in kept]
    given, size = tuple(record.observed), len(observed)
    means = [work.value(mean).xreplace(rule) for mean in record.means]
    words = Words(
        "{} are jointly Gaussian, so the conditional mean is the best linear estimate:",
        series([*unknowns, *given]),
    )
    target, seen = column(unknowns), column(observed)
    if not observed:
        return work.write(words, equal(work.E(target, given), column(means)))
    centres = [
        column(work.mean(e, size < MOST_SHOWN_ROWS) for e in group)
        for group in (unknowns, observed)
    ]
    for left in [*observed, *unknowns] if size < MOST_SHOWN_ROWS else ():
        for right in observed:
            work.covariance(left, right)
    gram = grid([map(work.value, row) for row in picked(record.projection.gram, kept, kept)])
    cross = grid(
        [
            map(work.value, row)
            for row in picked(record.projection.cross, range(len(unknowns)), kept)
        ]
    )
    general = work.E(target) + over(work.cov(target, seen), work.var(seen), size) * (
        seen - work.E(seen)
    )
    filled = centres[0] + over(cross, gram, size) * (seen - centres[1])
    work.write(words, equal(work.E(target, given), general, filled, column(means)))
    if record.cov is not None:
        prior = grid([[work.covariance(a, b) for b in unknowns] for a in unknowns])
        left_over = prior - over(cross, gram, size) * Transposed(cross)
        words = Words(
            "What is left is Gaussian and independent of the observations, which fixes the mean of {}:",
            record.hidden,
        )
        work.write(words, equal(work.var(target, given), left_over, grid(record.cov)))
    return None


def _by_bayes(
    work: Workings, record: BayesRecord, rule: Mapping[sp.Dummy, sp.Expr], value: sp.Expr | None
) -> None:
    hidden, observed = record.hidden, tuple(record.observed)
    if record.has_point_masses:
        words = "Bayes' rule is applied apart to the values of {} that have positive probability, and to the rest."
        return work.write(Words(words, series(observed)))
    density, top = (part.xreplace(rule) for part in (record.density, record.numerator))
    below, above = (_checked(work, expr, observed) for expr in (sp.S.One, hidden))
    if below is None or above is None:
        words = (
            "Eliminating the unobserved variables gives the law of {}, and the same weighted by {}:"
        )
        work.write(Words(words, series(observed), hidden), equal(density), equal(top))
    else:
        noun = "probability" if all(integrals.is_whole(each) for each in observed) else "density"
        lead = Words(
            "{} the joint law over {} gives the {} of what was observed",
            below.verb,
            series(below.variables),
            noun,
        )
        work.write(lead.as_sentence(), equal(below, density))
        work.write(Words("The same, weighted by {}:", hidden), equal(above, top))
    work.write(
        "By Bayes' rule, the conditional mean is their ratio:",
        equal(work.E(hidden, observed), formula(top) / density, *[value] * (value is not None)),
    )
    return None


def _checked(
    work: Workings, expr: sp.Expr, observed: Sequence[sp.Expr]
) -> integrals.Integral | None:
    """The integral, if it can be taken in the form in which it would be shown."""
    found = integrals.against_law(expr, observed) if work.event is sp.true else None
    try:
        return found if found is not None and found.value(Judge()) is not sp.nan else None
    except ExactestError:
        return None
