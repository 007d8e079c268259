"""The slips that students make, recognised from how a guess differs from the estimate."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from exactest.engine.measure import Measure
from exactest.exact.calculus.pieces import finished, is_always_zero
from exactest.explain.judge import vanishes
from exactest.explain.matrices import column
from exactest.explain.moments import Mean
from exactest.explain.steps import Words
from exactest.hilbert.estimate import Estimate
from exactest.hilbert.linear import LinearEstimate
from exactest.hilbert.solution import combination

_MOST_SEPARATE = 12


def likely_mistake(estimate: Estimate, gaps: Sequence[sp.Expr], measure: Measure) -> Words | None:
    """What may have led to a guess that is the estimate plus `gaps`."""
    offsets = [finished(measure.mean(gap)) for gap in gaps]
    if all(vanishes(measure, gap - offset) for gap, offset in zip(gaps, offsets, strict=True)):
        return _wrong_constant(estimate, offsets, measure)
    guesses = [best + gap for best, gap in zip(estimate.estimates, gaps, strict=True)]

    def is_guess(exprs: Sequence[sp.Expr]) -> bool:
        return all(vanishes(measure, a - b) for a, b in zip(guesses, exprs, strict=True))

    line = LinearEstimate(estimate.context, estimate.target, estimate.observations)
    if is_guess(line.estimates):
        return Words(
            "It is the best line, {}, but another estimate was asked for.", line.heading(False)
        )
    if not 1 < len(estimate.observations) <= _MOST_SEPARATE:
        return None
    singles = [replace(line, observations=(each,)).estimates for each in estimate.observations]
    sums = [sp.Add(*parts) for parts in zip(*singles, strict=True)]
    extra = [(len(singles) - 1) * measure.mean(target) for target in estimate.target.entries]
    if is_guess(sums) or is_guess([whole - part for whole, part in zip(sums, extra, strict=True)]):
        return Words(
            "It adds the estimates from each observation alone. Projections add only if they are "
            "on orthogonal variables: use the innovations, and count the mean once."
        )
    return None


def _wrong_constant(estimate: Estimate, offsets: Sequence[sp.Expr], measure: Measure) -> Words:
    targets = estimate.target.entries
    means = [measure.mean(target) for target in targets]
    mean = Mean((column(targets),), (), estimate.context.event)

    def is_offset(values: Sequence[sp.Expr]) -> bool:
        return all(is_always_zero(a - b) for a, b in zip(offsets, values, strict=True))

    count = len(estimate.observations)
    if count > 1 and is_offset([(count - 1) * each for each in means]):
        return Words(
            "It counts the mean {} {}, as a sum of separate estimates does. Centre the "
            "target, add the estimates, and restore the mean once.",
            mean,
            "twice" if count == 2 else f"{count} times",
        )
    if isinstance(estimate, LinearEstimate) and estimate.has_constant:
        centres = [measure.mean(term) for term in estimate.solution.terms]
        if is_offset([combination(row, centres) for row in estimate.solution.slopes]):
            return Words(
                "The slopes are right, but the observations were not centred on their means."
            )
    if is_offset([-each for each in means]):
        return Words("It leaves out the mean {}.", mean)
    return Words("Only its constant is wrong: subtract {}.", column(offsets))
