"""Closed forms for the integrals that densities lead to, each with what it needs to converge."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import sympy as sp

from exactest.exact.calculus.shapes import Polynomial, recentred, value_at
from exactest.exact.forms import tidy
from exactest.exact.zero import is_zero


class Part(NamedTuple):
    """An integral, which converges absolutely where each of `needs` is positive."""

    value: sp.Expr
    needs: tuple[sp.Expr, ...] = ()

    def times(self, scale: sp.Expr) -> Part:
        """A constant times the integral."""
        return self._replace(value=scale * self.value)


def total(parts: list[Part]) -> Part:
    """The sum of integrals that cannot cancel each other's divergence."""
    needs = dict.fromkeys(need for part in parts for need in part.needs)
    return Part(sp.Add(*(part.value for part in parts)), tuple(needs))


def _ends(low: sp.Expr, high: sp.Expr) -> Iterator[tuple[int, sp.Expr]]:
    yield from ((-1, low), (1, high))


def of_power(power: sp.Expr, logs: int, low: sp.Expr, high: sp.Expr) -> Part:
    """u**power * log(u)**logs, for 0 <= low < high."""
    rise, parts = tidy(power + 1), []
    for side, end in _ends(low, high):
        if end == 0 or end is sp.oo:
            parts.append(Part(sp.S.Zero, (-side * rise,)))
        elif rise == 0:
            parts.append(Part(side * sp.log(end) ** (logs + 1) / (logs + 1)))
        else:
            terms = (
                sp.ff(logs, j) * sp.log(end) ** (logs - j) / (-rise) ** j for j in range(logs + 1)
            )
            parts.append(Part(side * end**rise / rise * sp.Add(*terms)))
    return total(parts)


def exponential_primitive(polynomial: Polynomial, rate: sp.Expr) -> Polynomial:
    """Q such that Q*exp(rate*x) has the derivative polynomial*exp(rate*x)."""
    if rate == 0:
        return {degree + 1: c / (degree + 1) for degree, c in polynomial.items()}
    found, later = {}, sp.S.Zero
    for degree in range(max(polynomial, default=-1), -1, -1):
        found[degree] = later = sp.expand_mul(
            (polynomial.get(degree, 0) - (degree + 1) * later) / rate
        )
    return found


def of_exponential(polynomial: Polynomial, rate: sp.Expr, low: sp.Expr, high: sp.Expr) -> Part:
    """polynomial * exp(rate*x)."""
    primitive, parts = exponential_primitive(polynomial, rate), []
    for side, end in _ends(low, high):
        if end.is_infinite:
            parts.append(Part(sp.S.Zero, (-side * _real(rate),)))
        else:
            parts.append(Part(side * value_at(primitive, end) * sp.exp(sp.expand_mul(rate * end))))
    return total(parts)


def _real(number: sp.Expr) -> sp.Expr:
    return sp.re(number) if number.has(sp.I) else number


class Bell(NamedTuple):
    """exp(level - width*(x - centre)**2)."""

    width: sp.Expr
    centre: sp.Expr
    level: sp.Expr

    @classmethod
    def of(cls, exponent: Mapping[int, sp.Expr]) -> Bell:
        """From the coefficients of a quadratic exponent."""
        width = tidy(-exponent[2])
        centre = tidy(exponent.get(1, 0) / (2 * width))
        return cls(width, centre, tidy(exponent.get(0, 0) + width * centre**2))

    def primitive(self, polynomial: Polynomial) -> tuple[Polynomial, sp.Expr]:
        """(Q, c) such that polynomial*bell is the derivative of Q(x - centre)*bell, plus c*bell."""
        left, found = recentred(polynomial, self.centre), {}
        for degree in range(max(left, default=0), 0, -1):
            found[degree - 1] = -left.pop(degree, 0) / (2 * self.width)
            if degree > 1:
                left[degree - 2] = left.get(degree - 2, 0) - (degree - 1) * found[degree - 1]
        return found, left.get(0, sp.S.Zero)

    def height(self, point: sp.Expr) -> sp.Expr:
        """The value at a point."""
        return sp.exp(sp.expand(self.level - self.width * (point - self.centre) ** 2))


