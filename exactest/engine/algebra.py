"""Expressions as products of powers of atoms. Sums stay whole until a route opens them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import IntEnum

import sympy as sp

from exactest.errors import LimitError
from exactest.exact.functions import Indicator
from exactest.exact.ring import Ring, Weight
from exactest.model.built import definition
from exactest.model.variable import RandomVariable, Source, ancestors, variables_in

MAX_DEGREE = 1_000
# A sum of up to this many terms is multiplied out at once; a longer one, a term at a time.
_SHORT_SUM = 6


class Kind(IntEnum):
    """What an atom is. Among atoms of one rank, a later kind is opened first."""

    OPAQUE = 0
    VARIABLE = 1
    DEFINED = 2
    SUM = 3


class Atom:
    """A variable, a sum, or any other function of variables."""

    __slots__ = ("number", "kind", "mask", "rank", "terms", "source", "_expr", "is_tail")

    def __init__(self, number: int, kind: Kind, mask: int, expr: sp.Expr | None) -> None:
        self.number, self.kind, self._expr, self.is_tail = number, kind, expr, expr is None
        self.mask = mask
        """One bit for each source that it depends on. A parent's bit is below its child's."""
        self.rank = (mask.bit_length(), kind, number)
        self.terms: list[Term] = []
        self.source: Source = getattr(expr, "source", None)  # type: ignore[assignment]


Monomial = tuple[tuple[Atom, int], ...]
Term = tuple[Weight, Monomial]


def times(left: Monomial, right: Monomial) -> Monomial:
    """The product of two monomials."""
    if not left or not right:
        return left or right
    return _collected((*left, *right))


def _collected(factors: Iterable[tuple[Atom, int]]) -> Monomial:
    powers: dict[Atom, int] = {}
    for atom, power in factors:
        powers[atom] = powers.get(atom, 0) + power
    return tuple(sorted(powers.items(), key=lambda factor: factor[0].number))


def mask_of(monomial: Iterable[tuple[Atom, int]]) -> int:
    """The sources that a monomial depends on."""
    mask = 0
    for atom, _ in monomial:
        mask |= atom.mask
    return mask


def independent_parts(monomial: Monomial) -> list[Monomial]:
    """The factors of a monomial, grouped so that no two groups share a source."""
    groups: list[tuple[int, list[tuple[Atom, int]]]] = []
    covered = 0
    for factor in monomial:
        mask, members = factor[0].mask, [factor]
        if mask & covered:
            for group in [group for group in groups if group[0] & factor[0].mask]:
                groups.remove(group)
                mask |= group[0]
                group[1].extend(members)
                members = group[1]
        covered |= mask
        groups.append((mask, members))
    return [monomial] if len(groups) == 1 else [_collected(members) for _, members in groups]


class Algebra:
    """The atoms of every expression that has been asked about."""

    def __init__(self, ring: Ring) -> None:
        self.ring = ring
        self.sources: list[Source] = []
        self.masks: dict[Source, int] = {}
        self._terms: dict[sp.Expr, Term] = {}
        self._atom_count = 0

    def register(self, sources: Iterable[Source]) -> None:
        """Give a bit to each of some sources and their ancestors."""
        for source in ancestors(sources, self.masks):
            mask = 1 << len(self.sources)
            for parent in source.parents:
                mask |= self.masks[parent]
            self.sources.append(source)
            self.masks[source] = mask

    def mask(self, *exprs: sp.Basic) -> int:
        """The sources that some expressions depend on."""
        sources = {variable.source: None for variable in variables_in(*exprs)}
        self.register(sources)
        mask = 0
        for source in sources:
            mask |= self.masks[source]
        return mask

    def sources_in(self, mask: int) -> list[Source]:
        """The sources of a mask, parents first."""
        return [self.sources[bit] for bit, digit in enumerate(f"{mask:b}"[::-1]) if digit == "1"]

    def term(self, expr: sp.Expr) -> Term:
        """An expression as a constant times a monomial."""
        if expr.is_Rational:
            return self.ring.weight(expr), ()
        if expr not in self._terms:
            self._terms[expr] = self._convert(expr)
        return self._terms[expr]

    def terms(self, expr: sp.Expr) -> list[Term]:
        """An expression as a sum of terms."""
        return [self.term(part) for part in sp.Add.make_args(expr)]

    def event(self, event: sp.Basic) -> Monomial:
        """The indicator of an event that is not plainly impossible."""
        return _collected(
            f for part in sp.And.make_args(event) for f in self.term(Indicator(part))[1]
        )

    def _convert(self, expr: sp.Expr) -> Term:
        if expr.is_Mul:
            weight: Weight = 1
            factors: list[tuple[Atom, int]] = []
            for part_weight, monomial in map(self.term, expr.args):
                weight *= part_weight
                factors.extend(monomial)
            return weight, _collected(factors)
        if expr.is_Pow and expr.exp.is_Integer and expr.exp > 0:
            weight, monomial = self.term(expr.base)
            if monomial and expr.exp > MAX_DEGREE:
                raise LimitError(f"A power of {expr.exp} is past the limit of {MAX_DEGREE:,}.")
            if monomial:
                return weight**expr.exp.p, tuple((a, k * expr.exp.p) for a, k in monomial)
        if isinstance(expr, Indicator) and isinstance(expr.args[0], sp.And):
            # Parts of a conjunction may be independent, and each is a small factor.
            parts = [self.term(Indicator(part)) for part in expr.args[0].args]
            if all(monomial for _, monomial in parts):
                return 1, _collected(factor for _, monomial in parts for factor in monomial)
        mask = self.mask(expr)
        if not mask:
            return self.ring.weight(expr), ()
        kind = Kind.SUM if expr.is_Add else Kind.OPAQUE
        if isinstance(expr, RandomVariable):
            kind = Kind.VARIABLE if definition(expr) is None else Kind.DEFINED
        return 1, ((self._atom(kind, mask, expr), 1),)

    def _atom(self, kind: Kind, mask: int, expr: sp.Expr | None) -> Atom:
        self._atom_count += 1
        return Atom(self._atom_count, kind, mask, expr)

    def parts(self, atom: Atom) -> list[Term]:
        """The terms of a sum or of a definition, the latest last."""
        if not atom.terms:
            expr = self.expr(atom)
            terms = self.terms(definition(expr) if atom.kind is Kind.DEFINED else expr)
            atom.terms = sorted(terms, key=lambda term: mask_of(term[1]).bit_length())
        return atom.terms

    def opened(self, atom: Atom, power: int) -> list[Term]:
        """A power of a sum or of a definition, multiplied out by at least one step."""
        terms = self.parts(atom)
        if len(terms) > (_SHORT_SUM if power <= 2 else 2):
            terms = self._chained(terms)
            atom.terms = terms
        result: dict[Monomial, Weight] = {(): 1}
        for _ in range(power):
            previous, result = result, {}
            for left, left_weight in previous.items():
                for right_weight, right in terms:
                    both, weight = times(left, right), left_weight * right_weight
                    result[both] = result[both] + weight if both in result else weight
        return [(weight, monomial) for monomial, weight in result.items()]

    def _chained(self, terms: Sequence[Term]) -> list[Term]:
        """A long sum as its last term plus a shorter sum, so that its powers take linear time."""
        pair = list(terms[:2])
        for term in terms[2:]:
            tail = self._atom(Kind.SUM, mask_of(pair[0][1] + pair[1][1]), None)
            tail.terms = pair
            pair = [(1, ((tail, 1),)), term]
        return pair

    def expr(self, atom: Atom) -> sp.Expr:
        """The expression that an atom stands for."""
        if atom._expr is None:
            listed, tail = [], atom
            while (head := tail.terms[0][1]) and head[0][0].is_tail:
                listed.append(tail.terms[1])
                tail = head[0][0]
            atom._expr = self.total([*listed, *tail.terms])
        return atom._expr

    def product(self, monomial: Monomial) -> sp.Expr:
        """The expression that a monomial stands for."""
        return sp.Mul(*(self.expr(atom) ** power for atom, power in monomial))

    def total(self, terms: Iterable[Term]) -> sp.Expr:
        """The expression that some terms stand for."""
        return sp.Add(*(self.ring.expr(weight) * self.product(m) for weight, m in terms))

    def powers(self, monomial: Monomial) -> list[tuple[sp.Expr, int]]:
        """The factors of a monomial as expressions, which SymPy has not been allowed to cancel."""
        return [(self.expr(atom), power) for atom, power in monomial]
