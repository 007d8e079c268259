"""Integrals and sums in several unknowns, one unknown and one cell at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.errors import NoClosedFormError, UndefinedError
from exactest.exact.calculus.bounds import factored, slope_and_rest, solved, spans
from exactest.exact.calculus.cases import Case, Held, cases, is_branching, where
from exactest.exact.calculus.coordinates import Coordinate, moving
from exactest.exact.calculus.integrals import integrals
from exactest.exact.calculus.linear import RELATIONS, Constraint
from exactest.exact.calculus.pieces import assembled
from exactest.exact.calculus.regions import Region, in_fixed_order
from exactest.exact.calculus.series import series
from exactest.exact.calculus.simplification import simplified
from exactest.exact.deadline import check_time, one_calculation
from exactest.exact.functions import Indicator
from exactest.exact.values import is_undefined

_MAX_ROUNDINGS = 6
# Up to the first of these a sum is written out at once; up to the second, if all else fails.
_FEW_VALUES, _MAX_VALUES = 6, 60
_NEVER_ZERO = (sp.gamma, sp.factorial, sp.binomial)
_ROUNDING = (sp.floor, sp.ceiling, sp.Mod, sp.frac)

Rule = Mapping[sp.Symbol, sp.Expr]


class Cell(NamedTuple):
    """A value on a region, still to be integrated or summed over some unknowns."""

    region: Region
    unknowns: tuple[sp.Symbol, ...]
    value: sp.Expr
    pins: tuple[sp.Expr, ...] = ()
    """The value is also multiplied by Dirac's delta of each of these."""
    point_masses: int = 0
    """How many deltas were left with nothing to integrate, and became constraints."""
    roundings: int = 0


def smooth_cells(cell: Cell) -> Iterator[Cell]:
    """The parts of a cell on which nothing that varies is defined by cases."""
    unknowns = set(cell.unknowns)

    def is_chosen(node: sp.Basic) -> bool:
        is_condition = isinstance(node, Indicator | sp.Piecewise)
        return is_condition or (is_branching(node) and not unknowns.isdisjoint(node.free_symbols))

    regions, rest = [cell.region], []
    for factor in sp.Mul.make_args(cell.value):
        if isinstance(factor, Indicator):
            regions = [part for region in regions for part in where(factor.args[0], region)]
        else:
            rest.append(factor)
    for region in regions:
        for part, found in cases(sp.Tuple(sp.Mul(*rest), *cell.pins), region, is_chosen):
            if found is not sp.nan and found[0] != 0:
                yield cell._replace(region=part, value=found[0], pins=tuple(found[1:]))


@one_calculation()
def eliminated(
    cells: Iterable[Cell], twins: Rule | None = None, known: Rule | None = None
) -> list[Cell]:
    """Smooth cells with every unknown integrated or summed out. Their regions may overlap.

    A pin that turns out to be a point mass has its coordinates replaced by their `twins`. Once
    the pins are solved, each `Held` factor is taken at the `known` values.
    """
    listed = list(cells)
    try:
        return _eliminated(listed, twins or {}, known or {})
    except NoClosedFormError as failure:
        # A first step can succeed and leave a second that cannot; the other order may not.
        if all(len(cell.unknowns) < 2 for cell in listed):
            raise
        with suppress(NoClosedFormError):
            turned = [cell._replace(unknowns=cell.unknowns[::-1]) for cell in listed]
            return _eliminated(turned, twins or {}, known or {})
        raise failure from None


def _eliminated(pending: list[Cell], twins: Rule, known: Rule) -> list[Cell]:
    done: list[Cell] = []
    while pending:
        following: list[Cell] = []
        for cell in _merged(pending):
            check_time()
            if not cell.pins and (held := cell.value.atoms(Held)):
                opened = {each: each.args[0].xreplace(known) for each in held}
                following += smooth_cells(cell._replace(value=cell.value.xreplace(opened)))
            elif cell.unknowns or cell.pins:
                following += _advanced(cell, twins)
            else:
                done += [cell._replace(region=region) for region in solved(cell.region)]
        pending = following
    return done


