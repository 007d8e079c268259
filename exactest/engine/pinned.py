"""Conditioning on the value of a continuous observation."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.engine.conditional import conditional_mean
from exactest.engine.measure import Measure
from exactest.engine.nodes import Key
from exactest.engine.support import Support, value_of
from exactest.errors import NoClosedFormError, NullEventError
from exactest.exact.calculus.pieces import is_always_zero
from exactest.exact.functions import Indicator
from exactest.exact.printing import brief
from exactest.exact.values import to_expr
from exactest.model.variable import is_random


def measure_given(event: Boolean) -> Measure:
    """The measure given an event, in which Eq(Z, z) may have probability zero."""
    plain = Measure()
    pins, rest = {}, []
    for part in sp.And.make_args(event):
        observed, value = part.args if isinstance(part, sp.Eq) else (None, None)
        if observed is not None and not is_random(observed):
            observed, value = value, observed
        if observed is not None and _is_pin(plain, part, observed, value) and observed not in pins:
            pins[observed] = value
        else:
            rest.append(part)
    return PinnedMeasure(sp.And(*rest), pins) if pins else Measure(event, plain.engine)


def _is_pin(measure: Measure, part: Boolean, observed: sp.Expr, value: sp.Expr) -> bool:
    if is_random(value) or measure.engine.network.is_listable(observed):
        return False
    measure.admit([observed])
    try:
        return is_always_zero(measure.mean(Indicator(part)))
    except NoClosedFormError:
        return False


class PinnedMeasure(Measure):
    """Each mean is a conditional expectation, taken at the observed values."""

    def __init__(self, event: Boolean, pins: dict[sp.Expr, sp.Expr]) -> None:
        super().__init__(event)
        self.pins = pins
        self.free = Measure(event, self.engine)
        self.free.admit(list(pins))
        if not Support(self.free, list(pins)).holds(list(pins.values())):
            shown = ", ".join(f"{brief(z)} = {brief(value)}" for z, value in pins.items())
            raise NullEventError(f"{shown} cannot occur. Condition on a value that can.")

    def admit(
        self, exprs: Sequence[sp.Basic], real: bool = True, beside: Sequence[sp.Basic] = ()
    ) -> None:
        self.free.admit(exprs, real, [*beside, *self.pins])

    def mean(self, expr: sp.Expr) -> sp.Expr:
        found = conditional_mean(self.free, expr, list(self.pins))
        self.engine.provisos.update(dict.fromkeys(found.conditions))
        return value_of(found.formula, found.placeholders, list(self.pins.values()))

    def inner(self, left: sp.Expr, right: sp.Expr) -> sp.Expr:
        return self.mean(left * right)

    def covariance(self, left: sp.Expr, right: sp.Expr) -> sp.Expr:
        return self.inner(left, right) - self.mean(left) * self.mean(right)

    def distribution(self, exprs: Sequence[sp.Expr]) -> dict[Key, sp.Expr]:
        found = {}
        for key in self.candidate_values(exprs):
            event = sp.And(*(sp.Eq(e, to_expr(v)) for e, v in zip(exprs, key, strict=True)))
            found[key] = self.mean(Indicator(event))
        return {key: mass for key, mass in found.items() if not is_always_zero(mass)}
