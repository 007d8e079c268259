"""Keeping a conditional mean of zero from hiding an expectation that does not exist."""

from __future__ import annotations

import sympy as sp

from exactest.engine.algebra import Algebra, Kind, Monomial, Term, mask_of, times
from exactest.engine.network import Network
from exactest.engine.ranges import lowest
from exactest.engine.steps import Rule, Step
from exactest.engine.tower import Tower
from exactest.exact.functions import Indicator, Largest
from exactest.model.variable import Source, variables_in

_KEEPS_GROWTH = (sp.Add, sp.Mul, sp.Abs, sp.Max, sp.Min, Largest, sp.floor, sp.ceiling)


class Tails:
    """Which sources can be listed, and which are sure to have every moment."""

    def __init__(self, algebra: Algebra, network: Network, tower: Tower) -> None:
        self._algebra, self._network, self._tower = algebra, network, tower
        self._seen = self._unlisted = 0
        self._weighed = self._heavy = 0

    def is_listable(self, mask: int) -> bool:
        """Whether every source in a mask has a table."""
        for source in self._algebra.sources_in(mask & ~self._seen):
            if self._network.outcome_bound(source) is None:
                self._unlisted |= self._bit(source)
        self._seen |= mask
        return not mask & self._unlisted

    def is_light(self, monomial: Monomial) -> bool:
        """Whether a monomial is plainly integrable."""
        mask = mask_of(monomial)
        for source in self._algebra.sources_in(mask & ~self._weighed):
            if not self._is_light_given_parents(source):
                self._heavy |= self._bit(source)
        self._weighed |= mask
        return not mask & self._heavy and all(
            atom.kind is Kind.VARIABLE or self._grows_slowly(self._algebra.expr(atom))
            for atom, _ in monomial
            if not atom.is_tail
        )

    def _bit(self, source: Source) -> int:
        return 1 << (self._algebra.masks[source].bit_length() - 1)

    def _is_light_given_parents(self, source: Source) -> bool:
        law = source.law
        if not source.parents:
            return law.has_every_moment
        if self._is_finite(*source.inputs):
            return law.has_every_moment
        square = law.joint_moment({0: 2}) if len(source.names) == 1 else None
        exprs = law.parameters if square is None else [sp.sympify(square)]
        return law.has_every_moment and all(map(self._grows_slowly, exprs))

    def _grows_slowly(self, expr: sp.Basic) -> bool:
        """Whether an expression is bounded by a polynomial in its variables."""
        if not expr.args or isinstance(expr, Indicator | sp.sin | sp.cos | sp.sign | sp.erf):
            return True
        if expr.is_Piecewise:
            return all(self._grows_slowly(value) for value, _ in expr.args)
        if isinstance(expr, _KEEPS_GROWTH):
            return all(map(self._grows_slowly, expr.args))
        if expr.is_Pow and expr.exp.is_Rational and expr.exp > 0:
            return self._grows_slowly(expr.base)
        return self._is_finite(expr)

    def _is_finite(self, *exprs: sp.Basic) -> bool:
        """Whether there are finitely many outcomes, though perhaps a symbolic number of them."""
        mask = self._algebra.mask(*exprs)
        unlisted = () if self.is_listable(mask) else self._algebra.sources_in(mask & self._unlisted)
        return all(source.law.outcome_count((0,)) is not sp.oo for source in unlisted)

    def guarded(self, monomial: Monomial, step: Step) -> Step:
        """The step, with the means that must be finite if it has cancelled signs."""
        atom = step.subject
        if step.rule is not Rule.MOMENT or atom is None or not atom.source.parents:
            return step
        drawn = tuple(factor for factor in monomial if factor[0].source is atom.source)
        law = atom.source.law
        if all(power % 2 == 0 for _, power in drawn) or self.is_light(monomial):
            return step
        if lowest(law).is_nonnegative:
            return step
        rest = tuple(factor for factor in monomial if factor[0].source is not atom.source)
        square = self._tower.moment(tuple((each, 2 * power) for each, power in drawn))
        return step._replace(checks=[times(m, rest) for _, m in self._roots(square or [(1, ())])])

    def _roots(self, square: list[Term]) -> list[Term]:
        """Terms whose sum bounds E|X|, since that is at most the root of E[X**2]."""
        terms = sp.Add.make_args(sp.expand(self._algebra.total(square), power_base=False))
        roots = []
        for term in terms:
            factors = (factor.as_base_exp() for factor in sp.Mul.make_args(term))
            halves = [self._half(base, k) for base, k in factors if variables_in(base, k)]
            roots.append(self._algebra.term(sp.Mul(*halves)))
        return roots

    def _half(self, base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        """A root of base**exponent, up to a sign that its own mean is checked for."""
        if exponent.is_even:
            return base ** (exponent / 2)
        if exponent.is_Integer and exponent > 0 and self.is_light(self._algebra.term(base)[1]):
            return 1 + base ** (exponent + 1)  # Larger, but a polynomial.
        return sp.Abs(base) ** (exponent / 2)
