"""A probability measure: the model, given an event."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.engine import densities, tables
from exactest.engine.algebra import Monomial, Term, independent_parts, mask_of, times
from exactest.engine.expectation import Expectations
from exactest.engine.nodes import Key
from exactest.engine.ranges import finite_values, is_integer_valued, is_stepped
from exactest.engine.validity import Validity
from exactest.errors import (
    DivergenceError,
    LimitError,
    ModelError,
    NoClosedFormError,
    NullEventError,
    QueryError,
)
from exactest.exact.calculus.pieces import has_cases, is_always_zero, where_zero
from exactest.exact.convolution import MAX_ROWS, too_many_rows
from exactest.exact.forms import tidy
from exactest.exact.functions import Indicator
from exactest.exact.printing import brief
from exactest.exact.ring import Weight
from exactest.exact.values import is_rational, to_expr
from exactest.exact.zero import representatives
from exactest.model.graph import Names
from exactest.model.variable import ancestors, is_random, stated_covariance, variables_in


class Measure:
    """Moments and tables given an event. Results are exact, but not yet tidied."""

    def __init__(self, event: Boolean = sp.true, engine: Expectations | None = None) -> None:
        self.event = event
        self.engine = engine or Expectations()
        self._validity = Validity(self.engine)
        self.pins: dict[sp.Expr, sp.Expr] = {}
        """Continuous observations that are held at a value."""
        self.free = self
        """The measure before anything is pinned."""
        self._names: Names | None = Names()

    def admit(
        self, exprs: Sequence[sp.Basic], real: bool = True, beside: Sequence[sp.Basic] = ()
    ) -> None:
        """Refuse what has no meaning. Every other method assumes that this has been called.

        `beside` holds the rest of the query, which has been admitted before.
        """
        self.check_names([self.event, *exprs], beside)
        self._validity.check_laws([self.event, *exprs])
        if self._possibility is not sp.true:
            self.engine.provisos[self._possibility] = None
        for expr in exprs:
            self._validity.check_values(expr, self.event, real)

    def check_names(self, exprs: Sequence[sp.Basic], beside: Sequence[sp.Basic]) -> None:
        """Refuse a name with two meanings in one query."""
        # While no name has had two meanings in any query, only the new part needs a look.
        try:
            if self._names is not None:
                self._names.add(exprs)
                return
        except ModelError:
            self._names = None
        Names([*beside, *exprs])

    @cached_property
    def indicator(self) -> Monomial:
        """The indicator of the random part of the event."""
        return self.engine.algebra.event(self.event)

    @cached_property
    def _possibility(self) -> Boolean:
        """Where the event can occur. An impossible one is refused even if nothing depends on it."""
        if self.event is sp.true:
            return sp.true
        self._validity.check_values(self.event, sp.true, True)
        parts = [self._chance_of(part) for part in independent_parts(self.indicator)]
        fixed = [
            tidy(Indicator(part)) for part in sp.And.make_args(self.event) if not is_random(part)
        ]
        if any(map(is_always_zero, parts + fixed)):
            raise NullEventError(
                f"The event {brief(self.event)} has probability 0, so nothing is defined given it. "
                "Check it; on a continuous variable, Eq(Z, z) with a constant z is allowed."
            )
        return sp.And(*(where_zero(part, False) for part in parts + fixed if has_cases(part)))

    def _chance_of(self, indicator: Monomial) -> sp.Expr:
        return self.engine.ring.expr(self.engine.value(indicator))

    def evidence_on(self, mask: int) -> Monomial:
        """The part of the event's indicator that is not independent of some sources."""
        found: Monomial = ()
        for part in self._independent_evidence:
            if mask_of(part) & mask:
                found = times(found, part)
        return found

    @cached_property
    def _independent_evidence(self) -> list[Monomial]:
        return independent_parts(self.indicator)

    def mean(self, expr: sp.Expr) -> sp.Expr:
        """E[expr]."""
        try:
            return self._mean([self.engine.algebra.term(expr)])
        except DivergenceError as refusal:
            return self._mean_of_whole(expr, refusal)

    def _mean_of_whole(self, expr: sp.Expr, refusal: DivergenceError) -> sp.Expr:
        """The terms of a sum may each diverge though the sum does not."""
        if not expr.has(sp.Add) or len(variables_in(expr)) > 1:
            raise refusal
        engine, evidence = self.engine, self.evidence_on(self.engine.algebra.mask(expr))
        factors = [(sp.together(expr), 1), *engine.algebra.powers(evidence)]
        try:
            value, proviso = densities.mean(engine.network, factors, is_light=False)
        except (DivergenceError, NoClosedFormError):
            raise refusal from None
        engine.provisos.update({} if proviso is sp.true else {proviso: None})
        return value / self._chance_of(evidence)

    def inner(self, left: sp.Expr, right: sp.Expr) -> sp.Expr:
        """E[left*right]."""
        return self._mean([self._product(left, right)])

    def covariance(self, left: sp.Expr, right: sp.Expr) -> sp.Expr:
        """E[left*right] - E[left]*E[right]."""
        if self.indicator:
            return self.inner(left, right) - self.mean(left) * self.mean(right)
        if (stated := stated_covariance(left, right)) is not None:
            return stated
        engine = self.engine
        first, second = engine.algebra.term(left), engine.algebra.term(right)
        means = engine.mean([first]) * engine.mean([second])
        return engine.ring.expr(engine.mean([self._product(left, right)]) + -1 * means)

    def _product(self, left: sp.Expr, right: sp.Expr) -> Term:
        (first_weight, first), (second_weight, second) = map(
            self.engine.algebra.term, (left, right)
        )
        return first_weight * second_weight, times(first, second)

    def _mean(self, terms: Sequence[Term]) -> sp.Expr:
        evidence = self.evidence_on(mask_of(factor for _, part in terms for factor in part))
        total = self.engine.mean((weight, times(part, evidence)) for weight, part in terms)
        return self.engine.ring.expr(total) / self._chance_of(evidence)

    def distribution(self, exprs: Sequence[sp.Expr]) -> dict[Key, sp.Expr]:
        """The probability of each joint value that can occur."""
        evidence = self.evidence_on(self.engine.algebra.mask(*exprs))
        chance = self._chance_of(evidence)
        (masses,) = self.means_by_value(exprs, [[(1, evidence)]])
        ring = self.engine.ring
        if chance.is_Rational:
            scale = ring.weight(1 / chance)
            found = {key: ring.expr(mass * scale) for key, mass in masses.items()}
        else:
            found = {key: ring.expr(mass) / chance for key, mass in masses.items()}
        return {key: mass for key, mass in found.items() if not is_always_zero(mass)}

    def means_by_value(
        self, outputs: Sequence[sp.Expr], targets: Sequence[Sequence[Term]]
    ) -> list[dict[Key, Weight]]:
        """For each target, its mean times the indicator of each joint value of the outputs."""
        found = [self._by_value(outputs, terms) for terms in targets]
        keys = {key for table in found for key in table}
        if all(is_rational(value) for key in keys for value in key):
            return found
        columns = [representatives(column) for column in zip(*keys, strict=True)]
        merged: list[dict[Key, Weight]] = [{} for _ in found]
        for table, grouped in zip(found, merged, strict=True):
            for key, weight in table.items():
                same = tuple(column[value] for column, value in zip(columns, key, strict=True))
                grouped[same] = grouped.get(same, 0) + weight
        return merged

    def _by_value(self, outputs: Sequence[sp.Expr], terms: Sequence[Term]) -> dict[Key, Weight]:
        engine = self.engine
        held = engine.algebra.mask(*outputs)
        total: dict[Key, Weight] = {}
        pending = list(terms)
        # Rows keyed by indicator(3 > a) would never all differ.
        is_cut = engine.tails.is_listable(held) and any(
            is_stepped(engine.network, o) for o in outputs
        )
        while pending:
            weight, monomial = pending.pop()
            if (own := engine.own_table(outputs, monomial)) is not None:
                part = own
            elif is_cut or not engine.tails.is_listable(held | mask_of(monomial)):
                part = self._value_by_value(outputs, monomial)
            elif step := engine.opening_for_table(monomial):
                pending.extend((weight * share, rest) for share, rest in step.terms)
                continue
            else:
                part = tables.means_by_value(
                    engine.network, outputs, engine.algebra.powers(monomial)
                )
            for key, share in part.items():
                total[key] = total[key] + weight * share if key in total else weight * share
        return total

    def _value_by_value(self, outputs: Sequence[sp.Expr], monomial: Monomial) -> dict[Key, Weight]:
        """One query for each value, where the outputs are finite and their parents are not."""
        found = {}
        for key in self.candidate_values(outputs):
            event = sp.And(*(sp.Eq(o, to_expr(v)) for o, v in zip(outputs, key, strict=True)))
            if event is not sp.false:
                found[key] = self.engine.value(times(monomial, self.engine.algebra.event(event)))
        return found

    def candidate_values(self, outputs: Sequence[sp.Expr]) -> list[Key]:
        """Joint values that hold all that can occur."""
        keys: list[Key] = [()]
        for output in outputs:
            values = finite_values(self.engine.network, output) or self._range_on_event(output)
            if values is None:
                raise self._no_table(output)
            keys = [
                (*key, v) for key in keys for v in dict.fromkeys(representatives(values).values())
            ]
            if len(keys) > MAX_ROWS // 100:
                raise too_many_rows(brief(output))
        return keys

    def _range_on_event(self, output: sp.Expr) -> range | None:
        """The integers that the supports and the event leave to an output, if they are few."""
        if not is_integer_valued(output):
            return None
        evidence = self.engine.algebra.powers(self.indicator)
        for reach in (8, 64, 512):
            beyond = [(Indicator(sp.Gt(abs(output), reach)), 1), *evidence]
            if densities.where_impossible(self.engine.network, beyond) is sp.true:
                return range(-reach, reach + 1)
        return None

    def _no_table(self, output: sp.Expr) -> Exception:
        for source in ancestors(variable.source for variable in variables_in(output)):
            if self.engine.network.outcome_bound(source) is not None:
                continue
            count = source.law.outcome_count((0,))
            if count is not sp.oo and all(map(is_random, count.free_symbols)):
                if self.engine.network.is_listable(*source.inputs):
                    return LimitError(
                        f"{source.name} can have over {source.law.max_listed:,} values, past "
                        "the limit for a table of its law. Moments and `llse` need none."
                    )
            elif source.law.is_partial:
                return source.law.unknown(source.name, f"the law of {brief(output)}")
        return QueryError(
            f"{brief(output)} has infinitely many values, or a symbolic number of them, so it has "
            "no table of values for `pmf` or `map_estimate`. Ask for P(Eq(X, k)) or P(X <= x) with "
            "a symbol in place of the value, or use mmse."
        )
