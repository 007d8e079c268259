"""Estimates that may be any function of the observations: the posterior mean and mode."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.engine import bayes
from exactest.engine.conditional import conditional_mean
from exactest.engine.integrands import JUMPING
from exactest.engine.measure import Measure
from exactest.engine.modes import conditional_mode
from exactest.engine.posterior import Conditional, Route, sorted_keys
from exactest.engine.ranges import inlined
from exactest.engine.support import Support
from exactest.errors import NullEventError, QueryError
from exactest.exact.calculus.pieces import finished
from exactest.exact.forms import length, tidy
from exactest.exact.lookup import Lookup
from exactest.exact.printing import brief
from exactest.exact.values import to_expr
from exactest.hilbert.context import Context, Matrix, answer, symmetric
from exactest.hilbert.estimate import Estimate
from exactest.hilbert.results import Table
from exactest.model.variable import is_random

_MAX_FOLDED = 2


@dataclass(frozen=True, eq=False, repr=False)
class PosteriorEstimate(Estimate):
    """An estimate that is read off the posterior law, and so exists only where that does."""

    @cached_property
    def conditionals(self) -> tuple[Conditional, ...]:
        """The record for each entry of the target."""
        with self.context.query([*self.target.entries, *self.observations]) as measure:
            found = self._conditionals(measure)
            provisos = tuple(measure.engine.provisos)
        return tuple(each._replace(conditions=each.conditions + provisos) for each in found)

    def _conditionals(self, measure: Measure) -> Sequence[Conditional]:
        raise NotImplementedError

    @cached_property
    def formulas(self) -> tuple[sp.Expr, ...]:
        return tuple(readable(each.formula, self.placeholders) for each in self.conditionals)

    @cached_property
    def conditions(self) -> tuple[Boolean, ...]:
        listed = (each.pivots + each.conditions for each in self.conditionals)
        return tuple(dict.fromkeys(condition for each in listed for condition in each))

    @cached_property
    def table(self) -> Table:
        """The estimate at each value that can be observed; at tuples, for several observations."""
        with self.context.query(self.observations) as measure:
            keys = sorted_keys(measure.distribution(self.observations))
        entries = []
        for key in keys:
            values = tuple(map(to_expr, key))
            estimate = self.target.like(map(finished, self._at(values)))
            entries.append((values[0] if len(values) == 1 else values, estimate))
        return Table(entries, ("observed", "estimate"), self.observations)

    def update(self, observation: Any) -> Self:
        """The estimate after one more observation, or several. Unlike an LLSE, it starts afresh."""
        return self._observing(observation).computed()

    def predict(self, new_target: Any) -> Self:
        """The estimate of another target from the same observations."""
        return self._aiming_at(new_target).computed()

    @cached_property
    def _support(self) -> Support:
        with self.context.query(self.observations) as measure:
            return Support(measure, self.observations)

    def _check_possible(self, values: Sequence[sp.Expr]) -> None:
        support = self._support
        with self.context.query():
            if not support.holds(values):
                pairs = zip(self.observations, values, strict=True)
                seen = ", ".join(f"{brief(each)} = {brief(value)}" for each, value in pairs)
                raise NullEventError(
                    f"{seen} cannot occur, so there is no estimate there. Choose a value that can."
                )

    def _at(self, values: Sequence[sp.Expr]) -> Iterable[sp.Expr]:
        if not (all(value.is_number for value in values) and self._may_be_exceptional(values)):
            return super()._at(values)
        seen = sp.And(self.context.event, *map(sp.Eq, self.observations, values))
        return replace(self, context=Context(seen), observations=()).formulas

    def _may_be_exceptional(self, values: Sequence[sp.Expr]) -> bool:
        """Bayes' rule is right almost surely, but perhaps not at a jump or at an edge."""
        if not any(each.route is Route.BAYES for each in self.conditionals):
            return False
        if any(inlined(each).has(*JUMPING) for each in self.target.entries):
            return True
        # Parameters decide which of two pieces owns the edge between them.
        rule, formulas = dict(zip(self.placeholders, values, strict=True)), sp.Tuple(*self.formulas)
        edges = formulas.atoms(sp.Ge, sp.Le) if formulas.free_symbols - rule.keys() else ()
        return any((edge.lhs - edge.rhs).xreplace(rule) == 0 for edge in edges)

    def _lines(self, as_latex: bool) -> list[str]:
        first, *rest = super()._lines(as_latex)
        if not any(formula.has(Lookup) for formula in self.formulas):
            return [first, *rest]
        heading = self.heading(as_latex)
        if as_latex:
            return [heading + ":", self.table._repr_latex_().strip("$"), *rest]
        return [f"{heading} = {self.table!r}", *rest]


