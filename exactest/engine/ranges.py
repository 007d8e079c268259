"""What the supports of infinite laws say about an expression, without integrating."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.engine.network import Network
from exactest.errors import ExactestError
from exactest.exact.calculus.cases import where
from exactest.exact.calculus.coordinates import Coordinate
from exactest.exact.calculus.regions import Region
from exactest.exact.evaluation import UNDEFINED, compiled
from exactest.exact.functions import Indicator, negation
from exactest.exact.lookup import Lookup
from exactest.exact.values import is_undefined, to_value
from exactest.model.built import IidSumLaw, definition
from exactest.model.density import DensityLaw
from exactest.model.finite import TableLaw
from exactest.model.graph import Names
from exactest.model.law import JointLaw, Law
from exactest.model.variable import RandomVariable, is_random, variables_in

# Each candidate value costs a query of its own.
_MAX_CANDIDATES = 2_000
_TRIED_INTEGERS = 6


def inlined(expr: sp.Basic) -> Any:
    """An expression with each defined variable replaced by what it names."""
    rule: dict[sp.Basic, sp.Expr] = {}
    pending = list(variables_in(expr))
    while pending:
        named = definition(pending[-1])
        inner = [] if named is None else variables_in(named)
        waiting = [v for v in inner if v not in rule and definition(v) is not None]
        if waiting:
            pending.extend(waiting)
        elif (variable := pending.pop()) not in rule and named is not None:
            rule[variable] = named.xreplace(rule)
    return expr.xreplace(rule)


def is_whole_law(law: JointLaw) -> bool:
    """Whether a law gives only integers."""
    if isinstance(law, IidSumLaw):
        return is_whole_law(law.term)
    if isinstance(law, TableLaw):
        return all(is_integer_valued(value) for row in law.rows for value in row)
    return law.discrete


def stand_in(variable: RandomVariable, law: JointLaw | None = None) -> sp.Dummy:
    """A dummy with the assumptions that hold almost surely of a variable."""
    law = law or variable.source.law
    least = lowest(law)
    if is_whole_law(law):
        signs = {"positive": least.is_positive, "nonnegative": least.is_nonnegative}
        return sp.Dummy(variable.name, integer=True, **{k: True for k, v in signs.items() if v})
    if isinstance(law, Law | DensityLaw):
        return Coordinate(variable.name, **{"positive" if least.is_nonnegative else "real": True})
    return sp.Dummy(variable.name, **{"nonnegative" if least.is_nonnegative else "real": True})


def lowest(law: JointLaw) -> sp.Expr:
    """A bound below the values of a law."""
    if isinstance(law, IidSumLaw):
        return sp.S.Zero if lowest(law.term).is_nonnegative else -sp.oo
    if isinstance(law, TableLaw) and all(v.is_Rational for row in law.rows for v in row):
        return min(value for row in law.rows for value in row)
    if isinstance(law, Law):
        return sp.sympify(law.support()[0])
    return sp.S.Zero if law.discrete else -sp.oo


def is_sure(condition: Boolean) -> bool:
    """Whether the variables' own supports prove a condition, almost surely."""
    condition = inlined(condition)
    rule = {variable: stand_in(variable) for variable in variables_in(condition)}
    bounds = []
    for variable, dummy in rule.items():
        law = variable.source.law
        low, high = map(sp.sympify, law.support()) if isinstance(law, Law) else (-sp.oo, sp.oo)
        bounds += [(dummy - low).xreplace(rule) >= 0] if low != -sp.oo else []
        bounds += [(high - dummy).xreplace(rule) >= 0] if high != sp.oo else []
    try:
        return not where(sp.And(*bounds, negation(condition.xreplace(rule))), Region())
    except (ExactestError, TypeError, KeyError, RecursionError):
        return False


def is_integer_valued(expr: sp.Expr) -> bool | None:
    """Whether an expression is whole almost surely; None if that turns on parameters."""
    if expr.is_number:
        return bool(expr.is_integer)
    expr = inlined(expr)
    rule = {variable: stand_in(variable) for variable in variables_in(expr)}
    marks = {step: sp.Dummy(integer=True) for step in expr.atoms(Indicator, sp.sign)}
    plain = expr.xreplace(marks).xreplace(rule)
    if plain.is_integer:
        return True
    if not rule:
        return plain.is_integer
    if any(isinstance(symbol, Coordinate) for symbol in plain.free_symbols):
        return False
    if not all(dummy.is_integer for dummy in rule.values()) or len(rule) > 4:
        return None
    # A polynomial that is whole on enough consecutive integers is whole on all.
    starts = (lowest(v.source.law) for v in rule)
    ranges = [range(s if s.is_Integer else 0, 10**9)[:_TRIED_INTEGERS] for s in starts]
    value_at = compiled(expr, {variable: place for place, variable in enumerate(rule)})
    values = [value for point in product(*ranges) if (value := value_at(point)) is not UNDEFINED]
    if all(type(value) is int for value in values):
        is_low = expr.is_polynomial(*rule) and sp.total_degree(expr, *rule) < _TRIED_INTEGERS
        return True if is_low else None
    return None if any(getattr(value, "free_symbols", ()) for value in values) else False


