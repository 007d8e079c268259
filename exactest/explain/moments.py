"""E[...], cov(...), L[... | ...] and the like, as formulas that the engine evaluates."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.engine.measure import Measure
from exactest.engine.modes import conditional_mode
from exactest.exact.calculus.pieces import finished
from exactest.exact.functions import Indicator
from exactest.exact.projection import project
from exactest.exact.radicals import root
from exactest.exact.values import to_expr
from exactest.explain.formula import Exact, Formula, Rank, listed
from exactest.explain.judge import Judge, in_observations, plain
from exactest.explain.matrices import Grid
from exactest.explain.styles import Style


@dataclass(frozen=True, repr=False)
class Moment(Formula):
    """An operator on scalars or columns, given some observations and an event."""

    operands: tuple[Formula, ...]
    given: tuple[sp.Expr, ...] = ()
    event: Boolean = sp.true

    def inside(self, style: Style, shown: Sequence[Any] | None = None) -> str:
        """What stands between the brackets."""
        conditions = [listed(part, style) for part in (self.given, _conjuncts(self.event)) if part]
        bar = style.given + "; ".join(conditions) if conditions else ""
        return listed(self.operands if shown is None else shown, style) + bar

    def value(self, judge: Judge) -> Any:
        if self not in judge.values:
            operands = [operand.value(judge) for operand in self.operands]
            columns = [list(each) if each.is_Matrix else [each] for each in operands]
            entries = (_guarded(entry) for column in columns for entry in column)
            measure = judge.measure(self.event, [*entries, *self.given])
            rows = [[plain(entry) for entry in row] for row in self.rows(judge, measure, *columns)]
            is_scalar = len(rows) == len(rows[0]) == 1
            judge.values[self] = rows[0][0] if is_scalar else sp.ImmutableMatrix(rows)
        return judge.values[self]

    @abstractmethod
    def rows(self, judge: Judge, measure: Measure, *columns: list[sp.Expr]) -> list[list[sp.Expr]]:
        """The value as a matrix, from the entries of each operand."""


def _guarded(entry: sp.Expr) -> sp.Expr:
    """What is multiplied by an indicator needs a value only on its event."""
    events, rest = sp.sift(sp.Mul.make_args(entry), lambda f: isinstance(f, Indicator), binary=True)
    if not events or sp.Mul(*rest).is_polynomial():
        return entry
    return sp.Piecewise((sp.Mul(*rest), sp.And(*(each.args[0] for each in events))), (0, True))


def _entries(targets: Formula) -> list[Any]:
    """The targets of an estimate read better as a list than as a column."""
    return [entry for (entry,) in targets.rows] if isinstance(targets, Grid) else [targets]


def _conjuncts(event: Boolean) -> list[Boolean]:
    return [] if event is sp.true else sorted(sp.And.make_args(event), key=sp.default_sort_key)


class Mean(Moment):
    """E[X], or P(A) if X is the indicator of A."""

    def written(self, style: Style) -> str:
        (operand,) = self.operands
        factors = sp.Mul.make_args(operand.expr) if isinstance(operand, Exact) else ()
        if factors and all(isinstance(factor, Indicator) for factor in factors):
            events = [part for factor in factors for part in _conjuncts(factor.args[0])]
            return style.operator("P", self.inside(style, events))
        return style.operator("E", self.inside(style))

    def value(self, judge: Judge) -> Any:
        means = super().value(judge)
        return means.reshape(*self.operands[0].value(judge).shape) if means.is_Matrix else means

    def rows(self, judge: Judge, measure: Measure, *columns: list[sp.Expr]) -> list[list[sp.Expr]]:
        return [[judge.mean(measure, entry, self.given)] for entry in columns[0]]


class Covariance(Moment):
    """cov(X, Y), or var(X) with one operand."""

    def written(self, style: Style) -> str:
        return style.function("cov" if len(self.operands) > 1 else "var", self.inside(style))

    def rows(self, judge: Judge, measure: Measure, *columns: list[sp.Expr]) -> list[list[sp.Expr]]:
        return [[self._entry(judge, measure, a, b) for b in columns[-1]] for a in columns[0]]

    def _entry(self, judge: Judge, measure: Measure, left: sp.Expr, right: sp.Expr) -> sp.Expr:
        if not self.given:
            return finished(measure.covariance(left, right))
        a, b, both = (judge.mean(measure, e, self.given) for e in (left, right, left * right))
        return both - a * b


class Inner(Moment):
    """<X, Y>, or the squared norm with one operand. The event is that of the whole space."""

    @property
    def rank(self) -> Rank:  # type: ignore[override]
        return Rank.ATOM if len(self.operands) > 1 else Rank.POWER

    def written(self, style: Style) -> str:
        if len(self.operands) > 1:
            return style.brackets(listed(self.operands, style), "<>")
        return style.power(style.brackets(self.operands[0].written(style), "||"), "2")

    def rows(self, judge: Judge, measure: Measure, *columns: list[sp.Expr]) -> list[list[sp.Expr]]:
        return [[finished(sp.Add(*map(measure.inner, columns[0], columns[-1])))]]


@dataclass(frozen=True, repr=False)
class Norm(Formula):
    """The length of a variable."""

    square: Inner

    def written(self, style: Style) -> str:
        return style.brackets(self.square.operands[0].written(style), "||")

    def value(self, judge: Judge) -> Any:
        return root(self.square.value(judge))


@dataclass(frozen=True, repr=False)
class Projected(Moment):
    """L[X | Y] and its kin: the projection on some terms, and on 1 unless it is a "proj"."""

    symbol: str = "L"
    terms: tuple[sp.Expr, ...] | None = None
    """The functions of the observations that span the space, if not the observations alone."""

    def written(self, style: Style) -> str:
        return style.operator(self.symbol, self.inside(style, _entries(self.operands[0])))

    def rows(self, judge: Judge, measure: Measure, *columns: list[sp.Expr]) -> list[list[sp.Expr]]:
        # With 1 as a term and raw moments, this is not the route that found the estimate.
        terms = [sp.S.One] * (self.symbol != "proj")
        terms += self.given if self.terms is None else self.terms
        gram = [[measure.inner(a, b) for b in terms] for a in terms]
        cross = [[measure.inner(target, term) for term in terms] for target in columns[0]]
        return [[sp.Add(*map(sp.Mul, row, terms))] for row in project(gram, cross).coefficients]


class Mode(Moment):
    """MAP[X | Y]."""

    def written(self, style: Style) -> str:
        return style.operator("MAP", self.inside(style, _entries(self.operands[0])))

    def rows(self, judge: Judge, measure: Measure, *columns: list[sp.Expr]) -> list[list[sp.Expr]]:
        found = conditional_mode(measure, columns[0], self.given)
        return [[in_observations(each, self.given)] for each in found]


def taking(exprs: Sequence[sp.Expr], values: Sequence[Any]) -> Boolean:
    """The event that some expressions take some values."""
    pairs = zip(exprs, values, strict=True)
    return sp.And(*(sp.Eq(expr, to_expr(value), evaluate=False) for expr, value in pairs))
