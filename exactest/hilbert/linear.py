"""Estimates that are linear in some terms: lines, polynomials and any other projection."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement
from math import comb
from typing import Any, NamedTuple, Self

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.engine.parameters import nonzero
from exactest.errors import LimitError, QueryError
from exactest.exact.calculus.pieces import finished
from exactest.exact.printing import latex, text
from exactest.hilbert.context import Matrix
from exactest.hilbert.estimate import Estimate
from exactest.hilbert.filtering import stepped
from exactest.hilbert.results import Table, displayed, latex_table, shown, text_table
from exactest.hilbert.solution import NormalEquations, Solution, combination
from exactest.model.variable import is_random

MAX_POLYNOMIAL_DEGREE = 100
MAX_ESTIMATE_TERMS = 1_000


class Innovation(NamedTuple):
    """What one observation adds. The estimate is its mean plus the sum of gain * innovation."""

    observation: sp.Expr
    """The term that was observed."""
    innovation: sp.Expr
    """The observation minus its estimate from the earlier ones."""
    variance: sp.Expr
    """The variance of the innovation."""
    gain: Any
    """Its weight in the estimate of the present target; a column `Matrix` for a vector target.

    Straight after `update`, the last one is the Kalman gain.
    """


class Innovations(Sequence[Innovation]):
    """The innovation of each term that is not redundant, worked out when it is asked for."""

    def __init__(self, estimate: LinearEstimate) -> None:
        self._estimate = estimate

    def __len__(self) -> int:
        return len(self._estimate.solution.kept)

    def __getitem__(self, place: Any) -> Any:
        places, estimate = range(len(self))[place], self._estimate
        if isinstance(places, range):
            return [self[each] for each in places]
        term, innovation, variance, gains = estimate.solution.increment(places)
        observed, new = map(estimate.context.outward, (estimate.solution.terms[term], innovation))
        return Innovation(observed, new, variance, estimate.target.like(gains))

    def _rows(self, show: Any) -> list[list[str]]:
        places = shown(range(len(self)))
        return [["..."] * 4 if p is None else list(map(show, self[p])) for p in places]

    def __repr__(self) -> str:
        return text_table(Innovation._fields, self._rows(text))

    def _repr_latex_(self) -> str:
        header = [rf"\text{{{name}}}" for name in Innovation._fields]
        return displayed(latex_table(header, self._rows(latex)))


def monomials(items: Sequence[sp.Expr], degree: int) -> tuple[sp.Expr, ...]:
    """The products of one to `degree` of some items, lower degrees first."""
    if degree == 1:
        return tuple(items)
    picks = (p for size in range(1, degree + 1) for p in combinations_with_replacement(items, size))
    return tuple(
        sp.Mul(*(item ** pick.count(item) for item in dict.fromkeys(pick))) for pick in picks
    )


def read_degree(degree: Any, observation_count: int) -> int:
    """A degree, within the limits."""
    if isinstance(degree, bool) or not hasattr(degree, "__index__") or degree < 0:
        raise QueryError(f"The degree must be a whole number, such as 2; got {degree!r}.")
    degree = int(degree)
    if (
        degree > MAX_POLYNOMIAL_DEGREE
        or comb(observation_count + degree, degree) > MAX_ESTIMATE_TERMS + 1
    ):
        raise LimitError(
            f"An estimate takes a degree up to {MAX_POLYNOMIAL_DEGREE} and up to "
            f"{MAX_ESTIMATE_TERMS:,} terms. Lower the degree, use mmse, or use update."
        )
    return degree


@dataclass(frozen=True, eq=False, repr=False)
class LinearEstimate(Estimate):
    """A projection: on the polynomials of some degree in the observations, or on a given span."""

    degree: int = 1
    has_constant: bool = True
    """Whether 1 is in the span without being listed."""

    @property
    def symbol(self) -> str:  # type: ignore[override]
        if not self.has_constant:
            return "proj"
        return "L" if self.degree < 2 else "Q" if self.degree == 2 else f"L{self.degree}"

    @cached_property
    def normal_equations(self) -> NormalEquations:
        """The record of the projection on all the terms at once."""
        with self.context.query([*self.target.entries, *self.observations]):
            terms = monomials(self.observations, self.degree)
            return NormalEquations(self.context, self.target.entries, terms, self.has_constant)

    @cached_property
    def solution(self) -> Solution:
        """The record that gave the answer: the normal equations, or a Kalman step."""
        return self.normal_equations

    def computed(self) -> Self:
        self.solution  # noqa: B018
        return self

    @cached_property
    def formulas(self) -> tuple[sp.Expr, ...]:
        pairs = zip(self.placeholders, self.observations, strict=True)
        terms = monomials([slot if is_random(each) else each for slot, each in pairs], self.degree)
        rows = zip(self.solution.intercepts, self.solution.slopes, strict=True)
        return tuple(intercept + combination(slopes, terms) for intercept, slopes in rows)

    @cached_property
    def conditions(self) -> tuple[Boolean, ...]:
        return nonzero(self.solution.pivots, self.observations) + self.solution.provisos

    def _errors(self) -> Matrix:
        return self.solution.errors

    @cached_property
    def coefficients(self) -> Table:
        """Each term that is not redundant, 1 included, and its coefficient."""
        solution, like = self.solution, self.target.like
        entries = [(sp.S.One, like(solution.intercepts))] if self.has_constant else []
        for place in solution.kept:
            term = self.context.outward(solution.terms[place])
            entries.append((term, like(row[place] for row in solution.slopes)))
        return Table(entries, ("term", "coefficient"))

    @cached_property
    def intercept(self) -> Any:
        """The constant part: b in AY + b."""
        if self.has_constant:
            return self.target.like(self.solution.intercepts)
        constants = [sp.S.Zero if is_random(term) else term for term in self.solution.terms]
        return self.target.like(
            finished(combination(row, constants)) for row in self.solution.slopes
        )

    @cached_property
    def matrix(self) -> sp.ImmutableMatrix:
        """A in AY + b: a row for each target, and a column for each term, zero if redundant."""
        terms = self.solution.terms
        places = [p for p, term in enumerate(terms) if self.has_constant or is_random(term)]
        entries = [row[place] for row in self.solution.slopes for place in places]
        return sp.ImmutableMatrix(len(self.target.entries), len(places), entries)

    @cached_property
    def redundant(self) -> tuple[sp.Expr, ...]:
        """The terms that added nothing to the earlier ones."""
        kept = set(self.solution.kept)
        left_out = (term for place, term in enumerate(self.solution.terms) if place not in kept)
        return tuple(map(self.context.outward, left_out))

    @property
    def innovations(self) -> Innovations:
        """For each term: the observation, its innovation, that one's variance, and its gain."""
        return Innovations(self)

    def update(self, observation: Any) -> Self:
        """The estimate of the same target after one more observation, or several."""
        following = self._observing(observation)
        new = following.observations[len(self.observations) :]
        if self.degree != 1:
            read_degree(self.degree, len(following.observations))
        return self._followed_by(following, new, is_update=True)

    def predict(self, new_target: Any) -> Self:
        """The estimate of another target from the same observations."""
        following = self._aiming_at(new_target)
        return self._followed_by(following, following.target.entries, is_update=False)

    def _followed_by(self, following: Self, new: Sequence[sp.Expr], is_update: bool) -> Self:
        if new and self.has_constant and self.degree == 1:
            step = stepped(self.context, self.solution, self.target.entries, new, is_update)
            if step is not None:
                vars(following)["solution"] = step
        return following.computed()
