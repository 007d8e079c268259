"""Normal laws, in one dimension and in several."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from math import comb
from typing import Any

import sympy as sp

from exactest.exact.projection import project
from exactest.exact.reading import read_finite
from exactest.model import law
from exactest.model.continuous import GammaLaw, one_keyword
from exactest.model.law import Law, Requirement
from exactest.model.moments import MomentsLaw, read_mean_and_cov
from exactest.model.variable import declare, declare_several, read_names

Moments = tuple[Sequence[sp.Expr], Sequence[Sequence[sp.Expr]]]


class NormalLaw(Law):
    """The normal law."""

    mean: sp.Expr
    variance: sp.Expr
    sd: sp.Expr | None = None
    """The deviation as it was given, if its sign is still to be checked."""

    def requirements(self) -> Iterator[Requirement]:
        if self.sd is None:
            yield law.positive(self.variance, "the variance")
        else:
            yield law.positive(self.sd, "the standard deviation")

    def density(self, x: sp.Expr) -> sp.Expr:
        spread = 2 * self.variance
        return sp.exp(-((x - self.mean) ** 2) / spread) / sp.sqrt(sp.pi * spread)

    def moment(self, order: int) -> sp.Expr:
        terms = (
            comb(order, 2 * j)
            * sp.factorial2(2 * j - 1)
            * self.mean ** (order - 2 * j)
            * self.variance**j
            for j in range(order // 2 + 1)
        )
        return sp.Add(*terms)

    def sum_of(self, count: sp.Expr) -> Law:
        return NormalLaw(self.mean * count, self.variance * count)

    def sum_of_squares(self, count: sp.Expr) -> Law | None:
        return GammaLaw(count / 2, 1 / (2 * self.variance)) if self.mean == 0 else None

    def normal(self) -> Moments:
        return (self.mean,), ((self.variance,),)

    def draw(self, generator: Any, size: int, column: Any) -> Any:
        return generator.normal(column(self.mean), column(self.variance) ** 0.5, size)

    def notation(self) -> tuple[str, tuple[Any, ...]]:
        return "Normal", (self.mean, self.variance)


@dataclass(frozen=True, eq=False)
class MultivariateNormalLaw(MomentsLaw):
    """The jointly Gaussian law with this mean and covariance matrix, which may be singular."""

    is_partial = False

    def joint_moment(self, powers: Mapping[Any, int]) -> sp.Expr:
        @cache
        def mean_of(factors: tuple[int, ...]) -> sp.Expr:
            """By Stein's identity, E[X*f] = E[X]*E[f] + the sum of cov(X, Y)*E[df/dY]."""
            if not factors:
                return sp.S.One
            first, *rest = factors
            terms = [self.mean[first] * mean_of(tuple(rest))]
            for other in set(rest):
                place = rest.index(other)
                without = tuple(rest[:place] + rest[place + 1 :])
                terms.append(rest.count(other) * self.cov[first][other] * mean_of(without))
            return sp.Add(*terms)

        return mean_of(tuple(place for place, power in powers.items() for _ in range(power)))

    def normal(self) -> Moments:
        return self.mean, self.cov

    def draw(self, generator: Any, size: int, column: Any) -> Any:
        directions = project(self.cov, self.cov).directions
        noises = [generator.normal(0, column(each.square) ** 0.5, size) for each in directions]
        return [
            generator.normal(column(mean), 0, size)
            + sum(
                column(d.gains[place]) * noise for d, noise in zip(directions, noises, strict=True)
            )
            for place, mean in enumerate(self.mean)
        ]


def Normal(
    name: str, mean: Any, *positional: Any, sd: Any = None, variance: Any = None
) -> sp.Symbol:
    """A normal variable. Give `sd=` or `variance=`.

    >>> from exactest import E
    >>> E(Normal("Z", 0, sd=2)**4)
    48
    """
    keyword, spread = one_keyword(name, positional, sd=sd, variance=variance)
    centre = read_finite(mean, f"The mean of {name}")
    if keyword == "variance":
        return declare(name, NormalLaw(centre, spread))
    return declare(name, NormalLaw(centre, spread**2, None if spread.is_positive else spread))


def multivariate_normal(names: Any, mean: Any, cov: Any) -> Any:
    """Jointly Gaussian variables with a mean vector and a covariance matrix."""
    names = read_names(names)
    return declare_several(names, MultivariateNormalLaw(*read_mean_and_cov(names, mean, cov)))
