"""The named laws with a density, other than the normal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import comb
from typing import Any

import sympy as sp

from exactest.errors import ModelError
from exactest.exact.combinatorics import power_quotient, rising
from exactest.exact.reading import read_finite
from exactest.model import law
from exactest.model.law import Law, Requirement

_MAX_UNIFORM_TERMS = 50


class UniformLaw(Law):
    """Uniform between `a` and `b`."""

    a: sp.Expr
    b: sp.Expr

    def requirements(self) -> Iterator[Requirement]:
        yield law.positive(self.b - self.a, "the length b - a")

    def support(self) -> tuple[sp.Expr, sp.Expr]:
        return self.a, self.b

    def density(self, x: sp.Expr) -> sp.Expr:
        return 1 / (self.b - self.a)

    def moment(self, order: int) -> sp.Expr:
        return power_quotient(self.a, self.b, order + 1) / (order + 1)

    def sum_of(self, count: sp.Expr) -> Law | None:
        # Two are as quick to integrate one at a time.
        is_several = count.is_Integer and 2 < count <= _MAX_UNIFORM_TERMS
        return IrwinHallLaw(self.a, self.b, count) if is_several else None

    def draw(self, generator: Any, size: int, column: Any) -> Any:
        return generator.uniform(column(self.a), column(self.b), size)


class IrwinHallLaw(Law):
    """The sum of a definite `count` of independent draws, each uniform between `a` and `b`."""

    a: sp.Expr
    b: sp.Expr
    count: sp.Expr

    def support(self) -> tuple[sp.Expr, sp.Expr]:
        return self.count * self.a, self.count * self.b

    def density(self, x: sp.Expr) -> sp.Expr:
        count, width = int(self.count), self.b - self.a
        knots = [count * self.a + step * width for step in range(count)]
        terms = [
            (-1) ** k * comb(count, k) * (x - knot) ** (count - 1) for k, knot in enumerate(knots)
        ]
        ends = [*(sp.Lt(x, knot, evaluate=False) for knot in knots[1:]), sp.true]
        spline = sp.Piecewise(*zip(accumulate(terms), ends, strict=True), evaluate=False)
        return spline / (width**count * sp.factorial(count - 1))

    def draw(self, generator: Any, size: int, column: Any) -> Any:
        return sum(
            UniformLaw(self.a, self.b).draw(generator, size, column) for _ in range(self.count)
        )


class BetaLaw(Law):
    """The beta law on (0, 1)."""

    a: sp.Expr
    b: sp.Expr

    def requirements(self) -> Iterator[Requirement]:
        yield law.positive(self.a, "a")
        yield law.positive(self.b, "b")

    def support(self) -> tuple[sp.Expr, sp.Expr]:
        return sp.S.Zero, sp.S.One

    def density(self, x: sp.Expr) -> sp.Expr:
        scale = sp.gamma(self.a + self.b) / (sp.gamma(self.a) * sp.gamma(self.b))
        return scale * x ** (self.a - 1) * (1 - x) ** (self.b - 1)

    def moment(self, order: int) -> sp.Expr:
        return rising(self.a, order) / rising(self.a + self.b, order)

    def draw(self, generator: Any, size: int, column: Any) -> Any:
        return generator.beta(column(self.a), column(self.b), size)


class GammaLaw(Law):
    """The gamma law, with mean shape/rate."""

    shape: sp.Expr
    rate: sp.Expr

    def requirements(self) -> Iterator[Requirement]:
        yield law.positive(self.shape, "the shape")
        is_reciprocal = self.rate.is_Pow and self.rate.exp == -1
        yield law.positive(self.rate.base if is_reciprocal else self.rate, "the rate or scale")

    def support(self) -> tuple[sp.Expr, sp.Expr]:
        return sp.S.Zero, sp.oo

    def density(self, x: sp.Expr) -> sp.Expr:
        shape, rate = self.shape, self.rate
        return rate**shape * x ** (shape - 1) * sp.exp(-rate * x) / sp.gamma(shape)

    def moment(self, order: int) -> sp.Expr:
        return rising(self.shape, order) / self.rate**order

    def sum_of(self, count: sp.Expr) -> Law:
        return GammaLaw(self.shape * count, self.rate)

    def draw(self, generator: Any, size: int, column: Any) -> Any:
        return generator.gamma(column(self.shape), 1 / column(self.rate), size)

    def notation(self) -> tuple[str, tuple[Any, ...]]:
        return ("Exponential", (self.rate,)) if self.shape == 1 else super().notation()


def one_keyword(name: str, positional: Sequence[Any], **options: Any) -> tuple[str, sp.Expr]:
    """The one keyword that was given, and its value. Books differ on what a position means."""
    given = [(keyword, value) for keyword, value in options.items() if value is not None]
    if positional or len(given) != 1:
        choices = " or ".join(f"{keyword}=" for keyword in options)
        raise ModelError(
            f"{name}: give exactly one of {choices}, by keyword. Books differ on which of them a "
            "bare number means."
        )
    ((keyword, value),) = given
    return keyword, read_finite(value, f"The {keyword} of {name}")


def _rate(name: str, positional: Sequence[Any], **options: Any) -> sp.Expr:
    keyword, value = one_keyword(name, positional, **options)
    if value.is_zero:
        raise ModelError(
            f"The law of {name} is invalid: the {keyword} must be positive, but got 0."
        )
    return value if keyword == "rate" else 1 / value


def Uniform(name: str, a: Any, b: Any) -> sp.Symbol:
    """A point that is uniform between `a` and `b`.

    >>> from exactest import E
    >>> U = Uniform("U", 0, 2)
    >>> E(U, given=U > 0.5)
    5/4
    """
    return UniformLaw(a, b).variable(name)


def Beta(name: str, a: Any, b: Any) -> sp.Symbol:
    """A point of (0, 1) with density proportional to x**(a - 1) * (1 - x)**(b - 1)."""
    return BetaLaw(a, b).variable(name)


def Exponential(name: str, *positional: Any, rate: Any = None, mean: Any = None) -> sp.Symbol:
    """An exponential wait. Give `rate=` or `mean=`."""
    return GammaLaw(1, _rate(name, positional, rate=rate, mean=mean)).variable(name)


def Gamma(
    name: str, *positional: Any, shape: Any = None, rate: Any = None, scale: Any = None
) -> sp.Symbol:
    """A gamma variable. Give `shape=`, and `rate=` or `scale=`."""
    rate = _rate(name, positional, rate=rate, scale=scale)
    return GammaLaw(one_keyword(name, (), shape=shape)[1], rate).variable(name)
