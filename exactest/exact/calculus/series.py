"""The sum of a smooth function over the integers of a region, or the fact that it diverges."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import sympy as sp

from exactest.errors import LimitError, NoClosedFormError
from exactest.exact.calculus import shapes, sums
from exactest.exact.calculus.bounds import Span, slope_and_rest, spans
from exactest.exact.calculus.cases import Case
from exactest.exact.calculus.convergence import by_convergence, divergence
from exactest.exact.calculus.regions import Region
from exactest.exact.calculus.search import searched
from exactest.exact.calculus.shapes import PLAIN, Expansion, Polynomial, Shape, of_kind
from exactest.exact.calculus.simplification import as_gammas, real_part
from exactest.exact.evaluation import UNDEFINED, compiled
from exactest.exact.forms import tidy
from exactest.exact.values import to_expr, to_value
from exactest.exact.zero import is_zero

# So few terms are written out without looking for a closed form.
_FEW_TERMS = 8
MAX_WRITTEN_TERMS = 5_000


def series(function: sp.Expr, k: sp.Symbol, region: Region) -> Iterator[Case]:
    """The sum over k as a sum of cases. A divergent one has an infinite or nan value."""
    for span in spans(region, k):
        count = span.high - span.low + 1
        if count.is_Integer and count <= _FEW_TERMS:
            yield span.region, _written_out(function, k, span.low, span.high)
        elif span.low.is_infinite:
            yield from _mirrored(function, k, span)
        else:
            yield from _Series(function, k, span, region).cases()


def _mirrored(function: sp.Expr, k: sp.Symbol, span: Span) -> Iterator[Case]:
    top = sp.S.Zero if span.high.is_infinite else span.high
    count = sp.Dummy(k.name, integer=True, nonnegative=True)
    yield from series(function.xreplace({k: top - count}), count, span.region)
    if span.high.is_infinite:
        yield from series(function.xreplace({k: count + 1}), count, span.region)


def _written_out(function: sp.Expr, k: sp.Symbol, low: sp.Expr, high: sp.Expr) -> sp.Expr:
    value_at = compiled(function, {k: 0})
    terms = [value_at((to_value(low + step),)) for step in range(high - low + 1)]
    if any(term is UNDEFINED for term in terms):
        raise NoClosedFormError(f"The closed form that was found has no value at some {k.name}.")
    return sp.Add(*map(to_expr, terms))


class _Series:
    """Special factors: ("ratio", z) is z**k; ("gamma", (s, b)) is gamma(s*k + b); ("line", r) is k - r."""

    def __init__(self, function: sp.Expr, k: sp.Symbol, span: Span, region: Region) -> None:
        self.function, self.k, self.span = function, k, span
        self.low, self.high = span.low, span.high
        self.inside = Region(region | span.region)

    def cases(self) -> Iterator[Case]:
        raw = shapes.expansion(self.function, self.k, self._converted)
        terms = shapes.added(*(_normalised(shape, polynomial) for shape, polynomial in raw.items()))
        terms = {
            s: kept
            for s, p in terms.items()
            if (kept := {d: c for d, c in p.items() if not is_zero(c)})
        }
        needs = (
            [need for item in terms.items() for need in self._needs(*item)]
            if self.high is sp.oo
            else []
        )
        if self._may_cancel(terms) and any(self.span.region.given(n, ">") is None for n in needs):
            needs = []
            values = [self._rational_series(terms)]
        else:
            values = None
        for region, value in by_convergence(
            sp.S.One, needs, self.span.region, lambda: self._mark(terms)
        ):
            if value is sp.S.One:
                parts = values or [self._summed(*item, region) for item in terms.items()]
                value = sp.Add(*parts) if self.function.has(sp.I) else real_part(sp.Add(*parts))
            yield region, value

    def _converted(self, expr: sp.Expr) -> Expansion:
        k = self.k
        if isinstance(expr, sp.sin | sp.cos | sp.sinh | sp.cosh):
            return shapes.expansion(expr.rewrite(sp.exp), k, self._converted)
        base, exponent = (
            expr.args
            if expr.is_Pow
            else (sp.E, expr.args[0])
            if isinstance(expr, sp.exp)
            else (expr, sp.S.One)
        )
        if isinstance(base, sp.factorial | sp.binomial) and exponent.is_Integer:
            return shapes.expansion(as_gammas(base) ** exponent, k, self._converted)
        if not base.has(k) and (line := slope_and_rest(exponent, k)):
            return shapes.special(("ratio", base), line[0], base ** line[1])
        line = slope_and_rest(base.args[0] if isinstance(base, sp.gamma) else base, k)
        if line and exponent.is_Integer:
            if isinstance(base, sp.gamma):
                return shapes.special(("gamma", line), exponent)
            return shapes.special(("line", tidy(-line[1] / line[0])), exponent, line[0] ** exponent)
        if (
            exponent.is_Integer
            and base.is_Add
            and not (product := sp.factor(base)).is_Add
            and product != base
        ):
            return shapes.expansion(product**exponent, k, self._converted)
        return shapes.special(("other", expr))

    def _needs(self, shape: Shape, polynomial: Polynomial) -> list[sp.Expr]:
        """What must be positive for absolute convergence, by the ratio and power tests."""
        z, gammas = _ratio(shape), of_kind(shape, "gamma")
        power = self._power(shape, polynomial)
        if power is None:
            return []  # Only the search can take this, and it checks its answer.
        if (growth := sum(slope * count for (slope, _), count in gammas.items())) != 0:
            return [-growth]
        z = tidy(z * sp.Mul(*(slope ** (slope * count) for (slope, _), count in gammas.items())))
        size = tidy(sp.expand_complex(z * sp.conjugate(z))) if z.has(sp.I) else z
        if is_zero(size**2 - 1) or (z.has(sp.I) and sp.simplify(size) == 1):
            return [-1 - power]
        if isinstance(size, sp.exp):
            return [-size.args[0]]
        return [1 - size] if self.span.region.side(size) == 1 else [1 - size, 1 + size]

    def _power(self, shape: Shape, polynomial: Polynomial) -> sp.Expr | None:
        """The power of k that the terms grow as, beside their geometric and factorial parts."""
        gammas = of_kind(shape, "gamma")
        power = max(polynomial) + sum(of_kind(shape, "line").values())
        for other, count in of_kind(shape, "other").items():
            if not (other.is_Pow and slope_and_rest(other.base, self.k)) or other.exp.has(self.k):
                return None
            power += other.exp * count
        if not all(slope.is_positive and slope.is_number for slope, _ in gammas):
            return None
        return power + sp.Add(
            *(count * (shift - sp.S.Half) for (_, shift), count in gammas.items())
        )

    def _mark(self, terms: Expansion) -> sp.Expr:
        powers = [self._power(*item) for item in terms.items()]
        shrinks = all(power is not None and power.is_negative for power in powers)
        if shrinks and all(_ratio(shape) != 1 and abs(_ratio(shape)) == 1 for shape in terms):
            return sp.nan
        return divergence(self.function, self.inside)

    def _may_cancel(self, terms: Expansion) -> bool:
        """Whether several terms share a ratio, so that one's divergence may undo another's."""
        return len({_ratio(shape) for shape in terms}) < len(terms)

    def _rational_series(self, terms: Expansion) -> sp.Expr:
        whole = sp.factor(sp.together(self.function))
        again = shapes.expansion(whole, self.k, self._converted)
        if len(again) < len(terms):
            found = list(_Series(whole, self.k, self.span, self.inside).cases())
            if len(found) == 1:
                return found[0][1]
        return searched(self.function, self.k, self.span)

    def _summed(self, shape: Shape, polynomial: Polynomial, region: Region) -> sp.Expr:
        term = _term(shape, polynomial, self.k)
        found = None if of_kind(shape, "other") else self._closed(shape, polynomial, term, region)
        count = self.high - self.low + 1
        if found is not None:
            return found
        if count.is_Integer and count > MAX_WRITTEN_TERMS:
            raise LimitError(
                f"A sum of {count} terms has no closed form that was found. Use a smaller model."
            )
        if count.is_Integer:
            return _written_out(term, self.k, self.low, self.high)
        fixed, varying = tidy(term).as_independent(self.k, as_Add=False)
        return fixed * searched(varying, self.k, self.span._replace(region=region))

    def _closed(
        self, shape: Shape, polynomial: Polynomial, term: sp.Expr, region: Region
    ) -> sp.Expr | None:
        z, gammas, lines = _ratio(shape), of_kind(shape, "gamma"), of_kind(shape, "line")
        if not gammas:
            return self._with_poles(
                polynomial, z, {root: int(-k) for root, k in lines.items()}, region
            )
        found = defaultdict(list)
        for (slope, shift), count in gammas.items():
            found[slope, sp.sign(count)] += [shift] * abs(count)
        starts = [1 - shift for shift in found.pop((1, -1), [])]
        stops = [shift - 1 for shift in found.pop((-1, -1), [])]
        above = found.pop((1, 1), [])
        if found or lines or not starts:
            return None
        start = min(starts, key=lambda each: _distance(self.low - each))
        stop = min(stops, key=lambda each: _distance(each - self.high), default=sp.oo)
        pattern = len(starts), len(stops), len(above)
        if (
            pattern == (1, 0, 0)
            and max(
                map(
                    _distance,
                    (self.low - start, self.high - start if self.high is not sp.oo else sp.S.Zero),
                )
            )
            > _FEW_TERMS**3
            and z.is_nonnegative
        ):
            beyond = (
                0
                if self.high is sp.oo
                else sums.exponential(polynomial, z, start, self.high + 1 - start)
            )
            return sums.exponential(polynomial, z, start, self.low - start) - beyond
        left_out = [(start, self.low - 1)] + [(self.high + 1, stop)] * (stop != self.high)
        if any(_distance(high - low + 1) > MAX_WRITTEN_TERMS for low, high in left_out):
            return None
        if pattern == (1, 0, 0):
            whole = sums.exponential(polynomial, z, start)
        elif pattern == (1, 0, 1) and region.sign(start + above[0]) == 1:
            whole = sums.negative_binomial(polynomial, z, start, start + above[0])
        elif pattern == (1, 1, 0):
            whole = sums.binomial(polynomial, z, start, stop - start)
        elif pattern == (2, 2, 0) and z == 1:
            whole = sums.vandermonde(
                polynomial, start, stop - start, sum(stops) - stop - start, 2 * start - sum(starts)
            )
        else:
            return None
        return whole - sp.Add(*(_written_out(term, self.k, *ends) for ends in left_out))

    def _with_poles(
        self, polynomial: Polynomial, z: sp.Expr, poles: dict[sp.Expr, int], region: Region
    ) -> sp.Expr | None:
        if poles and (
            (self.high - self.low).is_Integer or any(region.sign(self.low - r) != 1 for r in poles)
        ):
            return None
        whole, fractions = shapes.partial_fractions(polynomial, poles)
        parts = [
            (c, sums.reciprocal(root, order, z, self.low, self.high))
            for (root, order), c in fractions.items()
        ]
        if any(part is None for _, part in parts):
            return None
        plain = sums.geometric(whole, z, self.low, self.high) if whole else 0
        return plain + sp.Add(*(c * part for c, part in parts))


def _distance(gap: sp.Expr) -> sp.Expr:
    """A count of terms, or infinity if it is not a definite one."""
    gap = sp.expand_mul(gap)
    return gap if gap.is_Integer and gap >= 0 else sp.oo


def _ratio(shape: Shape) -> sp.Expr:
    return tidy(sp.Mul(*(base**exponent for base, exponent in of_kind(shape, "ratio").items())))


def _term(shape: Shape, polynomial: Polynomial, k: sp.Symbol) -> sp.Expr:
    gammas = (sp.gamma(s * k + b) ** count for (s, b), count in of_kind(shape, "gamma").items())
    lines = ((k - root) ** count for root, count in of_kind(shape, "line").items())
    others = (other**count for other, count in of_kind(shape, "other").items())
    return sp.Mul(shapes.value_at(polynomial, k), _ratio(shape) ** k, *gammas, *lines, *others)


def _normalised(shape: Shape, polynomial: Polynomial) -> Expansion:
    """With one ratio, factorials cancelled where they can be, and poles taken into them."""
    gammas, lines = (
        defaultdict(int, of_kind(shape, "gamma")),
        defaultdict(int, of_kind(shape, "line")),
    )

    def shift(key: tuple[sp.Expr, sp.Expr], step: int) -> None:
        """One factor gamma(k + b), rewritten with gamma(k + b + step)."""
        sign = sp.sign(gammas[key])
        gammas[key] -= sign
        gammas[1, key[1] + step] += sign
        for offset in range(min(step, 0), max(step, 0)):
            lines[-key[1] - offset] -= sign * sp.sign(step)

    for top in list(gammas):
        for bottom in list(gammas):
            gap = bottom[1] - top[1]
            while (
                gammas[top] > 0 > gammas[bottom]
                and top[0] == bottom[0] == 1
                and _distance(abs(gap)) < 200
            ):
                shift(top, int(gap))
    for root in list(lines):
        for key in list(gammas):
            # 1/((k + 2)*k!) is (k + 1)/(k + 2)!, and k!/(k - 1) is k*(k - 2)!.
            step = -root - key[1] + (1 if gammas[key] < 0 else 0)
            while (
                lines[root] < 0
                and key[0] == 1
                and _distance(-sp.sign(gammas[key]) * step - 1) < 200
            ):
                shift(key, int(step))
    result = {PLAIN: polynomial}
    for root, count in lines.items():
        for _ in range(count):
            result = shapes.multiplied(result, {PLAIN: {0: -root, 1: sp.S.One}})
    factors = [(("gamma", (sp.S(s), b)), count) for (s, b), count in gammas.items() if count]
    factors += [(("line", root), count) for root, count in lines.items() if count < 0]
    factors += [(("other", other), count) for other, count in of_kind(shape, "other").items()]
    return {frozenset([*factors, (("ratio", _ratio(shape)), sp.S.One)]): result[PLAIN]}
