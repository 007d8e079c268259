"""Deciding whether the two sides of an equality agree, with moments that are found afresh."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.engine import bayes
from exactest.engine.conditional import conditional_mean
from exactest.engine.measure import Measure
from exactest.engine.parameters import Parameters
from exactest.engine.pinned import measure_given
from exactest.engine.posterior import Conditional, Route
from exactest.engine.ranges import stand_in
from exactest.errors import NoClosedFormError, UndecidableError
from exactest.exact.calculus.cases import cases, where
from exactest.exact.calculus.pieces import finished, has_cases, is_always_zero
from exactest.exact.calculus.simplification import simplified
from exactest.exact.forms import length, tidy
from exactest.exact.functions import Indicator, Provided
from exactest.exact.lookup import Lookup
from exactest.exact.values import is_undefined
from exactest.exact.zero import is_zero
from exactest.model.variable import is_random, variables_in

_LONG_CONSTANT = 30


class Judge:
    """Evaluates the formulas of one derivation.

    Two sides need agree only on `event`, and for parameters that meet the `conditions`.
    """

    def __init__(self, event: Boolean = sp.true, conditions: Sequence[Boolean] = ()) -> None:
        self.event, self._conditions = event, conditions
        self.values: dict[Any, Any] = {}
        """The value of each formula that is costly to evaluate."""
        self._measures: dict[Boolean, Measure] = {}
        self._variables: dict[sp.Expr, None] = {}
        self._posteriors: dict[tuple[Measure, tuple[sp.Expr, ...]], Conditional] = {}

    def measure(self, event: Boolean, exprs: Sequence[sp.Expr]) -> Measure:
        """The measure given an event, ready for queries on some expressions."""
        if event not in self._measures:
            self._measures[event] = measure_given(event)
        self._measures[event].admit(exprs, real=False)
        self._variables.update(dict.fromkeys(variables_in(*exprs, event)))
        return self._measures[event]

    def mean(self, measure: Measure, expr: sp.Expr, given: tuple[sp.Expr, ...]) -> sp.Expr:
        """E[expr | given]."""
        key = measure, expr, given
        if key not in self.values:
            self.values[key] = self._mean(*key)
        return self.values[key]

    def _mean(self, measure: Measure, expr: sp.Expr, given: tuple[sp.Expr, ...]) -> sp.Expr:
        if given:
            found = conditional_mean(measure, expr, given)
            if found.route is Route.BAYES:
                self._posteriors[measure, given] = found
            return in_observations(found, given)
        # The density of some observations, once found, may reach what the joint law does not.
        for (other, observed), found in self._posteriors.items():
            if other is measure and not expr.is_polynomial(*variables_in(expr)):
                inner = expr.xreplace(dict(zip(observed, found.placeholders, strict=True)))
                if is_random(inner):
                    inner = conditional_mean(measure, expr, observed).formula
                if (mean := bayes.mean_over_observed(found, inner)) is not None:
                    return finished(mean)
        if not (letters := _for_long_constants(expr)):
            return finished(measure.mean(expr))
        return measure.mean(expr.xreplace(letters)).xreplace({v: k for k, v in letters.items()})

    def agree(self, left: Any, right: Any) -> bool:
        """Whether two scalars, or two matrices, are equal."""
        if not (left.is_Matrix or right.is_Matrix):
            difference = plain(left) - plain(right)
            if is_random(difference):
                return vanishes(self.measure(self.event, []), difference)
            # Two results by cases need agree only where the model's parameters are valid.
            return is_always_zero(difference) or (
                has_cases(difference)
                and _is_zero_by_cases(
                    Measure(), difference, list(self._variables), self._conditions
                )
            )
        is_alike = left.is_Matrix and right.is_Matrix and left.shape == right.shape
        return is_alike and all(map(self.agree, left, right))


def _for_long_constants(expr: sp.Expr) -> dict[sp.Expr, sp.Dummy]:
    """A symbol for each long coefficient of a polynomial, which is slow to multiply out."""
    if expr.is_number:
        return {expr: sp.Dummy(real=True)} if length(expr) > _LONG_CONSTANT else {}
    is_polynomial = (
        expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer and expr.exp > 0)
    )
    parts = map(_for_long_constants, expr.args if is_polynomial else ())
    return {constant: letter for part in parts for constant, letter in part.items()}


def in_observations(found: Conditional, given: Sequence[sp.Expr]) -> sp.Expr:
    """A conditional mean as a random variable."""
    return found.formula.xreplace(dict(zip(found.placeholders, given, strict=True)))


def plain(value: Any) -> Any:
    """A value without the conditions under which it exists, which a derivation states apart."""
    return value.replace(Provided, lambda inner, _: inner) if value.has(Provided) else value


def vanishes(measure: Measure, difference: sp.Expr) -> bool:
    """Whether a random variable is 0 with probability 1."""
    if _has_zero_coefficients(difference) or tidy(difference) == 0:
        return True
    is_listable = measure.engine.network.is_listable(difference)
    try:
        if (
            not is_listable
            and not difference.has(Lookup)
            and _is_zero_by_cases(measure, difference)
        ):
            return True
    except (UndecidableError, NoClosedFormError):
        pass  # It may still vanish wherever the variables can be.
    measure.admit([difference])
    if is_listable and difference.has(Lookup) and not _has_parameters(difference):
        return is_always_zero(measure.mean(Indicator(sp.Ne(difference, 0, evaluate=False))))
    return is_always_zero(measure.inner(difference, difference))


def stand_ins(expr: sp.Expr) -> dict[sp.Expr, sp.Symbol]:
    """A plain symbol for each random variable, with what is known of its values."""
    return {variable: stand_in(variable) for variable in variables_in(expr)}


def _is_zero_by_cases(
    measure: Measure,
    difference: sp.Expr,
    beside: Sequence[sp.Expr] = (),
    conditions: Sequence[Boolean] = (),
) -> bool:
    """Whether an expression simplifies to 0 on every piece that has some probability."""
    parameters, rule = Parameters([difference, *beside]), stand_ins(difference)
    back = {symbol: variable for variable, symbol in rule.items()}
    inward, allowed = (
        parameters.inward(difference.xreplace(rule)),
        parameters.inward(sp.And(*conditions)),
    )
    for region, value in cases(inward, parameters.facts):
        if (is_undefined(value) or not is_zero(simplified(value, region))) and where(
            allowed, region
        ):
            event = parameters.outward(region.without_implied(parameters.facts).as_event())
            if not is_always_zero(measure.mean(Indicator(event.xreplace(back)))):
                return False
    return True


def _has_zero_coefficients(difference: sp.Expr) -> bool:
    """Whether an expression with long constants is 0 term by term, which spares squaring it."""
    letters = _for_long_constants(difference)
    if not letters or not is_random(difference):
        return False
    terms = sp.expand(difference.xreplace(letters)).as_coefficients_dict(*variables_in(difference))
    return all(
        is_always_zero(c.xreplace({v: k for k, v in letters.items()})) for c in terms.values()
    )


def _has_parameters(expr: sp.Expr) -> bool:
    return not all(map(is_random, expr.free_symbols))
