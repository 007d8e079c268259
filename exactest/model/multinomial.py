"""Counts of independent trials that each fall in one of several cells."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import comb, prod
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.errors import ModelError
from exactest.exact.combinatorics import falling, stirling_terms
from exactest.exact.convolution import check_digits
from exactest.exact.reading import listed, read_finite
from exactest.exact.values import to_value
from exactest.exact.zero import is_zero
from exactest.model import law
from exactest.model.law import Component, JointLaw, Outcome, Requirement
from exactest.model.variable import declare_several, read_names


@dataclass(frozen=True, eq=False)
class MultinomialLaw(JointLaw):
    """Component i counts the trials that fall in cell i."""

    n: sp.Expr
    probabilities: tuple[sp.Expr, ...]
    discrete = True

    def requirements(self) -> Iterator[Requirement]:
        yield from law.whole(self.n, "the number of trials")
        yield from law.distribution(self.probabilities)

    def joint_moment(self, powers: Mapping[Component, int]) -> sp.Expr:
        terms = []
        for choice in product(*map(stirling_terms, powers.values())):
            cells = zip(powers, choice, strict=True)
            factors = (ways * self.probabilities[cell] ** count for cell, (count, ways) in cells)
            terms.append(sp.Mul(falling(self.n, sum(count for count, _ in choice)), *factors))
        return sp.Add(*terms)

    def outcome_count(self, components: Sequence[Component]) -> sp.Expr:
        free = min(len(components), len(self.probabilities) - 1)
        return falling(self.n + free, free) / sp.factorial(free)

    def outcomes(self, components: Sequence[Component]) -> Iterable[Outcome]:
        check_digits(int(self.outcome_count(components)), 2 * int(self.n), "a multinomial law")
        chances = [to_value(self.probabilities[cell]) for cell in components]
        has_rest = len(components) < len(self.probabilities)
        chances += [1 - sum(chances)] * has_rest
        powers = [[chance**count for count in range(self.n + 1)] for chance in chances]
        for counts, ways in _splits(int(self.n), len(chances)):
            mass = ways * prod(power[count] for power, count in zip(powers, counts, strict=True))
            yield counts[: len(components)], to_value(mass)

    def joint_density(self, point: Mapping[Component, sp.Expr]) -> tuple[sp.Expr, Boolean]:
        cells = [(count, self.probabilities[cell]) for cell, count in point.items()]
        rest_count = self.n - sum(point.values())
        rest_chance = 1 - sum(chance for _, chance in cells)
        if len(point) == len(self.probabilities) or is_zero(rest_chance):
            region = sp.Eq(rest_count, 0)
        else:
            region = sp.true
            cells.append((rest_count, rest_chance))
        mass = sp.factorial(self.n) * prod(p**count / sp.factorial(count) for count, p in cells)
        return mass, sp.And(region, *(count >= 0 for count, _ in cells))

    def draw(self, generator: Any, size: int, column: Any) -> Any:
        left, chance_left, counts = column(self.n), 1.0, []
        for chance in map(column, self.probabilities[:-1]):
            # Rounding may take the share past 1, or leave no chance to divide by.
            share = (chance / (chance_left + (chance_left <= 0))).clip(0, 1)
            counts.append(generator.binomial(left, share, size))
            left, chance_left = left - counts[-1], chance_left - chance
        return [*counts, left]


def _splits(total: int, cells: int) -> Iterator[tuple[tuple[int, ...], int]]:
    """Each way to share out a total, and the number of orders that give it."""
    if cells == 1:
        yield (total,), 1
        return
    for first in range(total + 1):
        choices = comb(total, first)
        for rest, ways in _splits(total - first, cells - 1):
            yield (first, *rest), choices * ways


def multinomial(names: Any, n: Any, probabilities: Iterable[Any]) -> Any:
    """How many of `n` independent trials fall in each cell. The probabilities add to 1.

    >>> from exactest import covariance
    >>> A, B, C = multinomial("A B C", 6, ["1/2", "1/3", "1/6"])
    >>> covariance(A, B)
    -1
    """
    names = read_names(names)
    is_list = isinstance(probabilities, Iterable) and not isinstance(probabilities, Mapping | set)
    given = listed(probabilities, "`probabilities`") if is_list else []
    if len(given) != len(names):
        raise ModelError(f"Give a list with one probability for each of {', '.join(names)}.")
    chances = tuple(read_finite(chance, "A probability") for chance in given)
    return declare_several(names, MultinomialLaw(read_finite(n, "n"), chances))
