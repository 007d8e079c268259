"""Conditioning on the value of a continuous observation."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.engine.conditional import conditional_mean
from exactest.engine.measure import Measure
from exactest.engine.nodes import Key
from exactest.engine.ranges import finite_values, is_integer_valued, is_whole_law
from exactest.engine.support import Support
from exactest.errors import NoClosedFormError, NullEventError
from exactest.exact.calculus.pieces import is_always_zero
from exactest.exact.functions import Indicator
from exactest.exact.printing import brief
from exactest.exact.values import to_expr
from exactest.model.graph import Names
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
    if Names([part]).has_parameters and _varies_continuously(measure, observed):
        return True  # It may have mass at some values, and the conditional mean covers those too.
    try:
        return is_always_zero(measure.mean(Indicator(part)))
    except NoClosedFormError:
        return False


def _varies_continuously(measure: Measure, observed: sp.Expr) -> bool:
    algebra = measure.engine.algebra
    laws = (source.law for source in algebra.sources_in(algebra.mask(observed)))
    if all(is_whole_law(law) or law.outcome_count((0,)) is not sp.oo for law in laws):
        return False
    return (
        not is_integer_valued(observed) and finite_values(measure.engine.network, observed) is None
    )


class PinnedMeasure(Measure):
    """Each mean is a conditional expectation, taken at the observed values."""

    def __init__(self, event: Boolean, pins: dict[sp.Expr, sp.Expr]) -> None:
        super().__init__(event)
        self.pins = pins
        self.free = Measure(event, self.engine)
        self.free.admit(list(pins))
        if not Support(self.free, list(pins)).holds(list(pins.values())) or self._excludes_event():
            shown = ", ".join(f"{brief(z)} = {brief(value)}" for z, value in pins.items())
            beside = "" if event is sp.true else f" together with {brief(event)}"
            raise NullEventError(f"{shown} cannot occur{beside}. Condition on a value that can.")

    def _excludes_event(self) -> bool:
        """`Support` counts edges as inside, and U > 1/2 does not hold at its edge."""
        if self.event is sp.true:
            return False
        return is_always_zero(PinnedMeasure(sp.true, self.pins).mean(Indicator(self.event)))

    def admit(
        self, exprs: Sequence[sp.Basic], real: bool = True, beside: Sequence[sp.Basic] = ()
    ) -> None:
        known = [expr.xreplace(self.pins) for expr in exprs]
        self.free.admit(known, real, [*beside, *self.pins])
        self.check_names([*exprs, *self.pins], beside)

    def mean(self, expr: sp.Expr) -> sp.Expr:
        found = conditional_mean(self, expr, [])
        self.engine.provisos.update(dict.fromkeys(found.conditions + found.pivots))
        return found.formula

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
