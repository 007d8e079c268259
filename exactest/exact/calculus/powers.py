"""Integrals of rational functions, and of powers and logarithms of one distance."""

from __future__ import annotations

from collections import defaultdict

import sympy as sp

from exactest.exact.calculus import antiderivatives as forms
from exactest.exact.calculus import shapes
from exactest.exact.calculus.antiderivatives import Part
from exactest.exact.calculus.shapes import PLAIN, Polynomial, Shape, of_kind
from exactest.exact.calculus.stretch import Stretch
from exactest.exact.zero import is_zero


class Powers:
    """A polynomial plus terms c * u**s * log(u)**j. Like terms meet here, so poles may cancel."""

    def __init__(self, stretch: Stretch) -> None:
        self._stretch = stretch
        self._polynomial: Polynomial = defaultdict(lambda: sp.S.Zero)
        self._terms: dict[tuple[sp.Expr, sp.Expr, int], sp.Expr] = defaultdict(lambda: sp.S.Zero)
        """The coefficient for each root, power and power of the logarithm."""

    def take(self, shape: Shape, polynomial: Polynomial) -> bool:
        """Add a term, if it is of this kind."""
        exponents, logs = of_kind(shape, "power"), of_kind(shape, "log")
        if len(exponents) + len(logs) < len(shape):
            return False
        if not logs and all(exponent.is_Integer for exponent in exponents.values()):
            self._take_rational(polynomial, {root: int(k) for root, k in exponents.items()})
            return True
        root, *others = {*exponents, *logs}
        if others:
            return False
        terms = shapes.recentred(polynomial, root, self._stretch.side_of(root))
        for degree, coefficient in terms.items():
            power = exponents.get(root, sp.S.Zero) + degree
            self._terms[root, power, int(logs.get(root, 0))] += coefficient
        return True

    def _take_rational(self, polynomial: Polynomial, exponents: dict[sp.Expr, int]) -> None:
        side_of = self._stretch.side_of
        sign = sp.prod(side_of(root) ** abs(exponent) for root, exponent in exponents.items())
        zeros = {root: exponent for root, exponent in exponents.items() if exponent > 0}
        poles = {root: -exponent for root, exponent in exponents.items() if exponent < 0}
        whole, fractions = shapes.partial_fractions(shapes.with_zeros(polynomial, zeros), poles)
        for degree, coefficient in whole.items():
            self._polynomial[degree] += sign * coefficient
        for (root, order), coefficient in fractions.items():
            self._terms[root, sp.S(-order), 0] += sign * coefficient * side_of(root) ** order

    def parts(self) -> list[Part]:
        """The integral, in parts that might each undo another's divergence."""
        stretch = self._stretch
        polynomial = shapes.without_zeros({PLAIN: self._polynomial}).get(PLAIN, {})
        plain = forms.of_exponential(polynomial, sp.S.Zero, stretch.low, stretch.high)
        reciprocals = {key: c for key, c in self._terms.items() if key[1:] == (-1, 0)}
        # Far out, the logarithms that come from 1/(x - a) and -1/(x - b) cancel.
        cancels = stretch.is_endless and is_zero(sp.Add(*reciprocals.values()))
        by_root = defaultdict(list)
        for (root, power, logs), coefficient in self._terms.items():
            if not is_zero(coefficient):
                near, far = stretch.distances_from(root)
                far = sp.S.One if cancels and (root, power, logs) in reciprocals else far
                by_root[root].append(forms.of_power(power, logs, near, far).times(coefficient))
        parts = [plain] * bool(polynomial) + [forms.total(each) for each in by_root.values()]
        is_rational = all(power.is_Integer and not logs for _, power, logs in self._terms)
        return [forms.total(parts)] if is_rational else parts
