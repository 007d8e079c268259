"""Results in the form that a person would write: cancelled, factored, and 1 - p for -(p - 1)."""

from __future__ import annotations

from collections import defaultdict
from fractions import Fraction
from math import prod

import sympy as sp

from exactest.exact.enclosure import Enclosure
from exactest.exact.field import Field, Polynomial, TooManyTerms
from exactest.exact.values import ratio
from exactest.exact.zero import is_zero

# Nobody reads a longer answer, and SymPy is slow to build one.
_MAX_TIDY_TERMS = 5_000
_MAX_GROUPS = 8
_COUNTS = frozenset("kmnKMN")
_SMALL, _LARGE = sp.Rational(1, 7), sp.Integer(100)


def tidy(expr: sp.Expr) -> sp.Expr:
    """An equal expression, cancelled and factored unless that makes it much longer.

    >>> n, p = sp.symbols("n p")
    >>> tidy(n*p - n*p**2), tidy(1/(1 + sp.sqrt(2)))
    (n*p*(1 - p), -1 + sqrt(2))
    """
    if expr.is_Atom:
        return expr
    try:
        field = Field([expr], max_terms=_MAX_TIDY_TERMS)
        result = written(field, *field.lift(expr))
    except TooManyTerms:
        return expr
    if result.is_Rational:
        return result
    if result.is_number and is_zero(result):
        return sp.S.Zero
    allowance = 1 if result.is_number or _has_root(result) else 3
    return result if length(result) <= allowance * length(expr) else expr


def _has_root(expr: sp.Expr) -> bool:
    powers = expr.atoms(sp.Pow)
    return any(p.exp.is_Rational and p.exp.q > 1 and not p.base.is_Rational for p in powers)


def length(expr: sp.Basic, known: dict[int, int] | None = None) -> int:
    """How many leaves an expression has when it is written out."""
    known = {} if known is None else known
    if id(expr) not in known:
        known[id(expr)] = sum(length(arg, known) for arg in expr.args) or 1
    return known[id(expr)]


def written(field: Field, top: Polynomial, bottom: Polynomial) -> sp.Expr:
    """A quotient of polynomials as a SymPy expression."""
    top, bottom = field.rationalised(top, bottom)
    if top.is_zero():
        return sp.S.Zero
    if field.hides_a_power(top) or field.hides_a_power(bottom):
        return tidy(field.lower(top) / field.lower(bottom))
    if bottom.is_constant() and (len(top) == 1 or field.constant_count == len(field.generators)):
        return _merge_powers(field.lower(top, bottom.leading_coefficient()))
    whole = _factored(field, top, bottom)
    is_number = field.constant_count == len(field.generators)
    groups = field.grouped(top, bottom, lambda each: is_number or _is_transcendental(each))
    if not 1 < len(groups) <= _MAX_GROUPS:
        return whole
    # 1 - exp(-a) is shorter than (exp(a) - 1)*exp(-a).
    apart = sp.Add(*(_factored(field, *field.reduced(group, bottom)) for group in groups))
    allowance = 0 if len(bottom) > 1 else 1  # A long denominator is not written twice.
    return apart if length(apart) < length(whole) + allowance else whole


def _is_transcendental(generator: sp.Expr) -> bool:
    return not generator.is_Symbol and not generator.is_number


def _factored(field: Field, top: Polynomial, bottom: Polynomial) -> sp.Expr:
    top_scale, above = _factors(field, top)
    bottom_scale, below = _factors(field, bottom)
    scale, factors = ratio(top_scale, bottom_scale), above + [(base, -k) for base, k in below]
    for place, (base, power) in enumerate(factors):
        # -p*(1 - p) reads well, but -(1 - a)/2, -(b - a)*c and -b/(1 - a) do not.
        is_loose = len(above) == 1 or not (1 - base).is_Symbol
        if scale < 0 and base.is_Add and power % 2 and _has_minus(base) and is_loose:
            factors[place], scale = (-base, power), -scale
    return _merge_powers(sp.Mul(scale, *(base**power for base, power in factors)))


