"""The integral of a smooth function over a span, or the fact that it does not converge."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import sympy as sp

from exactest.errors import NoClosedFormError
from exactest.exact.calculus import antiderivatives as forms
from exactest.exact.calculus import shapes
from exactest.exact.calculus.antiderivatives import Bell, Part
from exactest.exact.calculus.bounds import Span, cut_at_roots, slope_and_rest, spans
from exactest.exact.calculus.cases import Case
from exactest.exact.calculus.convergence import by_convergence, divergence
from exactest.exact.calculus.regions import Region
from exactest.exact.calculus.search import searched
from exactest.exact.calculus.shapes import Expansion, Polynomial, Shape, of_kind, recentred
from exactest.exact.calculus.simplification import real_part
from exactest.exact.forms import tidy
from exactest.exact.values import is_undefined
from exactest.exact.zero import is_zero


def integrals(function: sp.Expr, x: sp.Symbol, region: Region) -> Iterator[Case]:
    """The integral over x as a sum of cases. A divergent one has an infinite or nan value."""
    parts = [region]
    # After these cuts a pole or a branch point can only be at an end of a span.
    bases = _singular_bases(function, x)
    for base in bases:
        parts = [piece for part in parts for piece in _cut(base, x, part)]
    for part in parts:
        for span in spans(part, x):
            for each in _away_from_poles(function, x, span, bases):
                yield from _Integral(each[0], x, each[1], part).cases()


def _away_from_poles(
    function: sp.Expr, x: sp.Symbol, span: Span, bases: list[sp.Expr]
) -> Iterator[tuple[sp.Expr, Span]]:
    """Set apart the value of a symbol at which an end meets a pole: t*log(t) has no value at 0."""
    ends = [end for end in (span.low, span.high) if not end.is_infinite]
    for gap in (base.xreplace({x: end}) for base in bases for end in ends):
        symbols = list(gap.free_symbols)
        line = slope_and_rest(gap, symbols[0]) if len(symbols) == 1 else None
        parts = {sign: part for part, sign in span.region.signs(gap)} if line else {}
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


class _Integral:
    """Special factors: ("exp", k) is exp(x**k); ("power", r) is |x - r|; ("log", r) is its log."""

    def __init__(self, function: sp.Expr, x: sp.Symbol, span: Span, region: Region) -> None:
        self.function, self.x, self.span = function, x, span
        self.inside = Region(region | span.region)
        self.low, self.high = span.low, span.high

    def cases(self) -> Iterator[Case]:
        expansion = self._expanded(self.function)
        parts = (
            [Part(sp.nan, (sp.S.Zero,))]
            if self._has_lone_pole(expansion)
            else self._parts(expansion)
        )
        certain = [] if parts is None else [p for p in parts if self._surely_diverges(p)]
        # Two parts that both diverge may cancel, as in (1 - exp(-x))/x.
        if parts is None or len(certain) > 1:
            yield self.span.region, self._by_search()
            return
        value, needs = forms.total(parts)
        value = value if self.function.has(sp.I) else real_part(value)
        yield from by_convergence(value, needs, self.span.region, self._divergence)

    def _has_lone_pole(self, expansion: Expansion) -> bool:
        """Whether one term has a pole at an end, which nothing else in the function can offset."""
        for end in (self.low, self.high):
            singular = [
                shape
                for shape in expansion
                if of_kind(shape, "power").get(end, sp.S.One).is_negative
            ]
            if len(singular) != 1 or any(of_kind(shape, "other") for shape in expansion):
                continue
            (shape,) = singular
            is_level = all(k.is_positive for k in of_kind(shape, "exp")) and not of_kind(
                shape, "erf"
            )
            if (
                is_level
                and not of_kind(shape, "log")
                and (of_kind(shape, "power")[end] + 1).is_nonpositive
            ):
                return bool(shapes.value_at(expansion[shape], end).is_nonzero)
        return False

    def _divergence(self) -> sp.Expr:
        return divergence(self.function, self.inside)

    def _surely_diverges(self, part: Part) -> bool:
        return any(self.span.region.given(need, ">") is None for need in part.needs)

    def _by_search(self) -> sp.Expr:
        top, bottom = (
            sp.cancel(self.function).as_numer_denom()
            if self.function.is_rational_function(self.x)
            else (None, None)
        )
        if top is not None and (self.low.is_infinite or self.high.is_infinite):
            if sp.degree(bottom, self.x) - sp.degree(top, self.x) < 2:
                is_odd = self.low.is_infinite and self.high.is_infinite
                return (
                    sp.nan
                    if is_odd and self.inside.side(self.function) is None
                    else self._divergence()
                )
        fixed, varying = self.function.as_independent(self.x, as_Add=False)
        return fixed * searched(varying, self.x, self.span)

    def _expanded(self, expr: sp.Expr) -> Expansion:
        return shapes.expansion(expr, self.x, self._converted)

    def _converted(self, expr: sp.Expr) -> Expansion:
        x = self.x
        if isinstance(expr, sp.sin | sp.cos | sp.sinh | sp.cosh):
            return self._expanded(expr.rewrite(sp.exp))
        if isinstance(expr, sp.erfc):
            return self._expanded(1 - sp.erf(expr.args[0]))
        if isinstance(expr, sp.erf) and (line := slope_and_rest(expr.args[0], x)):
            return shapes.special(("erf", line))
        if isinstance(expr, sp.exp):
            return self._exponential(expr.args[0])
        if expr.is_Pow and not expr.base.has(x) and self.inside.side(expr.base) == 1:
            return self._exponential(expr.exp * sp.log(expr.base))
        is_power = expr.is_Pow and not expr.exp.has(x)
        found = self._distances(expr.args[0]) if is_power or isinstance(expr, sp.log) else None
        if found is None:
            return shapes.special(("other", expr))
        scale, distances = found
        if not is_power:
            logs = (shapes.special(("log", root), 1, count) for root, count in distances)
            return shapes.added(shapes.constant(sp.log(scale)), *logs)
        result = shapes.constant(scale**expr.exp)
        for root, count in distances:
            result = shapes.multiplied(result, shapes.special(("power", root), count * expr.exp))
        return result

    def _exponential(self, exponent: sp.Expr) -> Expansion:
        result = shapes.constant(1)
        for term in sp.Add.make_args(sp.expand(exponent, power_base=False, log=False)):
            scale, varying = term.as_independent(self.x, as_Add=False)
            base, order = varying.as_base_exp()
            if not term.has(self.x):
                factor = shapes.constant(sp.exp(term))
            elif base == self.x and order.is_Rational:
                factor = shapes.special(("exp", order), scale)
            else:
                factor = shapes.special(("other", sp.exp(term)))
            result = shapes.multiplied(result, factor)
        return result

    def _distances(self, base: sp.Expr) -> tuple[sp.Expr, list[tuple[sp.Expr, sp.Expr]]] | None:
        """A base as a constant times powers of distances from x to its roots."""
        scale, found = sp.S.One, []
        for factor in sp.Mul.make_args(base if slope_and_rest(base, self.x) else sp.factor(base)):
            inner, count = factor.args if factor.is_Pow else (factor, sp.S.One)
            if not factor.has(self.x):
                scale *= factor
                continue
            if count.has(self.x) or (line := slope_and_rest(inner, self.x)) is None:
                return None
            root = tidy(-line[1] / line[0])
            if (side := self._side_of(root)) is None:
                return None
            scale *= (side * line[0]) ** count
            found.append((root, count))
        return scale, found

    def _side_of(self, root: sp.Expr) -> int | None:
        if root == self.low or root == self.high:
            return 1 if root == self.low else -1
        return self.inside.side(self.x - root)

    def _from(self, root: sp.Expr) -> tuple[int, sp.Expr, sp.Expr]:
        """Which side of a root the span is on, and the distances to its ends, the nearer first."""
        side = self._side_of(root) or 1
        ends = [
            side * e if e.is_infinite else tidy(side * (e - root)) for e in (self.low, self.high)
        ]
        return side, *ends[::side]

    def _parts(self, expansion: Expansion) -> list[Part] | None:
        """One part for all sums of powers, and one for each other shape."""
        powers: dict[tuple[sp.Expr, sp.Expr, int], sp.Expr] = defaultdict(lambda: sp.S.Zero)
        parts, plain = [], []
        for shape, polynomial in expansion.items():
            if not self._as_powers(shape, polynomial, powers, plain):
                parts.append(self._part(shape, polynomial))
        if None in parts or (elementary := self._of_powers(powers, plain)) is None:
            return None
        return [*elementary, *filter(None, parts)]

    def _as_powers(self, shape: Shape, polynomial: Polynomial, powers: dict, plain: list) -> bool:
        exponents, logs = of_kind(shape, "power"), of_kind(shape, "log")
        roots = {*exponents, *logs}
        if len(exponents) + len(logs) < len(shape):
            return False
        if not logs and all(k.is_Integer for k in exponents.values()):
            for root, k in exponents.items():
                factor = {shapes.PLAIN: {0: sp.S(self._side_of(root)) ** k}}
                for _ in range(max(k, 0)):
                    factor = shapes.multiplied(factor, {shapes.PLAIN: {0: -root, 1: sp.S.One}})
                polynomial = shapes.multiplied({shapes.PLAIN: polynomial}, factor)[shapes.PLAIN]
            poles = {root: int(-k) for root, k in exponents.items() if k < 0}
            whole, fractions = shapes.partial_fractions(polynomial, poles)
            plain.append({shapes.PLAIN: whole})
            for (root, order), coefficient in fractions.items():
                powers[root, sp.S(-order), 0] += coefficient * self._side_of(root) ** order
            return True
        if len(roots) > 1:
            return False
        (root,) = roots
        for degree, coefficient in recentred(polynomial, root, self._from(root)[0]).items():
            powers[root, exponents.get(root, sp.S.Zero) + degree, int(logs.get(root, 0))] += (
                coefficient
            )
        return True

    def _of_powers(self, powers: dict, plain: list[Expansion]) -> list[Part] | None:
        polynomial = shapes.added(*plain).get(shapes.PLAIN, {})
        is_endless = self.low.is_infinite or self.high.is_infinite
        polynomial = {k: c for k, c in polynomial.items() if not is_endless or not is_zero(c)}
        parts = (
            [forms.of_exponential(polynomial, sp.S.Zero, self.low, self.high)] if polynomial else []
        )
        reciprocals = [c for (_, power, logs), c in powers.items() if power == -1 and not logs]
        # Far out, the logarithms that come from 1/(x - a) and -1/(x - b) cancel.
        cancels = is_endless and is_zero(sp.Add(*reciprocals))
        by_root = defaultdict(list)
        for (root, power, logs), coefficient in powers.items():
            if not is_zero(coefficient):
                _, near, far = self._from(root)
                far = sp.S.One if cancels and power == -1 and not logs else far
                by_root[root].append(
                    forms.scaled(coefficient, forms.of_power(power, logs, near, far))
                )
        parts += map(forms.total, by_root.values())
        is_rational = all(power.is_Integer and not logs for _, power, logs in powers)
        return [forms.total(parts)] if is_rational else parts

    def _part(self, shape: Shape, polynomial: Polynomial) -> Part | None:
        exponent = {k: c for k, c in of_kind(shape, "exp").items() if not is_zero(c)}
        powers, logs, erfs = (of_kind(shape, kind) for kind in ("power", "log", "erf"))
        roots = list({**powers, **logs})
        if len(shape) == 1 and (others := of_kind(shape, "other")):
            return self._over_logarithm(polynomial, sp.Mul(*(f**k for f, k in others.items())))
        if of_kind(shape, "other") or (erfs and (roots or sum(erfs.values()) > 1)):
            return None
        if not roots and set(exponent) <= {1, 2}:
            exponent = {int(k): c for k, c in exponent.items()}
            return (
                self._with_erf(polynomial, exponent, *next(iter(erfs)))
                if erfs
                else self._entire(polynomial, exponent)
            )
        if erfs:
            return None
        if len(roots) == 2 and not exponent and not logs:
            return self._between(polynomial, powers)
        root = roots[0] if roots else sp.S.Zero
        if len(roots) > 1 or self._side_of(root) is None:
            return None
        return self._gamma(
            polynomial, exponent, root, powers.get(root, sp.S.Zero), int(logs.get(root, 0))
        )

    def _entire(self, polynomial: Polynomial, exponent: dict[int, sp.Expr]) -> Part | None:
        if 2 not in exponent:
            return forms.of_exponential(
                polynomial, tidy(exponent.get(1, sp.S.Zero)), self.low, self.high
            )
        bell = Bell.of(exponent)
        ends = [end for end in (self.low, self.high) if not end.is_infinite]
        if bell.width.has(sp.I) or (ends and bell.centre.has(sp.I)):
            return None
        if len(ends) == 2 and self.span.region.sign(bell.width) != 1:
            return None
        return forms.of_bell(polynomial, bell, self.low, self.high)._replace(needs=(bell.width,))

    def _with_erf(
        self, polynomial: Polynomial, exponent: dict[int, sp.Expr], slope: sp.Expr, shift: sp.Expr
    ) -> Part | None:
        """By parts: the derivative of erf is a bell."""
        parts: list[Part | None] = []
        if 2 in exponent:
            bell = Bell.of(exponent)
            primitive, rest = bell.primitive(polynomial)
            primitive = recentred(primitive, -bell.centre)
            if not is_zero(rest):
                lone = forms.of_bell_times_erf(bell, slope, shift, self.low, self.high)
                parts.append(lone and forms.scaled(rest, lone))
        else:
            primitive = forms.exponential_primitive(polynomial, exponent.get(1, sp.S.Zero))
        if (alone := self._entire(polynomial, exponent)) is None or any(
            map(self._is_doubtful, alone.needs)
        ):
            return None
        for side, end in ((-1, self.low), (1, self.high)):
            if not end.is_infinite:
                height = sp.exp(shapes.value_at(exponent, end)) * sp.erf(tidy(slope * end + shift))
                parts.append(Part(side * shapes.value_at(primitive, end) * height))
        bell_too = {
            0: -(shift**2),
            1: exponent.get(1, 0) - 2 * slope * shift,
            2: exponent.get(2, 0) - slope**2,
        }
        inner = self._entire(primitive, bell_too)
        parts.append(inner and forms.scaled(-2 * slope / sp.sqrt(sp.pi), Part(inner.value)))
        return None if None in parts else forms.total(list(filter(None, parts)))

    def _over_logarithm(self, polynomial: Polynomial, factor: sp.Expr) -> Part | None:
        """A polynomial over a multiple of log(x/high), both being zero at the upper end."""
        if self.low != 0 or self.high.is_infinite or not self.x.is_positive:
            return None
        log = sp.Dummy(real=True)
        below = sp.expand_log(1 / factor).xreplace({sp.log(self.x): log + sp.log(self.high)})
        line = None if below.has(self.x) else slope_and_rest(below, log)
        if line and is_zero(line[1]) and is_zero(shapes.value_at(polynomial, self.high)):
            return forms.scaled(1 / line[0], forms.of_frullani(polynomial, self.high))
        return None

    def _is_doubtful(self, need: sp.Expr) -> bool:
        return self.span.region.sign(need) != 1

    def _gamma(
        self, polynomial: Polynomial, exponent: dict, root: sp.Expr, power: sp.Expr, logs: int
    ) -> Part | None:
        side, near, far = self._from(root)
        if len(exponent) != 1:
            return None
        ((order, scale),) = exponent.items()
        if order != 1 and (root != 0 or (side < 0 and not order.is_Integer)):
            return None
        rate, level = tidy(-scale * side**order), scale * root if order == 1 else 0
        if far is not sp.oo and self._is_doubtful(rate):
            return None
        integrate = partial(forms.of_gamma, logs=logs, rate=rate, order=order, low=near, high=far)
        terms = recentred(polynomial, root, side).items()
        parts = [(c, integrate(power + k)) for k, c in terms if not is_zero(c)]
        if any(part is None for _, part in parts):
            return None
        return forms.total([forms.scaled(c * sp.exp(level), part) for c, part in parts if part])

    def _between(self, polynomial: Polynomial, powers: dict[sp.Expr, sp.Expr]) -> Part | None:
        for root in powers:
            # A zero of the polynomial at a root weakens the pole there.
            while max(polynomial) and is_zero(shapes.value_at(polynomial, root)):
                polynomial, powers[root] = shapes.quotient(polynomial, root), powers[root] + 1
                polynomial = {k: c * (self._side_of(root) or 1) for k, c in polynomial.items()}
        for root, other in (list(powers), list(powers)[::-1]):
            side, near, far = self._from(root)
            gap = tidy(side * (other - root))
            if near == 0 and (far is sp.oo or is_zero(far - gap)):
                form, gap = (forms.of_beta_prime, -gap) if far is sp.oo else (forms.of_beta, gap)
                terms = recentred(polynomial, root, side).items()
                parts = (
                    forms.scaled(c, form(powers[root] + k, powers[other], gap))
                    for k, c in terms
                    if not is_zero(c)
                )
                return forms.total(list(parts))
        return None
