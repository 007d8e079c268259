"""Constraints as linear forms, and whether a set of them can hold at once."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.exact.calculus.coordinates import with_floors
from exactest.exact.values import Value, is_rational, to_expr, to_value
from exactest.exact.zero import compare

# Fourier-Motzkin elimination can square the count at each step. Past this, a set is let stand.
_MAX_ROWS = 400
RELATIONS = {">": sp.Gt, ">=": sp.Ge, "=": sp.Eq}


class Constraint(NamedTuple):
    """terms + constant `relation` 0. Each product or function of symbols is one unknown."""

    terms: tuple[tuple[sp.Expr, Value], ...]
    constant: Value
    relation: str

    @property
    def expr(self) -> sp.Expr:
        """The left side."""
        return sp.Add(to_expr(self.constant), *(to_expr(c) * unknown for unknown, c in self.terms))

    @property
    def symbols(self) -> frozenset[sp.Symbol]:
        """The symbols in it."""
        return _symbols(self.terms)

    def negations(self) -> list[Constraint]:
        """Disjoint constraints, one of which holds exactly where this one fails."""
        below = constraint(-self.expr, ">=" if self.relation == ">" else ">")
        return [below, constraint(self.expr, ">")] if self.relation == "=" else [below]

    def as_event(self) -> Boolean:
        """The constraint as a person writes it: a < 3 and not 3 - a > 0."""
        scale = abs(to_expr(self.terms[0][1])) if len(self.terms) == 1 else 1
        parts = [to_expr(c) / scale * unknown for unknown, c in self.terms]
        left = sp.Add(*(part for part in parts if not part.could_extract_minus_sign()))
        right = left - sp.Add(*parts) - to_expr(self.constant) / scale
        if left == 0:
            constant = to_expr(self.constant) / scale
            return RELATIONS[self.relation](constant, right + constant).reversed
        return RELATIONS[self.relation](left, right)


@lru_cache(maxsize=8192)
def _symbols(terms: Any) -> frozenset[sp.Symbol]:
    return frozenset(symbol for unknown, _ in terms for symbol in unknown.free_symbols)


@lru_cache(maxsize=8192)
def constraint(expr: sp.Expr, relation: str) -> Constraint:
    """expr `relation` 0, scaled to whole coefficients; on whole unknowns, made tight."""
    sums: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    expanded = with_floors(expr).expand(power_exp=False, power_base=False, log=False, deep=False)
    for term in sp.Add.make_args(sp.expand_mul(expanded)):
        number, unknown = (
            term.as_independent(*term.free_symbols) if term.free_symbols else (term, 1)
        )
        sums[unknown] += number
    constant = to_value(sums.pop(1, sp.S.Zero))
    unknowns = sorted(sums, key=sp.default_sort_key)
    terms = [(u, to_value(sums[u])) for u in unknowns if compare(to_value(sums[u]), 0)]
    if terms and all(is_rational(c) for _, c in terms):
        top = math.gcd(*(c.numerator for _, c in terms))
        scale = Fraction(math.lcm(*(c.denominator for _, c in terms)), top)
        scale = -scale if relation == "=" and terms[0][1] < 0 else scale
        terms, constant = [(u, to_value(c * scale)) for u, c in terms], to_value(constant * scale)
        if all(unknown.is_integer for unknown, _ in terms):
            return _tightened(tuple(terms), constant, relation)
    return Constraint(tuple(terms), constant, relation)


def _tightened(terms: Any, constant: Value, relation: str) -> Constraint:
    if relation == "=":
        return Constraint(terms, constant, "=") if type(constant) is int else Constraint((), 1, "=")
    whole = sp.ceiling(to_expr(constant)) - 1 if relation == ">" else sp.floor(to_expr(constant))
    return Constraint(terms, to_value(whole), ">=")


def holds_trivially(item: Constraint) -> bool:
    """Whether a constraint without unknowns is true."""
    order = compare(item.constant, 0)
    return (
        order == 0 if item.relation == "=" else order == 1 or (order == 0 and item.relation == ">=")
    )


Row = tuple[dict[int, Value], Value, bool]


def is_consistent(constraints: Iterable[Constraint]) -> bool:
    """False if the constraints are proved to contradict each other or the symbols' assumptions."""
    listed = list(constraints)
    listed += [item for u in {u for each in listed for u, _ in each.terms} for item in _implied(u)]
    numbers: dict[sp.Expr, int] = {}
    rows = [row for item in listed for row in _rows(item, numbers)]
    while len(rows) <= _MAX_ROWS:
        sides: dict[int, tuple[list[Row], list[Row]]] = defaultdict(lambda: ([], []))
        for row in rows:
            terms, constant, is_strict = row
            if not terms and not holds_trivially(
                Constraint((), constant, ">" if is_strict else ">=")
            ):
                return False
            for unknown, coefficient in terms.items():
                sides[unknown][
                    coefficient > 0 if type(coefficient) is int else compare(coefficient, 0) == 1
                ].append(row)
        if not sides:
            break
        unknown = min(sides, key=lambda u: len(sides[u][0]) * len(sides[u][1]))
        uppers, lowers = sides[unknown]
        rows = [row for row in rows if row[0] and unknown not in row[0]]
        rows += [_combined(lower, upper, unknown) for lower in lowers for upper in uppers]
        if len(lowers) > 1 and len(uppers) > 1:
            rows = list({(frozenset(row[0].items()), *row[1:]): row for row in rows}.values())
    return True


def _rows(item: Constraint, numbers: dict[sp.Expr, int]) -> Iterator[Row]:
    """Inequalities, with unknowns numbered: small integers hash faster than expressions."""
    terms = {numbers.setdefault(unknown, len(numbers)): c for unknown, c in item.terms}
    yield terms, item.constant, item.relation == ">"
    if item.relation == "=":
        yield {unknown: -c for unknown, c in terms.items()}, -item.constant, False


@lru_cache(maxsize=4096)
def _implied(unknown: sp.Expr) -> tuple[Constraint, ...]:
    found = []
    if unknown.is_nonnegative or (unknown.is_Pow and abs(unknown.exp) == sp.S.Half):
        found.append(constraint(unknown, ">" if unknown.is_positive else ">="))
    if unknown.is_nonpositive:
        found.append(constraint(-unknown, ">" if unknown.is_negative else ">="))
    if isinstance(unknown, sp.asin):
        found += [constraint(sp.pi / 2 + side * unknown, ">=") for side in (1, -1)]
    if isinstance(unknown, sp.floor | sp.ceiling):
        gap = (unknown.args[0] - unknown) * (1 if isinstance(unknown, sp.floor) else -1)
        found += [constraint(gap, ">="), constraint(1 - gap, ">")]
        found += [item for symbol in unknown.free_symbols for item in _implied(symbol)]
    return tuple(found)


def _combined(lower: Row, upper: Row, unknown: int) -> Row:
    up, down = -upper[0][unknown], lower[0][unknown]
    terms = {}
    for other in lower[0].keys() | upper[0].keys():
        total = to_value(lower[0].get(other, 0) * up + upper[0].get(other, 0) * down)
        if total != 0 and other != unknown and (type(total) is int or compare(total, 0)):
            terms[other] = total
    return terms, to_value(lower[1] * up + upper[1] * down), lower[2] or upper[2]
