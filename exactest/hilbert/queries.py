"""Means, probabilities, variances and tables, given events or variables."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.engine import posterior
from exactest.engine.conditional import conditional_mean
from exactest.engine.measure import Measure
from exactest.engine.support import function_of, placeholders_for
from exactest.errors import UndecidableError, UndefinedError
from exactest.exact.calculus.pieces import finished, is_always_zero
from exactest.exact.forms import tidy
from exactest.exact.functions import Indicator, Provided
from exactest.exact.lookup import Lookup
from exactest.exact.printing import brief
from exactest.exact.values import to_expr
from exactest.hilbert.arguments import Operand, read_operand, split_given
from exactest.hilbert.context import Context, answer, symmetric
from exactest.hilbert.nonlinear import readable
from exactest.hilbert.results import Distribution
from exactest.hilbert.space import cosine, nonzero_variance
from exactest.model.events import read_event


class _Given:
    """Moments given observations, as formulas; with no observations, as the measure has them."""

    def __init__(self, measure: Measure, observations: Sequence[sp.Expr]) -> None:
        self.measure, self.observations = measure, observations
        self.slots = placeholders_for(observations)
        self._conditions: list[Boolean] = []
        """What the means that were found since the last answer need."""

    def mean(self, expr: sp.Expr) -> sp.Expr:
        if not self.observations:
            return self.measure.mean(expr)
        found = conditional_mean(self.measure, expr, self.observations)
        self._conditions += found.conditions
        return found.formula

    def covariance(self, left: sp.Expr, right: sp.Expr) -> sp.Expr:
        if not self.observations:
            return self.measure.covariance(left, right)
        mean = self.mean(left)
        return self.mean(left * right) - mean * (mean if left == right else self.mean(right))

    def answer(self, formula: sp.Expr) -> sp.Expr:
        """The result, which must have no value wherever it would be wrong."""
        if not self.observations:
            return answer(self.measure, formula)
        value = self.written(formula)
        while self._conditions:
            if not _fails_only_at_poles(condition := self._conditions.pop(), value):
                raise UndecidableError(
                    f"What {brief(list(self.observations))} reveals changes where "
                    f"{brief(condition)} fails. Use mmse, which carries such conditions, or give "
                    "the symbols values."
                )
        return Provided(value, sp.And(*self.measure.engine.provisos))

    def written(self, formula: sp.Expr) -> sp.Expr:
        """A formula as a function of the observations themselves."""
        is_listable = self.measure.engine.network.is_listable(*self.observations)
        if len(formula.atoms(Lookup)) > 1 and is_listable:
            function = function_of(formula, self.slots)
            keys = posterior.sorted_keys(self.measure.distribution(self.observations))
            values = {key: finished(function([*map(to_expr, key)])) for key in keys}
            formula = posterior.as_function(values, self.slots)
        rule = dict(zip(self.slots, self.observations, strict=True))
        return readable(formula, self.slots).xreplace(rule)


def _fails_only_at_poles(condition: sp.Basic, formula: sp.Expr) -> bool:
    if not isinstance(condition, sp.Ne):
        return False
    poles = {p.base for p in formula.atoms(sp.Pow) if p.exp.is_negative}
    factors = (factor.as_base_exp()[0] for factor in sp.Mul.make_args(condition.lhs))
    return all(factor.is_nonzero or factor in poles for factor in factors)


def _ask(
    exprs: Sequence[sp.Expr], given: Any, question: Callable[[_Given], Any], real: bool = True
) -> Any:
    event, observations = split_given(given)
    with Context(event).query(exprs, real) as measure:
        if observations:
            measure.admit(observations, beside=exprs)
        return question(_Given(measure, observations))


def expectation(variable: Any, given: Any = None) -> Any:
    """The mean. Given an event it is a constant; given a variable, a random variable.

    >>> from exactest import Binomial, Die
    >>> X = Die("X", 6)
    >>> Y = Binomial("Y", 2**X, "1/2")
    >>> expectation(Y), expectation(Y, given=X > 4), expectation(Y, given=X)
    (21/2, 24, 2**(X - 1))
    """
    operand = read_operand(variable)

    def question(moments: _Given) -> Any:
        return operand.like(moments.answer(moments.mean(entry)) for entry in operand.entries)

    return _ask(operand.entries, given, question, real=False)


def probability(event: Any, given: Any = None) -> sp.Expr:
    """The probability of an event, such as `X > 2` or `Eq(X + Y, 7)`.

    >>> from exactest import Die
    >>> X = Die("X", 6)
    >>> probability(X > 4, given=X > 2)
    1/2
    """
    return expectation(Indicator(read_event(event)), given)


def covariance(left: Any, right: Any, given: Any = None) -> Any:
    """E[left*right] - E[left]*E[right]; for vectors, the matrix of those."""
    first, second = read_operand(left), read_operand(right)

    def question(moments: _Given) -> Any:
        return _pairwise(first, second, lambda a, b: moments.answer(moments.covariance(a, b)))

    return _ask(first.entries + second.entries, given, question)


def variance(variable: Any, given: Any = None) -> Any:
    """The variance; for a vector, its covariance matrix."""
    operand = read_operand(variable)
    variable = operand.like(operand.entries)
    return covariance(variable, variable, given)


def correlation(left: Any, right: Any, given: Any = None) -> Any:
    """The covariance over the product of the standard deviations; for vectors, a matrix."""
    first, second = read_operand(left), read_operand(right)

    def question(moments: _Given) -> Any:
        def spread(entry: sp.Expr) -> sp.Expr:
            found = nonzero_variance(moments.measure, entry) if not moments.observations else None
            return found if found is not None else _conditional_spread(moments, entry)

        def entry(a: sp.Expr, b: sp.Expr) -> sp.Expr:
            return moments.answer(cosine(moments.covariance(a, b), spread(a), spread(b)))

        return _pairwise(first, second, entry)

    return _ask(first.entries + second.entries, given, question)


def _conditional_spread(moments: _Given, entry: sp.Expr) -> sp.Expr:
    spread = moments.covariance(entry, entry)
    vanishes = Indicator(sp.Eq(moments.written(spread), 0))
    if not is_always_zero(moments.measure.mean(vanishes)):
        raise UndefinedError(
            f"{brief(entry)} is constant given some values of the observations, so it has no "
            "correlation there. Condition on one value with Eq, or use covariance."
        )
    return spread


def _pairwise(first: Operand, second: Operand, entry: Callable[[Any, Any], sp.Expr]) -> Any:
    if first.entries == second.entries:
        rows = symmetric(first.entries, entry)
    else:
        rows = [[entry(a, b) for b in second.entries] for a in first.entries]
    return rows[0][0] if first.shape is second.shape is None else sp.ImmutableMatrix(rows)


def pmf(variable: Any, given: Any = None) -> Distribution:
    """Each value that can occur, in order, and its probability. A vector's values are tuples.

    >>> from exactest import Die
    >>> pmf(Die("A", 2) + Die("B", 2))
    {2: 1/4, 3: 1/2, 4: 1/4}
    """
    operand = read_operand(variable)
    entries = operand.entries

    def question(moments: _Given) -> Distribution:
        masses = moments.measure.distribution(entries)
        for condition in posterior.kept_apart(masses)[:1]:
            raise UndecidableError(
                f"Two values of {brief(operand.like(entries))} coincide unless {brief(condition)}. "
                "Ask for P(Eq(X, value)), which covers that, or give the symbols values."
            )
        rows = []
        for key in posterior.sorted_keys(masses):
            values, mass = tuple(tidy(to_expr(value)) for value in key), masses[key]
            if moments.observations:
                mass = moments.mean(Indicator(sp.And(*map(sp.Eq, entries, values))))
            rows.append((values if operand.shape else values[0], moments.answer(mass)))
        return Distribution(rows, entries)

    return _ask(entries, given, question)


E = expectation
P = probability
