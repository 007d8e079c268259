"""Variables of `sympy.stats` as ours."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import sympy as sp

from exactest.errors import ModelError
from exactest.model.continuous import Beta, Exponential, Gamma, Uniform
from exactest.model.countable import Geometric, Poisson
from exactest.model.finite import Bernoulli, Binomial, Die, Finite, Hypergeometric
from exactest.model.normal import Normal, multivariate_normal
from exactest.model.variable import is_foreign

_SHARED: dict[str, Callable[..., Any]] = {
    "Die": Die,
    "Hypergeometric": Hypergeometric,
    "Poisson": Poisson,
    "Geometric": Geometric,
    "Uniform": Uniform,
    "Beta": Beta,
    "Normal": lambda name, mean, sd: Normal(name, mean, sd=sd),
    "Exponential": lambda name, rate: Exponential(name, rate=rate),
    "Gamma": lambda name, shape, scale: Gamma(name, shape=shape, scale=scale),
    "ChiSquared": lambda name, degrees: Gamma(name, shape=degrees / 2, scale=2),
    "DiscreteUniform": lambda name, *values: Finite(name, values),
}


def from_sympy_stats(expression: Any) -> Any:
    """An expression, an event or a list of them, with each `sympy.stats` variable made ours.

    >>> from sympy import stats
    >>> from exactest import E
    >>> E(from_sympy_stats(stats.Die("D", 6) + stats.Normal("Z", 1, 2)))
    9/2
    """
    if isinstance(expression, list | tuple):
        return type(expression)(map(from_sympy_stats, expression))
    if isinstance(expression, sp.MatrixBase):
        return expression.applyfunc(from_sympy_stats)
    if not isinstance(expression, sp.Basic) or not expression.args:
        return expression
    if isinstance(expression, sp.Indexed) and hasattr(expression.base, "pspace"):
        return _component(expression)
    if is_foreign(expression):
        return _converted(expression)
    return expression.func(*map(from_sympy_stats, expression.args))


def _law_of(variable: Any) -> tuple[str, Any]:
    distribution: Any = getattr(getattr(variable, "pspace", None), "distribution", None)
    if type(distribution).__name__ == "CompoundDistribution":
        distribution = distribution.args[0]
    return type(distribution).__name__.removesuffix("Distribution"), distribution


def _converted(variable: Any) -> sp.Expr:
    kind, distribution = _law_of(variable)
    if kind in _SHARED:
        return _SHARED[kind](variable.symbol.name, *from_sympy_stats(list(distribution.args)))
    if kind in ("Bernoulli", "Binomial") and distribution.args[-2:] == (1, 0):
        build = Bernoulli if kind == "Bernoulli" else Binomial
        return build(variable.symbol.name, *from_sympy_stats(list(distribution.args[:-2])))
    table: Any = (
        getattr(distribution, "dict", None) if getattr(distribution, "is_Finite", True) else None
    )
    if hasattr(table, "items"):
        return Finite(variable.symbol.name, dict(from_sympy_stats(list(table.items()))))
    raise _not_shared(variable, kind)


def _component(indexed: sp.Indexed) -> sp.Expr:
    kind, distribution = _law_of(indexed.base)
    if kind != "MultivariateNormal" or not indexed.indices[0].is_Integer:
        raise _not_shared(indexed.base, kind)
    mean, cov = from_sympy_stats(list(distribution.args))
    names = [f"{indexed.base.symbol.name}_{place}" for place in range(len(mean))]
    components = multivariate_normal(names, mean, cov)
    return components[indexed.indices[0]] if len(names) > 1 else components


def _not_shared(variable: Any, kind: str) -> ModelError:
    law = "" if kind == "NoneType" else f" has the law {kind}, which"
    return ModelError(
        f"{variable}{law} has no counterpart here. Build it with from_density, Finite or a Law."
    )
