"""Matching one term of an integrand to a closed form: exponential, bell, gamma or beta."""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp

from exactest.exact.calculus import antiderivatives as forms
from exactest.exact.calculus import shapes
from exactest.exact.calculus.antiderivatives import Bell, Part
from exactest.exact.calculus.bounds import slope_and_rest
from exactest.exact.calculus.shapes import Polynomial, Shape, of_kind, recentred, value_at
from exactest.exact.calculus.stretch import Stretch
from exactest.exact.forms import tidy
from exactest.exact.zero import is_zero


def matched(stretch: Stretch, shape: Shape, polynomial: Polynomial) -> Part | None:
    """The integral of a polynomial times some special factors, if it has a known form."""
    exponent = {order: c for order, c in of_kind(shape, "exp").items() if not is_zero(c)}
    powers, logs, erfs, others = (of_kind(shape, k) for k in ("power", "log", "erf", "other"))
    roots = list({**powers, **logs})
    if others:
        factor = sp.Mul(*(other**count for other, count in others.items()))
        return _over_logarithm(stretch, polynomial, factor) if len(shape) == 1 else None
    if not roots and set(exponent) <= {1, 2} and sum(erfs.values()) <= 1:
        exponent = {int(order): c for order, c in exponent.items()}
        if erfs:
            return _with_erf(stretch, polynomial, exponent, *next(iter(erfs)))
        return _entire(stretch, polynomial, exponent)
    if len(roots) == 2 and not (exponent or logs or erfs):
        return _beta(stretch, polynomial, powers)
    if len(roots) > 1 or len(exponent) != 1 or erfs:
        return None
    root = roots[0] if roots else sp.S.Zero
    power, log_count = powers.get(root, sp.S.Zero), int(logs.get(root, 0))
    return _gamma(stretch, polynomial, exponent, root, power, log_count)


def _entire(stretch: Stretch, polynomial: Polynomial, exponent: Polynomial) -> Part | None:
    low, high = stretch.low, stretch.high
    if 2 not in exponent:
        return forms.of_exponential(polynomial, tidy(exponent.get(1, sp.S.Zero)), low, high)
    bell = Bell.of(exponent)
    is_whole_line = low.is_infinite and high.is_infinite
    if bell.width.has(sp.I) or (bell.centre.has(sp.I) and not is_whole_line):
        return None
    if not stretch.is_endless and not stretch.is_positive(bell.width):
        return None
    return forms.of_bell(polynomial, bell, low, high)._replace(needs=(bell.width,))


def _with_erf(
    stretch: Stretch, polynomial: Polynomial, exponent: Polynomial, slope: sp.Expr, shift: sp.Expr
) -> Part | None:
    """By parts: the derivative of erf is a bell."""
    alone = _entire(stretch, polynomial, exponent)
    if alone is None or not all(map(stretch.is_positive, alone.needs)):
        return None
    parts: list[Part | None] = []
    if 2 in exponent:
        bell = Bell.of(exponent)
        primitive, rest = bell.primitive(polynomial)
        primitive = recentred(primitive, -bell.centre)
        if not is_zero(rest):
            lone = forms.of_bell_times_erf(bell, slope, shift, stretch.low, stretch.high)
            parts.append(lone and lone.times(rest))
    else:
        primitive = forms.exponential_primitive(polynomial, exponent.get(1, sp.S.Zero))
    for side, end in ((-1, stretch.low), (1, stretch.high)):
        if not end.is_infinite:
            height = sp.exp(value_at(exponent, end)) * sp.erf(tidy(slope * end + shift))
            parts.append(Part(side * value_at(primitive, end) * height))
    square = {0: shift**2, 1: 2 * slope * shift, 2: slope**2}
    inner = _entire(stretch, primitive, {k: exponent.get(k, 0) - c for k, c in square.items()})
    parts.append(inner and Part(-2 * slope / sp.sqrt(sp.pi) * inner.value))
    return None if None in parts else forms.total(list(filter(None, parts)))


def _term_by_term(
    stretch: Stretch, polynomial: Polynomial, root: sp.Expr, of_power: Callable[[int], Part | None]
) -> Part | None:
    """The sum over the powers of the distance from a root that make up a polynomial."""
    terms = recentred(polynomial, root, stretch.side_of(root)).items()
    parts = [(part := of_power(k)) and part.times(c) for k, c in terms if not is_zero(c)]
    return None if None in parts else forms.total(list(filter(None, parts)))


def _gamma(
    stretch: Stretch,
    polynomial: Polynomial,
    exponent: dict[sp.Expr, sp.Expr],
    root: sp.Expr,
    power: sp.Expr,
    logs: int,
) -> Part | None:
    ((order, scale),), side = exponent.items(), stretch.side_of(root)
    if not side or (order != 1 and (root != 0 or (side < 0 and not order.is_Integer))):
        return None
    rate, ends = tidy(-scale * side**order), stretch.distances_from(root)
    if not stretch.is_endless and (rate.has(sp.I) or not stretch.is_positive(rate)):
        return None
    found = _term_by_term(
        stretch, polynomial, root, lambda k: forms.of_gamma(power + k, logs, rate, order, *ends)
    )
    return found and found.times(sp.exp(scale * root))


def _beta(stretch: Stretch, polynomial: Polynomial, powers: dict[sp.Expr, sp.Expr]) -> Part | None:
    for root in powers:
        # A zero of the polynomial at a root weakens the pole there.
        while max(polynomial) and is_zero(value_at(polynomial, root)):
            lowered = shapes.quotient(polynomial, root)
            polynomial = {degree: c * stretch.side_of(root) for degree, c in lowered.items()}
            powers[root] += 1
    root, other = sorted(powers, key=lambda each: stretch.distances_from(each)[0] != 0)
    near, far = stretch.distances_from(root)
    gap = tidy(stretch.side_of(root) * (other - root))
    if near != 0 or not (far is sp.oo or is_zero(far - gap)):
        return _arc(stretch, polynomial, powers)
    form, gap = (forms.of_beta_prime, -gap) if far is sp.oo else (forms.of_beta, gap)
    return _term_by_term(
        stretch, polynomial, root, lambda k: form(powers[root] + k, powers[other], gap)
    )


def _arc(stretch: Stretch, polynomial: Polynomial, powers: dict[sp.Expr, sp.Expr]) -> Part | None:
    """Part of the way between two roots, each with a power that is half an odd number."""
    right, left = sorted(powers, key=stretch.side_of)
    zeros = {root: power + sp.S.Half for root, power in powers.items()}
    is_between = stretch.side_of(left) != stretch.side_of(right)
    if not is_between or not all(count.is_Integer and count >= 0 for count in zeros.values()):
        return None
    arc = forms.of_arc(shapes.with_zeros(polynomial, zeros), left, right, stretch.low, stretch.high)
    return arc.times((-1) ** zeros[right])


def _over_logarithm(stretch: Stretch, polynomial: Polynomial, factor: sp.Expr) -> Part | None:
    """A polynomial over a multiple of log(x/high), both being zero at the upper end."""
    if stretch.low != 0 or stretch.is_endless:
        return None
    x, log = sp.Dummy(positive=True), sp.Dummy(real=True)
    below = sp.expand_log(1 / factor.xreplace({stretch.x: x}))
    below = below.xreplace({sp.log(x): log + sp.log(stretch.high)})
    line = None if below.has(x) else slope_and_rest(below, log)
    if line and is_zero(line[1]) and is_zero(value_at(polynomial, stretch.high)):
        return forms.of_frullani(polynomial, stretch.high).times(1 / line[0])
    return None
