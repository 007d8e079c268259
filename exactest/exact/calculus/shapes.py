"""A function of one unknown as a sum of polynomials, each times a product of special factors."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from math import comb
from typing import Any

import sympy as sp

from exactest.errors import LimitError
from exactest.exact.zero import is_zero

Shape = frozenset[tuple[Any, sp.Expr]]
"""Special factors, each with its exponent. What a factor is, is up to the caller."""
Polynomial = dict[int, sp.Expr]
Expansion = dict[Shape, Polynomial]

PLAIN: Shape = frozenset()
_MAX_DEGREE = 3_000
_MAX_PRODUCTS = 400_000


def special(factor: Any, exponent: Any = 1, scale: Any = 1) -> Expansion:
    """scale * factor**exponent."""
    return {frozenset({(factor, sp.S(exponent))}) if exponent != 0 else PLAIN: {0: sp.S(scale)}}


def constant(value: Any) -> Expansion:
    """A function that does not vary."""
    return {PLAIN: {0: sp.S(value)}}


def expansion(expr: sp.Expr, x: sp.Symbol, convert: Callable[[sp.Expr], Expansion]) -> Expansion:
    """Multiply out sums and whole powers; `convert` takes each other function of x."""
    if not expr.has(x):
        return constant(expr)
    if (power := expr.as_base_exp())[0] == x and power[1].is_Integer and power[1] > 0:
        if power[1] > _MAX_DEGREE:
            raise LimitError(
                f"An integrand has a degree over {_MAX_DEGREE:,}. Use a smaller model."
            )
        return {PLAIN: {int(power[1]): sp.S.One}}
    if expr.is_Add:
        return added(*(expansion(term, x, convert) for term in expr.args))
    if expr.is_Mul:
        result = constant(1)
        for base, exponent in _by_base(expr, x).items():
            result = multiplied(result, expansion(base**exponent, x, convert))
        return result
    if expr.is_Pow and expr.exp.is_Integer and expr.exp > 0:
        base, result = expansion(expr.base, x, convert), constant(1)
        for _ in range(expr.exp):
            result = multiplied(result, base)
        return result
    return convert(expr)


def _by_base(product: sp.Expr, x: sp.Symbol) -> dict[sp.Expr, sp.Expr]:
    """SymPy leaves (1 - x)**80 * (1 - x)**b as two factors, and the first would be expanded."""
    fixed, varying = product.as_independent(x, as_Add=False)
    exponents = defaultdict(lambda: sp.S.Zero, {fixed: sp.S.One})
    for factor in sp.Mul.make_args(varying):
        base, exponent = factor.args if factor.is_Pow and factor.base.has(x) else (factor, 1)
        exponents[base] += exponent
    for base in [base for base in exponents if base.is_Add and base.has(x)]:
        if exponents[base].is_Integer and -base in exponents and exponents[-base] != 0:
            exponents[-base] += exponents[base]
            exponents[sp.S.NegativeOne] += exponents[base]
            exponents[base] = sp.S.Zero
    return exponents


def added(*parts: Expansion) -> Expansion:
    """A sum."""
    return _collected(
        (s, k, c) for part in parts for s, poly in part.items() for k, c in poly.items()
    )


def multiplied(left: Expansion, right: Expansion) -> Expansion:
    """A product."""
    if sum(map(len, left.values())) * sum(map(len, right.values())) > _MAX_PRODUCTS:
        raise LimitError("An integrand has too many terms. Use lower powers.")
    return _collected(
        (shape, i + j, a * b)
        for first, mine in left.items()
        for second, theirs in right.items()
        for shape in [_merged(first, second)]
        for i, a in mine.items()
        for j, b in theirs.items()
    )


def _merged(first: Shape, second: Shape) -> Shape:
    exponents = dict(first)
    for factor, exponent in second:
        exponents[factor] = exponents.get(factor, 0) + exponent
    return frozenset((factor, k) for factor, k in exponents.items() if k != 0)


def _collected(terms: Iterator[tuple[Shape, int, sp.Expr]]) -> Expansion:
    lists: dict[Shape, dict[int, list[sp.Expr]]] = defaultdict(lambda: defaultdict(list))
    for shape, degree, coefficient in terms:
        lists[shape][degree].append(coefficient)
    sums = {s: {k: sp.Add(*cs) for k, cs in poly.items()} for s, poly in lists.items()}
    found = {shape: {k: c for k, c in poly.items() if c != 0} for shape, poly in sums.items()}
    return {shape: poly for shape, poly in found.items() if poly}


def without_zeros(terms: Expansion) -> Expansion:
    """An expansion less the coefficients that are zero in disguise."""
    kept = {s: {k: c for k, c in poly.items() if not is_zero(c)} for s, poly in terms.items()}
    return {shape: polynomial for shape, polynomial in kept.items() if polynomial}


def with_zeros(polynomial: Polynomial, zeros: Mapping[sp.Expr, int]) -> Polynomial:
    """A polynomial times (x - root)**count, for each root."""
    result = {PLAIN: polynomial}
    for root, count in zeros.items():
        for _ in range(count):
            result = multiplied(result, {PLAIN: {0: -root, 1: sp.S.One}})
    return result[PLAIN]


def of_kind(shape: Shape, kind: str) -> dict[Any, sp.Expr]:
    """The factors that are written (kind, what), and their exponents, in a fixed order."""
    found = [(what, exponent) for (each, what), exponent in shape if each == kind]
    return dict(sorted(found, key=lambda pair: sp.default_sort_key(pair[0])))


def recentred(polynomial: Mapping[int, sp.Expr], centre: sp.Expr, side: int = 1) -> Polynomial:
    """The polynomial in u, where x = centre + side*u."""
    terms = (
        (PLAIN, j, c * comb(k, j) * centre ** (k - j) * side**j)
        for k, c in polynomial.items()
        for j in (range(k + 1) if centre != 0 else [k])
    )
    return _collected(terms).get(PLAIN, {})


def value_at(polynomial: Mapping[int, sp.Expr], point: sp.Expr) -> sp.Expr:
    """A polynomial at a point."""
    return sp.Add(*(coefficient * point**degree for degree, coefficient in polynomial.items()))


def partial_fractions(
    polynomial: Polynomial, poles: Mapping[sp.Expr, int]
) -> tuple[Polynomial, dict[tuple[sp.Expr, int], sp.Expr]]:
    """polynomial / product of (x - root)**order, as a polynomial and terms c/(x - root)**k."""
    whole, fractions = dict(polynomial), {}
    for root, order in poles.items():
        for _ in range(order):
            whole = quotient(whole, root)
        series = {k: c for k, c in recentred(polynomial, root).items() if k < order}
        for other, count in poles.items():
            if other != root:
                gap = root - other
                inverse = {j: sp.binomial(-count, j) * gap ** (-count - j) for j in range(order)}
                series = multiplied({PLAIN: series}, {PLAIN: inverse}).get(PLAIN, {})
        fractions.update({(root, order - k): c for k, c in series.items() if k < order})
    return whole, fractions


def quotient(polynomial: Polynomial, root: sp.Expr) -> Polynomial:
    """Division by x - root, without the remainder."""
    found, carried = {}, sp.S.Zero
    for degree in range(max(polynomial, default=0), 0, -1):
        found[degree - 1] = carried = sp.expand_mul(carried * root + polynomial.get(degree, 0))
    return {degree: c for degree, c in found.items() if c != 0}
