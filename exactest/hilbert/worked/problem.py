"""A linear estimate's record, as the formulas that each method of deriving it needs."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import sympy as sp

from exactest.errors import DivergenceError, ExactestError, NoClosedFormError, UndeterminedError
from exactest.exact.projection import project
from exactest.explain.formula import Formula, formula, scaled, shifted, total, weighted
from exactest.explain.judge import plain
from exactest.explain.matrices import MOST_SHOWN_ROWS, column, picked
from exactest.explain.moments import Projected
from exactest.explain.steps import Words, equal, series
from exactest.explain.styles import ends
from exactest.explain.workings import Workings
from exactest.hilbert.linear import LinearEstimate
from exactest.model.variable import is_random

PYTHAGORAS = "The residual is orthogonal to the estimate, so by Pythagoras:"
_MOST_DROPPED_SHOWN = 3
_CAUSES = {
    DivergenceError: "is infinite",
    UndeterminedError: "is not fixed by the moments in the model",
    NoClosedFormError: "has no closed form that could be found",
}


class Problem:
    """Targets and the terms that were kept. With 1 in the span, inner products are covariances."""

    def __init__(self, work: Workings, estimate: LinearEstimate) -> None:
        self.work, self.estimate, self.record = work, estimate, estimate.normal_equations
        self.is_centred, self.targets = estimate.has_constant, estimate.target.entries
        record, kept = self.record, self.record.kept
        self._failure: ExactestError | None = None
        self.terms = [record.terms[place] for place in kept]
        self.means = [work.value(record.term_means[place]) for place in kept]
        self.target_means = list(map(work.value, record.target_means))
        self.gram = self._shown(picked(record.projection.gram, kept, kept))
        self.cross = self._shown(picked(record.projection.cross, range(len(self.targets)), kept))
        self.slopes = picked(record.slopes, range(len(self.targets)), kept)

    def _shown(self, rows: Sequence[Sequence[sp.Expr]]) -> list[list[sp.Expr]]:
        return [[e if e.is_Rational else self.work.value(e) for e in row] for row in rows]

    @property
    def shown_targets(self) -> list[int]:
        """The places of the targets that are worked through."""
        return shown_places(len(self.targets))

    def inner(self, left: Any, right: Any) -> Formula:
        """The formula for an inner product."""
        return self.work.cov(left, right) if self.is_centred else self.work.dot(left, right)

    def inner_value(self, left: sp.Expr, right: sp.Expr, is_shown: bool = True) -> sp.Expr:
        """Its value, with the work shown."""
        work = self.work
        if self.is_centred:
            return work.covariance(left, right, is_shown)
        return work.mean(left * right, is_shown)

    def best(self, targets: Sequence[sp.Expr], terms: Sequence[sp.Expr] | None = None) -> Formula:
        """L[targets | observations]; or the projection on some of the terms."""
        estimate, operands = self.estimate, (column(targets),)
        if terms is None and estimate.degree > 0:
            spanning = self.record.terms
            return Projected(
                operands, estimate.observations, self.work.event, estimate.symbol, spanning
            )
        if not terms:
            return self.work.E(*operands) if self.is_centred else column([0] * len(targets))
        return Projected(
            operands, tuple(terms), self.work.event, "L" if self.is_centred else "proj"
        )

    def centred(self, place: int) -> Formula:
        """One target's estimate, as its mean plus multiples of the centred terms."""
        pairs = zip(self.slopes[place], self.terms, self.means, strict=True)
        parts = [scaled(slope, shifted(term, mean)) for slope, term, mean in pairs if slope != 0]
        return total([self.target_means[place]] * (self.target_means[place] != 0) + parts)

    def expanded(self, place: int) -> Formula:
        """The same, multiplied out."""
        return weighted([*self.slopes[place], self.record.intercepts[place]], [*self.terms, 1])

    @cached_property
    def errors(self) -> list[list[sp.Expr]] | None:
        """The inner products of the residuals; None if the targets' own have no value."""
        try:
            return [list(map(plain, row)) for row in self.record.errors]
        except ExactestError as error:
            self._failure = error
            return None

    def squared_error(self, targets: Sequence[sp.Expr], terms: Any = None) -> Formula:
        """The mean squared error of an estimate."""
        residual = column(targets) - self.best(targets, terms)
        return self.work.E(residual**2) if len(targets) == 1 else self.work.dot(residual, residual)

    def state_moments(self) -> None:
        """Derive each moment that is needed; for many terms, those of the first and the last."""
        work = self.work
        work.section("Moments")
        terms = [self.terms[place] for place in shown_places(len(self.terms))]
        targets = [self.targets[place] for place in self.shown_targets]
        for each in [*terms, *targets] if self.is_centred else ():
            work.mean(each)
        for place, term in enumerate(terms):
            for other in terms[: place + 1]:
                self.inner_value(other, term)
        for target in targets:
            for term in terms:
                self.inner_value(target, term)
        if len(terms) < len(self.terms) or len(targets) < len(self.targets):
            work.write("The other moments are found in the same way.")

    def state_redundant(self) -> None:
        """Say which terms were left out, and what each one equals."""
        record = self.record
        places = record.projection.redundant
        if not places:
            return
        lines = []
        for place in [p for p in places if is_random(record.terms[p])][:_MOST_DROPPED_SHOWN]:
            cross = picked(record.projection.gram, [place], record.kept)
            (weights,) = project(self.gram, self._shown(cross)).coefficients
            offset = self.work.value(
                record.term_means[place] - sum(map(sp.Mul, weights, self.means))
            )
            lines.append(equal(record.terms[place], weighted([*weights, offset], [*self.terms, 1])))
        span = "the span of " + ("1 and " if self.is_centred else "") + "the earlier terms"
        verb = (
            "lies in {}, so it adds nothing and is"
            if len(places) == 1
            else "lie in {}, so they add nothing and are"
        )
        dropped = series([record.terms[place] for place in places])
        words = Words(
            "{} {} left out.{}", dropped, Words(verb, span), " With probability 1," * bool(lines)
        )
        self.work.write(words, *lines)

    def state_missing_error(self) -> None:
        """Say why no error is given."""
        state_no_error(self.work, self._failure)

    def state_total_error(self) -> None:
        """For several targets, add up their errors."""
        if self.errors is not None and len(self.targets) > 1:
            parts = total(row[place] for place, row in enumerate(self.errors))
            line = equal(self.squared_error(self.targets), parts, formula(self.estimate.mse))
            self.work.write("The errors of the components add:", line)


def state_no_error(work: Workings, error: ExactestError | None) -> None:
    """Say why an estimate's error cannot be given."""
    cause = next((c for kind, c in _CAUSES.items() if isinstance(error, kind)), "is out of reach")
    work.section("Error")
    work.write(f"The mean squared error {cause}.")


def shown_places(count: int) -> list[int]:
    """Which of some targets or terms are worked through."""
    return [place for place in ends(count, MOST_SHOWN_ROWS) if place is not None]
