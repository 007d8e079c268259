"""The moment route: remove the latest variable by its conditional moments, or open a sum."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import sympy as sp

from exactest.engine.algebra import Algebra, Atom, Kind, Monomial, Term, times
from exactest.engine.steps import Rule, Step
from exactest.exact.values import to_expr
from exactest.model.variable import Source, variables_in

# Summing a variable out by hand pays only while its values are few.
_MAX_SUMMED_OUT = 30


class Tower:
    """Steps that need no joint table."""

    def __init__(self, algebra: Algebra) -> None:
        self._algebra = algebra
        self._moments: dict[Any, list[Term] | None] = {}

    def step(self, monomial: Monomial, held: int = 0) -> Step | None:
        """One step, or None. The sources in `held` stay, as do those that a function depends on."""
        for atom, _ in monomial:
            if atom.kind is Kind.OPAQUE:
                held |= atom.mask
        for atom, power in sorted(monomial, key=lambda factor: factor[0].rank, reverse=True):
            if not atom.mask & ~held:
                continue
            if atom.kind is not Kind.VARIABLE:
                return self.opening(monomial, atom, power)
            drawn = tuple(f for f in monomial if f[0].source is atom.source)
            if (moment := self.moment(drawn)) is not None:
                rest = tuple(f for f in monomial if f[0].source is not atom.source)
                return Step(Rule.MOMENT, _scaled(moment, rest), subject=atom)
            held |= atom.mask
        return None

    def opening(self, monomial: Monomial, atom: Atom, power: int) -> Step:
        """The step that multiplies out one sum or definition."""
        rest = tuple(factor for factor in monomial if factor[0] is not atom)
        terms = [(weight, times(part, rest)) for weight, part in self._algebra.opened(atom, power)]
        return Step(Rule.LINEARITY, terms, subject=atom)

    def moment(self, drawn: Monomial) -> list[Term] | None:
        """The mean of a product of components of one draw, given its parents."""
        source = drawn[0][0].source
        powers = {self._algebra.expr(atom).component: power for atom, power in drawn}
        key = (source.law_digest, *powers.items())
        if key not in self._moments:
            moment = source.law.joint_moment(powers)
            self._moments[key] = None if moment is None else self._algebra.terms(sp.sympify(moment))
        return self._moments[key]

    def summing_out(self, monomial: Monomial) -> Step | None:
        """Sum over the latest variable by itself, so that a long sum beside it stays whole."""
        if all(atom.kind is not Kind.OPAQUE for atom, _ in monomial):
            return None
        top = max((atom for atom, _ in monomial), key=lambda atom: atom.rank)
        bit = 1 << (top.rank[0] - 1)
        inside = tuple(factor for factor in monomial if factor[0].mask & bit)
        rest = tuple(factor for factor in monomial if not factor[0].mask & bit)
        if not any(atom.is_tail for atom, _ in rest) or top.kind > Kind.VARIABLE:
            return None
        if all(atom.kind is Kind.VARIABLE for atom, _ in inside):
            return None
        function = self._algebra.product(inside)
        variable, *others = variables_in(*(self._algebra.expr(atom) for atom, _ in inside))
        if others or not _has_few_values(variable.source):
            return None
        outcomes = variable.source.law.outcomes([variable.component])
        try:
            parts = [to_expr(p) * function.xreplace({variable: to_expr(v)}) for (v,), p in outcomes]
        except (TypeError, ValueError, ZeroDivisionError):
            return None  # It has no value at some outcome, which then has probability zero.
        if any(part.has(sp.nan, sp.zoo) for part in parts):
            return None
        return Step(
            Rule.SUMMED_OUT, _scaled(self._algebra.terms(sp.Add(*parts)), rest), subject=top
        )


def _has_few_values(source: Source) -> bool:
    count = source.law.outcome_count((0,))
    return bool(source.parents and count.is_Integer and 1 < count <= _MAX_SUMMED_OUT)


def _scaled(terms: Iterable[Term], rest: Monomial) -> list[Term]:
    return [(weight, times(part, rest)) for weight, part in terms if weight]
