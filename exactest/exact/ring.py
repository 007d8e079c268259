"""Weights: exact numbers that add and multiply at FLINT's speed.

A weight is an int, a FLINT rational, or a polynomial in whatever is irrational. One more
generator, the marker, lets a weight be a generating function, so that convolution is a product.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from operator import mul
from typing import Any

import sympy as sp
from flint import fmpq, fmpq_mat, fmpq_mpoly_ctx, fmpq_poly

from exactest.exact.field import TooManyTerms, multiply
from exactest.exact.values import Value, from_flint, to_flint

Weight = Any

_MAX_GENERATORS = 4096
# A longer sum of constants, or a higher power of a sum, is one generator.
_MAX_EXPANDED_CONSTANTS = 6
_MAX_EXPANDED_POWER = 2000
_MAX_TERMS = 2_000_000


class _Scalar:
    """A polynomial that follows its ring into a wider context when generators are added."""

    __slots__ = ("ring", "polynomial")

    def __init__(self, ring: Ring, polynomial: Any) -> None:
        self.ring, self.polynomial = ring, polynomial

    def __add__(self, other: Weight) -> _Scalar:
        return _Scalar(self.ring, self.ring.current(self) + self.ring.current(other))

    def __mul__(self, other: Weight) -> _Scalar:
        left, right = self.ring.current(self), self.ring.current(other)
        is_number = isinstance(right, int | fmpq)
        return _Scalar(self.ring, left * right if is_number else multiply(left, right, _MAX_TERMS))

    __radd__, __rmul__ = __add__, __mul__

    def __pow__(self, exponent: int) -> Weight:
        if len(self.polynomial) == 1 or exponent < 2:
            return _Scalar(self.ring, self.polynomial**exponent)
        half = self ** (exponent // 2)
        return half * half * (self if exponent % 2 else 1)

    def __bool__(self) -> bool:
        return not self.polynomial.is_zero()


class Ring:
    """Converts values to weights and back, naming generators as it meets them."""

    def __init__(self) -> None:
        self._generators: list[sp.Expr] = [sp.S.One]
        self._known: dict[sp.Expr, Weight] = {}
        self._context = fmpq_mpoly_ctx.get(("g", 8), "lex")

    def weight(self, value: Value | Weight) -> Weight:
        """The weight of a value. A weight is returned as it is."""
        if type(value) is Fraction:
            return fmpq(value.numerator, value.denominator)
        if not isinstance(value, sp.Expr):
            return value
        if value.is_Rational:
            return value.p if value.q == 1 else to_flint(value)
        if value not in self._known:
            self._known[value] = self._convert(value)
        return self._known[value]

    def _convert(self, expr: sp.Expr) -> Weight:
        if expr.is_Add and (len(expr.args) <= _MAX_EXPANDED_CONSTANTS or not expr.is_number):
            return sum(map(self.weight, expr.args))
        if expr.is_Mul:
            return product([self.weight(factor) for factor in expr.args])
        if expr.is_Pow and expr.exp.is_Integer and 1 < abs(expr.exp) <= _MAX_EXPANDED_POWER:
            return self.weight(expr.base if expr.exp > 0 else 1 / expr.base) ** abs(expr.exp.p)
        index = len(self._generators)
        if index == _MAX_GENERATORS:
            raise TooManyTerms
        if index == self._context.nvars():
            self._context = fmpq_mpoly_ctx.get(("g", 2 * index), "lex")
        self._generators.append(expr)
        return _Scalar(self, self._context.gen(index))

    def current(self, weight: Weight) -> Any:
        """A weight as FLINT's own object, fit to combine with any other."""
        if type(weight) is _Scalar:
            if weight.polynomial.context() is not self._context:
                weight.polynomial = weight.polynomial.project_to_context(self._context)
            return weight.polynomial
        if type(weight) is fmpq_poly:
            rest = (0,) * (self._context.nvars() - 1)
            return self._context.from_dict({(k, *rest): c for k, c in unpacked(weight)})
        return weight

    def expr(self, weight: Weight) -> sp.Expr:
        """The value of a weight, as an expanded expression."""
        if type(weight) is int:
            return sp.Integer(weight)
        if type(weight) is not _Scalar:
            return from_flint(weight)
        terms = []
        for powers, coefficient in weight.polynomial.terms():
            factors = (g ** int(k) for g, k in zip(self._generators, powers, strict=False) if k)
            terms.append(sp.Mul(from_flint(coefficient), *factors))
        return sp.Add(*terms)


def in_halves(combine: Callable[[Any, Any], Any], weights: Sequence[Weight], empty: int) -> Weight:
    """A sum or a product taken in halves, so that long numbers meet only near the end."""
    if len(weights) < 2:
        return weights[0] if weights else empty
    halves = weights[: len(weights) // 2], weights[len(weights) // 2 :]
    return combine(*(in_halves(combine, half, empty) for half in halves))


def product(weights: Sequence[Weight]) -> Weight:
    """The product of some weights."""
    return in_halves(mul, weights, 1)


def in_common_unit(weights: list[Weight]) -> tuple[list[Weight], Weight]:
    """Rational weights as whole multiples of one unit, and that unit. Others stay as they are."""
    if not all(type(weight) is fmpq for weight in weights):
        return weights, 1
    tops, bottom = fmpq_mat(1, len(weights), weights).numer_denom()
    return list(map(int, tops.entries())), fmpq(1, bottom)


def packed(weights: Mapping[int, Weight]) -> Weight:
    """The generating function that has these weights on these powers of the marker."""
    if any(type(weight) is _Scalar for weight in weights.values()):
        return sum(weight * packed({power: 1}) for power, weight in weights.items())
    return fmpq_poly([weights.get(power, 0) for power in range(max(weights, default=-1) + 1)])


def unpacked(function: Weight) -> Iterator[tuple[int, Weight]]:
    """Each power of the marker that has a weight, and that weight."""
    if type(function) is fmpq_poly:
        yield from ((power, weight) for power, weight in enumerate(function.coeffs()) if weight)
    elif type(function) is _Scalar:
        groups: dict[int, dict[Any, Any]] = defaultdict(dict)
        for (power, *rest), coefficient in function.polynomial.terms():
            groups[int(power)][(0, *rest)] = coefficient
        context = function.polynomial.context()
        for power, terms in groups.items():
            yield power, _Scalar(function.ring, context.from_dict(terms))
    elif function:
        yield 0, function
