"""Integrals and series against a joint law, with the limits that a student would write."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.engine.parameters import Parameters
from exactest.engine.ranges import inlined, is_integer_valued, is_sure
from exactest.exact.calculus.bounds import slope_and_rest
from exactest.exact.calculus.cells import Cell, eliminated, smooth_cells, total
from exactest.exact.calculus.coordinates import Coordinate
from exactest.exact.functions import Indicator
from exactest.explain.formula import Exact, Formula, Rank, product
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
    observed: tuple[tuple[sp.Dummy, sp.Expr], ...] = ()
    """The observation that each further symbol stands for."""
    rank = Rank.SUM

    @property
    def verb(self) -> str:
        """What is done."""
        kinds = {"summing" if unknown.is_integer else "integrating" for unknown, *_ in self.limits}
        return " and ".join(sorted(kinds))

    def written(self, style: Style) -> str:
        inside = product(Exact(each, self.observed) for each in self.factors).within(
            style, Rank.FRACTION
        )
        for unknown, low, high in self.limits[::-1]:
            name, start, end = (
                Exact(e, self.observed).written(style) for e in (unknown, low, high)
            )
            inside = style.over(bool(unknown.is_integer), name, start, end, inside)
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
        back = {dummy: variable for variable, dummy in rule.items()} | dict(self.observed)
        return parameters.outward(value).xreplace(back)


def _parts(limit: sp.Expr, extreme: Any) -> Sequence[sp.Expr]:
    return () if limit.is_infinite else limit.args if isinstance(limit, extreme) else [limit]


def _members(source: Source, needed: Container[RandomVariable]) -> list[RandomVariable]:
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
    return variables[0].source.law.joint_density(point)


def against_law(
    expr: sp.Expr, observed: Sequence[sp.Expr], target: sp.Expr = sp.S.One
) -> Integral | None:
    """An expression times the joint law, over every variable that the observations do not fix.

    The variables of `target` stay unknowns if they can.
    None if some law has no density, or there are too many variables to write down.
    """
    model = (expr, *observed)
    everyone, laws = _joint_law([inlined(each) for each in model])
    held = [each for each in observed if each in everyone]
    change = _solved([each for each in observed if each not in held], held, inlined(target))
    if change is None or None in laws:
        return None
    hidden = [each for each in everyone if each not in held and each not in change.rule]
    if not 0 < len(hidden) <= _MOST_UNKNOWNS:
        return None
    events, rest = sp.sift(
        sp.Mul.make_args(inlined(expr)), lambda f: isinstance(f, Indicator), binary=True
    )
    regions = [*(each.args[0] for each in events), *(region for _, region in laws)]
    conditions = [part.xreplace(change.rule) for e in regions for part in sp.And.make_args(e)]
    limits, left = _limits(hidden, conditions)
    # What is left about the observations alone is their support, where they always are.
    seen = {*held, *change.symbols}
    left = [c for c in left if c.free_symbols & set(hidden) or not c.free_symbols & seen]
    factors = [
        sp.Mul(*rest),
        change.scale,
        *(_on_support(f) for f, _ in laws),
        *map(Indicator, left),
    ]
    rule = {variable: _unknown(variable, Names(model).symbols) for variable in hidden}
    return Integral(
        tuple(f.xreplace(change.rule).xreplace(rule) for f in factors if f != 1) or (sp.S.One,),
        tuple(sp.Tuple(*each).xreplace(rule).args for each in limits),
        tuple(hidden),
        model,
        tuple(change.symbols.items()),
    )


def _joint_law(exprs: Sequence[sp.Expr]) -> tuple[list[RandomVariable], list[Any]]:
    """The variables behind some expressions, and each draw's density and region in them."""
    written = variables_in(*exprs)
    sources = ancestors(dict.fromkeys(variable.source for variable in written))
    needed = {*written, *(variable for source in sources for variable in source.inputs)}
    draws = [_members(source, needed) for source in sources]
    laws = [_law(d[0].source).joint_density({v.component: v for v in d}) for d in draws]
    return [variable for draw in draws for variable in draw], laws


class _Change(NamedTuple):
    """A change of variables, in which each observed sum takes the place of one of its terms."""

    rule: dict[sp.Expr, sp.Expr]
    symbols: dict[sp.Dummy, sp.Expr]
    scale: sp.Expr


def _solved(sums: Sequence[sp.Expr], held: Sequence[sp.Expr], target: sp.Expr) -> _Change | None:
    rule: dict[sp.Expr, sp.Expr] = {}
    symbols, scale = {}, sp.S.One
    for observed in sums:
        whole, opened = is_integer_valued(observed), inlined(observed).xreplace(rule)
        symbol = sp.Dummy("y", integer=True) if whole else Coordinate("y", real=True)
        free = (v for v in variables_in(opened) if v not in held and is_whole(v) == bool(whole))
        lines = ((v, slope_and_rest(opened, v)) for v in free)
        options = [(v, *line) for v, line in lines if line and _is_invertible(line[0], whole)]
        if not options:
            return None
        # Noise is the natural term to solve for.
        variable, slope, rest = max(
            options, key=lambda o: (not target.has(o[0]), o[0].source.depth)
        )
        found = {variable: (symbol - rest) / slope}
        rule = {old: value.xreplace(found) for old, value in rule.items()} | found
        symbols[symbol], scale = observed, scale / abs(slope)
    return _Change(rule, symbols, scale)


def _is_invertible(slope: sp.Expr, is_whole: bool | None) -> bool:
    return abs(slope) == 1 if is_whole else bool(slope.is_Rational and slope != 0)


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