def apart_from_poles(cell: Cell, is_smooth: bool = True) -> Iterator[Cell]:
    """The cell, cut where a denominator in parameters alone is zero. There it is marked.

    Later steps pass over poles, which is right only for poles in the unknowns.
    """
    exprs = sp.Tuple(cell.value, *cell.pins, *(u for item in cell.region for u, _ in item.terms))
    # Before a cell is smooth, a condition may still guard the poles of its value.
    powers = (exprs if is_smooth else sp.Tuple(*exprs.atoms(sp.Rel))).atoms(sp.Pow)
    bases = {p.base for p in powers if p.exp.is_negative and not p.base.has(*_NEVER_ZERO)}
    regions = [cell.region]
    for base in sorted(bases, key=sp.default_sort_key):
        if base.free_symbols.isdisjoint(cell.unknowns):
            parts = [each for region in regions for each in region.signs(base)]
            regions = [part for part, sign in parts if sign]
            for part in (part for part, sign in parts if not sign):
                fixed = Region(i for i in part if i.symbols.isdisjoint(cell.unknowns))
                yield Cell(fixed, (), sp.zoo)
    yield from (cell._replace(region=region) for region in regions)


def _merged(cells: Sequence[Cell]) -> Iterator[Cell]:
    values: dict[Cell, list[sp.Expr]] = {}
    for cell in cells:
        mark = cell.value if is_undefined(cell.value) else sp.S.One
        values.setdefault(cell._replace(value=mark), []).append(cell.value)
    for cell, listed in values.items():
        if cell.value is not sp.S.One:
            yield cell
        elif (
            value := listed[0] if len(listed) == 1 else simplified(sp.Add(*listed), cell.region)
        ) != 0:
            yield cell._replace(value=value)


def _advanced(cell: Cell, twins: Rule) -> list[Cell]:
    if (unrounded := _without_a_rounding(cell)) is not None:
        return unrounded
    if cell.pins:
        return list(_without_a_pin(cell, twins))
    is_mixed = len({bool(unknown.is_integer) for unknown in cell.unknowns}) > 1
    if is_mixed or cell.value.has(*_NEVER_ZERO):
        if (listed := _value_by_value(cell, cell.unknowns, _FEW_VALUES)) is not None:
            return listed
        if is_mixed and (listed := _with_whole_bounds(cell)) is not None:
            return listed
    failure = None
    for unknown in sorted(cell.unknowns, key=lambda each: _reluctance(each, cell.region)):
        try:
            return list(_without_unknown(cell, unknown))
        except NoClosedFormError as error:
            failure = failure or error
        except UndefinedError:  # A formula has strayed into complex numbers, or onto a pole.
            failure = failure or NoClosedFormError(f"No real form was found over {unknown.name}.")
    tied = (item.symbols for item in cell.region if not item.symbols.isdisjoint(cell.unknowns))
    symbols = sorted(frozenset().union(*tied), key=sp.default_sort_key)
    if (listed := _value_by_value(cell, symbols, _MAX_VALUES)) is not None:
        return listed
    # One choice of ends may leave a symbol few values, though the whole cell does not.
    options = (cell.region.meeting(span.region) for span in spans(cell.region, cell.unknowns[0]))
    parts = [part for part in options if part is not None]
    # Two spans may lie over the same values of the symbols, which would then count twice.
    are_disjoint = all(a.meeting(b) is None for a, b in combinations(parts, 2))
    if len(parts) > 1 and cell.region not in parts and are_disjoint:
        return [cell._replace(region=part) for part in parts]
    raise failure or AssertionError


def _value_by_value(cell: Cell, symbols: Iterable[sp.Symbol], reach: int) -> list[Cell] | None:
    """One cell for each value of a whole symbol that the region keeps near zero; or None."""
    region = cell.region
    for symbol in (symbol for symbol in symbols if symbol.is_integer):
        if any(region.given(side * symbol - reach, ">") is not None for side in (1, -1)):
            continue
        rest = cell._replace(unknowns=tuple(each for each in cell.unknowns if each != symbol))
        found: list[Cell] = []
        for value in map(sp.Integer, range(-reach, reach + 1)):
            part = region.replaced({symbol: value})
            if part is not None and symbol not in cell.unknowns:
                part = part.given(symbol - value, "=")
            if part is not None and region.given(symbol - value, "=") is not None:
                fixed = cell.value.xreplace({symbol: value})
                if is_undefined(fixed) and not is_undefined(cell.value):
                    _not_a_mark(symbol)
                found += smooth_cells(rest._replace(region=part, value=fixed))
        return found
    return None


