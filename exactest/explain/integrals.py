"""Integrals and series against a joint law, with the limits that a student would write."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.engine.parameters import Parameters
from exactest.engine.ranges import inlined, is_integer_valued, is_sure
from exactest.exact.calculus.bounds import slope_and_rest
from exactest.exact.calculus.cells import Cell, eliminated, smooth_cells, total
from exactest.exact.calculus.regions import Coordinate
from exactest.exact.functions import Indicator
from exactest.explain.formula import Formula, Rank, product
from exactest.explain.judge import Judge, stand_ins
from exactest.explain.styles import Style
from exactest.model.graph import Names
from exactest.model.variable import RandomVariable, Source, ancestors, is_random, variables_in

_MOST_UNKNOWNS = 3

Limits = tuple[sp.Symbol, sp.Expr, sp.Expr]


@dataclass(frozen=True, repr=False)
class Integral(Formula):
    """A product, integrated over some unknowns and summed over those that are whole."""

    factors: tuple[sp.Expr, ...]
    limits: tuple[Limits, ...]
    """The outermost first."""
    variables: tuple[RandomVariable, ...]
    """What the unknowns stand for."""
    model: tuple[sp.Expr, ...]
    """Expressions whose laws say which values of the parameters are valid."""
    rank = Rank.SUM

    @property
    def verb(self) -> str:
        """What is done."""
        kinds = {"summing" if unknown.is_integer else "integrating" for unknown, *_ in self.limits}
        return " and ".join(sorted(kinds))

    def written(self, style: Style) -> str:
        inside = product(self.factors).within(style, Rank.FRACTION)
        for unknown, low, high in self.limits[::-1]:
            parts = map(style.exact, (unknown, low, high))
            inside = style.over(bool(unknown.is_integer), *parts, inside)  # type: ignore[call-arg]
        return inside

    def value(self, judge: Judge) -> Any:
        if self not in judge.values:
            judge.values[self] = self._evaluated()
        return judge.values[self]

    def _evaluated(self) -> sp.Expr:
        events = [x >= a for x, low, _ in self.limits for a in _parts(low, sp.Max)]
        events += [x <= b for x, _, high in self.limits for b in _parts(high, sp.Min)]
        integrand = sp.Mul(*self.factors, *map(Indicator, events))
        parameters, rule = Parameters(self.model), stand_ins(integrand)
        unknowns = tuple(unknown for unknown, *_ in self.limits[::-1])
        cell = Cell(parameters.facts, unknowns, parameters.inward(integrand.xreplace(rule)))
        value, _ = total(eliminated(smooth_cells(cell)), parameters.facts)
        return parameters.outward(value).xreplace({dummy: v for v, dummy in rule.items()})


def _parts(limit: sp.Expr, extreme: Any) -> Sequence[sp.Expr]:
    return () if limit.is_infinite else limit.args if isinstance(limit, extreme) else [limit]


def _members(source: Source, needed: Sequence[RandomVariable]) -> list[RandomVariable]:
    """The variables of a draw that its density is written in."""
    everyone = [RandomVariable(name, source, place) for place, name in enumerate(source.names)]
    return [each for each in everyone if each in needed or not source.law.discrete]


def _unknown(variable: RandomVariable, taken: Iterable[str]) -> sp.Symbol:
    name = variable.name.lower()
    name += "'" * (name in taken)
    return sp.Dummy(name, integer=True) if is_whole(variable) else Coordinate(name, real=True)


def is_whole(variable: RandomVariable) -> bool:
    """Whether a variable's law is summed over, and not integrated."""
    return bool(_law(variable.source).discrete)


def _law(source: Source) -> Any:
    named = source.law.named_law() if hasattr(source.law, "named_law") else None
    return named or source.law


def density_of(variables: Sequence[RandomVariable]) -> tuple[sp.Expr, Boolean]:
    """The density of one draw in lower-case letters, and the region where it holds."""
    taken = Names(variables).symbols
    point = {variable.component: _unknown(variable, taken) for variable in variables}
    return variables[0].source.law.joint_density(point)  # type: ignore[return-value]


