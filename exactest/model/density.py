"""Variables given by a joint density on a region."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.errors import (
    DivergenceError,
    LimitError,
    ModelError,
    NoClosedFormError,
    UndecidableError,
)
from exactest.exact.calculus.bounds import spans
from exactest.exact.calculus.cases import where
from exactest.exact.calculus.cells import Cell, eliminated, smooth_cells, total
from exactest.exact.calculus.coordinates import Coordinate
from exactest.exact.calculus.pieces import condition_for, finished, is_always_zero, parameter_cases
from exactest.exact.calculus.regions import Region
from exactest.exact.evaluation import compiled
from exactest.exact.functions import Indicator, Provided
from exactest.exact.printing import brief
from exactest.exact.reading import read
from exactest.exact.values import Value, is_undefined, to_value
from exactest.exact.zero import is_real, is_zero
from exactest.model.digest import digest
from exactest.model.events import is_event, read_event
from exactest.model.law import JointLaw, Requirement
from exactest.model.variable import Source, declare_several, is_random, read_names, symbols_in

_TRIAL_POINTS = 200
_TYPICAL_REACH = 3


class Template:
    """A density, its region and its total mass, written in symbols that are no parameters."""

    def __init__(self, size: int, parts: sp.Tuple) -> None:
        self.size, self.parts, self.digest = size, parts, digest(size, parts)

    @staticmethod
    def symbols(count: int) -> list[sp.Symbol]:
        """The coordinates, and then the stand-ins for the arguments."""
        return [sp.Symbol(f"slot{place}", real=True) for place in range(count)]

    def at(self, part: int, values: Sequence[sp.Expr]) -> Any:
        """One of the parts at some coordinates and arguments."""
        return self.parts[part].xreplace(dict(zip(self.symbols(len(values)), values, strict=True)))


@dataclass(frozen=True, eq=False)
class DensityLaw(JointLaw):
    """A joint density, in which `arguments` are the parameters and parents."""

    template: Template
    arguments: tuple[sp.Expr, ...]

    @property
    def has_every_moment(self) -> bool:
        return False

    def requirements(self) -> Iterator[Requirement]:
        values = [sp.S.Zero] * self.template.size + list(self.arguments)
        mass = sp.Eq(self.template.at(2, values), 1, evaluate=False)
        yield Requirement(mass, "the density must integrate to 1 (or pass normalize=True)")
        yield Requirement(
            self.template.at(3, values), "the density must be integrable and not negative"
        )

    def joint_density(self, point: Mapping[Any, sp.Expr]) -> tuple[sp.Expr, Boolean]:
        values = [point[place] for place in range(self.template.size)] + list(self.arguments)
        return self.template.at(0, values), self.template.at(1, values)

    def notation(self) -> tuple[str, tuple[Any, ...]]:
        return "Density", self.arguments


def from_density(names: Any, density: Any, support: Any = None, normalize: bool = False) -> Any:
    """Variables with a joint density. With `normalize`, it may be given up to a constant.

    `density` and `support` are functions of one value for each name, or expressions in symbols
    with those names. `support` gives an event or a list of them, or for one name it is a pair of
    ends. By default it is everywhere.

    >>> from exactest import E
    >>> X, Y = from_density("X Y", lambda x, y: 2, support=lambda x, y: [0 < x, x < y, y < 1])
    >>> E(X), E(X, given=Y)
    (1/3, Y/2)
    """
    names = read_names(names)
    label, point = ", ".join(names), [Coordinate(name, real=True) for name in names]
    function = read(_applied(density, names, point, label))
    if not is_real(function):
        raise ModelError(f"The density of {label} must be real. Check it for an I.")
    events = sp.true if support is None else _applied(_as_function(support), names, point, label)
    region = sp.And(*map(read_event, events if isinstance(events, list | tuple) else [events]))
    if not sp.Tuple(function, region).has(*point):
        raise ModelError(f"The density and support hold no symbol named {label}. Use those names.")
    arguments = tuple(s for s in symbols_in([function, region]) if s not in point)
    cells = list(smooth_cells(Cell(Region(), tuple(point[::-1]), function * Indicator(region))))
    mass, is_finite = total(eliminated(cells), Region())
    if is_finite is sp.false or is_always_zero(mass):
        size = "0" if is_finite is not sp.false else "no finite number"
        raise ModelError(f"The density of {label} integrates to {size}. Check it and its support.")
    is_valid = is_finite & _where_not_negative(cells, label)
    function, mass = (function / mass, sp.S.One) if normalize else (function, finished(mass))
    rule = dict(
        zip([*point, *arguments], Template.symbols(len(point) + len(arguments)), strict=True)
    )
    template = Template(len(names), sp.Tuple(function, region, mass, is_valid).xreplace(rule))
    return declare_several(names, DensityLaw(template, arguments))


def _cells_of_one(law: JointLaw, name: str, order: int) -> tuple[list[Cell], dict[Any, Any]] | None:
    """x**order times the density of a law of one variable, and how to undo its stand-ins."""
    point = sp.Dummy(name, integer=True) if law.discrete else Coordinate(name, real=True)
    if (joint := law.joint_density({0: point})) is None:
        return None
    sizes = symbols_in([joint[1]]) if law.discrete else ()
    real = {
        s: sp.Dummy(s.name, **{"integer" if s in sizes else "real": True, **s.assumptions0})
        for s in symbols_in(law.parameters)
    }
    function = (point**order * joint[0] * Indicator(joint[1])).xreplace(real)
    return list(smooth_cells(Cell(Region(), (point,), function))), {d: s for s, d in real.items()}


def integrated_moment(law: JointLaw, order: int) -> sp.Expr | None:
    """A moment of a law of one variable, from its density if it has one."""
    if (found := _cells_of_one(law, "x", order)) is None:
        return None
    value, exists = total(eliminated(found[0]), Region())
    if exists is sp.false:
        raise DivergenceError(
            f"Moment {order} of the terms of a sum is infinite. Change their law."
        )
    return Provided(value, exists).xreplace(found[1])


def check_total(source: Source) -> None:
    """Refuse a user's law whose density is seen to be negative, or not to add to 1."""
    with suppress(NoClosedFormError, LimitError, UndecidableError):
        if (found := _cells_of_one(source.law, source.name, 0)) is None:
            return
        (cells, back), wording = found, "the density must add to 1 and not be negative"
        mass, is_finite = total(eliminated(cells), Region())
        masses = parameter_cases(mass)
        is_one = [not is_undefined(each) and is_zero(each - 1) for _, each in masses]
        # Where symbols are invalid the total may be anything; somewhere it must be 1.
        if not any(is_one):
            shown = "no finite number" if is_undefined(mass) else brief(masses[-1][1])
            raise ModelError(f"The density of {source.name} adds to {shown}, not 1. Rescale it.")
        is_valid = is_finite & condition_for(masses, is_one, Region())
        is_valid = (is_valid & _where_not_negative(cells, source.name)).xreplace(back)
        if is_random(is_valid) and Requirement(is_valid, wording) not in source.open_requirements:
            source.open_requirements.append(Requirement(is_valid, wording))