def _with_whole_bounds(cell: Cell) -> list[Cell] | None:
    """Cut where a short continuous bound on a whole unknown passes each integer; or None."""
    for item in in_fixed_order(cell.region):
        whole = [(u, c) for u, c in item.terms if u in cell.unknowns and u.is_integer]
        if len(whole) != 1 or abs(whole[0][1]) != 1 or not moving(item.expr):
            continue
        count = whole[0][0] * whole[0][1]
        rest, end = Region(cell.region - {item}), count - item.expr
        if all(cell.region.given(side * end - _FEW_VALUES, ">") is None for side in (1, -1)):
            steps = range(-_FEW_VALUES, _FEW_VALUES)
            events = (sp.And(end > step, end < step + 1, count > step) for step in steps)
            return [cell._replace(region=part) for event in events for part in where(event, rest)]
    return None


def _reluctance(unknown: sp.Symbol, region: Region) -> int:
    """A fixed whole number goes first, and one with a continuous bound goes last."""
    bounds = [item for item in region if unknown in item.symbols] if unknown.is_integer else []
    if any(moving(item.expr) for item in bounds):
        return 2
    return 0 if any(_fixes(item, unknown) for item in bounds) else 1


def _fixes(item: Constraint, unknown: sp.Symbol) -> bool:
    return item.relation == "=" and dict(item.terms).get(unknown) in (1, -1)


def _without_unknown(cell: Cell, unknown: sp.Symbol) -> Iterator[Cell]:
    rest = cell._replace(unknowns=tuple(each for each in cell.unknowns if each != unknown))
    if is_undefined(cell.value):
        yield from (rest._replace(region=span.region) for span in spans(cell.region, unknown))
        return
    fixed, varying = cell.value.as_independent(unknown, as_Add=False)
    for region, value in (series if unknown.is_integer else integrals)(
        varying, unknown, cell.region
    ):
        if is_undefined(value):
            mark = value if value in (sp.oo, -sp.oo, sp.nan, sp.zoo) else _not_a_mark(unknown)
            side = region.side(fixed)
            yield rest._replace(region=region, value=mark * side if side else sp.zoo * mark)
        else:
            for part in smooth_cells(rest._replace(region=region, value=fixed * value)):
                yield part._replace(value=simplified(part.value, part.region))


def _not_a_mark(unknown: sp.Symbol) -> sp.Expr:
    raise NoClosedFormError(f"The closed form that was found over {unknown.name} has no value.")


def _without_a_rounding(cell: Cell) -> list[Cell] | None:
    """Name the floor of something that varies: it is one more whole unknown, with two bounds."""
    value = cell.value.xreplace(dict.fromkeys(cell.value.atoms(Held), sp.S.One))
    exprs = sp.Tuple(value, *cell.pins, *(u for item in cell.region for u, _ in item.terms))
    varying = [n for n in exprs.atoms(*_ROUNDING) if not n.free_symbols.isdisjoint(cell.unknowns)]
    if not varying:
        return None
    if cell.roundings == _MAX_ROUNDINGS:
        raise NoClosedFormError("No closed form was found with so many floors and remainders.")
    node = min(varying, key=lambda each: (sp.count_ops(each), sp.default_sort_key(each)))
    inner, unit = node.args if isinstance(node, sp.Mod) else (node.args[0], 1)
    if unit == 2 and inner.is_integer and not is_undefined(cell.value):
        # (1 + (-1)**k)/2 picks out the even terms, and is a sum of two geometric factors.
        halves = [(odd, (1 + (-1) ** (inner + odd)) / 2) for odd in (sp.S.Zero, sp.S.One)]
        parts = (_rewritten(cell._replace(value=cell.value * h), node, odd) for odd, h in halves)
        return [each for part in parts for each in part]
    whole, sign = sp.Dummy("j", integer=True), -1 if isinstance(node, sp.ceiling) else 1
    value = sign * whole if isinstance(node, sp.floor | sp.ceiling) else inner - unit * whole
    named = cell._replace(unknowns=(*cell.unknowns, whole), roundings=cell.roundings + 1)
    return _rewritten(
        named, node, value, whole <= sign * inner / unit, sign * inner / unit < whole + 1
    )


