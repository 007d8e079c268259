"""Tails and quantiles of Student's t and of F, with every digit proved by ball arithmetic."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import sympy as sp
from flint import arb, ctx, fmpq
from mpmath.libmp import dps_to_prec, from_man_exp

from exactest.errors import LimitError
from exactest.exact.enclosure import PRECISION_LOCK
from exactest.exact.values import ratio, to_flint

# Pairs of integers.
Quotients = Sequence[tuple[Any, Any]]

_GUARD_BITS = 20
_SPARE_BITS = 64
_MOST_DOUBLINGS = 7
_MOST_STEPS = 200


def f_tail(statistic: sp.Rational, above: int, below: int, digits: int) -> sp.Float:
    """P(F > statistic), with these degrees of freedom. With above = 1, it is P(t**2 > statistic).

    >>> f_tail(sp.Integer(1), 1, 1, 5)
    0.50000
    """
    point = below / (below + above * to_flint(statistic))
    return _to_digits(lambda: _beta_share(point, fmpq(below, 2), fmpq(above, 2)), digits)


class StudentInterval:
    """Intervals of Student's t with one confidence level. The quantile is found once."""

    def __init__(self, level: sp.Rational, freedom: int, digits: int) -> None:
        self._level, self._freedom, self._digits = to_flint(level), freedom, digits
        self._quantiles: dict[int, arb] = {}

    def around(self, centre: sp.Rational, variance: sp.Rational) -> tuple[sp.Float, sp.Float]:
        """centre -/+ quantile * sqrt(variance).

        >>> StudentInterval(sp.Rational(95, 100), 10, 6).around(sp.S.Zero, sp.S.One)
        (-2.22814, 2.22814)
        """
        middle, square = to_flint(centre), to_flint(variance)

        def end(sign: int) -> sp.Float:
            return _to_digits(
                lambda: middle + sign * self._quantile() * arb(square).sqrt(),
                self._digits,
                zero_within=middle,
            )

        return end(-1), end(1)

    def around_each(
        self, centres: Quotients, spreads: Quotients, extra: sp.Rational, scale: sp.Rational
    ) -> list[tuple[sp.Float, sp.Float]]:
        """`around` each centre, with the variance (spread + extra) * scale."""
        found: list[Any] = []
        with PRECISION_LOCK, ctx.workprec(_needed_bits(self._digits) + _SPARE_BITS):
            factor, added = self._quantile() * arb(to_flint(scale)).sqrt(), arb(to_flint(extra))
            for (top, bottom), (spread, below) in zip(centres, spreads, strict=True):
                middle, reach = arb(top) / bottom, factor * (arb(spread) / below + added).sqrt()
                found.append(
                    (_proved(middle - reach, self._digits), _proved(middle + reach, self._digits))
                )
        for row, (low, high) in enumerate(found):
            if low is None or high is None:
                found[row] = self.around(
                    ratio(*centres[row]), (ratio(*spreads[row]) + extra) * scale
                )
        return found

    def _quantile(self) -> arb:
        if ctx.prec not in self._quantiles:
            self._quantiles[ctx.prec] = _t_quantile(self._level, self._freedom)
        return self._quantiles[ctx.prec]


def _to_digits(compute: Callable[[], arb], digits: int, zero_within: fmpq | int = 0) -> sp.Float:
    """Raise the precision until the ball is narrow enough.

    A ball that still holds 0 when it is narrower than `zero_within` by a thousand digits is 0.
    """
    for doubling in range(_MOST_DOUBLINGS):
        with PRECISION_LOCK, ctx.workprec((_needed_bits(digits) + _SPARE_BITS) << doubling):
            ball = compute()
            if (rounded := _proved(ball, digits)) is not None:
                return rounded
            if abs(ball) < abs(arb(zero_within)) * arb(10) ** (-digits - 1000):
                return sp.Float(0, digits)
    raise LimitError(f"{digits} digits of this probability could not be proved. Ask for fewer.")


def _needed_bits(digits: int) -> int:
    return dps_to_prec(digits) + _GUARD_BITS


def _proved(ball: arb, digits: int) -> sp.Float | None:
    """The ball's value, if it is narrow enough to fix that many digits."""
    bits = dps_to_prec(digits)
    if not ball.is_finite() or ball.rel_accuracy_bits() < bits + _GUARD_BITS:
        return None
    mantissa, exponent = ball.mid().man_exp()
    # The public constructor takes several times as long as the interval's arithmetic.
    return sp.Float._new(from_man_exp(int(mantissa), int(exponent), bits, "n"), bits, zero=False)


def _beta_share(point: fmpq, a: fmpq, b: fmpq) -> arb:
    """The regularised incomplete beta function."""
    if point in (0, 1):
        return arb(point)
    return arb(point).beta_lower(a, b, regularized=True)


def _t_quantile(level: fmpq, freedom: int) -> arb:
    """A ball that holds the t with P(|T| < t) = level; an unbounded one if precision is short."""
    half, target = arb(freedom) / 2, arb(1 - level)
    scale = 2 * ((half + 0.5).lgamma() - half.lgamma()).exp() / (freedom * arb.pi()).sqrt()

    def tail(t: arb) -> arb:
        return (freedom / (freedom + t * t)).beta_lower(half, 0.5, regularized=True)

    # Newton's method on log(tail) against log(t), which is concave, so it cannot go astray.
    t, tolerance = arb(2), arb(2) ** -(ctx.prec * 3 // 4)
    for _ in range(_MOST_STEPS + ctx.prec):
        share, density = tail(t), scale * (1 + t * t / freedom) ** -(half + 0.5)
        step = (share / target).log() * share / (t * density)
        t = (t * step.mid().exp()).mid()
        if not abs(step) > tolerance:
            break
    low, high = (t * (1 - 4 * tolerance)).mid(), (t * (1 + 4 * tolerance)).mid()
    return low.union(high) if tail(low) > target > tail(high) else arb("nan")
