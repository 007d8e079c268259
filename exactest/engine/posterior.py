"""Conditional means as tables, and the record that every conditional route returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import IntEnum
from itertools import combinations, combinations_with_replacement
from math import comb, prod
from random import Random
from typing import Any, NamedTuple

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.engine.algebra import Monomial, Term, times
from exactest.engine.measure import Measure
from exactest.engine.nodes import Key
from exactest.engine.ranges import finite_values
from exactest.errors import UndecidableError
from exactest.exact.calculus.pieces import by_cases, finished, is_always_zero
from exactest.exact.field import TooManyTerms
from exactest.exact.lookup import Lookup, Rows
from exactest.exact.projection import project
from exactest.exact.values import is_rational, to_expr
from exactest.exact.zero import in_order, is_zero

_MAX_FITTED_DEGREE = 3
_MAX_FITTED_TERMS = 120
# Each pair of symbolic values needs a condition that keeps them apart.
_MAX_SYMBOLIC_ROWS = 40


class Route(IntEnum):
    """How a conditional mean was found. A sum of parts is named after its hardest one."""

    TOWER = 0
    GAUSSIAN = 1
    TABLE = 2
    BAYES = 3


class Conditional(NamedTuple):
    """E[target | observations] as a formula in placeholders for the observed values."""

    route: Route
    placeholders: tuple[sp.Dummy, ...]
    formula: sp.Expr
    conditions: tuple[Boolean, ...] = ()
    """What the parameters must meet."""
    workings: tuple[tuple[sp.Expr, Any], ...] = ()
    """For each part that the tower rule left: its known factor, and its route's own record."""
    pivots: tuple[Boolean, ...] = ()
    """Where these fail some observation is redundant. The formula holds, but so do others."""

    def plus(self, known: sp.Expr, part: Conditional) -> Conditional:
        """This, plus a known factor times another conditional mean."""
        return self._replace(
            route=max(self.route, part.route),
            formula=self.formula + known * part.formula,
            conditions=tuple(dict.fromkeys(self.conditions + part.conditions)),
            pivots=tuple(dict.fromkeys(self.pivots + part.pivots)),
            workings=self.workings + tuple((known, record) for _, record in part.workings),
        )


class PosteriorTable(NamedTuple):
    """The record of the table route. Each mapping is keyed by the observed values, in order."""

    hidden: sp.Expr
    observed: Sequence[sp.Expr]
    masses: Mapping[Key, sp.Expr]
    """P(observed = key, and any event that is related to them)."""
    totals: Mapping[Key, sp.Expr]
    """The mean of `hidden` times the indicator of the same."""
    means: Mapping[Key, sp.Expr]


def value_count(measure: Measure, observed: Sequence[sp.Expr]) -> int | None:
    """A bound on the number of joint values of some observations; None if they cannot be listed."""
    options = [finite_values(measure.engine.network, expr) for expr in observed]
    return None if None in options else prod(len(option or ()) for option in options)


def by_table(
    measure: Measure,
    terms: Sequence[Term],
    observed: Sequence[sp.Expr],
    slots: tuple[sp.Dummy, ...],
    evidence: Monomial,
) -> Conditional:
    """The conditional mean at each value; in closed form if that is a low-degree polynomial."""
    ring = measure.engine.ring
    weighted = [(weight, times(monomial, evidence)) for weight, monomial in terms]
    chances, sums = measure.means_by_value(observed, [[(1, evidence)], weighted])
    masses = {key: ring.expr(chances[key]) for key in sorted_keys(chances)}
    masses = {key: mass for key, mass in masses.items() if not is_always_zero(mass)}
    totals = {key: ring.expr(sums.get(key, 0)) for key in masses}
    means = {key: _where_possible(totals[key] / mass) for key, mass in masses.items()}
    record = PosteriorTable(measure.engine.algebra.total(terms), observed, masses, totals, means)
    formula = as_function(means, slots)
    return Conditional(Route.TABLE, slots, formula, kept_apart(masses), ((sp.S.One, record),))


def _where_possible(mean: sp.Expr) -> sp.Expr:
    """A mean given a value; 0 for the parameters at which that value cannot occur."""
    value, is_possible = by_cases(mean)
    return (
        value if is_possible is sp.true else finished(sp.Piecewise((value, is_possible), (0, True)))
    )


def sorted_keys(keys: Any) -> list[Key]:
    """Rows of values in increasing order."""
    if all(is_rational(value) for key in keys for value in key):
        return sorted(keys)
    columns = (in_order(set(column)) for column in zip(*keys, strict=True))
    ranks = [{value: place for place, value in enumerate(column)} for column in columns]
    return sorted(keys, key=lambda key: [rank[v] for rank, v in zip(ranks, key, strict=True)])


def kept_apart(keys: Any) -> tuple[Boolean, ...]:
    """The conditions under which rows of symbolic values are all different."""
    if all(is_rational(value) or value.is_number for key in keys for value in key):
        return ()
    if len(keys) > _MAX_SYMBOLIC_ROWS:
        raise UndecidableError(
            "The observed values depend on symbols, and too many of them may coincide. "
            "Give the symbols values."
        )
    found = []
    for first, second in combinations(keys, 2):
        gaps = [
            sp.factor_terms(to_expr(a) - to_expr(b)) for a, b in zip(first, second, strict=True)
        ]
        if not any(gap.is_nonzero or (gap.is_number and not is_zero(gap)) for gap in gaps):
            cores = (gap.as_coeff_Mul()[1] for gap in gaps if gap != 0)
            found.append(sp.Or(*(sp.Ne(core, 0) for core in cores)))
    return tuple(dict.fromkeys(found))


def as_function(values: Mapping[Key, sp.Expr], slots: Sequence[sp.Dummy]) -> sp.Expr:
    """A table as a polynomial, if a short one fits exactly; else as a look-up."""
    if len(set(values.values())) == 1:
        return next(iter(values.values()))
    if all(is_rational(value) for key in values for value in key):
        for degree in range(1, _MAX_FITTED_DEGREE + 1):
            if comb(len(slots) + degree, degree) > _MAX_FITTED_TERMS:
                break
            try:
                if (polynomial := _fitted(values, slots, degree)) is not None:
                    return polynomial
            except TooManyTerms:
                break
    return Lookup(Rows("g", values), *slots)


def _fitted(
    values: Mapping[Key, sp.Expr], slots: Sequence[sp.Dummy], degree: int
) -> sp.Expr | None:
    places = range(len(slots))
    powers = [c for d in range(degree + 1) for c in combinations_with_replacement(places, d)]

    def row(key: Key) -> list[Any]:
        return [prod(key[place] for place in power) for power in powers]

    sample = Random(0).sample(list(values), min(len(values), len(powers) * (4 * len(slots) - 3)))
    columns = list(zip(*map(row, sample), strict=True))
    gram = [[to_expr(sum(map(lambda a, b: a * b, u, v))) for v in columns] for u in columns]
    cross = [sp.Add(*(x * values[k] for x, k in zip(u, sample, strict=True))) for u in columns]
    fit = project(gram, [cross])
    # Any table is a polynomial of high enough degree, which says nothing more than the table.
    if degree > 1 and len(fit.kept) >= len(values):
        return None
    (coefficients,) = fit.coefficients
    for key, value in values.items():
        fitted = sp.Add(*(c * x for c, x in zip(coefficients, row(key), strict=True) if c))
        if not is_always_zero(fitted - value):
            return None
    monomials = (sp.Mul(*(slots[place] for place in power)) for power in powers)
    return sp.Add(*(c * monomial for c, monomial in zip(coefficients, monomials, strict=True)))
