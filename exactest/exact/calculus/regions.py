"""A region: the points at which some constraints all hold."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.exact.calculus.coordinates import flatness, moving
from exactest.exact.calculus.linear import Constraint, constraint, holds_trivially, is_consistent
from exactest.exact.deadline import check_time
from exactest.exact.values import to_expr
from exactest.exact.zero import is_real, sign

_MAX_BOX_SYMBOLS = 4


class Region(frozenset[Constraint]):
    """A set of constraints that is not known to be contradictory."""

    def given(self, expr: sp.Expr, relation: str) -> Region | None:
        """The part where expr `relation` 0, or None if that is empty."""
        if _has_denominator(expr):
            top, bottom = sp.together(expr).as_numer_denom()
            expr = top * side if (side := self.sign(bottom)) else expr
        return self._given_as_written(expr, relation)

    def _given_as_written(self, expr: sp.Expr, relation: str) -> Region | None:
        item = constraint(expr, relation)
        if relation != ">" and any(moving(unknown) for unknown, _ in item.terms):
            # A wall has no volume, unless parameters flatten it: at a = 0, a*x >= 0 always.
            flat = self.where_identically_zero(expr)
            if relation == "=":
                return flat
            item = item._replace(relation=">") if flat is None else item
        return self.meeting([item])

    def meeting(self, constraints: Iterable[Constraint]) -> Region | None:
        """The part where further constraints hold, or None if that is empty."""
        fresh = [item for item in constraints if item not in self]
        if not all(holds_trivially(item) for item in fresh if not item.terms):
            return None
        fresh = [item for item in fresh if item.terms]
        if not fresh:
            return self
        check_time()
        region = Region([*self, *fresh])
        return region if _is_possible(region.around(fresh)) else None

    def around(self, constraints: Iterable[Constraint]) -> frozenset[Constraint]:
        """The constraints that are linked to some others by shared symbols."""
        symbols = {symbol for item in constraints for symbol in item.symbols}
        while True:
            linked = frozenset(item for item in self if not symbols.isdisjoint(item.symbols))
            reached = {symbol for item in linked for symbol in item.symbols}
            if reached <= symbols:
                return linked
            symbols |= reached

    def signs(self, expr: sp.Expr) -> list[tuple[Region, int]]:
        """Disjoint parts, and the sign of an expression on each. Its poles are left out."""
        if (known := sign(expr)) is not None:
            return [(self, known)]
        product = sp.together(expr) if expr.is_Add and _has_denominator(expr) else expr
        if not (product.is_Mul or product.is_Pow) or _is_linear(product):
            return self.signs_as_written(expr)
        found = [(self, 1)]
        for factor in sp.Mul.make_args(product):
            found = [
                (smaller, so_far * side)
                for part, so_far in found
                for smaller, side in (part._signs_of_factor(factor) if so_far else [(part, 0)])
            ]
        return [(self, found[0][1])] if len(found) == 1 else found

    def _signs_of_factor(self, factor: sp.Expr) -> list[tuple[Region, int]]:
        if not (factor.is_Pow and factor.exp.is_Rational and factor.free_symbols):
            return self.signs_as_written(factor)
        base, exponent = factor.args
        parts = [
            (p, s)
            for p, s in self.signs(base)
            if (s or exponent > 0) and (s >= 0 or exponent.is_Integer)
        ]
        return [(part, side if exponent.is_odd else abs(side)) for part, side in parts]

    def signs_as_written(self, expr: sp.Expr) -> list[tuple[Region, int]]:
        """As `signs`, with one constraint on the whole expression, which is not factored."""
        if (known := sign(expr)) is not None:
            return [(self, known)]
        parts = [(self._given_as_written(side * expr, ">"), side) for side in (1, -1)]
        parts.insert(1, (self.where_identically_zero(expr), 0))
        found = [(region, side) for region, side in parts if region is not None]
        return [(self, found[0][1])] if len(found) == 1 else found

    def where_identically_zero(self, expr: sp.Expr) -> Region | None:
        """The part where an expression is zero, leaving out walls that are known to be thin."""
        item = constraint(expr, "=")
        if not any(moving(unknown) for unknown, _ in item.terms):
            return self.meeting([item])
        coefficients, is_enough = flatness(item.expr)
        needs = [constraint(coefficient, "=") for coefficient in coefficients]
        return self.meeting(needs if is_enough else [*needs, item])

    def sign(self, expr: sp.Expr) -> int | None:
        """The sign that an expression is proved to have throughout."""
        found = {side for _, side in self.signs(expr)}
        return found.pop() if len(found) == 1 else None

    def side(self, expr: sp.Expr) -> int | None:
        """1 if an expression is proved never negative here; -1 if never positive."""
        if expr.is_nonnegative or expr.is_nonpositive:
            return 1 if expr.is_nonnegative else -1
        if expr.is_Mul:
            sides = [self.side(factor) for factor in expr.args]
            return None if None in sides else sp.prod(sides)
        if expr.is_Pow:
            base = self.side(expr.base)
            return 1 if base == 1 or expr.exp.is_even else base if expr.exp.is_odd else None
        if expr.has(sp.I) or isinstance(expr, sp.gamma | sp.factorial | sp.binomial):
            return None if expr.has(sp.I) else self.side(expr.args[0])
        found = {side for _, side in self.signs(expr)} - {0}
        return None if len(found) > 1 else next(iter(found), 1)

    def replaced(self, rule: Mapping[sp.Symbol, sp.Expr]) -> Region | None:
        """The region after a substitution, or None if it is empty."""
        changed = [item for item in self if not item.symbols.isdisjoint(rule)]
        region: Region | None = Region(self.difference(changed))
        for item in changed:
            expr = item.expr.xreplace(rule)
            if region is None or expr.has(sp.nan, sp.zoo):
                return None
            region = region.given(expr, item.relation)
        return region

    def without_implied(self, facts: Region) -> Region:
        """The constraints that do not follow from the others and from some facts."""
        kept = set(self) - facts
        for item in in_fixed_order(kept)[::-1]:
            others = Region([*facts, *(kept - {item})])
            if all(others.meeting([opposite]) is None for opposite in item.negations()):
                kept.remove(item)
        return Region(kept)

    def as_event(self) -> Boolean:
        """The region as a SymPy condition."""
        return sp.And(*(item.as_event() for item in self))


def _has_denominator(expr: sp.Expr) -> bool:
    factors = (factor for term in sp.Add.make_args(expr) for factor in sp.Mul.make_args(term))
    return any(f.is_Pow and f.exp.is_negative and f.base.free_symbols for f in factors)


def _is_linear(product: sp.Expr) -> bool:
    return bool(product.as_coeff_Mul()[1].is_Symbol)


def in_fixed_order(constraints: Iterable[Constraint]) -> list[Constraint]:
    """Constraints in an order that does not change from run to run."""
    return sorted(constraints, key=lambda item: (sp.default_sort_key(item.expr), item.relation))


@lru_cache(maxsize=16384)
def _is_possible(constraints: frozenset[Constraint]) -> bool:
    if not is_consistent(constraints):
        return False
    curved = [item for item in constraints if not all(u.is_Symbol for u, _ in item.terms)]
    if not curved:
        return True
    for fixing in in_fixed_order(item for item in constraints if item.relation == "="):
        symbol, slope = fixing.terms[0]
        if fixing not in curved:
            # With a = b, a**2 > b**2 is plainly false.
            rule = {symbol: symbol - fixing.expr / to_expr(slope)}
            return _is_possible_with(rule, constraints - {fixing})
    return not any(_fails_on_box(item, constraints) for item in curved)


def _is_possible_with(rule: Mapping[sp.Symbol, sp.Expr], constraints: Iterable[Constraint]) -> bool:
    exprs = [(item.expr.xreplace(rule), item.relation) for item in constraints]
    items = [constraint(*pair) for pair in exprs if is_real(pair[0])]
    is_plainly_false = not all(holds_trivially(item) for item in items if not item.terms)
    return not is_plainly_false and _is_possible(frozenset(item for item in items if item.terms))


def _fails_on_box(item: Constraint, constraints: frozenset[Constraint]) -> bool:
    """Whether a nonlinear constraint fails wherever each symbol is within its own bounds."""
    if len(item.symbols) > _MAX_BOX_SYMBOLS:
        return False
    charts = [item.expr]
    for symbol in item.symbols:
        charts = [
            expr.xreplace({symbol: c}) for expr in charts for c in _charts(symbol, constraints)
        ]
    for expr in charts:
        top, bottom = sp.together(expr).as_numer_denom()
        if not (top * bottom).is_polynomial() and not bottom.is_positive:
            return False
        signed = sp.expand(top if bottom.is_positive else top * bottom)
        is_excluded = signed.is_nonpositive if item.relation == ">" else signed.is_negative
        if not (is_excluded or (item.relation == "=" and signed.is_positive)):
            return False
    return True


def _charts(symbol: sp.Symbol, constraints: frozenset[Constraint]) -> Iterator[sp.Expr]:
    """Expressions in a positive dummy that together cover a symbol's range."""
    ends: dict[int, list[tuple[sp.Expr, bool]]] = {1: [], -1: []}
    if symbol.is_nonnegative:
        ends[1].append(
            (
                sp.S(int(bool(symbol.is_integer and symbol.is_positive))),
                not symbol.is_positive or bool(symbol.is_integer),
            )
        )
    for item in constraints:
        if len(item.terms) == 1 and item.terms[0][0] == symbol and item.relation != "=":
            slope = to_expr(item.terms[0][1])
            end = -to_expr(item.constant) / slope
            ends[1 if slope > 0 else -1].append((end, item.relation == ">="))
    low = max(ends[1], key=lambda end: (end[0], not end[1]), default=None)
    high = min(ends[-1], default=None)
    t = sp.Dummy(positive=True)
    if low and high:
        yield (low[0] + high[0] * t) / (1 + t)
    else:
        yield low[0] + t if low else high[0] - t if high else symbol
    yield from (end[0] for end in (low, high) if end and end[1])
