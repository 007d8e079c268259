"""Cutting a region into parts on which an expression has no `Piecewise`, `Abs` or `Max`."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.errors import LimitError, NoClosedFormError
from exactest.exact.calculus.regions import Region
from exactest.exact.deadline import one_calculation
from exactest.exact.functions import Indicator, Largest, Smallest, negation
from exactest.exact.values import is_undefined

Case = tuple[Region, sp.Expr]
Chooser = Callable[[sp.Basic], bool]

MAX_CASES = 5_000
BRANCHING = (Indicator, sp.Piecewise, sp.Abs, sp.sign, sp.Heaviside, sp.Max, sp.Min, Largest)
_SIGNS = {
    sp.Gt: (1,),
    sp.Ge: (0, 1),
    sp.Lt: (-1,),
    sp.Le: (-1, 0),
    sp.Eq: (0,),
    sp.Ne: (-1, 1),
}


class Held(sp.Function):
    """A factor that is not cut into cases until the pins are solved.

    Cutting drops boundaries, and a pin may put all the probability on one.
    """

    @classmethod
    def eval(cls, factor: sp.Expr) -> sp.Expr | None:
        return None if factor.free_symbols else factor


def is_branching(node: sp.Basic) -> bool:
    """Whether a node is defined by cases."""
    return isinstance(node, BRANCHING) or bool(node.is_Pow and node.base.is_zero)


@one_calculation()
def cases(expr: sp.Basic, region: Region, chosen: Chooser = is_branching) -> list[Case]:
    """Disjoint parts of a region, and the expression on each, with no chosen node left."""
    done, pending = [], [(region, expr)]
    while pending:
        region, expr = pending.pop()
        nodes = list(dict.fromkeys(_outermost(expr, chosen)))
        if not nodes:
            done.append((region, expr))
            continue
        options = {node: _branches(node, region) for node in nodes}
        if not all(options.values()):
            continue
        settled = {node: found[0][1] for node, found in options.items() if len(found) == 1}
        open_ = [node for node in nodes if node not in settled]
        if settled:
            pending.append((region, _replaced(expr, settled)))
        else:
            # A condition on 1/a cuts nothing at a = 0, so whatever guards it must go first.
            open_ = [node for node in open_ if not _has_pole(node)] or open_
            # Halving settles most of a long list of thresholds without a cut of their own.
            node = sorted(open_, key=sp.default_sort_key)[len(open_) // 2]
            pending.extend((part, _replaced(expr, {node: value})) for part, value in options[node])
        if len(done) + len(pending) > MAX_CASES:
            raise LimitError(f"This splits into over {MAX_CASES:,} cases. Use fewer conditions.")
    return done[::-1]


def _has_pole(node: sp.Basic) -> bool:
    tested = node.atoms(sp.Rel) or [node]
    return any(p.exp.is_negative and p.base.free_symbols for t in tested for p in t.atoms(sp.Pow))


def _replaced(expr: sp.Basic, rule: dict[sp.Basic, sp.Expr]) -> sp.Basic:
    try:
        return expr.xreplace(rule)
    except TypeError:  # SymPy will not compare with the value at a pole.
        return sp.nan


def _outermost(expr: sp.Basic, chosen: Chooser) -> Iterator[sp.Basic]:
    pending, seen = [expr], set()
    while pending:
        node = pending.pop()
        if node.args and id(node) not in seen and not isinstance(node, Held):
            seen.add(id(node))
            if chosen(node):
                yield node
            else:
                pending.extend(node.args)


def _branches(node: sp.Basic, region: Region) -> list[Case]:
    if isinstance(node, sp.Max | sp.Min | Largest):
        return [(part, arg) for arg in node.args for part in _where_first(node, arg, region)]
    found: list[Case] = []
    rest = [region]
    for value, when in _pairs(node):
        if when is sp.true:
            return found + [(part, value) for part in rest]
        found += [(inside, value) for part in rest for inside in where(when, part)]
        rest = [outside for part in rest for outside in where(negation(when), part)]
    return found + [(part, sp.nan) for part in rest]


def _where_first(extreme: sp.Expr, arg: sp.Expr, region: Region) -> list[Region]:
    """Where an argument is the first to reach a maximum or a minimum."""
    side, place = -1 if isinstance(extreme, sp.Min | Smallest) else 1, extreme.args.index(arg)
    parts = [region]
    for other_place, other in enumerate(extreme.args):
        beats = (sp.Gt if other_place < place else sp.Ge)(side * (arg - other), 0, evaluate=False)
        parts = [inside for part in parts for inside in where(beats, part)]
    return parts


def _pairs(node: sp.Basic) -> list[tuple[sp.Expr, Boolean]]:
    if isinstance(node, sp.Piecewise):
        return list(node.args)
    if isinstance(node, Indicator):
        return [(sp.S.One, node.args[0]), (sp.S.Zero, sp.true)]
    inner = node.exp if node.is_Pow else node.args[0]
    above, below = sp.Gt(inner, 0, evaluate=False), sp.Lt(inner, 0, evaluate=False)
    if isinstance(node, sp.Abs):
        return [(-inner, below), (inner, sp.true)]
    values = (
        (0, sp.nan, 1)
        if node.is_Pow
        else (1, -1, 0)
        if isinstance(node, sp.sign)
        else (1, 0, node.args[1])
    )
    return list(zip(map(sp.S, values), (above, below, sp.true), strict=True))


def where(event: Boolean, region: Region) -> list[Region]:
    """Disjoint parts of a region that together are where an event holds."""
    if event is sp.true or event is sp.false:
        return [region] if event else []
    if event.is_Relational:
        return [
            inside
            for part, difference in cases(event.lhs - event.rhs, region)
            for inside in _where_signed(difference, _SIGNS[event.func], part)
        ]
    if isinstance(event, sp.And):
        parts = [region]
        for condition in event.args:
            parts = [inside for part in parts for inside in where(condition, part)]
        return parts
    if isinstance(event, sp.Or):
        found, rest = [], [region]
        for condition in event.args:
            found += [inside for part in rest for inside in where(condition, part)]
            rest = [outside for part in rest for outside in where(negation(condition), part)]
        return found
    if isinstance(event, sp.Not) and isinstance(inner := event.args[0], sp.And | sp.Or):
        dual = sp.Or if isinstance(inner, sp.And) else sp.And
        return where(dual(*map(negation, inner.args)), region)
    if event.has(sp.ITE):
        return where(event.to_nnf(simplify=False), region)
    raise NoClosedFormError(f"Where {event} holds could not be worked out.")


def _where_signed(expr: sp.Expr, wanted: tuple[int, ...], region: Region) -> list[Region]:
    if is_undefined(expr):
        # X < oo holds; a pole has been shown to have probability zero.
        return (
            [region] if expr.as_coeff_Add()[0] in [side * sp.oo for side in wanted if side] else []
        )
    options = region.signs(expr)
    found = [part for part, side in options if side in wanted]
    if found and len(found) == len(options):
        return [region]
    if len(found) == 2 and 0 in wanted and len(options) <= 3:
        closed = region.given(expr * sum(wanted), ">=")
        if closed is not None and any(item.relation == ">=" for item in closed - region):
            return [closed]
    return found
