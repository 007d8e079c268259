"""Laws on finitely many values."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import comb
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.errors import ModelError
from exactest.exact import reading
from exactest.exact.combinatorics import falling, from_factorial_moments, mean_power
from exactest.exact.convolution import repeated_sum
from exactest.exact.reading import read_finite
from exactest.exact.values import to_value
from exactest.model import law
from exactest.model.law import Component, JointLaw, Law, Outcome, Requirement
from exactest.model.variable import declare, declare_several, is_random, read_names

# A count of n has n + 1 masses of some n digits each.
MAX_LISTED_TRIALS = 20_000


class DiscreteUniformLaw(Law):
    """Each integer from `lo` to `hi` is equally likely."""

    lo: sp.Expr
    hi: sp.Expr
    discrete = True

    def requirements(self) -> Iterator[Requirement]:
        yield from law.whole(self.lo, "the lower end", None)
        yield from law.whole(self.hi, "the upper end", None)
        yield law.at_least(self.hi, self.lo, "the upper end must not be below the lower end")

    def support(self) -> tuple[sp.Expr, sp.Expr]:
        return self.lo, self.hi

    def density(self, x: sp.Expr) -> sp.Expr:
        return 1 / (self.hi - self.lo + 1)

    def moment(self, order: int) -> sp.Expr:
        return mean_power(self.lo, self.hi, order)

    def outcomes(self, components: Sequence[Component]) -> Iterable[Outcome]:
        mass = to_value(self.density(self.lo))
        if not self.lo.is_Integer:
            return (((self.lo + step,), mass) for step in range(self.hi - self.lo + 1))
        return (((value,), mass) for value in range(self.lo, self.hi + 1))

    def draw(self, generator: Any, size: int, column: Any) -> Any:
        return generator.integers(column(self.lo), column(self.hi), size, endpoint=True)


class DieLaw(DiscreteUniformLaw):
    """A fair die."""

    def requirements(self) -> Iterator[Requirement]:
        return law.whole(self.hi, "the number of sides", 1)

    def notation(self) -> tuple[str, tuple[Any, ...]]:
        return "Die", (self.hi,)


class BinomialLaw(Law):
    """The successes in `n` independent trials."""

    n: sp.Expr
    p: sp.Expr
    discrete = True
    max_listed = MAX_LISTED_TRIALS

    def requirements(self) -> Iterator[Requirement]:
        yield from law.whole(self.n, "the number of trials")
        yield from law.probability(self.p, "p")

    def support(self) -> tuple[sp.Expr, sp.Expr]:
        return sp.S.Zero, self.n

    def density(self, x: sp.Expr) -> sp.Expr:
        return sp.binomial(self.n, x) * self.p**x * (1 - self.p) ** (self.n - x)

    def moment(self, order: int) -> sp.Expr:
        return from_factorial_moments(order, lambda j: falling(self.n, j) * self.p**j)

    def generating(self, argument: sp.Expr) -> tuple[sp.Expr, Boolean]:
        return (1 - self.p + self.p * argument) ** self.n, sp.true

    def sum_of(self, count: sp.Expr) -> Law:
        return BinomialLaw(self.n * count, self.p)

    def outcomes(self, components: Sequence[Component]) -> Iterable[Outcome]:
        if not self.p.is_Rational:
            return super().outcomes(components)
        p = to_value(self.p)
        masses: list[tuple[Any, Any]] = [(0, 1 - p), (1, p)]
        if self.n != 1:
            masses = repeated_sum(masses, int(self.n), f"a count of {self.n} trials")
        return (((count,), mass) for count, mass in masses)

    def draw(self, generator: Any, size: int, column: Any) -> Any:
        return generator.binomial(column(self.n), column(self.p), size)


class BernoulliLaw(BinomialLaw):
    """One trial."""

    def moment(self, order: int) -> sp.Expr:
        return self.p

    def notation(self) -> tuple[str, tuple[Any, ...]]:
        return "Bernoulli", (self.p,)


class HypergeometricLaw(Law):
    """The marked items among some that are drawn without replacement."""

    population: sp.Expr
    marked: sp.Expr
    draws: sp.Expr
    discrete = True
    max_listed = MAX_LISTED_TRIALS

    def requirements(self) -> Iterator[Requirement]:
        for role, count in self.fields().items():
            yield from law.whole(count, f"`{role}`")
        for count in (self.marked, self.draws):
            yield law.at_least(self.population, count, "the population must cover both counts")

    def support(self) -> tuple[sp.Expr, sp.Expr]:
        return sp.S.Zero, self.draws

    def density(self, x: sp.Expr) -> sp.Expr:
        total, marked, draws = self.population, self.marked, self.draws
        if x.is_Integer and draws.is_Integer and not (total.is_Integer and marked.is_Integer):
            ways = falling(marked, x.p) * falling(total - marked, draws.p - x.p)
            return comb(draws.p, x.p) * ways / falling(total, draws.p)
        ways = sp.binomial(marked, x) * sp.binomial(total - marked, draws - x)
        return ways / sp.binomial(total, draws)

    def moment(self, order: int) -> sp.Expr | None:
        if is_random(self.population):
            return None  # The formula is 0/0 wherever the population is below the order.

        def factorial_moment(count: int) -> sp.Expr:
            ways = falling(self.population, count)
            return ways and falling(self.draws, count) * falling(self.marked, count) / ways

        return from_factorial_moments(order, factorial_moment)


@dataclass(frozen=True, eq=False)
class TableLaw(JointLaw):
    """Listed rows of values, each with its probability."""

    rows: tuple[tuple[sp.Expr, ...], ...]
    probabilities: tuple[sp.Expr, ...]

    def requirements(self) -> Iterator[Requirement]:
        return law.distribution(self.probabilities)

    def joint_moment(self, powers: Mapping[Component, int]) -> sp.Expr | None:
        if all(parameter.is_number for parameter in self.parameters):
            return None  # The table route adds numbers faster.
        return self.summed(powers)

    def summed(self, powers: Mapping[Any, int]) -> sp.Expr:
        """The mean of a product of powers of components, row by row."""
        terms = (
            sp.Mul(chance, *(row[place] ** power for place, power in powers.items()))
            for row, chance in zip(self.rows, self.probabilities, strict=True)
        )
        return sp.Add(*terms)

    def outcome_count(self, components: Sequence[Component]) -> sp.Expr:
        return sp.Integer(len(self.rows))

    def outcomes(self, components: Sequence[Component]) -> Iterable[Outcome]:
        for row, chance in zip(self.rows, self.probabilities, strict=True):
            yield tuple(to_value(row[place]) for place in components), to_value(chance)


def Die(name: str, sides: Any) -> sp.Symbol:
    """A fair die that shows 1 to `sides`.

    >>> from exactest import E
    >>> E(Die("X", 6))
    7/2
    """
    return DieLaw(1, sides).variable(name)


def DiscreteUniform(name: str, lo: Any, hi: Any) -> sp.Symbol:
    """An integer from `lo` to `hi`, both included, each equally likely."""
    return DiscreteUniformLaw(lo, hi).variable(name)


def Bernoulli(name: str, p: Any) -> sp.Symbol:
    """1 with probability `p`, else 0."""
    return BernoulliLaw(1, p).variable(name)


def Binomial(name: str, n: Any, p: Any) -> sp.Symbol:
    """The number of successes in `n` independent trials, each of probability `p`."""
    return BinomialLaw(n, p).variable(name)


def Hypergeometric(name: str, population: Any, marked: Any, draws: Any) -> sp.Symbol:
    """The number of marked items among `draws` taken without replacement."""
    return HypergeometricLaw(population, marked, draws).variable(name)


def Finite(name: str, values: Any) -> sp.Symbol:
    """One of some values: a list is uniform, and a mapping gives each one's probability.

    >>> from exactest import E
    >>> E(Finite("W", [2, 2, 2, 7])), E(Finite("V", {0: "1/4", 8: "3/4"}))
    (13/4, 6)
    """
    listed, probabilities = read_outcomes(name, values)
    rows = tuple((read_finite(value, f"A value of {name}"),) for value in listed)
    return declare(name, TableLaw(rows, probabilities or _uniform(len(rows))))


def joint(names: Any, table: Any) -> Any:
    """Variables drawn together from a table: `joint("X Y", {(0, 1): "1/3", (2, 0): "2/3"})`.

    A list of rows is uniform.
    """
    names = read_names(names)
    label = ", ".join(names)
    listed, probabilities = read_outcomes(label, table)
    rows = []
    for key in listed:
        row = key if isinstance(key, tuple | list | sp.Tuple) else (key,)
        if len(row) != len(names):
            raise ModelError(f"The row {key} must have one value for each of {label}.")
        rows.append(tuple(read_finite(value, f"A value of {label}") for value in row))
    return declare_several(names, TableLaw(tuple(rows), probabilities or _uniform(len(rows))))


def _uniform(count: int) -> tuple[sp.Expr, ...]:
    return (sp.Rational(1, count),) * count


def read_outcomes(name: str, outcomes: Any) -> tuple[list[Any], tuple[sp.Expr, ...] | None]:
    """The items of an iterable, or the keys of a mapping and their probabilities."""
    if not isinstance(outcomes, Iterable):
        raise ModelError(f"{name} needs a list of values, or a mapping of values to probabilities.")
    # A pandas Series would otherwise give its probabilities as the values.
    if hasattr(outcomes, "keys") and not isinstance(outcomes, Mapping):
        raise ModelError(f"{name}: pass dict(...) for probabilities, or list(...) for values.")
    listed = reading.listed(outcomes, name)
    if not listed:
        raise ModelError(f"{name} has no values. List at least one.")
    if not isinstance(outcomes, Mapping):
        return listed, None
    return listed, tuple(read_finite(p, f"A probability of {name}") for p in outcomes.values())
