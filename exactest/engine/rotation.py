"""Normal coordinates, turned so that a cell's walls cross as few of them as possible."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence

import sympy as sp

from exactest.exact.calculus.cells import Cell
from exactest.exact.calculus.coordinates import Coordinate
from exactest.exact.calculus.regions import Region, in_fixed_order
from exactest.exact.projection import project
from exactest.exact.values import is_undefined
from exactest.model.normal import NormalLaw
from exactest.model.variable import RandomVariable

Normals = tuple[tuple[sp.Symbol, sp.Expr], ...]


def _innovations(
    cov: Sequence[Sequence[sp.Expr]], name: str, is_positive: Callable[[sp.Expr], bool]
) -> tuple[list[sp.Expr], Normals]:
    """Centred normals with a covariance matrix, as sums of independent ones."""
    noises = [sp.S.Zero] * len(cov)
    normals: list[tuple[sp.Symbol, sp.Expr]] = []
    for direction in project(cov, cov).directions:
        # A variance that may vanish has no density, so it becomes a factor, which may.
        is_proper = direction.square.is_number or is_positive(direction.square)
        scale, variance = (1, direction.square) if is_proper else (sp.sqrt(direction.square), 1)
        coordinate = Coordinate(name + "'" * len(normals), real=True)
        normals.append((coordinate, sp.S(variance)))
        pairs = zip(noises, direction.gains, strict=True)
        noises = [noise + gain * scale * coordinate for noise, gain in pairs]
    return noises, tuple(normals)


def independent_normals(
    variables: Sequence[RandomVariable],
    mean: Sequence[sp.Expr],
    cov: Sequence[Sequence[sp.Expr]],
    may_be_singular: bool,
) -> tuple[dict[sp.Basic, sp.Expr], Normals]:
    """Some components of a normal law, written in independent coordinates."""
    places = [variable.component for variable in variables]
    block = [[cov[i][j] for j in places] for i in places]
    noises, normals = _innovations(
        block, variables[0].name, lambda v: v.is_positive or not may_be_singular
    )
    pairs = zip(variables, noises, strict=True)
    return {variable: mean[variable.component] + noise for variable, noise in pairs}, normals


def rotated(cell: Cell, variances: Mapping[sp.Symbol, sp.Expr]) -> Iterator[Cell]:
    """The cell in the innovations of its linear forms, with their densities brought in."""
    if not variances:
        yield cell
        return
    forms = _Forms(variances, set(cell.unknowns))
    walls = in_fixed_order(item for item in cell.region if not item.symbols.isdisjoint(variances))
    # The walls come first, so that the first innovations alone are bounded.
    marked = sp.Tuple(*map(forms.marked, [*cell.pins, *(item.expr for item in walls), cell.value]))
    cov = [[forms.covariance(left, right) for right in forms.marks] for left in forms.marks]
    noises, normals = _innovations(
        cov, next(iter(variances)).name, lambda v: cell.region.sign(v) == 1
    )
    *exprs, value = marked.xreplace(dict(zip(forms.marks.values(), noises, strict=True)))
    region: Region | None = Region(cell.region.difference(walls))
    for item, expr in zip(walls, exprs[len(cell.pins) :], strict=True):
        region = None if region is None else region.given(expr, item.relation)
    for _, variance in normals:
        # It may be the walls, as they were written, that kept this from zero.
        region = None if region is None else region.given(variance, ">")
    if region is not None:
        if not is_undefined(value):
            value *= sp.Mul(*(NormalLaw(sp.S.Zero, variance).density(w) for w, variance in normals))
        others = [unknown for unknown in cell.unknowns if unknown not in variances]
        unknowns = (*others, *(w for w, _ in normals[::-1]))
        yield cell._replace(
            region=region, unknowns=unknowns, value=value, pins=tuple(exprs[: len(cell.pins)])
        )


class _Forms:
    """Puts a mark in place of each largest linear combination of normal coordinates."""

    def __init__(self, variances: Mapping[sp.Symbol, sp.Expr], unknowns: set[sp.Symbol]) -> None:
        self._variances, self._unknowns = variances, unknowns
        self.marks: dict[frozenset[tuple[sp.Symbol, sp.Expr]], sp.Dummy] = {}

    def covariance(self, left: frozenset, right: frozenset) -> sp.Expr:
        theirs = dict(right)
        return sp.Add(*(c * theirs[w] * self._variances[w] for w, c in left if w in theirs))

    def marked(self, expr: sp.Expr) -> sp.Expr:
        if expr.free_symbols.isdisjoint(self._variances):
            return expr
        if expr.is_Symbol:
            return self._mark({expr: sp.S.One})
        if not expr.is_Add:
            return expr.func(*map(self.marked, expr.args))
        slopes: dict[sp.Symbol, sp.Expr] = {}
        rest = []
        for term in expr.args:
            scale, varying = term.as_independent(
                *(term.free_symbols & self._unknowns), as_Add=False
            )
            if varying in self._variances:
                slopes[varying] = slopes.get(varying, 0) + scale
            else:
                rest.append(self.marked(term))
        if len(slopes) == 1:
            return sp.Add(*rest, *(scale * self.marked(w) for w, scale in slopes.items()))
        return sp.Add(*rest, self._mark(slopes) if slopes else 0)

    def _mark(self, slopes: Mapping[sp.Symbol, sp.Expr]) -> sp.Dummy:
        # A wall and a value may spell one root differently, and would seem to be two forms.
        spelt = frozenset((w, sp.expand(slope)) for w, slope in slopes.items())
        return self.marks.setdefault(spelt, sp.Dummy(real=True))
