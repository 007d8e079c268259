"""Conditioning in a linear Gaussian model: the LLSE, plus a residual that is independent of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import sympy as sp

from exactest.engine.algebra import Term
from exactest.engine.measure import Measure
from exactest.engine.parameters import nonzero
from exactest.engine.posterior import Conditional, Route
from exactest.engine.ranges import inlined
from exactest.exact.calculus.pieces import finished
from exactest.exact.projection import Projection, project
from exactest.exact.zero import is_zero
from exactest.model.built import named_by
from exactest.model.normal import MultivariateNormalLaw
from exactest.model.variable import Source, declare_several, is_random, variables_in


class GaussianPosterior(NamedTuple):
    """The record of the Gaussian route. Given the observations, `unknowns` are jointly normal."""

    hidden: sp.Expr
    observed: Sequence[sp.Expr]
    unknowns: Sequence[sp.Expr]
    projection: Projection
    """Of the unknowns on the observations, from covariances."""
    means: Sequence[sp.Expr]
    """Their conditional means, in the placeholders."""
    cov: Sequence[Sequence[sp.Expr]] | None
    """Their conditional covariance, if `hidden` is not linear in them."""


class _Gaussian:
    """Which expressions are affine in jointly Gaussian variables."""

    def __init__(self, measure: Measure) -> None:
        self._algebra = measure.engine.algebra
        self._sources: dict[Source, bool] = {}
        self._seen = 0

    def holds(self, expr: sp.Expr) -> bool:
        mask = self._algebra.mask(expr)
        for source in self._algebra.sources_in(mask & ~self._seen):
            self._sources[source] = self._is_linear_law(source)
        self._seen |= mask
        return self._is_affine(expr)

    def _is_linear_law(self, source: Source) -> bool:
        if (named := named_by(source.law)) is not None:
            return self._is_affine(named)
        if (normal := source.law.normal()) is None:
            return False
        is_fixed = not any(is_random(entry) for row in normal[1] for entry in row)
        return is_fixed and all(map(self._is_affine, normal[0]))

    def _is_affine(self, expr: sp.Expr) -> bool:
        if expr.is_Add:
            return all(map(self._is_affine, expr.args))
        random = [factor for factor in sp.Mul.make_args(expr) if is_random(factor)]
        if len(random) != 1:
            return not random
        (only,) = random
        return (
            self._sources[only.source] if only.is_Symbol else only.is_Add and self._is_affine(only)
        )


def are_gaussian(measure: Measure, exprs: Sequence[sp.Expr]) -> bool:
    """Whether some expressions are jointly Gaussian under a measure."""
    return not (measure.indicator or measure.pins) and all(map(_Gaussian(measure).holds, exprs))


def conditional(
    measure: Measure,
    terms: Sequence[Term],
    observed: Sequence[sp.Expr],
    slots: tuple[sp.Dummy, ...],
) -> Conditional | None:
    """The conditional mean; None unless all that is hidden or observed is jointly Gaussian."""
    algebra, gaussian = measure.engine.algebra, _Gaussian(measure)
    if not all(map(gaussian.holds, observed)):
        return None
    hidden = algebra.total(terms)
    is_linear = gaussian.holds(hidden)
    shape = hidden if is_linear else inlined_unless(hidden, gaussian.holds)
    unknowns = [hidden] if is_linear else [v for v in variables_in(shape) if gaussian.holds(v)]
    others = [] if is_linear else [v for v in variables_in(shape) if v not in unknowns]
    if algebra.mask(*others) & algebra.mask(*unknowns, *observed):
        return None
    projection, means = _regression(measure, unknowns, observed, slots)
    formula, cov = means[0], None
    if not is_linear:
        cov = projection.errors(_covariances(measure, unknowns, unknowns))
        names = [f"{variable.name}'" for variable in unknowns]
        fresh = declare_several(names, MultivariateNormalLaw(tuple(means), cov))
        fresh = fresh if len(names) > 1 else [fresh]
        formula = measure.mean(shape.xreplace(dict(zip(unknowns, fresh, strict=True))))
    record = GaussianPosterior(hidden, observed, unknowns, projection, means, cov)
    factors = [f for pivot in projection.assumed_nonzero for f in sp.Mul.make_args(pivot)]
    pivots = nonzero(factors, observed)
    # Slopes that have no pole solve the normal equations even where those are singular.
    poles = [sp.denom(sp.together(slope)) for row in projection.coefficients for slope in row]
    conditions = pivots if pivots and nonzero(poles, observed) else ()
    return Conditional(Route.GAUSSIAN, slots, formula, conditions, ((sp.S.One, record),), pivots)


def inlined_unless(expr: sp.Expr, keeps: Callable[[sp.Expr], bool]) -> sp.Expr:
    """An expression with the defined variables that are not kept replaced by what they name."""
    return expr.xreplace({v: inlined(v) for v in variables_in(expr) if not keeps(v)})


def _covariances(
    measure: Measure, left: Sequence[sp.Expr], right: Sequence[sp.Expr]
) -> list[list[sp.Expr]]:
    return [[measure.covariance(a, b) for b in right] for a in left]


def _regression(
    measure: Measure,
    targets: Sequence[sp.Expr],
    observed: Sequence[sp.Expr],
    values: Sequence[sp.Expr],
) -> tuple[Projection, list[sp.Expr]]:
    projection = project(
        _covariances(measure, observed, observed), _covariances(measure, targets, observed)
    )
    centres = [[measure.mean(each) for each in observed]]
    shifts = projection.remainders([[measure.mean(target)] for target in targets], centres)
    rows = zip(shifts, projection.coefficients, strict=True)
    return projection, [b + sp.Add(*map(sp.Mul, row, values)) for (b,), row in rows]


def support(measure: Measure, observed: Sequence[sp.Expr]) -> Callable[[Any], bool] | None:
    """For jointly Gaussian observations, a test that redundant values agree with the others."""
    if not all(map(_Gaussian(measure).holds, observed)):
        return None
    places = project(_covariances(measure, observed, observed), []).redundant
    slots = [sp.Dummy() for _ in observed]
    implied = (
        _regression(measure, [observed[p] for p in places], observed, slots)[1] if places else []
    )

    def holds(values: Sequence[sp.Expr]) -> bool:
        rule = dict(zip(slots, values, strict=True))
        gaps = (
            finished(e.xreplace(rule) - values[p]) for p, e in zip(places, implied, strict=True)
        )
        return all(gap.free_symbols or is_zero(gap) for gap in gaps)

    return holds