def _rewritten(cell: Cell, old: sp.Expr, new: sp.Expr, *bounds: Boolean) -> list[Cell]:
    changed = [item for item in cell.region if item.expr.has(old)]
    events = (RELATIONS[item.relation](item.expr.xreplace({old: new}), 0) for item in changed)
    regions = where(sp.And(*bounds, *events), Region(cell.region.difference(changed)))
    value, *pins = sp.Tuple(cell.value, *cell.pins).xreplace({old: new})
    return [cell._replace(region=region, value=value, pins=tuple(pins)) for region in regions]


def _without_a_pin(cell: Cell, twins: Rule) -> Iterator[Cell]:
    pin, *others = cell.pins
    free = [u for u in cell.unknowns if isinstance(u, Coordinate) and pin.has(u)]
    if not free:
        region = cell.region.replaced(twins)
        value, pin, *rest = sp.Tuple(cell.value, *cell.pins).xreplace(twins)
        if region is not None and (region := region.given(pin, "=")) is not None:
            yield cell._replace(
                region=region, value=value, pins=tuple(rest), point_masses=cell.point_masses + 1
            )
        return
    x = min(
        free, key=lambda u: 2 if (line := slope_and_rest(pin, u)) is None else not line[0].is_number
    )
    rest = cell._replace(unknowns=tuple(each for each in cell.unknowns if each != x))
    for flat, side in cell.region.signs(sp.diff(pin, x)):
        if side == 0:
            yield cell._replace(region=flat, pins=(_at_any_point(pin, x), *others))
    for region, _, roots in factored(pin, x, cell.region):
        for root in (root for root, count in roots if count > 0):
            at_root = region.replaced({x: root})
            at_root = at_root.given(root, ">") if at_root is not None and x.is_positive else at_root
            slope = sp.diff(pin, x).xreplace({x: root})
            for part, side in [] if at_root is None else at_root.signs(simplified(slope, at_root)):
                value, *pins = sp.Tuple(cell.value, *others).xreplace({x: root})
                if side:
                    value = (
                        value
                        if is_undefined(cell.value)
                        else simplified(side * value / slope, part)
                    )
                    yield rest._replace(
                        region=part, value=value, pins=tuple(map(sp.expand_mul, pins))
                    )


def _at_any_point(constant: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """Something that is written in x, though it does not vary with it."""
    points = (0,) if constant.is_polynomial(x) else (1, 2, 3)
    for point in points:
        if not is_undefined(value := constant.xreplace({x: sp.S(point)})):
            return sp.expand_mul(value)
    return _not_a_mark(x)


def as_sum(cells: Iterable[Cell], facts: Region) -> sp.Expr:
    """Finished cells as one expression, with an indicator for each constraint."""
    terms = (
        sp.Mul(
            cell.value, *(Indicator(item.as_event()) for item in cell.region.without_implied(facts))
        )
        for cell in cells
    )
    return sp.Add(*terms)


def disjoint(expr: sp.Basic, facts: Region) -> list[Case]:
    """The cases of an expression that `as_sum` made."""
    return cases(expr, facts, lambda node: isinstance(node, Indicator | sp.Piecewise))


def total(cells: Sequence[Cell], facts: Region) -> tuple[sp.Expr, Boolean]:
    """The sum of finished cells, and the condition on symbols under which none diverges."""
    failure = sp.Dummy()
    marked = [c._replace(value=failure) if is_undefined(c.value) else c for c in cells]
    found = disjoint(as_sum(marked, facts), facts)
    return assembled([(r, sp.nan if v.has(failure) else simplified(v, r)) for r, v in found], facts)
