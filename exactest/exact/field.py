"""Expressions as quotients of FLINT polynomials: convert once, compute, come back once."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import sympy as sp
from flint import fmpq_mpoly_ctx, fmpz_mpoly, fmpz_mpoly_ctx

from exactest.errors import LimitError, UndefinedError
from exactest.exact.generators import log_pieces, power_pieces
from exactest.exact.radicals import root
from exactest.exact.values import ratio

Polynomial = Any
Quotient = tuple[Polynomial, Polynomial]

MAX_GENERATORS = 400
MAX_TERMS = 200_000
# The work of one product, in pairs of terms: a second or two.
_MAX_PAIRS = 200_000_000
_MAX_DEGREE = 20_000
# Each root cleared from a denominator may double the length of the numerator.
_MAX_ROOTS_CLEARED = 3


class TooManyTerms(LimitError):
    """Multiplying out would take too long."""

    def __init__(self) -> None:
        super().__init__(
            f"The exact answer has over {MAX_TERMS:,} terms or {MAX_GENERATORS} symbols and "
            "constants. Give some parameters numeric values, or use fewer observations."
        )


def multiply(left: Polynomial, right: Polynomial, max_terms: int = MAX_TERMS) -> Polynomial:
    """A product of polynomials, within the limit on size."""
    if len(left) * len(right) > min(_MAX_PAIRS, max_terms**2):
        raise TooManyTerms
    product = left * right
    if len(product) > max_terms:
        raise TooManyTerms
    return product


class Field:
    """The rational functions of everything irrational in some expressions.

    Symbols, radicals and other constants are generators. Whatever is in `whole` is a generator
    too, and is not looked into.
    """

    def __init__(
        self, exprs: Iterable[sp.Expr], whole: Iterable[sp.Expr] = (), max_terms: int = MAX_TERMS
    ) -> None:
        self._whole = frozenset(whole)
        self._max_terms = max_terms
        atoms, self._roots = self._survey(exprs)
        self.generators: list[sp.Expr] = [
            *atoms,
            *(_generator(base, unit, order) for (base, unit), order in self._roots.items()),
        ]
        if len(self.generators) > MAX_GENERATORS:
            raise TooManyTerms
        self._context = fmpz_mpoly_ctx.get(("g", max(len(self.generators), 1)), "lex")
        self.one = self._context.constant(1)
        self._named = dict(zip([*atoms, *self._roots], self._context.gens(), strict=False))
        self._squares = {
            index: base.p
            for index, ((base, unit), order) in enumerate(self._roots.items(), len(atoms))
            if base.is_Integer and unit == 1 and order == 2
        }
        self._lifted: dict[sp.Expr, Quotient] = {}
        self._relations = [(i, 2, self._context.gen(i) ** 2 - n) for i, n in self._squares.items()]
        self._relate_roots()
        for index, atom in enumerate(atoms):
            twin = {sp.sin: sp.cos, sp.cos: sp.sin}.get(atom.func)
            if twin and twin(*atom.args) in atoms[index:]:
                circle = self._named[atom] ** 2 + self._named[twin(*atom.args)] ** 2 - 1
                self._relations.append((index, 2, circle))

    def _relate_roots(self) -> None:
        """Reduce roots of one polynomial by its successive divided differences."""
        latest: dict[sp.Poly, tuple[int, Polynomial]] = {}
        for index, generator in reversed(list(enumerate(self.generators))):
            if not isinstance(generator, sp.CRootOf):
                continue
            # The leading coefficient times a root is a root of a monic integer polynomial.
            lead, *rest = map(int, generator.poly.all_coeffs())
            gens = list(self._context.gens())
            self.generators[index] = lead * generator
            self._lifted[generator] = gens[index], self.one * lead
            if generator.poly in latest:
                before, relation = latest[generator.poly]
                gap, gens[before] = gens[index] - gens[before], gens[index]
                relation = (relation.compose(*gens) - relation) / gap
            else:
                relation = self.one
                for power, coefficient in enumerate(rest):
                    relation = relation * gens[index] + coefficient * lead**power
            latest[generator.poly] = index, relation
            self._relations.insert(0, (index, relation.degrees()[index], relation))

    @property
    def is_free(self) -> bool:
        """Whether a polynomial that is not zero stands for a function that is not zero."""
        return all(generator.is_Symbol for generator in self.generators)

    @property
    def has_only_roots_of_primes(self) -> bool:
        """Whether every generator is a symbol or such a root: then a reduced zero is plainly 0."""
        small = {i for i, n in self._squares.items() if 0 < n < 2**32}
        return all(g.is_Symbol or i in small for i, g in enumerate(self.generators))

    @property
    def constant_count(self) -> int:
        """How many generators are numbers."""
        return sum(generator.is_number for generator in self.generators)

    def _survey(self, exprs: Iterable[sp.Expr]) -> tuple[list[sp.Expr], dict[Any, int]]:
        atoms: dict[sp.Expr, None] = {}
        roots: dict[tuple[sp.Expr, sp.Expr], int] = {}
        pending, seen = list(exprs), set()
        while pending:
            expr = pending.pop()
            if expr.is_Rational or expr in seen:
                continue
            seen.add(expr)
            if expr in self._whole:
                atoms[expr] = None
            elif expr.is_Add or expr.is_Mul:
                pending.extend(expr.args)
            elif _is_whole_power(expr):
                pending.append(expr.base)
            elif (pieces := power_pieces(expr)) is not None:
                for base, unit, multiple in pieces:
                    if unit == 1 and base is not sp.E:
                        pending.append(base)
                        if multiple.denominator == 1:
                            continue
                    roots[base, unit] = math.lcm(roots.get((base, unit), 1), multiple.denominator)
            else:
                atoms.update(dict.fromkeys(part for part, _ in log_pieces(expr) or [(expr, 1)]))
        return list(atoms), roots

    def lift(self, expr: sp.Expr) -> Quotient:
        """The numerator and denominator of one of the expressions, or of a rational."""
        if expr.is_Rational:
            return self.one * expr.p, self.one * expr.q
        if expr not in self._lifted:
            self._lifted[expr] = self._lift(expr)
        return self._lifted[expr]

    def _lift(self, expr: sp.Expr) -> Quotient:
        if expr in self._named:
            return self._named[expr], self.one
        if expr.is_Add:
            tops, bottom = self.over_common_denominator([self.lift(term) for term in expr.args])
            return self.reduced(sum(tops[1:], tops[0]), bottom)
        if expr.is_Mul:
            return self._product(self.lift(factor) for factor in expr.args)
        if _is_whole_power(expr):
            return self._power(self.lift(expr.base), expr.exp.p)
        if (pieces := power_pieces(expr)) is not None:
            return self._product(self._lift_piece(*piece) for piece in pieces)
        logs = log_pieces(expr) or []
        return sum((self._named[part] * count for part, count in logs), self.one * 0), self.one

    def _lift_piece(self, base: sp.Expr, unit: sp.Expr, multiple: Any) -> Quotient:
        factors = []
        if unit == 1 and base is not sp.E:
            whole, multiple = divmod(multiple, 1)
            factors.append(self._power(self.lift(base), whole))
        if multiple:
            power = int(multiple * self._roots[base, unit])
            factors.append(self._power((self._named[base, unit], self.one), power))
        return self._product(factors)

    def _product(self, factors: Iterable[Quotient]) -> Quotient:
        top = bottom = self.one
        for numerator, denominator in factors:
            top = multiply(top, numerator, self._max_terms)
            bottom = multiply(bottom, denominator, self._max_terms)
        return self.reduced(top, bottom)

    def _power(self, base: Quotient, exponent: int) -> Quotient:
        top, bottom = base if exponent >= 0 else base[::-1]
        exponent = abs(exponent)
        for part in (top, bottom):
            if len(part) > 1 and _terms_of_power(part, exponent) > self._max_terms:
                raise TooManyTerms
        return self.reduced(top**exponent, bottom**exponent)

    def over_common_denominator(
        self, quotients: Sequence[Quotient]
    ) -> tuple[list[Polynomial], Polynomial]:
        """The numerators of some quotients over their least common denominator, and that."""
        common = self.one
        for _, bottom in quotients:
            if not bottom.is_one() and bottom != common:
                common = multiply(common, bottom / common.gcd(bottom), self._max_terms)
        tops = [multiply(top, common / bottom, self._max_terms) for top, bottom in quotients]
        return tops, common

    def reduced(self, top: Polynomial, bottom: Polynomial) -> Quotient:
        """A quotient in lowest terms, with the powers of roots worked out."""
        top, bottom = self._in_lowest_powers(top), self._in_lowest_powers(bottom)
        if bottom.is_one():
            return top, bottom
        if bottom.is_zero():
            raise UndefinedError("An expression divides by zero. Check its denominators.")
        if len(top) * len(bottom) > _MAX_PAIRS:
            raise TooManyTerms
        common = top.gcd(bottom)
        return top / common, bottom / common

    def _in_lowest_powers(self, polynomial: Polynomial) -> Polynomial:
        for index, degree, relation in self._relations:
            if polynomial.degrees()[index] >= degree:
                polynomial %= relation
        return polynomial

    def rationalised(self, top: Polynomial, bottom: Polynomial) -> Quotient:
        """A reduced quotient, with a few square roots moved out of a numeric denominator."""
        top, bottom = self.reduced(top, bottom)
        present = [index for index, degree in enumerate(bottom.degrees()) if degree > 0]
        if len(present) > _MAX_ROOTS_CLEARED or not set(present) <= self._squares.keys():
            return top, bottom
        for index in present:
            conjugate = 2 * bottom.subs({index: 0}) - bottom
            if self._in_lowest_powers(bottom * conjugate).is_zero():
                break
            top, bottom = self.reduced(top * conjugate, bottom * conjugate)
        return top, bottom

    def factors(self, polynomial: Polynomial) -> tuple[int, list[tuple[Polynomial, int]]]:
        """A whole number, and the irreducible factors with their powers."""
        # In python-flint 0.9 `fmpz_mpoly.factor` overflows while sorting long coefficients.
        rational = fmpq_mpoly_ctx.get(self._context.names(), "lex").from_dict(polynomial.to_dict())
        scale, found = rational.factor()
        whole = ({powers: c.p for powers, c in base.terms()} for base, _ in found)
        return int(scale.p), [
            (self._context.from_dict(t), k) for t, (_, k) in zip(whole, found, strict=True)
        ]

    def hides_a_power(self, polynomial: Polynomial) -> bool:
        """Whether sqrt(a) is squared in it: the two are unrelated here, but not once lowered."""
        first = len(self.generators) - len(self._roots)
        roots = zip(self._roots.items(), polynomial.degrees()[first:], strict=False)
        return not self._whole and any(
            unit == 1 and base is not sp.E and not base.is_Rational and degree >= order
            for ((base, unit), order), degree in roots
        )

    def grouped(
        self, top: Polynomial, bottom: Polynomial, chosen: Callable[[sp.Expr], bool]
    ) -> list[Polynomial]:
        """A numerator's terms, grouped by their powers of some generators.

        There are no groups if the denominator is more than a power of each of those.
        """
        places = [place for place, generator in enumerate(self.generators) if chosen(generator)]
        if not places or len({tuple(m[p] for p in places) for m in bottom.monoms()}) > 1:
            return []
        groups: dict[tuple[int, ...], dict[Any, Any]] = {}
        for powers, coefficient in top.terms():
            groups.setdefault(tuple(powers[p] for p in places), {})[powers] = coefficient
        return [self._context.from_dict(terms) for terms in groups.values()]

    def lower(self, polynomial: Polynomial, divisor: Any = 1) -> sp.Expr:
        """A polynomial over an integer, as an expanded SymPy expression."""
        terms = []
        for powers, coefficient in zip(polynomial.monoms(), polynomial.coeffs(), strict=True):
            factors = (g ** int(k) for g, k in zip(self.generators, powers, strict=False) if k)
            terms.append(sp.Mul(ratio(coefficient, divisor), *factors))
        return sp.Add(*terms)


def _is_whole_power(expr: sp.Expr) -> bool:
    return bool(expr.is_Pow and expr.exp.is_Integer and abs(expr.exp.p) <= _MAX_DEGREE)


def _generator(base: sp.Expr, unit: sp.Expr, order: int) -> sp.Expr:
    if base.is_Integer and unit == 1 and order == 2:
        return root(base)
    return base ** (unit / order)


def _terms_of_power(base: fmpz_mpoly, exponent: int) -> int:
    dense = math.prod(int(degree) * exponent + 1 for degree in base.degrees())
    return min(dense, math.comb(len(base) + exponent - 1, exponent))
