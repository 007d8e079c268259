"""Deciding whether the two sides of an equality agree, with moments that are found afresh."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.engine.measure import Measure
from exactest.engine.pinned import measure_given
from exactest.errors import UndecidableError
from exactest.exact.calculus.pieces import is_always_zero
from exactest.exact.forms import tidy
from exactest.exact.functions import Indicator, Provided
from exactest.exact.lookup import Lookup
from exactest.model.variable import is_random


class Judge:
    """Evaluates the formulas of one derivation. Random variables need agree only on `event`."""

    def __init__(self, event: Boolean = sp.true) -> None:
        self.event = event
        self.values: dict[Any, Any] = {}
        """The value of each formula that is costly to evaluate."""
        self._measures: dict[Boolean, Measure] = {}

    def measure(self, event: Boolean, exprs: Sequence[sp.Expr]) -> Measure:
        """The measure given an event, ready for queries on some expressions."""
        if event not in self._measures:
            self._measures[event] = measure_given(event)
        self._measures[event].admit(exprs, real=False)
        return self._measures[event]

    def agree(self, left: Any, right: Any) -> bool:
        """Whether two scalars, or two matrices, are equal."""
        if not (left.is_Matrix or right.is_Matrix):
            difference = plain(left) - plain(right)
            if not is_random(difference):
                return is_always_zero(difference)
            return vanishes(self.measure(self.event, []), difference)
        is_alike = left.is_Matrix and right.is_Matrix and left.shape == right.shape
        return is_alike and all(map(self.agree, left, right))


def plain(value: Any) -> Any:
    """A value without the conditions under which it exists, which a derivation states apart."""
    return value.replace(Provided, lambda inner, _: inner) if value.has(Provided) else value


def vanishes(measure: Measure, difference: sp.Expr) -> bool:
    """Whether a random variable is 0 with probability 1."""
    if tidy(difference) == 0:
        return True
    is_listable = measure.engine.network.is_listable(difference)
    try:
        if not is_listable and not difference.has(Lookup) and is_always_zero(difference):
            return True
    except UndecidableError:
        pass  # It may still vanish wherever the variables can be.
    measure.admit([difference])
    if is_listable and difference.has(Lookup) and not _has_parameters(difference):
        return is_always_zero(measure.mean(Indicator(sp.Ne(difference, 0, evaluate=False))))
    return is_always_zero(measure.inner(difference, difference))


def _has_parameters(expr: sp.Expr) -> bool:
    return not all(map(is_random, expr.free_symbols))
