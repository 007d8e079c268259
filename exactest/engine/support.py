"""Observed values: placeholders for them, formulas at them, and whether they can occur."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence, Sized
from functools import cache, cached_property
from typing import Any

import sympy as sp

from exactest.engine import bayes, gaussian
from exactest.engine.algebra import independent_parts, mask_of
from exactest.engine.measure import Measure
from exactest.errors import LimitError, NoClosedFormError, UndefinedError, UndeterminedError
from exactest.exact.calculus.pieces import is_always_zero
from exactest.exact.evaluation import UNDEFINED, compiled
from exactest.exact.functions import Indicator
from exactest.exact.lookup import Rows
from exactest.exact.printing import brief
from exactest.exact.values import to_expr, to_value

# With more joint values than this, each one that is asked about gets a query of its own.
_MAX_LISTED = 100_000


@cache
def _placeholder(place: int) -> sp.Dummy:
    return sp.Dummy(f"y{place + 1}", real=True)


def placeholders_for(observations: Sized) -> tuple[sp.Dummy, ...]:
    """A symbol for each observed value. `subs(X + B, 4)` would miss a sum that was expanded."""
    return tuple(map(_placeholder, range(len(observations))))


def function_of(formula: sp.Expr, placeholders: Sequence[sp.Dummy]) -> Callable[[Any], sp.Expr]:
    """A formula as a function of the observed values."""
    value_at = compiled(formula, {slot: place for place, slot in enumerate(placeholders)})

    def function(values: Sequence[sp.Expr]) -> sp.Expr:
        if all(value.is_number for value in values):
            found = value_at([to_value(value) for value in values])
        else:
            found = formula.xreplace(dict(zip(placeholders, values, strict=True)))
        if found is UNDEFINED:
            raise UndefinedError(
                f"The conditional mean has no value at {', '.join(map(brief, values))}. "
                "Take a value inside the range of the observations."
            )
        return to_expr(found)

    return function


def value_of(formula: sp.Expr, values: Mapping[sp.Dummy, sp.Expr]) -> sp.Expr:
    """A formula at values of some of its placeholders."""
    return function_of(formula, list(values))(list(values.values()))


class Support:
    """The values that some observations can take together."""

    def __init__(self, measure: Measure, observed: Sequence[sp.Expr]) -> None:
        self._measure = measure.free
        self._observed = [*observed, *measure.pins]
        self._pinned = list(measure.pins.values())

    def holds(self, values: Sequence[sp.Expr]) -> bool:
        """False if the values are proved impossible."""
        values = [*values, *self._pinned]
        return all(
            test([values[place] for place in places])
            for places, test in self._tests
            if all(values[place].is_number for place in places)
        )

    @cached_property
    def _tests(self) -> list[tuple[list[int], Callable[[Any], bool]]]:
        """A test for each group of observations that is independent of the rest."""
        measure, algebra = self._measure, self._measure.engine.algebra
        masks = [algebra.mask(expr) for expr in self._observed]
        atoms = {factor[0]: 1 for expr in self._observed for factor in algebra.term(expr)[1]}
        groups = [mask_of(part) for part in independent_parts((*atoms.items(), *measure.indicator))]
        tests = []
        while masks_left := [p for p, mask in enumerate(masks) if mask]:
            reach = masks[masks_left[0]]
            while (wider := _union(m for m in (*masks, *groups) if m & reach)) != reach:
                reach = wider
            places = [place for place in masks_left if masks[place] & reach]
            tests.append((places, self._test([self._observed[place] for place in places], reach)))
            masks = [0 if mask & reach else mask for mask in masks]
        return tests

    def _test(self, observed: list[sp.Expr], mask: int) -> Callable[[Any], bool]:
        measure, network = self._measure, self._measure.engine.network
        if measure.engine.tails.is_listable(mask):
            size = sp.prod(network.node(expr).size for expr in observed)
            if size > _MAX_LISTED or any(v.free_symbols for v in _values(network, observed)):
                return lambda values: self._has_mass(observed, values)
            rows = Rows("", measure.distribution(observed))
            return lambda values: rows.find([to_value(value) for value in values]) is not None
        try:
            evidence = measure.evidence_on(mask)
            found = None if evidence else gaussian.support(measure, observed)
            return found or bayes.support(measure, observed, evidence)
        except (LimitError, NoClosedFormError, UndeterminedError):
            return lambda values: True

    def _has_mass(self, observed: list[sp.Expr], values: Sequence[sp.Expr]) -> bool:
        event = sp.And(*(sp.Eq(expr, v) for expr, v in zip(observed, values, strict=True)))
        return not is_always_zero(self._measure.mean(Indicator(event)))


def _values(network: Any, observed: Sequence[sp.Expr]) -> list[sp.Expr]:
    return [v for expr in observed for v in network.node(expr).domain() if isinstance(v, sp.Expr)]


def _union(masks: Any) -> int:
    total = 0
    for mask in masks:
        total |= mask
    return total
