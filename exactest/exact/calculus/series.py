"""The sum of a smooth function over the integers of a region, or the fact that it diverges."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

import sympy as sp

from exactest.errors import LimitError, NoClosedFormError
from exactest.exact.calculus import shapes, sums
from exactest.exact.calculus.bounds import Span, spans
from exactest.exact.calculus.cases import Case
from exactest.exact.calculus.convergence import by_convergence, series_mark, series_needs
from exactest.exact.calculus.regions import Region
from exactest.exact.calculus.search import searched
from exactest.exact.calculus.simplification import real_part
from exactest.exact.calculus.summands import Summand, summands
from exactest.exact.calculus.waves import by_resonance, is_turning
from exactest.exact.evaluation import UNDEFINED, compiled
from exactest.exact.forms import tidy
from exactest.exact.values import to_expr, to_value
from exactest.exact.zero import is_zero

MAX_WRITTEN_TERMS = 5_000
# So few terms are written out without looking for a closed form.
_FEW_TERMS = 8
# With more terms than this left out of an exponential series, uppergamma is the shorter form.
_MANY_TERMS = 500


def series(function: sp.Expr, k: sp.Symbol, region: Region) -> Iterator[Case]:
    """The sum over k as a sum of cases. A divergent one has an infinite or nan value."""
    for span in spans(region, k):
        if _count(span.low, span.high) <= _FEW_TERMS:
            yield span.region, _written_out(function, k, span.low, span.high)
        elif span.low.is_infinite:
            yield from _mirrored(function, k, span)
        else:
            yield from _upwards(function, k, span, Region(region | span.region))


def _count(low: sp.Expr, high: sp.Expr) -> sp.Expr:
    """The number of terms, or infinity if it is not a definite one."""
    count = sp.expand_mul(high - low + 1)
    return count if count.is_Integer and count >= 0 else sp.oo


def _mirrored(function: sp.Expr, k: sp.Symbol, span: Span) -> Iterator[Case]:
    top = sp.S.Zero if span.high.is_infinite else span.high
    count = sp.Dummy(k.name, integer=True, nonnegative=True)
    yield from series(function.xreplace({k: top - count}), count, span.region)
    if span.high.is_infinite:
        yield from series(function.xreplace({k: count + 1}), count, span.region)


def _written_out(function: sp.Expr, k: sp.Symbol, low: sp.Expr, high: sp.Expr) -> sp.Expr:
    value_at = compiled(function, {k: 0})
    terms = [value_at((to_value(low + step),)) for step in range(_count(low, high))]
    if any(term is UNDEFINED for term in terms):
        raise NoClosedFormError(f"The closed form that was found has no value at some {k.name}.")
    return sp.Add(*map(to_expr, terms))


def _upwards(function: sp.Expr, k: sp.Symbol, span: Span, inside: Region) -> Iterator[Case]:
    terms = summands(function, k)
    if _may_cancel(terms, k, span):
        terms = summands(sp.factor(sp.together(function)), k)
    if _may_cancel(terms, k, span):
        yield span.region, searched(function, k, span)
        return
    needs = [need for term in terms for need in series_needs(term, k, span)]
    for region, converges in by_convergence(needs, span.region):
        if not converges:
            yield region, series_mark(function, terms, k, inside)
            continue
        gaps = [_gap_from_one(term.ratio) for term in terms]
        for part, zeros in by_resonance(gaps, region):
            pairs = zip(terms, gaps, strict=True)
            settled = (t._replace(ratio=sp.S.One) if gap in zeros else t for t, gap in pairs)
            value = sp.Add(*(_summed(term, k, span._replace(region=part)) for term in settled))
            yield part, value if function.has(sp.I) else real_part(value)


def _gap_from_one(ratio: sp.Expr) -> sp.Expr:
    """For a ratio that turns about the unit circle, something real that is zero where it is 1."""
    is_on_circle = is_turning(ratio) and is_zero(sp.Abs(ratio) - 1)
    return 1 - real_part(ratio) if is_on_circle else sp.S.One


def _may_cancel(terms: Sequence[Summand], k: sp.Symbol, span: Span) -> bool:
    """Whether terms with one ratio each diverge, so that their sum might not."""
    diverging = [
        term.ratio
        for term in terms
        if any(span.region.given(need, ">") is None for need in series_needs(term, k, span))
    ]
    return len(set(diverging)) < len(diverging)


def _summed(term: Summand, k: sp.Symbol, span: Span) -> sp.Expr:
    if not term.others:
        found = _with_factorials(term, k, span) if term.gammas else _rational(term, span)
        if found is not None:
            return found
    count = _count(span.low, span.high)
    if count <= MAX_WRITTEN_TERMS:
        return _written_out(term.at(k), k, span.low, span.high)
    if count is not sp.oo:
        raise LimitError(
            f"No closed form was found for a sum of {count} terms. Use a smaller model."
        )
    fixed, varying = tidy(term.at(k)).as_independent(k, as_Add=False)
    return fixed * searched(
        varying, k, span, converges=span.high is not sp.oo or bool(series_needs(term, k, span))
    )


def _rational(term: Summand, span: Span) -> sp.Expr | None:
    region, low, high = span
    if term.poles and (high - low).is_Integer:
        return None
    if any(region.sign(low - root) != 1 for root in term.poles):
        return None
    whole, fractions = shapes.partial_fractions(term.polynomial, term.poles)
    parts = [sums.geometric(whole, term.ratio, low, high)] if whole else []
    for (root, order), coefficient in fractions.items():
        if (part := sums.reciprocal(root, order, term.ratio, low, high)) is None:
            return None
        parts.append(coefficient * part)
    return sp.Add(*parts)


def _with_factorials(term: Summand, k: sp.Symbol, span: Span) -> sp.Expr | None:
    """A known sum over every k at which the factorials are finite, less those outside the span."""
    (region, low, high), polynomial, z = span, term.polynomial, term.ratio
    shifts: dict[tuple[int, int], list[sp.Expr]] = defaultdict(list)
    for (slope, shift), count in term.gammas.items():
        shifts[slope, sp.sign(count)] += [shift] * abs(count)
    starts = [1 - shift for shift in shifts.pop((1, -1), [])]
    stops = [shift - 1 for shift in shifts.pop((-1, -1), [])]
    above = shifts.pop((1, 1), [])
    if shifts or term.poles or not starts:
        return None
    start = min(starts, key=lambda each: _count(each, low - 1))
    stop = min(stops, key=lambda each: _count(high + 1, each), default=sp.oo)
    left_out = [(start, low - 1)] + [(high + 1, stop)] * (stop != high)
    most_left_out = max(_count(*ends) for ends in left_out)
    pattern = len(starts), len(stops), len(above)
    if pattern == (1, 0, 0) and most_left_out > _MANY_TERMS and z.is_nonnegative:
        if _count(low, high) <= _MANY_TERMS:
            return None
        beyond = 0 if high is sp.oo else sums.exponential(polynomial, z, start, high + 1 - start)
        return sums.exponential(polynomial, z, start, low - start) - beyond
    if most_left_out > min(MAX_WRITTEN_TERMS, _count(low, high)):
        return None
    if pattern == (1, 0, 0):
        whole = sums.exponential(polynomial, z, start)
    elif pattern == (1, 0, 1) and region.sign(start + above[0]) == 1:
        whole = sums.negative_binomial(polynomial, z, start, start + above[0])
    elif pattern == (1, 1, 0):
        whole = sums.binomial(polynomial, z, start, stop - start)
    elif pattern == (2, 2, 0) and z == 1:
        other, lag = sum(stops) - stop - start, 2 * start - sum(starts)
        whole = sums.vandermonde(polynomial, start, stop - start, other, lag)
    else:
        return None
    return whole - sp.Add(*(_written_out(term.at(k), k, *ends) for ends in left_out))