def _as_function(support: Any) -> Any:
    """A pair of ends or an `Interval` as a function that gives an event; anything else as it is."""
    if isinstance(support, sp.Interval):
        return support.as_relational
    if isinstance(support, list | tuple) and len(support) == 2 and not any(map(is_event, support)):
        return sp.Interval(*map(read, support)).as_relational
    return support


def _applied(given: Any, names: Sequence[str], point: Sequence[sp.Symbol], label: str) -> Any:
    if isinstance(given, list | tuple):
        return [_applied(item, names, point, label) for item in given]
    if isinstance(given, sp.Basic) and not isinstance(given, sp.Lambda):
        named = dict(zip(names, point, strict=True))
        return given.xreplace({s: named[s.name] for s in given.free_symbols if s.name in named})
    try:
        return given(*point) if callable(given) else given
    except TypeError as error:
        raise ModelError(
            f"The density or support of {label} failed on one symbol for each name: {error}. "
            "Use SymPy's functions, Piecewise for `if`, and [0 < x, x < 1] for 0 < x < 1."
        ) from None


def _where_not_negative(cells: Sequence[Cell], label: str) -> Boolean:
    """The condition on the parameters under which the density is nowhere negative."""
    try:
        negative = [
            c._replace(region=r, value=sp.oo) for c in cells for r in where(c.value < 0, c.region)
        ]
        condition = total(eliminated(negative), Region())[1]
    except NoClosedFormError:
        condition = sp.false if any(map(_is_seen_negative, cells)) else sp.true
    if condition is sp.false:
        shown = brief(cells[0].value.xreplace({u: sp.Symbol(u.name) for u in cells[0].unknowns}))
        raise ModelError(
            f"The density of {label}, {shown}, is negative in places. Check its support."
        )
    return condition


def _is_seen_negative(cell: Cell) -> bool:
    slots = {unknown: place for place, unknown in enumerate(cell.unknowns)}
    is_negative = compiled(cell.value < 0, slots)
    count = round(_TRIAL_POINTS ** (1 / len(slots)))
    return any(is_negative(point) is True for point in _grid(cell.region, cell.unknowns, count))


def _grid(region: Region, unknowns: Sequence[sp.Symbol], count: int) -> Iterator[tuple[Value, ...]]:
    """Points spread over a region that has no parameters."""
    if not unknowns:
        yield ()
        return
    *inner, outer = unknowns
    for shadow in eliminated([Cell(region, tuple(inner), sp.oo)]):
        for _, low, high in spans(shadow.region, outer):
            for share in (sp.Rational(2 * step + 1, 2 * count) for step in range(count)):
                value = _spread(low, high, share)
                value = sp.floor(value) if outer.is_integer else value
                if value.is_number and (rest := region.replaced({outer: value})) is not None:
                    yield from ((*point, to_value(value)) for point in _grid(rest, inner, count))


def _spread(low: sp.Expr, high: sp.Expr, share: sp.Rational) -> sp.Expr:
    up, down = _TYPICAL_REACH * share / (1 - share), _TYPICAL_REACH * (1 - share) / share
    if low.is_infinite:
        return (up if high.is_infinite else high) - down
    return low + (up if high.is_infinite else (high - low) * share)
