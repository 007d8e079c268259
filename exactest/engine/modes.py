"""The most probable value of finite targets, given observations."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress

import sympy as sp

from exactest.engine import posterior
from exactest.engine.conditional import conditional_mean
from exactest.engine.measure import Measure
from exactest.engine.nodes import Key
from exactest.engine.parameters import Parameters
from exactest.engine.posterior import Conditional, Route
from exactest.engine.support import placeholders_for
from exactest.errors import NoClosedFormError, UndecidableError
from exactest.exact.calculus.bounds import cut_at_roots
from exactest.exact.calculus.cases import BRANCHING
from exactest.exact.calculus.pieces import condition_for, conjunction
from exactest.exact.forms import tidy
from exactest.exact.functions import Indicator
from exactest.exact.values import to_expr, to_flint
from exactest.exact.zero import sign


def conditional_mode(
    measure: Measure, targets: Sequence[sp.Expr], given: Sequence[sp.Expr]
) -> list[Conditional]:
    """For each target, its part of the joint mode. Each record holds the masses compared."""
    slots = placeholders_for(given)
    if posterior.value_count(measure, given) is None:
        values = posterior.sorted_keys(measure.distribution(targets))
        found = {v: conditional_mean(measure, _is_at(targets, v), given) for v in values}
        chances = {value: each.formula for value, each in found.items()}
        conditions = tuple({c: None for each in found.values() for c in each.conditions})
        workings = ((sp.S.One, {slots: chances}),)
        return [
            Conditional(Route.BAYES, slots, f, conditions, workings)
            for f in _mode(chances, Parameters([*targets, *given]))
        ]
    joint = measure.distribution([*given, *targets])
    masses: dict[Key, dict[Key, sp.Expr]] = defaultdict(dict)
    for key in posterior.sorted_keys(joint):
        masses[key[: len(given)]][key[len(given) :]] = joint[key]
    parameters = Parameters([*targets, *given])
    modes = {key: _mode(chances, parameters) for key, chances in masses.items()}
    conditions = posterior.kept_apart(masses)
    tables = ({key: mode[place] for key, mode in modes.items()} for place in range(len(targets)))
    return [
        Conditional(
            Route.TABLE, slots, posterior.as_function(t, slots), conditions, ((sp.S.One, masses),)
        )
        for t in tables
    ]


def _is_at(targets: Sequence[sp.Expr], values: Key) -> sp.Expr:
    return Indicator(sp.And(*(sp.Eq(t, to_expr(v)) for t, v in zip(targets, values, strict=True))))


def _mode(chances: Mapping[Key, sp.Expr], parameters: Parameters) -> list[sp.Expr]:
    """The first of the likeliest values; by cases, where symbols decide which that is."""
    if any(not to_expr(value).is_number for key in chances for value in key):
        raise UndecidableError(
            "The target's values hold symbols, so they may tie. Give those values."
        )
    if all(chance.is_Rational for chance in chances.values()):
        return list(map(to_expr, max(chances, key=lambda key: to_flint(chances[key]))))
    keys, pairs = list(chances), []
    for place, key in enumerate(keys):
        leads = (tidy(chances[key] - chances[later]) for later in keys[place + 1 :])
        pairs.append((key, conjunction(_where_not_negative(lead, parameters) for lead in leads)))
    return [
        sp.Piecewise(*((key[part], when) for key, when in pairs)) for part in range(len(keys[0]))
    ]


def _where_not_negative(lead: sp.Expr, parameters: Parameters) -> sp.Basic:
    """lead >= 0, solved for the observed value if there is one and it can be."""
    known = sign(lead)
    if known is not None:
        return sp.true if known >= 0 else sp.false
    inner, facts = parameters.inward(lead), parameters.facts
    slots = [symbol for symbol in lead.free_symbols if symbol.is_Dummy]
    if len(slots) == 1 and not inner.has(*BRANCHING):
        with suppress(NoClosedFormError):
            found = list(cut_at_roots(inner, slots[0], facts))
            return parameters.outward(condition_for(found, [side >= 0 for _, side in found], facts))
    return sp.Mul(*(factor for factor in sp.Mul.make_args(lead) if not factor.is_positive)) >= 0
