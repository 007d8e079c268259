"""The coefficients and errors of a linear estimate, solved from the normal equations."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.engine.measure import Measure
from exactest.exact.calculus.pieces import conjunction, finished
from exactest.exact.functions import Provided
from exactest.exact.projection import project
from exactest.hilbert.context import Context, Matrix, settled, symmetric


class Increment(NamedTuple):
    """What one term adds to the estimate: gains * innovation."""

    term: int
    innovation: sp.Expr
    variance: sp.Expr
    gains: tuple[sp.Expr, ...]


class Solution(ABC):
    """For each target, an intercept and a slope on each term."""

    terms: tuple[sp.Expr, ...]
    kept: tuple[int, ...]
    """The terms that are not redundant."""
    provisos: tuple[Boolean, ...]

    @property
    @abstractmethod
    def slopes(self) -> Matrix:
        """One row for each target."""

    @property
    @abstractmethod
    def intercepts(self) -> list[sp.Expr]:
        """One for each target."""

    @property
    @abstractmethod
    def errors(self) -> Matrix:
        """The inner products of the residuals."""

    @property
    @abstractmethod
    def pivots(self) -> tuple[sp.Expr, ...]:
        """What was divided by, where that holds symbols."""

    @abstractmethod
    def increment(self, place: int) -> Increment:
        """The step of Gram-Schmidt for `kept[place]`."""


class NormalEquations(Solution):
    """One projection. If `is_centred`, it is of covariances, and the intercept restores means."""

    def __init__(
        self,
        context: Context,
        targets: Sequence[sp.Expr],
        terms: Sequence[sp.Expr],
        is_centred: bool,
    ) -> None:
        self.context, self.is_centred = context, is_centred
        self.targets, self.terms = tuple(targets), tuple(terms)
        with context.query([*targets, *terms]) as measure:
            inner = partial(self._inner, measure)
            mean = (lambda each: settled(measure.mean(each))) if is_centred else lambda _: sp.S.Zero
            self.target_means, self.term_means = [*map(mean, targets)], [*map(mean, terms)]
            gram = symmetric(terms, inner)
            cross = [[inner(target, term) for term in terms] for target in targets]
            self.provisos = tuple(
                each
                for each in sp.And.make_args(conjunction(measure.engine.provisos))
                if each is not sp.true
            )
        self.projection = project(gram, cross)
        self.kept = self.projection.kept

    def _inner(self, measure: Measure, left: sp.Expr, right: sp.Expr) -> sp.Expr:
        # By cases, an entry is one generator; as it comes, it may hold dozens of indicators.
        return settled((measure.covariance if self.is_centred else measure.inner)(left, right))

    @cached_property
    def slopes(self) -> Matrix:
        return [list(map(settled, row)) for row in self.projection.coefficients]

    @cached_property
    def intercepts(self) -> list[sp.Expr]:
        if not any(self.term_means):
            return list(map(finished, self.target_means))
        means = [[mean] for mean in self.target_means]
        return [settled(value) for (value,) in self.projection.remainders(means, [self.term_means])]

    @cached_property
    def errors(self) -> Matrix:
        with self.context.query(self.targets) as measure:
            totals = symmetric(self.targets, partial(self._inner, measure))
            needs = sp.And.make_args(conjunction([*self.provisos, *measure.engine.provisos]))
            needs = sp.And(*set(needs).difference(self.provisos))
        return [
            [Provided(settled(e), needs) for e in row] for row in self.projection.errors(totals)
        ]

    @property
    def pivots(self) -> tuple[sp.Expr, ...]:
        return self.projection.assumed_nonzero

    def increment(self, place: int) -> Increment:
        direction = self.projection.directions[place]
        weights = list(map(settled, direction.combination))
        offset = finished(-combination(weights, self.term_means))
        gains = tuple(map(settled, direction.gains))
        innovation = combination(weights, self.terms) + offset
        return Increment(direction.term, innovation, settled(direction.square), gains)


def combination(weights: Sequence[sp.Expr], items: Sequence[sp.Expr]) -> sp.Expr:
    """The sum of weights times items."""
    return sp.Add(*(weight * item for weight, item in zip(weights, items, strict=True) if weight))