def _has_minus(total: sp.Expr) -> bool:
    return any(term.as_coeff_Mul()[0] < 0 for term in total.args)


def _factors(field: Field, polynomial: Polynomial) -> tuple[int, list[tuple[sp.Expr, int]]]:
    scale, factors = field.factors(polynomial)
    sums = [(base, k) for base, k in factors if len(base) > 1]
    is_plain = not any(map(_is_transcendental, field.generators))
    is_split = is_plain and all(base.total_degree() == 1 for base, _ in sums)
    if not is_split and sum(len(base) for base, _ in sums) > len(polynomial) + 1 + is_plain:
        # 1 - p**12 is shorter than its six factors.
        factors = [(base, k) for base, k in factors if len(base) == 1]
        factors.append((prod(base**k for base, k in sums), 1))
    found = []
    for base, power in factors:
        if len(base) > 1 and _is_usually_negative(field, base):
            base, scale = -base, scale * (-1) ** power
        found.append((field.lower(base), int(power)))
    return int(scale), found


def _is_usually_negative(field: Field, polynomial: Polynomial) -> bool:
    """Whether a sum is negative when whole numbers are large and other symbols are small."""
    coefficients = polynomial.coeffs()
    if all(coefficient > 0 for coefficient in coefficients):
        return False
    typical = [_typical(generator) for generator in field.generators]
    total = sum(
        int(coefficient) * prod(v ** int(k) for v, k in zip(typical, powers, strict=True) if k)
        for powers, coefficient in zip(polynomial.monoms(), coefficients, strict=True)
    )
    return bool(total < 0)


def _typical(generator: sp.Expr) -> Fraction:
    if generator.is_number:
        size = Enclosure(generator, 64).bounds[0]
        return Fraction(size).limit_denominator(1000) if abs(size) < 1e30 else Fraction(1)
    if generator.is_Symbol:
        is_count = generator.is_integer or generator.name in _COUNTS
        typical = _LARGE if is_count or type(generator) is not sp.Symbol else _SMALL
        return Fraction(typical.p, typical.q)
    base = generator.base if generator.is_Pow or isinstance(generator, sp.exp) else _SMALL
    return Fraction(1000) if base.is_number and (base > 1) == sp.true else Fraction(1, 1000)


def _merge_powers(expr: sp.Expr) -> sp.Expr:
    """2**X/2 as 2**(X - 1), (1 - p)**n/(1 - p) as (1 - p)**(n - 1), and 2**n/3**n as (2/3)**n."""
    if expr.is_Mul and len(exponentials := [f for f in expr.args if isinstance(f, sp.exp)]) > 1:
        rest = (factor for factor in expr.args if factor not in exponentials)
        expr = sp.Mul(*rest, sp.exp(sp.Add(*(each.args[0] for each in exponentials))))
    if not expr.is_Mul or not any(f.is_Pow and not f.exp.is_number for f in expr.args):
        return expr
    scale, factors = expr.as_coeff_mul()
    exponents: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for factor in factors:
        base, exponent = factor.args if factor.is_Pow else (factor, 1)
        exponents[base] += exponent
    numeric = [base for base, k in exponents.items() if base.is_Integer and not k.is_number]
    if len(numeric) == 1 and numeric[0] > 1:
        shift = sp.multiplicity(numeric[0], abs(scale))
        if abs(scale) == numeric[0] ** shift:
            exponents[numeric[0]] += shift
            scale = sp.sign(scale)
    elif len({exponents[base].as_coeff_Mul()[1] for base in numeric}) == 1:
        unit = exponents[numeric[0]].as_coeff_Mul()[1]
        multiples = {base: exponents[base] / unit for base in numeric}
        # ((-1)**2)**a is not (-1)**(2*a).
        keeps_branch = unit.is_integer or [k for b, k in multiples.items() if b < 0] in ([], [1])
        if keeps_branch and all(multiple.is_Integer for multiple in multiples.values()):
            merged = prod(base ** (exponents.pop(base) / unit) for base in numeric)
            exponents[merged] += unit
    return sp.Mul(scale, *(base**exponent for base, exponent in exponents.items()))