def of_bell(polynomial: Polynomial, bell: Bell, low: sp.Expr, high: sp.Expr) -> Part:
    """polynomial * bell, for a positive width."""
    primitive, rest = bell.primitive(polynomial)
    area = rest * sp.exp(bell.level) * sp.sqrt(sp.pi) / (2 * sp.sqrt(bell.width))
    terms = []
    for side, end in _ends(low, high):
        if end.is_infinite:
            terms.append(area)
        else:
            gap = end - bell.centre
            edge = value_at(primitive, gap) * bell.height(end)
            terms.append(side * (edge + area * sp.erf(tidy(sp.sqrt(bell.width) * gap))))
    return Part(sp.Add(*terms))


def of_bell_times_erf(
    bell: Bell, slope: sp.Expr, shift: sp.Expr, low: sp.Expr, high: sp.Expr
) -> Part | None:
    """bell * erf(slope*x + shift), over the line or from a centre that the two share."""
    at_centre = tidy(slope * bell.centre + shift)
    height = sp.exp(bell.level) / sp.sqrt(bell.width)
    if low.is_infinite and high.is_infinite:
        narrowed = at_centre * sp.sqrt(bell.width) / sp.sqrt(tidy(bell.width + slope**2))
        return Part(height * sp.sqrt(sp.pi) * sp.erf(tidy(narrowed)))
    side, end = (1, low) if high.is_infinite else (-1, high)
    if (low.is_infinite or high.is_infinite) and is_zero(at_centre) and is_zero(end - bell.centre):
        return Part(side * height * sp.atan(tidy(slope / sp.sqrt(bell.width))) / sp.sqrt(sp.pi))
    return None


def of_gamma(
    power: sp.Expr, logs: int, rate: sp.Expr, order: sp.Expr, low: sp.Expr, high: sp.Expr
) -> Part | None:
    """u**power * log(u)**logs * exp(-rate*u**order), for 0 <= low < high."""
    free = sp.Dummy(real=True)
    shape, terms, needs = (free + 1) / order, [], []
    for side, end in _ends(low, high):
        reach = end**order if end != 0 or order > 0 else sp.oo
        if reach is sp.oo:
            needs.append(_real(rate))
        elif reach == 0:
            terms.append(-side * sp.gamma(shape))
            needs.append(shape.xreplace({free: power}))
        elif logs or rate.has(sp.I):
            return None
        else:
            terms.append(-side * sp.uppergamma(shape, rate * reach))
    value = sp.diff(sp.Add(*terms) * rate**-shape / order, free, logs)
    return Part(value.xreplace({free: power}), tuple(needs))


def of_beta(first: sp.Expr, second: sp.Expr, gap: sp.Expr) -> Part:
    """u**first * (gap - u)**second, from 0 to gap."""
    ratio = sp.gamma(first + 1) * sp.gamma(second + 1) / sp.gamma(first + second + 2)
    return Part(gap ** (first + second + 1) * ratio, (first + 1, second + 1))


def of_beta_prime(first: sp.Expr, second: sp.Expr, gap: sp.Expr) -> Part:
    """u**first * (gap + u)**second, from 0 to infinity."""
    decay = -first - second - 1
    return Part(
        gap**-decay * sp.gamma(first + 1) * sp.gamma(decay) / sp.gamma(-second), (first + 1, decay)
    )


def of_frullani(polynomial: Polynomial, high: sp.Expr) -> Part:
    """polynomial/log(x/high) from 0 to high, for a polynomial that is zero at high."""
    return Part(sp.Add(*(c * high ** (k + 1) * sp.log(k + 1) for k, c in polynomial.items())))


def of_arc(
    polynomial: Polynomial, left: sp.Expr, right: sp.Expr, low: sp.Expr, high: sp.Expr
) -> Part:
    """polynomial/sqrt((x - left)*(right - x)), between those roots."""
    middle, radius = (left + right) / 2, (right - left) / 2
    terms = {k: c * radius**k for k, c in recentred(polynomial, middle).items()}
    # With t = (x - middle)/radius, the primitive is algebraic(t)*sqrt(1 - t**2) + c*asin(t).
    algebraic = {}
    for degree in range(max(terms), 0, -1):
        algebraic[degree - 1] = -terms.pop(degree, sp.S.Zero) / degree
        if degree > 1:
            terms[degree - 2] = terms.get(degree - 2, 0) - (degree - 1) * algebraic[degree - 1]
    parts = []
    for side, end in _ends(low, high):
        t = tidy((end - middle) / radius)
        parts.append(
            side * (value_at(algebraic, t) * sp.sqrt(tidy(1 - t**2)) + terms.get(0, 0) * sp.asin(t))
        )
    return Part(sp.Add(*parts))