def is_stepped(network: Network, expr: sp.Basic) -> bool:
    """Whether parameters decide which of a few values a finite expression takes on an outcome."""
    values = network.possible_values(expr) if Names([expr]).has_parameters else None
    return any(
        isinstance(v, sp.Expr) and v.has(Indicator, sp.Piecewise, sp.sign) for v in values or ()
    )


def finite_values(network: Network, expr: sp.Basic) -> Sequence[Any] | None:
    """Every value that can occur, and perhaps others; None if they are too many to list."""
    if network.is_listable(expr) and not is_stepped(network, expr):
        return [value for value in network.node(expr).domain() if value is not UNDEFINED]
    if isinstance(expr, Indicator | sp.sign):
        return (0, 1) if isinstance(expr, Indicator) else (-1, 0, 1)
    if isinstance(expr, sp.Mod) and expr.args[1].is_Integer and is_integer_valued(expr.args[0]):
        return range(expr.args[1]) if 0 < expr.args[1] <= _MAX_CANDIDATES else None
    if isinstance(expr, sp.Piecewise):
        return _union(finite_values(network, value) for value, _ in expr.args)
    if isinstance(expr, Lookup):
        return _union(finite_values(network, entry) for entry in expr.args[0].entries.values())
    if isinstance(expr, RandomVariable):
        return _values_of_variable(network, expr)
    if isinstance(expr, sp.floor | sp.ceiling | sp.Min | sp.Max) and is_integer_valued(expr):
        return _integers_in_range(expr)
    return _combined(network, expr)


def _combined(network: Network, expr: sp.Basic) -> Sequence[Any] | None:
    if not expr.args:
        return [to_value(expr)]
    options = [found for arg in expr.args if (found := finite_values(network, arg)) is not None]
    if len(options) < len(expr.args):
        return None
    slots = [sp.Dummy() for _ in options]
    if expr.is_Add or expr.is_Mul:
        combine, values = compiled(expr.func(*slots[:2]), {slots[0]: 0, slots[1]: 1}), options[0]
        for option in options[1:]:
            values = list(dict.fromkeys(map(combine, product(values, option))))
            if len(values) > _MAX_CANDIDATES:
                return None
        return values
    value_at = compiled(expr.func(*slots), {slot: place for place, slot in enumerate(slots)})
    return [v for v in dict.fromkeys(map(value_at, product(*options))) if v is not UNDEFINED]


def _values_of_variable(network: Network, variable: RandomVariable) -> Sequence[Any] | None:
    law = variable.source.law
    if (named := definition(variable)) is not None:
        return finite_values(network, named)
    if isinstance(law, TableLaw):
        return _union(finite_values(network, row[variable.component]) for row in law.rows)
    count = law.outcome_count([variable.component])
    if count.is_Integer and count <= _MAX_CANDIDATES and not isinstance(law, Law):
        values = [value for (value,), _ in law.outcomes([variable.component])]
        return None if any(is_random(sp.sympify(value)) for value in values) else values
    if not (isinstance(law, Law) and law.discrete) or is_undefined(count):
        return None
    ends = _union(finite_values(network, sp.sympify(end)) for end in law.support())
    if not ends or not all(type(end) is int for end in ends):
        return None
    return range(min(ends), max(ends) + 1) if max(ends) - min(ends) < _MAX_CANDIDATES else None


def _integers_in_range(expr: sp.Expr) -> Sequence[Any] | None:
    """By interval arithmetic on the supports."""
    expr = inlined(expr)
    rule = {}
    for variable in variables_in(expr):
        law = variable.source.law
        ends = list(map(sp.sympify, law.support())) if isinstance(law, Law) else [-sp.oo, sp.oo]
        rule[variable] = [
            e if e.is_number else side * sp.oo for e, side in zip(ends, (-1, 1), strict=True)
        ]
    if isinstance(expr, sp.Min | sp.Max):
        spans = [_span(arg, rule) for arg in expr.args]
        low, high = (expr.func(*ends) for ends in zip(*spans, strict=True))
    else:
        low, high = map(expr.func, _span(expr.args[0], rule))
    is_short = low.is_Integer and high.is_Integer and high - low < _MAX_CANDIDATES
    return range(low, high + 1) if is_short else None


def _span(expr: sp.Expr, ends: dict[Any, list[sp.Expr]]) -> tuple[sp.Expr, sp.Expr]:
    span = expr.xreplace({variable: sp.AccumBounds(*pair) for variable, pair in ends.items()})
    if isinstance(span, sp.AccumBounds):
        return span.min, span.max
    return (span, span) if span.is_Rational else (-sp.oo, sp.oo)


def _union(options: Iterable[Sequence[Any] | None]) -> Sequence[Any] | None:
    listed = list(options)
    if any(option is None for option in listed):
        return None
    return list(dict.fromkeys(value for option in listed for value in option or ()))
