"""The integral of a smooth function over a span, or the fact that it does not converge."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp

from exactest.errors import NoClosedFormError
from exactest.exact.calculus import shapes
from exactest.exact.calculus.antiderivatives import total
from exactest.exact.calculus.bounds import Span, cut_at_roots, slope_and_rest, spans
from exactest.exact.calculus.cases import Case
from exactest.exact.calculus.convergence import by_convergence, divergence
from exactest.exact.calculus.matching import matched
from exactest.exact.calculus.powers import Powers
from exactest.exact.calculus.regions import Region
from exactest.exact.calculus.search import searched
from exactest.exact.calculus.shapes import Expansion, of_kind, value_at
from exactest.exact.calculus.simplification import real_part
from exactest.exact.calculus.stretch import Stretch
from exactest.exact.calculus.waves import by_resonance
from exactest.exact.values import is_undefined


def integrals(function: sp.Expr, x: sp.Symbol, region: Region) -> Iterator[Case]:
    """The integral over x as a sum of cases. A divergent one has an infinite or nan value."""
    parts = [region]
    # After these cuts a pole or a branch point can only be at an end of a span.
    bases = _singular_bases(function, x)
    for base in bases:
        parts = [piece for part in parts for piece in _cut(base, x, part)]
    for part in parts:
        for span in spans(part, x):
            for piece, narrower in _away_from_poles(function, x, span, bases):
                yield from _over(Stretch(x, narrower, part), piece)


def _away_from_poles(
    function: sp.Expr, x: sp.Symbol, span: Span, bases: list[sp.Expr]
) -> Iterator[tuple[sp.Expr, Span]]:
    """Set apart the value of a symbol at which an end meets a pole: t*log(t) has no value at 0."""
    ends = [end for end in (span.low, span.high) if not end.is_infinite]
    for gap in (base.xreplace({x: end}) for base in bases for end in ends):
        symbols = list(gap.free_symbols)
        line = slope_and_rest(gap, symbols[0]) if len(symbols) == 1 else None
        parts = {sign: part for part, sign in span.region.signs_as_written(gap)} if line else {}
        if line and len(parts) == 2 and 0 in parts:
            rule = {symbols[0]: -line[1] / line[0]}
            low, high = span.low.xreplace(rule), span.high.xreplace(rule)
            if not is_undefined(at_pole := function.xreplace(rule)):
                yield at_pole, Span(parts.pop(0), low, high)
                span = span._replace(region=parts.popitem()[1])
    yield function, span


def _singular_bases(function: sp.Expr, x: sp.Symbol) -> list[sp.Expr]:
    powers = (p.base for p in function.atoms(sp.Pow) if not (p.exp.is_Integer and p.exp > 0))
    bases = {*powers, *(each.args[0] for each in function.atoms(sp.log))}
    return sorted((base for base in bases if base.has(x)), key=sp.default_sort_key)


def _cut(base: sp.Expr, x: sp.Symbol, region: Region) -> list[Region]:
    try:
        return [part for part, _ in cut_at_roots(base, x, region)]
    except NoClosedFormError:
        return [region]  # Only the search can take this, and it checks its answer.


def _over(stretch: Stretch, function: sp.Expr) -> Iterator[Case]:
    expansion = stretch.expanded(function)
    rates = (of_kind(shape, "exp").get(1, sp.S.Zero) for shape in expansion)
    turned = {rate: sp.expand_mul(-sp.I * rate) for rate in rates if rate.has(sp.I)}
    waves = {rate: frequency for rate, frequency in turned.items() if not frequency.has(sp.I)}
    for region, zeros in by_resonance(waves.values(), stretch.span.region):
        still = {(("exp", 1), rate) for rate, frequency in waves.items() if frequency in zeros}
        terms = shapes.added(*({shape - still: each} for shape, each in expansion.items()))
        narrower = Stretch(stretch.x, stretch.span._replace(region=region), stretch.inside)
        yield from _of_expansion(narrower, function, terms)


def _of_expansion(stretch: Stretch, function: sp.Expr, expansion: Expansion) -> Iterator[Case]:
    region = stretch.span.region
    if _has_lone_pole(stretch, expansion):
        yield region, divergence(function, stretch.inside)
        return
    powers = Powers(stretch)
    special = [matched(stretch, *item) for item in expansion.items() if not powers.take(*item)]
    parts = [*filter(None, special), *powers.parts()]
    diverging = [part for part in parts if any(region.given(n, ">") is None for n in part.needs)]
    # Two parts that both diverge may cancel, as in (1 - exp(-x))/x.
    if None in special or len(diverging) > 1:
        yield region, _by_search(stretch, function)
        return
    value, needs = total(parts)
    value = value if function.has(sp.I) else real_part(value)
    for part, converges in by_convergence(needs, region):
        yield part, value if converges else divergence(function, stretch.inside)


def _has_lone_pole(stretch: Stretch, expansion: Expansion) -> bool:
    """Whether one term has a pole at an end, which nothing else in the function can offset."""
    if any(of_kind(shape, "other") for shape in expansion):
        return False
    for end in (stretch.low, stretch.high):
        orders = {shape: of_kind(shape, "power").get(end, sp.S.Zero) for shape in expansion}
        singular = [shape for shape, order in orders.items() if not order.is_nonnegative]
        for shape in singular if len(singular) == 1 else ():
            is_flat = any(order < 0 for order in of_kind(shape, "exp"))
            may_vanish = is_flat or of_kind(shape, "erf") or of_kind(shape, "log")
            is_strong = (orders[shape] + 1).is_nonpositive
            if is_strong and not may_vanish and value_at(expansion[shape], end).is_nonzero:
                return True
    return False


def _by_search(stretch: Stretch, function: sp.Expr) -> sp.Expr:
    x = stretch.x
    if stretch.is_endless and function.is_rational_function(x):
        top, bottom = sp.cancel(function).as_numer_denom()
        decay = sp.degree(bottom, x) - sp.degree(top, x)
        if decay < 2:
            has_both_signs = stretch.low.is_infinite and stretch.high.is_infinite and decay % 2
            return sp.nan if has_both_signs else divergence(function, stretch.inside)
    fixed, varying = function.as_independent(x, as_Add=False)
    return fixed * searched(varying, x, stretch.span)