def against_law(expr: sp.Expr, held: Sequence[sp.Expr]) -> Integral | None:
    """An expression times the joint law, over every variable but the `held` ones.

    None if some law has no density, or there are too many variables to write down.
    """
    expr, model = inlined(expr), (expr, *held)
    sources = ancestors(dict.fromkeys(v.source for v in variables_in(expr, *held)))
    needed = [*variables_in(expr, *held), *(v for source in sources for v in source.inputs)]
    everyone = [variable for source in sources for variable in _members(source, needed)]
    hidden = [variable for variable in everyone if variable not in held]
    if not 0 < len(hidden) <= _MOST_UNKNOWNS or not set(held) <= set(everyone):
        return None
    taken = Names(model).symbols
    rule = {variable: _unknown(variable, taken) for variable in hidden}
    laws = [_law(s).joint_density({v.component: v for v in _members(s, needed)}) for s in sources]
    if None in laws:
        return None
    events = [f.args[0] for f in sp.Mul.make_args(expr) if isinstance(f, Indicator)]
    rest = sp.Mul(*(f for f in sp.Mul.make_args(expr) if not isinstance(f, Indicator)))
    conditions = [
        c for e in (*events, *(region for _, region in laws)) for c in sp.And.make_args(e)
    ]
    limits, left = _limits(hidden, conditions)
    # What is left about the held variables alone is their support, where they always are.
    left = [c for c in left if not (held and is_random(c) and set(variables_in(c)) <= set(held))]
    factors = [rest, *(_on_support(density) for density, _ in laws), *map(Indicator, left)]
    return Integral(
        tuple(factor.xreplace(rule) for factor in factors if factor != 1) or (sp.S.One,),
        tuple(sp.Tuple(*each).xreplace(rule).args for each in limits),
        tuple(hidden),
        model,
    )


def _limits(
    variables: Sequence[RandomVariable], conditions: list[Boolean]
) -> tuple[list[Limits], list[Boolean]]:
    """Limits from the innermost variable outwards, and the conditions that gave none."""
    limits: list[Limits] = []
    for variable in variables[::-1]:
        bounds = {condition: _bound(condition, variable) for condition in conditions}
        lows, highs = (
            [b[1] for b in bounds.values() if b and b[0] is side] for side in (True, False)
        )
        lows, highs = _tightest(lows, 1), _tightest(highs, -1)
        conditions = [condition for condition, bound in bounds.items() if bound is None]
        fits = (low <= high for low in lows for high in highs)
        # A sum is empty where its limits cross, but an integral would turn negative.
        conditions += [
            c for c in fits if not _is_given(c) and (is_random(c) or not is_whole(variable))
        ]
        limits.insert(0, (variable, sp.Max(*lows), sp.Min(*highs)))
    return limits, [condition for condition in conditions if condition is not sp.true]


def _is_given(condition: Boolean) -> bool:
    return condition is sp.true or (is_random(condition) and is_sure(condition))


def _on_support(expr: sp.Expr) -> sp.Expr:
    """An expression simplified by what its variables' supports imply, as Max(N, 1) may be."""
    if not expr.has(sp.Max):
        return expr
    rule = stand_ins(expr)
    return expr.xreplace(rule).xreplace({dummy: variable for variable, dummy in rule.items()})


def _tightest(bounds: list[sp.Expr], sign: int) -> list[sp.Expr]:
    kept = list(dict.fromkeys(bounds))
    for bound in list(kept):
        others = (other for other in kept if other != bound)
        if any(_is_given(sign * (other - bound) >= 0) for other in others):
            kept.remove(bound)
    return kept


def _bound(condition: Boolean, variable: RandomVariable) -> tuple[bool, sp.Expr] | None:
    """Whether a condition bounds a variable from below, and by what; None if it is no bound."""
    if not isinstance(condition, sp.Ge | sp.Gt | sp.Le | sp.Lt) or not condition.has(variable):
        return None
    line = slope_and_rest(condition.gts - condition.lts, variable)
    if line is None or not line[0].is_Rational or line[0] == 0:
        return None
    is_low, bound = bool(line[0] > 0), -line[1] / line[0]
    if not is_whole(variable):
        return is_low, bound
    if not is_integer_valued(bound):
        return None
    is_strict = isinstance(condition, sp.Gt | sp.Lt)
    return is_low, bound + (1 if is_low else -1) * int(is_strict)
