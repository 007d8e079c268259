"""Solving a region's constraints for one unknown."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import sympy as sp

from exactest.errors import NoClosedFormError
from exactest.exact.calculus.coordinates import Coordinate, moving
from exactest.exact.calculus.linear import Constraint
from exactest.exact.calculus.regions import Region, in_fixed_order
from exactest.exact.calculus.waves import crossings
from exactest.exact.forms import tidy
from exactest.exact.printing import brief

_ALLOWED_SIGNS = {">": (1,), ">=": (0, 1), "=": (0,)}


class Factored(NamedTuple):
    """On a region, an expression has the sign of `sign` * the product of (x - root)**count."""

    region: Region
    sign: int
    roots: tuple[tuple[sp.Expr, int], ...]


class Span(NamedTuple):
    """x runs from `low` to `high`, at each point of a region that does not mention x."""

    region: Region
    low: sp.Expr
    high: sp.Expr


def slope_and_rest(expr: sp.Expr, x: sp.Symbol) -> tuple[sp.Expr, sp.Expr] | None:
    """(a, b) if an expression is a*x + b."""
    slope = rest = sp.S.Zero
    for term in sp.Add.make_args(sp.expand_mul(expr)):
        scale, varying = term.as_independent(x, as_Add=False) if term.has(x) else (term, None)
        if varying is None:
            rest += scale
        elif varying == x:
            slope += scale
        else:
            return None
    return slope, rest


def factored(expr: sp.Expr, x: sp.Symbol, region: Region) -> Iterator[Factored]:
    """The parts of a region, and on each the real roots and poles of an expression in x."""
    if not expr.has(x):
        yield from (Factored(part, sign, ()) for part, sign in region.signs(expr))
    elif expr.is_positive:
        yield Factored(region, 1, ())
    elif (line := slope_and_rest(expr, x)) is not None:
        for part, sign in region.signs(line[0]):
            if sign:
                yield Factored(part, sign, ((tidy(-line[1] / line[0]), 1),))
            else:
                yield from factored(line[1], x, part)
    elif expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer):
        yield from _of_product(
            [
                f.as_base_exp() if f.is_Pow and f.exp.is_Integer else (f, 1)
                for f in sp.Mul.make_args(expr)
            ],
            x,
            region,
        )
    elif (inverted := _inverted(expr, x, region)) is not None:
        yield from inverted
    elif not (product := sp.factor(sp.together(expr))).is_Add and product != expr:
        yield from factored(product, x, region)
    else:
        yield from _of_irreducible(expr, x, region)


def _of_product(
    factors: Sequence[tuple[sp.Expr, int]], x: sp.Symbol, region: Region
) -> list[Factored]:
    found = [Factored(region, 1, ())]
    for base, power in factors:
        found = [
            Factored(
                new.region,
                old.sign * new.sign ** abs(int(power)),
                old.roots + tuple((root, count * int(power)) for root, count in new.roots),
            )
            for old in found
            for new in factored(base, x, old.region)
            if new.sign or power > 0
        ]
    return found


def _inverted(expr: sp.Expr, x: sp.Symbol, region: Region) -> list[Factored] | None:
    """For scale*core + rest, with one function of x as the core, where that passes -rest/scale."""
    rest, varying = expr.as_independent(x, as_Add=True)
    scale, core = sp.factor_terms(varying).as_independent(x, as_Add=False)
    passing = _of_wave if isinstance(core, sp.sin | sp.cos) else _of_increasing
    found: list[Factored] = []
    for part, sign in region.signs(scale):
        if not sign:
            found += factored(rest, x, part)
        elif (inside := passing(core, tidy(-rest / scale), x, part)) is None:
            return None
        else:
            found += [each._replace(sign=each.sign * sign) for each in inside]
    return found


def _of_increasing(
    core: sp.Expr, level: sp.Expr, x: sp.Symbol, region: Region
) -> list[Factored] | None:
    """core - level, for a logarithm, an exponential or a power."""
    if isinstance(core, sp.log):
        return list(factored(core.args[0] - sp.exp(level), x, region))
    base, exponent = core.args if core.is_Pow else core.as_base_exp()
    if base.is_number and base.is_positive:
        return _passing(exponent * sp.log(base) - sp.log(level), None, level, x, region)
    if exponent.has(x) or (exponent.is_Integer and exponent <= 2):
        return None
    if exponent.is_integer and region.side(base) != 1:
        return None
    found: list[Factored] = []
    for part, side in region.signs(exponent):
        if side:
            gap = side * (base - level ** (1 / exponent))
            found += _passing(gap, base if side > 0 else None, level, x, part)
        else:
            found += factored(1 - level, x, part)
    return found


def _passing(
    gap: sp.Expr, at_zero: sp.Expr | None, level: sp.Expr, x: sp.Symbol, region: Region
) -> list[Factored]:
    """Something never negative, less a level: as `gap` for a positive level, as `at_zero` for 0."""
    found: list[Factored] = []
    for part, sign in region.signs(level):
        like = gap if sign > 0 else at_zero if sign == 0 else None
        found += [Factored(part, 1, ())] if like is None else factored(like, x, part)
    return found


def _of_wave(core: sp.Expr, level: sp.Expr, x: sp.Symbol, region: Region) -> list[Factored] | None:
    """core - level, for a sine or a cosine."""
    phase = slope_and_rest(core.args[0] + (sp.pi / 2 if isinstance(core, sp.cos) else 0), x)
    # Only for a coordinate can the peaks and troughs be passed over.
    if phase is None or not phase[0].is_positive or not isinstance(x, Coordinate):
        return None
    found = []
    for part, below_top in region.signs(1 - level):
        for piece, above_bottom in part.signs(level + 1):
            if below_top <= 0 or above_bottom <= 0:
                found.append(Factored(piece, 1 if below_top > 0 else -1, ()))
            elif (roots := crossings(phase, level, x, piece)) is None:
                return None
            else:
                found.append(Factored(piece, -1, tuple((root, 1) for root in roots)))
    return found


def _of_irreducible(expr: sp.Expr, x: sp.Symbol, region: Region) -> Iterator[Factored]:
    polynomial = expr.as_poly(x)
    if polynomial is not None and polynomial.degree() == 2:
        a, b, c = polynomial.all_coeffs()
        for part, sign in region.signs(a):
            if not sign:
                yield from factored(b * x + c, x, part)
                continue
            middle, spread = tidy(-b / (2 * a)), tidy((b**2 - 4 * a * c) / (4 * a**2))
            for piece, count in part.signs(spread):
                gap = sp.sqrt(spread) if count > 0 else 0
                yield Factored(
                    piece, sign, ((middle - gap, 1), (middle + gap, 1)) if count >= 0 else ()
                )
    elif (
        polynomial is not None
        and len(polynomial.terms()) == 2
        and polynomial.degree() % 2
        and polynomial.LC().is_number
    ):
        level = tidy(-polynomial.TC() / polynomial.LC())
        for part, sign in region.signs(level):
            root = sign * (sign * level) ** sp.Rational(1, polynomial.degree())
            yield Factored(part, int(sp.sign(polynomial.LC())), ((root, 1),))
    elif polynomial is not None and polynomial.domain in (sp.ZZ, sp.QQ):
        roots = tuple((root, 1) for root in polynomial.real_roots())
        yield Factored(region, int(sp.sign(polynomial.LC())), roots)
    else:
        raise NoClosedFormError(f"No closed form was found for where {brief(expr)} changes sign.")


def cut_at_roots(expr: sp.Expr, x: sp.Symbol, region: Region) -> Iterator[tuple[Region, int]]:
    """The parts of a region on which an expression has one sign, cut only at values of x."""
    for part, sign, roots in factored(expr, x, region):
        pieces = [(part, sign)]
        for root, count in roots:
            pieces = [
                (smaller, so_far * side ** abs(count))
                for piece, so_far in pieces
                for smaller, side in piece.signs_as_written(x - root)
                if side or count > 0
            ]
        yield from pieces


def _linearised(region: Region, x: sp.Symbol) -> list[Region]:
    """Parts of a region whose constraints on x are each linear, with a numeric slope."""
    curved = in_fixed_order(item for item in region if _is_curved(item, x))
    parts = [Region(region.difference(curved))]
    for item in curved:
        allowed = _ALLOWED_SIGNS[item.relation]
        parts = [
            p for part in parts for p, sign in cut_at_roots(item.expr, x, part) if sign in allowed
        ]
    if curved and any(_is_curved(item, x) for part in parts for item in part):
        raise NoClosedFormError(f"The region could not be solved for {x.name}.")
    return parts


def solved(region: Region) -> list[Region]:
    """A region with each constraint on one symbol, such as 1/a < 1, made linear if it can be."""
    parts = [region]
    for symbol in sorted({s for item in region for s in item.symbols}, key=sp.default_sort_key):
        curved = [item for item in region if _is_curved(item, symbol)]
        if curved and all(
            len(item.symbols) == 1 and not item.expr.has(sp.floor, sp.ceiling) for item in curved
        ):
            with suppress(NoClosedFormError):
                parts = [piece for part in parts for piece in _linearised(part, symbol)]
    return parts


def _is_curved(item: Constraint, x: sp.Symbol) -> bool:
    return x in item.symbols and any(u != x and u.has(x) for u, _ in item.terms)


def spans(region: Region, x: sp.Symbol) -> Iterator[Span]:
    """The region as ranges of x. For a whole x they are of whole numbers, both ends included."""
    for part in _linearised(region, x):
        ends: dict[int, dict[sp.Expr, None]] = {1: {}, -1: {}}
        if x.is_nonnegative:
            ends[1][sp.S(int(bool(x.is_integer and x.is_positive)))] = None
        on_x = in_fixed_order(item for item in part if x in item.symbols)
        if equality := next((item for item in on_x if item.relation == "="), None):
            yield from _at_point(part, x, _end(equality, x)[1], ends[1])
            continue
        for item in on_x:
            side, end = _end(item, x)
            ends[side][_rounded(end, side, item.relation) if x.is_integer else end] = None
        for lower, low in _binding(Region(part.difference(on_x)), list(ends[1]), 1):
            for both, high in _binding(lower, list(ends[-1]), -1):
                is_bounded = low is not -sp.oo and high is not sp.oo
                fits = both.given(high - low, ">=" if x.is_integer else ">") if is_bounded else both
                if fits is not None:
                    yield Span(fits, low, high)


def _end(item: Constraint, x: sp.Symbol) -> tuple[int, sp.Expr]:
    slope, rest = slope_and_rest(item.expr, x) or (sp.nan, sp.nan)
    return (1 if slope > 0 else -1), sp.expand_mul(-rest / slope)


def _rounded(end: sp.Expr, side: int, relation: str) -> sp.Expr:
    if moving(end):  # Almost surely it is not whole, so floor alone serves for both ends.
        return sp.floor(end) + int(side > 0)
    inward, outward = (sp.ceiling, sp.floor) if side > 0 else (sp.floor, sp.ceiling)
    return inward(end) if relation == ">=" else outward(end) + side


def _at_point(
    region: Region, x: sp.Symbol, point: sp.Expr, lows: dict[sp.Expr, None]
) -> Iterator[Span]:
    whole = sp.floor(point)
    rest = region.replaced({x: whole})
    for needed, relation in [(point - whole, "="), *((whole - low, ">=") for low in lows)]:
        rest = None if rest is None else rest.given(needed, relation)
    if rest is not None:
        yield Span(rest, whole, whole)


def _binding(region: Region, ends: list[sp.Expr], side: int) -> Iterator[tuple[Region, sp.Expr]]:
    """The parts of a region on which each of some lower (or upper) ends is the one that counts."""
    if not ends:
        yield region, -side * sp.oo
    # An end that is never passed by another gives one part, and no case for their tie.
    for end in ends:
        if all(region.given(side * (other - end), ">") is None for other in ends if other != end):
            yield region, end
            return
    for place, end in enumerate(ends):
        part: Region | None = region
        for other_place, other in enumerate(ends):
            if part is not None and other_place != place:
                part = _beating(part, side * (end - other), may_tie=other_place < place)
        if part is not None:
            yield part, end


def _beating(region: Region, lead: sp.Expr, may_tie: bool) -> Region | None:
    if region.given(-lead, ">") is None and may_tie:
        return region
    return region.given(lead, ">=" if may_tie else ">")
