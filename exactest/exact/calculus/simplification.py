"""Bringing the powers and factorials that integrals and series leave into one form."""

from __future__ import annotations

from collections import defaultdict

import sympy as sp

from exactest.exact.calculus.regions import Region
from exactest.exact.combinatorics import rising
from exactest.exact.forms import tidy
from exactest.exact.values import is_undefined

_MAX_SHIFT = 200
_MAX_GAP = 24
_NEAR = 6
_MAX_WRITTEN_TAIL = 500
_MAX_FACTORIAL = 20_000


def simplified(expr: sp.Expr, region: Region) -> sp.Expr:
    """An expression that is equal on a region, with whatever cancels cancelled."""
    if is_undefined(expr):
        return expr
    expr = with_common_gammas(without_settled_floors(expr, region))
    powers = {p: _distributed(p, region) for p in expr.atoms(sp.Pow) if _is_compound_power(p)}
    return tidy(expr.xreplace(powers))


def without_settled_floors(expr: sp.Expr, region: Region) -> sp.Expr:
    """An expression less the floors that change nothing on a region, or are constant there."""
    rule = {}
    for node in expr.atoms(sp.floor):
        inner = node.args[0]
        if region.given(inner - node, ">") is None:
            rule[node] = inner
        elif all(region.given(side * inner - _NEAR, ">") is None for side in (1, -1)):
            options = [k for k in range(-_NEAR, _NEAR + 1) if _reaches(region, inner - k)]
            rule.update({node: sp.Integer(options[0])} if len(options) == 1 else {})
    return expr.xreplace(rule)


def _reaches(region: Region, gap: sp.Expr) -> bool:
    above = region.given(gap, ">=")
    return above is not None and above.given(1 - gap, ">") is not None


def real_part(expr: sp.Expr) -> sp.Expr:
    """A real quantity that was found through complex exponentials, without them."""
    return sp.expand_complex(expr).as_real_imag()[0] if expr.has(sp.I) else expr


def with_factorials(expr: sp.Expr) -> sp.Expr:
    """gamma(n + 1) as factorial(n), where n is whole."""
    found = (g for g in expr.atoms(sp.gamma) if g.args[0].is_integer and not g.is_number)
    return expr.xreplace({g: sp.factorial(g.args[0] - 1) for g in found})


def _is_compound_power(power: sp.Pow) -> bool:
    return not power.exp.is_Integer and not power.base.is_Atom and not power.base.is_number


def _distributed(power: sp.Pow, region: Region) -> sp.Expr:
    """(a*b)**k as a**k * b**k, as far as the signs of a and b allow."""
    base, exponent = power.args
    result, rest = sp.S.One, sp.S.One
    for factor in sp.Mul.make_args(sp.factor_terms(tidy(base))):
        inner, count = factor.args if factor.is_Pow else (factor, sp.S.One)
        side = region.side(inner) if count.is_integer or region.side(inner) == 1 else None
        if side is None and not exponent.is_integer:
            rest *= factor
        else:
            result *= ((side or 1) * inner) ** (count * exponent)
            rest *= sp.S(side or 1) ** count
    return result * rest**exponent


def with_common_gammas(expr: sp.Expr) -> sp.Expr:
    """Each factorial as a polynomial times the lowest one a whole number away."""
    if not expr.has(sp.gamma, sp.factorial, sp.binomial):
        return expr
    expr = expr.xreplace({each: as_gammas(each) for each in expr.atoms(sp.factorial, sp.binomial)})
    families = defaultdict(list)
    for each in expr.atoms(sp.gamma):
        shift, rest = sp.expand_mul(each.args[0]).as_coeff_Add()
        families[rest, shift % 1].append((shift, each))
    rule = {}
    for (rest, _), members in families.items():
        lowest = previous = min(shift for shift, _ in members)
        for shift, each in sorted(members, key=lambda member: member[0]):
            lowest, previous = shift if shift - previous > _MAX_GAP else lowest, shift
            rule[each] = lazy_gamma(rest + lowest) * rising(rest + lowest, int(shift - lowest))
    return expr.xreplace(rule)


def as_gammas(expr: sp.Expr) -> sp.Expr:
    """A factorial or a binomial coefficient in terms of the gamma function."""
    if isinstance(expr, sp.factorial):
        return sp.gamma(expr.args[0] + 1)
    top, bottom = expr.args
    if bottom.is_Integer and bottom <= _MAX_SHIFT:
        return rising(top - bottom + 1, int(bottom)) / sp.factorial(bottom)
    return lazy_gamma(top + 1) / (sp.gamma(bottom + 1) * sp.gamma(top - bottom + 1))


def lazy_gamma(value: sp.Expr) -> sp.Expr:
    """Left unevaluated, the factorial of a million costs nothing if it cancels."""
    return sp.gamma(value, evaluate=not (value.is_Integer and value > _MAX_FACTORIAL))


def lazy_tail(shape: sp.Expr, start: sp.Expr) -> sp.Expr:
    """`uppergamma`, which for a whole shape SymPy would write out term by term."""
    return sp.uppergamma(
        shape, start, evaluate=not (shape.is_Integer and shape > _MAX_WRITTEN_TAIL)
    )