@dataclass(frozen=True, eq=False, repr=False)
class MmseEstimate(PosteriorEstimate):
    """The conditional expectation: no function of the observations has a smaller error."""

    symbol = "E"

    def _conditionals(self, measure: Measure) -> Sequence[Conditional]:
        return [conditional_mean(measure, each, self.observations) for each in self.target.entries]

    def _errors(self) -> Matrix:
        targets = self.target.entries
        # A function of anything but a variable without parents needs the observations' own law.
        pairs = zip(self.placeholders, self.observations, strict=True)
        derived = [
            slot
            for slot, each in pairs
            if not each.is_Symbol or not is_random(each) or each.source.parents
        ]

        def entry(i: int, j: int) -> sp.Expr:
            product = self.formulas[i] * self.formulas[j]
            explained = None
            if derived and not product.is_polynomial(*derived):
                explained = bayes.mean_over_observed(self.conditionals[i], product)
            if explained is None:
                explained = measure.inner(self.estimates[i], self.estimates[j])
            return answer(measure, measure.inner(targets[i], targets[j]) - explained)

        with self.context.query([*targets, *self.observations]) as measure:
            return symmetric(range(len(targets)), entry)

    @cached_property
    def matrix(self) -> sp.ImmutableMatrix:
        """A in AY + b, if the estimate has that form."""
        rows = [_affine(formula, self.placeholders) for formula in self.formulas]
        if any(row is None for row in rows):
            raise QueryError("This estimate is not of the form AY + b. Use `expr`, or llse.")
        return sp.ImmutableMatrix([row[1:] for row in rows if row])

    @cached_property
    def coefficients(self) -> Table:
        """1 and each observation, with its coefficient, if the estimate is of the form AY + b."""
        columns = (self.target.like(self.matrix[:, place]) for place in range(self.matrix.cols))
        terms = map(self.context.outward, self.observations)
        return Table(
            [(sp.S.One, self.intercept), *zip(terms, columns, strict=True)], ("term", "coefficient")
        )

    @cached_property
    def intercept(self) -> Any:
        """b in AY + b, if the estimate has that form."""
        self.matrix  # noqa: B018
        zeros = dict.fromkeys(self.placeholders, sp.S.Zero)
        return self.target.like(formula.xreplace(zeros) for formula in self.formulas)


@dataclass(frozen=True, eq=False, repr=False)
class MapEstimate(PosteriorEstimate):
    """The most probable value given the observations; the smallest, if several tie."""

    symbol = "MAP"

    def _conditionals(self, measure: Measure) -> Sequence[Conditional]:
        return conditional_mode(measure, self.target.entries, self.observations)

    def _errors(self) -> Matrix:
        residuals = [t - e for t, e in zip(self.target.entries, self.estimates, strict=True)]
        with self.context.query([*self.target.entries, *self.observations]) as measure:
            return symmetric(residuals, lambda a, b: answer(measure, measure.inner(a, b)))


def readable(formula: sp.Expr, placeholders: Sequence[sp.Dummy]) -> sp.Expr:
    """A formula as a person writes it: a line term by term, and anything else factored."""
    if formula.free_symbols.isdisjoint(placeholders):
        return finished(formula)
    line = _affine(formula, placeholders) if len(placeholders) > 1 else None
    if line is None:
        return _tidied_by_cases(formula)
    return sp.Add(*(c * slot for c, slot in zip(line, (1, *placeholders), strict=True)))


def _tidied_by_cases(formula: sp.Expr) -> sp.Expr:
    """Tidied; and where that is shorter, with the rest taken into the cases of a `Piecewise`."""
    whole = tidy(formula)
    if whole.is_Piecewise or not 0 < len(whole.atoms(sp.Piecewise)) <= _MAX_FOLDED:
        return whole
    folded = sp.piecewise_fold(whole)
    if not folded.is_Piecewise:
        return whole
    return min(whole, sp.Piecewise(*((tidy(v), when) for v, when in folded.args)), key=length)


def _affine(formula: sp.Expr, placeholders: Sequence[sp.Dummy]) -> list[sp.Expr] | None:
    """The intercept and the slopes, if a formula is affine."""
    places = {slot: place for place, slot in enumerate(placeholders, 1)}
    parts: list[list[sp.Expr]] = [[] for _ in range(len(places) + 1)]
    pending = [(sp.S.One, formula)]
    while pending:
        scale, expr = pending.pop()
        inside = expr.free_symbols & places.keys()
        fixed, varying = expr.as_independent(*inside, as_Add=False) if inside else (expr, sp.S.One)
        if varying.is_Add:
            pending += [(scale * fixed, term) for term in varying.args]
        elif varying is sp.S.One or varying in places:
            parts[places.get(varying, 0)].append(scale * fixed)
        else:
            return None
    return [finished(sp.Add(*terms)) for terms in parts]
