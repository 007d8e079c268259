"""Random draws from a model, parents first. This is the one place where the engine uses floats."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
import sympy as sp

from exactest.engine.columns import Columns, as_column, grouped, in_floats
from exactest.errors import LimitError, NoClosedFormError
from exactest.exact.calculus.cells import Cell, eliminated, smooth_cells, total
from exactest.exact.calculus.coordinates import Coordinate
from exactest.exact.calculus.regions import Region
from exactest.exact.convolution import MAX_ROWS, too_many_rows
from exactest.exact.functions import Indicator
from exactest.exact.values import to_expr, to_value
from exactest.model.built import DefinedLaw, IidSumLaw
from exactest.model.finite import TableLaw
from exactest.model.law import Component, JointLaw, Law
from exactest.model.variable import RandomVariable, ancestors, variables_in

_BISECTIONS = 64
_MAX_DOUBLINGS = 200
_MAX_STEPS = 100_000


def draws(exprs: Sequence[sp.Expr], size: int, seed: Any) -> list[np.ndarray]:
    """A column of `size` joint draws for each expression."""
    variables = variables_in(*exprs)
    sources = ancestors(variable.source for variable in variables)
    wanted: dict[Any, dict[RandomVariable, None]] = {source: {} for source in sources}
    for variable in (*variables, *(each for source in sources for each in source.inputs)):
        wanted[variable.source][variable] = None
    sampler = _Sampler(np.random.default_rng(seed), Columns(size))
    for source in sources:
        components = [variable.component for variable in wanted[source]]
        try:
            found = sampler.drawn(source.law, components, source.name, len(source.names))
        except OverflowError:
            raise LimitError(
                f"The parameters of {source.name} are too large to draw from."
            ) from None
        sampler.columns.update(zip(wanted[source], found, strict=True))
    return [np.array(sampler.columns.values_of(expr)) for expr in exprs]


class _Sampler:
    def __init__(self, generator: np.random.Generator, columns: Columns) -> None:
        self.generator, self.columns, self.size = generator, columns, columns.size

    def drawn(
        self, law: JointLaw, components: Sequence[Any], name: str, width: int = 1
    ) -> list[np.ndarray]:
        """A column for each of some components of a law that has `width` of them."""
        if law.is_partial:
            raise law.unknown(name, "how to draw from it")
        if isinstance(law, DefinedLaw):
            return [self.columns.values_of(law.expression)]
        if isinstance(law, IidSumLaw):
            return [self._sum(law, name)]
        if isinstance(law, TableLaw) and variables_in(*law.parameters):
            return self._from_varying_table(law, components)
        if (own := law.draw(self.generator, self.size, self._parameter)) is not None:
            return [own[component] for component in components] if isinstance(own, list) else [own]
        if law.outcome_count(components) is not sp.oo:
            return self._from_outcomes(law, components, name)
        if isinstance(law, Law) and law.discrete:
            return [self._by_counting_up(law, name)]
        every = self._from_density(law, width, name)
        return [every[component] for component in components]

    def _parameter(self, expr: sp.Expr) -> np.ndarray:
        column = self.columns.numeric(expr)
        # A large whole number has become a float, which NumPy's counts do not take.
        if column.dtype == float and np.all(column == np.floor(column)):
            if np.abs(column).max() >= 2**53:
                raise OverflowError
            return column.astype(np.int64)
        return column

    def _sum(self, law: IidSumLaw, name: str) -> np.ndarray:
        counts = self.columns.numeric(law.count)
        if (named := IidSumLaw(law.term, sp.Max(law.count, 1)).named_law()) is not None:
            return np.where(counts > 0, self.drawn(named, [0], name)[0], 0)
        if counts.max() > _MAX_STEPS:
            raise LimitError(f"{name} has over {_MAX_STEPS:,} terms to draw. Use fewer.")
        terms = (
            np.where(step < counts, self.drawn(law.term, [0], name)[0], 0)
            for step in range(counts.max())
        )
        return sum(terms, np.zeros(self.size, dtype=np.int64))

    def _from_varying_table(self, law: TableLaw, components: Sequence[int]) -> list[np.ndarray]:
        left, chosen = self.generator.random(self.size), np.zeros(self.size, dtype=np.int64)
        for chance in law.probabilities[:-1]:
            left = left - self.columns.numeric(chance)
            chosen += left >= 0
        options = ([self.columns.values_of(row[c]) for row in law.rows] for c in components)
        return [np.stack(each)[chosen, np.arange(self.size)] for each in options]

    def _from_outcomes(
        self, law: JointLaw, components: Sequence[Component], name: str
    ) -> list[np.ndarray]:
        parents = variables_in(*law.parameters)
        settings, codes = grouped([self.columns[parent] for parent in parents], self.size)
        rows: list[Any] = []
        chosen = np.empty(self.size, dtype=np.int64)
        members = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
        for setting, places in zip(settings, members, strict=True):
            rule = {
                p: to_expr(to_value(Fraction(v))) for p, v in zip(parents, setting, strict=True)
            }
            fixed = law.replaced(rule) if parents else law
            if fixed.outcome_count(components) > MAX_ROWS:
                raise too_many_rows(name)
            values, masses = zip(*fixed.outcomes(components), strict=True)
            chances = np.array([float(mass) for mass in masses])
            chosen[places] = len(rows) + self.generator.choice(
                len(values), len(places), p=chances / chances.sum()
            )
            rows += values
        return [as_column(column)[chosen] for column in zip(*rows, strict=True)]

    def _by_counting_up(self, law: Law, name: str) -> np.ndarray:
        point, parents = sp.Dummy(integer=True), variables_in(*law.parameters)
        density, low = law.density(point), sp.sympify(law.support()[0])
        if density is None or low.is_infinite:
            raise law.unknown(name, "how to draw from it")
        mass = partial(
            in_floats(sp.sympify(density), [*parents, point]), *map(self.columns.get, parents)
        )
        left = self.generator.random(self.size)
        values = np.broadcast_to(self.columns.numeric(low), self.size).copy()
        for _ in range(_MAX_STEPS):
            left = np.where(left > 0, left - mass(values), 0)
            if not (left > 0).any():
                return values
            values += left > 0
        raise LimitError(
            f"Drawing {name} took over {_MAX_STEPS:,} steps. Give its law a `draw` method."
        )

    def _from_density(self, law: JointLaw, width: int, name: str) -> list[np.ndarray]:
        """Each coordinate in turn, by inverting its distribution given the earlier ones."""
        parents = variables_in(*law.parameters)
        point = [Coordinate(real=True) for _ in range(width)]
        if (joint := law.joint_density(dict(enumerate(point)))) is None:
            raise law.unknown(name, "how to draw from it")
        level, found = Coordinate(real=True), [self.columns[parent] for parent in parents]
        for place, coordinate in enumerate(point):
            below = joint[0] * Indicator(joint[1] & (coordinate < level))
            masses = [
                _mass(f, point[place:], name) for f in (below, joint[0] * Indicator(joint[1]))
            ]
            part, whole = (in_floats(m, [*parents, *point[:place], level]) for m in masses)
            targets = whole(*found, np.zeros(1)) * self.generator.random(self.size)
            found.append(_inverted(partial(part, *found), targets))
        return found[len(parents) :]


def _mass(function: sp.Expr, unknowns: Sequence[sp.Symbol], name: str) -> sp.Expr:
    try:
        cell = Cell(Region(), tuple(unknowns[::-1]), function)
        return total(eliminated(smooth_cells(cell)), Region())[0]
    except NoClosedFormError:
        raise NoClosedFormError(
            f"Drawing {name} needs its distribution function, for which no closed form was found. "
            "Give it a Law with a `draw` method."
        ) from None


def _inverted(share: Any, targets: np.ndarray) -> np.ndarray:
    low, high = np.full(len(targets), -1.0), np.full(len(targets), 1.0)
    for _ in range(_MAX_DOUBLINGS):
        too_high, too_low = share(low) > targets, share(high) < targets
        if not (too_high | too_low).any():
            break
        low, high = np.where(too_high, 2 * low, low), np.where(too_low, 2 * high, high)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        is_below = share(middle) < targets
        low, high = np.where(is_below, middle, low), np.where(is_below, high, middle)
    return (low + high) / 2
