"""How a variance or a covariance follows from simpler moments."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy as sp

from exactest.exact.forms import tidy
from exactest.explain import laws, means
from exactest.explain.formula import MOST_SHOWN_TERMS, formula, product, weighted
from exactest.explain.linear import Form, combined, is_plain, linear_form
from exactest.explain.steps import Words, equal, series
from exactest.explain.styles import ends
from exactest.model.variable import RandomVariable, is_random

if TYPE_CHECKING:
    from exactest.explain.workings import Workings

_MAX_PAIRS_LOOKED_AT = 1_100_000
_MAX_PAIRS = 1_200


def explain(work: Workings, left: sp.Expr, right: sp.Expr, value: sp.Expr) -> None:
    """Write the steps that lead to cov(left, right) = value."""
    moment, mask = work.cov(left, right), work.measure.engine.algebra.mask
    if not (is_random(left) and is_random(right)):
        return work.write("A constant does not vary:", equal(moment, value))
    if work.event is not sp.true:
        return _by_definition(work, left, right, value)
    if not mask(left) & mask(right):
        return work.write("Independent variables are uncorrelated:", equal(moment, value))
    forms = linear_form(left), linear_form(right)
    if not (is_plain(forms[0], left) and is_plain(forms[1], right)):
        return _by_bilinearity(work, left, right, forms, value)
    if laws.is_read_off(left, right):
        return work.write(laws.READ_OFF, equal(moment, value))
    if left == right and isinstance(left, RandomVariable) and not means.is_counted(work, left):
        first, second = (laws.moment_given_parents([left], [order]) for order in (1, 2))
        if second is not None and left.source.parents:
            return _by_total_variance(work, left, first, laws.neat(second - first**2), value)
        if second is not None:
            return laws.quote(work, left, None, value)
    return _by_definition(work, left, right, value)


def _by_definition(work: Workings, left: sp.Expr, right: sp.Expr, value: sp.Expr) -> None:
    first, second, both = (formula(work.mean(expr)) for expr in (left, right, left * right))
    if left == right:
        words = "A variance is the mean of the square less the square of the mean:"
        sides = [work.E(left * right) - work.E(left) ** 2, both - first**2]
    else:
        words = "A covariance is the mean of the product less the product of the means:"
        sides = [
            work.E(left * right) - work.E(left) * work.E(right),
            both - product([first, second]),
        ]
    work.write(words, equal(work.cov(left, right), *sides, value))


def _by_total_variance(
    work: Workings, variable: RandomVariable, mean: sp.Expr, spread: sp.Expr, value: sp.Expr
) -> None:
    parents = variable.source.inputs
    laws.quote(work, variable, 1, mean)
    laws.quote(work, variable, None, spread)
    within, between = work.mean(spread), work.covariance(mean, mean, is_random(mean))
    sides = [
        work.E(work.var(variable, parents)) + work.var(work.E(variable, parents)),
        work.E(spread) + work.var(mean),
        formula(within) + between,
    ]
    words = Words("By the law of total variance, given {}:", series(parents))
    work.write(words, equal(work.var(variable), *sides, value))


def _by_bilinearity(
    work: Workings, left: sp.Expr, right: sp.Expr, forms: tuple[Form, Form], value: sp.Expr
) -> None:
    sides = [work.cov(left, right)]
    if any(
        work.has_name(e) and not is_plain(f, e) for e, f in zip((left, right), forms, strict=True)
    ):
        sides.append(work.cov(combined(forms[0]), combined(forms[1])))
    pairs, has_dropped = _pairs(work, *forms)
    if pairs is None:
        words = "By bilinearity, adding the covariance of each pair of terms:"
        return work.write(words, equal(*sides, value))
    shown = set(ends(len(pairs), MOST_SHOWN_TERMS))
    values = [work.covariance(*pair, place in shown) for place, pair in enumerate(pairs)]
    weights = [tidy(weight) for weight in pairs.values()]
    sides += [weighted(weights, [work.cov(*pair) for pair in pairs]), weighted(weights, values)]
    dropped = ", where uncorrelated pairs drop out" if has_dropped else ""
    return work.write(f"By bilinearity{dropped}:", equal(*sides, value))


def _pairs(
    work: Workings, left: Form, right: Form
) -> tuple[dict[tuple[sp.Expr, sp.Expr], sp.Expr] | None, bool]:
    """The weight of each pair that may be correlated, and whether others were left out."""
    if len(left) * len(right) > _MAX_PAIRS_LOOKED_AT:
        return None, False
    mask = work.measure.engine.algebra.mask
    rows, columns = ([(p, m) for p in form if (m := mask(p))] for form in (left, right))
    related = [(a, b) for a, first in rows for b, second in columns if first & second]
    if len(related) > _MAX_PAIRS:
        return None, False
    kept = [
        pair
        for pair in related
        if not laws.is_read_off(*pair) or work.measure.covariance(*pair) != 0
    ]
    pairs: dict[tuple[sp.Expr, sp.Expr], sp.Expr] = {}
    for a, b in kept:
        key = (b, a) if (b, a) in pairs else (a, b)
        pairs[key] = pairs.get(key, 0) + left[a] * right[b]
    return pairs, len(kept) < len(rows) * len(columns)
