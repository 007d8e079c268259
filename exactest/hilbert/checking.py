"""Checking a guess at an estimate, and saying what is wrong with it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

import sympy as sp

from exactest.engine.conditional import conditional_mean
from exactest.engine.measure import Measure
from exactest.errors import DivergenceError, ExactestError, QueryError
from exactest.exact.calculus.pieces import finished, is_always_zero
from exactest.exact.zero import sign
from exactest.explain.formula import Named, product
from exactest.explain.judge import in_observations, vanishes
from exactest.explain.matrices import column
from exactest.explain.moments import Mean
from exactest.explain.steps import Step, Words, equal, series, step
from exactest.explain.verdict import Failure, Verdict
from exactest.hilbert.arguments import read_operand
from exactest.hilbert.estimate import Estimate
from exactest.hilbert.linear import LinearEstimate, monomials
from exactest.hilbert.mistakes import likely_mistake
from exactest.hilbert.nonlinear import MapEstimate
from exactest.model.variable import is_random, variables_in

T = TypeVar("T")

_MOST_FAILURES_SHOWN = 4


def check(estimate: Estimate, guess: Any) -> Verdict:
    """The verdict on a guess."""
    entries = tuple(map(estimate.context.inward, read_operand(guess).entries))
    targets = estimate.target.entries
    if len(entries) != len(targets):
        raise QueryError(
            f"Give one expression for each component: {len(targets)}, not {len(entries)}."
        )
    with estimate.context.query([*targets, *estimate.observations, *entries]) as measure:
        return _Guess(estimate, entries, measure).verdict()


def _if_exact(question: Callable[[], T]) -> T | None:
    """The answer, or None where the model gives none. The other findings still stand."""
    try:
        return question()
    except ExactestError:
        return None


class _Guess:
    def __init__(self, estimate: Estimate, entries: Sequence[sp.Expr], measure: Measure) -> None:
        self.estimate, self.entries, self.measure = estimate, entries, measure
        self.gaps = [mine - best for mine, best in zip(entries, estimate.estimates, strict=True)]
        self.misses = [t - mine for t, mine in zip(estimate.target.entries, entries, strict=True)]

    def verdict(self) -> Verdict:
        if self._is_correct():
            words = "Correct: the guess equals the estimate with probability 1."
            return Verdict(True, (step(words),))
        outward = self.estimate.context.outward
        failures = tuple(Failure(outward(term), value) for term, value in self.failures)
        steps = (step("Not correct: the guess differs from the estimate."), *self._findings())
        unobserved = tuple(map(outward, self.unobserved))
        return Verdict(False, steps, unobserved, self.is_in_span, failures, self.excess)

    def _is_correct(self) -> bool:
        try:
            return all(vanishes(self.measure, gap) for gap in self.gaps)
        except ExactestError as error:
            # The estimate meets every condition, so one failure proves a difference.
            if isinstance(error, DivergenceError) or self.failures:
                return False
            raise

    @cached_property
    def _is_in_linear_span(self) -> bool:
        estimate = self.estimate
        if not isinstance(estimate, LinearEstimate):
            return False
        target = estimate.target._replace(entries=tuple(self.entries))
        return bool(_if_exact(lambda: is_always_zero(replace(estimate, target=target).mse)))

    @cached_property
    def unobserved(self) -> tuple[sp.Expr, ...]:
        given = self.estimate.observations
        rule = {observation: sp.Dummy() for observation in given if is_random(observation)}

        def is_observed(entry: sp.Expr) -> bool:
            best = in_observations(conditional_mean(self.measure, entry, given), given)
            return vanishes(self.measure, entry - best)

        written = [e for e in self.entries if is_random(e.xreplace(rule))]
        if not written or self._is_in_linear_span:
            return ()
        hidden = (e for e in written if not _if_exact(lambda e=e: is_observed(e)))  # type: ignore[misc]
        return variables_in(*(entry.xreplace(rule) for entry in hidden))

    @property
    def is_in_span(self) -> bool:
        is_linear = isinstance(self.estimate, LinearEstimate)
        return self._is_in_linear_span if is_linear else not self.unobserved

    @cached_property
    def _terms(self) -> list[sp.Expr]:
        estimate = self.estimate
        if isinstance(estimate, LinearEstimate):
            solution = estimate.solution
            return [sp.S.One] * estimate.has_constant + [solution.terms[p] for p in solution.kept]
        if isinstance(estimate, MapEstimate):
            return []
        given = list(filter(is_random, estimate.observations))
        return [sp.S.One, *monomials(given, 2 if len(given) < 4 else 1)]

    @cached_property
    def failures(self) -> list[tuple[sp.Expr, Any]]:
        found = self._failures_among(self._terms)
        if found or not self._terms or isinstance(self.estimate, LinearEstimate) or self.unobserved:
            return found
        # An MMSE residual is orthogonal to every function of the observations, the gap included.
        return self._failures_among(self.gaps)

    def _failures_among(self, terms: Sequence[sp.Expr]) -> list[tuple[sp.Expr, Any]]:
        def overlaps(term: sp.Expr) -> list[sp.Expr]:
            return [finished(self.measure.inner(miss, term)) for miss in self.misses]

        rows = ((term, _if_exact(lambda term=term: overlaps(term))) for term in terms)  # type: ignore[misc]
        like = self.estimate.target.like
        return [
            (term, like(row)) for term, row in rows if row and not all(map(is_always_zero, row))
        ]

    @cached_property
    def excess(self) -> sp.Expr | None:
        inner = self.measure.inner
        is_orthogonal = self.is_in_span and not isinstance(self.estimate, MapEstimate)

        def part(gap: sp.Expr, miss: sp.Expr) -> sp.Expr:
            return inner(gap, gap) - (0 if is_orthogonal else 2 * inner(miss + gap, gap))

        return _if_exact(lambda: finished(sp.Add(*map(part, self.gaps, self.misses))))

    def _findings(self) -> Iterator[Step]:
        if self.unobserved:
            yield step(
                Words("It uses {}, which the observations do not give.", series(self.unobserved))
            )
        elif not self.is_in_span:
            yield step(Words("It lies outside the span of {}.", series(self._terms or [0])))
        if self.failures:
            shown = self.failures[:_MOST_FAILURES_SHOWN]
            miss = column(self.estimate.target.entries) - Named("guess", column(self.entries))
            event = self.estimate.context.event
            moments = (Mean((miss if t == 1 else product([miss, t]),), (), event) for t, _ in shown)
            values = (column(v) if v.is_Matrix else v for _, v in shown)
            terms = series([term for term, _ in self.failures])
            yield step(
                Words("Its residual is not orthogonal to {}:", terms), *map(equal, moments, values)
            )
        yield self._cost()
        if words := _if_exact(lambda: likely_mistake(self.estimate, self.gaps, self.measure)):
            yield step(words)

    def _cost(self) -> Step:
        excess, mse = self.excess, _if_exact(lambda: self.estimate.mse)
        if excess is None:
            return step("Its mean squared error is infinite, or has no exact value in this model.")
        side = _if_exact(lambda: sign(excess))
        if side == 0:
            return step("Its mean squared error happens to be the same.")
        change = Words("smaller by {}", -excess) if side == -1 else Words("larger by {}", excess)
        if mse is None:
            return step(Words("Its mean squared error is {}.", change))
        words = "Its mean squared error is {}, against {} for the estimate, and so {}."
        return step(Words(words, finished(mse + excess), mse, change))
