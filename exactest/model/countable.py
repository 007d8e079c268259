"""Laws on infinitely many integers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.exact.combinatorics import from_factorial_moments
from exactest.model import law
from exactest.model.law import Law, Requirement


class PoissonLaw(Law):
    """The number of events that come at some rate."""

    rate: sp.Expr
    discrete = True

    def requirements(self) -> Iterator[Requirement]:
        yield law.at_least(self.rate, 0, "the rate must not be negative")

    def support(self) -> tuple[sp.Expr, sp.Expr]:
        return sp.S.Zero, sp.oo

    def density(self, x: sp.Expr) -> sp.Expr:
        return sp.exp(-self.rate) * self.rate**x / sp.factorial(x)

    def moment(self, order: int) -> sp.Expr:
        return from_factorial_moments(order, lambda count: self.rate**count)

    def generating(self, argument: sp.Expr) -> tuple[sp.Expr, Boolean]:
        return sp.exp(self.rate * (argument - 1)), sp.true

    def sum_of(self, count: sp.Expr) -> Law:
        return PoissonLaw(self.rate * count)

    def draw(self, generator: Any, size: int, column: Any) -> Any:
        return generator.poisson(column(self.rate), size)


class NegativeBinomialLaw(Law):
    """The number of trials up to and including a given success."""

    successes: sp.Expr
    p: sp.Expr
    discrete = True

    def support(self) -> tuple[sp.Expr, sp.Expr]:
        return self.successes, sp.oo

    def density(self, x: sp.Expr) -> sp.Expr:
        count = self.successes
        return sp.binomial(x - 1, count - 1) * self.p**count * (1 - self.p) ** (x - count)

    def draw(self, generator: Any, size: int, column: Any) -> Any:
        count = column(self.successes)
        return count + generator.negative_binomial(count, column(self.p), size)


class GeometricLaw(NegativeBinomialLaw):
    """The number of trials up to and including the first success."""

    def requirements(self) -> Iterator[Requirement]:
        yield law.positive(self.p, "p")
        yield from law.probability(self.p, "p")

    def moment(self, order: int) -> sp.Expr:
        p = self.p
        return from_factorial_moments(order, lambda j: sp.factorial(j) * (1 - p) ** (j - 1) / p**j)

    def sum_of(self, count: sp.Expr) -> Law:
        return NegativeBinomialLaw(count, self.p)

    def notation(self) -> tuple[str, tuple[Any, ...]]:
        return "Geometric", (self.p,)


def Poisson(name: str, rate: Any) -> sp.Symbol:
    """A Poisson count with mean `rate`.

    >>> from exactest import P
    >>> P(Poisson("K", 2) > 0)
    1 - exp(-2)
    """
    return PoissonLaw(rate).variable(name)


def Geometric(name: str, p: Any) -> sp.Symbol:
    """The number of trials up to and including the first success: 1, 2, 3, ..."""
    return GeometricLaw(1, p).variable(name)
