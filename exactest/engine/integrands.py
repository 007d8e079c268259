"""From infinite laws to cells: each variable becomes an unknown, with its density as a factor."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sympy as sp

from exactest.engine import compound, generating, tables
from exactest.engine.frontier import Branch, branches
from exactest.engine.network import Network
from exactest.engine.parameters import Parameters
from exactest.engine.pooling import pooled
from exactest.engine.ranges import stand_in
from exactest.engine.rotation import independent_normals, rotated
from exactest.errors import NoClosedFormError
from exactest.exact.calculus.cases import Held
from exactest.exact.calculus.cells import Cell, apart_from_poles, smooth_cells
from exactest.exact.calculus.coordinates import Coordinate
from exactest.exact.convolution import too_many_rows
from exactest.exact.evaluation import MAX_DIGITS
from exactest.exact.forms import tidy
from exactest.exact.functions import Indicator
from exactest.exact.printing import brief
from exactest.exact.values import is_undefined, to_expr
from exactest.model.built import IidSumLaw
from exactest.model.density import DensityLaw
from exactest.model.finite import BinomialLaw, DiscreteUniformLaw
from exactest.model.law import JointLaw, Law
from exactest.model.normal import MultivariateNormalLaw
from exactest.model.variable import RandomVariable, Source, is_random, variables_in

# With more outcomes than this, a mass function is summed in closed form.
_FEW_OUTCOMES = 12
_MAX_OUTCOMES = 500
_MAX_COPIES = 12
JUMPING = (Indicator, sp.Piecewise, sp.sign, sp.Heaviside, sp.floor, sp.ceiling, sp.Mod, sp.frac)


class _State(NamedTuple):
    """A product, with the laws of some variables still to be brought in."""

    factors: tuple[sp.Expr, ...]
    pins: tuple[sp.Expr, ...]
    unknowns: tuple[sp.Symbol, ...] = ()
    normals: tuple[tuple[sp.Symbol, sp.Expr], ...] = ()
    """Independent centred normal coordinates and their variances, whose densities come last."""


_Weighted = tuple[_State, sp.Expr]


def cells_of(
    network: Network,
    factors: tables.Powers,
    pins: Sequence[sp.Expr],
    parameters: Parameters,
    holds: bool = False,
) -> Iterator[Cell]:
    """Smooth cells whose total is the mean of a product, times Dirac's delta of each pin.

    If it `holds`, the factors with jumps are left whole until the pins are solved.
    """
    wanted = "E[" + brief(sp.Mul(*(expr**power for expr, power in factors))) + "]"
    found = list(map(pooled, branches(network, factors, pins)))
    for source, law in (item for branch in found for item in branch.laws.items()):
        count = law.outcome_count((0,))
        # Each mass of so many trials has over a million digits. A die's masses stay short.
        if count.is_Integer and count > 3 * MAX_DIGITS and not isinstance(law, DiscreteUniformLaw):
            raise too_many_rows(source.name)
    for branch in found:
        if holds:
            jumping = (Held(e) if e.has(*JUMPING) else e for e in branch.exprs[len(pins) :])
            branch = branch._replace(exprs=(*branch.exprs[: len(pins)], *jumping))
        for state, weight in _with_laws(
            branch, len(pins), "a conditional mean" if pins else wanted
        ):
            value, *fixed = parameters.inward(sp.Tuple(sp.Mul(weight, *state.factors), *state.pins))
            normals = {coordinate: parameters.inward(v) for coordinate, v in state.normals}
            whole = Cell(parameters.facts, (*state.unknowns, *normals), value, tuple(fixed))
            for cell in (
                each
                for part in apart_from_poles(whole, is_smooth=False)
                for each in smooth_cells(part)
            ):
                if cell.value is sp.zoo and not cell.unknowns:
                    yield cell
                elif is_undefined(cell.value):
                    yield cell._replace(value=sp.oo if cell.value.has(sp.oo) else _no_value(wanted))
                else:
                    yield from (
                        e for part in rotated(cell, normals) for e in apart_from_poles(part)
                    )


def _no_value(wanted: str) -> sp.Expr:
    raise NoClosedFormError(f"The densities behind {wanted} have no value in some case.")


def _with_laws(branch: Branch, pin_count: int, wanted: str) -> list[_Weighted]:
    states = {_State(branch.exprs[pin_count:], branch.exprs[:pin_count]): branch.weight}
    held = _held_values(branch)
    for source, law in reversed(branch.laws.items()):
        merged: dict[_State, list[sp.Expr]] = {}
        for state, weight in states.items():
            present = variables_in(weight, *state.factors, *state.pins)
            mine = [variable for variable in present if variable.source is source]
            if not mine:
                found = [(state, weight)]
            elif mine[0] in held:
                fixed, share = _replaced(state, weight, {mine[0]: held[mine[0]]})
                found = [(_at_point(fixed, law, {0: held[mine[0]]}), share)]
            else:
                found = _with_law(state, weight, mine, source, law, wanted)
            for new_state, new_weight in found:
                if new_weight != 0 and 0 not in new_state.factors:
                    merged.setdefault(new_state, []).append(new_weight)
        states = {s: w[0] if len(w) == 1 else tidy(sp.Add(*w)) for s, w in merged.items()}
    return list(states.items())


def _held_values(branch: Branch) -> dict[RandomVariable, sp.Symbol]:
    """Whole variables that events hold at symbols, if listing their outcomes would be slow."""
    held: dict[RandomVariable, sp.Symbol] = {}
    outcomes = 1
    events = (expr.args[0] for expr in branch.exprs if isinstance(expr, Indicator))
    for variable, value in (event.args for event in events if isinstance(event, sp.Eq)):
        law = branch.laws.get(variable.source) if isinstance(variable, RandomVariable) else None
        if isinstance(law, Law) and value.is_Symbol and value.is_integer and _has_density(law):
            count = law.outcome_count((0,))
            if count.is_Integer and count <= _FEW_OUTCOMES:
                held[variable], outcomes = value, outcomes * count
    return held if outcomes > _FEW_OUTCOMES else {}


def _replaced(state: _State, weight: sp.Expr, rule: dict[sp.Basic, sp.Expr]) -> _Weighted:
    guards = [f.xreplace(rule) for f in state.factors if isinstance(f, Indicator)]
    if 0 in guards:
        return state, sp.S.Zero
    factors = (*guards, *(f.xreplace(rule) for f in state.factors if not isinstance(f, Indicator)))
    pins = tuple(pin.xreplace(rule) for pin in state.pins)
    return state._replace(factors=tuple(f for f in factors if f != 1), pins=pins), weight.xreplace(
        rule
    )


def _with_law(
    state: _State,
    weight: sp.Expr,
    variables: Sequence[RandomVariable],
    source: Source,
    law: JointLaw,
    wanted: str,
) -> list[_Weighted]:
    components = [variable.component for variable in variables]
    if law.is_partial:
        raise law.unknown(source.name, wanted)
    normal = law.normal()
    may_be_empty = isinstance(law, IidSumLaw) and not law.count.is_positive
    if normal and not may_be_empty and not any(is_random(e) for row in normal[1] for e in row):
        values, normals = independent_normals(
            variables, *normal, isinstance(law, MultivariateNormalLaw)
        )
        return [_replaced(state._replace(normals=state.normals + normals), weight, values)]
    count = law.outcome_count(components)
    if count.is_Integer and count <= (_FEW_OUTCOMES if _has_density(law) else _MAX_OUTCOMES):
        return [
            _replaced(
                state, weight * to_expr(mass), dict(zip(variables, map(to_expr, row), strict=True))
            )
            for row, mass in law.outcomes(components)
        ]
    if len(variables) == 1 and not any(pin.has(variables[0]) for pin in state.pins):
        found = generating.averaged(state.factors, weight, variables[0], law)
        if found is not None:
            return [(state._replace(factors=found[0]), found[1])]
    if isinstance(law, IidSumLaw):
        return _with_sum(state, weight, variables[0], law)
    if not _has_density(law):
        raise too_many_rows(source.name) if count.is_Integer else _no_density(source.name)
    if isinstance(law, DensityLaw):
        variables = [RandomVariable(name, source, place) for place, name in enumerate(source.names)]
    unknowns = {variable: stand_in(variable, law) for variable in variables}
    state, weight = _replaced(state, weight, unknowns)
    return [(_with_density(state, law, {v.component: u for v, u in unknowns.items()}), weight)]


def _has_density(law: JointLaw) -> bool:
    if isinstance(law, Law):
        return law.density(Coordinate(real=True)) is not None
    return type(law).joint_density is not JointLaw.joint_density


def _no_density(name: str) -> NoClosedFormError:
    return NoClosedFormError(f"It needs the density of {name}, which has no closed form here.")


def _at_point(state: _State, law: JointLaw, point: dict[object, sp.Symbol]) -> _State:
    density, region = law.joint_density(point) or (sp.nan, sp.true)
    return state._replace(factors=(*state.factors, Indicator(region), density))


def _with_density(state: _State, law: JointLaw, point: dict[object, sp.Symbol]) -> _State:
    unknowns = (*state.unknowns, *reversed(point.values()))
    return _at_point(state, law, point)._replace(unknowns=unknowns)


def _with_sum(
    state: _State, weight: sp.Expr, variable: RandomVariable, law: IidSumLaw
) -> list[_Weighted]:
    if (named := law.named_law()) is not None:
        unknown = stand_in(variable, named)
        some, some_weight = _replaced(state, weight, {variable: unknown})
        some = _with_density(some, named, {0: unknown})
        none, none_weight = _replaced(state, weight, {variable: sp.S.Zero})
        return [
            (some._replace(factors=(Indicator(law.count > 0), *some.factors)), some_weight),
            (none._replace(factors=(Indicator(sp.Eq(law.count, 0)), *none.factors)), none_weight),
        ]
    is_pinned = any(pin.has(variable) for pin in state.pins)
    if not is_pinned and (small := compound.outcomes([weight, *state.factors], variable, law)):
        return [_replaced(state, weight * mass, {variable: value}) for value, mass in small]
    if law.term.outcome_count((0,)) == 2 and len(rows := list(law.term.outcomes((0,)))) == 2:
        # A walk is a count of its steps of one kind.
        ((first,), _), ((second,), chance) = rows
        steps = BinomialLaw(law.count, to_expr(chance))
        unknown = stand_in(variable, steps)
        value = to_expr(first) * (law.count - unknown) + to_expr(second) * unknown
        state, weight = _replaced(state, weight, {variable: value})
        return [(_with_density(state, steps, {0: unknown}), weight)]
    if not (law.count.is_Integer and law.count <= _MAX_COPIES and _has_density(law.term)):
        raise _no_density(variable.name)
    copies = [stand_in(variable, law.term) for _ in range(law.count)]
    state, weight = _replaced(state, weight, {variable: sp.Add(*copies)})
    for copy in copies:
        state = _with_density(state, law.term, {0: copy})
    return [(state, weight)]
